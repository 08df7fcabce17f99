//! The bridges that a rig can be written for by name. Their figures are their data sheets' typical ones.

/// A motor driver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bridge {
    pub(super) name: &'static str,
    /// How its other inputs are tied.
    pub(super) advice: &'static str,
    /// Its key and table in a wiring. `{pwm1}`, `{pwm2}`, `{out1}` and `{out2}` stand for pins.
    pub(super) wiring: &'static str,
    pub(super) resistance_ohm: f64,
    pub(super) drop_v: f64,
    pub(super) supply_v: [f64; 2],
    pub(super) continuous_a: f64,
    pub(super) peak_a: f64,
}

impl Bridge {
    /// Every bridge. The first stands for any with a PWM and a direction input.
    pub const ALL: &[Self] = &[
        Self {
            name: "pwm-dir",
            advice: "It must brake while PWM is low, and bear the peak current.",
            wiring: "pwm-dir = { pwm = \"{pwm1}\", direction = \"{out1}\", zero_duty = \"brake\" }",
            resistance_ohm: 0.05,
            drop_v: 0.0,
            supply_v: [3.0, 60.0],
            continuous_a: f64::INFINITY,
            peak_a: f64::INFINITY,
        },
        Self {
            name: "tb6612",
            advice: "Tie STBY high.",
            wiring: "pwm-in1-in2 = { pwm = \"{pwm1}\", in1 = \"{out1}\", in2 = \"{out2}\", zero_duty = \"brake\" }",
            resistance_ohm: 0.5,
            drop_v: 0.0,
            supply_v: [2.5, 13.5],
            continuous_a: 1.2,
            peak_a: 3.2,
        },
        Self {
            name: "l298n",
            advice: "Tie its enable high.",
            wiring: "in1-in2 = { in1 = \"{pwm1}\", in2 = \"{pwm2}\", zero_duty = \"brake\" }",
            resistance_ohm: 0.0,
            drop_v: 2.5,
            supply_v: [5.0, 46.0],
            continuous_a: 2.0,
            peak_a: 3.0,
        },
        Self {
            name: "drv8871",
            advice: "Set its own current limit above the peak current.",
            wiring: "in1-in2 = { in1 = \"{pwm1}\", in2 = \"{pwm2}\", zero_duty = \"coast\" }",
            resistance_ohm: 0.57,
            drop_v: 0.0,
            supply_v: [6.5, 45.0],
            continuous_a: 2.0,
            peak_a: 3.6,
        },
        Self {
            name: "bts7960",
            advice: "Join both enables.",
            wiring: "half-bridges = { forward = \"{pwm1}\", reverse = \"{pwm2}\", enable = \"{out1}\" }",
            resistance_ohm: 0.016,
            drop_v: 0.0,
            supply_v: [5.5, 27.5],
            continuous_a: 20.0,
            peak_a: 43.0,
        },
    ];

    /// The bridge of this name, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|bridge| bridge.name.eq_ignore_ascii_case(name)).copied()
    }

    /// Such as `tb6612`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its line in a wiring, on two PWM pins and two plain outputs.
    pub(super) fn wired_to(&self, pins: [&str; 4]) -> String {
        let places = ["{pwm1}", "{pwm2}", "{out1}", "{out2}"].into_iter().zip(pins);
        places.fold(self.wiring.to_owned(), |line, (place, pin)| line.replace(place, pin))
    }
}
