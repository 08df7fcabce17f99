//! A press on a Raspberry Pi Pico, from the drivers alone: a motor advances until a load cell reads
//! 20 N, holds for a second, and goes back to its home switch. It has been built, and never run.
//!
//! A TB6612 has PWM on GP0, IN1 on GP1 and IN2 on GP2. An HX711 has DOUT on GP10 and SCK on GP11,
//! and the switch closes from GP12 to ground. `cargo run --release` shows the log through a probe.

#![no_std]
#![no_main]

use defmt_rtt as _;
use rp2040_hal::clocks::init_clocks_and_plls;
use rp2040_hal::{Sio, Timer, Watchdog, gpio, pac, pwm};
use twinbench_dc_motor::bridge::{self, Bridge, PwmIn1In2, Stop};
use twinbench_home_switch::{Contact, Output, Switch};
use twinbench_strain_gauge::hx711::{Gain, Hx711, Rate};
use twinbench_strain_gauge::{Calibration, Gauge};
use twinbench_traits::Clock;

const FORCE_N: f32 = 20.0;
const DUTY: f32 = 0.3;
const HOLD_US: u64 = 1_000_000;
const LONGEST_MOVE_US: u64 = 10_000_000;
/// `counts_per_unit` and `zero_counts`, from the cell's certificate.
const CELL: Calibration = Calibration::new(43_800.0, 12_500);

#[unsafe(link_section = ".boot2")]
#[used]
static SECOND_STAGE: [u8; 256] = rp2040_boot2::BOOT_LOADER_GENERIC_03H;

#[derive(Clone, Copy)]
struct Uptime(Timer);

impl Clock for Uptime {
    fn now_us(&mut self) -> u64 {
        self.0.get_counter().ticks()
    }
}

#[derive(defmt::Format)]
enum Trouble {
    Bridge(bridge::Error),
    Gauge(twinbench_strain_gauge::Error),
    TimedOut,
}

/// Drives until `has_arrived`, and stops the motor whatever comes of it.
fn drive_until(
    motor: &mut impl Bridge,
    duty: f32,
    mut clock: Uptime,
    mut has_arrived: impl FnMut() -> Result<bool, Trouble>,
) -> Result<(), Trouble> {
    let give_up_us = clock.now_us() + LONGEST_MOVE_US;
    let mut travel = || {
        motor.drive(duty).map_err(Trouble::Bridge)?;
        while !has_arrived()? {
            if clock.now_us() > give_up_us {
                return Err(Trouble::TimedOut);
            }
        }
        Ok(())
    };
    travel().and(motor.stop(Stop::Brake).map_err(Trouble::Bridge))
}

fn press(
    motor: &mut impl Bridge,
    cell: &mut impl Gauge,
    mut is_home: impl FnMut() -> bool,
    mut clock: Uptime,
) -> Result<(), Trouble> {
    // Nothing moves until the cell has shown that it works.
    while let Err(error) = nb::block!(cell.read()) {
        if error != twinbench_strain_gauge::Error::Unsettled {
            return Err(Trouble::Gauge(error));
        }
    }
    drive_until(motor, DUTY, clock, || {
        let force_n = CELL.newtons(nb::block!(cell.read()).map_err(Trouble::Gauge)?.counts);
        defmt::info!("{} N", force_n);
        Ok(force_n >= FORCE_N)
    })?;
    let until_us = clock.now_us() + HOLD_US;
    while clock.now_us() < until_us {}
    drive_until(motor, -DUTY, clock, || Ok(is_home()))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut chip = pac::Peripherals::take().unwrap();
    let (mut watchdog, resets) = (Watchdog::new(chip.WATCHDOG), &mut chip.RESETS);
    let (crystal, pll, usb_pll) = (chip.XOSC, chip.PLL_SYS, chip.PLL_USB);
    let clocks =
        init_clocks_and_plls(12_000_000, crystal, chip.CLOCKS, pll, usb_pll, resets, &mut watchdog);
    let timer = Timer::new(chip.TIMER, resets, &clocks.ok().unwrap());
    let pins =
        gpio::Pins::new(chip.IO_BANK0, chip.PADS_BANK0, Sio::new(chip.SIO).gpio_bank0, resets);

    let mut slice = pwm::Slices::new(chip.PWM, resets).pwm0;
    // 20 kHz.
    slice.set_top(6249);
    slice.enable();
    slice.channel_a.output_to(pins.gpio0);
    let in1 = pins.gpio1.into_push_pull_output().into_dyn_pin();
    let in2 = pins.gpio2.into_push_pull_output().into_dyn_pin();
    let mut motor = PwmIn1In2::new(slice.channel_a, in1, in2, Stop::Brake);
    let (data, sck) = (pins.gpio10.into_pull_up_input(), pins.gpio11.into_push_pull_output());
    let mut cell = Hx711::new(data, sck, timer, Uptime(timer), Gain::A128, Rate::Sps80);
    let mut home =
        Switch::new(pins.gpio12.into_pull_up_input(), Output::Npn, Contact::NormallyOpen);

    match press(&mut motor, &mut cell, || home.is_tripped() != Ok(false), Uptime(timer)) {
        Ok(()) => defmt::info!("done"),
        Err(trouble) => defmt::error!("stopped: {}", trouble),
    }
    loop {
        cortex_m::asm::wfi();
    }
}

/// A reset pulls every pin down, which stops the motor.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: nothing else runs any more.
    let resets = unsafe { pac::Peripherals::steal() }.RESETS;
    resets.reset().modify(|_, held| held.io_bank0().set_bit().pads_bank0().set_bit());
    loop {
        cortex_m::asm::wfi();
    }
}
