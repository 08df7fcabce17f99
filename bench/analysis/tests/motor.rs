//! Identification of simulated motors whose constants are known.

mod common;

use common::{Coverage, JOINT, Log, Motor, Random, assert_near, assert_within, even_times, value};
use twinbench_analysis::motor::{
    Identification, Input, Motion, Options, Recording, Signal, SteadyState, Tolerances,
    WarningKind, identify, two_voltage,
};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};

fn fit(recordings: &[Recording<'_>]) -> Identification {
    identify(recordings, &Options::default()).unwrap()
}

fn staircase(t: f64, _: f64, _: f64) -> f64 {
    [0.0, 12.0, 12.0, 24.0, 24.0, 6.0, 6.0, -12.0, -12.0, 0.0][(t * 5.0) as usize % 10]
}

fn rows_of(found: &Identification, kind: WarningKind) -> Vec<usize> {
    found.warnings.iter().filter(|w| w.kind == kind).flat_map(|w| w.rows.clone()).collect()
}

#[track_caller]
fn assert_finds(found: &Identification, motor: &Motor) {
    assert_within(&found.resistance, motor.r, 0.01);
    assert_within(&found.torque_constant, motor.k, 0.005);
    assert_within(&found.inertia, motor.j, 0.02);
    assert_within(&found.viscous_friction, motor.b, 0.05);
    assert_within(&found.coulomb_friction, motor.tc, 0.05);
}

#[test]
fn two_voltages_give_the_reference_constants() {
    for (means, expected) in [
        ([3.3512, 0.3017, 6.7761, 0.4926], [2.24725, 3.37849, 0.18831, 0.38822]),
        ([3.4575, 0.3243, 6.9590, 0.5330], [1.27550, 3.35108, 0.19973, 0.39617]),
        ([3.3271, 0.3679, 6.6873, 0.6754], [1.86361, 3.40067, 0.31120, 0.21570]),
    ] {
        let mut low = SteadyState::exact(12.0, means[0], means[1]);
        low.speed_rad_s =
            low.speed_rad_s.with(Contribution::normal("scatter", 0.001 * means[0], 9.0));
        let high = SteadyState::exact(24.0, means[2], means[3]);
        let found = two_voltage(&low, &high, &Tolerances::default()).unwrap();
        assert_near(&found.resistance, expected[0], 0.5e-5);
        assert_near(&found.torque_constant, expected[1], 0.5e-5);
        assert_near(&found.viscous_friction, expected[2], 0.5e-5);
        assert_near(&found.coulomb_friction, expected[3], 0.5e-5);
        // 0.1 % in one speed moves R by 9 to 19 %.
        assert!((0.085..0.2).contains(&(found.resistance.sd().unwrap() / expected[0])));
        assert!(two_voltage(&high, &high, &Tolerances::default()).is_err());
    }
}

#[test]
fn the_published_protocol_finds_every_constant() {
    let mut random = Random::new(1);
    let steps = [12.0, 24.0].map(|volts| JOINT.step(volts, 3000));
    let logs: Vec<Log> = (0..20).map(|k| steps[k / 10].measured(&mut random)).collect();
    let mut options = Options::default();
    options.winding_temperature_c = Some(60.0);
    let found = identify(&logs.iter().map(Log::by_position).collect::<Vec<_>>(), &options).unwrap();
    assert_finds(&found, &JOINT);
    assert_within(&found.inductance, JOINT.l, 0.01);
    assert_near(&found.delay, JOINT.delay_s, 1e-5);
    assert_near(&found.current_offset, 0.03, 0.002);
    let damping = JOINT.r * JOINT.b + JOINT.k * JOINT.k;
    assert_within(&found.gain, JOINT.k / damping, 0.001);
    assert_within(&found.time_constant, JOINT.j * JOINT.r / damping, 0.005);
    assert_within(&found.resistance_at_20c, JOINT.r / 1.1572, 0.002);
    assert!(value(&found.fit) > 99.0);
    assert_eq!((found.warnings, found.current_lag), (vec![], None));
    assert!((found.traces[19].fitted_speed[2999] - 6.7761).abs() < 0.002);
}

#[test]
fn ramps_chirps_and_closed_loops_need_no_guess() {
    let time_s = even_times(4000, 1e-3);
    let ramp =
        |t: f64, _, _| if t < 3.5 { 20.0 * (1.0 - (t - 1.0).abs()).max(t - 4.0) } else { 0.0 };
    let chirp = |t: f64, _, _| 15.0 * libm::sin(3.0 * t * t);
    let servo = |t: f64, angle: f64, speed: f64| {
        (80.0 * (libm::sin(3.0 * t) + (t * 1.5).floor() % 2.0 - angle) - speed).clamp(-24.0, 24.0)
    };
    let inputs: [&dyn Fn(f64, f64, f64) -> f64; 4] = [&ramp, &chirp, &servo, &staircase];
    for input in inputs {
        let log = JOINT.run(&time_s, input).measured(&mut Random::new(2));
        assert_finds(&fit(&[log.by_position()]), &JOINT);
        assert_finds(&fit(&[log.by_speed()]), &JOINT);
    }
}

#[test]
fn uneven_stamps_and_a_running_start() {
    let mut random = Random::new(3);
    let motor = Motor { delay_s: 3.4e-3, ..JOINT };
    let time_s: Vec<f64> =
        (0..2000).map(|k| (f64::from(k) + random.between(0.0, 0.7)) * 1e-3).collect();
    let mut log = motor.run(&time_s, staircase).measured(&mut random);
    for column in [&mut log.time_s, &mut log.volts, &mut log.amps, &mut log.speed, &mut log.angle] {
        column.drain(..215);
    }
    let found = fit(&[log.by_position()]);
    assert_finds(&found, &motor);
    assert_near(&found.delay, motor.delay_s, 3e-5);
}

#[test]
fn a_late_current_gets_its_own_lag() {
    let mut log = JOINT.run(&even_times(2000, 1e-3), staircase).measured(&mut Random::new(4));
    log.amps.rotate_right(2);
    let found = fit(&[log.by_speed()]);
    assert_finds(&found, &JOINT);
    assert_near(&found.current_lag.unwrap(), 2e-3, 1e-4);
}

#[test]
fn gravity_is_fitted_on_an_assembled_axis() {
    let motor = Motor { gravity: [3.0, -1.0], ..JOINT };
    let servo =
        |t: f64, angle: f64, _| 60.0 * (0.8 * libm::sin(t * t) + 0.2 * (t.floor() % 2.0) - angle);
    let log = motor.run(&even_times(4000, 1e-3), servo).measured(&mut Random::new(5));
    let mut options = Options::default();
    options.gravity = true;
    let found = identify(&[log.by_position()], &options).unwrap();
    assert_finds(&found, &motor);
    let [cos, sin] = found.gravity.unwrap();
    assert_near(&cos, 3.0, 0.1);
    assert_near(&sin, -1.0, 0.05);
}

#[test]
fn without_current_the_gain_is_a_ratio_or_a_slope() {
    let motor = Motor { l: 2e-4, delay_s: 0.02, ..JOINT };
    let [low, high] = [12.0, 24.0].map(|v| motor.step(v, 1000).measured(&mut Random::new(6)));
    let one = fit(&[low.without_current()]);
    assert_within(&one.gain, 3.3512 / 12.0, 0.002);
    assert_within(&one.time_constant, 0.028_48, 0.02);
    assert_within(&one.delay, 0.02, 0.03);
    assert!(one.resistance.note().unwrap().contains("current"));
    let two = fit(&[low.without_current(), high.without_current()]);
    assert_within(&two.gain, (6.7761 - 3.3512) / 12.0, 0.002);
}

#[test]
fn a_force_gives_mass_friction_and_offset() {
    let log = JOINT.run(&even_times(8000, 2.5e-4), |t, _, _| 20.0 * libm::sin(8.0 * t * t));
    let force: Vec<f64> = log.amps.iter().map(|i| JOINT.k * i - 0.2).collect();
    let found =
        fit(&[Recording::new(&log.time_s, Input::Force(&force), Motion::Position(&log.angle))]);
    assert_within(&found.inertia, JOINT.j, 0.005);
    assert_within(&found.viscous_friction, JOINT.b, 0.01);
    assert_within(&found.coulomb_friction, JOINT.tc, 0.01);
    assert_near(&found.force_offset, -0.2, 0.005);
}

#[test]
fn what_the_data_cannot_show_is_undetermined() {
    let quick = Motor { l: 1e-4, ..JOINT };
    let log = quick.run(&even_times(300, 5e-3), |t, _, _| if t > 0.1 { 12.0 } else { 0.0 });
    let found = fit(&[log.measured(&mut Random::new(7)).by_speed()]);
    assert_eq!(found.inductance.value(), None);
    assert_eq!(found.coulomb_friction.value(), None);
    assert!(found.viscous_friction.note().unwrap().contains("two or more speeds"));
    assert!(found.warnings.iter().any(|w| w.kind == WarningKind::LittleExcitation));
    assert_within(&found.gain, 3.3512 / 12.0, 0.002);
}

#[test]
fn bad_rows_are_named_and_left_out() {
    let mut log = JOINT.run(&even_times(2000, 1e-3), staircase).measured(&mut Random::new(8));
    log.amps.iter_mut().for_each(|i| *i = i.min(4.0));
    let clipped: Vec<usize> = (0..2000).filter(|&row| log.amps[row] == 4.0).collect();
    (log.time_s[0], log.time_s[900]) = (7.0, log.time_s[899]);
    (log.speed[500], log.amps[1300]) = (-4000.0, 2.5);
    log.speed.iter_mut().for_each(|w| *w = -*w);
    let found = fit(&[log.by_speed()]);
    assert_finds(&found, &JOINT);
    assert_eq!(rows_of(&found, WarningKind::TimeStamp), [0, 900]);
    assert_eq!(rows_of(&found, WarningKind::Glitch(Signal::Motion)), [500]);
    assert_eq!(rows_of(&found, WarningKind::Glitch(Signal::Current)), [1300]);
    assert_eq!(rows_of(&found, WarningKind::Saturation(Signal::Current)), clipped);
    assert!(found.warnings.iter().any(|w| w.kind == WarningKind::Reversed(Signal::Motion)));
    assert!(value(&found.gain) < 0.0);
}

#[test]
fn unusable_recordings_say_what_to_mend() {
    let refusal = |logs: &[&Log]| {
        let recordings: Vec<_> = logs.iter().map(|log| log.by_speed()).collect();
        identify(&recordings, &Options::default()).unwrap_err()
    };
    let good = JOINT.step(12.0, 200);
    let mut bad = good.clone();
    bad.amps[7] = f64::NAN;
    assert!(refusal(&[&good, &bad]).to_string().starts_with("recording 2: the current in row 8"));
    assert!(matches!(refusal(&[]), Error::TooFew { .. }));
    assert!(matches!(refusal(&[&JOINT.step(0.0, 200)]), Error::Constant { column: "speed" }));
}

/// Counts the intervals that hold the truth, over random motors and instruments.
fn coverage(trials: u64, rows: usize, repeats: usize, tolerances: Tolerances) -> Coverage {
    let mut coverage = Coverage::default();
    for seed in 0..trials {
        let mut random = Random::new(seed);
        let mut near = |x: f64| x * random.between(0.7, 1.3);
        let Motor { r, l, k, j, b, tc, .. } = JOINT;
        let (r, l, k, j, b, tc) = (near(r), near(l), near(k), near(j), near(b), near(tc));
        let motor = Motor { r, l, k, j, b, tc, ..JOINT };
        let steps = [12.0, 24.0].map(|volts| motor.step(volts, rows));
        let mut logs: Vec<Log> =
            (0..2 * repeats).map(|k| steps[k % 2].measured(&mut random)).collect();
        let Tolerances { input, current, motion, time_base, .. } = tolerances;
        let gains = [input, current, motion, time_base].map(|t| 1.0 + random.between(-t, t));
        for log in &mut logs {
            let columns = [&mut log.volts, &mut log.amps, &mut log.angle, &mut log.time_s];
            for (column, gain) in columns.into_iter().zip(gains) {
                column.iter_mut().for_each(|x| *x *= gain);
            }
        }
        let mut options = Options::default();
        options.tolerances = tolerances;
        let found =
            identify(&logs.iter().map(Log::by_position).collect::<Vec<_>>(), &options).unwrap();
        assert_eq!(found.warnings, []);
        let quantities: [(_, &Estimate, _); 9] = [
            ("R", &found.resistance, r),
            ("L", &found.inductance, l),
            ("K", &found.torque_constant, k),
            ("J", &found.inertia, j),
            ("B", &found.viscous_friction, b),
            ("Tc", &found.coulomb_friction, tc),
            ("delay", &found.delay, motor.delay_s),
            ("gain", &found.gain, k / (r * b + k * k)),
            ("tau", &found.time_constant, j * r / (r * b + k * k)),
        ];
        quantities.into_iter().for_each(|(name, found, truth)| coverage.count(name, found, truth));
    }
    coverage
}

#[test]
fn intervals_from_scatter_cover_the_truth() {
    coverage(300, 500, 2, Tolerances::default()).assert_between(0.91, 0.99);
}

#[test]
fn intervals_from_tolerances_cover_the_truth() {
    coverage(300, 500, 1, Tolerances::new(0.005, 0.01, 0.001, 0.002)).assert_between(0.91, 0.99);
}

#[test]
fn intervals_allow_for_correlated_noise() {
    let clean = JOINT.run(&even_times(2000, 1e-3), staircase);
    let mut coverage = Coverage::default();
    for seed in 0..200 {
        let (mut random, mut log) = (Random::new(seed), clean.clone());
        for column in [&mut log.amps, &mut log.speed] {
            let mut noise = 0.0;
            for x in column {
                noise = 0.9 * noise + 0.01 * random.normal();
                *x += noise;
            }
        }
        let found = fit(&[log.by_speed()]);
        coverage.count("R", &found.resistance, JOINT.r);
        coverage.count("K", &found.torque_constant, JOINT.k);
        coverage.count("J", &found.inertia, JOINT.j);
        coverage.count("B", &found.viscous_friction, JOINT.b);
        coverage.count("Tc", &found.coulomb_friction, JOINT.tc);
    }
    coverage.assert_between(0.88, 0.99);
}
