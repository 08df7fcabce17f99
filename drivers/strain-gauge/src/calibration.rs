//! From a converter's counts to a load.

/// A sensor's constants, as its certificate gives them.
///
/// ```
/// use twinbench_strain_gauge::Calibration;
///
/// let mut scale = Calibration::new(43_000.0, 8_200);
/// assert_eq!(scale.newtons(94_200), 2.0);
/// scale.tare(8_500);
/// assert_eq!(scale.newtons(94_500), 2.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Calibration {
    counts_per_unit: f32,
    zero_counts: i32,
    curve: [f32; 2],
}

impl Calibration {
    /// A straight line, from the counts for a newton, which may be negative, and those at no load.
    pub const fn new(counts_per_unit: f32, zero_counts: i32) -> Self {
        Self { counts_per_unit, zero_counts, curve: [0.0; 2] }
    }

    /// Bends the line: where that gives `x`, the load is `x + quadratic·x² + cubic·x³`.
    #[must_use]
    pub const fn with_curve(self, quadratic: f32, cubic: f32) -> Self {
        Self { curve: [quadratic, cubic], ..self }
    }

    /// Takes these counts for no load. Tare an empty sensor, since a curve bends from here.
    pub const fn tare(&mut self, counts: i32) {
        self.zero_counts = counts;
    }

    /// The counts at no load, as last tared.
    pub const fn zero_counts(&self) -> i32 {
        self.zero_counts
    }

    /// The load. For a torque sensor it is in newton-metres.
    pub fn newtons(&self, counts: i32) -> f32 {
        let line = counts.saturating_sub(self.zero_counts) as f32 / self.counts_per_unit;
        line * (1.0 + line * (self.curve[0] + line * self.curve[1]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_bends_from_the_tare_and_no_count_overflows() {
        let mut scale = Calibration::new(-1000.0, 0).with_curve(0.25, -0.125);
        scale.tare(500);
        assert_eq!(scale.newtons(-3500), 4.0 + 0.25 * 16.0 - 0.125 * 64.0);
        assert_eq!(Calibration::new(1.0, i32::MIN).newtons(i32::MAX), i32::MAX as f32);
    }
}
