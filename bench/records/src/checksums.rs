//! Tells whether a run's inputs and samples are still as it left them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use twinbench_results::Run;

use crate::Error;

fn checksum(path: &Path) -> io::Result<u32> {
    let (mut file, mut sum) = (BufReader::new(File::open(path)?), crc32fast::Hasher::new());
    loop {
        let bytes = file.fill_buf()?;
        if bytes.is_empty() {
            return Ok(sum.finalize());
        }
        sum.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
}

/// The CRC-32 of each file under a folder, by its path from there.
pub fn checksums(folder: &Path) -> io::Result<BTreeMap<String, u32>> {
    let mut sums = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            let inner = checksums(&entry.path())?.into_iter();
            sums.extend(inner.map(|(path, sum)| (format!("{name}/{path}"), sum)));
        } else {
            sums.insert(name, checksum(&entry.path())?);
        }
    }
    Ok(sums)
}

/// Refuses a run whose files have changed or gone. It finds accidents, not forgeries.
pub fn check_unchanged(folder: &Path, run: &Run) -> Result<(), Error> {
    let found = checksums(folder).map_err(|error| Error::new(folder, error, "check its files"))?;
    let mend = "restore it; new limits go in a suite file outside the run's folder";
    run.checksums.iter().try_for_each(|(name, sum)| match found.get(name) {
        Some(own) if own == sum => Ok(()),
        Some(_) => Err(Error::new(&folder.join(name), "it has changed since the run", mend)),
        None => Err(Error::new(&folder.join(name), "it is missing", "restore it")),
    })
}
