//! The token that the station made, kept so that a restart logs no tablet out.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use twinbench_results::FORMAT;

use crate::failure::Failure;
use crate::terminal::{self, shown};

/// Not among the results, which get archived and passed on.
fn path() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".twinbench").join("station-token.json"))
}

pub fn kept() -> Result<Option<String>, Failure> {
    let Some(path) = path() else { return Ok(None) };
    let token = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        text => text.ok().and_then(|text| serde_json::from_str::<Value>(&text).ok()),
    };
    let token = token.and_then(|it| Some(it["token"].as_str()?.to_owned()));
    token.map(Some).ok_or_else(|| {
        Failure::usage(format!("cannot read {}; delete it, and a new token is made", shown(&path)))
    })
}

fn write(path: &Path, token: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    file.write_all(format!("{:#}\n", json!({ "format": FORMAT, "token": token })).as_bytes())?;
    file.sync_all()
}

pub fn keep(token: &str) {
    let written = path().ok_or(ErrorKind::NotFound.into()).and_then(|path| write(&path, token));
    if let Err(error) = written {
        terminal::note(&format!(
            "warning: cannot keep the token in the home folder ({error}), so a restart makes another; give --token"
        ));
    }
}
