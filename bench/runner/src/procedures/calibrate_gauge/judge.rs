//! What a gauge's trace says: its curve, its errors, and the calibration to keep.

use twinbench_analysis::calibration::{self, Calibration, Options, Point, Zero};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::Gauge;
use twinbench_protocol::Signal;
use twinbench_results::{Diagnosis, Figure, Step, Stroke, significant};

use super::readings::{Hold, MOUNTINGS, Readings, Stretch};
use super::{CalibrateGauge, Role};
use crate::assess::gauge::{self, Units};
use crate::assess::{Measurand, hold_each, measure};
use crate::drive::procedure::Context;
use crate::drive::wires::place;
use twinbench_records::recording::Traces;

const AT_REST: [Measurand; 2] = [("drift", "%/s"), ("noise", "%")];
const ERRORS: [Measurand; 2] = [("as_found_error", "%"), ("as_left_error", "%")];
const RATING: [Measurand; 2] = [("rated_output", "V/V"), ("zero_balance", "%")];
const REPRODUCIBILITY: Measurand = ("reproducibility", "%");
const ISO_CREEP: Measurand = ("creep_30_to_300_s", "%");
/// ISO 376 compares the readings at these times under load.
const ISO_CREEP_S: [f64; 2] = [30.0, 300.0];
/// A gauge whose sensitivity is off by more than this factor is not the one that it is said to be.
const MOST_OFF_FACTOR: f64 = 2.0;

impl CalibrateGauge {
    fn units(&self) -> Units<'static> {
        Units { load: if self.is_torque { "N*m" } else { "N" }, ..Units::BRIDGE }
    }

    fn counts(&self) -> [Measurand; 2] {
        [("counts_per_unit", if self.is_torque { "1/(N*m)" } else { "1/N" }), ("zero_counts", "1")]
    }

    fn creep_s(&self) -> f64 {
        self.stages.iter().find(|stage| stage.role == Role::Creep).map_or(0.0, |it| it.hold_s)
    }

    pub(super) fn measurable(&self) -> Vec<Measurand> {
        if self.verifying {
            return [&ERRORS[..1], &AT_REST].concat();
        }
        let units = if self.is_torque {
            ["V/V", "V/V/(N*m)", "V/V/(N*m)^2", "V/V/(N*m)^3"]
        } else {
            ["V/V", "V/V/N", "V/V/N^2", "V/V/N^3"]
        };
        let coefficients = gauge::COEFFICIENTS.into_iter().zip(units).take(self.degree + 1);
        let figures =
            gauge::FIGURES.into_iter().filter(|(name, _)| *name != "creep" || self.creep_s() > 0.0);
        coefficients
            .chain([(gauge::RESIDUAL, "V/V")])
            .chain(figures)
            .chain([(gauge::LOWER_LIMIT, self.units().load)])
            .chain(self.is_turned().then_some(REPRODUCIBILITY))
            .chain((self.creep_s() >= ISO_CREEP_S[1]).then_some(ISO_CREEP))
            .chain(AT_REST)
            .chain(ERRORS)
            .chain(RATING)
            .chain(self.counts())
            .collect()
    }

    pub(super) fn judge(
        &self,
        context: &Context<'_>,
        traces: &Traces,
        step: &mut Step,
    ) -> Result<(), Error> {
        let (rig, gauge) = (context.rig, &context.rig.gauges[self.gauge]);
        let readings = self.read(rig, traces, step)?;
        let points = &readings.points;
        let mut options = self.standard.options;
        options.degree = self.degree;
        options.gain_tolerance = gauge.gain_tolerance;
        options.resolution = gauge.output_per_count;
        let mut found = calibration::calibrate(points, &options)?;
        for mean in [&mut found.sensitivity, &mut found.end_point_sensitivity] {
            *mean = mean
                .clone()
                .with(readings.mounting(mean.value().unwrap_or(0.0), MOUNTINGS.recip()));
        }
        let terms = [Some(&mut found.sensitivity), found.quadratic.as_mut(), found.cubic.as_mut()];
        for (power, term) in (1..).zip(terms.into_iter().flatten()) {
            *term = self.standard.with_doubts(power, term);
        }

        let nominal = vec![points[0].reading, gauge.rated_output / gauge.capacity_n];
        let earlier = &context
            .calibration(self.gauge)
            .map_or(nominal, |earlier| earlier.tared(points[0].reading));
        let as_found =
            calibration::indication_error(&readings.as_mounted, earlier, Zero::Offset, &options)?;
        if self.verifying {
            measure(step, [ERRORS[0]], [&as_found]);
            step.figures.push(indication_figure(points, earlier, gauge.unit()));
        } else {
            self.measure_curve(&readings, &found, &options, step)?;
            let as_left = calibration::indication_error(
                &readings.as_mounted,
                &found.coefficients(),
                Zero::Offset,
                &options,
            )?;
            measure(step, ERRORS, [&as_found, &as_left]);
            self.measure_rating(gauge, &points[0], &found, step);
        }
        at_rest(readings.warm_up, found.full_scale, step)?;
        let repeats = calibration::repeats(points, &options)?;
        self.hold_cases(rig, &readings, &found, &repeats, step);
        self.check_rating(context, &found, earlier[1], step);
        if !self.verifying {
            self.certify(context, &readings, &found, &options, step)?;
        }
        self.name_sources(context, step);
        Ok(())
    }

    fn measure_curve(
        &self,
        readings: &Readings<'_>,
        found: &Calibration,
        options: &Options,
        step: &mut Step,
    ) -> Result<(), Error> {
        let creeps = creeps(&readings.holds, found, step)?;
        let unheld = Estimate::undetermined("set `creep_time` to hold the largest load");
        let mut shown = found.clone();
        let turned = self
            .is_turned()
            .then(|| calibration::calibrate(&readings.as_mounted, options))
            .transpose()?;
        if let Some(turned) = &turned {
            (shown.iso376, shown.points) = (turned.iso376.clone(), turned.points.clone());
            shown.lower_limit_factor = turned.lower_limit_factor.clone();
            shown.residual_sd = turned.residual_sd.clone();
            let points = readings.points.iter().zip(&readings.angles_rad);
            let unturned = Vec::from_iter(
                points.filter_map(|(it, angle_rad)| (*angle_rad == 0.0).then_some(*it)),
            );
            shown.repeatability = calibration::calibrate(&unturned, options)?.repeatability;
        }
        gauge::assess(&shown, creeps.first().map_or(&unheld, |it| &it.1), &self.units(), step);
        if let Some(turned) = turned {
            measure(step, [REPRODUCIBILITY], [&turned.repeatability]);
        }
        let mut timed = Vec::new();
        for hold in readings.holds.iter().filter(|_| self.creep_s() >= ISO_CREEP_S[1]) {
            timed.push((hold.name(), iso_creep(hold, found)?));
        }
        if let Some((_, first)) = timed.first() {
            measure(step, [ISO_CREEP], [first]);
        }
        for (name, cases) in
            [("creep", creeps), (ISO_CREEP.0, timed)].iter().filter(|(_, it)| it.len() > 1)
        {
            hold_each(step, name, cases.iter().map(|(name, it)| (name.clone(), it)));
        }
        Ok(())
    }

    /// What a data sheet states, and what firmware needs.
    fn measure_rating(
        &self,
        gauge: &Gauge,
        unloaded: &Point,
        found: &Calibration,
        step: &mut Step,
    ) {
        let mut rated =
            self.standard.with_doubts(1, &found.end_point_sensitivity).scaled(gauge.capacity_n);
        let reached = self.largest_load() / gauge.capacity_n;
        if reached < 0.9 {
            rated =
                rated.with_note(format!("scaled up from {:.0} % of the capacity", 100.0 * reached));
        }
        let scatter =
            Contribution::normal("scatter", unloaded.standard_error.unwrap_or(0.0), f64::INFINITY);
        let zero = Estimate::new(unloaded.reading).with(scatter);
        let balance = zero.scaled(100.0 / rated.value().unwrap_or(f64::NAN).abs());
        measure(step, RATING, [&rated, &balance]);
        let per_count = gauge.output_per_count;
        measure(
            step,
            self.counts(),
            [&in_counts(&found.sensitivity, per_count), &zero.scaled(per_count.recip())],
        );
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
}

