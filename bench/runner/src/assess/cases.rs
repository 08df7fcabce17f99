//! Holds a limit for each axis, sign and repeat that a measurement sums up.

use twinbench_analysis::Estimate;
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

/// The same for repeats, which should also agree, or the step is in doubt.
///
/// A repeat may differ from their median by their scatter, by `noise_sd` where they are too few to
/// show one, and in any case by `harmless`. Both are in the measurement's unit.
pub fn hold_repeats(
    step: &mut Step,
    name: &str,
    repeats: &[(String, Estimate)],
    noise_sd: f64,
    harmless: f64,
) {
    hold_each(step, name, repeats.iter().map(|(name, estimate)| (name.clone(), estimate)));
    let values: Vec<(&str, f64)> = repeats
        .iter()
        .filter_map(|(name, estimate)| Some((name.as_str(), estimate.value()?)))
        .collect();
    let Some(usual) = median(values.iter().map(|(_, value)| *value)) else { return };
    // From neighbours, so that a change in the middle of the step does not pass for scatter.
    let jumps = values.windows(2).map(|pair| (pair[1].1 - pair[0].1).abs());
    let scatter_sd = median(jumps).filter(|_| values.len() > 3).unwrap_or(0.0)
        / (MEDIAN_DEVIATION * std::f64::consts::SQRT_2);
    let allowed = (DISAGREEING_SDS * scatter_sd.max(noise_sd)).max(harmless);
    let odd: Vec<_> = values.iter().filter(|(_, value)| (value - usual).abs() > allowed).collect();
    let Some((first, value)) = odd.first() else { return };
    let others = match odd.len() {
        1 => String::new(),
        count => format!(", and {} more differ too", count - 1),
    };
    let unit = step.measurement(name).map_or("", |measurement| &measurement.unit);
    let message = format!(
        "{name} is {} {unit} in {first} and usually {} {unit}{others}; something changed during the step, so look for a loose contact or a slipping part, and run it again",
        significant(*value, 4),
        significant(usual, 4),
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

    fn doubts(values: &[f64], noise_sd: f64, harmless: f64) -> Vec<String> {
        let mut step = Step::default();
        step.measurements.push(Measurement::new("resistance", "ohm"));
        let repeats = values.iter().zip(1..);
        let repeats = repeats.map(|(value, k)| (format!("repeat {k}"), Estimate::new(*value)));
        hold_repeats(&mut step, "resistance", &Vec::from_iter(repeats), noise_sd, harmless);
        step.warnings.into_iter().map(|warning| warning.message).collect()
    }

    #[test]
    fn a_change_in_mid_step_is_named_and_scatter_is_not() {
        let changed = doubts(&[2.01, 1.99, 2.0, 3.0, 3.01, 2.99], 0.0, 0.0);
        assert!(changed[0].contains("in repeat 4") && changed[0].contains("2 more"), "{changed:?}");
        assert_eq!(doubts(&[2.3, 1.8, 2.1, 1.7, 2.2, 1.9], 0.0, 0.0), [""; 0]);
    }

    #[test]
    fn two_repeats_are_held_against_their_noise() {
        assert_eq!(doubts(&[2.0, 2.5], 0.01, 0.1).len(), 1);
        assert_eq!(doubts(&[2.0, 2.5], 0.1, 0.1).len(), 0);
        assert_eq!(doubts(&[2.0, 2.05], 0.001, 0.1).len(), 0);
    }
}
