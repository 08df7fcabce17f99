//! Separate servos under gravity: the links' inertia is only what each axis's `load_inertia` says.

use twinbench_files::quantity::{Mass, NonNegative};
use twinbench_files::rig::mechanism;
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_files::{Document, FileError, Spanned};
use twinbench_mechanics::chain::{self, PointMass};

use super::{Axis, Linkage};

/// The weight is worked out afresh after a joint has moved this far, in radians or metres.
const STALE_AFTER: f64 = 1e-3;

#[derive(Clone, Debug)]
pub struct Chain {
    joints: Vec<usize>,
    chain: chain::Chain,
    masses: Vec<PointMass>,
    weighed_at: Vec<f64>,
    efforts: Vec<f64>,
}

impl Chain {
    pub fn new(
        document: &Document,
        own: &mechanism::Chain,
        masses: &Spanned<Vec<NonNegative<Mass>>>,
    ) -> Result<Self, FileError> {
        if masses.get_ref().len() != own.axes.len() {
            let message = format!("the chain has {} links", own.axes.len());
            return Err(document.error(masses.span(), &message, "give a mass for each"));
        }
        let masses = own.masses.iter().zip(masses.get_ref());
        Ok(Self {
            joints: own.axes.clone(),
            chain: own.chain.clone(),
            masses: masses.map(|(at, mass)| PointMass { mass_kg: mass.si(), ..*at }).collect(),
            weighed_at: vec![f64::INFINITY; own.axes.len()],
            efforts: Vec::new(),
        })
    }
}

impl Linkage for Chain {
    fn started(&self, _: u64) -> Box<dyn Linkage> {
        Box::new(self.clone())
    }

    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        let positions = self.joints.iter().map(|joint| axes[*joint].load_rad());
        let mut moves = positions.clone().zip(&self.weighed_at).map(|(now, then)| now - then);
        if moves.any(|moved| moved.abs() > STALE_AFTER) {
            self.weighed_at = positions.collect();
            let gravity_m_s2 = [0.0, 0.0, -STANDARD_GRAVITY_M_S2];
            let efforts = self.chain.gravity_efforts(&self.weighed_at, &self.masses, gravity_m_s2);
            self.efforts = efforts.unwrap_or_default();
        }
        for (joint, effort) in self.joints.iter().zip(&self.efforts) {
            axes[*joint].solve(step_s, 0.0, -effort);
        }
    }
}
