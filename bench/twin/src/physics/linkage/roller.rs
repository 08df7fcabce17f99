//! The bud roller: buds that twist until they part or slip, and the housing that feels it.

use std::collections::VecDeque;

use twinbench_files::rig::mechanism::{self, Accelerometer};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_mechanics::housing::{Housing, RollerLoad, State};
use twinbench_protocol::Action;

use super::{Axis, Linkage};
use crate::faults::Kind;
use crate::noise::{Noise, Source};
use crate::physics::LEAST_LEFT;
use crate::schema;

/// How far a hand pushes the housing aside.
const PLUCK_M: f64 = 2e-3;
/// A twig is this many times as stiff as a bud's stalk.
const TWIG_STIFFNESS: f64 = 10.0;
/// No bud is weaker than this share of the mean.
const WEAKEST_SHARE: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Roller {
    axis: usize,
    /// Whether what is offered is too tough to part, and too rough to slip.
    has_twigs: bool,
    grip_nm: f64,
    truth: schema::Roller,
    accelerometer: Option<Accelerometer>,
    housing: Housing,
    roller_load: RollerLoad,
    strength_noise: Noise,
    accelerometer_noise: Noise,

    /// The strength of each bud that is still on its stalk. The first is in the rollers, or on its way.
    buds_nm: VecDeque<f64>,
    /// How far the shaft has turned that bud. It is negative until contact.
    wound_rad: f64,
    state: State,
}

impl Roller {
    pub fn new(
        nominal: &mechanism::Roller,
        truth: &schema::Roller,
    ) -> Result<Self, twinbench_mechanics::Invalid> {
        let (buds, rollers, housing) = (&truth.buds, &truth.rollers, &truth.housing);
        let silent = Noise::new(0, Source::Buds, 0, 0.0);
        Ok(Self {
            axis: nominal.axes[0],
            has_twigs: false,
            grip_nm: truth.grip.si(),
            truth: truth.clone(),
            accelerometer: nominal.accelerometer,
            housing: Housing::new(housing.mass.si(), housing.damping.si(), housing.stiffness.si())?,
            roller_load: RollerLoad {
                roller_kg: rollers.mass.si(),
                roller_radius_m: rollers.radius.si(),
                bud_radius_m: buds.radius.si(),
                bud_weight_n: buds.mass.si() * STANDARD_GRAVITY_M_S2,
                suction_n: rollers.suction.si(),
                cone_angle_rad: rollers.cone_angle.si(),
                friction_angle_rad: rollers.friction_angle.si(),
                housing_radius_m: housing.radius.si(),
            },
            strength_noise: silent.clone(),
            accelerometer_noise: silent,
            buds_nm: VecDeque::new(),
            wound_rad: 0.0,
            state: State::default(),
        })
    }

    fn offer(&mut self, buds: u8) {
        let mean_nm = self.truth.buds.strength.si();
        self.buds_nm = (0..buds)
            .map(|_| (mean_nm + self.strength_noise.draw()).max(WEAKEST_SHARE * mean_nm))
            .collect();
        self.wound_rad = -self.truth.buds.lead_in.si();
    }

    fn pluck(&mut self) {
        self.buds_nm.clear();
        (self.state.displacement_m, self.state.speed_m_s) = (PLUCK_M, 0.0);
    }
}

impl Linkage for Roller {
    fn started(&self, seed: u64) -> Box<dyn Linkage> {
        let truth = &self.truth;
        Box::new(Self {
            strength_noise: Noise::new(seed, Source::Buds, 0, truth.buds.scatter.si()),
            accelerometer_noise: Noise::new(
                seed,
                Source::Accelerometer,
                0,
                truth.accelerometer_noise.si(),
            ),
            ..self.clone()
        })
    }

    fn act(&mut self, action: Action, _: f64) -> bool {
        match action {
            Action::OfferBuds { buds } => self.offer(buds),
            Action::PluckHousing => self.pluck(),
            _ => return false,
        }
        true
    }

    fn suffer(&mut self, fault: Kind, size: f64) {
        if fault == Kind::RollerJam && !std::mem::replace(&mut self.has_twigs, true) {
            // The torque on a bud that is wound up already does not jump.
            self.wound_rad = self.wound_rad.min(self.wound_rad / TWIG_STIFFNESS);
        }
        self.grip_nm *= (1.0 - size).max(LEAST_LEFT);
    }

    fn quieten(&mut self) {
        self.truth.accelerometer_noise = Default::default();
    }

    fn accelerometer_v(&mut self) -> f64 {
        let felt_m_s2 = self.state.acceleration_m_s2 + self.accelerometer_noise.draw();
        self.accelerometer.map_or(0.0, |sensor| sensor.zero_v + sensor.volts_per_m_s2 * felt_m_s2)
    }

    fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        let (axis, buds) = (&mut axes[self.axis], &self.truth.buds);
        let stiffness = buds.strength.si() / buds.twist.si()
            * if self.has_twigs { TWIG_STIFFNESS } else { 1.0 };
        // Beyond their grip the rollers spin on the bud.
        let grip_nm = if self.has_twigs { f64::INFINITY } else { self.grip_nm };
        self.wound_rad = (self.wound_rad + axis.load_rad_s * step_s).min(grip_nm / stiffness);
        if self
            .buds_nm
            .pop_front_if(|strength_nm| {
                !self.has_twigs && stiffness * self.wound_rad >= *strength_nm
            })
            .is_some()
        {
            self.wound_rad = -buds.lead_in.si();
        }
        let is_gripped = !self.buds_nm.is_empty() && self.wound_rad > 0.0;
        let bud_nm = if is_gripped { stiffness * self.wound_rad } else { 0.0 };
        axis.solve(step_s, 0.0, -bud_nm / self.truth.torque_ratio.si());

        // Of the published load, the part that presses the bud into the rollers needs a bud.
        let pressing_n = self.roller_load.housing_force_n(0.0);
        let force_n = self.roller_load.housing_force_n(axis.load_rad_s2)
            - if is_gripped { 0.0 } else { pressing_n };
        self.state = self.housing.step(
            self.state,
            force_n + bud_nm / self.roller_load.housing_radius_m,
            step_s,
        );
    }
}
