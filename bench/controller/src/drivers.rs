//! Builds the motor drivers that a configuration names, and hides which ones they are.

use twinbench_dc_motor::bridge::{self, Bridge, HalfBridges, In1In2, PwmDir, PwmIn1In2};
use twinbench_dc_motor::encoder::{Encoder, Ls7366r, QuadratureDecoder};
use twinbench_dc_motor::sense::{AnalogCurrent, AnalogVoltage, Ina2xx, InaError, InaModel};
use twinbench_home_switch::{Contact, Output, Switch};
use twinbench_protocol::config::{
    BridgeConfig, CurrentConfig, EncoderConfig, Monitor, MonitorChip, Port, Stop, SupplyConfig,
};
use twinbench_protocol::{FaultKind, PortError, Signal};
use twinbench_traits::Counter;

use crate::{Board, EdgeQueue, Pull};

/// More edges than this in one tick mean that the decoder cannot keep up.
const MAX_EDGES_PER_TICK: usize = 2048;
/// A current monitor's configuration is read back once in this many driven ticks.
const MONITOR_CHECK_TICKS: u8 = 250;

pub fn driver_stop(stop: Stop) -> bridge::Stop {
    match stop {
        Stop::Brake => bridge::Stop::Brake,
        Stop::Coast => bridge::Stop::Coast,
    }
}

pub enum AnyBridge<B: Board> {
    PwmDir(PwmDir<B::Pwm, B::Output>),
    In1In2(In1In2<B::Pwm>),
    HalfBridges(HalfBridges<B::Pwm, B::Output>),
    PwmIn1In2(PwmIn1In2<B::Pwm, B::Output>),
}

impl<B: Board> AnyBridge<B> {
    pub fn open(board: &mut B, config: BridgeConfig) -> Result<Self, PortError> {
        Ok(match config {
            BridgeConfig::PwmDir { pwm, direction, enable, zero_duty } => {
                let enable = enable.map(|pin| board.output(pin)).transpose()?;
                Self::PwmDir(PwmDir::new(
                    board.pwm(pwm)?,
                    board.output(direction)?,
                    enable,
                    driver_stop(zero_duty),
                ))
            }
            BridgeConfig::In1In2 { in1, in2, zero_duty } => {
                Self::In1In2(In1In2::new(board.pwm(in1)?, board.pwm(in2)?, driver_stop(zero_duty)))
            }
            BridgeConfig::HalfBridges { forward, reverse, enable } => Self::HalfBridges(
                HalfBridges::new(board.pwm(forward)?, board.pwm(reverse)?, board.output(enable)?),
            ),
            BridgeConfig::PwmIn1In2 { pwm, in1, in2, zero_duty } => {
                let (in1, in2) = (board.output(in1)?, board.output(in2)?);
                Self::PwmIn1In2(PwmIn1In2::new(board.pwm(pwm)?, in1, in2, driver_stop(zero_duty)))
            }
            _ => return Err(PortError::NoSuchPort),
        })
    }

    /// The usual kind is called directly, which lets it be inlined into the tick.
    #[inline]
    pub fn drive(&mut self, duty: f32) -> Result<(), bridge::Error> {
        match self {
            Self::PwmDir(bridge) => bridge.drive(duty),
            other => other.as_bridge().drive(duty),
        }
    }

    pub fn as_bridge(&mut self) -> &mut dyn Bridge {
        match self {
            Self::PwmDir(bridge) => bridge,
            Self::In1In2(bridge) => bridge,
            Self::HalfBridges(bridge) => bridge,
            Self::PwmIn1In2(bridge) => bridge,
        }
    }
}

pub enum AnyEncoder<B: Board> {
    Timer(Encoder<B::Counter>),
    Ls7366r(Encoder<Ls7366r<B::Spi>>),
    Edges(B::Edges, Encoder<QuadratureDecoder>),
}

impl<B: Board> AnyEncoder<B> {
    pub fn open(board: &mut B, config: EncoderConfig) -> Result<Self, PortError> {
        Ok(match config {
            EncoderConfig::Timer { timer } => Self::Timer(Encoder::new(board.counter(timer)?)),
            EncoderConfig::Ls7366r { chip_select } => {
                Self::Ls7366r(Encoder::new(Ls7366r::new(board.spi(chip_select)?)))
            }
            EncoderConfig::Edges { a, b } => {
                Self::Edges(board.edges(a, b)?, Encoder::new(QuadratureDecoder::default()))
            }
            _ => return Err(PortError::NoSuchPort),
        })
    }

    /// Only a timer is narrow enough for its wraps to matter.
    pub fn wraps(&self) -> u32 {
        if let Self::Timer(encoder) = self { encoder.wraps() } else { 0 }
    }

    #[inline(always)]
    pub fn counts(&mut self, signal: Signal) -> Result<i64, FaultKind> {
        let failed = FaultKind::DeviceFailed(signal);
        match self {
            Self::Timer(encoder) => encoder.position_counts().or(Err(failed)),
            Self::Ls7366r(encoder) => read_chip(encoder).ok_or(failed),
            Self::Edges(queue, encoder) => decode_edges(queue, encoder, failed),
        }
    }
}

