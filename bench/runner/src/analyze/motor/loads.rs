//! Fits a log as a free motor, and with gravity's load where that explains it far better.

use twinbench_analysis::Error;
use twinbench_analysis::motor::{Identification, Model, Options, Recording, identify};

/// A load must leave at most this share of what was unexplained.
const MOST_LEFT: f64 = 0.5;
/// One wild row must not decide, so residuals count up to this share of the top speed.
const LARGEST_RESIDUAL: f64 = 0.25;

/// The variance of the speed's residuals.
pub struct Residuals {
    pub all: f64,
    /// The part that is new in each row.
    noise: f64,
}

impl Residuals {
    pub fn of(found: &Identification) -> Self {
        let fitted = found.traces.iter().flat_map(|trace| &trace.fitted_speed);
        let bound = LARGEST_RESIDUAL * fitted.fold(0.0, |top, speed| speed.abs().max(top));
        let (mut all, mut noise, mut rows, mut before) = (0.0, 0.0, 0.0, 0.0);
        for (speed, fitted) in
            found.traces.iter().flat_map(|it| it.speed.iter().zip(&it.fitted_speed))
        {
            let residual = (speed - fitted).min(bound).max(-bound);
            all += residual * residual;
            noise += 0.5 * (residual - before) * (residual - before);
            (rows, before) = (rows + 1.0, residual);
        }
        Self { all: all / rows, noise: noise / rows }
    }
}

/// `is_angle` says that the motion is a position in radians, so that an arm's load can be tried.
pub fn fit(
    recordings: &[Recording<'_>],
    options: &Options,
    is_angle: bool,
) -> Result<Identification, Error> {
    let mut best = identify(recordings, options)?;
    for swings in [false, true].into_iter().filter(|swings| is_angle || !swings) {
        let left = Residuals::of(&best);
        if best.model == Model::Mechanical || left.noise > MOST_LEFT * left.all {
            break;
        }
        let mut loaded = *options;
        (loaded.weight, loaded.gravity) = (!swings, swings);
        let is_better = |found: &Identification| {
            Residuals::of(found).all < MOST_LEFT * left.all && found.gain.value().is_some()
        };
        best = identify(recordings, &loaded).ok().filter(is_better).unwrap_or(best);
    }
    Ok(best)
}
