//! Points that take hands: each is made safe on the disk before the next is asked for.

use super::{Bench, Halt};
use twinbench_records::recording::Receipt;
use twinbench_records::recording::{Entry, Reached};

/// How a part is come to.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Approach {
    /// From the one before it.
    InOrder,
    /// From the one after it, at the operator's wish.
    Redone,
    /// From a rig that may have been switched off.
    Resumed,
}

/// What a part has measured.
#[non_exhaustive]
pub enum Taken {
    /// Nothing that is judged as a point, such as a preload.
    Passing,
    /// A point, by its name.
    Point(String),
    /// A trial, by its name. To redo one would hide its failure.
    Trial(String),
}

impl Bench<'_, '_> {
    /// Calls `take` for each part from 0 to `count`, or for those that an earlier run of the step
    /// left. Each is safe on the disk before the next begins, so a step that was cut off resumes there.
    pub fn take_parts(
        &mut self,
        count: usize,
        mut take: impl FnMut(&mut Self, usize, Approach) -> Result<Taken, Halt>,
    ) -> Result<(), Halt> {
        let mut next = self.sound_parts;
        let mut approach = if next > 0 { Approach::Resumed } else { Approach::InOrder };
        let mut progress_s = vec![0.0; count];
        let (is_resumed, part_s) = (next > 0, self.progress.expected_s / count as f64);
        if is_resumed {
            self.resume_progress(part_s * next as f64);
        }
        while next < count {
            self.wait_out_pause()?;
            progress_s[next] = self.now_s() - self.operator_s;
            let taken = take(self, next, approach);
            if let (Err(Halt::Redo), Some((part, _))) = (&taken, &self.last_point) {
                (next, approach, self.last_point) = (*part, Approach::Redone, None);
                // The progress goes back with the point.
                self.operator_s = self.now_s() - progress_s[next];
                self.tally("redone_points");
                self.keep_parts(next)?;
                continue;
            }
            let taken = taken?;
            self.keep_parts(next + 1)?;
            if let Taken::Point(name) | Taken::Trial(name) = &taken {
                self.host.watcher.point_kept(name);
            }
            if let Taken::Point(name) = taken {
                self.last_point = Some((next, name));
            }
            (next, approach) = (next + 1, Approach::InOrder);
            if is_resumed {
                self.set_progress(part_s * next as f64);
            }
        }
        self.last_point = None;
        Ok(())
    }

    /// The journal names only what the traces already hold.
    pub(crate) fn keep_parts(&mut self, parts: usize) -> Result<(), Halt> {
        if self.host.folder.is_none() || self.is_inside {
            return Ok(());
        }
        let receipts = [self.samples.seal()?, self.events.seal()?];
        let [samples, events] = self.meanwhile(|| receipts.map(Receipt::wait))?;
        let trace = self.trace_names.samples.clone();
        let noted =
            self.note(&Entry::Point(Reached { trace, parts, samples: samples?, events: events? }))?;
        Ok(self.meanwhile(|| noted.wait())?.map(drop)?)
    }
}
