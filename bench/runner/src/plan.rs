//! Suites: their order, limits and retries, and a run from its first step to its last.

mod calibrations;
mod doctor;
mod flow;
mod learn;
mod limits;
pub mod recover;
pub mod registry;
mod rejudge;
mod run;
pub mod suite;
