//! Follows one converter's samples: its readings, its rate, and whether they can be believed.

use std::collections::BTreeMap;

use twinbench_analysis::calibration::{Settling, SettlingRule};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::config::GaugeConfig;
use twinbench_protocol::converter::Timing;
use twinbench_protocol::{GaugeError, GaugeSample, TICK_US};
use twinbench_results::Step;

use twinbench_records::recording::Recorder;
use twinbench_records::recording::rounded;

/// A converter may give no two sound samples in a row for this long, and for as many periods as a
/// reset takes.
pub const SILENCE_S: f64 = 1.0;
const RESET_PERIODS: f64 = 6.0;
/// It holds a whole swing of a weight on a short hanger.
const SETTLING_WINDOW_S: f64 = 1.0;
/// A mean over one period of this keeps a tenth of the hum at 50 Hz, and as little at 60 Hz.
const BETWEEN_MAINS_HZ: f64 = 55.0;

/// A free-running converter further than this from its nominal rate is counted, once there are enough samples to say.
const RATE_SHARE: f64 = 0.05;
const FEWEST_GAPS: u32 = 50;
/// An HX711's two rates are a factor of 8 apart, so one that is off by the root of that has the other.
const OTHER_RATE_FACTOR: f64 = 2.83;
/// Neither lost samples nor a late reader give so many wrong gaps in a row.
const WRONG_GAPS: u32 = 6;
/// The period is followed in means over this many gaps.
const STRETCH_GAPS: u32 = 200;
const TICK_S: f64 = TICK_US as f64 * 1e-6;
/// One sample on a rail is a glitch of the read only if the reading is below this share of the rail.
const GLITCH_BELOW_SHARE: f64 = 0.9;

/// Whether an HX711 that gives `measured_hz` has its RATE pin set against the rig file.
pub fn is_other_rate(measured_hz: f64, nominal_hz: f64) -> bool {
    !(1.0 / OTHER_RATE_FACTOR..OTHER_RATE_FACTOR).contains(&(measured_hz / nominal_hz))
}

/// Why a converter's samples are no measurement.
pub enum Trouble {
    /// With the last thing that its driver reported.
    Silent(Option<GaugeError>),
    /// It was on or near a rail while a point was read.
    Clipped,
    Rate {
        hz: f64,
    },
}

/// Times between sound samples that had no error between them.
#[derive(Clone, Copy, Default)]
struct Gaps {
    sum_s: f64,
    count: u32,
}

impl Gaps {
    fn add(&mut self, gap_s: f64) {
        self.sum_s += gap_s;
        self.count = self.count.saturating_add(1);
    }

    fn mean_s(self) -> f64 {
        self.sum_s / f64::from(self.count)
    }
}

pub struct GaugeLog {
    pub index: usize,
    /// What hangs on it, unless the operator is changing that.
    pub load_n: Option<f64>,
    /// Whether its samples are the trace's rows, and not only a column beside the motion's.
    pub has_own_trace: bool,
    /// The newest reading of a reference in series, if its rows have that.
    pub reference: Option<f64>,
    pub settling: Option<Settling>,
    pub settled: bool,
    pub reading: f64,
    /// How many were sound.
    pub samples: u64,

    output_per_count: f64,
    max_output: f64,
    rate_hz: f64,
    /// Whether a pin sets its rate, and a wrong one is trouble.
    has_rate_pin: bool,
    settling_band: f64,
    /// The readings that wait to be averaged for that.
    in_mains_period: Vec<f64>,
    /// The time of the last sample, if that was sound.
    previous_s: Option<f64>,
    /// When it last gave two sound samples in a row.
    heard_s: f64,
    last_error: Option<GaugeError>,
    was_on_rail: bool,
    has_clipped: bool,
    gaps: Gaps,
    /// The newest gaps, as long as all of them fit the other rate.
    wrong_gaps: Gaps,
    stretch: Gaps,
    slowest_stretch_s: Option<f64>,
    dropped: BTreeMap<GaugeError, u64>,
}

impl GaugeLog {
    pub fn new(rig: &Rig, wiring: &Wiring, index: usize, has_own_trace: bool, now_s: f64) -> Self {
        let gauge = &rig.gauges[index];
        Self {
            index,
            load_n: None,
            has_own_trace,
            reference: None,
            settling: None,
            settled: false,
            reading: f64::NAN,
            samples: 0,
            output_per_count: gauge.output_per_count,
            max_output: gauge.max_output,
            rate_hz: gauge.rate_hz,
            has_rate_pin: wiring.gauges[index].describe().rate_pin.is_some(),
            settling_band: 0.0,
            in_mains_period: Vec::new(),
            previous_s: None,
            heard_s: now_s,
            last_error: None,
            was_on_rail: false,
            has_clipped: false,
            gaps: Gaps::default(),
            wrong_gaps: Gaps::default(),
            stretch: Gaps::default(),
            slowest_stretch_s: None,
            dropped: BTreeMap::new(),
        }
    }

    pub fn allow_any_rate(&mut self) {
        self.has_rate_pin = false;
    }

    /// Starts to watch whether the reading swings by less than `band`, and drifts by less in a second.
    pub fn watch_settling(&mut self, band: f64) {
        self.settling_band = band;
        self.in_mains_period.clear();
        self.settling = Settling::new(SettlingRule::new(SETTLING_WINDOW_S, band, band)).ok();
        self.settled = false;
    }

