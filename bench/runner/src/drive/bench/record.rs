//! What is kept of each step: its traces, its counts, the journal, and the result so far.

use std::collections::BTreeMap;
use std::io;

use twinbench_link::Link;
use twinbench_protocol::{Answer, Command, Set};
use twinbench_results::{KeptTraces, Run, Step, Verdict};

use super::last_seconds::before_the_stop;
use super::{Bench, Halt};
use crate::drive::procedure::Procedure;
use twinbench_records::RunFolder;
use twinbench_records::recording::Begun;
use twinbench_records::recording::Recorder;
use twinbench_records::recording::{Entry, Journal};
use twinbench_records::recording::{Pace, Receipt, Seal};
use twinbench_records::recording::{TIME, Trace, TraceNames, Traces};

/// A resumed trace's time goes on this long after its last row.
const RESUME_GAP_S: f64 = 1.0;

/// Writing the result and looking at every file both take longer the more steps a run has. A twin
/// that nobody follows does so in only this many steps and the last, which keeps the cost linear.
const CHECKPOINTS_OF_A_TWIN: usize = 16;

/// What the folder is owed from one step to the next.
#[derive(Default)]
pub struct Upkeep {
    /// Whether this step writes the result before it begins, and looks after every earlier file.
    is_checkpoint: bool,
    /// Traces to delete once the result on the disk no longer needs them.
    discarded: Vec<String>,
}

/// A step's traces when it has ended, each with its name. Not all their rows are on the disk yet.
pub struct OpenTraces(Vec<(String, Recorder)>);

fn pace_of(link: &dyn Link) -> Pace {
    Pace { is_followed: link.is_real_time(), can_wait_for_disk: link.waits_for_host() }
}

/// Leaves the run in its folder as it would stand if the program died now.
fn keep_unfinished(
    folder: Option<&RunFolder>,
    run: &mut Run,
    discarded: &[String],
) -> io::Result<()> {
    run.conclude();
    run.verdict = Verdict::Aborted;
    run.unfinished = true;
    let Some(folder) = folder else { return Ok(()) };
    folder.write_result(run)?;
    discarded.iter().for_each(|name| folder.delete(name));
    run.checksums.keys().try_for_each(|name| folder.watch(name))
}

impl Bench<'_, '_> {
    /// Says which of how many steps comes next, counting from 0. On a live rig each is a checkpoint.
    pub(crate) fn come_to_step(&mut self, index: usize, steps: usize) {
        self.upkeep.is_checkpoint = self.session.link().is_real_time()
            || !self.configured
            || index * CHECKPOINTS_OF_A_TWIN % steps < CHECKPOINTS_OF_A_TWIN
            || index + 1 == steps;
    }

    /// Attempts count from 1.
    pub(crate) fn begin_step(
        &mut self,
        name: &str,
        procedure: &dyn Procedure,
        attempt: usize,
        mut begun: Begun,
        run: &mut Run,
    ) -> Result<(), Halt> {
        self.progress.expected_s = procedure.outline().duration_s;
        self.host.watcher.step_started(name, self.progress.expected_s);
        self.step_name = name.to_owned();
        self.answers.clone_from(&run.answers);
        self.trace_names = TraceNames::new(name, attempt);
        let times_s = begun.samples.0.column(TIME).iter();
        let earlier_us =
            (1e6 * times_s.fold(0.0, |last_s, time_s| (time_s + RESUME_GAP_S).max(last_s))) as i64;
        if begun.parts == 0 {
            begun.samples.0 = Trace::thinned(procedure.rows_judged_apart());
        }
        self.samples = self.recorder(&self.trace_names.samples, begun.samples);
        self.events = self.recorder(&self.trace_names.events, begun.events);
        if !self.session.link().is_real_time() {
            for recorder in [&mut self.samples, &mut self.events] {
                match run.kept_traces {
                    KeptTraces::Failed => recorder.hold_back(),
                    KeptTraces::None => recorder.hold_back_until_taken(),
                    _ => {}
                }
            }
        }
        self.part = 0;
        self.sound_parts = begun.parts;
        self.last_point = None;
        self.operator_s = 0.0;
        self.progress.shift_s = -earlier_us as f64 / 1e6;
        self.step_began_us = self.status().time_us.cast_signed();
        self.motion.select(&[]);
        let folder = self.host.folder;
        if self.upkeep.is_checkpoint {
            let discarded = self.upkeep.discarded.clone();
            if std::mem::replace(&mut self.configured, true) {
                self.meanwhile(|| keep_unfinished(folder, run, &discarded))??;
            } else {
                // Until it is configured, the controller may still hold an earlier run's fault.
                keep_unfinished(folder, run, &discarded)?;
                self.configure()?;
            }
            self.upkeep.discarded.clear();
        }
        self.step_began_us = self
            .command(Command::Poll)
            .map(|_| self.status().time_us.cast_signed() - earlier_us)?;
        self.command(Command::Record {
            axes: (0..self.rig.axes.len()).collect(),
            gauges: Set::EMPTY,
        })?;
        self.poll()?;
        self.wait_out_pause()
    }

