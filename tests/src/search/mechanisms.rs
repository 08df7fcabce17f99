//! Each kind of mechanism, in a drawn size and with drawn motors, and steps for it.

use std::f64::consts::PI;

use super::axis::{Axis, Duty, Origin};
use super::case::{Design, Step};
use super::gauges::Gauge;
use super::passes::Kind;
use super::shafts;
use crate::dice::Dice;

/// Lengths in metres, as a list.
fn lengths(metres: &[f64]) -> String {
    format!("[{}]", Vec::from_iter(metres.iter().map(|it| format!("\"{it:.4} m\""))).join(", "))
}

fn masses(kilograms: &[f64]) -> String {
    lengths(kilograms).replace(" m\"", " kg\"")
}

/// A geared joint that bears `load` with ease.
fn joint(name: &str, supply_v: f64, load: f64, origin: Origin, dice: &mut Dice) -> Duty {
    Duty {
        name: name.to_owned(),
        slides: false,
        supply_v,
        free_speed: dice.within(3.0..8.0),
        stall_effort: dice.within(20.0..50.0) * load,
        time_constant_s: dice.scale(0.02..0.06),
        speed_share: dice.within(0.2..0.35),
        error_share: 0.5..1.2,
        origin,
        needs_motor: dice.chance(0.6),
        may_integrate: true,
    }
}

/// Steps for a tool that can reach `radius_m` round `centre_m`. Those that need constants which the
/// rig lacks are refused, and the case is drawn again.
fn tool_steps(centre_m: [f64; 3], radius_m: f64, dice: &mut Dice) -> Vec<Step> {
    let step = |dice: &mut Dice| {
        let knots = if dice.chance(0.25) { dice.count(400, 900) } else { dice.count(120, 220) };
        let circle = format!(
            "path.circle = {{ centre = {}, radius = \"{:.4} m\" }}\nduration = \"{:.2} s\"\nrepeats = {}",
            lengths(&centre_m),
            radius_m * dice.scale(0.05..1.0),
            0.02 * knots as f64,
            if knots > 300 { 1 } else { dice.count(1, 3) },
        );
        match dice.count(0, 9) {
            0..4 => {
                Step::new(Kind::Track { axis: None, ticks: 20 * knots as u32 }, "track", &circle)
            }
            4 => Step::new(Kind::Unjudged, "torque", &circle),
            5..7 => Step::new(Kind::CheckMotors, "check-motors", ""),
            _ => {
                let [x, y, z] = centre_m;
                let points = [[x + radius_m, y, z], [x, y - radius_m, z]].map(|it| lengths(&it));
                let dwell_s = if dice.chance(0.2) { 3.0 } else { 0.3 };
                let settings = format!(
                    "points = [{}]\ndwell = \"{dwell_s} s\"\nrepeats = 3",
                    points.join(", ")
                );
                Step::new(Kind::Pose { dwell_s }, "pose", &settings)
            }
        }
    };
    (0..dice.count(1, 2)).map(|_| step(dice)).collect()
}

pub fn arm(dice: &mut Dice) -> Design {
    let (supply_v, size, weight) =
        (dice.pick(&[12.0, 24.0, 48.0]), dice.scale(0.6..1.6), dice.scale(0.3..3.0));
    let links = |times: f64| {
        let kilograms =
            [0.35, 0.08, 0.08, 0.3, 0.06, 0.05, 0.05, 0.1].map(|kg| kg * weight * times);
        format!(
            "turret_inertia = \"{:.5} kg*m^2\", link_masses = {}",
            0.01 * weight,
            masses(&kilograms)
        )
    };
    let mut table =
        "\n[mechanism.parallelogram-arm]\naxes = [\"turret\", \"shoulder\", \"forearm\"]\n"
            .to_owned();
    for (key, metres) in [
        ("shoulder_height", 0.09),
        ("upper_arm", 0.25),
        ("forearm", 0.23),
        ("tool_offset", 0.02),
        ("crank", 0.076),
        ("first_offset", 0.08),
        ("second_offset", 0.06),
    ] {
        table += &format!("{key} = \"{:.4} m\"\n", metres * size);
    }
    table += "first_offset_angle = \"30 deg\"\nsecond_offset_angle = \"11 deg\"\nelbow = [\"-150 deg\", \"-15 deg\"]\n";
    table += &dice.optional(format!("masses = {{ {} }}\n", links(1.0)));
    let joints = [
        ("turret", [-20.0, 120.0], -17.0, 20.0),
        ("shoulder", [10.0, 113.0], 110.0, 80.0),
        ("forearm", [-38.0, 45.0], -35.0, -10.0_f64),
    ];
    let axes = joints.map(|(name, travel, switch, start)| {
        let origin = Origin::Homed {
            switch: f64::to_radians(switch),
            travel: travel.map(f64::to_radians),
            start: start.to_radians(),
        };
        Axis::draw(&joint(name, supply_v, 1.8 * size * weight, origin, dice), dice)
    });
    Design {
        kind: "arms",
        supply_v,
        axes: axes.into(),
        nominal_mechanism: table,
        true_mechanism: format!(
            "mechanism.parallelogram-arm = {{ {} }}\n",
            links(dice.about(0.05))
        ),
        steps: tool_steps([0.15, 0.15, 0.4].map(|it| it * size), 0.05 * size, dice),
        ..Design::default()
    }
}

