//! Loads a rig's twin, and the `twin` commands.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;
use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_results::{Diagnosis, Run};
use twinbench_twin::{Expected, Fault, Truth, faults};

use crate::failure::{Failure, Outcome};
use crate::hardware::{self, Target};
use crate::terminal;

pub const DEFAULT_SEED: u64 = 1;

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

/// A twin that is ready to start.
pub struct Loaded {
    pub document: Document,
    pub seed: u64,
    /// Each as `NAME@DEVICE`.
    pub faults: Vec<String>,
    pub truth: Truth,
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

/// The faults that a resumed twin still has. One that cut a step off counts as mended, as it must
/// be on hardware, and the run notes that.
pub fn mend_faults(run: &mut Run) -> Vec<String> {
    let mut left = Vec::new();
    for fault in &run.faults {
        let note = format!("`{fault}` was taken as mended when the run was resumed.");
        let cut_off = run.steps.iter().filter(|step| step.unfinished);
        let was_named = cut_off.flat_map(|step| &step.diagnoses).any(|it| names(it, fault));
        match (run.notes.contains(&note), was_named) {
            (true, _) => {}
            (false, true) => run.notes.push(note),
            (false, false) => left.push(fault.clone()),
        }
    }
    left
}

/// `fault` is written as `NAME@DEVICE`, perhaps with settings.
fn names(diagnosis: &Diagnosis, fault: &str) -> bool {
    let mut parts = fault.split(['@', ',']);
    let (name, device) = (parts.next(), parts.next());
    let known = faults().iter().find(|known| Some(known.name) == name);
    known.is_some_and(|it| matches!(it.expected, Expected::Named(code) if code == diagnosis.code))
        && (diagnosis.device.is_none() || diagnosis.device.as_deref() == device)
}

pub fn speed(text: &str) -> Result<f64, &'static str> {
    let times = text.trim().trim_end_matches(['x', '×']).parse().ok();
    times.filter(|times| (0.1..=1e6).contains(times)).ok_or("give a number from 0.1 up, such as 5")
}

pub fn default_path(rig: &Rig) -> PathBuf {
    rig.document.path().with_file_name("twin.toml")
}

/// The file that was given, or else the one beside the rig file.
pub fn read(given: Option<&std::path::Path>, rig: &Rig) -> Result<Document, Failure> {
    let path = given.map_or(default_path(rig), Into::into);
    if given.is_none() && !path.exists() {
        return Err(Failure::usage(format!(
            "there is no {}, which the twin needs; name its file with --twin",
            terminal::shown(&path)
        )));
    }
    Ok(Document::read(&path)?)
}

impl TwinChoice {
    pub fn load(&self, rig: &Rig) -> Result<Loaded, Failure> {
        self.load_from(read(self.file.as_deref(), rig)?, rig)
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
    pub fn run(self, as_json: bool) -> Outcome {
        match self {
            Self::Serve { rig, twin } => {
                let rig = Rig::parse(Document::read(&rig)?)?;
                return hardware::serve(twin.load(&rig)?.start());
            }
            Self::Fit(fit) => return fit.run(as_json),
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
