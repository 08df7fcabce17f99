//! The twin file, checked against its rig.

mod sites;
pub(crate) mod surroundings;

use std::collections::BTreeMap;

use twinbench_files::quantity::Signed;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_files::{Document, FileError, Spanned};

use twinbench_protocol::Home;

use crate::faults::Injection;
use crate::physics::{Linkage, Machine, linkage};
use crate::{TICK_NS, modelled, schema};

const DEFAULT_STEP_NS: u64 = 500_000;
const SHORTEST_STEP_NS: u64 = 10_000;
const LONGEST_DELAY_S: f64 = 1.0;

/// What the simulated rig is really like.
#[derive(Clone, Debug)]
pub struct Truth {
    pub(crate) rig: Rig,
    pub(crate) wiring: Wiring,
    pub(crate) step_ns: u64,
    pub(crate) supply: schema::Supply,
    pub(crate) adc_reference_error: f64,
    pub(crate) i2c_byte_ns: u64,
    pub(crate) axes: Vec<schema::Axis>,
    pub(crate) gauges: Vec<schema::Gauge>,
    pub(crate) linkage: Option<Box<dyn Linkage>>,
    pub(crate) weights: schema::Weights,
    pub(crate) setting: surroundings::Setting,
    pub(crate) faults: Vec<Injection>,
    pub(crate) tolerances: Option<schema::Tolerances>,
    pub(crate) rounds_analog_inputs: bool,
    fitted_to: Option<String>,
}

impl Truth {
    /// Reads a twin file, which must describe every device of `rig`.
    pub fn parse(document: &Document, rig: &Rig) -> Result<Self, FileError> {
        let root = document.root()?;
        let file: schema::TwinFile = root.parse_beside(&["format"])?;
        for axis in &rig.axes {
            let table = root.get("axis").and_then(|axes| axes.get(&axis.name.to_lowercase()));
            table.map_or(Ok(()), |table| table.check_motion(axis.motion))?;
        }
        let home = file.wiring.or(rig.homes().next()).unwrap_or(Home::Virtual);
        let axis_names: Vec<_> = rig.axes.iter().map(|axis| axis.name.as_str()).collect();
        let gauge_names: Vec<_> = rig.gauges.iter().map(|gauge| gauge.name.as_str()).collect();
        let axes = in_rig_order(document, "axis", &file.axis, &axis_names)?;
        axes.iter()
            .zip(&rig.axes)
            .try_for_each(|(axis, nominal)| check_axis(document, axis, nominal.parked))?;
        let gauges = in_rig_order(document, "gauge", &file.gauge, &gauge_names)?;
        let mut axes: Vec<_> = axes.into_iter().map(|axis| axis.get_ref().clone()).collect();
        for (own, nominal) in axes.iter_mut().zip(&rig.axes) {
            own.start = own.start.or(nominal.parked.map(Signed::new));
        }
        let wiring = rig.wiring(home)?;
        modelled::check(rig, wiring)?;
        Ok(Self {
            rig: rig.clone(),
            wiring: wiring.clone(),
            step_ns: step_ns(document, &file)?,
            i2c_byte_ns: i2c_byte_ns(document, &file)?,
            axes,
            gauges: gauges.into_iter().map(|gauge| gauge.get_ref().clone()).collect(),
            linkage: linkage::resolve(document, file.mechanism.as_ref(), rig)?,
            setting: surroundings::resolve(document, &file, rig)?,
            supply: file.supply,
            adc_reference_error: file.adc_reference_error.si().clamp(-0.5, 0.5),
            weights: file.weights,
            tolerances: file.tolerances,
            rounds_analog_inputs: true,
            fitted_to: file.fitted_to,
            faults: Vec::new(),
        })
    }

    /// The JSON Schema of a twin file, for editors.
    pub fn json_schema() -> String {
        twinbench_files::json_schema(
            "Twinbench twin file",
            <schema::TwinFile as schemars::JsonSchema>::json_schema,
        )
    }

    /// The run that its values came from, unless it is nominal.
    pub fn fitted_to(&self) -> Option<&str> {
        self.fitted_to.as_deref()
    }

