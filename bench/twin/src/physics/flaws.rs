//! What a real axis has beyond the linear motor and its dry friction.

use super::Axis;
use super::cogging::Cogging;
use super::pulses::Pulses;
use crate::bounded::Bounded;
use crate::schema;

/// The motor's steps are worked out again when its resistance has changed by this share.
const NOTICED_WARMTH: f64 = 2e-4;
/// No winding lives to have more than this many times its cold resistance.
const MOST_WARMTH: f64 = 3.0;

pub struct Flaws {
    pulses: Option<Pulses>,
    /// Half the difference of the two dry frictions, which acts as a steady torque, over their mean.
    bias_share: f64,
    cogging: Option<Cogging>,
    /// What the gear loses of the torque that enters it.
    lost_share: f64,
    /// That torque, in the last step.
    entering_nm: f64,
    warming: Option<Warming>,
    filter: Option<Filter>,
    ripple_a: f64,
}

struct Warming {
    /// The current's square, filtered over the winding's thermal time.
    heat_a2: f64,
    /// The share of a new step that enters it.
    step_share: f64,
    rise_per_a2: f64,
}

/// A low-pass filter, for a current that changes evenly within a step.
struct Filter {
    decay: f64,
    /// How far its output falls behind for each ampere that the input rises.
    lag_share: f64,
    input_a: f64,
    behind_a: f64,
}

impl Flaws {
    /// An ideal axis has none.
    pub fn new(truth: &schema::Axis, step_s: f64) -> Option<Self> {
        let steps = truth.current.filter.si() / step_s;
        let filter = (steps > 0.0).then(|| Filter {
            decay: libm::exp(-1.0 / steps),
            lag_share: -steps * libm::expm1(-1.0 / steps),
            input_a: 0.0,
            behind_a: 0.0,
        });
        let flaws = Self {
            pulses: Pulses::new(truth),
            bias_share: truth.friction_asymmetry.si() / 2.0,
            cogging: truth.cogging.map(|cogging| Cogging::new(cogging, step_s)),
            lost_share: truth.gear_efficiency.map_or(0.0, |share| 1.0 - share.si()),
            entering_nm: 0.0,
            warming: truth.warming.map(|schema::Warming { rise, current, time }| Warming {
                heat_a2: 0.0,
                step_share: step_s / (time.si() + step_s),
                rise_per_a2: rise.si() / (current.si() * current.si()),
            }),
            filter,
            ripple_a: 0.0,
        };
        let has_any = flaws.pulses.is_some()
            || flaws.cogging.is_some()
            || flaws.warming.is_some()
            || flaws.filter.is_some()
            || [flaws.bias_share, flaws.lost_share] != [0.0; 2];
        has_any.then_some(flaws)
    }

    /// Once the supply is known, and before the speeds are found.
    #[inline]
    pub fn begin_step(&mut self, axis: &mut Axis, supply_v: f64) {
        if self.cogging.is_some() || self.bias_share != 0.0 {
            let cogging_nm = (self.cogging.as_ref())
                .map_or(0.0, |it| it.torque_nm(axis.motor.angle_rad(), axis.motor.speed_rad_s()));
            axis.motor.add_torque(cogging_nm - self.bias_share * axis.gear.sliding_nm);
        }
        self.ripple_a = 0.0;
        if let Some((pulses, winding)) = self.pulses.as_ref().zip(axis.motor.winding()) {
            axis.motor.lose_volts(pulses.lost_v(&winding, supply_v));
            self.ripple_a = pulses.ripple_a(&winding, supply_v);
        }
        axis.gear.teeth_nm = self.lost_share * self.entering_nm;
    }

    /// The teeth rub in proportion to the torque that enters the gear, from whichever side drives.
    fn entering_nm(axis: &Axis) -> f64 {
        let Some(outcome) = axis.outcome else { return 0.0 };
        let (body, speed_rad_s) = (axis.motor.body(), outcome.motor_rad_s);
        let held_back_nm = (body.free_rad_s - speed_rad_s) / body.give;
        if speed_rad_s == 0.0 {
            return (held_back_nm.abs() - axis.gear.static_nm).max(0.0);
        }
        let given_nm = held_back_nm * speed_rad_s.signum() - axis.gear.sliding_nm;
        given_nm.max(axis.gear.teeth_nm - given_nm)
    }

    #[inline]
    pub fn finish_step(&mut self, axis: &mut Axis) {
        if self.lost_share > 0.0 {
            self.entering_nm = Self::entering_nm(axis);
        }
        let current_a = axis.motor.current_a();
        axis.sensor_error_a = self.ripple_a;
        if let Some(filter) = &mut self.filter {
            let rise_a = current_a - std::mem::replace(&mut filter.input_a, current_a);
            let behind_a = filter.decay * filter.behind_a + filter.lag_share * rise_a;
            // Subnormal numbers are slow.
            filter.behind_a = if behind_a.abs() < 1e-12 { 0.0 } else { behind_a };
            axis.sensor_error_a -= filter.behind_a;
        }
        if let Some(warming) = &mut self.warming {
            warming.heat_a2 += (current_a * current_a - warming.heat_a2) * warming.step_share;
            let warmth = (1.0 + warming.rise_per_a2 * warming.heat_a2).at_most(MOST_WARMTH);
            if (warmth - axis.motor.warmth()).abs() > NOTICED_WARMTH {
                axis.motor.warm_to(warmth);
            }
        }
    }
}
