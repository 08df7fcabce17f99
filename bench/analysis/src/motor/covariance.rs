//! The uncertainty of the fitted values, when the residuals are correlated.
//!
//! The sandwich H⁻¹·JᵀWΣWJ·H⁻¹ is evaluated on Haar coefficients, where Σ is nearly diagonal. A
//! coefficient far above the noise of its scale, in one recording or in their mean, is a place
//! where the model is wrong. It counts at its own size, and repeats do not average it down.

use nalgebra::{DMatrix, DVector};

use super::haar::{self, LEVELS, Noise, Spectrum};
use super::model::Layout;
use super::prepare::Data;
use super::shaping::Shaping;
use super::simulate::CHUNK;
use super::sweep::{Normal, Sweep};
use crate::stats::{mean, square};
use crate::uncertainty::Pooled;

/// A row holds the slopes of up to 16 values, its residual, and the residual common to all logs.
const WIDTH: usize = 18;
const OWN: usize = WIDTH - 2;
const COMMON: usize = WIDTH - 1;
/// Noise passes this many standard deviations once in 16,000 coefficients.
const OUTSTANDING: f64 = 4.0;

type Square = [[f64; WIDTH]; WIDTH];

pub(super) struct Covariance {
    inverse: DMatrix<f64>,
    prior_variances: Vec<f64>,
    /// The middle of the sandwich for each group of levels, with its degrees of freedom.
    scatter: Vec<(DMatrix<f64>, f64)>,
    mismatch: DMatrix<f64>,
}

/// The variance of one quantity, by source.
pub(super) struct Variance {
    pub scatter: Pooled,
    pub mismatch: f64,
    /// What the priors contribute, because the data leaves it open.
    pub open: f64,
}

/// Σ slope·slopeᵀ for one channel: by level, and weighted by the outstanding residuals.
struct Sums {
    levels: Vec<Option<DMatrix<f64>>>,
    mismatch: DMatrix<f64>,
    spectrum: Spectrum,
}

impl Covariance {
    /// `fitted` holds the model's signals for each recording.
    pub fn new(
        data: &Data<'_>,
        layout: &Layout,
        values: &[f64],
        fitted: &[[Vec<f64>; 2]],
        weights: [f64; 2],
        noisy_inrush: bool,
    ) -> Option<Self> {
        let size = layout.free.len();
        let mut sums: Vec<Sums> =
            (0..data.channels()).map(|k| Sums::of(data, layout, values, fitted, k)).collect();
        if let (true, [_, current]) = (noisy_inrush, &mut sums[..]) {
            // Those few rows would pass for noise at every scale, and so blur the steady current.
            let largest_a = OUTSTANDING * mean(data.logs.iter().map(|log| log.noise[1]));
            current.spectrum = residual_spectrum(data, fitted, 1, largest_a).0;
        }
        let mut curvature = Normal::of_priors(layout, values).curvature;
        for (sums, weight) in sums.iter().zip(weights) {
            sums.levels.iter().flatten().for_each(|level| curvature += level * weight);
        }
        for k in 0..size {
            curvature[(k, k)] *= 1.0 + 1e-13;
        }
        let inverse = curvature.cholesky()?.inverse();

        let (mut scatter, mut mismatch) = (Vec::new(), DMatrix::zeros(size, size));
        for (channel, (sums, weight)) in sums.iter_mut().zip(weights).enumerate() {
            for (dof, level) in sums.spectrum.dof.iter_mut().zip(&sums.levels) {
                // The fit absorbs part of the noise, mostly at the coarse levels.
                let leverage = level.as_ref().map_or(0.0, |level| weight * inverse.dot(level));
                *dof = (*dof - leverage).max(0.0);
            }
            let noise = sums.spectrum.noise(data.differenced(channel));
            let mut last_group = None;
            for (level, noise) in sums.levels.iter().zip(noise) {
                let Some(level) = level else { continue };
                let middle = level * (square(weight) * noise.variance);
                let same_group = last_group.replace(noise.group) == Some(noise.group);
                match scatter.last_mut() {
                    Some((sum, _)) if same_group => *sum += middle,
                    _ => scatter.push((middle, noise.dof)),
                }
            }
            mismatch += &sums.mismatch * square(weight);
        }
        let prior_variances = layout.free.iter().map(|free| square(free.spread)).collect();
        Some(Self { inverse, prior_variances, scatter, mismatch })
    }

