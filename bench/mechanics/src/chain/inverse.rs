//! Inverse kinematics by damped least squares, within the joint limits.
//!
//! Each step is the least joint motion that closes the error, so the answer stays near the seed. A
//! joint that presses on a limit is held there while the others take over.

use core::array::from_fn;
use core::f64::consts::{PI, TAU};

use super::workspace::Random;
use super::{Chain, Error, Joint, Kind, MAX_JOINTS, Pose, stacked};
use crate::check::{finite, not_negative};
use crate::linear::{along, dot, length, peak, solve, sub, times};

/// In metres and radians.
const TOLERANCE: f64 = 1e-9;
/// Longer steps could leap to another branch.
const LONGEST_STEP: f64 = 0.25;
const MOST_STEPS: usize = 300;
const RESTARTS: u32 = 60;
/// The restarts spread out from the seed, and cover the whole travel after this many.
const WIDENING_RESTARTS: f64 = 12.0;

const SOLUTION_STARTS: u32 = 300;
/// No chain has more separate solutions than the general one with six turning joints.
const MOST_SOLUTIONS: usize = 16;
const SAME_SOLUTION: f64 = 1e-3;

type Positions = [f64; MAX_JOINTS];

/// What the tool must reach.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// A point in metres, in any orientation.
    Position([f64; 3]),
    /// A point and an orientation.
    Pose(Pose),
}

impl Target {
    fn error(&self, pose: &Pose) -> [[f64; 3]; 2] {
        match self {
            Self::Position(point_m) => [sub(*point_m, pose.position_m), [0.0; 3]],
            Self::Pose(wanted) => [
                sub(wanted.position_m, pose.position_m),
                pose.rotation.turn_to_rad(&wanted.rotation),
            ],
        }
    }
}

impl Chain {
    /// Sets how readily [`Chain::inverse`] moves each joint: all alike unless set, and not at all if
    /// zero. Top speeds make a good choice, as they spare the slow joints.
    pub fn with_mobility(self, mobility: &[f64]) -> Result<Self, Error> {
        self.check_values("a joint's mobility", mobility)?;
        not_negative("a joint's mobility", mobility)?;
        let most = peak(mobility.iter().copied()).max(f64::MIN_POSITIVE);
        Ok(Self { mobility: mobility.iter().map(|value| value / most).collect(), ..self })
    }

    /// Joint positions within the limits that reach the target to a nanometre and a nanoradian.
    ///
    /// The search starts at `seed`, brought within the limits. If that fails it starts again from
    /// a fixed series of points ever further away, so the same question always gets the same answer.
    pub fn inverse(&self, target: &Target, seed: &[f64]) -> Result<Vec<f64>, Error> {
        self.check_values("a joint position", seed)?;
        let miss = |positions: &Positions| target.error(&self.walk(positions, |_, _, _| {}));
        let seed = self.clamped(from_fn(|joint| seed.get(joint).copied().unwrap_or(0.0)));
        finite("the target", miss(&seed).as_flattened())?;
        let mut random = Random::new(0);
        let mut best = (seed, f64::INFINITY);
        for restart in 0..=RESTARTS {
            let spread = (f64::from(restart) / WIDENING_RESTARTS).min(1.0);
            let mut start = seed;
            for (index, joint) in
                self.joints.iter().enumerate().filter(|(index, _)| self.mobility[*index] > 0.0)
            {
                start[index] += spread * (random.between(joint.limits) - seed[index]);
            }
            let (positions, error) = self.descend(target, self.clamped(start));
            if error <= TOLERANCE {
                return Ok(self.turned_towards(positions, &seed));
            }
            if error < best.1 {
                best = (positions, error);
            }
        }
        let [miss_m, miss_rad] = miss(&best.0).map(length);
        Err(Error::OutOfReach { miss_m, miss_rad, nearest: self.turned_towards(best.0, &seed) })
    }

