//! Decides when a live reading has come to rest.

use std::collections::VecDeque;

use super::plateau::cleaned;
use crate::Error;
use crate::error::{check_positive, check_size, usable};
use crate::stats::{Line, THIRD_DIFFERENCE_GAIN, mean, square, third_difference_squares};

/// Fewer readings cannot tell a swing from noise.
const FEWEST: usize = 8;

/// What counts as settled. Sizes are in the unit of the reading, and are allowed on top of noise.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SettlingRule {
    /// How far back to look. It should hold a whole swing of the weight.
    pub window_s: f64,
    /// The RMS motion about the trend that may remain.
    pub swing: f64,
    /// The trend that may remain, which lets slow creep pass.
    pub drift_per_s: f64,
    /// The noise of one reading at rest. If absent, it is taken from differences of neighbours,
    /// which needs five or more readings in each swing.
    pub noise: Option<f64>,
}

impl SettlingRule {
    /// A rule that finds the noise itself.
    pub fn new(window_s: f64, swing: f64, drift_per_s: f64) -> Self {
        Self { window_s, swing, drift_per_s, noise: None }
    }
}

/// Watches a stream of readings after a change of load.
#[derive(Debug, Clone)]
pub struct Settling {
    rule: SettlingRule,
    recent: VecDeque<(f64, f64)>,
    /// When the window is next judged.
    due_s: f64,
    settled: bool,
}

impl Settling {
    /// Starts to watch.
    ///
    /// # Errors
    ///
    /// Refuses a rule with negative or unusable sizes.
    pub fn new(rule: SettlingRule) -> Result<Self, Error> {
        check_positive("the settling window", rule.window_s)?;
        check_size("the swing", rule.swing)?;
        check_size("the drift", rule.drift_per_s)?;
        check_size("the noise", rule.noise.unwrap_or(0.0))?;
        Ok(Self { rule, recent: VecDeque::new(), due_s: f64::NEG_INFINITY, settled: false })
    }

    /// Takes one reading, and says whether the last whole window was at rest.
    ///
    /// Unusable readings, and those that are no later than the last, are ignored. The window is
    /// judged ten times in its length, so the cost of a reading does not grow with their rate.
    pub fn push(&mut self, time_s: f64, reading: f64) -> bool {
        let later = self.recent.back().is_none_or(|last| time_s > last.0);
        if !(later && usable(time_s) && usable(reading)) {
            return self.settled;
        }
        self.recent.push_back((time_s, reading));
        let from_s = time_s - self.rule.window_s;
        while self.recent.len() > FEWEST && self.recent[1].0 <= from_s {
            self.recent.pop_front();
        }
        if self.recent.len() >= FEWEST && self.recent[0].0 <= from_s && time_s >= self.due_s {
            self.due_s = time_s + 0.1 * self.rule.window_s;
            self.settled = self.at_rest();
        }
        self.settled
    }

    fn at_rest(&self) -> bool {
        let (time_s, readings): (Vec<f64>, Vec<f64>) = self.recent.iter().copied().unzip();
        let (time_s, readings, glitches) = cleaned(&time_s, &readings);
        // The newest reading may be the first of a knock rather than a glitch.
        if glitches.last() == Some(&(self.recent.len() - 1)) {
            return false;
        }
        let line = Line::fit(&time_s, &readings);
        let motion = mean(time_s.iter().zip(&readings).map(|(t, y)| square(y - line.at(*t))));
        let noise = match self.rule.noise {
            Some(sd) => square(sd),
            None => mean(third_difference_squares(&readings)) / THIRD_DIFFERENCE_GAIN,
        };
        let chance = 1.0 + 2.0 / (readings.len() as f64).sqrt();
        let drift = self.rule.drift_per_s + 2.0 * (noise / line.spread).sqrt();
        motion <= chance * noise + square(self.rule.swing) && line.slope.abs() <= drift
    }
}
