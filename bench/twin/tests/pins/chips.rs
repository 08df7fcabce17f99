use std::f64::consts::TAU;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::{self, I2c};
use embedded_hal::spi::{self, SpiDevice};
use ina219::calibration::{IntCalibration, MicroAmpere};
use twinbench_twin::pins::{HalError, Pins};

use crate::{ON_THE_PI, assert_near, drive, pins, truth};

const ADS1115: u8 = 0x48;
const INA226: u8 = 0x40;

fn register(pins: &Pins, address: u8, register: u8) -> u16 {
    let mut bytes = [0; 2];
    pins.i2c().write_read(address, &[register], &mut bytes).unwrap();
    u16::from_be_bytes(bytes)
}

fn stand_on_the_pi() -> Pins {
    Pins::new(&truth("motor-stand", &[ON_THE_PI]), 1)
}

/// Clocks `link1` without waiting for its data pin, and gives the reading in mV/V at this gain.
fn clock_hx711(pins: &Pins, pulses: u32, gain: f64) -> f64 {
    let mut clock = pins.output("link1.clock").unwrap();
    let mut data = pins.input("link1.data").unwrap();
    let mut bits = 0;
    for pulse in 0..pulses {
        clock.set_high().unwrap();
        clock.set_low().unwrap();
        if pulse < 24 {
            bits |= i32::from(data.is_high().unwrap()) << (31 - pulse);
        }
    }
    f64::from(bits >> 8) / f64::from(1 << 24) / gain * 1000.0
}

#[test]
fn the_hx711_can_be_read_after_a_plain_delay_at_either_gain() {
    let pins = pins("gauge-stand");
    pins.delay().delay_ms(100);
    assert_near(clock_hx711(&pins, 27, 128.0), 0.021, 1e-4);
    pins.delay().delay_ms(100);
    assert_near(clock_hx711(&pins, 25, 64.0), 0.021, 1e-4);
}

#[test]
fn a_conversion_from_before_a_weight_does_not_show_it() {
    let pins = pins("gauge-stand");
    pins.delay().delay_ms(101);
    pins.hang("link1", 3.0).unwrap();
    assert_near(clock_hx711(&pins, 25, 128.0), 0.021, 1e-4);
    pins.delay().delay_ms(4000);
    assert_near(clock_hx711(&pins, 25, 128.0), 0.021 + 0.605, 1e-3);
}

#[test]
fn a_scan_of_the_bus_finds_only_the_chips_that_are_there() {
    let scan = |pins: &Pins| -> Vec<u8> {
        (1..=u8::MAX).filter(|address| pins.i2c().write(*address, &[]).is_ok()).collect()
    };
    assert_eq!(scan(&stand_on_the_pi()), [0x40, 0x41, 0x42, 0x44]);
    let pins = pins("gauge-stand");
    assert_eq!(scan(&pins), [ADS1115]);
    pins.inject("adc-absent").unwrap();
    assert_eq!(pins.i2c().write(ADS1115, &[1]), Err(HalError::NoAcknowledge { address: ADS1115 }));
}

#[test]
fn each_chip_keeps_its_own_pointer() {
    let mut bus = stand_on_the_pi().i2c();
    bus.write(0x40, &[0xFE]).unwrap();
    bus.write(0x41, &[0xFF]).unwrap();
    let mut bytes = [0; 2];
    bus.read(0x40, &mut bytes).unwrap();
    assert_eq!(&bytes, b"TI");
    bus.read(0x41, &mut bytes).unwrap();
    assert_eq!(bytes, [0x22, 0x60]);
}

#[test]
fn the_ads1115_takes_a_write_in_pieces_and_the_general_reset() {
    let pins = pins("gauge-stand");
    assert_eq!([0, 1, 2, 3].map(|at| register(&pins, ADS1115, at)), [0, 0x8583, 0x8000, 0x7FFF]);
    let mut pieces = [i2c::Operation::Write(&[2]), i2c::Operation::Write(&[0x12, 0x34])];
    pins.i2c().transaction(ADS1115, &mut pieces).unwrap();
    assert_eq!(register(&pins, ADS1115, 2), 0x1234);
    pins.i2c().write(0, &[6]).unwrap();
    assert_eq!(register(&pins, ADS1115, 2), 0x8000);
}

