//! Supplies and meters. Each knows the commands of its model's file, so a user's own model is played too.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::rc::Rc;

use twinbench_files::instrument::{Flag, FlagAnswer, Function, Template};
use twinbench_files::rig::Instrument;
use twinbench_link::Line;

use super::Bench;
use crate::noise::Noise;
use crate::truth::surroundings::{Feed, InstrumentTruth};
use crate::world::World;

/// What SCPI answers for an overload.
const OVERLOAD: f64 = 9.9e37;
/// A meter integrates over ten cycles of the mains, and a supply reads back at once.
const METER_NS: u64 = 200_000_000;

/// One instrument, or one channel of a supply.
pub struct Panel {
    nominal: Instrument,
    truth: InstrumentTruth,
    noise: Noise,
    volts: f64,
    limit_a: f64,
    is_on: bool,
    /// The functions whose set-up was the last that it got.
    selected: BTreeSet<String>,
    has_error: bool,
}

#[derive(Default)]
pub struct Output {
    pub volts: f64,
    pub amps: f64,
    is_limiting: bool,
}

impl Panel {
    pub fn new(nominal: Instrument, truth: InstrumentTruth, noise: Noise) -> Self {
        Self {
            nominal,
            truth,
            noise,
            volts: 0.0,
            limit_a: 0.0,
            is_on: false,
            selected: BTreeSet::new(),
            has_error: false,
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn output(&self, bench: &Bench, world: &World) -> Output {
        if !self.is_on {
            return Output::default();
        }
        if self.nominal.powers_motors {
            let [volts, amps] =
                [Feed::SupplyVoltage, Feed::SupplyCurrent].map(|it| bench.level(world, it));
            return Output { volts, amps, is_limiting: amps > 0.99 * self.limit_a };
        }
        let is_limiting = self.volts / self.truth.load_ohm > self.limit_a;
        let volts = if is_limiting { self.limit_a * self.truth.load_ohm } else { self.volts };
        Output { volts, amps: volts / self.truth.load_ohm, is_limiting }
    }

    fn value_in(&self, template: &Template, command: &str) -> Option<f64> {
        template.matches(self.nominal.channel, command)
    }

    fn is_one_of<'a>(
        &self,
        templates: impl IntoIterator<Item = &'a Template>,
        command: &str,
    ) -> bool {
        templates.into_iter().any(|template| self.value_in(template, command).is_some())
    }

    /// Returns whether the command is one of its settings.
    fn obey(&mut self, world: &World, command: &str) -> bool {
        let model = std::sync::Arc::clone(&self.nominal.model);
        let owners = model.read.iter().filter(|(_, it)| self.is_one_of(&it.setup, command));
        let owners = BTreeSet::from_iter(owners.map(|(name, _)| name.clone()));
        if !owners.is_empty() {
            // A command that several functions share leaves an earlier choice as it is.
            self.selected.retain(|name| owners.contains(name));
            if self.selected.is_empty() {
                self.selected = owners;
            }
            return true;
        }
        let Some(supply) = &model.supply else { return false };
        if let Some(volts) = self.value_in(&supply.voltage, command) {
            self.volts = volts;
        } else if let Some(amps) = self.value_in(&supply.current, command) {
            self.limit_a = amps;
        } else if self.is_one_of([&supply.on, &supply.off], command) {
            self.is_on = self.is_one_of([&supply.on], command);
        } else {
            return false;
        }
        if self.nominal.powers_motors {
            world.machine().set_supply(self.is_on.then_some([self.volts, self.limit_a]));
        }
        true
    }

    /// The answer to a query for its state.
    fn state(&self, output: &Output, command: &str) -> Option<Vec<u8>> {
        let supply = self.nominal.model.supply.as_ref()?;
        let flags = [(&supply.is_on, self.is_on), (&supply.is_limiting, output.is_limiting)];
        let asked = flags.into_iter().filter_map(|(flag, is_so)| Some((flag.as_ref()?, is_so)));
        let (mut answer, mut word) = (None, 0_u32);
        for (Flag { answer: form, inverted, .. }, is_so) in
            asked.filter(|(flag, _)| self.is_one_of([&flag.query], command))
        {
            let is_yes = is_so != *inverted;
            if let FlagAnswer::HexBits(bits) | FlagAnswer::ByteBits(bits) = form {
                word |= u32::from(is_yes) << bits[self.nominal.channel - 1];
            }
            answer = Some(match form {
                FlagAnswer::Words { yes, no } => (if is_yes { yes } else { no })[0].clone().into(),
                FlagAnswer::ByteBits(_) => vec![word as u8],
                _ => format!("{word:#x}").into(),
            });
        }
        answer
    }

    /// The function that this query reads.
    fn function(&self, command: &str) -> Option<(String, Function)> {
        let is_read = |(name, it): &(&String, &Function)| {
            self.is_one_of([&it.query], command)
                && (it.setup.is_empty() || self.selected.contains(*name))
        };
        self.nominal.model.read.iter().find(is_read).map(|(name, it)| (name.clone(), it.clone()))
    }

    fn reading(&mut self, function: &Function, level: f64) -> String {
        let Some(accuracy) = function.accuracy(level) else {
            return format!("{:E}", OVERLOAD.copysign(level));
        };
        let read = level * (1.0 + self.truth.gain_error)
            + self.truth.noise_share * accuracy.offset * self.noise.draw();
        match function.characters {
            Some(width) => format!("{:.width$}", read.max(0.0)).chars().take(width).collect(),
            None => format!("{read:+.8E}"),
        }
    }
}

/// The cable to one instrument, which may hold several channels of the rig's.
pub struct TwinLine {
    world: Rc<World>,
    panels: Vec<usize>,
    /// Each with the time at which it comes.
    answers: VecDeque<(u64, Vec<u8>)>,
}

impl TwinLine {
    pub fn new(world: Rc<World>, index: usize) -> Self {
        let address = |index: usize| world.bench.panels[index].borrow().nominal.address.clone();
        let panels =
            (0..world.bench.panels.len()).filter(|other| address(*other) == address(index));
        Self { panels: panels.collect(), world, answers: VecDeque::new() }
    }

