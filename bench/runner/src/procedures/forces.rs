//! `external-force` and `internal-force`: weights on the planar mechanism, against what its rods show.

mod acquire;
mod judge;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Error;
use twinbench_files::quantity::{Angle, Force, Length, Positive, Signed, Time, Torque};
use twinbench_files::rig::{Mechanism, mechanism};
use twinbench_files::{FileError, Spanned};
use twinbench_mechanics::planar::{Load, Pose};
use twinbench_results::Step;

use super::{Context, Planned, Planner, Procedure};
use crate::assess::Measurand;
use crate::drive::bench::{Bench, Halt};
use crate::drive::procedure::Outline;
use crate::machine::{self, text};
use twinbench_records::recording::Traces;

/// The forces are worked out this many ticks apart.
const ROWS_APART: usize = 3;
const TYPICAL_SETTLING_S: f64 = 1.5;
const PERIOD: &str = "sample period";
/// The one that is pulled on in the internal test.
const FREE_MOVER: usize = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    poses: Spanned<Vec<PoseTable>>,
    forces: Spanned<Vec<Signed<Force>>>,
    moments: Option<Spanned<Vec<Signed<Torque>>>>,
    dwell: Option<Spanned<Positive<Time>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PoseTable {
    x: Signed<Length>,
    y: Positive<Length>,
    #[serde(default)]
    angle: Signed<Angle>,
}

/// How the weights act.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    AlongX,
    AlongY,
    Moment,
    /// On the last mover, towards the others.
    OnMover,
}

/// Loads that rise from zero, in one pose.
struct Series {
    pose: usize,
    way: Way,
    loads: Vec<f64>,
}

struct Forces {
    own: mechanism::Planar,
    gauges: Vec<usize>,
    movers_m: Vec<Vec<f64>>,
    series: Vec<Series>,
    weights: Vec<String>,
    dwell_s: f64,
}

pub fn plan_external(planner: &Planner<'_>) -> Planned {
    plan(planner, false)
}

pub fn plan_internal(planner: &Planner<'_>) -> Planned {
    plan(planner, true)
}

fn rising(
    planner: &Planner<'_>,
    span: std::ops::Range<usize>,
    loads: impl Iterator<Item = f64>,
) -> Result<Vec<f64>, FileError> {
    let mut loads: Vec<f64> = [0.0].into_iter().chain(loads).collect();
    loads.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    loads.dedup();
    let is_one_sided =
        loads.iter().all(|load| *load >= 0.0) || loads.iter().all(|load| *load <= 0.0);
    if loads.len() > 2 && is_one_sided {
        Ok(loads)
    } else {
        planner.refuse(span, "give two or more loads of one sign", "")
    }
}

fn plan(planner: &Planner<'_>, internal: bool) -> Planned {
    let settings: Settings = planner.settings()?;
    let Some(Mechanism::RedundantPlanar(own)) = &planner.rig.mechanism else {
        return planner.refuse(
            planner.table.span(),
            "this procedure needs the redundant planar mechanism",
            "",
        );
    };
    let forces_n = rising(
        planner,
        settings.forces.span(),
        settings.forces.get_ref().iter().map(|force| force.si()),
    )?;
    let ways = match (&settings.moments, own.endplate_gauge) {
        (Some(moments), _) if internal => {
            return planner.refuse(
                moments.span(),
                "the internal test has no moments",
                "remove this line",
            );
        }
        (_, None) if internal => {
            return planner.refuse(
                planner.table.span(),
                "the mechanism has no `endplate_gauge` to compare with",
                "",
            );
        }
        _ if internal => vec![(Way::OnMover, forces_n)],
        (moments, _) => {
            let moments_nm = moments.as_ref().map(|list| {
                rising(planner, list.span(), list.get_ref().iter().map(|moment| moment.si()))
            });
            let along = [Way::AlongX, Way::AlongY].map(|way| (way, forces_n.clone()));
            along
                .into_iter()
                .chain(moments_nm.transpose()?.map(|moments_nm| (Way::Moment, moments_nm)))
                .collect()
        }
    };
    let lists = [Some(settings.forces.span()), settings.moments.as_ref().map(Spanned::span)];
    let quoted = lists
        .into_iter()
        .flatten()
        .flat_map(|span| planner.document.text()[span].split(['"', '\'']).skip(1).step_by(2));
    let weights = quoted.map(twinbench_files::plain).collect();
    let mut forces = Forces {
        own: own.clone(),
        gauges: own.gauges.into_iter().chain(own.endplate_gauge.filter(|_| internal)).collect(),
        movers_m: Vec::new(),
        series: Vec::new(),
        weights,
        dwell_s: planner.seconds(&settings.dwell, 0.5, 0.05..=60.0)?,
    };
    for (index, table) in settings.poses.get_ref().iter().enumerate() {
        let pose = Pose { position_m: [table.x.si(), table.y.si()], angle_rad: table.angle.si() };
        let refuse = |reason| {
            planner.refuse(
                settings.poses.span(),
                &format!("pose {} is refused, {reason}", index + 1),
                "move it, or lower the loads",
            )
        };
        forces.add_pose(planner, pose, &ways).or_else(refuse)?;
    }
    if forces.series.is_empty() {
        return planner.refuse(settings.poses.span(), "there are no poses", "list some");
    }
    Ok(Box::new(forces))
}

