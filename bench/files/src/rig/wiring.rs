//! Joins the devices and one home's wiring into the controller's configuration.

use std::collections::BTreeMap;

use twinbench_protocol::Home;
use twinbench_protocol::board::Board;
use twinbench_protocol::config::{
    AxisConfig, BenchConfig, BridgeConfig, CurrentConfig, EncoderConfig, FeedbackCheck, Gains,
    HomeConfig, Limits, Monitor, MonitorChip, Port, Stop, SupplyConfig,
};

use super::pins::{I2C_BUS, Pins};
use super::schema::{
    self, Bridge, Counter, CurrentSensor, Name, RigFile, Supply, monitor_ranges_v, monitor_steps_v,
};
use super::values::from_one_up;
use super::{Axis, Load, Mechanism, Rig, Wiring, end_switches, lines};
use crate::{Document, FileError, Spanned};

/// A servo whose back-EMF shows motion must see a count within the time of this many, or at least this
/// long, which outlasts a winding's time constant.
const UNSEEN_COUNTS: f64 = 8.0;
const SHORTEST_UNSEEN_S: f64 = 0.04;

/// Below this share of the nominal supply, motor power counts as off.
pub const MIN_SUPPLY_SHARE: f64 = 0.5;
/// How well a supply that nobody measures is known.
const UNMEASURED_SUPPLY_TOLERANCE: f64 = 0.05;
const LONGEST_FILTER_S: f64 = 0.005;
const MONITOR_ADDRESSES: std::ops::Range<u8> = 0x40..0x50;

pub fn resolve(
    rig: &Rig,
    file: &RigFile,
    home: Home,
    table: &Spanned<schema::Wiring>,
) -> Result<Wiring, FileError> {
    let document = &rig.document;
    let mut pins = Pins::new(document, home);
    let wires = table.get_ref();
    let axis_wires = by_index(&wires.axis, |name| rig.find_axis(document, name))?;
    let gauge_wires = by_index(&wires.gauge, |name| rig.find_gauge(document, name))?;
    let unwired = |kind: &str, name: &str| {
        document.error(
            table.span(),
            &format!("`{name}` is not wired here"),
            &format!("add [wiring.{}.{kind}.{name}]", home.name()),
        )
    };

    let mut current_filters_s = Vec::new();
    let (mut axes, mut current_tolerances, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (device, axis)) in file.axis.iter().zip(&rig.axes).enumerate() {
        let wires = axis_wires.get(&index).ok_or_else(|| unwired("axis", &axis.name))?;
        let needs_current = rig.mechanism.as_ref().filter(|it| it.needs_current(index));
        let (current, tolerance) = match (&wires.get_ref().current, needs_current) {
            (Some(sensor), _) => current(document, &mut pins, device.get_ref(), sensor)?,
            (None, None) => (CurrentConfig::Absent, 0.0),
            (None, Some(mechanism)) => {
                let message = format!("a {} works from its motors' currents", mechanism.kind());
                return Err(document.error(wires.span(), &message, "add a `current` sensor here"));
            }
        };
        current_filters_s.push(filter_s(document, wires.get_ref().current.as_ref())?);
        ends.extend(end_switches::wire(document, &mut pins, (index, device.get_ref()), wires)?);
        let ports = axis_ports(document, &mut pins, device.get_ref(), axis, wires, current)?;
        axes.push(axis_config(device.get_ref(), axis, ports));
        current_tolerances.push(tolerance);
    }

    let mut gauges = Vec::new();
    for (index, device) in file.gauge.iter().map(Spanned::get_ref).enumerate() {
        let chip = device.converter.chip();
        let own_pins = match (chip.pin_keys(), gauge_wires.get(&index)) {
            (Ok(_), None) => return Err(unwired("gauge", device.name.get_ref())),
            (Ok(keys), Some(wires)) => {
                let [first, second] = wires.get_ref().only(keys).ok_or_else(|| {
                    let help = format!("give `{}` and `{}`, and no other", keys[0], keys[1]);
                    document.error(wires.span(), "these are not its converter's pins", &help)
                })?;
                [pins.digital(first)?, pins.digital(second)?]
            }
            (Err(reason), Some(wires)) => {
                return Err(document.error(wires.span(), reason, "remove this table"));
            }
            (Err(_), None) => Default::default(),
        };
        gauges.push(chip.configure(document, &mut pins, own_pins)?);
    }

    // A rig without motors has no supply, but the controller wants a figure.
    let nominal_v = if axes.is_empty() { 1.0 } else { rig.supply_v };
    let (supply, voltage_tolerance) = match &wires.supply {
        Some(sensor) => supply(rig, &mut pins, sensor, &axes)?,
        None => (SupplyConfig::Assumed { volts: nominal_v as f32 }, UNMEASURED_SUPPLY_TOLERANCE),
    };
    let accelerometer = rig.mechanism.as_ref().and_then(Mechanism::accelerometer);
    if let Some(pin) = wires.accelerometer.as_ref().filter(|_| accelerometer.is_none()) {
        return Err(document.error(pin.span(), "the rig has no accelerometer", "remove this line"));
    }
    let bench = BenchConfig {
        auxiliary: wires.accelerometer.as_ref().map(|pin| pins.analog(pin)).transpose()?,
        emergency_stop: wires.emergency_stop.as_ref().map(|pin| pins.digital(pin)).transpose()?,
        heartbeat: wires.heartbeat.as_ref().map(|pin| pins.digital(pin)).transpose()?,
        supply,
        min_supply_v: (MIN_SUPPLY_SHARE * nominal_v) as f32,
    };
    Ok(Wiring {
        home,
        bench,
        axes,
        end_switches: ends,
        gauges,
        lines: lines::wire(rig, &mut pins, table)?,
        voltage_tolerance,
        current_tolerances,
        current_filters_s,
        load: Load::default(),
    })
}

