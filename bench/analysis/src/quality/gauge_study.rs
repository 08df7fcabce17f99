//! Gauge repeatability and reproducibility, by a crossed analysis of variance.

use crate::error::{check_count, check_numbers, require};
use crate::stats::{mean, square};
use crate::uncertainty::{Contribution, chance_of_ratio};
use crate::{Error, Estimate};

/// An interaction with a larger chance than this is taken for repeatability, as AIAG's manual does.
const POOLING_CHANCE: f64 = 0.25;
/// The manual's √2.
const CATEGORY_FACTOR: f64 = 1.41;
const SOURCES: [&str; 4] = ["parts", "operators", "interaction", "repeats"];

/// One line of the analysis of variance.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// `parts`, `operators`, `interaction` or `repeats`.
    pub name: &'static str,
    /// Its sum of squares.
    pub squares: f64,
    /// Its degrees of freedom.
    pub dof: f64,
}

/// What a gauge study finds. The estimates are in % of the study's standard deviation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GaugeStudy {
    /// The analysis of variance.
    pub sources: [Source; 4],
    /// The chance of so large an interaction of parts and operators, if there is none.
    pub interaction_chance: f64,
    /// Whether it was therefore counted as repeatability.
    pub is_pooled: bool,
    /// Of one operator with one part.
    pub repeatability: Estimate,
    /// Between operators, with the interaction.
    pub reproducibility: Estimate,
    /// Both together.
    pub gauge_rr: Estimate,
    /// Between parts.
    pub parts: Estimate,
    /// The standard deviation behind `gauge_rr`, in the unit of the values.
    pub gauge_sd: f64,
    /// How many classes of parts the gauge tells apart, unless it has no scatter at all.
    pub distinct_categories: Option<f64>,
}

/// `trials[part][operator]` are that operator's readings of that part.
///
/// # Errors
///
/// Refuses unusable numbers, values that never differ, fewer than two parts, operators or trials,
/// and a study in which not every operator has read every part equally often.
pub fn gauge_study(trials: &[Vec<Vec<f64>>]) -> Result<GaugeStudy, Error> {
    let cells = || trials.iter().flatten();
    check_numbers("value", cells().flatten().copied())?;
    check_count("parts", trials.len(), 2)?;
    check_count("operators", trials[0].len(), 2)?;
    let sizes = [trials.len(), trials[0].len(), trials[0][0].len()];
    let is_balanced =
        trials.iter().all(|it| it.len() == sizes[1]) && cells().all(|it| it.len() == sizes[2]);
    require(is_balanced, "every part", "read equally often by every operator")?;
    check_count("trials", sizes[2], 2)?;
    let [parts, operators, repeats] = sizes.map(|size| size as f64);

    let cell_means = Vec::from_iter(
        trials.iter().map(|part| Vec::from_iter(part.iter().map(|it| mean(it.iter().copied())))),
    );
    let centre = mean(cell_means.iter().flatten().copied());
    let of_parts =
        Vec::from_iter(cell_means.iter().map(|part| mean(part.iter().copied()) - centre));
    let of_operators =
        Vec::from_iter((0..sizes[1]).map(|k| mean(cell_means.iter().map(|part| part[k])) - centre));
    let interactions = cell_means.iter().zip(&of_parts).flat_map(|(means, part)| {
        means.iter().zip(&of_operators).map(move |(mean, operator)| mean - centre - part - operator)
    });
    let errors = cells()
        .zip(cell_means.iter().flatten())
        .flat_map(|(cell, mean)| cell.iter().map(move |it| it - mean));
    let squares = [
        operators * repeats * of_parts.iter().copied().map(square).sum::<f64>(),
        parts * repeats * of_operators.iter().copied().map(square).sum::<f64>(),
        repeats * interactions.map(square).sum::<f64>(),
        errors.map(square).sum(),
    ];
    if squares.iter().sum::<f64>() == 0.0 {
        return Err(Error::Constant { column: "value" });
    }
    let dofs = [
        parts - 1.0,
        operators - 1.0,
        (parts - 1.0) * (operators - 1.0),
        parts * operators * (repeats - 1.0),
    ];
    let mean_squares: [f64; 4] = std::array::from_fn(|k| squares[k] / dofs[k]);
    let ratio = mean_squares[2] / mean_squares[3];
    let interaction_chance =
        if ratio.is_nan() { 1.0 } else { chance_of_ratio(ratio, [dofs[2], dofs[3]]) };
    let is_pooled = interaction_chance > POOLING_CHANCE;

    // Of repeatability, reproducibility, both, and the parts.
    let variances = |[part, operator, interaction, error]: [f64; 4]| {
        let pooled = (interaction * dofs[2] + error * dofs[3]) / (dofs[2] + dofs[3]);
        let [interaction, error] = if is_pooled { [pooled; 2] } else { [interaction, error] };
        let between = ((operator - interaction) / (parts * repeats)).max(0.0)
            + ((interaction - error) / repeats).max(0.0);
        [error, between, error + between, ((part - interaction) / (operators * repeats)).max(0.0)]
    };
    let percents = |mean_squares: [f64; 4]| {
        let variances = variances(mean_squares);
        variances.map(|variance| 100.0 * (variance / (variances[2] + variances[3])).sqrt())
    };
    // Each mean square is moved by its standard deviation, which in its logarithm is √(2/ν).
    let estimate = |figure: usize| {
        (0..4).fold(Estimate::new(percents(mean_squares)[figure]), |estimate, source| {
            let [less, more] = [-1.0, 1.0].map(|way| {
                let mut moved = mean_squares;
                moved[source] *= libm::exp(way * (2.0 / dofs[source]).sqrt());
                percents(moved)[figure]
            });
            estimate.with(Contribution::normal(SOURCES[source], (more - less) / 2.0, f64::INFINITY))
        })
    };
    let [.., gauge_variance, part_variance] = variances(mean_squares);
    let categories = (CATEGORY_FACTOR * (part_variance / gauge_variance).sqrt()).floor().max(1.0);
    Ok(GaugeStudy {
        sources: std::array::from_fn(|k| Source {
            name: SOURCES[k],
            squares: squares[k],
            dof: dofs[k],
        }),
        interaction_chance,
        is_pooled,
        repeatability: estimate(0),
        reproducibility: estimate(1),
        gauge_rr: estimate(2),
        parts: estimate(3),
        gauge_sd: gauge_variance.sqrt(),
        distinct_categories: Some(categories).filter(|it| it.is_finite()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parts at ±10, operators at ±3, an interaction of ±2 and repeats of ±1 give mean squares of
    /// 800, 72, 32 and 2. The variances are then 192, 10, 15 and 2.
    #[test]
    fn an_interaction_counts_as_reproducibility() {
        let cell = |part: f64, operator: f64| {
            let mean = 10.0 * part + 3.0 * operator + 2.0 * part * operator;
            vec![mean - 1.0, mean + 1.0]
        };
        let trials = [-1.0, 1.0].map(|part| vec![cell(part, -1.0), cell(part, 1.0)]);
        let found = gauge_study(&trials).unwrap();
        let percent = |variance: f64| 100.0 * (variance / 219.0).sqrt();
        assert!(!found.is_pooled && (found.interaction_chance - 0.01613).abs() < 1e-5);
        assert!((found.repeatability.value().unwrap() - percent(2.0)).abs() < 1e-9);
        assert!((found.reproducibility.value().unwrap() - percent(25.0)).abs() < 1e-9);
        assert_eq!(found.distinct_categories, Some(3.0));
    }
}
