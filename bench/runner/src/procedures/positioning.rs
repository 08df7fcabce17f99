//! `positioning`: visits targets from both sides, in the linear cycle of ISO 230-2.

use serde::Deserialize;
use twinbench_analysis::Error;
use twinbench_analysis::motion::Visit;
use twinbench_files::Spanned;
use twinbench_files::quantity::{Angle, Positive, Signed, Time};
use twinbench_results::Step;

use super::{
    Angles, Context, Planned, Planner, Procedure, move_alone, origin_rad, recorded_origin_rad,
};
use crate::Outline;
use crate::assess::Measurand;
use crate::assess::motion::{self, Scale};
use crate::bench::{Bench, Halt};
use crate::trace::Traces;
use crate::trajectory::{self, Trajectory};

const DEFAULT_OVERRUN_RAD: f64 = 2.0_f64.to_radians();
/// After the dwell, the position is averaged for this long.
pub const READING_S: f64 = 0.05;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    axis: Spanned<String>,
    targets: Spanned<Vec<Signed<Angle>>>,
    overrun: Option<Positive<Angle>>,
    dwell: Option<Spanned<Positive<Time>>>,
    repeats: Option<Spanned<u32>>,
}

struct Positioning {
    axis: usize,
    linked: Vec<usize>,
    /// One cycle: each angle, and whether it is reached going forward. Turning points are not read.
    cycle: Vec<(f64, Option<bool>)>,
    cycle_s: f64,
    dwell_s: f64,
    repeats: usize,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let axis = planner.servo_axis(&settings.axis)?;
    let mut targets_rad: Vec<f64> =
        settings.targets.get_ref().iter().map(|target| target.si()).collect();
    targets_rad.sort_by(f64::total_cmp);
    targets_rad.dedup();
    let Some((low_rad, high_rad)) = targets_rad.first().zip(targets_rad.last()) else {
        return planner.refuse(settings.targets.span(), "there are no targets", "list some angles");
    };
    let overrun_rad = settings.overrun.map_or(DEFAULT_OVERRUN_RAD, |overrun| overrun.si());
    let ends_rad = [low_rad - overrun_rad, high_rad + overrun_rad];
    planner.check_angles(axis, &ends_rad, settings.targets.span())?;

    let mut cycle = vec![(ends_rad[0], None)];
    cycle.extend(targets_rad.iter().map(|target| (*target, Some(true))));
    cycle.push((ends_rad[1], None));
    cycle.extend(targets_rad.iter().rev().map(|target| (*target, Some(false))));
    let dwell_s = planner.seconds(&settings.dwell, 0.5, 0.01..=60.0)?;
    let leg_s = |pair: &[(f64, _)]| {
        Trajectory::cruise_s(planner.rig, &[axis], &[pair[0].0], &[pair[1].0]) + dwell_s
    };
    Ok(Box::new(Positioning {
        axis,
        linked: trajectory::linked_axes(planner.rig, axis),
        cycle_s: cycle.windows(2).map(leg_s).sum(),
        cycle,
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
        motion::positioning_measurands(Scale::ANGLE.unit).to_vec()
    }

    fn outline(&self) -> Outline {
        Outline {
            axes: self.linked.clone(),
            duration_s: self.repeats as f64 * self.cycle_s,
            ..Outline::default()
        }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let origin_rad = origin_rad(bench, self.axis)?;
        bench.record_axes(&[self.axis]);
        for (index, (angle_rad, forward)) in self.stops().enumerate() {
            move_alone(bench, self.axis, origin_rad + angle_rad)?;
            if forward.is_some() {
                bench.wait(self.dwell_s)?;
                bench.in_part(index + 1, |bench| bench.wait(READING_S))?;
            }
        }
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let angles = Angles::new(context.rig, &[self.axis], &traces.samples);
        let origin_rad = recorded_origin_rad(traces);
        let visits = traces.samples.parts().into_iter().filter_map(|(part, rows)| {
            let (target_rad, forward) = self.cycle[(part - 1) % self.cycle.len()];
            Some(Visit::new(target_rad, angles.mean(0, rows) - origin_rad, forward?))
        });
        step.position_source = Some(angles.source);
        motion::assess_positioning(
            &visits.collect::<Vec<_>>(),
            &angles.options(1.0),
            Scale::ANGLE,
            step,
        )
    }
}
