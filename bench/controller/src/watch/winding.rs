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
/// The sums are solved again when this share of them is new, or of so many blocks.
const NEWS_SHARE: f32 = 0.02;
const MOST_OLD_BLOCKS: f32 = 256.0;

const AMPS: usize = 0;
const COUNTS: usize = 1;
const VOLTS: usize = 2;
const SIGNS: usize = 3;
const RISE: usize = 4;
const TERMS: usize = 5;

/// The two terms of each product. Those of the earlier terms come first.
const PAIRS: [[usize; 2]; PRODUCTS] = {
    let (mut pairs, mut place, mut a, mut b) = ([[0; 2]; PRODUCTS], 0, 0, 0);
    while place < PRODUCTS {
        pairs[place] = [a, b];
        (place, a, b) = if b == a { (place + 1, a + 1, 0) } else { (place + 1, a, b + 1) };
    }
    pairs
};
const PRODUCTS: usize = first_product(TERMS);

const fn first_product(term: usize) -> usize {
    term * (term + 1) / 2
}

/// The sums of the products of the terms.
#[derive(Clone, Copy, Default)]
struct Sums {
    products: [f32; PRODUCTS],
    blocks: f32,
}

impl Sums {
    fn of(terms: &Terms) -> Self {
        let row = [terms.amps, terms.counts as f32, terms.volts, terms.signs as f32, terms.rise_a];
        let mut sums = Self { blocks: 1.0, ..Self::default() };
        for (product, [a, b]) in sums.products.iter_mut().zip(PAIRS) {
            *product = row[a] * row[b];
        }
        sums
    }

    fn add(&mut self, newer: &Self) {
        for (sum, product) in self.products.iter_mut().zip(&newer.products) {
            *sum = *sum * KEPT_SHARE + product;
        }
        self.blocks = self.blocks * KEPT_SHARE + newer.blocks;
    }

    fn sum(&self, a: usize, b: usize) -> f32 {
        self.products[first_product(a.max(b)) + a.min(b)]
    }

    /// The sums of the terms before this one, less what it explains of them.
    fn beside(&self, term: usize) -> Self {
        let (mut left, per_square) = (*self, self.sum(term, term).max(f32::MIN_POSITIVE).recip());
        for (sum, [a, b]) in left.products[..first_product(term)].iter_mut().zip(PAIRS) {
            *sum -= self.sum(a, term) * per_square * self.sum(b, term);
        }
        left
    }

    /// The resistance, if what the count does not explain of the current's squares is over `least_a2`.
    fn resistance_ohm(&self, least_a2: f32) -> Option<f32> {
        let amps_per_count = self.sum(AMPS, COUNTS) / self.sum(COUNTS, COUNTS);
        let own = |term| self.sum(AMPS, term) - self.sum(COUNTS, term) * amps_per_count;
        let ohm = own(VOLTS) / own(AMPS);
        (own(AMPS) > least_a2 && ohm > 0.0).then_some(ohm)
    }
}

pub struct Winding {
    proven: Sums,
    /// Of the time since the count last changed. They hold only if it changes again.
    pending: Sums,
    unsolved_blocks: f32,
    /// The variance of a block's summed current, while the sums wait to be solved.
    due_noise_a2: Option<f32>,
    /// The best of those below, or else the assumed one.
    resistance_ohm: f32,
    /// The least V / i while the count stood still, which serves until the shaft has moved.
    stalled_ohm: Option<f32>,
    learnt_ohm: Option<f32>,
    /// By a fit that has a drop. One voltage cannot tell the two apart.
    beside_drop_ohm: Option<f32>,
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
            unsolved_blocks: 0.0,
            due_noise_a2: None,
            resistance_ohm: assumed_ohm,
            stalled_ohm: None,
            learnt_ohm: None,
            beside_drop_ohm: None,
            most_ohm: f32::INFINITY,
            counts_per_volt: None,
        }
    }

    #[inline]
    pub fn resistance_ohm(&self) -> f32 {
        self.resistance_ohm
    }

    /// Without what a drop adds, which would hide the back-EMF of a shaft that turns unseen. It is less
    /// exact than [`Self::resistance_ohm`] at the usual currents.
    #[inline]
    pub fn least_ohm(&self) -> f32 {
        self.beside_drop_ohm.filter(|ohm| *ohm < self.resistance_ohm).unwrap_or(self.resistance_ohm)
    }

    /// Whether even that has any drop in it, and so can only be too high.
    #[inline]
    pub fn holds_drop(&self) -> bool {
        self.learnt_ohm.is_some() && self.beside_drop_ohm.is_none()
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
            self.unsolved_blocks += 1.0;
            if self.unsolved_blocks > NEWS_SHARE * self.proven.blocks.min(MOST_OLD_BLOCKS) {
                self.unsolved_blocks = 0.0;
                self.due_noise_a2 = Some(sum_noise_a * sum_noise_a);
            }
        } else if terms.amps * terms.volts.signum() > STALLED_SDS * sum_noise_a && !block.is_probed
        {
            let ohm = terms.volts / terms.amps;
            self.stalled_ohm = Some(self.stalled_ohm.map_or(ohm, |least| least.min(ohm)));
        }
        self.choose_resistance();
    }

    /// Call it in the tick after a block's end, which is the longest already on a chip with no FPU.
    #[inline]
    pub fn solve_if_due(&mut self) {
        if let Some(noise_a2) = self.due_noise_a2 {
            self.due_noise_a2 = None;
            self.solve(noise_a2);
        }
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
            // Behind a dead encoder, a load that sinks takes V / i down to nothing.
            let unproven_ohm = self.learnt_ohm.filter(|_| terms.counts == 0);
            let least_ohm = unproven_ohm.map_or(0.0, |ohm| ohm / MOST_DROP_TIMES);
            self.most_ohm = self.most_ohm.min((terms.volts / terms.amps).max(least_ohm));
        }
    }

    fn solve(&mut self, noise_a2: f32) {
        let plain = self.proven.beside(RISE);
        let (counts2, least) = (plain.sum(COUNTS, COUNTS), LEAST_SIGNAL * plain.blocks);
        // In a steady run current and speed go together, and what parts them is rounding.
        let least_a2 = (least * noise_a2).max(0.01 * plain.sum(AMPS, AMPS));
        if let Some(ohm) = plain.resistance_ohm(least_a2) {
            let beside_drop = plain.beside(SIGNS).resistance_ohm(least_a2);
            self.learnt_ohm = Some(ohm);
            self.beside_drop_ohm = beside_drop.map(|own| own.max(ohm / MOST_DROP_TIMES));
        }
        self.choose_resistance();
        if counts2 > least * COUNT_NOISE {
            let emf = plain.sum(VOLTS, COUNTS) - self.resistance_ohm * plain.sum(COUNTS, AMPS);
            let counts = counts2 / emf;
            self.counts_per_volt = Some(counts.abs()).filter(|counts| counts.is_normal());
        }
    }
}
