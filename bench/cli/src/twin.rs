//! The flags that choose a twin, and the `twin` commands.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_job::Procedures;
use twinbench_twin::{Expected, Fault, faults};

use crate::failure::Outcome;
use crate::{serve, terminal};

#[derive(Subcommand)]
pub enum Twin {
    /// Play the twin in real time, as a device on a pseudo-terminal
    #[command(after_help = "Example:\n  twinbench twin serve rig.toml --fault motor-jam,start=5s")]
    Serve {
        /// The rig file
        rig: PathBuf,
        #[command(flatten)]
        twin: TwinChoice,
    },
    /// Write a new twin file from a run's measurements, and compare that twin with the rig
    Fit(crate::fit::Fit),
    /// List the faults that --fault can inject
    Faults,
}

#[derive(Args)]
#[command(next_help_heading = "On the twin")]
pub struct TwinChoice {
    /// The twin file [default: twin.toml, beside the rig file]
    #[arg(long = "twin", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Seeds the noise, and never changes the truth [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Inject a fault, perhaps with settings, as in high-friction@joint1,size=50%,start=2s; may be given again
    #[arg(long = "fault", value_name = "NAME[@DEVICE]")]
    faults: Vec<String>,
}

impl TwinChoice {
    pub fn choice(&self) -> twinbench_job::TwinChoice {
        let mut choice = twinbench_job::TwinChoice::default();
        choice.file = self.file.clone();
        choice.seed = self.seed;
        choice.faults = self.faults.clone();
        choice
    }
}

pub fn speed(text: &str) -> Result<f64, &'static str> {
    let times = text.trim().trim_end_matches(['x', '×']).parse().ok();
    times.filter(|times| (0.1..=1e6).contains(times)).ok_or("give a number from 0.1 up, such as 5")
}

fn size(fault: &Fault) -> Option<String> {
    fault.size.map(|(number, unit)| format!("{number} {unit}"))
}

fn expectation(fault: &Fault) -> String {
    match fault.expected {
        Expected::Named(code) => format!("stops as {code}"),
        Expected::Counted(count) => format!("ridden through, and counted in {count}"),
        _ => "fails a limit".to_owned(),
    }
}

impl Twin {
    pub fn run(self, procedures: &Procedures, as_json: bool) -> Outcome {
        match self {
            Self::Serve { rig, twin } => {
                let rig = Rig::parse(Document::read(&rig)?)?;
                return serve::serve(twin.choice().start(&rig)?);
            }
            Self::Fit(fit) => return fit.run(procedures, as_json),
            Self::Faults if as_json => {
                let entry = |fault: &Fault| json!({ "name": fault.name, "effect": fault.effect, "size": size(fault), "start_s": fault.start_s, "expected": expectation(fault) });
                let faults: Vec<_> = faults().iter().map(entry).collect();
                terminal::say_json(&format!("{:#}", json!({ "faults": faults })));
            }
            Self::Faults => {
                for fault in faults() {
                    let start = (fault.start_s > 0.0).then(|| format!("after {} s", fault.start_s));
                    let defaults: Vec<_> = size(fault).into_iter().chain(start).collect();
                    let defaults = if defaults.is_empty() {
                        String::new()
                    } else {
                        format!(" [{}]", defaults.join(", "))
                    };
                    terminal::say(&format!(
                        "{:23}{}{defaults}\n{:23}→ {}",
                        fault.name,
                        fault.effect,
                        "",
                        expectation(fault)
                    ));
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
