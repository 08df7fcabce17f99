//! The parallelogram arm's coupled dynamics.

use twinbench_files::rig::mechanism::{self, ArmMasses};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_mechanics::arm::Dynamics;

use super::coupled::solve_pair;
use super::{Axis, Linkage};
use crate::physics::turning::Turning;

#[derive(Clone, Debug)]
pub struct Arm {
    joints: [usize; 3],
    dynamics: Dynamics,
    /// Of the upper arm and the forearm.
    turnings: [Turning; 2],
}

impl Arm {
    pub fn new(own: &mechanism::Arm, masses: &ArmMasses) -> Self {
        let dynamics = Dynamics::new(&own.arm, &own.linkage, &masses.si(), STANDARD_GRAVITY_M_S2);
        Self { joints: own.axes, dynamics, turnings: Default::default() }
    }
}

impl Linkage for Arm {
    fn started(&self, _: u64) -> Box<dyn Linkage> {
        Box::new(self.clone())
    }

    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        let Ok([turret, upper, fore]) = axes.get_disjoint_mut(self.joints) else { return };
        let sines = [
            self.turnings[0].sincos(upper.midway_rad(step_s)),
            self.turnings[1].sincos(fore.midway_rad(step_s)),
        ];
        let speeds = [turret.load_rad_s, upper.load_rad_s, fore.load_rad_s];
        let terms = self.dynamics.terms_by_sines(sines, speeds);
        let ([[m11, ..], [_, m22, m23], [_, m32, m33]], bias) = (terms.mass_kg_m2, terms.bias_nm);
        turret.solve(step_s, m11, -bias[0]);
        solve_pair([upper, fore], step_s, [[m22, m23], [m32, m33]], [bias[1], bias[2]]);
    }

    #[cfg(test)]
    fn energies_j(&self, axes: &[Axis]) -> [f64; 2] {
        let angles = self.joints.map(|k| axes[k].load_rad());
        let speeds = self.joints.map(|k| axes[k].load_rad_s);
        [self.dynamics.kinetic_energy_j(angles, speeds), self.dynamics.potential_energy_j(angles)]
    }
}
