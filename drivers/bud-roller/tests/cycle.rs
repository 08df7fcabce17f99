//! Whole cycles on a plant that shares no code with the driver.

mod common;

use common::{Bud, COUNTS_PER_RAD, Plant, SETTINGS, bud};
use twinbench_bud_roller::{Cycle, MAX_PARTINGS, Outcome, Phase, Progress, Report, Settings};

fn run(settings: Settings, plant: &mut Plant, mut watch: impl FnMut(&mut Plant, Phase)) -> Report {
    let (mut cycle, mut last) = (Cycle::new(settings).unwrap(), 0);
    let mut now_us = 1 << 40;
    loop {
        let speed_rad_s = f64::from(plant.counts() - last) / COUNTS_PER_RAD / 1e-3;
        (last, now_us) = (plant.counts(), now_us + 1000);
        match cycle.update(now_us, plant.read_amps(), speed_rad_s as f32) {
            Progress::Drive { voltage_v } => {
                assert!(voltage_v.abs() <= settings.max_voltage_v);
                plant.run(voltage_v.into());
                watch(plant, cycle.phase());
            }
            Progress::Done(report) => {
                assert_eq!(cycle.update(now_us + 1000, 9.0, 9.0), Progress::Done(report));
                return report;
            }
        }
    }
}

fn pick(settings: Settings, buds: &[Bud]) -> Report {
    run(settings, &mut Plant::new(buds, 0), |_, _| {})
}

fn twig(at_rad: f64) -> Bud {
    Bud { stiffness_nm_rad: 0.03, ..bud(at_rad, 9.0) }
}

#[test]
fn each_bud_of_a_cluster_parts_at_its_strength_and_its_time() {
    let buds = [bud(8.0, 0.0178), bud(24.0, 0.03), bud(47.0, 0.013)];
    for seed in 0..50 {
        let mut plant = Plant::new(&buds, seed);
        let report = run(SETTINGS, &mut plant, |_, _| {});
        assert_eq!((report.outcome, report.partings().len(), report.jams), (Outcome::Parted, 3, 0));
        for ((parting, bud), broke_s) in report.partings().iter().zip(buds).zip(&plant.broke_s) {
            assert!((f64::from(parting.peak_nm) - bud.strength_nm).abs() < 0.001, "{parting:?}");
            assert!(
                (f64::from(parting.parted_s) - broke_s).abs() < 0.016
                    && parting.contact_s < parting.parted_s
            );
        }
        assert!((0.5..0.65).contains(&(f64::from(report.duration_s) - plant.broke_s[2])));
    }
}

#[test]
fn without_lingering_the_first_parting_ends_the_cycle_even_from_the_start() {
    let report = pick(Settings { linger_s: 0.0, ..SETTINGS }, &[bud(0.0, 0.0178), bud(15.0, 0.02)]);
    assert_eq!((report.outcome, report.partings().len()), (Outcome::Parted, 1));
    assert!(report.duration_s - report.partings()[0].parted_s < 0.04);
}

#[test]
fn an_endless_cluster_ends_when_the_report_is_full() {
    let buds: Vec<_> = (0..12).map(|k| bud(12.0 * f64::from(k), 0.012)).collect();
    assert_eq!(pick(SETTINGS, &buds).partings().len(), MAX_PARTINGS);
}

#[test]
fn empty_rollers_start_softly_hold_their_speed_and_time_out() {
    let report = run(SETTINGS, &mut Plant::new(&[], 1), |plant, phase| {
        assert!(plant.current_a < 0.2 && matches!(phase, Phase::Starting | Phase::Seeking));
        assert!(plant.time_s < 0.5 || (plant.speed_rad_s - 20.0).abs() < 0.2);
    });
    assert_eq!(report.outcome, Outcome::NoContact);
    assert!((report.duration_s - 8.0).abs() < 0.002 && report.peak_nm < 0.002);
}

#[test]
fn a_slipping_bud_and_a_leaf_are_contact_without_parting() {
    let slipping = Bud { grip_nm: 0.015, ..bud(30.0, 0.02) };
    for (buds, parted) in
        [(&[slipping][..], 0), (&[bud(8.0, 0.006)], 0), (&[bud(12.0, 0.02), slipping], 1)]
    {
        let report = pick(SETTINGS, buds);
        assert_eq!((report.outcome, report.partings().len()), (Outcome::NeverParted, parted));
    }
}

#[test]
fn a_lasting_jam_is_reversed_out_of_and_given_up() {
    let mut plant = Plant::new(&[twig(8.0)], 2);
    // The limit is 0.5 A in the motor, and a stall at full voltage would draw 2.9 A.
    let report = run(SETTINGS, &mut plant, |plant, _| assert!(plant.current_a.abs() < 0.75));
    assert_eq!((report.outcome, report.jams, report.partings().len()), (Outcome::Jammed, 3, 0));
    assert!(plant.angle_rad < 8.0 && report.peak_nm > 0.05);
}

#[test]
fn a_jam_that_clears_lets_the_bud_be_picked() {
    let report =
        run(SETTINGS, &mut Plant::new(&[twig(8.0), bud(12.0, 0.0178)], 3), |plant, phase| {
            if phase == Phase::Reversing && plant.angle_rad < 8.0 {
                plant.buds.retain(|bud| bud.strength_nm < 1.0);
            }
        });
    assert_eq!((report.outcome, report.jams, report.partings().len()), (Outcome::Parted, 1, 1));
}

#[test]
fn a_stall_below_the_torque_limit_is_a_jam_too() {
    let report = pick(Settings { limit_nm: 5.0, retries: 0.0, ..SETTINGS }, &[twig(8.0)]);
    assert_eq!((report.outcome, report.jams), (Outcome::Jammed, 1));
}

#[test]
fn bad_settings_and_readings_are_named() {
    let error = Cycle::new(Settings { limit_nm: 0.005, ..SETTINGS }).unwrap_err();
    assert_eq!(error.to_string(), "limit_nm is 0.005, but must be above least_parting_nm");
    assert_eq!(Settings { ramp_s: f32::NAN, ..SETTINGS }.check().unwrap_err().name, "ramp_s");
    for (current_a, speed_rad_s) in [(f32::NAN, 0.0), (0.0, f32::INFINITY)] {
        let progress = Cycle::new(SETTINGS).unwrap().update(0, current_a, speed_rad_s);
        assert!(
            matches!(progress, Progress::Done(report) if report.outcome == Outcome::BadReading)
        );
    }
}
