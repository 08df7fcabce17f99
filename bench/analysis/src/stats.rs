//! Small statistics. Sums run in a fixed order, so every machine gets the same bits.

/// Correlated readings are averaged in this many batches, which are then nearly independent.
pub(crate) const BATCHES: usize = 8;

pub(crate) fn square(x: f64) -> f64 {
    x * x
}

/// NaN when there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(s, n), x| (s + x, n + 1.0));
    sum / count
}

/// With n − 1 degrees of freedom; zero for fewer than two values.
pub(crate) fn variance(values: &[f64]) -> f64 {
    if values.len() < 2 {
        return 0.0;
    }
    let centre = mean(values.iter().copied());
    values.iter().map(|x| square(x - centre)).sum::<f64>() / (values.len() - 1) as f64
}

/// The lowest and highest value, passing over NaN.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let start = (f64::INFINITY, f64::NEG_INFINITY);
    values.into_iter().fold(start, |(low, high), x| (lesser(low, x), greater(high, x)))
}

pub(crate) fn range(values: impl IntoIterator<Item = f64>) -> f64 {
    let (low, high) = extent(values);
    (high - low).max(0.0)
}

/// The largest magnitude, passing over NaN.
pub(crate) fn peak(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, x| greater(most, x.abs()))
}

// Unlike `f64::min` and `max`, these treat the two zeros alike on every processor.
fn lesser(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// Reorders `values`. Zero when there are none.
pub(crate) fn quantile(values: &mut [f64], fraction: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = ((values.len() - 1) as f64 * fraction + 0.5) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The middle three of five values, in order.
pub(crate) fn middle_of_five(mut v: [f64; 5]) -> [f64; 3] {
    for (a, b) in [(0, 1), (3, 4), (2, 4), (2, 3), (0, 3), (0, 2), (1, 4), (1, 3), (1, 2)] {
        (v[a], v[b]) = (lesser(v[a], v[b]), greater(v[a], v[b]));
    }
    [v[1], v[2], v[3]]
}

/// The standard deviation of white noise on a smooth signal, from second differences.
///
/// The 90th percentile ignores steps and glitches, yet sees coarsely quantised noise, whose median
/// difference is zero.
pub(crate) fn white_noise(values: &[f64]) -> f64 {
    let stride = (values.len() / 1000) | 1;
    let bend = |w: &[f64]| (w[0] - 2.0 * w[1] + w[2]).abs();
    let mut bends: Vec<f64> = values.windows(3).step_by(stride).map(bend).collect();
    quantile(&mut bends, 0.9) / (1.645 * 6f64.sqrt())
}

/// Third differences of white noise have this many times its variance.
pub(crate) const THIRD_DIFFERENCE_GAIN: f64 = 20.0;

/// Their mean over [`THIRD_DIFFERENCE_GAIN`] is the variance of the noise, which creep and a slow swing
/// hardly reach.
pub(crate) fn third_difference_squares(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(4).map(|w| square(w[3] - 3.0 * (w[2] - w[1]) - w[0]))
}

/// The variance that white noise would need to move a mean as much as this noise does, and its
/// degrees of freedom. `fitted` parameters have been taken out of the residuals.
pub(crate) fn long_run_variance(residuals: &[f64], fitted: usize) -> (f64, f64) {
    let n = residuals.len();
    let squares = dot(residuals, residuals);
    let chance = squares / (n as f64).sqrt();
    let [next, second] =
        [1, 2].map(|lag| dot(&residuals[lag.min(n)..], &residuals[..n.saturating_sub(lag)]));
    // Mains hum swings within a few readings, and so cancels in a mean.
    let correlated = next > 2.0 * chance || next.min(second) < -1.5 * chance;
    let batches = if correlated { BATCHES.min(n) } else { n };
    let batch = |k: usize| &residuals[k * n / batches..(k + 1) * n / batches];
    let power = |batch: &[f64]| square(batch.iter().sum()) / batch.len() as f64;
    let dof = (batches - fitted) as f64;
    ((0..batches).map(batch).map(power).sum::<f64>() / dof, dof)
}

/// The smallest change between neighbours that is more than rounding; zero if there is none.
pub(crate) fn resolution(values: &[f64]) -> f64 {
    resolution_above(values, 1e-9 * peak(values.iter().copied()))
}

pub(crate) fn resolution_above(values: &[f64], rounding: f64) -> f64 {
    let steps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let smallest = extent(steps.filter(|&step| step > rounding)).0;
    if smallest.is_finite() { smallest } else { 0.0 }
}

/// Four running sums let the compiler use vector registers without changing the result.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = [
            sums[0] + a[0] * b[0],
            sums[1] + a[1] * b[1],
            sums[2] + a[2] * b[2],
            sums[3] + a[3] * b[3],
        ];
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// The mean and the scatter of a stream, by Welford's method.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub count: f64,
    pub mean: f64,
    /// Σ(x − mean)².
    pub squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        let step = value - self.mean;
        self.count += 1.0;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }
}

/// The least-squares line through points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pub mean_x: f64,
    pub mean_y: f64,
    pub slope: f64,
    /// Σ(x − mean x)².
    pub spread: f64,
}

impl Line {
    pub fn fit(x: &[f64], y: &[f64]) -> Self {
        let (mean_x, mean_y) = (mean(x.iter().copied()), mean(y.iter().copied()));
        let spread: f64 = x.iter().map(|x| square(x - mean_x)).sum();
        let cross: f64 = x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)).sum();
        Self { mean_x, mean_y, slope: if spread > 0.0 { cross / spread } else { 0.0 }, spread }
    }

    pub fn at(&self, x: f64) -> f64 {
        self.mean_y + self.slope * (x - self.mean_x)
    }
}

/// Where `above` turns true between `low`, where it is false, and `high`.
pub(crate) fn bisect(mut low: f64, mut high: f64, above: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..48 {
        let middle = 0.5 * (low + high);
        if above(middle) { high = middle } else { low = middle }
    }
    0.5 * (low + high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sorting_network_orders_every_pattern() {
        // A network that sorts all zeros and ones sorts everything.
        for bits in 0..32 {
            let mut values = [0, 1, 2, 3, 4].map(|bit| f64::from(bits >> bit & 1));
            let middle = middle_of_five(values);
            values.sort_by(f64::total_cmp);
            assert_eq!(middle, values[1..4]);
        }
    }
}
