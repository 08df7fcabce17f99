//! Two motors on one stiff coupling, whose torque the load's arm puts on a gauge.

use twinbench_files::rig::mechanism;

use super::{Axis, Linkage};

/// In one step, the coupling's torque grows by what would take this many times the slip out of the
/// motor's speed.
const STIFFNESS_TIMES: f64 = 4.0;
const HALVINGS: usize = 20;

#[derive(Clone, Debug)]
pub struct Dynamometer {
    axes: [usize; 2],
    gauge: usize,
    arm_m: f64,
    torque_nm: f64,
}

impl Dynamometer {
    pub fn new(nominal: &mechanism::Dynamometer, arm_m: f64) -> Self {
        Self { axes: nominal.axes, gauge: nominal.gauge, arm_m, torque_nm: 0.0 }
    }
}

impl Linkage for Dynamometer {
    fn started(&self, _: u64) -> Box<dyn Linkage> {
        Box::new(self.clone())
    }

    fn has_gauges(&self) -> bool {
        true
    }

    fn gauge_n(&self, gauge: usize) -> Option<f64> {
        (gauge == self.gauge).then(|| self.torque_nm / self.arm_m)
    }

    fn relax(&mut self) {
        self.torque_nm = 0.0;
    }

    /// The step is implicit, since either side may stick or cross its play within it.
    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        let Ok([motor, load]) = axes.get_disjoint_mut(self.axes) else { return };
        let (before_nm, nm_per_rad_s) = (self.torque_nm, STIFFNESS_TIMES / motor.motor.body().give);
        let meshes = [motor.mesh(step_s, 0.0), load.mesh(step_s, 0.0)];
        // It falls at least as fast as the torque rises, which brackets its zero.
        let mut lacking_nm = |torque_nm: f64| {
            let slip_rad_s = motor.bear(&meshes[0], -torque_nm).load_rad_s
                - load.bear(&meshes[1], torque_nm).load_rad_s;
            before_nm + nm_per_rad_s * slip_rad_s - torque_nm
        };
        let mut stride_nm = lacking_nm(before_nm);
        if stride_nm == 0.0 {
            return;
        }
        for _ in 0..HALVINGS {
            stride_nm /= 2.0;
            if lacking_nm(self.torque_nm + stride_nm) * stride_nm > 0.0 {
                self.torque_nm += stride_nm;
            }
        }
    }
}
