/// The motor and the cycle. Speeds and the motor's constants belong to the shaft whose speed is
/// measured; the thresholds are torques on the bud.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Settings {
    /// The winding's resistance.
    pub resistance_ohm: f32,
    /// Torque per ampere, which is also volts per rad/s.
    pub torque_constant_nm_a: f32,
    /// Of the motor, the gears and the rollers together.
    pub inertia_kg_m2: f32,
    /// Friction that grows with speed, with the rollers empty.
    pub viscous_nm_s: f32,
    /// Friction that does not.
    pub coulomb_nm: f32,
    /// Torque on the bud for each unit of load at the shaft.
    pub torque_ratio: f32,
    /// The most to apply, either way.
    pub max_voltage_v: f32,
    /// The working speed, positive.
    pub speed_rad_s: f32,
    /// How long the soft start takes.
    pub ramp_s: f32,
    /// How fast the speed loop answers. Keep it under half of 1 / `filter_s`.
    pub bandwidth_rad_s: f32,
    /// The time constant of the filter, which delays the torque 2.5 times as long. Five ticks or more.
    pub filter_s: f32,
    /// More than this is contact. Set it above the noise and the error in the friction.
    pub contact_nm: f32,
    /// A lower peak is only a brush with a leaf. At least `contact_nm`.
    pub least_parting_nm: f32,
    /// The share of its peak by which the torque must drop at a parting, between 0 and 1.
    pub drop_share: f32,
    /// More than this is a jam. The current is held to what a quarter more would need.
    pub limit_nm: f32,
    /// So is turning at under a tenth of the wanted speed for this long.
    pub stall_s: f32,
    /// How long to reverse out of a jam.
    pub reverse_s: f32,
    /// How often to try again after reversing out, from 0 to 100. A fraction is dropped.
    pub retries: f32,
    /// How long to wait after a parting for the next bud of a cluster. Zero ends at the first.
    pub linger_s: f32,
    /// The longest that a whole cycle may take.
    pub timeout_s: f32,
}

/// A setting that cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("{name} is {value}, but must be {expected}")]
#[non_exhaustive]
pub struct BadSetting {
    /// The field.
    pub name: &'static str,
    /// Its value.
    pub value: f32,
    /// What would be accepted.
    pub expected: &'static str,
}

pub(crate) fn require(
    name: &'static str,
    value: f32,
    ok: bool,
    expected: &'static str,
) -> Result<(), BadSetting> {
    if ok && value.is_finite() { Ok(()) } else { Err(BadSetting { name, value, expected }) }
}

impl Settings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), BadSetting> {
        for (name, value) in [
            ("resistance_ohm", self.resistance_ohm),
            ("torque_constant_nm_a", self.torque_constant_nm_a),
            ("inertia_kg_m2", self.inertia_kg_m2),
            ("torque_ratio", self.torque_ratio),
            ("max_voltage_v", self.max_voltage_v),
            ("speed_rad_s", self.speed_rad_s),
            ("ramp_s", self.ramp_s),
            ("bandwidth_rad_s", self.bandwidth_rad_s),
            ("filter_s", self.filter_s),
            ("contact_nm", self.contact_nm),
            ("stall_s", self.stall_s),
            ("reverse_s", self.reverse_s),
            ("timeout_s", self.timeout_s),
        ] {
            require(name, value, value > 0.0, "above zero")?;
        }
        for (name, value) in [
            ("viscous_nm_s", self.viscous_nm_s),
            ("coulomb_nm", self.coulomb_nm),
            ("linger_s", self.linger_s),
        ] {
            require(name, value, value >= 0.0, "zero or more")?;
        }
        let Self { least_parting_nm: least, limit_nm, drop_share, retries, .. } = *self;
        require("least_parting_nm", least, least >= self.contact_nm, "at least contact_nm")?;
        require("limit_nm", limit_nm, limit_nm > least, "above least_parting_nm")?;
        require("drop_share", drop_share, drop_share > 0.0 && drop_share < 1.0, "between 0 and 1")?;
        require("retries", retries, (0.0..=100.0).contains(&retries), "from 0 to 100")
    }
}
