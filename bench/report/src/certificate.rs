//! A calibration's printable certificate.

use maud::html;
use twinbench_results::{Run, Step, significant};

use crate::html::{budget, facts, measurements, page, table};
use crate::plot;
use crate::shown::{self, safe};

/// The certificate of the calibration that `step` made, if it made one.
pub fn certificate(run: &Run, step: &Step) -> Option<String> {
    let made = step.calibration.as_ref()?;
    let or_unknown = |text: &Option<String>| text.clone().unwrap_or("not given".to_owned());
    let [low_n, high_n] = made.range_n.map(|load_n| significant(load_n, 5));
    let weights_due =
        made.weights_due.as_ref().map(|due| format!(", due {due}")).unwrap_or_default();
    let particulars = [
        ("Sensor", made.gauge.clone()),
        ("Serial number", or_unknown(&made.serial)),
        ("Certificate", made.id.clone()),
        ("Calibrated", made.made.clone()),
        (
            "Due",
            if made.simulated { "holds for its own run only".to_owned() } else { made.due.clone() },
        ),
        ("Range", format!("{low_n} to {high_n} N")),
        ("Rig", or_unknown(&step.rig)),
        ("Unit under test", or_unknown(&run.dut)),
        ("Operator", or_unknown(&run.operator)),
        ("Ambient", or_unknown(&shown::ambient(run))),
        ("Weights", format!("within {} %", significant(made.weights_tolerance * 100.0, 4))),
        ("Weights' certificate", or_unknown(&made.weights_certificate) + &weights_due),
        ("Gravity", format!("{:.5} m/s²", made.gravity_m_s2)),
        ("Twinbench", run.version.clone()),
    ];
    let terms = made.coefficients.iter().zip(["", "·F", "·F²", "·F³"]);
    let terms: Vec<_> =
        terms.map(|(factor, power)| format!("{}{power}", significant(factor * 1e3, 7))).collect();
    let determined: Vec<_> = step.measurements.iter().filter(|it| it.value.is_some()).collect();
    let body = html! {
        div.certificate {
            @if made.simulated { div.stamp { "Simulated" small { "Not valid for any real sensor" } } }
            h1 { "Calibration certificate" }
            (facts(&particulars.map(|(name, fact)| (name, safe(&fact)))))
            h3 { "Result" }
            pre { "reading in mV/V = " (terms.join(" + ").replace("+ -", "− ")) ", with F in N" }
            @for warning in &step.warnings { p.trouble.inconclusive { "Warning, " (shown::diagnosis(warning)) } }
            (measurements(step, &determined))
            ul.quiet {
                li { "Each uncertainty is the half-width of a 95 % interval. Decision rule: " (run.decision_rule.statement()) "." }
                @for remark in shown::remarks(step) { li { (remark) } }
            }

            div.figures { @for figure in step.figures.iter().take(2) { (plot::figure(figure)) } }
            h3 { "Uncertainty budget of the curve" }
            (budget(step, &determined[..made.coefficients.len().min(determined.len())]))
            @for listed in &step.tables { h3 { (listed.title) } (table(listed)) }
            div.signatures { span { "Calibrated by" } span { "Approved by" } span { "Date" } }
        }
    };
    let simulated = if made.simulated { " (simulated)" } else { "" };
    Some(page(&format!("Calibration certificate: {}{simulated}", safe(&made.gauge)), body))
}
