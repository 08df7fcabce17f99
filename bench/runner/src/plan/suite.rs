//! The suite file: steps, their settings and their limits.

mod json_schema;
mod serials;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_files::{Companion, Document, FileError, Spanned, closest, plain};
use twinbench_results::{Diagnosis, Rule};

use crate::drive::diagnose;
use crate::drive::procedure::{Outline, Procedure};
use crate::plan::flow::{Flow, Stage};
use crate::plan::limits::Limits;
use crate::plan::registry::Procedures;

pub(super) const MOST_STEPS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Head {
    title: Option<String>,
    rig: Option<Spanned<String>>,
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["guarded", "simple"]))]
    decision_rule: Rule,
    /// A regular expression that the whole of a unit's serial number must match.
    serial_pattern: Option<Spanned<String>>,
    #[serde(default)]
    blind_spot: Vec<BlindSpot>,
}

/// A fault that the suite is known not to catch.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlindSpot {
    /// NAME, or NAME@DEVICE.
    fault: Spanned<String>,
    reason: Spanned<String>,
}

impl BlindSpot {
    /// `NAME` or `NAME@DEVICE`. Only a twin can tell whether there is such a fault.
    pub fn fault(&self) -> &str {
        self.fault.get_ref()
    }

    /// Why it cannot be caught.
    pub fn reason(&self) -> &str {
        self.reason.get_ref()
    }
}

/// A suite that has been checked against its rig.
#[derive(Clone)]
#[non_exhaustive]
pub struct Suite {
    /// The file itself.
    pub document: Document,
    /// What it is called.
    pub title: String,
    /// What it runs on.
    pub rig: Rig,
    /// How uncertainty enters its verdicts.
    pub rule: Rule,
    /// The product variant, once one is chosen.
    pub variant: Option<String>,
    /// In order.
    pub steps: Vec<PlannedStep>,
    /// What it says that it cannot catch.
    pub blind_spots: Vec<BlindSpot>,
    pub(crate) serial_pattern: Option<serials::Pattern>,
    /// Otherwise its steps with a script are skipped.
    pub(crate) starts_scripts: bool,
    /// Of all its steps, also those that are not chosen, since a kept suite is read whole.
    pub(crate) companions: Vec<Companion>,
}

/// A step that is ready to run.
#[derive(Clone)]
pub struct PlannedStep {
    pub(crate) name: String,
    pub(crate) procedure_name: &'static str,
    pub(crate) procedure: Arc<dyn Procedure>,
    pub(crate) limits: Limits,
    pub(crate) variants: BTreeMap<String, Limits>,
    pub(crate) flow: Flow,
}

impl PlannedStep {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its procedure's name.
    pub fn procedure(&self) -> &'static str {
        self.procedure_name
    }

    /// How many of its measurements have limits.
    pub fn limit_count(&self) -> usize {
        self.limits.len()
    }

    /// How often it may be tried again.
    pub fn retries(&self) -> u32 {
        self.flow.retries
    }

    /// A warning, if one of its limits is on something that the rig's sensors cannot see.
    pub fn blind_limit(&self, rig: &Rig, wiring: &Wiring) -> Option<Diagnosis> {
        let unseen = self.procedure.unseen(rig, wiring)?;
        let limited = unseen.measurements.iter().filter(|name| self.limits.holds_for(name));
        let names: Vec<_> = limited.map(|name| format!("`{name}`")).collect();
        let message = format!(
            "this rig cannot see all of {}, so a pass does not prove that limit: {}",
            names.join(", "),
            unseen.reason
        );
        let warning = Diagnosis::new("limit-not-seen", message).of(&rig.axes[unseen.axis].name);
        (!names.is_empty()).then_some(warning)
    }

    /// That warning, and those of whatever else in this wiring spoils its figures.
    pub fn warnings(&self, rig: &Rig, wiring: &Wiring) -> Vec<Diagnosis> {
        self.blind_limit(rig, wiring)
            .into_iter()
            .chain(self.procedure.cautions(rig, wiring))
            .collect()
    }

    /// What it will do.
    pub fn outline(&self) -> Outline {
        self.procedure.outline()
    }
}

