//! Gives axes the flaws of real motors and bridges, and lone ones the parts that people have.

use super::axis::Axis;
use super::case::Design;
use super::wiring::Wiring;
use crate::dice::Dice;

/// Pins that no drawn wiring takes.
const SPARE_PINS: [&str; 3] = ["PB0", "PB1", "PB10"];

pub fn add(design: &mut Design, wiring: &mut Wiring, dice: &mut Dice) {
    design.axes.iter_mut().for_each(|axis| add_flaws(axis, dice));
    if !design.nominal_mechanism.is_empty() {
        return;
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

fn add_flaws(axis: &mut Axis, dice: &mut Dice) {
    let (ohm, dead_s) = (dice.within(0.0..0.1) * axis.nominal.ohm, dice.within(0.0..5e-7));
    let bridge = |ohm: f64, dead_s: f64| {
        format!("bridge = {{ resistance = \"{ohm:.4e} ohm\", dead_time = \"{dead_s:.3e} s\" }}\n")
    };
    axis.nominal_table += &bridge(ohm, dead_s);
    axis.true_table += &bridge(ohm * dice.about(0.3), dead_s * dice.about(0.3));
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
