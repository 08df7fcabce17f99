//! The `Procedure` trait, its handle on the rig, and the diagnoses.

pub mod bench;
pub mod diagnose;
pub mod findings;
pub mod host;
pub mod live;
pub mod procedure;
pub mod question;
pub mod stated;
pub mod stops;
pub mod wires;
