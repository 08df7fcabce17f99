//! Timed positions of some axes, and the checks that they pass before anything moves.

use twinbench_files::rig::Rig;
use twinbench_mechanics::path::{Path, QUINTIC_PEAK_SPEED};
use twinbench_protocol::{Knot, KnotPoint, Set};

use crate::machine::{self, Goal, Machine, Route};

const KNOT_TICKS: u16 = 20;
pub const KNOT_S: f64 = KNOT_TICKS as f64 / 1e3;
/// Half the span over which a knot's speed is taken.
const NUDGE_S: f64 = 1e-4;
/// The shares of the speed limits that are used between tests, and in a test of speed.
pub const CRUISE: f64 = 0.5;
pub const FULL_SPEED: f64 = 0.99;
/// A speed below this share of the limit is a solver's rounding, and must not switch friction on.
const STILL_SHARE: f64 = 1e-4;
/// Below this least singular value, a chain's joints move a thousand times as far as its tool.
pub const PASSING_MARGIN: f64 = 1e-3;
const FAR_FROM_SINGULAR: f64 = 100.0 * PASSING_MARGIN;
pub const SHORTEST_MOVE_S: f64 = 0.3;
/// Only absurdly low speed limits make a move longer, and then the check refuses it.
pub const LONGEST_MOVE_S: f64 = 600.0;

/// Knots every 20 ms from the start. Each holds a value for each axis.
#[derive(Clone, Debug)]
pub struct Trajectory {
    pub axes: Vec<usize>,
    pub positions: Vec<Vec<f64>>,
    pub speeds: Vec<Vec<f64>>,
    accelerations: Vec<Vec<f64>>,
    /// What the mechanism puts on each motor.
    loads: Vec<Vec<f64>>,
}

/// Why a trajectory is refused, in a sentence with its figures.
pub enum Refusal {
    /// A speed, a voltage or a peak current is too high, and a slower move may do.
    TooFast(String),
    /// The RMS current is too high.
    TooHeavy(String),
    /// The mechanism cannot stand or pass there.
    Impossible(String),
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Impossible(reason)
    }
}

impl From<Refusal> for String {
    fn from(refusal: Refusal) -> Self {
        let (Refusal::TooFast(reason) | Refusal::TooHeavy(reason) | Refusal::Impossible(reason)) =
            refusal;
        reason
    }
}

/// For each knot: just before it, at it and just after it.
fn sampling_times_s(duration_s: f64) -> impl Iterator<Item = f64> {
    let knots = (duration_s / KNOT_S - 1e-9).ceil().max(1.0) as u32;
    (0..=knots)
        .flat_map(|knot| [-NUDGE_S, 0.0, NUDGE_S].map(|shift_s| f64::from(knot) * KNOT_S + shift_s))
}

fn rates(from: &[f64], to: &[f64], span_s: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| (to - from) / span_s).collect()
}

impl Trajectory {
    fn from_samples(rig: &Rig, axes: &[usize], samples: &[Vec<f64>]) -> Self {
        let (triples, _) = samples.as_chunks::<3>();
        let last = triples.len() - 1;
        let positions: Vec<_> = triples.iter().map(|[_, at, _]| at.clone()).collect();
        let mut speeds: Vec<_> =
            triples.iter().map(|[before, _, after]| rates(before, after, 2.0 * NUDGE_S)).collect();
        speeds[last].fill(0.0);
        for (speed, axis) in speeds.iter_mut().flat_map(|speeds| speeds.iter_mut().zip(axes)) {
            if speed.abs() < STILL_SHARE * rig.axes[*axis].max_speed {
                *speed = 0.0;
            }
        }
        let mut accelerations: Vec<_> = (0..=last)
            .map(|knot| {
                rates(&speeds[knot.saturating_sub(1)], &speeds[last.min(knot + 1)], 2.0 * KNOT_S)
            })
            .collect();
        accelerations[last].fill(0.0);
        let loads = (0..=last).map(|knot| {
            machine::loads(rig, axes, [&positions[knot], &speeds[knot], &accelerations[knot]])
        });
        Self { axes: axes.to_vec(), loads: loads.collect(), positions, speeds, accelerations }
    }

    /// From the positions at each time.
    pub fn new(
        rig: &Rig,
        axes: &[usize],
        duration_s: f64,
        positions: impl Fn(f64) -> Vec<f64>,
    ) -> Self {
        Self::from_samples(
            rig,
            axes,
            &sampling_times_s(duration_s).map(positions).collect::<Vec<_>>(),
        )
    }

