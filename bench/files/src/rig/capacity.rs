//! Works out whether a home can serve a wiring: its ticks, its line, its edges and its PWM channels.

use std::ops::Range;

use twinbench_protocol::board::{Computing, Models};
use twinbench_protocol::config::{BridgeConfig, CurrentConfig, EncoderConfig, Port, SupplyConfig};
use twinbench_protocol::converter::Timing;
use twinbench_protocol::{
    AxisSample, BAUD, BUS_BUDGET_US, Fault, FaultKind, GaugeSample, Message, MotionSample, Refusal,
    Reply, Set, Status, frame,
};

use super::{Rig, Wiring, schema};
use crate::{FileError, Spanned};

/// Five bytes at 400 kHz: the address twice, the pointer and two of data.
const I2C_READ_US: f64 = 120.0;
const ANALOG_READ_US: f64 = 5.0;
/// Five bytes at 4 MHz.
const SPI_READ_US: f64 = 10.0;
/// A quarter of what a 16-bit timer resolves, as a free motor may pass its limit and a tick be late.
const TIMER_COUNTS_PER_TICK: f64 = 8192.0;
/// The rest of a tick is for the host's requests.
const MOST_BUSY_US: f64 = 900.0;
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
    /// What that may come to on the wiring's model of the board, if that is slower on I2C.
    pub slow_tick_us: Option<f64>,
    /// The share of the serial line that recording everything takes, on a home that has one.
    pub line_share: Option<f64>,
    /// The edges a second that software must decode at top speed.
    pub edges_per_s: f64,
    /// The I2C transfers of a tick that drives nothing, unless gauges make them vary.
    idle_i2c_transfers: usize,
    /// The time of its other reads.
    idle_rest_us: f64,
}

impl Load {
    /// The bits of an I2C transfer take this long at the bus's full speed.
    pub const I2C_WIRE_US: f64 = I2C_READ_US;

    /// What an I2C transfer took, if a tick that drove nothing took `tick_us`. There is no telling
    /// without such transfers, or beside gauges.
    pub fn i2c_transfer_us(&self, tick_us: f64) -> Option<f64> {
        (self.idle_i2c_transfers > 0)
            .then(|| (tick_us - self.idle_rest_us) / self.idle_i2c_transfers as f64)
    }
}

pub fn check(
    rig: &Rig,
    table: &Spanned<schema::Wiring>,
    mut wiring: Wiring,
) -> Result<Wiring, FileError> {
    let refuse =
        |message: String, help: &str| Err(rig.document.error(table.span(), &message, help));
    let board = wiring.home.board();
    let name = board.name;
    let family = board.models.as_ref().map_or(name, |models| models.family);

    check_counters(rig, &wiring, table.span())?;
    let (axes_us, gauges_us) = bus_time_us(rig, &wiring, board.i2c_call_us);
    wiring.load.tick_us = axes_us + gauges_us;
    wiring.load.slow_tick_us = slow_tick_us(rig, table, &wiring);
    if wiring.gauges.is_empty() {
        (wiring.load.idle_i2c_transfers, wiring.load.idle_rest_us) = reads(&wiring);
    }
    if wiring.load.tick_us > BUS_BUDGET_US.into() {
        let message = format!(
            "the {name}'s buses would be busy for {:.0} µs of each tick ({axes_us:.0} for motors, {gauges_us:.0} for gauges), and {BUS_BUDGET_US} are allowed",
            wiring.load.tick_us
        );
        return refuse(message, "put fewer chips on I2C, or lower the gauges' rates");
    }

    if let Some(Computing { base_us, axis_us, gauge_us }) = board.computing {
        let axes = wiring.axes.len();
        let rest_us =
            base_us + wiring.load.tick_us + if wiring.gauges.is_empty() { 0.0 } else { gauge_us };
        let busy_us = rest_us + axis_us * axes as f64;
        if busy_us > MOST_BUSY_US {
            let message = format!(
                "the {name} would be busy for {busy_us:.0} µs of each tick ({axis_us:.0} for each of {axes} axes, {rest_us:.0} for the buses and the rest), and {MOST_BUSY_US} are allowed"
            );
            return refuse(message, "leave out an axis, put fewer chips on I2C, or use a Nucleo");
        }
    }

    if board.has_serial_line {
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
    }

    wiring.load.edges_per_s = encoders(rig, &wiring)
        .filter(|(encoder, ..)| matches!(encoder, EncoderConfig::Edges { .. }))
        .map(|(.., per_s)| per_s)
        .sum();
    if let Some(most) = board.most_edges_per_s.filter(|most| wiring.load.edges_per_s > *most) {
        let message = format!(
            "at top speed the encoders on GPIO pins make {:.0} edges a second, and a {family} follows {most:.0}",
            wiring.load.edges_per_s
        );
        return refuse(message, "count them with an `ls7366r`, or lower `limits.speed`");
    }
    check_model(rig, table, &wiring)?;
    if board.needs_watchdog
        && !wiring.axes.is_empty()
        && wiring.bench.heartbeat.is_none()
        && !table.get_ref().waive_watchdog
    {
        let help = "wire an external watchdog to the bridges' enable and name its `heartbeat` pin, or accept the risk with `waive_watchdog = true`";
        return refuse(
            format!(
                "a {family}'s PWM keeps running when the program is killed, and this wiring has no watchdog"
            ),
            help,
        );
    }
    Ok(wiring)
}

