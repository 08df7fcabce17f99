//! Gives axes the flaws of real motors and bridges, and lone ones the parts that people have.

use super::axis::Axis;
use super::case::{Design, Step};
use super::passes::Kind;
use super::wiring::Wiring;
use crate::dice::Dice;

/// Pins that no drawn wiring takes.
const SPARE_PINS: [&str; 3] = ["PB0", "PB1", "PB10"];

/// How many of the flaws a case has.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaws {
    None,
    /// Those of the motors and the bridges' switching.
    Usual,
    /// Also those of the sensors, the gears, the supply and the mains.
    All,
}

impl Flaws {
    pub fn of(seed: u64) -> Self {
        match seed % 16 {
            1 | 4 => Self::All,
            class if class % 4 >= 2 => Self::Usual,
            _ => Self::None,
        }
    }
}

pub fn add(flaws: Flaws, design: &mut Design, wiring: &mut Wiring, dice: &mut Dice) {
    if flaws == Flaws::All {
        design.gauges.iter_mut().for_each(|gauge| gauge.add_hum(dice));
    }
    if flaws == Flaws::None || design.axes.is_empty() {
        return;
    }
    design.axes.iter_mut().for_each(|axis| add_flaws(flaws, axis, dice));
    if flaws == Flaws::All {
        add_sensor_flaws(design, wiring, dice);
    }
    if !design.nominal_mechanism.is_empty() {
        return;
    }
    if flaws == Flaws::All {
        design.axes.iter_mut().for_each(|axis| add_gear(axis, dice));
        if dice.chance(0.3) {
            take_gains_away(design);
        }
    }
    let is_nucleo = wiring.tables.contains("nucleo");
    if is_nucleo && dice.chance(0.3) {
        let (from, to) = ("pwm-dir = {", format!("pwm-in1-in2 = {{ in2 = \"{}\",", SPARE_PINS[2]));
        let is_plain = |line: &&str| line.contains(from) && !line.contains("enable");
        if let Some(line) = wiring.tables.lines().find(is_plain) {
            wiring.tables =
                wiring.tables.replace(line, &line.replace(from, &to).replace("direction", "in1"));
        }
    }
    if dice.chance(0.3) {
        let kept = wiring.tables.lines().filter(|line| !line.starts_with("current."));
        wiring.tables = String::from_iter(kept.map(|line| format!("{line}\n")));
    }
    if let [axis] = &mut design.axes[..]
        && let Some([low, high]) = axis.travel
        && (is_nucleo || wiring.tables.is_empty())
    {
        let [low, high] =
            [low - 0.065 * (high - low), high + 0.065 * (high - low)].map(|at| axis.at(at));
        let contact = dice.pick(&["normally-open", "normally-closed"]);
        axis.nominal_table += &format!(
            "end_switches = {{ low = {low}, high = {high}, output = \"npn\", contact = \"{contact}\" }}\n"
        );
        if is_nucleo {
            wiring.tables += &format!(
                "low_switch = \"{}\"\nhigh_switch = \"{}\"\n",
                SPARE_PINS[0], SPARE_PINS[1]
            );
        }
    }
}

/// An axis with ends then has only the pulses that find its first gains.
fn take_gains_away(design: &mut Design) {
    let [axis @ Axis { travel: Some(_), .. }] = &mut design.axes[..] else { return };
    let kept = axis.nominal_table.lines().filter(|line| !line.starts_with("gains."));
    axis.nominal_table = String::from_iter(kept.map(|line| {
        format!(
            "{line}
"
        )
    }));
    let settings = format!(
        "axis = \"{}\"
repeats = 2",
        axis.name
    );
    design.steps =
        vec![Step::new(Kind::Identify { axis: 0, repeats: 2 }, "identify-motor", &settings)];
}

fn add_gear(axis: &mut Axis, dice: &mut Dice) {
    let declared = dice.within(0.7..0.9);
    axis.efficiency = declared * dice.about(0.1);
    axis.nominal_table += &format!(
        "gear.efficiency = \"{} %\"
",
        100.0 * declared
    );
    axis.true_table += &format!(
        "gear_efficiency = \"{} %\"
",
        100.0 * axis.efficiency
    );
}

fn add_sensor_flaws(design: &mut Design, wiring: &mut Wiring, dice: &mut Dice) {
    design.adc_reference_error = dice.within(-0.001..0.001);
    if wiring.reads_supply && dice.chance(0.3) {
        let stall_a: f64 = design.axes.iter().map(Axis::stall_a).sum();
        design.supply_limit_a = Some(dice.within(0.7..1.5) * stall_a);
    }
    let is_analog = |axis: &&mut Axis| {
        let table = wiring.tables.split(&format!(".axis.{}]", axis.name)).nth(1);
        table.is_some_and(|rest| {
            rest.split(
                "

",
            )
            .next()
            .unwrap()
            .contains("current.analog")
        })
    };
    let filter_s = dice.scale(1e-4..1e-3);
    for axis in design.axes.iter_mut().filter(is_analog) {
        let keys = format!(
            "current = {{ filter = \"{:.3e} s\", sampled_after = \"{:.3} us\",",
            filter_s * dice.about(0.1),
            dice.within(-0.2..0.2)
        );
        axis.true_table = axis.true_table.replace("current = {", &keys);
    }
    let declared = format!("current.analog = {{ filter = \"{filter_s:.3e} s\",");
    wiring.tables = wiring.tables.replace("current.analog = {", &declared);
}

fn add_flaws(flaws: Flaws, axis: &mut Axis, dice: &mut Dice) {
    let (ohm, dead_s) = (dice.within(0.0..0.1) * axis.nominal.ohm, dice.within(0.0..5e-7));
    let [declared_rest, true_rest] = if flaws == Flaws::All {
        let (drop_v, duty) = (dice.within(0.0..0.015) * axis.supply_v, dice.pick(&[96, 100]));
        [drop_v, drop_v * dice.about(0.3)]
            .map(|volts| format!(", drop = \"{volts:.4} V\", max_duty = \"{duty} %\""))
    } else {
        Default::default()
    };
    let bridge = |ohm: f64, dead_s: f64, rest: String| {
        format!(
            "bridge = {{ resistance = \"{ohm:.4e} ohm\", dead_time = \"{dead_s:.3e} s\"{rest} }}
"
        )
    };
    axis.nominal_table += &bridge(ohm, dead_s, declared_rest);
    axis.true_table += &bridge(ohm * dice.about(0.3), dead_s * dice.about(0.3), true_rest);
    axis.brush_v = dice.within(0.0..0.025) * axis.supply_v;
    axis.asymmetry = dice.within(-0.2..0.2);
    let effort = if axis.slides { "N" } else { "N*m" };
    axis.true_table += &format!(
        "brush_drop = \"{:.6e} V\"\nfriction_asymmetry = \"{:.1} %\"\ncogging = {{ amplitude = \"{:.3e} {effort}\", pitch = {} }}\n\
         warming = {{ rise = \"20 %\", current = \"{:.3e} A\", time = \"{:.0} s\" }}\n",
        axis.brush_v,
        100.0 * axis.asymmetry,
        dice.within(0.0..0.1) * axis.unit.coulomb,
        axis.at(axis.max_speed / dice.within(300.0..1000.0)),
        0.4 * axis.stall_a(),
        dice.scale(100.0..600.0),
    );
}
