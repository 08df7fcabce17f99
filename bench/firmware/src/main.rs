#![doc = include_str!("../README.md")]
#![no_std]
#![no_main]

mod adc;
mod board;
mod boot_id;
mod clock;
mod encoder;
mod gpio;
mod i2c;
mod pwm;
mod safety;
mod serial;

use cortex_m::interrupt;
use twinbench_controller::Controller;

/// About a tick's worth of the line, so that a flood of bytes cannot hold the ticks up.
const BYTES_PER_TURN: usize = 128;

const VERSION: &[u8] = env!("CARGO_PKG_VERSION").as_bytes();

/// `twinbench flash` looks this symbol up in the ELF.
#[unsafe(no_mangle)]
static TWINBENCH_VERSION: [u8; VERSION.len()] = *VERSION.first_chunk().unwrap();

#[cortex_m_rt::entry]
fn main() -> ! {
    safety::outputs_off();
    safety::start_watchdog();
    clock::start();
    pwm::start();
    let mut line = serial::Line::start();
    let mut controller = Controller::new(board::Nucleo::new(boot_id::next()));

    loop {
        if clock::take_tick() {
            controller.tick(|sample| line.send(&sample));
            safety::feed_watchdog();
        }
        for _ in 0..BYTES_PER_TURN {
            let Some(byte) = line.receive() else { break };
            if let Some(reply) = controller.receive(byte) {
                line.send(&reply);
                break;
            }
        }
        // With interrupts masked, one that comes after the check still ends the sleep.
        interrupt::free(|_| {
            if !clock::tick_is_due() && !line.has_input() {
                cortex_m::asm::wfi();
            }
        });
    }
}
