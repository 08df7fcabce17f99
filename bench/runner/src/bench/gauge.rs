//! Reads gauges: their readings, their silences, and when they have settled.

use std::collections::BTreeMap;

use twinbench_analysis::calibration::{Settling, SettlingRule, load_from_reading};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::config::GaugeConfig;
use twinbench_protocol::{Command, GaugeError, GaugeSample, Set, TICK_US};
use twinbench_results::{Diagnosis, Step};

use super::{Bench, Halt};
use crate::recorder::Recorder;
use crate::trace::{PART, TIME, rounded};
use crate::{LiveGauge, diagnose};

pub const LOAD: &str = "load";
pub const READING: &str = "reading";

/// A converter may give no sound sample for this long, and for as many periods as a reset takes.
const SILENCE_S: f64 = 1.0;
const RESET_PERIODS: f64 = 6.0;
/// It holds a whole swing of a weight on a short hanger.
const SETTLING_WINDOW_S: f64 = 1.0;

/// A weight that takes longer than this to settle is counted.
const USUAL_SETTLING_S: f64 = 5.0;
/// An HX711 further than this from its nominal rate is counted, once there are enough samples to say.
const RATE_SHARE: f64 = 0.05;
const FEWEST_GAPS: f64 = 50.0;
const TICK_S: f64 = TICK_US as f64 * 1e-6;

pub struct GaugeLog {
    index: usize,
    output_per_count: f64,
    /// What hangs on it, unless the operator is changing that.
    load_n: Option<f64>,
    /// Whether its samples are the trace's rows, and not only a column beside the motion's.
    has_own_trace: bool,
    settling: Option<Settling>,
    settled: bool,
    pub reading: f64,
    first_s: f64,
    samples: u64,
    /// The sum and the number of the times between samples that had no error between them.
    gaps_s: [f64; 2],
    heard_s: f64,
    last_error: Option<GaugeError>,
    dropped: BTreeMap<GaugeError, u64>,
}

