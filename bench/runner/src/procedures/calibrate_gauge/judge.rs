//! What a gauge's trace says: its curve, its errors, and the calibration to keep.

use jiff::ToSpan;
use twinbench_analysis::calibration::{self, Calibration, Options, Point, Zero};
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::Gravity;
use twinbench_results::{self as results, FORMAT, Figure, Step, Stroke};

use super::{CalibrateGauge, Role, gravity_m_s2};
use crate::assess::gauge::{self, Units};
use crate::assess::{Measurand, measure};
use crate::bench::{LOAD, READING};
use crate::procedures::Context;
use crate::trace::{TIME, Trace};

const AT_REST: [Measurand; 2] = [("drift", "%/s"), ("noise", "%")];
const ERRORS: [Measurand; 2] = [("as_found_error", "%"), ("as_left_error", "%")];
const COEFFICIENT_UNITS: [&str; 4] = ["V/V", "V/V/N", "V/V/N^2", "V/V/N^3"];
/// How far standard gravity is from the true value, anywhere that people live.
const UNKNOWN_GRAVITY: f64 = 0.003;
/// How far the gravity formula is from it.
const RECKONED_GRAVITY: f64 = 1e-4;

/// The times and readings of one stage.
type Stretch<'a> = (&'a [f64], &'a [f64]);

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

    pub(super) fn judge(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        step: &mut Step,
    ) -> Result<(), Error> {
        let (rig, gauge) = (context.rig, &context.rig.gauges[self.gauge]);
        let (mut points, mut warm_up, mut creeping) = (Vec::new(), None, None);
        for (part, rows) in trace.parts() {
            let stretch = (&trace.column(TIME)[rows.clone()], &trace.column(READING)[rows.clone()]);
            match self.stages.get(part - 1).map(|stage| stage.role) {
                Some(Role::Point { series, direction }) => {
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
                    points.push(
                        point
                            .with_standard_error(standard_error)
                            .with_direction(direction)
                            .in_series(series),
                    );
                }
                Some(Role::WarmUp) => warm_up = Some(stretch),
                Some(Role::Creep) => creeping = Some(stretch),
                _ => {}
            }
        }
        let mut options = Options::default();
        (options.degree, options.weight_tolerance) = (self.degree, rig.weights.tolerance);
        (options.gain_tolerance, options.resolution) =
            (gauge.gain_tolerance, gauge.output_per_count);
        let mut found = calibration::calibrate(&points, &options)?;
        let gravity_tolerance = match rig.gravity {
            Gravity::Given { .. } => 0.0,
            Gravity::AtSite { .. } => RECKONED_GRAVITY,
            _ => UNKNOWN_GRAVITY,
        };
        let terms = [Some(&mut found.sensitivity), found.quadratic.as_mut(), found.cubic.as_mut()];
        for (power, term) in (1..).zip(terms.into_iter().flatten()) {
            *term = term
                .clone()
                .with_relative_tolerance("local gravity", f64::from(power) * gravity_tolerance);
        }

        let nominal = vec![points[0].reading, gauge.rated_output / gauge.capacity_n];
        let earlier = &context
            .calibration(self.gauge)
            .map_or(nominal, |earlier| earlier.tared(points[0].reading));
        let as_found = calibration::indication_error(&points, earlier, Zero::Offset, &options)?;
        if self.verifying {
            measure(step, [ERRORS[0]], [&as_found]);
            step.figures.push(indication_figure(&points, earlier));
        } else {
            let creep =
                creep(creeping, &found, self.stages.iter().map(|stage| stage.load.force_n), step)?;
            gauge::assess(&found, &creep, &Units::BRIDGE, step);
            let coefficients = found.coefficients();
            let as_left =
                calibration::indication_error(&points, &coefficients, Zero::Offset, &options)?;
            measure(step, ERRORS, [&as_found, &as_left]);
            step.calibration = Some(self.record(context, &step.name, coefficients, &points));
        }
        at_rest(warm_up.unwrap_or_default(), found.full_scale, step)?;
        self.name_sources(context, step);
        Ok(())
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

fn trend(title: &str, (time_s, readings): Stretch<'_>, full_scale: f64) -> Figure {
    let first = &readings[..readings.len().min(16)];
    let start = first.iter().sum::<f64>() / first.len() as f64;
    let points = time_s
        .iter()
        .zip(readings)
        .map(|(at_s, reading)| (at_s - time_s[0], 100.0 * (reading - start) / full_scale));
    Figure::new(title, "time (s)", "change (% of full scale)").with("reading", Stroke::Line, points)
}

fn creep(
    stretch: Option<Stretch<'_>>,
    found: &Calibration,
    loads_n: impl Iterator<Item = f64>,
    step: &mut Step,
) -> Result<Estimate, Error> {
    let Some((time_s, readings)) = stretch else {
        return Ok(Estimate::undetermined("set `creep_time` to hold the largest load"));
    };
    let held_n = loads_n.filter(|load_n| *load_n != 0.0).last().unwrap_or(0.0);
    let deflection = found.full_scale.copysign(found.reading_at(held_n) - found.reading_at(0.0));
    let span_s = time_s[time_s.len() - 1] - time_s[0];
    step.notes.push(format!(
        "Creep is over {span_s:.0} s under the largest load, from when it had settled."
    ));
    step.figures.push(trend("Creep", (time_s, readings), deflection));
    calibration::creep(time_s, readings, (span_s / 30.0).max(1.0).min(span_s / 3.0), deflection)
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
