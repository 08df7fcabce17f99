//! The redundant planar mechanism's statics, with its own dimensions.
//!
//! Each pair of rods puts its pin where their circles meet. The endplate between the pins is a stiff
//! spring, whose force is the internal one. Rods and endplate have no mass of their own.

use twinbench_files::rig::mechanism;
use twinbench_protocol::Action;

use super::{Axis, Linkage};
use crate::schema;

/// The spring's damping, as a time: its force leads its stretch by this much.
const DAMPING_S: f64 = 1e-3;
/// An operator lets a weight down with about this time constant.
const LOWERING_S: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Planar {
    nominal: mechanism::Planar,
    rods_m: [f64; 4],
    /// From the endplate's centre to its left and right pin.
    offsets_m: [f64; 2],
    stiffness_n_m: f64,
    guide_friction: f64,
    /// Force along x and y, and moment: what the weights will give, and what they give now.
    hung: [f64; 3],
    load: [f64; 3],
    span_m: Option<f64>,
    rods_n: [f64; 4],
    internal_n: f64,
}

impl Planar {
    pub fn new(nominal: &mechanism::Planar, truth: &schema::Planar) -> Self {
        Self {
            nominal: nominal.clone(),
            rods_m: truth.rods.map(|rod| rod.si()),
            offsets_m: truth.pin_offsets.map(|offset| offset.si()),
            stiffness_n_m: truth.stiffness.si(),
            guide_friction: truth.guide_friction.si(),
            hung: [0.0; 3],
            load: [0.0; 3],
            span_m: None,
            rods_n: [0.0; 4],
            internal_n: 0.0,
        }
    }

    /// Where the rods of mover `first` and the next one meet.
    fn pin_m(&self, movers_m: [f64; 4], first: usize) -> Option<[f64; 2]> {
        let (apart_m, left_m, right_m) =
            (movers_m[first + 1] - movers_m[first], self.rods_m[first], self.rods_m[first + 1]);
        let along_m = (apart_m * apart_m + left_m * left_m - right_m * right_m) / (2.0 * apart_m);
        let height_m = (left_m * left_m - along_m * along_m).sqrt();
        (apart_m > 0.0 && height_m > 0.0).then_some([movers_m[first] + along_m, height_m])
    }
}

impl Linkage for Planar {
    fn started(&self, _: u64) -> Box<dyn Linkage> {
        Box::new(self.clone())
    }

    fn has_gauges(&self) -> bool {
        true
    }

    fn act(&mut self, action: Action, weight: f64) -> bool {
        match action {
            Action::LoadEndplate { force_n: [x, y], moment_nm }
                if (x + y + moment_nm).is_finite() =>
            {
                self.hung = [x, y, moment_nm].map(|load| weight * f64::from(load));
                true
            }
            _ => false,
        }
    }

    fn gauge_n(&self, gauge: usize) -> Option<f64> {
        let rod_n =
            self.nominal.gauges.iter().position(|own| *own == gauge).map(|rod| self.rods_n[rod]);
        rod_n.or((self.nominal.endplate_gauge == Some(gauge)).then_some(self.internal_n))
    }

    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        let movers = self.nominal.axes;
        let movers_m = movers.map(|mover| axes[mover].load_rad());
        let Some((left, right)) = self.pin_m(movers_m, 0).zip(self.pin_m(movers_m, 2)) else {
            return movers.into_iter().for_each(|mover| axes[mover].bind());
        };
        for (now, hung) in self.load.iter_mut().zip(self.hung) {
            *now = if (hung - *now).abs() < 1e-12 {
                hung
            } else {
                *now + (hung - *now) * step_s / LOWERING_S
            };
        }
        let [dx, dy] = [right[0] - left[0], right[1] - left[1]];
        let span_m = (dx * dx + dy * dy).sqrt();
        let ([ex, ey], [left_m, right_m]) = ([dx / span_m, dy / span_m], self.offsets_m);
        let closing_m_s = (self.span_m.replace(span_m).unwrap_or(span_m) - span_m) / step_s;
        self.internal_n =
            self.stiffness_n_m * (left_m + right_m - span_m + DAMPING_S * closing_m_s);

        // Along the plate the pins share the load equally, and across it by the lever rule.
        let [x_n, y_n, moment_nm] = self.load;
        let (along_n, across_n) = (x_n * ex + y_n * ey, y_n * ex - x_n * ey);
        let right_across_n = (moment_nm + across_n * left_m) / (left_m + right_m);
        for (first, pin, along_n, across_n) in [
            (0, left, along_n / 2.0 - self.internal_n, across_n - right_across_n),
            (2, right, along_n / 2.0 + self.internal_n, right_across_n),
        ] {
            let on_pin_n = [along_n * ex - across_n * ey, along_n * ey + across_n * ex];
            let [a, b] = [first, first + 1].map(|rod| {
                [(pin[0] - movers_m[rod]) / self.rods_m[rod], pin[1] / self.rods_m[rod]]
            });
            let cross = |p: [f64; 2], q: [f64; 2]| p[0] * q[1] - p[1] * q[0];
            let forces_n = [cross(b, on_pin_n) / cross(a, b), cross(on_pin_n, a) / cross(a, b)];
            for ((rod, [ux, uy]), rod_n) in [(first, a), (first + 1, b)].into_iter().zip(forces_n) {
                self.rods_n[rod] = rod_n;
                let axis = &mut axes[movers[rod]];
                axis.gear.pressed_friction_nm = self.guide_friction * (rod_n * uy).abs();
                axis.solve(step_s, 0.0, -rod_n * ux);
            }
        }
    }
}
