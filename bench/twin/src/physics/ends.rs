//! The four numbers that a motor's step ends with.

use std::ops::{Add, AddAssign, Index, Mul};

/// It is aligned, so that the processor takes two of them at once straight from memory.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Ends(pub [f64; 4]);

impl Add for Ends {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|place| self[place] + other[place]))
    }
}

impl AddAssign for Ends {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Ends {
    type Output = Self;

    #[inline(always)]
    fn mul(self, times: f64) -> Self {
        Self(self.0.map(|end| end * times))
    }
}

impl Index<usize> for Ends {
    type Output = f64;

    #[inline(always)]
    fn index(&self, place: usize) -> &f64 {
        &self.0[place]
    }
}
