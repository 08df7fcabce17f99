//! R and K from V = R·i + L·di/dt + K·ω + V₀·sign i, under a servo.
//!
//! A servo turns each step of the encoder into a voltage, so the speed's error goes with the current.
//! Means under a triangle leave far less of that error than plain ones, which rest on two counts.

use twinbench_analysis::regression::regress;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};

/// From a triangle's foot to its peak, in samples. A second width shows how far the first matters.
const PULSED_WIDTHS: [usize; 2] = [6, 3];
const ROCKED_WIDTHS: [usize; 2] = [40, 80];
/// The share of the drop that is not constant, as a dead time's is not while the current is small.
const UNEVEN_DROP_SHARE: f64 = 0.04;
/// Below this share of its usual peak, the drop may be holding the current at zero.
const FLOWING_SHARE: f64 = 0.3;
/// Where a drop has no term, this share of it passes for back-EMF, and most of the rest for resistance.
const UNFITTED_DROP_SHARE: f64 = 0.1;
const SEEN_SDS: f64 = 3.0;
const LEAST_MEANS: usize = 10;

pub struct Signals<'a> {
    pub time_s: &'a [f64],
    pub volts: &'a [f64],
    pub amps: &'a [f64],
    pub positions: &'a [f64],
}

/// The equation's terms under one triangle.
#[derive(Clone, Copy, Default)]
struct Means {
    volts: f64,
    /// From one sample to the next. Its factor is the delay between the voltage and the current.
    rise_v: f64,
    amps: f64,
    amps_per_s: f64,
    speed: f64,
    way: f64,
}

/// What the pulses show.
pub struct Pulsed {
    /// With the bridge's.
    pub resistance: Estimate,
    pub drop: Loss,
}

/// What brushes and bridge take from the voltage, against the current.
#[derive(Clone, Copy)]
pub enum Loss {
    Seen {
        volts: f64,
    },
    /// A term for it would only add noise.
    Unseen {
        most_v: f64,
    },
}

impl Signals<'_> {
    /// Each burst is a list of rows.
    pub fn pulsed(&self, bursts: &[Vec<usize>]) -> Result<Pulsed, Error> {
        let fit = |means: &[Means]| {
            // The constant takes up the current sensor's zero.
            let row =
                |it: &Means| ([it.amps, it.way, it.speed, it.amps_per_s, it.rise_v, 1.0], it.volts);
            regress_means(means.iter().map(row)).map(|[ohm, drop_v, ..]| (ohm, drop_v))
        };
        let [means, others] = PULSED_WIDTHS.map(|width| self.means(bursts, width, &|_| true));
        let (resistance, drop) = fit(&means)?;
        let (drop_v, sd_v) = drop.value().zip(drop.sd()).unwrap_or_default();
        let steps = of_steps(Some(&resistance), fit(&others).ok().map(|(ohm, _)| ohm).as_ref());
        let resistance = resistance
            .with(steps)
            .with(of_drop(UNEVEN_DROP_SHARE * drop_v / rms(&means, |it| it.amps)));
        let drop = match drop_v > SEEN_SDS * sd_v {
            true => Loss::Seen { volts: drop_v },
            false => Loss::Unseen { most_v: drop_v.max(0.0) + 2.0 * sd_v },
        };
        Ok(Pulsed { resistance, drop })
    }

    /// The torque constant, and a resistance that rests on little current.
    pub fn rocked(
        &self,
        passes: &[Vec<usize>],
        is_moving: &dyn Fn(usize) -> bool,
        drop: Loss,
    ) -> Result<[Estimate; 2], Error> {
        let widths = ROCKED_WIDTHS.map(|width| self.means(passes, width, is_moving));
        let ([constant, resistance], seen_v, odd_v) = match drop {
            Loss::Seen { volts } => (fit_with_drop(&widths[0])?, volts, UNEVEN_DROP_SHARE * volts),
            Loss::Unseen { most_v } => {
                (fit_plain(&widths[0], 0.0)?, 0.0, UNFITTED_DROP_SHARE * most_v)
            }
        };
        // Wide means cannot tell a drop from the back-EMF, so the widths are compared at the pulses' drop.
        let [narrow, wide] = widths.each_ref().map(|means| fit_plain(means, seen_v).ok());
        let steps = |which: usize| {
            let [narrow, wide] = [&narrow, &wide].map(|it| it.as_ref().map(|found| &found[which]));
            of_steps(narrow, wide)
        };
        let speed = rms(&widths[0], |it| it.speed);
        Ok([constant.with(steps(0)).with(of_drop(odd_v / speed)), resistance.with(steps(1))])
    }

    fn means(
        &self,
        parts: &[Vec<usize>],
        width: usize,
        counts: &dyn Fn(usize) -> bool,
    ) -> Vec<Means> {
        let windows = parts.iter().flat_map(|rows| rows.windows(2 * width + 1).step_by(width));
        windows.filter(|rows| counts(rows[width])).map(|rows| self.under_triangle(rows)).collect()
    }

    fn under_triangle(&self, rows: &[usize]) -> Means {
        let (mut means, per_width) = (Means::default(), 1.0 / (rows.len() / 2) as f64);
        for (place, &[from, to]) in rows.array_windows().enumerate() {
            let weight = (1.0 - ((place as f64 + 0.5) * per_width - 1.0).abs()) * per_width;
            let per_s = weight / (self.time_s[to] - self.time_s[from]);
            let [from_a, to_a] = [self.amps[from], self.amps[to]];
            means.volts += weight * self.volts[from];
            means.rise_v += weight * (self.volts[from] - self.volts[from.saturating_sub(1)]);
            means.amps += weight * (from_a + to_a) / 2.0;
            means.amps_per_s += per_s * (to_a - from_a);
            means.speed += per_s * (self.positions[to] - self.positions[from]);
            // The sign's mean, for a current that changes evenly.
            means.way +=
                weight * (from_a + to_a) / (from_a.abs() + to_a.abs()).max(f64::MIN_POSITIVE);
        }
        means
    }
}

