//! What is said to a NAU7802, and what its answers mean. A call makes at most two transfers.

use super::{Gain, Rate};
use crate::Error;
use crate::exchange::{Next, RETRY_US, Transfer, code, sample_of_24_bits};

const PU_CTRL: u8 = 0x00;
const CTRL1: u8 = 0x01;
const CTRL2: u8 = 0x02;
const ADCO_B2: u8 = 0x12;
const ADC: u8 = 0x15;

// In PU_CTRL.
const RR: u8 = 1 << 0;
const PUD: u8 = 1 << 1;
const PUA: u8 = 1 << 2;
const PUR: u8 = 1 << 3;
const CS: u8 = 1 << 4;
const CR: u8 = 1 << 5;
const AVDDS: u8 = 1 << 7;
/// A reset clears these.
const POWERED: u8 = PUD | PUA | AVDDS;
const VLDO_3V0: u8 = 0b101 << 3;
// In CTRL2.
const CALS: u8 = 1 << 2;
const CAL_ERR: u8 = 1 << 3;
const CHOPPER_OFF: u8 = 0b11 << 4;

/// For the regulator's capacitor to charge, before the offset is calibrated.
const REGULATOR_US: u64 = 100_000;
const SETTLING_CONVERSIONS: u8 = 4;
/// Well over a calibration at the lowest rate.
const SILENCE_US: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
enum State {
    /// The write of this number is next.
    SettingUp(usize),
    Waking,
    Calibrating,
    Converting,
    Ready,
    /// The code is held back until the chip has shown that it was not reset meanwhile.
    Confirming {
        counts: i32,
        read_us: u64,
    },
}

#[derive(Debug)]
pub struct Protocol {
    writes: [[u8; 2]; 7],
    period_us: u64,
    state: State,
    due_us: u64,
    /// When the chip last did something that it should.
    heard_us: u64,
    unsettled: u8,
}

impl Protocol {
    const WRITES_BEFORE_WAKING: usize = 2;

    pub fn new(gain: Gain, rate: Rate) -> Self {
        let ctrl2 = (rate as u8) << 4;
        let writes = [
            [PU_CTRL, RR],
            [PU_CTRL, PUD],
            [CTRL1, VLDO_3V0 | gain as u8],
            [CTRL2, ctrl2],
            [ADC, CHOPPER_OFF],
            [PU_CTRL, POWERED | CS],
            [CTRL2, ctrl2 | CALS],
        ];
        let (period_us, state) = (rate.period_us(), State::SettingUp(0));
        Self { writes, period_us, state, due_us: 0, heard_us: 0, unsettled: 0 }
    }

    pub fn transfer(&self, now_us: u64) -> Option<Transfer> {
        (now_us >= self.due_us).then(|| match self.state {
            State::SettingUp(next) => Transfer::new(&self.writes[next], 0),
            State::Calibrating => Transfer::new(&[CTRL2], 1),
            State::Ready => Transfer::new(&[ADCO_B2], 3),
            State::Waking | State::Converting | State::Confirming { .. } => {
                Transfer::new(&[PU_CTRL], 1)
            }
        })
    }

    pub fn take(&mut self, answer: Result<&[u8], Error>, now_us: u64) -> Next {
        answer.and_then(|answer| self.advance(answer, now_us)).unwrap_or_else(|error| {
            (self.state, self.due_us) = (State::SettingUp(0), now_us + RETRY_US);
            Next::Return(Err(error.into()))
        })
    }

    fn advance(&mut self, answer: &[u8], now_us: u64) -> Result<Next, Error> {
        let mut next = Next::WAIT;
        self.state = match (self.state, answer) {
            (State::SettingUp(done), _) => match done + 1 {
                Self::WRITES_BEFORE_WAKING => State::Waking,
                all if all == self.writes.len() => State::Calibrating,
                write => {
                    let is_calibration = write + 1 == self.writes.len();
                    self.due_us = now_us + if is_calibration { REGULATOR_US } else { 0 };
                    State::SettingUp(write)
                }
            },
            (State::Waking, [status]) if status & PUR != 0 => {
                State::SettingUp(Self::WRITES_BEFORE_WAKING)
            }
            (State::Calibrating, [control]) if control & CAL_ERR != 0 => {
                return Err(Error::NotResponding);
            }
            (State::Calibrating, [control]) if control & CALS == 0 => {
                self.unsettled = SETTLING_CONVERSIONS;
                State::Converting
            }
            (State::Converting | State::Confirming { .. }, [status])
                if status & POWERED != POWERED =>
            {
                return Err(Error::ChipReset);
            }
            (State::Converting, [status]) if status & CR != 0 => {
                next = Next::Transfer;
                State::Ready
            }
            (State::Ready, &[high, middle, low]) => {
                State::Confirming { counts: code([high, middle, low]), read_us: now_us }
            }
            (State::Confirming { counts, read_us }, _) => {
                let is_settled = self.unsettled == 0;
                self.unsettled = self.unsettled.saturating_sub(1);
                let sample = sample_of_24_bits(counts, read_us);
                next = Next::Return(
                    if is_settled { sample } else { Err(Error::Unsettled) }.map_err(Into::into),
                );
                // The chip's oscillator may be fast, and this read may have been late.
                self.due_us = read_us + self.period_us * 2 / 3;
                State::Converting
            }
            _ if now_us.saturating_sub(self.heard_us) > SILENCE_US => {
                return Err(Error::NotResponding);
            }
            _ => return Ok(next),
        };
        self.heard_us = now_us;
        Ok(next)
    }
}
