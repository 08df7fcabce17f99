//! The positioning figures of one axis, in the manner of ISO 230-2.

use super::Options;
use crate::error::{check_count, check_numbers};
use crate::stats::{mean, range, square, variance};
use crate::uncertainty::{Candidate, Contribution, largest, largest_magnitude};
use crate::{Error, Estimate};

/// Targets within this share of the whole range are one, however they were rounded.
const SAME_TARGET: f64 = 1e-6;
const BOTH_WAYS: &str = "approach each target from both directions";
const REPEAT: &str = "visit each target at least twice in each direction; five times is usual";

/// One approach to a target.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Visit {
    /// The commanded position.
    pub target: f64,
    /// Where the axis stopped.
    pub actual: f64,
    /// Whether it was moving towards higher positions.
    pub forward: bool,
}

impl Visit {
    /// A visit, in the order of the fields.
    pub fn new(target: f64, actual: f64, forward: bool) -> Self {
        Self { target, actual, forward }
    }
}

/// The figures of an axis, over both directions unless they say otherwise.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Positioning {
    /// A: the range of the mean deviations, each widened by two standard deviations.
    pub accuracy: Estimate,
    /// R: the widest spread at any target, reversal included.
    pub repeatability: Estimate,
    /// B: the largest difference between the two directions at one target.
    pub reversal: Estimate,
    /// E: the range of the mean deviations.
    pub systematic_error: Estimate,
    /// The mean over the targets of forward minus backward.
    pub mean_reversal: Estimate,
    /// M: the range of the deviations, averaged over both directions.
    pub mean_two_way_error: Estimate,
    /// The figures of the forward approaches alone.
    pub forward: OneWay,
    /// The figures of the backward approaches alone.
    pub backward: OneWay,
    /// Each target, from the lowest.
    pub targets: Vec<Target>,
}

/// The figures of one direction.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct OneWay {
    /// A↑ or A↓.
    pub accuracy: Estimate,
    /// R↑ or R↓: four standard deviations, at the worst target.
    pub repeatability: Estimate,
    /// E↑ or E↓.
    pub systematic_error: Estimate,
}

/// A target, for plots.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// The commanded position.
    pub position: f64,
    /// The forward visits, if there were any.
    pub forward: Option<Approach>,
    /// The backward visits, if there were any.
    pub backward: Option<Approach>,
}

/// The visits to one target from one direction.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Approach {
    /// How many there were.
    pub visits: usize,
    /// The mean of actual minus target.
    pub mean: f64,
    /// The standard deviation; absent for one visit.
    pub sd: Option<f64>,
}

/// Works out the figures from visits in any order.
///
/// What one direction, or one visit to each target, cannot show is undetermined with a note.
///
/// # Errors
///
/// Refuses unusable numbers, and no visits at all.
pub fn positioning(visits: &[Visit], options: &Options) -> Result<Positioning, Error> {
    options.check()?;
    check_count("visits", visits.len(), 1)?;
    check_numbers("target", visits.iter().map(|visit| visit.target))?;
    check_numbers("actual position", visits.iter().map(|visit| visit.actual))?;
    let targets = group(visits);
    let forward: Vec<Approach> = targets.iter().filter_map(|target| target.forward).collect();
    let backward: Vec<Approach> = targets.iter().filter_map(|target| target.backward).collect();
    let pairs: Vec<_> = targets.iter().filter_map(|t| t.forward.zip(t.backward)).collect();
    let all = [&forward[..], &backward[..]].concat();
    let figures = Figures::new(&all, options);
    let two_way = |figure: &dyn Fn() -> Estimate| {
        if pairs.is_empty() { Estimate::undetermined(BOTH_WAYS) } else { figure() }
    };
    let reversals = || pairs.iter().map(|pair| figures.combined(pair, 1.0, -1.0));
    let middles = || pairs.iter().map(|pair| figures.combined(pair, 0.5, 0.5));
    let mean_reversal = || {
        let sd = (mean(reversals().map(|b| square(b.sd))) / pairs.len() as f64).sqrt();
        let scatter = Contribution::normal("scatter", sd, figures.dof);
        figures.finish(Estimate::new(mean(reversals().map(|b| b.value))).with(scatter))
    };
    Ok(Positioning {
        accuracy: two_way(&|| figures.accuracy(&all)),
        repeatability: two_way(&|| figures.repeatability(&all, &pairs)),
        reversal: two_way(&|| figures.finish(largest_magnitude(reversals(), figures.dof))),
        systematic_error: two_way(&|| figures.systematic_error(&all)),
        mean_reversal: two_way(&mean_reversal),
        mean_two_way_error: two_way(&|| figures.range(middles(), middles())),
        forward: figures.one_way(&forward),
        backward: figures.one_way(&backward),
        targets,
    })
}

