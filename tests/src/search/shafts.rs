//! Rigs of lone axes: free shafts, and axes with ends. Each gets a few steps, slow and quick.

use super::axis::{Axis, Duty, Origin};
use super::case::{Design, Step};
use super::passes::Kind;
use crate::dice::Dice;

/// From an N20 to a 48 V gear motor, turning or sliding.
fn duty(name: &str, supply_v: f64, dice: &mut Dice) -> Duty {
    let slides = dice.chance(0.25);
    let free_speed = if slides { dice.scale(0.05..2.0) } else { dice.scale(3.0..700.0) };
    Duty {
        name: name.to_owned(),
        slides,
        supply_v,
        free_speed,
        stall_effort: dice.scale(0.3..25.0) * supply_v / free_speed,
        time_constant_s: dice.scale(0.004..0.12),
        speed_share: dice.within(0.6..0.85),
        error_share: 0.6..3.0,
        origin: Origin::Free,
        needs_motor: false,
        may_integrate: true,
    }
}

pub fn free(dice: &mut Dice) -> Design {
    let supply_v = dice.pick(&[6.0, 12.0, 24.0, 48.0]);
    let mut design = Design { kind: "free shafts", supply_v, ..Design::default() };
    for name in &["first", "second"][..dice.pick(&[1, 1, 2])] {
        design.axes.push(Axis::draw(&duty(name, supply_v, dice), dice));
    }
    for _ in 0..dice.count(1, 3) {
        let index = dice.count(0, design.axes.len() - 1);
        let axis = &design.axes[index];
        design.steps.push(match dice.chance(0.45) {
            true => identify(index, axis, dice),
            false => servo_step(index, axis, [-axis.max_speed / 2.0, axis.max_speed / 2.0], dice),
        });
    }
    design
}

pub fn bounded(dice: &mut Dice) -> Design {
    let supply_v = dice.pick(&[6.0, 12.0, 24.0, 48.0]);
    let mut duty = duty("stage", supply_v, dice);
    duty.speed_share = dice.within(0.3..0.6);
    let span = dice.within(0.6..1.5) * duty.free_speed;
    let low = -dice.within(0.0..1.0) * span;
    let (travel, start) = ([low, low + span], low + dice.within(0.2..0.8) * span);
    let is_homed = dice.chance(0.7);
    duty.origin = if is_homed {
        // Just inside the travel or just beyond it, at either end.
        let switch = low + span * (0.5 + dice.sign() * dice.within(0.47..0.52));
        Origin::Homed { switch, travel, start }
    } else {
        Origin::Parked { at: start, travel: Some(travel) }
    };
    let axis = Axis::draw(&duty, dice);
    let room = [low + 0.15 * span, low + 0.85 * span];
    let step = |dice: &mut Dice| match dice.count(0, 9) {
        0 | 1 if is_homed => {
            let excursion = format!("excursion = [{}, {}]", axis.at(room[0]), axis.at(room[1]));
            let settings = format!("axis = \"stage\"\nrepeats = 2\n{}", dice.optional(excursion));
            Step::new(Kind::Unjudged, "home", &settings)
        }
        2 => Step::new(Kind::Sweep { axis: 0 }, "identify-motor", "axis = \"stage\"\nrepeats = 1"),
        _ => servo_step(0, &axis, room, dice),
    };
    let steps = (0..dice.count(1, 2)).map(|_| step(dice)).collect();
    Design { kind: "axes with ends", supply_v, axes: vec![axis], steps, ..Design::default() }
}

pub fn identify(index: usize, axis: &Axis, dice: &mut Dice) -> Step {
    let (first, second) =
        (dice.sign() * dice.within(0.35..0.6), dice.sign() * dice.pick(&[0.8, 1.0]));
    let lag_s = axis.nominal.ohm * axis.nominal.inertia / axis.nominal.per_amp.powi(2);
    let repeats = dice.count(1, 4);
    let settings = format!(
        "axis = \"{}\"\nvoltages = [\"{:.2} V\", \"{:.2} V\"]\nwaveform = \"{}\"\nduration = \"{:.2} s\"\nrepeats = {}",
        axis.name,
        first * axis.supply_v,
        second * axis.supply_v,
        dice.pick(&["step", "step", "step", "ramp", "chirp"]),
        dice.within(0.2..0.8) + 8.0 * lag_s,
        repeats,
    );
    Step::new(Kind::Identify { axis: index, repeats }, "identify-motor", &settings)
}

fn servo_step(index: usize, axis: &Axis, [low, high]: [f64; 2], dice: &mut Dice) -> Step {
    let name = format!("axis = \"{}\"", axis.name);
    let from = dice.within(low..high);
    let way = if from < (low + high) / 2.0 { 1.0 } else { -1.0 };
    // From a tenth of the following error, which no guard on that error can see.
    let reach =
        way * dice.scale(0.1 * axis.following_error..(high - low) / 2.0).min((high - low) / 2.0);
    match dice.count(0, 9) {
        0..5 => {
            let least_s = 0.3 + 2.5 * reach.abs() / axis.max_speed;
            let slower =
                if dice.chance(0.3) { dice.scale(4.0..40.0) } else { dice.within(1.0..2.0) };
            let knots = ((least_s * slower).min(30.0) / 0.02).round();
            let settings = format!(
                "{name}\npath.positions = [{}, {}]\nduration = \"{:.2} s\"\nrepeats = {}",
                axis.at(from),
                axis.at(from + reach),
                0.02 * knots,
                if knots > 400.0 { 1 } else { dice.count(1, 4) },
            );
            Step::new(
                Kind::Track { axis: Some(index), ticks: 20 * knots as u32 },
                "track",
                &settings,
            )
        }
        5..8 => {
            let dwell_s = if dice.chance(0.2) { dice.pick(&[3.0, 8.0]) } else { 0.3 };
            let settings = format!(
                "{name}\ntargets = [{}, {}]\noverrun = {}\ndwell = \"{dwell_s} s\"\nrepeats = {}",
                axis.at(from),
                axis.at(from + reach),
                axis.at(0.1 * (high - low)),
                if dwell_s > 1.0 { 2 } else { dice.count(2, 4) },
            );
            Step::new(Kind::Positioning { axis: index, dwell_s }, "positioning", &settings)
        }
        _ => {
            let size = way * dice.within(0.1..0.4) * axis.following_error;
            let settings = format!(
                "{name}\nat = {}\nsize = {}\nduration = \"0.6 s\"\nrepeats = {}",
                axis.at(from),
                axis.at(size),
                dice.count(1, 4),
            );
            Step::new(Kind::Jump { axis: index, size }, "step-response", &settings)
        }
    }
}
