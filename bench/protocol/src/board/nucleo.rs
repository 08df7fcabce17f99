//! The firmware's ports on a NUCLEO-F446RE. The firmware sets its pins up from these tables, and the
//! host checks rig files against them. A pin's number is 16 times its bank (A is 0), plus its line.

use super::Board;
use crate::config::Port;

pub(super) static BOARD: Board = Board {
    name: "nucleo",
    key: Some("nucleo"),
    pin_name: |pin, f| write!(f, "{}", PinName(pin)),
    digital_pins: &DIGITAL_PINS,
    pwm_pins: &PWM_PINS,
    pwm_repeats_after: None,
    i2c_pins: &[],
    spi_pins: &[],
    analog_pins: &ANALOG_PINS,
    analog_full_scale_v: ANALOG_FULL_SCALE_V,
    analog_top_code: 4095,
    encoder_timers: &ENCODER_TIMERS,
    pin_pair_counters: 0,
    has_spi: false,
    most_edges_per_s: None,
    i2c_call_us: 0.0,
    other_call_us: 0.0,
    computing: None,
    has_serial_line: true,
    needs_watchdog: false,
    models: None,
};

const fn pa(line: u8) -> Port {
    line
}

const fn pb(line: u8) -> Port {
    16 + line
}

const fn pc(line: u8) -> Port {
    32 + line
}

/// The chip, as probe-rs names it.
pub const CHIP: &str = "STM32F446RETx";

/// PWM outputs: channels 1 to 4 of TIM8.
pub const PWM_PINS: [Port; 4] = [pc(6), pc(7), pc(8), pc(9)];

/// Timers in encoder mode: the timer's number, and its A and B pins.
pub const ENCODER_TIMERS: [(Port, [Port; 2]); 4] =
    [(1, [pa(8), pa(9)]), (3, [pb(4), pb(5)]), (4, [pb(6), pb(7)]), (5, [pa(0), pa(1)])];

/// Analog inputs: the pin, and its channel of ADC1.
pub const ANALOG_PINS: [(Port, u8); 5] =
    [(pc(0), 10), (pc(1), 11), (pc(2), 12), (pc(3), 13), (pa(4), 4)];
/// The top of the analog inputs' range.
pub const ANALOG_FULL_SCALE_V: f32 = 3.3;

/// The one I2C bus: its number, and its SCL and SDA pins.
pub const I2C_BUS: (Port, [Port; 2]) = (1, [pb(8), pb(9)]);

/// USART2's TX and RX, which the ST-LINK carries to USB.
pub const SERIAL_PINS: [Port; 2] = [pa(2), pa(3)];

/// Pins free to be any digital input or output. Each floats during reset.
pub const DIGITAL_PINS: [Port; 19] = [
    pa(5),
    pa(6),
    pa(7),
    pa(10),
    pa(11),
    pa(12),
    pb(0),
    pb(1),
    pb(2),
    pb(10),
    pb(12),
    pb(13),
    pb(14),
    pb(15),
    pc(4),
    pc(5),
    pc(10),
    pc(11),
    pc(12),
];

/// Prints a pin as on the board, such as `PC6`.
#[derive(Clone, Copy, Debug)]
pub struct PinName(pub Port);

impl core::fmt::Display for PinName {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "P{}{}", char::from(b'A' + self.0 / 16), self.0 % 16)
    }
}
