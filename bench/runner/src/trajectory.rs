//! Timed motor angles, and the checks that they pass before anything moves.

use std::f64::consts::TAU;

use twinbench_files::rig::{Mechanism, Rig};
use twinbench_mechanics::arm::{Arm, joints_from_motors, motors_from_joints};
use twinbench_mechanics::path::{Path, QUINTIC_PEAK_SPEED, quintic};
use twinbench_protocol::{Knot, KnotPoint, Set};

const KNOT_TICKS: u16 = 20;
const KNOT_S: f64 = KNOT_TICKS as f64 / 1e3;
/// Half the span over which a knot's speed is taken.
const NUDGE_S: f64 = 1e-4;
/// Moves between tests use this share of the speed limit, and take at least this long.
const CRUISE_SHARE: f64 = 0.5;
const SHORTEST_MOVE_S: f64 = 0.3;

/// The axes that share a mechanism with `axis`, from the base outwards, or that axis alone.
pub fn linked_axes(rig: &Rig, axis: usize) -> Vec<usize> {
    arm(rig)
        .map(|(axes, ..)| axes.to_vec())
        .filter(|axes| axes.contains(&axis))
        .unwrap_or(vec![axis])
}

/// The arm's axes, its lengths and its elbow's range.
pub fn arm(rig: &Rig) -> Option<([usize; 3], Arm, [f64; 2])> {
    match rig.mechanism {
        Some(Mechanism::ParallelogramArm { axes, arm, elbow_rad, .. }) => {
            Some((axes, arm, elbow_rad))
        }
        _ => None,
    }
}

/// The angles of [`linked_axes`] while `axis` is tested alone: the others stand in mid-travel.
pub fn stance(rig: &Rig, axis: usize, angle_rad: f64) -> Vec<f64> {
    let middle =
        |other: usize| rig.axes[other].travel_rad.map_or(0.0, |[low, high]| (low + high) / 2.0);
    linked_axes(rig, axis)
        .into_iter()
        .map(|own| if own == axis { angle_rad } else { middle(own) })
        .collect()
}

fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
        [low.min(value), high.max(value)]
    })
}

/// Checks motor angles against the travel and the elbow. The error says what they need.
pub fn check_poses(rig: &Rig, axes: &[usize], poses_rad: &[Vec<f64>]) -> Result<(), String> {
    let within = |what: &str, [low, high]: [f64; 2], [least, most]: [f64; 2]| {
        if least <= low && high <= most {
            return Ok(());
        }
        let [low, high, least, most] = [low, high, least, most].map(f64::to_degrees);
        Err(format!(
            "{what} would need {low:.1}° to {high:.1}°, and its travel is {least:.1}° to {most:.1}°"
        ))
    };
    for (place, axis) in axes.iter().map(|axis| &rig.axes[*axis]).enumerate() {
        let needed = span(poses_rad.iter().map(|pose| pose[place]));
        axis.travel_rad
            .map_or(Ok(()), |travel| within(&format!("`{}`", axis.name), needed, travel))?;
    }
    match arm(rig) {
        Some((arm_axes, _, elbow_rad)) if arm_axes == axes => {
            within("the elbow", span(poses_rad.iter().map(|pose| pose[2] - pose[1])), elbow_rad)
        }
        _ => Ok(()),
    }
}

/// The arm's motor angles at each point. The turret turns the short way from one to the next.
pub fn reach(rig: &Rig, points_m: &[[f64; 3]]) -> Result<Vec<Vec<f64>>, String> {
    let (axes, arm, _) =
        arm(rig).ok_or("the rig has no mechanism, so it cannot reach for a point")?;
    let mut turret_rad = stance(rig, axes[1], 0.0)[0];
    let solve = |point_m: &[f64; 3]| {
        let [turret, shoulder, forearm] = motors_from_joints(arm.inverse(*point_m).ok()?);
        turret_rad = turret + TAU * ((turret_rad - turret) / TAU).round();
        Some(vec![turret_rad, shoulder, forearm])
    };
    points_m.iter().map(solve).collect::<Option<_>>().ok_or_else(|| {
        let [low, high] = span(points_m.iter().map(|point_m| arm.reach_needed_m(*point_m) * 1e3));
        let [least, most] = arm.reach_m().map(|reach_m| reach_m * 1e3);
        let gives = if high > most { format!("{most:.0} mm") } else { format!("no less than {least:.0} mm") };
        format!("out of reach: it needs {low:.0} to {high:.0} mm from the shoulder, and the links give {gives}")
    })
}

/// Where the arm's tool is at these motor angles.
pub fn tool_m(arm: &Arm, motors_rad: [f64; 3]) -> [f64; 3] {
    arm.forward(joints_from_motors(motors_rad))
}

/// Angles and speeds of some axes, every 20 ms from the start.
#[derive(Clone, Debug)]
pub struct Trajectory {
    pub axes: Vec<usize>,
    angles_rad: Vec<Vec<f64>>,
    speeds_rad_s: Vec<Vec<f64>>,
}

/// For each knot: just before it, at it and just after it.
fn sampling_times_s(duration_s: f64) -> impl Iterator<Item = f64> {
    let knots = (duration_s / KNOT_S - 1e-9).ceil().max(1.0) as u32;
    (0..=knots)
        .flat_map(|knot| [-NUDGE_S, 0.0, NUDGE_S].map(|shift_s| f64::from(knot) * KNOT_S + shift_s))
}

