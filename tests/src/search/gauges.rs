//! Draws load cells with their converters, and works out what a calibration should find.

use super::case::{Case, Design, Step};
use super::passes::{Kind, TrueValue};
use crate::dice::Dice;

/// The errors are shares of the true output at capacity.
pub struct Gauge {
    pub name: String,
    pub is_far_off: bool,
    capacity_n: f64,
    output: f64,
    bow: f64,
    hysteresis: f64,
    noise: f64,
    creeps_or_drifts: bool,
    pub nominal_table: String,
    pub true_table: String,
}

impl Gauge {
    fn draw(name: &str, capacity_n: f64, converter: &str, rated: f64, dice: &mut Dice) -> Self {
        let is_far_off = dice.chance(0.15);
        let worse = if is_far_off { 5.0 } else { 1.0 };
        let output = rated
            * if is_far_off { dice.pick(&[-1.0, 0.1, 0.6, 1.0, 1.4]) } else { dice.about(0.05) };
        let (bow, hysteresis) =
            (worse * dice.sign() * dice.scale(2e-4..0.01), worse * dice.scale(2e-4..0.01));
        let (noise, creeps_or_drifts) = (dice.scale(3e-5..1e-4), dice.chance(0.4));
        let mut true_table = format!(
            "\n[gauge.{name}]\nrated_output = \"{output:.6e} V/V\"\nzero = \"{:.3e} V/V\"\nend_point_nonlinearity = \"{bow:.5e} V/V\"\nhysteresis = \"{hysteresis:.5e} V/V\"\nnoise = \"{noise:.4e} V/V\"\n",
            dice.within(-0.03..0.03) * rated,
        );
        if creeps_or_drifts {
            let (creep, drift) = (worse * dice.within(0.0..0.1), worse * dice.within(-0.01..0.01));
            true_table += &format!("creep = \"{creep:.4} %\"\ndrift = \"{drift:.4} %/min\"\n");
        }
        let nominal_table = format!(
            "\n[[gauge]]\nname = \"{name}\"\ncapacity = \"{capacity_n} N\"\nrated_output = \"{rated:.4e} V/V\"\nconverter.{converter}\n"
        );
        let name = name.to_owned();
        Self {
            name,
            is_far_off,
            capacity_n,
            output,
            bow,
            hysteresis,
            noise,
            creeps_or_drifts,
            nominal_table,
            true_table,
        }
    }

    pub fn add_hum(&mut self, dice: &mut Dice) {
        self.true_table += &format!(
            "hum = {{ amplitude = \"{:.3} uV/V\", frequency = \"{:.2} Hz\" }}\n",
            dice.within(0.0..0.3),
            dice.pick(&[50.0, 60.0]) * dice.about(0.002)
        );
    }

    /// One of the planar mechanism's four.
    pub fn rod(index: usize, dice: &mut Dice) -> Self {
        Self::draw(&format!("rod{}", index + 1), 5.0, &ads1115(0x48 + index, 250, 1e-3), 1e-3, dice)
    }

    pub fn brief_calibration(&self) -> Step {
        let settings = format!(
            "gauge = \"{}\"\nloads = [\"5 N\", \"-5 N\"]\nseries = 1\npreloads = 0\nwarm_up = \"1 s\"\ndwell = \"0.2 s\"",
            self.name
        );
        Step::new(Kind::Unjudged, "calibrate-gauge", &settings)
    }

