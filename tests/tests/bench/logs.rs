//! `analyze` on logs as people have them. Each is made here, from a closed form.

mod gate;
mod hints;
mod layouts;
mod motors;
mod tables;
mod wpilib;

use std::f64::consts::TAU;

use serde_json::Value;
use twinbench_tests::assert_within;

use crate::desk;

const RPM_PER_V: f64 = 40.0;
const TIME_CONSTANT_S: f64 = 0.08;

/// Nearly normal, with a standard deviation of 1.
fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut dice = fastrand::Rng::with_seed(seed);
    move || (0..12).map(|_| dice.f64()).sum::<f64>() - 6.0
}

/// The share of its way that a first-order response has gone after this time.
fn risen(time_s: f64, time_constant_s: f64) -> f64 {
    1.0 - (-time_s.max(0.0) / time_constant_s).exp()
}

/// Milliseconds, volts and rpm of a motor that gets 4.5 V at 0.3 s and 9 V at 1.2 s.
fn two_steps() -> impl Iterator<Item = (u32, f64, f64)> {
    let mut noise = noise(1);
    (0..220).map(move |row| {
        let time_s = f64::from(row) / 100.0;
        let volts = 4.5 * f64::from(u8::from(row >= 30) + u8::from(row >= 120));
        let steps = risen(time_s - 0.3, TIME_CONSTANT_S) + risen(time_s - 1.2, TIME_CONSTANT_S);
        (10 * row, volts, (10.0 * (4.5 * RPM_PER_V * steps + noise())).round() / 10.0)
    })
}

fn two_steps_as(header: &str, row: impl Fn(u32, f64, f64) -> String) -> String {
    two_steps().fold(header.to_owned(), |text, (ms, volts, rpm)| text + &row(ms, volts, rpm) + "\n")
}

fn two_steps_csv(header: &str) -> String {
    two_steps_as(&format!("{header}\n"), |ms, volts, rpm| format!("{ms},{volts},{rpm}"))
}

#[track_caller]
fn assert_is_the_motor(step: &Value) {
    assert_within(step, "gain", RPM_PER_V * TAU / 60.0, 0.01);
    assert_within(step, "time_constant", TIME_CONSTANT_S, 0.04);
}

/// `words` are the kind of analysis and its flags.
#[track_caller]
fn analyse(log: impl AsRef<[u8]>, words: &str, status: i32) -> Value {
    let (kind, flags) = words.split_once(' ').unwrap_or((words, ""));
    let arguments = ["analyze", kind, "log"].into_iter().chain(flags.split_whitespace());
    desk().write("log", log).result(&Vec::from_iter(arguments), status)["steps"][0].clone()
}

/// The messages of the warnings with this code.
fn warned(step: &Value, code: &str) -> String {
    let all = step["warnings"].as_array().unwrap().iter();
    all.filter(|it| it["code"] == code).filter_map(|it| it["message"].as_str()).collect()
}

#[track_caller]
fn assert_notes(step: &Value, text: &str) {
    let notes = step["notes"].as_array().unwrap();
    assert!(notes.iter().any(|note| note.as_str().unwrap().contains(text)), "{notes:#?}");
}
