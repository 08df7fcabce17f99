use super::{Gain, Rate};
use crate::exchange::sample_of_24_bits;
use crate::{Error, Sample};

/// Well over the 400 ms that the first conversion can take.
pub(super) const SILENCE_US: u64 = 1_000_000;
const SETTLING_PERIODS: u64 = 4;

/// Judges frames by their timing, for both back ends. One lives from a reset to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watch {
    /// As the caller gave it.
    rate: Rate,
    /// As the chip has shown it to be, which differs if the RATE pin is low against the caller's word.
    period_us: u64,
    /// The chip converts at gain 128 until a frame's last pulses choose another.
    gain_pending: bool,
    settled_us: u64,
    heard_us: u64,
    /// Frames since the reset.
    frames: u8,
    skipped_conversions: bool,
}

impl Watch {
    pub fn after_reset(gain: Gain, rate: Rate, now_us: u64) -> Self {
        let period_us = rate.period_us();
        Self {
            rate,
            period_us,
            gain_pending: gain != Gain::A128,
            settled_us: now_us + SETTLING_PERIODS * period_us,
            heard_us: now_us,
            frames: 0,
            skipped_conversions: false,
        }
    }

    /// DOUT was high.
    pub fn not_ready(&mut self, now_us: u64) -> nb::Error<Error> {
        let silence_us = now_us.saturating_sub(self.heard_us);
        let slow_period_us = Rate::Sps10.period_us();
        // No quick chip takes this long, even to wake, and resets would not hurry a slow one.
        if self.frames < 2 && self.period_us < slow_period_us && silence_us > slow_period_us * 3 / 4
        {
            self.settled_us += SETTLING_PERIODS * (slow_period_us - self.period_us);
            self.period_us = slow_period_us;
            self.skipped_conversions = false;
        }
        // A running chip is ready once a period; one that restarted first takes four.
        self.skipped_conversions |= self.frames > 0 && silence_us > 5 * self.period_us / 2;
        if silence_us > SILENCE_US {
            nb::Error::Other(Error::NotResponding)
        } else {
            nb::Error::WouldBlock
        }
    }

    /// A whole frame was clocked out, and DOUT was read once more.
    pub fn frame(
        &mut self,
        counts: i32,
        data_rose: bool,
        began_us: u64,
        now_us: u64,
    ) -> Result<Sample, Error> {
        // A quick chip that only got its power late was taken for a slow one.
        if self.frames > 0 && now_us.saturating_sub(self.heard_us) < 2 * self.rate.period_us() {
            self.period_us = self.rate.period_us();
        }
        self.heard_us = now_us;
        self.frames = self.frames.saturating_add(1);
        if now_us.saturating_sub(began_us) > self.period_us / 2 {
            // A pause between pulses lets the next conversion overwrite this one.
            Err(Error::ClockPulseTooLong)
        } else if !data_rose {
            Err(Error::DataStuckLow)
        } else if self.skipped_conversions {
            Err(Error::ChipReset)
        } else if core::mem::take(&mut self.gain_pending) {
            self.settled_us = now_us + SETTLING_PERIODS * self.period_us;
            Err(Error::Unsettled)
        } else if began_us < self.settled_us {
            Err(Error::Unsettled)
        } else {
            sample_of_24_bits(counts, began_us)
        }
    }
}

/// Whether the chip's state is unknown after this outcome, so that it must be reset.
pub(super) fn needs_reset(outcome: &nb::Result<Sample, Error>) -> bool {
    !matches!(
        outcome,
        Ok(_) | Err(nb::Error::WouldBlock | nb::Error::Other(Error::Unsettled | Error::Saturated))
    )
}
