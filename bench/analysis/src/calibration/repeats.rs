//! The figures of each series on its own, which a mean over all of them could hide.

use std::ops::Range;

use super::noise::Noise;
use super::runs::Survey;
use super::{Calibration, FittedPoint, Options, Point, calibrate, calibrate_with};
use crate::stats::{mean, peak, square};
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// Two series may always differ by this share of full scale.
const HARMLESS_SHARE: f64 = 0.001;
/// Beyond that, they may differ by so many standard deviations of the readings' noise, and of the
/// placing of the weights, which is less well known.
const NOISE_SDS: f64 = 6.0;
const PLACING_SDS: f64 = 8.0;
/// The scatter of placing is read off the smallest differences, and at least this many of them.
const FEWEST_DIFFERENCES: usize = 5;
/// The size of a normal error is below this many standard deviations times p, with a small chance p.
const SMALL_QUANTILE_SDS: f64 = 1.2533;

/// What [`repeats`] finds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Repeats {
    /// Each series, in order.
    pub cycles: Vec<Cycle>,
    /// The whole calibration from the first series of each sign alone, from the second, and so on.
    pub rounds: Vec<Calibration>,
    /// The largest difference between two series that their scatter does not explain.
    pub change: Option<Change>,
}

/// One series, from no load up and down again. Percentages are of the whole calibration's full scale.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cycle {
    /// Its places among the points.
    pub points: Range<usize>,
    /// The sensitivity that its readings ask for, with the other factors as they are.
    pub sensitivity: Estimate,
    /// The largest difference of falling from rising readings.
    pub hysteresis: Estimate,
    /// The reading at no load after it minus that before it.
    pub zero_return: Estimate,
    /// The place of the last earlier cycle of its sign.
    pub previous: Option<usize>,
}

/// A series that reads differently from the one of its sign before it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The place of the later one among the cycles.
    pub cycle: usize,
    /// The load at which they differ most.
    pub load: f64,
    /// By how much, in % of full scale.
    pub percent: f64,
}

/// Works out each series by itself. Every series must start and end at no load.
///
/// The readings' scatter is that which all the series show together.
///
/// # Errors
///
/// As [`calibrate`], for the whole and for each series.
pub fn repeats(points: &[Point], options: &Options) -> Result<Repeats, Error> {
    let whole = calibrate(points, options)?;
    let noise = Noise::new(&Survey::new(points));
    let part = |places: &[usize], degree: usize| {
        let own: Vec<Point> = places.iter().map(|&k| points[k]).collect();
        let variances = places.iter().map(|&k| noise.variances[k]).collect();
        calibrate_with(&own, &Options { degree, ..*options }, |_| Noise { variances, ..noise })
    };
    let mut series: Vec<Range<usize>> = Vec::new();
    for own in points.chunk_by(|a, b| a.series == b.series) {
        let start = series.last().map_or(0, |last| last.end);
        series.push(start..start + own.len());
    }
    let top = |places: &Range<usize>| largest_load(&points[places.clone()]);
    let whole_sign = largest_load(points).signum();
    let usual_slope = mean(series.iter().map(|own| residual_slope(&whole.points[own.clone()])));

    let mut cycles = Vec::new();
    let mut rounds: Vec<Vec<usize>> = Vec::new();
    for (index, own) in series.iter().enumerate() {
        let sign = top(own).signum();
        let earlier = || (0..index).filter(|&k| top(&series[k]).signum() == sign);
        match rounds.get_mut(earlier().count()) {
            Some(round) => round.extend(own.clone()),
            None => rounds.push(own.clone().collect()),
        }
        let alone = part(&Vec::from_iter(own.clone()), 1)?;
        let share = alone.full_scale / whole.full_scale;
        cycles.push(Cycle {
            points: own.clone(),
            sensitivity: sensitivity(&whole, own, &noise, usual_slope),
            hysteresis: alone.hysteresis.scaled(share),
            zero_return: alone.zero_return.scaled(share * sign * whole_sign),
            previous: earlier().next_back(),
        });
    }
    let rounds = rounds.iter().map(|places| part(places, options.degree));
    Ok(Repeats {
        rounds: rounds.collect::<Result<_, _>>()?,
        change: change(points, &cycles, whole.full_scale),
        cycles,
    })
}

