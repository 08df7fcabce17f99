use serde::{Deserialize, Serialize};

use crate::{Rule, Verdict};

/// One quantity, with its uncertainty and its limits, all in `unit`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// As limits call it.
    pub name: String,
    /// Absent if the data cannot determine it.
    pub value: Option<f64>,
    /// SI or `%`, unless the step keeps a file's own units.
    pub unit: String,
    /// The standard uncertainty.
    pub sd: Option<f64>,
    /// The half-width at 95 %.
    pub uncertainty: Option<f64>,
    /// The 95 % interval, where it is not symmetric. The verdict then rests on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
    /// The lower limit.
    pub min: Option<f64>,
    /// The upper limit.
    pub max: Option<f64>,
    /// What came of it.
    pub verdict: Verdict,
    /// What to measure instead, or a remark.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Where the uncertainty comes from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub budget: Vec<BudgetLine>,
}

/// One independent source of uncertainty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BudgetLine {
    /// Its name.
    pub source: String,
    /// Its standard uncertainty.
    pub sd: f64,
    /// `normal` or `rectangular`.
    pub distribution: String,
}

impl BudgetLine {
    /// A line with these fields.
    pub fn new(source: &str, sd: f64, distribution: &str) -> Self {
        Self { source: source.to_owned(), sd, distribution: distribution.to_owned() }
    }
}

impl Measurement {
    /// With no value and no limits.
    pub fn new(name: &str, unit: &str) -> Self {
        Self { name: name.to_owned(), unit: unit.to_owned(), ..Self::default() }
    }

    /// Whether it has either limit.
    pub fn is_limited(&self) -> bool {
        self.min.is_some() || self.max.is_some()
    }

    /// The verdict under `rule`.
    pub fn judge(&self, rule: Rule) -> Verdict {
        let Some(value) = self.value else {
            return if self.is_limited() { Verdict::Inconclusive } else { Verdict::Skipped };
        };
        let width = self.uncertainty.unwrap_or(0.0);
        let [low, high] = if rule == Rule::Guarded {
            self.interval.unwrap_or([value - width, value + width])
        } else {
            [value; 2]
        };
        let (min, max) = (self.min.unwrap_or(f64::MIN), self.max.unwrap_or(f64::MAX));
        if low >= min && high <= max {
            Verdict::Pass
        } else if high < min || low > max {
            Verdict::Fail
        } else {
            Verdict::Inconclusive
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::{Fail, Inconclusive, Pass, Skipped};

    #[test]
    fn the_guard_band_lies_on_both_sides_of_each_limit() {
        for (value, guarded, simple) in [
            (Some(0.7), Fail, Fail),
            (Some(0.8), Inconclusive, Fail),
            (Some(1.2), Inconclusive, Pass),
            (Some(1.25), Pass, Pass),
            (Some(1.75), Pass, Pass),
            (Some(2.0), Inconclusive, Pass),
            (Some(2.25), Inconclusive, Fail),
            (Some(2.3), Fail, Fail),
            (None, Inconclusive, Inconclusive),
        ] {
            let limited = Measurement { min: Some(1.0), max: Some(2.0), ..Measurement::default() };
            let measured = Measurement { value, uncertainty: Some(0.25), ..limited };
            assert_eq!(
                (measured.judge(Rule::Guarded), measured.judge(Rule::Simple)),
                (guarded, simple)
            );
        }
        assert_eq!(Measurement::default().judge(Rule::Guarded), Skipped);
    }
}
