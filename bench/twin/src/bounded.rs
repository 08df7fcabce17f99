//! `max` and `min` without their care for NaN, which makes each several instructions.

pub trait Bounded {
    fn at_least(self, least: f64) -> f64;
    fn at_most(self, most: f64) -> f64;
}

impl Bounded for f64 {
    #[inline]
    fn at_least(self, least: f64) -> f64 {
        if self > least { self } else { least }
    }

    #[inline]
    fn at_most(self, most: f64) -> f64 {
        if self < most { self } else { most }
    }
}
