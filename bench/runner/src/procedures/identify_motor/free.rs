//! Open-loop waveforms on a shaft that is free to turn, and the two-voltage solution.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Input, Motion, Recording, SteadyState, Tolerances, two_voltage};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::BridgeLosses;
use twinbench_protocol::{MAX_SEGMENTS, Segment};
use twinbench_results::{Step, Table, significant};

use crate::assess::motor::bridge::of_winding;
use crate::assess::{Measurand, counted, measure};
use crate::drive::bench::{Bench, Halt, length_s, ramp};

pub const MOST_VOLTAGES: usize = MAX_SEGMENTS - 1;
pub const TWO_VOLTAGE: [Measurand; 4] = [
    ("two_voltage_resistance", "ohm"),
    ("two_voltage_torque_constant", "N*m/A"),
    ("two_voltage_viscous_friction", "N*m*s/rad"),
    ("two_voltage_coulomb_friction", "N*m"),
];
/// The wait before each drive, which shows the current sensor's zero.
const WAIT_TICKS: u32 = 100;
/// The inrush is many times the running current, so it takes this long to die away beside it.
const STEADY_TIME_CONSTANTS: f64 = 12.0;
const TYPICAL_STOP_S: f64 = 0.25;
const CHIRP_HZ: [f32; 2] = [0.5, 50.0];
/// The full voltage may turn a free shaft this much faster than paths are allowed to.
const SPEED_MARGIN: f64 = 2.0;

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Waveform {
    Step,
    Staircase,
    Ramp,
    Chirp,
}

/// What the steady states have in them beside the winding.
#[derive(Clone, Copy)]
pub struct Losses<'a> {
    pub bridge: &'a BridgeLosses,
    /// As the fit found it.
    pub drop_v: &'a Estimate,
    /// The largest error that the ripple gives the current at no duty. It falls to none at `supply_v`.
    pub ripple_a: f64,
    pub supply_v: f64,
}

pub struct Free {
    pub waveform: Waveform,
    pub voltages_v: Vec<f64>,
    pub ticks: u32,
    pub repeats: usize,
}

impl Free {
    /// Each different drive, with its name.
    fn drives(&self) -> Vec<(String, Vec<Segment>)> {
        let wait = ramp([0.0; 2], WAIT_TICKS);
        if self.waveform == Waveform::Staircase {
            let stairs = self.voltages_v.iter().map(|volts| ramp([*volts; 2], self.ticks));
            return vec![("staircase".to_owned(), [wait].into_iter().chain(stairs).collect())];
        }
        let drive = |&volts: &f64| match self.waveform {
            Waveform::Ramp => ramp([0.0, volts], self.ticks),
            // About a level that keeps the shaft turning one way.
            Waveform::Chirp => Segment {
                sine_v: 0.3 * volts as f32,
                sweep_hz: CHIRP_HZ,
                ..ramp([0.7 * volts; 2], self.ticks)
            },
            _ => ramp([volts; 2], self.ticks),
        };
        self.voltages_v
            .iter()
            .map(|volts| (format!("{} V", significant(*volts, 4)), vec![wait, drive(volts)]))
            .collect()
    }

    /// Such as "repeat 3 of 24 V". Parts count from 1, through each drive's repeats.
    pub fn name_part(&self, part: usize) -> String {
        let drive = self.drives().into_iter().nth((part - 1) / self.repeats);
        let drive = drive.map(|(name, _)| name).unwrap_or_default();
        format!("repeat {} of {drive}", (part - 1) % self.repeats + 1)
    }

    pub fn parts(&self) -> usize {
        self.drives().len() * self.repeats
    }

    pub fn has_two_voltages(&self) -> bool {
        self.waveform == Waveform::Step
            && self.voltages_v.iter().any(|volts| volts.abs() != self.voltages_v[0].abs())
    }

    pub fn duration_s(&self) -> f64 {
        let once_s: f64 =
            self.drives().iter().map(|(_, segments)| length_s(segments) + TYPICAL_STOP_S).sum();
        self.repeats as f64 * once_s
    }

    pub fn acquire(&self, bench: &mut Bench<'_, '_>, axis: usize) -> Result<(), Halt> {
        bench.come_to_rest(axis)?;
        bench.prove(axis)?;
        let most_speed = SPEED_MARGIN * bench.rig.axes[axis].max_speed;
        let drives = self.drives();
        // In turns, since a change in the motor between two voltages would pass for its curve.
        for repeat in 0..self.repeats {
            for (index, (_, segments)) in drives.iter().enumerate() {
                bench.come_to_rest(axis)?;
                let part = index * self.repeats + repeat + 1;
                let segments = bench.without_overshoot(axis, segments);
                bench.in_part(part, |bench| {
                    bench.excite(axis, &segments, most_speed * length_s(&segments))
                })?;
                bench.recheck(axis)?;
            }
        }
        bench.come_to_rest(axis)
    }

