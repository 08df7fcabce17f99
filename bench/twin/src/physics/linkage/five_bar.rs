//! The five-bar's coupled dynamics.

use twinbench_files::rig::mechanism::{self, FiveBarMasses};
use twinbench_mechanics::Invalid;
use twinbench_mechanics::five_bar::{Dynamics, Side};

use super::coupled::solve_pair;
use super::{Axis, Linkage};

#[derive(Clone, Debug)]
pub struct FiveBar {
    joints: [usize; 2],
    dynamics: Dynamics,
    assembly: Side,
}

impl FiveBar {
    pub fn new(own: &mechanism::FiveBar, masses: &FiveBarMasses) -> Result<Self, Invalid> {
        let dynamics = Dynamics::new(&own.bars, &masses.si(), own.gravity_m_s2)?;
        Ok(Self { joints: own.axes, dynamics, assembly: own.assembly })
    }
}

impl Linkage for FiveBar {
    fn started(&self, _: u64) -> Box<dyn Linkage> {
        Box::new(self.clone())
    }

    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        let Ok(joints) = axes.get_disjoint_mut(self.joints) else { return };
        let angles = joints.each_ref().map(|joint| joint.midway_rad(step_s));
        let speeds = joints.each_ref().map(|joint| joint.load_rad_s);
        match self.dynamics.terms(angles, speeds, self.assembly) {
            Ok(terms) => solve_pair(joints, step_s, terms.mass_kg_m2, terms.bias_nm),
            // At a singularity the bars bind.
            Err(_) => joints.into_iter().for_each(Axis::bind),
        }
    }

    /// The tests' five-bar lies flat.
    #[cfg(test)]
    fn energies_j(&self, axes: &[Axis]) -> [f64; 2] {
        let angles = self.joints.map(|k| axes[k].load_rad());
        let speeds = self.joints.map(|k| axes[k].load_rad_s);
        [self.dynamics.energy_j(angles, speeds, self.assembly).unwrap(), 0.0]
    }
}
