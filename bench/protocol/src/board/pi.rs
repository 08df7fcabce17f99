//! A Raspberry Pi's header.

use super::{Board, Models};

pub static BOARD: Board = Board {
    name: "pi",
    key: Some("pi"),
    pin_name: |pin, f| write!(f, "GPIO{pin}"),
    // The header's GPIOs, less the ID EEPROM (0, 1), I2C1 (2, 3) and SPI0 (7 to 11).
    digital_pins: &[4, 5, 6, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
    pwm_pins: &[12, 13, 18, 19],
    pwm_repeats_after: None,
    i2c_pins: &[],
    spi_pins: &[],
    analog_pins: &[],
    analog_full_scale_v: 3.3,
    analog_top_code: 0,
    encoder_timers: &[],
    pin_pair_counters: 0,
    has_spi: true,
    most_edges_per_s: Some(2000.0),
    i2c_call_us: 30.0,
    other_call_us: 15.0,
    computing: None,
    has_serial_line: false,
    needs_watchdog: true,
    models: Some(Models {
        family: "Pi",
        newest: 5,
        shared_pwm: &[[12, 18], [13, 19]],
        // Its I2C controller is behind PCIe, where each register's read takes 1.6 µs. Not measured.
        newest_i2c_call_us: 80.0,
    }),
};