pub fn five_bar(dice: &mut Dice) -> Design {
    let (supply_v, size, weight) =
        (dice.pick(&[12.0, 24.0]), dice.scale(0.5..1.6), dice.scale(0.3..3.0));
    let links = |times: f64| {
        let [driven, distal] = [0.25, 0.2].map(|kg| masses(&[kg * weight * times; 2]));
        format!(
            "driven = {driven}, distal = {distal}, payload = \"{:.4} kg\"",
            0.3 * weight * times
        )
    };
    let table = format!(
        "\n[mechanism.five-bar]\naxes = [\"left\", \"right\"]\nsupports = [{}, {}]\ndriven = {}\ndistal = {}\nassembly = \"left\"\nmasses = {{ {} }}\n",
        lengths(&[-0.1 * size, 0.0]),
        lengths(&[0.1 * size, 0.0]),
        lengths(&[0.2 * size; 2]),
        lengths(&[0.28 * size; 2]),
        links(1.0),
    );
    let axes = [("left", 110.0_f64), ("right", 60.0)].map(|(name, at_deg)| {
        let origin = Origin::Parked { at: at_deg.to_radians(), travel: None };
        Axis::draw(&joint(name, supply_v, size * size * weight, origin, dice), dice)
    });
    Design {
        kind: "five-bars",
        supply_v,
        axes: axes.into(),
        nominal_mechanism: table,
        true_mechanism: format!("mechanism.five-bar = {{ {} }}\n", links(dice.about(0.05))),
        steps: tool_steps([0.0, 0.33 * size, 0.0], 0.06 * size, dice),
        ..Design::default()
    }
}

/// An upright slide that carries two level joints.
pub fn chain(dice: &mut Dice) -> Design {
    let (supply_v, link_m, kg) =
        (dice.pick(&[24.0, 48.0]), dice.scale(0.15..0.5), dice.scale(0.3..5.0));
    let table = format!(
        "\n[mechanism.serial-chain]\nconvention = \"modified\"\ntool = {}\njoints = [\n  {{ axis = \"lift\", mass = \"{kg:.3} kg\" }},\n  {{ axis = \"shoulder\", mass = \"{kg:.3} kg\" }},\n  {{ axis = \"elbow\", a = \"{link_m:.4} m\", mass = \"{kg:.3} kg\" }},\n]\n",
        lengths(&[link_m, 0.0, 0.0]),
    );
    let parked = |at, low, high| Origin::Parked { at, travel: Some([low, high]) };
    let lift = Duty {
        slides: true,
        free_speed: dice.within(0.2..0.6),
        ..joint("lift", supply_v, 0.5 * 30.0 * kg, parked(0.2, 0.0, 0.5), dice)
    };
    let duties = [
        lift,
        joint("shoulder", supply_v, kg * link_m, parked(0.0, -PI, PI), dice),
        joint("elbow", supply_v, kg * link_m, parked(PI / 2.0, 0.2, 2.9), dice),
    ];
    Design {
        kind: "serial chains",
        supply_v,
        axes: duties.iter().map(|duty| Axis::draw(duty, dice)).collect(),
        nominal_mechanism: table,
        true_mechanism: format!(
            "mechanism.serial-chain.masses = {}\n",
            masses(&[kg * dice.about(0.05); 3])
        ),
        steps: tool_steps([link_m, link_m, 0.25], 0.2 * link_m, dice),
        ..Design::default()
    }
}

