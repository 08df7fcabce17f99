//! What the operator is asked for the record, before a run. Each question fails if they have left.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use twinbench_job::Ready;
use twinbench_job::details::{self, filled, humidity_percent, temperature_c};
use twinbench_results::{Run, safe};
use twinbench_runner::Suite;

use super::TerminalOperator;

const PATIENCE: Duration = Duration::from_secs(3600);
const BLANK: &str = "leaves it blank";

fn as_typed(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

impl TerminalOperator {
    /// Asks until the answer is blank or sound.
    fn question<T>(
        &self,
        text: &str,
        known: &mut Option<T>,
        blank: &str,
        mut read: impl FnMut(&str) -> Result<T, String>,
    ) -> Option<()> {
        while known.is_none() {
            self.screen.line(format!("? {text} (Enter {blank})"));
            let asked = Instant::now();
            let line = loop {
                match self.lines.recv_timeout(Duration::from_millis(50)) {
                    Err(RecvTimeoutError::Timeout)
                        if !self.stop.load(Relaxed) && asked.elapsed() < PATIENCE => {}
                    line => break line.ok()?,
                }
            };
            match filled(&line).map(|text| read(&text)) {
                Some(Ok(answer)) => *known = Some(answer),
                Some(Err(reason)) => self.screen.line(reason),
                None => break,
            }
        }
        Some(())
    }

    /// Asks for what the flags left out.
    pub fn ask_details(&self, ready: &mut Ready) -> Option<()> {
        let suite = ready.suite().clone();
        let run = ready.result_mut();
        let text = "Scan or type the unit's serial number";
        self.question(text, &mut run.dut, BLANK, |it| suite.check_serial(it))?;
        self.ask_gauges(&suite, run, |_| true)?;
        self.ask_conditions(run)
    }

    /// `None` at the end of the batch.
    pub fn ask_next_unit(&self, suite: &Suite) -> Option<String> {
        let mut serial = None;
        let read = |it: &str| suite.check_serial(it);
        self.question("Scan the next unit", &mut serial, "ends the batch", read)?;
        serial
    }

    /// The serial number that is scanned in answer, if one is. The same one means a retest.
    pub fn ask_retest(&self, suite: &Suite, earlier: &Run) -> Option<Option<String>> {
        let (mut serial, unit) = (None, safe(earlier.dut.as_deref().unwrap_or_default()));
        let text = format!(
            "{unit} was tested at {}: {}. Scan it again for a retest, or scan another unit",
            safe(&earlier.started),
            earlier.verdict.to_string().to_uppercase()
        );
        self.question(&text, &mut serial, "skips it", |it| suite.check_serial(it))?;
        Some(serial)
    }

    pub fn ask_gauges(
        &self,
        suite: &Suite,
        run: &mut Run,
        is_asked: impl Fn(&str) -> bool,
    ) -> Option<()> {
        for (name, serial) in details::gauges_to_scan(suite) {
            let blank = match (serial, &run.dut) {
                (Some(serial), _) => format!("keeps {}", safe(&serial)),
                (None, Some(unit)) => format!("files it under the unit's, {}", safe(unit)),
                (None, None) => BLANK.to_owned(),
            };
            let mut known = (run.serials.contains_key(&name) || !is_asked(&name)).then_some(());
            let text = format!("Scan or type the serial number of {name}");
            self.question(&text, &mut known, &blank, |it| {
                details::name_gauge(&suite.rig, run, &name, it)
            })?;
        }
        Some(())
    }

    pub fn ask_lot(&self, run: &mut Run) -> Option<()> {
        self.question("The lot", &mut run.lot, BLANK, as_typed)
    }

    pub fn ask_conditions(&self, run: &mut Run) -> Option<()> {
        self.question("Your name", &mut run.operator, BLANK, as_typed)?;
        let (temperature, humidity) =
            (&mut run.ambient_temperature_c, &mut run.ambient_humidity_percent);
        self.question("The room's temperature, in °C", temperature, BLANK, temperature_c)?;
        self.question("Its relative humidity, in %", humidity, BLANK, humidity_percent)
    }
}
