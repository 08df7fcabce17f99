//! Finds the rows of a recording that cannot be believed.

use crate::stats::{extent, middle_of_five, peak, quantile, range, resolution, white_noise};

/// The most rows that are in order of time, or `None` if all are.
pub(super) fn rows_in_order(time_s: &[f64]) -> Option<Vec<usize>> {
    if time_s.windows(2).all(|pair| pair[0] < pair[1]) {
        return None;
    }
    // The longest increasing subsequence: `ends[n]` is the earliest end of one of n + 1 rows.
    let mut ends: Vec<usize> = Vec::new();
    let mut before = vec![None; time_s.len()];
    for (row, &time) in time_s.iter().enumerate() {
        let length = match ends.last() {
            Some(&last) if time_s[last] < time => ends.len(),
            _ => ends.partition_point(|&end| time_s[end] < time),
        };
        before[row] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            // Of two equal stamps, the second is the stale one.
            Some(end) if time_s[*end] == time => {}
            Some(end) => *end = row,
            None => ends.push(row),
        }
    }
    let mut rows: Vec<usize> = std::iter::successors(ends.pop(), |&row| before[row]).collect();
    rows.reverse();
    Some(rows)
}

/// Σ (input − centre)·signal, with glitches clipped. Power flows into a motor, so the sum should be positive.
pub(super) fn agreement(input: &[f64], centre: f64, signal: &[f64]) -> f64 {
    let stride = (signal.len() / 500) | 1;
    let mut sizes: Vec<f64> = signal.iter().step_by(stride).map(|x| x.abs()).collect();
    sizes.retain(|&size| size > 0.0);
    let clip = if sizes.is_empty() { f64::INFINITY } else { 10.0 * quantile(&mut sizes, 0.9) };
    input.iter().zip(signal).map(|(u, x)| (u - centre) * x.clamp(-clip, clip)).sum()
}

/// Rows that leave their neighbours for one or two samples, with no step of the input to explain it.
///
/// `quantum` is the signal's resolution. There must be at least five rows. A fast motor's
/// inrush is over within two samples, so a signal that `surges` may jump by any amount after a step.
pub(super) fn glitches(
    signal: &[f64],
    input: &[f64],
    noise: f64,
    quantum: f64,
    surges: bool,
) -> Vec<usize> {
    let middle = |row: usize| {
        let first = row.saturating_sub(2).min(signal.len() - 5);
        middle_of_five(std::array::from_fn(|k| signal[first + k]))
    };
    let floor = (8.0 * noise).max(2.5 * quantum);
    // A glitch is always near a sharp change, and few rows are.
    let near_a_jump = |&row: &usize| {
        let near = [row.saturating_sub(2), (row + 2).min(signal.len() - 1)];
        near.iter().any(|&other| (signal[row] - signal[other]).abs() > 0.5 * floor)
    };
    let mut suspects: Vec<usize> = (0..signal.len()).filter(near_a_jump).collect();
    suspects.retain(|&row| (signal[row] - middle(row)[1]).abs() > floor);
    if suspects.is_empty() {
        return suspects;
    }
    let span = range((0..signal.len()).map(|row| middle(row)[1]));
    let input_step = 0.1 * peak(input.iter().copied());
    suspects.retain(|&row| {
        let [low, median, high] = middle(row);
        let jump = signal[row] - median;
        let isolated = jump.abs() > (0.02 * span).max(5.0 * (high - low));
        // At the ends the window is lopsided, so a steep slope also leaves its median.
        let inside = (2..signal.len() - 2).contains(&row);
        let stepped = (row.saturating_sub(6)..row).any(|k| {
            let before = if k == 0 { 0.0 } else { input[k - 1] };
            (input[k] - before) * jump.signum() > input_step
        });
        let explained = stepped && (surges || jump.abs() < 5.0 * span);
        let from_rest = row < 2 && signal[row].abs() < median.abs();
        (isolated || inside && jump.abs() > 0.2 * span) && !explained && !from_rest
    });
    suspects
}

/// Rows where a signal that is otherwise noisy stands still at its highest or lowest value.
pub(super) fn saturated(signal: &[f64]) -> Vec<usize> {
    /// Noise hardly ever repeats an extreme this often.
    const SHORTEST: usize = 6;
    let (low, high) = extent(signal.iter().copied());
    let clips = |limit: f64| {
        let mut runs = signal.split(|&x| x != limit);
        limit.abs() > 0.2 * (high - low) && runs.any(|run| run.len() >= SHORTEST)
    };
    let limits: Vec<f64> = [low, high].into_iter().filter(|&limit| clips(limit)).collect();
    if limits.is_empty() {
        return Vec::new();
    }
    // A noiseless or coarsely quantised signal also stands still, when it has settled.
    let moves = |x: &f64| !limits.contains(x) && *x != 0.0 && !x.is_nan();
    let rest: Vec<f64> = signal.iter().copied().filter(moves).collect();
    let bends: Vec<f64> = rest.windows(3).map(|w| w[0] - 2.0 * w[1] + w[2]).collect();
    let zigzags = bends.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count();
    let noise = white_noise(&rest);
    let dithered = noise > 0.7 * resolution(&rest) && noise > 1e-6 * (high - low);
    if rest.len() < 20 || 3 * zigzags < rest.len() || !dithered {
        return Vec::new();
    }
    (0..signal.len()).filter(|&row| limits.contains(&signal[row])).collect()
}
