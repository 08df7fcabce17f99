//! Reads a stored run's samples back, and judges them again.

use std::io;
use std::path::Path;

use twinbench_files::plain;
use twinbench_protocol::Home;
use twinbench_results::{Diagnosis, Run, Step};

use crate::drive::procedure::Context;
use crate::drive::stops::Stop;
use crate::plan::suite::PlannedStep;
use crate::plan::suite::Suite;
use crate::plan::{corrections, flow};
use twinbench_records::recording::{Log, Trace, TraceNames, Traces};

impl PlannedStep {
    pub(crate) fn stored_traces(
        &self,
        run: &Run,
        stored: &Step,
        folder: &Path,
    ) -> Result<Traces, String> {
        if stored.traces_discarded {
            return Err(format!(
                "the run did not keep the traces of `{}`; run it again with `--traces all`",
                plain(&stored.name)
            ));
        }
        let names = TraceNames::new(&stored.name, stored.attempts.len() + 1);
        let rows_apart = self.procedure.rows_judged_apart();
        let samples = read_back(run, stored, &names.samples, |name| {
            Trace::read(&folder.join(name), rows_apart)
        })?;
        let events =
            read_back(run, stored, &names.events, |name| Trace::read(&folder.join(name), 1))?;
        let mut traces = Traces::new(samples, events);
        traces.log = read_back(run, stored, &names.log, |name| Log::read(&folder.join(name)))?;
        Ok(traces)
    }
}

/// One of a step's files. One that it never had counts as empty.
fn read_back<T: Default>(
    run: &Run,
    stored: &Step,
    name: &String,
    read: impl FnOnce(&str) -> io::Result<T>,
) -> Result<T, String> {
    if !stored.traces.contains(name) {
        return Ok(T::default());
    }
    let sealed = run.checksums.get(name).ok_or(io::Error::other("the run did not seal it"));
    sealed
        .and_then(|_| read(name))
        .map_err(|error| format!("cannot read {}: {error}; restore it", plain(name)))
}

impl Suite {
    pub(crate) fn planned_as(&self, stored: &Step) -> Result<&PlannedStep, String> {
        self.steps
            .iter()
            .find(|it| it.name == stored.name && it.procedure_name == stored.procedure)
            .ok_or_else(|| {
                let [path, name, procedure] =
                    [&self.document.path().display().to_string(), &stored.name, &stored.procedure]
                        .map(|text| plain(text));
                format!(
                    "{path} has no `{procedure}` step called `{name}`, which the run has; add it"
                )
            })
    }

    /// Hands `job` what a stored step knew, with these limits.
    pub(crate) fn in_stored_context<T>(
        &self,
        run: &Run,
        stored: &Step,
        limited: &PlannedStep,
        job: impl FnOnce(&Context<'_>) -> T,
    ) -> Result<T, String> {
        let home = self.rig.homes().find(|home| Some(home.name()) == run.home.as_deref());
        let wiring = self.rig.wiring(home.or(self.rig.homes().next()).unwrap_or(Home::Virtual));
        let wiring = wiring.map_err(|error| error.to_string())?;
        let calibrations = stored.calibrations_used.iter().filter_map(|used| {
            Some((self.rig.gauges.iter().position(|gauge| gauge.name == used.gauge)?, used.clone()))
        });
        Ok(job(&Context {
            rig: &self.rig,
            wiring: &corrections::corrected(&self.rig, wiring, &stored.corrections_used),
            calibrations: calibrations.collect(),
            run,
            measured: stored.calibration.as_ref().map_or(&run.started, |it| &it.made).clone(),
            corrections: &stored.corrections_used,
            limits: &limited.limits.0,
            cycle: &[],
        }))
    }

    /// Assesses the samples of one step of `run` afresh, with the limits and rule of `limits`.
    ///
    /// This must be the suite that made the run, and `folder` must hold its traces unchanged. A
    /// step that could not measure stays as it is. The error is for the user.
    pub fn judge_again(
        &self,
        limits: &Self,
        run: &Run,
        stored: &Step,
        folder: &Path,
    ) -> Result<Step, String> {
        if !stored.has_measured() {
            return Ok(stored.clone());
        }
        let (planned, limited) = (self.planned_as(stored)?, limits.planned_as(stored)?);
        let traces = planned.stored_traces(run, stored, folder)?;
        let mut step = Step::new(&stored.name, &stored.procedure);
        step.rig = stored.rig.clone();
        step.rig_time_s = stored.rig_time_s;
        step.counts = stored.counts.clone();
        step.traces = stored.traces.clone();
        step.attachments = stored.attachments.clone();
        step.left_on = stored.left_on.clone();
        self.in_stored_context(run, stored, limited, |context| {
            if let Err(error) = planned.procedure.assess(context, &traces, &mut step) {
                step.diagnoses.push(Diagnosis::new(Stop::CannotAnalyse.code(), error.to_string()));
            }
            step.warnings.extend(limited.warnings(context.rig, context.wiring));
            corrections::name(context, &mut step);
        })?;
        traces.log.show_in(&mut step);
        limited.limits.apply(&limited.procedure.measurands(), &mut step);
        step.judge(limits.rule);
        // Only a run makes a calibration, and its certificate.
        step.calibration = None;
        step.correction = None;
        flow::record_attempts(&mut step, stored.attempts.clone());
        Ok(step)
    }
}
