//! How far each repeat is from the fit of all, since one fit would hide a change during the step.
//!
//! A repeat's residuals are put into the motor's two equations, and what those then leave over is
//! regressed on the fitted signals, which carry no noise.

use std::f64::consts::PI;

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Identification, Trace};
use twinbench_analysis::regression::regress;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_results::{Step, significant};

use super::allowances::TICK_S;
use crate::assess::hold_departures;
use crate::machine::span;

/// The rows in a mean. A coreless motor's inrush is over in a few of these.
const BLOCK: usize = 4;
/// A repeat's friction and gain are found from this many sums of those means.
const SUMS: usize = 10;
/// Below this share of its top speed a shaft may be sticking, and its friction is unknown.
const MOVING_SHARE: f64 = 0.1;
/// What a sound motor's constants may change by in a step, as it warms, and as shares.
const HARMLESS_RESISTANCE: f64 = 0.05;
const HARMLESS_CONSTANT: f64 = 0.02;
const HARMLESS_MECHANICS: f64 = 0.15;
/// Without a current sensor, a warmer winding and a change of friction show in the gain.
const HARMLESS_GAIN: f64 = 0.03;
/// A resistance has risen if it did so by this many standard deviations.
const RISEN_SDS: f64 = 4.0;

struct Constants {
    ohm: f64,
    henry: f64,
    per_amp: f64,
    inertia: f64,
    viscous: f64,
    coulomb: f64,
    zero_a: f64,
}

/// One repeat's constants, each as its share above the fit's.
struct Departure {
    resistance: Estimate,
    /// The same, from sums if they tell it better. They lose an inrush, but also the encoder's steps.
    sharpest_resistance: Estimate,
    constant: Estimate,
    inertia: Estimate,
    friction: Estimate,
}

/// A signal's mean over a block, and its rate of change from the block before to the one after.
#[derive(Clone, Copy)]
struct Level {
    mean: f64,
    rate: f64,
}

fn levels(time_s: &[f64], value: impl Fn(usize) -> f64) -> Vec<Level> {
    let mean = |block: usize, of: &dyn Fn(usize) -> f64| {
        (block * BLOCK..(block + 1) * BLOCK).map(of).sum::<f64>() / BLOCK as f64
    };
    let means: Vec<[f64; 2]> = (0..time_s.len() / BLOCK)
        .map(|block| [mean(block, &|row| time_s[row]), mean(block, &value)])
        .collect();
    let level = |three: &[[f64; 2]]| {
        let ([from_s, from], [to_s, to]) = (three[0], three[2]);
        Level { mean: three[1][1], rate: (to - from) / (to_s - from_s) }
    };
    means.windows(3).map(level).collect()
}

impl Constants {
    fn of(found: &Identification) -> Option<Self> {
        let or_none = |estimate: &Estimate| estimate.value().unwrap_or(0.0);
        Some(Self {
            ohm: found.resistance.value()?,
            per_amp: found.torque_constant.value()?,
            inertia: found.inertia.value()?,
            henry: or_none(&found.inductance),
            viscous: or_none(&found.viscous_friction),
            coulomb: or_none(&found.coulomb_friction),
            zero_a: or_none(&found.current_offset),
        })
    }

    fn departure(&self, trace: &Trace) -> Option<Departure> {
        if trace.current_a.len() != trace.time_s.len() {
            return None;
        }
        let of = |value: &dyn Fn(usize) -> f64| levels(&trace.time_s, value);
        let amps = of(&|row| trace.fitted_current_a[row] - self.zero_a);
        let speeds = of(&|row| trace.fitted_speed[row]);
        let odd_amps = of(&|row| trace.current_a[row] - trace.fitted_current_a[row]);
        let odd_speeds = of(&|row| trace.speed[row] - trace.fitted_speed[row]);

        let electrical = (0..amps.len()).map(|k| {
            let left_v = self.ohm * odd_amps[k].mean
                + self.henry * odd_amps[k].rate
                + self.per_amp * odd_speeds[k].mean;
            ([self.ohm * amps[k].mean, self.per_amp * speeds[k].mean], -left_v)
        });
        let electrical = Vec::from_iter(electrical);
        let [resistance, constant] = regress(&electrical).ok()?;
        let summed = regress_sums(&electrical).map(|[summed, _]| summed);
        let is_sharper = |it: &Estimate| it.sd().is_some() && it.sd() < resistance.sd();
        let sharpest_resistance = summed.filter(is_sharper).unwrap_or_else(|| resistance.clone());

        let (top_speed, stronger) =
            (speeds.iter().fold(0.0, |top, it| it.mean.abs().max(top)), constant.value()?);
        let moving = (0..amps.len()).filter(|k| speeds[*k].mean.abs() > MOVING_SHARE * top_speed);
        let mechanical = moving.map(|k| {
            let speed = speeds[k].mean + odd_speeds[k].mean;
            let left = self.per_amp
                * (odd_amps[k].mean * (1.0 + stronger) + amps[k].mean * stronger)
                - self.inertia * odd_speeds[k].rate
                - self.viscous * odd_speeds[k].mean;
            let friction = self.viscous * speed + self.coulomb.copysign(speeds[k].mean);
            ([self.inertia * speeds[k].rate, friction], left)
        });
        let unknown = || Estimate::undetermined("the repeat does not show it");
        let mechanical = Vec::from_iter(mechanical);
        let [inertia, friction] = regress(&mechanical).unwrap_or_else(|_| [unknown(), unknown()]);
        let friction = regress_sums(&mechanical).map_or(friction, |[_, friction]| friction);
        Some(Departure { resistance, sharpest_resistance, constant, inertia, friction })
    }
}

