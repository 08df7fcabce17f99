//! The forces that the rods show at each row, and their lines against the weights.

use twinbench_analysis::calibration::{self, Calibration, Options, Point};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_mechanics::planar;
use twinbench_results::{Figure, Step, Stroke, Table, significant};

use super::{Forces, PERIOD, Series, Way};
use crate::assess::{Measurand, hold_each, measure};
use crate::drive::bench::{POSITION, READING};
use crate::drive::procedure::Context;
use crate::machine::planar::force_figure;
use twinbench_records::recording::Traces;

const EXTERNAL: [Measurand; 3] =
    [("lowest_sensitivity", "%"), ("highest_sensitivity", "%"), ("nonlinearity", "%")];
const INTERNAL: [Measurand; 3] =
    [("lowest_deviation", "%"), ("highest_deviation", "%"), ("nonlinearity", "%")];
const SAMPLE_PERIOD: [Measurand; 1] = [("sample_period", "s")];

/// The means over one load.
struct Level {
    pose: planar::Pose,
    rods_n: [f64; 4],
    /// What the rods show of the load, and what the endplate's gauge does.
    shown: [f64; 2],
}

/// Measures the highest of the series' figures, or with a `sign` of -1 the lowest. Any other series
/// that may truly lie further out, being less certain or undetermined, is held to the limits too.
fn measure_extreme(step: &mut Step, measurand: Measurand, sign: f64, all: &[(String, Estimate)]) {
    let outwards = |it: &Estimate| it.value().map_or(f64::MIN, |value| sign * value);
    let reach = |it: &Estimate| it.half_width_95().map_or(f64::MAX, |width| outwards(it) + width);
    let estimates = all.iter().map(|(_, estimate)| estimate);
    let Some(extreme) = estimates.max_by(|a, b| outwards(a).total_cmp(&outwards(b))) else {
        return;
    };
    measure(step, [measurand], [extreme]);
    let own_reach = reach(extreme);
    let rivals = all.iter().filter(|(_, estimate)| reach(estimate) > own_reach);
    hold_each(step, measurand.0, rivals.map(|(name, estimate)| (name.clone(), estimate)));
}

impl Way {
    pub(super) fn name(self) -> &'static str {
        ["force along x", "force along y", "moment", "internal force"][self as usize]
    }

    pub(super) fn unit(self) -> &'static str {
        if self == Self::Moment { "N·m" } else { "N" }
    }

    pub(super) fn of(self, load: &planar::Load) -> f64 {
        [load.force_n[0], load.force_n[1], load.moment_nm, load.internal_n][self as usize]
    }
}

impl Forces {
    fn is_internal(&self) -> bool {
        self.series[0].way == Way::OnMover
    }

    pub(super) fn measurable(&self) -> Vec<Measurand> {
        [&if self.is_internal() { INTERNAL } else { EXTERNAL }[..], &SAMPLE_PERIOD].concat()
    }

    fn level(
        &self,
        context: &Context<'_>,
        traces: &Traces,
        way: Way,
        rows: std::ops::Range<usize>,
    ) -> Result<Level, Error> {
        let (rig, trace) = (context.rig, &traces.samples);
        let movers_m = self.own.axes.map(|axis| trace.signal(&rig.axes[axis].name, POSITION));
        let gauge = |index: &usize| {
            (
                trace.signal(&rig.gauges[*index].name, READING),
                context.calibration(*index).map_or(&[][..], |it| &it.coefficients),
            )
        };
        let gauges: Vec<_> = self.gauges.iter().map(gauge).collect();
        let unsolved = |_| {
            Error::NoSolution(
                "the movers' positions fit no pose; check where the mechanism was parked",
            )
        };
        let share = 1.0 / rows.len() as f64;
        let mut level = Level {
            pose: planar::Pose { position_m: [0.0; 2], angle_rad: 0.0 },
            rods_n: [0.0; 4],
            shown: [0.0; 2],
        };
        for row in rows {
            let mut loads_n = [0.0; 5];
            for (load_n, (readings, coefficients)) in loads_n.iter_mut().zip(&gauges) {
                *load_n = calibration::load_from_reading(coefficients, readings[row])?;
            }
            let [rods_n @ .., endplate_n] = loads_n;
            level.pose =
                self.own.planar.pose(movers_m.map(|column| column[row])).map_err(unsolved)?.pose;
            level.shown[0] +=
                share * way.of(&self.own.planar.forces(level.pose, rods_n).map_err(unsolved)?.load);
            level.shown[1] += share * endplate_n;
            level
                .rods_n
                .iter_mut()
                .zip(rods_n)
                .for_each(|(mean_n, rod_n)| *mean_n += share * rod_n);
        }
        Ok(level)
    }

