//! The rig file: devices, nominal geometry, gains, safety limits, and the wiring for each home.

mod capacity;
mod converter;
mod devices;
mod end_switches;
mod instruments;
mod laboratory;
mod lines;
pub mod mechanism;
mod pins;
mod schema;
mod standards;
mod values;
mod virtual_board;
mod wiring;

use std::collections::BTreeMap;

pub use capacity::Load;
pub use instruments::{Address, Instrument};
pub use laboratory::Laboratory;
pub use lines::{Analog, AnalogWiring, Input, LineWiring, Output, State};
pub use mechanism::Mechanism;
pub use pins::pin_name;
pub use standards::{Piece, Reference, Weights};
use twinbench_protocol::Home;
use twinbench_protocol::config::{
    AxisConfig, BenchConfig, CurrentConfig, End, EndSwitchConfig, GaugeConfig,
};

use crate::quantity::Motion;
use crate::{Companion, Document, FileError, Spanned};

/// A rig file, checked and in SI.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rig {
    /// The file itself.
    pub document: Document,
    /// What the rig is called.
    pub name: String,
    /// The motor supply's nominal voltage. Zero for a rig without motors.
    pub supply_v: f64,
    /// The motors, in the controller's order.
    pub axes: Vec<Axis>,
    /// The gauges, in the controller's order.
    pub gauges: Vec<Gauge>,
    /// The named outputs.
    pub outputs: Vec<Output>,
    /// The named inputs.
    pub inputs: Vec<Input>,
    /// The named analog inputs.
    pub analogs: Vec<Analog>,
    /// The supplies and meters.
    pub instruments: Vec<Instrument>,
    /// The machine that the motors drive, unless they turn freely.
    pub mechanism: Option<Mechanism>,
    /// The calibration weights.
    pub weights: Weights,
    /// How strongly the weights pull here.
    pub gravity: Gravity,
    /// The air's density, if the file gives it.
    pub air_density_kg_m3: Option<f64>,
    /// Who issues its certificates.
    pub laboratory: Option<Laboratory>,
    /// How far the controller's clock may be off, as a share.
    pub clock_tolerance: f64,
    wirings: BTreeMap<Home, Result<Wiring, FileError>>,
}

/// One motor. Positions are in radians if it turns, and in metres if it slides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Axis {
    /// Its name.
    pub name: String,
    /// How it moves.
    pub motion: Motion,
    /// Its nominal constants, if the file gives them.
    pub motor: Option<Motor>,
    /// What its bridge and leads lose.
    pub bridge: BridgeLosses,
    /// Its gear, if the file gives that an efficiency.
    pub gear: Option<Gear>,
    /// Where the operator sets it before a run, if it has no home switch.
    pub parked: Option<f64>,
    /// The RMS current that the winding bears for ever.
    pub continuous_current_a: f64,
    /// Negative where the encoder counts down as the motor drives forward.
    pub per_count: f64,
    /// Likewise for the reference encoder, if there is one.
    pub reference_per_count: Option<f64>,
    /// How far the encoder's reading may be from the true angle.
    pub encoder_tolerance: f64,
    /// Likewise for the reference encoder.
    pub reference_tolerance: f64,
    /// The most voltage that is applied.
    pub max_voltage_v: f64,
    /// The current that latches a fault.
    pub peak_current_a: f64,
    /// The fastest that a path may be.
    pub max_speed: f64,
    /// The following error that latches a fault.
    pub max_following_error: f64,
    /// The lowest and highest angle, unless it turns freely.
    pub travel: Option<[f64; 2]>,
    /// The angle at which the home switch trips, if there is one.
    pub home: Option<f64>,
    /// Its end switches, each with the position at which it trips.
    pub end_switches: Vec<(End, f64)>,
    /// Whether the file gives servo gains.
    pub has_gains: bool,
    /// A voltage that turns the motor gently, to check its wiring.
    pub nudge_v: f64,
}

impl Axis {
    /// Its motor's nominal resistance, or else the least that its limits allow.
    pub fn assumed_ohm(&self) -> f64 {
        self.motor.map_or(self.max_voltage_v / self.peak_current_a, |motor| motor.resistance_ohm)
    }
}

