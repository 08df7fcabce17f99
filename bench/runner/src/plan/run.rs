//! Takes a rig through a suite's steps.

use std::collections::BTreeMap;

use twinbench_files::rig::Gauge;
use twinbench_files::{FileError, plain};
use twinbench_link::{LinkError, Session};
use twinbench_results::{KeptTraces, LeftOn, Run, Step, Verdict};

use crate::drive::bench::{Bench, Halt};
use crate::drive::diagnose;
use crate::drive::host::Host;
use crate::drive::procedure::Context;
use crate::drive::stops::Stop;
use crate::plan::calibrations::Calibrations;
use crate::plan::corrections::{self, Corrections};
use crate::plan::flow;
use crate::plan::recover::Recovered;
use crate::plan::suite::PlannedStep;
use crate::plan::suite::Suite;
use twinbench_records::recording::Begun;

/// What earlier runs and steps have found out about the rig's sensors.
struct Book {
    calibrations: Calibrations,
    corrections: Corrections,
    /// A twin that runs as fast as it can does so at the moment of its start.
    stands_still_at: Option<String>,
}

impl Book {
    fn now(&self) -> String {
        self.stands_still_at.clone().unwrap_or_else(|| format!("{:.0}", jiff::Timestamp::now()))
    }
}

/// How an attempt at a step ended.
struct Ending {
    stops_the_rig: bool,
    /// Of its traces.
    checksums: BTreeMap<String, u32>,
}

/// Whether a finished step's traces must stay for now. A calibration's stay until its whole run is
/// finished, because a resumed run draws the certificate from them.
fn needs_traces(step: &Step, kept: KeptTraces) -> bool {
    kept.keeps(step.verdict) || step.calibration.is_some()
}

impl Suite {
    /// Runs every step, and adds them to `run`. The outputs are off when it returns.
    ///
    /// The only error is a rig file without sound wiring for this controller.
    pub fn run(
        &self,
        session: &mut Session,
        host: &mut Host<'_>,
        run: &mut Run,
    ) -> Result<(), FileError> {
        self.rig.wiring(session.identity().home)?;
        let waiting = |planned| {
            let mut step = self.blank_step(planned);
            step.unfinished = true;
            step
        };
        run.steps.extend(self.steps.iter().map(waiting));
        for gauge in self.gauges() {
            let own = gauge.serial.clone().filter(|_| !run.serials.contains_key(&gauge.name));
            run.serials.extend(own.map(|serial| (gauge.name.clone(), serial)));
        }
        let stands_still_at = (!session.link().is_real_time()).then(|| run.started.clone());
        self.take_steps(Recovered::default(), stands_still_at, session, host, run)
    }

    /// The gauges that its steps read, in the rig's order.
    pub fn gauges(&self) -> Vec<&Gauge> {
        let read = Vec::from_iter(self.steps.iter().flat_map(|step| step.outline().gauges));
        let gauges = self.rig.gauges.iter().enumerate();
        gauges.filter_map(|(index, gauge)| read.contains(&index).then_some(gauge)).collect()
    }

    /// Runs the unfinished steps of a run that [`Suite::recover`] has made ready.
    pub fn resume(
        &self,
        recovered: Recovered,
        session: &mut Session,
        host: &mut Host<'_>,
        run: &mut Run,
    ) -> Result<(), FileError> {
        self.take_steps(recovered, None, session, host, run)
    }

