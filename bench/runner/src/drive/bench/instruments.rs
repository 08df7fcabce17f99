//! Supplies and meters. The controller goes on hearing from the host however slow they are.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_instruments::{Dialogue, Error, Reading, Wait};
use twinbench_link::Session;
use twinbench_results::{Diagnosis, significant};

use super::{Bench, Halt, POLL};

/// A supply's output has risen, and the bridges' capacitors are full, after this long.
const POWER_UP_S: f64 = 0.3;

#[derive(Default)]
pub struct Instruments {
    /// Each under the first of the rig's instruments with its address, since channels share one.
    dialogues: BTreeMap<usize, Dialogue>,
    /// The voltage and the current limit of each supply that is known to be on.
    settings: BTreeMap<usize, [f64; 2]>,
    /// For each supply that could not be switched off.
    pub alarms: Vec<Diagnosis>,
}

/// Waits as a step does, and ends on the rig's trouble.
struct Polling<'b, 'a, 'host> {
    bench: &'b mut Bench<'a, 'host>,
    halt: Option<Halt>,
}

impl Wait for Polling<'_, '_, '_> {
    fn now(&self) -> Duration {
        self.bench.session.link().now()
    }

    fn pause(&mut self) -> bool {
        self.halt = self.bench.poll().err();
        self.halt.is_none()
    }
}

/// Waits whatever has happened to the rig, which is stopped by now.
struct Regardless<'a> {
    session: &'a mut Session,
    now: Duration,
}

impl Wait for Regardless<'_> {
    fn now(&self) -> Duration {
        self.now
    }

    fn pause(&mut self) -> bool {
        if self.session.listen(POLL).is_err() && self.session.link().is_real_time() {
            std::thread::sleep(POLL);
        }
        self.session.samples().for_each(drop);
        self.now += POLL;
        true
    }
}

fn code(error: &Error) -> &'static str {
    match error {
        Error::Unreachable(_) => "instrument-unreachable",
        Error::TimedOut(_) => "instrument-silent",
        Error::Overload(_) => "instrument-overload",
        Error::OtherModel { .. } => "instrument-wrong",
        Error::Garbled { .. } => "instrument-garbled",
        _ => "instrument-refused",
    }
}

impl Bench<'_, '_> {
    fn owner(&self, instrument: usize) -> usize {
        let all = &self.rig.instruments;
        all.iter().position(|it| it.address == all[instrument].address).unwrap_or(instrument)
    }

    fn diagnose_instrument(&self, instrument: usize, error: &Error) -> Diagnosis {
        let own = &self.rig.instruments[instrument];
        Diagnosis::new(code(error), format!("the instrument at {} {error}", own.address))
            .of(&own.name)
    }

    fn open_dialogue(&self, owner: usize) -> Result<Dialogue, Error> {
        let (own, link) = (&self.rig.instruments[owner], self.session.link());
        let line = match link.surroundings().and_then(|around| around.instrument(owner)) {
            Some(line) => line,
            None if link.waits_for_host() => {
                return Err(Error::Unreachable(
                    "a real one cannot keep to a simulated clock".to_owned(),
                ));
            }
            None => twinbench_instruments::open(&own.address),
        };
        Ok(Dialogue::new(Arc::clone(&own.model), line))
    }

    /// `job` is given the instrument's channel.
    fn converse<T>(
        &mut self,
        instrument: usize,
        job: impl FnOnce(&mut Dialogue, usize, &mut dyn Wait) -> Result<T, Error>,
    ) -> Result<T, Halt> {
        let (own, owner) = (&self.rig.instruments[instrument], self.owner(instrument));
        let dialogue =
            self.instruments.dialogues.remove(&owner).map_or_else(|| self.open_dialogue(owner), Ok);
        let mut wait = Polling { bench: self, halt: None };
        let outcome = dialogue.and_then(|mut dialogue| {
            let identity = dialogue.identify(&mut wait);
            let outcome = identity
                .and_then(|identity| Ok((identity, job(&mut dialogue, own.channel, &mut wait)?)));
            wait.bench.instruments.dialogues.insert(owner, dialogue);
            outcome
        });
        wait.halt.map_or(Ok(()), Err)?;
        let (identity, found) = outcome.map_err(|error| {
            let diagnosis = self.diagnose_instrument(instrument, &error);
            // Nobody knows what a supply that has stopped answering puts out.
            if self.may_be_on(instrument) { Halt::Rig(diagnosis) } else { Halt::Device(diagnosis) }
        })?;
        self.log.instruments.insert(own.name.clone(), identity);
        Ok(found)
    }

    fn may_be_on(&self, instrument: usize) -> bool {
        let dialogue = self.instruments.dialogues.get(&self.owner(instrument));
        dialogue.is_some_and(|it| it.is_live(self.rig.instruments[instrument].channel))
    }

