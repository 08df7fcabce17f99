//! What a gauge's trace says: its curve, its errors, and the calibration to keep.

use jiff::ToSpan;
use twinbench_analysis::calibration::{self, Calibration, Options, Point, Zero};
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::{Gauge, Gravity, Rig};
use twinbench_protocol::Signal;
use twinbench_results::{self as results, Diagnosis, FORMAT, Figure, Step, Stroke, significant};

use super::{CalibrateGauge, Load, RESUMED_AT, Role, gravity_m_s2};
use crate::assess::gauge::{self, Units};
use crate::assess::{Measurand, hold_each, measure};
use crate::drive::bench::{LOAD, READING};
use crate::drive::procedure::Context;
use crate::drive::wires::place;
use twinbench_records::recording::{TIME, Traces};

const AT_REST: [Measurand; 2] = [("drift", "%/s"), ("noise", "%")];
const ERRORS: [Measurand; 2] = [("as_found_error", "%"), ("as_left_error", "%")];
const COEFFICIENT_UNITS: [&str; 4] = ["V/V", "V/V/N", "V/V/N^2", "V/V/N^3"];
/// How far standard gravity is from the true value, anywhere that people live.
const UNKNOWN_GRAVITY: f64 = 0.003;
/// How far the gravity formula is from it.
const RECKONED_GRAVITY: f64 = 1e-4;
/// A gauge whose sensitivity is off by more than this factor is not the one that it is said to be.
const MOST_OFF_FACTOR: f64 = 2.0;

/// The times and readings of one stage.
pub(super) type Stretch<'a> = (&'a [f64], &'a [f64]);

/// A trace, sorted by stage.
#[derive(Default)]
pub(super) struct Readings<'a> {
    pub warm_up: Stretch<'a>,
    pub points: Vec<Point>,
    /// What each of the points is the mean of.
    pub dwells: Vec<Stretch<'a>>,
    /// For creep, one under the largest load of each sign.
    pub holds: Vec<(&'a Load, Stretch<'a>)>,
    pub resumed_at_s: &'a [f64],
}

impl CalibrateGauge {
    pub(super) fn measurable(&self) -> Vec<Measurand> {
        if self.verifying {
            return [&ERRORS[..1], &AT_REST].concat();
        }
        let coefficients =
            gauge::COEFFICIENTS.into_iter().zip(COEFFICIENT_UNITS).take(self.degree + 1);
        let has_creep = self.stages.iter().any(|stage| stage.role == Role::Creep);
        let figures = gauge::FIGURES.into_iter().filter(|(name, _)| *name != "creep" || has_creep);
        coefficients
            .chain([(gauge::RESIDUAL, "V/V")])
            .chain(figures)
            .chain(AT_REST)
            .chain(ERRORS)
            .collect()
    }

