/// A cycle ends when this many buds have parted.
pub const MAX_PARTINGS: usize = 8;

/// How a cycle ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Outcome {
    /// One bud or more came off, and the rollers are free.
    Parted,
    /// Time ran out, and the rollers never met anything.
    NoContact,
    /// Time ran out after contact with something that did not part. Earlier buds may have.
    NeverParted,
    /// The rollers jammed, and no retry or no time was left.
    Jammed,
    /// A current or a speed was not a finite number, or too large to work with.
    BadReading,
}

/// One bud coming off. Times count from the cycle's first update, and lag as the filter does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Parting {
    /// When the torque passed `contact_nm`.
    pub contact_s: f32,
    /// When it began to drop.
    pub parted_s: f32,
    /// The most that it reached.
    pub peak_nm: f32,
}

/// What happened in a cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Report {
    /// How it ended.
    pub outcome: Outcome,
    /// From the first update to the last.
    pub duration_s: f32,
    /// The most torque while turning forwards, jams included.
    pub peak_nm: f32,
    /// How often it jammed.
    pub jams: u8,
    pub(crate) partings: [Parting; MAX_PARTINGS],
    pub(crate) parted: usize,
}

impl Report {
    /// The buds that came off, in order.
    pub fn partings(&self) -> &[Parting] {
        &self.partings[..self.parted]
    }
}
