//! Fits the plain model, and then adds each effect that the data clearly shows.

use nalgebra::DVector;

use super::model::{
    BIAS, COULOMB, CURRENT_DELAY, DELAY, DROP, FILTER, Free, LN_INDUCTANCE, LN_RESISTANCE, Layout,
    STICTION, VISCOUS, positives,
};
use super::prepare::Data;
use super::solve::{Outcome, minimise, step};
use super::sweep::{Misfit, Normal};
use super::{Model, Options, shaping};

/// The fall in χ² that earns an optional parameter its place: five standard deviations.
const SIGNIFICANT: f64 = 25.0;
/// A drop under this share of the largest voltage is more likely a sag between two samples.
const LEAST_DROP_SHARE: f64 = 0.002;
/// Frictions that differ by less than this share are more likely an error of the current's zero.
const LEAST_BIAS_SHARE: f64 = 0.01;
/// Beyond this share, the fit has more likely traded the difference against viscous friction.
const MOST_BIAS_SHARE: f64 = 0.5;
/// A lag of fewer rows than this is more likely backlash or compliance than a late sample.
const LEAST_LAG_ROWS: f64 = 0.25;

type Extended = Option<(Layout, Vec<f64>)>;

pub(super) struct Fitted {
    pub converged: bool,
    pub unseen_drop: Option<Unseen>,
    pub unseen_bias: Option<Unseen>,
}

/// An effect that was looked for, and not found.
pub(super) struct Unseen {
    /// How large it may be.
    pub size: f64,
    /// How far each value would move, if it were as large as the data allows.
    pub shifts: Vec<f64>,
}

/// The model with one more free value, and what one step makes of that and promises.
struct Trial {
    wider: Layout,
    normal: Normal,
    found: f64,
    promised: f64,
}

impl Trial {
    fn unseen(mut self, least: f64, places: usize) -> Option<Unseen> {
        let last = self.wider.free.len() - 1;
        let mut own = DVector::zeros(last + 1);
        own[last] = 1.0;
        self.normal.curvature.fill_upper_triangle_with_lower_triangle();
        let covariances = self.normal.curvature.cholesky()?.solve(&own);
        let allowed = self.found.abs() + 2.0 * covariances[last].sqrt();
        let mut shifts = vec![0.0; places];
        // Below `least`, what the fit finds is another flaw's, which has its own line.
        for (free, covariance) in
            self.wider.free.iter().zip(&covariances).filter(|_| allowed > least)
        {
            shifts[free.place] = allowed * covariance / covariances[last];
        }
        Some(Unseen { size: allowed.max(least), shifts })
    }
}

struct Fit<'a, 'b> {
    data: &'a Data<'b>,
    layout: &'a mut Layout,
    values: &'a mut Vec<f64>,
    best: Outcome,
}

pub(super) fn fit(
    data: &mut Data<'_>,
    layout: &mut Layout,
    values: &mut Vec<f64>,
    options: &Options,
) -> Fitted {
    let mut best = minimise(data, layout, values);
    shaping::choose(data, layout, values);
    if !data.shaping.is_flat() {
        best = minimise(data, layout, values);
    }
    let mut fit = Fit { data, layout, values, best };
    fit.extend(with_lag);
    let mut unseen_drop = drop_of(data).and_then(|(free, least)| fit.look_for(free, least));
    let unseen_bias = bias_of(data, fit.values).and_then(|(free, least)| fit.look_for(free, least));
    if unseen_drop.is_some() && fit.layout.has(BIAS) {
        // What the bias left over may have hidden it.
        unseen_drop = drop_of(data).and_then(|(free, least)| fit.look_for(free, least));
    }
    if !options.unfiltered {
        fit.look_for_filter();
    }
    fit.extend(with_stiction);
    Fitted { converged: fit.best.converged, unseen_drop, unseen_bias }
}

