#![doc = include_str!("../README.md")]

mod board;
mod bounded;
mod chips;
mod faults;
mod link;
mod modelled;
mod noise;
mod physics;
pub mod pins;
mod population;
mod schema;
mod truth;
mod world;

use std::rc::Rc;

pub use faults::{Expected, Fault, FaultError, Site, faults};
pub use link::TwinLink;
pub use truth::Truth;
use twinbench_controller::{Controller, Device};
use twinbench_protocol::{Message, Request, Status, TICK_US};

use board::TwinBoard;
use world::World;

const TICK_NS: u64 = TICK_US as u64 * 1000;

/// The controller on a simulated board. Each tick moves the twin's clock on by one period.
pub struct Twin {
    controller: Controller<TwinBoard>,
    world: Rc<World>,
    next_tick_ns: u64,
}

impl Twin {
    /// A rig that has just been switched on. The seed changes the noise, never the truth.
    pub fn new(truth: &Truth, seed: u64) -> Self {
        let world = Rc::new(World::new(truth, seed));
        let controller = Controller::new(TwinBoard::new(Rc::clone(&world)));
        Self { controller, world, next_tick_ns: TICK_NS }
    }

    /// Its serial line, with whatever faults that has.
    pub fn cable(&self) -> impl twinbench_link::Cable + use<> {
        world::TwinCable(Rc::clone(&self.world))
    }

    /// A view of the true state, for tests.
    pub fn probe(&self) -> Probe {
        Probe(Rc::clone(&self.world))
    }
}

impl Twin {
    /// A message is large, and a sink of known type lets it be built in place.
    fn tick_with(&mut self, emit: impl FnMut(Message)) {
        self.world.wait_until(self.next_tick_ns);
        self.next_tick_ns += TICK_NS;
        self.world.faults.strike_due(&self.world);
        if self.world.is_reset.take() {
            self.restart();
        }
        self.controller.tick(emit);
        // So that an idle twin leaves no backlog of physics for its next host.
        self.world.machine();
    }

    /// A controller takes pages of stack, which every tick would otherwise have to touch.
    #[cold]
    #[inline(never)]
    fn restart(&mut self) {
        self.world.restart();
        self.controller = Controller::new(TwinBoard::new(Rc::clone(&self.world)));
    }
}

impl Device for Twin {
    fn tick(&mut self, emit: &mut dyn FnMut(Message)) {
        self.tick_with(emit);
    }

    fn handle(&mut self, request: &Request) -> Message {
        self.controller.handle(request)
    }

    fn receive(&mut self, byte: u8) -> Option<Message> {
        self.controller.receive(byte)
    }

    fn stop(&mut self) {
        self.controller.stop();
    }

    fn status(&mut self) -> Status {
        self.controller.status()
    }
}

/// One axis as it truly is, in radians or metres at its output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AxisState {
    /// On the motor's side of the gear's play.
    pub motor_position: f64,
    /// On the load's side.
    pub load_position: f64,
    /// The motor's, per second.
    pub speed: f64,
    /// In the winding.
    pub current_a: f64,
    /// The share of the supply that the bridge is set to apply.
    pub duty: f64,
}

impl AxisState {
    fn of(axis: &physics::Axis) -> Self {
        Self {
            motor_position: axis.motor.angle_rad(),
            load_position: axis.load_rad(),
            speed: axis.motor.speed_rad_s(),
            current_a: axis.motor.current_a(),
            duty: axis.motor.commanded_duty(),
        }
    }
}

/// What no sensor shows. Axes are numbered as in the rig file.
#[derive(Clone)]
pub struct Probe(Rc<World>);

impl Probe {
    /// The twin's clock.
    pub fn time_s(&self) -> f64 {
        self.0.now_ns() as f64 * 1e-9
    }

    /// The true angle of each axis's output.
    pub fn angles_rad(&self) -> Vec<f64> {
        self.0.machine().axes.iter().map(physics::Axis::load_rad).collect()
    }

    /// The true state of each axis.
    pub fn axes(&self) -> Vec<AxisState> {
        self.0.machine().axes.iter().map(AxisState::of).collect()
    }

    /// Whether each named output is on.
    pub fn outputs(&self) -> Vec<bool> {
        self.0.bench.are_outputs_on()
    }

    /// Whether each instrument is a supply that is switched on.
    pub fn supplies(&self) -> Vec<bool> {
        self.0.bench.are_supplies_on()
    }

    /// Whether any bridge is set to apply a voltage.
    pub fn is_driving(&self) -> bool {
        self.0.machine().axes.iter().any(|axis| axis.motor.commanded_duty() != 0.0)
    }
}
