//! Bus traffic against the ADS1220's commands and its example of a bridge, blocking and async.

mod common;

use std::cell::Cell;
use std::convert::Infallible;

use common::{Time, readers};
use embedded_hal::digital::{ErrorType, InputPin};
use embedded_hal_mock::eh1::spi::{Mock, Transaction};
use twinbench_strain_gauge::Error;
use twinbench_strain_gauge::ads1220::{Ads1220, Gain, Rate};

type Traffic = Vec<Transaction<u8>>;

/// The data sheet's settings for a resistive bridge, at a gain of 128 and 20 samples a second.
const BRIDGE: [u8; 4] = [0x3E, 0x04, 0x98, 0x00];

fn command(written: &[u8], read: &[u8]) -> Traffic {
    let answer = Transaction::transfer_in_place(vec![0; read.len()], read.to_vec());
    let start = [Transaction::transaction_start(), Transaction::write_vec(written.to_vec())];
    let rest = (!read.is_empty()).then_some(answer).into_iter();
    start.into_iter().chain(rest).chain([Transaction::transaction_end()]).collect()
}

fn configure(read_back: [u8; 4]) -> Traffic {
    let write = command(&[&[0x43][..], &BRIDGE].concat(), &[]);
    [command(&[0x06], &[]), write, command(&[0x23], &read_back)].concat()
}

fn conversion(bytes: [u8; 3]) -> Traffic {
    [command(&[0x10], &bytes), command(&[0x23], &BRIDGE)].concat()
}

fn start() -> Traffic {
    [configure(BRIDGE), command(&[0x08], &[])].concat()
}

fn set_up() -> Traffic {
    [start(), conversion([0; 3]), conversion([0; 3])].concat()
}

/// DRDY falls every 50 ms and rises once it has been seen, unless it is stuck.
struct Ready {
    time: Time,
    seen: Cell<u64>,
    stuck_low: Option<bool>,
}

impl ErrorType for Ready {
    type Error = Infallible;
}

impl InputPin for Ready {
    fn is_low(&mut self) -> Result<bool, Infallible> {
        let ended = self.time.0.get() / 50_000;
        Ok(self.stuck_low.unwrap_or(self.seen.replace(ended) < ended))
    }

    fn is_high(&mut self) -> Result<bool, Infallible> {
        self.is_low().map(|low| !low)
    }
}

/// `expected` leaves out the unsettled conversions.
#[track_caller]
fn check(stuck_low: Option<bool>, traffic: &[Traffic], expected: &[Result<i32, Error>]) {
    for read in readers() {
        let mut time = Time::default();
        let ready = Ready { time: time.clone(), seen: Cell::new(0), stuck_low };
        let spi = Mock::new(&traffic.concat());
        let mut chip = Ads1220::new(spi, ready, time.clone(), Gain::X128, Rate::Sps20);
        let all = std::iter::repeat_with(|| read(&mut chip, &mut time));
        let found = all.filter(|it| *it != Err(Error::Unsettled)).take(expected.len());
        assert_eq!(Vec::from_iter(found), expected);
        chip.release().0.done();
    }
}

#[test]
fn codes_are_signed_and_the_rails_are_no_samples() {
    let codes = [[0, 0, 1], [0xFF; 3], [0x7F, 0xFF, 0xFF], [0x80, 0, 0]];
    let expected = [Ok(1), Ok(-1), Err(Error::Saturated), Err(Error::Saturated)];
    check(None, &[set_up(), codes.map(conversion).concat()], &expected);
}

#[test]
fn the_code_of_a_chip_that_was_reset_is_never_handed_over() {
    let reset = [command(&[0x10], &[0, 9, 9]), command(&[0x23], &[0; 4])].concat();
    check(
        None,
        &[set_up(), reset, set_up(), conversion([0, 0, 7])],
        &[Err(Error::ChipReset), Ok(7)],
    );
}

#[test]
fn an_absent_chip_and_a_stuck_ready_pin_are_named() {
    check(Some(false), &[configure([0; 4]), configure([0xFF; 4])], &[Err(Error::NotResponding); 2]);
    check(Some(false), &[start(), command(&[0x23], &BRIDGE)], &[Err(Error::NotResponding)]);
    // Each half millisecond, until four periods and 20 ms have passed.
    let stale = vec![conversion([0, 0, 5]); 441].concat();
    check(Some(true), &[start(), stale], &[Err(Error::DataStuckLow)]);
}
