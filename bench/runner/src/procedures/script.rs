//! `script`: a child process that works the rig through lines of JSON. Limits and safety stay here.

mod calls;
mod child;
mod devices;
mod session;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use child::Child;
use schemars::JsonSchema;
use serde::Deserialize;
use session::Session;
use twinbench_files::quantity::{Positive, Time};
use twinbench_files::{Companion, plain};

use super::{Planned, switching};
use crate::drive::procedure::{
    Bench, Context, Diagnosis, Error, Estimate, Figure, FileError, Halt, Measurand, Outline,
    Planner, Procedure, Spanned, Step, Stroke, Traces,
};
use crate::drive::stated::{StatedUnit, lasting};

/// `twinbench.py`, which every script in Python can import.
pub const PYTHON_MODULE: &str = include_str!("../../python/twinbench.py");

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const CRASHED: &str = "script-crashed";
const MOST_MEASURES: usize = 100;
/// The trace has a row of the axes and gauges this often.
const ROW_TICKS: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// From the suite's folder, in which it also runs.
    file: Spanned<String>,
    /// The command before the file. By default Python for a .py file, and otherwise none.
    interpreter: Option<Vec<String>>,
    /// What it hands back: each name with its unit.
    #[serde(default)]
    measures: BTreeMap<Spanned<String>, Spanned<String>>,
    /// Those that it may drive or move.
    #[serde(default)]
    axes: Vec<Spanned<String>>,
    /// Those that it may read.
    #[serde(default)]
    gauges: Vec<Spanned<String>>,
    /// Those that it may switch.
    #[serde(default)]
    outputs: Vec<Spanned<String>>,
    /// Likewise.
    #[serde(default)]
    supplies: Vec<Spanned<String>>,
    /// Passed on to it.
    #[serde(default)]
    parameters: serde_json::Map<String, serde_json::Value>,
    /// How long it may take, apart from the operator's time.
    timeout: Option<Spanned<Positive<Time>>>,
    /// How long it may think between two calls.
    patience: Option<Spanned<Positive<Time>>>,
}

