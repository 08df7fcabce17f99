//! Cp, Cpk, Pp and Ppk, and Shewhart's chart.

use crate::Error;
use crate::error::{check_count, check_numbers, require};
use crate::stats::{mean, range, square, variance};
use crate::uncertainty::normal_cdf;

/// With fewer, an index is known to no better than half of itself.
const FEWEST_VALUES: usize = 10;
const Z_95: f64 = 1.959_964;
/// Moving ranges overlap, so each is worth only this much of a degree of freedom.
const MOVING_RANGE_DOF: f64 = 0.62;

/// A process's spread against its limits.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Capability {
    /// The mean of all values.
    pub centre: f64,
    /// The standard deviation from the ranges within groups, or from moving ranges.
    pub within_sd: f64,
    /// That of all values.
    pub overall_sd: f64,
    /// The width of the limits in six `within_sd`. It needs both limits.
    pub cp: Option<Index>,
    /// The distance to the nearer limit in three `within_sd`.
    pub cpk: Option<Index>,
    /// As `cp`, by `overall_sd`.
    pub pp: Option<Index>,
    /// As `cpk`, by `overall_sd`.
    pub ppk: Option<Index>,
    /// One for each group.
    pub chart: Vec<ChartPoint>,
}

/// An index of capability, if the values are normal.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Index {
    /// Its estimate.
    pub value: f64,
    /// Its 95 % interval.
    pub interval: [f64; 2],
}

/// One group on the control chart.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ChartPoint {
    /// The group's mean.
    pub mean: f64,
    /// Three standard errors either side of the centre.
    pub limits: [f64; 2],
}

impl ChartPoint {
    /// Whether it is beyond its limits.
    pub fn is_out_of_control(&self) -> bool {
        !(self.limits[0]..=self.limits[1]).contains(&self.mean)
    }
}

/// d₂, the mean range of so many standard normal values, to the three decimals of the usual tables.
fn mean_range(count: usize) -> f64 {
    const STEP: f64 = 0.05;
    let inside = |k: i32| {
        let below = normal_cdf(f64::from(k) * STEP);
        1.0 - libm::pow(below, count as f64) - libm::pow(1.0 - below, count as f64)
    };
    (1e3 * STEP * (-160..=160).map(inside).sum::<f64>()).round() / 1e3
}

/// The root of χ² over its degrees of freedom, `z` deviations out, by Wilson and Hilferty.
fn spread_factor(dof: f64, z: f64) -> f64 {
    let variance = 2.0 / (9.0 * dof);
    (1.0 - variance + z * variance.sqrt()).max(0.0).powi(3).sqrt()
}

/// `groups` are in the order of their making. If each has one value, moving ranges give the spread.
///
/// # Errors
///
/// Refuses unusable numbers, fewer than ten, values that never differ, and limits in the wrong order.
pub fn capability(groups: &[&[f64]], [min, max]: [Option<f64>; 2]) -> Result<Capability, Error> {
    let values = groups.concat();
    check_numbers("value", values.iter().copied())?;
    check_numbers("limit", min.into_iter().chain(max))?;
    check_count("values", values.len(), FEWEST_VALUES)?;
    require(
        min.zip(max).is_none_or(|(min, max)| min < max),
        "the lower limit",
        "below the upper one",
    )?;
    let (count, centre, overall_sd) =
        (values.len() as f64, mean(values.iter().copied()), variance(&values).sqrt());
    let (within_sd, within_dof) = if groups.iter().all(|group| group.len() < 2) {
        let moving = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        (mean(moving) / mean_range(2), MOVING_RANGE_DOF * (count - 1.0))
    } else {
        let mut by_size = Vec::from_iter(groups.iter().filter(|group| group.len() > 1));
        by_size.sort_by_key(|group| group.len());
        let sds = by_size.chunk_by(|a, b| a.len() == b.len()).flat_map(|alike| {
            let expected = mean_range(alike[0].len());
            alike.iter().map(move |group| range(group.iter().copied()) / expected)
        });
        (mean(sds), count - 1.0)
    };
    require(within_sd > 0.0, "the values' spread", "more than zero; read them more finely")?;

    let width = |sd: f64, dof: f64| {
        let value = (max? - min?) / (6.0 * sd);
        Some(Index { value, interval: [-Z_95, Z_95].map(|z| value * spread_factor(dof, z)) })
    };
    let margin = |sd: f64, dof: f64| {
        let distances = [min.map(|min| centre - min), max.map(|max| max - centre)];
        let value = distances.into_iter().flatten().reduce(f64::min)? / (3.0 * sd);
        // Bissell's approximation.
        let error = (1.0 / (9.0 * count) + square(value) / (2.0 * dof)).sqrt();
        Some(Index { value, interval: [-Z_95, Z_95].map(|z| value + z * error) })
    };
    let point = |group: &&[f64]| ChartPoint {
        mean: mean(group.iter().copied()),
        limits: [-3.0, 3.0].map(|sds| centre + sds * within_sd / (group.len() as f64).sqrt()),
    };
    Ok(Capability {
        centre,
        within_sd,
        overall_sd,
        cp: width(within_sd, within_dof),
        cpk: margin(within_sd, within_dof),
        pp: width(overall_sd, count - 1.0),
        ppk: margin(overall_sd, count - 1.0),
        chart: groups.iter().filter(|group| !group.is_empty()).map(point).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The NIST/SEMATECH e-Handbook of Statistical Methods, 6.3.2.2.
    #[test]
    fn the_handbooks_chart_of_single_values() {
        let values = [49.6, 47.6, 49.9, 51.3, 47.8, 51.2, 52.6, 52.4, 53.6, 52.1];
        let found = capability(&Vec::from_iter(values.chunks(1)), [None, Some(60.0)]).unwrap();
        let [low, high] = found.chart[0].limits;
        assert!((low - 45.8159).abs() < 2e-4 && (high - 55.8041).abs() < 2e-4);
        assert_eq!(found.cp, None);
        assert!((found.cpk.unwrap().value - (60.0 - 50.81) / (55.8041 - 50.81)).abs() < 1e-4);
    }

    #[test]
    fn mean_ranges_are_those_of_the_tables() {
        assert_eq!([2, 5, 10, 25].map(mean_range), [1.128, 2.326, 3.078, 3.931]);
    }
}
