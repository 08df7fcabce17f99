//! Passes over the data that compare it with the model. None stores more than a chunk of rows.

use nalgebra::{DMatrix, DVector};

use super::model::Layout;
use super::prepare::{Data, Log};
use super::shaping::Shaping;
use super::simulate::{CHUNK, Chunk, Simulation};
use crate::stats::{dot, square};

/// The sum of squared residuals in each channel, and how many there are.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Misfit {
    pub squares: [f64; 2],
    pub counts: [f64; 2],
}

impl Misfit {
    pub fn of(data: &Data<'_>, layout: &Layout, values: &[f64]) -> Self {
        let mut misfit = Self::default();
        for (index, log) in data.logs.iter().enumerate() {
            let mut sweep = Sweep::new(data, index, layout, values, Vec::new());
            while let Some(rows) = sweep.advance(CHUNK) {
                for channel in 0..log.channels() {
                    let residual = &sweep.residual[channel][..rows];
                    misfit.squares[channel] += dot(residual, residual);
                }
            }
            for channel in 0..log.channels() {
                misfit.counts[channel] += (log.rows() - log.left_out[channel].len()) as f64;
            }
        }
        misfit
    }

    /// One over each channel's variance, which rounding keeps above zero.
    pub fn weights(&self, data: &Data<'_>) -> [f64; 2] {
        std::array::from_fn(|k| match self.counts[k] {
            0.0 => 0.0,
            count => 1.0 / (self.squares[k] / count + square(1e-8 * data.peaks[k])),
        })
    }

    /// Minus twice the log likelihood, when each channel's noise is unknown.
    pub fn badness(&self, data: &Data<'_>) -> f64 {
        let weights = self.weights(data);
        (0..data.channels()).map(|k| -self.counts[k] * libm::log(weights[k])).sum()
    }
}

/// One recording's residuals, and the model's slopes by forward differences.
pub(super) struct Sweep<'a> {
    log: &'a Log<'a>,
    base: Simulation<'a>,
    nudged: Vec<(Simulation<'a>, f64)>,
    row: usize,
    shaping: Shaping,
    /// The filter's state for each slope, then for the residual.
    memories: Vec<f64>,
    /// The free values that `slopes` belong to.
    pub columns: Vec<usize>,
    /// Measured minus model. Rows that are left out count as zero, here and in the slopes.
    pub residual: Chunk,
    pub slopes: Vec<Chunk>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        data: &'a Data<'a>,
        recording: usize,
        layout: &Layout,
        values: &[f64],
        columns: Vec<usize>,
    ) -> Self {
        let nudge = |&column: &usize| {
            let free = layout.free[column];
            let mut moved = values.to_vec();
            moved[free.place] += free.nudge;
            (Simulation::new(data, recording, layout, &moved), 1.0 / free.nudge)
        };
        Self {
            log: &data.logs[recording],
            base: Simulation::new(data, recording, layout, values),
            nudged: columns.iter().map(nudge).collect(),
            row: 0,
            shaping: data.shaping,
            memories: vec![0.0; columns.len() + 1],
            residual: [[0.0; CHUNK]; 2],
            slopes: vec![[[0.0; CHUNK]; 2]; columns.len()],
            columns,
        }
    }

    /// Works out up to `most` further rows, and returns how many.
    pub fn advance(&mut self, most: usize) -> Option<usize> {
        let rows = most.min(CHUNK).min(self.log.rows() - self.row);
        if rows == 0 {
            return None;
        }
        self.base.fill(&mut self.residual, rows);
        for ((simulation, per_nudge), slope) in self.nudged.iter_mut().zip(&mut self.slopes) {
            simulation.fill(slope, rows);
            for (slope, base) in slope.iter_mut().zip(&self.residual).take(self.log.channels()) {
                slope.iter_mut().zip(&base[..rows]).for_each(|(x, b)| *x = (*x - b) * *per_nudge);
            }
        }
        for channel in 0..self.log.channels() {
            let measured = &self.log.signals[channel][self.row..self.row + rows];
            for (k, (x, measured)) in self.residual[channel].iter_mut().zip(measured).enumerate() {
                *x = measured - *x;
                if measured.is_nan() {
                    *x = 0.0;
                    self.slopes.iter_mut().for_each(|slope| slope[channel][k] = 0.0);
                }
            }
        }
        if !self.shaping.is_flat() {
            for (chunk, memory) in
                self.slopes.iter_mut().chain([&mut self.residual]).zip(&mut self.memories)
            {
                chunk[0][..rows].iter_mut().for_each(|x| *x = self.shaping.apply(memory, *x));
            }
        }
        self.row += rows;
        Some(rows)
    }

    /// Adds the rows last worked out to the normal equations.
    pub fn accumulate(&self, rows: usize, weights: [f64; 2], normal: &mut Normal) {
        for (channel, weight) in weights.iter().enumerate().take(self.log.channels()) {
            for (a, &row) in self.columns.iter().enumerate() {
                let slope = &self.slopes[a][channel][..rows];
                normal.gradient[row] += weight * dot(slope, &self.residual[channel][..rows]);
                for (b, &column) in self.columns.iter().enumerate().take(a + 1) {
                    let sum = weight * dot(slope, &self.slopes[b][channel][..rows]);
                    normal.curvature[(row, column)] += sum;
                }
            }
        }
    }
}

/// JᵀWJ, as its lower triangle, and JᵀWr.
#[derive(Debug, Clone)]
pub(super) struct Normal {
    pub curvature: DMatrix<f64>,
    pub gradient: DVector<f64>,
}

impl Normal {
    pub fn zero(size: usize) -> Self {
        Self { curvature: DMatrix::zeros(size, size), gradient: DVector::zeros(size) }
    }

    /// The equations of the priors alone.
    pub fn of_priors(layout: &Layout, values: &[f64]) -> Self {
        let mut normal = Self::zero(layout.free.len());
        for (k, free) in layout.free.iter().enumerate() {
            normal.curvature[(k, k)] = 1.0 / square(free.spread);
            normal.gradient[k] = (free.centre - values[free.place]) / square(free.spread);
        }
        normal
    }

    /// The equations of all the data and the priors.
    pub fn of(data: &Data<'_>, layout: &Layout, values: &[f64], weights: [f64; 2]) -> Self {
        let mut normal = Self::of_priors(layout, values);
        for index in 0..data.logs.len() {
            let mut sweep = Sweep::new(data, index, layout, values, layout.acting_on(index));
            while let Some(rows) = sweep.advance(CHUNK) {
                sweep.accumulate(rows, weights, &mut normal);
            }
        }
        normal
    }
}
