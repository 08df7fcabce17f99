//! A calibrated gauge, for a twin file.

use twinbench_analysis::Estimate;
use twinbench_analysis::regression::regress;

use super::{CalibrateGauge, Direction, Role};
use crate::drive::bench::{LOAD, READING};
use crate::drive::findings::Findings;
use crate::drive::procedure::Context;
use twinbench_records::recording::{TIME, Traces};
use twinbench_results::Step;

/// Creep's time constant is sought among these shares of the time for which it was watched.
const CREEP_TIME_SHARES: [f64; 9] = [0.05, 0.1, 0.2, 0.3, 0.45, 0.65, 1.0, 1.5, 2.5];

impl CalibrateGauge {
    pub(super) fn find(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        let trace = &traces.samples;
        let (gauge, readings) = (&context.rig.gauges[self.gauge], trace.column(READING));
        let Ok(settled) = self.read(context.rig, traces, &mut Step::default()) else { return };
        let key = |name: &str| format!("gauge.{}.{name}", gauge.name);
        let (mut points, mut creeping, mut largest) = (Vec::new(), None, 0.0_f64);
        for (stage, rows) in trace
            .parts()
            .into_iter()
            .filter_map(|(part, rows)| Some((self.stages.get(part - 1)?, rows)))
        {
            let [load, peak] =
                [&stage.load, &stage.largest].map(|load| load.force_n / gauge.capacity_n);
            largest = largest.max(peak.abs());
            match stage.role {
                // The terms are those of the twin's gauge: a line, a bow, and a lens on the way down.
                Role::Point { direction, .. } => {
                    let lens = if direction == Direction::Falling {
                        4.0 * load * (1.0 - load / peak)
                    } else {
                        0.0
                    };
                    let mean = settled.points[points.len()].reading;
                    points.push(([1.0, load, 4.0 * load * (1.0 - load.abs()), lens], mean));
                }
                Role::Creep => creeping = Some(rows),
                _ => {}
            }
        }
        let line = || {
            regress(
                &points
                    .iter()
                    .map(|([one, load, ..], mean)| ([*one, *load], *mean))
                    .collect::<Vec<_>>(),
            )
        };
        let unknown = || Estimate::undetermined("too few loads");
        let Ok([zero, rated, bow, lens]) = regress(&points)
            .or_else(|_| line().map(|[zero, rated]| [zero, rated, unknown(), unknown()]))
        else {
            return;
        };
        let percent = 100.0 / rated.value().unwrap_or(f64::NAN);
        findings.estimate(key("zero"), &zero.scaled(1e3), "mV/V");
        let rated_output = rated.value().unwrap_or(f64::NAN);
        // The sensitivity's budget has the weights' and the converter's tolerances.
        let doubt = findings
            .step
            .measurement("sensitivity")
            .and_then(|it| Some((1e3 * rated_output * it.uncertainty? / it.value?).abs()));
        findings.add(key("rated_output"), 1e3 * rated_output, doubt, "mV/V");
        findings.estimate(key("end_point_nonlinearity"), &bow.scaled(percent), "%");
        let hysteresis = lens.scaled(percent);
        findings.add(
            key("hysteresis"),
            hysteresis.value().map_or(f64::NAN, |percent| percent.max(0.0)),
            hysteresis.half_width_95(),
            "%",
        );
        findings.add(key("gain_error"), 0.0, None, "%");
        // These two were measured as shares of the largest load's reading.
        findings.measured(key("noise"), "noise", |percent| percent * largest);
        findings
            .measured(key("drift"), "drift", |percent_s| percent_s * largest * percent.signum());

        let (Some(rows), time_s) = (creeping, trace.column(TIME)) else { return };
        let drift = findings.step.measurement("drift").and_then(|it| it.value).unwrap_or(0.0);
        let drift_per_s = drift * largest / percent.abs();
        let decays = CREEP_TIME_SHARES.into_iter().filter_map(|share| {
            let constant_s = share * (time_s[rows.end - 1] - time_s[rows.start]);
            // Creep trails the load, so it still remembers the series before.
            let (mut crept, mut terms) = (0.0, Vec::new());
            for row in (1..rows.end).filter(|row| time_s[*row] > time_s[row - 1]) {
                crept += (trace.column(LOAD)[row] / gauge.capacity_n - crept)
                    * -libm::expm1((time_s[row - 1] - time_s[row]) / constant_s);
                let reading = readings[row] - drift_per_s * time_s[row];
                terms.extend(rows.contains(&row).then_some(([1.0, crept], reading)));
            }
            let [_, size] = regress(&terms).ok()?;
            Some((constant_s, (size.value()? / size.sd()?).abs(), size))
        });
        if let Some((constant_s, _, size)) = decays.max_by(|a, b| a.1.total_cmp(&b.1)) {
            // Size and time trade against each other, so neither has an interval of its own.
            findings.add(key("creep"), percent * size.value().unwrap_or(f64::NAN), None, "%");
            findings.add(key("creep_time"), constant_s, None, "s");
        }
    }
}
