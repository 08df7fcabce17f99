//! SPI0 at 4 MHz. Each chip has its own select and its own mode.

use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{ErrorKind, ErrorType, Operation, SpiDevice};
use rp2040_hal::pac::io_bank0::gpio::gpio_ctrl::FUNCSEL_A as Function;
use twinbench_controller::Pull;
use twinbench_protocol::board::pico::SPI_PINS;

use crate::clock::{CORE_MHZ, Deadline, Spin};
use crate::gpio::Pin;
use crate::registers::{self, block, chip};

const DIVIDER: u8 = (CORE_MHZ / 4) as u8;
const BYTE_DEADLINE_US: u32 = 20;

pub fn restart() {
    registers::restart(block::SPI0);
    // SAFETY: the divider is even, as it must be.
    chip().SPI0.sspcpsr().write(|it| unsafe { it.cpsdvsr().bits(DIVIDER) });
    SPI_PINS.into_iter().for_each(|pin| Pin(pin).connect(Function::SPI, Some(Pull::Down)));
}

pub struct Chip {
    pub select: Pin,
    /// In mode 1, and not 0.
    pub reads_on_second_edge: bool,
}

fn exchange(byte: u8) -> Result<u8, ErrorKind> {
    let bus = chip().SPI0;
    // SAFETY: any byte is valid.
    bus.sspdr().write(|it| unsafe { it.data().bits(byte.into()) });
    let answered = Deadline::after_us(BYTE_DEADLINE_US).wait(|| bus.sspsr().read().rne().bit());
    answered.map(|()| bus.sspdr().read().data().bits() as u8).or(Err(ErrorKind::Other))
}

fn transfer(read: &mut [u8], written: &[u8]) -> Result<(), ErrorKind> {
    for place in 0..read.len().max(written.len()) {
        let answer = exchange(written.get(place).copied().unwrap_or(0))?;
        read.get_mut(place).into_iter().for_each(|byte| *byte = answer);
    }
    Ok(())
}

impl ErrorType for Chip {
    type Error = ErrorKind;
}

impl SpiDevice for Chip {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), ErrorKind> {
        let bus = chip().SPI0;
        bus.sspcr1().write(|control| control.sse().clear_bit());
        // SAFETY: this size stands for eight bits.
        bus.sspcr0().write(|it| unsafe { it.dss().bits(7).sph().bit(self.reads_on_second_edge) });
        bus.sspcr1().write(|control| control.sse().set_bit());
        self.select.set(false);
        let outcome = operations.iter_mut().try_for_each(|operation| match operation {
            Operation::Read(read) => transfer(read, &[]),
            Operation::Write(written) => transfer(&mut [], written),
            Operation::Transfer(read, written) => transfer(read, written),
            Operation::TransferInPlace(bytes) => {
                bytes.iter_mut().try_for_each(|byte| exchange(*byte).map(|answer| *byte = answer))
            }
            Operation::DelayNs(ns) => {
                Spin.delay_ns(*ns);
                Ok(())
            }
        });
        self.select.set(true);
        outcome
    }
}