    /// The variance of a quantity with this gradient in the free values.
    pub fn of(&self, gradient: &DVector<f64>) -> Variance {
        let times = |matrix: &DMatrix<f64>, vector: &DVector<f64>| {
            DVector::from_iterator(vector.len(), matrix.column_iter().map(|c| c.dot(vector)))
        };
        let influence = times(&self.inverse, gradient);
        let through = |middle: &DMatrix<f64>| times(middle, &influence).dot(&influence).max(0.0);
        let mut scatter = Pooled::default();
        for (middle, dof) in &self.scatter {
            scatter.add(through(middle), *dof);
        }
        let open = influence.iter().zip(&self.prior_variances).map(|(x, v)| square(*x) / v).sum();
        Variance { scatter, mismatch: through(&self.mismatch), open }
    }
}

impl Sums {
    fn of(
        data: &Data<'_>,
        layout: &Layout,
        values: &[f64],
        fitted: &[[Vec<f64>; 2]],
        channel: usize,
    ) -> Self {
        let size = layout.free.len();
        let (spectrum, common) = residual_spectrum(data, fitted, channel, f64::INFINITY);
        let noise = spectrum.noise(data.differenced(channel));
        let mut sums =
            Self { levels: vec![None; LEVELS], mismatch: DMatrix::zeros(size, size), spectrum };
        for index in 0..data.logs.len() {
            let sweep = Sweep::new(data, index, layout, values, layout.acting_on(index));
            sums.add(sweep, data.logs[index].rows(), channel, &common, &noise);
        }
        sums
    }

    fn add(
        &mut self,
        mut sweep: Sweep<'_>,
        rows: usize,
        channel: usize,
        common: &[f64],
        noise: &[Noise; LEVELS],
    ) {
        let columns = sweep.columns.clone();
        let mut row = 0;
        let mut next = || {
            let k = row % CHUNK;
            if k == 0 {
                sweep.advance(CHUNK);
            }
            let mut entries = [0.0; WIDTH];
            entries.iter_mut().zip(&sweep.slopes).for_each(|(x, slope)| *x = slope[channel][k]);
            entries[OWN] = sweep.residual[channel][k];
            entries[COMMON] = common.get(row).copied().unwrap_or(0.0);
            row += 1;
            entries
        };
        let mut levels: Vec<Square> = Vec::new();
        let mut mismatch = [[0.0; WIDTH]; WIDTH];
        let add_outer = |sum: &mut Square, entries: &[f64; WIDTH], factor: f64| {
            for (line, entry) in sum.iter_mut().zip(&entries[..columns.len()]) {
                line.iter_mut().zip(&entries[..OWN]).for_each(|(x, y)| *x += factor * entry * y);
            }
        };
        haar::transform(rows, &mut next, &mut |level, entries| {
            if levels.len() <= level {
                levels.resize(level + 1, [[0.0; WIDTH]; WIDTH]);
            }
            add_outer(&mut levels[level], entries, 1.0);
            let largest = square(entries[OWN]).max(square(entries[COMMON]));
            if largest > square(OUTSTANDING) * noise[level].variance {
                add_outer(&mut mismatch, entries, largest);
            }
        });

        let size = self.mismatch.nrows();
        let scatter = |local: &Square, whole: &mut DMatrix<f64>| {
            for (line, &row) in local.iter().zip(&columns) {
                line.iter().zip(&columns).for_each(|(x, &column)| whole[(row, column)] += x);
            }
        };
        for (local, whole) in levels.iter().zip(&mut self.levels) {
            scatter(local, whole.get_or_insert_with(|| DMatrix::zeros(size, size)));
        }
        scatter(&mismatch, &mut self.mismatch);
    }
}

/// The residuals' spectrum, and their sum over recordings, scaled to the noise of one. Those over
/// `largest` are left out.
fn residual_spectrum(
    data: &Data<'_>,
    fitted: &[[Vec<f64>; 2]],
    channel: usize,
    largest: f64,
) -> (Spectrum, Vec<f64>) {
    let mut spectrum = Spectrum::EMPTY;
    let mut common = Vec::new();
    let share = 1.0 / (data.logs.len() as f64).sqrt();
    for (log, fitted) in data.logs.iter().zip(fitted) {
        let pairs = log.signals[channel].iter().zip(&fitted[channel]);
        let shaping = if channel == 0 { data.shaping } else { Shaping::default() };
        let raw =
            pairs.map(|(x, fitted)| x - fitted).map(|x| if x.abs() <= largest { x } else { 0.0 });
        let mut residuals = raw.scan(0.0, |memory, x| Some(shaping.apply(memory, x)));
        if data.logs.len() > 1 {
            common.resize(common.len().max(log.rows()), 0.0);
            common.iter_mut().zip(residuals.clone()).for_each(|(sum, x)| *sum += share * x);
        }
        let mut next = || [residuals.next().unwrap_or(0.0)];
        haar::transform(log.rows(), &mut next, &mut |level, [x]| spectrum.add(level, *x));
    }
    (spectrum, common)
}
