//! Holds a limit for each axis, sign and repeat that a measurement sums up.

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_results::{Case, Diagnosis, Step, significant};

/// A repeat disagrees when it is this many standard deviations from the median.
const DISAGREEING_SDS: f64 = 6.0;
/// From this many on, a limit holds for a noisy repeat by itself, though the step is not doubted.
const STANDING_OUT_SDS: f64 = 3.0;
/// Such a repeat does doubt the step, if it is this many times as far off as is harmless. So large a
/// change spoils the fit, which then overstates the noise.
const GROSS_TIMES: f64 = 5.0;
/// So many times are enough for one that disagrees by its own noise, among too few to show a scatter.
const SURE_TIMES: f64 = 2.0;
/// Repeats are also compared with those up to this many before them.
const MOST_TURNS: usize = 2;
/// The median absolute deviation of normal values, in standard deviations.
const MEDIAN_DEVIATION: f64 = 0.6745;

/// Makes the limits of the measurement called `name` hold for each of these named cases too.
pub fn hold_each<'a>(
    step: &mut Step,
    name: &str,
    cases: impl IntoIterator<Item = (String, &'a Estimate)>,
) {
    let Some(measurement) = step.measurements.iter_mut().find(|it| it.name == name) else { return };
    let case = |(name, estimate): (String, &Estimate)| {
        Case::new(&name, estimate.value(), estimate.half_width_95())
    };
    measurement.cases.extend(cases.into_iter().map(case));
}

/// Doubts the step if a repeat is further from the others than their scatter, and than `harmless`.
pub fn compare_repeats(step: &mut Step, name: &str, repeats: &[(String, Estimate)], harmless: f64) {
    let Some(spread) = Spread::of(repeats) else { return };
    let allowed = (DISAGREEING_SDS * spread.scatter_sd).max(harmless);
    let odd: Vec<_> = repeats.iter().filter(|(_, it)| spread.distance(it) > allowed).collect();
    doubt(step, name, &odd, spread.usual);
}

/// For repeats that are each a noisy estimate of one constant: doubts the step if one stands out
/// from that noise, by more than `harmless`.
pub fn doubt_outliers(step: &mut Step, name: &str, repeats: &[(String, Estimate)], harmless: f64) {
    let Some(spread) = Spread::of(repeats) else { return };
    let is_odd = |(_, it): &&(String, Estimate)| {
        spread.distance(it) > (DISAGREEING_SDS * spread.noise_sd(it)).max(harmless)
    };
    doubt(step, name, &Vec::from_iter(repeats.iter().filter(is_odd)), spread.usual);
}

/// For repeats that are known by their share above some measurements. The limits hold for those
/// that stand out, and one that does so by more than the share `harmless` doubts the step.
pub fn hold_departures(
    step: &mut Step,
    names: &[&str],
    shares: &[(String, Estimate)],
    harmless: f64,
) {
    for (place, name) in names.iter().enumerate() {
        let Some((value, sd)) = step.measurement(name).and_then(|it| it.value.zip(it.sd)) else {
            continue;
        };
        let whole = || Contribution::normal("the whole fit", sd, f64::INFINITY);
        let own = |(repeat, share): &(String, Estimate)| {
            (repeat.clone(), share.shifted(1.0).scaled(value).with(whole()))
        };
        let repeats: Vec<_> = shares.iter().map(own).collect();
        let Some(mut spread) = Spread::of(&repeats) else { continue };
        // A change within one repeat makes two jumps, which among so few would pass for the scatter.
        if repeats.len() <= 5 {
            spread.scatter_sd = 0.0;
        }
        let stands_out =
            |it: &Estimate| spread.distance(it) > STANDING_OUT_SDS * spread.noise_sd(it);
        let odd: Vec<_> = repeats.iter().filter(|(_, it)| stands_out(it)).collect();
        if odd.is_empty() {
            continue;
        }
        // The measurement is a mean of both kinds, so it does not stand for the usual repeats either.
        let usual = repeats.iter().find(|(_, it)| it.value() == Some(spread.usual));
        hold_each(
            step,
            name,
            odd.iter().copied().chain(usual).map(|(name, it)| (name.clone(), it)),
        );
        // The others follow from the first, and would only repeat the doubt.
        if place == 0 {
            let harmless = harmless * value.abs();
            let is_gross = |(_, it): &&(String, Estimate)| {
                let is_sure = spread.distance(it) > DISAGREEING_SDS * spread.noise_sd(it);
                spread.distance(it) > harmless * if is_sure { SURE_TIMES } else { GROSS_TIMES }
            };
            let gross = Vec::from_iter(odd.into_iter().filter(is_gross));
            if gross.is_empty() {
                doubt_outliers(step, name, &repeats, harmless);
            } else {
                doubt(step, name, &gross, spread.usual);
            }
        }
    }
}

