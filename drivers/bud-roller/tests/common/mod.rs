//! A motor with inductance and sticking friction, whose rollers wind up stalks until they break.

#![allow(dead_code, reason = "each test program uses its own part")]

use twinbench_bud_roller::Settings;

pub const COUNTS_PER_RAD: f64 = 4096.0 / std::f64::consts::TAU;

/// The plant's own values differ from these by a few per cent.
pub const SETTINGS: Settings = Settings {
    resistance_ohm: 4.0,
    torque_constant_nm_a: 0.2,
    inertia_kg_m2: 2e-4,
    viscous_nm_s: 1e-4,
    coulomb_nm: 0.006,
    torque_ratio: 0.5,
    max_voltage_v: 12.0,
    speed_rad_s: 20.0,
    ramp_s: 0.3,
    bandwidth_rad_s: 30.0,
    filter_s: 0.008,
    contact_nm: 0.004,
    least_parting_nm: 0.008,
    drop_share: 0.5,
    limit_nm: 0.05,
    stall_s: 0.2,
    reverse_s: 0.4,
    retries: 2.0,
    linger_s: 0.5,
    timeout_s: 8.0,
};

#[derive(Clone, Copy)]
pub struct Bud {
    /// The shaft angle at which the rollers grip it.
    pub at_rad: f64,
    pub stiffness_nm_rad: f64,
    pub strength_nm: f64,
    /// The rollers slip on it at this torque.
    pub grip_nm: f64,
}

pub fn bud(at_rad: f64, strength_nm: f64) -> Bud {
    Bud { at_rad, stiffness_nm_rad: 0.0015, strength_nm, grip_nm: f64::INFINITY }
}

pub struct Plant {
    pub buds: Vec<Bud>,
    pub broke_s: Vec<f64>,
    pub time_s: f64,
    pub angle_rad: f64,
    pub speed_rad_s: f64,
    pub current_a: f64,
    random: fastrand::Rng,
}

impl Plant {
    pub fn new(buds: &[Bud], seed: u64) -> Self {
        Self {
            buds: buds.to_vec(),
            broke_s: Vec::new(),
            time_s: 0.0,
            angle_rad: 0.0,
            speed_rad_s: 0.0,
            current_a: 0.0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// One millisecond.
    pub fn run(&mut self, voltage_v: f64) {
        const STEP_S: f64 = 5e-5;
        for _ in 0..20 {
            let mut load_nm = 0.0;
            self.buds.retain(|bud| {
                let twist_nm =
                    (bud.stiffness_nm_rad * (self.angle_rad - bud.at_rad)).clamp(0.0, bud.grip_nm);
                load_nm += 2.0 * twist_nm;
                self.broke_s.extend((twist_nm >= bud.strength_nm).then_some(self.time_s));
                twist_nm < bud.strength_nm
            });
            self.current_a +=
                STEP_S * (voltage_v - 4.2 * self.current_a - 0.2 * self.speed_rad_s) / 2e-3;
            let free_rad_s = self.speed_rad_s
                + STEP_S * (0.2 * self.current_a - 1.05e-4 * self.speed_rad_s - load_nm) / 2.1e-4;
            self.speed_rad_s =
                (free_rad_s.abs() - STEP_S * 0.0062 / 2.1e-4).max(0.0).copysign(free_rad_s);
            self.angle_rad += STEP_S * self.speed_rad_s;
            self.time_s += STEP_S;
        }
    }

    pub fn counts(&self) -> i32 {
        (self.angle_rad * COUNTS_PER_RAD).floor() as i32
    }

    /// With noise of 10 mA, which is 6 % of a usual bud's torque.
    pub fn read_amps(&mut self) -> f32 {
        (self.current_a + 0.01 * ((0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0)) as f32
    }
}
