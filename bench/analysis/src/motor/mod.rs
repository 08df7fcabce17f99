//! The constants of a DC motor or a linear axis, from recordings of it in motion.
//!
//! [`identify`] fits whole transients and needs no starting guess. [`two_voltage`] is the
//! textbook solution from two steady states.
//!
//! Units are given for a shaft in radians. Any other unit of position carries through.

mod covariance;
mod dynamics;
mod effects;
mod guess;
mod haar;
mod model;
mod prepare;
mod results;
mod score;
mod screen;
mod shaping;
mod sheet;
mod simulate;
mod solve;
mod sweep;
mod two_voltage;
mod warning;
mod winding;

pub use sheet::{Rating, Sheet};
pub use two_voltage::{SteadyState, TwoVoltage, two_voltage};
pub use warning::{Signal, Warning, WarningKind};

use crate::error::{check_fraction, check_size, require};
use crate::{Error, Estimate};

/// What drives the motion.
#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    /// Volts across the winding. Each value holds from its time stamp until the next.
    Voltage(&'a [f64]),
    /// Newtons, or newton metres on a shaft. These are samples: between two, their mean acts.
    Force(&'a [f64]),
}

/// How the motion was measured.
#[derive(Debug, Clone, Copy)]
pub enum Motion<'a> {
    /// Radians or metres per second.
    Speed(&'a [f64]),
    /// Radians or metres, not wrapped.
    Position(&'a [f64]),
}

/// One unbroken log. All columns have a value for each time stamp.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Recording<'a> {
    /// Time stamps. They may be uneven, though even ones are fitted several times faster.
    pub time_s: &'a [f64],
    /// The drive.
    pub input: Input<'a>,
    /// The response.
    pub motion: Motion<'a>,
    /// The current in the winding. It is not used when the input is a force.
    pub current_a: Option<&'a [f64]>,
    /// The drive may have begun before the first row, so the first speed is fitted however small.
    pub under_way: bool,
}

impl<'a> Recording<'a> {
    /// A recording without current.
    pub fn new(time_s: &'a [f64], input: Input<'a>, motion: Motion<'a>) -> Self {
        Self { time_s, input, motion, current_a: None, under_way: false }
    }

    /// Adds the current.
    #[must_use]
    pub fn with_current(mut self, current_a: &'a [f64]) -> Self {
        self.current_a = Some(current_a);
        self
    }
}

/// How far each instrument's gain may be off, as a fraction: 0.01 is ±1 %.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Tolerances {
    /// The voltage, or the force.
    pub input: f64,
    /// The current.
    pub current: f64,
    /// The position, or the speed.
    pub motion: f64,
    /// The clock.
    pub time_base: f64,
}

impl Tolerances {
    /// Tolerances in the order of the fields.
    pub fn new(input: f64, current: f64, motion: f64, time_base: f64) -> Self {
        Self { input, current, motion, time_base }
    }

    fn check(&self) -> Result<(), Error> {
        check_fraction("the tolerance of the input", self.input)?;
        check_fraction("the tolerance of the current", self.current)?;
        check_fraction("the tolerance of the position or speed", self.motion)?;
        check_fraction("the tolerance of the time base", self.time_base)
    }
}

/// Settings of [`identify`]. The default is a free shaft and ideal instruments.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The instruments' tolerances, which enter each budget.
    pub tolerances: Tolerances,
    /// Also fit a load a·cos θ + b·sin θ. Needs the position, in radians.
    pub gravity: bool,
    /// Also fit a constant load, as on a slide that is not level.
    pub weight: bool,
    /// A load may rattle in the gear, so take R, K, L and the delay from the winding's equation
    /// alone. Needs two or more evenly sampled recordings of voltage, current and position.
    pub backlash: bool,
    /// The temperature of the copper winding, to state the resistance at 20 °C.
    pub winding_temperature_c: Option<f64>,
    /// How far that temperature may be off.
    pub temperature_tolerance_k: f64,
    /// The current is known to have passed no low-pass filter, so none is looked for.
    pub unfiltered: bool,
    /// The current's readings vary in age, as a monitor's do, and so are far off in each inrush.
    /// That then counts as a mismatch of the model alone, and not as noise too.
    pub noisy_inrush: bool,
    /// The motor is known to have brushes or a bridge, so a drop too small to fit enters each budget.
    pub has_drop: bool,
    /// Also give the figures of a data sheet, under these conditions.
    pub rating: Option<Rating>,
}

