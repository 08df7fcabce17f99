//! Loads a rig's twin.

use std::path::PathBuf;

use twinbench_files::rig::Rig;
use twinbench_files::{Document, FileError};
use twinbench_twin::{Truth, Twin};

use crate::Error;

/// Seeds a twin's noise, unless another seed is given.
pub const DEFAULT_SEED: u64 = 1;

/// Which twin stands in for a rig.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TwinChoice {
    /// By default `twin.toml`, beside the rig file.
    pub file: Option<PathBuf>,
    /// Seeds the noise, and never changes the truth.
    pub seed: Option<u64>,
    /// Each as `NAME[@DEVICE][,size=SIZE][,start=TIME]`.
    pub faults: Vec<String>,
}

impl TwinChoice {
    /// What the twin is really like, with its faults.
    pub fn truth(&self, rig: &Rig) -> Result<Truth, Error> {
        Ok(self.load(rig, None)?.truth)
    }

    /// The twin, just switched on.
    pub fn start(&self, rig: &Rig) -> Result<Twin, Error> {
        Ok(self.load(rig, None)?.start())
    }

    /// The file that was named, or else the job's `own` twin, or else the file beside the rig file.
    pub(crate) fn load(&self, rig: &Rig, own: Option<LoadedTwin>) -> Result<LoadedTwin, Error> {
        let beside = default_path(rig);
        let healthy = match (&self.file, own) {
            (Some(file), _) => LoadedTwin::parse(Document::read(file)?, rig)?,
            (None, Some(own)) => own,
            (None, None) if beside.exists() => LoadedTwin::parse(Document::read(&beside)?, rig)?,
            (None, None) => return Err(Error::NoTwinFile(beside)),
        };
        healthy.with(self.seed, &self.faults)
    }
}

pub fn default_path(rig: &Rig) -> PathBuf {
    rig.document.path().with_file_name("twin.toml")
}

/// A twin that is ready to start.
#[derive(Clone)]
pub struct LoadedTwin {
    /// A twin that was made in code has none.
    pub document: Option<Document>,
    pub truth: Truth,
    pub seed: u64,
    /// Those that the job injected, each as `NAME@DEVICE`.
    pub faults: Vec<String>,
}

impl LoadedTwin {
    pub fn new(truth: Truth) -> Self {
        Self { document: None, truth, seed: DEFAULT_SEED, faults: Vec::new() }
    }

    pub fn parse(document: Document, rig: &Rig) -> Result<Self, FileError> {
        let truth = Truth::parse(&document, rig)?;
        Ok(Self { document: Some(document), ..Self::new(truth) })
    }

    pub fn with(mut self, seed: Option<u64>, faults: &[String]) -> Result<Self, Error> {
        self.seed = seed.unwrap_or(DEFAULT_SEED);
        for fault in faults {
            self.faults.push(self.truth.inject(fault).map_err(Error::BadFault)?);
        }
        Ok(self)
    }

    pub fn start(&self) -> Twin {
        Twin::new(&self.truth, self.seed)
    }

    /// A note for each injected fault that a run of this length never met.
    pub fn late_faults(&self, rig_time_s: f64) -> Vec<String> {
        let starts_s = self.truth.fault_starts_s();
        // A twin that was made in code may have come with faults of its own.
        let own_starts_s = &starts_s[starts_s.len().saturating_sub(self.faults.len())..];
        let faults = self.faults.iter().zip(own_starts_s);
        // A fault of the link stops the clock just short of its start.
        let late = faults.filter(|(_, start_s)| **start_s > rig_time_s + 0.1);
        late.map(|(fault, _)| format!("The run ended before `{fault}` could strike.")).collect()
    }
}
