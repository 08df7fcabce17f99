use twinbench_runner::RunFolder;

use super::{Dice, Gains, Trial, run_step};

/// The share of its marked load with which a steel weight pulls.
const IN_AIR: f64 = 0.999_85;
const CAPACITY_N: f64 = 3.0;
const LOADS: usize = 6;
const SERIES: usize = 3;
/// Up from zero, and down again.
const POINTS: usize = 2 * LOADS + 1;
/// The warm-up and a preload's two stages come first.
const FIRST_POINT_PART: usize = 4;

/// The sensor's own laws, with loads and outputs as shares of its rating.
struct Sensor {
    bow: f64,
    hysteresis: f64,
    creep: f64,
    creep_time_s: f64,
    drift_per_s: f64,
}

impl Sensor {
    /// Each row's part, time and noise-free output. Only the times and loads come from the trace.
    fn replay(&self, trace: &str) -> Vec<(usize, f64, f64)> {
        let (mut load, mut falling, mut creep, mut last_s) = (0.0, false, 0.0, 0.0);
        let row = |line: &str| {
            let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
            let (time_s, new_load) = (cells[0], cells[2] / CAPACITY_N);
            falling = if new_load == load { falling } else { new_load < load };
            load = new_load;
            creep +=
                (self.creep * load - creep) * (1.0 - ((last_s - time_s) / self.creep_time_s).exp());
            last_s = time_s;
            let bulge = 4.0
                * load
                * (1.0 - load)
                * (self.bow + if falling { self.hysteresis } else { 0.0 });
            (cells[1] as usize, time_s, load + bulge + creep + self.drift_per_s * time_s)
        };
        trace.lines().skip(1).map(row).collect()
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The least-squares line's offset and slope.
fn line(points: &[(f64, f64)]) -> (f64, f64) {
    let (x0, y0) = (mean(points.iter().map(|at| at.0)), mean(points.iter().map(|at| at.1)));
    let slope = mean(points.iter().map(|(x, y)| (x - x0) * (y - y0)))
        / mean(points.iter().map(|(x, _)| (x - x0).powi(2)));
    (y0 - slope * x0, slope)
}

/// Three series of six loads, on a link sensor with random errors.
pub fn gauge_trial(seed: u64, gains: Gains) -> Trial {
    let mut dice = Dice(fastrand::Rng::with_seed(seed));
    let sensor = Sensor {
        bow: dice.between(0.002, 0.02) * dice.between(-1.0, 1.0).signum(),
        hysteresis: dice.between(0.002, 0.02),
        creep: dice.between(0.0, 0.001),
        creep_time_s: dice.between(10.0, 60.0),
        drift_per_s: dice.between(-2e-6, 2e-6),
    };
    let Sensor { bow, hysteresis, creep, creep_time_s, drift_per_s } = sensor;
    let (rated, zero) = (dice.between(0.5e-3, 0.7e-3), dice.between(-1e-4, 1e-4));
    let (noise, placement) = (dice.between(2e-5, 2e-4), dice.between(0.0, 2e-4));
    let (weight_tolerance, weight_error) = dice.gain(gains, 0.02);
    let (gain_tolerance, gain_error) = dice.gain(gains, 0.1);
    let (hum, mains_hz) = (dice.between(0.0, 0.3e-6), 50.0 + dice.between(-0.1, 0.1));
    let rig = format!(
        r#"name = "study"
        weights.tolerance = "{weight_tolerance} %"
        site.gravity = "9.80665 m/s^2"
        [[gauge]]
        name = "gauge"
        capacity = "3 N"
        rated_output = "0.6 mV/V"
        gain_tolerance = "{gain_tolerance} %"
        converter.hx711 = {{ gain = 128, rate = "80 Hz" }}
        [wiring.nucleo.gauge]
        gauge = {{ data = "PA6", clock = "PA7" }}"#
    );
    let twin = format!(
        r#"weights = {{ error = "{weight_error} %", placement = "{placement} V/V", swing = "5 %" }}
        [gauge.gauge]
        rated_output = "{rated} V/V"
        zero = "{zero} V/V"
        end_point_nonlinearity = "{bow} V/V"
        hysteresis = "{hysteresis} V/V"
        creep = "{creep} V/V"
        creep_time = "{creep_time_s} s"
        drift = "{drift_per_s} 1/s"
        noise = "{noise} V/V"
        hum = {{ amplitude = "{hum} V/V", frequency = "{mains_hz} Hz" }}
        gain_error = "{gain_error} %""#
    );
    let step = r#"[[step]]
        name = "gauge"
        procedure = "calibrate-gauge"
        gauge = "gauge"
        loads = ["0.5 N", "1 N", "1.5 N", "2 N", "2.5 N", "3 N"]
        creep_time = "30 s""#;
    let scratch = tempfile::tempdir().unwrap();
    let folder = RunFolder::create(scratch.path(), "study", "run").unwrap();
    let step = run_step([&rig, &twin, step], seed, Some(&folder));

    let rows =
        sensor.replay(&std::fs::read_to_string(folder.path().join(&step.traces[0])).unwrap());
    let part = |part: usize| rows.iter().filter(move |row| row.0 == part);
    let point = |index: usize| {
        let level = (index % POINTS).min(POINTS - 1 - index % POINTS);
        (
            IN_AIR * level as f64 / LOADS as f64,
            mean(part(FIRST_POINT_PART + index).map(|row| row.2)),
        )
    };
    let points: Vec<_> = (0..SERIES * POINTS).map(point).collect();
    let cycle: Vec<_> = (0..POINTS)
        .map(|k| (points[k].0, mean((0..SERIES).map(|series| points[series * POINTS + k].1))))
        .collect();
    let rising = &cycle[..=LOADS];
    let (start, span) = (rising[0].1, rising[LOADS].1 - rising[0].1);
    let from = |(offset, slope): (f64, f64)| {
        rising.iter().map(|(x, y)| (y - offset - slope * x).abs()).fold(0.0, f64::max)
    };
    let widest =
        (0..LOADS).map(|k| (cycle[POINTS - 1 - k].1 - cycle[k].1).abs()).fold(0.0, f64::max);
    let held: Vec<_> = part(FIRST_POINT_PART + SERIES * POINTS).collect();
    let near =
        |end_s: f64| mean(held.iter().filter(|row| (row.1 - end_s).abs() < 1.0).map(|row| row.2));
    let (offset, slope) = line(&points);
    // A conversion is the mean over its period.
    let half_rad = std::f64::consts::PI * mains_hz / 80.0;
    let hum_sd = hum / rated * half_rad.sin() / half_rad / std::f64::consts::SQRT_2;
    let in_percent = [
        ("nonlinearity", from(line(rising))),
        ("nonlinearity_end_point", from((start, span / IN_AIR))),
        ("hysteresis", widest),
        ("zero_return", cycle[POINTS - 1].1 - start),
        ("creep", near(held[held.len() - 1].1) - near(held[0].1)),
        ("drift", drift_per_s),
        ("noise", noise.hypot(hum_sd)),
    ];
    let mut truths =
        vec![("offset", zero + rated * offset), ("sensitivity", rated * slope / CAPACITY_N)];
    truths.extend(in_percent.map(|(name, share)| (name, 100.0 * share / span)));
    (step, truths)
}