// These two stay out of line, which keeps the timer's path short.
#[inline(never)]
fn read_chip(encoder: &mut Encoder<impl Counter>) -> Option<i64> {
    encoder.position_counts().ok()
}

#[inline(never)]
fn decode_edges(
    queue: &mut impl EdgeQueue,
    encoder: &mut Encoder<QuadratureDecoder>,
    failed: FaultKind,
) -> Result<i64, FaultKind> {
    let illegal_before = encoder.counter_mut().illegal_transitions();
    for _ in 0..MAX_EDGES_PER_TICK {
        match queue.next_levels() {
            Ok(Some((a, b))) => encoder.counter_mut().update(a, b),
            Ok(None) if encoder.counter_mut().illegal_transitions() == illegal_before => {
                return encoder.position_counts().or(Err(failed));
            }
            _ => break,
        }
    }
    Err(FaultKind::EncoderLostEdges)
}

fn open_monitor<B: Board>(
    board: &mut B,
    monitor: Monitor,
    shunt_ohm: f32,
) -> Result<Ina2xx<B::I2c>, PortError> {
    let model = match monitor.chip {
        MonitorChip::Ina219 => InaModel::Ina219,
        MonitorChip::Ina226 => InaModel::Ina226,
        _ => return Err(PortError::NoSuchPort),
    };
    let mut chip = Ina2xx::new(board.i2c(monitor.bus)?, monitor.address, model, shunt_ohm);
    // This configures it, which would nearly double the first tick. That tick reports a chip that is absent.
    _ = chip.check_configuration();
    Ok(chip)
}

pub enum AnyCurrent<B: Board> {
    Analog(AnalogCurrent<B::Analog>),
    Monitor { chip: Ina2xx<B::I2c>, ticks_to_check: u8 },
    Absent,
}

impl<B: Board> AnyCurrent<B> {
    pub fn open(board: &mut B, config: CurrentConfig) -> Result<Self, PortError> {
        Ok(match config {
            CurrentConfig::Analog { pin, zero_v, volts_per_amp } => {
                Self::Analog(AnalogCurrent::new(board.analog(pin)?, zero_v, volts_per_amp))
            }
            CurrentConfig::Monitor { monitor, shunt_ohm } => Self::Monitor {
                chip: open_monitor(board, monitor, shunt_ohm)?,
                // By the address, so that the checks of axes that move together fall in different ticks.
                ticks_to_check: monitor.address,
            },
            CurrentConfig::Absent => Self::Absent,
            _ => return Err(PortError::NoSuchPort),
        })
    }

    pub fn amps(&mut self) -> Result<f32, FaultKind> {
        let failed = FaultKind::DeviceFailed(Signal::Current);
        match self {
            Self::Analog(sensor) => sensor.read_amps().or(Err(failed)),
            Self::Monitor { chip, .. } => chip.read_amps().map_err(|error| match error {
                InaError::Saturated => FaultKind::OverCurrent,
                _ => failed,
            }),
            Self::Absent => Ok(f32::NAN),
        }
    }

    /// Call it in each driven tick. A swing of the motor's lead can reset a monitor, which then lags.
    #[inline]
    pub fn check_now_and_then(&mut self) -> Result<(), FaultKind> {
        let Self::Monitor { chip, ticks_to_check } = self else { return Ok(()) };
        *ticks_to_check = ticks_to_check.checked_sub(1).unwrap_or(MONITOR_CHECK_TICKS - 1);
        if *ticks_to_check > 0 {
            return Ok(());
        }
        chip.check_configuration().or(Err(FaultKind::DeviceFailed(Signal::Current)))
    }
}

pub enum AnySupply<B: Board> {
    Assumed(f32),
    Analog(AnalogVoltage<B::Analog>),
    Monitor(Ina2xx<B::I2c>),
}

impl<B: Board> AnySupply<B> {
    pub fn open(board: &mut B, config: SupplyConfig) -> Result<Self, PortError> {
        Ok(match config {
            SupplyConfig::Assumed { volts } => Self::Assumed(volts),
            SupplyConfig::Analog { pin, divider } => {
                Self::Analog(AnalogVoltage::new(board.analog(pin)?, divider))
            }
            // The shunt plays no part in the bus voltage.
            SupplyConfig::Monitor(monitor) => Self::Monitor(open_monitor(board, monitor, 1.0)?),
            _ => return Err(PortError::NoSuchPort),
        })
    }

    #[inline]
    pub fn volts(&mut self) -> Result<f32, FaultKind> {
        let volts = match self {
            Self::Assumed(volts) => Some(*volts),
            Self::Analog(divider) => divider.read_volts().ok(),
            Self::Monitor(monitor) => monitor.read_volts().ok(),
        };
        volts.ok_or(FaultKind::DeviceFailed(Signal::Supply))
    }
}

pub fn open_switch<B: Board>(
    board: &mut B,
    pin: Port,
    sinks: bool,
    normally_closed: bool,
) -> Result<Switch<B::Input>, PortError> {
    let (output, pull) = if sinks { (Output::Npn, Pull::Up) } else { (Output::Pnp, Pull::Down) };
    let contact = if normally_closed { Contact::NormallyClosed } else { Contact::NormallyOpen };
    Ok(Switch::new(board.input(pin, pull)?, output, contact))
}
