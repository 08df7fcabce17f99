//! Every entry point, fed with nonsense. It may refuse, but it must not panic or state a NaN.

mod common;

use common::Random;
use twinbench_analysis::calibration::{self, Direction, Point, Settling, SettlingRule, Zero};
use twinbench_analysis::motion::{self, Run, Visit};
use twinbench_analysis::motor::{self, Input, Motion, Recording, SteadyState, Tolerances};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Estimate, tuning};

const TRIALS: u64 = 1500;
const ODD: [f64; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.02, 1e30, -1e30, 1e-30, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];

struct Junk {
    random: Random,
    rows: usize,
}

impl Junk {
    fn new(seed: u64) -> Self {
        let mut junk = Self { random: Random::new(seed), rows: 0 };
        junk.rows = junk.pick(&[0, 1, 2, 3, 4, 5, 6, 12, 13, 17, 40, 130]);
        junk
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.between(0.0, choices.len() as f64) as usize]
    }

    fn rarely(&mut self) -> bool {
        self.random.between(0.0, 1.0) < 0.06
    }

    /// Mostly `usual`, so that most trials get past the checks.
    fn number(&mut self, usual: f64) -> f64 {
        if self.rarely() { self.pick(&ODD) } else { usual }
    }

    fn column(&mut self) -> Vec<f64> {
        let (shape, scale) = (self.pick(&[0, 1, 2, 3, 4, 5, 6, 7]), self.scale());
        let rows = self.rows + usize::from(self.rarely() && self.rarely());
        let cell = |k: usize| match shape {
            0 => scale,
            1 => scale * k as f64,
            2 => scale * f64::from(k > 2),
            3 => scale * (1.0 - libm::exp(-0.2 * k as f64)),
            4 => scale * (k % 6).abs_diff(3) as f64,
            5 => scale * self.random.normal().round(),
            6 => self.pick(&ODD[..9]),
            _ => scale * self.random.normal(),
        };
        let column = (0..rows).map(cell).collect();
        self.spoil(column)
    }

    fn scale(&mut self) -> f64 {
        self.pick(&[1.0, 1.0, 1.0, -1.0, 1e-3, 1e-11, 1e27, 1e-25, 1e-200, 1e-320])
    }

    fn time_s(&mut self) -> Vec<f64> {
        let (step_s, uneven, mut time_s) = (self.scale().abs(), self.pick(&[0.0, 0.0, 9.0]), 0.0);
        let rows = self.rows;
        let next = |_| {
            time_s += step_s * (1.0 + uneven * self.random.normal().abs());
            time_s
        };
        let column = (0..rows).map(next).collect();
        self.spoil(column)
    }

    fn spoil(&mut self, mut column: Vec<f64>) -> Vec<f64> {
        if !column.is_empty() {
            let row = self.random.between(0.0, column.len() as f64) as usize;
            column[row] = self.number(column[row]);
        }
        column
    }
}

/// Runs the trials, of which some must give a result, or they would only test the checks.
fn fuzz<T: std::fmt::Debug, E>(trial: impl Fn(&mut Junk) -> Result<T, E>) {
    let mut results = 0;
    for seed in 0..TRIALS {
        if let Ok(found) = trial(&mut Junk::new(seed)) {
            let text = format!("{found:?}");
            assert!(!text.contains("NaN"), "seed {seed}: {text:.3000}");
            results += 1;
        }
    }
    assert!(results > TRIALS / 20, "only {results} results");
}

fn width(estimate: &Estimate) {
    assert!(
        estimate.half_width_95().is_none_or(|width| width >= 0.0 && width.is_finite()),
        "{estimate:?}"
    );
}

#[test]
fn estimates() {
    fuzz(|junk| {
        let [value, sd, dof, tolerance] = [0; 4].map(|_| junk.pick(&ODD));
        let estimate = (Estimate::mean_of(&junk.column()).shifted(value).scaled(junk.number(2.0)))
            .with(Contribution::normal("a", sd, dof))
            .with(Contribution::rectangular("b", tolerance));
        width(&estimate);
        width(&Estimate::sd_of(&junk.column()));
        Ok::<_, ()>(estimate)
    });
}

