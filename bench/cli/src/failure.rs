//! Why a command ended without a result.

use std::fmt::Display;
use std::process::ExitCode;

use twinbench_files::FileError;
use twinbench_link::LinkError;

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

    /// The message, for somewhere other than the terminal.
    pub fn into_reason(self) -> String {
        self.message.trim_start_matches("error: ").to_owned()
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

impl From<LinkError> for Failure {
    fn from(error: LinkError) -> Self {
        Self::bench(error)
    }
}
