//! Tables of calibration points and of an axis's stops.

use twinbench_tests::{assert_near, measurement};

use super::*;

/// Rows for loads from 0 to 1000 g, with the readings that `readings` gives each.
fn table(header: &str, readings: impl Fn(f64) -> Vec<f64>) -> String {
    let row =
        |load: f64| readings(load).iter().fold(load.to_string(), |row, it| format!("{row},{it}"));
    (0..=8).fold(format!("load (g),{header}\n"), |text, k| text + &row(f64::from(125 * k)) + "\n")
}

#[test]
fn readings_on_a_rail_are_left_out_and_named() {
    for (gain, rail, lines) in [
        (12_000.0, 8_388_607.0, "lines 8, 9, 10"),
        (-9_000.0, -8_388_608.0, "line 10"),
        (0.005, 3.3, "lines 8, 9, 10"),
    ] {
        let clipped = |load: f64| vec![if gain * load / rail > 1.0 { rail } else { gain * load }];
        let step = analyse(table("raw", clipped), "calibration", 0);
        assert_within(&step, "sensitivity", gain, 1e-9);
        assert!(warned(&step, "on-a-rail").contains(lines), "{step}");
    }
}

#[test]
fn a_point_far_off_the_others_is_named_and_a_bow_or_a_coarse_readout_is_not() {
    let strays = |reading: fn(f64) -> f64| {
        let step = analyse(table("raw", |load| vec![reading(load)]), "calibration", 0);
        warned(&step, "stray-point") + &warned(&step, "on-a-rail")
    };
    assert!(strays(|g| if g == 375.0 { 1400.0 } else { 4.0 * g + g.sin() }).contains("line 5:"));
    assert!(strays(|g| if g == 1000.0 { 3400.0 } else { 4.0 * g + g.sin() }).contains("line 10:"));
    assert!(
        strays(|g| if g % 500.0 == 250.0 { g } else { 4.0 * g + g.sin() }).contains("lines 4, 8:")
    );
    assert_eq!(strays(|g| 4.0 * g - 5e-4 * g * g), "");
    assert_eq!(strays(|g| (g / 300.0).round()), "");
}

#[test]
fn repeated_trials_are_no_loop() {
    for (header, flags) in [
        ("trial 1,trial 2,trial 3", ""),
        ("a,b,c", "--reading a --reading b --reading c"),
        ("mV 1,mV 2,mV 3", "--reading 3 --reading 4"),
    ] {
        let log = table(header, |load| [3.0, 3.009, 2.991].map(|gain| 5.0 + gain * load).into());
        let step = analyse(log, &format!("calibration {flags}"), 0);
        assert_within(&step, "sensitivity", 3.0, 1e-9);
        assert_near(&step, "repeatability", 0.6, 0.005);
        assert!(measurement(&step, "hysteresis")["value"].is_null());
    }
    let rows = [3.0, 3.009].map(|gain| table("mV", |load| vec![gain * load]));
    let step = analyse(rows[0].clone() + rows[1].split_once('\n').unwrap().1, "calibration", 0);
    assert!(measurement(&step, "hysteresis")["value"].is_null(), "{step}");
}

#[test]
fn several_pairs_of_rising_and_falling_columns() {
    let down = |load: f64| load + 6.0 * 4.0 * (load / 1e3) * (1.0 - load / 1e3);
    for log in [
        table("up 1,down 1,up 2,down 2", |g| vec![g, down(g), 1.002 * g, 1.002 * down(g)]),
        table("up 1,up 2,down 1,down 2", |g| vec![g, 1.002 * g, down(g), 1.002 * down(g)]),
        table("up 1,up 2,down 2", |g| vec![g, 1.002 * g, 1.002 * down(g)]),
    ] {
        let step = analyse(log, "calibration", 0);
        assert_near(&step, "hysteresis", 0.6, 0.005);
        assert_near(&step, "repeatability", 0.2, 0.005);
    }
}

#[test]
fn an_axiss_stops_in_columns_as_deviations_or_in_the_order_visited() {
    let off_mm = |run: u32, way: f64| 0.004 * way + 0.001 * f64::from(run);
    let wide = |header: &str, cell: &dyn Fn(f64, f64) -> f64| {
        let runs = || [1.0, -1.0].into_iter().flat_map(|way| (0..3).map(move |run| (run, way)));
        let names = runs()
            .map(|(run, way)| format!(",{} {run}{header}", if way > 0.0 { "up" } else { "down" }));
        let row = |mm: f64| {
            runs().fold(format!("\n{mm}"), |row, (run, way)| {
                format!("{row},{}", cell(mm, off_mm(run, way)))
            })
        };
        format!("target (mm){}{}\n", names.collect::<String>(), [0.0, 25.0, 50.0].map(row).concat())
    };
    let tour = [(0.0, 1.0), (25.0, 1.0), (50.0, 1.0), (50.0, -1.0), (25.0, -1.0), (0.0, -1.0)];
    let visits =
        (0..3).flat_map(|run| tour.map(|(mm, way)| format!("{mm},{}\n", mm + off_mm(run, way))));
    for log in [
        wide("", &|mm, off| mm + off),
        wide(" deviation (um)", &|_, off| 1e3 * off),
        "target (mm),actual (mm)\n".to_owned() + &visits.collect::<String>(),
    ] {
        let step = analyse(log, "positioning", 0);
        assert_near(&step, "reversal", 8e-6, 1e-12);
        // 2 s of each direction, and the reversal.
        assert_near(&step, "repeatability", 12e-6, 1e-12);
    }
    assert!(
        warned(&analyse(wide("", &|_, off| off), "positioning", 0), "poor-fit")
            .contains("deviations")
    );
}
