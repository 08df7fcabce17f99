//! The points' means, the uncertainty of the curves through them, and their plots.

use std::f64::consts::TAU;
use std::ops::Range;

use twinbench_analysis::calibration::load_from_reading;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::BridgeLosses;
use twinbench_records::recording::{TIME, Trace};
use twinbench_results::{Diagnosis, Figure, Step, Stroke, Table, significant};

use super::Dynamometer;
use super::curves::{Curves, MEASURANDS, Point};
use crate::assess::measure;
use crate::assess::motor::bridge::fixed_loss_v;
use crate::drive::bench::{CURRENT, POSITION, READING, SUPPLY, VOLTAGE};
use crate::drive::procedure::Context;
use crate::procedures::calibrate_gauge::gravity_tolerance;

/// The two shafts may differ by this share of the top speed.
const MOST_SLIP: f64 = 0.01;
/// No gear passes less of its torque than this, in %, or more.
const PLAUSIBLE_PERCENT: [f64; 2] = [10.0, 115.0];
/// A figure that a cause moves by less does not depend on it.
const ROUNDING_SHARE: f64 = 1e-9;

type Figures = [f64; MEASURANDS.len()];
/// A line of the budget, and what its whole tolerance does to a point.
type Cause<'a> = (&'a str, &'a dyn Fn(&mut Point));

/// The means over one part, before the bridge and with the sensors' zeros in them.
struct Level {
    point: Point,
    load_speed: f64,
    supply_v: f64,
}

/// The voltage that the bridge takes: through its resistance, and otherwise.
fn lost_v(bridge: &BridgeLosses, amps: f64, supply_v: f64) -> [f64; 2] {
    [bridge.resistance_ohm * amps, fixed_loss_v(bridge, supply_v)]
}

impl Dynamometer {
    fn level(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        rows: Range<usize>,
    ) -> Result<Level, Error> {
        let [motor, load] = self.own.axes.map(|axis| &context.rig.axes[axis].name);
        let mean = |column: &[f64]| column[rows.clone()].iter().sum::<f64>() / rows.len() as f64;
        let change = |column: &[f64]| column[rows.end - 1] - column[rows.start];
        let speed = |axis: &str| change(trace.signal(axis, POSITION)) / change(trace.column(TIME));
        let curve = context.calibration(self.own.gauge).map_or(&[][..], |it| &it.coefficients);
        let reading = mean(trace.signal(&context.rig.gauges[self.own.gauge].name, READING));
        let point = Point {
            volts: mean(trace.signal(motor, VOLTAGE)),
            amps: mean(trace.signal(motor, CURRENT)),
            speed: speed(motor),
            torque_nm: load_from_reading(curve, reading)? * self.own.arm_m,
        };
        Ok(Level { point, load_speed: speed(load), supply_v: mean(trace.column(SUPPLY)) })
    }

    /// Each figure with the scatter of leaving one point out at a time, and a line for each tolerance.
    fn estimates(
        &self,
        context: &Context<'_>,
        points: &[Point],
    ) -> Result<[Estimate; MEASURANDS.len()], Error> {
        let (rig, wiring, axis) = (context.rig, context.wiring, self.own.axes[0]);
        let figures = |points: &[Point]| Curves::through(points).map(|it| it.figures(self.rated_v));
        let without =
            |left_out: usize| figures(&[&points[..left_out], &points[left_out + 1..]].concat());
        let others: Vec<Figures> = (0..points.len()).map(without).collect::<Result<_, _>>()?;

        let bridge = &rig.axes[axis].bridge;
        let doubt_v = |it: &Point| {
            lost_v(bridge, it.amps, rig.supply_v).map(|volts| bridge.tolerance * volts)
        };
        let weights = context.calibration(self.own.gauge).map_or(0.0, |it| it.weights_tolerance);
        let torque = |share: f64| move |it: &mut Point| it.torque_nm *= 1.0 + share;
        let causes: [Cause<'_>; 8] = [
            ("voltage gain", &|it| it.volts *= 1.0 + wiring.voltage_tolerance),
            ("current gain", &|it| it.amps *= 1.0 + wiring.current_tolerances[axis]),
            ("time base", &|it| it.speed *= 1.0 + rig.clock_tolerance),
            ("bridge resistance", &|it| it.volts += doubt_v(it)[0]),
            ("bridge drop", &|it| it.volts += doubt_v(it)[1]),
            ("the arm and the gauge", &torque(self.own.tolerance)),
            ("weights", &torque(weights)),
            ("local gravity", &torque(gravity_tolerance(rig))),
        ];
        let mut moved = Vec::new();
        for (name, cause) in causes {
            let mut points = points.to_vec();
            points.iter_mut().for_each(cause);
            moved.push((name, figures(&points)?));
        }

        let (values, count) = (figures(points)?, points.len() as f64);
        Ok(std::array::from_fn(|which| {
            let spread = Estimate::sd_of(&Vec::from_iter(others.iter().map(|it| it[which])));
            let sd = spread.value().unwrap_or(f64::NAN) * (count - 1.0) / count.sqrt();
            let own =
                Estimate::new(values[which]).with(Contribution::normal("scatter", sd, count - 3.0));
            let apart = moved.iter().map(|(name, moved)| (*name, moved[which] - values[which]));
            apart
                .filter(|(_, by)| (by / values[which]).abs() > ROUNDING_SHARE)
                .fold(own, |own, (name, by)| own.with(Contribution::rectangular(name, by)))
        }))
    }

