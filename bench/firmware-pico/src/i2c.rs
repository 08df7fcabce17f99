//! I2C1 at 400 kHz. Unlike the HAL's, every transfer has a deadline.

use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};
use rp2040_hal::pac::io_bank0::gpio::gpio_ctrl::FUNCSEL_A as Function;
use twinbench_controller::Pull;
use twinbench_protocol::board::pico::I2C_BUS;

use crate::clock::{CORE_MHZ, Deadline, Spin};
use crate::gpio::Pin;
use crate::registers::{self, block, chip};

/// 1.5 µs low, and 1 µs high less what the block adds to that.
const LOW_CYCLES: u16 = (CORE_MHZ * 3 / 2) as u16;
const HIGH_CYCLES: u16 = CORE_MHZ as u16 - SPIKE_CYCLES as u16 - 7;
/// 50 ns.
const SPIKE_CYCLES: u8 = (CORE_MHZ / 20) as u8;
/// 300 ns.
const HOLD_CYCLES: u16 = (CORE_MHZ * 3 / 10) as u16;
/// Twice the longest transfer of any driver.
const DEADLINE_US: u32 = 300;
const HALF_BIT_US: u32 = 5;

/// Frees a chip that was cut off in the middle of a byte, and sets the block up.
pub fn restart() {
    let [sda, scl] = I2C_BUS.1.map(Pin);
    for pin in [sda, scl] {
        pin.set(false);
        pin.make_input(Pull::Up);
    }
    for is_low in [false, true].into_iter().cycle().take(19) {
        scl.drive(is_low && !sda.level());
        Spin.delay_us(HALF_BIT_US);
    }
    registers::restart(block::I2C1);
    let bus = chip().I2C1;
    // SAFETY: the counts are within the data sheet's ranges. The block wakes as a master in fast mode.
    unsafe {
        bus.ic_fs_scl_hcnt().write(|it| it.ic_fs_scl_hcnt().bits(HIGH_CYCLES));
        bus.ic_fs_scl_lcnt().write(|it| it.ic_fs_scl_lcnt().bits(LOW_CYCLES));
        bus.ic_fs_spklen().write(|it| it.ic_fs_spklen().bits(SPIKE_CYCLES));
        bus.ic_sda_hold().write(|it| it.ic_sda_tx_hold().bits(HOLD_CYCLES));
    }
    [sda, scl].into_iter().for_each(|pin| pin.connect(Function::I2C, Some(Pull::Up)));
}

pub struct Bus;

impl ErrorType for Bus {
    type Error = ErrorKind;
}

/// Queues each byte, and waits for those that are read. The block restarts where the direction changes.
fn run(operations: &mut [Operation<'_>], deadline: Deadline) -> Option<()> {
    let bus = chip().I2C1;
    let length = |it: &Operation<'_>| match it {
        Operation::Read(bytes) => bytes.len(),
        Operation::Write(bytes) => bytes.len(),
    };
    let has_failed = || bus.ic_raw_intr_stat().read().tx_abrt().bit();
    let wait = |is_done: &dyn Fn() -> bool| {
        deadline.wait(|| has_failed() || is_done()).ok().filter(|()| !has_failed())
    };
    let mut left: usize = operations.iter().map(length).sum();
    let mut queue = |byte: Option<u8>| {
        left -= 1;
        wait(&|| bus.ic_status().read().tfnf().bit())?;
        // SAFETY: any byte is valid.
        bus.ic_data_cmd().write(|it| unsafe {
            it.dat().bits(byte.unwrap_or(0)).cmd().bit(byte.is_none()).stop().bit(left == 0)
        });
        Some(())
    };
    for operation in operations {
        match operation {
            Operation::Write(bytes) => bytes.iter().try_for_each(|byte| queue(Some(*byte)))?,
            Operation::Read(bytes) => bytes.iter_mut().try_for_each(|byte| {
                queue(None)?;
                wait(&|| bus.ic_status().read().rfne().bit())?;
                *byte = bus.ic_data_cmd().read().dat().bits();
                Some(())
            })?,
        }
    }
    wait(&|| bus.ic_raw_intr_stat().read().stop_det().bit())
}

impl I2c for Bus {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let (bus, deadline) = (chip().I2C1, Deadline::after_us(DEADLINE_US));
        bus.ic_enable().write(|it| it.enable().disabled());
        // SAFETY: any address of seven bits is valid.
        bus.ic_tar().write(|it| unsafe { it.ic_tar().bits(address.into()) });
        bus.ic_enable().write(|it| it.enable().enabled());
        bus.ic_clr_intr().read();
        if run(operations, deadline).is_some() {
            return Ok(());
        }
        let cause = bus.ic_tx_abrt_source().read();
        let has_stopped = deadline.wait(|| !bus.ic_status().read().mst_activity().bit()).is_ok();
        if has_stopped && (cause.abrt_7b_addr_noack().bit() || cause.abrt_txdata_noack().bit()) {
            return Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown));
        }
        restart();
        Err(ErrorKind::Bus)
    }
}
