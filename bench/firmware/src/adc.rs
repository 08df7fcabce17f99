//! ADC1 converts every analog pin at each turning point of the PWM counter, and DMA stores the codes.
//! A sample that misses the middle of the ripple is off by as much at one as at the other, with the
//! opposite sign, so a reading is the mean of both.

use core::ops::RangeInclusive;
use core::sync::atomic::AtomicU16;
use core::sync::atomic::Ordering::Relaxed;

use embedded_hal::delay::DelayNs;
use stm32_metapac::adc::vals::{Dds, Exten, SampleTime};
use stm32_metapac::adccommon::vals::Adcpre;
use stm32_metapac::dma::vals::Size;
use stm32_metapac::gpio::vals::Moder;
use stm32_metapac::{ADC1, ADC123_COMMON, DMA2, RCC};
use twinbench_protocol::nucleo::ANALOG_PINS;
use twinbench_traits::AnalogInput;

use crate::clock::{self, Deadline, Spin};
use crate::gpio::Pin;

const CODES: f32 = 4096.0;
/// Left in place of a code that has been read, so that a converter that stops is noticed.
const TAKEN: u16 = u16::MAX;
const TIM8_TRGO: u8 = 14;
/// Stream 0 of DMA2 serves ADC1 on its channel 0.
const STREAM: usize = 0;
/// Of the converter, and of the internal reference.
const POWER_UP_US: u32 = 10;
const VREFINT_CHANNEL: u8 = 17;
/// The factory's reading of the internal reference, and the supply at which it was taken.
const VREFINT_CAL: *const u16 = 0x1FFF_7A2A as *const u16;
const CALIBRATED_V: f32 = 3.3;
/// Outside this range, the supply's reading is no supply of a working board.
const SUPPLIES_V: RangeInclusive<f32> = 3.0..=3.6;
const REFERENCE_READINGS: u8 = 16;
const REFERENCE_DEADLINE_US: u32 = 1000;
/// Several periods of the PWM.
const CONVERSION_DEADLINE_US: u32 = 150;

/// The scans at two turning points, one after the other.
static LATEST: [AtomicU16; 2 * ANALOG_PINS.len()] =
    [const { AtomicU16::new(TAKEN) }; 2 * ANALOG_PINS.len()];

/// Starts afresh, which also ends an overrun. Returns the volts of one code.
///
/// The board's regulator is the converter's reference, and is good to only 2 %. The internal one
/// measures it, but needs too long a sample to join every scan.
pub fn restart() -> Option<f32> {
    scan(&[VREFINT_CHANNEL], SampleTime::CYCLES480);
    let codes = (0..REFERENCE_READINGS).map(|_| take(0, REFERENCE_DEADLINE_US));
    let code = codes.sum::<Option<f32>>().map(|sum| sum / f32::from(REFERENCE_READINGS));

    ANALOG_PINS.into_iter().for_each(|(pin, _)| Pin(pin).set_mode(Moder::ANALOG));
    // At 21 MHz such a conversion takes 1.3 µs.
    scan(&ANALOG_PINS.map(|(_, channel)| channel), SampleTime::CYCLES15);

    // SAFETY: the address is in the chip's system memory, which can always be read.
    let calibrated_code = f32::from(unsafe { VREFINT_CAL.read_volatile() });
    let supply_v = CALIBRATED_V * calibrated_code / code?;
    SUPPLIES_V.contains(&supply_v).then_some(supply_v / CODES)
}

fn scan(channels: &[u8], sample_time: SampleTime) {
    RCC.ahb1enr().modify(|clocks| clocks.set_dma2en(true));
    RCC.apb2enr().modify(|clocks| clocks.set_adc1en(true));
    clock::await_bus_clock();
    ADC1.cr2().write(|_| {});
    ADC1.sr().write(|_| {});

    let stream = DMA2.st(STREAM);
    stream.cr().write(|_| {});
    Deadline::after_us(CONVERSION_DEADLINE_US).wait(|| (!stream.cr().read().en()).then_some(()));
    DMA2.ifcr(0).write(|flags| {
        flags.set_tcif(STREAM, true);
        flags.set_htif(STREAM, true);
        flags.set_teif(STREAM, true);
        flags.set_dmeif(STREAM, true);
        flags.set_feif(STREAM, true);
    });
    LATEST.iter().for_each(|code| code.store(TAKEN, Relaxed));
    stream.par().write_value(ADC1.dr().as_ptr() as u32);
    stream.m0ar().write_value(LATEST.as_ptr() as u32);
    stream.ndtr().write(|register| register.set_ndt(2 * channels.len() as u16));
    stream.cr().write(|control| {
        control.set_psize(Size::BITS16);
        control.set_msize(Size::BITS16);
        control.set_minc(true);
        control.set_circ(true);
    });
    stream.cr().modify(|control| control.set_en(true));

    ADC123_COMMON.ccr().write(|common| {
        common.set_adcpre(Adcpre::DIV4);
        common.set_tsvrefe(true);
    });
    for (rank, &channel) in channels.iter().enumerate() {
        ADC1.sqr3().modify(|sequence| sequence.set_sq(rank, channel));
        match usize::from(channel) {
            low @ ..10 => ADC1.smpr2().modify(|times| times.set_smp(low, sample_time)),
            high => ADC1.smpr1().modify(|times| times.set_smp(high - 10, sample_time)),
        }
    }
    ADC1.sqr1().write(|sequence| sequence.set_l(channels.len() as u8 - 1));
    ADC1.cr1().write(|control| control.set_scan(true));
    ADC1.cr2().write(|control| control.set_adon(true));
    Spin.delay_us(POWER_UP_US);
    ADC1.cr2().modify(|control| {
        control.set_dma(true);
        control.set_dds(Dds::CONTINUOUS);
        control.set_extsel(TIM8_TRGO);
        control.set_exten(Exten::RISING_EDGE);
    });
}

/// The code at a place in [`LATEST`], once there is a new one.
fn take(place: usize, patience_us: u32) -> Option<f32> {
    let fresh = || Some(LATEST[place].swap(TAKEN, Relaxed)).filter(|code| *code != TAKEN);
    fresh().or_else(|| Deadline::after_us(patience_us).wait(fresh)).map(f32::from)
}

#[derive(Debug)]
pub struct Stopped;

pub struct Channel {
    /// Into [`ANALOG_PINS`].
    pub index: usize,
    pub volts_per_code: f32,
}

impl AnalogInput for Channel {
    type Error = Stopped;

    /// The conversions are at most 50 µs old.
    fn read_volts(&mut self) -> Result<f32, Stopped> {
        let code = |scan: usize| {
            take(scan * ANALOG_PINS.len() + self.index, CONVERSION_DEADLINE_US).ok_or(Stopped)
        };
        Ok((code(0)? + code(1)?) / 2.0 * self.volts_per_code)
    }
}
