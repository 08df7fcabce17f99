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
/// A drop puts the resistance of a plain fit at most this many times too high.
const MOST_DROP_TIMES: f32 = 2.0;

const AMPS: usize = 0;
const COUNTS: usize = 1;
const VOLTS: usize = 2;
const SIGNS: usize = 3;
const RISE: usize = 4;
const TERMS: usize = 5;

/// The sums of the products of the terms. They are symmetric, so only `[a][b]` with a ≥ b is kept.
#[derive(Clone, Copy, Default)]
struct Sums {
    products: [[f32; TERMS]; TERMS],
    blocks: f32,
}

/// The places that are kept, among the first so many terms.
fn pairs(terms: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..terms).flat_map(|a| (0..=a).map(move |b| (a, b)))
}

impl Sums {
    fn add_block(&mut self, terms: &Terms) {
        let row = [terms.amps, terms.counts as f32, terms.volts, terms.signs as f32, terms.rise_a];
        self.add(1.0, |a, b| row[a] * row[b]);
    }

    fn add(&mut self, blocks: f32, product: impl Fn(usize, usize) -> f32) {
        pairs(TERMS).for_each(|(a, b)| {
            self.products[a][b] = self.products[a][b] * KEPT_SHARE + product(a, b);
        });
        self.blocks = self.blocks * KEPT_SHARE + blocks;
    }

    /// The sums of the terms before this one, less what it explains of them.
    fn beside(mut self, term: usize) -> Self {
        let with_term = self.products[term];
        let per_square = with_term[term].max(f32::MIN_POSITIVE).recip();
        let shares = with_term.map(|sum| sum * per_square);
        pairs(term).for_each(|(a, b)| self.products[a][b] -= shares[a] * with_term[b]);
        self
    }

    /// The resistance, if what the count does not explain of the current's squares is over `least_a2`.
    fn resistance_ohm(&self, least_a2: f32) -> Option<f32> {
        let sums = &self.products;
        let amps_per_count = sums[COUNTS][AMPS] / sums[COUNTS][COUNTS];
        let own_a2 = sums[AMPS][AMPS] - sums[COUNTS][AMPS] * amps_per_count;
        let ohm = (sums[VOLTS][AMPS] - sums[VOLTS][COUNTS] * amps_per_count) / own_a2;
        (own_a2 > least_a2 && ohm > 0.0).then_some(ohm)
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
    /// The least V / i while inductance and back-EMF both opposed the current. At one size of current,
    /// least squares take the brushes' drop for resistance, and may find twice the true one.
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
        self.pending.add_block(terms);
        self.bound(terms, sum_noise_a);
        if block.has_moved {
            let pending = core::mem::take(&mut self.pending);
            self.proven.add(pending.blocks, |a, b| pending.products[a][b]);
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
        let is_not_braking = way * terms.counts as f32 > 0.0
            || (terms.counts == 0 && self.pending.blocks > STILL_BLOCKS);
        if is_not_braking
            && way * terms.rise_a > 0.0
            && way * terms.amps > BOUNDING_SDS * sum_noise_a
        {
            self.most_ohm = self.most_ohm.min(terms.volts / terms.amps);
        }
    }

    fn solve(&mut self, noise_a2: f32) {
        let plain = self.proven.beside(RISE);
        let (sums, least) = (&plain.products, LEAST_SIGNAL * self.proven.blocks);
        // In a steady run current and speed go together, and what parts them is rounding.
        let least_a2 = (least * noise_a2).max(0.01 * sums[AMPS][AMPS]);
        if let Some(ohm) = plain.resistance_ohm(least_a2) {
            // Too high a resistance hides the back-EMF of a shaft that turns unseen.
            let beside_drop = plain.beside(SIGNS).resistance_ohm(least_a2).unwrap_or(ohm);
            self.learnt_ohm = Some(beside_drop.min(ohm).max(ohm / MOST_DROP_TIMES));
        }
        self.choose_resistance();
        if sums[COUNTS][COUNTS] > least * COUNT_NOISE {
            let emf = sums[VOLTS][COUNTS] - self.resistance_ohm * sums[COUNTS][AMPS];
            let counts = sums[COUNTS][COUNTS] / emf;
            self.counts_per_volt = Some(counts.abs()).filter(|counts| counts.is_normal());
        }
    }
}
