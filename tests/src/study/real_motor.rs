//! Motors from an N20 to a 24 V gear motor, with every flaw of the twin, behind each kind of current sensor.

use super::{Trial, run_step};
use crate::dice::Dice;

/// A kind of current sensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sensor {
    /// On the Nucleo's ADC, and often behind a filter.
    Analog,
    /// On the Pi's I2C bus.
    Ina219,
    /// Likewise.
    Ina226,
    /// There is none.
    None,
}

/// What a rig file declares may be off by this share.
const BRIDGE_TOLERANCE: f64 = 0.3;
const GEAR_TOLERANCE: f64 = 0.1;
const FILTER_TOLERANCE: f64 = 0.1;

struct Unit {
    volts: f64,
    stall_a: f64,
    speed: f64,
    brush_v: f64,
    ohm: f64,
    henry: f64,
    per_amp: f64,
    inertia: f64,
    viscous: f64,
    coulomb: f64,
    breakaway: f64,
    asymmetry: f64,
    /// The declared values, and the true ones.
    efficiency: [f64; 2],
    bridge_ohm: [f64; 2],
    bridge_v: [f64; 2],
    dead_s: [f64; 2],
    filter_s: [f64; 2],
    max_duty: f64,
}

impl Unit {
    fn draw(dice: &mut Dice) -> Self {
        let volts = dice.pick(&[6.0, 12.0, 24.0]);
        let (stall_a, speed) = (volts * dice.scale(0.1..0.6), dice.scale(6.0..60.0));
        let (free_a, brush_v) =
            (stall_a * dice.within(0.02..0.06), volts * dice.within(0.015..0.05));
        let ohm = (volts - brush_v) / stall_a;
        let per_amp = ohm * (stall_a - free_a) / speed;
        let coulomb = dice.within(0.5..0.85) * per_amp * free_a;
        let is_bipolar = volts > 6.0 && dice.chance(0.25);
        let declared = [
            (dice.within(0.6..0.85), GEAR_TOLERANCE),
            (dice.scale(0.02..0.6).min(0.3 * ohm), BRIDGE_TOLERANCE),
            (if is_bipolar { dice.within(1.0..2.5) } else { 0.0 }, BRIDGE_TOLERANCE),
            (dice.within(0.1e-6..1e-6), BRIDGE_TOLERANCE),
            (if dice.chance(0.5) { dice.scale(1e-4..2e-3) } else { 0.0 }, FILTER_TOLERANCE),
        ];
        let [efficiency, bridge_ohm, bridge_v, dead_s, filter_s] =
            declared.map(|(value, off)| [value, value * dice.about(off)]);
        Self {
            volts,
            stall_a,
            speed,
            brush_v,
            ohm,
            henry: ohm * dice.scale(1e-4..2e-3),
            per_amp,
            inertia: dice.scale(0.008..0.08) * per_amp * per_amp / ohm,
            viscous: (per_amp * free_a - coulomb) / speed,
            coulomb,
            breakaway: dice.within(1.05..1.5) * coulomb,
            asymmetry: dice.within(-0.3..0.3),
            efficiency,
            bridge_ohm,
            bridge_v,
            dead_s,
            filter_s,
            max_duty: dice.pick(&[1.0, 1.0, 0.95]),
        }
    }

    fn bridge(&self, which: usize) -> String {
        format!(
            "{{ resistance = '{} ohm', drop = '{} V', dead_time = '{} s', max_duty = '{} %' }}",
            self.bridge_ohm[which],
            self.bridge_v[which],
            self.dead_s[which],
            100.0 * self.max_duty
        )
    }

    fn rig(&self, sensor: Sensor, dice: &mut Dice) -> String {
        let Self { volts, stall_a, speed, .. } = self;
        let range_a = 1.5 * stall_a;
        let monitor = |chip: &str, range_v: f64| {
            format!(
                "current.{chip} = {{ address = 0x40, shunt = '{} ohm', tolerance = '1 %' }}",
                range_v / range_a
            )
        };
        let filter = if self.filter_s[0] > 0.0 {
            format!(", filter = '{} s'", self.filter_s[0])
        } else {
            String::new()
        };
        let current = match sensor {
            Sensor::Analog => format!(
                "current.analog = {{ pin = 'PC0', zero = '1.65 V', sensitivity = '{} V/A', tolerance = '1 %'{filter} }}",
                1.65 / range_a
            ),
            Sensor::Ina219 => monitor("ina219", 0.32),
            Sensor::Ina226 => monitor("ina226", 0.08),
            Sensor::None => String::new(),
        };
        let wiring = match sensor {
            Sensor::Analog | Sensor::None => {
                "[wiring.nucleo]\nsupply.analog = { pin = 'PA4', divider = 11, tolerance = '0.5 %' }
                [wiring.nucleo.axis.motor]\nencoder.timer = 'TIM1'
                bridge.pwm-dir = { pwm = 'PC6', direction = 'PC10', zero_duty = 'brake' }"
            }
            Sensor::Ina219 | Sensor::Ina226 => {
                "[wiring.pi]\nheartbeat = 'GPIO26'\nsupply.ina226 = { address = 0x44, tolerance = '0.5 %' }
                [wiring.pi.axis.motor]\nencoder.ls7366r = 'GPIO22'
                bridge.pwm-dir = { pwm = 'GPIO12', direction = 'GPIO5', zero_duty = 'brake' }"
            }
        };
        format!(
            "name = 'study'\nsupply = '{volts} V'\nclock_tolerance = '0 %'
            [[axis]]\nname = 'motor'\nstop = 'brake'\nencoder.counts_per_turn = {}
            nudge = '{} V'\nbridge = {}\ngear.efficiency = '{} %'
            [axis.limits]\npeak_current = '{} A'\ncontinuous_current = '{} A'\nthermal_time = '30 s'
            stall_current = '{} A'\nstall_time = '0.3 s'\nspeed = '{speed} rad/s'\nfollowing_error = '30 deg'
            {wiring}\n{current}",
            (dice.scale(2e4..1.5e5) / speed).round(),
            0.24 * volts + 1.3 * self.bridge_v[0],
            self.bridge(0),
            100.0 * self.efficiency[0],
            1.3 * stall_a,
            0.25 * stall_a,
            0.6 * stall_a,
        )
    }

