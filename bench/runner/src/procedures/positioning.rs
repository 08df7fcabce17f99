//! `positioning`: visits targets from both sides, in the linear cycle of ISO 230-2.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::motion::{Visit, positioning};
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{Position, Positive, Signed, Time};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_results::Step;

use super::{
    Context, Planned, Planner, Positions, Procedure, Unseen, move_alone, origin, recorded_origin,
};
use crate::assess::motion::{self, Scale};
use crate::assess::{Measurand, compare_repeats};
use crate::drive::bench::{Bench, Halt};
use crate::drive::procedure::Outline;
use crate::machine;
use crate::machine::trajectory::{CRUISE, Trajectory};
use twinbench_records::recording::Traces;

/// In degrees or millimetres.
const DEFAULT_OVERRUN: f64 = 2.0;
/// After the dwell, the position is averaged for this long.
pub const READING_S: f64 = 0.05;
/// A servo comes to rest a count or two to either side, so cycles may differ by this many.
pub const HARMLESS_COUNTS: f64 = 6.0;

type Figure = fn(&twinbench_analysis::motion::Positioning) -> &Estimate;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    axis: Spanned<String>,
    targets: Spanned<Vec<Signed<Position>>>,
    overrun: Option<Positive<Position>>,
    dwell: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct Positioning {
    axis: usize,
    linked: Vec<usize>,
    /// One cycle: each angle, and whether it is reached going forward. Turning points are not read.
    cycle: Vec<(f64, Option<bool>)>,
    scale: Scale<'static>,
    cycle_s: f64,
    dwell_s: f64,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let axis = planner.servo_axis(&settings.axis)?;
    let mut targets: Vec<f64> =
        settings.targets.get_ref().iter().map(|target| target.si()).collect();
    targets.sort_by(f64::total_cmp);
    targets.dedup();
    let Some((low, high)) = targets.first().zip(targets.last()) else {
        return planner.refuse(
            settings.targets.span(),
            "there are no targets",
            "list some positions",
        );
    };
    let scale = Scale::of(planner.rig.axes[axis].motion);
    let overrun = settings.overrun.map_or(DEFAULT_OVERRUN / scale.factor, |overrun| overrun.si());
    let ends = [low - overrun, high + overrun];
    planner.check_positions(axis, &ends, settings.targets.span())?;

    let mut cycle = vec![(ends[0], None)];
    cycle.extend(targets.iter().map(|target| (*target, Some(true))));
    cycle.push((ends[1], None));
    cycle.extend(targets.iter().rev().map(|target| (*target, Some(false))));
    let dwell_s = planner.seconds(&settings.dwell, 0.5, 0.01..=60.0)?;
    let leg_s = |pair: &[(f64, _)]| {
        Trajectory::least_s(planner.rig, &[axis], [&[pair[0].0], &[pair[1].0]], CRUISE) + dwell_s
    };
    Ok(Box::new(Positioning {
        axis,
        linked: machine::linked_axes(planner.rig, axis),
        cycle_s: cycle.windows(2).map(leg_s).sum(),
        cycle,
        scale,
        dwell_s,
        repeats: planner.count(&settings.repeats, 5, 1..=100)?,
    }))
}

impl Positioning {
    /// Part numbers count these from 1.
    fn stops(&self) -> impl Iterator<Item = (f64, Option<bool>)> {
        self.cycle.iter().copied().cycle().take(self.repeats * self.cycle.len())
    }
}

impl Procedure for Positioning {
    fn measurands(&self) -> Vec<Measurand> {
        motion::positioning_measurands(self.scale.unit).to_vec()
    }

    fn outline(&self) -> Outline {
        Outline {
            axes: self.linked.clone(),
            duration_s: self.repeats as f64 * self.cycle_s,
            ..Outline::default()
        }
    }

    fn unseen(&self, rig: &Rig, _: &Wiring) -> Option<Unseen> {
        rig.axes[self.axis].reference_per_count.is_none().then_some(Unseen {
            measurements: &["reversal", "mean_reversal"],
            axis: self.axis,
            reason: "its only encoder is the motor's, which shows no backlash; fit a `reference` encoder to the load",
        })
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let origin = origin(bench, self.axis)?;
        bench.record_axes(&[self.axis]);
        for (index, (position, forward)) in self.stops().enumerate() {
            move_alone(bench, self.axis, origin + position)?;
            if forward.is_some() {
                bench.wait(self.dwell_s)?;
                bench.in_part(index + 1, |bench| bench.wait(READING_S))?;
            }
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let positions = Positions::new(context.rig, &[self.axis], &traces.samples);
        let origin = recorded_origin(traces);
        let visits = traces.samples.parts().into_iter().filter_map(|(part, rows)| {
            let (target, forward) = self.cycle[(part - 1) % self.cycle.len()];
            Some((part, Visit::new(target, positions.mean(rows)[0] - origin, forward?)))
        });
        let (parts, visits): (Vec<usize>, Vec<Visit>) = visits.unzip();
        step.position_source = Some(positions.source);
        let options = positions.options(None);
        motion::assess_positioning(
            &visits,
            &options,
            positions.servo_count(None),
            self.scale,
            step,
        )?;

        // The standard's figures are means over the cycles, so a change between cycles must show apart.
        let mut cycles = vec![Vec::new(); self.repeats];
        for (part, visit) in parts.into_iter().zip(visits) {
            cycles[((part - 1) / self.cycle.len()).min(self.repeats - 1)].push(visit);
        }
        let cycles: Vec<_> = (cycles.iter().zip(1..))
            .filter_map(|(visits, k)| {
                Some((format!("cycle {k}"), positioning(visits, &options).ok()?))
            })
            .collect();
        let harmless = HARMLESS_COUNTS * (positions.servo_count(None) + options.tolerance);
        let figures: [(&str, Figure); 2] =
            [("reversal", |it| &it.reversal), ("systematic_error", |it| &it.systematic_error)];
        for (name, figure) in figures {
            let each = cycles.iter().map(|(name, found)| (name.clone(), figure(found).clone()));
            compare_repeats(step, name, &Vec::from_iter(each), harmless);
        }
        Ok(())
    }
}
