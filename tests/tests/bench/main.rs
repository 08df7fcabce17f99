//! Scenarios on the twin, and on other people's logs.

mod accuracy;
mod analyze;
mod arm;
mod calibrations;
mod certificates;
mod controller;
mod converters;
mod coverage;
mod data_sheet;
mod derive;
mod dynamometer;
mod ends;
mod endurance;
mod faults;
mod files;
mod floors;
mod flow;
mod gauge_signals;
mod gauge_verdicts;
mod gauges;
mod guards;
mod harness;
mod instruments;
mod job;
mod kinematics;
mod logs;
mod machines;
mod motor_verdicts;
mod motors;
mod no_current;
mod noise;
mod own_procedure;
mod pico;
mod plans;
mod production;
mod real_motors;
mod records;
mod reference;
mod reports;
mod scripts;
mod search;
mod standards;
mod stored;
mod traces;
mod trouble;
mod twin;

use twinbench_tests::Desk;

fn desk() -> Desk {
    Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test"))
}
