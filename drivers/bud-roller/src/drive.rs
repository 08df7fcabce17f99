//! The speed loop, and the torque on the bud.

use crate::Settings;

/// The current limit lies above the torque limit, so that a jam is seen as one.
const HEADROOM: f32 = 1.25;

/// Two first-order lags in a row, by backward Euler, which is stable for any step.
#[derive(Clone, Copy, Debug, Default)]
struct Lags {
    once: f32,
    twice: f32,
}

impl Lags {
    fn update(&mut self, input: f32, share: f32) {
        self.once += share * (input - self.once);
        self.twice += share * (self.once - self.twice);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drive {
    speed_rad_s: Lags,
    /// The motor's torque less friction.
    net_nm: Lags,
    integral_v: f32,
    pub torque_nm: f32,
}

impl Drive {
    /// Load = K·i − B·ω − Tc − J·ω'. Every term passes the same two lags, so that they still cancel
    /// while the speed changes. The second lag's input less its output is τ times the rate of its output.
    ///
    /// Friction takes its sign from `direction`, because a measured speed near zero has no sure sign.
    pub fn observe(
        &mut self,
        settings: &Settings,
        step_s: f32,
        current_a: f32,
        speed_rad_s: f32,
        direction: f32,
    ) {
        let share = step_s / (settings.filter_s + step_s);
        let friction_nm = settings.viscous_nm_s * speed_rad_s + settings.coulomb_nm * direction;
        self.net_nm.update(settings.torque_constant_nm_a * current_a - friction_nm, share);
        self.speed_rad_s.update(speed_rad_s, share);
        let acceleration_rad_s2 =
            (self.speed_rad_s.once - self.speed_rad_s.twice) / settings.filter_s;
        let load_nm = settings.torque_ratio
            * (self.net_nm.twice - settings.inertia_kg_m2 * acceleration_rad_s2);
        // Two lags only undo the two differences of the encoder's steps; a short third smooths them.
        self.torque_nm += step_s / (0.5 * settings.filter_s + step_s) * (load_nm - self.torque_nm);
    }

    pub fn speed_rad_s(&self) -> f32 {
        self.speed_rad_s.once
    }

    /// Forgets the load, which is gone or has changed sides.
    pub fn unload(&mut self) {
        self.integral_v = 0.0;
    }

    /// Feed-forward and PI. The motor is K / (R·J·s + R·B + K²), and the PI's zero cancels its pole.
    pub fn voltage_v(
        &mut self,
        settings: &Settings,
        step_s: f32,
        wanted_rad_s: f32,
        direction: f32,
    ) -> f32 {
        let Settings { torque_constant_nm_a: constant, bandwidth_rad_s, max_voltage_v, .. } =
            *settings;
        let volts_per_nm = settings.resistance_ohm / constant;
        let volts_per_rad_s = constant + volts_per_nm * settings.viscous_nm_s;
        let friction_v = volts_per_nm * settings.coulomb_nm * direction;
        let error_rad_s = wanted_rad_s - self.speed_rad_s();
        let integral_v = self.integral_v + bandwidth_rad_s * volts_per_rad_s * error_rad_s * step_s;
        let proportional_v = bandwidth_rad_s * volts_per_nm * settings.inertia_kg_m2 * error_rad_s;
        let asked_v = volts_per_rad_s * wanted_rad_s + friction_v + proportional_v + integral_v;

        // Whatever is applied beyond the voltage that keeps the empty rollers turning becomes load.
        let idle_v = volts_per_rad_s * self.speed_rad_s() + friction_v;
        let room_v = volts_per_nm * HEADROOM * settings.limit_nm / settings.torque_ratio;
        let voltage_v = asked_v
            .min(idle_v + room_v)
            .max(idle_v - room_v)
            .min(max_voltage_v)
            .max(-max_voltage_v);
        // While the output is held back, the integral may only unwind.
        if (asked_v - voltage_v) * error_rad_s <= 0.0 {
            self.integral_v = integral_v;
        }
        voltage_v
    }
}