    /// The true values of a calibration at these shares of the capacity, which ran between two times.
    pub fn truths(
        &self,
        case: &Case,
        loads: &[f64],
        [began_s, ended_s]: [f64; 2],
    ) -> Vec<TrueValue> {
        let added = |name, by_s: f64| -> f64 {
            let faults = case.faults_of(name, &self.name);
            faults.filter(|fault| fault.start_s <= by_s).map(|fault| fault.size / 100.0).sum()
        };
        let bow = self.bow + added("gauge-nonlinear", began_s).copysign(self.bow);
        let rising = |load: f64| load + 4.0 * bow * load * (1.0 - load.abs());
        let top = loads.iter().fold(0.0, |top, load| load.abs().max(top));
        let percent = |share: f64| 100.0 * share / rising(top);
        // A noise that sets in during the last point has hardly touched the calibration.
        let noise = self.noise + added("gauge-noisy", ended_s - LAST_POINT_S);
        let mut truths = vec![TrueValue::at_least("noise", percent(noise))];

        let is_changing =
            ["gauge-creep", "gauge-drift"].iter().any(|name| added(name, ended_s) > 0.0)
                || ["gauge-nonlinear", "gauge-hysteresis"]
                    .iter()
                    .any(|name| added(name, ended_s) > added(name, began_s))
                || added("wrong-weight", ended_s) > 0.0;
        if self.creeps_or_drifts || is_changing {
            return truths;
        }
        let hysteresis = self.hysteresis + added("gauge-hysteresis", began_s);
        let largest =
            |of: &dyn Fn(f64) -> f64| loads.iter().map(|load| of(load.abs())).fold(0.0, f64::max);
        let loop_width = largest(&|load| 4.0 * hysteresis * load * (1.0 - load / top));
        let from_line = largest(&|load| (rising(load) - rising(top) * load / top).abs());
        truths.push(TrueValue::at_least("hysteresis", percent(loop_width)));
        truths.push(TrueValue::at_least("nonlinearity_end_point", percent(from_line)));
        // The fitted slope lies between the flattest and the steepest chord from zero.
        let chords = loads.iter().map(|load| rising(load.abs()) / load.abs());
        let slack = largest(&|load| (rising(load) - load).abs()) * 4.0 + 4.0 * hysteresis;
        let [flattest, steepest] =
            [chords.clone().fold(f64::MAX, f64::min) - slack, chords.fold(0.0, f64::max) + slack];
        let [a, b] = [flattest, steepest].map(|slope| slope * self.output / self.capacity_n);
        truths.push(TrueValue::between("sensitivity", a.min(b), a.max(b)));
        truths
    }
}

const LAST_POINT_S: f64 = 4.0;

fn ads1115(address: usize, rate_hz: u32, rated: f64) -> String {
    // The rated output takes 60 % of the range.
    let gain = (0.6 * 2.048 / (3.3 * rated)).round();
    format!(
        "ads1115 = {{ address = {address}, input = \"A0-A1\", range = \"2.048 V\", rate = \"{rate_hz} Hz\", amplifier_gain = {gain}, excitation = \"3.3 V\" }}"
    )
}

pub fn stand(dice: &mut Dice) -> Design {
    let (capacity_n, rated) = (dice.pick(&[1.0, 5.0, 50.0, 200.0]), dice.within(0.5e-3..2.5e-3));
    let converter = match dice.chance(0.6) {
        true => format!(
            "hx711 = {{ gain = {}, rate = \"{} Hz\" }}",
            dice.pick(&[128, 64]),
            dice.pick(&[10, 80, 80])
        ),
        false => ads1115(0x48, dice.pick(&[32, 128, 475]), rated),
    };
    let gauge = Gauge::draw("cell", capacity_n, &converter, rated, dice);
    let (count, top) = (dice.count(2, 4), dice.pick(&[0.5, 1.0, 1.0]));
    let sizes = (1..=count).map(|k| top * k as f64 / count as f64);
    let signs = dice.pick(&[&[1.0][..], &[-1.0], &[1.0, -1.0]]);
    let loads: Vec<f64> =
        signs.iter().flat_map(|sign| sizes.clone().map(move |size| sign * size)).collect();
    let listed = loads.iter().map(|load| format!("\"{:.6} N\"", load * capacity_n));
    let settings = format!(
        "gauge = \"cell\"\nloads = [{}]\nseries = {}\npreloads = {}\nwarm_up = \"{} s\"\n{}",
        Vec::from_iter(listed).join(", "),
        dice.count(1, 3),
        dice.count(0, 1),
        dice.count(4, 12),
        dice.optional("creep_time = \"6 s\"".to_owned()),
    );
    let steps =
        vec![Step::new(Kind::Calibration { gauge: 0, loads }, "calibrate-gauge", &settings)];
    Design { kind: "gauge stands", gauges: vec![gauge], steps, ..Design::default() }
}
