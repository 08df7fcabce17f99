//! Asks a silent sensor for a sign of life, with a voltage that grows until it answers.
//!
//! The voltage's sign follows the Thue–Morse sequence, + − − + − + + −. That leaves neither a speed
//! nor a displacement behind, and no steady trend in a signal looks like an answer to it.

use twinbench_protocol::FaultKind;

/// A share of `least_v`, the ticks of one sign, and how many signs there are.
struct Rung {
    share: f32,
    sign_ticks: u32,
    signs: u32,
}

/// Too quick to move a shaft. A sound sensor answers once the current is about as large as its noise.
const fn dither(share: f32) -> Rung {
    Rung { share, sign_ticks: 2, signs: 16 }
}

/// It rocks the shaft, by four times as much at each rung.
const fn rock(sign_ticks: u32) -> Rung {
    Rung { share: 1.0, sign_ticks, signs: 8 }
}

/// 672 ticks in all.
const LADDER: [Rung; 10] = [
    dither(1.0 / 64.0),
    dither(1.0 / 32.0),
    dither(1.0 / 16.0),
    dither(1.0 / 8.0),
    dither(1.0 / 4.0),
    dither(1.0 / 2.0),
    dither(1.0),
    rock(8),
    rock(16),
    rock(32),
];
const FIRST_ROCK: usize = 7;
/// Noise alone passes this many deviations at one rung in a hundred thousand.
const ANSWER_SDS: f32 = 5.0;
/// Four times what the rounding of the counts gives.
const ANSWER_COUNTS: f32 = 6.0;

/// What a dead current sensor reads.
#[derive(Clone, Copy)]
pub struct Silence {
    pub mean_a: f32,
    pub noise_a: f32,
}

pub enum Progress {
    Asking,
    /// With the rung at which the current answered, if it was asked.
    Answered {
        current_rung: Option<usize>,
    },
    Unanswered(FaultKind),
}

/// The signals of one rung, each summed against the probe.
#[derive(Default)]
struct Echo {
    ticks: u32,
    /// The probe's last three signs, newest first. A sensor or an inductance may lag by that much.
    signs: [f32; 3],
    amps: [f32; 3],
    /// The sum of the signs so far, which is the shape of a heavy shaft's speed.
    push: f32,
    /// Against the sign, and against the push.
    counts: [f32; 2],
}

pub struct Probe {
    rung: usize,
    echo: Echo,
    silence: Silence,
    awaits_current: bool,
    awaits_count: bool,
    current_rung: Option<usize>,
}

impl Probe {
    /// The current is asked for only if it has a `first_rung`.
    pub fn new(first_rung: Option<usize>, awaits_count: bool, silence: Silence) -> Self {
        Self {
            rung: first_rung.map_or(FIRST_ROCK, |rung| rung.min(FIRST_ROCK - 1)),
            echo: Echo::default(),
            silence,
            awaits_current: first_rung.is_some(),
            awaits_count,
            current_rung: None,
        }
    }

    /// This tick's voltage, as a share of `least_v`.
    pub fn next_share(&mut self) -> f32 {
        let (rung, echo) = (&LADDER[self.rung], &mut self.echo);
        let is_positive = (echo.ticks / rung.sign_ticks).count_ones().is_multiple_of(2);
        let sign = if is_positive { 1.0 } else { -1.0 };
        echo.ticks += 1;
        echo.signs = [sign, echo.signs[0], echo.signs[1]];
        echo.push += sign / rung.sign_ticks as f32;
        sign * rung.share
    }

    pub fn awaits_current(&self) -> bool {
        self.awaits_current
    }

    pub fn is_rocking(&self) -> bool {
        self.rung >= FIRST_ROCK
    }

    /// The count has changed. Returns whether that was asked for.
    pub fn hear_count(&mut self) -> bool {
        core::mem::take(&mut self.awaits_count) && self.is_rocking()
    }

    /// Takes what came of the last tick's voltage.
    pub fn listen(&mut self, amps: f32, moved_counts: i32) -> Progress {
        let (rung, echo) = (&LADDER[self.rung], &mut self.echo);
        for (sum_a, sign) in echo.amps.iter_mut().zip(echo.signs) {
            *sum_a += sign * (amps - self.silence.mean_a);
        }
        echo.counts[0] += echo.signs[0] * moved_counts as f32;
        echo.counts[1] += echo.push * moved_counts as f32;
        if echo.ticks == rung.sign_ticks * rung.signs {
            return self.end_rung();
        }
        self.progress()
    }

    fn progress(&self) -> Progress {
        if self.awaits_current || self.awaits_count {
            Progress::Asking
        } else {
            Progress::Answered { current_rung: self.current_rung }
        }
    }

    fn end_rung(&mut self) -> Progress {
        let echo = core::mem::take(&mut self.echo);
        let least_a = ANSWER_SDS * self.silence.noise_a * libm::sqrtf(echo.ticks as f32);
        let mut next = self.rung + 1;
        if self.awaits_current && echo.amps.iter().any(|sum_a| sum_a.abs() > least_a) {
            self.awaits_current = false;
            self.current_rung = Some(self.rung);
            next = next.max(FIRST_ROCK);
        }
        let has_rocked = self.is_rocking() && echo.counts.iter().any(|sum| *sum > ANSWER_COUNTS);
        match self.progress() {
            Progress::Asking if self.awaits_current && has_rocked => {
                Progress::Unanswered(FaultKind::NoCurrent)
            }
            Progress::Asking if next < LADDER.len() => {
                self.rung = next;
                Progress::Asking
            }
            Progress::Asking if self.awaits_current => Progress::Unanswered(FaultKind::NoDrive),
            Progress::Asking => Progress::Unanswered(FaultKind::NoFeedback),
            answered => answered,
        }
    }
}