pub fn planar(dice: &mut Dice) -> Design {
    let (supply_v, rod_m) = (dice.pick(&[12.0, 24.0]), dice.within(0.08..0.15));
    let (height_m, thrust_n) = (0.7 * rod_m, dice.within(6.0..12.0));
    let spread_m = (rod_m * rod_m - height_m * height_m).sqrt();
    let movers_m = [-rod_m - spread_m, spread_m - rod_m, rod_m - spread_m, rod_m + spread_m];
    let mover = |(k, at): (usize, f64)| {
        let duty = Duty {
            name: format!("mover{k}"),
            slides: true,
            supply_v,
            free_speed: dice.within(0.5..0.9),
            stall_effort: thrust_n,
            time_constant_s: dice.scale(0.02..0.04),
            speed_share: 0.12,
            error_share: 0.8..1.6,
            origin: Origin::Parked { at, travel: Some([at - 0.45 * rod_m, at + 0.45 * rod_m]) },
            needs_motor: true,
            may_integrate: false,
        };
        Axis::draw(&duty, dice)
    };
    let axes = (1..).zip(movers_m).map(mover).collect();
    let gauges: Vec<_> = (0..4).map(|k| Gauge::rod(k, dice)).collect();
    let mut steps = tool_steps([0.0, height_m, 0.0], 0.04 * rod_m, dice);
    if dice.chance(0.3) {
        steps = gauges.iter().map(Gauge::brief_calibration).collect();
        let pose = format!("{{ x = \"5 mm\", y = \"{height_m:.4} m\" }}");
        let settings = format!("poses = [{pose}]\nforces = [\"1.5 N\", \"3 N\"]");
        steps.push(Step::new(Kind::Unjudged, "external-force", &settings));
    }
    let true_rods_m = [(); 4].map(|()| rod_m * dice.about(0.001));
    Design {
        kind: "planar mechanisms",
        supply_v,
        axes,
        gauges,
        nominal_mechanism: format!(
            "\n[mechanism.redundant-planar]\naxes = [\"mover1\", \"mover2\", \"mover3\", \"mover4\"]\ngauges = [\"rod1\", \"rod2\", \"rod3\", \"rod4\"]\nrod = \"{rod_m:.6} m\"\npin_offset = \"{rod_m:.6} m\"\n"
        ),
        true_mechanism: format!(
            "mechanism.redundant-planar = {{ rods = {}, pin_offsets = {}, stiffness = \"{:.0} N/m\", guide_friction = \"2 %\" }}\n",
            lengths(&true_rods_m),
            lengths(&[rod_m; 2]),
            dice.within(1e4..2e4),
        ),
        steps,
        ..Design::default()
    }
}

pub fn roller(dice: &mut Dice) -> Design {
    let (supply_v, strength) = (dice.pick(&[12.0, 24.0]), dice.scale(0.01..0.05));
    let duty = Duty {
        name: "rollers".to_owned(),
        slides: false,
        supply_v,
        free_speed: dice.within(50.0..90.0),
        stall_effort: dice.within(20.0..30.0) * strength,
        time_constant_s: dice.scale(0.01..0.025),
        speed_share: 0.85,
        error_share: 2.0..4.0,
        origin: Origin::Free,
        needs_motor: true,
        may_integrate: true,
    };
    let axis = Axis::draw(&duty, dice);
    let torque = |times: f64| format!("\"{:.5} N*m\"", times * strength);
    let (kg, stiffness, damping) =
        (dice.within(0.5..2.0), dice.within(2e3..6e3), dice.scale(0.2..1.5));
    let table = format!(
        "\n[mechanism.bud-roller]\naxis = \"rollers\"\ntorque_ratio = \"50 %\"\nspeed = \"20 rad/s\"\ncontact_torque = {}\nleast_parting_torque = {}\ntorque_limit = {}\naccelerometer = {{ zero = \"1.65 V\", per_g = \"{:.2} V\" }}\n",
        torque(0.3),
        torque(0.4),
        torque(2.8),
        dice.scale(0.3..8.0),
    );
    let truth = format!(
        "\n[mechanism.bud-roller]\ntorque_ratio = \"50 %\"\ngrip = {}\nbuds = {{ strength = {}, scatter = {}, lead_in = \"8 rad\", twist = \"12 rad\", radius = \"8 mm\", mass = \"2 g\" }}\nrollers = {{ mass = \"12 g\", radius = \"9 mm\", cone_angle = \"12 deg\", friction_angle = \"35 deg\", suction = \"0.5 N\" }}\nhousing = {{ mass = \"{kg} kg\", damping = \"{damping} N*s/m\", stiffness = \"{stiffness} N/m\", radius = \"30 mm\" }}\naccelerometer_noise = \"0.03 m/s^2\"\n",
        torque(1.5),
        torque(1.0),
        torque(0.15),
    );
    // The housing rolls, so its equation has one and a half times its mass.
    let moving_kg = 1.5 * kg;
    let ring = Kind::Ring {
        frequency_hz: (stiffness / moving_kg).sqrt() / (2.0 * PI),
        damping_percent: 50.0 * damping / (stiffness * moving_kg).sqrt(),
    };
    let steps = match dice.count(0, 3) {
        0 => vec![Step::new(ring, "ring-down", "duration = \"40 s\"")],
        1 => {
            vec![shafts::identify(0, &axis, dice), Step::new(Kind::Unjudged, "pick", "singles = 3")]
        }
        _ => vec![Step::new(Kind::Unjudged, "pick", "singles = 4\nclusters = 1")],
    };
    Design {
        kind: "bud rollers",
        supply_v,
        axes: vec![axis],
        nominal_mechanism: table,
        true_mechanism: truth,
        steps,
        ..Design::default()
    }
}