impl Fit<'_, '_> {
    fn extend(&mut self, extension: fn(&Data<'_>, &Layout, &[f64], &Misfit) -> Extended) {
        if let Some((wider, start)) =
            extension(self.data, self.layout, self.values, &self.best.misfit)
        {
            self.adopt(wider, start, |_| true);
        }
    }

    /// Takes a wider model if it fits clearly better, and its values are `plausible`.
    fn adopt(
        &mut self,
        wider: Layout,
        mut values: Vec<f64>,
        plausible: impl Fn(&[f64]) -> bool,
    ) -> bool {
        let outcome = minimise(self.data, &wider, &mut values);
        let gain = self.best.misfit.badness(self.data) - outcome.misfit.badness(self.data);
        let is_better = gain > SIGNIFICANT && plausible(&values);
        if is_better {
            (*self.layout, *self.values, self.best) = (wider, values, outcome);
        }
        is_better
    }

    fn try_with(&self, free: Free, start: &[f64]) -> Option<Trial> {
        let mut wider = self.layout.clone();
        wider.free.push(free);
        let normal = Normal::of(self.data, &wider, start, self.best.misfit.weights(self.data));
        let (moved, promised) = step(&normal, &wider, start, 0.0)?;
        Some(Trial { wider, normal, found: moved[free.place], promised })
    }

    /// Frees a value that is zero so far, if it is over `least`. If not, says how large it may be.
    fn look_for(&mut self, free: Free, least: f64) -> Option<Unseen> {
        let (trial, peak_speed) = (self.try_with(free, self.values)?, self.data.peaks[0]);
        let counts = |value: f64| value > least || (free.place == BIAS && value < -least);
        if trial.promised > 0.5 * SIGNIFICANT
            && counts(2.0 * trial.found)
            && self.adopt(trial.wider.clone(), self.values.clone(), |values| {
                // A viscous friction below zero only cancels a dry friction that is too large.
                let friction = values[COULOMB] + values[VISCOUS].min(0.0) * peak_speed;
                counts(values[free.place])
                    && values[BIAS].abs() <= MOST_BIAS_SHARE * friction.max(0.0)
            })
        {
            return None;
        }
        trial.unseen(least, self.values.len())
    }

    /// A filter delays the current, so it is sought only where that is late or rises slowly.
    fn look_for_filter(&mut self) {
        let step_s = self.data.shortest_step_s();
        let [ohm, henry, ..] = positives(self.values);
        let is_even = self.data.logs.iter().all(|log| log.even);
        let late_s = self.values[CURRENT_DELAY] - self.values[DELAY];
        let is_late = self.layout.has(CURRENT_DELAY) && late_s > 0.0;
        if self.data.model != Model::Electrical || !is_even || !(is_late || henry / ohm > step_s) {
            return;
        }
        // The whole search takes many times as long as the plain fit, so one step must promise a gain.
        let mut slight = self.values.clone();
        slight[FILTER] = 0.01 * step_s;
        let trial = self.try_with(Free::new(FILTER, slight[FILTER], 10.0 * step_s), &slight);
        if !is_late
            && trial.is_none_or(|it| it.found < slight[FILTER] || it.promised < 0.5 * SIGNIFICANT)
        {
            return;
        }
        // The slower of two lags in a row has so far been taken for the winding's.
        let mut start = self.values.clone();
        start[FILTER] = (henry / ohm).max(step_s);
        start[LN_INDUCTANCE] = start[LN_RESISTANCE] + libm::log(0.5 * step_s.max(start[DELAY]));
        let mut wider = self.layout.clone();
        let filter = Free::new(FILTER, start[FILTER], 10.0 * start[FILTER]);
        wider.free.push(filter.at_least(1e-3 * step_s));
        self.adopt(wider, start, |values| values[FILTER] > 3.0 * LEAST_LAG_ROWS * step_s);
    }
}

/// At one voltage a drop looks like a larger R and K, and a weight may hold a motor at any current.
fn drop_of(data: &Data<'_>) -> Option<(Free, f64)> {
    (data.model == Model::Electrical && data.only_level.is_none() && !data.gravity)
        .then(|| (Free::new(DROP, 0.0, data.peak_input), LEAST_DROP_SHARE * data.peak_input))
}

fn bias_of(data: &Data<'_>, values: &[f64]) -> Option<(Free, f64)> {
    let peak_torque = positives(values)[2] * data.peaks[1];
    (data.model == Model::Electrical && data.goes_both_ways() && !data.gravity)
        .then(|| (Free::new(BIAS, 0.0, peak_torque), LEAST_BIAS_SHARE * values[COULOMB].max(0.0)))
}

/// Gives the current its own dead time, if one step that way promises a clear gain.
fn with_lag(data: &Data<'_>, layout: &Layout, values: &[f64], misfit: &Misfit) -> Extended {
    if data.model != Model::Electrical {
        return None;
    }
    let (mut wider, mut start) = (layout.clone(), values.to_vec());
    wider.free.push(Free { place: CURRENT_DELAY, ..layout.free[layout.find(DELAY)?] });
    start[CURRENT_DELAY] = values[DELAY];
    let normal = Normal::of(data, &wider, &start, misfit.weights(data));
    let (moved, promised) = step(&normal, &wider, &start, 0.0)?;
    let visible =
        (moved[CURRENT_DELAY] - moved[DELAY]).abs() > LEAST_LAG_ROWS * data.shortest_step_s();
    (visible && promised > 0.5 * SIGNIFICANT).then_some((wider, start))
}

/// Lets static friction exceed Coulomb friction, if a typical excess already fits better.
fn with_stiction(data: &Data<'_>, layout: &Layout, values: &[f64], misfit: &Misfit) -> Extended {
    let coulomb = values[COULOMB];
    if coulomb <= 0.0 {
        return None;
    }
    let (mut wider, mut start) = (layout.clone(), values.to_vec());
    start[STICTION] = 0.15 * coulomb;
    wider.free.push(Free::new(STICTION, start[STICTION], coulomb).at_least(0.0));
    let gain = misfit.badness(data) - Misfit::of(data, &wider, &start).badness(data);
    (gain > 0.2 * SIGNIFICANT).then_some((wider, start))
}
