//! Reads one gauge: its readings, its silences, and when it has settled.

use std::collections::BTreeMap;

use twinbench_analysis::calibration::{Settling, SettlingRule};
use twinbench_protocol::{Action, Command, GaugeError, GaugeSample, Set};
use twinbench_results::{Diagnosis, Step};

use super::{Bench, Halt};
use crate::diagnose;
use crate::recorder::Recorder;
use crate::trace::{PART, TIME, rounded};

pub const LOAD: &str = "load";
pub const READING: &str = "reading";

/// A converter may give no sound sample for this long, and for as many periods as a reset takes.
const SILENCE_S: f64 = 1.0;
const RESET_PERIODS: f64 = 6.0;
/// It holds a whole swing of a weight on a short hanger.
const SETTLING_WINDOW_S: f64 = 1.0;

pub struct GaugeLog {
    index: usize,
    output_per_count: f64,
    /// What hangs on it, unless the operator is changing that.
    load_n: Option<f64>,
    settling: Option<Settling>,
    settled: bool,
    reading: f64,
    heard_s: f64,
    last_error: Option<GaugeError>,
    dropped: BTreeMap<GaugeError, u64>,
}

impl GaugeLog {
    pub fn take(
        &mut self,
        sample: &GaugeSample,
        began_us: u64,
        part: usize,
        recorder: &mut Recorder,
    ) {
        let time_s = sample.time_us.saturating_sub(began_us) as f64 / 1e6;
        match sample.counts {
            _ if usize::from(sample.gauge) != self.index => {}
            Ok(counts) => {
                self.reading = rounded(f64::from(counts) * self.output_per_count, 13);
                (self.heard_s, self.last_error) = (time_s, None);
                if let Some(settling) = &mut self.settling {
                    self.settled = settling.push(time_s, self.reading);
                }
                if let Some(load_n) = self.load_n {
                    recorder.push(&[time_s, part as f64, load_n, self.reading]);
                }
            }
            // It follows every reset, and would hide the cause.
            Err(GaugeError::Unsettled) => {}
            Err(error) => {
                self.last_error = Some(error);
                *self.dropped.entry(error).or_default() += 1;
            }
        }
    }

    /// The same log, which records no more.
    pub fn ended(self) -> Self {
        Self { load_n: None, ..self }
    }

    pub fn count_into(&self, step: &mut Step) {
        for (error, times) in &self.dropped {
            let what = match error {
                GaugeError::ClockPulseTooLong => "spoiled_reads",
                GaugeError::ChipReset => "converter_resets",
                GaugeError::Saturated => "saturated_samples",
                _ => "failed_reads",
            };
            step.count(what, *times);
        }
    }
}

impl Bench<'_, '_> {
    /// Chooses the gauge whose samples make up the step's trace, and waits for its first.
    pub fn record_gauge(&mut self, index: usize) -> Result<(), Halt> {
        let heads = [(TIME, "s"), (PART, ""), (LOAD, "N"), (READING, "V/V")];
        self.samples.begin(heads.map(|(name, unit)| (name.to_owned(), unit)).to_vec());
        self.gauge = Some(GaugeLog {
            index,
            output_per_count: self.rig.gauges[index].output_per_count,
            load_n: None,
            settling: None,
            settled: false,
            reading: f64::NAN,
            heard_s: self.now_s(),
            last_error: None,
            dropped: BTreeMap::new(),
        });
        self.command(Command::Record { axes: Set::EMPTY, gauges: Set::from_iter([index]) })?;
        // A silent gauge ends this wait with its diagnosis.
        self.wait_for(10.0 * SILENCE_S, |bench| !bench.reading().is_nan()).map(drop)
    }

    /// The gauge's newest reading, in V/V.
    pub fn reading(&self) -> f64 {
        self.gauge.as_ref().map_or(f64::NAN, |gauge| gauge.reading)
    }

    /// Samples are recorded under this load from now on, or not at all.
    pub fn note_load(&mut self, load_n: Option<f64>) {
        if let Some(gauge) = &mut self.gauge {
            gauge.load_n = load_n.map(|load_n| rounded(load_n, 9));
        }
    }

    /// Has the operator change the weights.
    pub fn load(&mut self, gauge: usize, force_n: f64, text: String) -> Result<(), Halt> {
        self.note_load(None);
        self.ask(Action::Load { gauge: gauge as u8, force_n: force_n as f32 }, text, |_| false)?;
        self.note_load(Some(force_n));
        Ok(())
    }

    /// Waits until the reading swings by less than `band`, and drifts by less than that in a second.
    pub fn settle(&mut self, band: f64, patience_s: f64) -> Result<(), Halt> {
        let Some(gauge) = &mut self.gauge else { return Ok(()) };
        let name = &self.rig.gauges[gauge.index].name;
        gauge.settling = Settling::new(SettlingRule::new(SETTLING_WINDOW_S, band, band)).ok();
        gauge.settled = false;
        let has_settled = |bench: &mut Self| {
            let gauge = bench.gauge.as_mut().filter(|gauge| gauge.settled);
            gauge.map(|gauge| gauge.settling = None).is_some()
        };
        if self.wait_for(patience_s, has_settled)? {
            return Ok(());
        }
        let message = format!(
            "the reading did not settle within {patience_s} s; steady the weights, shield the stand from draughts and vibration, or widen `settling`"
        );
        Err(Halt::Device(Diagnosis::new("gauge-unsettled", message).of(name)))
    }

    pub(super) fn check_gauge(&self) -> Result<(), Halt> {
        match &self.gauge {
            Some(gauge)
                if self.now_s() - gauge.heard_s
                    > SILENCE_S + RESET_PERIODS / self.rig.gauges[gauge.index].rate_hz =>
            {
                Err(Halt::Device(diagnose::silent_gauge(
                    self.rig,
                    self.wiring,
                    gauge.index,
                    gauge.last_error,
                )))
            }
            _ => Ok(()),
        }
    }
}
