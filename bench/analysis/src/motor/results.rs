//! Turns fitted values into estimates with budgets.

use nalgebra::DVector;

use super::covariance::Covariance;
use super::effects::{Fitted, Unseen};
use super::model::{
    BIAS, COULOMB, CURRENT_DELAY, DELAY, DROP, FILTER, GRAVITY_COS, GRAVITY_SIN, Layout, OFFSET,
    VISCOUS, positives,
};
use super::prepare::Data;
use super::sheet::{Constants, Figure, Rating, Sheet};
use super::simulate::Simulation;
use super::sweep::Misfit;
use super::{Identification, Model, Options, Tolerances, Trace, Warning, WarningKind, score};
use crate::stats::{mean, square};
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// The temperature coefficient of annealed copper at 20 °C.
const COPPER_PER_K: f64 = 0.003_93;

const TOO_SMALL: &str = "too small to fit";
const NEEDS_CURRENT: &str = "record the voltage and the current together";
const NEEDS_STEP: &str = "record a large step from rest until the speed has settled";
const NEEDS_LEVELS: &str = "record steps to two or more speeds that are well apart";
const NEEDS_RATE: &str = "the response is too quick to see; sample a step faster";
const NEEDS_REVERSAL: &str = "an offset acts like friction; record motion in both directions";
const NEEDS_VOLTAGES: &str =
    "record a free shaft at two or more voltages; until then a drop counts towards R and K";
const NEEDS_BOTH_WAYS: &str = "record a free shaft at voltages of both signs";
const NEEDS_RATING: &str =
    "record steps that determine the motor, and check the rated voltage and the bridge's losses";
const BEHIND_A_FILTER: &str = "the current sensor's filter hides it; measure with a quicker sensor";
const NEEDS_TRAVEL: &str = "move the axis both ways through a wider angle";

/// The powers of input, current, speed and time in a quantity, which carry their gain errors.
#[derive(Debug, Clone, Copy)]
pub(super) struct Dimension([f64; 4]);

impl Dimension {
    pub const RESISTANCE: Self = Self([1.0, -1.0, 0.0, 0.0]);
    pub const TORQUE_CONSTANT: Self = Self([1.0, 0.0, -1.0, 0.0]);
    pub const TORQUE: Self = Self([1.0, 1.0, -1.0, 0.0]);
    const INPUT: Self = Self([1.0, 0.0, 0.0, 0.0]);
    const CURRENT: Self = Self([0.0, 1.0, 0.0, 0.0]);
    const GAIN: Self = Self([-1.0, 0.0, 1.0, 0.0]);
    pub const TIME: Self = Self([0.0, 0.0, 0.0, 1.0]);

    pub fn per_speed(mut self) -> Self {
        self.0[2] -= 1.0;
        self
    }

    fn times_time(mut self) -> Self {
        self.0[3] += 1.0;
        self
    }

    pub fn add_tolerances(
        self,
        estimate: Estimate,
        tolerances: &Tolerances,
        input_name: &str,
        from_position: bool,
    ) -> Estimate {
        let [input, current, speed, time] = self.0;
        // A speed taken from positions carries the clock's error too.
        let (motion_name, time) =
            if from_position { ("position gain", time - speed) } else { ("speed gain", time) };
        estimate
            .with_relative_tolerance(input_name, input * tolerances.input)
            .with_relative_tolerance("current gain", current * tolerances.current)
            .with_relative_tolerance(motion_name, speed * tolerances.motion)
            .with_relative_tolerance("time base", time * tolerances.time_base)
    }
}

struct Solution<'a> {
    data: &'a Data<'a>,
    layout: &'a Layout,
    values: &'a [f64],
    fitted: &'a Fitted,
    covariance: Covariance,
    tolerances: Tolerances,
    has_drop: bool,
}