impl Trajectory {
    fn from_samples(axes: &[usize], samples: &[Vec<f64>]) -> Self {
        let speeds = |[before, _, after]: &[Vec<f64>; 3]| {
            before.iter().zip(after).map(|(from, to)| (to - from) / (2.0 * NUDGE_S)).collect()
        };
        let (triples, _) = samples.as_chunks::<3>();
        let mut speeds_rad_s: Vec<Vec<f64>> = triples.iter().map(speeds).collect();
        speeds_rad_s.last_mut().into_iter().for_each(|last| last.fill(0.0));
        let angles_rad = triples.iter().map(|[_, at, _]| at.clone()).collect();
        Self { axes: axes.to_vec(), angles_rad, speeds_rad_s }
    }

    /// From the angles at each time.
    pub fn new(axes: &[usize], duration_s: f64, angles_rad: impl Fn(f64) -> Vec<f64>) -> Self {
        Self::from_samples(axes, &sampling_times_s(duration_s).map(angles_rad).collect::<Vec<_>>())
    }

    /// The arm's tool along a path.
    pub fn along(rig: &Rig, path: &Path) -> Result<Self, String> {
        let points_m: Vec<_> =
            sampling_times_s(path.duration_s()).map(|time_s| path.at(time_s)).collect();
        let samples = reach(rig, &points_m)?;
        Ok(Self::from_samples(&arm(rig).map_or([0; 3], |(axes, ..)| axes), &samples))
    }

    /// How long [`Trajectory::between`] takes.
    pub fn cruise_s(rig: &Rig, axes: &[usize], from_rad: &[f64], to_rad: &[f64]) -> f64 {
        let time_s = |(axis, (from, to)): (&usize, (&f64, &f64))| {
            QUINTIC_PEAK_SPEED * (to - from).abs()
                / (CRUISE_SHARE * rig.axes[*axis].max_speed_rad_s)
        };
        axes.iter().zip(from_rad.iter().zip(to_rad)).map(time_s).fold(SHORTEST_MOVE_S, f64::max)
    }

    /// A quintic move. All limits are convex in the motor angles, so it is safe if its ends are.
    pub fn between(rig: &Rig, axes: &[usize], from_rad: &[f64], to_rad: &[f64]) -> Self {
        let duration_s = Self::cruise_s(rig, axes, from_rad, to_rad);
        Self::new(axes, duration_s, |time_s| {
            let done = quintic(time_s / duration_s);
            from_rad.iter().zip(to_rad).map(|(from, to)| from + (to - from) * done).collect()
        })
    }

    pub fn start_rad(&self) -> &[f64] {
        &self.angles_rad[0]
    }

    pub fn duration_s(&self) -> f64 {
        (self.angles_rad.len() - 1) as f64 * KNOT_S
    }

    /// Checks the travel, the speed, and the voltage that the feed-forward gains expect.
    pub fn check(&self, rig: &Rig) -> Result<(), String> {
        check_poses(rig, &self.axes, &self.angles_rad)?;
        let wiring = rig.homes().find_map(|home| rig.wiring(home).ok());
        for (place, index) in self.axes.iter().enumerate() {
            let axis = &rig.axes[*index];
            let rates = |values: &[Vec<f64>]| -> Vec<f64> {
                values.windows(2).map(|pair| (pair[1][place] - pair[0][place]) / KNOT_S).collect()
            };
            let (speeds, accelerations) = (rates(&self.angles_rad), rates(&self.speeds_rad_s));
            let at_knots = self.speeds_rad_s.iter().map(|speeds| speeds[place]);
            let fastest = speeds.iter().copied().chain(at_knots).map(f64::abs).fold(0.0, f64::max);
            if fastest > axis.max_speed_rad_s {
                let [needed, most] = [fastest, axis.max_speed_rad_s].map(f64::to_degrees);
                return Err(format!(
                    "`{}` would need {needed:.0}°/s, and its limit is {most:.0}°/s",
                    axis.name
                ));
            }
            let gains = wiring.map(|wiring| wiring.axes[*index].gains).unwrap_or_default();
            let volts = |(speed, acceleration): (&f64, &f64)| {
                (f64::from(gains.kv) * speed + f64::from(gains.ka) * acceleration).abs()
                    + f64::from(gains.friction_v)
            };
            let needed_v = speeds.iter().zip(&accelerations).map(volts).fold(0.0, f64::max);
            if needed_v > axis.max_voltage_v {
                return Err(format!(
                    "`{}` would need {needed_v:.1} V, and its limit is {} V",
                    axis.name, axis.max_voltage_v
                ));
            }
        }
        Ok(())
    }

    /// The knots after the start.
    pub fn knots(&self) -> impl Iterator<Item = Knot> {
        let knots = self.angles_rad.iter().zip(&self.speeds_rad_s).skip(1);
        knots.map(|(angles, speeds)| knot(&self.axes, KNOT_TICKS, angles, speeds))
    }
}

/// The controller wants a knot's points in the order of its own axes.
pub fn knot(axes: &[usize], ticks: u16, angles_rad: &[f64], speeds_rad_s: &[f64]) -> Knot {
    let set: Set = axes.iter().copied().collect();
    let places = set.iter().filter_map(|axis| axes.iter().position(|own| *own == axis));
    let point = |place: usize| KnotPoint {
        position: angles_rad[place] as f32,
        speed: speeds_rad_s[place] as f32,
        feed_forward_v: 0.0,
    };
    Knot { ticks, axes: set, points: places.map(point).collect() }
}
