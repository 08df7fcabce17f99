//! `run --batch`: scan a unit, test it, show its verdict, and scan the next.

use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use twinbench_job::{Day, Job, Ready, Run};
use twinbench_results::safe;
use twinbench_runner::{Operator, Unattended, Unwatched, VirtualOperator};

use crate::failure::{Failure, Outcome};
use crate::operator::TerminalOperator;
use crate::progress::Progress;
use crate::screen::Screen;
use crate::signals::Signals;
use crate::{banner, record, terminal};

struct Batch<'a> {
    job: &'a Job,
    operator: TerminalOperator,
    /// Holds what is asked only once.
    first: Option<Run>,
}

/// Some units of a batch are expected to fail, so their verdicts do not set the exit status.
/// `is_practice` is for a twin that prompts.
pub fn take(job: &Job, out: &Path, is_practice: bool) -> Outcome {
    let (signals, screen) = (Signals::catch()?, Screen::open());
    let ready = job.clone().connect()?;
    if !ready.is_reached() {
        return record::show(ready.run(&mut Unattended, &mut Unwatched, &signals.stop), false);
    }
    let (title, is_simulated) = (ready.result().title.clone(), ready.is_simulated());
    drop(ready);
    let operator = TerminalOperator::new(&screen, &signals.stop, is_simulated);
    let mut batch = Batch { job, operator, first: None };
    while !signals.stop.load(Relaxed) {
        screen.line(format!("{}.", Day::find(out, &title, is_simulated)));
        let Some(ready) = batch.next_unit(is_simulated)? else { break };
        let operator: &mut dyn Operator = if is_simulated && !is_practice {
            &mut VirtualOperator
        } else {
            batch.operator.begin_guiding(ready.result().dut.clone());
            &mut batch.operator
        };
        let mut progress = Progress::of(&ready, &screen);
        let is_agreed = !ready.is_reached() || ready.confirm(operator, &signals.stop);
        let ended = is_agreed.then(|| ready.run(operator, &mut progress, &signals.stop));
        batch.operator.end_guiding();
        screen.clear();
        if let Some(ended) = ended {
            let verdict = ended.as_ref().ok().map(|it| shown_large(it.result()));
            record::show(ended, false)?;
            terminal::say(&verdict.unwrap_or_default());
        }
    }
    screen.clear();
    Ok(signals.exit_code().unwrap_or(ExitCode::SUCCESS))
}

fn shown_large(run: &Run) -> String {
    let marks = [(run.retest_of.is_some(), " (retest)"), (run.simulated, " (simulated)")];
    let marks: String = marks.into_iter().filter_map(|(is, mark)| is.then_some(mark)).collect();
    let (unit, word) = (safe(run.dut.as_deref().unwrap_or_default()), run.verdict.to_string());
    format!("\n{}\n{unit}: {}{marks}", banner::of(run.verdict), word.to_uppercase())
}

impl Batch<'_> {
    /// `None` at the end of the batch.
    fn next_unit(&mut self, is_simulated: bool) -> Result<Option<Ready>, Failure> {
        let Some(serial) = self.scan(is_simulated) else { return Ok(None) };
        let mut ready = self.job.clone().dut(serial).connect()?;
        ready.note_retest();
        Ok(self.fill_in(ready.result_mut()).map(|()| ready))
    }

    fn scan(&self, is_simulated: bool) -> Option<String> {
        let suite = self.job.suite();
        let mut serial = self.operator.ask_next_unit(suite)?;
        while let Some(earlier) = self.job.last_verdict(&serial, is_simulated) {
            match self.operator.ask_retest(suite, &earlier)? {
                Some(again) if again == serial => break,
                Some(other) => serial = other,
                None => serial = self.operator.ask_next_unit(suite)?,
            }
        }
        Some(serial)
    }

    fn fill_in(&mut self, run: &mut Run) -> Option<()> {
        let suite = self.job.suite();
        let Some(first) = &self.first else {
            self.operator.ask_gauges(suite, run, |_| true)?;
            self.operator.ask_lot(run)?;
            self.operator.ask_conditions(run)?;
            self.first = Some(run.clone());
            return Some(());
        };
        (run.lot, run.operator) = (first.lot.clone(), first.operator.clone());
        run.ambient_temperature_c = first.ambient_temperature_c;
        run.ambient_humidity_percent = first.ambient_humidity_percent;
        // A gauge that was not scanned for the first unit is part of the rig.
        self.operator.ask_gauges(suite, run, |gauge| first.serials.contains_key(gauge))
    }
}
