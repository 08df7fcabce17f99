//! Each flaw against its closed form, and the bridge against a circuit simulator.

use std::path::Path;

use twinbench_files::Document;

use super::Machine;
use crate::schema;

const MOTOR: &str = "resistance = '2 ohm'\ninductance = '2 mH'\ntorque_constant = '0.5 N*m/A'";
const LIGHT: &str = "inertia = '0.002 kg*m^2'\ncoulomb_friction = '0.1 N*m'";
/// It neither starts nor slows in any test's time.
const HEAVY: &str = "inertia = '1e9 kg*m^2'\ncoulomb_friction = '0 N*m'";

/// One axis on 12 V, at a steady duty.
fn machine(keys: &[&str], duty: f64) -> Machine {
    let text = format!("format = 1\nviscous_friction = '0 N*m*s/rad'\n{}", keys.join("\n"));
    let document = Document::new("twin.toml", &text);
    let axis: schema::Axis = document.root().unwrap().parse_beside(&["format"]).unwrap();
    let mut machine = Machine::new(&[axis], 500_000, 12.0);
    machine.axes[0].motor.drive(0, Some(duty));
    machine
}

fn after(seconds: f64, mut machine: Machine) -> Machine {
    (0..(seconds * 2000.0) as u32).for_each(|_| machine.step());
    machine
}

fn steady_speed(flaw: &str, duty: f64) -> f64 {
    after(1.0, machine(&[MOTOR, LIGHT, flaw], duty)).axes[0].motor.speed_rad_s()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, margin: f64) {
    assert!((found - expected).abs() <= margin, "{found} is not {expected} ± {margin}");
}

#[test]
fn drops_and_resistances_take_from_the_back_emf() {
    // Friction draws 0.2 A, and K·ω is what is left of the voltage.
    for (flaw, duty, left_v) in [
        ("", 1.0, 11.6),
        ("brush_drop = '0.6 V'", 1.0, 11.0),
        ("brush_drop = '0.6 V'", -1.0, -11.0),
        ("brush_drop = '0.6 V'", 0.04, 0.0),
        ("bridge = { drop = '2 V', resistance = '0.5 ohm' }", 1.0, 9.5),
        ("bridge.dead_time = '1 us'", 0.5, 5.6 - 0.02 * 13.4),
        ("bridge.dead_time = '1 us'", 1.0, 11.6),
        ("friction_asymmetry = '20 %'", 1.0, 12.0 - 2.0 * 0.22),
        ("friction_asymmetry = '20 %'", -1.0, 2.0 * 0.18 - 12.0),
    ] {
        assert_near(0.5 * steady_speed(flaw, duty), left_v, 1e-6);
    }
}

#[test]
fn a_gear_loses_its_share_whichever_side_drives() {
    for (load_nm, entering_nm) in [(-0.7, 1.0), (0.7, -0.49)] {
        let mut geared = machine(&[MOTOR, LIGHT, "gear_efficiency = '70 %'"], 1.0);
        geared.axes[0].hung_nm = load_nm;
        assert_near(0.5 * after(1.0, geared).axes[0].motor.current_a(), entering_nm + 0.1, 1e-6);
    }
}

#[test]
fn a_winding_warms_until_its_loss_balances() {
    // R = 2 Ω·(1 + 0.1·(i / 3 A)²), and i = 7.5 V / R.
    let expected_a = (0..50).fold(0.0_f64, |amps, _| 7.5 / (2.0 * (1.0 + 0.1 * amps * amps / 9.0)));
    let warming = "warming = { rise = '10 %', current = '3 A', time = '0.2 s' }";
    let warm = after(4.0, machine(&[MOTOR, HEAVY, warming], 7.5 / 12.0));
    assert_near(warm.axes[0].motor.current_a(), expected_a, 1e-3);
}

#[test]
fn cogging_pulls_a_rotor_into_its_detent() {
    let keys = "inertia = '0.002 kg*m^2'\ncoulomb_friction = '0 N*m'\nstart = '13 deg'
        cogging = { amplitude = '0.05 N*m', pitch = '10 deg' }";
    let settled = after(3.0, machine(&[MOTOR, keys], 0.0));
    assert_near(settled.axes[0].motor.angle_rad().to_degrees(), 10.0, 1e-3);
}

#[test]
fn a_supply_at_its_limit_gives_way() {
    let mut stalled = machine(&[MOTOR, HEAVY], 1.0);
    stalled.supply_limit_a = Some(3.0);
    let stalled = after(0.1, stalled);
    assert_near(stalled.axes[0].motor.current_a(), 3.0, 1e-6);
    assert_near(stalled.supply_v(), 6.0, 1e-6);
}

#[test]
fn a_filtered_sensor_shows_two_lags_in_a_row() {
    let filtered = after(0.004, machine(&[MOTOR, HEAVY, "current.filter = '2 ms'"], 1.0));
    let expected_a = 6.0 * (1.0 - 2.0 * libm::exp(-2.0) + libm::exp(-4.0));
    assert_near(filtered.axes[0].sensed_a(), expected_a, 0.03);
}

#[test]
fn a_late_sample_rides_up_the_ripple() {
    // In a pulse the inductance has the 6 V that the resistance has not.
    let late = after(0.1, machine(&[MOTOR, HEAVY, "current.sampled_after = '3 us'"], 0.5));
    assert_near(late.axes[0].sensed_a(), 3.0 + 6.0 / 2e-3 * 3e-6, 1e-6);
}

#[test]
#[ignore = "needs the table from ngspice, beside the reference data"]
fn the_averaged_bridge_has_the_mean_currents_of_a_switching_one() {
    let data = std::env::var("TWINBENCH_REFERENCE_DATA").expect("TWINBENCH_REFERENCE_DATA");
    let table =
        std::fs::read_to_string(Path::new(&data).join("../peers/spice_bridge.csv")).unwrap();
    let rows = Vec::from_iter(table.lines().skip(1).map(|row| Vec::from_iter(row.split(','))));
    assert_eq!(rows.len(), 24);
    for row in rows {
        let [ohm, henry, duty, emf_v, mean_a] =
            [1, 2, 3, 4, 5].map(|k| row[k].parse::<f64>().unwrap());
        let keys = format!(
            "resistance = '{ohm} ohm'\ninductance = '{henry} H'\ntorque_constant = '1 N*m/A'
            bridge = {{ resistance = '0.5 ohm', dead_time = '0.5 us', coasts = {} }}",
            row[0] == "coast"
        );
        // One step of a great torque brings the heavy shaft to its speed.
        let mut held = machine(&[&keys, HEAVY], duty);
        held.axes[0].hung_nm = emf_v * 1e9 / 5e-4;
        held.step();
        held.axes[0].hung_nm = 0.0;
        let motor = &after(0.05, held).axes[0].motor;
        assert_near(motor.speed_rad_s(), emf_v, 1e-3);
        let margin_a = (0.03 * mean_a.abs()).max(0.01);
        assert!((motor.current_a() - mean_a).abs() < margin_a, "{row:?}: {}", motor.current_a());
    }
}