impl Suite {
    /// Reads a suite file and the rig file that it names.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::read_with(path, &Procedures::built_in())
    }

    /// The same for a suite that may name procedures of your own.
    pub fn read_with(path: &Path, procedures: &Procedures) -> Result<Self, FileError> {
        Self::parse_with(Document::read(path)?, Document::read, procedures)
    }

    /// Parses a suite. `open_rig` is given the path of its rig file.
    pub fn parse(
        document: Document,
        open_rig: impl FnOnce(&Path) -> Result<Document, FileError>,
    ) -> Result<Self, FileError> {
        Self::parse_with(document, open_rig, &Procedures::built_in())
    }

    /// The same for a suite that may name procedures of your own.
    pub fn parse_with(
        document: Document,
        open_rig: impl FnOnce(&Path) -> Result<Document, FileError>,
        procedures: &Procedures,
    ) -> Result<Self, FileError> {
        let mut root = document.root()?;
        let tables = root.take("step").map(|steps| steps.tables("step")).transpose()?;
        if tables.is_none()
            && ["axis", "gauge", "wiring"].iter().any(|key| root.take(key).is_some())
        {
            return Err(document.error(
                0..0,
                "this is a rig or a twin file",
                "give the suite file",
            ));
        }
        let head: Head = root.parse_beside(&["format", "step"])?;
        let tables = tables.filter(|tables| (1..=MOST_STEPS).contains(&tables.len()));
        let tables = tables.ok_or_else(|| {
            let message = format!("a suite needs from 1 to {MOST_STEPS} steps");
            document.error(0..0, &message, "start each with [[step]]")
        })?;

        // A suite written on Windows must find its rig elsewhere too.
        let rig_name =
            head.rig.as_ref().map_or("rig.toml".into(), |rig| rig.get_ref().replace('\\', "/"));
        let rig_path = document.path().with_file_name("").join(rig_name);
        let rig = open_rig(&rig_path).map_err(|error| {
            let span = head.rig.as_ref().map_or(0..0, Spanned::span);
            document.error(
                span,
                error.message(),
                "`rig` is the rig file's path, from this file's folder",
            )
        });
        let rig = Rig::parse(rig?)?;

        let steps = steps::plan(&document, &rig, procedures, tables)?;
        let title = head.title.unwrap_or_else(|| rig.name.clone());
        if let Some(spot) = head.blind_spot.iter().find(|spot| spot.reason().trim().is_empty()) {
            return Err(document.error(
                spot.reason.span(),
                "this reason is empty",
                "say why no step can catch the fault",
            ));
        }
        let questions = steps.iter().flat_map(|step| step.outline().questions);
        let pictures = questions.filter_map(|(_, question)| question.picture);
        let pattern = head.serial_pattern.map(|text| serials::Pattern::parse(&document, &text));
        Ok(Self {
            serial_pattern: pattern.transpose()?,
            companions: rig.companions().chain(pictures).collect(),
            starts_scripts: !document.is_kept_in_a_run(),
            document,
            title,
            rig,
            rule: head.decision_rule,
            variant: None,
            steps,
            blind_spots: head.blind_spot,
        })
    }

    /// Finds a mistake in the rig file that lets it be read, but not homed.
    pub fn check_homing(&self, wiring: &Wiring) -> Result<(), FileError> {
        let wrong = |axis| Some((axis, diagnose::wrong_search_sign(&self.rig, wiring, axis)?));
        let Some((axis, diagnosis)) = (0..self.rig.axes.len()).find_map(wrong) else {
            return Ok(());
        };
        let document = &self.rig.document;
        let tables = document.root()?.get("axis").map(|axes| axes.tables("axis")).transpose()?;
        let speed = tables.and_then(|tables| tables.get(axis)?.get("home")?.get("search_speed"));
        Err(document.error(speed.map_or(0..0, |speed| speed.span()), &diagnosis.message, ""))
    }

    /// An error that points at one of its blind spots. `reason` may end with the mend.
    pub fn refuse_blind_spot(&self, spot: &BlindSpot, reason: &str) -> FileError {
        self.document.error(spot.fault.span(), reason, "")
    }

    /// About how long it takes, apart from the operator's time.
    pub fn duration_s(&self) -> f64 {
        self.steps.iter().map(|step| step.outline().duration_s).sum()
    }

    /// The same steps, which then pass as long as they can measure.
    #[must_use]
    pub fn without_limits(&self) -> Self {
        let mut free = self.clone();
        free.steps.iter_mut().for_each(|step| step.limits = Limits::default());
        free
    }

    /// The same steps, of which those with a script are skipped.
    #[must_use]
    pub fn without_scripts(self) -> Self {
        Self { starts_scripts: false, ..self }
    }

    /// The pictures and the models' files that it and its rig name.
    pub fn companions(&self) -> &[Companion] {
        &self.companions
    }

    /// Checks an answer that is given beforehand. The error is for the user.
    pub fn check_answer(&self, name: &str, typed: &str) -> Result<(), String> {
        let outlines = Vec::from_iter(self.steps.iter().map(PlannedStep::outline));
        let questions = || outlines.iter().flat_map(|outline| &outline.questions);
        if let Some((_, question)) =
            questions().find(|(own, _)| own.to_lowercase() == name.to_lowercase())
        {
            let refusal =
                |reason| format!("`{}` is no answer to `{}`; {reason}", plain(typed), plain(name));
            return question.read(typed).map(drop).map_err(refusal);
        }
        if name.contains('.') && outlines.iter().any(|outline| outline.runs_script) {
            return Ok(());
        }
        let help = match closest(name, questions().map(|(own, _)| own.as_str())) {
            Some(meant) => format!("did you mean `{}`?", plain(meant)),
            None => {
                "give the name of an `ask` or `enter` step, or STEP.NAME for a script's question"
                    .to_owned()
            }
        };
        Err(format!("no question is called `{}`; {help}", plain(name)))
    }

    /// A suite of one of its steps, with those that the step needs.
    pub fn only(&self, step: &str) -> Option<Self> {
        let mut only = self.clone();
        only.select(&[step.to_owned()]).ok().map(|()| only)
    }

    /// The names of its product variants.
    pub fn variants(&self) -> BTreeSet<&str> {
        self.steps.iter().flat_map(|step| step.variants.keys().map(String::as_str)).collect()
    }

    /// Applies a product variant's limits. The error is for the user.
    pub fn choose_variant(&mut self, name: &str) -> Result<(), String> {
        let known = self.variants();
        if !known.contains(name) {
            let known: Vec<_> = known.iter().map(|own| format!("`{}`", plain(own))).collect();
            let help = if known.is_empty() {
                "it has none".to_owned()
            } else {
                format!("choose from {}", known.join(", "))
            };
            return Err(format!("the suite has no variant called `{}`; {help}", plain(name)));
        }
        self.variant = Some(name.to_owned());
        for step in &mut self.steps {
            step.variants.get(name).inspect(|limits| step.limits.replace(limits));
        }
        Ok(())
    }

    /// Keeps the steps with these names, or all if there are none, with the steps that they need
    /// and the teardown. The error is for the user.
    pub fn select(&mut self, names: &[String]) -> Result<(), String> {
        let same =
            |name: &String, step: &PlannedStep| name.to_lowercase() == step.name.to_lowercase();
        if let Some(name) =
            names.iter().find(|name| !self.steps.iter().any(|step| same(name, step)))
        {
            let known = || self.steps.iter().map(PlannedStep::name);
            let help = match closest(name, known()) {
                Some(meant) => format!("did you mean `{}`?", plain(meant)),
                None => {
                    format!("choose from {}", known().map(plain).collect::<Vec<_>>().join(", "))
                }
            };
            return Err(format!("the suite has no step called `{}`; {help}", plain(name)));
        }
        let mut kept = BTreeSet::new();
        for step in self.steps.iter().rev() {
            let is_named = names.is_empty() || names.iter().any(|name| same(name, step));
            if is_named || step.flow.stage != Stage::Test || kept.contains(&step.name) {
                kept.extend(
                    step.flow.needs.iter().chain(&step.flow.uses).chain([&step.name]).cloned(),
                );
            }
        }
        self.steps.retain(|step| kept.contains(&step.name));
        Ok(())
    }
}
