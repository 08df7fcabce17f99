//! What the brushes and a switching bridge take from a winding's mean voltage.
//!
//! Each loss opposes the current, as dry friction opposes a speed. So it is found from the current at
//! the step's end, and never turns that round.

use crate::bounded::Bounded;
use crate::schema;

/// A winding at the end of a step, if nothing were lost.
#[derive(Clone, Copy)]
pub struct Winding {
    pub duty: f64,
    pub current_a: f64,
    /// The voltage over the whole step that adds an ampere to that.
    pub volts_per_amp: f64,
    pub emf_v: f64,
    /// With the bridge's.
    pub ohm: f64,
    pub per_henry: f64,
}

pub struct Pulses {
    /// Of the brushes and the bridge.
    drop_v: f64,
    dead_share: f64,
    coasts: bool,
    period_s: f64,
    /// Two of them carry the current while every switch is open.
    diodes_v: f64,
    sampled_after_s: f64,
}

impl Pulses {
    /// There are none of an ideal bridge and ideal brushes.
    pub fn new(axis: &schema::Axis) -> Option<Self> {
        let bridge = &axis.bridge;
        let pulses = Self {
            drop_v: axis.brush_drop.si() + bridge.drop.si(),
            dead_share: bridge.dead_time.si() * bridge.frequency.si(),
            coasts: bridge.coasts,
            period_s: bridge.frequency.si().recip(),
            diodes_v: 2.0 * bridge.diode_drop.si(),
            sampled_after_s: axis.current.sampled_after.si(),
        };
        let sizes = [pulses.drop_v, pulses.dead_share, pulses.sampled_after_s];
        (pulses.coasts || sizes != [0.0; 3]).then_some(pulses)
    }

    #[inline]
    pub fn lost_v(&self, winding: &Winding, supply_v: f64) -> f64 {
        // The voltage whose loss would leave no current.
        let spare_v = winding.current_a * winding.volts_per_amp;
        let within = |volts: f64, most_v: f64| volts.at_least(-most_v).at_most(most_v);
        if !is_switching(winding) {
            return within(spare_v, self.drop_v);
        }
        if self.coasts {
            return self.lost_in_coasting_v(winding, supply_v, spare_v);
        }
        // One dead time comes at each end of the ripple. While that spans zero, the two cancel.
        let duty = winding.duty.abs();
        let ripple_a = supply_v * duty * (1.0 - duty) * self.period_s * winding.per_henry;
        let beyond_v =
            (spare_v.abs() - (self.drop_v + ripple_a / 2.0 * winding.volts_per_amp)).at_least(0.0);
        let dead_v = self.dead_share.at_most(duty) * (supply_v + self.diodes_v);
        within(spare_v, self.drop_v + beyond_v.at_most(dead_v))
    }

    /// Between pulses the current runs back into the supply, until it has died.
    #[inline(never)]
    fn lost_in_coasting_v(&self, winding: &Winding, supply_v: f64, spare_v: f64) -> f64 {
        let way = winding.duty.signum();
        let on_share = (winding.duty.abs() - self.dead_share).at_least(0.0);
        let reverse_v = supply_v + self.diodes_v;
        let unbroken_v =
            (winding.duty.abs() - on_share) * supply_v + (1.0 - on_share) * reverse_v + self.drop_v;

        // Pulses that each start from nothing carry the least that the mean can be.
        let opposed_v = way * winding.emf_v + self.drop_v;
        let (rising_v, falling_v) =
            ((supply_v - opposed_v).at_least(0.0), (reverse_v + opposed_v).at_least(1e-9));
        let (time_constant_s, on_s) =
            ((winding.per_henry * winding.ohm).recip(), on_share * self.period_s);
        let peak_v = -rising_v * libm::expm1(-on_s / time_constant_s);
        let fall_s = time_constant_s * libm::log1p(peak_v / falling_v);
        let least_a = (rising_v * on_s - falling_v * fall_s) / (winding.ohm * self.period_s);
        let is_broken = on_s + fall_s < self.period_s;
        let most_v = way * spare_v - if is_broken { least_a * winding.volts_per_amp } else { 0.0 };
        way * most_v.at_most(unbroken_v).at_least(-reverse_v)
    }

    /// How far a sample is from the mean current, as it misses the middle of the pulse.
    #[inline]
    pub fn ripple_a(&self, winding: &Winding, supply_v: f64) -> f64 {
        if self.sampled_after_s == 0.0 || !is_switching(winding) {
            return 0.0;
        }
        let half_pulse_s = winding.duty.abs() * self.period_s / 2.0;
        let within_s = self.sampled_after_s.at_least(-half_pulse_s).at_most(half_pulse_s);
        let volt_seconds = winding.duty.signum() * within_s - winding.duty * self.sampled_after_s;
        supply_v * volt_seconds * winding.per_henry
    }
}

fn is_switching(winding: &Winding) -> bool {
    winding.duty != 0.0 && winding.duty.abs() < 1.0
}
