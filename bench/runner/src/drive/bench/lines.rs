//! The rig's named outputs and inputs.

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::State;
use twinbench_protocol::{Answer, Command, Set, Signal};
use twinbench_results::{Diagnosis, LeftOn, significant};

use super::validity::RAIL_SHARE;
use super::{Bench, Halt};
use crate::drive::wires::place;

impl Bench<'_, '_> {
    pub(super) fn configure_lines(&mut self) -> Result<(), Halt> {
        let (rig, lines) = (self.rig, &self.wiring.lines);
        for (index, (pin, output)) in lines.outputs.iter().zip(&rig.outputs).enumerate() {
            self.set_up(Command::AddOutput { pin: *pin }, Some((index, &output.name)))?;
        }
        for (index, (pin, input)) in lines.inputs.iter().zip(&rig.inputs).enumerate() {
            let command = Command::AddInput { pin: *pin, pulls_up: input.is_active_low };
            self.set_up(command, Some((index, &input.name)))?;
        }
        for (index, (wired, analog)) in lines.analogs.iter().zip(&rig.analogs).enumerate() {
            self.set_up(Command::AddAnalog(wired.config), Some((index, &analog.name)))?;
        }
        Ok(())
    }

    /// Switches a named output. It stays so in later steps, until the rig stops.
    pub fn set_output(&mut self, output: usize, state: State) -> Result<(), Halt> {
        let own = &self.rig.outputs[output];
        let high = state != own.safe;
        self.check_may_switch(&own.name)?;
        if high && !own.is_harmless {
            self.clear_to_move()?;
        }
        self.command(Command::SetOutput { output: output as u8, high })?;
        let others = self.raised.iter().filter(|other| *other != output);
        self.raised = others.chain(high.then_some(output)).collect();
        Ok(())
    }

    /// How a named input stands.
    pub fn read_input(&mut self, input: usize) -> Result<State, Halt> {
        let own = &self.rig.inputs[input];
        match self.command(Command::ReadInput { input: input as u8 })? {
            Answer::Input { high: Some(high) } => Ok((high != own.is_active_low).into()),
            _ => Err(self.unreadable(Signal::Input, input, &own.name)),
        }
    }

    /// The mean of some readings of an analog input, 10 ms apart, as what it stands for in SI.
    pub fn read_analog(&mut self, analog: usize, samples: usize) -> Result<Estimate, Halt> {
        let (own, wired) = (&self.rig.analogs[analog], self.wiring.lines.analogs[analog]);
        let mut readings_v = Vec::new();
        for _ in 0..samples.max(2) {
            self.poll()?;
            let Answer::Analog { volts: Some(volts) } =
                self.command(Command::ReadAnalog { input: analog as u8 })?
            else {
                return Err(self.unreadable(Signal::Analog, analog, &own.name));
            };
            if f64::from(volts) > RAIL_SHARE * wired.range_v {
                let message = format!(
                    "the input reads {} V, the end of its range; check what it is connected to, and its divider ({})",
                    significant(volts.into(), 3),
                    place(self.wiring, Signal::Analog, analog)
                );
                return Err(Halt::Device(Diagnosis::new("input-saturated", message).of(&own.name)));
            }
            readings_v.push(volts.into());
        }
        let mean = Estimate::mean_of(&readings_v);
        let gain_v = mean.value().unwrap_or(0.0) * wired.tolerance;
        let volts = mean
            .with(
                Contribution::rectangular("input gain", gain_v)
                    .shared_as(format!("{} gain", own.name), gain_v),
            )
            .with(Contribution::rectangular("input resolution", wired.step_v));
        let sensor = Contribution::rectangular("sensor", own.tolerance);
        Ok(volts.shifted(-own.zero_v).scaled(own.per_volt.si()).with(sensor))
    }

    fn unreadable(&self, signal: Signal, index: usize, name: &str) -> Halt {
        let message = format!(
            "the {signal} cannot be read; check its power and its wires ({})",
            place(self.wiring, signal, index)
        );
        Halt::Device(Diagnosis::new("input-failed", message).of(name))
    }

    pub(super) fn left_on(&self) -> LeftOn {
        let mut left = LeftOn::default();
        left.outputs =
            self.raised.iter().map(|output| self.rig.outputs[output].name.clone()).collect();
        left.supplies = self.supplies_on();
        left
    }

    /// Puts outputs and supplies as an earlier step left them, after a stop or in a resumed run.
    pub(crate) fn restore(&mut self, wanted: &LeftOn) -> Result<(), Halt> {
        self.restore_supplies(&wanted.supplies)?;
        let outputs = self.rig.outputs.iter().enumerate();
        let raised: Set = outputs
            .clone()
            .filter(|(_, it)| wanted.outputs.contains(&it.name))
            .map(|(index, _)| index)
            .collect();
        for (index, output) in outputs {
            if raised.contains(index) != self.raised.contains(index) {
                self.set_output(
                    index,
                    ((output.safe == State::On) != raised.contains(index)).into(),
                )?;
            }
        }
        Ok(())
    }
}
