//! The clock, and everything that is wired to the controller.

mod line;
mod strike;
mod surroundings;

use std::cell::{Cell, RefCell, RefMut};

use line::Line;
pub use line::TwinCable;
use strike::Schedule;
pub use surroundings::Around;
use surroundings::Bench;
use twinbench_files::rig::Wiring;
use twinbench_protocol::config::{CurrentConfig, Monitor, SupplyConfig};
use twinbench_protocol::converter::Connection;

use crate::Truth;
use crate::chips::{Bridge, Converter, Encoder, EndSwitch, Ina2xx, InaModel, Sensor, Switch};
use crate::noise::{BlockNoise, Noise, Source};
use crate::physics::{Gauge, Machine};

pub struct World {
    now_ns: Cell<u64>,
    pub wiring: Wiring,
    has_gauged_linkage: bool,
    pub rounds_analog_inputs: bool,
    pub adc_reference_error: f64,
    pub i2c_byte_ns: u64,
    /// The share by which the operator's weights are too heavy.
    pub weights_error: f64,
    machine: RefCell<Machine>,
    pub axes: Vec<RefCell<AxisChips>>,
    pub end_switches: Vec<RefCell<EndSwitch>>,
    pub gauges: Vec<RefCell<(Converter, Gauge)>>,
    pub monitors: Vec<RefCell<MonitorChip>>,
    pub supply_sensor: RefCell<Sensor>,
    pub bench: Bench,
    pub faults: Schedule,
    pub line: Line,
    /// Whether the controller's reset line has been pulled.
    pub is_reset: Cell<bool>,
    /// When the controller last started. Its own clock counts from then.
    pub started_ns: Cell<u64>,
}

pub struct AxisChips {
    pub bridge: Bridge,
    /// On the motor, and on the load.
    pub encoders: [Encoder; 2],
    pub current: Sensor,
    pub switch: Option<Switch>,
    pub speed_limit: f64,
}

pub struct MonitorChip {
    pub place: Monitor,
    /// The motor whose current flows through its shunt.
    pub axis: Option<usize>,
    /// The analog input that is at its bus pin, in place of the supply.
    pub analog: Option<usize>,
    pub chip: Ina2xx,
}

impl World {
    pub fn new(truth: &Truth, seed: u64) -> Self {
        let gauge = |index: usize| {
            let capacity_n = truth.rig.gauges[index].capacity_n;
            let gauge = Gauge::new(&truth.gauges[index], &truth.weights, capacity_n, index, seed);
            RefCell::new((Converter::new(&truth.rig, &truth.wiring, index, seed), gauge))
        };
        Self {
            now_ns: Cell::new(0),
            bench: Bench::new(truth, seed),
            faults: Schedule::new(&truth.faults),
            line: Line::new(seed),
            is_reset: Cell::new(false),
            started_ns: Cell::new(0),
            wiring: truth.wiring.clone(),
            has_gauged_linkage: truth.linkage.as_ref().is_some_and(|linkage| linkage.has_gauges()),
            rounds_analog_inputs: truth.rounds_analog_inputs,
            adc_reference_error: truth.adc_reference_error,
            i2c_byte_ns: truth.i2c_byte_ns,
            weights_error: truth.weights.error.si(),
            machine: RefCell::new(truth.machine(seed)),
            axes: (0..truth.axes.len())
                .map(|index| axis_chips(truth, index, seed).into())
                .collect(),
            end_switches: end_switches(truth).map(RefCell::new).collect(),
            gauges: (0..truth.gauges.len()).map(gauge).collect(),
            monitors: monitors(&truth.wiring).into_iter().map(RefCell::new).collect(),
            supply_sensor: RefCell::new(Sensor {
                gain: 1.0 + truth.supply.gain_error.si(),
                offset: 0.0,
                noise: BlockNoise::new(Noise::new(
                    seed,
                    Source::Supply,
                    0,
                    truth.supply.noise.si(),
                )),
            }),
        }
    }

    pub fn now_ns(&self) -> u64 {
        self.now_ns.get()
    }

    pub fn spend(&self, span_ns: u64) {
        self.now_ns.set(self.now_ns() + span_ns);
    }

    pub fn wait_until(&self, time_ns: u64) {
        self.now_ns.set(self.now_ns().max(time_ns));
    }

    /// A reset lets go of every pin, and the bridges' inputs are pulled low.
    pub fn restart(&self) {
        self.started_ns.set(self.now_ns());
        self.bench.lower_outputs(self.now_ns());
        for (chips, axis) in self.axes.iter().zip(&mut self.machine().axes) {
            let bridge = &mut chips.borrow_mut().bridge;
            (0..bridge.pins().len()).for_each(|input| _ = bridge.set(input, 0.0));
            axis.motor.drive(self.now_ns(), bridge.duty());
        }
    }

