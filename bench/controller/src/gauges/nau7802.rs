//! The NAU7802's driver, from its configuration.

use twinbench_protocol::{Refusal, converter};
use twinbench_strain_gauge::nau7802::{Nau7802, Rate};

use super::{look_up, no_port, power_of_two};
use crate::Board;

pub type Driver<B> = Nau7802<<B as Board>::I2c, <B as Board>::Clock>;

pub fn open<B: Board>(board: &mut B, chip: converter::Nau7802) -> Result<Driver<B>, Refusal> {
    use Rate::{Sps10, Sps20, Sps40, Sps80, Sps320};
    let rate = look_up(
        chip.rate_sps,
        [(10, Sps10), (20, Sps20), (40, Sps40), (80, Sps80), (320, Sps320)],
    )?;
    let gain = power_of_two(chip.gain)?;
    Ok(Nau7802::new(board.i2c(chip.bus).map_err(no_port)?, board.clock(), gain, rate))
}
