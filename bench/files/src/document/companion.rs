//! The files that a suite or a rig file names: scripts, pictures and instruments' models.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use twinbench_text::plain;

use super::Document;
use crate::{FileError, Spanned};

/// A photograph from a phone takes about 5 MB.
const MOST_BYTES: u64 = 16 << 20;

/// Where a document's companions are.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// Beside it.
    Own,
    /// In the program, each with its name.
    BuiltIn(&'static [(&'static str, &'static str)]),
    /// In the run's folder in which the document was kept.
    Kept,
}

/// A file that a document names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Companion {
    /// As the document writes it.
    pub name: String,
    /// Where it was read, unless it is built in.
    pub path: Option<PathBuf>,
    /// All of it.
    pub bytes: Arc<[u8]>,
}

/// No two names share a place, and none leads out of the folder.
fn kept_name(name: &str) -> String {
    let escape = |byte: u8| {
        let is_plain = byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if is_plain { char::from(byte).to_string() } else { format!("+{byte:02X}") }
    };
    format!("files/{}", name.bytes().map(escape).collect::<String>())
}

impl Companion {
    /// Where a run's folder keeps it.
    pub fn kept_name(&self) -> String {
        kept_name(&self.name)
    }
}

impl Document {
    /// The same, for a document that is built into a program along with these files.
    #[must_use]
    pub fn with_companions(self, files: &'static [(&'static str, &'static str)]) -> Self {
        Self { origin: Origin::BuiltIn(files), ..self }
    }

    /// The same, for the copy in a run's folder. Whoever sent that may have put any code in it.
    #[must_use]
    pub fn kept_in_a_run(self) -> Self {
        Self { origin: Origin::Kept, ..self }
    }

    /// Whether it is such a copy.
    pub fn is_kept_in_a_run(&self) -> bool {
        matches!(self.origin, Origin::Kept)
    }

    /// Reads a file that it names, by its path from the document's folder.
    pub fn companion(&self, given: &Spanned<String>) -> Result<Companion, FileError> {
        // A suite written on Windows must find its files elsewhere too.
        let name = given.get_ref().trim().replace('\\', "/");
        let folder = self.path.with_file_name("");
        let (path, bytes) = match self.origin {
            Origin::BuiltIn(files) => {
                let found = files.iter().find(|(own, _)| *own == name);
                (
                    None,
                    found
                        .map(|(_, text)| text.as_bytes().to_vec())
                        .ok_or(io::ErrorKind::NotFound.into()),
                )
            }
            Origin::Own | Origin::Kept => {
                let path = folder.join(if self.is_kept_in_a_run() {
                    kept_name(&name)
                } else {
                    name.clone()
                });
                let bytes = read(&path);
                (Some(path), bytes)
            }
        };
        let bytes = bytes.map_err(|error| {
            let message = format!("cannot read `{}`: {error}", plain(&name));
            self.error(given.span(), &message, "give its path from this file's folder")
        })?;
        Ok(Companion { name, path, bytes: bytes.into() })
    }
}

fn read(path: &std::path::Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is no plain file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        Err(io::Error::other("it is over 16 MB"))
    } else {
        Ok(bytes)
    }
}
