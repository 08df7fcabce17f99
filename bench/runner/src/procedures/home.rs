//! `home`: finds the switch several times, and measures how well it repeats.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_results::{Figure, PositionSource, Step, Stroke};

use super::{Context, Planned, Planner, Procedure};
use crate::assess::motion::Scale;
use crate::assess::{Measurand, counted, measure};
use crate::bench::{Bench, Halt};
use crate::trace::{Traces, rounded};
use crate::{Outline, machine};

const EDGES: [&str; 2] = ["tripped", "released"];
const TYPICAL_HOMING_S: f64 = 2.5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    axis: Spanned<String>,
    repeats: Option<Spanned<u32>>,
}

struct Home {
    axis: usize,
    linked: Vec<usize>,
    scale: Scale<'static>,
    repeats: usize,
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
    let linked = machine::linked_axes(planner.rig, axis);
    Ok(Box::new(Home {
        axis,
        linked,
        scale: Scale::of(planner.rig.axes[axis].motion),
        repeats: planner.count(&settings.repeats, 5, 1..=1000)?,
    }))
}

impl Procedure for Home {
    fn measurands(&self) -> Vec<Measurand> {
        vec![("repeatability", self.scale.unit), ("switch_hysteresis", self.scale.unit)]
    }

    fn outline(&self) -> Outline {
        let duration_s = TYPICAL_HOMING_S * (self.repeats + 1) as f64;
        Outline { axes: self.linked.clone(), duration_s, ..Outline::default() }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.engage(self.axis)?;
        bench.record_axes(&[self.axis]);
        bench.events.begin(EDGES.map(|edge| (edge.to_owned(), self.scale.unit)).to_vec());
        (1..=self.repeats).try_for_each(|part| {
            bench.in_part(part, |bench| {
                let edges = bench.home(self.axis)?;
                bench.events.push(&edges.map(|edge| rounded(edge, 8)));
                Ok(())
            })
        })
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let [tripped, released] = EDGES.map(|edge| traces.events.column(edge));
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