/// Neighbouring triangles overlap and share a quarter of their noise, which a regression does not know.
fn regress_means<const N: usize>(
    rows: impl Iterator<Item = ([f64; N], f64)>,
) -> Result<[Estimate; N], Error> {
    let rows = Vec::from_iter(rows);
    let widened = |factor: Estimate| {
        let (value, sd) = factor.value().zip(factor.sd()).unwrap_or((f64::NAN, 0.0));
        let dof = (rows.len() - N) as f64;
        Estimate::new(value).with(Contribution::normal("scatter", sd * 1.5_f64.sqrt(), dof))
    };
    regress(&rows).map(|factors| factors.map(widened))
}

/// Gives K and R, beside a known drop. The constant term takes up the current sensor's zero.
fn fit_plain(means: &[Means], drop_v: f64) -> Result<[Estimate; 2], Error> {
    let rows = means.iter().map(|it| ([it.speed, it.amps, 1.0], it.volts - drop_v * it.way));
    regress_means(rows).map(|[per_amp, ohm, _]| [per_amp, ohm])
}

/// From the means whose current is clear of zero. If it has one sign, the drop is part of the constant.
fn fit_with_drop(means: &[Means]) -> Result<[Estimate; 2], Error> {
    let mut sizes_a = Vec::from_iter(means.iter().map(|it| it.amps.abs()));
    sizes_a.sort_by(f64::total_cmp);
    let least_a = FLOWING_SHARE * sizes_a.get(sizes_a.len() * 9 / 10).unwrap_or(&0.0);
    let clear = Vec::from_iter(means.iter().copied().filter(|it| it.amps.abs() > least_a));
    let means = if clear.len() < LEAST_MEANS { means } else { &clear };
    let rows = means.iter().map(|it| ([it.speed, it.amps, it.amps_per_s, 1.0, it.way], it.volts));
    let with_term = regress_means(rows).map(|[per_amp, ohm, ..]| [per_amp, ohm]);
    with_term.or_else(|_| fit_plain(means, 0.0))
}

/// What is left of the encoder's steps bends means of another width by another amount.
fn of_steps(own: Option<&Estimate>, other: Option<&Estimate>) -> Contribution {
    let values = own.and_then(Estimate::value).zip(other.and_then(Estimate::value));
    let apart = values.map_or(0.0, |(own, other)| own - other);
    Contribution::normal("the encoder's steps", apart, f64::INFINITY)
}

fn of_drop(sd: f64) -> Contribution {
    Contribution::normal("the drop", sd, f64::INFINITY)
}

fn rms(means: &[Means], of: impl Fn(&Means) -> f64) -> f64 {
    (means.iter().map(|it| of(it) * of(it)).sum::<f64>() / means.len() as f64).sqrt()
}
