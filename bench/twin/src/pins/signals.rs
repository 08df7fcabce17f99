//! The names of a rig's signals, and where each leads.

use twinbench_files::rig::{Rig, Wiring, pin_name};
use twinbench_protocol::Home;
use twinbench_protocol::config::{
    AxisConfig, BridgeConfig, CurrentConfig, EncoderConfig, End, Port, SupplyConfig,
};
use twinbench_protocol::converter::Connection;

use super::Error;

/// What a signal is, as the board sees it.
#[derive(Clone, Copy)]
pub enum Wire {
    Output(Port),
    Pwm(Port),
    Input(Port),
    Analog(Port),
    Timer(EncoderConfig),
    Spi(EncoderConfig),
    Select(Port),
    PhaseA(EncoderConfig),
    PhaseB(EncoderConfig),
}

struct Signal {
    name: String,
    /// The virtual board has no names of its own.
    board_name: Option<String>,
    wire: Wire,
}

pub struct Signals {
    home: Home,
    all: Vec<Signal>,
}

impl Signals {
    pub fn new(rig: &Rig, wiring: &Wiring) -> Self {
        let mut signals = Self { home: wiring.home, all: Vec::new() };
        for (axis, config) in rig.axes.iter().zip(&wiring.axes) {
            signals.add_axis(&axis.name, config);
        }
        for switch in &wiring.end_switches {
            let key = if switch.end == End::Low { "low_switch" } else { "high_switch" };
            let name = format!("{}.{key}", rig.axes[usize::from(switch.axis)].name);
            signals.add_pin(name, switch.pin, Wire::Input);
        }
        for (gauge, config) in rig.gauges.iter().zip(&wiring.gauges) {
            let mut add = |key, pin, wire: fn(Port) -> Wire| {
                signals.add_pin(format!("{}.{key}", gauge.name), pin, wire)
            };
            match config.describe().connection {
                Connection::Pins { data, clock } => {
                    add("data", data, Wire::Input);
                    add("clock", clock, Wire::Output);
                }
                Connection::Spi { select, ready } => {
                    add("select", select, Wire::Select);
                    add("ready", ready, Wire::Input);
                }
                Connection::I2c { .. } => {}
            }
        }
        let bench = wiring.bench;
        if let Some(pin) = bench.emergency_stop {
            signals.add_pin("emergency_stop".into(), pin, Wire::Input);
        }
        if let Some(pin) = bench.heartbeat {
            signals.add_pin("heartbeat".into(), pin, Wire::Output);
        }
        if let SupplyConfig::Analog { pin, .. } = bench.supply {
            signals.add_pin("supply".into(), pin, Wire::Analog);
        }
        if let Some(pin) = bench.auxiliary {
            signals.add_pin("accelerometer".into(), pin, Wire::Analog);
        }
        signals
    }

    /// What `fits` makes of the signal called `name`. It answers `None` for one of another `kind`.
    pub fn find<T>(
        &self,
        name: &str,
        kind: &'static str,
        fits: impl Fn(Wire) -> Option<T>,
    ) -> Result<T, Error> {
        let by_rig = self.all.iter().map(|signal| (&signal.name, signal.wire));
        let by_board =
            self.all.iter().filter_map(|signal| Some((signal.board_name.as_ref()?, signal.wire)));
        let (names, mut found): (Vec<_>, Vec<_>) =
            by_rig.chain(by_board).filter_map(|(name, wire)| Some((name, fits(wire)?))).unzip();
        Ok(found.swap_remove(position(name, kind, names.into_iter())?))
    }

    fn add_axis(&mut self, axis: &str, config: &AxisConfig) {
        let name = |key: &str| format!("{axis}.{key}");
        match config.bridge {
            BridgeConfig::PwmDir { pwm, direction, enable, .. } => {
                self.add_pin(name("pwm"), pwm, Wire::Pwm);
                self.add_pin(name("direction"), direction, Wire::Output);
                if let Some(enable) = enable {
                    self.add_pin(name("enable"), enable, Wire::Output);
                }
            }
            BridgeConfig::In1In2 { in1, in2, .. } => {
                self.add_pin(name("in1"), in1, Wire::Pwm);
                self.add_pin(name("in2"), in2, Wire::Pwm);
            }
            BridgeConfig::PwmIn1In2 { pwm, in1, in2, .. } => {
                self.add_pin(name("pwm"), pwm, Wire::Pwm);
                self.add_pin(name("in1"), in1, Wire::Output);
                self.add_pin(name("in2"), in2, Wire::Output);
            }
            BridgeConfig::HalfBridges { forward, reverse, enable } => {
                self.add_pin(name("forward"), forward, Wire::Pwm);
                self.add_pin(name("reverse"), reverse, Wire::Pwm);
                self.add_pin(name("enable"), enable, Wire::Output);
            }
            // `modelled::check` refuses any other.
            _ => {}
        }
        self.add_encoder(name("encoder"), config.encoder);
        if let Some(reference) = config.reference {
            self.add_encoder(name("reference"), reference);
        }
        if let CurrentConfig::Analog { pin, .. } = config.current {
            self.add_pin(name("current"), pin, Wire::Analog);
        }
        if let Some(home) = config.home {
            self.add_pin(name("switch"), home.pin, Wire::Input);
        }
    }

    fn add_encoder(&mut self, name: String, encoder: EncoderConfig) {
        match encoder {
            EncoderConfig::Timer { timer } => {
                self.add(name, format!("TIM{timer}"), Wire::Timer(encoder));
            }
            EncoderConfig::Ls7366r { chip_select } => {
                self.add_pin(name, chip_select, |_| Wire::Spi(encoder));
            }
            EncoderConfig::Edges { a, b } => {
                self.add_pin(format!("{name}.a"), a, |_| Wire::PhaseA(encoder));
                self.add_pin(format!("{name}.b"), b, |_| Wire::PhaseB(encoder));
            }
            // `modelled::check` refuses any other.
            _ => {}
        }
    }

    fn add_pin(&mut self, name: String, pin: Port, wire: impl Fn(Port) -> Wire) {
        self.add(name, pin_name(self.home, pin), wire(pin));
    }

    fn add(&mut self, name: String, board_name: String, wire: Wire) {
        let board_name = self.home.board().key.is_some().then_some(board_name);
        self.all.push(Signal { name, board_name, wire });
    }
}

/// The place of `name` among `names`, in any letter case.
pub fn position<'a>(
    name: &str,
    kind: &'static str,
    names: impl Iterator<Item = &'a String> + Clone,
) -> Result<usize, Error> {
    let wanted = name.trim().to_lowercase();
    names.clone().position(|known| known.to_lowercase() == wanted).ok_or_else(|| {
        Error::UnknownName { kind, name: name.to_owned(), known: names.cloned().collect() }
    })
}