impl GaugeLog {
    pub fn take(
        &mut self,
        sample: &GaugeSample,
        began_us: i64,
        part: usize,
        recorder: &mut Recorder,
    ) {
        let time_s = (sample.time_us.cast_signed() - began_us).max(0) as f64 / 1e6;
        match sample.counts {
            _ if usize::from(sample.gauge) != self.index => {}
            Ok(counts) => {
                self.reading = rounded(f64::from(counts) * self.output_per_count, 13);
                if self.samples > 0 && self.last_error.is_none() {
                    self.gaps_s = [self.gaps_s[0] + time_s - self.heard_s, self.gaps_s[1] + 1.0];
                }
                (self.heard_s, self.last_error) = (time_s, None);
                self.samples += 1;
                if self.samples == 1 {
                    self.first_s = time_s;
                }
                if let Some(settling) = &mut self.settling {
                    self.settled = settling.push(time_s, self.reading);
                }
                if let Some(load_n) = self.load_n.filter(|_| self.has_own_trace) {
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

    /// Whether its samples come as the converter's nominal rate would have them.
    fn keeps_its_rate(&self, rig: &Rig, wiring: &Wiring) -> bool {
        let (nominal_s, [sum_s, gaps]) = (1.0 / rig.gauges[self.index].rate_hz, self.gaps_s);
        let is_polled = |gauge: &GaugeConfig| matches!(gauge, GaugeConfig::Ads1115 { .. });
        match sum_s / gaps {
            _ if gaps < FEWEST_GAPS => true,
            period_s if !is_polled(&wiring.gauges[self.index]) => {
                (period_s / nominal_s - 1.0).abs() < RATE_SHARE
            }
            // A conversion is fetched in one tick and started in the next, and later on a shared bus.
            period_s => {
                period_s < nominal_s + 2.0 * TICK_S
                    || wiring.gauges.iter().filter(|it| is_polled(it)).count() > 1
            }
        }
    }

    pub fn count_into(&self, rig: &Rig, wiring: &Wiring, step: &mut Step) {
        step.count("converters_off_rate", (!self.keeps_its_rate(rig, wiring)).into());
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
    /// Listens to some gauges, and waits for the first sample of each.
    pub(super) fn listen_to(&mut self, gauges: &[usize], axes: Set) -> Result<(), Halt> {
        let log = |index: &usize| GaugeLog {
            index: *index,
            output_per_count: self.rig.gauges[*index].output_per_count,
            load_n: None,
            has_own_trace: axes == Set::EMPTY,
            settling: None,
            settled: false,
            reading: f64::NAN,
            heard_s: self.now_s(),
            first_s: 0.0,
            samples: 0,
            gaps_s: [0.0; 2],
            last_error: None,
            dropped: BTreeMap::new(),
        };
        self.gauges = gauges.iter().map(log).collect();
        self.command(Command::Record { axes, gauges: gauges.iter().copied().collect() })?;
        // A silent gauge ends this wait with its diagnosis.
        self.wait_for(10.0 * SILENCE_S, |bench| bench.gauges.iter().all(|gauge| gauge.samples > 0))
            .map(drop)
    }

    /// Chooses the gauge whose samples make up the step's trace.
    pub fn record_gauge(&mut self, index: usize) -> Result<(), Halt> {
        let heads = [(TIME, "s"), (PART, ""), (LOAD, "N"), (READING, "V/V")];
        self.samples.begin(heads.map(|(name, unit)| (name.to_owned(), unit)).to_vec());
        self.listen_to(&[index], Set::EMPTY)
    }

    /// The first gauge's newest reading, in V/V.
    pub fn reading(&self) -> f64 {
        self.gauges.first().map_or(f64::NAN, |gauge| gauge.reading)
    }

    /// Each gauge's mean time from one sound sample to the next.
    pub fn gauge_periods_s(&self) -> Vec<f64> {
        self.gauges
            .iter()
            .map(|gauge| rounded((gauge.heard_s - gauge.first_s) / (gauge.samples as f64 - 1.0), 7))
            .collect()
    }

    /// Samples are recorded under this load from now on, or not at all.
    pub fn note_load(&mut self, load_n: Option<f64>) {
        for gauge in &mut self.gauges {
            gauge.load_n = load_n.map(|load_n| rounded(load_n, 9));
        }
    }

    /// Sets the polynomial through which a gauge's load is shown. Without one, its rating serves.
    pub fn read_through(&mut self, gauge: usize, coefficients: Option<Vec<f64>>) {
        let own = &self.rig.gauges[gauge];
        self.scales[gauge] = coefficients.unwrap_or(vec![0.0, own.rated_output / own.capacity_n]);
    }

    /// Sets the name and the size in newtons of the unit in which loads are shown.
    pub fn show_loads_in(&mut self, unit: (String, f64)) {
        self.load_unit = Some(unit);
    }

    /// What each gauge that is listened to bears now.
    pub fn loads_n(&self) -> Vec<f64> {
        let load_n = |gauge: &GaugeLog| load_from_reading(&self.scales[gauge.index], gauge.reading);
        self.gauges.iter().map(|gauge| load_n(gauge).unwrap_or(f64::NAN)).collect()
    }

    pub(super) fn live_gauges(&self) -> Vec<LiveGauge> {
        let (unit, size_n) = self.load_unit.clone().unwrap_or(("N".to_owned(), 1.0));
        let live = |(gauge, load_n): (&GaugeLog, f64)| LiveGauge {
            name: self.rig.gauges[gauge.index].name.clone(),
            load_n,
            load: load_n / size_n,
            unit: unit.clone(),
        };
        self.gauges.iter().zip(self.loads_n()).map(live).collect()
    }

    /// Starts to watch whether each reading swings by less than `share` of its rated output, and
    /// drifts by less than that in a second.
    pub fn watch_settling(&mut self, share: f64) {
        for gauge in &mut self.gauges {
            let band = share * self.rig.gauges[gauge.index].rated_output.abs();
            (gauge.settling, gauge.settled) =
                (Settling::new(SettlingRule::new(SETTLING_WINDOW_S, band, band)).ok(), false);
        }
    }

    /// `None` unless that is being watched.
    pub fn is_settled(&self) -> Option<bool> {
        self.gauges
            .first()?
            .settling
            .as_ref()
            .map(|_| self.gauges.iter().all(|gauge| gauge.settled))
    }

    /// Waits until every reading has been at rest.
    pub fn settle(&mut self, share: f64, patience_s: f64) -> Result<(), Halt> {
        self.watch_settling(share);
        let began_s = self.now_s();
        self.wait_for(patience_s, |bench| {
            bench
                .gauges
                .iter_mut()
                .for_each(|gauge| drop(gauge.settling.take_if(|_| gauge.settled)));
            bench.gauges.iter().all(|gauge| gauge.settled)
        })?;
        if self.now_s() - began_s > USUAL_SETTLING_S {
            self.tally("slow_settlings");
        }
        let Some(restless) = self.gauges.iter().find(|gauge| !gauge.settled) else { return Ok(()) };
        let message = format!(
            "the reading did not settle within {patience_s} s; steady the weights, and shield the stand from draughts and vibration"
        );
        Err(Halt::Device(
            Diagnosis::new("gauge-unsettled", message).of(&self.rig.gauges[restless.index].name),
        ))
    }

    pub(super) fn check_gauges(&self) -> Result<(), Halt> {
        let patience_s =
            |gauge: &GaugeLog| SILENCE_S + RESET_PERIODS / self.rig.gauges[gauge.index].rate_hz;
        let silent =
            self.gauges.iter().find(|gauge| self.now_s() - gauge.heard_s > patience_s(gauge));
        silent.map_or(Ok(()), |gauge| {
            Err(Halt::Device(diagnose::silent_gauge(
                self.rig,
                self.wiring,
                gauge.index,
                gauge.last_error,
            )))
        })
    }
}