    /// The mechanism's tool along a path.
    pub fn along(
        rig: &Rig,
        path: &Path,
        orientation_rad: Option<[f64; 3]>,
    ) -> Result<Self, String> {
        let goals: Vec<_> = sampling_times_s(path.duration_s())
            .map(|time_s| Goal { point_m: path.at(time_s), orientation_rad })
            .collect();
        let mechanism = machine::with_tool(rig)?;
        let trajectory = Self::from_samples(rig, mechanism.axes(), &machine::reach(rig, &goals)?);
        trajectory.check_singularities(mechanism, orientation_rad.is_some()).map(|()| trajectory)
    }

    /// The least time of a quintic move at a share of the speed limits.
    pub fn least_s(rig: &Rig, axes: &[usize], [from, to]: [&[f64]; 2], share: f64) -> f64 {
        let time_s = |(axis, (from, to)): (&usize, (&f64, &f64))| {
            QUINTIC_PEAK_SPEED * (to - from).abs() / (share * rig.axes[*axis].max_speed)
        };
        axes.iter()
            .zip(from.iter().zip(to))
            .map(time_s)
            .fold(SHORTEST_MOVE_S, f64::max)
            .min(LONGEST_MOVE_S)
    }

    /// A move from rest to rest that the mechanism can make, at a share of the speed limits.
    pub fn between(
        rig: &Rig,
        axes: &[usize],
        ends: [&[f64]; 2],
        share: f64,
    ) -> Result<Self, String> {
        let straight_s = Self::least_s(rig, axes, ends, share);
        let route = match machine::made_of(rig, axes) {
            Some(machine) => machine.route(rig, ends, straight_s, share)?,
            None => Route::straight(ends, straight_s),
        };
        let samples = sampling_times_s(route.duration_s).map(route.at);
        Ok(Self::from_samples(rig, axes, &samples.collect::<Result<Vec<_>, _>>()?))
    }

    pub fn start(&self) -> &[f64] {
        &self.positions[0]
    }

    pub fn duration_s(&self) -> f64 {
        (self.positions.len() - 1) as f64 * KNOT_S
    }

    /// The positions at any time, by the cubics that the controller uses.
    pub fn at(&self, time_s: f64) -> Vec<f64> {
        let knots = (time_s / KNOT_S).clamp(0.0, (self.positions.len() - 1) as f64);
        let from = (knots as usize).min(self.positions.len() - 2);
        let t = knots - from as f64;
        let cubic = |place: usize| {
            let [start, end] = [from, from + 1].map(|knot| self.speeds[knot][place] * KNOT_S);
            let change = self.positions[from + 1][place] - self.positions[from][place];
            self.positions[from][place]
                + t * (start
                    + t * (3.0 * change - 2.0 * start - end + t * (start + end - 2.0 * change)))
        };
        (0..self.axes.len()).map(cubic).collect()
    }

    /// The current that the nominal motor of one axis needs at each knot.
    pub fn currents_a(&self, rig: &Rig, place: usize) -> Option<Vec<f64>> {
        let motor = rig.axes[self.axes[place]].motor?;
        let at = |knot: usize| {
            motor.current_a(
                self.loads[knot][place],
                self.speeds[knot][place],
                self.accelerations[knot][place],
            )
        };
        Some((0..self.positions.len()).map(at).collect())
    }

    pub fn check_singularities(
        &self,
        machine: &dyn Machine,
        with_rotation: bool,
    ) -> Result<(), String> {
        let measure_at = |time_s: f64| {
            machine.passing_measure(&self.at(time_s), with_rotation).unwrap_or(f64::INFINITY)
        };
        let measures: Vec<_> =
            (0..self.positions.len()).map(|knot| measure_at(knot as f64 * KNOT_S)).collect();
        for (knot, at_knot) in measures.iter().enumerate() {
            let mut neighbours = measures.iter().skip(knot.saturating_sub(1)).take(3);
            if *at_knot > FAR_FROM_SINGULAR || neighbours.any(|measure| measure < at_knot) {
                continue;
            }
            // A singularity is a sharp dip, which the knots on either side can straddle.
            let (time_s, measure) = (-20..=20)
                .map(|tick| (knot as f64 + f64::from(tick) / 20.0).max(0.0) * KNOT_S)
                .map(|time_s| (time_s, measure_at(time_s)))
                .fold(
                    (0.0, f64::INFINITY),
                    |least, next| if next.1 < least.1 { next } else { least },
                );
            if measure < PASSING_MARGIN {
                return Err(format!(
                    "after {time_s:.2} s it passes a singularity: the measure is {measure:.1e}, and {PASSING_MARGIN} is the least"
                ));
            }
        }
        Ok(())
    }

    /// Checks that a mechanism which starts from its parking marks has a way to `to`.
    pub fn check_approach(rig: &Rig, axes: &[usize], to: &[f64]) -> Result<(), String> {
        let parked: Option<Vec<f64>> = axes.iter().map(|axis| rig.axes[*axis].parked).collect();
        parked
            .map_or(Ok(()), |from| Self::between(rig, axes, [&from, to], CRUISE).map(drop))
            .map_err(|reason| format!("on the way from where it is parked, {reason}"))
    }

