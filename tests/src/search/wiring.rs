//! Wires a drawn rig to a Nucleo, a Pi or nothing, with any bridge and sensor that the home takes.

use super::axis::Axis;
use super::case::Design;
use crate::dice::Dice;

const PWM_CHANNELS: usize = 4;
const PI_EDGES_PER_S: f64 = 2000.0;

pub struct Wiring {
    pub tables: String,
    pub reads_supply: bool,
}

/// What is still free on a board. One that runs out gives a name that `check` refuses.
struct Board {
    name: &'static str,
    pwm: Vec<&'static str>,
    digital: Vec<&'static str>,
    timers: Vec<&'static str>,
    analog: Vec<&'static str>,
    address: u8,
}

fn take(free: &mut Vec<&'static str>) -> &'static str {
    free.pop().unwrap_or("none")
}

impl Board {
    fn new(name: &'static str) -> Self {
        let list = |names: &'static str| names.split_whitespace().collect();
        let [pwm, digital, timers, analog] = match name {
            "nucleo" => [
                "PC9 PC8 PC7 PC6",
                "PA5 PA6 PA7 PA10 PB12 PB13 PB14 PB15 PC10 PC11 PC12",
                "TIM5 TIM4 TIM3 TIM1",
                "PA4 PC3 PC2 PC1 PC0",
            ],
            _ => [
                "GPIO19 GPIO18 GPIO13 GPIO12",
                "GPIO4 GPIO5 GPIO6 GPIO14 GPIO15 GPIO16 GPIO17 GPIO20 GPIO21 GPIO22 GPIO23 GPIO24 GPIO25 GPIO26 GPIO27",
                "",
                "",
            ],
        }
        .map(list);
        Self { name, pwm, digital, timers, analog, address: 0x3F }
    }

    fn next_address(&mut self) -> u8 {
        self.address += 1;
        self.address
    }

    fn bridge(&mut self, axis: &Axis, has_two_channels: bool, dice: &mut Dice) -> String {
        let first = take(&mut self.pwm);
        match if has_two_channels { dice.count(0, 2) } else { 0 } {
            0 => {
                let direction = take(&mut self.digital);
                let rest = match (axis.coasts, dice.chance(0.5)) {
                    (true, true) => "zero_duty = \"coast\"".to_owned(),
                    (false, true) => "zero_duty = \"brake\"".to_owned(),
                    _ => format!("zero_duty = \"brake\", enable = \"{}\"", take(&mut self.digital)),
                };
                format!(
                    "bridge.pwm-dir = {{ pwm = \"{first}\", direction = \"{direction}\", {rest} }}"
                )
            }
            1 => format!(
                "bridge.in1-in2 = {{ in1 = \"{first}\", in2 = \"{}\", zero_duty = \"coast\" }}",
                take(&mut self.pwm)
            ),
            _ => format!(
                "bridge.half-bridges = {{ forward = \"{first}\", reverse = \"{}\", enable = \"{}\" }}",
                take(&mut self.pwm),
                take(&mut self.digital)
            ),
        }
    }

    fn encoder(&mut self, axis: &Axis) -> String {
        if self.name == "pi" && axis.max_speed / axis.per_count < PI_EDGES_PER_S {
            return format!(
                "edges = [\"{}\", \"{}\"]",
                take(&mut self.digital),
                take(&mut self.digital)
            );
        }
        self.counter()
    }

    fn counter(&mut self) -> String {
        match self.name {
            "nucleo" => format!("timer = \"{}\"", take(&mut self.timers)),
            _ => format!("ls7366r = \"{}\"", take(&mut self.digital)),
        }
    }

    fn current(&mut self, axis: &Axis, dice: &mut Dice) -> String {
        let range_a = dice.within(1.05..1.4) * axis.peak_a;
        if self.name == "nucleo" && dice.chance(0.8) {
            return format!(
                "current.analog = {{ pin = \"{}\", zero = \"1.65 V\", sensitivity = \"{:.4e} V/A\", tolerance = \"1 %\" }}",
                take(&mut self.analog),
                dice.sign() * 1.65 / range_a
            );
        }
        let (chip, range_v) = dice.pick(&[("ina219", 0.32), ("ina226", 0.08192)]);
        format!(
            "current.{chip} = {{ address = {}, shunt = \"{:.4e} ohm\", tolerance = \"1 %\" }}",
            self.next_address(),
            range_v / range_a
        )
    }

    fn supply(&mut self, supply_v: f64, dice: &mut Dice) -> String {
        if self.name == "nucleo" {
            let divider = dice.within(1.1..1.8) * supply_v / 3.3;
            let pin = take(&mut self.analog);
            format!(
                "supply.analog = {{ pin = \"{pin}\", divider = {divider:.2}, tolerance = \"0.5 %\" }}\n"
            )
        } else {
            let (chip, address) = (dice.pick(&["ina219", "ina226"]), self.next_address());
            format!("supply.{chip} = {{ address = {address}, tolerance = \"0.5 %\" }}\n")
        }
    }
}

pub fn draw(design: &Design, dice: &mut Dice) -> Wiring {
    let home = dice.pick(&["nucleo", "nucleo", "pi", "virtual"]);
    if home == "virtual" || design.axes.len() + design.gauges.len() > 4 {
        return Wiring { tables: String::new(), reads_supply: true };
    }
    let mut board = Board::new(home);
    let mut tables = format!("\n[wiring.{home}]\n");
    tables += &dice.optional(format!("emergency_stop = \"{}\"\n", take(&mut board.digital)));
    if home == "pi" {
        tables += "waive_watchdog = true\n";
    }
    if design.nominal_mechanism.contains("accelerometer") {
        tables += &format!("accelerometer = \"{}\"\n", take(&mut board.analog));
    }
    let reads_supply = !design.axes.is_empty() && dice.chance(0.8);
    if reads_supply {
        tables += &board.supply(design.supply_v, dice);
    }
    for gauge in design.gauges.iter().filter(|gauge| gauge.nominal_table.contains("hx711")) {
        let [data, clock] = [(); 2].map(|()| take(&mut board.digital));
        tables += &format!("gauge.{} = {{ data = \"{data}\", clock = \"{clock}\" }}\n", gauge.name);
    }
    for axis in &design.axes {
        let mut lines = vec![
            format!("\n[wiring.{home}.axis.{}]", axis.name),
            board.bridge(axis, 2 * design.axes.len() <= PWM_CHANNELS, dice),
            format!("encoder.{}", board.encoder(axis)),
            board.current(axis, dice),
        ];
        if axis.has_reference {
            lines.push(format!("reference.{}", board.counter()));
        }
        if axis.nominal_table.contains("home = ") {
            lines.push(format!("switch = \"{}\"", take(&mut board.digital)));
        }
        tables += &(lines.join("\n") + "\n");
    }
    Wiring { tables, reads_supply }
}
