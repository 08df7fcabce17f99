//! ADC1 converts every analog pin at each turning point of the PWM counter, and DMA stores the codes.
//! A reading taken at any other moment of the period would be off by part of the current's ripple.

use core::sync::atomic::AtomicU16;
use core::sync::atomic::Ordering::Relaxed;

use embedded_hal::delay::DelayNs;
use stm32_metapac::adc::vals::{Dds, Exten, SampleTime};
use stm32_metapac::adccommon::vals::Adcpre;
use stm32_metapac::dma::vals::Size;
use stm32_metapac::gpio::vals::Moder;
use stm32_metapac::{ADC1, ADC123_COMMON, DMA2, RCC};
use twinbench_protocol::nucleo::{ANALOG_FULL_SCALE_V, ANALOG_PINS};
use twinbench_traits::AnalogInput;

use crate::clock::{self, Deadline, Spin};
use crate::gpio::Pin;

const CODES: f32 = 4096.0;
/// Left in place of a code that has been read, so that a converter that stops is noticed.
const TAKEN: u16 = u16::MAX;
const TIM8_TRGO: u8 = 14;
/// Stream 0 of DMA2 serves ADC1 on its channel 0.
const STREAM: usize = 0;
const POWER_UP_US: u32 = 3;
/// Several periods of the PWM.
const CONVERSION_DEADLINE_US: u32 = 150;

static LATEST: [AtomicU16; ANALOG_PINS.len()] =
    [const { AtomicU16::new(TAKEN) }; ANALOG_PINS.len()];

/// Starts afresh, which also ends an overrun.
pub fn restart() {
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
    stream.ndtr().write(|register| register.set_ndt(LATEST.len() as u16));
    stream.cr().write(|control| {
        control.set_psize(Size::BITS16);
        control.set_msize(Size::BITS16);
        control.set_minc(true);
        control.set_circ(true);
    });
    stream.cr().modify(|control| control.set_en(true));

    // At 21 MHz a conversion takes 1.3 µs.
    ADC123_COMMON.ccr().write(|common| common.set_adcpre(Adcpre::DIV4));
    for (rank, (pin, channel)) in ANALOG_PINS.into_iter().enumerate() {
        Pin(pin).set_mode(Moder::ANALOG);
        ADC1.sqr3().modify(|sequence| sequence.set_sq(rank, channel));
        match usize::from(channel) {
            low @ ..10 => ADC1.smpr2().modify(|times| times.set_smp(low, SampleTime::CYCLES15)),
            high => ADC1.smpr1().modify(|times| times.set_smp(high - 10, SampleTime::CYCLES15)),
        }
    }
    ADC1.sqr1().write(|sequence| sequence.set_l(LATEST.len() as u8 - 1));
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

#[derive(Debug)]
pub struct Stopped;

/// An index into [`ANALOG_PINS`].
pub struct Channel(pub usize);

impl AnalogInput for Channel {
    type Error = Stopped;

    /// The conversion is at most 25 µs old.
    fn read_volts(&mut self) -> Result<f32, Stopped> {
        let take = || Some(LATEST[self.0].swap(TAKEN, Relaxed)).filter(|code| *code != TAKEN);
        let code = take().or_else(|| Deadline::after_us(CONVERSION_DEADLINE_US).wait(take));
        Ok(f32::from(code.ok_or(Stopped)?) * (ANALOG_FULL_SCALE_V / CODES))
    }
}
