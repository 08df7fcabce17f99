//! USART2, with a queue each way that its interrupt serves.

use core::cell::RefCell;

use cortex_m::interrupt::{Mutex, free};
use cortex_m::peripheral::NVIC;
use heapless::spsc::{Consumer, Producer, Queue};
use stm32_metapac::gpio::vals::Pupdr;
use stm32_metapac::usart::regs::Brr;
use stm32_metapac::{Interrupt, RCC, USART2, interrupt};
use twinbench_protocol::nucleo::SERIAL_PINS;
use twinbench_protocol::{BAUD, Message, frame};

use crate::clock::{self, APB1_MHZ};
use crate::gpio::Pin;

const FUNCTION: u8 = 7;
const RECEIVE_BYTES: usize = 1024;
/// 20 ms of the line. A longer queue would only make replies late.
const SEND_BYTES: usize = 2048;

/// One end of each queue.
pub struct Line {
    outgoing: Producer<'static, u8>,
    incoming: Consumer<'static, u8>,
}

/// The interrupt's ends.
static FAR_ENDS: Mutex<RefCell<Option<Line>>> = Mutex::new(RefCell::new(None));

impl Line {
    /// Call it once.
    pub fn start() -> Self {
        static mut QUEUES: (Queue<u8, RECEIVE_BYTES>, Queue<u8, SEND_BYTES>) =
            (Queue::new(), Queue::new());
        assert!(!NVIC::is_enabled(Interrupt::USART2));
        let queues = &raw mut QUEUES;
        // SAFETY: the assertion lets only the first call get here.
        let (received, unsent) = unsafe { &mut *queues };
        let ((from_wire, incoming), (outgoing, to_wire)) = (received.split(), unsent.split());
        free(|section| {
            FAR_ENDS.borrow(section).replace(Some(Line { outgoing: from_wire, incoming: to_wire }))
        });

        RCC.apb1enr().modify(|clocks| clocks.set_usart2en(true));
        clock::await_bus_clock();
        USART2.brr().write_value(Brr(APB1_MHZ * 1_000_000 / BAUD));
        USART2.cr1().write(|control| {
            control.set_ue(true);
            control.set_te(true);
            control.set_re(true);
            control.set_rxneie(true);
        });
        for pin in SERIAL_PINS {
            Pin(pin).connect(FUNCTION, Pupdr::PULL_UP);
        }
        // SAFETY: no critical section relies on this interrupt being masked.
        unsafe { NVIC::unmask(Interrupt::USART2) };
        Self { outgoing, incoming }
    }

    pub fn has_input(&self) -> bool {
        self.incoming.ready()
    }

    pub fn receive(&mut self) -> Option<u8> {
        self.incoming.dequeue()
    }

    /// Never waits. A frame that does not fit is lost whole, and the host counts the gap.
    pub fn send(&mut self, message: &Message) {
        let mut buffer = [0; frame::MAX_FRAME_BYTES];
        let Ok(bytes) = frame::encode(message, &mut buffer) else { return };
        // Samples leave room for a reply.
        let reserve = if matches!(message, Message::Reply(_)) { 0 } else { frame::MAX_FRAME_BYTES };
        if self.outgoing.len() + bytes.len() + reserve <= self.outgoing.capacity() {
            bytes.iter().for_each(|byte| _ = self.outgoing.enqueue(*byte));
            free(|_| USART2.cr1().modify(|control| control.set_txeie(true)));
        }
    }
}

#[interrupt]
fn USART2() {
    free(|section| {
        let Some(ends) = &mut *FAR_ENDS.borrow(section).borrow_mut() else { return };
        let status = USART2.sr().read();
        // Reading the byte also ends an overrun. The frame's CRC catches whatever was lost.
        if status.rxne() || status.ore() {
            let _ = ends.outgoing.enqueue(USART2.dr().read().dr() as u8);
        }
        if status.txe() {
            match ends.incoming.dequeue() {
                Some(byte) => USART2.dr().write(|data| data.set_dr(byte.into())),
                None => USART2.cr1().modify(|control| control.set_txeie(false)),
            }
        }
    });
}
