#![doc = include_str!("../README.md")]

pub mod analyze;
mod assess;
mod bench;
mod diagnose;
mod doctor;
mod flow;
mod folder;
mod host;
pub mod kinematics;
mod limits;
mod machine;
mod pictures;
mod procedures;
mod recorder;
mod rejudge;
mod run;
mod store;
mod suite;
mod trace;
mod trajectory;
mod wires;

pub use folder::{RunFolder, file_name};
pub use host::{Host, Operator, Reply, Task, Unattended, Unwatched, VirtualOperator, Watcher};
pub use store::Store;
pub use suite::{Outline, PlannedStep, Suite};
