//! Reads gauges: their readings, their silences, and when they have settled.

use twinbench_analysis::Estimate;
use twinbench_analysis::calibration::load_from_reading;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::{Command, GaugeError, GaugeSample, Set, Signal};
use twinbench_results::Diagnosis;

use super::gauge_log::{GaugeLog, SILENCE_S, Trouble};
use super::{Bench, Halt};
use crate::drive::diagnose;
use crate::drive::live::LiveGauge;
use crate::drive::wires::place;
use twinbench_records::recording::{PART, TIME, rounded};

/// The column of the load that [`Bench::note_load`] gave.
pub const LOAD: &str = "load";
/// The column, or a gauge's signal, of its reading in V/V.
pub const READING: &str = "reading";

/// The column of the newest reading of a reference in series, in V/V.
pub(crate) const REFERENCE_READING: &str = "reference";

/// A weight that takes longer than this to settle is counted.
const USUAL_SETTLING_S: f64 = 5.0;

/// For an HX711 that gives `measured_hz`, which is not the rig file's rate.
pub fn wrong_rate(rig: &Rig, wiring: &Wiring, index: usize, measured_hz: f64) -> Diagnosis {
    let (gauge, chip) = (&rig.gauges[index], place(wiring, Signal::Gauge, index));
    let rate_pin = wiring.gauges[index].describe().rate_pin.unwrap_or_default();
    let message = format!(
        "{chip} gives {measured_hz:.0} samples a second, and the rig file says {}; {rate_pin}, so rewire that or change `rate`",
        gauge.rate_hz
    );
    Diagnosis::new("gauge-rate", message).of(&gauge.name)
}

impl Bench<'_, '_> {
    /// Listens to some gauges, and waits until each has shown that it converts at its rate.
    pub(super) fn listen_to(&mut self, gauges: &[usize], axes: Set) -> Result<(), Halt> {
        self.open_logs(gauges, axes)?;
        self.await_samples()
    }

    pub(super) fn open_logs(&mut self, gauges: &[usize], axes: Set) -> Result<(), Halt> {
        let log = |index: &usize| {
            GaugeLog::new(self.rig, self.wiring, *index, axes == Set::EMPTY, self.now_s())
        };
        self.gauges = gauges.iter().map(log).collect();
        self.command(Command::Record { axes, gauges: gauges.iter().copied().collect() }).map(drop)
    }

    fn await_samples(&mut self) -> Result<(), Halt> {
        // A gauge that is silent or off its rate ends this wait with its diagnosis.
        self.wait_for(10.0 * SILENCE_S, |bench| bench.gauges.iter().all(GaugeLog::is_proved))
            .map(drop)
    }

    /// Chooses the gauge whose samples make up the step's trace.
    pub fn record_gauge(&mut self, index: usize) -> Result<(), Halt> {
        self.name_gauge_columns(index, &[]);
        self.listen_to(&[index], Set::EMPTY)
    }

    /// The same, with a column for a reference that bears the same load.
    pub(crate) fn record_gauge_against(
        &mut self,
        index: usize,
        reference: usize,
    ) -> Result<(), Halt> {
        self.name_gauge_columns(index, &[(REFERENCE_READING, "V/V")]);
        self.open_logs(&[index, reference], Set::EMPTY)?;
        self.gauges[0].reference = Some(f64::NAN);
        self.gauges[1].has_own_trace = false;
        self.await_samples()
    }

    /// The newest reading of that reference.
    pub(crate) fn reference_reading(&self) -> f64 {
        self.gauges.get(1).map_or(f64::NAN, |gauge| gauge.reading)
    }

    pub(super) fn take_gauge_sample(&mut self, sample: &GaugeSample, began_us: i64, part: usize) {
        let newest = self.reference_reading();
        for gauge in &mut self.gauges {
            gauge.reference = gauge.reference.map(|_| newest);
            gauge.take(sample, began_us, part, &mut self.samples);
        }
    }

    /// The same, for a step that measures the converter's rate and judges that itself.
    pub(crate) fn record_gauge_at_any_rate(&mut self, index: usize) -> Result<(), Halt> {
        self.name_gauge_columns(index, &[]);
        self.open_logs(&[index], Set::EMPTY)?;
        self.gauges.iter_mut().for_each(GaugeLog::allow_any_rate);
        self.await_samples()
    }

