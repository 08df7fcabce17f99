#![doc = include_str!("../README.md")]
#![no_std]
#![no_main]

mod adc;
mod board;
mod clock;
mod encoder;
mod gpio;
mod i2c;
mod pwm;
mod registers;
mod safety;
mod speed;
mod spi;
mod usb;

use cortex_m::interrupt;
use rp2040_hal::usb::UsbBus;
use rp2040_hal::{Watchdog, pac};
use twinbench_controller::Controller;
use usb_device::bus::UsbBusAllocator;

const VERSION: &[u8] = env!("CARGO_PKG_VERSION").as_bytes();

/// `twinbench flash` looks this symbol up in the ELF.
#[unsafe(no_mangle)]
static TWINBENCH_VERSION: [u8; VERSION.len()] = *VERSION.first_chunk().unwrap();

#[unsafe(link_section = ".boot2")]
#[used]
static SECOND_STAGE: [u8; 256] = rp2040_boot2::BOOT_LOADER_GENERIC_03H;

#[cortex_m_rt::entry]
fn main() -> ! {
    // A probe's reset restarts only the processor.
    safety::outputs_off();
    let (mut chip, core) = (registers::chip(), pac::CorePeripherals::take().unwrap());
    let mut watchdog = Watchdog::new(chip.WATCHDOG);
    watchdog.disable();
    let usb_clock = speed::rise(&mut watchdog).unwrap();
    let boot_id = safety::start_watchdog(&mut watchdog);
    clock::start(core.SYST);
    let bus = UsbBus::new(chip.USBCTRL_REGS, chip.USBCTRL_DPRAM, usb_clock, true, &mut chip.RESETS);
    let bus = UsbBusAllocator::new(bus);
    let mut line = usb::Line::new(&bus);
    let mut controller = Controller::new(board::Pico::new(boot_id));

    loop {
        if clock::take_tick() {
            adc::forget();
            controller.tick(|sample| line.send(&sample));
            watchdog.feed();
        }
        line.exchange();
        // At most a packet or one request, so that a flood of bytes cannot hold the ticks up.
        while let Some(byte) = line.receive() {
            if let Some(reply) = controller.receive(byte) {
                line.send(&reply);
                line.exchange();
                break;
            }
        }
        // With interrupts masked, one that comes after the check still ends the sleep.
        interrupt::free(|_| {
            if !clock::tick_is_due() && !line.has_input() {
                usb::wake_on_traffic();
                cortex_m::asm::wfi();
            }
        });
    }
}
