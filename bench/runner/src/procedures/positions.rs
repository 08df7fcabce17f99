//! Each axis's best position in a trace: its reference encoder's, where it has one.

use std::ops::Range;

use twinbench_analysis::motion::Options;
use twinbench_files::rig::{Mechanism, Rig};
use twinbench_mechanics::chain::PoseError;
use twinbench_results::PositionSource;

use crate::bench::{POSITION, REFERENCE};
use crate::machine;
use crate::trace::Trace;

/// The tool's tolerance is the widest at this many rows.
const ROWS_TRIED: usize = 20;

pub struct Positions<'a> {
    columns: Vec<&'a [f64]>,
    /// Each encoder's, with half a count.
    tolerances: Vec<f64>,
    pub source: PositionSource,
}

impl<'a> Positions<'a> {
    pub fn new(rig: &Rig, axes: &[usize], trace: &'a Trace) -> Self {
        let axes = || axes.iter().map(|axis| &rig.axes[*axis]);
        let (columns, tolerances) = axes()
            .map(|axis| match axis.reference_per_count {
                Some(per_count) => (
                    trace.signal(&axis.name, REFERENCE),
                    axis.reference_tolerance + per_count.abs() / 2.0,
                ),
                None => (
                    trace.signal(&axis.name, POSITION),
                    axis.encoder_tolerance + axis.per_count.abs() / 2.0,
                ),
            })
            .unzip();
        let source = match axes().filter(|axis| axis.reference_per_count.is_some()).count() {
            0 => PositionSource::Encoders,
            all if all == axes().count() => PositionSource::Reference,
            _ => PositionSource::Mixed,
        };
        Self { columns, tolerances, source }
    }

    pub fn at(&self, row: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[row]).collect()
    }

    pub fn mean(&self, rows: Range<usize>) -> Vec<f64> {
        self.columns
            .iter()
            .map(|column| column[rows.clone()].iter().sum::<f64>() / rows.len() as f64)
            .collect()
    }

    /// How far the encoders' tolerances together move and turn the tool.
    pub fn tool_tolerance(&self, mechanism: &Mechanism) -> [f64; 2] {
        let rows = self.columns[0].len();
        let at_row = |row: usize| {
            let tool = machine::tool(mechanism, &self.at(row));
            self.tolerances.iter().enumerate().fold(
                [0.0; 2],
                |[moved_m, turned_rad], (place, tolerance)| {
                    let mut positions = self.at(row);
                    positions[place] += tolerance;
                    let error = PoseError::between(&tool, &machine::tool(mechanism, &positions));
                    [
                        libm::hypot(moved_m, error.distance_m),
                        libm::hypot(turned_rad, error.angle_rad),
                    ]
                },
            )
        };
        (0..rows)
            .step_by(rows / ROWS_TRIED + 1)
            .map(at_row)
            .fold([0.0; 2], |most, own| [own[0].max(most[0]), own[1].max(most[1])])
    }

    /// The analysis's options for the tool's position, or else for the first axis's own.
    pub fn options(&self, mechanism: Option<&Mechanism>) -> Options {
        let mut options = Options::default();
        options.tolerance =
            mechanism.map_or(self.tolerances[0], |mechanism| self.tool_tolerance(mechanism)[0]);
        options
    }
}
