//! The figures of a data sheet, in % of full scale.

use std::collections::BTreeMap;

use super::noise::Noise;
use super::runs::{Run, Survey};
use super::{Direction, Options, WeightErrors};
use crate::Estimate;
use crate::stats::{Line, Moments, extent, range, square};
use crate::uncertainty::{Candidate, Contribution, largest, largest_magnitude};

/// The mean of some points at one level.
#[derive(Clone, Copy)]
struct Mean {
    level: usize,
    load: f64,
    /// From the survey's line.
    departure: f64,
    variance: f64,
}

pub(super) struct Figures<'a> {
    survey: &'a Survey<'a>,
    noise: &'a Noise,
    options: Options,
    /// The variance that a weight's own error adds, for each unit of load squared.
    weight_variance: f64,
    /// The mean rising curve, in order of load.
    curve: Vec<Mean>,
    /// Where that curve has its smallest load.
    origin: usize,
    /// Where it has its largest.
    top: usize,
    /// With the sign of the sensitivity.
    pub full_scale: f64,
}

impl<'a> Figures<'a> {
    pub fn new(survey: &'a Survey<'a>, noise: &'a Noise, options: &Options) -> Self {
        let own_errors = options.weight_errors == WeightErrors::EachLoad;
        let tolerance = if own_errors { options.weight_tolerance * survey.line.slope } else { 0.0 };
        let mut figures = Self {
            survey,
            noise,
            options: *options,
            weight_variance: square(tolerance) / 3.0,
            curve: Vec::new(),
            origin: 0,
            top: 0,
            full_scale: 0.0,
        };
        let mut curve = figures.means(figures.points_going(Direction::Rising));
        let whole = range(survey.points.iter().map(|p| p.load));
        if curve.len() < 3 || range(curve.iter().map(|m| m.load)) < 0.9 * whole {
            curve = figures.means(0..survey.points.len());
        }
        let by_size = |a: &usize, b: &usize| curve[*a].load.abs().total_cmp(&curve[*b].load.abs());
        let origin = (0..curve.len()).min_by(by_size).unwrap_or(0);
        figures.top = (0..curve.len()).max_by(by_size).unwrap_or(0);
        let (zero, rated) = (curve[origin], curve[figures.top]);
        let output =
            survey.line.slope * (rated.load - zero.load) + rated.departure - zero.departure;
        // Without a reading at no load, the end-point line is extended to it.
        let reach = if zero.load.abs() > 0.01 * whole {
            rated.load / (rated.load - zero.load)
        } else {
            1.0
        };
        (figures.curve, figures.origin, figures.full_scale) = (curve, origin, output * reach);
        figures
    }

