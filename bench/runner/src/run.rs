//! Takes a rig through a suite's steps.

use twinbench_files::FileError;
use twinbench_link::{LinkError, Session};
use twinbench_results::{Diagnosis, Run, Step, Verdict};

use crate::bench::{Bench, Halt};
use crate::procedures::Context;
use crate::recover::Begun;
use crate::store::Calibrations;
use crate::{Host, PlannedStep, Recovered, Suite, diagnose, flow};

/// These say nothing of the unit under test, so a step that they end can be resumed.
const INTERRUPTIONS: [&str; 6] = [
    "cannot-write",
    "link-lost",
    "controller-restarted",
    "host-silent",
    "emergency-stop",
    "needs-operator",
];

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
        self.resume(Recovered::default(), session, host, run)
    }

    /// Runs the unfinished steps of a run that [`Suite::recover`] has made ready.
    pub fn resume(
        &self,
        mut recovered: Recovered,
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
        let mut book = Calibrations::new(store, &run.steps[first..]);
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
            if let Some((note, resumable)) =
                stop.or_else(|| planned.flow.obstacle(&run.steps[first..index]))
            {
                (run.steps[index].notes, run.steps[index].unfinished) = (vec![note], resumable);
                continue;
            }
            let mut attempts = std::mem::take(&mut run.steps[index].attempts);
            loop {
                let mut step = self.blank_step(planned);
                step.attempts = attempts;
                // What the folder shows if the program dies in this attempt.
                run.steps[index] = step.clone();
                (run.steps[index].verdict, run.steps[index].unfinished) = (Verdict::Aborted, true);
                let begun = recovered.steps.remove(&planned.name).unwrap_or_default();
                let ends_run = self.run_step(planned, begun, &mut bench, &mut book, run, &mut step);
                stopped = ends_run.then_some(step.unfinished);
                attempts = std::mem::take(&mut step.attempts);
                let may_retry = attempts.len() < planned.flow.retries as usize;
                if ends_run || step.unfinished || step.verdict == Verdict::Pass || !may_retry {
                    flow::record_attempts(&mut step, attempts);
                    run.steps[index] = step;
                    break;
                }
                attempts.push(step);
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
        book: &Calibrations,
        run: &Run,
        step: &mut Step,
    ) -> Result<(), Halt> {
        let mut context =
            Context { rig: &self.rig, wiring: bench.wiring, calibrations: Vec::new(), run };
        for index in planned.outline().gauges {
            let gauge = &self.rig.gauges[index];
            let latest = book.latest(&gauge.name, gauge.serial.as_deref()).map_err(Halt::Device)?;
            bench.read_through(index, latest.as_ref().map(|it| it.coefficients.clone()));
            context.calibrations.extend(latest.map(|latest| (index, latest)));
        }
        planned.procedure.acquire(&context, bench)?;
        let traces = bench.take_traces();
        bench.vouch_for_sensors()?;
        step.warnings.extend(planned.blind_limit(&self.rig, bench.wiring));
        bench
            .meanwhile(|| planned.procedure.assess(&context, &traces, step))?
            .map_err(|error| Halt::Device(Diagnosis::new("cannot-analyse", error.to_string())))
    }

    /// Returns whether the run must end here.
    fn run_step(
        &self,
        planned: &PlannedStep,
        begun: Begun,
        bench: &mut Bench<'_, '_>,
        book: &mut Calibrations,
        run: &mut Run,
        step: &mut Step,
    ) -> bool {
        step.count("resumed_runs", (begun.parts > 0).into());
        let outcome = bench
            .begin_step(planned, step.attempts.len() + 1, begun, run)
            .and_then(|()| self.measure(planned, bench, book, run, step));
        let closed = bench.end_step(step, outcome.as_ref().err());
        let (mut halt, checksums) = (outcome.and(closed.clone()).err(), closed.unwrap_or_default());
        planned.limits.apply(&planned.procedure.measurands(), step);
        step.judge(self.rule);
        step.calibration.take_if(|_| step.verdict != Verdict::Pass || halt.is_some());
        let kept = bench.meanwhile(|| book.keep(step));
        halt = halt.or(kept.err());
        match &halt {
            Some(Halt::Device(diagnosis) | Halt::Rig(diagnosis)) => {
                step.unfinished = INTERRUPTIONS.contains(&diagnosis.code.as_str());
                step.diagnoses.push(diagnosis.clone());
                step.judge(self.rule);
            }
            Some(_) => (step.verdict, step.unfinished) = (Verdict::Aborted, true),
            None => {}
        }
        if !step.unfinished {
            run.checksums.extend(checksums);
        }
        bench.announce(step);
        bench.is_stopped() || !matches!(halt, None | Some(Halt::Device(_)))
    }
}