    /// The mean of some readings of one of an instrument's functions, in SI and with its accuracy.
    pub fn read_instrument(
        &mut self,
        instrument: usize,
        function: &str,
        samples: usize,
    ) -> Result<Estimate, Halt> {
        let read = |_| {
            self.converse(instrument, |dialogue, channel, wait| {
                dialogue.read(channel, function, wait)
            })
        };
        let readings: Vec<Reading> = (0..samples.max(1)).map(read).collect::<Result<_, _>>()?;
        let values = Vec::from_iter(readings.iter().map(|reading| reading.value));
        let mean = if let [value] = values[..] {
            Estimate::new(value)
        } else {
            Estimate::mean_of(&values)
        };
        let worst =
            readings.iter().map(|it| it.accuracy).max_by(|a, b| a.range.total_cmp(&b.range));
        let (Some(accuracy), Some(value)) = (worst, mean.value()) else { return Ok(mean) };
        // Each range has a gain of its own.
        let name = &self.rig.instruments[instrument].name;
        let source = format!("{name} {function} gain, to {}", significant(accuracy.range, 4));
        Ok(mean
            .with(
                Contribution::rectangular(format!("{name} gain"), value * accuracy.gain)
                    .shared_as(source, value),
            )
            .with(Contribution::rectangular(format!("{name} offset"), accuracy.offset)))
    }

    /// Sets a supply's voltage and its current limit, and switches it on. It stays so in later
    /// steps, until the rig stops.
    pub fn switch_on(&mut self, instrument: usize, volts: f64, amps: f64) -> Result<(), Halt> {
        let own = &self.rig.instruments[instrument];
        self.check_may_switch(&own.name)?;
        if !(0.0..=own.max_voltage_v).contains(&volts) || !(0.0..=own.max_current_a).contains(&amps)
        {
            let [most_v, most_a] =
                [own.max_voltage_v, own.max_current_a].map(|most| significant(most, 4));
            return Err(Halt::misuse(&format!(
                "{} gives up to {most_v} V and {most_a} A, and not {volts} V and {amps} A",
                own.name
            )));
        }
        // The bridges keep the motors still, but another supply may drive anything.
        if !own.powers_motors {
            self.clear_to_move()?;
        }
        self.instruments.settings.remove(&instrument);
        self.converse(instrument, |dialogue, channel, wait| {
            dialogue.switch_on(channel, volts, amps, wait)
        })?;
        self.instruments.settings.insert(instrument, [volts, amps]);
        self.wait(POWER_UP_S)
    }

    /// Switches a supply off. Motors that it powers are stopped first.
    pub fn switch_off(&mut self, instrument: usize) -> Result<(), Halt> {
        self.check_may_switch(&self.rig.instruments[instrument].name)?;
        if self.rig.instruments[instrument].powers_motors {
            self.command(self.rest())?;
        }
        self.instruments.settings.remove(&instrument);
        self.converse(instrument, |dialogue, channel, wait| dialogue.switch_off(channel, wait))
    }

    /// Whether a supply is at its current limit, if its model can tell.
    pub fn is_limiting(&mut self, instrument: usize) -> Result<Option<bool>, Halt> {
        self.converse(instrument, |dialogue, channel, wait| dialogue.is_limiting(channel, wait))
    }

    /// Switches the motors' supply on, if it is an instrument and no step has done so.
    pub(crate) fn power_motors(&mut self) -> Result<(), Halt> {
        let rig = self.rig;
        let supply = rig.instruments.iter().position(|it| it.powers_motors);
        match supply.filter(|index| !self.instruments.settings.contains_key(index)) {
            Some(index) => {
                self.switch_on(index, rig.supply_v, rig.instruments[index].max_current_a)
            }
            None => Ok(()),
        }
    }

    pub(super) fn supplies_on(&self) -> BTreeMap<String, [f64; 2]> {
        let settings = self.instruments.settings.iter();
        settings
            .map(|(index, setting)| (self.rig.instruments[*index].name.clone(), *setting))
            .collect()
    }

    pub(super) fn restore_supplies(
        &mut self,
        wanted: &BTreeMap<String, [f64; 2]>,
    ) -> Result<(), Halt> {
        for (index, own) in self.rig.instruments.iter().enumerate() {
            match wanted.get(&own.name) {
                setting if setting == self.instruments.settings.get(&index) => {}
                Some([volts, amps]) => self.switch_on(index, *volts, *amps)?,
                None => self.switch_off(index)?,
            }
        }
        Ok(())
    }

    /// Switches every supply off and hangs up, once the rig has been stopped.
    pub(super) fn shut_instruments_down(&mut self) {
        let live =
            Vec::from_iter((0..self.rig.instruments.len()).filter(|index| self.may_be_on(*index)));
        let mut dialogues = std::mem::take(&mut self.instruments.dialogues);
        let mut now = self.session.link().now();
        self.instruments.settings.clear();
        for index in live {
            let (own, owner) = (&self.rig.instruments[index], self.owner(index));
            let mut wait = Regardless { session: self.session, now };
            let outcome = dialogues.get_mut(&owner).map(|it| it.switch_off(own.channel, &mut wait));
            now = wait.now;
            if let Some(Err(error)) = outcome {
                let cause = self.diagnose_instrument(index, &error).message;
                let message =
                    format!("{} may still be on, so switch it off by hand: {cause}", own.name);
                self.host.watcher.warn(&message);
                self.instruments
                    .alarms
                    .push(Diagnosis::new("supply-left-on", message).of(&own.name));
            }
        }
        let mut wait = Regardless { session: self.session, now };
        // One that keeps its front panel locked does no harm.
        dialogues.into_values().for_each(|dialogue| drop(dialogue.close(&mut wait)));
    }
}
