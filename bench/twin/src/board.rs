//! Hands out ports. Each leads to whatever the rig file wires to it, or to nothing.

mod buses;
mod pins;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

pub use buses::{I2cBus, Spi};
pub use pins::{Analog, Input, Output, Quadrature, Sink};
use pins::{AnalogSource, Source, Time};
use twinbench_controller::{Board, Pull};
use twinbench_protocol::config::{CurrentConfig, EncoderConfig, Port, SupplyConfig};
use twinbench_protocol::converter::Connection;
use twinbench_protocol::{Action, Home, PortError};

use crate::physics::Axis;
use crate::physics::Gauge;
use crate::world::World;

pub struct TwinBoard {
    world: Rc<World>,
}

impl TwinBoard {
    pub fn new(world: Rc<World>) -> Self {
        Self { world }
    }

    fn world(&self) -> Rc<World> {
        Rc::clone(&self.world)
    }

    pub fn sink(&self, pin: Port) -> Output {
        let bridge = self.world.axes.iter().enumerate().find_map(|(axis, chips)| {
            let input = chips.borrow().bridge.pins().iter().position(|own| *own == Some(pin))?;
            Some(Sink::Bridge { axis, input })
        });
        let is_clock =
            |connection| matches!(connection, Connection::Pins { clock, .. } if clock == pin);
        let converter = self.world.find_converter(is_clock).map(Sink::Converter);
        let named = self.world.wiring.lines.outputs.iter().position(|own| *own == pin);
        let output =
            Output { world: self.world(), sink: bridge.or(converter).or(named.map(Sink::Named)) };
        output.set(0.0);
        output
    }

    pub fn source(&self, pin: Port, pull: Pull) -> Input {
        let wiring = &self.world.wiring;
        let switch =
            wiring.axes.iter().position(|axis| axis.home.is_some_and(|home| home.pin == pin));
        let is_data = |connection| matches!(connection, Connection::Pins { data, .. } | Connection::Spi { ready: data, .. } if data == pin);
        let converter = self.world.find_converter(is_data).map(Source::Converter);
        let stop = (wiring.bench.emergency_stop == Some(pin)).then_some(Source::EmergencyStop);
        let end = self.world.end_switches.iter().position(|it| it.borrow().config.pin == pin);
        let source =
            switch.map(Source::Switch).or(end.map(Source::EndSwitch)).or(converter).or(stop);
        let named = wiring.lines.inputs.iter().position(|own| *own == pin);
        Input { world: self.world(), source: source.or(named.map(Source::Named)), pull }
    }

    pub fn analog_source(&self, wanted: Port) -> Analog {
        let wiring = &self.world.wiring;
        let current =
            wiring.axes.iter().enumerate().find_map(|(axis, config)| match config.current {
                CurrentConfig::Analog { pin, zero_v, volts_per_amp } if pin == wanted => {
                    Some(AnalogSource::Current { axis, zero_v, volts_per_amp })
                }
                _ => None,
            });
        let supply = match wiring.bench.supply {
            SupplyConfig::Analog { pin, divider } if pin == wanted => {
                Some(AnalogSource::Supply { divider })
            }
            _ => None,
        };
        let auxiliary =
            (wiring.bench.auxiliary == Some(wanted)).then_some(AnalogSource::Accelerometer);
        let named =
            wiring.lines.analogs.iter().enumerate().find_map(|(index, it)| match it.config {
                SupplyConfig::Analog { pin, divider } if pin == wanted => {
                    Some(AnalogSource::Named { index, divider })
                }
                _ => None,
            });
        Analog::new(self.world(), current.or(supply).or(auxiliary).or(named))
    }

    pub fn spi_converter(&self, pin: Port) -> Spi {
        let is_it =
            |connection| matches!(connection, Connection::Spi { select, .. } if select == pin);
        Spi::Converter(self.world(), self.world.find_converter(is_it))
    }

    pub fn polled_quadrature(&self, wanted: EncoderConfig) -> Quadrature {
        Quadrature { is_polled: true, ..self.quadrature(wanted) }
    }

    fn quadrature(&self, wanted: EncoderConfig) -> Quadrature {
        let place = self.world.wiring.axes.iter().enumerate().find_map(|(index, axis)| {
            let side =
                [Some(axis.encoder), axis.reference].iter().position(|own| *own == Some(wanted));
            Some((index, side?))
        });
        Quadrature { world: self.world(), place, is_polled: false }
    }
}

impl Board for TwinBoard {
    type Clock = Time;
    type Delay = Time;
    type Output = Output;
    type Input = Input;
    type Pwm = Output;
    type Counter = Quadrature;
    type Edges = Quadrature;
    type Analog = Analog;
    type I2c = I2cBus;
    type Spi = Spi;

    fn home(&self) -> Home {
        self.world.wiring.home
    }