    fn take_steps(
        &self,
        mut recovered: Recovered,
        stands_still_at: Option<String>,
        session: &mut Session,
        host: &mut Host<'_>,
        run: &mut Run,
    ) -> Result<(), FileError> {
        let identity = session.identity();
        let wiring = self.rig.wiring(identity.home)?;
        run.simulated |= identity.simulated;
        run.home = Some(identity.home.name().to_owned());
        run.decision_rule = self.rule;
        let first = run.steps.len().saturating_sub(self.steps.len());
        // A twin's calibrations last for this run, and a real sensor's never meet a twin.
        let store = host.store.clone().filter(|_| !identity.simulated);
        let mut book = Book {
            calibrations: Calibrations::new(store.clone(), &run.steps[first..]),
            corrections: Corrections::new(store, &self.rig, wiring, &run.steps[first..]),
            stands_still_at,
        };
        let mut bench = Bench::new(&self.rig, wiring, session, host);
        // Once the rig is stopped: whether the step that stopped it can be resumed.
        let mut stopped = None;
        for (planned, index) in self.steps.iter().zip(first..run.steps.len()) {
            if !run.steps[index].unfinished {
                continue;
            }
            let stop = stopped.map(|resumable| {
                ("Not run, because an earlier step stopped the rig.".to_owned(), resumable)
            });
            let script = (!self.starts_scripts && planned.outline().runs_script).then(|| {
                (
                    "Not run, because only `run`, `resume`, `coverage` and the station start scripts."
                        .to_owned(),
                    false,
                )
            });
            if let Some((note, resumable)) =
                stop.or(script).or_else(|| planned.flow.obstacle(&run.steps[first..index]))
            {
                let step = &mut run.steps[index];
                step.notes = vec![note];
                // One that was begun earlier still has its points to go on from.
                step.unfinished = resumable || step.verdict != Verdict::Skipped;
                continue;
            }
            bench.come_to_step(index - first, self.steps.len());
            let mut attempts = std::mem::take(&mut run.steps[index].attempts);
            let last_sound = run.steps[first..index].iter().rfind(|step| step.has_measured());
            let left_on = last_sound.map(|step| step.left_on.clone()).unwrap_or_default();
            loop {
                let mut step = self.blank_step(planned);
                step.attempts = attempts;
                // What the folder shows if the program dies in this attempt.
                run.steps[index] = step.clone();
                (run.steps[index].verdict, run.steps[index].unfinished) = (Verdict::Aborted, true);
                let begun = recovered.steps.remove(&planned.name).unwrap_or_default();
                let ending = self.run_step(
                    planned,
                    (begun, &left_on),
                    &mut bench,
                    &mut book,
                    run,
                    &mut step,
                );
                self.excuse_if_uncalibrated(planned, &run.steps[first..index], &mut step);
                bench.announce(&step);
                stopped = ending.stops_the_rig.then_some(step.unfinished);
                attempts = std::mem::take(&mut step.attempts);
                let is_retried = attempts.len() < planned.flow.retries as usize
                    && !ending.stops_the_rig
                    && step.verdict > Verdict::Pass
                    && step.diagnoses.iter().all(|it| !Stop::NeedsOperator.is(it));
                step.unfinished &= !is_retried;
                if !step.unfinished {
                    run.checksums.extend(ending.checksums);
                    if !needs_traces(&step, run.kept_traces) {
                        bench.discard_traces(&mut step, &mut run.checksums);
                    }
                }
                if !is_retried {
                    flow::record_attempts(&mut step, attempts);
                    run.steps[index] = step;
                    break;
                }
                attempts.push(step);
            }
        }
        if run.steps.iter().all(|step| !step.unfinished) {
            for step in run.steps.iter_mut().filter(|step| !run.kept_traces.keeps(step.verdict)) {
                bench.discard_traces(step, &mut run.checksums);
            }
        }
        bench.finish(run);
        run.conclude();
        Ok(())
    }

    /// Adds the steps to `run` as they stand when the controller cannot be reached.
    pub fn record_unreachable(&self, error: &LinkError, run: &mut Run) {
        for (index, planned) in self.steps.iter().enumerate() {
            let mut step = self.blank_step(planned);
            if index == 0 {
                step.diagnoses.push(diagnose::link(error));
                step.judge(self.rule);
            }
            run.steps.push(step);
        }
        run.conclude();
    }

    fn blank_step(&self, planned: &PlannedStep) -> Step {
        let mut step = Step::new(&planned.name, planned.procedure_name);
        step.rig = Some(self.rig.name.clone());
        step
    }

