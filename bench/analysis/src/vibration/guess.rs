//! Starting values: for each of a series of decay rates, the frequency that matches best.

use std::f64::consts::TAU;

use crate::stats::{mean, square};

/// A decay is followed for this many time constants.
const TIME_CONSTANTS: f64 = 3.0;
const SHORTEST: usize = 8;

/// Pairs of decay rate and angular frequency. `times` counts mean sample periods from zero.
pub(super) fn candidates(times: &[f64], values: &[f64]) -> Vec<[f64; 2]> {
    let centre = mean(values.iter().copied());
    let even: Vec<f64> =
        (0..times.len()).map(|k| interpolate(times, values, k as f64) - centre).collect();
    let lengths = std::iter::successors(Some(even.len()), |length| Some(length / 2));
    let matched = |length: usize| {
        let decay = TIME_CONSTANTS / length as f64;
        // Padding puts the bins close enough for the fit to find its way from the nearest.
        let mut bins = vec![[0.0; 2]; (3 * length).next_power_of_two()];
        for (k, (bin, value)) in bins.iter_mut().zip(&even[..length]).enumerate() {
            bin[0] = value * libm::exp(-decay * k as f64);
        }
        transform(&mut bins);
        let power = |k: &usize| square(bins[*k][0]) + square(bins[*k][1]);
        let best = (1..bins.len() / 2).max_by(|a, b| power(a).total_cmp(&power(b))).unwrap_or(1);
        [decay, TAU * best as f64 / bins.len() as f64]
    };
    lengths.take_while(|&length| length >= SHORTEST).map(matched).collect()
}

fn interpolate(times: &[f64], values: &[f64], time: f64) -> f64 {
    let next = times.partition_point(|&t| t <= time).clamp(1, times.len() - 1);
    let share = (time - times[next - 1]) / (times[next] - times[next - 1]);
    values[next - 1] + share * (values[next] - values[next - 1])
}

/// The radix-2 Fourier transform. The FFT crates pick their kernels, and so their rounding, by CPU.
fn transform(bins: &mut [[f64; 2]]) {
    let n = bins.len();
    for k in 0..n {
        let mirrored = k.reverse_bits() >> (usize::BITS - n.ilog2());
        if k < mirrored {
            bins.swap(k, mirrored);
        }
    }
    let turns: Vec<_> = (0..n / 2).map(|k| libm::sincos(-TAU * k as f64 / n as f64)).collect();
    for half in (0..n.ilog2()).map(|level| 1 << level) {
        for block in bins.chunks_exact_mut(2 * half) {
            let (low, high) = block.split_at_mut(half);
            for ((a, b), (sin, cos)) in
                low.iter_mut().zip(high).zip(turns.iter().step_by(n / (2 * half)))
            {
                let turned = [b[0] * cos - b[1] * sin, b[0] * sin + b[1] * cos];
                (*a, *b) =
                    ([a[0] + turned[0], a[1] + turned[1]], [a[0] - turned[0], a[1] - turned[1]]);
            }
        }
    }
}
