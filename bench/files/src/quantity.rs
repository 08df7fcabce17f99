//! File values whose kind and sign are checked as they are read, such as `Positive<Length>`.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Visitor};

use crate::plain;
use crate::units::{Quantity, Unit};

/// No figure of a rig is this large in SI, or, unless zero, this small.
const SIZES: std::ops::RangeInclusive<f64> = 1e-15..=1e9;

/// What a value measures.
pub trait Kind {
    /// The SI unit.
    const UNIT: &'static str;
    /// How messages call it, with an example.
    const DESCRIPTION: &'static str;
    /// The SI unit on an axis that slides, if that is another.
    const SLIDING_UNIT: &'static str = Self::UNIT;
}

/// How an axis moves, which decides whether its positions are in radians or in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Motion {
    /// In radians.
    #[default]
    Turns,
    /// In metres.
    Slides,
}

impl Motion {
    /// The SI unit of its positions.
    pub fn unit(self) -> &'static str {
        if self == Self::Turns { "rad" } else { "m" }
    }

    /// A position as people read it, such as `12.5°` or `3 mm`.
    pub fn show(self, position: f64) -> String {
        let (value, unit) = if self == Self::Turns {
            (position.to_degrees(), "°")
        } else {
            (position * 1e3, " mm")
        };
        let decimals =
            [10.0, 0.1].iter().take_while(|size| value.abs() < **size).count() * 3 / 2 + 1;
        format!(
            "{}{unit}",
            format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.')
        )
    }

    /// If `quantity` belongs to the other kind of axis, the unit that it should have had.
    pub(crate) fn misfit(self, quantity: &Quantity) -> Option<&'static str> {
        let mut pairs = ALONG_AXIS.iter().map(|[turns, slides]| {
            if self == Self::Turns { [turns, slides] } else { [slides, turns] }
        });
        pairs.find(|[_, other]| quantity.to(&Unit::si(other)).is_some()).map(|[own, _]| *own)
    }
}

/// Kinds whose unit depends on how the axis moves. They take either, and
/// [`Node::check_motion`](crate::Node::check_motion) holds a whole table to one.
macro_rules! kinds_along_axis {
    ($($name:ident, $turns:literal, $slides:literal, $what:literal, $example:literal;)*) => {
        const ALONG_AXIS: &[[&str; 2]] = &[$([$turns, $slides]),*];
        $(
            #[doc = concat!("Values in `", $turns, "` or `", $slides, "`.")]
            #[derive(Clone, Copy, Debug, Default, PartialEq)]
            pub struct $name;

            impl Kind for $name {
                const UNIT: &'static str = $turns;
                const SLIDING_UNIT: &'static str = $slides;
                const DESCRIPTION: &'static str = concat!($what, ", such as \"", $example, "\"");
            }
        )*
    };
}

kinds_along_axis! {
    Position, "rad", "m", "an angle or a length", "30 deg";
    Speed, "rad/s", "m/s", "a speed", "30 deg/s";
    Effort, "N*m", "N", "a torque or a force", "0.4 N*m";
    EffortConstant, "N*m/A", "N/A", "a torque or a force for a current", "3.4 N*m/A";
    MovingMass, "kg*m^2", "kg", "a moment of inertia or a mass", "0.15 kg*m^2";
    ViscousFriction, "N*m*s/rad", "N*s/m", "a torque or a force for a speed", "0.2 N*m*s/rad";
    ProportionalGain, "V/rad", "V/m", "a voltage for a position", "120 V/rad";
    IntegralGain, "V/rad/s", "V/m/s", "a voltage for a position and a time", "900 V/(rad*s)";
    DerivativeGain, "V*s/rad", "V*s/m", "a voltage for a speed", "1.5 V*s/rad";
    AccelerationGain, "V*s^2/rad", "V*s^2/m", "a voltage for an acceleration", "0.1 V*s^2/rad";
}

macro_rules! kinds {
    ($($name:ident, $unit:literal, $what:literal, $example:literal;)*) => {$(
        #[doc = concat!("Values in `", $unit, "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name;

        impl Kind for $name {
            const UNIT: &'static str = $unit;
            const DESCRIPTION: &'static str = concat!($what, ", such as \"", $example, "\"");
        }
    )*};
}