    /// The slope in %: of the rods against the weights, or how far it is from the endplate's.
    fn slope(
        &self,
        context: &Context<'_>,
        series: &Series,
        levels: &[Level],
    ) -> Result<(Estimate, Calibration), Error> {
        let line = |source: usize| {
            let points: Vec<_> = series
                .loads
                .iter()
                .zip(levels)
                .map(|(load, level)| Point::new(*load, level.shown[source]))
                .collect();
            calibration::calibrate(&points, &Options::default())
        };
        let rods = line(0)?;
        if !self.is_internal() {
            return Ok((
                rods.sensitivity
                    .scaled(100.0)
                    .with_relative_tolerance("weights", context.rig.weights.tolerance),
                rods,
            ));
        }
        // The guide's friction bends both lines alike, so the doubt is in how they differ.
        let endplate = line(1)?.sensitivity.value().unwrap_or(f64::NAN);
        let apart =
            |(load, level): (&f64, &Level)| Point::new(*load, level.shown[0] - level.shown[1]);
        let difference = calibration::calibrate(
            &series.loads.iter().zip(levels).map(apart).collect::<Vec<_>>(),
            &Options::default(),
        )?;
        Ok((difference.sensitivity.scaled(100.0 / endplate), rods))
    }

    pub(super) fn judge(
        &self,
        context: &Context<'_>,
        traces: &Traces,
        step: &mut Step,
    ) -> Result<(), Error> {
        let mut parts = traces.samples.parts().into_iter().map(|(_, rows)| rows);
        let (mut slopes, mut bends, mut rows, mut figures) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::<(Way, Figure)>::new());
        for series @ Series { pose, way, loads } in &self.series {
            let levels = parts
                .by_ref()
                .take(loads.len())
                .map(|rows| self.level(context, traces, *way, rows));
            let levels = levels.collect::<Result<Vec<_>, _>>()?;
            let (slope, line) = self.slope(context, series, &levels)?;
            let cells = [&slope, &line.nonlinearity].map(|estimate| {
                estimate.value().map_or("–".to_owned(), |value| format!("{value:.2}"))
            });
            rows.push(
                [(pose + 1).to_string(), way.name().to_owned()].into_iter().chain(cells).collect(),
            );
            let name = format!("pose {}, {}", pose + 1, way.name());
            slopes.push((name.clone(), slope));
            bends.push((name, line.nonlinearity));

            let place = figures.iter().position(|(own, _)| own == way).unwrap_or_else(|| {
                let (name, unit) = (way.name(), way.unit());
                let truth = if self.is_internal() { "the endplate's gauge" } else { "the weights" };
                figures.push((
                    *way,
                    Figure::new(
                        &format!("The {name}: the rods less {truth}"),
                        &format!("{truth} ({unit})"),
                        &format!("difference ({unit})"),
                    ),
                ));
                figures.len() - 1
            });
            // On the same base as the table, so that the plot's slope is the table's figure.
            let truth = |index: usize| {
                if self.is_internal() { levels[index].shown[1] } else { loads[index] }
            };
            let difference = |index: usize| levels[index].shown[0] - truth(index);
            let points = (0..levels.len())
                .map(|index| (truth(index) - truth(0), difference(index) - difference(0)));
            figures[place].1 = std::mem::take(&mut figures[place].1).with(
                &format!("pose {}", pose + 1),
                Stroke::JoinedMarks,
                points,
            );
            if let Some(last) = levels.last().filter(|_| step.figures.is_empty()) {
                let title = format!(
                    "Pose 1 under {} {}",
                    significant(loads[loads.len() - 1], 3),
                    way.unit()
                );
                step.figures.extend(force_figure(&title, &self.own.planar, last.pose, last.rods_n));
            }
        }
        step.figures.extend(figures.into_iter().map(|(_, figure)| figure));
        let (measurands, heading) = if self.is_internal() {
            (INTERNAL, "deviation (%)")
        } else {
            (EXTERNAL, "sensitivity (%)")
        };
        let [lowest, highest, nonlinearity] = measurands;
        measure_extreme(step, lowest, -1.0, &slopes);
        measure_extreme(step, highest, 1.0, &slopes);
        measure_extreme(step, nonlinearity, 1.0, &bends);
        let period_s = traces.events.column(PERIOD).iter().copied().fold(f64::NAN, f64::max);
        let period = Estimate::new(period_s)
            .with(Contribution::rectangular("time base", period_s * context.rig.clock_tolerance));
        measure(step, SAMPLE_PERIOD, [&period]);
        step.tables.push(Table::new(
            "Each series",
            &["pose", "load", heading, "non-linearity (%)"],
            rows,
        ));
        step.notes.push("The forces are worked out every 3 ms, from the four rod gauges and the movers' positions. The figures are the worst over all series.".to_owned());
        self.gauges.iter().for_each(|gauge| context.name_calibration(*gauge, step));
        Ok(())
    }
}
