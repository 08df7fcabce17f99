//! The parallelogram arm's coupled dynamics.

use twinbench_files::rig::mechanism::{self, ArmMasses};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_mechanics::arm::Dynamics;

use super::coupled::solve_coupled;
use super::{Axis, Linkage};

#[derive(Clone, Debug)]
pub struct Arm {
    joints: [usize; 3],
    dynamics: Dynamics,
}

impl Arm {
    pub fn new(own: &mechanism::Arm, masses: &ArmMasses) -> Self {
        let dynamics = Dynamics::new(&own.arm, &own.linkage, &masses.si(), STANDARD_GRAVITY_M_S2);
        Self { joints: own.axes, dynamics }
    }
}

impl Linkage for Arm {
    fn started(&self, _: u64) -> Box<dyn Linkage> {
        Box::new(self.clone())
    }

    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        solve_coupled(axes, self.joints, step_s, |angles, speeds| {
            let terms = self.dynamics.terms(angles, speeds);
            Some((terms.mass_kg_m2, terms.bias_nm))
        });
    }

    #[cfg(test)]
    fn energies_j(&self, axes: &[Axis]) -> [f64; 2] {
        let angles = self.joints.map(|k| axes[k].load_rad());
        let speeds = self.joints.map(|k| axes[k].load_rad_s);
        [self.dynamics.kinetic_energy_j(angles, speeds), self.dynamics.potential_energy_j(angles)]
    }
}
