//! Works out whether a home can serve a wiring: its ticks, its line, its edges and its PWM channels.

use std::ops::Range;

use twinbench_protocol::config::{
    BridgeConfig, CurrentConfig, EncoderConfig, GaugeConfig, Port, SupplyConfig,
};
use twinbench_protocol::{
    AxisSample, BAUD, BUS_BUDGET_US, Fault, FaultKind, GaugeSample, Home, Message, MotionSample,
    Refusal, Reply, Set, Status, frame,
};

use super::{Rig, Wiring, schema};
use crate::{FileError, Spanned};

/// Five bytes at 400 kHz: the address twice, the pointer and two of data.
const I2C_READ_US: f64 = 120.0;
const ANALOG_READ_US: f64 = 5.0;
/// Five bytes at 4 MHz.
const SPI_READ_US: f64 = 10.0;
const HX711_READ_US: f64 = 60.0;
/// What Linux is allowed for one I2C transfer, and for one SPI transfer or change of duty.
const PI_I2C_CALL_US: f64 = 30.0;
const PI_OTHER_CALL_US: f64 = 15.0;
/// What a Pi can be trusted to deliver to a program without loss, over all its encoders.
const PI_MAX_EDGES_PER_S: f64 = 2000.0;
/// A quarter of what a 16-bit timer resolves, as a free motor may pass its limit and a tick be late.
const TIMER_COUNTS_PER_TICK: f64 = 8192.0;
/// A byte takes ten bits, and a twentieth of the line is kept for repeats.
const LINE_BYTES_PER_S: f64 = BAUD as f64 / 10.0 * 0.95;
/// A poll every 10 ms, and a knot every 20 ms.
const REPLIES_PER_S: f64 = 150.0;

/// What a wiring asks of its home, beside what the home can give.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// The bus time of the busiest tick that cannot be put off.
    pub tick_us: f64,
    /// The share of the serial line that recording everything takes, on a home that has one.
    pub line_share: Option<f64>,
    /// The edges a second that software must decode at top speed.
    pub edges_per_s: f64,
}

pub fn check(
    rig: &Rig,
    table: &Spanned<schema::Wiring>,
    mut wiring: Wiring,
) -> Result<Wiring, FileError> {
    let refuse =
        |message: String, help: &str| Err(rig.document.error(table.span(), &message, help));
    let name = wiring.home.name();

    check_counters(rig, &wiring, table.span())?;
    let (axes_us, gauges_us) = bus_time_us(rig, &wiring);
    wiring.load.tick_us = axes_us + gauges_us;
    if wiring.load.tick_us > BUS_BUDGET_US.into() {
        let message = format!(
            "the {name}'s buses would be busy for {:.0} µs of each tick ({axes_us:.0} for motors, {gauges_us:.0} for gauges), and {BUS_BUDGET_US} are allowed",
            wiring.load.tick_us
        );
        return refuse(message, "put fewer chips on I2C, or lower the gauges' rates");
    }

    if wiring.home == Home::Nucleo {
        let bytes_per_s = line_bytes_per_s(rig, &wiring);
        wiring.load.line_share = Some(bytes_per_s / LINE_BYTES_PER_S);
        if bytes_per_s > LINE_BYTES_PER_S {
            let message = format!(
                "the samples need {bytes_per_s:.0} bytes a second, and the line carries {LINE_BYTES_PER_S:.0} at {BAUD} baud"
            );
            return refuse(
                message,
                "lower the gauges' rates, or leave out an axis or a reference encoder",
            );
        }
        return match &table.get_ref().model {
            Some(model) => {
                Err(rig.document.error(model.span(), "only a Pi has a model", "remove this line"))
            }
            None => Ok(wiring),
        };
    }

    wiring.load.edges_per_s = encoders(rig, &wiring)
        .filter(|(encoder, ..)| matches!(encoder, EncoderConfig::Edges { .. }))
        .map(|(.., per_s)| per_s)
        .sum();
    if wiring.load.edges_per_s > PI_MAX_EDGES_PER_S {
        let message = format!(
            "at top speed the encoders on GPIO pins make {:.0} edges a second, and a Pi follows {PI_MAX_EDGES_PER_S:.0}",
            wiring.load.edges_per_s
        );
        return refuse(message, "count them with an `ls7366r`, or lower `limits.speed`");
    }
    let model = table.get_ref().model.as_ref().map_or(5, |model| *model.get_ref());
    let pwm: Vec<_> = wiring.axes.iter().flat_map(|axis| pwm_pins(axis.bridge)).collect();
    if model < 5 && [[12, 18], [13, 19]].iter().any(|pair| pair.iter().all(|pin| pwm.contains(pin)))
    {
        let message = format!(
            "the bridges need {} separate PWM channels, and a Pi {model} has 2: GPIO12 or 18, and GPIO13 or 19",
            pwm.len()
        );
        return refuse(message, "use one pin of each pair, a Pi 5, or the nucleo");
    }
    if !wiring.axes.is_empty()
        && wiring.bench.heartbeat.is_none()
        && !table.get_ref().waive_watchdog
    {
        let help = "wire an external watchdog to the bridges' enable and name its `heartbeat` pin, or accept the risk with `waive_watchdog = true`";
        return refuse(
            "a Pi's PWM keeps running when the program is killed, and this wiring has no watchdog"
                .to_owned(),
            help,
        );
    }
    Ok(wiring)
}