pub fn by_index<T>(
    tables: &BTreeMap<Name, T>,
    find: impl Fn(&Name) -> Result<usize, FileError>,
) -> Result<BTreeMap<usize, &T>, FileError> {
    tables.iter().map(|(name, table)| Ok((find(name)?, table))).collect()
}

/// Where an axis's parts are wired.
pub struct AxisPorts {
    pub bridge: BridgeConfig,
    pub encoder: EncoderConfig,
    pub reference: Option<EncoderConfig>,
    pub current: CurrentConfig,
    pub switch: Option<Port>,
}

fn axis_ports(
    document: &Document,
    pins: &mut Pins<'_>,
    device: &schema::Axis,
    axis: &Axis,
    table: &Spanned<schema::AxisWiring>,
    current: CurrentConfig,
) -> Result<AxisPorts, FileError> {
    let wires = table.get_ref();
    for (fitted, wired, key, part) in [
        (device.reference.is_some(), wires.reference.is_some(), "reference", "a reference encoder"),
        (device.home.is_some(), wires.switch.is_some(), "switch", "a home switch"),
    ] {
        if fitted != wired {
            let (has, mend) = if fitted { ("has", "add") } else { ("does not have", "remove") };
            return Err(document.error(
                table.span(),
                &format!("`{}` {has} {part}", axis.name),
                &format!("{mend} `{key}` here"),
            ));
        }
    }
    Ok(AxisPorts {
        switch: wires.switch.as_ref().map(|pin| pins.digital(pin)).transpose()?,
        bridge: bridge(document, pins, &wires.bridge, &device.stop)?,
        encoder: counter(pins, wires.encoder.get_ref())?,
        reference: wires
            .reference
            .as_ref()
            .map(|reference| counter(pins, reference.get_ref()))
            .transpose()?,
        current,
    })
}

pub fn axis_config(device: &schema::Axis, axis: &Axis, ports: AxisPorts) -> AxisConfig {
    let (limits, AxisPorts { bridge, encoder, reference, current, switch }) =
        (&device.limits, ports);
    AxisConfig {
        bridge,
        stop: *device.stop.get_ref(),
        encoder,
        position_per_count: axis.per_count as f32,
        reference,
        current,
        gains: device.gains.as_ref().map_or_else(Gains::default, |gains| Gains {
            kp: gains.kp.si() as f32,
            ki: gains.ki.si() as f32,
            kd: gains.kd.si() as f32,
            kv: gains.kv.si() as f32,
            ka: gains.ka.si() as f32,
            friction_v: gains.friction.si() as f32,
        }),
        limits: Limits {
            voltage_v: axis.max_voltage_v as f32,
            peak_current_a: axis.peak_current_a as f32,
            continuous_current_a: limits.continuous_current.si() as f32,
            thermal_time_s: limits.thermal_time.si() as f32,
            stall_current_a: limits.stall_current.si() as f32,
            stall_time_s: limits.stall_time.si() as f32,
            following_error: axis.max_following_error as f32,
            travel: axis.travel.map(|travel| travel.map(|end| end as f32)),
            feedback: Some(feedback_check(axis)),
        },
        home: device.home.as_ref().zip(switch).map(|(home, pin)| home_config(home.get_ref(), pin)),
    }
}

