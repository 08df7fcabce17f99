//! Sorts a gauge's trace by stage, and carries each reading to its nominal load.

use std::borrow::Cow;
use std::ops::Range;

use twinbench_analysis::calibration::{self, Direction, Options, Point};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::{Reference, Rig};
use twinbench_records::recording::{TIME, Trace, Traces};
use twinbench_results::Step;

use super::{CalibrateGauge, Load, RESUMED_AT, Role, Stage};
use crate::drive::bench::{LOAD, READING, REFERENCE_READING};

/// A step with rotations has so many.
pub(super) const MOUNTINGS: f64 = 3.0;

/// The times and readings of one stage.
pub(super) type Stretch<'a> = (&'a [f64], &'a [f64]);

/// A trace, sorted by stage.
#[derive(Default)]
pub(super) struct Readings<'a> {
    pub warm_up: Stretch<'a>,
    /// With rotations, each mounting is scaled to the mean of all, which leaves its shape.
    pub points: Vec<Point>,
    /// Before that.
    pub as_mounted: Vec<Point>,
    /// The standard deviation of the mountings' sensitivities, as a share.
    pub mounting_sd: f64,
    /// What was read at each of the points.
    pub dwells: Vec<Stretch<'a>>,
    /// The angle at which the gauge was mounted for each.
    pub angles_rad: Vec<f64>,
    /// For creep, one under the largest load of each sign.
    pub holds: Vec<Hold<'a>>,
    pub resumed_at_s: &'a [f64],
}

pub(super) struct Hold<'a> {
    pub load: &'a Load,
    pub read: Stretch<'a>,
    /// The readings, had the load been steady.
    pub steady: Cow<'a, [f64]>,
}

/// What a reference says of one stage.
struct Pressed {
    /// The load at each row.
    loads: Vec<f64>,
    mean: f64,
    standard_error: f64,
}

/// The mean of some readings, with its standard error.
fn settled(
    (time_s, readings): Stretch<'_>,
    per_count: f64,
    step: &mut Step,
) -> Result<[f64; 2], Error> {
    let found = calibration::plateau(time_s, readings)?;
    step.count("read_glitches", found.glitches.len() as u64);
    // A steady code may be wrong by up to half a count, however often it is read.
    let rounding = (per_count / 12_f64.sqrt() - found.noise.value().unwrap_or(0.0)).max(0.0);
    Ok([
        found.mean.value().unwrap_or(f64::NAN),
        libm::hypot(found.mean.sd().unwrap_or(0.0), rounding),
    ])
}

/// Follows a reference through the stages.
struct Witness<'a> {
    certified: &'a Reference,
    per_count: f64,
    /// Its reading where the last series began.
    zero: f64,
}

impl Witness<'_> {
    /// Without load there is nothing to say.
    fn read(
        &mut self,
        trace: &Trace,
        stage: &Stage,
        rows: Range<usize>,
    ) -> Result<Option<Pressed>, Error> {
        let readings = trace.column(REFERENCE_READING).get(rows.clone()).unwrap_or_default();
        // A reference that is slower than the gauge repeats each of its samples.
        let rows = trace.column(TIME)[rows].iter().zip(readings).map(|(at_s, it)| (*at_s, *it));
        let mut samples = Vec::from_iter(rows);
        let all = samples.clone();
        samples.dedup_by(|a, b| a.1 == b.1);
        let (time_s, own): (Vec<f64>, Vec<f64>) =
            if samples.len() < 4 { all } else { samples }.into_iter().unzip();
        let [mean, error] = settled((&time_s, &own), self.per_count, &mut Step::default())?;
        if stage.load.force_n == 0.0 {
            if matches!(stage.role, Role::Point { direction: Direction::Rising, .. }) {
                self.zero = mean;
            }
            return Ok(None);
        }
        let load = |reading: f64| self.certified.load(reading - self.zero);
        Ok(Some(Pressed {
            loads: readings.iter().map(|it| load(*it)).collect(),
            mean: load(mean),
            standard_error: (load(mean + error) - load(mean)).abs(),
        }))
    }
}

impl CalibrateGauge {
    pub(super) fn read<'a>(
        &'a self,
        rig: &Rig,
        traces: &'a Traces,
        step: &mut Step,
    ) -> Result<Readings<'a>, Error> {
        let trace = &traces.samples;
        let mut readings =
            Readings { resumed_at_s: traces.events.column(RESUMED_AT), ..Readings::default() };
        let mut witness = self.standard.reference.map(|it| &rig.gauges[it]).and_then(|cell| {
            Some(Witness {
                certified: cell.reference.as_ref()?,
                per_count: cell.output_per_count,
                zero: 0.0,
            })
        });
        let (mut at_points, mut at_holds) = (Vec::new(), Vec::new());
        for (part, rows) in trace.parts() {
            let Some(stage) = self.stages.get(part - 1) else { continue };
            let stretch = (&trace.column(TIME)[rows.clone()], &trace.column(READING)[rows.clone()]);
            let mut pressed =
                || witness.as_mut().map_or(Ok(None), |it| it.read(trace, stage, rows.clone()));
            match stage.role {
                Role::Point { series, direction } => {
                    let [mean, error] =
                        settled(stretch, rig.gauges[self.gauge].output_per_count, step)?;
                    let point =
                        Point::new(trace.column(LOAD)[rows.start], mean).with_standard_error(error);
                    readings.points.push(point.with_direction(direction).in_series(series));
                    readings.dwells.push(stretch);
                    readings.angles_rad.push(stage.angle_rad);
                    at_points.push(pressed()?);
                }
                Role::WarmUp => readings.warm_up = stretch,
                Role::Creep => {
                    readings.holds.push(Hold {
                        load: &stage.load,
                        read: stretch,
                        steady: stretch.1.into(),
                    });
                    at_holds.push(pressed()?);
                }
                Role::Passing => {}
            }
        }
        readings.undo_mounting();
        if witness.is_some() {
            readings.carry_to_nominal(&at_points, &at_holds)?;
        }
        readings.as_mounted = readings.points.clone();
        if self.is_turned() {
            readings.even_out_mountings();
        }
        Ok(readings)
    }
}

