//! The names of a run's files, and how a file is put on the disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use twinbench_text::plain;

pub const RESULT: &str = "result.json";
pub const JOURNAL: &str = "journal.jsonl";
const LONGEST_NAME_BYTES: usize = 64;

/// A user's text as one harmless part of a path.
pub fn file_name(text: &str) -> String {
    let keep = |letter: char| {
        if letter.is_alphanumeric() || "-_.".contains(letter) { letter } else { '_' }
    };
    let name: String = text.chars().map(keep).collect();
    let name = name[..name.floor_char_boundary(LONGEST_NAME_BYTES)].trim_end_matches('.');
    if name.is_empty() || name.starts_with(['.', '-']) || (cfg!(windows) && is_a_device(name)) {
        format!("_{name}")
    } else {
        name.to_owned()
    }
}

/// Whether Windows takes it for a device, whatever extension follows. Elsewhere such a name is kept,
/// as stored runs have it.
fn is_a_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_uppercase();
    let number = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || number.is_some_and(|it| it.parse::<char>().is_ok_and(char::is_numeric))
}

/// Adds the path, and the mend, to an error.
pub fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    let path = plain(&path.display().to_string());
    let message =
        format!("cannot write {path}: {error}; check the folder's permissions and free space");
    io::Error::new(error.kind(), message)
}

/// The error for a part of a run's record that is no longer as the run left it.
pub fn tampered(path: &Path) -> io::Error {
    let path = plain(&path.display().to_string());
    io::Error::other(format!(
        "{path} was deleted, moved or changed during the run; put it back and resume, or start a new run"
    ))
}

/// Whether `found` describes the file that is `open`, as far as this system tells.
pub fn is_same_file(found: &fs::Metadata, open: &fs::File) -> bool {
    #[cfg(unix)]
    let identity = |file: &fs::Metadata| {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino())
    };
    #[cfg(not(unix))]
    let identity = |file: &fs::Metadata| file.is_dir();
    open.metadata().is_ok_and(|own| identity(&own) == identity(found))
}

/// Makes a new name outlast a power cut, where the system can.
pub fn sync_name(path: &Path) {
    let _ = path.parent().map(|parent| fs::File::open(parent)?.sync_all());
}

/// Writes a file whole or not at all, with the folders above it.
pub fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let draft = path.with_added_extension("part");
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = fs::File::create(&draft)?;
        file.write_all(content.as_ref())?;
        file.sync_data()?;
        fs::rename(&draft, path).map(|()| sync_name(path))
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .map_err(|error| cannot_write(path, &error))
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn no_text_names_another_folder() {
        let names = ["../../etc", "..", "", "feature/x y", "-rf", "größe\0"].map(file_name);
        assert_eq!(names, ["_.._.._etc", "_", "_", "feature_x_y", "_-rf", "größe_"]);
        assert_eq!(file_name(&"é".repeat(99)).len(), 64);
    }
}
