//! Loads a rig's twin, and the `twin` commands.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_twin::{Truth, fault_names};

use crate::failure::{Failure, Outcome};
use crate::hardware::{self, Target};
use crate::terminal;

pub const DEFAULT_SEED: u64 = 1;

#[derive(Subcommand)]
pub enum Twin {
    /// Play the twin in real time, as a device on a pseudo-terminal
    Serve {
        /// The rig file
        rig: PathBuf,
        #[command(flatten)]
        twin: TwinChoice,
    },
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
    /// Inject a fault; may be given again
    #[arg(long = "fault", value_name = "NAME[@DEVICE]")]
    faults: Vec<String>,
}

/// A twin that is ready to start.
pub struct Loaded {
    pub document: Document,
    pub seed: u64,
    /// Each as `NAME@DEVICE`.
    pub faults: Vec<String>,
    truth: Truth,
}

impl Loaded {
    pub fn new(
        document: Document,
        rig: &Rig,
        seed: Option<u64>,
        faults: &[String],
    ) -> Result<Self, Failure> {
        let mut truth = Truth::parse(&document, rig)?;
        let faults = faults.iter().map(|fault| truth.inject(fault)).collect::<Result<_, _>>();
        Ok(Self {
            document,
            seed: seed.unwrap_or(DEFAULT_SEED),
            faults: faults.map_err(Failure::usage)?,
            truth,
        })
    }

    pub fn start(&self) -> twinbench_twin::Twin {
        twinbench_twin::Twin::new(&self.truth, self.seed)
    }
}

pub fn speed(text: &str) -> Result<f64, &'static str> {
    let times = text.trim().trim_end_matches(['x', '×']).parse().ok();
    times.filter(|times| (0.1..=1e6).contains(times)).ok_or("give a number from 0.1 up, such as 5")
}

pub fn default_path(rig: &Rig) -> PathBuf {
    rig.document.path().with_file_name("twin.toml")
}

impl TwinChoice {
    pub fn load(&self, rig: &Rig) -> Result<Loaded, Failure> {
        let path = self.file.clone().unwrap_or(default_path(rig));
        if self.file.is_none() && !path.exists() {
            return Err(Failure::usage(format!(
                "there is no {}; name the twin file with --twin, or run on hardware with --on",
                terminal::shown(&path)
            )));
        }
        self.load_from(Document::read(&path)?, rig)
    }

    pub fn load_from(&self, document: Document, rig: &Rig) -> Result<Loaded, Failure> {
        Loaded::new(document, rig, self.seed, &self.faults)
    }

    /// On hardware a seed or a twin file does no harm, but a fault that is not injected would mislead.
    pub fn load_for(&self, on: &Target, rig: &Rig) -> Result<Option<Loaded>, Failure> {
        if let Target::Twin = on {
            return self.load(rig).map(Some);
        } else if self.faults.is_empty() {
            return Ok(None);
        }
        Err(Failure::usage(
            "--fault needs `--on twin`; for a twin behind a port, give it to `twin serve`",
        ))
    }
}

impl Twin {
    pub fn run(self, as_json: bool) -> Outcome {
        match self {
            Self::Serve { rig, twin } => {
                let rig = Rig::parse(Document::read(&rig)?)?;
                return hardware::serve(twin.load(&rig)?.start());
            }
            Self::Faults if as_json => {
                let faults: Vec<_> = fault_names()
                    .map(|(name, effect)| json!({ "name": name, "effect": effect }))
                    .collect();
                terminal::say_json(&format!("{:#}", json!({ "faults": faults })));
            }
            Self::Faults => fault_names()
                .for_each(|(name, effect)| terminal::say(&format!("{name:22}{effect}"))),
        }
        Ok(ExitCode::SUCCESS)
    }
}
