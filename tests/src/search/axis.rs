//! Draws a motor with its sensors, gains and limits, and a unit of it that may be far off.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::dice::Dice;

/// Of an axis's inertia, behind its gear.
pub const MOST_LOAD_SHARE: f64 = 0.4;

/// A motor's constants, in SI at the output.
#[derive(Clone, Copy)]
pub struct Motor {
    pub ohm: f64,
    pub henry: f64,
    pub per_amp: f64,
    pub inertia: f64,
    pub viscous: f64,
    pub coulomb: f64,
}

/// How an axis knows where it is.
#[derive(Clone, Copy)]
pub enum Origin {
    Free,
    Parked { at: f64, travel: Option<[f64; 2]> },
    Homed { switch: f64, travel: [f64; 2], start: f64 },
}

/// What an axis is for.
pub struct Duty {
    pub name: String,
    pub slides: bool,
    pub supply_v: f64,
    /// At the whole supply.
    pub free_speed: f64,
    pub stall_effort: f64,
    pub time_constant_s: f64,
    /// The speed limit, as a share of `free_speed`.
    pub speed_share: f64,
    /// The following error, as the share of the supply that it makes the servo apply.
    pub error_share: Range<f64>,
    pub origin: Origin,
    pub needs_motor: bool,
    /// Servos that are tied together would wind up against each other.
    pub may_integrate: bool,
}

pub struct Axis {
    pub name: String,
    pub nominal: Motor,
    pub unit: Motor,
    pub is_far_off: bool,
    pub brush_v: f64,
    /// How far the two directions' dry frictions differ, as a share of their mean.
    pub asymmetry: f64,
    /// Of the gear.
    pub efficiency: f64,
    pub travel: Option<[f64; 2]>,
    pub slides: bool,
    pub supply_v: f64,
    pub per_count: f64,
    pub peak_a: f64,
    pub max_speed: f64,
    pub following_error: f64,
    pub coasts: bool,
    pub has_reference: bool,
    pub nominal_table: String,
    pub true_table: String,
}

/// The units of an axis that turns or slides.
struct Units {
    position: &'static str,
    effort: &'static str,
    inertia: &'static str,
}

impl Units {
    fn of(slides: bool) -> Self {
        if slides {
            Self { position: "m", effort: "N", inertia: "kg" }
        } else {
            Self { position: "rad", effort: "N*m", inertia: "kg*m^2" }
        }
    }

    fn constants(&self, motor: &Motor, between: &str) -> String {
        let Self { position, effort, inertia } = self;
        [
            format!("resistance = \"{:.5e} ohm\"", motor.ohm),
            format!("torque_constant = \"{:.5e} {effort}/A\"", motor.per_amp),
            format!("inertia = \"{:.5e} {inertia}\"", motor.inertia),
            format!("viscous_friction = \"{:.5e} {effort}*s/{position}\"", motor.viscous),
            format!("coulomb_friction = \"{:.5e} {effort}\"", motor.coulomb),
        ]
        .join(between)
    }
}

impl Motor {
    fn draw(duty: &Duty, dice: &mut Dice) -> Self {
        let per_amp = duty.supply_v / duty.free_speed;
        let ohm = duty.supply_v * per_amp / duty.stall_effort;
        Self {
            ohm,
            henry: ohm * dice.scale(2e-4..4e-3).min(duty.time_constant_s / 5.0),
            per_amp,
            inertia: duty.time_constant_s * per_amp * per_amp / ohm,
            viscous: dice.scale(0.004..0.04) * duty.stall_effort / duty.free_speed,
            coulomb: dice.scale(0.006..0.04) * duty.stall_effort,
        }
    }

    fn vary(mut self, is_far_off: bool, dice: &mut Dice) -> Self {
        let mut times = |near: f64, far: Range<f64>| {
            if is_far_off && dice.chance(0.5) { dice.scale(far) } else { dice.about(near) }
        };
        self.ohm *= times(0.08, 0.5..2.5);
        self.henry *= times(0.1, 0.5..2.0);
        self.per_amp *= times(0.04, 0.6..1.5);
        self.inertia *= times(0.1, 0.5..3.0);
        self.viscous *= times(0.25, 0.3..4.0);
        self.coulomb *= times(0.25, 0.3..4.0);
        self
    }
}

