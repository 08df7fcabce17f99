//! Starts the program as a user would, in a folder of its own.
//!
//! A test makes a `Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test"))`.

pub mod cpu;
mod dice;
pub mod memory;
#[cfg(unix)]
pub mod process;
pub mod search;
pub mod study;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A serial number or a build that must stay text everywhere.
pub const AWKWARD: &str = "=1+1 <i>\"7\"</i> ../ü&";

/// An empty folder, and the program to run in it.
pub struct Desk {
    program: PathBuf,
    folder: TempDir,
}

/// What the program did.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit status.
    pub status: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Desk {
    /// `TWINBENCH_PROGRAM` may name another program, such as an installed one.
    pub fn new(program: &str) -> Self {
        let program = std::env::var_os("TWINBENCH_PROGRAM").unwrap_or(program.into()).into();
        Self { program, folder: tempfile::tempdir().unwrap() }
    }

    /// The same folder, with a built-in rig's three files in it.
    #[must_use]
    pub fn with_rig(self, name: &str) -> Self {
        let files = twinbench_fixtures::find(name).unwrap();
        self.write("rig.toml", files.rig)
            .write("twin.toml", files.twin)
            .write("suite.toml", files.suite);
        for (name, text) in files.companions {
            self.write(name, text);
        }
        self
    }

    /// The same folder, with the files of `examples/calibration-lab` in it.
    #[must_use]
    pub fn with_laboratory(self) -> Self {
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/calibration-lab");
        for entry in
            example.read_dir().unwrap().map(Result::unwrap).filter(|it| it.path().is_file())
        {
            fs::copy(entry.path(), self.path(entry.file_name())).unwrap();
        }
        self
    }

    /// A path in the folder.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Writes a file.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Reads a file.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces the first `old` in a file, which must hold it.
    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "{name} does not hold {old}");
        self.write(name, text.replacen(old, new, 1))
    }

    /// Replaces the suite with one of these steps.
    pub fn suite(&self, steps: &str) -> &Self {
        self.write("suite.toml", format!("format = 1\n{steps}"))
    }

    /// The program, ready to start in the folder with no terminal.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("TWINBENCH_BUILD", "local");
        command
    }

    /// Runs the program to its end.
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs it with `--json`, checks its exit status, and returns the result.
    #[track_caller]
    pub fn result(&self, arguments: &[&str], status: i32) -> Value {
        let outcome = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(outcome.status, status, "{}\n{}", outcome.stderr, outcome.stdout);
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    /// Runs it, expects status 2, and returns the message.
    #[track_caller]
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""), "{}", outcome.stderr);
        outcome.stderr
    }
}

/// A step's measurement, by name.
#[track_caller]
pub fn measurement<'a>(step: &'a Value, name: &str) -> &'a Value {
    let all = step["measurements"].as_array().unwrap();
    all.iter()
        .find(|measurement| measurement["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {step}"))
}

/// A measurement's value.
#[track_caller]
pub fn value(step: &Value, name: &str) -> f64 {
    let found = measurement(step, name);
    found["value"].as_f64().unwrap_or_else(|| panic!("{found}"))
}

/// Checks a measurement against what is expected, within a share of that.
#[track_caller]
pub fn assert_within(step: &Value, name: &str, expected: f64, share: f64) {
    assert_near(step, name, expected, share * expected.abs());
}

/// Checks a measurement against what is expected, within a margin.
#[track_caller]
pub fn assert_near(step: &Value, name: &str, expected: f64, margin: f64) {
    let found = value(step, name);
    assert!(
        (found - expected).abs() <= margin,
        "{name} of {} is {found}, not {expected} ± {margin}",
        step["name"]
    );
}

/// Checks that a measurement's interval holds the truth.
#[track_caller]
pub fn assert_covers(step: &Value, name: &str, truth: f64) {
    let found = measurement(step, name);
    let width = found["uncertainty"].as_f64().unwrap_or_else(|| panic!("{found}"));
    assert!((value(step, name) - truth).abs() <= width, "{truth} is outside {found}");
}
