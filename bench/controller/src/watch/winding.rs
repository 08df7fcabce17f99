//! Learns a winding's resistance and back-EMF by least squares, from what its axis does anyway.

use super::block::{BLOCK_TICKS, Block, Terms};

/// What is left of the past after each block: half a minute's memory, for a winding that warms.
const KEPT_SHARE: f32 = 0.9995;
/// A term is learnt once what no other term explains of it has this many times its noise's variance.
const LEAST_SIGNAL: f32 = 20.0;
/// The variance of a difference of two counts, from their rounding.
const COUNT_NOISE: f32 = 1.0 / 6.0;
/// A stalled current is this many deviations of its noise before it shows the resistance.
const STALLED_SDS: f32 = 10.0;
/// A current must be this many of them before it bounds the resistance, since the least bound counts.
const BOUNDING_SDS: f32 = 30.0;
/// That bound rises by this factor in each block, or by a fifth in a minute, since a winding warms.
const BOUND_GROWTH: f32 = 1.000_05;
/// A shaft that gave no count in this many blocks has no back-EMF to speak of.
const STILL_BLOCKS: f32 = 4.0;

const AMPS: usize = 0;
const COUNTS: usize = 1;
const VOLTS: usize = 2;
const RISE: usize = 3;

/// The sums of the products of the terms.
#[derive(Default)]
struct Sums {
    products: [[f32; 4]; 4],
    blocks: f32,
}

impl Sums {
    fn of(terms: &Terms) -> Self {
        let row = [terms.amps, terms.counts, terms.volts, terms.rise_a];
        Self { products: row.map(|a| row.map(|b| a * b)), blocks: 1.0 }
    }

    fn add(&mut self, newer: &Self) {
        let sums = self.products.as_flattened_mut().iter_mut();
        for (sum, product) in sums.zip(newer.products.as_flattened()) {
            *sum = *sum * KEPT_SHARE + product;
        }
        self.blocks = self.blocks * KEPT_SHARE + newer.blocks;
    }

    /// A sum of products, less what the inductance explains of both terms.
    fn beside_inductance(&self, a: usize, b: usize) -> f32 {
        let sums = &self.products;
        sums[a][b] - sums[a][RISE] * sums[b][RISE] / sums[RISE][RISE].max(f32::MIN_POSITIVE)
    }
}

pub struct Winding {
    proven: Sums,
    /// Of the time since the count last changed. They hold only if it changes again.
    pending: Sums,
    /// The best of those below, or else the assumed one.
    resistance_ohm: f32,
    /// The least V / i while the count stood still, which serves until the shaft has moved.
    stalled_ohm: Option<f32>,
    learnt_ohm: Option<f32>,
    /// The least V / i while inductance and back-EMF both opposed the current. In slow moves, least
    /// squares take the brushes' drop for resistance, and may find twice the true one.
    most_ohm: f32,
    /// The counts in a tick, for each volt of back-EMF.
    counts_per_volt: Option<f32>,
}

impl Winding {
    pub fn new(assumed_ohm: f32) -> Self {
        Self {
            proven: Sums::default(),
            pending: Sums::default(),
            resistance_ohm: assumed_ohm,
            stalled_ohm: None,
            learnt_ohm: None,
            most_ohm: f32::INFINITY,
            counts_per_volt: None,
        }
    }

    #[inline]
    pub fn resistance_ohm(&self) -> f32 {
        self.resistance_ohm
    }

    pub fn has_moved(&self) -> bool {
        self.proven.blocks > 0.0
    }

    pub fn knows_speed(&self) -> bool {
        self.counts_per_volt.is_some()
    }

    /// How far the shaft turns under a back-EMF, summed over its ticks.
    #[inline]
    pub fn counts_in(&self, volt_ticks: f32) -> Option<f32> {
        self.counts_per_volt.map(|counts| counts * volt_ticks.abs())
    }

    /// `noise_a` is that of the block's mean current.
    pub fn learn(&mut self, block: &Block, noise_a: f32) {
        let (terms, sum_noise_a) = (&block.driven, noise_a * BLOCK_TICKS as f32);
        if !block.is_asked_for {
            return;
        }
        self.pending.add(&Sums::of(terms));
        self.bound(terms, sum_noise_a);
        if block.has_moved {
            self.proven.add(&core::mem::take(&mut self.pending));
            self.solve(sum_noise_a * sum_noise_a);
        } else if terms.amps * terms.volts.signum() > STALLED_SDS * sum_noise_a && !block.is_probed
        {
            let ohm = terms.volts / terms.amps;
            self.stalled_ohm = Some(self.stalled_ohm.map_or(ohm, |least| least.min(ohm)));
        }
        self.choose_resistance();
    }

    fn choose_resistance(&mut self) {
        let learnt_ohm = self.learnt_ohm.map(|ohm| ohm.min(self.most_ohm));
        self.resistance_ohm = learnt_ohm.or(self.stalled_ohm).unwrap_or(self.resistance_ohm);
    }

    fn bound(&mut self, terms: &Terms, sum_noise_a: f32) {
        let way = terms.volts.signum();
        self.most_ohm *= BOUND_GROWTH;
        // Between two counts of a coarse encoder, the shaft may be turning either way.
        let is_not_braking =
            way * terms.counts > 0.0 || (terms.counts == 0.0 && self.pending.blocks > STILL_BLOCKS);
        if is_not_braking
            && way * terms.rise_a > 0.0
            && way * terms.amps > BOUNDING_SDS * sum_noise_a
        {
            self.most_ohm = self.most_ohm.min(terms.volts / terms.amps);
        }
    }

    fn solve(&mut self, noise_a2: f32) {
        let sum = |a, b| self.proven.beside_inductance(a, b);
        let (amps2, counts2, both) = (sum(AMPS, AMPS), sum(COUNTS, COUNTS), sum(AMPS, COUNTS));
        let least = LEAST_SIGNAL * self.proven.blocks;
        // In a steady run current and speed go together, and what parts them is rounding.
        let own_amps2 = amps2 - both * both / counts2;
        if own_amps2 > (least * noise_a2).max(0.01 * amps2) {
            let ohm = (sum(AMPS, VOLTS) - sum(COUNTS, VOLTS) * both / counts2) / own_amps2;
            self.learnt_ohm = Some(ohm).filter(|ohm| *ohm > 0.0).or(self.learnt_ohm);
        }
        let counts_volts = sum(COUNTS, VOLTS);
        self.choose_resistance();
        if counts2 > least * COUNT_NOISE {
            let counts = counts2 / (counts_volts - self.resistance_ohm * both);
            self.counts_per_volt = Some(counts.abs()).filter(|counts| counts.is_normal());
        }
    }
}
