//! First gains for an axis with ends, which cannot home or sweep without any.
//!
//! The operator sets it in mid-travel. Open-loop pulses then push it to and fro, each towards the
//! middle, and grow until they use a part of the travel. The controller's limits hold throughout.

use twinbench_files::rig::Axis;
use twinbench_results::Step;

use crate::drive::bench::{Bench, Halt, ramp};

/// The default voltages, as multiples of the nudge's.
const NUDGE_TIMES: [f64; 2] = [1.5, 3.0];
/// The most that a pulse may draw, as a share of the peak current, judged by the nudge.
const CURRENT_SHARE: f64 = 0.6;
/// The share of the travel that a pulse may cover.
const STROKE_SHARE: f64 = 0.35;
const TICKS: [u32; 2] = [10, 1000];
/// A stroke grows at most with the square of its pulse.
const GROWTH: f64 = 1.5;
/// A pulse this long moves any axis that its nudge moves.
const SURE_TICKS: u32 = 250;
const WAIT_TICKS: u32 = 50;
const TYPICAL_PULSE_S: f64 = 0.6;
const TYPICAL_TRIES: usize = 16;

pub struct Shuttle {
    voltages_v: Vec<f64>,
    span: f64,
    repeats: usize,
}

impl Shuttle {
    pub fn new(axis: &Axis, given_v: Option<&[f64]>, repeats: usize) -> Self {
        let default_v = NUDGE_TIMES.map(|times| (times * axis.nudge_v).min(axis.max_voltage_v));
        Self {
            voltages_v: given_v.unwrap_or(&default_v).iter().map(|volts| volts.abs()).collect(),
            span: axis.travel.map_or(0.0, |[low, high]| high - low),
            repeats,
        }
    }

    pub fn duration_s(&self) -> f64 {
        (self.voltages_v.len() * (TYPICAL_TRIES + 2 * self.repeats)) as f64 * TYPICAL_PULSE_S
    }

    pub fn acquire(&self, bench: &mut Bench<'_, '_>, axis: usize) -> Result<(), Halt> {
        let middle = bench.centre_by_hand(axis)?;
        bench.place(axis, middle)?;
        bench.prove(axis)?;
        let most_v = CURRENT_SHARE * bench.rig.axes[axis].peak_current_a * bench.nudged_ohm(axis);
        // Returns its stroke. Part 0 is not recorded.
        let pulse = |bench: &mut Bench<'_, '_>, volts: f64, ticks: u32, part: usize| {
            let from = bench.positions(&[axis])?[0];
            let segments =
                [ramp([0.0; 2], WAIT_TICKS), ramp([volts.copysign(middle - from); 2], ticks)];
            bench.in_part(part, |bench| bench.excite(axis, &segments, self.span / 2.0))?;
            bench.rests_soon(axis)?;
            let stroke = (bench.positions(&[axis])?[0] - from).abs();
            // The first pulses may be too short to move it.
            if ticks >= SURE_TICKS && stroke <= bench.rig.axes[axis].per_count.abs() {
                bench.nudge(axis)?;
            }
            Ok::<_, Halt>(stroke)
        };
        let mut pulses = Vec::new();
        for volts in self.voltages_v.iter().map(|volts| volts.min(most_v)) {
            let [mut ticks, most_ticks] = TICKS;
            loop {
                // One each way, since a weight helps in one of them.
                let stroke = pulse(bench, volts, ticks, 0)?.max(pulse(bench, volts, ticks, 0)?);
                let growth = (STROKE_SHARE * self.span / stroke).sqrt().min(GROWTH);
                ticks = ((f64::from(ticks) * growth) as u32).clamp(1, most_ticks);
                if growth < GROWTH || ticks == most_ticks {
                    break;
                }
            }
            pulses.push((volts, ticks));
        }
        // In turns, since a change in friction between two voltages would pass for viscous friction.
        for repeat in 0..self.repeats {
            for (index, &(volts, ticks)) in pulses.iter().enumerate() {
                let first_part = 2 * (index * self.repeats + repeat) + 1;
                for part in [first_part, first_part + 1] {
                    pulse(bench, volts, ticks, part)?;
                }
            }
        }
        // A wire that broke meanwhile would pass for a stiff axis.
        bench.nudge(axis).map(drop)
    }

    /// Returns the recordings worth plotting, with their labels.
    pub fn describe(&self, step: &mut Step) -> Vec<(usize, String)> {
        step.notes.push("The axis has no gains yet, so it was pulsed to and fro about the middle of its travel. These figures are for first gains: with those in the rig file, this step sweeps the whole travel.".to_owned());
        let firsts = (0..self.voltages_v.len()).map(|index| 2 * self.repeats * index);
        firsts.map(|first| (first, format!("pulse {}", first + 1))).collect()
    }
}
