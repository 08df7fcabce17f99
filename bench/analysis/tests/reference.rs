//! Other people's measurements, in the folder that `TWINBENCH_REFERENCE_DATA` names.

mod common;

use common::{assert_near, assert_within, value};
use twinbench_analysis::calibration::{self, Calibration, Point};
use twinbench_analysis::motion::{self, Run, Visit};
use twinbench_analysis::motor::{
    self, Identification, Input, Motion, Recording, Signal, WarningKind,
};

fn text(name: &str) -> String {
    let folder = std::env::var("TWINBENCH_REFERENCE_DATA").expect("TWINBENCH_REFERENCE_DATA");
    std::fs::read_to_string(format!("{folder}/{name}")).expect(name)
}

/// The columns of those lines after `skip` that hold only numbers.
fn columns(name: &str, skip: usize) -> Vec<Vec<f64>> {
    let numbers = |line: &str| {
        let cells = line.split([',', ';', ' ']).filter(|cell| !cell.is_empty());
        cells.map(|cell| cell.parse().ok()).collect::<Option<Vec<f64>>>()
    };
    let rows: Vec<_> = text(name).lines().skip(skip).filter_map(numbers).collect();
    (0..rows[0].len())
        .map(|k| rows.iter().filter_map(|row| row.get(k).copied()).collect())
        .collect()
}

fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|x| x * factor).collect()
}

fn calibrate(loads: &[f64], readings: &[f64], degree: usize) -> Calibration {
    let points: Vec<Point> = loads.iter().zip(readings).map(|(&x, &y)| Point::new(x, y)).collect();
    let mut options = calibration::Options::default();
    options.degree = degree;
    calibration::calibrate(&points, &options).unwrap()
}

fn identify(recording: Recording<'_>) -> Identification {
    motor::identify(&[recording], &motor::Options::default()).unwrap()
}

