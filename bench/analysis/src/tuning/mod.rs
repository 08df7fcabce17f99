//! Gains for the bench's position servo, and their margins, from an identified motor.
//!
//! The servo runs at 1 kHz and holds its voltage between ticks. Its derivative term acts on the
//! encoder's differences through a 2 ms filter. The motor is taken to be linear and rigid: the
//! margins know nothing of backlash, gravity or saturation.

mod design;
mod nyquist;
mod response;

use crate::Error;
use crate::error::{check_positive, check_size, require};
use crate::motor::Identification;
use nyquist::Nyquist;
use response::Plant;

/// The servo's settings, for a shaft in radians. Any other unit of position carries through.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Gains {
    /// On the position error, in V/rad.
    pub kp: f64,
    /// On its integral, in V/(rad·s).
    pub ki: f64,
    /// On the speed error, in V·s/rad.
    pub kd: f64,
    /// On the wanted speed, in V·s/rad.
    pub kv: f64,
    /// On the wanted acceleration, in V·s²/rad.
    pub ka: f64,
    /// Added with the sign of the wanted speed; zero if the friction is undetermined.
    pub friction_v: f64,
}

impl Gains {
    /// Feedback alone, which is all that the margins depend on.
    pub fn pid(kp: f64, ki: f64, kd: f64) -> Self {
        Self { kp, ki, kd, ..Self::default() }
    }
}

/// How far the closed loop is from instability.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Margins {
    /// Whether the loop is stable.
    pub stable: bool,
    /// Where the gain round the loop is one.
    pub crossover_hz: f64,
    /// The factor on all three feedback gains above which the loop is unstable. It is below one
    /// for an unstable loop, and zero if no lower gain would mend that.
    pub gain_margin: f64,
    /// The further lag at the crossover that makes the loop unstable; negative if it already is.
    pub phase_margin_deg: f64,
}

/// What [`propose`] must respect.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The least phase margin; 60° by default.
    pub phase_margin_deg: f64,
    /// The least gain margin, as a factor; 3 by default.
    pub gain_margin: f64,
    /// The highest crossover; 20 Hz by default. Keep it well below any resonance of the axis.
    pub crossover_limit_hz: f64,
    /// The size of one count of the encoder; zero, the default, leaves its noise out.
    pub resolution_rad: f64,
    /// The most that the servo may apply; infinite by default.
    pub voltage_limit_v: f64,
    /// The share of that limit by which one count may move the voltage; 0.05 by default.
    pub noise_share: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            phase_margin_deg: 60.0,
            gain_margin: 3.0,
            crossover_limit_hz: 20.0,
            resolution_rad: 0.0,
            voltage_limit_v: f64::INFINITY,
            noise_share: 0.05,
        }
    }
}

/// What keeps the proposed gains from being higher.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The highest crossover that the options allow.
    Crossover,
    /// The phase margin or the gain margin.
    Margins,
    /// The voltage that one count of the encoder causes.
    Noise,
}

/// Gains for a rig file.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// Feedback and feed-forward.
    pub gains: Gains,
    /// Their margins on the identified motor.
    pub margins: Margins,
    /// Why they are no higher.
    pub limit: Limit,
}

/// Proposes the gains with the highest crossover that meets the options.
///
/// # Errors
///
/// Refuses a motor that was driven by force, runs backwards, is over a second late or is not
/// determined well enough, and options that are out of range or that no gains meet.
pub fn propose(motor: &Identification, options: &Options) -> Result<Proposal, Error> {
    let Options { phase_margin_deg, gain_margin, noise_share, .. } = *options;
    require((10.0..=80.0).contains(&phase_margin_deg), "the phase margin", "from 10° to 80°")?;
    require((1.0..=100.0).contains(&gain_margin), "the gain margin", "a factor from 1 to 100")?;
    check_positive("the limit of the crossover", options.crossover_limit_hz)?;
    check_size("the resolution", options.resolution_rad)?;
    require(options.voltage_limit_v > 0.0, "the voltage limit", "a positive number")?;
    require(noise_share > 0.0 && noise_share <= 1.0, "the share of noise", "above 0, up to 1")?;

    let plant = Plant::of(motor)?;
    let mut proposal = design::fastest(&Nyquist::new(plant), options).ok_or(Error::NoSolution(
        "no gains meet the margins and the limit on noise; allow more noise, or smaller margins",
    ))?;
    proposal.gains.kv = 1.0 / plant.gain;
    proposal.gains.ka = plant.lag_s / plant.gain;
    proposal.gains.friction_v = motor.friction_voltage.value().unwrap_or(0.0).max(0.0);
    Ok(proposal)
}

/// The margins of given gains on an identified motor.
///
/// # Errors
///
/// Refuses the motors that [`propose`] does, negative gains, and gains without a crossover below
/// half the servo's rate.
pub fn margins(motor: &Identification, gains: &Gains) -> Result<Margins, Error> {
    check_positive("kp", gains.kp)?;
    check_size("ki", gains.ki)?;
    check_size("kd", gains.kd)?;
    Nyquist::new(Plant::of(motor)?).margins(gains).ok_or(Error::NoSolution(
        "the gains are far too high or too low for this motor; check their units",
    ))
}
