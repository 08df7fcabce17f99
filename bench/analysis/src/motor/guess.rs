//! A starting point for the fit, by linear regression on the equations of motion.
//!
//! Each equation is averaged under triangular windows. A derivative then becomes the difference
//! of two block means, so noise is never differentiated. No width suits every motor: several are
//! tried, and the one whose model simulates best wins.

use nalgebra::{SMatrix, SVector};

use super::Model;
use super::model::{
    self, COULOMB, DELAY, Free, GRAVITY_COS, GRAVITY_SIN, LN_INDUCTANCE, LN_INERTIA, LN_RESISTANCE,
    LN_TORQUE_CONSTANT, Layout, OFFSET, SHARED, VISCOUS,
};
use super::prepare::{Data, Log};
use super::sweep::Misfit;
use crate::Error;

// The signals that are averaged.
const INPUT: usize = 0;
const SPEED: usize = 1;
const CURRENT: usize = 2;
const COS: usize = 3;
const SIN: usize = 4;
const TERMS: usize = 6;

pub(super) fn first_guess(data: &Data<'_>) -> Result<(Layout, Vec<f64>), Error> {
    let rows = data.logs.iter().map(Log::rows).max().unwrap_or(0);
    let attempt = |width: usize, shift: usize| {
        let values = regress(data, width, shift);
        let badness = Misfit::of(data, &Layout::default(), &values).badness(data);
        (if badness.is_finite() { badness } else { f64::INFINITY }, width, values)
    };
    let widths = [2, 8, 32, 128, 512, 4096].into_iter().filter(|width| 6 * width <= rows);
    let best = widths.map(|width| attempt(width, 0)).min_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = best.filter(|best| best.0.is_finite()).ok_or(Error::NoSolution(
        "no motor responds like this; check the columns, and record a step from rest",
    ))?;
    // A winding shows its delay at once. Without current, the search cannot stop early.
    for shift in [2, 4, 8, 16, 32, 64, 128, 256].into_iter().filter(|shift| 8 * shift <= rows) {
        let shifted = attempt(best.1, shift);
        if shifted.0 < best.0 {
            best = shifted;
        } else if data.model != Model::FirstOrder {
            break;
        }
    }
    let mut values = best.2;
    let layout = layout(data, &values);
    for free in &layout.free {
        values[free.place] = free.bound(values[free.place]);
    }
    Ok((layout, values))
}

/// Normal equations in which unused terms are simply zero.
#[derive(Default)]
struct Regression {
    normal: SMatrix<f64, TERMS, TERMS>,
    right: SVector<f64, TERMS>,
}

impl Regression {
    fn add(&mut self, terms: [f64; TERMS], target: f64) {
        for (column, factor) in self.normal.data.0.iter_mut().zip(terms) {
            column.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        }
        self.right.iter_mut().zip(terms).for_each(|(sum, term)| *sum += target * term);
    }

    fn solve_without(&self, unused: &[usize]) -> [f64; TERMS] {
        let (mut normal, mut right) = (self.normal, self.right);
        for k in 0..TERMS {
            if unused.contains(&k) || normal[(k, k)] == 0.0 {
                normal.row_mut(k).fill(0.0);
                normal.column_mut(k).fill(0.0);
                (normal[(k, k)], right[k]) = (1.0, 0.0);
            }
            normal[(k, k)] *= 1.0 + 1e-8;
        }
        normal.cholesky().map_or([0.0; TERMS], |factor| factor.solve(&right).into())
    }
}

/// The integrals of each signal over some rows: plain, and weighted by the time elapsed.
#[derive(Clone, Copy, Default)]
struct Block {
    span_s: f64,
    plain: [f64; 5],
    moment: [f64; 5],
}

