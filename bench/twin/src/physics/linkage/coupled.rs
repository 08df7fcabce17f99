//! Joints whose inertias act on one another.

use crate::physics::Axis;

/// How often coupled joints are solved in turn. Each starts from the last step's answer.
const COUPLING_SWEEPS: usize = 2;

type Terms<const N: usize> = Option<([[f64; N]; N], [f64; N])>;

/// `terms` gives the mass matrix and the bias, or nothing at a singularity, where the bars bind.
pub fn solve_coupled<const N: usize>(
    axes: &mut [Axis],
    joints: [usize; N],
    step_s: f64,
    terms: impl Fn([f64; N], [f64; N]) -> Terms<N>,
) {
    let speeds = joints.map(|joint| axes[joint].load_rad_s);
    let midway_rad =
        joints.map(|joint| axes[joint].load_rad() + axes[joint].load_rad_s * step_s / 2.0);
    let Some((mass, bias)) = terms(midway_rad, speeds) else {
        return joints.into_iter().for_each(|joint| axes[joint].bind());
    };
    for sweep in 0..COUPLING_SWEEPS {
        for place in 0..N {
            let coupled_nm = (0..N)
                .filter(|other| *other != place && mass[place][*other] != 0.0)
                .map(|other| mass[place][other] * axes[joints[other]].load_rad_s2)
                .reduce(|sum, torque_nm| sum + torque_nm);
            if sweep == 0 || coupled_nm.is_some() {
                let torque_nm = -bias[place] - coupled_nm.unwrap_or(0.0);
                axes[joints[place]].solve(step_s, mass[place][place], torque_nm);
            }
        }
    }
}
