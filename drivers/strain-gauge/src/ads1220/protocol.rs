//! What is said to an ADS1220, and what its answers mean. A call makes at most two transfers.

use super::{Gain, Rate};
use crate::Error;
use crate::exchange::{Next, RETRY_US, Transfer, code, sample_of_24_bits};

const RESET: u8 = 0x06;
const START: u8 = 0x08;
const RDATA: u8 = 0x10;
/// All four registers, from the first.
const RREG: u8 = 0x23;
const WREG: u8 = 0x43;

const AIN1_LESS_AIN2: u8 = 0b0011 << 4;
const CONTINUOUS: u8 = 1 << 2;
const REFP1_AND_REFN1: u8 = 0b10 << 6;
/// The data sheet allows it only at 20 samples a second.
const REJECT_50_AND_60_HZ: u8 = 0b01 << 4;
const LOW_SIDE_SWITCH: u8 = 1 << 3;

/// The chip needs 58 µs.
const RESET_US: u64 = 100;
/// The first is settled in the chip, but the bridge gets its excitation only at the start.
const SETTLING_CONVERSIONS: u8 = 2;
const SILENT_PERIODS: u64 = 4;

#[derive(Clone, Copy, Debug)]
enum State {
    Resetting,
    Writing,
    /// SPI has no acknowledge, so only the registers show that a chip is there.
    Verifying,
    Starting,
    Converting,
    /// The registers are read after each code, and after a silence, to see a reset.
    Confirming {
        counts: Option<i32>,
        is_still_ready: bool,
    },
}

#[derive(Debug)]
pub struct Protocol {
    registers: [u8; 4],
    period_us: u64,
    state: State,
    due_us: u64,
    /// When it was started, or last gave a code that counted.
    heard_us: u64,
    unsettled: u8,
}

impl Protocol {
    pub fn new(gain: Gain, rate: Rate) -> Self {
        let filter = if rate == Rate::Sps20 { REJECT_50_AND_60_HZ } else { 0 };
        let registers = [
            AIN1_LESS_AIN2 | (gain as u8) << 1,
            (rate as u8) << 5 | CONTINUOUS,
            REFP1_AND_REFN1 | filter | LOW_SIDE_SWITCH,
            0,
        ];
        let (period_us, state) = (rate.period_us(), State::Resetting);
        Self { registers, period_us, state, due_us: 0, heard_us: 0, unsettled: 0 }
    }

    fn is_overdue(&self, now_us: u64) -> bool {
        now_us.saturating_sub(self.heard_us) > SILENT_PERIODS * self.period_us + RETRY_US
    }

    /// `is_ready` says that DRDY is low.
    pub fn transfer(&mut self, is_ready: bool, now_us: u64) -> Option<Transfer> {
        let [first, second, third, fourth] = self.registers;
        Some(match self.state {
            _ if now_us < self.due_us => return None,
            State::Resetting => Transfer::new(&[RESET], 0),
            State::Writing => Transfer::new(&[WREG, first, second, third, fourth], 0),
            State::Verifying => Transfer::new(&[RREG], 4),
            State::Starting => Transfer::new(&[START], 0),
            State::Converting if is_ready => Transfer::new(&[RDATA], 3),
            State::Converting if !self.is_overdue(now_us) => return None,
            State::Converting => {
                self.state = State::Confirming { counts: None, is_still_ready: false };
                Transfer::new(&[RREG], 4)
            }
            State::Confirming { counts, .. } => {
                self.state = State::Confirming { counts, is_still_ready: is_ready };
                Transfer::new(&[RREG], 4)
            }
        })
    }

    pub fn take(&mut self, answer: Result<&[u8], Error>, now_us: u64) -> Next {
        answer.and_then(|answer| self.advance(answer, now_us)).unwrap_or_else(|error| {
            (self.state, self.due_us) = (State::Resetting, now_us + RETRY_US);
            Next::Return(Err(error.into()))
        })
    }

    fn advance(&mut self, answer: &[u8], now_us: u64) -> Result<Next, Error> {
        let next;
        (self.state, next) = match (self.state, answer) {
            (State::Resetting, _) => {
                self.due_us = now_us + RESET_US;
                (State::Writing, Next::WAIT)
            }
            (State::Writing, _) => (State::Verifying, Next::Transfer),
            (State::Verifying, _) if answer == self.registers => (State::Starting, Next::WAIT),
            (State::Starting, _) => {
                (self.heard_us, self.unsettled) = (now_us, SETTLING_CONVERSIONS);
                (State::Converting, Next::WAIT)
            }
            (State::Converting, &[high, middle, low]) => {
                let counts = Some(code([high, middle, low]));
                (State::Confirming { counts, is_still_ready: false }, Next::Transfer)
            }
            (State::Confirming { .. }, _) if answer != self.registers => {
                return Err(Error::ChipReset);
            }
            // Either the next conversion has just ended, or the pin is stuck and the code stale.
            (State::Confirming { is_still_ready: true, .. }, _) => match self.is_overdue(now_us) {
                true => return Err(Error::DataStuckLow),
                false => (State::Converting, Next::WAIT),
            },
            (State::Confirming { counts: Some(counts), .. }, _) => {
                let is_settled = self.unsettled == 0;
                (self.heard_us, self.unsettled) = (now_us, self.unsettled.saturating_sub(1));
                let sample = if is_settled {
                    sample_of_24_bits(counts, now_us)
                } else {
                    Err(Error::Unsettled)
                };
                (State::Converting, Next::Return(sample.map_err(Into::into)))
            }
            _ => return Err(Error::NotResponding),
        };
        Ok(next)
    }
}