impl Forces {
    /// Checks that the gauges and the movers can bear every series in this pose.
    fn add_pose(
        &mut self,
        planner: &Planner<'_>,
        pose: Pose,
        ways: &[(Way, Vec<f64>)],
    ) -> Result<(), String> {
        let (rig, planar) = (planner.rig, &self.own.planar);
        let movers_m = planar.movers_m(pose).map_err(text)?.to_vec();
        machine::check_poses(rig, &self.own.axes, std::slice::from_ref(&movers_m))?;
        for (way, loads) in ways {
            let (largest, mut load) = (
                loads[loads.len() - 1],
                Load { force_n: [0.0; 2], moment_nm: 0.0, internal_n: 0.0 },
            );
            match way {
                Way::AlongX => load.force_n[0] = largest,
                Way::AlongY => load.force_n[1] = largest,
                Way::Moment => load.moment_nm = largest,
                Way::OnMover => {
                    let unit = planar.hold(pose, Load { internal_n: 1.0, ..load }).map_err(text)?;
                    load.internal_n = -largest / unit.thrusts_n[FREE_MOVER];
                }
            }
            let held = planar.hold(pose, load).map_err(text)?;
            for rod in 0..4 {
                let (gauge, axis) =
                    (&rig.gauges[self.own.gauges[rod]], &rig.axes[self.own.axes[rod]]);
                let thrust_n = axis.motor.map_or(f64::INFINITY, |motor| {
                    motor.torque_constant * axis.continuous_current_a
                });
                for (name, needed_n, most_n) in [
                    (&gauge.name, held.rods_n[rod], gauge.capacity_n),
                    (&axis.name, held.thrusts_n[rod], thrust_n),
                ] {
                    if needed_n.abs() > most_n {
                        return Err(format!(
                            "`{name}` would bear {:.2} N, and is rated for {most_n:.2} N",
                            needed_n.abs()
                        ));
                    }
                }
            }
            self.series.push(Series { pose: self.movers_m.len(), way: *way, loads: loads.clone() });
        }
        self.movers_m.push(movers_m);
        Ok(())
    }
}

impl Procedure for Forces {
    fn measurands(&self) -> Vec<Measurand> {
        self.measurable()
    }

    fn outline(&self) -> Outline {
        let loads: usize = self.series.iter().map(|series| series.loads.len() + 1).sum();
        let duration_s = loads as f64 * (self.dwell_s + TYPICAL_SETTLING_S);
        Outline {
            axes: self.own.axes.to_vec(),
            gauges: self.gauges.clone(),
            needs_hands: true,
            weights: self.weights.clone(),
            ..Outline::lasting(duration_s)
        }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        self.gauges.iter().try_for_each(|gauge| context.require_calibration(*gauge))?;
        self.take_series(bench)
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        self.judge(context, traces, step)
    }
}
