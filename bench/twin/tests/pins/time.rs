use std::time::Duration;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::InputPin;
use embedded_hal::i2c::I2c;
use twinbench_traits::Clock;
use twinbench_twin::pins::HalError;

use crate::{assert_near, drive, pins};

#[test]
fn a_busy_wait_on_a_pin_sees_the_hx711_settle() {
    let pins = pins("gauge-stand");
    let mut data = pins.input("link1.data").unwrap();
    while data.is_high().unwrap() {}
    // The data sheet's settling time at 80 samples a second.
    assert_eq!(pins.elapsed(), Duration::from_millis(50));
}

#[test]
fn a_wait_that_would_never_end_gets_an_error() {
    let pins = pins("gauge-stand");
    pins.inject("gauge-absent@link1").unwrap();
    pins.set_time_limit(Duration::from_millis(200));
    let mut data = pins.input("link1.data").unwrap();
    while data.is_high() == Ok(true) {}
    assert_eq!(pins.elapsed(), Duration::from_millis(200));
    assert_eq!(data.is_high(), Err(HalError::TimeIsUp));
    assert_eq!(pins.i2c().write(0x48, &[]), Err(HalError::TimeIsUp));

    pins.set_time_limit(Duration::MAX);
    assert_eq!(data.is_high(), Ok(true));
}

#[test]
fn a_wait_on_the_clock_ends_even_past_the_limit() {
    let pins = pins("motor-stand");
    pins.set_time_limit(Duration::from_millis(1));
    let mut clock = pins.clock();
    while clock.now_us() < 5000 {}
    assert_eq!(pins.elapsed(), Duration::from_millis(5));
}

#[test]
fn a_delay_of_weeks_simulates_only_the_first_minute() {
    let pins = pins("motor-stand");
    drive(&pins, 50);
    pins.delay().delay_ms(u32::MAX);
    let axis = pins.axis("joint1").unwrap();
    assert_near(axis.motor_position / axis.speed, 60.0, 0.1);
}

#[test]
fn a_fault_strikes_at_its_time_within_a_delay() {
    let pins = pins("motor-stand");
    drive(&pins, 50);
    pins.delay().delay_ms(1000);
    let before = pins.axis("joint1").unwrap();
    pins.inject("motor-jam@joint1,start=0.25s").unwrap();
    pins.delay().delay_ms(1000);
    let turned_rad = pins.axis("joint1").unwrap().motor_position - before.motor_position;
    assert_near(turned_rad / before.speed, 0.25, 0.001);
}