    /// Adds the two-voltage solution. Returns the recordings worth plotting, with their labels.
    pub fn assess(
        &self,
        parts: &[(usize, Range<usize>)],
        recordings: &[Recording<'_>],
        (tolerances, losses): (&Tolerances, Losses<'_>),
        time_constant_s: Option<f64>,
        step: &mut Step,
    ) -> Vec<(usize, String)> {
        let drives = self.drives();
        let of_drive = |drive: usize| {
            (0..parts.len()).filter(move |index| (parts[*index].0 - 1) / self.repeats == drive)
        };
        let names: Vec<_> = drives.iter().map(|(name, _)| name.as_str()).collect();
        step.notes.push(format!(
            "Driven {} for {} s at each of: {}. The verdict rests on a fit of every whole transient.",
            counted(self.repeats, "time"),
            f64::from(self.ticks) / 1e3,
            names.join(", ")
        ));
        let steady_after_s = STEADY_TIME_CONSTANTS * time_constant_s.unwrap_or(f64::NAN);
        if self.has_two_voltages() && losses.drop_v.value().is_some_and(|volts| volts != 0.0) {
            let note = "two steady states cannot tell the voltage drop from the resistance; use the fit's figures";
            measure(step, TWO_VOLTAGE, [&Estimate::undetermined(note); 4]);
        } else if self.has_two_voltages() && steady_after_s > f64::from(self.ticks) / 2e3 {
            let note = format!(
                "the speed is not steady; lengthen `duration` to {} s",
                significant(2.2 * steady_after_s, 2)
            );
            measure(step, TWO_VOLTAGE, [&Estimate::undetermined(note); 4]);
        } else if self.has_two_voltages() && time_constant_s.is_some() {
            let steady = |drive| steady_state(of_drive(drive).map(|index| &recordings[index]));
            let mut states: Vec<_> = (0..drives.len()).map(steady).collect();
            let size_v = |state: &SteadyState| state.voltage_v.value().unwrap_or(0.0).abs();
            for state in &mut states {
                let most_a = losses.ripple_a * (1.0 - size_v(state) / losses.supply_v).max(0.0);
                state.current_a = state.current_a.clone().with(Contribution::normal(
                    "ripple",
                    most_a / 3_f64.sqrt(),
                    f64::INFINITY,
                ));
            }
            states.sort_by(|a, b| size_v(a).total_cmp(&size_v(b)));
            solve(&states, tolerances, losses.bridge, step);
        }
        let first =
            |(drive, (name, _)): (usize, (String, _))| Some((of_drive(drive).next()?, name));
        drives.into_iter().enumerate().filter_map(first).collect()
    }
}

/// The means over the second half of each repeat. A single repeat is split, to show its scatter.
fn steady_state<'a>(repeats: impl Iterator<Item = &'a Recording<'a>> + Clone) -> SteadyState {
    let pieces = if repeats.clone().count() == 1 { 8 } else { 1 };
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let mut means = [const { Vec::new() }; 3];
    for recording in repeats {
        let (Input::Voltage(volts), Motion::Position(angles), Some(amps)) =
            (recording.input, recording.motion, recording.current_a)
        else {
            continue;
        };
        let (time_s, start) =
            (recording.time_s, volts.iter().position(|volts| *volts != 0.0).unwrap_or(0));
        let zero_a = if start > 0 { mean(&amps[..start]) } else { 0.0 };
        let (middle, last) = ((start + volts.len()) / 2, volts.len() - 1);
        for piece in 0..pieces {
            let [from, to] =
                [piece, piece + 1].map(|end| middle + last.saturating_sub(middle) * end / pieces);
            means[0].push(mean(&volts[from..to]));
            means[1].push((angles[to] - angles[from]) / (time_s[to] - time_s[from]));
            means[2].push(mean(&amps[from..to]) - zero_a);
        }
    }
    let [voltage_v, speed_rad_s, current_a] = means.map(|values| Estimate::mean_of(&values));
    SteadyState { voltage_v, speed_rad_s, current_a }
}

fn solve(states: &[SteadyState], tolerances: &Tolerances, bridge: &BridgeLosses, step: &mut Step) {
    match two_voltage(&states[0], &states[states.len() - 1], tolerances) {
        Ok(found) => {
            let values = [
                &of_winding(&found.resistance, bridge),
                &found.torque_constant,
                &found.viscous_friction,
                &found.coulomb_friction,
            ];
            measure(step, TWO_VOLTAGE, values);
        }
        Err(error) => measure(step, TWO_VOLTAGE, [&Estimate::undetermined(error.to_string()); 4]),
    }
    step.notes.push("The two-voltage solution uses only the steady states, so small errors in them move it far.".to_owned());
    let cell = |estimate: &Estimate| {
        estimate.value().map_or("–".to_owned(), |value| significant(value, 5))
    };
    let rows = states
        .iter()
        .map(|state| [&state.voltage_v, &state.speed_rad_s, &state.current_a].map(cell).to_vec());
    step.tables.push(Table::new(
        "Steady states",
        &["voltage (V)", "speed (rad/s)", "current (A)"],
        rows,
    ));
}
