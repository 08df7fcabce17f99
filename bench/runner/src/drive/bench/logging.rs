//! What a procedure records besides rows of numbers.

use std::collections::BTreeMap;
use std::io;

use twinbench_analysis::Estimate;
use twinbench_records::file_name;
use twinbench_records::recording::Log;
use twinbench_results::{Observation, Step};

use super::{Bench, Halt};
use crate::assess::measurement_of;

/// Of one step's attachments, which wait in memory until it ends.
const MOST_ATTACHMENTS: usize = 100;
const MOST_ATTACHED_BYTES: usize = 64 << 20;

impl Bench<'_, '_> {
    /// Records a finding in words. One that is not as expected fails the step.
    pub fn observe(&mut self, observation: Observation) {
        self.log.observations.push(observation);
    }

    /// Records a value that was read or typed. `assess` finds it in the log's `readings`.
    pub fn note_reading(&mut self, (name, unit): (&str, &str), reading: &Estimate) {
        self.log.readings.push(measurement_of(name, unit, reading));
    }

    /// Keeps a file with the step, in place of any of that name. Returns whether there was room.
    #[must_use]
    pub fn attach(&mut self, name: &str, bytes: Vec<u8>) -> bool {
        let held: usize = self.attachments.values().map(Vec::len).sum();
        let has_room =
            self.attachments.len() < MOST_ATTACHMENTS && held + bytes.len() <= MOST_ATTACHED_BYTES;
        if has_room {
            self.attachments.insert(file_name(name), bytes);
        }
        has_room
    }

    /// Writes the attachments and, if it `is_wanted`, the log. Returns their checksums.
    pub(super) fn write_log(
        &mut self,
        is_wanted: bool,
        step: &mut Step,
    ) -> Result<BTreeMap<String, u32>, Halt> {
        let (log, attachments) =
            (std::mem::take(&mut self.log), std::mem::take(&mut self.attachments));
        let Some(folder) = self.host.folder else { return Ok(BTreeMap::new()) };
        let place = |(name, bytes)| (format!("{}/{name}", self.trace_names.attachments), bytes);
        let mut files = Vec::from_iter(attachments.into_iter().map(place));
        step.attachments.extend(files.iter().map(|(name, _)| name.clone()));
        if log != Log::default() {
            step.traces_discarded |= !is_wanted;
            if is_wanted {
                step.traces.push(self.trace_names.log.clone());
                files.push((self.trace_names.log.clone(), log.to_json()?.into()));
            }
        }
        if files.is_empty() {
            return Ok(BTreeMap::new());
        }
        let write = |(name, bytes): (String, Vec<u8>)| {
            folder.write_bytes(&name, &bytes).map(|sum| (name, sum))
        };
        Ok(self.meanwhile(|| files.into_iter().map(write).collect::<io::Result<_>>())??)
    }
}
