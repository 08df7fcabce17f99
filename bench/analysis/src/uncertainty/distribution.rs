//! Student's distribution, and its convolution with rectangles.
//!
//! The statistics crates call `std` for logarithms, whose last bit differs between processors.

use crate::stats::{bisect, square};

/// Beyond this, Student's distribution is normal to five digits.
const NORMAL_DOF: f64 = 1e6;
/// Cells in the table of the convolved distribution.
const CELLS: usize = 1024;

pub(crate) fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2)
}

fn student_cdf(t: f64, dof: f64) -> f64 {
    if dof >= NORMAL_DOF {
        return normal_cdf(t);
    }
    let tail = 0.5 * incomplete_beta(0.5 * dof, 0.5, dof / (dof + square(t)));
    if t > 0.0 { 1.0 - tail } else { tail }
}

/// The chance that two independent results of one quantity lie `gap` or more apart.
///
/// Each result is given as its standard uncertainty and its 95 % half-width. Their ratio tells its
/// degrees of freedom, which are combined by the Welch–Satterthwaite formula.
pub fn chance_of_gap(gap: f64, results: [[f64; 2]; 2]) -> f64 {
    let variance: f64 = results.iter().map(|[sd, _]| square(*sd)).sum();
    if variance == 0.0 {
        return if gap == 0.0 { 1.0 } else { 0.0 };
    }
    let share_per_dof = |[sd, half_width]: [f64; 2]| {
        let covers = |ln_dof: f64| student_cdf(half_width / sd, libm::exp(ln_dof)) >= 0.975;
        square(square(sd) / variance) / libm::exp(bisect(0.0, libm::log(NORMAL_DOF), covers))
    };
    let per_dof: f64 = results.into_iter().filter(|[sd, _]| *sd > 0.0).map(share_per_dof).sum();
    2.0 * student_cdf(-gap.abs() / variance.sqrt(), 1.0 / per_dof)
}

/// The chance of a ratio of two variances as large as this, if both are estimates of one.
pub(crate) fn chance_of_ratio(ratio: f64, [above, below]: [f64; 2]) -> f64 {
    incomplete_beta(0.5 * below, 0.5 * above, below / (below + above * ratio))
}

/// The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22).
fn incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    if x <= 0.0 || x >= 1.0 {
        return x;
    }
    // The fraction converges quickly only on one side of the mean.
    let mirrored = x > (a + 1.0) / (a + b + 2.0);
    let (a, b, x) = if mirrored { (b, a, 1.0 - x) } else { (a, b, x) };
    let (mut fraction, mut upper, mut lower) = (1.0, 1.0, 0.0);
    for term in 1..2000 {
        let m = f64::from(term / 2);
        let d = if term % 2 == 0 {
            m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m))
        } else {
            -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0))
        };
        lower = 1.0 / (1.0 + d * lower);
        upper = 1.0 + d / upper;
        fraction *= upper * lower;
        if term % 2 == 1 && (upper * lower - 1.0).abs() < 1e-13 {
            break;
        }
    }
    let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    let value = libm::exp(a * libm::log(x) + b * libm::log1p(-x) - ln_beta) / (a * fraction);
    if mirrored { 1.0 - value } else { value }
}

/// The 95 % half-width of `scale`·t(`dof`) plus one uniform error for each tolerance.
pub(super) fn half_width_95(scale: f64, dof: f64, tolerances: &[f64]) -> f64 {
    let student = scale * bisect(1.9, 12.8, |t| student_cdf(t, dof) >= 0.975);
    let worst: f64 = tolerances.iter().sum();
    // The table's cells would underflow.
    if worst < 1e-290 {
        return student + worst;
    }
    // The answer is below `student + worst`, and smoothing looks up to `worst` further.
    let cell = (student + 2.0 * worst) / (CELLS / 2 - 2) as f64;
    let centre = (CELLS / 2) as f64;
    let mut cdf = vec![0.5; CELLS + 1];
    let mut above = 0.5;
    // It is above `student`, so no cell more than `worst` below that bears on it.
    let first = (((student - worst) / cell) as usize).saturating_sub(tolerances.len() + 3).max(1);
    for k in first..=CELLS / 2 {
        let is_whole = scale <= 0.0 || above > 1.0 - 1e-12;
        above = if is_whole { 1.0 } else { student_cdf(k as f64 * cell / scale, dof) };
        (cdf[CELLS / 2 + k], cdf[CELLS / 2 - k]) = (above, 1.0 - above);
    }
    for tolerance in tolerances {
        cdf = smoothed(&cdf, tolerance / cell);
    }
    let k = cdf.iter().position(|&p| p >= 0.975).unwrap_or(CELLS).max(1);
    (k as f64 - centre - (cdf[k] - 0.975) / (cdf[k] - cdf[k - 1])) * cell
}

/// The moving average over ±`reach` cells, which adds a uniform error to a distribution.
fn smoothed(cdf: &[f64], reach: f64) -> Vec<f64> {
    if reach < 1e-3 {
        return cdf.to_vec();
    }
    let mut area = vec![0.0; cdf.len()];
    for k in 1..cdf.len() {
        area[k] = area[k - 1] + 0.5 * (cdf[k - 1] + cdf[k]);
    }
    let area_to = |x: f64| {
        let inside = x.clamp(0.0, CELLS as f64);
        let k = (inside as usize).min(CELLS - 1);
        let part = inside - k as f64;
        let height = cdf[k] + part * (cdf[k + 1] - cdf[k]);
        area[k] + 0.5 * part * (cdf[k] + height) + (x - inside) * height
    };
    let average = |x: f64| (area_to(x + reach) - area_to(x - reach)) / (2.0 * reach);
    (0..cdf.len()).map(|k| average(k as f64)).collect()
}
