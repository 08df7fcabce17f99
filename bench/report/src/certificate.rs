//! A calibration's certificates: one to print, and one for machines.

mod digital;
mod in_use;
mod printed;
mod words;

use twinbench_results::{Calibration, Particulars, Run, Scale, Standard, Step, significant};

/// The certificate of the calibration that `step` made, if it made one.
pub fn certificate(run: &Run, step: &Step) -> Option<String> {
    Certificate::of(run, step).map(|it| it.printed())
}

/// The same as a Digital Calibration Certificate: XML by version 3.2.1 of PTB's schema.
pub fn digital_certificate(run: &Run, step: &Step) -> Option<String> {
    Certificate::of(run, step).map(|it| it.digital())
}

struct Certificate<'a> {
    run: &'a Run,
    step: &'a Step,
    made: &'a Calibration,
    particulars: Particulars,
}

impl<'a> Certificate<'a> {
    fn of(run: &'a Run, step: &'a Step) -> Option<Self> {
        let made = step.calibration.as_ref()?;
        let particulars = step.particulars.as_deref().cloned().unwrap_or_else(|| from_record(made));
        Some(Self { run, step, made, particulars })
    }

    fn number(&self) -> &str {
        self.made.number.as_ref().unwrap_or(&self.made.id)
    }

    fn day(&self) -> &str {
        self.made.made.split('T').next().unwrap_or_default()
    }

    fn due(&self) -> Option<&str> {
        (self.particulars.shows_due && !self.made.simulated).then_some(&self.made.due)
    }

    /// The room's and the procedure's, each with its name.
    fn conditions(&self) -> Vec<(&str, Option<String>)> {
        let own = [
            ("Temperature", self.run.ambient_temperature_c.map(|it| format!("{it} °C"))),
            ("Relative humidity", self.run.ambient_humidity_percent.map(|it| format!("{it} %"))),
            (
                "Excitation",
                self.particulars.excitation_v.map(|it| format!("{} V", significant(it, 6))),
            ),
            ("Readout", self.particulars.readout.clone()),
        ];
        let more =
            self.particulars.conditions.iter().map(|(name, it)| (name.as_str(), Some(it.clone())));
        own.into_iter().chain(more).collect()
    }

    /// What must be said of the results, each with a heading.
    fn statements(&self) -> Vec<(&'static str, String)> {
        let mut statements = Vec::new();
        if self.made.simulated {
            statements.push(("Simulated", "The readings are those of a simulated twin. This certificate is not valid for any real sensor.".to_owned()));
        }
        statements.push(("Scope", "The results relate only to the item that was calibrated, as it was on that day. This certificate may be reproduced only in full.".to_owned()));
        statements.push(("Uncertainty", "Each uncertainty is expanded to a coverage probability of 95 %, following the Guide to the Expression of Uncertainty in Measurement.".to_owned()));
        let standards = &self.particulars.standards;
        let has_certificates = standards.iter().any(|it| it.certificate.is_some());
        let traced = if has_certificates {
            "The loads are traceable to the SI as far as the certificates of the standards show."
        } else {
            "No certificate is on record for the standards, so no traceability is claimed."
        };
        statements.push(("Traceability", traced.to_owned()));
        if self.step.measurements.iter().any(|it| it.is_limited()) {
            statements.push((
                "Limits",
                format!(
                    "The item met the limits that stand beside the results. Decision rule: {}.",
                    self.run.decision_rule.statement()
                ),
            ));
        }
        statements.push(("Conformity", "Figures in the manner of ISO 376 or ASTM E74 claim no conformity with those standards.".to_owned()));
        statements
            .extend(self.step.warnings.iter().map(|it| ("Warning", crate::shown::diagnosis(it))));
        statements
    }
}

/// What can be said of a calibration that was read back from a `result.json`.
fn from_record(made: &Calibration) -> Particulars {
    let mut weights = Standard::default();
    weights.name = "Standards".to_owned();
    weights.uncertainty =
        Some(format!("within {} %", significant(made.weights_tolerance * 100.0, 4)));
    (weights.certificate, weights.due) =
        (made.weights_certificate.clone(), made.weights_due.clone());
    let mut particulars = Particulars::default();
    (particulars.reading, particulars.standards) = (Scale::bridge(), vec![weights]);
    particulars.conditions = vec![("Gravity".to_owned(), format!("{:.5} m/s²", made.gravity_m_s2))];
    particulars.shows_due = !made.due.is_empty();
    if made.is_torque {
        particulars.load = Scale::torque();
    }
    particulars
}