fn check_model(
    rig: &Rig,
    table: &Spanned<schema::Wiring>,
    wiring: &Wiring,
) -> Result<(), FileError> {
    let (board, given) = (wiring.home.board(), table.get_ref().model.as_ref());
    let Some(Models { family, newest, shared_pwm, .. }) = &board.models else {
        let message = format!("the {} has no `model`", board.name);
        return given.map_or(Ok(()), |model| {
            Err(rig.document.error(model.span(), &message, "remove this line"))
        });
    };
    let model = given.map_or(newest, Spanned::get_ref);
    let pwm: Vec<_> = wiring.axes.iter().flat_map(|axis| pwm_pins(axis.bridge)).collect();
    if model >= newest || !shared_pwm.iter().any(|pair| pair.iter().all(|pin| pwm.contains(pin))) {
        return Ok(());
    }
    let pairs =
        shared_pwm.iter().map(|[first, second]| format!("{} or {second}", board.pin(*first)));
    let message = format!(
        "the bridges need {} separate PWM channels, and a {family} {model} has {}: {}",
        pwm.len(),
        shared_pwm.len(),
        Vec::from_iter(pairs).join(", and ")
    );
    let help = format!("use one pin of each pair, a {family} {newest}, or another board");
    Err(rig.document.error(table.span(), &message, &help))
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
        BridgeConfig::PwmDir { pwm, .. } | BridgeConfig::PwmIn1In2 { pwm, .. } => vec![pwm],
        BridgeConfig::In1In2 { in1: a, in2: b, .. }
        | BridgeConfig::HalfBridges { forward: a, reverse: b, .. } => vec![a, b],
        _ => Vec::new(),
    }
}

/// It rests on a guess, so no wiring is refused for it.
fn slow_tick_us(rig: &Rig, table: &Spanned<schema::Wiring>, wiring: &Wiring) -> Option<f64> {
    let models = wiring.home.board().models.as_ref()?;
    let is_newest = table.get_ref().model.as_ref().is_none_or(|it| *it.get_ref() >= models.newest);
    let (axes_us, gauges_us) = bus_time_us(rig, wiring, models.newest_i2c_call_us);
    Some(axes_us + gauges_us).filter(|slow_us| is_newest && *slow_us > wiring.load.tick_us)
}

/// The motors' sensors in every tick: how many are read over I2C, and the time of the others.
fn reads(wiring: &Wiring) -> (usize, f64) {
    let (mut on_i2c, mut analog, mut on_spi) =
        (0, usize::from(wiring.bench.auxiliary.is_some()), 0);
    match wiring.bench.supply {
        SupplyConfig::Monitor(_) => on_i2c += 1,
        SupplyConfig::Analog { .. } => analog += 1,
        _ => {}
    }
    for axis in &wiring.axes {
        match axis.current {
            CurrentConfig::Monitor { .. } => on_i2c += 1,
            CurrentConfig::Absent => {}
            _ => analog += 1,
        }
        let encoders = axis.reference.iter().chain([&axis.encoder]);
        on_spi += encoders.filter(|it| matches!(it, EncoderConfig::Ls7366r { .. })).count();
    }
    let spi_us = SPI_READ_US + wiring.home.board().other_call_us;
    (on_i2c, ANALOG_READ_US * analog as f64 + spi_us * on_spi as f64)
}

/// The motors' time in every tick, and the gauges': their mean, or their longest single poll.
fn bus_time_us(rig: &Rig, wiring: &Wiring, i2c_call_us: f64) -> (f64, f64) {
    let (i2c_us, (on_i2c, other_reads_us)) = (I2C_READ_US + i2c_call_us, reads(wiring));
    let duties = wiring.axes.iter().flat_map(|axis| pwm_pins(axis.bridge)).count();
    let axes_us =
        i2c_us * on_i2c as f64 + other_reads_us + wiring.home.board().other_call_us * duties as f64;
    let (mut mean_us, mut longest_us) = (0.0, 0.0_f64);
    for (gauge, config) in rig.gauges.iter().zip(&wiring.gauges) {
        let chip = config.describe();
        let poll_us = chip.poll_us + f64::from(chip.i2c_transfers) * i2c_us;
        let (polls, period_ticks) = match chip.timing {
            Timing::FreeRunning => (1.0, 1e3 / gauge.rate_hz),
            Timing::OnRequest => (2.0, (1e3 / gauge.rate_hz).ceil() + 1.0),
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
