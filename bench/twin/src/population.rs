//! Other twins like this one: drawn from its tolerances, or with its noise or its instruments' errors taken out.

use twinbench_files::quantity::{Checked, NonNegative, Ratio, Signed};

use crate::Truth;
use crate::noise::{Noise, Source};

/// No value loses more than this share of itself, so that none changes its sign.
const WIDEST_TOLERANCE: f64 = 0.99;

struct Lots(Noise);

impl Lots {
    /// Evenly spread within ± `tolerance`.
    fn error(&mut self, tolerance: f64) -> f64 {
        tolerance.min(WIDEST_TOLERANCE) * (2.0 * self.0.share() - 1.0)
    }

    fn vary<K: Copy, const SIGN: u8>(
        &mut self,
        value: &mut Checked<K, SIGN>,
        tolerance: NonNegative<Ratio>,
    ) -> f64 {
        let times = 1.0 + self.error(tolerance.si());
        *value = Checked::new(times * value.si());
        times
    }
}

impl Truth {
    /// Whether the twin file gives any tolerances.
    pub fn has_tolerances(&self) -> bool {
        self.tolerances.is_some()
    }

    /// Another unit, within the twin file's tolerances, on instruments within the rig file's.
    #[must_use]
    pub fn drawn(&self, seed: u64) -> Self {
        let (mut twin, mut lots) =
            (self.clone(), Lots(Noise::new(seed, Source::Population, 0, 0.0)));
        let within = self.tolerances.clone().unwrap_or_default();
        for (axis, current_tolerance) in twin.axes.iter_mut().zip(&self.wiring.current_tolerances) {
            lots.vary(&mut axis.resistance, within.resistance);
            lots.vary(&mut axis.inductance, within.inductance);
            lots.vary(&mut axis.torque_constant, within.torque_constant);
            lots.vary(&mut axis.inertia, within.inertia);
            lots.vary(&mut axis.viscous_friction, within.friction);
            let times = lots.vary(&mut axis.coulomb_friction, within.friction);
            axis.static_friction =
                axis.static_friction.map(|friction| Checked::new(times * friction.si()));
            lots.vary(&mut axis.backlash, within.backlash);
            lots.vary(&mut axis.switch.hysteresis, within.switch_hysteresis);
            axis.current.gain_error = Signed::new(lots.error(*current_tolerance));
        }
        for (gauge, nominal) in twin.gauges.iter_mut().zip(&self.rig.gauges) {
            lots.vary(&mut gauge.rated_output, within.rated_output);
            lots.vary(&mut gauge.end_point_nonlinearity, within.end_point_nonlinearity);
            lots.vary(&mut gauge.hysteresis, within.hysteresis);
            lots.vary(&mut gauge.creep, within.creep);
            lots.vary(&mut gauge.drift, within.drift);
            gauge.gain_error = Signed::new(lots.error(nominal.gain_tolerance));
        }
        twin.supply.gain_error = Signed::new(lots.error(self.wiring.voltage_tolerance));
        twin.weights.error = Signed::new(lots.error(self.rig.weights.tolerance));
        twin
    }

    /// The same without noise. Quantisation stays, and so do the buds' own differences.
    #[must_use]
    pub fn quiet(&self) -> Self {
        let mut twin = self.clone();
        for axis in &mut twin.axes {
            (axis.current.noise, axis.switch.scatter) = Default::default();
        }
        twin.gauges.iter_mut().for_each(|gauge| (gauge.noise, gauge.hum) = Default::default());
        (twin.supply.noise, twin.weights.placement, twin.weights.press_miss) = Default::default();
        if let Some(linkage) = &mut twin.linkage {
            linkage.quieten();
        }
        twin
    }

    /// The same, with analog inputs that have no steps. Noise lets a mean see between the steps, so a
    /// twin that is only [`quiet`](Self::quiet) is biased by them.
    #[must_use]
    pub fn unrounded(mut self) -> Self {
        self.rounds_analog_inputs = false;
        self
    }

    /// The same, with sensors' gains and weights that are just what the rig file says.
    #[must_use]
    pub fn with_exact_instruments(mut self) -> Self {
        self.axes.iter_mut().for_each(|axis| axis.current.gain_error = Default::default());
        self.gauges.iter_mut().for_each(|gauge| gauge.gain_error = Default::default());
        (self.supply.gain_error, self.weights.error, self.adc_reference_error) = Default::default();
        self
    }
}