impl Axis {
    pub fn draw(duty: &Duty, dice: &mut Dice) -> Self {
        let (nominal, is_far_off) = (Motor::draw(duty, dice), dice.chance(0.12));
        // A servo of this bandwidth is stable behind the winding and the loop's own delays.
        let bandwidth = dice.within(0.12..0.22) / (nominal.henry / nominal.ohm + 0.003);
        let kp = nominal.per_amp * bandwidth * (duty.time_constant_s * bandwidth).max(1.0);
        let following_error = dice.scale(duty.error_share.clone()) * duty.supply_v / kp;
        let per_count = (duty.free_speed / dice.scale(1.5e3..3e5)).min(following_error / 40.0);
        let mut axis = Self {
            name: duty.name.clone(),
            nominal,
            unit: nominal.vary(is_far_off, dice),
            is_far_off,
            brush_v: 0.0,
            asymmetry: 0.0,
            efficiency: 1.0,
            travel: None,
            slides: duty.slides,
            supply_v: duty.supply_v,
            per_count,
            peak_a: dice.within(1.25..1.8) * duty.supply_v / nominal.ohm,
            max_speed: duty.speed_share * duty.free_speed,
            following_error,
            coasts: matches!(duty.origin, Origin::Free) && dice.chance(0.3),
            has_reference: duty.may_integrate && dice.chance(0.3),
            nominal_table: format!("\n[[axis]]\nname = \"{}\"\n", duty.name),
            true_table: format!("\n[axis.{}]\n", duty.name),
        };
        axis.write_rig(duty, dice);
        axis.write_gains(duty, kp, bandwidth, dice);
        axis.write_twin(duty, dice);
        axis.write_origin(duty.origin, dice);
        axis
    }

    pub fn stall_a(&self) -> f64 {
        self.supply_v / self.nominal.ohm
    }

    /// A position in quotes.
    pub fn at(&self, position: f64) -> String {
        format!("\"{position:.6e} {}\"", Units::of(self.slides).position)
    }

    fn speed(&self, speed: f64) -> String {
        format!("\"{speed:.4e} {}/s\"", Units::of(self.slides).position)
    }

    fn write_rig(&mut self, duty: &Duty, dice: &mut Dice) {
        let size = |per_count: f64| match self.slides {
            true => format!("resolution = {}", self.at(per_count)),
            false => format!("counts_per_turn = {}", (TAU / per_count).ceil()),
        };
        let stall_a = self.stall_a();
        let mut lines = vec![
            format!("stop = \"{}\"", if self.coasts { "coast" } else { "brake" }),
            format!("encoder.{}", size(self.per_count)),
            format!("limits.peak_current = \"{:.4} A\"", self.peak_a),
            format!("limits.continuous_current = \"{:.4} A\"", dice.within(0.3..0.5) * stall_a),
            format!("limits.thermal_time = \"{:.0} s\"", dice.within(10.0..60.0)),
            format!("limits.stall_current = \"{:.4} A\"", dice.within(0.35..0.6) * stall_a),
            format!("limits.stall_time = \"{:.2} s\"", dice.within(0.1..0.5)),
            format!("limits.speed = {}", self.speed(self.max_speed)),
            format!("limits.following_error = {}", self.at(self.following_error)),
        ];
        if self.has_reference {
            lines.push(format!("reference.{}", size(self.per_count * dice.within(0.5..2.0))));
        }
        if duty.needs_motor || dice.chance(0.4) {
            let constants = Units::of(self.slides).constants(&self.nominal, ", ");
            lines.push(format!("motor = {{ {constants} }}"));
        }
        if dice.chance(0.2) {
            // Any less may not start the shaft, behind the drops of brushes and bridge.
            let share = dice.within(0.11..0.2).max(0.12);
            lines.push(format!("nudge = \"{:.2} V\"", share * self.supply_v));
        }
        self.nominal_table += &(lines.join("\n") + "\n");
    }