fn blocks(log: &Log<'_>, means: bool, width: usize, shift: usize, mut visit: impl FnMut(Block)) {
    let mut last = [log.first(0), log.first(1)];
    for first in (1..=log.rows().saturating_sub(width)).step_by(width) {
        let mut block = Block::default();
        for row in first..first + width {
            let step_s = log.time_s[row] - log.time_s[row - 1];
            let now: [f64; 2] = std::array::from_fn(|k| {
                log.signals[k].get(row).copied().filter(|x| !x.is_nan()).unwrap_or(last[k])
            });
            let input = (row - 1).checked_sub(shift).map_or(log.earlier_input, |k| log.input[k]);
            let speed = if means { now[0] } else { 0.5 * (last[0] + now[0]) };
            let [cos, sin] = log.attitude.get(row).copied().unwrap_or_default();
            let signals = [input, speed, 0.5 * (last[1] + now[1]), cos, sin];
            for (k, signal) in signals.into_iter().enumerate() {
                block.plain[k] += signal * step_s;
                block.moment[k] += signal * step_s * (block.span_s + 0.5 * step_s);
            }
            block.span_s += step_s;
            last = now;
        }
        visit(block);
    }
}

/// The regressions for the winding and the shaft, with the input `shift` rows late.
fn equations(data: &Data<'_>, width: usize, shift: usize) -> (Regression, Regression) {
    let (mut winding, mut shaft) = (Regression::default(), Regression::default());
    let resting = 0.02 * data.peaks[0];
    let drive = if data.model == Model::Electrical { CURRENT } else { INPUT };
    for log in &data.logs {
        let mut before: Option<Block> = None;
        blocks(log, data.from_position, width, shift, |b| {
            let Some(a) = before.replace(b) else { return };
            let (per_a, per_b) = (1.0 / a.span_s, 1.0 / b.span_s);
            let area = |k: usize| a.moment[k] * per_a + b.plain[k] - b.moment[k] * per_b;
            let change = |k: usize| b.plain[k] * per_b - a.plain[k] * per_a;
            if data.model == Model::Electrical {
                winding.add([area(CURRENT), change(CURRENT), area(SPEED), 0., 0., 0.], area(INPUT));
            }
            let [sign_a, sign_b] = [a.plain[SPEED] * per_a, b.plain[SPEED] * per_b]
                .map(|speed| if speed.abs() > resting { speed.signum() } else { 0.0 });
            // Friction at rest is whatever the drive is, so it says nothing.
            if sign_a != 0.0 || sign_b != 0.0 {
                let sign = 0.5 * (sign_a * a.span_s + sign_b * b.span_s);
                let one = 0.5 * (a.span_s + b.span_s);
                shaft.add(
                    [change(SPEED), area(SPEED), sign, one, area(COS), area(SIN)],
                    area(drive),
                );
            }
        });
    }
    (winding, shaft)
}

fn regress(data: &Data<'_>, width: usize, shift: usize) -> Vec<f64> {
    let (winding, shaft) = equations(data, width, shift);
    let step_s = data.shortest_step_s();
    let positive = |value: f64, otherwise: f64| if value > 0.0 { value } else { otherwise };
    let mut values = vec![0.0; SHARED + 2 * data.logs.len()];

    let mut torque_constant = 1.0;
    let mut damping = 0.0;
    if data.model == Model::Electrical {
        let [r, l, k, ..] = winding.solve_without(&[]);
        let r = positive(r, data.peak_input / data.peaks[1]);
        torque_constant = positive(k, data.peak_input / data.peaks[0]);
        damping = torque_constant * torque_constant / r;
        values[LN_RESISTANCE] = libm::log(r);
        values[LN_INDUCTANCE] = libm::log(l.max(0.3 * r * step_s));
        values[LN_TORQUE_CONSTANT] = libm::log(torque_constant);
    }

    let (coulomb_term, offset_term) = (2, 3);
    let mut unused = if has_force_offset(data) { vec![] } else { vec![offset_term] };
    let mut terms = shaft.solve_without(&unused);
    if data.only_level.is_some() || (terms[coulomb_term] < 0.0 && !may_run_undriven(data)) {
        unused.push(coulomb_term);
        terms = shaft.solve_without(&unused);
    }
    let [inertia, viscous, coulomb, offset, cos, sin] = terms.map(|term| term * torque_constant);
    let viscous = match data.model {
        Model::FirstOrder => positive(viscous, data.peak_input / data.peaks[0]),
        Model::Electrical | Model::Mechanical => viscous.max(0.0),
    };
    values[LN_INERTIA] = libm::log(inertia.max(0.5 * step_s * (viscous + damping)));
    (values[VISCOUS], values[COULOMB], values[OFFSET]) = (viscous, coulomb, offset);
    (values[GRAVITY_COS], values[GRAVITY_SIN]) = (cos, sin);
    values[DELAY] = (shift as f64 + 0.25) * step_s;
    for (index, log) in data.logs.iter().enumerate() {
        for (channel, place) in starts(index, log) {
            values[place] = log.first(channel);
        }
    }
    values
}

