//! Where a device is wired, in the words of the rig file and the board.

use twinbench_files::rig::{Wiring, pin_name};
use twinbench_protocol::config::{
    BridgeConfig, CurrentConfig, EncoderConfig, Monitor, Port, SupplyConfig,
};
use twinbench_protocol::converter::{Connection, Description};
use twinbench_protocol::{Home, Signal};

/// Where `signal` is wired, such as "TIM1 (A on PA8, B on PA9)". `device` is its axis or gauge.
pub fn place(wiring: &Wiring, signal: Signal, device: usize) -> String {
    let pin = |port: Port| pin_name(wiring.home, port);
    let axis = wiring.axes.get(device);
    let voltage_sensor = |config| match config {
        SupplyConfig::Analog { pin: port, .. } => Some(pin(port)),
        SupplyConfig::Monitor(chip) => Some(monitor(chip)),
        _ => None,
    };
    let found = match signal {
        Signal::Bridge => axis.map(|axis| bridge(axis.bridge, &pin)),
        Signal::Encoder => axis.map(|axis| encoder(axis.encoder, wiring.home)),
        Signal::Reference => axis.and_then(|axis| Some(encoder(axis.reference?, wiring.home))),
        Signal::Switch => axis.and_then(|axis| Some(pin(axis.home?.pin))),
        Signal::EndSwitch(end) => {
            let mut switches = wiring.end_switches.iter();
            switches
                .find(|it| (usize::from(it.axis), it.end) == (device, end))
                .map(|it| pin(it.pin))
        }
        Signal::Current => axis.and_then(|axis| match axis.current {
            CurrentConfig::Analog { pin: port, .. } => Some(pin(port)),
            CurrentConfig::Monitor { monitor: chip, .. } => Some(monitor(chip)),
            _ => None,
        }),
        Signal::Supply => voltage_sensor(wiring.bench.supply),
        Signal::Output => wiring.lines.outputs.get(device).copied().map(pin),
        Signal::Input => wiring.lines.inputs.get(device).copied().map(pin),
        Signal::Analog => wiring.lines.analogs.get(device).and_then(|it| voltage_sensor(it.config)),
        Signal::EmergencyStop => wiring.bench.emergency_stop.map(pin),
        Signal::Auxiliary => wiring.bench.auxiliary.map(pin),
        Signal::Heartbeat => wiring.bench.heartbeat.map(pin),
        _ => wiring.gauges.get(device).map(|config| converter(config.describe(), &pin)),
    };
    found.unwrap_or_else(|| "no pin".to_owned())
}

fn converter(chip: Description, pin: &dyn Fn(Port) -> String) -> String {
    match chip.connection {
        Connection::Pins { data, clock } => {
            format!("the {} with DOUT on {} and SCK on {}", chip.name, pin(data), pin(clock))
        }
        Connection::I2c { bus, address } => on_i2c(chip.name, bus, address),
        Connection::Spi { select, ready } => {
            format!("the {} with CS on {} and DRDY on {}", chip.name, pin(select), pin(ready))
        }
    }
}

fn on_i2c(chip: &str, bus: Port, address: u8) -> String {
    format!("the {chip} on I2C bus {bus} at address {address:#04x}")
}

fn monitor(Monitor { chip, bus, address }: Monitor) -> String {
    on_i2c(&format!("{chip:?}").to_uppercase(), bus, address)
}

fn bridge(config: BridgeConfig, pin: &dyn Fn(Port) -> String) -> String {
    let pins = match config {
        BridgeConfig::PwmDir { pwm, direction, enable, .. } => {
            vec![("PWM", Some(pwm)), ("DIR", Some(direction)), ("enable", enable)]
        }
        BridgeConfig::In1In2 { in1, in2, .. } => vec![("IN1", Some(in1)), ("IN2", Some(in2))],
        BridgeConfig::PwmIn1In2 { pwm, in1, in2, .. } => {
            vec![("PWM", Some(pwm)), ("IN1", Some(in1)), ("IN2", Some(in2))]
        }
        BridgeConfig::HalfBridges { forward, reverse, enable } => {
            vec![("forward", Some(forward)), ("reverse", Some(reverse)), ("enable", Some(enable))]
        }
        _ => Vec::new(),
    };
    let wired =
        pins.into_iter().filter_map(|(name, port)| Some(format!("{name} on {}", pin(port?))));
    wired.collect::<Vec<_>>().join(", ")
}

fn encoder(config: EncoderConfig, home: Home) -> String {
    let pin = |port| pin_name(home, port);
    let pair = |[a, b]: [Port; 2]| format!("A on {}, B on {}", pin(a), pin(b));
    match config {
        EncoderConfig::Timer { timer: a } if home.board().pin_pair_counters > 0 => pair([a, a + 1]),
        EncoderConfig::Timer { timer } => {
            let pins = home.board().encoder_timers.iter().find(|(number, _)| *number == timer);
            pins.map_or(format!("timer {timer}"), |(_, pins)| {
                format!("TIM{timer}, {}", pair(*pins))
            })
        }
        EncoderConfig::Ls7366r { chip_select } => {
            format!("the LS7366R selected by {}", pin(chip_select))
        }
        EncoderConfig::Edges { a, b } => pair([a, b]),
        _ => String::new(),
    }
}
