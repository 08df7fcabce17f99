//! The lower limit factor in the manner of ASTM E74. This claims no conformity.

use super::polynomial::Polynomial;
use super::runs::{Run, Survey};
use super::{Direction, FittedPoint, Options, deflections};
use crate::Estimate;
use crate::stats::mean;

const DEVIATIONS: f64 = 2.4;
const FEWEST_LOADINGS: usize = 30;

/// The scatter of the rising deflections about a quadratic, or the resolution if that is larger, as
/// a load. With loads of both signs it is the larger of the two.
pub(super) fn lower_limit_factor(
    survey: &Survey<'_>,
    points: &[FittedPoint],
    options: &Options,
) -> Estimate {
    // A jump straight back to the first load is no way down.
    let falls = |run: &Run| run.direction == Direction::Falling && survey.level_span(run) > 1;
    let falling = &Vec::from_iter(survey.runs.iter().map(falls));
    let of_side = |sign: f64| {
        let rising =
            deflections(survey, points, 0.0).enumerate().filter_map(move |(k, deflection)| {
                let FittedPoint { load, run, .. } = points[k];
                let counts = load * sign > 0.0
                    && !survey.unloaded(k)
                    && !run.is_some_and(|run| falling[run]);
                counts.then_some((load, deflection))
            });
        let loadings = rising.clone().count();
        let fit = (loadings > 0).then(|| Polynomial::fit(rising.clone(), options.degree.max(2)))?;
        if fit.terms() < 3 || fit.dof() < 1.0 {
            return None;
        }
        let scatter =
            Estimate::from_sd(fit.residual_variance().sqrt(), fit.dof()).scaled(DEVIATIONS);
        let reading = if scatter.value()? < options.resolution {
            Estimate::new(options.resolution)
        } else {
            scatter
        };
        let factor = reading.scaled(mean(rising.map(|(load, deflection)| load / deflection)).abs());
        Some(if loadings < FEWEST_LOADINGS {
            factor.with_note(format!(
                "from {loadings} loadings, where ASTM E74 asks for {FEWEST_LOADINGS}"
            ))
        } else {
            factor
        })
    };
    let size = |factor: &Estimate| factor.value().unwrap_or(0.0);
    [1.0, -1.0]
        .into_iter()
        .filter_map(of_side)
        .max_by(|a, b| size(a).total_cmp(&size(b)))
        .unwrap_or_else(|| {
            Estimate::undetermined("apply three or more different loads, repeatedly")
        })
}
