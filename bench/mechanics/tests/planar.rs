//! The redundant planar mechanism against reference values and virtual work.

mod common;

use common::{assert_near, millimetres, moved, rate, seeded, times};
use proptest::array::{uniform2, uniform3, uniform4};
use proptest::prelude::*;
use twinbench_mechanics::planar::{Error, Load, Planar, Pose};

fn drawing() -> Planar {
    Planar::symmetric(0.1, 0.1).unwrap()
}

fn pose([x, y, angle_rad]: [f64; 3]) -> Pose {
    Pose { position_m: [x, y], angle_rad }
}

fn as_built() -> impl Strategy<Value = Planar> {
    (uniform4(0.099..0.101), uniform4(uniform2(-1e-3..1e-3))).prop_map(|(rods_m, mut pins_m)| {
        pins_m.iter_mut().zip([-0.1, -0.1, 0.1, 0.1]).for_each(|(pin, x)| pin[0] += x);
        Planar::new(rods_m, pins_m).unwrap()
    })
}

#[test]
fn the_reference_pose_gives_the_reference_positions_and_forces() {
    let at = pose([0.01, 0.07, 5f64.to_radians()]);
    assert_near(
        millimetres(drawing().movers_m(at).unwrap()),
        [-168.639_842, -10.599_098, 47.944_042, 171.294_897],
        1e-6,
    );
    let forces = drawing().forces(at, [1.0, 0.5, 0.8, 1.2]).unwrap();
    let Load { force_n: [x, y], moment_nm, internal_n } = forces.load;
    assert_near(
        [x, y, moment_nm, internal_n],
        [-0.148_400, -2.493_578, -0.070_849, 0.291_135],
        1e-6,
    );
    assert_near(forces.thrusts_n, [0.790_204, -0.395_102, 0.493_403, -0.740_105], 1e-6);
    assert_near([forces.constraints_n.iter().sum()], [2.493_578], 1e-6);
}

#[test]
fn the_measure_is_one_at_right_angles_and_zero_in_line() {
    let measure = |y| drawing().singularity_measure(pose([0.0, y, 0.0])).unwrap();
    assert_near([0.005f64.sqrt(), 0.05, 0.1, 0.0].map(measure), [1.0, 0.75, 0.0, 0.0], 1e-12);
    assert!(matches!(
        drawing().hold(pose([0.0, 0.1, 0.0]), Load::default()),
        Err(Error::Singular { .. })
    ));
}

#[test]
fn refusals_give_their_figures() {
    let error = drawing().movers_m(pose([0.0, 0.12, 0.0])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "rod 1 is 100.0 mm long, but its pin would be 120.0 mm from the guide"
    );
    assert!(matches!(
        drawing().pose([-0.17, -0.03, 0.0, 0.21]),
        Err(Error::CannotAssemble { first: 2, .. })
    ));
}

#[test]
fn movers_that_disagree_share_the_misfit() {
    // Each pair stands 10 µm too far out, and the rods lie at 0.8 to the guide.
    let fit = drawing().pose([-0.180_01, -0.020_01, 0.020_01, 0.180_01]).unwrap();
    assert_near(
        [fit.pose.position_m[0], fit.pose.position_m[1], fit.misfit_m],
        [0.0, 0.06, 8e-6],
        1e-9,
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_pose_comes_back_from_the_movers(planar in as_built(), at in [-0.05..0.05, 0.04..0.08, -0.15..0.15]) {
        let Pose { position_m: [x, y], angle_rad } = planar.pose(planar.movers_m(pose(at)).unwrap()).unwrap().pose;
        assert_near([x, y, angle_rad], at, 1e-10);
    }

    #[test]
    fn thrusts_undo_the_work_of_the_load(planar in as_built(), at in [-0.05..0.05, 0.04..0.08, -0.15..0.15], [x, y, moment_nm, internal_n] in uniform4(-2.0..2.0), motion in uniform3(-1.0..1.0)) {
        let held = planar.hold(pose(at), Load { force_n: [x, y], moment_nm, internal_n }).unwrap();
        let speeds = rate(|t| planar.movers_m(pose(moved(at, motion, t))).unwrap());
        assert_near(times([held.thrusts_n], speeds), times([[-x, -y, -moment_nm]], motion), 1e-6);
        assert_near([held.load.internal_n], [internal_n], 1e-9);
    }
}
