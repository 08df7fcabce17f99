//! Turns the analysis's findings into measurements and plots, for procedures and logs alike.

mod cases;
pub mod certificate;
pub mod gauge;
pub mod motion;
pub mod motor;
pub mod quality;

pub use cases::{compare_repeats, doubt_outliers, hold_departures, hold_each};
use twinbench_analysis::success::success_rate;
use twinbench_analysis::uncertainty::{Contribution, Shape};
use twinbench_analysis::{Error, Estimate};
pub use twinbench_results::counted;
use twinbench_results::{BudgetLine, Measurement, Step};

/// A measurement's name and unit.
pub type Measurand = (&'static str, &'static str);

pub fn measure_success(step: &mut Step, successes: usize, trials: usize) -> Result<(), Error> {
    let found = success_rate(successes as u32, trials as u32)?;
    let [low, high] = found.interval_95.map(|share| 100.0 * share);
    let note = format!("{successes} of {trials}; the 95 % interval is {low:.2} to {high:.2} %");
    measure(step, [("success_rate", "%")], [&found.rate.scaled(100.0).with_note(note)]);
    step.measurements.last_mut().into_iter().for_each(|rate| rate.interval = Some([low, high]));
    Ok(())
}

/// Adds measurements to a step, each with its uncertainty and its budget.
pub fn measure<const N: usize>(
    step: &mut Step,
    measurands: [(&str, &str); N],
    estimates: [&Estimate; N],
) {
    let each = measurands.into_iter().zip(estimates);
    step.measurements
        .extend(each.map(|((name, unit), estimate)| measurement_of(name, unit, estimate)));
}

pub fn measurement_of(name: &str, unit: &str, estimate: &Estimate) -> Measurement {
    let mut measurement = Measurement::new(name, unit);
    measurement.value = estimate.value();
    measurement.note = estimate.note().map(str::to_owned);
    // With no budget, a note says why the uncertainty is unknown, which is not the same as zero.
    if !estimate.budget().is_empty() || measurement.note.is_none() {
        measurement.sd = estimate.sd();
        measurement.uncertainty = estimate.half_width_95();
    }
    measurement.budget = estimate.budget().iter().map(budget_line).collect();
    measurement
}

const RECTANGULAR: &str = "rectangular";

fn budget_line(contribution: &Contribution) -> BudgetLine {
    let (distribution, dof) = match contribution.shape {
        Shape::Normal { dof } => ("normal", Some(dof).filter(|dof| dof.is_finite())),
        _ => (RECTANGULAR, None),
    };
    let mut line = BudgetLine::new(&contribution.name, contribution.sd, distribution);
    line.dof = dof;
    line.shared = contribution.shared.clone();
    line.sign = Some(contribution.sign).filter(|sign| *sign != 0);
    line
}

/// A stored line as a part of an estimate again.
pub fn contribution_of(line: &BudgetLine) -> Contribution {
    let mut contribution =
        Contribution::normal(&line.source, line.sd, line.dof.unwrap_or(f64::INFINITY));
    if line.distribution == RECTANGULAR {
        contribution.shape = Shape::Rectangular;
    }
    contribution.shared = line.shared.clone();
    contribution.sign = line.sign.unwrap_or(0).signum();
    contribution
}
