//! Rounding that is quick on every processor.

/// A sum of this size has no bits left for a fraction.
const LARGE: f64 = (3_u64 << 51) as f64;

/// The nearest whole number, for sizes up to 2⁵¹. On x86-64, `round` is a call into the C library.
#[inline]
pub fn nearest_step(steps: f64) -> f64 {
    (steps + LARGE) - LARGE
}

/// The same as an integer, which the sum's last bits already are.
#[inline]
pub fn nearest_count(steps: f64) -> i64 {
    (steps + LARGE).to_bits().wrapping_sub(LARGE.to_bits()).cast_signed()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_nearest_step_is_that_of_ordinary_rounding() {
        for steps in [0.0, 0.49, 0.51, -0.51, 2.5, -3.5, 4094.7, -65_535.2, 1e12 + 0.75] {
            assert_eq!(super::nearest_step(steps), f64::round_ties_even(steps));
            assert_eq!(super::nearest_count(steps), f64::round_ties_even(steps) as i64);
        }
    }
}