/// The encoder's steps make most of each row's scatter, and cancel in a sum of neighbours that tapers
/// off at both ends. The rows one by one would put a steady figure's noise many times too high.
fn regress_sums(rows: &[([f64; 2], f64)]) -> Option<[Estimate; 2]> {
    let length = (rows.len() / SUMS).max(1);
    let weight = |place: usize| (PI * (place as f64 + 0.5) / length as f64).sin().powi(2);
    let weights = Vec::from_iter((0..length).map(weight));
    let sum = |rows: &[([f64; 2], f64)]| {
        let weighted = rows.iter().zip(&weights);
        weighted.fold(([0.0; 2], 0.0), |([a, b], sum), (([c, d], value), weight)| {
            ([a + weight * c, b + weight * d], sum + weight * value)
        })
    };
    regress(&Vec::from_iter(rows.chunks_exact(length).map(sum))).ok()
}

/// From its speed alone: a repeat's gain and time constant, each as its share above the fit's.
fn first_order_departure(trace: &Trace, time_constant_s: f64) -> Option<[Estimate; 2]> {
    let speeds = levels(&trace.time_s, |row| trace.fitted_speed[row]);
    let odd_speeds = levels(&trace.time_s, |row| trace.speed[row] - trace.fitted_speed[row]);
    let rows = speeds.iter().zip(&odd_speeds).map(|(speed, odd)| {
        let lag = time_constant_s * speed.rate;
        ([speed.mean + lag, -lag], odd.mean + time_constant_s * odd.rate)
    });
    let rows = Vec::from_iter(rows);
    let [gain, time_constant] = regress(&rows).ok()?;
    Some([regress_sums(&rows).map_or(gain, |[gain, _]| gain), time_constant])
}

/// The repeats in the order of time, each with its name.
#[derive(Default)]
pub struct Repeats {
    departures: Vec<(String, Departure)>,
    first_order: Vec<(String, [Estimate; 2])>,
    /// With the bridge's.
    ohm: f64,
}

/// A resistance that rose steadily through the step.
pub struct Warming {
    /// The first repeat's share above the fit's.
    at_first: Estimate,
    rise: f64,
}

impl Warming {
    pub fn take_off(&self, found: &mut Identification, step: &mut Step) {
        let (share, sd) = self.at_first.value().zip(self.at_first.sd()).unwrap_or_default();
        for resistance in [&mut found.resistance, &mut found.resistance_at_20c] {
            let sd = resistance.value().unwrap_or(0.0) * libm::hypot(sd, self.rise / 4.0);
            *resistance = resistance.scaled(1.0 + share).with(Contribution::normal(
                "warming",
                sd,
                f64::INFINITY,
            ));
        }
        if let Some(sheet) = &mut found.sheet {
            for figure in [&mut sheet.stall_current, &mut sheet.stall_torque] {
                *figure = figure.scaled(1.0 / (1.0 + share));
            }
        }
        step.notes.push(format!(
            "The resistance rose by {} % during the step, as a winding's does when it warms. It and the stall figures are given as they were at the start.",
            significant(100.0 * self.rise, 2)
        ));
    }
}

