//! Output that survives a closed pipe, and drops its colours where they are not wanted.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::OnceLock;

use anstyle::AnsiColor;
use twinbench_results::Verdict;

use crate::failure::Failure;

/// The first reason why standard output could not be written.
static WRITE_ERROR: OnceLock<String> = OnceLock::new();

/// Notes how a write to standard output went.
pub fn remember(written: io::Result<()>) {
    // A reader that has gone away wants no more.
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        WRITE_ERROR.get_or_init(|| error.to_string());
    }
}

pub fn check_written() -> Result<(), Failure> {
    WRITE_ERROR.get().map_or(Ok(()), |error| {
        Err(Failure::bench(format!("cannot write to standard output: {error}")))
    })
}

/// A line on standard output.
pub fn say(text: &str) {
    remember(writeln!(anstream::stdout(), "{text}"));
}

/// A line on standard error.
pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// JSON on standard output, byte for byte.
pub fn say_json(text: &str) {
    remember(writeln!(io::stdout(), "{text}"));
}

/// A path with its control characters escaped.
pub fn shown(path: &Path) -> String {
    twinbench_results::safe(&path.display().to_string())
}

pub fn paint(verdict: Verdict, text: &str) -> String {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Yellow,
        Verdict::Error | Verdict::Aborted => AnsiColor::Magenta,
        Verdict::Skipped => AnsiColor::BrightBlack,
    };
    let style = colour.on_default().bold();
    format!("{style}{text}{style:#}")
}
