//! What stands around the rig: what its named lines lead to, its instruments, and its operator's answers.

mod instrument;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use instrument::{Panel, TwinLine};
use twinbench_link::{Line, Surroundings};

use crate::noise::{Noise, Source};
use crate::truth::Truth;
use crate::truth::surroundings::{Feed, Setting};
use crate::world::World;

pub struct Bench {
    truth: Setting,
    /// Each output's pin, and since when it has been so.
    outputs: Vec<Cell<(bool, u64)>>,
    analog_noise: Vec<RefCell<Noise>>,
    panels: Vec<RefCell<Panel>>,
}

impl Bench {
    pub fn new(truth: &Truth, seed: u64) -> Self {
        let own = &truth.setting;
        let analogs = own.analogs.iter().enumerate();
        let instruments = truth.rig.instruments.iter().zip(&own.instruments).enumerate();
        Self {
            outputs: vec![Cell::new((false, 0)); own.are_safe_on.len()],
            analog_noise: analogs
                .map(|(index, it)| Noise::new(seed, Source::Analog, index, it.noise_v).into())
                .collect(),
            panels: instruments
                .map(|(index, (nominal, own))| {
                    Panel::new(
                        nominal.clone(),
                        own.clone(),
                        Noise::new(seed, Source::Instrument, index, 1.0),
                    )
                    .into()
                })
                .collect(),
            truth: own.clone(),
        }
    }

    pub fn set_output(&self, index: usize, is_high: bool, now_ns: u64) {
        if self.outputs[index].get().0 != is_high {
            self.outputs[index].set((is_high, now_ns));
        }
    }

    pub fn lower_outputs(&self, now_ns: u64) {
        (0..self.outputs.len()).for_each(|index| self.set_output(index, false, now_ns));
    }

    pub fn are_outputs_on(&self) -> Vec<bool> {
        (0..self.outputs.len()).map(|index| self.is_on(index)).collect()
    }

    pub fn are_supplies_on(&self) -> Vec<bool> {
        self.panels.iter().map(|panel| panel.borrow().is_on()).collect()
    }

    fn is_on(&self, output: usize) -> bool {
        self.outputs[output].get().0 != self.truth.are_safe_on[output]
    }

    pub fn is_input_high(&self, index: usize, now_ns: u64) -> bool {
        let input = &self.truth.inputs[index];
        let follows = |output: usize| {
            let since_ns = self.outputs[output].get().1;
            self.is_on(output) != (since_ns > 0 && now_ns < since_ns + input.delay_ns)
        };
        input.follows.map_or(input.is_on, follows) != input.is_active_low
    }

    /// With its noise.
    pub fn sense_analog_v(&self, world: &World, index: usize) -> f64 {
        self.analog_v(world, index) + self.analog_noise[index].borrow_mut().draw()
    }

    fn analog_v(&self, world: &World, index: usize) -> f64 {
        let analog = &self.truth.analogs[index];
        let is_live = analog.when.is_none_or(|output| self.is_on(output));
        if is_live { self.level(world, analog.voltage) } else { 0.0 }
    }

    /// What truly is at a point that a meter can reach, in SI.
    fn level(&self, world: &World, feed: Feed) -> f64 {
        match feed {
            Feed::Fixed(value) => value,
            Feed::SupplyVoltage => world.machine().supply_v(),
            Feed::SupplyCurrent => {
                world.machine().axes.iter().map(|axis| axis.motor.supply_current_a()).sum()
            }
            Feed::MotorVoltage(axis) => {
                let machine = world.machine();
                machine.axes[axis].motor.commanded_duty() * machine.supply_v()
            }
            Feed::MotorCurrent(axis) => world.machine().axes[axis].motor.current_a(),
            Feed::Analog(index) => self.analog_v(world, index),
            Feed::OutputVoltage(index) => self.panels[index].borrow().output(self, world).volts,
            Feed::OutputCurrent(index) => self.panels[index].borrow().output(self, world).amps,
        }
    }
}

/// The twin's side of [`Surroundings`].
pub struct Around(pub Rc<World>);

impl Surroundings for Around {
    fn instrument(&self, index: usize) -> Option<Box<dyn Line>> {
        self.0.bench.panels.get(index)?;
        Some(Box::new(TwinLine::new(Rc::clone(&self.0), index)))
    }

    fn answer(&self, name: &str) -> Option<String> {
        self.0.bench.truth.answers.get(&name.to_lowercase()).cloned()
    }
}
