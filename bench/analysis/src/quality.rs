//! The figures of quality control: a process's capability, and how much of its scatter is the gauge's.

mod capability;
mod gauge_study;

pub use capability::{Capability, ChartPoint, Index, capability};
pub use gauge_study::{GaugeStudy, Source, gauge_study};
