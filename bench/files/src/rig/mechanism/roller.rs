//! `[mechanism.bud-roller]`.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_protocol::PickSettings;

use super::resolver::Resolver;
use crate::quantity::{Motion, NonNegative, Positive, Ratio, Speed, Time, Torque, Voltage};
use crate::rig::schema::Name;
use crate::units::STANDARD_GRAVITY_M_S2;
use crate::{FileError, Spanned};

/// The roller's speed loop is this much slower than its filter.
const BANDWIDTH_SHARE: f32 = 0.25;
const LONGEST_PICK_S: f32 = 600.0;
/// The driver's settings that a file can get wrong, and their keys there.
const ROLLER_KEYS: [(&str, &str); 4] = [
    ("least_parting_nm", "`least_parting_torque`"),
    ("contact_nm", "`contact_torque`"),
    ("limit_nm", "`torque_limit`"),
    ("drop_share", "`drop`"),
];

/// Rollers that twist buds off.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Roller {
    /// Their motor.
    pub axes: [usize; 1],
    /// The driver's settings.
    pub settings: PickSettings,
    /// On the housing.
    pub accelerometer: Option<Accelerometer>,
}

/// An analog accelerometer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Accelerometer {
    /// Its output at rest.
    pub zero_v: f64,
    /// Its change for 1 m/s².
    pub volts_per_m_s2: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Roller")]
pub(in crate::rig) struct Table {
    axis: Name,
    torque_ratio: Positive<Ratio>,
    speed: Spanned<Positive<Speed>>,
    contact_torque: Positive<Torque>,
    least_parting_torque: Positive<Torque>,
    torque_limit: Positive<Torque>,
    drop: Option<Positive<Ratio>>,
    ramp: Option<Positive<Time>>,
    filter: Option<Positive<Time>>,
    stall_time: Option<Positive<Time>>,
    reverse_time: Option<Positive<Time>>,
    retries: Option<u32>,
    linger: Option<NonNegative<Time>>,
    timeout: Option<Positive<Time>>,
    accelerometer: Option<AccelerometerTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Accelerometer")]
struct AccelerometerTable {
    zero: NonNegative<Voltage>,
    per_g: Positive<Voltage>,
}

impl Resolver<'_> {
    pub(super) fn roller(&mut self, table: &Table) -> Result<Roller, FileError> {
        let index = self.axis(&table.axis, Some(Motion::Turns))?;
        let (document, axis) = (&self.rig.document, &self.rig.axes[index]);
        let Some(motor) = axis.motor.filter(|_| axis.travel.is_none()) else {
            let help = "give the axis a `motor` table, as `identify-motor` finds it, and no `limits.travel`";
            return Err(document.error(
                table.axis.span(),
                "the rollers need their motor's constants, and must turn freely",
                help,
            ));
        };
        if table.speed.get_ref().si() > axis.max_speed {
            return Err(document.error(
                table.speed.span(),
                "this is above the axis's speed limit",
                "lower it",
            ));
        }
        let seconds = |time: Option<Positive<Time>>, default_s| {
            time.map_or(default_s, |time| time.si() as f32)
        };
        let filter_s = seconds(table.filter, 0.008);
        let settings = PickSettings {
            resistance_ohm: motor.resistance_ohm as f32,
            torque_constant_nm_a: motor.torque_constant as f32,
            inertia_kg_m2: motor.inertia as f32,
            viscous_nm_s: motor.viscous_friction as f32,
            coulomb_nm: motor.coulomb_friction as f32,
            torque_ratio: table.torque_ratio.si() as f32,
            max_voltage_v: axis.max_voltage_v as f32,
            speed_rad_s: table.speed.get_ref().si() as f32,
            ramp_s: seconds(table.ramp, 0.3),
            bandwidth_rad_s: BANDWIDTH_SHARE / filter_s,
            filter_s,
            contact_nm: table.contact_torque.si() as f32,
            least_parting_nm: table.least_parting_torque.si() as f32,
            drop_share: table.drop.map_or(0.5, |share| share.si() as f32),
            limit_nm: table.torque_limit.si() as f32,
            stall_s: seconds(table.stall_time, 0.2),
            reverse_s: seconds(table.reverse_time, 0.4),
            retries: table.retries.unwrap_or(2) as f32,
            linger_s: table.linger.unwrap_or(NonNegative::new(0.5)).si() as f32,
            timeout_s: seconds(table.timeout, 8.0).min(LONGEST_PICK_S),
        };
        let in_keys = |text: String| {
            ROLLER_KEYS.iter().fold(text, |text, (setting, key)| text.replace(setting, key))
        };
        self.checked(settings.check().map_err(|error| in_keys(format!("the roller's {error}"))))?;
        let accelerometer = table.accelerometer.as_ref();
        let accelerometer = accelerometer.map(|it| Accelerometer {
            zero_v: it.zero.si(),
            volts_per_m_s2: it.per_g.si() / STANDARD_GRAVITY_M_S2,
        });
        Ok(Roller { axes: [index], settings, accelerometer })
    }
}
