//! The figures of a data sheet, from a motor's constants.

use super::Tolerances;
use crate::Estimate;
use crate::uncertainty::Contribution;

/// The conditions of a data sheet's figures, which hold at the motor's own terminals.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Rating {
    /// The rated voltage.
    pub voltage_v: f64,
    /// What the bridge and the leads added to the resistance in the recordings.
    pub bridge_resistance_ohm: f64,
    /// What they added to the drop.
    pub bridge_drop_v: f64,
    /// How far those two may be off, as a fraction.
    pub bridge_tolerance: f64,
}

/// A motor at its rated voltage. Each figure is the mean of both directions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sheet {
    /// In rad/s.
    pub no_load_speed: Estimate,
    /// In A.
    pub no_load_current: Estimate,
    /// In A, with the winding as warm as it was.
    pub stall_current: Estimate,
    /// In N·m, less the dry friction, and before any loss in a loaded gear.
    pub stall_torque: Estimate,
    /// How far the two directions' no-load speeds differ, in % of their mean.
    pub direction_difference: Estimate,
}

/// As the fit saw them, with the bridge.
#[derive(Clone, Copy)]
pub(super) struct Constants {
    pub ohm: f64,
    pub per_amp: f64,
    pub drop_v: f64,
    pub viscous: f64,
    pub coulomb: f64,
    pub bias: f64,
}

/// One of a sheet's figures, of a motor's own constants at a voltage.
pub(super) type Figure = fn(&Constants, f64) -> f64;

impl Constants {
    /// A motor whose current is unknown, and which has nothing but a no-load speed.
    pub fn of_speed_line(volts_per_speed: f64, friction_v: f64) -> Self {
        // Any resistance that is above a bridge's gives the same speed.
        let ohm = 1e6;
        Self {
            ohm,
            per_amp: volts_per_speed,
            drop_v: friction_v,
            viscous: 0.0,
            coulomb: 0.0,
            bias: 0.0,
        }
    }

    fn damping(&self) -> f64 {
        self.per_amp * self.per_amp / self.ohm + self.viscous
    }

    pub fn stall_current(&self, volts: f64) -> f64 {
        (volts - self.drop_v) / self.ohm
    }

    pub fn stall_torque(&self, volts: f64) -> f64 {
        self.per_amp * self.stall_current(volts) - self.coulomb
    }

    pub fn no_load_speed(&self, volts: f64) -> f64 {
        self.stall_torque(volts) / self.damping()
    }

    pub fn no_load_current(&self, volts: f64) -> f64 {
        (self.coulomb + self.viscous * self.no_load_speed(volts)) / self.per_amp
    }

    pub fn direction_difference(&self, volts: f64) -> f64 {
        200.0 * self.bias.abs() / self.stall_torque(volts)
    }

    pub fn rated(&self, figure: Figure, rating: &Rating) -> f64 {
        let own = Self {
            ohm: self.ohm - rating.bridge_resistance_ohm,
            drop_v: self.drop_v - rating.bridge_drop_v,
            ..*self
        };
        if own.ohm > 0.0 && own.stall_torque(rating.voltage_v) > 0.0 {
            figure(&own, rating.voltage_v)
        } else {
            f64::NAN
        }
    }

    /// What they are if the voltage, the current and the speed are truly so many times their readings.
    fn regained(&self, volts: f64, amps: f64, speed: f64) -> Self {
        let torque = volts * amps / speed;
        Self {
            ohm: self.ohm * volts / amps,
            per_amp: self.per_amp * volts / speed,
            drop_v: self.drop_v * volts,
            viscous: self.viscous * torque / speed,
            coulomb: self.coulomb * torque,
            bias: self.bias * torque,
        }
    }

    /// The rated voltage is exact, so a gain does not enter by the figure's dimension alone.
    pub fn add_tolerances(
        &self,
        estimate: Estimate,
        figure: Figure,
        rating: &Rating,
        gains: &Tolerances,
    ) -> Estimate {
        let most = 1.0 + rating.bridge_tolerance;
        let more_ohm =
            Rating { bridge_resistance_ohm: most * rating.bridge_resistance_ohm, ..*rating };
        let more_drop = Rating { bridge_drop_v: most * rating.bridge_drop_v, ..*rating };
        let causes = [
            ("voltage gain", self.regained(1.0 + gains.input, 1.0, 1.0), rating),
            ("current gain", self.regained(1.0, 1.0 + gains.current, 1.0), rating),
            ("position gain", self.regained(1.0, 1.0, 1.0 + gains.motion), rating),
            ("time base", self.regained(1.0, 1.0, 1.0 + gains.time_base), rating),
            ("bridge resistance", *self, &more_ohm),
            ("bridge drop", *self, &more_drop),
        ];
        let value = self.rated(figure, rating);
        causes.into_iter().fold(estimate, |estimate, (name, constants, rating)| {
            estimate.with(Contribution::rectangular(
                name,
                (constants.rated(figure, rating) - value).abs(),
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bridge_is_taken_off_before_the_line_is_drawn() {
        // 2 Ω of its own and 0.5 V at the brushes: 11.5 V drive 5.75 A at rest, and 0.2 A overcome friction.
        let seen = Constants {
            ohm: 2.5,
            per_amp: 0.5,
            drop_v: 1.5,
            viscous: 0.0,
            coulomb: 0.1,
            bias: 0.01,
        };
        let rating = Rating {
            voltage_v: 12.0,
            bridge_resistance_ohm: 0.5,
            bridge_drop_v: 1.0,
            bridge_tolerance: 0.0,
        };
        let figures: [(Figure, f64); 5] = [
            (Constants::stall_current, 5.75),
            (Constants::stall_torque, 2.775),
            (Constants::no_load_current, 0.2),
            (Constants::no_load_speed, 22.2),
            (Constants::direction_difference, 100.0 * (22.28 - 22.12) / 22.2),
        ];
        for (figure, expected) in figures {
            assert!((seen.rated(figure, &rating) - expected).abs() < 1e-12, "{expected}");
        }
    }
}