impl Readings<'_> {
    /// Mounting a gauge again moves its zero, and that is no error of the gauge.
    fn undo_mounting(&mut self) {
        let (mut shift, mut last) = (0.0, None::<(f64, f64)>);
        for (point, &angle_rad) in self.points.iter_mut().zip(&self.angles_rad) {
            if let Some((_, zero)) = last.filter(|(last_rad, _)| *last_rad != angle_rad) {
                shift = point.reading - zero;
            }
            point.reading -= shift;
            last = Some((angle_rad, point.reading));
        }
    }

    fn even_out_mountings(&mut self) {
        let zeros = self
            .points
            .chunk_by(|a, b| a.series == b.series)
            .flat_map(|it| it.iter().map(|_| it[0].reading));
        let zeros = Vec::from_iter(zeros);
        for sign in [1.0, -1.0] {
            let own =
                Vec::from_iter((0..zeros.len()).filter(|k| self.points[*k].load * sign > 0.0));
            let mountings =
                Vec::from_iter(own.chunk_by(|a, b| self.angles_rad[*a] == self.angles_rad[*b]));
            let slope = |places: &&[usize]| {
                let sum = |term: &dyn Fn(usize) -> f64| {
                    places.iter().map(|k| term(*k) * self.points[*k].load).sum::<f64>()
                };
                sum(&|k| self.points[k].reading - zeros[k]) / sum(&|k| self.points[k].load)
            };
            let slopes = Vec::from_iter(mountings.iter().map(slope));
            let (Some(mean), Some(sd)) =
                (Estimate::mean_of(&slopes).value(), Estimate::sd_of(&slopes).value())
            else {
                continue;
            };
            self.mounting_sd = self.mounting_sd.max((sd / mean).abs());
            for (places, slope) in mountings.iter().zip(slopes) {
                for &k in *places {
                    self.points[k].reading =
                        zeros[k] + (self.points[k].reading - zeros[k]) * mean / slope;
                }
            }
        }
    }

    /// What mounting adds to a figure that goes with the load. `variances` says how many of a single
    /// mounting's it has.
    pub fn mounting(&self, figure: f64, variances: f64) -> Contribution {
        Contribution::normal(
            "mounting",
            figure * self.mounting_sd * variances.sqrt(),
            MOUNTINGS - 1.0,
        )
    }

    /// Takes off each reading what the press's miss has added, along the gauge's own curve.
    fn carry_to_nominal(
        &mut self,
        at_points: &[Option<Pressed>],
        at_holds: &[Option<Pressed>],
    ) -> Result<(), Error> {
        // Each sign has its own bow.
        for sign in [1.0, -1.0] {
            let is_own = |load: f64| load * sign > 0.0;
            let own = self.points.iter().zip(at_points).filter(|(it, _)| it.load * sign >= 0.0);
            let as_pressed = own.map(|(it, pressed)| {
                Point::new(pressed.as_ref().map_or(0.0, |it| it.mean), it.reading)
            });
            let as_pressed = Vec::from_iter(as_pressed);
            let Some(first) = self.points.iter().map(|it| it.load).find(|it| is_own(*it)) else {
                continue;
            };
            let mut options = Options::default();
            options.degree =
                1 + usize::from(self.points.iter().any(|it| is_own(it.load) && it.load != first));
            let curve = calibration::calibrate(&as_pressed, &options)?;
            let excess =
                |load: f64, nominal: f64| curve.reading_at(load) - curve.reading_at(nominal);
            for (point, pressed) in self.points.iter_mut().zip(at_points) {
                let Some(pressed) = pressed.as_ref().filter(|_| is_own(point.load)) else {
                    continue;
                };
                point.reading -= excess(pressed.mean, point.load);
                let of_reference = excess(pressed.mean + pressed.standard_error, pressed.mean);
                point.standard_error =
                    point.standard_error.map(|own| libm::hypot(own, of_reference));
            }
            for (hold, pressed) in self.holds.iter_mut().zip(at_holds) {
                let Some(pressed) = pressed.as_ref().filter(|_| is_own(hold.load.force_n)) else {
                    continue;
                };
                let rows = hold.read.1.iter().zip(&pressed.loads);
                hold.steady = rows
                    .map(|(reading, load)| reading - excess(*load, hold.load.force_n))
                    .collect();
            }
        }
        Ok(())
    }
}