    fn read<'a>(
        &'a self,
        gauge: &Gauge,
        traces: &'a Traces,
        step: &mut Step,
    ) -> Result<Readings<'a>, Error> {
        let trace = &traces.samples;
        let resumed_at_s = traces.events.column(RESUMED_AT);
        let mut readings = Readings { resumed_at_s, ..Readings::default() };
        for (part, rows) in trace.parts() {
            let Some(stage) = self.stages.get(part - 1) else { continue };
            let stretch = (&trace.column(TIME)[rows.clone()], &trace.column(READING)[rows.clone()]);
            match stage.role {
                Role::Point { series, direction } => {
                    let found = calibration::plateau(stretch.0, stretch.1)?;
                    step.count("read_glitches", found.glitches.len() as u64);
                    let point = Point::new(
                        trace.column(LOAD)[rows.start],
                        found.mean.value().unwrap_or(f64::NAN),
                    );
                    // A steady code may be wrong by up to half a count, however often it is read.
                    let noise = found.noise.value().unwrap_or(0.0);
                    let rounding = (gauge.output_per_count / 12_f64.sqrt() - noise).max(0.0);
                    let standard_error = libm::hypot(found.mean.sd().unwrap_or(0.0), rounding);
                    readings.points.push(
                        point
                            .with_standard_error(standard_error)
                            .with_direction(direction)
                            .in_series(series),
                    );
                    readings.dwells.push(stretch);
                }
                Role::WarmUp => readings.warm_up = stretch,
                Role::Creep => readings.holds.push((&stage.load, stretch)),
                Role::Passing => {}
            }
        }
        Ok(readings)
    }

    pub(super) fn judge(
        &self,
        context: &Context<'_>,
        traces: &Traces,
        step: &mut Step,
    ) -> Result<(), Error> {
        let (rig, gauge) = (context.rig, &context.rig.gauges[self.gauge]);
        let readings = self.read(gauge, traces, step)?;
        let points = &readings.points;
        let mut options = Options::default();
        options.degree = self.degree;
        options.weight_tolerance = rig.weights.tolerance;
        options.gain_tolerance = gauge.gain_tolerance;
        options.resolution = gauge.output_per_count;
        let mut found = calibration::calibrate(points, &options)?;
        let terms = [Some(&mut found.sensitivity), found.quadratic.as_mut(), found.cubic.as_mut()];
        for (power, term) in (1..).zip(terms.into_iter().flatten()) {
            *term = with_gravity(rig, power, term);
        }

        let nominal = vec![points[0].reading, gauge.rated_output / gauge.capacity_n];
        let earlier = &context
            .calibration(self.gauge)
            .map_or(nominal, |earlier| earlier.tared(points[0].reading));
        let as_found = calibration::indication_error(points, earlier, Zero::Offset, &options)?;
        if self.verifying {
            measure(step, [ERRORS[0]], [&as_found]);
            step.figures.push(indication_figure(points, earlier));
        } else {
            let creeps = creeps(&readings.holds, &found, step)?;
            let unheld = Estimate::undetermined("set `creep_time` to hold the largest load");
            gauge::assess(&found, creeps.first().map_or(&unheld, |it| &it.1), &Units::BRIDGE, step);
            if creeps.len() > 1 {
                hold_each(step, "creep", creeps.iter().map(|(name, it)| (name.clone(), it)));
            }
            let coefficients = found.coefficients();
            let as_left =
                calibration::indication_error(points, &coefficients, Zero::Offset, &options)?;
            measure(step, ERRORS, [&as_found, &as_left]);
            step.calibration = Some(self.record(context, &step.name, coefficients, points));
        }
        at_rest(readings.warm_up, found.full_scale, step)?;
        let repeats = calibration::repeats(points, &options)?;
        self.hold_cases(rig, &readings, &found, &repeats, step);
        self.check_rating(context, &found, earlier[1], step);
        self.name_sources(context, step);
        Ok(())
    }

    /// A curve fits a reversed bridge or the wrong sensor as well as any, so those fail even where
    /// the suite has no limit that would see them.
    fn check_rating(
        &self,
        context: &Context<'_>,
        found: &Calibration,
        earlier: f64,
        step: &mut Step,
    ) {
        let gauge = &context.rig.gauges[self.gauge];
        let (expected, source) = if self.verifying {
            (earlier, "its calibration")
        } else {
            (gauge.rated_output / gauge.capacity_n, "the rig file's `rated_output` and `capacity`")
        };
        let times = found.sensitivity.value().map_or(1.0, |sensitivity| sensitivity / expected);
        if (1.0 / MOST_OFF_FACTOR..=MOST_OFF_FACTOR).contains(&times) {
            return;
        }
        let chip = place(context.wiring, Signal::Gauge, self.gauge);
        if times < 0.0 {
            let message = format!(
                "the reading goes the other way than {source} would have it; swap the bridge's two signal wires at {chip}, or check which way the weights act"
            );
            step.doubt(Diagnosis::new("gauge-reversed", message).of(&gauge.name));
        } else {
            let message = format!(
                "the gauge gives {} times what {source} would have it give, and must be within a factor of {MOST_OFF_FACTOR}; check which sensor is fitted, and the gain of {chip}",
                significant(times, 2)
            );
            step.warnings.push(Diagnosis::new("gauge-off-rating", message).of(&gauge.name));
        }
        for measurement in &mut step.measurements {
            if measurement.name == "sensitivity" {
                let (weak, strong) = (expected / MOST_OFF_FACTOR, expected * MOST_OFF_FACTOR);
                measurement.min = Some(weak.min(strong));
                measurement.max = Some(weak.max(strong));
            } else if self.verifying && measurement.name == "as_found_error" {
                measurement.max = Some(100.0 * (1.0 - 1.0 / MOST_OFF_FACTOR));
            }
        }
    }

    fn record(
        &self,
        context: &Context<'_>,
        step: &str,
        coefficients: Vec<f64>,
        points: &[Point],
    ) -> results::Calibration {
        let (rig, gauge) = (context.rig, &context.rig.gauges[self.gauge]);
        let mut record = results::Calibration::default();
        record.format = FORMAT;
        record.id = format!("{} {step}", context.run.started);
        (record.gauge, record.serial) = (gauge.name.clone(), gauge.serial.clone());
        (record.simulated, record.made) = (context.run.simulated, context.run.started.clone());
        let due = context.today().and_then(|today| today.checked_add(self.valid_days.days()).ok());
        record.due = due.map(|due| due.to_string()).unwrap_or_default();
        (record.coefficients, record.zero_reading) = (coefficients, points[0].reading);
        record.range_n = points
            .iter()
            .fold([0.0_f64; 2], |[low, high], at| [low.min(at.load), high.max(at.load)]);
        (record.gravity_m_s2, record.weights_tolerance) =
            (gravity_m_s2(rig), rig.weights.tolerance);
        record.weights_certificate = rig.weights.certificate.clone();
        record.weights_due = context.weights_due().map(|due| due.to_string());
        record
    }

    /// Says what the figures rest on, and warns of what is overdue.
    fn name_sources(&self, context: &Context<'_>, step: &mut Step) {
        step.notes.push(match context.rig.gravity {
            Gravity::Standard => "Loads assume standard gravity, within 0.3 %.".to_owned(),
            _ => format!(
                "Loads are reckoned with a local gravity of {:.4} m/s².",
                gravity_m_s2(context.rig)
            ),
        });
        context.warn_of_weights(step);
        context.name_calibration(self.gauge, step);
        step.notes.push(match context.calibration(self.gauge) {
            Some(_) => "The as-found error is through that calibration.".to_owned(),
            None => "There is no earlier calibration, so the as-found error is against the rated output.".to_owned(),
        });
    }
}

