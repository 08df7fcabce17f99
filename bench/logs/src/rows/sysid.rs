//! The JSON of SysId's earlier releases: four tests, each a list of rows.

use std::io::Read;

use serde::Deserialize;

use super::lines::Text;
use super::records::{PART, Record, Records, head};
use crate::error::{Error, ErrorKind};

const SIGNALS: [&str; 3] = ["voltage", "position", "velocity"];
/// A drivetrain's row has the time, each signal of the left and the right side, and then the gyro.
const DRIVETRAIN_WIDTH: usize = 9;

type Test = Vec<Vec<f64>>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Tests {
    slow_forward: Test,
    slow_backward: Test,
    fast_forward: Test,
    fast_backward: Test,
    units: String,
    /// Positions and velocities are stored in rotations.
    #[serde(rename = "unitsPerRotation")]
    units_per_rotation: f64,
}

/// `None` for a file that is not SysId's.
pub fn read(text: &Text) -> Result<Option<Records>, Error> {
    let mut start = Vec::new();
    let decoded = text.encoding.reader(text.source.bytes()?);
    decoded.take(4096).read_to_end(&mut start).map_err(Error::io)?;
    let start = twinbench_text::decode_line(&start);
    let has_test = ["\"fast-", "\"slow-"].iter().any(|key| start.contains(key));
    if !has_test || !crate::cells::row::trim(&start).starts_with('{') {
        return Ok(None);
    }
    let mut json = Vec::new();
    text.encoding.reader(&text.source.whole()?[..]).read_to_end(&mut json).map_err(Error::io)?;
    let json = twinbench_text::decode_line(&json);
    let tests: Tests = serde_json::from_str(crate::cells::row::trim(&json)).map_err(|error| {
        let error = twinbench_text::printable(&error.to_string(), 120);
        Error::new(
            ErrorKind::BadRow,
            format!("is not SysId's JSON as that writes it ({error}); save it again"),
        )
    })?;
    let all =
        [&tests.slow_forward, &tests.slow_backward, &tests.fast_forward, &tests.fast_backward];
    let is_drivetrain = all.iter().any(|test| test.iter().any(|row| row.len() == DRIVETRAIN_WIDTH));
    let sides: &[&str] = if is_drivetrain { &[" left", " right"] } else { &[""] };

    let units = ["volts".to_owned(), tests.units.clone(), format!("{} per second", tests.units)];
    let mut heads = vec![PART.to_owned()];
    for (signal, unit) in SIGNALS.iter().zip(&units) {
        heads.extend(sides.iter().map(|side| head(&format!("{signal}{side}"), unit)));
    }
    let mut records = Vec::new();
    for (part, test) in (1_u8..).zip(all) {
        for (&time_s, values) in test.iter().filter_map(|row| row.split_first()) {
            records.push(Record { time_s, column: 0, value: part.into() });
            records.extend((1..heads.len()).zip(values).map(|(column, value)| {
                let factor = if column > sides.len() { tests.units_per_rotation } else { 1.0 };
                Record { time_s, column, value: value * factor }
            }));
        }
    }
    Ok(Some(Records { heads, records }))
}