    pub(crate) fn machine(&self, seed: u64) -> Machine {
        let idle_supply_v = self.supply.voltage.map_or(self.rig.supply_v, |volts| volts.si());
        // A supply on the bench starts switched off.
        let is_switched = self.rig.instruments.iter().any(|it| it.powers_motors);
        let idle_supply_v = if is_switched { 0.0 } else { idle_supply_v };
        let mut machine = Machine::new(&self.axes, self.step_ns, idle_supply_v);
        machine.supply_ohm = self.supply.resistance.si();
        machine.supply_limit_a = self.supply.current_limit.map(|amps| amps.si());
        machine.linkage = self.linkage.as_ref().map(|linkage| linkage.started(seed));
        machine
    }

    /// The home whose wiring the twin plays.
    pub fn home(&self) -> Home {
        self.wiring.home
    }
}

/// Each device's table, if it has one.
fn by_rig_order<'a, T>(
    document: &Document,
    kind: &str,
    tables: &'a BTreeMap<Spanned<String>, T>,
    names: &[&str],
) -> Result<Vec<Option<&'a T>>, FileError> {
    let mut found = vec![None; names.len()];
    for (name, table) in tables {
        let what = format!("{kind} in the rig");
        found[document.find_name(name, &what, names.iter().copied())?] = Some(table);
    }
    Ok(found)
}

/// The same, for a kind of device that must have one.
fn in_rig_order<'a, T>(
    document: &Document,
    kind: &str,
    tables: &'a BTreeMap<Spanned<String>, T>,
    names: &[&str],
) -> Result<Vec<&'a T>, FileError> {
    let found = by_rig_order(document, kind, tables, names)?;
    let missing = |name| {
        let message = format!("the twin does not describe the rig's {kind} `{name}`");
        document.error(0..0, &message, &format!("add a [{kind}.{name}] table"))
    };
    found.into_iter().zip(names).map(|(table, name)| table.ok_or_else(|| missing(name))).collect()
}

fn check_axis(
    document: &Document,
    table: &Spanned<schema::Axis>,
    parked: Option<f64>,
) -> Result<(), FileError> {
    let axis = table.get_ref();
    let start = axis.start.map(|start| start.si()).or(parked).unwrap_or(0.0);
    let refuse = |message, help| Err(document.error(table.span(), message, help));
    if axis.stops.is_some_and(|[low, high]| !(low.si()..=high.si()).contains(&start)) {
        refuse(
            "this axis does not start between its stops",
            "move `start`; the lower stop comes first",
        )
    } else if axis.static_friction.is_some_and(|at_rest| at_rest.si() < axis.coulomb_friction.si())
    {
        refuse("the static friction is below the Coulomb friction", "raise it, or leave it out")
    } else if axis.delay.si() > LONGEST_DELAY_S {
        refuse("the delay is over 1 s", "check its unit")
    } else if axis.friction_asymmetry.si().abs() > 1.0 {
        refuse("`friction_asymmetry` is beyond ±100 %", "it is a share of the mean friction")
    } else if axis.gear_efficiency.is_some_and(|share| share.si() > 1.0) {
        refuse("`gear_efficiency` is over 100 %", "lower it, or leave it out")
    } else if axis.bridge.max_duty.si() > 1.0 {
        refuse("`bridge.max_duty` is over 100 %", "lower it, or leave it out")
    } else if axis.bridge.dead_time.si() * axis.bridge.frequency.si() > 0.25 {
        refuse("`bridge.dead_time` is over a quarter of the PWM's period", "check its unit")
    } else {
        Ok(())
    }
}

fn i2c_byte_ns(document: &Document, file: &schema::TwinFile) -> Result<u64, FileError> {
    /// Eight bits and the acknowledge.
    const BITS: f64 = 9.0;
    const USUAL_HZ: f64 = 400e3;
    let hertz = match &file.i2c_clock {
        Some(given) if !(10e3..=1e6).contains(&given.get_ref().si()) => {
            return Err(document.error(given.span(), "this must be from 10 kHz to 1 MHz", ""));
        }
        given => given.as_ref().map_or(USUAL_HZ, |given| given.get_ref().si()),
    };
    Ok((BITS * 1e9 / hertz).round() as u64)
}

fn step_ns(document: &Document, file: &schema::TwinFile) -> Result<u64, FileError> {
    let Some(step) = &file.step else { return Ok(DEFAULT_STEP_NS) };
    let step_ns = (step.get_ref().si() * 1e9).round() as u64;
    if step_ns >= SHORTEST_STEP_NS && TICK_NS.is_multiple_of(step_ns) {
        return Ok(step_ns);
    }
    let message = "the step must divide 1 ms, and be at least 10 us";
    Err(document.error(step.span(), message, "try \"0.25 ms\""))
}