/// Counts are the converter's own, so its gain is not in doubt.
pub(super) fn in_counts(sensitivity: &Estimate, per_count: f64) -> Estimate {
    let budget = sensitivity.budget().iter().filter(|line| line.name != "gain").cloned();
    budget
        .fold(Estimate::new(sensitivity.value().unwrap_or(f64::NAN)), Estimate::with)
        .scaled(per_count.recip())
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

impl Hold<'_> {
    fn name(&self) -> String {
        format!("under {}", self.load.text)
    }

    fn deflection(&self, found: &Calibration) -> f64 {
        found.full_scale.copysign(found.reading_at(self.load.force_n) - found.reading_at(0.0))
    }
}

fn iso_creep(hold: &Hold<'_>, found: &Calibration) -> Result<Estimate, Error> {
    const WINDOW_S: f64 = 2.0;
    let time_s = hold.read.0;
    let [from, to] = [ISO_CREEP_S[0] - WINDOW_S / 2.0, ISO_CREEP_S[1] + WINDOW_S / 2.0]
        .map(|after_s| time_s.partition_point(|at_s| at_s - time_s[0] < after_s));
    calibration::creep(&time_s[from..to], &hold.steady[from..to], WINDOW_S, hold.deflection(found))
}

/// The creep in each hold, with the hold's name.
fn creeps(
    holds: &[Hold<'_>],
    found: &Calibration,
    step: &mut Step,
) -> Result<Vec<(String, Estimate)>, Error> {
    let mut creeps = Vec::new();
    for hold in holds {
        let (time_s, readings) = (hold.read.0, &hold.steady[..]);
        let (name, deflection) = (hold.name(), hold.deflection(found));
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

fn indication_figure(points: &[Point], coefficients: &[f64], unit: &str) -> Figure {
    let error = |point: &Point| {
        let shown_n =
            calibration::load_from_reading(coefficients, point.reading).unwrap_or(f64::NAN);
        (point.load, shown_n - point.load)
    };
    Figure::new("Error of indication", &format!("load ({unit})"), &format!("error ({unit})")).with(
        "up and down",
        Stroke::JoinedMarks,
        points.iter().map(error),
    )
}
