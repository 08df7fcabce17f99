//! Bus traffic against the NAU7802's register map and power-on sequence, blocking and async.

mod common;

use common::{Time, readers};
use embedded_hal::i2c::{ErrorKind, NoAcknowledgeSource};
use embedded_hal_mock::eh1::i2c::{Mock, Transaction};
use twinbench_strain_gauge::Error;
use twinbench_strain_gauge::nau7802::{Gain, Nau7802, Rate};

/// AVDDS, CS, PUR, PUA and PUD, without and with CR.
const BUSY: u8 = 0b1001_1110;
const READY: u8 = 0b1011_1110;

fn write(register: u8, value: u8) -> Transaction {
    Transaction::write(0x2A, vec![register, value])
}

fn read(register: u8, values: &[u8]) -> Transaction {
    Transaction::write_read(0x2A, vec![register], values.to_vec())
}

fn conversion(bytes: [u8; 3]) -> Vec<Transaction> {
    vec![read(0, &[READY]), read(0x12, &bytes), read(0, &[BUSY])]
}

/// Reset, power up, 3.0 V and a gain of 128, 80 a second, no chopper, start, calibrate, settle.
fn set_up() -> Vec<Transaction> {
    let steps = vec![
        write(0, 0x01),
        write(0, 0x02),
        read(0, &[0x02]),
        read(0, &[0x0A]),
        write(1, 0b0010_1111),
        write(2, 0b0011_0000),
        write(0x15, 0x30),
        write(0, 0b1001_0110),
        write(2, 0b0011_0100),
        read(2, &[0b0011_0100]),
        read(2, &[0b0011_0000]),
    ];
    [steps, vec![conversion([0; 3]); 4].concat()].concat()
}

/// `expected` leaves out the unsettled conversions.
#[track_caller]
fn check(traffic: &[Vec<Transaction>], expected: &[Result<i32, Error>]) {
    for read in readers() {
        let mut time = Time::default();
        let mut chip =
            Nau7802::new(Mock::new(&traffic.concat()), time.clone(), Gain::X128, Rate::Sps80);
        let all = std::iter::repeat_with(|| read(&mut chip, &mut time));
        let found = all.filter(|it| *it != Err(Error::Unsettled)).take(expected.len());
        assert_eq!(Vec::from_iter(found), expected);
        chip.release().0.done();
    }
}

#[test]
fn codes_are_signed_and_the_rails_are_no_samples() {
    let codes = [[0x12, 0x34, 0x56], [0xFF; 3], [0x7F, 0xFF, 0xFF], [0x80, 0, 0], [0x80, 0, 1]];
    check(
        &[set_up(), vec![read(0, &[BUSY])], codes.map(conversion).concat()],
        &[Ok(0x12_3456), Ok(-1), Err(Error::Saturated), Err(Error::Saturated), Ok(-8_388_607)],
    );
}

#[test]
fn a_reset_is_named_also_just_before_a_code_and_the_chip_is_set_up_again() {
    for reset in [vec![read(0, &[0])], vec![read(0, &[READY]), read(0x12, &[0; 3]), read(0, &[0])]]
    {
        check(&[set_up(), reset, set_up(), conversion([0, 0, 7])], &[Err(Error::ChipReset), Ok(7)]);
    }
}

#[test]
fn an_absent_chip_and_one_that_stops_converting_do_not_respond() {
    let absent = write(0, 0x01).with_error(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address));
    check(&[vec![absent], set_up(), conversion([0, 1, 0])], &[Err(Error::NotResponding), Ok(256)]);
    // Each half millisecond, from two thirds of a period after the last code until a second has passed.
    check(&[set_up(), vec![read(0, &[BUSY]); 1986]], &[Err(Error::NotResponding)]);
}
