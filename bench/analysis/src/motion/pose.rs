//! Accuracy and repeatability at one pose, in the manner of ISO 9283.

use super::Options;
use super::vector::{Vector, length};
use crate::error::{check_count, check_numbers};
use crate::stats::{mean, square, variance};
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// How well one position was reached.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// AP: the distance of the mean attained position from the commanded one.
    pub accuracy: Estimate,
    /// RP: the mean distance of the visits from their centre, plus three standard deviations.
    pub repeatability: Estimate,
}

/// Works out the figures of repeated visits to one position. The standard asks for 30.
///
/// # Errors
///
/// Refuses unusable numbers, and no visits at all.
pub fn pose(commanded: [f64; 3], attained: &[[f64; 3]], options: &Options) -> Result<Pose, Error> {
    options.check()?;
    check_count("visits", attained.len(), 1)?;
    for (axis, wanted) in commanded.into_iter().enumerate() {
        check_numbers("commanded position", [wanted])?;
        check_numbers("attained position", attained.iter().map(|point| point[axis]))?;
    }
    let errors = || attained.iter().map(|&point| Vector::from(point) - Vector::from(commanded));
    let centre = errors().sum::<Vector>() / attained.len() as f64;
    let offsets: Vec<Vector> = errors().map(|error| error - centre).collect();
    Ok(Pose {
        accuracy: accuracy(centre, &offsets).with(options.instrument()),
        repeatability: repeatability(&offsets).with(options.instrument()),
    })
}

fn accuracy(centre: Vector, offsets: &[Vector]) -> Estimate {
    let (distance, n) = (length(centre), offsets.len() as f64);
    if offsets.len() < 2 {
        return Estimate::new(distance).with_note("one visit shows no scatter; repeat it");
    }
    let direction = if distance > 0.0 { centre / distance } else { centre };
    let whole = mean(offsets.iter().map(Vector::norm_squared)) / (n - 1.0);
    let along = mean(offsets.iter().map(|offset| square(offset.dot(&direction)))) / (n - 1.0);
    // Scatter across the error can only lengthen it, which matters when the error is small.
    let across = (whole - along).max(0.0);
    let excess = square(distance - (square(distance) - across).max(0.0).sqrt());
    let sd = if square(distance) > across { along + excess } else { whole }.sqrt();
    Estimate::new(distance).with(Contribution::normal("scatter", sd, n - 1.0))
}

fn repeatability(offsets: &[Vector]) -> Estimate {
    if offsets.len() < 3 {
        return Estimate::undetermined("visit the pose three times or more; 30 is usual");
    }
    let distances: Vec<f64> = offsets.iter().copied().map(length).collect();
    let (n, centre) = (distances.len() as f64, mean(distances.iter().copied()));
    let sd = variance(&distances).sqrt();
    // Distances are skewed, so their mean and their spread move together. Few visits seldom show
    // all of that, and a round normal cloud is the floor: 1 + 3·skew + 9·(kurtosis − 1)/4 = 7.2.
    let influence = |distance: &f64| distance + 1.5 * square(distance - centre) / sd;
    let seen =
        if sd > 0.0 { variance(&distances.iter().map(influence).collect::<Vec<_>>()) } else { 0.0 };
    let scatter = (seen / n).max(square(sd) * 7.2 / (n - 1.0)).sqrt();
    Estimate::new(centre + 3.0 * sd).with(Contribution::normal("scatter", scatter, n - 1.0))
}
