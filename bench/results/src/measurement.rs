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
    /// The axes, signs or repeats that `value` sums up. The limits hold for each of them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
    /// The unit in which reports show it, if the suite chose one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown_in: Option<ShownUnit>,
}

/// A unit that a suite chose for a measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShownUnit {
    /// As the suite writes it.
    pub unit: String,
    /// How many of it make one of the measurement's own.
    pub factor: f64,
}

impl ShownUnit {
    /// One with these fields.
    pub fn new(unit: &str, factor: f64) -> Self {
        Self { unit: unit.to_owned(), factor }
    }
}

/// A measurement on one axis, with one sign, or in one repeat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Case {
    /// Which one, such as `joint2` or `pass 3`.
    pub name: String,
    /// In the measurement's unit. Absent if the data cannot determine it.
    pub value: Option<f64>,
    /// The half-width at 95 %.
    pub uncertainty: Option<f64>,
}

impl Case {
    /// A case with these fields.
    pub fn new(name: &str, value: Option<f64>, uncertainty: Option<f64>) -> Self {
        Self { name: name.to_owned(), value, uncertainty }
    }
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
    /// The degrees of freedom, where the standard uncertainty was itself estimated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dof: Option<f64>,
    /// The name of its source, if other measurements have an error from the very same one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared: Option<String>,
    /// Whether the value rises (1) or falls (-1) with that error, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sign: Option<i8>,
}

impl BudgetLine {
    /// A line with these fields.
    pub fn new(source: &str, sd: f64, distribution: &str) -> Self {
        Self {
            source: source.to_owned(),
            sd,
            distribution: distribution.to_owned(),
            dof: None,
            shared: None,
            sign: None,
        }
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

    /// The verdict under `rule`: the worst of its value's and its cases'.
    pub fn judge(&self, rule: Rule) -> Verdict {
        let own = self.judge_value(rule);
        self.deciding_case(rule).map_or(own, |case| case.verdict)
    }

    /// The case that fares worst, as a measurement of its own, if it fares worse than the value.
    pub fn deciding_case(&self, rule: Rule) -> Option<Self> {
        let alone = |case: &Case| {
            let mut alone = Self::new(&format!("{} ({})", self.name, case.name), &self.unit);
            alone.value = case.value;
            alone.uncertainty = case.uncertainty;
            alone.min = self.min;
            alone.max = self.max;
            alone.shown_in = self.shown_in.clone();
            alone.verdict = alone.judge_value(rule);
            alone
        };
        let beyond = |case: &Self| {
            let value = case.value.unwrap_or(0.0);
            (self.min.unwrap_or(f64::MIN) - value).max(value - self.max.unwrap_or(f64::MAX))
        };
        let own = self.judge_value(rule).max(Verdict::Pass);
        let worse = self.cases.iter().map(alone).filter(|case| case.verdict > own);
        worse.max_by(|a, b| a.verdict.cmp(&b.verdict).then(beyond(a).total_cmp(&beyond(b))))
    }

    fn judge_value(&self, rule: Rule) -> Verdict {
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

    #[test]
    fn a_sound_mean_does_not_hide_a_case_beyond_either_limit() {
        let with = |values: &[Option<f64>]| Measurement {
            value: Some(1.5),
            min: Some(1.0),
            max: Some(2.0),
            cases: values.iter().map(|value| Case::new("a", *value, Some(0.1))).collect(),
            ..Measurement::default()
        };
        assert_eq!(with(&[Some(1.2), Some(1.8)]).judge(Rule::Guarded), Pass);
        assert_eq!(with(&[Some(1.05), Some(1.8)]).judge(Rule::Guarded), Inconclusive);
        assert_eq!(with(&[Some(1.05), Some(1.8)]).judge(Rule::Simple), Pass);
        assert_eq!(with(&[None, Some(1.8)]).judge(Rule::Simple), Inconclusive);
        let missed = with(&[Some(2.2), Some(0.3), Some(1.95)]);
        assert_eq!(missed.judge(Rule::Guarded), Fail);
        assert_eq!(missed.deciding_case(Rule::Guarded).unwrap().value, Some(0.3));
    }
}
