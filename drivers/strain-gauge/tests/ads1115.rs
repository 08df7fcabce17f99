//! Bus traffic against the ADS1115's register map.

use std::cell::Cell;

use embedded_hal::i2c::{ErrorKind, NoAcknowledgeSource};
use embedded_hal_mock::eh1::i2c::{Mock, Transaction};
use twinbench_strain_gauge::ads1115::{Address, Ads1115, Input, Range, Rate};
use twinbench_strain_gauge::{Error, Gauge};
use twinbench_traits::Clock;

struct Manual<'a>(&'a Cell<u64>);

impl Clock for Manual<'_> {
    fn now_us(&mut self) -> u64 {
        self.0.get()
    }
}

/// OS, A2−A3, ±1.024 V, single shot, 860 SPS, polarity set, comparator off.
#[allow(clippy::unusual_byte_groupings, reason = "grouped by register field")]
const START: u16 = 0b1_011_011_1_111_0_1_0_11;
const BUSY: u16 = START & 0x7FFF;
const POWER_ON: u16 = 0x8583;

fn write(config: u16) -> Transaction {
    Transaction::write(0x49, [&[1][..], &config.to_be_bytes()].concat())
}

fn read(register: u8, value: u16) -> Transaction {
    Transaction::write_read(0x49, vec![register], value.to_be_bytes().to_vec())
}

/// Range, rate and polarity; the wait for the conversion that they start; the first real start.
fn set_up() -> Vec<Transaction> {
    vec![
        write(0x8783),
        write(0x87E3),
        write(0x87EB),
        read(1, 0x07EB),
        read(1, 0x87EB),
        read(1, 0x87EB),
        write(START),
    ]
}

fn conversion(code: u16) -> Vec<Transaction> {
    vec![read(1, START), read(0, code), read(1, START), write(START)]
}

/// Polls every millisecond until `count` outcomes have come.
fn outcomes(traffic: &[Vec<Transaction>], count: usize) -> Vec<Result<i32, Error>> {
    let now_us = Cell::new(0);
    let bus = Mock::new(&traffic.concat());
    let mut gauge = Ads1115::new(
        bus,
        Manual(&now_us),
        Address::Vdd,
        Input::A2MinusA3,
        Range::Within1_024V,
        Rate::Sps860,
    );
    let mut outcomes = Vec::new();
    while outcomes.len() < count {
        match gauge.read() {
            Ok(sample) => outcomes.push(Ok(sample.counts)),
            Err(nb::Error::Other(error)) => outcomes.push(Err(error)),
            Err(nb::Error::WouldBlock) => {}
        }
        now_us.set(now_us.get() + 1000);
        assert!(now_us.get() < 1_000_000, "the driver waits for ever");
    }
    gauge.release().0.done();
    outcomes
}

#[test]
fn codes_are_signed_and_the_rails_are_errors() {
    let traffic = [
        set_up(),
        conversion(0x1234),
        conversion(0xFFFF),
        conversion(0x7FFF),
        conversion(0x8000),
        conversion(0),
    ];
    assert_eq!(
        outcomes(&traffic, 5),
        [Ok(0x1234), Ok(-1), Err(Error::Saturated), Err(Error::Saturated), Ok(0)]
    );
}

#[test]
fn a_slow_conversion_is_waited_for_and_an_endless_one_is_not() {
    assert_eq!(outcomes(&[set_up(), vec![read(1, BUSY)], conversion(5)], 1), [Ok(5)]);
    assert_eq!(outcomes(&[set_up(), vec![read(1, BUSY); 22]], 1), [Err(Error::NotResponding)]);
}

#[test]
fn a_reset_during_a_conversion_is_named_and_mended() {
    let traffic = [set_up(), vec![read(1, POWER_ON)], set_up(), conversion(9)];
    assert_eq!(outcomes(&traffic, 2), [Err(Error::ChipReset), Ok(9)]);
}

#[test]
fn a_reset_just_before_the_result_is_read_does_not_pass_as_zero() {
    let traffic = [set_up(), vec![read(1, START), read(0, 0), read(1, POWER_ON)]];
    assert_eq!(outcomes(&traffic, 1), [Err(Error::ChipReset)]);
}

#[test]
fn no_acknowledge_is_a_chip_that_does_not_respond() {
    let absent = write(0x8783).with_error(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address));
    let traffic = [vec![absent], set_up(), conversion(3)];
    assert_eq!(outcomes(&traffic, 2), [Err(Error::NotResponding), Ok(3)]);
}