/// The one of the largest size, and of two such the positive one.
fn largest_load(points: &[Point]) -> f64 {
    let size = peak(points.iter().map(|point| point.load));
    if points.iter().any(|point| point.load == size) { size } else { -size }
}

/// The slope of a series' residuals from its first. A zero that has drifted is thus no slope.
fn residual_slope(own: &[FittedPoint]) -> f64 {
    let moment: f64 = own.iter().map(|it| it.load * (it.residual - own[0].residual)).sum();
    moment / own.iter().map(|it| square(it.load)).sum::<f64>()
}

/// The whole's, plus how much steeper one series is than the mean of all.
fn sensitivity(
    whole: &Calibration,
    own: &Range<usize>,
    noise: &Noise,
    usual_slope: f64,
) -> Estimate {
    let sum = |term: &dyn Fn(usize) -> f64| own.clone().map(term).sum::<f64>();
    let load = |k: usize| whole.points[k].load;
    let variance = sum(&|k| square(load(k)) * noise.variances[k])
        + square(sum(&load)) * noise.variances[own.start];
    let sd = variance.sqrt() / sum(&|k| square(load(k)));
    let steeper = residual_slope(&whole.points[own.clone()]) - usual_slope;
    whole.sensitivity.shifted(steeper).with(Contribution::normal("this series", sd, noise.dof))
}

/// One load in two series, each less its own zero.
struct Difference {
    cycle: usize,
    load: f64,
    size: f64,
    noise_sd: f64,
}

fn differences(points: &[Point], cycles: &[Cycle]) -> Vec<Difference> {
    let mut found = Vec::new();
    for (cycle, later) in cycles.iter().enumerate() {
        let Some(earlier) = later.previous.map(|previous| &cycles[previous]) else { continue };
        let (before, after) = (&points[earlier.points.clone()], &points[later.points.clone()]);
        for (a, b) in before.iter().zip(after).filter(|(a, b)| a.load == b.load && a.load != 0.0) {
            let errors = [a, b, &before[0], &after[0]].map(|it| it.standard_error.unwrap_or(0.0));
            found.push(Difference {
                cycle,
                load: a.load,
                size: ((b.reading - after[0].reading) - (a.reading - before[0].reading)).abs(),
                noise_sd: errors.into_iter().map(square).sum::<f64>().sqrt(),
            });
        }
    }
    found
}

fn change(points: &[Point], cycles: &[Cycle], full_scale: f64) -> Option<Change> {
    let differences = differences(points, cycles);
    // From the smallest quarter, so that a change does not pass for scatter.
    let mut per_load: Vec<f64> = differences.iter().map(|it| it.size / it.load.abs()).collect();
    per_load.sort_by(f64::total_cmp);
    let rank = FEWEST_DIFFERENCES.max(per_load.len() / 4);
    let chance = rank as f64 / (per_load.len() + 1) as f64;
    let placing_sd = per_load.get(rank - 1)? / (SMALL_QUANTILE_SDS * chance);
    // Creep and drift part the series too, and have figures of their own.
    let unreturned = peak(cycles.iter().filter_map(|cycle| cycle.zero_return.value())) / 100.0;
    let is_unexplained = |it: &&Difference| {
        it.size
            > (HARMLESS_SHARE + 2.0 * unreturned) * full_scale
                + NOISE_SDS * it.noise_sd
                + PLACING_SDS * placing_sd * it.load.abs()
    };
    let worst =
        differences.iter().filter(is_unexplained).max_by(|a, b| a.size.total_cmp(&b.size))?;
    Some(Change { cycle: worst.cycle, load: worst.load, percent: 100.0 * worst.size / full_scale })
}
