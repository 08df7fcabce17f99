//! Drivers from crates.io, unchanged, under known weights.

use std::time::Duration;

use ads1x1x::{Ads1x1x, TargetAddr, channel};
use embedded_hal::delay::DelayNs;
use hx711::Hx711;
use twinbench_twin::pins::{HalError, Pins};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// 2 mV/V at 10 N, a gain of 128, and 2²⁴ counts for the excitation.
const HX711_COUNTS_PER_N: f64 = 0.002 / 10.0 * 128.0 * 16_777_216.0;
/// 1 mV/V at 5 N, 3.3 V, an amplifier of 400, and 62.5 µV for a count.
const ADS1115_COUNTS_PER_N: f64 = 0.001 / 5.0 * 3.3 * 400.0 / 62.5e-6;

/// Tares a gauge, and then holds what `read_n` makes of three weights against the true force.
fn weigh(pins: &Pins, gauge: &str, mut read_n: impl FnMut() -> f64) -> Outcome {
    let tare_n = read_n();
    for weight_n in [1.0, 2.5, 5.0] {
        pins.hang(gauge, weight_n)?;
        pins.delay().delay_ms(500);
        let measured_n = read_n() - tare_n;
        assert!((measured_n - pins.force_n(gauge)?).abs() < 0.01, "it read {measured_n} N");
        assert!((measured_n - weight_n).abs() < 0.01);
    }
    Ok(())
}

#[test]
fn the_hx711_crate_weighs() -> Outcome {
    let pins = Pins::open("stand/rig.toml", "stand/twin.toml")?;
    let mut adc =
        Hx711::new(pins.delay(), pins.input("scale.data")?, pins.output("scale.clock")?).unwrap();
    weigh(&pins, "scale", || f64::from(nb::block!(adc.retrieve()).unwrap()) / HX711_COUNTS_PER_N)
}

#[test]
fn the_ads1x1x_crate_weighs_in_single_shots() -> Outcome {
    let pins = Pins::open("stand/rig.toml", "stand/twin.toml")?;
    let mut adc = Ads1x1x::new_ads1115(pins.i2c(), TargetAddr::Gnd);
    weigh(&pins, "plate", || {
        f64::from(nb::block!(adc.read(channel::DifferentialA0A1)).unwrap()) / ADS1115_COUNTS_PER_N
    })
}

#[test]
fn the_ads1x1x_crate_weighs_continuously() -> Outcome {
    let pins = Pins::open("stand/rig.toml", "stand/twin.toml")?;
    let adc = Ads1x1x::new_ads1115(pins.i2c(), TargetAddr::Gnd);
    let mut adc = adc.into_continuous().or(Err("the chip did not answer"))?;
    // Until the first conversion ends, the chip reads zero.
    pins.delay().delay_ms(10);
    weigh(&pins, "plate", || f64::from(adc.read().unwrap()) / ADS1115_COUNTS_PER_N)
}

/// On a board, this call would never return.
#[test]
fn the_hx711_crate_waits_for_a_missing_chip_until_time_is_up() -> Outcome {
    let pins = Pins::open("stand/rig.toml", "stand/twin.toml")?;
    pins.inject("gauge-absent@scale")?;
    pins.set_time_limit(Duration::from_secs(1));

    let adc = Hx711::new(pins.delay(), pins.input("PA6")?, pins.output("PA7")?);
    assert!(matches!(
        adc,
        Err(hx711::Error::Input(HalError::TimeIsUp) | hx711::Error::Output(HalError::TimeIsUp))
    ));
    Ok(())
}
