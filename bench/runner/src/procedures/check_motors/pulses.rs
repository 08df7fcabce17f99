//! Short pulses on the held axes, which show each winding's resistance.
//!
//! Rocking draws so little current that R·i is less than the drop of the brushes and the bridge.

use twinbench_protocol::Segment;

use crate::drive::bench::{Bench, Halt, ramp};

pub const BURST_S: f64 = 0.3;
const PULSE_TICKS: u32 = 10;
/// These leave neither a speed nor a displacement behind. Two sizes tell the resistance from a drop.
const SHARES: [f64; 8] = [1.0, -1.0, -1.0, 1.0, -0.5, 0.5, 0.5, -0.5];
const ROUNDS: usize = 3;
const MOST_NUDGES: f64 = 2.0;
/// A pulse that lasted would push its servo aside by this share of the room that it has.
const ROOM_SHARE: f64 = 0.4;

/// `held_at` is where each of `axes` stands.
pub fn burst(bench: &mut Bench<'_, '_>, axes: &[usize], held_at: &[f64]) -> Result<(), Halt> {
    let waveform = |(&axis, at): (&usize, &f64)| {
        let own = &bench.rig.axes[axis];
        let to_end = own.travel.map_or(f64::INFINITY, |[low, high]| (at - low).min(high - at));
        let room_v =
            f64::from(bench.wiring.axes[axis].gains.kp) * own.max_following_error.min(to_end);
        let volts = (MOST_NUDGES * own.nudge_v).min(ROOM_SHARE * room_v).min(own.max_voltage_v);
        SHARES.map(|share| ramp([share * volts; 2], PULSE_TICKS))
    };
    let each: Vec<[Segment; SHARES.len()]> = axes.iter().zip(held_at).map(waveform).collect();
    let waveforms = Vec::from_iter(axes.iter().copied().zip(each.iter().map(|it| &it[..])));
    let bound =
        axes.iter().map(|axis| 2.0 * bench.rig.axes[*axis].max_following_error).fold(0.0, f64::max);
    (0..ROUNDS).try_for_each(|_| bench.excite_together(&waveforms, bound, |_| Ok(())))
}