struct Script {
    name: String,
    file_name: String,
    /// There is none in a suite that came with a result, whose code is never run.
    source: Option<Companion>,
    folder: PathBuf,
    interpreter: Vec<String>,
    measures: Vec<(&'static str, StatedUnit)>,
    measure_names: Vec<String>,
    axes: Vec<usize>,
    gauges: Vec<usize>,
    switches: Vec<String>,
    parameters: serde_json::Map<String, serde_json::Value>,
    timeout_s: f64,
    patience_s: f64,
}

fn measures(
    planner: &Planner<'_>,
    settings: &Settings,
) -> Result<Vec<(&'static str, StatedUnit)>, FileError> {
    let mut measures = Vec::new();
    for (name, unit) in &settings.measures {
        let text = name.get_ref();
        let is_plain = text.starts_with(char::is_alphabetic)
            && text.len() <= 64
            && text.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
        if !is_plain || measures.len() == MOST_MEASURES {
            let help = format!(
                "give up to {MOST_MEASURES} names of letters, digits, - and _, each starting with a letter"
            );
            return planner.refuse(name.span(), "this cannot name a measurement", &help);
        }
        measures.push((name.span().start, (lasting(text), planner.unit(unit)?)));
    }
    measures.sort_by_key(|(place, _)| *place);
    Ok(measures.into_iter().map(|(_, measure)| measure).collect())
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let (settings, rig): (Settings, _) = (planner.settings()?, planner.rig);
    let file_name = settings.file.get_ref().trim().to_owned();
    let source =
        (!planner.document.is_kept_in_a_run()).then(|| planner.document.companion(&settings.file));
    let by_ending =
        || Vec::from_iter(file_name.to_lowercase().ends_with(".py").then(|| PYTHON.to_owned()));
    let mut switches = Vec::new();
    for name in &settings.outputs {
        switches.push(rig.outputs[planner.output(name)?].name.clone());
    }
    for name in &settings.supplies {
        switches.push(rig.instruments[switching::supply(planner, name)?].name.clone());
    }
    let measures = measures(planner, &settings)?;
    Ok(Box::new(Script {
        name: planner.name.to_owned(),
        source: source.transpose()?,
        folder: planner.document.path().with_file_name("."),
        interpreter: settings.interpreter.clone().unwrap_or_else(by_ending),
        measure_names: measures.iter().map(|(name, _)| (*name).to_owned()).collect(),
        measures,
        axes: settings
            .axes
            .iter()
            .map(|name| rig.find_axis(planner.document, name))
            .collect::<Result<_, _>>()?,
        gauges: settings.gauges.iter().map(|name| planner.gauge(name)).collect::<Result<_, _>>()?,
        switches,
        timeout_s: planner.seconds(&settings.timeout, 60.0, 0.1..=48.0 * 3600.0)?,
        patience_s: planner.seconds(&settings.patience, 10.0, 0.1..=3600.0)?,
        parameters: settings.parameters,
        file_name,
    }))
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

impl Script {
    /// Returns it with its own text as it is now, which may have been mended since the suite was read.
    fn start(&self, source: &Companion, scratch: &Path) -> io::Result<(Child, Vec<u8>)> {
        fs::write(scratch.join("twinbench.py"), PYTHON_MODULE)?;
        let (path, folder) = match &source.path {
            Some(path) => (std::path::absolute(path)?, self.folder.as_path()),
            None => {
                let path = scratch.join(last_part(&source.name));
                fs::write(&path, &source.bytes)?;
                (path, scratch)
            }
        };
        let mut words = self.interpreter.iter().map(PathBuf::from).chain([path.clone()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        let earlier = env::var_os("PYTHONPATH").unwrap_or_default();
        let python_path = [scratch.to_owned()]
            .into_iter()
            .chain(env::split_paths(&earlier).filter(|it| it != Path::new("")));
        command
            .args(words)
            .current_dir(folder)
            .env("PYTHONPATH", env::join_paths(python_path).map_err(io::Error::other)?);
        command.env("TWINBENCH_SCRIPT", calls::PROTOCOL.to_string());
        // So that a run on the twin is repeatable, and leaves nothing beside the suite.
        command.envs([
            ("PYTHONHASHSEED", "0"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
            ("PYTHONUTF8", "1"),
        ]);
        let text = fs::read(&path)?;
        Ok((Child::start(&mut command)?, text))
    }

    fn cannot_start(&self, reason: &str) -> Halt {
        let message = format!("{} cannot be started: {reason}", plain(&self.file_name));
        Halt::Device(Diagnosis::new("script-not-started", message))
    }

    fn converse(
        &self,
        context: &Context<'_>,
        bench: &mut Bench<'_, '_>,
        child: &mut Child,
    ) -> Result<(), Halt> {
        let deadline_s = bench.working_s() + self.timeout_s;
        let mut session = Session {
            script: self,
            context,
            child,
            deadline_s,
            thought: Duration::ZERO,
            is_driving: false,
            zeros: BTreeMap::new(),
        };
        bench.in_part(1, |bench| session.run(bench))?;
        let patience = Duration::from_secs_f64(self.patience_s);
        match bench.await_outside(patience, |turn| session.child.await_end(turn))? {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(session.fail(CRASHED, &format!("ended with {status}"))),
            None => Err(session.fail("script-hung", "did not end after it said `done`")),
        }
    }
}

impl Procedure for Script {
    fn measurands(&self) -> Vec<Measurand> {
        self.measures.iter().map(|(name, unit)| (*name, unit.stored)).collect()
    }

    fn outline(&self) -> Outline {
        let outline = Outline::lasting(self.timeout_s).moving(&self.axes).reading(&self.gauges);
        Outline { runs_script: true, ..outline.switching(&self.switches) }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let source = self
            .source
            .as_ref()
            .ok_or_else(|| self.cannot_start("code that came with a result is never run"))?;
        bench.record_every(ROW_TICKS, &self.axes, &self.gauges)?;
        let started = bench.meanwhile(|| {
            tempfile::tempdir()
                .and_then(|scratch| Ok((self.start(source, scratch.path())?, scratch)))
        })?;
        let ((mut child, text), _scratch) = started.map_err(|error| {
            let program = plain(self.interpreter.first().unwrap_or(&self.file_name));
            self.cannot_start(&format!("{error}; see that `{program}` is installed and may be run, or set the step's `interpreter`"))
        })?;
        let _ = bench.attach(last_part(&source.name), text);

        let mut outcome = self.converse(context, bench, &mut child);
        let output = if outcome.is_ok() {
            bench.meanwhile(|| child.kill())?
        } else {
            bench.make_safe();
            child.kill()
        };
        let last_words = String::from_utf8_lossy(&output)
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map(plain);
        if let (Err(Halt::Rig(diagnosis)), Some(words)) = (&mut outcome, last_words)
            && diagnosis.code == CRASHED
        {
            diagnosis.message += &format!(", with `{words}`");
        }
        if !output.is_empty() {
            let _ = bench.attach("output.txt", output);
        }
        outcome
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        for (name, unit) in &self.measures {
            let given = traces.log.readings.iter().find(|it| it.name == *name).cloned();
            let lacking =
                || unit.measurement(name, &Estimate::undetermined("the script did not measure it"));
            step.measurements.push(given.unwrap_or_else(lacking));
        }
        if self.measures.is_empty() {
            step.observations.push(twinbench_results::Observation::new(&self.file_name, "done"));
        }
        self.gauges.iter().for_each(|gauge| context.name_calibration(*gauge, step));
        for curves in &traces.log.curves {
            let Some((along, others)) = curves.columns.split_first() else { continue };
            let label = |name: &str, unit: &str| {
                if unit.is_empty() { name.to_owned() } else { format!("{name} ({unit})") }
            };
            for column in others {
                let figure = Figure::new(
                    &curves.name,
                    &label(&along.name, &along.unit),
                    &label(&column.name, &column.unit),
                );
                let stroke =
                    if column.values.len() <= 50 { Stroke::JoinedMarks } else { Stroke::Line };
                step.figures.push(figure.with(
                    &column.name,
                    stroke,
                    along.values.iter().copied().zip(column.values.iter().copied()),
                ));
            }
        }
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}
