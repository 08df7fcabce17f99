//! Least squares for a damped sine, by Levenberg–Marquardt.

use nalgebra::{Matrix5, Vector5};

use crate::stats::square;

/// The offset, the cosine's and the sine's amplitudes, the decay rate and the angular frequency.
pub(super) const PARAMETERS: usize = 5;
pub(super) const OFFSET: usize = 0;
pub(super) const DECAY: usize = 3;
pub(super) const PULSATION: usize = 4;

/// Parameters, with the normal equations at them.
pub(super) struct Fit {
    pub parameters: Vector5<f64>,
    squares: f64,
    normal: Matrix5<f64>,
    gradient: Vector5<f64>,
}

impl Fit {
    /// Refines the best of the guessed pairs of decay rate and angular frequency.
    pub fn best(times: &[f64], values: &[f64], guesses: Vec<[f64; 2]>) -> Option<Self> {
        let assess = |parameters| Self::new(times, values, parameters);
        // With no amplitude the last two columns vanish, and one step solves for the other three.
        let linear = |[decay, pulsation]: [f64; 2]| {
            let mut flat = assess(Vector5::new(0.0, 0.0, 0.0, decay, pulsation));
            (flat.normal[(DECAY, DECAY)], flat.normal[(PULSATION, PULSATION)]) = (1.0, 1.0);
            flat.stepped(0.0).map(assess).filter(|fit| fit.squares.is_finite())
        };
        let mut fit = guesses
            .into_iter()
            .filter_map(linear)
            .min_by(|a, b| a.squares.total_cmp(&b.squares))?;
        let mut damping = 1e-3;
        for _ in 0..200 {
            let trial = assess(fit.stepped(damping)?);
            let settled = (fit.squares - trial.squares).abs() <= 1e-12 * fit.squares;
            if trial.squares < fit.squares {
                (fit, damping) = (trial, damping / 10.0);
            } else {
                damping = (damping * 10.0).max(1e-3);
            }
            if settled || damping > 1e8 {
                return Some(fit);
            }
        }
        None
    }

    pub fn at(&self, time: f64) -> f64 {
        model(&self.parameters, time).0
    }

    /// A figure's variance for unit noise, from its slopes by decay rate and angular frequency.
    pub fn variance_gain(&self, [by_decay, by_pulsation]: [f64; 2]) -> f64 {
        let slopes = Vector5::new(0.0, 0.0, 0.0, by_decay, by_pulsation);
        self.normal.cholesky().map_or(f64::INFINITY, |factor| slopes.dot(&factor.solve(&slopes)))
    }

    /// How far that figure moves when the offset is forced to move by one.
    pub fn offset_gain(&self, [by_decay, by_pulsation]: [f64; 2]) -> f64 {
        self.normal.cholesky().map_or(f64::INFINITY, |factor| {
            let with_offset = factor.solve(&Vector5::x());
            (by_decay * with_offset[DECAY] + by_pulsation * with_offset[PULSATION])
                / with_offset[OFFSET]
        })
    }

    fn new(times: &[f64], values: &[f64], parameters: Vector5<f64>) -> Self {
        let mut fit =
            Self { parameters, squares: 0.0, normal: Matrix5::zeros(), gradient: Vector5::zeros() };
        for (&time, value) in times.iter().zip(values) {
            let (fitted, slopes) = model(&parameters, time);
            fit.squares += square(value - fitted);
            for (row, slope) in slopes.into_iter().enumerate() {
                fit.gradient[row] += slope * (value - fitted);
                // Cholesky reads only the lower triangle.
                for (column, other) in slopes[..=row].iter().enumerate() {
                    fit.normal[(row, column)] += slope * other;
                }
            }
        }
        fit
    }

    fn stepped(&self, damping: f64) -> Option<Vector5<f64>> {
        let mut normal = self.normal;
        normal.set_diagonal(&(self.normal.diagonal() * (1.0 + damping)));
        Some(self.parameters + normal.cholesky()?.solve(&self.gradient))
    }
}

/// The value, and its slope by each parameter.
fn model(parameters: &Vector5<f64>, time: f64) -> (f64, [f64; PARAMETERS]) {
    let [offset, a, b, decay, pulsation] = (*parameters).into();
    // The rest of a long tail is nothing, and its squares would be slow subnormal numbers.
    if decay * time > 50.0 {
        return (offset, [1.0, 0.0, 0.0, 0.0, 0.0]);
    }
    let (envelope, (sin, cos)) = (libm::exp(-decay * time), libm::sincos(pulsation * time));
    let (sin, cos) = (envelope * sin, envelope * cos);
    let swing = a * cos + b * sin;
    (offset + swing, [1.0, cos, sin, -time * swing, time * (b * cos - a * sin)])
}
