use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Calibration, Correction, FORMAT, Figure, KeptTraces, LeftOn, Measurement, Observation,
    Particulars, Rule, Table, Verdict,
};

/// One run of a suite, or one analysis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// The format version.
    pub format: u32,
    /// The worst of the steps'.
    pub verdict: Verdict,
    /// Whether it was cut off, or is still going on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// Whether a twin stood in for the rig.
    pub simulated: bool,
    /// How long it took on the controller's clock.
    pub rig_time_s: f64,
    /// Where it is kept.
    pub folder: Option<String>,
    /// The suite's title.
    pub title: String,
    /// The rig's name.
    pub rig: Option<String>,
    /// What it ran on: `twin`, `pi` or `serial:PORT`.
    pub on: Option<String>,
    /// Whose wiring was used: `nucleo` or `pi`.
    pub home: Option<String>,
    /// The build that it belongs to.
    pub build: Option<String>,
    /// The serial number of the unit under test.
    pub dut: Option<String>,
    /// The serial number of each gauge that it reads and that has one of its own, by the gauge's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub serials: BTreeMap<String, String>,
    /// When the suite last judged this unit, if this run is a retest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retest_of: Option<String>,
    /// The lot that the unit belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lot: Option<String>,
    /// Whom its certificates are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub customer: Option<String>,
    /// Who ran it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    /// The room's temperature, as the operator gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ambient_temperature_c: Option<f64>,
    /// The room's relative humidity, likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ambient_humidity_percent: Option<f64>,
    /// The folder in which real sensors' calibrations are stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_store: Option<String>,
    /// The product variant whose limits held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The answers that were given beforehand, by the name of the question.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub answers: BTreeMap<String, String>,
    /// Where its suite file is, if that has scripts. A resumed run takes them from there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite_file: Option<String>,
    /// When it began, in UTC.
    pub started: String,
    /// What it is sorted by in place of `started`, if the clock was then behind an earlier run's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sorts_as: Option<String>,
    /// The version of Twinbench.
    pub version: String,
    /// The twin's seed.
    pub seed: Option<u64>,
    /// The run that the twin was fitted to. A twin with a seed and without this is nominal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_fitted_to: Option<String>,
    /// The faults that were injected into the twin.
    pub faults: Vec<String>,
    /// How uncertainty entered the verdicts.
    pub decision_rule: Rule,
    /// Which steps keep their raw samples.
    #[serde(skip_serializing_if = "KeptTraces::is_all")]
    pub kept_traces: KeptTraces,
    /// How the link and the controller behaved.
    pub notes: Vec<String>,
    /// The folder of the run whose samples this one judged again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged_from: Option<String>,
    /// In the order in which they ran. All that `history` lists must come before them.
    pub steps: Vec<Step>,
    /// The CRC-32 of each input file and trace, by its path in the run's folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub checksums: BTreeMap<String, u32>,
}

impl Run {
    /// A run with no steps yet.
    pub fn new(title: &str, started: &str) -> Self {
        Self {
            format: FORMAT,
            title: title.to_owned(),
            started: started.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            ..Self::default()
        }
    }

    /// Whether it says anything of the unit. A missed limit stands, whatever then befell the bench.
    pub fn judges_unit(&self) -> bool {
        self.steps.iter().any(|step| step.verdict == Verdict::Fail)
            || (!self.unfinished && (Verdict::Pass..=Verdict::Fail).contains(&self.verdict))
    }

    /// Sets the verdict and the time from the steps'. A run that measured nothing is an error, and
    /// one that skipped a step cannot pass.
    pub fn conclude(&mut self) {
        self.unfinished = self.steps.iter().any(|step| step.unfinished);
        let attempts = self.steps.iter().flat_map(|step| step.attempts.iter().chain([step]));
        self.rig_time_s =
            (attempts.fold(0.0, |sum_s, it| sum_s + it.rig_time_s) * 1e3).round() / 1e3;
        let worst = self.steps.iter().map(|step| step.verdict).max();
        self.verdict = worst.filter(|worst| *worst != Verdict::Skipped).unwrap_or(Verdict::Error);
        if self.steps.iter().any(|step| step.verdict == Verdict::Skipped) {
            self.verdict = self.verdict.max(Verdict::Inconclusive);
        }
    }
}

