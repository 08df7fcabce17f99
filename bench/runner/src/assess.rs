//! Turns the analysis's findings into measurements and plots, for procedures and logs alike.

pub mod gauge;
pub mod motion;
pub mod motor;

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Shape;
use twinbench_results::{BudgetLine, Measurement, Step};

/// A measurement's name and unit.
pub type Measurand = (&'static str, &'static str);

pub fn measure<const N: usize>(
    step: &mut Step,
    measurands: [(&str, &str); N],
    estimates: [&Estimate; N],
) {
    for ((name, unit), estimate) in measurands.into_iter().zip(estimates) {
        let mut measurement = Measurement::new(name, unit);
        (measurement.value, measurement.sd) = (estimate.value(), estimate.sd());
        measurement.uncertainty = estimate.half_width_95();
        measurement.note = estimate.note().map(str::to_owned);
        for line in estimate.budget() {
            let distribution =
                if line.shape == Shape::Rectangular { "rectangular" } else { "normal" };
            measurement.budget.push(BudgetLine::new(&line.name, line.sd, distribution));
        }
        step.measurements.push(measurement);
    }
}
