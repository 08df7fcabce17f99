//! The HX711's driver, from its configuration.

use twinbench_protocol::{Refusal, converter};
use twinbench_strain_gauge::hx711::{Gain, Hx711, Rate};

use super::{look_up, no_port};
use crate::{Board, Pull};

pub type Driver<B> =
    Hx711<<B as Board>::Input, <B as Board>::Output, <B as Board>::Delay, <B as Board>::Clock>;

pub fn open<B: Board>(board: &mut B, chip: converter::Hx711) -> Result<Driver<B>, Refusal> {
    let gain = look_up(chip.gain, [(128, Gain::A128), (64, Gain::A64), (32, Gain::B32)])?;
    let rate = look_up(chip.rate_sps, [(10, Rate::Sps10), (80, Rate::Sps80)])?;
    // Pulled up, a missing chip is never ready instead of always zero.
    let data = board.input(chip.data, Pull::Up).map_err(no_port)?;
    let clock = board.output(chip.clock).map_err(no_port)?;
    Ok(Hx711::new(data, clock, board.delay(), board.clock(), gain, rate))
}