impl Repeats {
    pub fn of(found: &Identification, name: &dyn Fn(usize) -> String) -> Self {
        let mut in_order: Vec<_> =
            found.traces.iter().enumerate().filter(|_| found.traces.len() > 1).collect();
        let began_s = |trace: &Trace| trace.time_s.first().copied().unwrap_or(0.0);
        in_order.sort_by(|(_, a), (_, b)| began_s(a).total_cmp(&began_s(b)));
        let named = in_order.into_iter().map(|(index, trace)| (name(index), trace));
        if let Some(constants) = Constants::of(found) {
            let departures = named.filter_map(|(name, it)| Some((name, constants.departure(it)?)));
            return Self {
                departures: departures.collect(),
                ohm: constants.ohm,
                ..Self::default()
            };
        }
        // Without current, or where a change has spoilt the fit, the speed still shows that change.
        let lag_s = found.time_constant.value().unwrap_or(TICK_S);
        let departures =
            named.filter_map(|(name, it)| Some((name, first_order_departure(it, lag_s)?)));
        Self { first_order: departures.collect(), ..Self::default() }
    }

    /// From the lowest repeat's to the highest's, as a share.
    pub fn span_of_resistance(&self) -> f64 {
        let [lowest, highest] =
            span(self.departures.iter().filter_map(|(_, it)| it.resistance.value()));
        (highest - lowest).max(0.0)
    }

    /// A rise that is more than harmless is no warming, and is doubted instead.
    pub fn warming(&self) -> Option<Warming> {
        let last = self.departures.len().checked_sub(1)? as f64;
        let row = |(place, (_, it)): (usize, &(String, Departure))| {
            Some(([1.0, place as f64 / last], it.resistance.value()?))
        };
        let rows = Vec::from_iter(self.departures.iter().enumerate().filter_map(row));
        let [at_first, rise] = regress(&rows).ok()?;
        let (rise, sd) = rise.value().zip(rise.sd())?;
        (rise > RISEN_SDS * sd && rise < HARMLESS_RESISTANCE).then_some(Warming { at_first, rise })
    }

    /// Makes the limits hold for each repeat that stands out, and doubts the step if one does so by far.
    pub fn hold(&self, warming: Option<&Warming>, step: &mut Step) {
        for (which, sign, names, harmless) in [
            (0, 1.0, &["gain", "no_load_speed"][..], HARMLESS_GAIN),
            (0, -1.0, &["torque_constant"], f64::INFINITY),
            (1, 1.0, &["time_constant"], HARMLESS_MECHANICS),
        ] {
            let shares =
                self.first_order.iter().map(|(name, it)| (name.clone(), it[which].scaled(sign)));
            hold_departures(step, names, &Vec::from_iter(shares), harmless);
        }
        // The fit's resistance has the bridge's in it, and a change in that is the winding's.
        let own_ohm = step.measurement("resistance").and_then(|it| it.value).unwrap_or(self.ohm);
        let at_first = warming.and_then(|it| it.at_first.value()).unwrap_or(0.0);
        let of_winding =
            |it: &Departure| it.sharpest_resistance.shifted(-at_first).scaled(self.ohm / own_ohm);
        let amps = |name| step.measurement(name).and_then(|it| it.value);
        // What the friction takes from the speed, as a share of what it leaves.
        let braked = (amps("no_load_current").zip(amps("stall_current")))
            .map_or(0.0, |(free_a, stall_a)| free_a / (stall_a - free_a));
        let mut hold = |names: &[&str], harmless: f64, share: &dyn Fn(&Departure) -> Estimate| {
            let shares: Vec<_> =
                self.departures.iter().map(|(name, it)| (name.clone(), share(it))).collect();
            hold_departures(step, names, &shares, harmless);
        };
        let resistances = ["resistance", "resistance_at_20c", "two_voltage_resistance"];
        hold(&resistances, HARMLESS_RESISTANCE, &of_winding);
        hold(&["stall_current"], f64::INFINITY, &|it| of_winding(it).scaled(-1.0));
        hold(&["stall_torque"], f64::INFINITY, &|it| {
            of_winding(it).scaled(-1.0).shifted(it.constant.value().unwrap_or(0.0))
        });
        let per_amp = ["torque_constant", "two_voltage_torque_constant"];
        hold(&per_amp, HARMLESS_CONSTANT, &|it| it.constant.clone());
        hold(&["inertia"], HARMLESS_MECHANICS, &|it| it.inertia.clone());
        let frictions = [
            "coulomb_friction",
            "viscous_friction",
            "no_load_current",
            "two_voltage_coulomb_friction",
            "two_voltage_viscous_friction",
        ];
        hold(&frictions, HARMLESS_MECHANICS, &|it| it.friction.clone());
        hold(&["no_load_speed"], f64::INFINITY, &|it| it.friction.scaled(-braked));
        // To first order, the gain is 1 / K and the time constant R·J / K². Their parts raise the doubt.
        hold(&["gain", "no_load_speed"], f64::INFINITY, &|it| it.constant.scaled(-1.0));
        hold(&["time_constant"], f64::INFINITY, &|it| {
            it.resistance.shifted(-2.0 * it.constant.value().unwrap_or(0.0))
        });
    }
}