/// A timer that moves half its range between two ticks seems to have gone the other way.
pub fn check_counters(rig: &Rig, wiring: &Wiring, span: Range<usize>) -> Result<(), FileError> {
    let on_timers = encoders(rig, wiring)
        .filter(|(encoder, ..)| matches!(encoder, EncoderConfig::Timer { .. }));
    match on_timers
        .map(|(_, name, counts_per_s)| (name, counts_per_s / 1e3))
        .find(|(_, counts)| *counts > TIMER_COUNTS_PER_TICK)
    {
        None => Ok(()),
        Some((name, counts)) => {
            let message = format!(
                "at its speed limit `{name}` makes {counts:.0} counts a tick, and a 16-bit timer can be trusted with {TIMER_COUNTS_PER_TICK}"
            );
            Err(rig.document.error(
                span,
                &message,
                "fit a coarser encoder, or lower `limits.speed`",
            ))
        }
    }
}

/// Each encoder, with its axis's name and its counts a second at the speed limit.
fn encoders<'a>(
    rig: &'a Rig,
    wiring: &'a Wiring,
) -> impl Iterator<Item = (EncoderConfig, &'a str, f64)> {
    rig.axes.iter().zip(&wiring.axes).flat_map(|(axis, config)| {
        let both = config
            .reference
            .zip(axis.reference_per_count)
            .into_iter()
            .chain([(config.encoder, axis.per_count)]);
        both.map(|(encoder, per_count)| {
            (encoder, axis.name.as_str(), axis.max_speed / per_count.abs())
        })
    })
}

fn pwm_pins(bridge: BridgeConfig) -> Vec<Port> {
    match bridge {
        BridgeConfig::PwmDir { pwm, .. } => vec![pwm],
        BridgeConfig::In1In2 { in1: a, in2: b, .. }
        | BridgeConfig::HalfBridges { forward: a, reverse: b, .. } => vec![a, b],
        _ => Vec::new(),
    }
}

/// The motors' time in every tick, and the gauges': their mean, or their longest single poll.
fn bus_time_us(rig: &Rig, wiring: &Wiring) -> (f64, f64) {
    let (i2c_us, call_us) = if wiring.home == Home::Pi {
        (I2C_READ_US + PI_I2C_CALL_US, PI_OTHER_CALL_US)
    } else {
        (I2C_READ_US, 0.0)
    };
    let mut axes_us = match wiring.bench.supply {
        SupplyConfig::Monitor(_) => i2c_us,
        SupplyConfig::Analog { .. } => ANALOG_READ_US,
        _ => 0.0,
    };
    axes_us += wiring.bench.auxiliary.map_or(0.0, |_| ANALOG_READ_US);
    for axis in &wiring.axes {
        axes_us += if matches!(axis.current, CurrentConfig::Monitor { .. }) {
            i2c_us
        } else {
            ANALOG_READ_US
        };
        axes_us += call_us * pwm_pins(axis.bridge).len() as f64;
        let on_spi = axis
            .reference
            .iter()
            .chain([&axis.encoder])
            .filter(|encoder| matches!(encoder, EncoderConfig::Ls7366r { .. }));
        axes_us += (SPI_READ_US + call_us) * on_spi.count() as f64;
    }
    let (mut mean_us, mut longest_us) = (0.0, 0.0_f64);
    for (gauge, config) in rig.gauges.iter().zip(&wiring.gauges) {
        let (poll_us, polls, period_ticks) = match config {
            // A conversion is fetched in the first tick after it ends, and the next starts a tick later.
            GaugeConfig::Ads1115 { .. } => (2.0 * i2c_us, 2.0, (1e3 / gauge.rate_hz).ceil() + 1.0),
            _ => (HX711_READ_US, 1.0, 1e3 / gauge.rate_hz),
        };
        mean_us += poll_us * polls / period_ticks;
        longest_us = longest_us.max(poll_us);
    }
    (axes_us, longest_us.max(mean_us))
}

/// By framing samples as long as they become in a day's run.
fn line_bytes_per_s(rig: &Rig, wiring: &Wiring) -> f64 {
    let bytes = |message| {
        frame::encode(&message, &mut [0; frame::MAX_FRAME_BYTES])
            .map_or(frame::MAX_FRAME_BYTES, <[u8]>::len) as f64
    };
    let (index, time_us, counts) = (100_000_000, 100_000_000_000, 100_000_000);
    let axis = |axis: &super::Axis| AxisSample {
        counts,
        reference_counts: axis.reference_per_count.map(|_| counts),
        current_a: 1.0,
        duty: AxisSample::FULL_DUTY,
    };
    let axes = rig.axes.iter().map(axis).collect();
    let motion = MotionSample {
        index,
        time_us,
        path_ticks: Some(1_000_000),
        supply_v: 1.0,
        tripped: Set(15),
        auxiliary_v: wiring.bench.auxiliary.map(|_| 1.0),
        axes,
    };
    let motion_per_s = if rig.axes.is_empty() { 0.0 } else { 1e3 };
    let gauge = GaugeSample { index, time_us, gauge: 0, counts: Ok(counts) };
    let gauges_per_s: f64 = rig.gauges.iter().map(|gauge| gauge.rate_hz.min(1e3 / 3.0)).sum();
    let status = Status {
        time_us,
        next_sample: index,
        fault: Some(Fault::from(FaultKind::Stall)),
        ..Status::default()
    };
    let reply =
        Reply { sequence: u16::MAX, boot_id: u32::MAX, outcome: Err(Refusal::Busy), status };
    motion_per_s * bytes(Message::Motion(motion))
        + gauges_per_s * bytes(Message::Gauge(gauge))
        + REPLIES_PER_S * bytes(Message::Reply(reply))
}
