//! `home`: finds the switch several times, and measures how well it repeats.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Position, Signed};
use twinbench_files::rig::Axis;
use twinbench_results::{Figure, PositionSource, Step, Stroke};

use super::{Context, Planned, Planner, Procedure};
use crate::assess::motion::Scale;
use crate::assess::{Measurand, counted, hold_each, measure};
use crate::drive::bench::{Bench, Halt};
use crate::drive::findings::Findings;
use crate::drive::procedure::Outline;
use crate::machine;
use crate::machine::trajectory::{FULL_SPEED, Trajectory};
use twinbench_records::recording::{Traces, rounded};

const EDGES: [&str; 2] = ["tripped", "released"];
const TYPICAL_HOMING_S: f64 = 2.5;
/// The share of the speed limit on the way to an excursion and back.
const SLOW: f64 = 0.4;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    axis: Spanned<String>,
    repeats: Option<Spanned<u32>>,
    excursion: Option<Spanned<[Signed<Position>; 2]>>,
}

struct Home {
    axis: usize,
    linked: Vec<usize>,
    scale: Scale<'static>,
    repeats: usize,
    /// Where a move at full speed starts and ends, before one more homing.
    excursion: Option<[f64; 2]>,
    excursion_s: f64,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let axis = planner.rig.find_axis(planner.document, &settings.axis)?;
    if planner.rig.axes[axis].home.is_none() {
        return planner.refuse(
            settings.axis.span(),
            "this axis has no home switch",
            "add `home` to it in the rig file",
        );
    }
    planner.servo_axis(&settings.axis)?;
    let linked = machine::linked_axes(planner.rig, axis);
    let (mut excursion, mut excursion_s) = (None, 0.0);
    if let Some(given) = &settings.excursion {
        let [from, to] = *excursion.insert(given.get_ref().map(|end| end.si()));
        planner.check_positions(axis, &[from, to], given.span())?;
        excursion_s = 2.0 * Trajectory::least_s(planner.rig, &[axis], [&[from], &[to]], SLOW);
    }
    Ok(Box::new(Home {
        axis,
        linked,
        excursion,
        excursion_s,
        scale: Scale::of(planner.rig.axes[axis].motion),
        repeats: planner.count(&settings.repeats, 5, 1..=1000)?,
    }))
}

impl Home {
    /// Only one leg is fast, or what is lost on the way out would be made good on the way back.
    fn dash(&self, bench: &mut Bench<'_, '_>, ends: [f64; 2]) -> Result<(), Halt> {
        bench.prepare(self.axis)?;
        let [from, to] = ends.map(|end| machine::stance(bench.rig, self.axis, end));
        // The switch may lie beyond the travel, where only homing may go.
        let here = bench.positions(&self.linked)?.into_iter().zip(&self.linked);
        let by_the_switch =
            here.map(|(at, axis)| within_travel(&bench.rig.axes[*axis], at)).collect();
        [(from, SLOW), (to, FULL_SPEED), (by_the_switch, SLOW)]
            .iter()
            .try_for_each(|(pose, share)| bench.move_at(&self.linked, pose, *share))
    }
}

/// The nearest position from which a servo's overshoot stays inside the travel.
fn within_travel(axis: &Axis, position: f64) -> f64 {
    axis.travel.map_or(position, |[low, high]| {
        let margin = axis.max_following_error.min((high - low) / 2.0);
        position.max(low + margin).min(high - margin)
    })
}

impl Procedure for Home {
    fn measurands(&self) -> Vec<Measurand> {
        let names = ["repeatability", "switch_hysteresis"]
            .into_iter()
            .chain(self.excursion.map(|_| "return_error"));
        names.map(|name| (name, self.scale.unit)).collect()
    }

    fn outline(&self) -> Outline {
        let duration_s = TYPICAL_HOMING_S * (self.repeats + 1) as f64 + self.excursion_s;
        Outline { axes: self.linked.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.engage(self.axis)?;
        bench.record_axes(&[self.axis]);
        bench.events.begin(EDGES.map(|edge| (edge.to_owned(), self.scale.unit)).to_vec());
        (1..=self.repeats + usize::from(self.excursion.is_some())).try_for_each(|part| {
            bench.in_part(part, |bench| {
                if let Some(ends) = self.excursion.filter(|_| part > self.repeats) {
                    self.dash(bench, ends)?;
                }
                let edges = bench.home(self.axis)?;
                bench.events.push(&edges.map(|edge| rounded(edge, 8)));
                Ok(())
            })
        })
    }

    fn learn(&self, context: &Context<'_>, _: &Traces, findings: &mut Findings<'_>) {
        let key = |name: &str| format!("axis.{}.switch.{name}", context.rig.axes[self.axis].name);
        findings.measured(key("hysteresis"), "switch_hysteresis", |width| width);
        findings.measured(key("scatter"), "repeatability", |four_sd| four_sd / 4.0);
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let [(tripped, after), (released, _)] = EDGES.map(|edge| {
            let column = traces.events.column(edge);
            column.split_at(self.repeats.min(column.len()))
        });
        let widths: Vec<f64> =
            tripped.iter().zip(released).map(|(on, off)| (on - off).abs()).collect();
        let count = context.rig.axes[self.axis].per_count.abs();
        let resolution = || Contribution::rectangular("encoder resolution", count);
        let repeatability = Estimate::sd_of(tripped).scaled(4.0).with(resolution());
        let measurands = self.measurands();
        measure(
            step,
            [measurands[0], measurands[1]],
            [&repeatability, &Estimate::mean_of(&widths).with(resolution())],
        );
        let each: Vec<_> = widths.iter().map(|it| Estimate::new(*it).with(resolution())).collect();
        let named = each.iter().zip(1..).map(|(width, k)| (format!("homing {k}"), width));
        hold_each(step, measurands[1].0, named);
        if let [returned] = after {
            let scatter = Estimate::sd_of(tripped).value().map(|sd| {
                Contribution::normal("the switch's scatter", sd, self.repeats as f64 - 1.0)
            });
            let moved =
                Estimate::mean_of(tripped).scaled(-1.0).shifted(*returned).with(resolution());
            measure(step, [measurands[2]], [&scatter.into_iter().fold(moved, Estimate::with)]);
            step.notes.push("The return error is how far the switch seems to have moved after a move at full speed. Lost counts and slipping couplings show there.".to_owned());
        }
        step.position_source = Some(PositionSource::Encoders);
        step.notes.push(format!(
            "Homed {}. Repeatability is four standard deviations of the trip point. The hysteresis includes the gear's backlash.",
            counted(tripped.len(), "time")
        ));

        let zero = tripped.iter().sum::<f64>() / tripped.len() as f64;
        let mut figure = Figure::new(
            "Where the switch changed",
            "homing",
            &self.scale.label("from the mean trip point"),
        );
        for (label, edges) in EDGES.into_iter().zip([tripped, released]) {
            let points = edges
                .iter()
                .enumerate()
                .map(|(k, edge)| ((k + 1) as f64, (edge - zero) * self.scale.factor));
            figure = figure.with(label, Stroke::JoinedMarks, points);
        }
        step.figures.push(figure);
        Ok(())
    }
}
