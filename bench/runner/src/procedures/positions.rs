//! Each axis's best position in a trace: its reference encoder's, where it has one.

use std::ops::Range;

use twinbench_analysis::motion::Options;
use twinbench_files::rig::Rig;
use twinbench_mechanics::chain::PoseError;
use twinbench_results::PositionSource;

use crate::drive::bench::{POSITION, REFERENCE};
use crate::machine::Machine;
use twinbench_records::recording::Trace;

/// The tool's tolerance is the widest at this many rows.
const ROWS_TRIED: usize = 20;

pub struct Positions<'a> {
    columns: Vec<&'a [f64]>,
    /// Each encoder's, with half a count.
    tolerances: Vec<f64>,
    /// One count of each motor's encoder.
    servo_counts: Vec<f64>,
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
        Self {
            columns,
            tolerances,
            servo_counts: axes().map(|axis| axis.per_count.abs()).collect(),
            source,
        }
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
    pub fn tool_tolerance(&self, mechanism: &dyn Machine) -> [f64; 2] {
        self.tool_moved(mechanism, &self.tolerances)
    }

    /// How far a count of each motor's encoder together moves the tool, or else the first axis.
    pub fn servo_count(&self, mechanism: Option<&dyn Machine>) -> f64 {
        mechanism.map_or(self.servo_counts[0], |mechanism| {
            self.tool_moved(mechanism, &self.servo_counts)[0]
        })
    }

    fn tool_moved(&self, mechanism: &dyn Machine, shifts: &[f64]) -> [f64; 2] {
        let rows = self.columns[0].len();
        let at_row = |row: usize| {
            let tool = mechanism.tool(&self.at(row));
            shifts.iter().enumerate().fold([0.0; 2], |[moved_m, turned_rad], (place, shift)| {
                let mut positions = self.at(row);
                positions[place] += shift;
                let error = PoseError::between(&tool, &mechanism.tool(&positions));
                [libm::hypot(moved_m, error.distance_m), libm::hypot(turned_rad, error.angle_rad)]
            })
        };
        (0..rows)
            .step_by(rows / ROWS_TRIED + 1)
            .map(at_row)
            .fold([0.0; 2], |most, own| [own[0].max(most[0]), own[1].max(most[1])])
    }

    /// The analysis's options for the tool's position, or else for the first axis's own.
    pub fn options(&self, mechanism: Option<&dyn Machine>) -> Options {
        let mut options = Options::default();
        options.tolerance =
            mechanism.map_or(self.tolerances[0], |mechanism| self.tool_tolerance(mechanism)[0]);
        options
    }
}
