/// A level that has held long enough to be believed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Level {
    /// Whether the switch is tripped.
    pub tripped: bool,
    /// The position at the first edge towards this level, before any bouncing.
    pub since_position: f32,
}

/// Believes a level once it has held, but dates it from its first edge.
#[derive(Clone, Copy, Debug)]
pub struct Debouncer {
    hold_us: u32,
    /// The newest raw level, and when it began.
    raw: Option<(bool, u64)>,
    believed: Option<Level>,
    first_edge_position: Option<f32>,
    glitches: u32,
}

impl Debouncer {
    /// A level must hold for `hold_us`.
    pub fn new(hold_us: u32) -> Self {
        Self { hold_us, raw: None, believed: None, first_edge_position: None, glitches: 0 }
    }

    /// Takes one raw sample. Returns `None` until some level has held.
    #[inline]
    pub fn update(&mut self, tripped: bool, now_us: u64, position: f32) -> Option<Level> {
        let differs = self.believed.is_none_or(|level| level.tripped != tripped);
        if !differs && self.first_edge_position.is_none() {
            return self.believed;
        }
        let since_us = match self.raw {
            Some((raw, since_us)) if raw == tripped => since_us,
            _ => now_us,
        };
        self.raw = Some((tripped, since_us));
        if differs {
            self.first_edge_position.get_or_insert(position);
        }
        if now_us.saturating_sub(since_us) >= self.hold_us.into()
            && let Some(since_position) = self.first_edge_position.take()
        {
            if differs {
                self.believed = Some(Level { tripped, since_position });
            } else {
                self.glitches = self.glitches.saturating_add(1);
            }
        }
        self.believed
    }

    /// How often the input left its level and came back without holding.
    pub fn glitches(&self) -> u32 {
        self.glitches
    }
}