/// What the recordings say about the motor. Quantities they cannot determine carry a note.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Identification {
    /// Which equations were fitted.
    pub model: Model,
    /// R, in Ω.
    pub resistance: Estimate,
    /// R at 20 °C, in Ω.
    pub resistance_at_20c: Estimate,
    /// L, in H.
    pub inductance: Estimate,
    /// K, in N·m/A or V·s/rad.
    pub torque_constant: Estimate,
    /// J in kg·m², or the mass in kg.
    pub inertia: Estimate,
    /// B, in N·m·s/rad or N·s/m.
    pub viscous_friction: Estimate,
    /// Tc, in N·m or N.
    pub coulomb_friction: Estimate,
    /// The voltage that overcomes Coulomb friction and any drop, in V. It needs no current.
    pub friction_voltage: Estimate,
    /// What brushes and bridge take from the voltage, against the current, in V.
    pub voltage_drop: Estimate,
    /// How much more the dry friction is forwards than backwards, in N·m.
    pub friction_difference: Estimate,
    /// The time constant of the current sensor's filter, in s, where the data shows one.
    pub current_filter: Option<Estimate>,
    /// With [`Options::rating`]: the figures of a data sheet.
    pub sheet: Option<Sheet>,
    /// The force that the input shows when none acts, in N.
    pub force_offset: Estimate,
    /// The slope of steady speed against the input; with one voltage, their ratio.
    pub gain: Estimate,
    /// The mechanical time constant, in s.
    pub time_constant: Estimate,
    /// The dead time from the input's time stamp, in s.
    pub delay: Estimate,
    /// What the current sensor reads at no current, in A.
    pub current_offset: Estimate,
    /// How much later the current is logged than the motion, in s, where the data shows a lag.
    pub current_lag: Option<Estimate>,
    /// a and b of the load a·cos θ + b·sin θ, if asked for: in N·m, or in V without current.
    pub gravity: Option<[Estimate; 2]>,
    /// With [`Options::weight`]: the force that holds the axis still.
    pub weight: Option<Estimate>,
    /// 100·(1 − RMS error / standard deviation) of the speed, on rows left out of the fit, in %.
    pub fit: Estimate,
    /// Doubts about the data.
    pub warnings: Vec<Warning>,
    /// Measured and fitted signals, one trace for each recording.
    pub traces: Vec<Trace>,
}

/// The equations that the columns allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// Voltage and current: L·di/dt = V − V₀·sign i − R·i − K·ω and J·dω/dt = K·i − B·ω − Tc·sign ω.
    Electrical,
    /// Voltage alone: τ·dω/dt = gain·(V − V₀·sign ω) − ω.
    FirstOrder,
    /// Force: M·dv/dt = F − offset − B·v − Fc·sign v.
    Mechanical,
}

/// One recording beside its fit, without the rows whose time stamps were refused.
///
/// A speed derived from position is the mean since the row before, and the first row repeats the
/// second. Measured values are as logged, glitches included.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// Time stamps.
    pub time_s: Vec<f64>,
    /// The measured speed.
    pub speed: Vec<f64>,
    /// The model's speed.
    pub fitted_speed: Vec<f64>,
    /// The measured current; empty without one.
    pub current_a: Vec<f64>,
    /// The model's current, as the sensor would read it; empty without one.
    pub fitted_current_a: Vec<f64>,
}

/// Fits one model to all the recordings, by minimising the error of its simulated output.
///
/// Time and memory are linear in the number of rows.
///
/// # Errors
///
/// Refuses recordings that are too short, hold unusable numbers, differ in their columns or show
/// no response, and options that are out of range.
pub fn identify(recordings: &[Recording<'_>], options: &Options) -> Result<Identification, Error> {
    options.tolerances.check()?;
    check_size("the tolerance of the temperature", options.temperature_tolerance_k)?;
    let plausible = options.winding_temperature_c.is_none_or(|t| (-100.0..=300.0).contains(&t));
    require(plausible, "the winding temperature", "from -100 to 300 °C")?;

    let (mut data, warnings) = prepare::prepare(recordings, options)?;
    let (mut layout, mut values) = guess::first_guess(&data)?;
    let fitted = effects::fit(&mut data, &mut layout, &mut values, options);
    let mut found = results::assemble(data, &layout, &values, options, warnings, &fitted)?;
    if options.backlash {
        winding::refit(&mut found, recordings, options);
    }
    Ok(found)
}