    /// Checks the travel, the speed, and what the motors can give.
    pub fn check(&self, rig: &Rig) -> Result<(), String> {
        Ok(self.why_not(rig)?)
    }

    /// The same, for a caller that can do something about it.
    pub fn why_not(&self, rig: &Rig) -> Result<(), Refusal> {
        machine::check_poses(rig, &self.axes, &self.positions)?;
        let wiring = rig.homes().find_map(|home| rig.wiring(home).ok());
        let largest =
            |values: &mut dyn Iterator<Item = f64>| values.map(f64::abs).fold(0.0, f64::max);
        for (place, index) in self.axes.iter().enumerate() {
            let axis = &rig.axes[*index];
            let refuse = |kind: fn(String) -> Refusal, needed: String, most: String| {
                Err(kind(format!("`{}` would need {needed}, and its limit is {most}", axis.name)))
            };
            let speeds = || self.speeds.iter().map(|speeds| speeds[place]);
            let between_knots =
                self.positions.windows(2).map(|pair| (pair[1][place] - pair[0][place]) / KNOT_S);
            let fastest = largest(&mut speeds().chain(between_knots));
            if fastest > 10.0 * axis.max_speed.max(largest(&mut speeds())) {
                return Err(
                    format!("`{}` would have to jump to another solution", axis.name).into()
                );
            }
            if fastest > axis.max_speed {
                let [needed, most] =
                    [fastest, axis.max_speed].map(|speed| axis.motion.show(speed) + "/s");
                return refuse(Refusal::TooFast, needed, most);
            }
            let needed_v = if let Some((motor, currents_a)) =
                axis.motor.zip(self.currents_a(rig, place))
            {
                let rms_a = (currents_a.iter().map(|amps| amps * amps).sum::<f64>()
                    / currents_a.len() as f64)
                    .sqrt();
                let peak_a = largest(&mut currents_a.iter().copied());
                for (amps, most_a, unit, kind) in [
                    (peak_a, axis.peak_current_a, "A", Refusal::TooFast as fn(_) -> _),
                    (rms_a, axis.continuous_current_a, "A RMS", Refusal::TooHeavy),
                ] {
                    if amps > most_a {
                        return refuse(
                            kind,
                            format!("{amps:.2} {unit}"),
                            format!("{most_a} {unit}"),
                        );
                    }
                }
                largest(&mut speeds().zip(&currents_a).map(|(speed, amps)| {
                    motor.resistance_ohm * amps + motor.torque_constant * speed
                }))
            } else {
                let gains = wiring.map(|wiring| wiring.axes[*index].gains).unwrap_or_default();
                let [kv, ka, friction_v] = [gains.kv, gains.ka, gains.friction_v].map(f64::from);
                friction_v
                    + largest(
                        &mut speeds()
                            .zip(&self.accelerations)
                            .map(|(speed, rates)| kv * speed + ka * rates[place]),
                    )
            };
            if needed_v > axis.max_voltage_v {
                return refuse(
                    Refusal::TooFast,
                    format!("{needed_v:.1} V"),
                    format!("{} V", axis.max_voltage_v),
                );
            }
        }
        Ok(())
    }

    /// The knots after the start, with each axis moved by its `shifts`.
    pub fn knots<'a>(&'a self, rig: &'a Rig, shifts: &'a [f64]) -> impl Iterator<Item = Knot> + 'a {
        (1..self.positions.len()).map(move |index| {
            let positions: Vec<f64> =
                self.positions[index].iter().zip(shifts).map(|(at, shift)| at + shift).collect();
            knot(rig, &self.axes, KNOT_TICKS, [&positions, &self.speeds[index], &self.loads[index]])
        })
    }
}

/// The controller wants a knot's points in the order of its own axes. A load is fed forward as the
/// voltage that drives its current.
pub fn knot(
    rig: &Rig,
    axes: &[usize],
    ticks: u16,
    [positions, speeds, loads]: [&[f64]; 3],
) -> Knot {
    let set: Set = axes.iter().copied().collect();
    let places = set.iter().filter_map(|axis| axes.iter().position(|own| *own == axis));
    let point = |place: usize| {
        let volts_per_load = rig.axes[axes[place]]
            .motor
            .map_or(0.0, |motor| motor.resistance_ohm / motor.torque_constant);
        KnotPoint {
            position: positions[place] as f32,
            speed: speeds[place] as f32,
            feed_forward_v: (volts_per_load * loads[place]) as f32,
        }
    };
    Knot { ticks, axes: set, points: places.map(point).collect() }
}