#[test]
fn the_ads1115_converts_continuously_and_ends_a_conversion_with_its_old_range() {
    let pins = pins("gauge-stand");
    let code = || f64::from(register(&pins, ADS1115, 0).cast_signed());
    // The zero of −0.025 mV/V, at 3.3 V and a gain of 400, in steps of 62.5 µV.
    let zero = -528.0;
    // Continuous, ±2.048 V, 8 samples a second.
    pins.i2c().write(ADS1115, &[1, 0x04, 0x03]).unwrap();
    pins.delay().delay_ms(120);
    assert_eq!(code(), 0.0);
    pins.delay().delay_ms(10);
    assert_near(code(), zero, 10.0);
    assert_eq!(register(&pins, ADS1115, 1), 0x0403);
    // ±1.024 V.
    pins.i2c().write(ADS1115, &[1, 0x06, 0x03]).unwrap();
    pins.delay().delay_ms(125);
    assert_near(code(), zero, 10.0);
    pins.delay().delay_ms(125);
    assert_near(code(), 2.0 * zero, 20.0);
    // Single-shot, which powers it down after the running conversion.
    pins.i2c().write(ADS1115, &[1, 0x07, 0x03]).unwrap();
    pins.delay().delay_ms(125);
    assert_eq!(register(&pins, ADS1115, 1), 0x8703);
}

#[test]
fn the_ina226_gives_current_and_power_once_it_is_calibrated() {
    let pins = stand_on_the_pi();
    pins.inject("motor-jam@joint1").unwrap();
    drive(&pins, 50);
    pins.delay().delay_ms(100);
    assert_eq!(register(&pins, INA226, 4), 0);
    // 0.00512 / (1 mA × 3 mΩ) is 1707, and power then counts 25 mW.
    pins.i2c().write(INA226, &[5, 0x06, 0xAB]).unwrap();
    let true_a = pins.axis("joint1").unwrap().current_a;
    assert_near(f64::from(register(&pins, INA226, 4)) * 1e-3, true_a, 0.1);
    assert_near(f64::from(register(&pins, INA226, 3)) * 0.025, 24.0 * true_a, 3.0);

    pins.i2c().write(INA226, &[0, 0x80, 0x00]).unwrap();
    assert_eq!([0, 5, 6].map(|at| register(&pins, INA226, at)), [0x4127, 0, 0]);
    pins.delay().delay_ms(2);
    assert_eq!([6, 6].map(|at| register(&pins, INA226, at)), [0x0008, 0]);
}

#[test]
fn the_ina219_crate_reads_a_stalled_motor() {
    let edits = [ON_THE_PI, ("current.ina226", "current.ina219")];
    let pins = Pins::new(&truth("motor-stand", &edits), 1);
    let address = ina219::address::Address::from_byte(0x40).unwrap();
    let calibration = IntCalibration::new(MicroAmpere(1000), 3000).unwrap();
    let mut monitor =
        ina219::SyncIna219::new_calibrated(pins.i2c(), address, calibration).ok().unwrap();
    pins.inject("motor-jam@joint1").unwrap();
    drive(&pins, 50);
    pins.delay().delay_ms(100);
    let measured = monitor.next_measurement().unwrap().unwrap();
    assert_near(measured.current.0 as f64 * 1e-6, 12.0 / 2.24725, 0.1);
    assert_near(measured.bus_voltage.voltage_mv().into(), 24_000.0, 200.0);
}

#[test]
fn the_ls7366r_clears_loads_and_narrows_its_counter() {
    let pins = stand_on_the_pi();
    let mut chip = pins.spi("joint1.encoder").unwrap();
    let mut count = [0; 4];
    let read = |bytes: &mut [u8]| {
        let mut pieces = [spi::Operation::Write(&[0x60]), spi::Operation::Read(bytes)];
        pins.spi("GPIO22").unwrap().transaction(&mut pieces).unwrap();
    };
    // MDR0: two counts to a line.
    chip.write(&[0x88, 0x02]).unwrap();
    drive(&pins, 50);
    pins.delay().delay_ms(500);
    drive(&pins, 0);
    pins.delay().delay_ms(500);
    read(&mut count);
    let turns = pins.axis("joint1").unwrap().motor_position / TAU;
    assert_near(u32::from_be_bytes(count).into(), turns * 20_000.0, 1.0);

    chip.write(&[0x20]).unwrap();
    read(&mut count);
    assert_eq!(count, [0; 4]);

    // Into DTR, from there into CNTR, and then MDR1: two bytes.
    chip.write(&[0x98, 1, 2, 3, 4]).unwrap();
    chip.write(&[0xE0]).unwrap();
    chip.write(&[0x90, 0x02]).unwrap();
    read(&mut count[..2]);
    assert_eq!(count[..2], [3, 4]);
}