/// Adds the doubt in local gravity to the factor of a power of the load.
pub(super) fn with_gravity(rig: &Rig, power: u32, factor: &Estimate) -> Estimate {
    factor
        .clone()
        .with_relative_tolerance("local gravity", f64::from(power) * gravity_tolerance(rig))
}

pub fn gravity_tolerance(rig: &Rig) -> f64 {
    match rig.gravity {
        Gravity::Given { .. } => 0.0,
        Gravity::AtSite { .. } => RECKONED_GRAVITY,
        _ => UNKNOWN_GRAVITY,
    }
}

fn trend(title: &str, (time_s, readings): Stretch<'_>, full_scale: f64) -> Figure {
    let first = &readings[..readings.len().min(16)];
    let start = first.iter().sum::<f64>() / first.len() as f64;
    let points = time_s
        .iter()
        .zip(readings)
        .map(|(at_s, reading)| (at_s - time_s[0], 100.0 * (reading - start) / full_scale));
    Figure::new(title, "time (s)", "change (% of full scale)").with("reading", Stroke::Line, points)
}

/// The creep in each hold, with the hold's name.
fn creeps(
    holds: &[(&Load, Stretch<'_>)],
    found: &Calibration,
    step: &mut Step,
) -> Result<Vec<(String, Estimate)>, Error> {
    let mut creeps = Vec::new();
    for (load, (time_s, readings)) in holds {
        let name = format!("under {}", load.text);
        let deflection =
            found.full_scale.copysign(found.reading_at(load.force_n) - found.reading_at(0.0));
        let span_s = time_s[time_s.len() - 1] - time_s[0];
        if creeps.is_empty() {
            let signs = if holds.len() > 1 { " of each sign" } else { "" };
            step.notes.push(format!(
                "Creep is over {span_s:.0} s under the largest load{signs}, from when it had settled."
            ));
        }
        let title = if holds.len() > 1 { format!("Creep {name}") } else { "Creep".to_owned() };
        step.figures.push(trend(&title, (time_s, readings), deflection));
        let window_s = (span_s / 30.0).max(1.0).min(span_s / 3.0);
        creeps.push((name, calibration::creep(time_s, readings, window_s, deflection)?));
    }
    Ok(creeps)
}

/// Drift and noise, from the second half of the warm-up.
fn at_rest((time_s, readings): Stretch<'_>, full_scale: f64, step: &mut Step) -> Result<(), Error> {
    let half = time_s.len() / 2;
    let found = calibration::plateau(&time_s[half..], &readings[half..])?;
    let [drift, noise] =
        [found.drift_per_s, found.noise].map(|estimate| estimate.scaled(100.0 / full_scale));
    measure(step, AT_REST, [&drift, &noise]);
    step.figures.push(trend("Warm-up, with no load", (time_s, readings), full_scale));
    Ok(())
}

fn indication_figure(points: &[Point], coefficients: &[f64]) -> Figure {
    let error = |point: &Point| {
        let shown_n =
            calibration::load_from_reading(coefficients, point.reading).unwrap_or(f64::NAN);
        (point.load, shown_n - point.load)
    };
    Figure::new("Error of indication", "load (N)", "error (N)").with(
        "up and down",
        Stroke::JoinedMarks,
        points.iter().map(error),
    )
}
