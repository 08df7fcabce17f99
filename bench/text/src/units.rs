//! The table of units. `twinbench-files` converts with it, and `twinbench-logs` tells units from names.

use std::f64::consts::{PI, TAU};

use InLogs::{Alone, Never, Prefixed};

/// The standard acceleration of gravity, which defines the gram-force.
pub const STANDARD_GRAVITY_M_S2: f64 = 9.806_65;

/// Powers of metre, kilogram, second, ampere, radian and degree Celsius.
pub type Dimension = [i32; 6];

/// Spellings that are treated alike.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// `u` stands for µ.
    pub names: &'static [&'static str],
    /// The size in SI and the dimension, if it can be converted.
    pub si: Option<(f64, Dimension)>,
    /// Whether a log's reader knows it.
    pub in_logs: InLogs,
}

/// When a word in a log is taken for a unit though no brackets mark it as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InLogs {
    /// It stays a name, as a column headed `day` or `turn` must.
    Never,
    /// As it is spelt, in any letter case.
    Alone,
    /// Also after a prefix such as `m` or `k`.
    Prefixed,
}

const NONE: Dimension = [0; 6];
const LENGTH: Dimension = [1, 0, 0, 0, 0, 0];
const MASS: Dimension = [0, 1, 0, 0, 0, 0];
const TIME: Dimension = [0, 0, 1, 0, 0, 0];
const CURRENT: Dimension = [0, 0, 0, 1, 0, 0];
const ANGLE: Dimension = [0, 0, 0, 0, 1, 0];
const TEMPERATURE: Dimension = [0, 0, 0, 0, 0, 1];
const FORCE: Dimension = [1, 1, -2, 0, 0, 0];
const TORQUE: Dimension = [2, 1, -2, 0, 0, 0];
const VOLTAGE: Dimension = [2, 1, -3, -1, 0, 0];
const RESISTANCE: Dimension = [2, 1, -3, -2, 0, 0];
const INDUCTANCE: Dimension = [2, 1, -2, -2, 0, 0];
const POWER: Dimension = [2, 1, -3, 0, 0, 0];
const PRESSURE: Dimension = [-1, 1, -2, 0, 0, 0];
const FREQUENCY: Dimension = [0, 0, -1, 0, 0, 0];
const ANGULAR_SPEED: Dimension = [0, 0, -1, 0, 1, 0];

