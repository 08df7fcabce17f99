//! Refuses numbers that would switch a safety check off, such as NaN or an infinite limit.

use twinbench_protocol::config::{AxisConfig, BenchConfig, CurrentConfig, Gains, SupplyConfig};
use twinbench_protocol::{Knot, PickSettings, Refusal, Segment};

/// Ten minutes.
const MAX_SEGMENT_TICKS: u32 = 600_000;
/// Half the tick rate.
const MAX_SWEEP_HZ: f32 = 500.0;
/// Far above any real figure, and low enough that no product of two overflows.
const MAX_SIZE: f32 = 1e9;

fn finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() <= MAX_SIZE)
}

fn positive(values: &[f32]) -> bool {
    values.iter().all(|value| (1.0 / (MAX_SIZE * MAX_SIZE)..=MAX_SIZE).contains(value))
}

fn require(sound: bool) -> Result<(), Refusal> {
    if sound { Ok(()) } else { Err(Refusal::BadValue) }
}

pub fn bench(config: &BenchConfig) -> Result<(), Refusal> {
    require(positive(&[config.min_supply_v]))?;
    voltage_sensor(&config.supply)
}

pub fn voltage_sensor(config: &SupplyConfig) -> Result<(), Refusal> {
    match *config {
        SupplyConfig::Assumed { volts: scale } | SupplyConfig::Analog { divider: scale, .. } => {
            require(positive(&[scale]))
        }
        _ => Ok(()),
    }
}

pub fn axis(config: &AxisConfig) -> Result<(), Refusal> {
    let Gains { kp, ki, kd, kv, ka, friction_v } = config.gains;
    require([kp, ki, kd, kv, ka, friction_v].iter().all(|gain| (0.0..=MAX_SIZE).contains(gain)))?;
    let limits = &config.limits;
    require(positive(&[
        config.position_per_count.abs(),
        limits.voltage_v,
        limits.peak_current_a,
        limits.continuous_current_a,
        limits.thermal_time_s,
        limits.stall_current_a,
        limits.stall_time_s,
        limits.following_error,
    ]))?;
    require(limits.travel.is_none_or(|[low, high]| finite(&[low, high]) && low < high))?;
    require(
        limits.feedback.is_none_or(|it| positive(&[it.resistance_ohm, it.least_v, it.time_s])),
    )?;
    require(config.home.is_none_or(|home| {
        let sizes = [
            home.search_speed.abs(),
            home.latch_speed,
            home.max_search,
            home.max_back_off,
            home.clearance,
        ];
        finite(&[home.position]) && positive(&sizes)
    }))?;
    match config.current {
        CurrentConfig::Analog { zero_v, volts_per_amp, .. } => {
            require(finite(&[zero_v]) && positive(&[volts_per_amp.abs()]))
        }
        CurrentConfig::Monitor { shunt_ohm, .. } => require(positive(&[shunt_ohm.abs()])),
        _ => Ok(()),
    }
}

pub fn excitation(segments: &[Segment], max_travel: f32) -> Result<(), Refusal> {
    let sound = |segment: &Segment| {
        (1..=MAX_SEGMENT_TICKS).contains(&segment.ticks)
            && finite(&[segment.ramp_v[0], segment.ramp_v[1], segment.sine_v])
            && segment.sweep_hz.iter().all(|hz| (0.0..=MAX_SWEEP_HZ).contains(hz))
    };
    require(!segments.is_empty() && segments.iter().all(sound) && positive(&[max_travel]))
}

pub fn position(position: f32) -> Result<(), Refusal> {
    require(finite(&[position]))
}

pub fn pick(settings: &PickSettings) -> Result<(), Refusal> {
    require(settings.timeout_s <= MAX_SEGMENT_TICKS as f32 * crate::TICK_S)
}

pub fn knot(knot: &Knot) -> Result<(), Refusal> {
    require(
        !knot.points.is_empty()
            && knot.points.len() == knot.axes.iter().count()
            && knot
                .points
                .iter()
                .all(|point| finite(&[point.position, point.speed, point.feed_forward_v])),
    )
}
