//! Names the likely cause of what the fit leaves over.

use std::collections::BTreeMap;

use twinbench_analysis::motor::{Identification, Trace};
use twinbench_results::{Diagnosis, Step, significant};

/// A sound motor's speeds are within this share of one line.
const STRAIGHT_SHARE: f64 = 0.01;
/// A sound shaft leads its fit by less than this share of its time constant, or else by less than this.
const HARMLESS_LEAD_SHARE: f64 = 0.015;
const LEAST_LEAD_S: f64 = 0.4e-3;
/// Times after a start, in time constants.
const EARLY: [f64; 2] = [0.1, 0.3];
const SETTLED: [f64; 2] = [3.0, 5.0];
/// A filter has given 1 − e^−0.2 of its lead by the early time, or 18 %.
const EARLY_LEAD_SHARE: f64 = 0.22;
const SLOWEST_FILTER_S: f64 = 5e-3;

/// The share by which the speed is above the fit's in the last quarter.
fn late_excess(trace: &Trace) -> f64 {
    let late = |speeds: &[f64]| speeds[speeds.len() * 3 / 4..].iter().sum::<f64>();
    late(&trace.speed) / late(&trace.fitted_speed) - 1.0
}

/// For steps. `volts_of` gives each recording's voltage. Both signs count together, so that
/// friction by direction cancels.
pub fn warn_of_bent_line(found: &Identification, volts_of: &dyn Fn(usize) -> f64, step: &mut Step) {
    let mut by_size = BTreeMap::<u64, Vec<f64>>::new();
    for (index, trace) in found.traces.iter().enumerate() {
        by_size.entry(volts_of(index).abs().to_bits()).or_default().push(late_excess(trace));
    }
    let means = by_size
        .iter()
        .map(|(bits, each)| (f64::from_bits(*bits), each.iter().sum::<f64>() / each.len() as f64));
    let bent = means.filter(|(_, share)| share.is_finite() && share.abs() > STRAIGHT_SHARE);
    let Some((volts, share)) = bent.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) else { return };
    let message = format!(
        "at {} V the steady speed is {} % {} the fit's, so the constants may be further off than stated; most likely the bridge has a largest duty or a dead time that the rig file does not declare, or it coasts between pulses",
        significant(volts, 3),
        significant(100.0 * share.abs(), 2),
        if share > 0.0 { "above" } else { "below" }
    );
    step.warnings.push(Diagnosis::new("speed-not-linear", message));
}

/// After each start, the shaft is ahead of the fit. Noise in the speed hides that from the fit, and
/// the position shows it.
pub struct Lead {
    /// Of the time constant.
    pub share: f64,
    lead_s: f64,
    /// Play gives much of its lead before the load has been struck, and a filter gives it evenly.
    is_play: bool,
}

/// Of one step, each as a time at the steady speed.
struct Leads {
    early_s: f64,
    settled_s: f64,
    count_s: f64,
}

impl Leads {
    /// None unless the step lasts until its speed has settled.
    fn of(trace: &Trace, time_constant_s: f64, per_count: f64) -> Option<Self> {
        let start = trace.fitted_speed.iter().position(|speed| *speed != 0.0)?.max(1);
        let (start_s, top_speed) = (*trace.time_s.get(start)?, *trace.fitted_speed.last()?);
        let mut lead_s = 0.0;
        let add_row = |row: usize| {
            let odd_speed = trace.speed[row] - trace.fitted_speed[row];
            lead_s += odd_speed / top_speed * (trace.time_s[row] - trace.time_s[row - 1]);
            ((trace.time_s[row] - start_s) / time_constant_s, lead_s)
        };
        let leads = Vec::from_iter((start..trace.time_s.len() * 3 / 4).map(add_row));
        let mean_s = |[from, to]: [f64; 2]| {
            let within = leads.iter().filter(|(taken, _)| (from..to).contains(taken));
            within.clone().map(|(_, lead_s)| lead_s).sum::<f64>() / within.count() as f64
        };
        // A steady speed above the fit's gains a lead too, which is not the start's.
        let gained_s =
            late_excess(trace).max(0.0) * time_constant_s * (SETTLED[0] + SETTLED[1]) / 2.0;
        (leads.last()?.0 > SETTLED[1]).then(|| Self {
            early_s: mean_s(EARLY),
            settled_s: mean_s(SETTLED) - gained_s,
            count_s: per_count / top_speed.abs(),
        })
    }
}

impl Lead {
    /// For steps with a current sensor, whose known lag explains a lead of `known_s`.
    pub fn of(found: &Identification, per_count: f64, known_s: f64) -> Option<Self> {
        let time_constant_s = found.resistance.value().and(found.time_constant.value())?;
        let each = found.traces.iter().map(|trace| Leads::of(trace, time_constant_s, per_count));
        let each: Vec<Leads> = each.collect::<Option<_>>()?;
        let mean = |of: fn(&Leads) -> f64| each.iter().map(of).sum::<f64>() / each.len() as f64;
        let lead_s = mean(|it| it.settled_s);
        let least_s = known_s + (HARMLESS_LEAD_SHARE * time_constant_s).max(LEAST_LEAD_S);
        // A dead time gives a lead at some voltages only.
        each.iter().all(|it| it.settled_s > least_s.max(it.count_s / 2.0)).then(|| Self {
            share: lead_s / time_constant_s,
            lead_s,
            is_play: mean(|it| it.early_s) > EARLY_LEAD_SHARE * lead_s || lead_s > SLOWEST_FILTER_S,
        })
    }

    pub fn warn(&self, step: &mut Step) {
        let filter = "the current sensor has a filter, which the wiring should declare as `filter`";
        let play = "a load behind the gear's play follows late, so test the motor without it";
        let [first, second] = if self.is_play { [play, filter] } else { [filter, play] };
        let message = format!(
            "after each start the shaft is {} ms ahead of the fit, which puts the resistance about {} % high; most likely {first}; or else {second}",
            significant(1e3 * self.lead_s, 2),
            significant(100.0 * self.share, 2),
        );
        step.warnings.push(Diagnosis::new("shaft-leads-fit", message));
    }
}