/// One procedure on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Step {
    /// As in the suite.
    pub name: String,
    /// What was done.
    pub procedure: String,
    /// The worst of its measurements', unless it could not measure.
    pub verdict: Verdict,
    /// Whether resuming its run would run it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// The rig's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rig: Option<String>,
    /// How long it took on the controller's clock.
    pub rig_time_s: f64,
    /// What it found.
    pub measurements: Vec<Measurement>,
    /// What it found in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observations: Vec<Observation>,
    /// Why it could not measure.
    pub diagnoses: Vec<Diagnosis>,
    /// Doubts that did not stop it.
    pub warnings: Vec<Diagnosis>,
    /// How it was measured, in sentences.
    pub notes: Vec<String>,
    /// What the bench rode through, such as `lost_samples`, and how often.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<String, u64>,
    /// Whether the values are in a file's own units.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_units: bool,
    /// What measured the position, in a step that judges motion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position_source: Option<PositionSource>,
    /// Text for the rig file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
    /// The earlier calibrations through which its gauges were read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calibrations_used: Vec<Calibration>,
    /// The calibration that it made, if it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    /// The corrections through which the rig's own sensors were read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections_used: Vec<Correction>,
    /// The correction that it made, if it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
    /// What each instrument that it used called itself.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub instruments: BTreeMap<String, String>,
    /// What it left switched on.
    #[serde(skip_serializing_if = "LeftOn::is_empty")]
    pub left_on: LeftOn,
    /// Other files that it kept, relative to the run's folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    /// The printable certificate of that calibration, relative to the run's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate: Option<String>,
    /// The same as a Digital Calibration Certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digital_certificate: Option<String>,
    /// Its raw samples, relative to the run's folder.
    pub traces: Vec<String>,
    /// Whether it had raw samples that the run was told not to keep.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub traces_discarded: bool,
    /// Its earlier attempts, if it was retried.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Step>,
    /// Plots for the report.
    #[serde(skip)]
    pub figures: Vec<Figure>,
    /// Tables for the report.
    #[serde(skip)]
    pub tables: Vec<Table>,
    /// What its certificate says besides the results.
    #[serde(skip)]
    pub particulars: Option<Box<Particulars>>,
}

impl Step {
    /// Whether it got to its end, whatever its limits then said.
    pub fn has_measured(&self) -> bool {
        (Verdict::Pass..=Verdict::Fail).contains(&self.verdict)
    }

    /// A step that has not run.
    pub fn new(name: &str, procedure: &str) -> Self {
        Self { name: name.to_owned(), procedure: procedure.to_owned(), ..Self::default() }
    }

    /// The measurement of this name.
    pub fn measurement(&self, name: &str) -> Option<&Measurement> {
        self.measurements.iter().find(|measurement| measurement.name == name)
    }

    /// Adds to one of the counts.
    pub fn count(&mut self, what: &str, times: u64) {
        if times > 0 {
            *self.counts.entry(what.to_owned()).or_default() += times;
        }
    }

    /// Adds a warning that keeps the step from passing, such as that its repeats disagree.
    pub fn doubt(&mut self, warning: Diagnosis) {
        self.warnings.push(Diagnosis { prevents_pass: true, ..warning });
    }

    /// Sets every verdict. A step that determined nothing, or is in doubt, is inconclusive.
    pub fn judge(&mut self, rule: Rule) {
        for measurement in &mut self.measurements {
            measurement.verdict = measurement.judge(rule);
        }
        let observed = self.observations.iter().map(Observation::verdict);
        let worst =
            self.measurements.iter().map(|measurement| measurement.verdict).chain(observed).max();
        let is_doubted = self.warnings.iter().any(|warning| warning.prevents_pass);
        self.verdict = match worst {
            _ if !self.diagnoses.is_empty() => Verdict::Error,
            None | Some(Verdict::Skipped) => Verdict::Inconclusive,
            Some(Verdict::Pass) if is_doubted => Verdict::Inconclusive,
            Some(worst) => worst,
        };
    }
}

/// What was seen, and what to check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// A stable name for scripts.
    pub code: String,
    /// The axis or gauge, unless it concerns the whole rig.
    pub device: Option<String>,
    /// Other devices whose fault would have looked the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_suspects: Vec<String>,
    /// For the technician.
    pub message: String,
    /// Whether, as a warning, it keeps its step from passing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prevents_pass: bool,
}

impl Diagnosis {
    /// One that concerns no single device.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            device: None,
            other_suspects: Vec::new(),
            message: message.into(),
            prevents_pass: false,
        }
    }

    /// The same, of one device.
    #[must_use]
    pub fn of(self, device: &str) -> Self {
        Self { device: Some(device.to_owned()), ..self }
    }
}

/// What measured the position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PositionSource {
    /// The encoders that the servos use.
    Encoders,
    /// A reference encoder or an outside instrument.
    Reference,
    /// Reference encoders on some axes, and the servos' on the rest.
    Mixed,
}

impl PositionSource {
    /// In a sentence, for reports.
    pub fn statement(self) -> &'static str {
        match self {
            Self::Encoders => {
                "Position came from the rig's own encoders, which do not see backlash, flex or wrong link lengths."
            }
            Self::Reference => "Position came from a reference, not from the rig's own encoders.",
            Self::Mixed => {
                "Position came from a reference encoder on the axes that have one, and from the rig's own encoders on the rest."
            }
        }
    }
}