    fn twin(&self, sensor: Sensor, dice: &mut Dice) -> String {
        let Self {
            ohm,
            henry,
            per_amp,
            inertia,
            viscous,
            coulomb,
            breakaway,
            brush_v,
            stall_a,
            ..
        } = self;
        let is_analog = sensor == Sensor::Analog;
        let filter_s = if is_analog { self.filter_s[1] } else { 0.0 };
        // The firmware's mean of both turning points leaves little of the ripple.
        let sampled_after_s = if is_analog { dice.within(-0.2e-6..0.2e-6) } else { 0.0 };
        // What the firmware leaves of its reference's error is a part of each gain's.
        let is_nucleo = is_analog || sensor == Sensor::None;
        let reference_percent = if is_nucleo { dice.within(-0.2..0.2) } else { 0.0 };
        format!(
            "adc_reference_error = '{reference_percent} %'
            supply = {{ resistance = '{} ohm', current_limit = '{} A', gain_error = '{} %', noise = '10 mV' }}
            [axis.motor]\nresistance = '{ohm} ohm'\ninductance = '{henry} H'\ntorque_constant = '{per_amp} N*m/A'
            inertia = '{inertia} kg*m^2'\nviscous_friction = '{viscous} N*m*s/rad'\ncoulomb_friction = '{coulomb} N*m'
            static_friction = '{breakaway} N*m'\nfriction_asymmetry = '{} %'\nbrush_drop = '{brush_v} V'
            warming = {{ rise = '{} %', current = '{} A', time = '{} s' }}
            cogging = {{ amplitude = '{} N*m', pitch = '{} rad' }}
            gear_efficiency = '{} %'\nbridge = {}\ndelay = '50 us'
            [axis.motor.current]\ngain_error = '{} %'\noffset = '{} A'\nnoise = '{} A'
            filter = '{filter_s} s'\nsampled_after = '{sampled_after_s} s'",
            dice.within(0.0..0.02) * ohm,
            dice.within(1.1..3.0) * stall_a,
            dice.within(-0.5..0.5) + reference_percent,
            100.0 * self.asymmetry,
            dice.within(15.0..30.0),
            0.25 * stall_a,
            dice.scale(60.0..600.0),
            dice.within(0.0..0.1) * coulomb,
            self.speed / dice.within(500.0..1500.0),
            100.0 * self.efficiency[1],
            self.bridge(1),
            dice.within(-1.0..1.0) + reference_percent,
            dice.within(-0.002..0.002) * stall_a,
            dice.scale(0.0008..0.004) * stall_a,
        )
    }

    /// At the terminals, with the winding cold.
    fn truths(&self, sensor: Sensor) -> Vec<(&'static str, f64)> {
        let Self { ohm, per_amp, viscous, coulomb, stall_a, .. } = *self;
        let before_gear = per_amp * stall_a - coulomb;
        let mut truths = vec![
            ("no_load_speed", self.speed),
            ("direction_difference", 100.0 * self.asymmetry.abs() * coulomb / before_gear),
            (
                "start_voltage",
                self.brush_v
                    + ohm * (self.breakaway + self.asymmetry.abs() * coulomb / 2.0) / per_amp,
            ),
        ];
        if sensor != Sensor::None {
            truths.extend([
                ("resistance", ohm),
                ("torque_constant", per_amp),
                ("inductance", self.henry),
                ("inertia", self.inertia),
                ("viscous_friction", viscous),
                ("coulomb_friction", coulomb),
                ("voltage_drop", self.brush_v),
                ("no_load_current", (coulomb + viscous * self.speed) / per_amp),
                ("stall_current", stall_a),
                ("stall_torque", self.efficiency[1] * before_gear),
            ]);
        }
        truths
    }
}

/// An incoming inspection: three starts at each of two voltages, each way.
pub fn real_motor_trial(seed: u64, sensor: Sensor) -> Trial {
    let dice = &mut Dice::new(seed);
    let unit = Unit::draw(dice);
    let (rig, twin) = (unit.rig(sensor, dice), unit.twin(sensor, dice));
    let voltages =
        [0.6, 0.94, -0.6, -0.94].map(|share| format!("'{} V'", share * unit.volts)).join(", ");
    let step = format!(
        "[[step]]\nname = 'motor'\nprocedure = 'identify-motor'\naxis = 'motor'
        voltages = [{voltages}]\nduration = '1 s'\nrepeats = 3"
    );
    let step = run_step([&rig, &twin, &step], seed, None);
    let mut truths = unit.truths(sensor);
    // It is rightly left open where no sample resolves it.
    truths.retain(|(name, _)| {
        *name != "inductance" || step.measurement(name).is_some_and(|it| it.value.is_some())
    });
    (step, truths)
}
