//! What it takes to write a procedure. The built-in ones implement the same trait on the same handle.
//!
//! A procedure is planned from its step's table before anything moves. It then records raw samples
//! through a [`Bench`], and is assessed from those alone, so that a stored run can be judged again.
//! Give it a name in [`Procedures`](crate::Procedures). `docs/own-procedure.md` has a whole example.

mod context;
mod outline;
mod planner;

pub use context::Context;
pub(crate) use context::date_of;
pub use outline::Outline;
pub use planner::Planner;
pub(crate) use planner::{Earlier, Inner};
pub use twinbench_analysis::uncertainty::Contribution;
pub use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::{Rig, Wiring};
pub use twinbench_files::{FileError, Spanned, quantity};
pub use twinbench_protocol::{Action, Segment};
pub use twinbench_results::{Diagnosis, Figure, Observation, Step, Stroke, Table};

pub use crate::assess::{Measurand, compare_repeats, hold_each, measure};
pub use crate::drive::bench::{
    Approach, Bench, CURRENT, Halt, LOAD, PATH_TIME, POSITION, READING, REFERENCE, SUPPLY, Taken,
    VOLTAGE,
};
pub use crate::drive::findings::Findings;
pub use twinbench_records::recording::{Log, TIME, Trace, Traces};

/// One kind of step, with its settings checked against the rig.
pub trait Procedure: Send + Sync {
    /// What it can be given limits on.
    fn measurands(&self) -> Vec<Measurand>;

    /// What it will move and read, and for how long.
    fn outline(&self) -> Outline;

    /// Takes the rig through the step, and records it.
    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt>;

    /// Adds measurements, plots and notes to `step`, from the traces alone. The suite's limits
    /// then give the verdict.
    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error>;

    /// The measurements that this rig's sensors cannot see all of, if there are any.
    fn unseen(&self, _rig: &Rig, _wiring: &Wiring) -> Option<Unseen> {
        None
    }

    /// Warnings of whatever else in this wiring spoils its figures. `check` shows them beforehand.
    fn cautions(&self, _rig: &Rig, _wiring: &Wiring) -> Vec<Diagnosis> {
        Vec::new()
    }

    /// What a judged step says of the rig, for a twin file.
    fn learn(&self, _context: &Context<'_>, _traces: &Traces, _findings: &mut Findings<'_>) {}

    /// Whether a twin's run of it can be compared with the rig's, sample by sample.
    fn can_be_replayed(&self) -> bool {
        true
    }

    /// It is judged from one row in so many, which bounds its memory. All are on the disk.
    fn rows_judged_apart(&self) -> usize {
        1
    }
}

/// Measurements that may read as sound when they are not.
pub struct Unseen {
    pub(crate) measurements: &'static [&'static str],
    pub(crate) axis: usize,
    pub(crate) reason: &'static str,
}

impl Unseen {
    /// These measurements of an axis. The reason also says what would show them.
    pub fn new(measurements: &'static [&'static str], axis: usize, reason: &'static str) -> Self {
        Self { measurements, axis, reason }
    }
}
