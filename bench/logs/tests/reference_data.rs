//! Other people's files, from the folder that `TWINBENCH_REFERENCE_DATA` names.

mod common;

use std::path::PathBuf;

use common::read_log;
use twinbench_logs::{Log, Options};

fn open(file: &str, skip: usize) -> Log {
    let folder = std::env::var_os("TWINBENCH_REFERENCE_DATA").expect("TWINBENCH_REFERENCE_DATA");
    Log::open(PathBuf::from(folder).join(file), &Options::default().skip(skip)).unwrap()
}

#[test]
#[ignore = "needs TWINBENCH_REFERENCE_DATA"]
fn every_file_gives_all_its_rows_and_columns() {
    let drag = ["mean_force_newtons", "mean_volts_per_volt"];
    for (file, choices, columns, first_line, rows) in [
        ("calibration/Norris.dat", ["x", "y"], 2, 61, 36),
        ("calibration/Pontius.dat", ["x", "y"], 2, 61, 40),
        ("calibration/drag_left_ascending.csv", drag, 7, 2, 10),
        ("calibration/drag_left_descending.csv", drag, 7, 2, 10),
        ("calibration/drag_right_ascending.csv", drag, 7, 2, 10),
        ("calibration/drag_right_descending.csv", drag, 7, 2, 10),
        ("calibration/hx711_stream.txt", ["1:ms", "16"], 16, 1, 1324),
        ("calibration/test_stand.xlsx", ["weight", "f0"], 5, 2, 48),
        ("calibration/three_beams.csv", ["weight", "tal220"], 4, 2, 14),
        ("calibration/three_beams.csv", ["weight", "czl635"], 4, 3, 13),
        ("captures/hx711.csv", ["time", "sck"], 3, 2, 59),
        ("captures/quadrature.csv", ["a", "b"], 3, 2, 1042),
        ("motor/emps.csv", ["time", "force"], 4, 2, 24841),
        ("motor/ga25_faulty.csv", ["t", "omega"], 6, 2, 1999),
        ("motor/micromouse.csv", ["time", "leftEncoder"], 5, 2, 770),
        ("motor/regbot_3_6V.txt", ["1", "6:322.67rad/s"], 7, 7, 1053),
        ("motor/ufjf_step.csv", ["tempo", "velocidade"], 4, 2, 10001),
        ("positioning/axis_x.csv", ["target", "position"], 3, 2, 50),
    ] {
        let log = open(file, 0);
        let table = read_log(&log, &choices).unwrap();
        let found = (log.columns().len(), table.lines[0], table.lines.len());
        assert_eq!(found, (columns, first_line, rows), "{file}");
    }
}

#[test]
#[ignore = "needs TWINBENCH_REFERENCE_DATA"]
fn skipping_a_long_preamble_changes_nothing() {
    for file in ["calibration/Norris.dat", "calibration/Pontius.dat"] {
        let read = |skip| read_log(&open(file, skip), &["1", "2"]).unwrap();
        assert_eq!(read(60), read(0), "{file}");
    }
}