fn feedback_check(axis: &Axis) -> FeedbackCheck {
    let least_v = axis.nudge_v as f32;
    let Some(motor) = axis.motor else {
        let (voltage_v, peak_a) = (axis.max_voltage_v as f32, axis.peak_current_a as f32);
        return FeedbackCheck::of_unknown_motor(voltage_v, peak_a, least_v);
    };
    let count_s = axis.per_count.abs() * motor.torque_constant / axis.nudge_v;
    FeedbackCheck {
        resistance_ohm: motor.resistance_ohm as f32,
        least_v,
        time_s: (UNSEEN_COUNTS * count_s).max(SHORTEST_UNSEEN_S) as f32,
    }
}

fn home_config(home: &schema::HomeSwitch, pin: Port) -> HomeConfig {
    HomeConfig {
        pin,
        sinks: (home.output == schema::SwitchOutput::Npn) != home.inverted,
        normally_closed: home.contact == schema::SwitchContact::NormallyClosed,
        debounce_us: schema::debounce_us(home.debounce),
        position: home.position.si() as f32,
        search_speed: home.search_speed.get_ref().si() as f32,
        latch_speed: home.latch_speed.si() as f32,
        max_search: home.max_search.si() as f32,
        max_back_off: home.max_back_off.si() as f32,
        clearance: home.clearance.si() as f32,
    }
}

fn bridge(
    document: &Document,
    pins: &mut Pins<'_>,
    table: &Bridge,
    stop: &Spanned<Stop>,
) -> Result<BridgeConfig, FileError> {
    Ok(match table {
        Bridge::PwmDir { pwm, direction, enable, zero_duty } => {
            match (stop.get_ref(), zero_duty, enable) {
                (Stop::Brake, Stop::Coast, _) => {
                    return Err(document.error(
                        pwm.span(),
                        "this bridge cannot brake",
                        "use another, or set the axis's `stop = \"coast\"`",
                    ));
                }
                (Stop::Coast, Stop::Brake, None) => {
                    return Err(document.error(
                        pwm.span(),
                        "this bridge cannot coast",
                        "wire its `enable`, or set the axis's `stop = \"brake\"`",
                    ));
                }
                _ => {}
            }
            let enable = enable.as_ref().map(|pin| pins.digital(pin)).transpose()?;
            BridgeConfig::PwmDir {
                pwm: pins.pwm(pwm)?,
                direction: pins.digital(direction)?,
                enable,
                zero_duty: *zero_duty,
            }
        }
        Bridge::In1In2 { in1, in2, zero_duty } => {
            BridgeConfig::In1In2 { in1: pins.pwm(in1)?, in2: pins.pwm(in2)?, zero_duty: *zero_duty }
        }
        Bridge::PwmIn1In2 { pwm, in1, in2, zero_duty } => BridgeConfig::PwmIn1In2 {
            pwm: pins.pwm(pwm)?,
            in1: pins.digital(in1)?,
            in2: pins.digital(in2)?,
            zero_duty: *zero_duty,
        },
        Bridge::HalfBridges { forward, reverse, enable } => BridgeConfig::HalfBridges {
            forward: pins.pwm(forward)?,
            reverse: pins.pwm(reverse)?,
            enable: pins.digital(enable)?,
        },
    })
}

fn counter(pins: &mut Pins<'_>, table: &Counter) -> Result<EncoderConfig, FileError> {
    Ok(match table {
        Counter::Timer(timer) => EncoderConfig::Timer { timer: pins.timer(timer)? },
        Counter::Ls7366r(pin) => EncoderConfig::Ls7366r { chip_select: pins.chip_select(pin)? },
        Counter::Edges(pair) if pins.board.pin_pair_counters > 0 => {
            EncoderConfig::Timer { timer: pins.pin_pair(pair)? }
        }
        Counter::Edges([a, b]) => EncoderConfig::Edges { a: pins.edge(a)?, b: pins.edge(b)? },
    })
}

fn filter_s(document: &Document, sensor: Option<&CurrentSensor>) -> Result<f64, FileError> {
    let Some(CurrentSensor::Analog { filter: Some(filter), .. }) = sensor else { return Ok(0.0) };
    if filter.get_ref().si() > LONGEST_FILTER_S {
        let message = "behind a filter of over 5 ms, the current limit would trip too late";
        return Err(document.error(filter.span(), message, "fit a smaller capacitor"));
    }
    Ok(filter.get_ref().si())
}

