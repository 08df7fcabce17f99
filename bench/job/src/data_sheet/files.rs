//! The texts of the three files.

use std::f64::consts::TAU;

use twinbench_results::significant;

use super::Design;

/// No data sheet has an inertia or an inductance, so the twin gets usual time constants.
const MECHANICAL_S: f64 = 0.03;
const ELECTRICAL_S: f64 = 0.001;
/// Shunts that are easy to buy.
const SHUNTS_MOHM: [f64; 10] = [200.0, 100.0, 50.0, 20.0, 10.0, 5.0, 2.0, 1.0, 0.5, 0.2];
/// The most across a shunt, with a margin: for an INA226, and for a gain of 20 into ± 1.65 V.
const SHUNT_MV: f64 = 70.0;
const AMPLIFIER_GAIN: f64 = 20.0;
/// Above this, neither an INA226 nor a divider of 11 has room to read the supply.
const MOST_PLAIN_SUPPLY_V: f64 = 28.0;

/// Where a board with analog inputs gets each signal.
struct Pins {
    board: &'static str,
    stop: &'static str,
    supply: &'static str,
    current: &'static str,
    bridge: [&'static str; 4],
    encoder: &'static str,
}

const NUCLEO: Pins = Pins {
    board: "nucleo",
    stop: "PB12",
    supply: "PA4",
    current: "PC0",
    bridge: ["PC6", "PC7", "PC10", "PC11"],
    encoder: r#"timer = "TIM1" # A on PA8, B on PA9"#,
};

const PICO: Pins = Pins {
    board: "pico",
    stop: "GP22",
    supply: "GP28",
    current: "GP26",
    bridge: ["GP2", "GP3", "GP4", "GP5"],
    encoder: r#"edges = ["GP6", "GP7"]"#,
};

/// A quantity, as a file writes it.
fn quantity(value: f64, unit: &str) -> String {
    format!("\"{} {unit}\"", significant(value, 3))
}

fn rpm(speed: f64) -> String {
    quantity(speed * 60.0 / TAU, "rpm")
}

impl Design<'_> {
    fn shunt_mohm(&self) -> f64 {
        let fitting = SHUNTS_MOHM.into_iter().find(|mohm| mohm * self.peak_a <= SHUNT_MV);
        fitting.unwrap_or(SHUNT_MV / self.peak_a)
    }

    fn bridge_losses(&self) -> String {
        let shunt_ohm = if self.sheet.senses_current { self.shunt_mohm() / 1e3 } else { 0.0 };
        let resistance = quantity(self.sheet.bridge.resistance_ohm + shunt_ohm, "ohm");
        format!(
            "{{ resistance = {resistance}, drop = {} }}",
            quantity(self.sheet.bridge.drop_v, "V")
        )
    }

    pub(super) fn rig(&self) -> String {
        let sheet = self.sheet;
        let why_less = if self.most_v < sheet.voltage_v {
            " # more would overload the bridge at a start"
        } else {
            ""
        };
        format!(
            r#"# One motor that is free to turn, from its data sheet. All values are at the output shaft.
format = 1
name = "motor"
supply = {supply}

[[axis]]
name = "motor"
stop = "brake"
encoder.counts_per_turn = {counts}
nudge = {nudge}
bridge = {losses} # typical; add the leads' resistance
gear.efficiency = {efficiency} # what the data sheet's stall torque implies
limits.voltage = {voltage}{why_less}
limits.peak_current = {peak}
limits.continuous_current = {continuous}
limits.thermal_time = "20 s"
limits.stall_current = {stall}
limits.stall_time = "0.3 s"
limits.speed = {speed}
limits.following_error = {following}
{nucleo}{pico}{pi}"#,
            supply = quantity(sheet.voltage_v, "V"),
            counts = sheet.counts_per_turn,
            nudge = quantity(self.nudge_v, "V"),
            losses = self.bridge_losses(),
            efficiency = quantity(100.0 * self.efficiency, "%"),
            voltage = quantity(self.most_v, "V"),
            peak = quantity(self.peak_a, "A"),
            continuous = quantity(self.continuous_a, "A"),
            stall = quantity(self.peak_a / 2.0, "A"),
            speed =
                rpm(sheet.no_load_speed * (self.most_v - sheet.bridge.drop_v) / sheet.voltage_v),
            following = quantity((40.0 * 360.0 / sheet.counts_per_turn).max(30.0), "deg"),
            nucleo = self.microcontroller(&NUCLEO),
            pico = self.microcontroller(&PICO),
            pi = if sheet.voltage_v <= MOST_PLAIN_SUPPLY_V { self.pi() } else { String::new() },
        )
    }