/// The channel and place of each first value that is unknown.
fn starts(index: usize, log: &Log<'_>) -> impl Iterator<Item = (usize, usize)> {
    let places = [model::first_speed(index), model::first_current(index)];
    places.into_iter().enumerate().filter(|&(channel, _)| log.under_way[channel])
}

/// An offset differs from friction only if the motion reverses.
fn has_force_offset(data: &Data<'_>) -> bool {
    data.model == Model::Mechanical && data.goes_both_ways()
}

/// Around a working point, the line of speed against input can cross zero on either side.
fn may_run_undriven(data: &Data<'_>) -> bool {
    data.model == Model::FirstOrder && data.logs.iter().all(|log| log.under_way[0])
}

/// Frees the values that the model has, each with a prior far wider than good data leaves it.
fn layout(data: &Data<'_>, values: &[f64]) -> Layout {
    let [r, _, k, j] = model::positives(values);
    let [peak_speed, peak_current] = data.peaks;
    let step_s = data.shortest_step_s();
    let electrical = data.model == Model::Electrical;
    let peak_torque = if electrical { k * peak_current } else { data.peak_input };
    let around = |place: usize, spread: f64| Free::new(place, values[place], spread);

    let shortest_inertia =
        0.01 * step_s * (values[VISCOUS] + if electrical { k * k / r } else { 0.0 });
    let mut free = vec![
        around(LN_INERTIA, 3.0).at_least(libm::log(shortest_inertia.max(1e-6 * j))),
        around(VISCOUS, 3.0 * peak_torque / peak_speed + values[VISCOUS]),
        Free { nudge: 1e-5 * step_s, ..around(DELAY, 0.1 * data.longest_s()).at_least(0.0) },
    ];
    if data.model != Model::FirstOrder || data.only_level.is_none() {
        // One level shows only the sum of the frictions, but neither can exceed that sum.
        let friction = values[COULOMB] + values[VISCOUS] * peak_speed;
        let friction = friction.max(0.01 * peak_torque);
        let coulomb = match data.only_level {
            Some(_) => Free::new(COULOMB, 0.5 * friction, 0.5 * friction),
            None => around(COULOMB, 3.0 * peak_torque + friction),
        };
        free.push(if may_run_undriven(data) { coulomb } else { coulomb.at_least(0.0) });
    }
    if electrical {
        free.push(around(LN_RESISTANCE, 3.0));
        free.push(around(LN_INDUCTANCE, 3.0).at_least(libm::log(0.02 * r * step_s)));
        free.push(around(LN_TORQUE_CONSTANT, 3.0));
        free.push(around(OFFSET, peak_current));
    } else if has_force_offset(data) {
        free.push(around(OFFSET, 3.0 * peak_torque));
    }
    if data.gravity {
        free.push(around(GRAVITY_COS, 3.0 * peak_torque));
        free.extend((!data.weight).then(|| around(GRAVITY_SIN, 3.0 * peak_torque)));
    }
    for (index, log) in data.logs.iter().enumerate() {
        free.extend(starts(index, log).map(|(channel, place)| around(place, data.peaks[channel])));
    }
    Layout { free }
}
