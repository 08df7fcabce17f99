//! Judges a log by the limits of one step of a suite. The suite's rig is not needed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use twinbench_files::units::Unit;
use twinbench_files::{Document, FileError, Node, Spanned, closest, plain};
use twinbench_results::{Measurement, Rule, Step, Verdict};

use super::for_each;
use super::limits::Bounds;
use super::suite::MOST_STEPS;

/// With one of these warnings the figures may be wrong, so they prove no limit.
const DOUBTS: [&str; 6] =
    ["poor-fit", "filtered-speed", "on-a-rail", "stray-point", "unit-conflict", "signal-reversed"];

/// The limits by which a log is judged.
#[derive(Clone, Debug)]
pub struct Gate {
    suite: PathBuf,
    step: Option<String>,
}

impl Gate {
    /// Those of the suite's step of this name. With no name, those of its only step that has limits
    /// and the analysis's procedure.
    pub fn new(suite: PathBuf, step: Option<String>) -> Self {
        Self { suite, step }
    }

    /// The suite file.
    pub fn suite(&self) -> &Path {
        &self.suite
    }

    /// Puts the limits on an analysis and judges it again, by the rule that is returned.
    pub fn judge(&self, step: &mut Step) -> Result<Rule, FileError> {
        let document = Document::read(&self.suite)?;
        let root = document.root()?;
        let rule = root.get("decision_rule").map(|it| it.parse()).transpose()?.unwrap_or_default();
        let (name, limits) = self.choose(&document, &root, &step.procedure)?;
        for (key, bounds) in limits.parse::<BTreeMap<Spanned<String>, Bounds>>()? {
            limit(&document, &key, &bounds, step)?;
        }
        let suite = plain(&self.suite.display().to_string());
        step.notes.push(format!("The limits are those of step `{}` in {suite}.", plain(&name)));
        for warning in &mut step.warnings {
            warning.prevents_pass |= DOUBTS.contains(&warning.code.as_str());
        }
        step.judge(rule);
        step.calibration.take_if(|_| step.verdict != Verdict::Pass);
        Ok(rule)
    }

    /// The step's name and its table of limits.
    fn choose<'a>(
        &self,
        document: &Document,
        root: &Node<'a>,
        procedure: &str,
    ) -> Result<(String, Node<'a>), FileError> {
        let text = |table: &Node<'_>, key| table.get(key).and_then(|it| it.as_text());
        let is = |own: Option<String>, wanted: &str| {
            own.is_some_and(|own| own.trim().to_lowercase() == wanted.trim().to_lowercase())
        };
        let (mut limited, mut chosen) = (Vec::new(), Vec::new());
        for table in root.get("step").map(|it| it.tables("step")).transpose()?.unwrap_or_default() {
            for table in for_each::expand(document, None, table, MOST_STEPS, |_, _| false)? {
                let Some(limits) = table.get("limits").filter(|it| !it.entries().is_empty()) else {
                    continue;
                };
                let name = text(&table, "name").unwrap_or_default();
                limited.push(format!("`{}`", plain(&name)));
                let is_meant = match &self.step {
                    Some(wanted) => is(text(&table, "name"), wanted),
                    None => is(text(&table, "procedure"), procedure),
                };
                chosen.extend(is_meant.then_some((name, limits)));
            }
        }
        let problem = match (chosen.pop(), &self.step) {
            (Some(only), _) if chosen.is_empty() => return Ok(only),
            (Some(_), _) => "several steps could give the limits".to_owned(),
            (None, Some(name)) => format!("no step with limits is called `{}`", plain(name)),
            (None, None) => format!("no `{procedure}` step has limits"),
        };
        let help = match &limited[..limited.len().min(24)] {
            [] => "give a step a key such as `limits.gain = { min = \"2 rad/s/V\" }`".to_owned(),
            names => format!("choose one with --step: {}", names.join(", ")),
        };
        Err(document.error(0..0, &problem, &help))
    }
}

fn limit(
    document: &Document,
    key: &Spanned<String>,
    bounds: &Bounds,
    step: &mut Step,
) -> Result<(), FileError> {
    let name = key.get_ref().trim().to_lowercase();
    let Some(found) = step.measurements.iter_mut().find(|it| it.name == name) else {
        if let Some(meant) = closest(&name, step.measurements.iter().map(|it| it.name.as_str())) {
            let problem = format!("this analysis gives no `{}`", plain(&name));
            return Err(document.error(key.span(), &problem, &format!("did you mean `{meant}`?")));
        }
        // The bench itself measures more than a log can tell, and such a limit is still unproved.
        let unit = bounds.unit();
        let mut absent = Measurement::new(&name, &unit);
        [absent.min, absent.max] = bounds.resolve(document, key, (&name, &unit))?;
        absent.note = Some("a log cannot give it; take this limit out of the step".to_owned());
        step.measurements.push(absent);
        return Ok(());
    };
    if found.unit.parse::<Unit>().is_err() {
        let problem = format!("`{name}` is in {}, which no limit can be", plain(&found.unit));
        return Err(document.error(key.span(), &problem, "give each column's unit, as in 2:rpm"));
    }
    let [min, max] = bounds.resolve(document, key, (&name, &found.unit))?;
    (found.min, found.max) = (min.or(found.min), max.or(found.max));
    Ok(())
}
