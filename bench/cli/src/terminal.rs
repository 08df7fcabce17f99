//! Output that survives a closed pipe, and drops its colours where they are not wanted.

use std::io::Write;
use std::path::Path;

use anstyle::AnsiColor;
use twinbench_results::Verdict;

/// A line on standard output.
pub fn say(text: &str) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

/// A line on standard error.
pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// JSON on standard output, byte for byte.
pub fn say_json(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// A path with its control characters escaped.
pub fn shown(path: &Path) -> String {
    let escape = |letter: char| {
        if letter.is_control() { letter.escape_default().to_string() } else { letter.into() }
    };
    path.display().to_string().chars().map(escape).collect()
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
