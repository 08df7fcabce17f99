//! `init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;
use twinbench_files::quantity::{Current, Positive, Speed, Torque, Voltage};
use twinbench_job::{Bridge, DataSheet};

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, shown};

#[derive(Args)]
#[command(after_help = "Examples:\n  twinbench init stand --rig gauge-stand\n  \
    twinbench init motor --voltage 12V --no-load-speed 200rpm --no-load-current 0.2A \\\n    \
    --stall-current 5.5A --stall-torque '21 kg*cm' --counts-per-turn 3200 --bridge drv8871")]
pub struct Init {
    /// The folder to write into; it is made if need be
    dir: PathBuf,
    /// The built-in rig to start from
    #[arg(long, value_name = "NAME", default_value = twinbench_fixtures::ALL[0].name, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(twinbench_fixtures::every().map(|rig| rig.name)))]
    #[arg(conflicts_with = "Figures")]
    rig: String,
    #[command(flatten)]
    figures: Option<Figures>,
}

#[derive(Args)]
#[command(next_help_heading = "Or one motor, from its data sheet")]
#[group(requires_all = ["voltage", "no_load_speed", "no_load_current", "stall_current", "stall_torque", "counts_per_turn"])]
struct Figures {
    /// The rated voltage
    #[arg(long, required = false)]
    voltage: Positive<Voltage>,
    /// At the output shaft
    #[arg(long, required = false, value_name = "SPEED")]
    no_load_speed: Positive<Speed>,
    /// At that speed
    #[arg(long, required = false, value_name = "CURRENT")]
    no_load_current: Positive<Current>,
    /// At the rated voltage
    #[arg(long, required = false, value_name = "CURRENT")]
    stall_current: Positive<Current>,
    /// At the output shaft; kg*cm and oz*in are understood
    #[arg(long, required = false, value_name = "TORQUE", value_parser = torque)]
    stall_torque: Positive<Torque>,
    /// Of the output shaft: four for each line of the encoder, times the gear ratio
    #[arg(long, required = false, value_name = "COUNTS")]
    counts_per_turn: f64,
    /// The motor driver [default: pwm-dir]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Bridge::ALL.iter().map(Bridge::name)))]
    bridge: Option<String>,
    /// The rig has none
    #[arg(long)]
    no_current_sensor: bool,
}

/// Data sheets write a mass where they mean its weight, as in `21 kg·cm` and `290 oz-in`.
fn torque(text: &str) -> Result<Positive<Torque>, String> {
    let as_weight = |mass: &str| {
        let (number, length) = text.split_once(mass)?;
        let length = length.trim_start_matches(['f', '-', '.', '·', '⋅', '*', ' ']);
        format!("{number}{mass}f*{length}").parse().ok()
    };
    text.parse()
        .or_else(|error| ["kg", "g", "oz", "lb"].into_iter().find_map(as_weight).ok_or(error))
}

impl Figures {
    fn sheet(&self) -> DataSheet {
        let mut sheet = DataSheet::default();
        sheet.voltage_v = self.voltage.si();
        sheet.no_load_speed = self.no_load_speed.si();
        sheet.no_load_current_a = self.no_load_current.si();
        sheet.stall_current_a = self.stall_current.si();
        sheet.stall_torque_nm = self.stall_torque.si();
        sheet.counts_per_turn = self.counts_per_turn;
        sheet.bridge = self.bridge.as_deref().and_then(Bridge::find).unwrap_or(sheet.bridge);
        sheet.senses_current = !self.no_current_sensor;
        sheet
    }
}

impl Init {
    pub fn run(self, as_json: bool) -> Outcome {
        let (name, [rig, twin, suite]) = match (&self.figures, twinbench_fixtures::find(&self.rig))
        {
            (Some(figures), _) => ("motor", figures.sheet().files()?),
            (None, Some(own)) => (own.name, [own.rig, own.twin, own.suite].map(str::to_owned)),
            (None, None) => return Err(Failure::usage("there is no such rig")),
        };
        let files = [("rig.toml", rig), ("twin.toml", twin), ("suite.toml", suite)];
        let own = twinbench_fixtures::find(name).map_or(&[][..], |own| own.companions);
        let files =
            files.into_iter().chain(own.iter().map(|(name, text)| (*name, (*text).to_owned())));
        let files = Vec::from_iter(files.map(|(name, text)| (self.dir.join(name), text)));
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Failure::usage(format!(
                "{} is already there, and nothing was written; give another folder",
                shown(path)
            )));
        }
        for (path, text) in &files {
            fs::create_dir_all(&self.dir)
                .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
                .map_err(|error| {
                    Failure::usage(format!(
                        "cannot write {}: {error}; give another folder",
                        shown(path)
                    ))
                })?;
        }
        let paths = Vec::from_iter(files.iter().map(|(path, _)| shown(path)));
        if as_json {
            terminal::say_json(&format!("{:#}", json!({ "rig": name, "files": paths })));
        } else {
            terminal::say(&format!(
                "Wrote {}.\nNext: twinbench run {}",
                paths.join(", "),
                paths[2]
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
