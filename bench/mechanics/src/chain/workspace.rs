//! The workspace, as the tool's positions at random joint positions.

use super::{Chain, MAX_JOINTS};
use crate::Invalid;
use crate::check::require;

/// SplitMix64. It is spelt out so that a seed gives the same poses in every release.
pub(super) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn between(&mut self, [low, high]: [f64; 2]) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        low + (high - low) * (((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64)
    }
}

/// A cloud of points that the tool can reach.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workspace {
    /// In the order drawn, so that the first few are a fair sample for a picture.
    pub points_m: Vec<[f64; 3]>,
    /// The least and the most of x, y and z. The true workspace is a little larger.
    pub extent_m: [[f64; 2]; 3],
}

impl Chain {
    /// Draws each joint's position evenly from its travel, `poses` times.
    pub fn workspace(&self, poses: usize, seed: u64) -> Result<Workspace, Invalid> {
        require(
            (1..=10_000_000).contains(&poses),
            "the number of poses",
            poses as f64,
            "from 1 to ten million",
        )?;
        let mut random = Random::new(seed);
        let mut positions = [0.0; MAX_JOINTS];
        let mut extent_m = [[f64::INFINITY, f64::NEG_INFINITY]; 3];
        let draw = |_| {
            for (position, joint) in positions.iter_mut().zip(&self.joints) {
                *position = random.between(joint.limits);
            }
            let point_m = self.walk(&positions, |_, _, _| {}).position_m;
            for ([low, high], value) in extent_m.iter_mut().zip(point_m) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
            point_m
        };
        let points_m = (0..poses).map(draw).collect();
        Ok(Workspace { points_m, extent_m })
    }
}
