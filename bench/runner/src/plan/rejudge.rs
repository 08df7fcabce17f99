//! Reads a stored run's samples back, and judges them again.

use std::io;
use std::path::Path;

use twinbench_files::plain;
use twinbench_protocol::Home;
use twinbench_results::{Diagnosis, Run, Step};

use crate::drive::procedure::Context;
use crate::drive::stops::Stop;
use crate::plan::flow;
use crate::plan::suite::PlannedStep;
use crate::plan::suite::Suite;
use twinbench_records::recording::{Trace, TraceNames, Traces};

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
        let read = |name: &String, rows_apart| {
            if !stored.traces.contains(name) {
                return Ok(Trace::default());
            }
            let sealed = run.checksums.get(name).ok_or(io::Error::other("the run did not seal it"));
            let read = sealed.and_then(|_| Trace::read(&folder.join(name), rows_apart));
            read.map_err(|error| format!("cannot read {}: {error}; restore it", plain(name)))
        };
        let samples = read(&names.samples, self.procedure.rows_judged_apart())?;
        Ok(Traces::new(samples, read(&names.events, 1)?))
    }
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

    pub(crate) fn stored_context<'a>(
        &'a self,
        run: &'a Run,
        stored: &Step,
    ) -> Result<Context<'a>, String> {
        let home = self.rig.homes().find(|home| Some(home.name()) == run.home.as_deref());
        let wiring = self.rig.wiring(home.or(self.rig.homes().next()).unwrap_or(Home::Virtual));
        let calibrations = stored.calibrations_used.iter().filter_map(|used| {
            Some((self.rig.gauges.iter().position(|gauge| gauge.name == used.gauge)?, used.clone()))
        });
        Ok(Context {
            rig: &self.rig,
            wiring: wiring.map_err(|error| error.to_string())?,
            calibrations: calibrations.collect(),
            run,
        })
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
        let (context, traces) =
            (self.stored_context(run, stored)?, planned.stored_traces(run, stored, folder)?);
        let mut step = Step::new(&stored.name, &stored.procedure);
        (step.rig, step.rig_time_s) = (stored.rig.clone(), stored.rig_time_s);
        (step.counts, step.traces) = (stored.counts.clone(), stored.traces.clone());
        if let Err(error) = planned.procedure.assess(&context, &traces, &mut step) {
            step.diagnoses.push(Diagnosis::new(Stop::CannotAnalyse.code(), error.to_string()));
        }
        step.warnings.extend(limited.warnings(context.rig, context.wiring));
        limited.limits.apply(&limited.procedure.measurands(), &mut step);
        step.judge(limits.rule);
        // Only a run makes a calibration, and its certificate.
        step.calibration = None;
        flow::record_attempts(&mut step, stored.attempts.clone());
        Ok(step)
    }
}