    /// After a stretch in which nobody listened, and which says nothing of the converter.
    pub fn listen_afresh(&mut self, now_s: f64) {
        self.previous_s = None;
        self.heard_s = now_s;
        if self.settling.is_some() {
            self.watch_settling(self.settling_band);
        }
    }

    pub fn take(
        &mut self,
        sample: &GaugeSample,
        began_us: i64,
        part: usize,
        recorder: &mut Recorder,
    ) {
        if usize::from(sample.gauge) != self.index {
            return;
        }
        let time_s = (sample.time_us.cast_signed() - began_us).max(0) as f64 / 1e6;
        let reading = sample.counts.and_then(|counts| {
            let reading = rounded(f64::from(counts) * self.output_per_count, 13);
            if reading.abs() < self.max_output { Ok(reading) } else { Err(GaugeError::Saturated) }
        });
        let is_on_rail = reading == Err(GaugeError::Saturated);
        let may_be_glitch =
            !self.was_on_rail && self.reading.abs() < GLITCH_BELOW_SHARE * self.max_output;
        // What is left of a clipped signal has a false mean.
        self.has_clipped |= part > 0 && is_on_rail && !may_be_glitch;
        self.was_on_rail = is_on_rail;
        match reading {
            Ok(reading) => {
                self.take_reading(time_s, reading);
                if let Some(load_n) = self.load_n.filter(|_| self.has_own_trace) {
                    let row = [time_s, part as f64, load_n, reading, self.reference.unwrap_or(0.0)];
                    recorder.push(&row[..4 + usize::from(self.reference.is_some())]);
                }
            }
            // It follows every reset, and would hide the cause.
            Err(GaugeError::Unsettled) => self.previous_s = None,
            Err(error) => {
                self.previous_s = None;
                self.last_error = Some(error);
                *self.dropped.entry(error).or_default() += 1;
            }
        }
    }

    /// A quick converter draws mains hum as a smooth wave, which would pass for a swing.
    fn judge_settling(&mut self, time_s: f64, reading: f64) {
        let Some(settling) = &mut self.settling else { return };
        self.in_mains_period.push(reading);
        let count = self.in_mains_period.len() as f64;
        if count >= (self.rate_hz / BETWEEN_MAINS_HZ).round() {
            let mean = self.in_mains_period.drain(..).sum::<f64>() / count;
            self.settled = settling.push(time_s, mean);
        }
    }

    fn take_reading(&mut self, time_s: f64, reading: f64) {
        self.reading = reading;
        self.samples += 1;
        self.judge_settling(time_s, reading);
        let Some(previous_s) = self.previous_s.replace(time_s) else { return };
        self.heard_s = time_s;
        self.last_error = None;
        let gap_s = time_s - previous_s;
        self.gaps.add(gap_s);
        if self.has_rate_pin && is_other_rate(1.0 / gap_s, self.rate_hz) {
            self.wrong_gaps.add(gap_s);
        } else if self.wrong_gaps.count < WRONG_GAPS {
            self.wrong_gaps = Gaps::default();
        }
        self.stretch.add(gap_s);
        if self.stretch.count == STRETCH_GAPS {
            let period_s = std::mem::take(&mut self.stretch).mean_s();
            self.slowest_stretch_s = Some(period_s.max(self.slowest_stretch_s.unwrap_or(0.0)));
        }
    }

    pub fn is_overloaded(&self) -> bool {
        self.was_on_rail
    }

    /// Whether it has given samples at its rate.
    pub fn is_proved(&self) -> bool {
        self.gaps.count > self.wrong_gaps.count
    }

    pub fn trouble(&self, now_s: f64) -> Option<Trouble> {
        if self.has_clipped {
            Some(Trouble::Clipped)
        } else if self.wrong_gaps.count >= WRONG_GAPS {
            Some(Trouble::Rate { hz: 1.0 / self.wrong_gaps.mean_s() })
        } else if now_s - self.heard_s > SILENCE_S + RESET_PERIODS / self.rate_hz {
            Some(Trouble::Silent(self.last_error))
        } else {
            None
        }
    }

    pub fn slowest_period_s(&self) -> f64 {
        self.slowest_stretch_s.unwrap_or(self.gaps.mean_s())
    }

    /// Whether its samples come as the converter's nominal rate would have them.
    fn keeps_its_rate(&self, wiring: &Wiring) -> bool {
        let is_polled = |gauge: &GaugeConfig| gauge.describe().timing == Timing::OnRequest;
        match self.gaps.mean_s() {
            _ if self.gaps.count < FEWEST_GAPS => true,
            period_s if !is_polled(&wiring.gauges[self.index]) => {
                (period_s * self.rate_hz - 1.0).abs() < RATE_SHARE
            }
            // A conversion is fetched in one tick and started in the next, and later on a shared bus.
            period_s => {
                period_s < 1.0 / self.rate_hz + 2.0 * TICK_S
                    || wiring.gauges.iter().filter(|it| is_polled(it)).count() > 1
            }
        }
    }

    pub fn count_into(&self, wiring: &Wiring, step: &mut Step) {
        step.count("converters_off_rate", (!self.keeps_its_rate(wiring)).into());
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