/// What lies between the supply and a motor's terminals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BridgeLosses {
    /// Of both switches and the leads.
    pub resistance_ohm: f64,
    /// Against the current.
    pub drop_v: f64,
    /// The share of each period of the PWM that its dead time takes.
    pub dead_share: f64,
    /// How far each of those may be off, as a share of it.
    pub tolerance: f64,
    /// The largest duty that it can hold, if that is not all.
    pub max_duty: Option<f64>,
}

/// A gear under load.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gear {
    /// The share of the torque that passes it.
    pub efficiency: f64,
    /// How far that may be off, as a share of it.
    pub tolerance: f64,
}

/// A motor's nominal constants, in SI at the output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub struct Motor {
    pub resistance_ohm: f64,
    pub torque_constant: f64,
    pub inertia: f64,
    pub viscous_friction: f64,
    pub coulomb_friction: f64,
}

impl Motor {
    /// The current that this motion takes, with `load` on the output.
    pub fn current_a(&self, load: f64, speed: f64, acceleration: f64) -> f64 {
        let rubbing = if speed == 0.0 { 0.0 } else { self.coulomb_friction.copysign(speed) };
        (load + self.inertia * acceleration + self.viscous_friction * speed + rubbing)
            / self.torque_constant
    }
}

/// One strain-gauge sensor.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gauge {
    /// Its name.
    pub name: String,
    /// The sensor's serial number, under which its calibrations are stored.
    pub serial: Option<String>,
    /// Its maker.
    pub manufacturer: Option<String>,
    /// Its type.
    pub model: Option<String>,
    /// Whether its loads are in newton-metres, wherever newtons are named.
    pub is_torque: bool,
    /// Its rated load.
    pub capacity_n: f64,
    /// What feeds its bridge, if the file says.
    pub excitation_v: Option<f64>,
    /// Its certificate, if it is a reference cell.
    pub reference: Option<Reference>,
    /// The bridge's nominal output at that load, in V/V.
    pub rated_output: f64,
    /// One count of the converter, in V/V at the bridge.
    pub output_per_count: f64,
    /// The size of reading, in V/V, from which the converter counts as saturated.
    pub max_output: f64,
    /// How far the converter's gain may be off, as a share.
    pub gain_tolerance: f64,
    /// The converter's nominal rate.
    pub rate_hz: f64,
}

impl Gauge {
    /// The SI unit of its loads.
    pub fn unit(&self) -> &'static str {
        if self.is_torque { "N*m" } else { "N" }
    }
}

/// What is known of gravity at the rig.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub enum Gravity {
    /// Nothing: the standard value is used.
    Standard,
    /// It was measured or looked up.
    Given { m_s2: f64 },
    /// It follows from the place.
    AtSite { latitude_rad: f64, height_m: f64 },
}

/// The rig as one home sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wiring {
    /// Whose ports these are.
    pub home: Home,
    /// What the devices share.
    pub bench: BenchConfig,
    /// One for each of [`Rig::axes`].
    pub axes: Vec<AxisConfig>,
    /// Of all the axes.
    pub end_switches: Vec<EndSwitchConfig>,
    /// One for each of [`Rig::gauges`].
    pub gauges: Vec<GaugeConfig>,
    /// Of the named outputs and inputs.
    pub lines: LineWiring,
    /// How far the supply's reading may be off, as a share.
    pub voltage_tolerance: f64,
    /// Likewise for each axis's current.
    pub current_tolerances: Vec<f64>,
    /// The time constant of each axis's current filter, or zero if none is declared.
    pub current_filters_s: Vec<f64>,
    /// What it asks of the home.
    pub load: Load,
}

impl Wiring {
    /// Whether an axis has a current sensor.
    pub fn senses_current(&self, axis: usize) -> bool {
        self.axes.get(axis).is_some_and(|axis| axis.current != CurrentConfig::Absent)
    }

