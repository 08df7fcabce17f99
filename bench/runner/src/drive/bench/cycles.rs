//! Steps within a step, whose own records stay in memory.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use twinbench_protocol::{Command, Set};
use twinbench_records::recording::{Recorder, Trace, Traces};
use twinbench_results::Step;

use super::{Bench, Halt};

/// What a step within another has recorded.
pub struct Inside {
    pub outcome: Result<(), Halt>,
    pub traces: Traces,
    pub attachments: BTreeMap<String, Vec<u8>>,
}

impl Bench<'_, '_> {
    /// The step's events so far, with those that a resumed run has found sound.
    pub(crate) fn events_so_far(&self) -> &Trace {
        self.events.trace()
    }

    /// Runs `job` as a step of its own, which keeps one row of its samples in `rows_apart`.
    pub(crate) fn inside(
        &mut self,
        rows_apart: usize,
        job: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Inside {
        let thinned = Recorder::new(
            None,
            (Trace::thinned(rows_apart), Default::default()),
            Default::default(),
        );
        let samples = replace(&mut self.samples, thinned);
        let (events, log, attachments) =
            (take(&mut self.events), take(&mut self.log), take(&mut self.attachments));
        let sound_parts = take(&mut self.sound_parts);
        self.is_inside = true;

        let record =
            Command::Record { axes: (0..self.rig.axes.len()).collect(), gauges: Set::EMPTY };
        let outcome = self.command(record).and_then(|_| self.poll()).and_then(|()| job(self));
        let traces = self.take_traces();
        let mut counted = Step::default();
        self.gauges.drain(..).for_each(|gauge| gauge.count_into(self.wiring, &mut counted));
        for (what, times) in counted.counts {
            *self.tallied.entry(what).or_default() += times;
        }

        self.is_inside = false;
        self.sound_parts = sound_parts;
        self.last_point = None;
        self.load_unit = None;
        self.samples = samples;
        self.events = events;
        self.log = log;
        self.log.instruments.extend(traces.log.instruments.clone());
        Inside { outcome, traces, attachments: replace(&mut self.attachments, attachments) }
    }
}