    /// The machine, at the last step that the clock has passed.
    #[inline]
    pub fn machine(&self) -> RefMut<'_, Machine> {
        let mut machine = self.machine.borrow_mut();
        if machine.time_ns + machine.step_ns <= self.now_ns() {
            self.catch_up(&mut machine);
        }
        machine
    }

    #[inline(never)]
    fn catch_up(&self, machine: &mut Machine) {
        while machine.time_ns + machine.step_ns <= self.now_ns() {
            machine.step();
            for mut monitor in self.monitors.iter().map(RefCell::borrow_mut) {
                let current_a = monitor.axis.map_or(0.0, |axis| machine.axes[axis].sensed_a());
                monitor.chip.feel(machine.time_ns, current_a);
            }
        }
    }

    /// The first gauge whose converter is connected so.
    pub fn find_converter(&self, fits: impl Fn(Connection) -> bool) -> Option<usize> {
        self.wiring.gauges.iter().position(|gauge| fits(gauge.describe().connection))
    }

    /// A gauge and its converter, under whatever force its mechanism puts on it now.
    pub fn gauge(&self, index: usize) -> RefMut<'_, (Converter, Gauge)> {
        let mut gauge = self.gauges[index].borrow_mut();
        if self.has_gauged_linkage
            && !gauge.1.on_the_stand
            && let Some(force_n) =
                self.machine().linkage.as_ref().and_then(|linkage| linkage.gauge_n(index))
        {
            gauge.1.bear(force_n, self.now_ns());
        }
        gauge
    }

    /// The force on a gauge. Unlike [`Self::gauge`], asking leaves no mark on its hysteresis or creep.
    pub fn gauge_force_n(&self, index: usize) -> f64 {
        let gauge = &self.gauges[index].borrow().1;
        let borne_n = self.machine().linkage.as_ref().and_then(|linkage| linkage.gauge_n(index));
        borne_n.filter(|_| !gauge.on_the_stand).unwrap_or(gauge.force_n())
    }

    /// A converter works out a result only when it is asked. Before anything changes what it sees, this
    /// makes it keep the one that it already had.
    pub fn finish_conversion(&self, index: usize) {
        let (converter, gauge) = &mut *self.gauge(index);
        if let Some(chip) = converter.chip() {
            chip.finish_if_due(self.now_ns(), gauge);
        }
    }

    pub fn finish_conversions(&self) {
        (0..self.gauges.len()).for_each(|index| self.finish_conversion(index));
    }
}

fn axis_chips(truth: &Truth, index: usize, seed: u64) -> AxisChips {
    let (own, nominal) = (&truth.axes[index], &truth.rig.axes[index]);
    let config = &truth.wiring.axes[index];

    let reference = nominal.reference_per_count.map_or(0.0, f64::recip);

    AxisChips {
        bridge: Bridge::new(config.bridge, own.bridge.max_duty.si()),
        speed_limit: nominal.max_speed,
        encoders: [1.0 / nominal.per_count, reference]
            .map(|counts_per_rad| Encoder::new(counts_per_rad, own.start())),
        current: Sensor {
            gain: 1.0 + own.current.gain_error.si(),
            offset: own.current.offset.si(),
            noise: BlockNoise::new(Noise::new(
                seed,
                Source::Current,
                index,
                own.current.noise.si(),
            )),
        },
        switch: config.home.map(|home| {
            let scatter = Noise::new(seed, Source::Switch, index, own.switch.scatter.si());
            Switch::new(&own.switch, &home, scatter, Noise::new(seed, Source::Glitches, index, 0.0))
        }),
    }
}

fn end_switches(truth: &Truth) -> impl Iterator<Item = EndSwitch> {
    truth.wiring.end_switches.iter().filter_map(|&config| {
        let own = &truth.rig.axes[usize::from(config.axis)].end_switches;
        let &(_, position_rad) = own.iter().find(|(end, _)| *end == config.end)?;
        Some(EndSwitch { config, position_rad, covered: false })
    })
}

fn monitors(wiring: &Wiring) -> Vec<MonitorChip> {
    let new = |place: Monitor, axis, shunt_ohm: f32| {
        let chip = Ina2xx::new(InaModel::of(place.chip)?, shunt_ohm.into());
        Some(MonitorChip { place, axis, analog: None, chip })
    };
    let mut monitors = Vec::new();
    for (index, axis) in wiring.axes.iter().enumerate() {
        if let CurrentConfig::Monitor { monitor, shunt_ohm } = axis.current {
            monitors.extend(new(monitor, Some(index), shunt_ohm));
        }
    }
    if let SupplyConfig::Monitor(place) = wiring.bench.supply
        && monitors.iter().all(|monitor| monitor.place != place)
    {
        monitors.extend(new(place, None, 0.0));
    }
    for (index, analog) in wiring.lines.analogs.iter().enumerate() {
        if let SupplyConfig::Monitor(place) = analog.config {
            monitors.extend(
                new(place, None, 0.0).map(|chip| MonitorChip { analog: Some(index), ..chip }),
            );
        }
    }
    monitors
}