/// The sensor and its tolerance.
fn current(
    document: &Document,
    pins: &mut Pins<'_>,
    device: &schema::Axis,
    table: &CurrentSensor,
) -> Result<(CurrentConfig, f64), FileError> {
    let (config, range_a, tolerance) = match table {
        CurrentSensor::Analog { pin, zero, sensitivity, tolerance, .. } => {
            if sensitivity.si() == 0.0 {
                return Err(document.error(
                    pin.span(),
                    "this sensor's sensitivity is zero",
                    "give its volts for one ampere",
                ));
            }
            let swing_v =
                zero.si().min(f64::from(pins.board.analog_full_scale_v) - zero.si()).max(0.0);
            let config = CurrentConfig::Analog {
                pin: pins.analog(pin)?,
                zero_v: zero.si() as f32,
                volts_per_amp: sensitivity.si() as f32,
            };
            (config, swing_v / sensitivity.si().abs(), tolerance)
        }
        CurrentSensor::Ina219(monitor) | CurrentSensor::Ina226(monitor) => {
            let chip = if matches!(table, CurrentSensor::Ina219(_)) {
                MonitorChip::Ina219
            } else {
                MonitorChip::Ina226
            };
            let address = pins.address(&monitor.address, MONITOR_ADDRESSES, false)?;
            let config = CurrentConfig::Monitor {
                monitor: Monitor { chip, bus: I2C_BUS, address },
                shunt_ohm: monitor.shunt.si() as f32,
            };
            (config, monitor_ranges_v(chip).0 / monitor.shunt.si(), &monitor.tolerance)
        }
    };
    let peak = &device.limits.peak_current;
    if peak.get_ref().si() >= range_a {
        let message = format!(
            "a current sensor wired to this axis reads only ±{range_a:.1} A, so this limit could never trip"
        );
        return Err(document.error(
            peak.span(),
            &message,
            "lower the limit, or fit a sensor with more range",
        ));
    }
    Ok((config, tolerance.si()))
}

/// The sensor and its tolerance.
pub fn voltage_sensor(
    document: &Document,
    pins: &mut Pins<'_>,
    table: &Supply,
    axes: &[AxisConfig],
) -> Result<(SupplyConfig, f64), FileError> {
    let (config, tolerance) = match table {
        Supply::Analog { pin, divider, tolerance } => {
            let divider = from_one_up(document, divider)?;
            let config = SupplyConfig::Analog { pin: pins.analog(pin)?, divider: divider as f32 };
            (config, tolerance)
        }
        sensor @ (Supply::Ina219(table) | Supply::Ina226(table)) => {
            let chip = if matches!(sensor, Supply::Ina219(_)) {
                MonitorChip::Ina219
            } else {
                MonitorChip::Ina226
            };
            let monitor = Monitor {
                chip,
                bus: I2C_BUS,
                address: pins.address(&table.address, MONITOR_ADDRESSES, true)?,
            };
            // An axis's monitor can read the supply too, at its bus input.
            let shared = axes.iter().any(|axis| matches!(axis.current, CurrentConfig::Monitor { monitor: other, .. } if other == monitor));
            pins.address(&table.address, MONITOR_ADDRESSES, shared)?;
            (SupplyConfig::Monitor(monitor), &table.tolerance)
        }
    };
    Ok((config, tolerance.si()))
}

/// The same for the motors' supply, which it must be able to read.
fn supply(
    rig: &Rig,
    pins: &mut Pins<'_>,
    table: &Spanned<Supply>,
    axes: &[AxisConfig],
) -> Result<(SupplyConfig, f64), FileError> {
    let (config, tolerance) = voltage_sensor(&rig.document, pins, table.get_ref(), axes)?;
    if let Some(range_v) =
        supply_range_v(pins.board, config).filter(|range_v| rig.supply_v >= *range_v)
    {
        let message =
            format!("this sensor reads up to {range_v:.1} V, and the supply is {} V", rig.supply_v);
        return Err(rig.document.error(table.span(), &message, "fit a sensor with more range"));
    }
    Ok((config, tolerance))
}

/// The voltage at which a supply's sensor reaches its rail. There is none without a sensor.
pub fn supply_range_v(board: &Board, config: SupplyConfig) -> Option<f64> {
    match config {
        SupplyConfig::Analog { divider, .. } => {
            Some(f64::from(divider * board.analog_full_scale_v))
        }
        SupplyConfig::Monitor(monitor) => Some(monitor_ranges_v(monitor.chip).1),
        _ => None,
    }
}

pub fn voltage_step_v(board: &Board, config: SupplyConfig) -> f64 {
    match config {
        SupplyConfig::Monitor(monitor) => monitor_steps_v(monitor.chip).1,
        _ => supply_range_v(board, config)
            .map_or(0.0, |range_v| range_v / f64::from(board.analog_top_code)),
    }
}

pub fn current_step_a(board: &Board, config: CurrentConfig) -> f64 {
    match config {
        CurrentConfig::Analog { volts_per_amp, .. } => {
            (board.analog_full_scale_v / f32::from(board.analog_top_code) / volts_per_amp)
                .abs()
                .into()
        }
        CurrentConfig::Monitor { monitor, shunt_ohm } => {
            monitor_steps_v(monitor.chip).0 / f64::from(shunt_ohm)
        }
        _ => 0.0,
    }
}