    fn boot_id(&self) -> u32 {
        1 + (self.world.started_ns.get() / 1_000_000) as u32
    }

    fn reclaim_ports(&mut self) {
        self.world.faults.begin(&self.world);
    }

    fn clock(&self) -> Time {
        Time(self.world())
    }

    fn delay(&self) -> Time {
        Time(self.world())
    }

    fn output(&mut self, pin: Port) -> Result<Output, PortError> {
        Ok(self.sink(pin))
    }

    fn pwm(&mut self, pin: Port) -> Result<Output, PortError> {
        Ok(self.sink(pin))
    }

    fn input(&mut self, pin: Port, pull: Pull) -> Result<Input, PortError> {
        Ok(self.source(pin, pull))
    }

    fn counter(&mut self, timer: Port) -> Result<Quadrature, PortError> {
        Ok(self.quadrature(EncoderConfig::Timer { timer }))
    }

    fn edges(&mut self, a: Port, b: Port) -> Result<Quadrature, PortError> {
        let edges = self.quadrature(EncoderConfig::Edges { a, b });
        edges.with(|encoder, _| encoder.restart_edges());
        Ok(edges)
    }

    fn analog(&mut self, pin: Port) -> Result<Analog, PortError> {
        Ok(self.analog_source(pin))
    }

    fn i2c(&mut self, _bus: Port) -> Result<I2cBus, PortError> {
        Ok(I2cBus(self.world()))
    }

    fn spi(&mut self, chip_select: Port) -> Result<Spi, PortError> {
        Ok(Spi::Counter(self.quadrature(EncoderConfig::Ls7366r { chip_select })))
    }

    fn spi_in_mode_1(&mut self, chip_select: Port) -> Result<Spi, PortError> {
        Ok(self.spi_converter(chip_select))
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn act(&mut self, action: Action) -> bool {
        let world = &self.world;
        let sensor = |gauge: u8| {
            let chip = world.gauges.get(usize::from(gauge))?.borrow_mut();
            Some(RefMut::map(chip, |(_, sensor)| sensor))
        };
        match action {
            Action::Load { gauge, force_n } if force_n.is_finite() => {
                sensor(gauge).map(|mut it| it.hang(force_n.into(), world.now_ns())).is_some()
            }
            Action::Twist { gauge, force_n, arm_m } if (force_n * arm_m).is_finite() => {
                let torque_nm = f64::from(force_n) * f64::from(arm_m);
                sensor(gauge).map(|mut it| it.hang(torque_nm, world.now_ns())).is_some()
            }
            Action::Press { gauge, reference, load } if load.is_finite() && gauge != reference => {
                let press = |(mut own, mut reference): (RefMut<'_, Gauge>, RefMut<'_, Gauge>)| {
                    own.press_with(&mut reference, load.into(), world.now_ns())
                };
                sensor(gauge).zip(sensor(reference)).map(press).is_some()
            }
            Action::TurnGauge { gauge, angle_rad } if angle_rad.is_finite() => {
                sensor(gauge).map(|mut it| it.turn(angle_rad.into())).is_some()
            }
            Action::CoverSwitch { axis, covered } => {
                let mut chips = world.axes.get(usize::from(axis)).map(RefCell::borrow_mut);
                let switch = chips.as_mut().and_then(|chips| chips.switch.as_mut());
                switch.map(|switch| switch.covered = covered).is_some()
            }
            Action::CoverEndSwitch { axis, end, covered } => {
                let mut switches = world.end_switches.iter().map(RefCell::borrow_mut);
                let switch = switches.find(|it| (it.config.axis, it.config.end) == (axis, end));
                switch.map(|mut switch| switch.covered = covered).is_some()
            }
            Action::MoveAxis { axis, position } if position.is_finite() => {
                let place = |axis: &mut Axis| axis.place(position.into());
                world.machine().axes.get_mut(usize::from(axis)).map(place).is_some()
            }
            Action::EmergencyStop { pressed } => {
                world.machine().powered = !pressed;
                true
            }
            Action::Park => {
                world.machine().axes.iter_mut().for_each(Axis::park);
                world.machine().linkage.iter_mut().for_each(|linkage| linkage.relax());
                world.gauges.iter().for_each(|gauge| gauge.borrow_mut().1.on_the_stand = false);
                true
            }
            Action::LoadAxis { axis, force_n } if force_n.is_finite() => {
                let hang = |axis: &mut Axis| {
                    axis.hung_nm = f64::from(force_n) * (1.0 + world.weights_error)
                };
                world.machine().axes.get_mut(usize::from(axis)).map(hang).is_some()
            }
            _ => world
                .machine()
                .linkage
                .as_mut()
                .is_some_and(|linkage| linkage.act(action, 1.0 + world.weights_error)),
        }
    }
}
