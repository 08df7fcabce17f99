//! The errors of following a moving target.

use std::ops::Range;

use super::vector::{self, Vector, jitter, length, stretches};
use super::{Options, instrument, lag, path};
use crate::error::{check_column, check_count, check_time, require};
use crate::stats::{BATCHES, mean, peak, variance};
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// One pass along a path.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Run<'a> {
    /// Time stamps, which may be uneven.
    pub time_s: &'a [f64],
    /// The commanded position, as one to three columns.
    pub target: &'a [Vec<f64>],
    /// The measured position, in as many columns.
    pub actual: &'a [Vec<f64>],
}

impl<'a> Run<'a> {
    /// A run whose columns each have a value for each time stamp.
    pub fn new(time_s: &'a [f64], target: &'a [Vec<f64>], actual: &'a [Vec<f64>]) -> Self {
        Self { time_s, target, actual }
    }

    fn check(&self, columns: usize) -> Result<(), Error> {
        require((1..=3).contains(&self.target.len()), "the target", "one to three columns")?;
        require(self.target.len() == columns, "the target", "as many columns in every run")?;
        let matched = self.actual.len() == columns;
        require(matched, "the actual position", "as many columns as the target")?;
        check_count("rows", self.rows(), 3)?;
        check_time(self.time_s)?;
        for (target, actual) in self.target.iter().zip(self.actual) {
            check_column("target", target, self.rows())?;
            check_column("actual position", actual, self.rows())?;
        }
        Ok(())
    }

    pub(super) fn rows(&self) -> usize {
        self.time_s.len()
    }

    pub(super) fn target_at(&self, row: usize) -> Vector {
        vector::row(self.target, row)
    }

    pub(super) fn actual_at(&self, row: usize) -> Vector {
        vector::row(self.actual, row)
    }

    fn error_at(&self, row: usize) -> Vector {
        self.actual_at(row) - self.target_at(row)
    }

    fn mean_square(&self, rows: Range<usize>) -> f64 {
        mean(rows.map(|k| self.error_at(k).norm_squared()))
    }
}

/// How closely a path was followed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Tracking {
    /// The RMS distance from the target of the same instant. Each run weighs the same.
    pub rms_error: Estimate,
    /// The largest such distance in any run.
    pub max_error: Estimate,
    /// The largest distance of the mean of the runs from the path, whenever they passed.
    pub path_accuracy: Estimate,
    /// The delay of the target that best matches the motion, in s.
    pub lag: Estimate,
    /// The RMS error that each run had, with the instrument's uncertainty alone.
    pub rms_error_of_runs: Vec<Estimate>,
    /// Each run's lag.
    pub lag_of_runs: Vec<Estimate>,
}

/// Works out the errors of one or more repeats of a path, in time linear in their rows.
///
/// The scatter of repeats gives the uncertainties. A single run cannot tell the error that would
/// repeat from that which would not, so its intervals are usually wider than they need be.
///
/// # Errors
///
/// Refuses runs with fewer than three rows, unusable numbers, columns that do not match, and time
/// that does not advance.
pub fn tracking(runs: &[Run<'_>], options: &Options) -> Result<Tracking, Error> {
    options.check()?;
    check_count("runs", runs.len(), 1)?;
    for (recording, run) in runs.iter().enumerate() {
        run.check(runs[0].target.len()).map_err(|cause| match runs.len() {
            1 => cause,
            _ => Error::InRecording { recording, cause: Box::new(cause) },
        })?;
    }
    let lags: Vec<Option<lag::Lag>> = runs.iter().map(lag::find).collect();
    let lags_s: Vec<f64> = lags.iter().map(|lag| lag.map_or(0.0, |lag| lag.lag_s)).collect();
    let mean_squares: Vec<f64> = runs.iter().map(|run| run.mean_square(0..run.rows())).collect();
    Ok(Tracking {
        rms_error: rms_error(runs, &mean_squares).with(options.instrument()),
        max_error: max_error(runs).with(options.instrument()),
        path_accuracy: path::accuracy(runs, &lags_s).with(options.instrument()),
        lag: mean_lag(&lags, options),
        rms_error_of_runs: (mean_squares.iter())
            .map(|square| Estimate::new(square.sqrt()).with(options.instrument()))
            .collect(),
        lag_of_runs: lags.iter().map(|lag| mean_lag(&[*lag], options)).collect(),
    })
}

fn rms_error(runs: &[Run<'_>], mean_squares: &[f64]) -> Estimate {
    let rms = mean(mean_squares.iter().copied()).sqrt();
    let parts = match runs {
        [run] => {
            let (rows, count) = (run.rows(), BATCHES.min(run.rows()));
            (0..count).map(|k| run.mean_square(k * rows / count..(k + 1) * rows / count)).collect()
        }
        _ => mean_squares.to_vec(),
    };
    let count = parts.len() as f64;
    let sd = if rms > 0.0 { (variance(&parts) / count).sqrt() / (2.0 * rms) } else { 0.0 };
    Estimate::new(rms).with(Contribution::normal("scatter", sd, count - 1.0))
}

fn max_error(runs: &[Run<'_>]) -> Estimate {
    let distance = |run: &Run<'_>, row: usize| length(run.error_at(row));
    let worst = |run: &Run<'_>, rows: Range<usize>| peak(rows.map(|row| distance(run, row)));
    let peaks: Vec<f64> = match runs {
        [run] => stretches(run.rows()).map(|rows| worst(run, rows)).collect(),
        _ => runs.iter().map(|run| worst(run, 0..run.rows())).collect(),
    };
    // The figure is one of these peaks, so having more of them does not average its scatter away.
    let (mut sd, mut dof) = (variance(&peaks).sqrt(), peaks.len() as f64 - 1.0);
    // Stretches are only repeats if the path has many laps. Otherwise their jitter says more.
    if let [run] = runs {
        let within = jitter(run.rows(), |row| distance(run, row));
        if dof < 1.0 || within.0 < sd {
            (sd, dof) = within;
        }
    }
    Estimate::new(peak(peaks)).with(Contribution::normal("scatter", sd, dof))
}

fn mean_lag(lags: &[Option<lag::Lag>], options: &Options) -> Estimate {
    let Some(lags) = lags.iter().copied().collect::<Option<Vec<_>>>() else {
        return Estimate::undetermined(
            "no delay of the target matches the motion; record a moving target being followed",
        );
    };
    let estimate = match lags[..] {
        [lag] => Estimate::new(lag.lag_s).with(Contribution::normal("scatter", lag.sd_s, lag.dof)),
        _ => Estimate::mean_of(&lags.iter().map(|lag| lag.lag_s).collect::<Vec<_>>()),
    };
    estimate.with(instrument(options.tolerance / mean(lags.iter().map(|lag| lag.speed))))
}
