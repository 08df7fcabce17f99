//! Names the likely cause of what the fit leaves over.

use std::collections::BTreeMap;

use twinbench_analysis::motor::{Identification, Trace};
use twinbench_results::{Diagnosis, Step, significant};

/// A sound motor's speeds are within this share of one line.
const STRAIGHT_SHARE: f64 = 0.01;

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
