//! What a step says of itself before it runs.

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

    /// It asks things of an operator.
    #[must_use]
    pub fn with_hands(self) -> Self {
        Self { needs_hands: true, ..self }
    }
}
