//! The ADS1220's driver, from its configuration.

use twinbench_protocol::{Refusal, converter};
use twinbench_strain_gauge::ads1220::{Ads1220, Rate};

use super::{look_up, no_port, power_of_two};
use crate::{Board, Pull};

pub type Driver<B> = Ads1220<<B as Board>::Spi, <B as Board>::Input, <B as Board>::Clock>;

pub fn open<B: Board>(board: &mut B, chip: converter::Ads1220) -> Result<Driver<B>, Refusal> {
    use Rate::{Sps20, Sps45, Sps90, Sps175, Sps330};
    let rate = look_up(
        chip.rate_sps,
        [(20, Sps20), (45, Sps45), (90, Sps90), (175, Sps175), (330, Sps330)],
    )?;
    let gain = power_of_two(chip.gain)?;
    let ready = board.input(chip.ready, Pull::Up).map_err(no_port)?;
    let spi = board.spi_in_mode_1(chip.select).map_err(no_port)?;
    Ok(Ads1220::new(spi, ready, board.clock(), gain, rate))
}
