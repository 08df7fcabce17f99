//! The ADC converts its three pins in turn, eight times over exactly one period of the PWM. The mean
//! then holds no ripple, wherever the period begins, and blurs the uneven codes of erratum E11.

use core::cell::Cell;

use cortex_m::interrupt::{Mutex, free};
use twinbench_protocol::PWM_HZ;
use twinbench_protocol::board::pico::{ANALOG_FULL_SCALE_V, ANALOG_PINS};
use twinbench_traits::AnalogInput;

use crate::clock::{Deadline, TimedOut};
use crate::gpio::Pin;
use crate::registers::{self, block, chip};

const ROUNDS: u32 = 8;
const CHANNELS: usize = ANALOG_PINS.len();
const CLOCK_HZ: u32 = 48_000_000;
/// A conversion takes 96.
const CYCLES_APART: u32 = CLOCK_HZ / PWM_HZ / ROUNDS / CHANNELS as u32;
const DEADLINE_US: u32 = 100;
const VOLTS_PER_SUM: f32 = ANALOG_FULL_SCALE_V / 4096.0 / ROUNDS as f32;
/// High, it keeps the board's regulator from skipping pulses, which would put ripple on the reference.
const REGULATOR_MODE: Pin = Pin(23);

/// Each channel's sum in this tick, once one has been asked for.
static SUMS: Mutex<Cell<Option<[u32; CHANNELS]>>> = Mutex::new(Cell::new(None));

pub fn restart() {
    registers::restart(block::ADC);
    REGULATOR_MODE.make_output(true);
    let adc = chip().ADC;
    adc.cs().write(|control| control.en().set_bit());
    // SAFETY: any divider is valid.
    adc.div().write(|divider| unsafe { divider.int().bits(CYCLES_APART as u16 - 1) });
    adc.fcs().write(|queue| queue.en().set_bit());
}

/// Call it before each tick.
pub fn forget() {
    free(|section| SUMS.borrow(section).set(None));
}

fn convert() -> Result<[u32; CHANNELS], TimedOut> {
    let (adc, deadline) = (chip().ADC, Deadline::after_us(DEADLINE_US));
    let is_empty = || adc.fcs().read().empty().bit();
    // The last scan may have left a conversion behind.
    deadline.wait(|| adc.cs().read().ready().bit())?;
    while !is_empty() {
        adc.fifo().read();
    }
    // SAFETY: the mask has the first three channels.
    adc.cs().write(|it| unsafe { it.en().set_bit().start_many().set_bit().rrobin().bits(0b111) });
    let mut sums = [0; CHANNELS];
    let read = (0..ROUNDS).try_for_each(|_| {
        sums.iter_mut().try_for_each(|sum| {
            deadline
                .wait(|| !is_empty())
                .map(|()| *sum += u32::from(adc.fifo().read().val().bits()))
        })
    });
    adc.cs().write(|control| control.en().set_bit());
    read.map(|()| sums)
}

/// By its channel.
pub struct Channel(pub usize);

impl AnalogInput for Channel {
    type Error = TimedOut;

    /// The conversions are of this tick.
    fn read_volts(&mut self) -> Result<f32, TimedOut> {
        // With no interrupt meanwhile, the queue cannot overflow and put the channels out of step.
        let sums = free(|section| {
            let kept = SUMS.borrow(section);
            kept.get().map_or_else(convert, Ok).inspect(|sums| kept.set(Some(*sums)))
        })?;
        Ok(sums[self.0] as f32 * VOLTS_PER_SUM)
    }
}
