//! WPILib's binary data log. Its numbers become columns, and if SysId wrote it, only SysId's do.

use std::collections::HashMap;

use super::records::{PART, Record, Records, head};
use crate::error::{Error, ErrorKind};
use crate::limits;

const VERSION: u64 = 0x0100;
const TEST_STATE: &str = "sysid-test-state";
const SYSID_SIGNALS: [&str; 3] = ["voltage-", "position-", "velocity-"];

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    fn number(&mut self, width: u8) -> Option<u64> {
        let bytes = self.take(width.into())?.iter().rev();
        Some(bytes.fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = self.number(4)?;
        str::from_utf8(self.take(length)?).ok()
    }

    /// Its entry, its time in µs and its content. A robot that loses power cuts the last one off.
    fn record(&mut self) -> Option<(u64, u64, &'a [u8])> {
        let widths = self.number(1)? as u8;
        let (entry, size) = (self.number((widths & 3) + 1)?, self.number((widths >> 2 & 3) + 1)?);
        Some((entry, self.number((widths >> 4 & 7) + 1)?, self.take(size)?))
    }

    /// The number, name, type and metadata of the entry that a control record starts.
    fn started(mut self) -> Option<(u64, [&'a str; 3])> {
        self.number(1).filter(|kind| *kind == 0)?;
        Some((self.number(4)?, [self.text()?, self.text()?, self.text()?]))
    }
}

fn value(kind: &str, content: &[u8]) -> Option<f64> {
    match kind {
        "double" => Some(f64::from_le_bytes(content.try_into().ok()?)),
        "float" => Some(f32::from_le_bytes(content.try_into().ok()?).into()),
        "int64" => Some(i64::from_le_bytes(content.try_into().ok()?) as f64),
        _ => None,
    }
}

pub fn read(file: &[u8]) -> Result<Records, Error> {
    let mut bytes = Bytes(file);
    if bytes.take(6).and(bytes.number(2)) != Some(VERSION) || bytes.text().is_none() {
        let message = "is not a WPILib log of version 1.0; export it as CSV";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let records = || {
        let mut rest = Bytes(bytes.0);
        std::iter::from_fn(move || rest.record())
    };
    let starts = records().filter(|it| it.0 == 0).filter_map(|it| Bytes(it.2).started());
    let names = Vec::from_iter(starts.map(|(_, [name, ..])| name));
    let is_signal = |name: &str| SYSID_SIGNALS.iter().any(|start| name.starts_with(start));
    let has_tests = names.iter().any(|name| name.contains(TEST_STATE));
    let has_signals = has_tests && names.iter().any(|name| is_signal(name));

    let mut heads = Vec::from_iter(has_tests.then(|| PART.to_owned()));
    let (mut entries, mut columns) = (HashMap::<u64, [&str; 3]>::new(), HashMap::new());
    let (mut found, mut states) = (Vec::new(), Vec::new());
    for (entry, time_us, content) in records() {
        let time_s = time_us as f64 / 1e6;
        match entries.get(&entry).copied() {
            _ if entry == 0 => entries.extend(Bytes(content).started()),
            Some([name, "string", _]) if name.contains(TEST_STATE) => {
                states.push((time_s, content))
            }
            Some([name, kind, unit]) if is_signal(name) || !has_signals => {
                let Some(value) = value(kind, content) else { continue };
                let column = *columns.entry(name).or_insert_with(|| {
                    heads.push(head(name, unit));
                    heads.len() - 1
                });
                found.push(Record { time_s, column, value });
            }
            _ => {}
        }
    }
    if heads.len() >= limits::COLUMNS {
        return Err(Error::new(ErrorKind::TooLarge, "has too many entries; export some as CSV"));
    }
    states.sort_by(|a, b| a.0.total_cmp(&b.0));
    states.dedup_by_key(|(_, state)| *state);
    for (part, (time_s, state)) in (1_u32..).zip(states) {
        let value = if state == b"none" { f64::NAN } else { part.into() };
        found.push(Record { time_s, column: 0, value });
    }
    found.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
    Ok(Records { heads, records: found })
}
