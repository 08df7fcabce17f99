//! Fits a log as a free motor, and with gravity's load where that explains it far better.

use twinbench_analysis::Error;
use twinbench_analysis::motor::{Identification, Model, Options, Recording, identify};

use super::doubts::{Residuals, is_like_a_supply};

/// A load must leave at most this share of what was unexplained.
const MOST_LEFT: f64 = 0.5;

/// `is_angle` says that the motion is a position in radians, so that an arm's load can be tried.
pub fn fit(
    recordings: &[Recording<'_>],
    options: &Options,
    is_angle: bool,
) -> Result<Identification, Error> {
    let mut best = identify(recordings, options)?;
    // With a weight to cancel it, a supply's sag would pass for the drive.
    if recordings.iter().all(is_like_a_supply) {
        return Ok(best);
    }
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
