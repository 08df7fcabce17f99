//! Doubts about a recording that do not stop the fit.

use std::fmt;
use std::ops::Range;

/// A measured signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// The speed or the position.
    Motion,
    /// The current.
    Current,
}

/// What is doubtful.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// Time stamps are stale, repeated or out of order. The rows were left out.
    TimeStamp,
    /// Values jump away from their neighbours. They were left out.
    Glitch(Signal),
    /// Values stay at a limit. They were left out.
    Saturation(Signal),
    /// The signal runs against the input. It was negated for the fit.
    Reversed(Signal),
    /// The motion is too small or too uniform to determine the model.
    LittleExcitation,
    /// The model leaves much more than noise unexplained, or the fit did not converge.
    PoorFit,
}

/// A doubt, and where it arises. Indices count from 0; the message counts from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What is doubtful.
    pub kind: WarningKind,
    /// The recording, unless it concerns them all.
    pub recording: Option<usize>,
    /// The rows concerned, in order; empty if it concerns them all.
    pub rows: Vec<usize>,
}

impl Warning {
    pub(super) fn general(kind: WarningKind) -> Self {
        Self { kind, recording: None, rows: Vec::new() }
    }

    /// The rows, joined into unbroken stretches.
    pub fn stretches(&self) -> Vec<Range<usize>> {
        let runs = self.rows.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| run[0]..run[0] + run.len()).collect()
    }
}

impl WarningKind {
    /// A stable name for machines.
    pub fn code(self) -> &'static str {
        match self {
            Self::TimeStamp => "bad-time-stamp",
            Self::Glitch(_) => "glitch",
            Self::Saturation(_) => "saturation",
            Self::Reversed(_) => "signal-reversed",
            Self::LittleExcitation => "little-excitation",
            Self::PoorFit => "poor-fit",
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Motion => "speed or position",
            Self::Current => "current",
        })
    }
}

/// The message without its place, for callers that number rows their own way.
impl fmt::Display for WarningKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimeStamp => write!(f, "the time is stale or out of order, and was left out"),
            Self::Glitch(signal) => write!(f, "the {signal} has a glitch, which was left out"),
            Self::Saturation(signal) => write!(
                f,
                "the {signal} is saturated, and was left out; widen the range or lower the drive"
            ),
            Self::Reversed(signal) => {
                write!(f, "the {signal} runs against the input; check its wiring or its sign")
            }
            Self::LittleExcitation => {
                write!(f, "there is too little excitation; record large steps to two levels")
            }
            Self::PoorFit => write!(
                f,
                "the model fits poorly; check the columns, and look for a load or a current limit"
            ),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 5;
        if let Some(recording) = self.recording {
            write!(f, "recording {}", recording + 1)?;
            let stretches = self.stretches();
            for rows in stretches.iter().take(LISTED) {
                match rows.len() {
                    1 => write!(f, ", row {}", rows.end)?,
                    _ => write!(f, ", rows {} to {}", rows.start + 1, rows.end)?,
                }
            }
            if stretches.len() > LISTED {
                write!(f, " and {} more places", stretches.len() - LISTED)?;
            }
            f.write_str(": ")?;
        }
        self.kind.fmt(f)
    }
}
