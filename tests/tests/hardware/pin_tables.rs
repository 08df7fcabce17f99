//! The pin tables of docs/hardware.md, held against the code and the built-in rigs.

use twinbench_files::Document;
use twinbench_files::rig::{Rig, pin_name};
use twinbench_protocol::board::pico;
use twinbench_protocol::config::{
    BridgeConfig, CurrentConfig, EncoderConfig, GaugeConfig, Monitor, Port, SupplyConfig,
};
use twinbench_protocol::{Home, nucleo};

use crate::support::{read_rig, repository};

/// The rows of the table under a marker, less its heading.
fn documented(marker: &str) -> Vec<String> {
    let page = std::fs::read_to_string(repository("docs/hardware.md")).unwrap();
    let (_, table) = page.split_once(&format!("<!-- pins: {marker} -->\n")).unwrap();
    table.lines().skip(2).take_while(|line| line.starts_with('|')).map(str::to_owned).collect()
}

fn row(home: Home, name: &str, pins: impl IntoIterator<Item = Port>) -> String {
    let names: Vec<_> = pins.into_iter().map(|pin| pin_name(home, pin)).collect();
    format!("| {name} | {} |", names.join(", "))
}

fn fixture(name: &str) -> Rig {
    read_rig(&repository(&format!("fixtures/{name}/rig.toml")))
}

/// Each signal of a rig, and where it is wired on `home`.
fn signals(rig: &Rig, home: Home) -> Vec<(String, Option<String>)> {
    let wiring = rig.wiring(home).unwrap();
    let pin = |pin| pin_name(home, pin);
    let monitor = |Monitor { chip, address, .. }| {
        format!("{} at {address:#04x}", format!("{chip:?}").to_uppercase())
    };
    let encoder = |config| match config {
        EncoderConfig::Timer { timer } => format!("TIM{timer}"),
        EncoderConfig::Ls7366r { chip_select } => format!("LS7366R, select {}", pin(chip_select)),
        other => panic!("describe {other:?}"),
    };
    let supply = match wiring.bench.supply {
        SupplyConfig::Analog { pin: input, .. } => Some(pin(input)),
        SupplyConfig::Monitor(chip) => Some(monitor(chip)),
        _ => None,
    };
    let mut all = vec![
        ("Emergency stop".to_owned(), wiring.bench.emergency_stop.map(pin)),
        ("Heartbeat".to_owned(), wiring.bench.heartbeat.map(pin)),
        ("Supply voltage".to_owned(), supply),
    ];
    for (axis, config) in rig.axes.iter().zip(&wiring.axes) {
        let BridgeConfig::PwmDir { pwm, direction, enable, .. } = config.bridge else {
            panic!("describe {:?}", config.bridge)
        };
        let current = match config.current {
            CurrentConfig::Analog { pin: input, .. } => pin(input),
            CurrentConfig::Monitor { monitor: chip, .. } => monitor(chip),
            other => panic!("describe {other:?}"),
        };
        let parts = [
            ("PWM", Some(pin(pwm))),
            ("direction", Some(pin(direction))),
            ("enable", enable.map(pin)),
            ("encoder", Some(encoder(config.encoder))),
            ("reference encoder", config.reference.map(encoder)),
            ("current", Some(current)),
            ("switch", config.home.map(|switch| pin(switch.pin))),
        ];
        all.extend(parts.map(|(part, place)| (format!("{} {part}", axis.name), place)));
    }
    for (gauge, config) in rig.gauges.iter().zip(&wiring.gauges) {
        let place = match *config {
            GaugeConfig::Hx711 { data, clock, .. } => {
                format!("HX711, data {}, clock {}", pin(data), pin(clock))
            }
            GaugeConfig::Ads1115 { address, .. } => format!("ADS1115 at {address:#04x}"),
            other => panic!("describe {other:?}"),
        };
        all.push((gauge.name.clone(), Some(place)));
    }
    all
}

fn rig_rows(name: &str) -> Vec<String> {
    let [nucleo, pi] = [Home::Nucleo, Home::Pi].map(|home| signals(&fixture(name), home));
    let wired = nucleo
        .into_iter()
        .zip(pi)
        .filter(|((_, nucleo), (_, pi))| nucleo.is_some() || pi.is_some());
    let cell = |place: Option<String>| place.unwrap_or("none".to_owned());
    wired
        .map(|((signal, nucleo), (_, pi))| {
            format!("| {signal} | {} | {} |", cell(nucleo), cell(pi))
        })
        .collect()
}

#[test]
fn the_nucleos_table_is_the_firmwares() {
    let row = |name: &str, pins: &[Port]| row(Home::Nucleo, name, pins.iter().copied());
    let mut rows = vec![row("PWM", &nucleo::PWM_PINS)];
    rows.extend(
        nucleo::ENCODER_TIMERS
            .map(|(timer, pins)| row(&format!("Encoder TIM{timer}, A and B"), &pins)),
    );
    rows.extend([
        row("Analog, 0 to 3.3 V", &nucleo::ANALOG_PINS.map(|(pin, _)| pin)),
        row("I2C, SCL and SDA", &nucleo::I2C_BUS.1),
        row("Serial through the ST-LINK, TX and RX", &nucleo::SERIAL_PINS),
        row("Any digital input or output", &nucleo::DIGITAL_PINS),
    ]);
    assert_eq!(documented("nucleo"), rows);
}

#[test]
fn the_picos_table_is_the_firmwares() {
    let row = |name: &str, pins: &[Port]| row(Home::Pico, name, pins.iter().copied());
    let rows = [
        row("Any digital input or output, PWM, or encoder edge", &pico::PINS),
        row("Analog, 0 to 3.3 V", &pico::ANALOG_PINS.map(|(pin, _)| pin)),
        row("I2C, SDA and SCL", &pico::I2C_BUS.1),
        row("SPI, MISO, SCK and MOSI", &pico::SPI_PINS),
    ];
    assert_eq!(documented("pico"), rows);
}

#[test]
fn the_pis_table_is_what_a_rig_file_may_name() {
    let text = std::fs::read_to_string(repository("tests/tests/hardware/pi/rig.toml")).unwrap();
    let accepted_for = |name: &'static str| {
        let text = &text;
        (0..64).filter(move |pin| {
            let moved = text.replace(name, &format!("GPIO{pin}"));
            // A pin that another signal of this rig has is still a pin of the right kind.
            let error = Rig::parse(Document::new("rig.toml", &moved)).err();
            error.is_none_or(|error| error.to_string().contains("is also used"))
        })
    };
    let digital = "Any digital input or output, LS7366R select, or encoder edge";
    let rows = [
        row(Home::Pi, "PWM", accepted_for("GPIO12")),
        row(Home::Pi, digital, accepted_for("GPIO26")),
    ];
    assert_eq!(documented("pi"), rows);
}

#[test]
fn the_rigs_tables_are_their_files() {
    for name in ["parallelogram-arm", "gauge-stand"] {
        let rows = rig_rows(name);
        assert!(documented(name) == rows, "the table of {name} should be:\n{}", rows.join("\n"));
    }
    let mut arm = documented("parallelogram-arm");
    arm.retain(|row| !row.contains("switch") && !row.contains("reference"));
    assert_eq!(rig_rows("motor-stand"), arm);
}
