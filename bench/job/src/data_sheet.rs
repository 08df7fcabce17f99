//! A rig, a twin and a suite for one motor, from the few figures that its data sheet has.

mod bridge;
mod files;

pub use bridge::Bridge;
use twinbench_results::significant;

use crate::Error;

/// What a data sheet leaves out, as is usual: the brushes' share of the voltage, and the dry
/// friction's share of the no-load current.
const BRUSH_SHARE: f64 = 0.04;
const DRY_SHARE: f64 = 0.7;
/// A start may draw this share of the bridge's peak current.
const INRUSH_SHARE: f64 = 0.8;
/// The current trips at this many times that of a start.
const TRIP_TIMES: f64 = 1.25;
/// Makers of brushed motors advise no more than this share of the stall current for long.
const CONTINUOUS_SHARE: f64 = 0.25;
/// Beyond these, a stall torque does not belong to the other figures.
const PLAUSIBLE_EFFICIENCY: std::ops::RangeInclusive<f64> = 0.1..=1.3;

/// A motor's figures at its rated voltage and its output shaft, in SI units.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DataSheet {
    /// The rated voltage, which the supply will have too.
    pub voltage_v: f64,
    /// In rad/s.
    pub no_load_speed: f64,
    /// At that speed.
    pub no_load_current_a: f64,
    /// At rest.
    pub stall_current_a: f64,
    /// At rest, and after the gear.
    pub stall_torque_nm: f64,
    /// Four for each line of the encoder, times the gear ratio.
    pub counts_per_turn: f64,
    /// What drives it.
    pub bridge: Bridge,
    /// Whether the rig will have a current sensor.
    pub senses_current: bool,
}

/// No figures yet, with a plain bridge and a current sensor.
impl Default for DataSheet {
    fn default() -> Self {
        Self {
            voltage_v: 0.0,
            no_load_speed: 0.0,
            no_load_current_a: 0.0,
            stall_current_a: 0.0,
            stall_torque_nm: 0.0,
            counts_per_turn: 0.0,
            bridge: Bridge::ALL[0],
            senses_current: true,
        }
    }
}

/// The constants that give those figures, and the limits that suit them.
struct Design<'a> {
    sheet: &'a DataSheet,
    brush_v: f64,
    ohm: f64,
    per_amp: f64,
    coulomb_nm: f64,
    viscous: f64,
    efficiency: f64,
    most_v: f64,
    nudge_v: f64,
    peak_a: f64,
    continuous_a: f64,
}

impl DataSheet {
    /// The texts of `rig.toml`, `twin.toml` and `suite.toml`.
    pub fn files(&self) -> Result<[String; 3], Error> {
        let design = self.design().map_err(Error::BadDataSheet)?;
        Ok([design.rig(), design.twin(), design.suite()])
    }

    fn design(&self) -> Result<Design<'_>, String> {
        let Self {
            voltage_v,
            no_load_speed,
            no_load_current_a,
            stall_current_a,
            stall_torque_nm,
            bridge,
            ..
        } = *self;
        let figures = [
            voltage_v,
            no_load_speed,
            no_load_current_a,
            stall_current_a,
            stall_torque_nm,
            self.counts_per_turn,
        ];
        if !figures.iter().all(|figure| figure.is_finite() && *figure > 0.0) {
            return Err("each of a data sheet's figures must be more than zero".to_owned());
        }
        if no_load_current_a > stall_current_a / 4.0 {
            return Err("the no-load current is over a quarter of the stall current; check both, and their units".to_owned());
        }
        let [least_v, most_v] = bridge.supply_v;
        if !(least_v..=most_v).contains(&voltage_v) {
            return Err(format!(
                "the bridge `{}` takes a supply of {least_v} to {most_v} V; choose another",
                bridge.name
            ));
        }
        let brush_v = BRUSH_SHARE * voltage_v;
        let ohm = (voltage_v - brush_v) / stall_current_a;
        let per_amp = ohm * (stall_current_a - no_load_current_a) / no_load_speed;
        let coulomb_nm = DRY_SHARE * per_amp * no_load_current_a;
        let before_gear_nm = per_amp * stall_current_a - coulomb_nm;
        if !PLAUSIBLE_EFFICIENCY.contains(&(stall_torque_nm / before_gear_nm)) {
            return Err(format!(
                "a stall torque of {} N·m does not fit the other figures, which give {} N·m before the gear's losses; check its unit, and that the speed is the output shaft's",
                significant(stall_torque_nm, 3),
                significant(before_gear_nm, 3)
            ));
        }
        let (whole_ohm, drops_v) = (ohm + bridge.resistance_ohm, brush_v + bridge.drop_v);
        let most_v = voltage_v.min(drops_v + INRUSH_SHARE * bridge.peak_a * whole_ohm);
        // Three times the no-load current starts a stiff unit too.
        let nudge_v = drops_v + (3.0 * no_load_current_a * whole_ohm).max(voltage_v / 10.0);
        if nudge_v > 0.85 * most_v {
            return Err(format!(
                "the bridge `{}` could barely start this motor; choose a stronger one, or one that loses less",
                bridge.name
            ));
        }
        Ok(Design {
            sheet: self,
            brush_v,
            ohm,
            per_amp,
            coulomb_nm,
            viscous: (per_amp * no_load_current_a - coulomb_nm) / no_load_speed,
            efficiency: (stall_torque_nm / before_gear_nm).min(1.0),
            most_v,
            nudge_v,
            peak_a: TRIP_TIMES * (most_v - drops_v) / whole_ohm,
            continuous_a: (CONTINUOUS_SHARE * stall_current_a)
                .max(2.0 * no_load_current_a)
                .min(bridge.continuous_a),
        })
    }
}
