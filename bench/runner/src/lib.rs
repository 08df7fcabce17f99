#![doc = include_str!("../README.md")]

pub mod analyze;
mod appender;
mod assess;
mod bench;
mod cells;
mod diagnose;
mod doctor;
mod flow;
mod folder;
mod host;
mod journal;
pub mod kinematics;
mod learn;
mod limits;
mod live;
mod machine;
mod pictures;
mod procedures;
mod recorder;
mod recover;
mod rejudge;
mod run;
mod store;
mod suite;
mod trace;
mod trajectory;
mod wires;

pub use folder::{RunFolder, file_name};
pub use host::{Host, Operator, Reply, Task, Unattended, Unwatched, VirtualOperator, Watcher};
pub use learn::Finding;
pub use live::{Live, LiveAxis, LiveGauge, Scene};
pub use recover::Recovered;
pub use store::Store;
pub use suite::{BlindSpot, Outline, PlannedStep, Suite};
