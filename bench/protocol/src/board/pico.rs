//! The firmware's ports on a Raspberry Pi Pico, by their GP numbers. The firmware sets its pins up
//! from these tables, and the host checks rig files against them.

use super::{Board, Computing};
use crate::config::Port;

pub(super) static BOARD: Board = Board {
    name: "pico",
    key: Some("pico"),
    pin_name: |pin, f| write!(f, "GP{pin}"),
    digital_pins: &PINS,
    pwm_pins: &PINS,
    pwm_repeats_after: Some(PWM_CHANNELS),
    i2c_pins: &I2C_BUS.1,
    spi_pins: &SPI_PINS,
    analog_pins: &ANALOG_PINS,
    analog_full_scale_v: ANALOG_FULL_SCALE_V,
    analog_top_code: 4095,
    encoder_timers: &[],
    pin_pair_counters: COUNTERS,
    has_spi: true,
    most_edges_per_s: None,
    i2c_call_us: 10.0,
    other_call_us: 5.0,
    // Counted in an emulator: see docs/performance.md.
    computing: Some(Computing { base_us: 230.0, axis_us: 105.0, gauge_us: 30.0 }),
    has_serial_line: true,
    needs_watchdog: false,
    models: None,
};

/// The chip, as probe-rs names it.
pub const CHIP: &str = "RP2040";
/// The vendor and the product: Raspberry Pi's numbers for an RP2040 that is a plain serial port.
pub const USB_ID: [u16; 2] = [0x2E8A, 0x000A];
/// What the firmware calls itself on USB.
pub const USB_PRODUCT: &str = "Twinbench Pico";

/// The pins on the board's edge. Each is pulled down during reset.
pub const PINS: [Port; 26] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 26, 27, 28];
/// A pin's channel is what is left of its number by this.
pub const PWM_CHANNELS: u8 = 16;
/// The state machines of PIO0.
pub const COUNTERS: u8 = 4;
/// Analog inputs: the pin, and its channel of the ADC.
pub const ANALOG_PINS: [(Port, u8); 3] = [(26, 0), (27, 1), (28, 2)];
/// The top of the analog inputs' range.
pub const ANALOG_FULL_SCALE_V: f32 = 3.3;
/// The one I2C bus: its number, and its SDA and SCL pins.
pub const I2C_BUS: (Port, [Port; 2]) = (1, [14, 15]);
/// SPI0's MISO, SCK and MOSI.
pub const SPI_PINS: [Port; 3] = [16, 18, 19];