    pub(super) fn judge(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        step: &mut Step,
    ) -> Result<(), Error> {
        let [motor, load] = self.own.axes.map(|axis| &context.rig.axes[axis]);
        let levels = trace.parts().into_iter().map(|(_, rows)| self.level(context, trace, rows));
        let levels = levels.collect::<Result<Vec<_>, _>>()?;
        let Some((Level { point: zero, .. }, levels)) = levels.split_first() else {
            return Err(Error::NoSolution("no point was recorded"));
        };
        context.name_calibration(self.own.gauge, step);
        // The arm may push the gauge, or pull it.
        let sign =
            levels.iter().map(|it| it.point.torque_nm - zero.torque_nm).sum::<f64>().signum();
        let at_terminals = |Level { point, supply_v, .. }: &Level| {
            let amps = point.amps - zero.amps;
            let volts = point.volts - lost_v(&motor.bridge, amps, *supply_v).iter().sum::<f64>();
            Point { volts, amps, torque_nm: sign * (point.torque_nm - zero.torque_nm), ..*point }
        };
        let points = Vec::from_iter(levels.iter().map(at_terminals));

        let top_speed = points.iter().fold(0.0, |top, it| it.speed.max(top));
        if levels.iter().any(|it| (it.load_speed - it.point.speed).abs() > MOST_SLIP * top_speed) {
            let message = "the motor and the load turned at different speeds; tighten the coupling, and check both encoders' `counts_per_turn`";
            let mut found = Diagnosis::new("coupling", message).of(&load.name);
            found.other_suspects.push(motor.name.clone());
            step.diagnoses.push(found);
            return Ok(());
        }
        // Where the load drives the motor, the gear's losses fall on the other side.
        let loaded = Vec::from_iter(points.iter().filter(|it| it.torque_nm > 0.0).copied());
        step.count("unloaded_points", (points.len() - loaded.len()) as u64);
        let estimates = self.estimates(context, &loaded)?;
        let [_, _, efficiency, ..] = &estimates;
        if let Some(percent) = efficiency
            .value()
            .filter(|it| !(PLAUSIBLE_PERCENT[0]..PLAUSIBLE_PERCENT[1]).contains(it))
        {
            let message = format!(
                "the gauge shows {} % of the torque that the current gives; check that the arm rests on it alone, and the length of `arm` in the rig file",
                significant(percent, 3)
            );
            let gauge = &context.rig.gauges[self.own.gauge].name;
            step.diagnoses.push(Diagnosis::new("gauge-no-response", message).of(gauge));
            return Ok(());
        }
        measure(step, MEASURANDS, estimates.each_ref());
        step.notes.push(format!(
            "The torque constant is the shaft's, after the gear, and the back-EMF constant is the one before it. The no-load, stall and peak figures follow from the points, for {} V at the terminals.",
            significant(self.rated_v, 3)
        ));
        self.draw(&points, &Curves::through(&loaded)?, step);
        Ok(())
    }

    fn draw(&self, points: &[Point], curves: &Curves, step: &mut Step) {
        type Quantity = (&'static str, &'static str, fn(&Point) -> f64);
        let quantities: [Quantity; 3] = [
            ("Speed", "speed (rpm)", |it| it.speed * 60.0 / TAU),
            ("Current", "current (A)", |it| it.amps),
            ("Efficiency", "efficiency (%)", Point::efficiency),
        ];
        let volts = |volts: f64| format!("{} V", significant(volts, 3));
        for (title, label, of) in quantities {
            let against_torque = |it: &Point| (it.torque_nm, of(it));
            let mut figure = Figure::new(&format!("{title} against torque"), "torque (N·m)", label);
            for drive in 0..self.drives {
                let own = Vec::from_iter(
                    points.iter().skip(drive).step_by(self.drives).map(against_torque),
                );
                figure = figure.with(
                    &format!("driven at {}", volts(self.points_v[drive][0])),
                    Stroke::JoinedMarks,
                    own,
                );
            }
            let rated = curves.line(self.rated_v);
            let name = format!("fitted, at {}", volts(self.rated_v));
            step.figures.push(figure.with(&name, Stroke::Dashed, rated.iter().map(against_torque)));
        }
        let row = |it: &Point| {
            [it.volts, it.amps, it.speed * 60.0 / TAU, it.torque_nm, it.efficiency()]
                .map(|value| significant(value, 3))
                .to_vec()
        };
        let heads =
            ["terminals (V)", "current (A)", "speed (rpm)", "torque (N·m)", "efficiency (%)"];
        step.tables.push(Table::new("Each point", &heads, points.iter().map(row)));
    }
}