    /// The answer, if there is one, and how long that takes.
    fn hear(&self, command: &str) -> Option<(u64, Vec<u8>)> {
        let (world, bench) = (&*self.world, &self.world.bench);
        let mut states = Vec::new();
        for &index in &self.panels {
            let panel = &bench.panels[index];
            if panel.borrow_mut().obey(world, command) {
                return None;
            }
            let read = panel.borrow().function(command);
            if let Some((name, function)) = read {
                let feed = panel.borrow().truth.feeds.get(&name).copied();
                let level = feed.map_or(0.0, |feed| bench.level(world, feed));
                let takes_ns =
                    if panel.borrow().nominal.model.supply.is_some() { 0 } else { METER_NS };
                return Some((takes_ns, panel.borrow_mut().reading(&function, level).into()));
            }
            let output = panel.borrow().output(bench, world);
            states.extend(panel.borrow().state(&output, command));
        }
        if let Some(state) = joined(states) {
            return Some((0, state));
        }
        let first = &mut *bench.panels[self.panels[0]].borrow_mut();
        let model = std::sync::Arc::clone(&first.nominal.model);
        let answer = if first.is_one_of([&model.identify], command) {
            format!("{},{},simulated", model.name, model.identity.as_deref().unwrap_or("twin"))
        } else if first.is_one_of(&model.complete, command) {
            "1".to_owned()
        } else if first.is_one_of(&model.errors, command) {
            if std::mem::take(&mut first.has_error) {
                "-113,\"Undefined header\""
            } else {
                "+0,\"No error\""
            }
            .to_owned()
        } else {
            first.has_error |=
                !first.is_one_of(model.opening.iter().chain(&model.closing), command);
            return None;
        };
        Some((0, answer.into()))
    }
}

/// One word of status holds the bits of every channel.
fn joined(states: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    let hex = |state: &[u8]| {
        u32::from_str_radix(str::from_utf8(state.strip_prefix(b"0x")?).ok()?, 16).ok()
    };
    states.into_iter().reduce(|all, next| match (hex(&all).zip(hex(&next)), &all[..], &next[..]) {
        (Some((all, next)), ..) => format!("{:#x}", all | next).into(),
        (None, [all], [next]) => vec![all | next],
        _ => all,
    })
}

impl Line for TwinLine {
    fn is_open(&mut self) -> io::Result<bool> {
        Ok(true)
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (terminator, delay_ns) = {
            let first = self.world.bench.panels[self.panels[0]].borrow();
            (first.nominal.model.terminator.clone(), first.truth.delay_ns)
        };
        let text = String::from_utf8_lossy(bytes);
        if let Some((takes_ns, mut answer)) =
            self.hear(text.strip_suffix(&terminator).unwrap_or(&text))
        {
            answer.extend(terminator.bytes());
            self.answers.push_back((self.world.now_ns() + takes_ns + delay_ns, answer));
        }
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        while let Some((_, answer)) =
            self.answers.pop_front_if(|(due_ns, _)| *due_ns <= self.world.now_ns())
        {
            bytes.extend(answer);
        }
        Ok(())
    }

    fn reopen(&mut self) {
        self.answers.clear();
    }
}
