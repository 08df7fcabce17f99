#![doc = include_str!("../README.md")]

pub mod analyze;
mod assess;
mod drive;
pub mod kinematics;
mod machine;
mod plan;
mod procedures;

pub use drive::findings::Finding;
pub use drive::host::{
    Host, Operator, Reply, Task, Unattended, Unwatched, VirtualOperator, Watcher,
};
pub use drive::live::{Live, LiveAxis, LiveGauge, Reading};
pub use drive::procedure;
pub use drive::procedure::Outline;
pub use drive::question::{Answer, Form, Question};
pub use machine::Scene;
pub use plan::recover::Recovered;
pub use plan::registry::Procedures;
pub use plan::suite::{BlindSpot, PlannedStep, Suite};
#[doc(hidden)]
pub use plan::upkeep;
pub use procedures::script::PYTHON_MODULE;
pub use twinbench_records::{RunFolder, Store, file_name};
