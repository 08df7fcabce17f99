//! With no friction and open windings, a twin must keep its energy.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use twinbench_files::Document;
use twinbench_files::rig::Rig;

use super::Machine;
use crate::Truth;

const ROTOR_KG_M2: f64 = 0.15;

fn frictionless(name: &str) -> Machine {
    let files = twinbench_fixtures::find(name).unwrap();
    let kept = files.twin.lines().filter(|line| {
        !["backlash", "load_friction", "stops", "cogging", "brush_drop"]
            .iter()
            .any(|key| line.starts_with(key))
    });
    let zeroed = kept.map(|line| match line.split(' ').next() {
        Some("viscous_friction") => "viscous_friction = '0 N*m*s/rad'",
        Some("coulomb_friction") => "coulomb_friction = '0 N*m'",
        _ => line,
    });
    let rig = Rig::parse(Document::new("rig.toml", files.rig)).unwrap();
    let truth =
        Truth::parse(&Document::new("twin.toml", &zeroed.collect::<Vec<_>>().join("\n")), &rig)
            .unwrap();
    truth.machine(1)
}

/// Kinetic and potential.
fn energies_j(machine: &Machine) -> [f64; 2] {
    let axes = &machine.axes;
    let rotors_j: f64 =
        axes.iter().map(|axis| ROTOR_KG_M2 * axis.load_rad_s * axis.load_rad_s / 2.0).sum();
    let [kinetic_j, potential_j] = machine.linkage.as_ref().unwrap().energies_j(axes);
    [rotors_j + kinetic_j, potential_j]
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_kicked_mechanism_keeps_its_energy(name in "parallelogram-arm|five-bar", duties in prop::array::uniform3(0.02..0.05)) {
        let mut machine = frictionless(&name);
        for (axis, duty) in machine.axes.iter_mut().zip(duties) {
            axis.motor.drive(0, Some(duty));
            axis.motor.drive(50_000_000, None);
        }
        (0..110).for_each(|_| machine.step());
        let start_j: f64 = energies_j(&machine).iter().sum();
        let (mut most_kinetic_j, mut most_drift_j) = (0.0_f64, 0.0_f64);
        for _ in 0..2000 {
            machine.step();
            let [kinetic_j, potential_j] = energies_j(&machine);
            most_kinetic_j = most_kinetic_j.max(kinetic_j);
            most_drift_j = most_drift_j.max((kinetic_j + potential_j - start_j).abs());
        }
        prop_assert!(most_kinetic_j > 1e-3 && most_drift_j < 1e-3 * most_kinetic_j, "{most_drift_j} of {most_kinetic_j}");
    }
}