kinds! {
    Acceleration, "m/s^2", "an acceleration", "9.81 m/s^2";
    Angle, "rad", "an angle", "30 deg";
    Current, "A", "a current", "2 A";
    Density, "kg/m^3", "a density", "7950 kg/m^3";
    DriftRate, "1/s", "a share for a time", "0.01 %/min";
    Force, "N", "a force", "50 gf";
    Frequency, "Hz", "a frequency", "80 Hz";
    Inductance, "H", "an inductance", "2.5 mH";
    Inertia, "kg*m^2", "a moment of inertia", "0.15 kg*m^2";
    Length, "m", "a length", "250 mm";
    Mass, "kg", "a mass", "120 g";
    Ratio, "1", "a ratio", "1.5 %";
    Resistance, "ohm", "a resistance", "2.2 ohm";
    SensorGain, "V/A", "a voltage for a current", "66 mV/A";
    Stiffness, "N/m", "a force for a length", "2000 N/m";
    Damping, "N*s/m", "a force for a speed", "0.3 N*s/m";
    Temperature, "degC", "a temperature", "23 degC";
    Time, "s", "a time", "0.5 s";
    Torque, "N*m", "a torque", "0.4 N*m";
    Voltage, "V", "a voltage", "12 V";
}

const ANY_SIGN: u8 = 0;
const NOT_NEGATIVE: u8 = 1;
const ABOVE_ZERO: u8 = 2;

/// A value of kind `K`. Use it through its three aliases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Checked<K, const SIGN: u8>(f64, PhantomData<K>);

/// A value of either sign.
pub type Signed<K> = Checked<K, ANY_SIGN>;
/// Zero or more.
pub type NonNegative<K> = Checked<K, NOT_NEGATIVE>;
/// More than zero.
pub type Positive<K> = Checked<K, ABOVE_ZERO>;

impl<K, const SIGN: u8> Checked<K, SIGN> {
    /// A default, in SI.
    pub const fn new(si: f64) -> Self {
        Self(si, PhantomData)
    }

    /// The value in SI.
    pub fn si(self) -> f64 {
        self.0
    }
}

impl<K: Kind, const SIGN: u8> std::str::FromStr for Checked<K, SIGN> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shown = plain(text);
        let quantity = text.parse::<Quantity>()?;
        let si = [K::UNIT, K::SLIDING_UNIT].iter().find_map(|unit| quantity.to(&Unit::si(unit)));
        let is_weight = K::UNIT == "N" && quantity.to(&Unit::si("kg")).is_some();
        let hint = if is_weight { "; a weight's pull is written in gf or kgf" } else { "" };
        let si = si.ok_or_else(|| format!("\"{shown}\" is not {}{hint}", K::DESCRIPTION))?;
        match SIGN {
            ABOVE_ZERO if si <= 0.0 => Err(format!("\"{shown}\" must be more than zero")),
            NOT_NEGATIVE if si < 0.0 => Err(format!("\"{shown}\" must not be negative")),
            _ if si != 0.0 && !SIZES.contains(&si.abs()) => {
                Err(format!("\"{shown}\" is beyond any rig; check its unit"))
            }
            _ => Ok(Self::new(si)),
        }
    }
}

impl<'de, K: Kind, const SIGN: u8> Deserialize<'de> for Checked<K, SIGN> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text(K::DESCRIPTION, PhantomData))
    }
}

/// What a gauge bears: a force, or a torque.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Borne {
    /// In newtons or newton-metres.
    pub si: f64,
    /// Which of the two.
    pub is_torque: bool,
}

const BORNE: &str = "a force or a torque, such as \"50 gf\"";

impl std::str::FromStr for Borne {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<Signed<Torque>>() {
            Ok(torque) => Ok(Self { si: torque.si(), is_torque: true }),
            Err(_) => {
                text.parse().map(|force: Signed<Force>| Self { si: force.si(), is_torque: false })
            }
        }
    }
}

impl<'de> Deserialize<'de> for Borne {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text(BORNE, PhantomData))
    }
}

impl JsonSchema for Borne {
    fn schema_name() -> Cow<'static, str> {
        BORNE.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        text_schema(BORNE)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text(ANY_QUANTITY, PhantomData))
    }
}

const ANY_QUANTITY: &str = "a number and its unit, such as \"2.0 ohm\"";

/// An editor offers the description's example.
fn text_schema(description: &str) -> Schema {
    json_schema!({ "type": "string", "description": description, "examples": [description.split('"').nth(1)] })
}

impl<K: Kind, const SIGN: u8> JsonSchema for Checked<K, SIGN> {
    fn schema_name() -> Cow<'static, str> {
        K::DESCRIPTION.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        text_schema(K::DESCRIPTION)
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        text_schema(ANY_QUANTITY)
    }
}

struct Text<T>(&'static str, PhantomData<T>);

impl<T: std::str::FromStr<Err = String>> Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, in quotes", self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}