fn group(visits: &[Visit]) -> Vec<Target> {
    let mut visits = visits.to_vec();
    visits.sort_by(|a, b| a.target.total_cmp(&b.target));
    let width = SAME_TARGET * range(visits.iter().map(|visit| visit.target));
    let target = |same: &[Visit]| {
        let [forward, backward] = [true, false].map(|forward| {
            let these = same.iter().filter(|visit| visit.forward == forward);
            let deviations: Vec<f64> = these.map(|visit| visit.actual - visit.target).collect();
            (!deviations.is_empty()).then(|| Approach {
                visits: deviations.len(),
                mean: mean(deviations.iter().copied()),
                sd: (deviations.len() > 1).then(|| variance(&deviations).sqrt()),
            })
        });
        Target { position: same[same.len() / 2].target, forward, backward }
    };
    visits.chunk_by(|a, b| b.target - a.target <= width).map(target).collect()
}

struct Figures<'a> {
    /// The standard deviation of one visit, pooled over all targets.
    pooled_sd: f64,
    dof: f64,
    options: &'a Options,
}

impl<'a> Figures<'a> {
    fn new(all: &[Approach], options: &'a Options) -> Self {
        let dof_of = |approach: &Approach| (approach.visits - 1) as f64;
        let dof: f64 = all.iter().map(dof_of).sum();
        let squares: f64 = all.iter().map(|a| dof_of(a) * square(a.sd.unwrap_or(0.0))).sum();
        Self { pooled_sd: (squares / dof.max(1.0)).sqrt(), dof, options }
    }

    /// `of_mean` times the mean plus `of_sd` times the standard deviation.
    fn term(&self, approach: &Approach, of_mean: f64, of_sd: f64) -> Candidate {
        let (sd, n) = (approach.sd.unwrap_or(self.pooled_sd), approach.visits as f64);
        // A few visits often agree by chance, so none is trusted more than the pool.
        let shares = square(of_mean) / n + square(of_sd) / (2.0 * (n - 1.0).max(1.0));
        Candidate {
            value: of_mean * approach.mean + of_sd * sd,
            sd: sd.max(self.pooled_sd) * shares.sqrt(),
        }
    }

    fn combined(&self, pair: &(Approach, Approach), forward: f64, backward: f64) -> Candidate {
        sum(self.term(&pair.0, forward, 0.0), self.term(&pair.1, backward, 0.0))
    }

    fn finish(&self, estimate: Estimate) -> Estimate {
        let estimate = estimate.with(self.options.instrument());
        if self.dof >= 1.0 {
            return estimate;
        }
        estimate.with_note(format!("the uncertainty leaves out the scatter; {REPEAT}"))
    }

    /// From the lowest of `lows` to the highest of `highs`. The instrument errs at both.
    fn range(
        &self,
        highs: impl Iterator<Item = Candidate>,
        lows: impl Iterator<Item = Candidate>,
    ) -> Estimate {
        let top = largest(highs, self.dof);
        let bottom = largest(lows.map(|low| Candidate { value: -low.value, ..low }), self.dof);
        let [top, bottom] = [top, bottom].map(|end| Candidate {
            value: end.value().unwrap_or(f64::NAN),
            sd: end.sd().unwrap_or(f64::NAN),
        });
        let Candidate { value, sd } = sum(top, bottom);
        let far_end = "position instrument, at the other extreme";
        self.finish(Estimate::new(value).with(Contribution::normal("scatter", sd, self.dof)))
            .with(Contribution::rectangular(far_end, self.options.tolerance))
    }

    fn systematic_error(&self, approaches: &[Approach]) -> Estimate {
        let means = || approaches.iter().map(|approach| self.term(approach, 1.0, 0.0));
        self.range(means(), means())
    }

    fn accuracy(&self, approaches: &[Approach]) -> Estimate {
        let bounds = |of_sd: f64| approaches.iter().map(move |a| self.term(a, 1.0, of_sd));
        needing_repeats(approaches, self.range(bounds(2.0), bounds(-2.0)))
    }

    fn repeatability(&self, approaches: &[Approach], pairs: &[(Approach, Approach)]) -> Estimate {
        let one_way = approaches.iter().map(|approach| self.term(approach, 0.0, 4.0));
        let two_way = pairs.iter().map(|(up, down)| {
            let sign = 1f64.copysign(up.mean - down.mean);
            sum(self.term(up, sign, 2.0), self.term(down, -sign, 2.0))
        });
        needing_repeats(approaches, self.finish(largest(one_way.chain(two_way), self.dof)))
    }

    fn one_way(&self, approaches: &[Approach]) -> OneWay {
        if approaches.is_empty() {
            let [accuracy, repeatability, systematic_error] =
                [(); 3].map(|()| Estimate::undetermined(BOTH_WAYS));
            return OneWay { accuracy, repeatability, systematic_error };
        }
        OneWay {
            accuracy: self.accuracy(approaches),
            repeatability: self.repeatability(approaches, &[]),
            systematic_error: self.systematic_error(approaches),
        }
    }
}

fn sum(a: Candidate, b: Candidate) -> Candidate {
    Candidate { value: a.value + b.value, sd: (square(a.sd) + square(b.sd)).sqrt() }
}

fn needing_repeats(approaches: &[Approach], estimate: Estimate) -> Estimate {
    match approaches.iter().filter(|approach| approach.sd.is_some()).count() {
        0 => Estimate::undetermined(REPEAT),
        repeated if repeated < approaches.len() => {
            estimate.with_note("targets with one visit are given the scatter of the others")
        }
        _ => estimate,
    }
}