    fn points_going(&self, direction: Direction) -> impl Iterator<Item = usize> + 'a {
        let runs = self.survey.runs.iter().filter(move |run| run.direction == direction);
        runs.flat_map(|run| run.points.iter().copied())
    }

    fn means(&self, points: impl IntoIterator<Item = usize>) -> Vec<Mean> {
        let mut levels: BTreeMap<usize, [f64; 4]> = BTreeMap::new();
        for k in points {
            let terms = [
                1.0,
                self.survey.points[k].load,
                self.survey.departure(k),
                self.noise.variances[k],
            ];
            let sums = levels.entry(self.survey.levels[k]).or_default();
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        let average = |(level, [count, load, departure, variance]): (usize, [f64; 4])| Mean {
            level,
            load: load / count,
            departure: departure / count,
            variance: variance / square(count),
        };
        levels.into_iter().map(average).collect()
    }

    fn percent(&self, estimate: Estimate) -> Estimate {
        estimate.scaled(100.0 / self.full_scale.abs())
    }

    pub fn end_point_sensitivity(&self) -> Estimate {
        let (zero, top) = (self.curve[self.origin], self.curve[self.top]);
        let span = top.load - zero.load;
        let slope = self.survey.line.slope + (top.departure - zero.departure) / span;
        let sd = (top.variance + zero.variance).sqrt() / span;
        Estimate::new(slope)
            .with(Contribution::normal("scatter", sd, self.noise.dof))
            .with_relative_tolerance("weights", self.options.weight_tolerance)
            .with(self.options.certified(slope))
            .with_relative_tolerance("gain", self.options.gain_tolerance)
    }

    /// Departures from a line whose intercept and slope are weighted sums over the rising curve.
    fn departures(&self, weights: &[(f64, f64)], others: &[Mean]) -> Estimate {
        let variance = |m: &Mean| m.variance + self.weight_variance * square(m.load);
        let sum = |term: &dyn Fn(&Mean, f64, f64) -> f64| -> f64 {
            self.curve.iter().zip(weights).map(|(m, &(a, b))| term(m, a, b)).sum()
        };
        let (intercept, slope) = (sum(&|m, a, _| a * m.departure), sum(&|m, _, b| b * m.departure));
        let aa = sum(&|m, a, _| a * a * variance(m));
        let ab = sum(&|m, a, b| a * b * variance(m));
        let bb = sum(&|m, _, b| b * b * variance(m));
        let candidate = |m: &Mean, (a, b): (f64, f64)| {
            let of_line = aa + 2.0 * ab * m.load + bb * square(m.load);
            let of_point = variance(m) * (1.0 - 2.0 * (a + b * m.load));
            let value = m.departure - intercept - slope * m.load;
            Candidate { value, sd: (of_line + of_point).max(0.0).sqrt() }
        };
        let own = self.curve.iter().zip(weights).map(|(m, &weights)| candidate(m, weights));
        let all = own.chain(others.iter().map(|m| candidate(m, (0.0, 0.0))));
        // A certificate does not say how much of its uncertainty differs from load to load.
        let at_half_load = Contribution { shared: None, sign: 0, ..self.options.certified(50.0) };
        self.percent(largest_magnitude(all, self.noise.dof)).with(at_half_load)
    }

    /// The weights of a line through one point of the curve, given those of its slope.
    fn line_through(&self, anchor: usize, mut slope: Vec<f64>) -> Vec<(f64, f64)> {
        slope[anchor] -= slope.iter().sum::<f64>();
        let at = self.curve[anchor].load;
        slope.iter().enumerate().map(|(k, b)| (f64::from(k == anchor) - at * b, *b)).collect()
    }

    fn end_point_line(&self) -> Vec<(f64, f64)> {
        let last = self.curve.len() - 1;
        let mut slope = vec![0.0; self.curve.len()];
        slope[last] = 1.0 / (self.curve[last].load - self.curve[0].load);
        self.line_through(0, slope)
    }

    /// Against the best-fit, end-point and through-zero lines.
    pub fn nonlinearity(&self) -> [Estimate; 3] {
        if self.curve.len() < 3 {
            return [(); 3].map(|()| Estimate::undetermined("apply three or more different loads"));
        }
        let loads: Vec<f64> = self.curve.iter().map(|m| m.load).collect();
        let Line { mean_x, spread, .. } = Line::fit(&loads, &loads);
        let share = 1.0 / loads.len() as f64;
        let slopes = loads.iter().map(|x| (x - mean_x) / spread);
        let best_fit = slopes.map(|b| (share - mean_x * b, b)).collect();

        let from_zero = || loads.iter().map(|x| x - loads[self.origin]);
        let norm: f64 = from_zero().map(square).sum();
        let through_zero = self.line_through(self.origin, from_zero().map(|x| x / norm).collect());
        [best_fit, self.end_point_line(), through_zero].map(|line| self.departures(&line, &[]))
    }

    pub fn combined_error(&self, hysteresis: &Estimate) -> Estimate {
        if self.curve.len() < 3 || hysteresis.value().is_none() {
            return Estimate::undetermined("take the load up and down again, in several steps");
        }
        self.departures(&self.end_point_line(), &self.means(self.points_going(Direction::Falling)))
            .with(self.reference_hysteresis())
    }

    fn reference_hysteresis(&self) -> Contribution {
        Contribution::rectangular("reference's hysteresis", 100.0 * self.options.load_hysteresis)
    }

    /// For each level of `down`: falling minus rising, and the variance of that.
    fn gaps(&self, up: &Run, down: &Run) -> Vec<(usize, f64, f64)> {
        let rising = self.means(up.points.iter().copied());
        let line = {
            let (x, y): (Vec<f64>, Vec<f64>) = rising.iter().map(|m| (m.load, m.departure)).unzip();
            Line::fit(&x, &y)
        };
        let residual = |m: &Mean| m.departure - line.at(m.load);
        let gap = |falling: &Mean| {
            let next = rising.partition_point(|m| m.load < falling.load).clamp(1, rising.len() - 1);
            let (a, b) = (&rising[next - 1], &rising[next]);
            let part = ((falling.load - a.load) / (b.load - a.load)).clamp(0.0, 1.0);
            let between = (1.0 - part) * residual(a) + part * residual(b);
            let variance = square(1.0 - part) * a.variance + square(part) * b.variance;
            (falling.level, residual(falling) - between, falling.variance + variance)
        };
        if rising.len() < 2 {
            return Vec::new();
        }
        self.means(down.points.iter().copied()).iter().map(gap).collect()
    }

    pub fn hysteresis(&self) -> Estimate {
        let loaded = |down: &Run| down.points.iter().any(|&k| !self.survey.unloaded(k));
        // A jump straight back to the first load is a return, not a way down.
        let returns = |up: &Run, down: &Run| {
            self.survey.level_span(down) == 1
                && self.survey.levels[down.points[0]] == self.survey.levels[up.points[0]]
        };
        let cycles = self.survey.cycles().filter(|(up, down)| loaded(down) && !returns(up, down));
        let mut levels: BTreeMap<usize, [Moments; 2]> = BTreeMap::new();
        for (level, gap, variance) in cycles.flat_map(|(up, down)| self.gaps(up, down)) {
            let [gaps, variances] = levels.entry(level).or_default();
            gaps.add(gap);
            variances.add(variance);
        }
        if levels.is_empty() {
            return Estimate::undetermined("take the load up and down again, in several steps");
        }
        let candidates = levels.values().map(|[gaps, variances]| Candidate {
            value: gaps.mean,
            sd: (variances.mean / gaps.count).sqrt(),
        });
        self.percent(largest_magnitude(candidates, self.noise.dof))
            .with(self.reference_hysteresis())
    }

    pub fn repeatability(&self) -> Estimate {
        let mut groups: BTreeMap<(usize, usize), ((f64, f64), Moments)> = BTreeMap::new();
        for run in self.survey.runs.iter().filter(|run| self.survey.level_span(run) > 1) {
            for mean in self.means(run.points.iter().copied()) {
                let first = ((mean.departure, mean.departure), Moments::default());
                let (ends, variances) =
                    groups.entry((run.direction as usize, mean.level)).or_insert(first);
                *ends = extent([ends.0, ends.1, mean.departure]);
                variances.add(mean.variance);
            }
        }
        groups.retain(|_, (_, variances)| variances.count > 1.0);
        if groups.is_empty() {
            return Estimate::undetermined("repeat the run, with the same loads");
        }
        let candidates = groups.values().map(|((low, high), variances)| Candidate {
            value: high - low,
            sd: (2.0 * variances.mean).sqrt(),
        });
        self.percent(largest(candidates, self.noise.dof))
    }

    pub fn zero_return(&self) -> Estimate {
        let zero = |run: &Run| run.points.iter().copied().find(|&k| self.survey.unloaded(k));
        let ends = self.survey.cycles().filter_map(|(up, down)| zero(up).zip(zero(down)));
        // A zero that ends one cycle and begins the next cancels.
        let (mut weights, mut cycles) = (BTreeMap::new(), 0.0);
        for (before, after) in ends {
            *weights.entry(before).or_insert(0.0) -= 1.0;
            *weights.entry(after).or_insert(0.0) += 1.0;
            cycles += 1.0;
        }
        if cycles == 0.0 {
            return Estimate::undetermined("read the gauge at no load, before and after loading");
        }
        let change: f64 = weights.iter().map(|(&k, w)| w * self.survey.points[k].reading).sum();
        let variance: f64 = weights.iter().map(|(&k, w)| w * w * self.noise.variances[k]).sum();
        let scatter = Contribution::normal("scatter", variance.sqrt(), self.noise.dof);
        Estimate::new(change).with(scatter).scaled(100.0 / (cycles * self.full_scale))
    }
}