    fn recorder(&self, name: &str, begun: (Trace, Seal)) -> Recorder {
        let path = self.host.folder.map(|folder| folder.path().join(name));
        Recorder::new(path, begun, pace_of(self.session.link()))
    }

    /// Hands the new rows to the disk, and reports if any part of the record has failed or gone.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.check_folder()?;
        self.samples.flush().and(self.events.flush())
    }

    fn check_folder(&mut self) -> io::Result<()> {
        self.check_files()?;
        self.journal.as_mut().map_or(Ok(()), Journal::check)
    }

    fn check_files(&self) -> io::Result<()> {
        let Some(folder) = self.host.folder else { return Ok(()) };
        if self.upkeep.is_checkpoint { folder.check() } else { folder.check_in_place() }
    }

    /// Adds to the journal, which is made when it is first needed.
    pub(super) fn note(&mut self, entry: &Entry) -> io::Result<Receipt> {
        let Some(folder) = self.host.folder else { return Ok(Receipt::ready(Seal::default())) };
        self.check_files()?;
        match &mut self.journal {
            Some(journal) => journal,
            none => {
                none.insert(Journal::open(&folder.journal_folder(), pace_of(self.session.link()))?)
            }
        }
        .add(entry)
    }

    /// Counts something that the step rode through.
    pub fn tally(&mut self, what: &'static str) {
        *self.tallied.entry(what.to_owned()).or_default() += 1;
    }

    /// Ends the recording. The rows are still written to the disk.
    pub(crate) fn take_traces(&mut self) -> Traces {
        self.part = 0;
        self.note_load(None);
        self.motion.select(&[]);
        let mut traces = Traces::new(self.samples.take_trace(), self.events.take_trace());
        traces.log = self.log.clone();
        traces
    }

    /// Stops the rig if it must, and notes the step's counts.
    pub(crate) fn end_step(&mut self, step: &mut Step, halt: Option<&Halt>) -> OpenTraces {
        step.rig_time_s = (self.now_s() * 1e3).round() / 1e3;
        let mut last = self.recorder(&self.trace_names.last, Default::default());
        match halt {
            // A move that was under way must not go on unwatched.
            Some(Halt::Device(_)) => self.make_safe(),
            Some(_) => {
                self.stop();
                self.motion.replay(self.step_began_us, &mut last);
                step.figures.extend(before_the_stop(self.rig, &last.take_trace()));
            }
            None => step.left_on = self.left_on(),
        }
        self.log.show_in(step);
        self.gauges.drain(..).for_each(|gauge| gauge.count_into(self.wiring, step));
        self.load_unit = None;
        self.count_into(step);
        self.motion.select(&[]);
        let TraceNames { samples, events, last: last_name, .. } = &self.trace_names;
        let mut files = vec![
            (samples.clone(), std::mem::take(&mut self.samples)),
            (events.clone(), std::mem::take(&mut self.events)),
            (last_name.clone(), last),
        ];
        step.traces_discarded = files.iter().any(|(_, recorder)| recorder.has_lost_rows());
        files.retain(|(_, recorder)| recorder.has_file());
        OpenTraces(files)
    }

    /// Puts the step's traces on the disk, names them in it, and returns their checksums. Unless
    /// they `are_wanted`, those that are only in memory are dropped.
    pub(crate) fn close_traces(
        &mut self,
        OpenTraces(mut files): OpenTraces,
        are_wanted: bool,
        step: &mut Step,
    ) -> Result<BTreeMap<String, u32>, Halt> {
        let count = files.len();
        files.retain(|(_, recorder)| are_wanted || !recorder.is_only_in_memory());
        step.traces_discarded |= files.len() < count;
        step.traces.extend(files.iter().map(|(name, _)| name.clone()));
        let close = |(name, mut recorder): (String, Recorder)| Ok((name, recorder.close()?.crc));
        let closed: Vec<io::Result<_>> =
            self.meanwhile(|| files.into_iter().map(close).collect())?;
        self.check_folder()?;
        let mut checksums: BTreeMap<_, _> = closed.into_iter().collect::<Result<_, _>>()?;
        checksums.extend(self.write_log(are_wanted, step)?);
        if let Some(folder) = self.host.folder {
            checksums.keys().try_for_each(|name| folder.watch(name))?;
        }
        Ok(checksums)
    }

    /// Takes a finished step's traces off the record. The files outlast the next write of the
    /// result, since until then a resumed run would go on from them.
    pub(crate) fn discard_traces(
        &mut self,
        step: &mut Step,
        checksums: &mut BTreeMap<String, u32>,
    ) {
        for name in std::mem::take(&mut step.traces) {
            checksums.remove(&name);
            self.upkeep.discarded.push(name);
            step.traces_discarded = true;
        }
    }

    pub(crate) fn announce(&mut self, step: &Step) {
        self.host.watcher.step_ended(step);
    }

    /// Turns the outputs off, and notes how the controller and the link behaved.
    pub(crate) fn finish(mut self, run: &mut Run) {
        self.stop();
        // The last step that ran stands for the run's end, and a supply that is left on is no pass.
        let last = run.steps.iter_mut().rfind(|step| step.verdict != Verdict::Skipped);
        if let Some(step) = last.filter(|_| !self.instruments.alarms.is_empty()) {
            step.diagnoses.append(&mut self.instruments.alarms);
            step.verdict = step.verdict.max(Verdict::Error);
        }
        run.notes.extend(self.session.link().notes());
        let version = self.session.identity().version.map(|part| part.to_string()).join(".");
        if version != env!("CARGO_PKG_VERSION") {
            run.notes.push(format!(
                "The controller is version {version}; `twinbench flash` updates it."
            ));
        }
        // If the disk fails here, it fails for the reports too, and they say so.
        let _ = self.journal.map(Journal::close);
        let _ = keep_unfinished(self.host.folder, run, &self.upkeep.discarded);
    }

    fn count_into(&mut self, step: &mut Step) {
        let (link_before, before) = self.counted;
        let health = match self.session.command(Command::Health) {
            Ok(Answer::Health(health)) => health,
            _ => before,
        };
        let link = self.session.counts();
        step.count("lost_samples", link.lost_samples - link_before.lost_samples);
        step.count("repeated_requests", link.repeated_requests - link_before.repeated_requests);
        step.count(
            "switch_glitches",
            health.switch_glitches.saturating_sub(before.switch_glitches).into(),
        );
        step.count(
            "counter_wraps",
            health.counter_wraps.saturating_sub(before.counter_wraps).into(),
        );
        step.count("supply_sags", std::mem::take(&mut self.motion.sags));
        std::mem::take(&mut self.tallied).iter().for_each(|(what, times)| step.count(what, *times));
        self.counted = (link, health);
    }
}