    fn measure(
        &self,
        planned: &PlannedStep,
        bench: &mut Bench<'_, '_>,
        book: &Book,
        run: &Run,
        step: &mut Step,
    ) -> Result<(), Halt> {
        let outline = planned.outline();
        // The doctor's checks of the supply move nothing.
        if !outline.axes.is_empty() || outline.needs_power || planned.procedure_name == "doctor" {
            bench.power_motors()?;
        }
        let corrected_axes = if outline.reads_raw { &[][..] } else { &outline.axes };
        let used = book.corrections.for_axes(&self.rig, corrected_axes).map_err(Halt::Device)?;
        bench.correct_by(&used);
        let wiring = corrections::corrected(&self.rig, bench.wiring, &used);
        let mut context = Context {
            rig: &self.rig,
            wiring: &wiring,
            calibrations: Vec::new(),
            run,
            measured: book.now(),
            corrections: &used,
            limits: &planned.limits.0,
            cycle: &[],
        };
        for &index in &outline.gauges {
            let latest = book.calibrations.latest(&context, index).map_err(Halt::Device)?;
            bench.read_through(index, latest.as_ref().map(|it| it.coefficients.clone()));
            context.calibrations.extend(latest.map(|latest| (index, latest)));
        }
        let acquired = planned.procedure.acquire(&context, bench);
        if acquired.is_err() && !outline.is_endurance {
            return acquired;
        }
        context.measured = book.now();
        let traces = bench.take_traces();
        if let Err(halt) = acquired.and_then(|()| bench.call_the_roll(&outline.axes)) {
            if outline.is_endurance {
                // The cycles up to a breakdown are what the test was for.
                bench.make_safe();
                let _ = planned.procedure.assess(&context, &traces, step);
            }
            return Err(halt);
        }
        step.warnings.extend(planned.warnings(&self.rig, bench.wiring));
        bench
            .meanwhile(|| planned.procedure.assess(&context, &traces, step))?
            .map_err(Halt::cannot_analyse)?;
        corrections::name(&context, step);
        Ok(())
    }

    /// A step that lacks a calibration because an earlier step did not pass is no error of the bench.
    fn excuse_if_uncalibrated(&self, planned: &PlannedStep, done: &[Step], step: &mut Step) {
        let lacking = step.diagnoses.iter().find(|it| Stop::NotCalibrated.is(it));
        let Some(gauge) = lacking.and_then(|it| it.device.as_ref()) else { return };
        let calibrates_it = |(earlier, _): &(&PlannedStep, &Step)| {
            earlier.procedure_name == "calibrate-gauge"
                && earlier.outline().gauges.iter().any(|own| self.rig.gauges[*own].name == *gauge)
        };
        let Some((_, cause)) = self.steps.iter().zip(done).rfind(calibrates_it) else { return };
        let attempts = std::mem::take(&mut step.attempts);
        *step = self.blank_step(planned);
        step.attempts = attempts;
        step.unfinished = cause.unfinished;
        step.notes.push(format!("Not run, because `{}` did not pass.", plain(&cause.name)));
    }

    fn run_step(
        &self,
        planned: &PlannedStep,
        (begun, left_on): (Begun, &LeftOn),
        bench: &mut Bench<'_, '_>,
        book: &mut Book,
        run: &mut Run,
        step: &mut Step,
    ) -> Ending {
        step.count("resumed_runs", (begun.parts > 0).into());
        let outcome = bench
            .begin_step(&planned.name, &*planned.procedure, step.attempts.len() + 1, begun, run)
            .and_then(|()| bench.restore(left_on))
            .and_then(|()| self.measure(planned, bench, book, run, step));
        let traces = bench.end_step(step, outcome.as_ref().err());
        planned.limits.apply(&planned.procedure.measurands(), step);
        step.judge(self.rule);
        let are_wanted = outcome.is_err() || needs_traces(step, run.kept_traces);
        let closed = bench.close_traces(traces, are_wanted, step);
        let mut halt = outcome.and(closed.clone()).err();
        let checksums = closed.unwrap_or_default();
        step.calibration.take_if(|_| step.verdict != Verdict::Pass || halt.is_some());
        step.correction.take_if(|_| step.verdict != Verdict::Pass || halt.is_some());
        let kept = bench.meanwhile(|| {
            book.calibrations.keep(step);
            book.corrections.keep(step);
        });
        halt = halt.or(kept.err());
        match &halt {
            Some(Halt::Device(diagnosis) | Halt::Rig(diagnosis)) => {
                // The doctor keeps no suite to resume, and is simply run again.
                step.unfinished = !Stop::FINAL.iter().any(|stop| stop.is(diagnosis))
                    && planned.procedure_name != "doctor";
                step.diagnoses.push(diagnosis.clone());
                step.judge(self.rule);
            }
            Some(_) => (step.verdict, step.unfinished) = (Verdict::Aborted, true),
            None => {}
        }
        let stops_the_rig = bench.is_stopped() || !matches!(halt, None | Some(Halt::Device(_)));
        Ending { stops_the_rig, checksums }
    }
}
