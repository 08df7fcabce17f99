//! One case: its three files, its faults, and what the judges must know of them.

use std::fmt;

use twinbench_files::Document;
use twinbench_runner::Suite;
use twinbench_twin::{Expected, Truth};

use super::axis::Axis;
use super::gauges::{self, Gauge};
use super::passes::Kind;
use super::real::{self, Flaws};
use super::{mechanisms, shafts, wiring};
use crate::dice::Dice;

/// A draw that `check` would refuse is made again, at most this often.
const MOST_DRAWS: usize = 200;

/// A rig before it is wired.
#[derive(Default)]
pub struct Design {
    pub kind: &'static str,
    pub supply_v: f64,
    pub supply_limit_a: Option<f64>,
    pub adc_reference_error: f64,
    pub axes: Vec<Axis>,
    pub gauges: Vec<Gauge>,
    /// The mechanism's table in the rig file, and in the twin file.
    pub nominal_mechanism: String,
    pub true_mechanism: String,
    pub steps: Vec<Step>,
}

pub struct Step {
    /// Its keys but the name.
    pub text: String,
    pub kind: Kind,
}

impl Step {
    pub fn new(kind: Kind, procedure: &str, settings: &str) -> Self {
        Self { text: format!("procedure = \"{procedure}\"\n{settings}\n"), kind }
    }

    pub fn limit(&mut self, line: &str) {
        let key = line.split(" =").next().unwrap_or_default();
        if !self.text.contains(key) {
            self.text += &format!("{line}\n");
        }
    }
}

pub struct Fault {
    pub name: &'static str,
    pub device: String,
    pub expected: Expected,
    pub start_s: f64,
    /// In the unit of its default.
    pub size: f64,
    /// As `--fault` takes it.
    text: String,
}

pub struct Case {
    seed: u64,
    pub kind: &'static str,
    rig: String,
    twin: String,
    pub axes: Vec<Axis>,
    pub gauges: Vec<Gauge>,
    pub steps: Vec<Step>,
    pub faults: Vec<Fault>,
    /// The true supply over the nominal one.
    pub supply_share: f64,
    /// Whether it may run into its current limit.
    is_supply_limited: bool,
}

impl Case {
    pub fn draw(seed: u64) -> (Self, Suite, Truth) {
        let dice = &mut Dice::new(seed);
        let design: fn(&mut Dice) -> Design = match dice.count(0, 99) {
            0..30 => shafts::free,
            30..55 => shafts::bounded,
            55..72 => gauges::stand,
            72..79 => mechanisms::arm,
            79..86 => mechanisms::five_bar,
            86..91 => mechanisms::chain,
            91..95 => mechanisms::planar,
            _ => mechanisms::roller,
        };
        let mut refusal = String::new();
        for _ in 0..MOST_DRAWS {
            let mut case = Self::wire(seed, design(dice), dice);
            match case.parse() {
                Ok((suite, mut truth)) => {
                    case.strike(&suite, &mut truth, dice);
                    return (case, suite, truth);
                }
                Err(error) => refusal = error,
            }
        }
        panic!("seed {seed} draws no sound files: {refusal}");
    }

    fn wire(seed: u64, mut design: Design, dice: &mut Dice) -> Self {
        let mut wiring = wiring::draw(&design, dice);
        real::add(Flaws::of(seed), &mut design, &mut wiring, dice);
        let supply_share = match dice.chance(0.06) {
            true if wiring.reads_supply => dice.scale(0.5..1.8),
            _ => dice.about(0.02),
        };
        let (mut rig, mut twin) =
            ("format = 1\nname = \"drawn\"\n".to_owned(), "format = 1\n".to_owned());
        rig += "site.gravity = \"9.80665 m/s^2\"\n";
        if !design.axes.is_empty() {
            let stall_a: f64 = design.axes.iter().map(|axis| axis.stall_a()).sum();
            rig += &format!("supply = \"{} V\"\n", design.supply_v);
            let limit =
                design.supply_limit_a.map(|amps| format!(" current_limit = \"{amps:.4} A\","));
            twin +=
                &format!("adc_reference_error = \"{:.3} %\"\n", 100.0 * design.adc_reference_error);
            twin += &format!(
                "supply = {{{} voltage = \"{:.3} V\", resistance = \"{:.3e} ohm\", noise = \"{:.2e} V\", gain_error = \"{:.3} %\" }}\n",
                limit.unwrap_or_default(),
                supply_share * design.supply_v,
                dice.within(0.0..0.03) * design.supply_v / stall_a,
                dice.within(2e-4..8e-4) * design.supply_v,
                dice.within(-0.4..0.4),
            );
        }
        twin += &format!("weights.swing = \"{:.1} %\"\n", dice.within(0.0..5.0));
        rig += &design.nominal_mechanism;
        twin += &design.true_mechanism;
        for axis in &design.axes {
            rig += &axis.nominal_table;
            twin += &axis.true_table;
        }
        for gauge in &design.gauges {
            rig += &gauge.nominal_table;
            twin += &gauge.true_table;
        }
        let Design { kind, axes, gauges, steps, supply_limit_a, .. } = design;
        Self {
            seed,
            kind,
            rig: rig + &wiring.tables,
            twin,
            axes,
            gauges,
            steps,
            faults: Vec::new(),
            supply_share,
            is_supply_limited: supply_limit_a.is_some(),
        }
    }

