//! The ADS1115's driver, from its configuration.

use twinbench_protocol::{Refusal, converter};
use twinbench_strain_gauge::ads1115::{Address, Ads1115, Input, Range, Rate};

use super::{look_up, no_port};
use crate::Board;

pub type Driver<B> = Ads1115<<B as Board>::I2c, <B as Board>::Clock>;

pub fn open<B: Board>(board: &mut B, chip: converter::Ads1115) -> Result<Driver<B>, Refusal> {
    use Input::{A0, A0MinusA1, A0MinusA3, A1, A1MinusA3, A2, A2MinusA3, A3};
    use Range::{
        Within0_256V, Within0_512V, Within1_024V, Within2_048V, Within4_096V, Within6_144V,
    };
    use Rate::{Sps8, Sps16, Sps32, Sps64, Sps128, Sps250, Sps475, Sps860};

    let addresses = [Address::Gnd, Address::Vdd, Address::Sda, Address::Scl];
    let inputs = [A0MinusA1, A0MinusA3, A1MinusA3, A2MinusA3, A0, A1, A2, A3];
    let ranges =
        [Within6_144V, Within4_096V, Within2_048V, Within1_024V, Within0_512V, Within0_256V];
    let rates = [Sps8, Sps16, Sps32, Sps64, Sps128, Sps250, Sps475, Sps860];

    let address = look_up(chip.address, (0x48..).zip(addresses))?;
    let input = look_up(chip.mux, (0..).zip(inputs))?;
    let range = look_up(chip.pga, (0..).zip(ranges))?;
    let rate = look_up(chip.rate, (0..).zip(rates))?;
    let bus = board.i2c(chip.bus).map_err(no_port)?;
    Ok(Ads1115::new(bus, board.clock(), address, input, range, rate))
}