#[test]
fn motors_and_tuning() {
    fuzz(|junk| {
        let (time_s, [drive, motion, current]) = (junk.time_s(), [0; 3].map(|_| junk.column()));
        let input =
            junk.pick(&[Input::Voltage(&drive), Input::Voltage(&drive), Input::Force(&drive)]);
        let motion = junk.pick(&[Motion::Speed(&motion), Motion::Position(&motion)]);
        let recording = Recording::new(&time_s, input, motion);
        let recording = junk.pick(&[recording, recording.with_current(&current)]);
        let mut options = motor::Options::default();
        options.gravity = junk.rarely();
        let found = motor::identify(&vec![recording; junk.pick(&[1, 1, 2])], &options)?;
        width(&found.gain);
        let gains = tuning::Gains::pid(junk.number(1.0), junk.number(1.0), junk.number(0.1));
        let mut options = tuning::Options::default();
        options.crossover_limit_hz = junk.number(20.0);
        let tuned = (junk.pick(&[true, false, false, false]))
            .then(|| (tuning::margins(&found, &gains), tuning::propose(&found, &options)));
        Ok::<_, twinbench_analysis::Error>((found, tuned))
    });
    fuzz(|junk| {
        let [low, high] = [1.0, 2.0].map(|k| {
            SteadyState::exact(junk.number(12.0 * k), junk.number(3.0 * k), junk.number(1.0))
        });
        motor::two_voltage(&low, &high, &Tolerances::new(junk.number(0.01), 0.0, 0.0, 0.0))
    });
}

fn points(junk: &mut Junk) -> Vec<Point> {
    let (loads, readings) = (junk.column(), junk.column());
    let (declared, directed, in_series) = (junk.pick(&[true, false]), junk.rarely(), junk.rarely());
    let point = |(load, reading)| {
        let mut point = Point::new(load, reading);
        point.standard_error = declared.then(|| junk.pick(&ODD[..9]));
        point.direction = directed.then(|| junk.pick(&[Direction::Rising, Direction::Falling]));
        point.series = in_series.then(|| junk.pick(&[0, 0, 0, 1]));
        point
    };
    loads.into_iter().zip(readings).map(point).collect()
}

#[test]
fn gauges() {
    fuzz(|junk| {
        let mut options = calibration::Options::default();
        (options.degree, options.resolution) = (junk.pick(&[0, 1, 1, 2, 3]), junk.number(0.0));
        calibration::calibrate(&points(junk), &options).inspect(|found| width(&found.nonlinearity))
    });
    let curve =
        |junk: &mut Junk| [0; 4].map(|_| junk.pick(&ODD[..9]))[..junk.pick(&[1, 2, 3, 4])].to_vec();
    fuzz(|junk| calibration::load_from_reading(&curve(junk), junk.pick(&ODD)));
    fuzz(|junk| {
        let (zero, options) = (junk.pick(&[Zero::Offset, Zero::Tared]), Default::default());
        calibration::indication_error(&points(junk), &curve(junk), zero, &options).inspect(width)
    });
}

#[test]
fn streams() {
    fuzz(|junk| calibration::plateau(&junk.time_s(), &junk.column()));
    fuzz(|junk| {
        let time_s = junk.time_s();
        let window_s = junk.number(0.3 * time_s.last().unwrap_or(&1.0));
        calibration::creep(&time_s, &junk.column(), window_s, junk.number(1.0))
    });
    fuzz(|junk| {
        let rule = SettlingRule::new(junk.scale(), junk.number(1.0), junk.number(1.0));
        let rows = junk.time_s().into_iter().zip(junk.column());
        calibration::glitches(&junk.column());
        Settling::new(rule).map(|mut watch| rows.filter(|row| watch.push(row.0, row.1)).count())
    });
}

#[test]
fn motions() {
    let options = |junk: &mut Junk| {
        let mut options = motion::Options::default();
        options.tolerance = junk.number(0.01);
        options
    };
    fuzz(|junk| {
        let (time_s, axes) = (junk.time_s(), junk.pick(&[0, 1, 2, 2, 2, 3, 4]));
        let [target, first, second] =
            [0; 3].map(|_| (0..axes).map(|_| junk.column()).collect::<Vec<_>>());
        let runs = [&first, &second].map(|actual| Run::new(&time_s, &target, actual));
        motion::tracking(&runs[..junk.pick(&[0, 1, 1, 2, 2])], &options(junk))
    });
    fuzz(|junk| {
        let rows = junk.column().into_iter().zip(junk.column());
        let visits: Vec<Visit> =
            rows.map(|(a, b)| Visit::new(a, b, junk.pick(&[true, false]))).collect();
        motion::positioning(&visits, &options(junk)).inspect(|found| width(&found.accuracy))
    });
    fuzz(|junk| {
        let attained: Vec<[f64; 3]> =
            junk.column().iter().map(|&x| [x, junk.number(x), 0.0]).collect();
        motion::pose([0; 3].map(|_| junk.number(0.0)), &attained, &options(junk))
    });
    fuzz(|junk| {
        let (time_s, repeats) = (junk.time_s(), [junk.column(), junk.column()]);
        let repeats = &repeats.each_ref().map(Vec::as_slice)[..junk.pick(&[0, 1, 1, 2])];
        let (from, to, band) = (junk.number(0.0), junk.scale(), junk.number(0.02));
        motion::step_response(&time_s, repeats, from, to, band, &options(junk))
    });
}
