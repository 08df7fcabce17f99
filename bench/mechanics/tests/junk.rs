//! No number makes anything panic or hang.

mod common;

use common::{MASSES, five_bar, seeded};
use proptest::prelude::*;
use twinbench_mechanics::arm::Arm;
use twinbench_mechanics::chain::{Chain, Convention, Joint, Kind, PointMass, Pose, Target};
use twinbench_mechanics::five_bar::{Dynamics, FiveBar, Limits, Search, Side};
use twinbench_mechanics::housing::{Housing, State};
use twinbench_mechanics::planar::{self, Load, Planar};

fn number() -> impl Strategy<Value = f64> {
    let odd =
        vec![f64::NAN, f64::INFINITY, -f64::MAX, 0.0, -0.0, 5e-324, 1e-200, 1e12, -1e12, -1.0];
    prop_oneof![1 => prop::sample::select(odd), 2 => 0.01..1.0]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn nothing_panics([a, b, c, d, e, f, g, h] in prop::array::uniform8(number())) {
        let arm = Arm::new(a, b, c, d);
        let _ = (arm.solutions([e, f, g]), arm.position_error([e, f, g], [h; 3]));

        if let Ok(planar) = Planar::symmetric(a, b) {
            let pose = planar::Pose { position_m: [c, d], angle_rad: e };
            let _ = (planar.pose([-c, d, -e, f]), planar.hold(pose, Load { force_n: [f, g], moment_nm: h, internal_n: a }));
        }
        if let Ok(housing) = Housing::new(a, b, c) {
            let _ = (housing.step(State::default(), d, e), housing.response(|_| f, g, h));
        }
        let odd_bars = FiveBar::new([[0.0, a], [b, 0.0]], [c, 0.2], [0.5, d]);
        for bars in [odd_bars, five_bar(0.28).with_limits([Some([-a, b + 1.0]), None])].into_iter().flatten() {
            let _ = (bars.workspace_grid(Side::Left, None, 2), bars.joint_grid(0), bars.singularities(None));
            let mut search = Search::new(g / 4.0, 0.0);
            search.cells_per_turn = 36;
            if let Ok(route) = bars.route([1.0, e], [f, 0.5], Side::Left, &search) {
                let dynamics = Dynamics::new(&bars, &MASSES, [0.0; 2]).unwrap();
                let _ = route.smooth().timed(&dynamics, &Limits::new([h; 2], [a; 2])).map(|path| path.at(b));
            }
        }
        let joint = |kind| Joint { kind, alpha_rad: a, a_m: b, d_m: 0.0, theta_rad: 0.0, limits: [-c, d] };
        if let Ok(chain) = Chain::new(Convention::Modified, &[joint(Kind::Revolute), joint(Kind::Prismatic)]) {
            let _ = (chain.singularity_measure(&[e, f], true), chain.workspace(3, 0), chain.forward(&[]));
            let _ = chain.gravity_efforts(&[e, f], &[PointMass { link: 2, mass_kg: g, at_m: [h; 3] }], [a; 3]);
            let _ = chain.with_mobility(&[g, h]).and_then(|chain| chain.inverse(&Target::Pose(Pose::new([e; 3], [f; 3])), &[g, h]));
        }
    }
}