impl Solution<'_> {
    /// A function of the values; undetermined, with `advice`, if it rests mostly on the priors.
    fn estimate(&self, dimension: Dimension, advice: &str, of: impl Fn(&[f64]) -> f64) -> Estimate {
        let input =
            if self.data.model == Model::Mechanical { "force gain" } else { "voltage gain" };
        let estimate = self.by_ideal_instruments(advice, of);
        dimension.add_tolerances(estimate, &self.tolerances, input, self.data.from_position)
    }

    fn by_ideal_instruments(&self, advice: &str, of: impl Fn(&[f64]) -> f64) -> Estimate {
        let value = of(self.values);
        let mut moved = self.values.to_vec();
        let slopes = self.layout.free.iter().map(|free| {
            moved[free.place] += free.nudge;
            let slope = (of(&moved) - value) / free.nudge;
            moved[free.place] = self.values[free.place];
            slope
        });
        let gradient = DVector::from_iterator(self.layout.free.len(), slopes);
        let variance = self.covariance.of(&gradient);
        let priors = gradient.iter().zip(&self.layout.free);
        let beforehand: f64 = priors.map(|(slope, free)| square(slope * free.spread)).sum();
        if variance.open > 0.02 * beforehand || !value.is_finite() {
            return Estimate::undetermined(advice);
        }
        let mut estimate = Estimate::new(value)
            .with(variance.scatter.contribution("scatter"))
            .with(Contribution::normal("model mismatch", variance.mismatch.sqrt(), f64::INFINITY));
        if variance.open > 1e-3 * variance.scatter.variance {
            let open = variance.open.sqrt();
            estimate = estimate.with(Contribution::normal("excitation", open, f64::INFINITY));
        }
        if let Some(Unseen { shifts, .. }) =
            self.fitted.unseen_drop.as_ref().filter(|_| self.has_drop)
        {
            // To first order, since a vague drop would take the values out of their range.
            const SHARE: f64 = 1e-4;
            moved.iter_mut().zip(shifts).for_each(|(value, shift)| *value += SHARE * shift);
            let apart = (of(&moved) - value) / SHARE;
            estimate = estimate.with(Contribution::rectangular("a drop too small to fit", apart));
        }
        estimate
    }

    /// A value that is fitted only if it is large enough. If it is not, it is within `unseen` of zero.
    fn optional(
        &self,
        place: usize,
        unseen: Option<&Unseen>,
        dimension: Dimension,
        advice: &str,
    ) -> Estimate {
        match unseen {
            _ if self.layout.has(place) => self.estimate(dimension, advice, |values| values[place]),
            Some(it) => Estimate::new(0.0).with(Contribution::rectangular(TOO_SMALL, it.size)),
            None => Estimate::undetermined(advice),
        }
    }

    fn sheet(&self, rating: &Rating) -> Sheet {
        let constants = |values: &[f64]| {
            let [ohm, _, per_amp, _] = positives(values);
            let [drop_v, viscous, coulomb, bias] =
                [DROP, VISCOUS, COULOMB, BIAS].map(|k| values[k]);
            match self.data.model {
                Model::FirstOrder => Constants::of_speed_line(viscous, coulomb),
                Model::Electrical | Model::Mechanical => {
                    Constants { ohm, per_amp, drop_v, viscous, coulomb, bias }
                }
            }
        };
        let fitted = constants(self.values);
        let rated = |figure: Figure| {
            let rated = |values: &[f64]| constants(values).rated(figure, rating);
            let estimate = self.by_ideal_instruments(NEEDS_RATING, rated);
            fitted.add_tolerances(estimate, figure, rating, &self.tolerances)
        };
        let of = |figure: Figure| match self.data.model {
            Model::Electrical => rated(figure),
            Model::FirstOrder | Model::Mechanical => Estimate::undetermined(NEEDS_CURRENT),
        };
        let direction_difference = match self.fitted.unseen_bias.as_ref().map(|it| it.size) {
            _ if self.layout.has(BIAS) => of(Constants::direction_difference),
            Some(bias) => {
                let size =
                    Constants { bias, ..fitted }.rated(Constants::direction_difference, rating);
                Estimate::new(0.0).with(Contribution::rectangular(TOO_SMALL, size))
            }
            None => Estimate::undetermined(NEEDS_BOTH_WAYS),
        };
        Sheet {
            no_load_speed: match self.data.model {
                Model::FirstOrder if self.layout.has(COULOMB) => rated(Constants::no_load_speed),
                Model::FirstOrder => Estimate::undetermined(NEEDS_LEVELS),
                Model::Electrical | Model::Mechanical => of(Constants::no_load_speed),
            },
            no_load_current: of(Constants::no_load_current),
            stall_current: of(Constants::stall_current),
            stall_torque: of(Constants::stall_torque),
            direction_difference,
        }
    }

    /// As [`Self::estimate`], for a quantity that cannot be zero: its interval must exclude that.
    fn nonzero(&self, dimension: Dimension, advice: &str, of: impl Fn(&[f64]) -> f64) -> Estimate {
        let estimate = self.estimate(dimension, advice, of);
        match estimate.value().zip(estimate.sd()) {
            Some((value, sd)) if 2.0 * sd < value.abs() => estimate,
            _ => Estimate::undetermined(advice),
        }
    }

    /// The steady speed is (`drive`·input − Tc) / `damping`.
    fn drive_and_damping(&self, values: &[f64]) -> (f64, f64) {
        let [r, _, k, _] = positives(values);
        match self.data.model {
            Model::Electrical => (k / r, values[VISCOUS] + k * k / r),
            Model::FirstOrder | Model::Mechanical => (1.0, values[VISCOUS]),
        }
    }

    fn gain(&self) -> Estimate {
        self.nonzero(Dimension::GAIN, NEEDS_STEP, |values| {
            let (drive, damping) = self.drive_and_damping(values);
            let lost = self.data.only_level.map_or(0.0, |level| values[COULOMB] / level);
            self.data.polarity[0] * (drive - lost) / damping
        })
    }

    fn friction_voltage(&self) -> Estimate {
        match self.data.model {
            Model::Mechanical => Estimate::undetermined("record the voltage as the input"),
            _ if !self.layout.has(COULOMB) => Estimate::undetermined(NEEDS_LEVELS),
            _ => self.estimate(Dimension::INPUT, NEEDS_LEVELS, |values| {
                values[COULOMB] / self.drive_and_damping(values).0 + values[DROP]
            }),
        }
    }

    fn time_constant(&self) -> Estimate {
        let of = |values: &[f64]| positives(values)[3] / self.drive_and_damping(values).1;
        let quick = of(self.values).abs() < 2.0 * self.data.shortest_step_s();
        self.nonzero(Dimension::TIME, if quick { NEEDS_RATE } else { NEEDS_STEP }, of)
    }

    /// Where the signals have their own dead times, the earlier one bounds the input's.
    fn delay(&self) -> Estimate {
        let current_first =
            self.layout.has(CURRENT_DELAY) && self.values[CURRENT_DELAY] < self.values[DELAY];
        let place = if current_first { CURRENT_DELAY } else { DELAY };
        self.estimate(Dimension::TIME, "record a sharp change of the input", |v| v[place])
    }

    /// All but the traces.
    fn identification(&self, options: &Options, fit: Estimate) -> Identification {
        let model = self.data.model;
        let torque = if model == Model::Electrical { Dimension::TORQUE } else { Dimension::INPUT };
        let electrical = |estimate: Estimate| match model {
            Model::Electrical => estimate,
            Model::FirstOrder | Model::Mechanical => Estimate::undetermined(NEEDS_CURRENT),
        };
        let mechanical = |estimate: Estimate| match model {
            Model::FirstOrder => Estimate::undetermined(NEEDS_CURRENT),
            Model::Electrical | Model::Mechanical => estimate,
        };
        let positive = |k: usize, unit, advice| self.nonzero(unit, advice, |v| positives(v)[k]);

        let resistance = electrical(positive(0, Dimension::RESISTANCE, NEEDS_STEP));
        let coulomb = self.estimate(torque, NEEDS_LEVELS, |v| v[COULOMB]);
        let viscous = match coulomb.value() {
            Some(_) => self.estimate(torque.per_speed(), NEEDS_LEVELS, |v| v[VISCOUS]),
            None => coulomb.clone(),
        };
        let one_way = model == Model::Mechanical && !self.layout.has(OFFSET);
        let includes_offset = one_way && coulomb.value().is_some();
        let current_offset = |v: &[f64]| v[OFFSET] * self.data.polarity[1];
        let lag = |v: &[f64]| v[CURRENT_DELAY] - v[DELAY];
        let gravity = |place: usize| self.estimate(torque, NEEDS_TRAVEL, |v| v[place]);
        Identification {
            model,
            resistance_at_20c: at_20c(&resistance, options),
            resistance,
            inductance: match self.layout.has(FILTER) {
                true => Estimate::undetermined(BEHIND_A_FILTER),
                false => electrical(positive(1, Dimension::RESISTANCE.times_time(), NEEDS_RATE)),
            },
            voltage_drop: electrical(self.optional(
                DROP,
                self.fitted.unseen_drop.as_ref(),
                Dimension::INPUT,
                NEEDS_VOLTAGES,
            )),
            friction_difference: electrical(
                self.optional(BIAS, self.fitted.unseen_bias.as_ref(), torque, NEEDS_BOTH_WAYS)
                    .scaled(2.0),
            ),
            current_filter: (self.layout.has(FILTER))
                .then(|| self.estimate(Dimension::TIME, NEEDS_STEP, |v| v[FILTER])),
            sheet: options.rating.as_ref().map(|rating| self.sheet(rating)),
            torque_constant: electrical(positive(2, Dimension::TORQUE_CONSTANT, NEEDS_STEP)),
            inertia: mechanical(positive(3, torque.per_speed().times_time(), NEEDS_STEP)),
            viscous_friction: mechanical(viscous),
            coulomb_friction: mechanical(if includes_offset {
                coulomb.with_note("the motion has one direction, so this includes any force offset")
            } else {
                coulomb
            }),
            friction_voltage: self.friction_voltage(),
            force_offset: match model {
                Model::Mechanical if one_way => Estimate::undetermined(NEEDS_REVERSAL),
                Model::Mechanical => self.estimate(torque, NEEDS_REVERSAL, |v| v[OFFSET]),
                _ => Estimate::undetermined("record the force as the input"),
            },
            gain: self.gain(),
            time_constant: self.time_constant(),
            delay: self.delay(),
            current_offset: electrical(self.estimate(
                Dimension::CURRENT,
                NEEDS_STEP,
                current_offset,
            )),
            current_lag: (self.layout.has(CURRENT_DELAY))
                .then(|| self.estimate(Dimension::TIME, NEEDS_STEP, lag)),
            gravity: self.layout.has(GRAVITY_SIN).then(|| [GRAVITY_COS, GRAVITY_SIN].map(gravity)),
            weight: self.data.weight.then(|| gravity(GRAVITY_COS)),
            fit,
            warnings: Vec::new(),
            traces: Vec::new(),
        }
    }
}