    /// The distinct solutions, inside the limits or not, from a fixed series of 300 starts.
    ///
    /// It gives `None` if they are endlessly many, as with spare joints or at a singularity.
    pub fn solutions(&self, target: &Target) -> Option<Vec<Vec<f64>>> {
        let mut free = self.clone();
        free.joints.iter_mut().for_each(|joint| joint.limits = [f64::MIN, f64::MAX]);
        let middle = |joint: &Joint| (joint.limits[0] + joint.limits[1]) / 2.0;
        let middles = from_fn(|index| self.joints.get(index).map_or(0.0, middle));
        let (mut random, mut found) = (Random::new(0), Vec::<Vec<f64>>::new());
        for _ in 0..SOLUTION_STARTS {
            let mut start = [0.0; MAX_JOINTS];
            for (start, joint) in start.iter_mut().zip(&self.joints) {
                let turns = joint.kind == Kind::Revolute;
                *start = random.between(if turns { [-PI, PI] } else { joint.limits });
            }
            let (positions, error) = free.descend(target, start);
            let positions = free.turned_towards(positions, &middles);
            let is_known = |known: &Vec<f64>| {
                let mut gaps = known.iter().zip(&positions).map(|(a, b)| a - b);
                gaps.all(|gap| libm::remainder(gap, TAU).abs() < SAME_SOLUTION)
            };
            if error <= TOLERANCE && !found.iter().any(is_known) {
                found.push(positions);
            }
            if found.len() > MOST_SOLUTIONS {
                return None;
            }
        }
        Some(found)
    }

    /// Levenberg–Marquardt. Gives the last positions and the size of their error.
    fn descend(&self, target: &Target, mut positions: Positions) -> (Positions, f64) {
        let assess = |positions: &Positions| {
            let (pose, mut columns) = self.pose_and_columns(positions);
            if matches!(target, Target::Position(_)) {
                columns.iter_mut().for_each(|column| column[3..].fill(0.0));
            }
            (stacked(target.error(&pose)), columns)
        };
        let (mut error, mut columns) = assess(&positions);
        let mut damping = 1e-4;
        for _ in 0..MOST_STEPS {
            if length(error) <= TOLERANCE || damping > 1e6 {
                break;
            }
            let Some(step) = self.step(&positions, &columns, error, damping) else { break };
            let trial = self.clamped(along(positions, step, (LONGEST_STEP / peak(step)).min(1.0)));
            let (trial_error, trial_columns) = assess(&trial);
            if length(trial_error) < length(error) {
                (positions, error, columns) = (trial, trial_error, trial_columns);
                damping = (damping / 4.0).max(1e-14);
            } else {
                damping *= 8.0;
            }
        }
        (positions, length(error))
    }

    /// W·Jᵀ·(J·W·Jᵀ + damping)⁻¹·error, without the joints that would pass a limit they stand at.
    fn step(
        &self,
        positions: &Positions,
        columns: &[[f64; 6]; MAX_JOINTS],
        error: [f64; 6],
        damping: f64,
    ) -> Option<Positions> {
        let mut weights: Positions =
            from_fn(|joint| self.mobility.get(joint).map_or(0.0, |m| m * m));
        loop {
            let entry = |i: usize, j: usize| {
                dot(weights, columns.map(|column| column[i] * column[j]))
                    + if i == j { damping } else { 0.0 }
            };
            let (pull, _) = solve(from_fn(|i| from_fn(|j| entry(i, j))), error)?;
            let unweighted = times(*columns, pull);
            let step: Positions = from_fn(|joint| weights[joint] * unweighted[joint]);
            let presses = |&joint: &usize| {
                let [low, high] = self.joints[joint].limits;
                (positions[joint] <= low && step[joint] < 0.0)
                    || (positions[joint] >= high && step[joint] > 0.0)
            };
            match (0..self.joints.len()).find(presses) {
                Some(joint) => weights[joint] = 0.0,
                None => return Some(step),
            }
        }
    }

    fn clamped(&self, mut positions: Positions) -> Positions {
        for (position, joint) in positions.iter_mut().zip(&self.joints) {
            *position = position.clamp(joint.limits[0], joint.limits[1]);
        }
        positions
    }

    /// Takes out whole turns that lead away from the seed.
    fn turned_towards(&self, positions: Positions, seed: &Positions) -> Vec<f64> {
        let nearest = |(index, joint): (usize, &Joint)| {
            let turned =
                positions[index] + TAU * libm::round((seed[index] - positions[index]) / TAU);
            let allowed = joint.kind == Kind::Revolute
                && (joint.limits[0]..=joint.limits[1]).contains(&turned);
            if allowed { turned } else { positions[index] }
        };
        self.joints.iter().enumerate().map(nearest).collect()
    }
}
