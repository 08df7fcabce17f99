//! Judges a stored run's samples again.

use std::io;
use std::path::Path;

use twinbench_files::plain;
use twinbench_results::{Run, Step, Verdict};

use crate::procedures::Context;
use crate::trace::{Trace, TraceNames, Traces};
use crate::{Suite, flow};

impl Suite {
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
        if !(Verdict::Pass..=Verdict::Fail).contains(&stored.verdict) {
            return Ok(stored.clone());
        }
        let [planned, limited] = [self, limits].map(|suite| {
            let mut steps = suite.steps.iter();
            steps.find(|it| it.name == stored.name && it.procedure_name == stored.procedure).ok_or_else(|| {
                let [path, name, procedure] = [&suite.document.path().display().to_string(), &stored.name, &stored.procedure].map(|text| plain(text));
                format!("{path} has no `{procedure}` step called `{name}`, which the run has; add it")
            })
        });
        let (planned, limited) = (planned?, limited?);
        let home = self.rig.homes().find(|home| Some(home.name()) == run.home.as_deref());
        let wiring = self
            .rig
            .wiring(home.or(self.rig.homes().next()).unwrap_or(twinbench_protocol::Home::Virtual));
        let calibrations = stored.calibrations_used.iter().filter_map(|used| {
            Some((self.rig.gauges.iter().position(|gauge| gauge.name == used.gauge)?, used.clone()))
        });
        let context = Context {
            rig: &self.rig,
            wiring: wiring.map_err(|error| error.to_string())?,
            calibrations: calibrations.collect(),
            run,
        };
        let mut traces = Traces::default();
        let names = TraceNames::new(&stored.name, stored.attempts.len() + 1);
        for (name, trace, rows_apart) in [
            (&names.samples, &mut traces.samples, planned.procedure.rows_judged_apart()),
            (&names.events, &mut traces.events, 1),
        ] {
            if stored.traces.contains(name) {
                let sealed =
                    run.checksums.get(name).ok_or(io::Error::other("the run did not seal it"));
                *trace = sealed
                    .and_then(|_| Trace::read(&folder.join(name), rows_apart))
                    .map_err(|error| format!("cannot read {}: {error}; restore it", plain(name)))?;
            }
        }
        let mut step = Step::new(&stored.name, &stored.procedure);
        (step.rig, step.rig_time_s) = (stored.rig.clone(), stored.rig_time_s);
        (step.counts, step.traces) = (stored.counts.clone(), stored.traces.clone());
        if let Err(error) = planned.procedure.assess(&context, &traces, &mut step) {
            step.diagnoses
                .push(twinbench_results::Diagnosis::new("cannot-analyse", error.to_string()));
        }
        limited.limits.apply(&limited.procedure.measurands(), &mut step);
        step.judge(limits.rule);
        // Only a run makes a calibration, and its certificate.
        step.calibration = None;
        flow::record_attempts(&mut step, stored.attempts.clone());
        Ok(step)
    }
}
