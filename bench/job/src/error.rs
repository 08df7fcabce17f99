//! Why a job gave no result.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use twinbench_files::{FileError, plain};
use twinbench_link::LinkError;
use twinbench_results::{KeptTraces, safe};
use twinbench_runner::analyze::LogError;

use crate::{Outcome, Target};

/// Why a job gave no result. A missed limit or a broken sensor is no error, but a verdict.
///
/// Each displays the mend. A `String` in it is that message, and not meant to be parsed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in a suite, rig or twin file.
    #[error(transparent)]
    File(#[from] FileError),
    /// A mistake in another instrument's log.
    #[error(transparent)]
    Log(#[from] LogError),
    /// No built-in rig has this name.
    #[error("there is no built-in rig called `{}`; choose from {}", plain(.0), built_in_names())]
    UnknownRig(String),
    /// A data sheet's figures contradict each other, or its bridge cannot drive the motor.
    #[error("{0}")]
    BadDataSheet(String),
    /// The suite or the run has no such step.
    #[error("{0}")]
    UnknownStep(String),
    /// The suite has no such product variant.
    #[error("{0}")]
    UnknownVariant(String),
    /// The suite has no such question, or the answer does not fit it.
    #[error("{0}")]
    BadAnswer(String),
    /// Units were to be drawn, and there is nothing to draw them from.
    #[error(
        "units are drawn from a twin's tolerances; run on the twin, and add [tolerances] to its file"
    )]
    NoUnitsToDraw,
    /// A unit's or a gauge's serial number cannot be used.
    #[error("{0}")]
    BadSerial(String),
    /// The rig's sensors cannot be read.
    #[error("{0}")]
    CannotWatch(String),
    /// The step has no such measurement.
    #[error("{0}")]
    UnknownMeasurement(String),
    /// The samples could not determine the measurement.
    #[error("{0}")]
    NotDetermined(String),
    /// The twin has no such fault, or its settings are wrong.
    #[error("{0}")]
    BadFault(String),
    /// Faults were asked for on a rig.
    #[error("--fault needs `--on twin`; for a twin behind a port, give it to `twin serve`")]
    FaultNeedsTwin,
    /// No twin file was named, and there is none at this path beside the rig file.
    #[error("there is no {}, which the twin needs; name its file with --twin", shown(.0))]
    NoTwinFile(PathBuf),
    /// This crate was built without its feature `serial`.
    #[error("a serial port needs the feature `serial` of twinbench-job; add it in Cargo.toml")]
    NoSerialFeature,
    /// A stored run cannot be read, or has changed.
    #[error(transparent)]
    Stored(#[from] twinbench_records::Error),
    /// A stored run is sound, but not fit for this.
    #[error("{} {reason}", shown(folder))]
    Unusable {
        /// The run's.
        folder: PathBuf,
        /// Why.
        reason: Unusable,
    },
    /// Another program is still writing the run.
    #[error(transparent)]
    Busy(io::Error),
    /// A stored run's samples cannot be read back, or do not fit the suite.
    #[error("{0}")]
    Samples(String),
    /// A run of several suites cannot take its limits from one.
    #[error("--suite needs the run of one suite; leave it out")]
    SeveralSuites,
    /// A resumed run has found another kind of controller.
    #[error("another kind of controller answers than the one that the run began on; check --on")]
    OtherController,
    /// The run and the rig file do not say enough for a twin.
    #[error("{0}")]
    CannotFit(String),
    /// The fitted twin's file cannot be made.
    #[error("cannot write {}: {cause}; give a new file to --write", shown(path))]
    CannotWriteTwin {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The run's folder cannot be made.
    #[error("{0}, or give another --out")]
    CannotMakeFolder(io::Error),
    /// The controller of a resumed run cannot be reached. A new run records that as its verdict.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// A file in the run's folder cannot be written.
    #[error(transparent)]
    CannotWrite(io::Error),
    /// What was just written cannot be read.
    #[error("cannot read {} back: {cause}; check the disk", shown(folder))]
    CannotReadBack {
        /// The run's.
        folder: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The fitted twin's replay cannot be compared with the run.
    #[error("{0}")]
    CannotCompare(String),
    /// The run ended, but its reports cannot be written.
    #[error("{cause}")]
    Unreported {
        /// What it found.
        outcome: Box<Outcome>,
        /// What the disk said.
        cause: io::Error,
    },
    /// The stop flag was set before there was anything to report.
    #[error("it was stopped before its end")]
    Stopped,
}

impl Error {
    /// Whether the bench, its link or its disk failed. Otherwise the request or a file is wrong.
    pub fn is_bench_trouble(&self) -> bool {
        matches!(
            self,
            Self::Link(_)
                | Self::CannotWrite(_)
                | Self::CannotReadBack { .. }
                | Self::CannotCompare(_)
                | Self::CannotWatch(_)
                | Self::Unreported { .. }
        )
    }
}

/// A test that ends with `?` prints this, and its reader needs the file, the line and the mend.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a stored run cannot be resumed, judged again or fitted to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unusable {
    /// There is nothing to resume.
    #[error(
        "is finished, and is never changed; start a new run, or judge it again with `twinbench report`"
    )]
    Finished,
    /// It was judged again from the run in this folder.
    #[error("is a copy that `report` made; resume {}", plain(.0))]
    CopyOf(String),
    /// It is a demo, an analysis or a doctor's run.
    #[error("is not the run of one suite; repeat the command that made it")]
    NoSuiteToResume,
    /// It is an analysis or a doctor's run.
    #[error("is not the run of a suite; repeat its `analyze` or `doctor` instead")]
    NoSuiteToJudge,
    /// It is a demo, an analysis or a doctor's run.
    #[error("is not the run of one suite; give a folder that `twinbench run` made")]
    NoSuiteToFit,
    /// A run cannot move between the twin and a rig.
    #[error("ran on {}, and must go on there", plain(&.0.to_string()))]
    RanOn(Target),
    /// A script is left to run, and those that come with a result are never trusted.
    #[error(
        "has a script left to run, which is taken only from the suite's own folder; that suite file has moved or changed, so restore it and name it with --suite"
    )]
    ScriptsNotAtHand,
    /// Its `result.json` names no target.
    #[error("does not say what it ran on; restore its result.json")]
    NoTarget,
    /// No step of it measured what a twin file holds.
    #[error(
        "measured no motor, switch or gauge; give a run in which an `identify-motor`, `check-motors`, `home` or `calibrate-gauge` step got to its end"
    )]
    NothingToFit,
    /// The samples that are needed were not kept.
    #[error(
        "did not keep the traces of {}, as it ran with `--traces {kept}`; run it again with `--traces all`",
        listed(steps)
    )]
    TracesNotKept {
        /// The steps without them.
        steps: Vec<String>,
        /// What the run was told to keep.
        kept: KeptTraces,
    },
}

impl Unusable {
    pub(crate) fn of(self, folder: &Path) -> Error {
        Error::Unusable { folder: folder.to_owned(), reason: self }
    }
}

/// A path with its control characters escaped.
pub(crate) fn shown(path: &Path) -> String {
    safe(&path.display().to_string())
}

/// Such as "`a`, `b`, `c` and 9 more".
pub(crate) fn listed(names: &[String]) -> String {
    const MOST_NAMES: usize = 5;
    let quoted = names.iter().take(MOST_NAMES).map(|name| format!("`{}`", plain(name)));
    let list = Vec::from_iter(quoted).join(", ");
    match names.len().saturating_sub(MOST_NAMES) {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}

fn built_in_names() -> String {
    Vec::from_iter(twinbench_fixtures::every().map(|files| files.name)).join(", ")
}
