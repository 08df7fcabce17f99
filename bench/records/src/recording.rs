//! Traces and the journal, as a run writes them. This is for `twinbench-runner`, and may change.

#![allow(missing_docs, reason = "it is hidden")]

mod appender;
mod cells;
mod journal;
mod log;
mod recorder;
mod recovery;
mod trace;

pub use appender::{Pace, Receipt, Seal};
pub use journal::{Entry, Journal, Reached};
pub use log::{Curves, Log};
pub use recorder::Recorder;
pub use recovery::{Begun, Recovery};
pub use trace::{PART, TIME, Trace, TraceNames, Traces, rounded};