#[test]
#[ignore = "needs the reference data"]
fn nist_certified_values_are_met_to_ten_digits() {
    for (name, degree) in [("calibration/Pontius.dat", 2), ("calibration/Norris.dat", 1)] {
        let data = columns(name, 60);
        let found = calibrate(&data[1], &data[0], degree);
        let head = text(name);
        let certified = |label: &str| -> Vec<f64> {
            let rests = head.lines().filter_map(|line| line.trim().strip_prefix(label));
            rests.flat_map(str::split_whitespace).filter_map(|x| x.parse().ok()).collect()
        };
        let terms = [Some(&found.offset), Some(&found.sensitivity), found.quadratic.as_ref()];
        for (power, term) in terms.into_iter().flatten().enumerate() {
            let expected = certified(&format!("B{power}"));
            assert_within(term, expected[0], 1e-10);
            assert!((term.sd().unwrap() / expected[1] - 1.0).abs() < 1e-10);
        }
        assert_within(&found.residual_sd, certified("Standard Deviation")[0], 1e-10);
        assert_eq!(found.hysteresis.value(), None);
        assert_eq!(found.repeatability.value().is_some(), degree == 2);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn drag_cells_at_unequal_loads() {
    for (side, sensitivity, nonlinearity, hysteresis, zero_return) in [
        ("left", 1.34611047e-6, 0.143, 0.687, 0.055),
        ("right", 1.34697122e-6, 0.072, 0.241, 0.150),
    ] {
        let [up, down] = ["ascending", "descending"]
            .map(|way| columns(&format!("calibration/drag_{side}_{way}.csv"), 0));
        let both = |k: usize| [&up[k][..], &down[k][..]].concat();
        let found = calibrate(&both(6), &both(3), 1);
        assert_near(&found.sensitivity, sensitivity, 0.5e-14);
        assert_near(&found.nonlinearity, nonlinearity, 0.0005);
        assert_near(&found.hysteresis, hysteresis, 0.0005);
        assert_near(&found.zero_return, zero_return, 0.0005);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn three_beams_under_both_signs() {
    let text = text("calibration/three_beams.csv");
    for (column, counts_per_gram) in [(1, 1787.6527), (2, 2517.4445), (3, 3033.7259)] {
        let cell = |line: &str, k: usize| line.split(',').nth(k)?.parse::<f64>().ok();
        let (loads, readings): (Vec<f64>, Vec<f64>) =
            text.lines().filter_map(|line| cell(line, 0).zip(cell(line, column))).unzip();
        assert_near(&calibrate(&loads, &readings, 1).sensitivity, counts_per_gram, 0.00005);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn hx711_glitches_do_not_move_the_means() {
    let data = columns("calibration/hx711_stream.txt", 0);
    let time_s = scaled(&data[0], 1e-3);
    for (readings, count) in data[10..].iter().zip([4, 4, 0, 2, 2, 0]) {
        let found = calibration::plateau(&time_s, readings).unwrap();
        assert_eq!(found.glitches.len(), count);
        let sound: Vec<f64> = readings.iter().copied().filter(|x| x.abs() < 1e6).collect();
        assert_near(&found.mean, sound.iter().sum::<f64>() / sound.len() as f64, 1e-6);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn regbot_motors() {
    let data = columns("motor/regbot_3_6V.txt", 0);
    for (side, r, k, j) in [(0, 3.739, 9.366e-3, 9.56e-7), (1, 4.195, 9.361e-3, 9.05e-7)] {
        let speed = scaled(&data[5 + side], 322.67);
        let recording =
            Recording::new(&data[0], Input::Voltage(&data[1 + side]), Motion::Speed(&speed));
        let found = identify(recording.with_current(&data[3 + side]));
        assert_within(&found.resistance, r, 0.10);
        assert_within(&found.torque_constant, k, 0.03);
        assert_within(&found.inertia, j, 0.10);
        let viscous = &found.viscous_friction;
        assert!(viscous.half_width_95().is_none_or(|width| width > 0.3 * value(viscous).abs()));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn emps_in_closed_loop() {
    let data = columns("motor/emps.csv", 0);
    let found =
        identify(Recording::new(&data[0], Input::Force(&data[3]), Motion::Position(&data[2])));
    assert_within(&found.inertia, 95.1089, 0.02);
    assert_within(&found.viscous_friction, 203.5034, 0.02);
    assert_within(&found.coulomb_friction, 20.3935, 0.02);
    assert_within(&found.force_offset, -3.1648, 0.02);
}

#[test]
#[ignore = "needs the reference data"]
fn ufjf_is_already_turning() {
    let data = columns("motor/ufjf_step.csv", 0);
    let volts: Vec<f64> = data[3].iter().map(|flag| 6.667 + flag * (7.793 - 6.667)).collect();
    for (input, step) in [(&volts, 7.793 - 6.667), (&data[3], 1.0)] {
        let found =
            identify(Recording::new(&data[0], Input::Voltage(input), Motion::Speed(&data[2])));
        assert_within(&found.gain, 24.45 / step, 0.05);
        assert_within(&found.time_constant, 0.152, 0.15);
        assert_within(&found.delay, 0.059, 0.15);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn micromouse_counts_fall() {
    let data = columns("motor/micromouse.csv", 0);
    let (time_s, input) = (scaled(&data[0], 1e-3), scaled(&data[3], 0.25));
    let found =
        identify(Recording::new(&time_s, Input::Voltage(&input), Motion::Position(&data[1])));
    assert_within(&found.gain, -2350.0, 0.05);
    assert_within(&found.time_constant, 0.174, 0.15);
}

#[test]
#[ignore = "needs the reference data"]
fn ga25_faults_are_named_by_row() {
    let data = columns("motor/ga25_faulty.csv", 0);
    let found =
        identify(Recording::new(&data[0], Input::Voltage(&data[5]), Motion::Speed(&data[3])));
    assert_within(&found.gain, 81.3, 0.05);
    let rows = |kind| found.warnings.iter().find(|w| w.kind == kind).map(|w| w.rows.clone());
    assert_eq!(rows(WarningKind::TimeStamp), Some(vec![0]));
    assert_eq!(rows(WarningKind::Glitch(Signal::Motion)), Some(vec![499, 500]));
}

#[test]
#[ignore = "needs the reference data"]
fn emps_tracking_error() {
    let data = columns("motor/emps.csv", 0);
    let run = Run::new(&data[0], &data[1..2], &data[2..3]);
    let found = motion::tracking(&[run], &motion::Options::default()).unwrap();
    assert_near(&found.rms_error, 0.577759e-3, 0.5e-9);
    // The file rounds both positions to 1e-8 m, which is coarser than this answer.
    assert_near(&found.max_error, 0.852248e-3, 1e-8);
    assert!(value(&found.lag) > 0.0);
}

#[test]
#[ignore = "needs the reference data"]
fn axis_x_by_iso_230_2() {
    let visit = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        Visit::new(cells[0].parse().unwrap(), cells[2].parse().unwrap(), cells[1] == "up")
    };
    let visits: Vec<Visit> = text("positioning/axis_x.csv").lines().skip(1).map(visit).collect();
    let found = motion::positioning(&visits, &motion::Options::default()).unwrap();
    assert_near(&found.reversal, 0.03505, 0.5e-5);
    // The rows give 0.201146, within one unit of the published last digit.
    assert_near(&found.accuracy, 0.20114, 1e-5);
    assert_near(&found.repeatability, 0.20115, 0.5e-5);
    assert_near(&found.systematic_error, 0.05703, 0.5e-5);
}
