//! The twin's pins, as a user meets them. Expected bytes and figures are the data sheets' and the files'.

mod chips;
mod names;
mod rig;
mod time;

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_twin::Truth;
use twinbench_twin::pins::Pins;

/// A built-in rig, with some text replaced in both of its files.
fn truth(name: &str, edits: &[(&str, &str)]) -> Truth {
    let files = twinbench_fixtures::find(name).unwrap();
    let edit = |text: &str| edits.iter().fold(text.to_owned(), |text, (a, b)| text.replace(a, b));
    let rig = Rig::parse(Document::new("rig.toml", &edit(files.rig))).unwrap();
    Truth::parse(&Document::new("twin.toml", &edit(files.twin)), &rig).unwrap()
}

fn pins(name: &str) -> Pins {
    Pins::new(&truth(name, &[]), 1)
}

const ON_THE_PI: (&str, &str) = ("wiring = \"nucleo\"", "wiring = \"pi\"");

#[track_caller]
fn assert_near(value: f64, expected: f64, within: f64) {
    assert!((value - expected).abs() <= within, "{value} is not within {within} of {expected}");
}

/// Drives `joint1` forwards.
fn drive(pins: &Pins, percent: u8) {
    use embedded_hal::{digital::OutputPin, pwm::SetDutyCycle};
    pins.output("joint1.direction").unwrap().set_high().unwrap();
    pins.pwm("joint1.pwm").unwrap().set_duty_cycle_percent(percent).unwrap();
}
