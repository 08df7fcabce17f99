//! A quadrature encoder, and the three things that may count it.

/// A and B for each count, going forwards.
const LEVELS: [(bool, bool); 4] = [(false, false), (true, false), (true, true), (false, true)];

pub struct Encoder {
    counts_per_rad: f64,
    start_rad: f64,
    /// The count whose levels the edge queue gave last.
    last_edge: Option<i64>,
    /// The LS7366R's MDR0. It counts quadrature only once that is set.
    mode: u8,
}

impl Encoder {
    pub fn new(counts_per_rad: f64, start_rad: f64) -> Self {
        Self { counts_per_rad, start_rad, last_edge: None, mode: 0 }
    }

    pub fn counts(&self, angle_rad: f64) -> i64 {
        ((angle_rad - self.start_rad) * self.counts_per_rad + 0.5).floor() as i64
    }

    pub fn restart_edges(&mut self) {
        self.last_edge = None;
    }

    /// The physics never steps by edges: they are filled in between its angles.
    pub fn next_levels(&mut self, angle_rad: f64) -> Option<(bool, bool)> {
        let counts = self.counts(angle_rad);
        let edge = match self.last_edge {
            Some(last) if last == counts => return None,
            Some(last) => last + counts.saturating_sub(last).signum(),
            None => counts,
        };
        self.last_edge = Some(edge);
        Some(LEVELS[edge.rem_euclid(4) as usize])
    }

    /// One SPI transfer with the LS7366R: an instruction, then its data.
    pub fn ls7366r(&mut self, bytes: &mut [u8], angle_rad: f64) {
        let Some((instruction, data)) = bytes.split_first_mut() else { return };
        match (std::mem::take(instruction), data) {
            (0x88, [mode]) => self.mode = std::mem::take(mode),
            (0x48, [mode]) => *mode = self.mode,
            (0x60, data @ [_, _, _, _]) => {
                let counts = match self.mode & 3 {
                    0 => 0,
                    times => self.counts(angle_rad) >> (3 - times),
                };
                data.copy_from_slice(&(counts as u32).to_be_bytes());
            }
            (_, data) => data.fill(0),
        }
    }
}