    fn write_gains(&mut self, duty: &Duty, kp: f64, bandwidth: f64, dice: &mut Dice) {
        let (Motor { ohm, per_amp, viscous, coulomb, .. }, lag_s) =
            (self.nominal, duty.time_constant_s);
        let unit = Units::of(self.slides).position;
        let gain =
            |key: &str, value: f64, unit: String| format!("gains.{key} = \"{value:.4e} {unit}\"\n");
        let kd = (1.8 * (kp * per_amp * lag_s).sqrt() - per_amp).max(0.0);
        self.nominal_table += &gain("kp", kp, format!("V/{unit}"));
        self.nominal_table += &gain("kd", kd, format!("V*s/{unit}"));
        if duty.may_integrate && dice.chance(0.7) {
            self.nominal_table += &gain("ki", kp * bandwidth / 7.0, format!("V/({unit}*s)"));
        }
        let kv = gain("kv", per_amp + ohm * viscous / per_amp, format!("V*s/{unit}"));
        let ka = gain("ka", per_amp * lag_s, format!("V*s^2/{unit}"));
        // Without feed-forward, a servo lags by as much as makes it apply its voltage.
        if kp * self.following_error < 1.5 * self.supply_v || dice.chance(0.6) {
            self.nominal_table += &(kv + &ka);
            self.nominal_table +=
                &dice.optional(gain("friction", ohm * coulomb / per_amp, "V".into()));
        }
    }

    fn write_twin(&mut self, duty: &Duty, dice: &mut Dice) {
        let (units, unit) = (Units::of(self.slides), self.unit);
        let load_share = if matches!(duty.origin, Origin::Free) {
            0.0
        } else {
            dice.within(0.2..MOST_LOAD_SHARE)
        };
        let rotor = Motor { inertia: (1.0 - load_share) * unit.inertia, ..unit };
        let lines = [
            units.constants(&rotor, "\n"),
            format!("load_inertia = \"{:.5e} {}\"", load_share * unit.inertia, units.inertia),
            format!("inductance = \"{:.5e} H\"", unit.henry),
            format!(
                "static_friction = \"{:.5e} {}\"",
                dice.within(1.01..1.6) * unit.coulomb,
                units.effort
            ),
            format!("delay = \"{:.0} us\"", dice.within(20.0..200.0)),
            format!("backlash = {}", self.at(dice.within(0.0..0.03) * self.following_error)),
            format!(
                "current = {{ gain_error = \"{:.2} %\", offset = \"{:.3e} A\", noise = \"{:.3e} A\" }}",
                dice.within(-0.9..0.9),
                dice.within(-0.0015..0.0015) * self.peak_a,
                dice.scale(0.0007..0.004) * self.peak_a,
            ),
        ];
        self.true_table += &(lines.join("\n") + "\n");
    }

    fn write_origin(&mut self, origin: Origin, dice: &mut Dice) {
        let travel = match origin {
            Origin::Free => None,
            Origin::Parked { at, travel } => {
                self.nominal_table += &format!("parked = {}\n", self.at(at));
                travel
            }
            Origin::Homed { switch, travel, start } => {
                self.write_switch(switch, travel, dice);
                self.true_table += &format!("start = {}\n", self.at(start));
                Some(travel)
            }
        };
        self.travel = travel;
        if let Some([low, high]) = travel {
            let beyond = 0.08 * (high - low);
            self.nominal_table +=
                &format!("limits.travel = [{}, {}]\n", self.at(low), self.at(high));
            self.true_table +=
                &format!("stops = [{}, {}]\n", self.at(low - beyond), self.at(high + beyond));
        }
    }

    fn write_switch(&mut self, switch: f64, [low, high]: [f64; 2], dice: &mut Dice) {
        let (span, towards) = (high - low, (2.0 * switch - low - high).signum());
        // Homing slows down in 0.1 s, and must do so well before the hard stop.
        let search_speed = (dice.within(0.2..0.35) * span).min(0.5 * self.max_speed);
        let lines = [
            format!("output = \"{}\"", dice.pick(&["npn", "pnp"])),
            format!("contact = \"{}\"", dice.pick(&["normally-open", "normally-closed"])),
            format!("position = {}", self.at(switch)),
            format!("search_speed = {}", self.speed(towards * search_speed)),
            format!("latch_speed = {}", self.speed(search_speed / 8.0)),
            format!("max_search = {}", self.at(1.1 * span)),
            format!("max_back_off = {}", self.at(0.12 * span)),
            format!("clearance = {}", self.at(0.005 * span)),
        ];
        self.nominal_table += &format!("home = {{ {} }}\n", lines.join(", "));
        self.true_table += &format!(
            "switch = {{ hysteresis = {}, scatter = {} }}\n",
            self.at(dice.within(0.001..0.003) * span),
            self.at(dice.within(0.0..5e-5) * span),
        );
    }
}
