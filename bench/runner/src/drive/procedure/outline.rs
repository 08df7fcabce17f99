//! What a step says of itself before it runs.

use crate::drive::question::Question;

/// What a step will do.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// The axes that may move, by their place in the rig.
    pub axes: Vec<usize>,
    /// The gauges that are read.
    pub gauges: Vec<usize>,
    /// Whether it needs an operator.
    pub needs_hands: bool,
    /// The loads that the operator will need, as the suite words them.
    pub weights: Vec<String>,
    /// About how long it takes, apart from the operator's time.
    pub duration_s: f64,
    /// The outputs and supplies that it may switch, by name.
    pub switches: Vec<String>,
    /// The earlier steps whose measurements it works from.
    pub uses: Vec<String>,
    /// What it asks, each with the name under which an answer may be given beforehand.
    pub questions: Vec<(String, Question)>,
    /// Whether it starts a script, whose questions are not known beforehand.
    pub runs_script: bool,
    /// Whether it may last for weeks, and has findings even when it is cut off.
    pub(crate) is_endurance: bool,
    /// Whether it needs the motors' supply, though nothing may move.
    pub(crate) needs_power: bool,
    /// Whether it wants the rig's own sensors without their corrections.
    pub(crate) reads_raw: bool,
}

impl Outline {
    /// A step that takes about so long, and as yet moves and reads nothing.
    pub fn lasting(duration_s: f64) -> Self {
        Self { duration_s, ..Self::default() }
    }

    /// It drives these axes. Any other is refused while it runs.
    #[must_use]
    pub fn moving(self, axes: &[usize]) -> Self {
        Self { axes: axes.to_vec(), ..self }
    }

    /// It reads these gauges.
    #[must_use]
    pub fn reading(self, gauges: &[usize]) -> Self {
        Self { gauges: gauges.to_vec(), ..self }
    }

    /// It switches these outputs and supplies. Any other is refused while it runs.
    #[must_use]
    pub fn switching(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { switches: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// It puts this question under its step's name.
    #[must_use]
    pub fn asking(self, name: &str, question: &Question) -> Self {
        Self { questions: vec![(name.to_owned(), question.clone())], ..self.with_hands() }
    }

    /// It asks things of an operator.
    #[must_use]
    pub fn with_hands(self) -> Self {
        Self { needs_hands: true, ..self }
    }
}
