//! I2C1 as a master at 400 kHz. Every wait has a deadline, and a stuck bus is clocked free.

use cortex_m::interrupt;
use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};
use stm32_metapac::gpio::vals::{Moder, Pupdr};
use stm32_metapac::i2c::regs::Sr1;
use stm32_metapac::i2c::vals::{FS, Pos};
use stm32_metapac::{I2C1, RCC};
use twinbench_protocol::nucleo::I2C_BUS;

use crate::clock::{self, APB1_MHZ, Deadline, Spin};
use crate::gpio::Pin;

const FUNCTION: u8 = 4;
const BUS_KHZ: u32 = 400;
const MAX_RISE_NS: u32 = 300;
/// The longest wait is for two bytes, which take 45 µs.
const STEP_DEADLINE_US: u32 = 100;
const SLOW_HALF_BIT_US: u32 = 4;

/// Frees the bus and sets the peripheral up afresh.
pub fn restart() {
    RCC.apb1enr().modify(|clocks| clocks.set_i2c1en(true));
    clock::await_bus_clock();

    // A chip that was cut off in mid-byte holds SDA low until it has had the rest of its clocks.
    let [scl, sda] = I2C_BUS.1.map(Pin);
    let step = |pin: Pin, high| {
        pin.set(high);
        Spin.delay_us(SLOW_HALF_BIT_US);
    };
    for pin in [scl, sda] {
        pin.make_open_drain();
        pin.set(true);
        pin.set_mode(Moder::OUTPUT);
    }
    for _ in (0..9).take_while(|_| !sda.level()) {
        step(scl, false);
        step(scl, true);
    }
    // A start and a stop, which put every chip to rest.
    step(sda, false);
    step(sda, true);
    for pin in [scl, sda] {
        pin.connect(FUNCTION, Pupdr::PULL_UP);
    }

    I2C1.cr1().write(|control| control.set_swrst(true));
    I2C1.cr1().write(|_| {});
    I2C1.cr2().write(|control| control.set_freq(APB1_MHZ as u8));
    I2C1.ccr().write(|timing| {
        timing.set_f_s(FS::FAST);
        // One part high and two low.
        timing.set_ccr((APB1_MHZ * 1000 / (3 * BUS_KHZ)) as u16);
    });
    I2C1.trise().write(|timing| timing.set_trise((APB1_MHZ * MAX_RISE_NS / 1000 + 1) as u8));
    I2C1.cr1().write(|control| control.set_pe(true));
}

/// A share of the bus. Only the main loop makes transfers, so they cannot overlap.
pub struct Bus;

impl ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        if operations.is_empty() {
            return Ok(());
        }
        let outcome = transfer(address, operations);
        let refused = matches!(outcome, Err(ErrorKind::NoAcknowledge(_)));
        if refused {
            I2C1.sr1().modify(|status| status.set_af(false));
            end(true);
        }
        let has_stopped = || (!I2C1.cr1().read().stop()).then_some(());
        let orderly = outcome.is_ok() || refused;
        if !orderly || Deadline::after_us(STEP_DEADLINE_US).wait(has_stopped).is_none() {
            restart();
        }
        outcome
    }
}

fn transfer(address: u8, operations: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
    let is_read = |operation: &Operation<'_>| matches!(operation, Operation::Read(_));
    I2C1.cr1().modify(|control| control.set_start(true));
    // Neighbours of one kind share a start and an address.
    let mut runs = operations.chunk_by_mut(|a, b| is_read(a) == is_read(b)).peekable();
    while let Some(run) = runs.next() {
        let (reading, last) = (run.iter().any(is_read), runs.peek().is_none());
        wait(|status| status.start())?;
        I2C1.cr1().modify(|control| {
            control.set_ack(true);
            control.set_pos(Pos::CURRENT);
        });
        I2C1.dr().write(|data| data.set_dr(address << 1 | u8::from(reading)));
        wait(|status| status.addr()).map_err(|error| match error {
            ErrorKind::NoAcknowledge(_) => ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address),
            error => error,
        })?;
        if reading { receive(run, last) } else { send(run, last) }?;
    }
    Ok(())
}

fn send(run: &[Operation<'_>], last: bool) -> Result<(), ErrorKind> {
    release_clock();
    let mut has_sent = false;
    for operation in run {
        let Operation::Write(bytes) = operation else { continue };
        for byte in *bytes {
            wait(|status| status.txe())?;
            I2C1.dr().write(|data| data.set_dr(*byte));
            has_sent = true;
        }
    }
    if has_sent {
        wait(|status| status.btf())?;
    }
    end(last);
    Ok(())
}

/// The peripheral runs up to two bytes ahead, so the last byte's refusal and the stop are set early.
fn receive(run: &mut [Operation<'_>], last: bool) -> Result<(), ErrorKind> {
    fn places<'a>(run: &'a mut [Operation<'_>]) -> impl Iterator<Item = &'a mut u8> {
        run.iter_mut().flat_map(|operation| match operation {
            Operation::Read(buffer) => &mut **buffer,
            Operation::Write(_) => &mut [],
        })
    }
    let length = places(run).count();
    let mut places = places(run);
    let mut take = || {
        let byte = I2C1.dr().read().dr();
        places.next().into_iter().for_each(|place| *place = byte);
    };
    let refuse_next = || I2C1.cr1().modify(|control| control.set_ack(false));

    match length {
        // The bus cannot read nothing, so an empty read takes a byte and drops it.
        0 | 1 => {
            refuse_next();
            interrupt::free(|_| {
                release_clock();
                end(last);
            });
            wait(|status| status.rxne())?;
            take();
            return Ok(());
        }
        2 => {
            refuse_next();
            I2C1.cr1().modify(|control| control.set_pos(Pos::NEXT));
            release_clock();
        }
        _ => {
            release_clock();
            for _ in 3..length {
                wait(|status| status.rxne())?;
                take();
            }
            wait(|status| status.btf())?;
            refuse_next();
            take();
        }
    }
    wait(|status| status.btf())?;
    interrupt::free(|_| {
        end(last);
        take();
    });
    take();
    Ok(())
}

/// After the address, SCL is held low until both status registers have been read.
fn release_clock() {
    I2C1.sr1().read();
    I2C1.sr2().read();
}

/// A stop, or a repeated start if more follows.
fn end(last: bool) {
    I2C1.cr1()
        .modify(|control| if last { control.set_stop(true) } else { control.set_start(true) });
}

fn wait(is_ready: impl Fn(Sr1) -> bool) -> Result<(), ErrorKind> {
    // BERR is left alone: a master may raise it without cause (an erratum).
    let outcome = Deadline::after_us(STEP_DEADLINE_US).wait(|| match I2C1.sr1().read() {
        status if status.af() => Some(Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Data))),
        status if status.arlo() => Some(Err(ErrorKind::ArbitrationLoss)),
        status => is_ready(status).then_some(Ok(())),
    });
    outcome.unwrap_or(Err(ErrorKind::Bus))
}
