//! PIO0 counts every edge of four encoders, at up to about ten million a second.
//!
//! Each machine keeps its count in X and the last two levels in Y, and offers the count again and again.
//! The last levels and the new ones are the address of a jump to what that change means.

use pio::{
    InSource, InstructionOperands as Op, JmpCondition, MovDestination, MovOperation, MovSource,
};
use rp2040_hal::pac::io_bank0::gpio::gpio_ctrl::FUNCSEL_A as Function;
use twinbench_controller::Pull;
use twinbench_traits::Counter;

use crate::clock::{Deadline, TimedOut};
use crate::gpio::Pin;
use crate::registers::{self, block, chip};

// Addresses in the program, after the 16 jumps.
const UP: u8 = 16;
const DOWN: u8 = 20;
const OFFER: u8 = 21;
/// The receive queue holds this many stale counts.
const QUEUE: usize = 4;
const DEADLINE_US: u32 = 20;

const fn jump(condition: JmpCondition, address: u8) -> Op {
    Op::JMP { condition, address }
}

const fn copy(destination: MovDestination, source: MovSource) -> Op {
    Op::MOV { destination, op: MovOperation::None, source }
}

fn program() -> impl Iterator<Item = Op> {
    use JmpCondition::{Always, XDecNonZero};
    // The place in a cycle of the levels, with A in the lower bit. A leads when it counts up.
    let phase = |levels: u8| [0_u8, 1, 3, 2][usize::from(levels & 3)];
    let jumps = (0..UP).map(move |both| match phase(both).wrapping_sub(phase(both >> 2)) % 4 {
        1 => jump(Always, UP),
        3 => jump(Always, DOWN),
        _ => jump(Always, OFFER),
    });
    // X can only be decremented, which is an increment of its inverse.
    let invert = || Op::MOV {
        destination: MovDestination::X,
        op: MovOperation::Invert,
        source: MovSource::X,
    };
    let rest = [
        invert(),
        jump(XDecNonZero, UP + 2),
        invert(),
        jump(Always, OFFER),
        jump(XDecNonZero, OFFER),
        copy(MovDestination::ISR, MovSource::X),
        Op::PUSH { if_full: false, block: false },
        // The push has emptied the register, so it takes just these four bits.
        Op::IN { source: InSource::Y, bit_count: 2 },
        Op::IN { source: InSource::PINS, bit_count: 2 },
        copy(MovDestination::Y, MovSource::ISR),
        copy(MovDestination::PC, MovSource::ISR),
    ];
    jumps.chain(rest)
}

pub fn restart() {
    registers::restart(block::PIO0);
    for (slot, instruction) in chip().PIO0.instr_mem_iter().zip(program()) {
        // SAFETY: any instruction is valid.
        slot.write(|it| unsafe { it.bits(instruction.encode().into()) });
    }
}

/// By its state machine.
pub struct Machine(usize);

impl Machine {
    /// B is the pin after `a`.
    pub fn open(index: usize, a: Pin) -> Self {
        [a, Pin(a.0 + 1)].into_iter().for_each(|pin| pin.connect(Function::PIO0, Some(Pull::Up)));
        let pio = chip().PIO0;
        let machine = pio.sm(index);
        machine.sm_shiftctrl().write(|shifts| shifts.in_shiftdir().clear_bit());
        // SAFETY: the pin and the machine exist, and any instruction is valid.
        unsafe {
            machine.sm_pinctrl().write(|pins| pins.in_base().bits(a.0));
            for first in
                [copy(MovDestination::Y, MovSource::PINS), jump(JmpCondition::Always, OFFER)]
            {
                machine.sm_instr().write(|it| it.bits(first.encode().into()));
            }
            pio.ctrl().modify(|old, new| new.sm_enable().bits(old.sm_enable().bits() | 1 << index));
        }
        Self(index)
    }
}

impl Counter for Machine {
    type Error = TimedOut;

    fn width_bits(&self) -> u32 {
        32
    }

    fn count(&mut self) -> Result<u32, TimedOut> {
        let (pio, deadline) = (chip().PIO0, Deadline::after_us(DEADLINE_US));
        (0..=QUEUE).try_fold(0, |_, _| {
            deadline.wait(|| pio.fstat().read().rxempty().bits() >> self.0 & 1 == 0)?;
            Ok(pio.rxf(self.0).read().bits())
        })
    }
}