/// Where most repeats lie.
struct Spread {
    usual: f64,
    /// Zero if they are too few to show it.
    scatter_sd: f64,
}

impl Spread {
    fn of(repeats: &[(String, Estimate)]) -> Option<Self> {
        let values: Vec<f64> = repeats.iter().filter_map(|(_, it)| it.value()).collect();
        // From neighbours, so that a change in the middle of the step does not pass for scatter.
        let jump =
            |apart: usize| median(values.iter().zip(&values[apart..]).map(|(a, b)| (b - a).abs()));
        // Drives take turns, and the fit's errors differ from one drive to the next.
        let aparts = (1..=MOST_TURNS).filter(|apart| values.len() >= 2 * apart + 2);
        let usual_jump = aparts.filter_map(jump).reduce(f64::min).unwrap_or(0.0);
        Some(Self {
            usual: median(values.iter().copied())?,
            scatter_sd: usual_jump / (MEDIAN_DEVIATION * std::f64::consts::SQRT_2),
        })
    }

    /// Only a repeat's own scatter counts, since all share the instruments' errors.
    fn noise_sd(&self, repeat: &Estimate) -> f64 {
        let scatter = repeat.budget().iter().find(|line| line.name == "scatter");
        scatter.map_or(0.0, |line| line.sd).max(self.scatter_sd)
    }

    fn distance(&self, repeat: &Estimate) -> f64 {
        repeat.value().map_or(0.0, |value| (value - self.usual).abs())
    }
}

fn doubt(step: &mut Step, name: &str, odd: &[&(String, Estimate)], usual: f64) {
    let Some((first, estimate)) = odd.first() else { return };
    let others = match odd.len() {
        1 => String::new(),
        2 => " (1 more differs too)".to_owned(),
        count => format!(" ({} more differ too)", count - 1),
    };
    let unit = step.measurement(name).map_or("", |measurement| &measurement.unit);
    let message = format!(
        "{name} is {} {unit} in {first}{others}, and otherwise {} {unit}; unless another warning explains that, something changed during the step, so look for a loose contact or a slipping part, and run it again",
        significant(estimate.value().unwrap_or(usual), 3),
        significant(usual, 3),
    );
    step.doubt(Diagnosis::new("repeats-disagree", message));
}

/// The lower one, of an even number.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}

#[cfg(test)]
mod tests {
    use twinbench_results::Measurement;

    use super::*;

    fn doubts(values: &[f64], harmless: f64) -> Vec<String> {
        let mut step = Step::default();
        step.measurements.push(Measurement::new("resistance", "ohm"));
        let repeats = values.iter().zip(1..);
        let repeats = repeats.map(|(value, k)| (format!("repeat {k}"), Estimate::new(*value)));
        compare_repeats(&mut step, "resistance", &Vec::from_iter(repeats), harmless);
        step.warnings.into_iter().map(|warning| warning.message).collect()
    }

    #[test]
    fn a_change_in_mid_step_is_named_and_scatter_is_not() {
        let changed = doubts(&[2.01, 1.99, 2.0, 3.0, 3.01, 2.99], 0.0);
        assert!(changed[0].contains("in repeat 4") && changed[0].contains("2 more"), "{changed:?}");
        assert_eq!(doubts(&[2.3, 1.8, 2.1, 1.7, 2.2, 1.9], 0.0), [""; 0]);
    }

    #[test]
    fn two_repeats_show_no_scatter_and_may_differ_by_what_is_harmless() {
        assert_eq!(doubts(&[2.0, 2.5], 0.1).len(), 1);
        assert_eq!(doubts(&[2.0, 2.05], 0.1).len(), 0);
    }
}
