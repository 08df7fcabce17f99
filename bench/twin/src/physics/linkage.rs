//! What a mechanism adds to its axes' loads: one trait, and one file for each kind.

mod arm;
mod chain;
mod coupled;
mod dynamometer;
mod five_bar;
mod planar;
mod roller;

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use twinbench_files::rig::Rig;
use twinbench_files::rig::mechanism::Kind;
use twinbench_files::{Document, FileError, Spanned};
use twinbench_protocol::Action;

use super::Axis;
use crate::faults;
use crate::schema::Mechanism as Table;

/// A kind of mechanism. The defaults suit one that has only masses.
pub trait Linkage: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// A copy whose noise has this seed.
    fn started(&self, seed: u64) -> Box<dyn Linkage>;

    /// Solves the step for the mechanism's own axes.
    fn solve(&mut self, axes: &mut [Axis], step_s: f64);

    /// Whether [`Self::gauge_n`] has an answer for any gauge.
    fn has_gauges(&self) -> bool {
        false
    }

    /// The force on a gauge that is part of the mechanism.
    fn gauge_n(&self, _gauge: usize) -> Option<f64> {
        None
    }

    fn accelerometer_v(&mut self) -> f64 {
        0.0
    }

    /// Returns whether it has a use for the action. Weights are `weight` times their marking.
    fn act(&mut self, _action: Action, _weight: f64) -> bool {
        false
    }

    /// The operator has parked it, which frees whatever was wound up.
    fn relax(&mut self) {}

    /// One of the faults that fit it strikes.
    fn suffer(&mut self, _fault: faults::Kind, _size: f64) {}

    /// Takes the noise out of its own sensors.
    fn quieten(&mut self) {}

    /// Its kinetic and its potential energy.
    #[cfg(test)]
    fn energies_j(&self, _axes: &[Axis]) -> [f64; 2] {
        [0.0; 2]
    }
}

/// Only a linkage that has not moved yet is copied, and a twin seeds it when it starts.
impl Clone for Box<dyn Linkage> {
    fn clone(&self) -> Self {
        self.started(0)
    }
}

/// Joins the rig's mechanism and the twin's table. This is the twin's list of mechanisms.
pub fn resolve(
    document: &Document,
    table: Option<&Spanned<Table>>,
    rig: &Rig,
) -> Result<Option<Box<dyn Linkage>>, FileError> {
    let span = table.map_or(0..0, Spanned::span);
    let refuse = |message: &str, help: &str| document.error(span.clone(), message, help);
    let invalid = |error: twinbench_mechanics::Invalid| refuse(&error.to_string(), "");
    let Some(nominal) = &rig.mechanism else {
        return table
            .map_or(Ok(None), |_| Err(refuse("the rig has no mechanism", "remove this table")));
    };
    Ok(Some(match (nominal.as_kind(), table.map(Spanned::get_ref)) {
        (Kind::ParallelogramArm(own), Some(Table::ParallelogramArm(masses))) => {
            Box::new(arm::Arm::new(own, masses))
        }
        (Kind::FiveBar(own), Some(Table::FiveBar(masses))) => {
            Box::new(five_bar::FiveBar::new(own, masses).map_err(invalid)?)
        }
        (Kind::RedundantPlanar(own), Some(Table::RedundantPlanar(truth))) => {
            Box::new(planar::Planar::new(own, truth))
        }
        (Kind::SerialChain(own), Some(Table::SerialChain { masses })) => {
            Box::new(chain::Chain::new(document, own, masses)?)
        }
        (Kind::BudRoller(own), Some(Table::BudRoller(truth))) => {
            Box::new(roller::Roller::new(own, truth).map_err(invalid)?)
        }
        (Kind::Dynamometer(own), Some(Table::Dynamometer { arm })) => {
            Box::new(dynamometer::Dynamometer::new(own, arm.si()))
        }
        (
            Kind::ParallelogramArm(_)
            | Kind::FiveBar(_)
            | Kind::RedundantPlanar(_)
            | Kind::SerialChain(_)
            | Kind::BudRoller(_)
            | Kind::Dynamometer(_),
            _,
        ) => {
            let help = format!("give it a [mechanism.{}] table", nominal.kind());
            return Err(refuse("the twin does not describe the rig's mechanism", &help));
        }
    }))
}