    /// One step of the converter behind an axis's current sensor, or zero without one.
    pub fn current_step_a(&self, axis: usize) -> f64 {
        wiring::current_step_a(self.home.board(), self.axes[axis].current)
    }

    /// Likewise for the supply's sensor.
    pub fn supply_step_v(&self) -> f64 {
        wiring::voltage_step_v(self.home.board(), self.bench.supply)
    }

    /// The most that the supply's sensor can read, if there is one.
    pub fn supply_range_v(&self) -> Option<f64> {
        wiring::supply_range_v(self.home.board(), self.bench.supply)
    }
}

impl Rig {
    /// Reads a rig file. A wiring that its home cannot serve is an error only in [`Rig::wiring`].
    pub fn parse(document: Document) -> Result<Self, FileError> {
        let root = document.root()?;
        if root.get("step").is_some() {
            return Err(document.error(0..0, "this is a suite file", "give the rig file"));
        }
        let file: schema::RigFile = root.parse_beside(&["format"])?;
        let mut rig = devices::resolve(document.clone(), &file)?;
        let tables = root.get("axis").map(|axes| axes.tables("axis")).transpose()?;
        for (table, axis) in tables.iter().flatten().zip(&rig.axes) {
            table.check_motion(axis.motion)?;
        }
        for (home, table) in &file.wiring {
            if home.board().key.is_none() {
                let help = "remove this table; a rig with no wiring runs on the virtual board";
                return Err(document.error(table.span(), "the virtual board wires itself", help));
            }
            let wiring = wiring::resolve(&rig, &file, *home, table)?;
            let served = capacity::check(&rig, table, wiring);
            rig.wirings.insert(*home, served);
        }
        if rig.wirings.is_empty() {
            let wiring = virtual_board::wire(&rig, &file)?;
            rig.wirings.insert(
                Home::Virtual,
                capacity::check_counters(&rig, &wiring, 0..0).map(|()| wiring),
            );
        }
        Ok(rig)
    }

    /// The JSON Schema of a rig file, for editors.
    pub fn json_schema() -> String {
        crate::json_schema(
            "Twinbench rig file",
            <schema::RigFile as schemars::JsonSchema>::json_schema,
        )
    }

    /// The files that it names.
    pub fn companions(&self) -> impl Iterator<Item = Companion> {
        let logo = self.laboratory.iter().filter_map(|it| Some(it.logo.as_ref()?.1.clone()));
        self.instruments.iter().filter_map(|it| it.model_file.clone()).chain(logo)
    }

    /// The homes for which the file has wiring, or else the virtual board.
    pub fn homes(&self) -> impl Iterator<Item = Home> {
        self.wirings.keys().copied()
    }

    /// The wiring for `home`, if there is one and the home can serve it.
    pub fn wiring(&self, home: Home) -> Result<&Wiring, FileError> {
        let name = home.name();
        let missing = || {
            self.document.error(
                0..0,
                &format!("the rig has no wiring for the {name}"),
                &format!("add a [wiring.{name}] table"),
            )
        };
        self.wirings.get(&home).ok_or_else(missing)?.as_ref().map_err(Clone::clone)
    }

    /// The axis that `name`, in `document`, refers to.
    pub fn find_axis(
        &self,
        document: &Document,
        name: &Spanned<String>,
    ) -> Result<usize, FileError> {
        document.find_name(name, "axis", self.axes.iter().map(|axis| axis.name.as_str()))
    }

    /// A gauge of this file that measures a force in its mechanism.
    fn find_force_gauge(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        let gauge = self.find_gauge(&self.document, name)?;
        if self.gauges[gauge].is_torque {
            let message = "this gauge measures a torque, and the mechanism needs a force";
            return Err(self.document.error(name.span(), message, "name a load cell"));
        }
        Ok(gauge)
    }

    /// The gauge that `name`, in `document`, refers to.
    pub fn find_gauge(
        &self,
        document: &Document,
        name: &Spanned<String>,
    ) -> Result<usize, FileError> {
        document.find_name(name, "gauge", self.gauges.iter().map(|gauge| gauge.name.as_str()))
    }
}