pub(super) fn at_20c(resistance: &Estimate, options: &Options) -> Estimate {
    let Some(temperature_c) = options.winding_temperature_c else {
        return Estimate::undetermined("give the temperature of the winding");
    };
    let factor = 1.0 / (1.0 + COPPER_PER_K * (temperature_c - 20.0));
    let tolerance = COPPER_PER_K * factor * options.temperature_tolerance_k;
    resistance.scaled(factor).with_relative_tolerance("winding temperature", tolerance)
}

pub(super) fn assemble(
    data: Data<'_>,
    layout: &Layout,
    values: &[f64],
    options: &Options,
    mut warnings: Vec<Warning>,
    outcome: &Fitted,
) -> Result<Identification, Error> {
    let misfit = Misfit::of(&data, layout, values);
    let weights = misfit.weights(&data);
    let fit = score::fit(&data, layout, values, weights);
    let simulate = |index| Simulation::new(&data, index, layout, values).signals();
    let fitted: Vec<[Vec<f64>; 2]> = (0..data.logs.len()).map(simulate).collect();
    let covariance = Covariance::new(&data, layout, values, &fitted, weights, options.noisy_inrush)
        .ok_or(Error::NoSolution(
            "the fit has no solution; check the columns, and record a step from rest",
        ))?;
    let solution = Solution {
        data: &data,
        layout,
        values,
        fitted: outcome,
        covariance,
        tolerances: options.tolerances,
        has_drop: options.has_drop,
    };
    let mut result = solution.identification(options, fit);

    let noise = |k: usize| data.logs.iter().fold(0.0, |most, log| log.noise[k].max(most));
    let essential = match data.model {
        Model::Electrical => [&result.resistance, &result.inertia, &result.coulomb_friction],
        Model::FirstOrder if data.has_edge() => {
            [&result.gain, &result.time_constant, &result.delay]
        }
        Model::FirstOrder => [&result.gain, &result.time_constant, &result.time_constant],
        Model::Mechanical => [&result.inertia, &result.viscous_friction, &result.coulomb_friction],
    };
    let faint = !data.from_position && data.peaks[0] < 10.0 * noise(0);
    if faint || essential.iter().any(|estimate| estimate.value().is_none()) {
        warnings.push(Warning::general(WarningKind::LittleExcitation));
    }
    let unexplained = |k: usize| {
        let pairs =
            data.logs.iter().zip(&fitted).flat_map(|(log, fit)| log.signals[k].iter().zip(&fit[k]));
        mean(pairs.map(|(x, y)| square(x - y)).filter(|x| !x.is_nan())) - square(2.0 * noise(k))
    };
    if !outcome.converged
        || (0..data.channels()).any(|k| unexplained(k) > square(0.05 * data.peaks[k]))
    {
        warnings.push(Warning::general(WarningKind::PoorFit));
    }
    result.warnings = warnings;
    result.traces = traces(data, fitted);
    Ok(result)
}

/// Gives the signals back their signs and the values that were left out.
fn traces(data: Data<'_>, fitted: Vec<[Vec<f64>; 2]>) -> Vec<Trace> {
    let mut traces = Vec::new();
    for (mut log, mut fitted) in data.logs.into_iter().zip(fitted) {
        if data.from_position {
            fitted[0][0] = fitted[0][1];
        }
        for (channel, sign) in data.polarity.into_iter().enumerate() {
            for &(row, value) in &log.left_out[channel] {
                log.signals[channel][row] = value;
            }
            log.signals[channel].iter_mut().chain(&mut fitted[channel]).for_each(|x| *x *= sign);
        }
        let ([speed, current_a], [fitted_speed, fitted_current_a]) = (log.signals, fitted);
        let time_s = log.time_s.into_owned();
        traces.push(Trace { time_s, speed, fitted_speed, current_a, fitted_current_a });
    }
    traces
}