    fn name_gauge_columns(&mut self, gauge: usize, more: &[(&str, &'static str)]) {
        let heads =
            [(TIME, "s"), (PART, ""), (LOAD, self.rig.gauges[gauge].unit()), (READING, "V/V")];
        self.samples.begin(
            heads.iter().chain(more).map(|(name, unit)| ((*name).to_owned(), *unit)).collect(),
        );
    }

    pub(super) fn is_recording_a_gauge(&self) -> bool {
        self.gauges.iter().any(|gauge| gauge.has_own_trace)
    }

    /// How many sound samples the first gauge has given.
    pub(crate) fn readings_so_far(&self) -> u64 {
        self.gauges.first().map_or(0, |gauge| gauge.samples)
    }

    /// The first gauge's newest reading, in V/V.
    pub fn reading(&self) -> f64 {
        self.gauges.first().map_or(f64::NAN, |gauge| gauge.reading)
    }

    /// The mean of a gauge that is listened to, over this long and at least two samples, in V/V.
    pub(crate) fn mean_reading(&mut self, gauge: usize, seconds: f64) -> Result<Estimate, Halt> {
        let newest = |bench: &Self| {
            bench.gauges.iter().find(|it| it.index == gauge).map(|it| (it.samples, it.reading))
        };
        let (until_s, mut seen, mut readings) = (self.now_s() + seconds, newest(self), Vec::new());
        self.wait_for(seconds + 10.0 * SILENCE_S, |bench| {
            let before = std::mem::replace(&mut seen, newest(bench));
            readings.extend(
                seen.filter(|(samples, _)| before.is_some_and(|it| it.0 < *samples))
                    .map(|(_, reading)| reading),
            );
            readings.len() >= 2 && bench.now_s() >= until_s
        })?;
        Ok(Estimate::mean_of(&readings))
    }

    /// Each gauge's mean time from one sample to the next, in the stretch where that was longest.
    pub(crate) fn gauge_periods_s(&self) -> Vec<f64> {
        self.gauges.iter().map(|gauge| rounded(gauge.slowest_period_s(), 7)).collect()
    }

    /// Samples are recorded under this load from now on, or not at all.
    pub fn note_load(&mut self, load_n: Option<f64>) {
        for gauge in &mut self.gauges {
            gauge.load_n = load_n.map(|load_n| rounded(load_n, 9));
        }
    }

    /// Sets the polynomial through which a gauge's load is shown. Without one, its rating serves.
    pub(crate) fn read_through(&mut self, gauge: usize, coefficients: Option<Vec<f64>>) {
        let own = &self.rig.gauges[gauge];
        self.scales[gauge] = coefficients.unwrap_or(vec![0.0, own.rated_output / own.capacity_n]);
    }

    /// Sets the name and the size in newtons of the unit in which loads are shown.
    pub(crate) fn show_loads_in(&mut self, unit: (String, f64)) {
        self.load_unit = Some(unit);
    }

    /// What each gauge that is listened to bears now.
    pub fn loads_n(&self) -> Vec<f64> {
        let load_n = |gauge: &GaugeLog| load_from_reading(&self.scales[gauge.index], gauge.reading);
        self.gauges.iter().map(|gauge| load_n(gauge).unwrap_or(f64::NAN)).collect()
    }

    pub(super) fn live_gauges(&self) -> Vec<LiveGauge> {
        let live = |(gauge, load_n): (&GaugeLog, f64)| {
            let own = &self.rig.gauges[gauge.index];
            let (unit, size_n) = self.load_unit.clone().unwrap_or((own.unit().to_owned(), 1.0));
            LiveGauge {
                name: own.name.clone(),
                load_n,
                load: load_n / size_n,
                unit,
                is_overloaded: gauge.is_overloaded(),
            }
        };
        self.gauges.iter().zip(self.loads_n()).map(live).collect()
    }

    /// Starts to watch whether each reading swings by less than `share` of its rated output, and
    /// drifts by less than that in a second.
    pub(crate) fn watch_settling(&mut self, share: f64) {
        for gauge in &mut self.gauges {
            gauge.watch_settling(share * self.rig.gauges[gauge.index].rated_output.abs());
        }
    }

    /// `None` unless that is being watched.
    pub(crate) fn is_settled(&self) -> Option<bool> {
        self.gauges
            .first()?
            .settling
            .as_ref()
            .map(|_| self.gauges.iter().all(|gauge| gauge.settled))
    }

    /// Waits until every reading has been at rest.
    pub fn settle(&mut self, share: f64, patience_s: f64) -> Result<(), Halt> {
        self.watch_settling(share);
        let began_s = self.now_s() - self.absent_s();
        self.wait_for(patience_s, |bench| {
            bench
                .gauges
                .iter_mut()
                .for_each(|gauge| drop(gauge.settling.take_if(|_| gauge.settled)));
            bench.gauges.iter().all(|gauge| gauge.settled)
        })?;
        if self.now_s() - self.absent_s() - began_s > USUAL_SETTLING_S {
            self.tally("slow_settlings");
        }
        let restless = self.gauges.iter().filter(|gauge| !gauge.settled);
        let mut names = restless.map(|gauge| self.rig.gauges[gauge.index].name.clone());
        let Some(first) = names.next() else { return Ok(()) };
        let message = format!(
            "the reading did not settle within {patience_s} s; steady the weights, and shield the stand from draughts and vibration"
        );
        let mut diagnosis = Diagnosis::new("gauge-unsettled", message).of(&first);
        diagnosis.other_suspects = names.collect();
        Err(Halt::Device(diagnosis))
    }

    pub(super) fn check_gauges(&self) -> Result<(), Halt> {
        let (rig, wiring) = (self.rig, self.wiring);
        for gauge in &self.gauges {
            let silent = |last| diagnose::silent_gauge(rig, wiring, gauge.index, last);
            return Err(Halt::Device(match gauge.trouble(self.now_s()) {
                None => continue,
                Some(Trouble::Clipped) => silent(Some(GaugeError::Saturated)),
                Some(Trouble::Silent(last)) => silent(last),
                Some(Trouble::Rate { hz }) => wrong_rate(rig, wiring, gauge.index, hz),
            }));
        }
        Ok(())
    }
}
