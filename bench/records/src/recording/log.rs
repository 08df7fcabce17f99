//! What a step records besides rows of numbers: answers, instruments' readings and a script's findings.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use twinbench_results::{FORMAT, Measurement, Observation, Step};

/// What a step recorded besides rows of numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Log {
    /// Answers, and the states of switches.
    pub observations: Vec<Observation>,
    /// Values as they were read or typed, each with its accuracy.
    pub readings: Vec<Measurement>,
    /// What each instrument called itself.
    pub instruments: BTreeMap<String, String>,
    /// Sentences for the report.
    pub notes: Vec<String>,
    /// Curves that a script handed back.
    pub curves: Vec<Curves>,
}

/// Columns of one length. The first runs along the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curves {
    pub name: String,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    pub name: String,
    #[serde(default)]
    pub unit: String,
    pub values: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format: u32,
    #[serde(flatten)]
    log: T,
}

impl Log {
    #[doc(hidden)]
    pub fn read(path: &Path) -> io::Result<Self> {
        let file: File<Self> = serde_json::from_slice(&std::fs::read(path)?)?;
        if file.format != FORMAT {
            return Err(io::Error::other(format!("it has format {}", file.format)));
        }
        Ok(file.log)
    }

    #[doc(hidden)]
    pub fn to_json(&self) -> io::Result<String> {
        Ok(serde_json::to_string(&File { format: FORMAT, log: self })? + "\n")
    }

    /// Puts in a step what needs no analysis.
    #[doc(hidden)]
    pub fn show_in(&self, step: &mut Step) {
        step.observations.splice(..0, self.observations.iter().cloned());
        step.instruments.extend(self.instruments.clone());
        step.notes.extend_from_slice(&self.notes);
    }
}
