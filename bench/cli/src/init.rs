//! `init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, shown};

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench init stand --rig gauge-stand")]
pub struct Init {
    /// The folder to write into; it is made if need be
    dir: PathBuf,
    /// The built-in rig to start from
    #[arg(long, value_name = "NAME", default_value = twinbench_fixtures::ALL[0].name, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(twinbench_fixtures::ALL.iter().map(|rig| rig.name)))]
    rig: String,
}

impl Init {
    pub fn run(self, as_json: bool) -> Outcome {
        let rig = twinbench_fixtures::find(&self.rig)
            .ok_or_else(|| Failure::usage("there is no such rig"))?;
        let files = [("rig.toml", rig.rig), ("twin.toml", rig.twin), ("suite.toml", rig.suite)];
        let files = files.map(|(name, text)| (self.dir.join(name), text));
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Failure::usage(format!(
                "{} is already there, and nothing was written; give another folder",
                shown(path)
            )));
        }
        for (path, text) in &files {
            fs::create_dir_all(&self.dir)
                .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
                .map_err(|error| {
                    Failure::usage(format!(
                        "cannot write {}: {error}; give another folder",
                        shown(path)
                    ))
                })?;
        }
        let paths = files.map(|(path, _)| shown(&path));
        if as_json {
            terminal::say_json(&format!("{:#}", json!({ "rig": rig.name, "files": paths })));
        } else {
            terminal::say(&format!(
                "Wrote {}.\nNext: twinbench run {}",
                paths.join(", "),
                paths[2]
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
