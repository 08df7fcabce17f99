//! `kinematics`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_files::units::Quantity;
use twinbench_runner::file_name;
use twinbench_runner::kinematics::{self, Question};

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, shown};

#[derive(Clone, Copy, ValueEnum)]
enum Asked {
    /// Where the tool is, from a value for each joint
    Forward,
    /// The joints, from the tool's coordinates
    Inverse,
    /// A timed move, from the coordinates or the joints of its two ends
    Plan,
    /// What the tool can reach
    Workspace,
    /// The forces at rest, from the joints; for the planar mechanism, from a pose and four forces
    Forces,
}

#[derive(Args)]
#[command(after_help = "Examples:
  twinbench kinematics arm/rig.toml forward 30deg 60deg -70deg
  twinbench kinematics five-bar/rig.toml plan 50mm 300mm -150mm 200mm
  twinbench kinematics planar/rig.toml forces 10mm 70mm 5deg 1N 0.5N 0.8N 1.2N")]
pub struct Kinematics {
    /// The rig file
    rig: PathBuf,
    /// What to work out
    question: Asked,
    /// Each with its unit, such as -70deg
    #[arg(value_name = "VALUE")]
    values: Vec<Quantity>,
    /// Where pictures go, as DIR/<rig>-<question>.html
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
}

/// Turns the hyphen of a value such as `-70deg` into a minus sign, which no parser takes for a flag.
pub fn protect_minus_signs(
    arguments: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut in_kinematics = false;
    arguments.map(move |argument| {
        in_kinematics |= argument == "kinematics";
        match argument.to_str().and_then(|text| text.strip_prefix('-')) {
            Some(rest)
                if in_kinematics
                    && rest.starts_with(|first: char| first.is_ascii_digit() || first == '.') =>
            {
                format!("−{rest}").into()
            }
            _ => argument,
        }
    })
}

impl Kinematics {
    pub fn run(self, as_json: bool) -> Outcome {
        let rig = Rig::parse(Document::read(&self.rig)?)?;
        let (question, name) = match self.question {
            Asked::Forward => (Question::Forward, "forward"),
            Asked::Inverse => (Question::Inverse, "inverse"),
            Asked::Plan => (Question::Plan, "plan"),
            Asked::Workspace => (Question::Workspace, "workspace"),
            Asked::Forces => (Question::Forces, "forces"),
        };
        let mut answer =
            kinematics::answer(&rig, question, &self.values).map_err(Failure::usage)?;
        if !answer.figures.is_empty() {
            let path = self.out.join(format!("{}-{name}.html", file_name(&rig.name)));
            let page = twinbench_report::pictures(
                &format!("{}: {name}", rig.name),
                &answer.lines,
                &answer.figures,
            );
            std::fs::create_dir_all(&self.out).and_then(|()| std::fs::write(&path, page)).map_err(
                |error| {
                    Failure::usage(format!(
                        "cannot write {}: {error}; give another --out",
                        shown(&path)
                    ))
                },
            )?;
            answer.json["picture"] = path.display().to_string().into();
            answer.lines.push(format!("Picture: {}", shown(&path)));
        }
        if as_json {
            terminal::say_json(&format!("{:#}", answer.json));
        } else {
            terminal::say(&answer.lines.join("\n"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