/// Every unit. Of two spellings that differ only in letter case, the earlier is preferred.
pub const UNITS: &[Row] = &[
    unit(&["1"], 1.0, NONE, Never),
    unit(&["%"], 1e-2, NONE, Alone),
    unit(&["ppm"], 1e-6, NONE, Alone),
    unit(&["m"], 1.0, LENGTH, Prefixed),
    unit(&["cm"], 1e-2, LENGTH, Alone),
    unit(&["mm"], 1e-3, LENGTH, Alone),
    unit(&["um"], 1e-6, LENGTH, Alone),
    unit(&["in", "inch"], 0.0254, LENGTH, Alone),
    unit(&["ft"], 0.3048, LENGTH, Alone),
    unit(&["kg"], 1.0, MASS, Alone),
    unit(&["g"], 1e-3, MASS, Prefixed),
    unit(&["mg"], 1e-6, MASS, Never),
    unit(&["ug"], 1e-9, MASS, Never),
    unit(&["s", "sec"], 1.0, TIME, Prefixed),
    unit(&["second", "seconds"], 1.0, TIME, Alone),
    unit(&["ms", "msec"], 1e-3, TIME, Alone),
    unit(&["us", "usec"], 1e-6, TIME, Alone),
    unit(&["ns"], 1e-9, TIME, Alone),
    unit(&["min"], 60.0, TIME, Alone),
    unit(&["h"], 3600.0, TIME, Alone),
    unit(&["day", "days"], 86_400.0, TIME, Never),
    unit(&["Hz"], 1.0, FREQUENCY, Prefixed),
    unit(&["SPS"], 1.0, FREQUENCY, Never),
    unit(&["kHz"], 1e3, FREQUENCY, Alone),
    unit(&["A"], 1.0, CURRENT, Prefixed),
    unit(&["amp", "amps"], 1.0, CURRENT, Alone),
    unit(&["mA"], 1e-3, CURRENT, Alone),
    unit(&["uA"], 1e-6, CURRENT, Alone),
    unit(&["V"], 1.0, VOLTAGE, Prefixed),
    unit(&["volt", "volts"], 1.0, VOLTAGE, Alone),
    unit(&["mV"], 1e-3, VOLTAGE, Alone),
    unit(&["uV"], 1e-6, VOLTAGE, Alone),
    unit(&["nV"], 1e-9, VOLTAGE, Alone),
    unit(&["ohm", "Ω"], 1.0, RESISTANCE, Prefixed),
    unit(&["ohms"], 1.0, RESISTANCE, Never),
    unit(&["mohm", "mΩ"], 1e-3, RESISTANCE, Alone),
    unit(&["kohm", "kΩ"], 1e3, RESISTANCE, Alone),
    unit(&["H"], 1.0, INDUCTANCE, Alone),
    unit(&["mH"], 1e-3, INDUCTANCE, Never),
    unit(&["uH"], 1e-6, INDUCTANCE, Never),
    unit(&["N"], 1.0, FORCE, Prefixed),
    unit(&["mN"], 1e-3, FORCE, Alone),
    unit(&["kN"], 1e3, FORCE, Alone),
    unit(&["lbf"], 4.448_221_615_260_5, FORCE, Alone),
    unit(&["ozf"], 4.448_221_615_260_5 / 16.0, FORCE, Alone),
    unit(&["gf"], STANDARD_GRAVITY_M_S2 / 1e3, FORCE, Prefixed),
    unit(&["kgf"], STANDARD_GRAVITY_M_S2, FORCE, Alone),
    unit(&["Nm"], 1.0, TORQUE, Prefixed),
    unit(&["mNm"], 1e-3, TORQUE, Alone),
    unit(&["rad"], 1.0, ANGLE, Prefixed),
    unit(&["mrad"], 1e-3, ANGLE, Alone),
    unit(&["urad"], 1e-6, ANGLE, Alone),
    unit(&["deg"], PI / 180.0, ANGLE, Prefixed),
    unit(&["°", "degree", "degrees"], PI / 180.0, ANGLE, Alone),
    unit(&["arcmin"], PI / 10_800.0, ANGLE, Never),
    unit(&["rev"], TAU, ANGLE, Alone),
    unit(&["turn", "turns"], TAU, ANGLE, Never),
    unit(&["rpm"], TAU / 60.0, ANGULAR_SPEED, Alone),
    unit(&["rps"], TAU, ANGULAR_SPEED, Alone),
    unit(&["degC", "°C"], 1.0, TEMPERATURE, Alone),
    unit(&["W"], 1.0, POWER, Prefixed),
    unit(&["mW"], 1e-3, POWER, Alone),
    unit(&["kW"], 1e3, POWER, Alone),
    unit(&["J"], 1.0, TORQUE, Never),
    unit(&["Pa"], 1.0, PRESSURE, Prefixed),
    unit(&["kPa"], 1e3, PRESSURE, Alone),
    unit(&["bar"], 1e5, PRESSURE, Prefixed),
    unit(&["megohm", "Megaohm"], 1e6, RESISTANCE, Never),
    name_only(&["ε"], Prefixed),
    name_only(&["°F", "microns", "lb", "lbs", "oz", "psi"], Alone),
    name_only(&["gram", "grams", "newton", "newtons", "secs", "millis"], Alone),
    name_only(&["count", "counts", "cts", "ticks", "steps", "pulses", "LSB"], Alone),
];

const fn unit(
    names: &'static [&'static str],
    size: f64,
    dimension: Dimension,
    in_logs: InLogs,
) -> Row {
    Row { names, si: Some((size, dimension)), in_logs }
}

const fn name_only(names: &'static [&'static str], in_logs: InLogs) -> Row {
    Row { names, si: None, in_logs }
}