    fn microcontroller(&self, pins: &Pins) -> String {
        let Pins { board, stop, supply, current, encoder, .. } = pins;
        let (bridge, mohm) = (&self.sheet.bridge, self.shunt_mohm());
        let sensor = format!(
            r#"# An INA240A1 across {} mohm in the motor's lead.
current.analog = {{ pin = "{current}", zero = "1.65 V", sensitivity = {}, tolerance = "1 %" }}
"#,
            significant(mohm, 3),
            quantity(AMPLIFIER_GAIN * mohm, "mV/A")
        );
        format!(
            r#"
[wiring.{board}]
emergency_stop = "{stop}"
supply.analog = {{ pin = "{supply}", divider = {divider}, tolerance = "0.5 %" }}

[wiring.{board}.axis.motor]
bridge.{wiring} # {advice}
encoder.{encoder}
{sensor}"#,
            divider = if self.sheet.voltage_v <= MOST_PLAIN_SUPPLY_V { 11 } else { 23 },
            wiring = bridge.wired_to(pins.bridge),
            advice = bridge.advice,
            sensor = if self.sheet.senses_current { &sensor } else { "" },
        )
    }

    fn pi(&self) -> String {
        let shunt = quantity(self.shunt_mohm(), "mohm");
        let sensor = format!(
            "current.ina226 = {{ address = 0x40, shunt = {shunt}, tolerance = \"1 %\" }}\n"
        );
        format!(
            r#"
[wiring.pi]
model = 5
emergency_stop = "GPIO4"
heartbeat = "GPIO26"
supply.ina226 = {{ address = 0x44, tolerance = "0.2 %" }}

[wiring.pi.axis.motor]
bridge.{wiring}
encoder.ls7366r = "GPIO22"
{sensor}"#,
            wiring = self.sheet.bridge.wired_to(["GPIO12", "GPIO13", "GPIO16", "GPIO17"]),
            sensor = if self.sheet.senses_current { &sensor } else { "" },
        )
    }

    pub(super) fn twin(&self) -> String {
        format!(
            r#"# A simulated motor that meets its data sheet.
format = 1
wiring = "nucleo"
supply.noise = "10 mV"

[axis.motor]
resistance = {resistance}
torque_constant = {per_amp}
coulomb_friction = {coulomb}
viscous_friction = {viscous}
gear_efficiency = {efficiency}
bridge = {losses}
# The rest is assumed, and so is the split of the friction. `twinbench twin fit` takes them from a run.
brush_drop = {brush}
inertia = {inertia}
inductance = {inductance}
delay = "50 us"
current.noise = {noise}
"#,
            resistance = quantity(self.ohm, "ohm"),
            per_amp = quantity(self.per_amp, "N*m/A"),
            coulomb = quantity(self.coulomb_nm, "N*m"),
            viscous = quantity(self.viscous, "N*m*s/rad"),
            efficiency = quantity(100.0 * self.efficiency, "%"),
            losses = self.bridge_losses(),
            brush = quantity(self.brush_v, "V"),
            inertia = quantity(MECHANICAL_S * self.per_amp * self.per_amp / self.ohm, "kg*m^2"),
            inductance = quantity(1e3 * ELECTRICAL_S * self.ohm, "mH"),
            noise = quantity(1.5 * self.peak_a, "mA"),
        )
    }

    pub(super) fn suite(&self) -> String {
        let sheet = self.sheet;
        let [low, high] =
            [0.4, 0.95].map(|share| self.nudge_v + share * (self.most_v - self.nudge_v));
        let by_current = format!(
            r#"limits.no_load_current = {{ max = {} }}
limits.stall_current = {{ min = {}, max = {} }}
limits.stall_torque = {{ min = {} }}
"#,
            quantity(1.5 * sheet.no_load_current_a, "A"),
            quantity(0.75 * sheet.stall_current_a, "A"),
            quantity(1.25 * sheet.stall_current_a, "A"),
            quantity(
                0.7 * self.efficiency * (self.per_amp * sheet.stall_current_a - self.coulomb_nm),
                "N*m"
            ),
        );
        format!(
            r#"# The limits are usual margins around the data sheet's figures. Put your maker's in their place.
format = 1
title = "Incoming inspection"

[[step]]
name = "inspection"
procedure = "identify-motor"
axis = "motor"
voltages = [{voltages}]
duration = "1 s"
repeats = 3
rated_voltage = {rated}
limits.no_load_speed = {{ min = {slowest}, max = {fastest} }}
{by_current}limits.start_voltage = {{ max = {start} }}
limits.direction_difference = {{ max = "5 %" }}
"#,
            voltages = [low, high, -low, -high].map(|volts| quantity(volts, "V")).join(", "),
            rated = quantity(sheet.voltage_v, "V"),
            slowest = rpm(0.85 * sheet.no_load_speed),
            fastest = rpm(1.15 * sheet.no_load_speed),
            by_current = if sheet.senses_current { &by_current } else { "" },
            start = quantity(self.nudge_v - sheet.bridge.drop_v / 2.0, "V"),
        )
    }
}
