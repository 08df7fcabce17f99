//! Takes a rig through a suite's steps.

use std::collections::BTreeMap;

use twinbench_files::rig::Wiring;
use twinbench_files::{FileError, plain};
use twinbench_link::{LinkError, Session};
use twinbench_results::{Calibration, Diagnosis, Run, Step, Verdict};

use crate::bench::{Bench, Halt};
use crate::procedures::Context;
use crate::{Host, PlannedStep, Store, Suite, diagnose, flow};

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
        let identity = session.identity();
        let wiring = self.rig.wiring(identity.home)?;
        run.simulated |= identity.simulated;
        run.home = Some(identity.home.name().to_owned());
        run.decision_rule = self.rule;
        // A twin's calibrations last for this run, and a real sensor's never meet a twin.
        let store = host.store.clone().filter(|_| !identity.simulated);
        let mut book = Calibrations { store, made: BTreeMap::new() };

        let mut bench = Bench::new(&self.rig, wiring, session, host);
        let mut ended = false;
        let first = run.steps.len();
        for planned in &self.steps {
            let (mut step, mut attempts) = (self.blank_step(planned), Vec::new());
            let stop =
                ended.then(|| "Not run, because an earlier step stopped the rig.".to_owned());
            step.notes.extend(stop.or_else(|| planned.flow.obstacle(&run.steps[first..])));
            let may_run = step.notes.is_empty();
            for attempt in (1..=planned.flow.retries + 1).filter(|_| may_run) {
                if attempt > 1 {
                    attempts.push(std::mem::replace(&mut step, self.blank_step(planned)));
                }
                bench.attempt = attempt;
                ended = self.run_step(planned, &mut bench, wiring, &mut book, run, &mut step);
                run.rig_time_s += step.rig_time_s;
                if ended || step.verdict == Verdict::Pass {
                    break;
                }
            }
            flow::record_attempts(&mut step, attempts);
            run.steps.push(step);
        }
        run.notes.extend(bench.finish());
        run.rig_time_s = (run.rig_time_s * 1e3).round() / 1e3;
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

    /// Returns whether the run must end here.
    fn run_step(
        &self,
        planned: &PlannedStep,
        bench: &mut Bench<'_, '_>,
        wiring: &Wiring,
        book: &mut Calibrations,
        run: &Run,
        step: &mut Step,
    ) -> bool {
        let outline = planned.outline();

        let outcome = bench.begin_step(&planned.name, outline.duration_s).and_then(|()| {
            let mut context = Context { rig: &self.rig, wiring, calibrations: Vec::new(), run };
            for &index in &outline.gauges {
                let gauge = &self.rig.gauges[index];
                let latest =
                    book.latest(&gauge.name, gauge.serial.as_deref()).map_err(Halt::Device)?;
                context.calibrations.extend(latest.map(|latest| (index, latest)));
            }
            planned.procedure.acquire(&context, bench)?;
            let traces = bench.take_traces();
            bench
                .meanwhile(|| planned.procedure.assess(&context, &traces, step))?
                .map_err(|error| Halt::Device(Diagnosis::new("cannot-analyse", error.to_string())))
        });
        let closed = bench.end_step(step, outcome.as_ref().err());
        let halt = outcome.and(closed).err();
        if let Some(Halt::Device(diagnosis) | Halt::Rig(diagnosis)) = &halt {
            step.diagnoses.push(diagnosis.clone());
        }
        planned.limits.apply(&planned.procedure.measurands(), step);
        step.judge(self.rule);
        if let Some(Halt::Aborted) = halt {
            step.verdict = Verdict::Aborted;
        }
        step.calibration.take_if(|_| step.verdict != Verdict::Pass);
        let kept = bench.meanwhile(|| book.keep(step));
        bench.announce(step);
        match (halt, kept) {
            (None | Some(Halt::Device(_)), Ok(())) => false,
            (_, Err(Halt::Aborted)) => {
                step.verdict = Verdict::Aborted;
                true
            }
            (None, Err(Halt::Device(diagnosis) | Halt::Rig(diagnosis))) => {
                step.diagnoses.push(diagnosis);
                step.judge(self.rule);
                true
            }
            _ => true,
        }
    }
}

struct Calibrations {
    store: Option<Store>,
    /// Those of this run, by gauge.
    made: BTreeMap<String, Calibration>,
}

impl Calibrations {
    fn latest(&self, gauge: &str, serial: Option<&str>) -> Result<Option<Calibration>, Diagnosis> {
        match (self.made.get(gauge), self.store.as_ref().zip(serial)) {
            (None, Some((store, serial))) => store
                .latest(serial)
                .map_err(|message| Diagnosis::new("calibration-unreadable", message).of(gauge)),
            (made, _) => Ok(made.cloned()),
        }
    }

    fn keep(&mut self, step: &mut Step) {
        let Some(calibration) = step.calibration.clone() else { return };
        let stored = self.store.as_ref().zip(calibration.serial.as_deref());
        let warn = |message: String| {
            Diagnosis::new("calibration-not-stored", message).of(&calibration.gauge)
        };
        match stored.map(|(store, serial)| store.keep(serial, &calibration)) {
            Some(Ok(path)) => {
                step.notes.push(format!("Stored as {}.", plain(&path.display().to_string())));
            }
            Some(Err(error)) => step.warnings.push(warn(error.to_string())),
            None if self.store.is_some() => {
                step.warnings
                    .push(warn("give the gauge a `serial` in the rig file to store it".into()));
            }
            None => step.notes.push("This calibration holds for this run only.".to_owned()),
        }
        self.made.insert(calibration.gauge.clone(), calibration);
    }
}
