//! An identified motor, its current sensor and its supply, for a twin file.

use twinbench_analysis::regression::regress;
use twinbench_protocol::config::SupplyConfig;

use super::IdentifyMotor;
use crate::drive::bench::{CURRENT, POSITION, SUPPLY, VOLTAGE};
use crate::drive::findings::Findings;
use crate::drive::procedure::Context;
use crate::machine;
use twinbench_records::recording::{TIME, Trace};

/// The speed is taken over this many rows on each side, which hides most of the encoder's steps.
const HALF_SPAN: usize = 5;
const MOST_ROWS: usize = 50_000;

/// The factors, and the standard deviation of what they leave.
fn fit<const N: usize>(rows: &[([f64; N], f64)]) -> Option<([f64; N], f64)> {
    let factors = regress(rows).ok()?.map(|factor| factor.value().unwrap_or(f64::NAN));
    let left = |(terms, value): &([f64; N], f64)| {
        (value - terms.iter().zip(factors).map(|(a, b)| a * b).sum::<f64>()).abs()
    };
    // From the median, so that the few rows at each jump of the voltage do not count.
    let mut sizes: Vec<f64> = rows.iter().map(left).collect();
    let middle = sizes.len() / 2;
    Some((factors, *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 / 0.6745))
}

impl IdentifyMotor {
    /// The inertia that a twin's mechanism adds by itself, with the axis in mid-sweep.
    fn mechanism_inertia(&self, context: &Context<'_>) -> f64 {
        let (rig, still) = (context.rig, vec![0.0; self.linked.len()]);
        let Some(place) = self.linked.iter().position(|axis| *axis == self.axis) else {
            return 0.0;
        };
        let (rest, mut unit) = (machine::at_rest(rig, &self.linked), still.clone());
        unit[place] = 1.0;
        let load = |accelerations: &[f64]| {
            machine::loads(rig, &self.linked, [&rest, &still, accelerations])[place]
        };
        load(&unit) - load(&still)
    }

    pub(super) fn find(&self, context: &Context<'_>, trace: &Trace, findings: &mut Findings<'_>) {
        let axis = &context.rig.axes[self.axis];
        let key = |name: &str| format!("axis.{}.{name}", axis.name);
        if !findings.measured(key("resistance"), "resistance", |ohm| ohm) {
            return;
        }
        for name in
            ["torque_constant", "inductance", "viscous_friction", "coulomb_friction", "delay"]
        {
            findings.measured(key(name), name, |value| value.max(0.0));
        }
        let has_drop =
            findings.step.measurement("voltage_drop").is_some_and(|it| it.value != Some(0.0));
        if has_drop && findings.measured(key("brush_drop"), "voltage_drop", |volts| volts.max(0.0))
        {
            findings.add(key("bridge.drop"), axis.bridge.drop_v, None, "V");
        }
        if axis.bridge.resistance_ohm > 0.0 {
            findings.add(key("bridge.resistance"), axis.bridge.resistance_ohm, None, "ohm");
        }
        let carried = self.mechanism_inertia(context);
        findings
            .measured(key("inertia"), "inertia", |inertia| (inertia - carried).max(0.1 * inertia));
        // The fit sees motor and load as one, and sees them through the sensors' gains.
        findings.measured(key("load_inertia"), "inertia", |_| 0.0);
        findings.measured(key("load_friction"), "coulomb_friction", |_| 0.0);
        findings.add(key("current.gain_error"), 0.0, None, "%");

        let [volts, amps, positions] =
            [VOLTAGE, CURRENT, POSITION].map(|signal| trace.signal(&axis.name, signal));
        let (time_s, supply_v) = (trace.column(TIME), trace.column(SUPPLY));
        let inner = trace
            .parts()
            .into_iter()
            .flat_map(|(_, rows)| rows.start + HALF_SPAN..rows.end.saturating_sub(HALF_SPAN));
        let rows: Vec<_> = inner.step_by(amps.len().div_ceil(MOST_ROWS).max(1)).collect();
        // The winding's own equation foretells each current from the last, and leaves the sensor's noise.
        let winding = rows.iter().map(|&row| {
            let [from, to] = [row + 1 - HALF_SPAN, row + HALF_SPAN];
            let speed = (positions[to] - positions[from]) / (time_s[to] - time_s[from]);
            ([amps[row], volts[row], speed, 1.0], amps[row + 1])
        });
        if let Some(([kept, .., constant_a], left_a)) = fit(&winding.collect::<Vec<_>>()) {
            let at_rest: Vec<_> = rows
                .iter()
                .filter(|&&row| {
                    volts[row - HALF_SPAN..=row].iter().all(|v| *v == 0.0)
                        && positions[row - HALF_SPAN] == positions[row]
                })
                .map(|row| amps[*row])
                .collect();
            let zero_a = if at_rest.len() > 100 {
                at_rest.iter().sum::<f64>() / at_rest.len() as f64
            } else {
                constant_a / (1.0 - kept)
            };
            findings.add(key("current.offset"), zero_a, None, "A");
            findings.add(key("current.noise"), left_a / libm::hypot(1.0, kept), None, "A");
        }
        let drawn = rows
            .iter()
            .map(|&row| ([1.0, -volts[row - 1] * amps[row] / supply_v[row]], supply_v[row]));
        let is_measured = !matches!(context.wiring.bench.supply, SupplyConfig::Assumed { .. });
        if let Some(([idle_v, ohm], noise_v)) =
            fit(&drawn.collect::<Vec<_>>()).filter(|_| is_measured)
        {
            for (name, value, unit) in [
                ("voltage", idle_v, "V"),
                ("resistance", ohm.max(0.0), "ohm"),
                ("noise", noise_v, "V"),
                ("gain_error", 0.0, "%"),
            ] {
                findings.add(format!("supply.{name}"), value, None, unit);
            }
        }
    }
}