    fn suite(&self) -> String {
        let step =
            |(k, step): (usize, &Step)| format!("\n[[step]]\nname = \"step{k}\"\n{}", step.text);
        format!("format = 1\n{}", String::from_iter((1..).zip(&self.steps).map(step)))
    }

    fn parse(&self) -> Result<(Suite, Truth), String> {
        let rig = |_: &_| Ok(Document::new("rig.toml", &self.rig));
        let suite = Suite::parse(Document::new("suite.toml", &self.suite()), rig);
        let suite = suite.map_err(|error| error.to_string())?;
        let truth = Truth::parse(&Document::new("twin.toml", &self.twin), &suite.rig);
        Ok((suite, truth.map_err(|error| error.to_string())?))
    }

    fn strike(&mut self, suite: &Suite, truth: &mut Truth, dice: &mut Dice) {
        // Broken wires are the danger, so they are drawn three times as often.
        let weighted = truth.sites().into_iter().flat_map(|site| {
            let is_wire = matches!(site.fault.expected, Expected::Named(_))
                && !["link", "controller"].contains(&site.device.as_str());
            vec![site; if is_wire { 3 } else { 1 }]
        });
        let sites: Vec<_> = weighted.collect();
        for _ in 0..dice.pick(&[0, 1, 1, 1, 2, 2]) {
            let site = dice.pick(&sites);
            if self.faults_of(site.fault.name, &site.device).next().is_some() {
                continue;
            }
            // In mid-run, that fault would move the axis in no time.
            let is_at_start = site.fault.name == "start-on-switch" || dice.chance(0.15);
            let start_s =
                if is_at_start { 0.0 } else { dice.within(0.0..1.1) * suite.duration_s() };
            let start_s = (start_s * 1e3).round() / 1e3;
            let mut text = format!("{}@{},start={start_s}s", site.fault.name, site.device);
            let mut size = 0.0;
            if let Some((usual, unit)) = site.size {
                size = (usual * dice.scale(0.5..3.0)).min(0.8 * site.largest_size().unwrap());
                size = format!("{size:.2e}").parse().unwrap();
                text += &format!(",size={size}{unit}");
            }
            truth.inject(&text).unwrap();
            self.faults.push(Fault {
                name: site.fault.name,
                expected: site.fault.expected,
                device: site.device,
                start_s,
                size,
                text,
            });
        }
    }

    /// The faults of one name in one device.
    pub fn faults_of<'a>(
        &'a self,
        name: &'a str,
        device: &'a str,
    ) -> impl Iterator<Item = &'a Fault> {
        self.faults.iter().filter(move |fault| fault.name == name && fault.device == device)
    }

    /// When the first of those strikes, or infinity.
    pub fn struck_s(&self, name: &str, device: &str) -> f64 {
        self.faults_of(name, device).map(|fault| fault.start_s).fold(f64::INFINITY, f64::min)
    }

    /// The devices that a fault has struck by this time, or that are far outside their tolerances.
    pub fn suspects(&self, time_s: f64) -> Vec<&str> {
        let struck = self.faults.iter().filter(|fault| fault.start_s <= time_s);
        let axes = self.axes.iter().filter(|axis| axis.is_far_off).map(|axis| axis.name.as_str());
        let gauges = self.gauges.iter().filter(|it| it.is_far_off).map(|it| it.name.as_str());
        let is_supply_off = (self.supply_share - 1.0).abs() > 0.02;
        let supply = (is_supply_off || self.is_supply_limited).then_some("supply");
        struck.map(|fault| fault.device.as_str()).chain(axes).chain(gauges).chain(supply).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, text) in [("rig", &self.rig), ("twin", &self.twin), ("suite", &self.suite())] {
            writeln!(f, "cat > {name}.toml <<'END'\n{text}END")?;
        }
        write!(f, "twinbench run suite.toml --seed {}", self.seed)?;
        self.faults.iter().try_for_each(|fault| write!(f, " --fault '{}'", fault.text))?;
        let seed = self.seed;
        write!(
            f,
            "\n# To judge it again: cargo run -p twinbench-tests --example search -- {seed} 1"
        )
    }
}
