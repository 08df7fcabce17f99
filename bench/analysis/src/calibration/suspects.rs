//! Finds the points of a calibration that cannot be taken at their word.

use super::Point;
use super::polynomial::Polynomial;
use crate::stats::{extent, range};

/// The last codes of converters with 10, 12, 16 and 24 bits.
const LAST_CODES: [f64; 8] =
    [1023.0, 4095.0, 32_767.0, -32_768.0, 65_535.0, 8_388_607.0, -8_388_608.0, 16_777_215.0];
/// A suspect is off the others' curve by this many times their own scatter about it,
const SCATTERS: f64 = 10.0;
/// and by this share of all the readings' range.
const LEAST_SHARE: f64 = 0.01;
const MOST_STRAYS: usize = 3;
/// Among more points, none can pull the curve to itself, so the worst has the largest residual.
const MOST_TRIED: usize = 200;

fn curve(points: &[Point], degree: usize, is_kept: impl Fn(usize) -> bool + Copy) -> Polynomial {
    let kept = points.iter().enumerate().filter(move |(index, _)| is_kept(*index));
    Polynomial::fit(kept.map(|(_, point)| (point.load, point.reading)), degree)
}

fn is_off(point: &Point, curve: &Polynomial, span: f64) -> bool {
    let least = (SCATTERS * curve.residual_variance().sqrt()).max(LEAST_SHARE * span);
    curve.residual(point.load, point.reading).abs() > least
}

/// The indices, in order, of points whose reading has stopped at the end of its range.
///
/// That is the highest or the lowest reading, where several loads give it or it is a converter's
/// last code, and the curve through the other points goes elsewhere.
pub fn on_a_rail(points: &[Point], degree: usize) -> Vec<usize> {
    let (low, high) = extent(points.iter().map(|point| point.reading));
    let at = |end: f64| points.iter().filter(move |point| point.reading == end);
    let mut ends = vec![low, high];
    ends.retain(|end| LAST_CODES.contains(end) || range(at(*end).map(|point| point.load)) > 0.0);
    if ends.is_empty() {
        return Vec::new();
    }
    let others = curve(points, degree.min(3), |index| !ends.contains(&points[index].reading));
    ends.retain(|end| others.terms() > 1 && at(*end).any(|it| is_off(it, &others, high - low)));
    (0..points.len()).filter(|index| ends.contains(&points[*index].reading)).collect()
}

/// The indices, in order, of up to three points that are far off the curve through the others.
pub fn strays(points: &[Point], degree: usize) -> Vec<usize> {
    // A bowed gauge is no stray, where there are enough points to tell.
    let degree = degree.clamp(if points.len() > 5 { 2 } else { 1 }, 3);
    let span = range(points.iter().map(|point| point.reading));
    let without = |out: &[usize]| curve(points, degree, |index| !out.contains(&index));
    let (mut suspects, mut found) = (Vec::new(), Vec::new());
    // One stray can hide another, so the search goes on past a point that seems sound.
    for _ in 0..MOST_STRAYS.min(points.len() / 4) {
        let whole = without(&suspects);
        let badness = |index: usize| match points.len() {
            ..=MOST_TRIED => -without(&[&suspects[..], &[index]].concat()).residual_variance(),
            _ => whole.residual(points[index].load, points[index].reading).abs(),
        };
        let rest = (0..points.len()).filter(|index| !suspects.contains(index));
        let worst = rest.map(|index| (badness(index), index)).max_by(|a, b| a.0.total_cmp(&b.0));
        suspects.extend(worst.map(|(_, index)| index));
        let others = without(&suspects);
        let is_stray = |index: &usize| is_off(&points[*index], &others, span);
        if others.dof() >= 2.0 && suspects.iter().all(is_stray) {
            found.clone_from(&suspects);
        }
    }
    found.sort_unstable();
    found
}
