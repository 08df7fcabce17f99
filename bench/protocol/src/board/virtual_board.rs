//! The board of a rig whose file gives no wiring. Its ports are numbered as they are needed.

use super::Board;

pub static BOARD: Board = Board {
    name: "virtual board",
    key: None,
    pin_name: |pin, f| write!(f, "pin {pin}"),
    digital_pins: &[],
    pwm_pins: &[],
    pwm_repeats_after: None,
    i2c_pins: &[],
    spi_pins: &[],
    analog_pins: &[],
    analog_full_scale_v: 3.3,
    analog_top_code: 4095,
    encoder_timers: &[],
    pin_pair_counters: 0,
    has_spi: false,
    most_edges_per_s: None,
    i2c_call_us: 0.0,
    other_call_us: 0.0,
    computing: None,
    has_serial_line: false,
    needs_watchdog: false,
    models: None,
};
