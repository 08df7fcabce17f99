//! Why a command ended without a result.

use std::fmt::Display;
use std::process::ExitCode;

use twinbench_files::FileError;
use twinbench_job::Error;

use crate::terminal;

pub type Outcome = Result<ExitCode, Failure>;

pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// Bad usage or a bad file.
    pub fn usage(message: impl Display) -> Self {
        Self { status: 2, message: format!("error: {message}") }
    }

    /// The bench could not do its work.
    pub fn bench(message: impl Display) -> Self {
        Self { status: 3, message: format!("error: {message}") }
    }

    pub fn report(self) -> ExitCode {
        terminal::note(&self.message);
        ExitCode::from(self.status)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self { status: 2, message: error.to_string() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::File(error) => error.into(),
            error if error.is_bench_trouble() => Self::bench(error),
            error => Self::usage(error),
        }
    }
}
