//! Holds a limit for each axis, sign and repeat that a measurement sums up.

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_results::{Case, Diagnosis, Step, significant};

/// A repeat disagrees when it is this many standard deviations from the median.
const DISAGREEING_SDS: f64 = 6.0;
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

/// For repeats that are each a noisy estimate of one constant. The limits hold for those that stand
/// out from that noise, and the step is in doubt if one does so by more than `harmless`.
pub fn hold_outliers(step: &mut Step, name: &str, repeats: &[(String, Estimate)], harmless: f64) {
    let Some(spread) = Spread::of(repeats) else { return };
    let stands_out = |(_, estimate): &&(String, Estimate)| {
        let scatter = estimate.budget().iter().find(|line| line.name == "scatter");
        let noise_sd = scatter.map_or(0.0, |line| line.sd).max(spread.scatter_sd);
        spread.distance(estimate) > DISAGREEING_SDS * noise_sd
    };
    let mut odd: Vec<_> = repeats.iter().filter(stands_out).collect();
    if !odd.is_empty() {
        // The measurement is a mean of both kinds, so it does not stand for the usual repeats either.
        let usual = repeats.iter().filter(|(_, it)| it.value() == Some(spread.usual)).take(1);
        let held = odd.iter().copied().chain(usual);
        hold_each(step, name, held.map(|(name, estimate)| (name.clone(), estimate)));
    }
    odd.retain(|(_, estimate)| spread.distance(estimate) > harmless);
    doubt(step, name, &odd, spread.usual);
}

/// The same for repeats that are known by their share above some measurements, with `harmless` a
/// share too. Only the first of the measurements raises a doubt.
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
        let repeats = shares.iter().map(|(repeat, share)| {
            (repeat.clone(), share.shifted(1.0).scaled(value).with(whole()))
        });
        let harmless = if place == 0 { harmless * value.abs() } else { f64::INFINITY };
        hold_outliers(step, name, &Vec::from_iter(repeats), harmless);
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
        let jumps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let usual_jump = median(jumps).filter(|_| values.len() > 3).unwrap_or(0.0);
        Some(Self {
            usual: median(values.iter().copied())?,
            scatter_sd: usual_jump / (MEDIAN_DEVIATION * std::f64::consts::SQRT_2),
        })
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
        "{name} is {} {unit} in {first}{others}, and otherwise {} {unit}; something changed during the step, so look for a loose contact or a slipping part, and run it again",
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
