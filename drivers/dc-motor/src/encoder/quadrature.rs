use core::convert::Infallible;

use twinbench_traits::Counter;

/// Decodes quadrature in software, four counts a line. AB = 00, 10, 11, 01 counts up.
#[derive(Clone, Copy, Debug, Default)]
pub struct QuadratureDecoder {
    phase: Option<u8>,
    count: u32,
    illegal_transitions: u32,
}

impl QuadratureDecoder {
    /// Takes the levels after an edge, or from a poll. The first call only sets the start.
    pub fn update(&mut self, a: bool, b: bool) {
        let phase = u8::from(a != b) + 2 * u8::from(b);
        let last = self.phase.replace(phase).unwrap_or(phase);
        match phase.wrapping_sub(last) % 4 {
            1 => self.count = self.count.wrapping_add(1),
            3 => self.count = self.count.wrapping_sub(1),
            2 => self.illegal_transitions = self.illegal_transitions.saturating_add(1),
            _ => {}
        }
    }

    /// How often both lines changed at once. Each time, two counts of unknown sign were lost.
    pub fn illegal_transitions(&self) -> u32 {
        self.illegal_transitions
    }
}

impl Counter for QuadratureDecoder {
    type Error = Infallible;

    fn width_bits(&self) -> u32 {
        32
    }

    fn count(&mut self) -> Result<u32, Infallible> {
        Ok(self.count)
    }
}
