//! The five-bar's kinematics, pictures and dynamics.

mod common;

use common::{
    MASSES, assert_near, five_bar, integrate, millimetres, moved, radians, rate, seeded, times,
    unforced,
};
use proptest::array::uniform2;
use proptest::prelude::*;
use twinbench_mechanics::five_bar::Side::{Left, Right};
use twinbench_mechanics::five_bar::{Dynamics, FiveBar, Singularity, Status};

fn lopsided() -> FiveBar {
    FiveBar::new([[-0.08, 0.03], [0.11, -0.02]], [0.2, 0.17], [0.31, 0.28]).unwrap()
}

fn apart(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[test]
fn kinematics_give_the_reference_values() {
    let tool_mm =
        |side| millimetres(five_bar(0.28).forward(radians([110.0, 60.0]), side).unwrap().tool_m);
    assert_near(tool_mm(Left), [24.219_679, 391.152_961], 1e-6);
    assert_near(tool_mm(Right), [7.376_293, -30.009_356], 1e-6);
    let expected = [
        [119.909_399, 163.058_223],
        [119.909_399, 35.866_421],
        [6.960_499, 163.058_223],
        [6.960_499, 35.866_421],
    ];
    for (posture, expected) in five_bar(0.28).solutions([0.05, 0.3]).unwrap().iter().zip(expected) {
        assert_near(posture.angles_rad.map(f64::to_degrees), expected, 1e-6);
    }
}

#[test]
fn points_have_their_status_and_refusals_their_figures() {
    let (bars, outwards) = (five_bar(0.28), Some([Left, Right]));
    assert_eq!(bars.status([0.05, 0.3], Left, outwards), Status::Valid);
    assert_eq!(bars.status([0.05, 0.3], Right, outwards), Status::OtherAssembly);
    assert_eq!(bars.status([0.1, 0.05], Left, None), Status::OutOfWorkspace);
    let limited = bars.with_limits([Some(radians([0.0, 90.0])), None]).unwrap();
    assert_eq!(limited.status([0.05, 0.3], Left, outwards), Status::BeyondLimits);
    assert_eq!(
        bars.solutions([-0.1, 0.5]).unwrap_err().to_string(),
        "the point is 500.0 mm from support 1, whose leg reaches from 80.0 to 480.0 mm"
    );
    assert_eq!(
        bars.forward(radians([180.0, 0.0]), Left).unwrap_err().to_string(),
        "the elbows are 600.0 mm apart, and the distal bars meet only between 0.0 and 560.0 mm"
    );
}

#[test]
fn inverse_angles_are_turned_into_the_limits() {
    let bars = five_bar(0.28).with_limits([Some(radians([-300.0, -200.0])), None]).unwrap();
    assert_near(
        bars.inverse([0.05, 0.3], [Left, Right]).unwrap().angles_rad,
        radians([119.909_399 - 360.0, 35.866_421]),
        1e-7,
    );
}

#[test]
fn drawn_singularities_are_where_bars_are_in_line() {
    for (bars, driven_m, spans_m) in
        [(five_bar(0.28), [0.2, 0.2], [0.0, 0.56]), (lopsided(), [0.2, 0.17], [0.03, 0.59])]
    {
        let (loci, supports_m) = (bars.singularities(None), bars.supports_m());
        assert!(
            [Singularity::Forward, Singularity::Inverse]
                .iter()
                .all(|&kind| loci.iter().any(|locus| locus.kind == kind))
        );
        let on = |value: f64, edges: [f64; 2]| edges.iter().any(|edge| (value - edge).abs() < 1e-9);
        for locus in loci {
            for (&point_m, angles) in locus.points_m.iter().zip(&locus.angles_rad) {
                let elbows_m = [0, 1].map(|leg| {
                    moved(supports_m[leg], [angles[leg].cos(), angles[leg].sin()], driven_m[leg])
                });
                let reach_m = bars.reach_m();
                assert!((0..2).all(|leg| {
                    (apart(point_m, elbows_m[leg]) + driven_m[leg] - reach_m[leg][1]).abs() < 1e-9
                }));
                assert!(match locus.kind {
                    Singularity::Forward => on(apart(elbows_m[0], elbows_m[1]), spans_m),
                    Singularity::Inverse =>
                        (0..2).any(|leg| on(apart(point_m, supports_m[leg]), reach_m[leg])),
                });
            }
        }
    }
}

#[test]
fn grids_show_the_annuli_and_the_region_that_assembles() {
    let bars = five_bar(0.28);
    let [low, high] = bars.bounds_m();
    let inside = bars
        .workspace_grid(Left, None, 200)
        .concat()
        .iter()
        .filter(|&&status| status != Status::OutOfWorkspace)
        .count();
    // The lens of two circles of 480 mm that are 200 mm apart, less two holes of 80 mm.
    let area_m2 = 2.0 * 0.2304 * (0.1f64 / 0.48).acos()
        - 0.2 * 0.2204f64.sqrt()
        - std::f64::consts::TAU * 0.0064;
    assert_near([inside as f64 / 4e4 * (high[0] - low[0]) * (high[1] - low[1])], [area_m2], 2e-3);
    let joints = bars.joint_grid(36);
    assert!(joints[18][35].is_none() && joints[35][18].is_some());
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn inverse_undoes_forward_and_the_jacobian_matches_differences(q in uniform2(-3.1..3.1), w in uniform2(-1.0..1.0), side in prop::sample::select(&[Left, Right][..])) {
        let bars = lopsided();
        prop_assume!(bars.forward(q, side).is_ok_and(|posture| posture.forward_measure > 0.2));
        let posture = bars.forward(q, side).unwrap();
        let back = bars.inverse(posture.tool_m, posture.working).unwrap();
        assert_near(back.angles_rad, q, 1e-7);
        prop_assert_eq!(back.assembly, side);
        assert_near(times(bars.jacobian(&posture).unwrap(), w), rate(|t| bars.forward(moved(q, w, t), side).unwrap().tool_m), 1e-7);
    }

    /// Newton's law for bars cut into pieces, whose motion comes from differences of the kinematics.
    #[test]
    fn torques_match_a_sum_over_particles(q in [1.5..2.2, 0.8..1.5], w in uniform2(-2.0..2.0), a in uniform2(-5.0..5.0)) {
        let (bars, gravity) = (lopsided(), [1.0, -9.0]);
        // Two Gauss points stand exactly for a uniform rod.
        let particles = |q: [f64; 2]| {
            let posture = bars.forward(q, Left).unwrap();
            let mut all = vec![(MASSES.payload_kg, posture.tool_m)];
            for leg in 0..2 {
                for (kg, end) in [(MASSES.driven_kg[leg], bars.supports_m()[leg]), (MASSES.distal_kg[leg], posture.tool_m)] {
                    let bar = moved(posture.elbows_m[leg], end, -1.0);
                    all.extend([-1.0, 1.0].map(|sign| (kg / 2.0, moved(end, bar, 0.5 + sign / 12f64.sqrt()))));
                }
            }
            all
        };
        let [before, now, after] = [-1e-4, 0.0, 1e-4].map(|t| particles(moved(moved(q, w, t), a, t * t / 2.0)));
        let expected = [(0, [1.0, 0.0]), (1, [0.0, 1.0])].map(|(joint, unit)| {
            let work = |k: usize| {
                let force = [0, 1].map(|i| now[k].0 * ((before[k].1[i] - 2.0 * now[k].1[i] + after[k].1[i]) / 1e-8 - gravity[i]));
                times([force], rate(|t| particles(moved(q, unit, t))[k].1))[0]
            };
            (0..now.len()).map(work).sum::<f64>() + MASSES.motors_kg_m2[joint] * a[joint]
        });
        assert_near(Dynamics::new(&bars, &MASSES, gravity).unwrap().torques(q, w, a, Left).unwrap(), expected, 1e-5);
    }

    #[test]
    fn a_hanging_mechanism_keeps_its_energy(q in [-2.1..-1.7, -1.4..-1.0], w in uniform2(-1.0..1.0)) {
        let dynamics = Dynamics::new(&lopsided(), &MASSES, [0.0, -9.81]).unwrap();
        let energy_j = |[a, b, c, d]: [f64; 4]| [dynamics.energy_j([a, b], [c, d], Right).unwrap()];
        let rates = |[a, b, c, d]: [f64; 4]| {
            let terms = dynamics.terms([a, b], [c, d], Right).unwrap();
            let [first, second] = unforced(terms.mass_kg_m2, terms.bias_nm);
            [c, d, first, second]
        };
        let start = [q[0], q[1], w[0], w[1]];
        // It swings for half a second, or until it nears a singularity, where the angles lose their hold.
        let held = |&[a, b, _, _]: &[f64; 4]| lopsided().forward([a, b], Right).unwrap().forward_measure > 0.2;
        let swing = std::iter::successors(Some(start), |&state| Some(integrate(state, 2.5e-4, rates)));
        let states: Vec<_> = swing.take(2000).take_while(held).collect();
        prop_assert!(states.len() > 200);
        assert_near(energy_j(states[states.len() - 1]), energy_j(start), 1e-7);
    }
}
