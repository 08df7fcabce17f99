//! Reads every sensor and switch, and drives nothing. A fault is a reading here, and no halt.

use twinbench_files::rig::State;
use twinbench_protocol::config::SupplyConfig;
use twinbench_protocol::{Answer, Command, MotionSample, Signal};

use super::gauge_log::Trouble;
use super::validity::RAIL_SHARE;
use super::{Bench, Halt};
use crate::drive::live::Reading;
use crate::drive::stated::StatedUnit;

const POLLS_APART: usize = 10;
/// A current and the supply are shown as the mean of this many ticks.
const MEAN_OF_TICKS: usize = 100;
const NO_SIGNAL: &str = "no signal";
const OVERLOAD: &str = "overload";

fn switch(name: String, is_tripped: bool) -> Reading {
    Reading::in_words(name, if is_tripped { "tripped" } else { "clear" })
}

fn relative(name: String, value: f64, unit: &str) -> Reading {
    Reading { needs_tare: true, ..Reading::of(name, value, unit) }
}

impl Bench<'_, '_> {
    /// Hands over the readings ten times a second, for as long as `show` returns true.
    pub(crate) fn watch(&mut self, show: &mut dyn FnMut(Vec<Reading>) -> bool) -> Result<(), Halt> {
        self.configure()?;
        let gauges = Vec::from_iter(0..self.rig.gauges.len());
        self.open_logs(&gauges, (0..self.rig.axes.len()).collect())?;
        self.gauges.iter_mut().for_each(|gauge| gauge.allow_any_rate());
        loop {
            (0..POLLS_APART).try_for_each(|_| self.poll_through_faults())?;
            if !show([self.gauge_readings(), self.axis_readings()?, self.line_readings()?].concat())
            {
                return Ok(());
            }
        }
    }

    fn gauge_readings(&self) -> Vec<Reading> {
        let mut readings = Vec::new();
        for (gauge, load) in self.gauges.iter().zip(self.loads_n()) {
            let own = &self.rig.gauges[gauge.index];
            let name = own.name.clone();
            match gauge.trouble(self.now_s()) {
                _ if gauge.is_overloaded() => readings.push(Reading::in_words(name, OVERLOAD)),
                Some(Trouble::Silent(_)) => readings.push(Reading::in_words(name, NO_SIGNAL)),
                _ if gauge.samples == 0 => readings.push(Reading::in_words(name, "starting")),
                _ => readings.extend([
                    relative(name.clone(), load, own.unit()),
                    Reading::of(format!("{name} output"), gauge.reading, "V/V"),
                ]),
            }
        }
        readings
    }

    fn recent_mean(&self, value: impl Fn(&MotionSample) -> f32) -> f64 {
        let newest = self.motion.recent.iter().rev().take(MEAN_OF_TICKS);
        let count = newest.len() as f64;
        newest.map(|(_, sample)| f64::from(value(sample))).sum::<f64>() / count
    }

    fn axis_readings(&mut self) -> Result<Vec<Reading>, Halt> {
        let Some((_, newest)) = self.motion.recent.back().cloned() else { return Ok(Vec::new()) };
        let mut readings = Vec::new();
        for (index, (axis, sample)) in self.rig.axes.iter().zip(&newest.axes).enumerate() {
            let (name, unit) = (|what: &str| format!("{} {what}", axis.name), axis.motion.unit());
            readings.push(relative(name("position"), self.motion.position(index, sample), unit));
            let reference = self.motion.reference(index, sample);
            readings.extend(reference.map(|at| relative(name("reference"), at, unit)));
            if self.wiring.senses_current(index) {
                let current_a = self.recent_mean(|sample| sample.axes[index].current_a);
                readings.push(Reading::of(name("current"), current_a, "A"));
            }
            let is_home = newest.tripped.contains(index);
            readings.extend(axis.home.map(|_| switch(name("home switch"), is_home)));
            for &(end, _) in &axis.end_switches {
                let is_tripped = self.is_on_end_switch(index, end)?;
                readings.push(switch(name(&Signal::EndSwitch(end).to_string()), is_tripped));
            }
        }
        if !matches!(self.wiring.bench.supply, SupplyConfig::Assumed { .. }) {
            let supply_v = self.recent_mean(|sample| sample.supply_v);
            readings.push(Reading::of("motor supply".to_owned(), supply_v, "V"));
        }
        let auxiliary = |volts: f32| Reading::of("auxiliary".to_owned(), volts.into(), "V");
        readings.extend(newest.auxiliary_v.map(auxiliary));
        Ok(readings)
    }

    fn line_readings(&mut self) -> Result<Vec<Reading>, Halt> {
        let (rig, wiring) = (self.rig, self.wiring);
        let stop = if self.status().emergency_stop { "pressed" } else { "released" };
        let stop = |_| Reading::in_words("emergency stop".to_owned(), stop);
        let mut readings = Vec::from_iter(wiring.bench.emergency_stop.map(stop));
        for (index, input) in rig.inputs.iter().enumerate() {
            let state = match self.read_input(index) {
                Ok(State::On) => "on",
                Ok(State::Off) => "off",
                Err(Halt::Device(_)) => NO_SIGNAL,
                Err(halt) => return Err(halt),
            };
            readings.push(Reading::in_words(input.name.clone(), state));
        }
        for (index, (analog, wired)) in rig.analogs.iter().zip(&wiring.lines.analogs).enumerate() {
            let name = analog.name.clone();
            readings.push(match self.command(Command::ReadAnalog { input: index as u8 })? {
                Answer::Analog { volts: Some(volts) }
                    if f64::from(volts) > RAIL_SHARE * wired.range_v =>
                {
                    Reading::in_words(name, OVERLOAD)
                }
                Answer::Analog { volts: Some(volts) } => {
                    let value = (f64::from(volts) - analog.zero_v) * analog.per_volt.si();
                    Reading::of(name, value, StatedUnit::si(analog.per_volt.unit()).stored)
                }
                _ => Reading::in_words(name, NO_SIGNAL),
            });
        }
        Ok(readings)
    }
}
