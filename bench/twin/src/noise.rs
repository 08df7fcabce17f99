//! Seeded noise.

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;

/// Every source has its own stream, so that reading one more often does not change another.
#[derive(Clone, Copy)]
pub enum Source {
    Supply,
    Current,
    Switch,
    Converter,
    Placement,
    Buds,
    Accelerometer,
    Line,
    Glitches,
    Pauses,
    Population,
    Analog,
    Instrument,
}

#[derive(Clone, Debug)]
pub struct Noise {
    stream: Pcg64Mcg,
    sd: f64,
}

impl Noise {
    pub fn new(seed: u64, source: Source, device: usize, sd: f64) -> Self {
        let stream_number = (source as u64) << 8 | device as u64;
        // An odd factor spreads the seeds out, so that no two share a stream.
        let mixed = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ stream_number;
        Self { stream: Pcg64Mcg::seed_from_u64(mixed), sd }
    }

    /// Evenly spread from 0 to below 1.
    pub fn share(&mut self) -> f64 {
        self.stream.random()
    }

    pub fn widen(&mut self, sd: f64) {
        self.sd += sd;
    }

    #[inline]
    pub fn draw(&mut self) -> f64 {
        let normal: f64 = StandardNormal.sample(&mut self.stream);
        self.sd * normal
    }
}

/// The same stream, drawn a block at a time. For a source that is read in every tick that is quicker.
pub struct BlockNoise {
    noise: Noise,
    block: [f64; 32],
    used: usize,
}

impl BlockNoise {
    pub fn new(noise: Noise) -> Self {
        Self { noise, block: Default::default(), used: usize::MAX }
    }

    #[inline]
    pub fn draw(&mut self) -> f64 {
        if self.used >= self.block.len() {
            self.refill();
        }
        self.used += 1;
        self.block[(self.used - 1) % self.block.len()]
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.block.fill_with(|| self.noise.draw());
        self.used = 0;
    }
}
