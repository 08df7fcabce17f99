//! Brings the chip to 200 MHz, which its data sheet allows from a core voltage of 1.15 V.

use embedded_hal::delay::DelayNs;
use rp2040_hal::Watchdog;
use rp2040_hal::clocks::{ClocksManager, UsbClock};
use rp2040_hal::fugit::HertzU32;
use rp2040_hal::pac::vreg_and_chip_reset::vreg::VSEL_A as CoreVoltage;
use rp2040_hal::pll::common_configs::PLL_USB_48MHZ;
use rp2040_hal::pll::{PLLConfig, setup_pll_blocking};
use rp2040_hal::vreg::set_voltage;
use rp2040_hal::xosc::setup_xosc_blocking;

use crate::clock::{CORE_MHZ, Spin};
use crate::registers::chip;

const CRYSTAL_MHZ: u8 = 12;
const PLL: PLLConfig =
    PLLConfig { vco_freq: HertzU32::MHz(6 * CORE_MHZ), refdiv: 1, post_div1: 6, post_div2: 1 };
/// At least: the core is still slower than the delay takes it to be.
const REGULATOR_US: u32 = 1000;

pub fn rise(watchdog: &mut Watchdog) -> Option<UsbClock> {
    let mut chip = chip();
    set_voltage(&mut chip.VREG_AND_CHIP_RESET, CoreVoltage::VOLTAGE1_15);
    Spin.delay_us(REGULATOR_US);
    let crystal_hz = HertzU32::MHz(CRYSTAL_MHZ.into());
    let crystal = setup_xosc_blocking(chip.XOSC, crystal_hz).ok()?;
    watchdog.enable_tick_generation(CRYSTAL_MHZ);
    let (mut clocks, resets) = (ClocksManager::new(chip.CLOCKS), &mut chip.RESETS);
    let core = setup_pll_blocking(chip.PLL_SYS, crystal_hz, PLL, &mut clocks, resets).ok()?;
    let usb =
        setup_pll_blocking(chip.PLL_USB, crystal_hz, PLL_USB_48MHZ, &mut clocks, resets).ok()?;
    clocks.init_default(&crystal, &core, &usb).ok()?;
    Some(clocks.usb_clock)
}
