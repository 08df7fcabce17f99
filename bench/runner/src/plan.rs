//! Suites: their order, limits and retries, and a run from its first step to its last.

mod calibrations;
mod corrections;
mod doctor;
mod flow;
mod for_each;
pub mod gate;
mod learn;
mod limits;
pub mod recover;
pub mod registry;
mod rejudge;
mod run;
pub mod suite;
pub mod upkeep;
