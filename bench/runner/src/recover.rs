//! Finds what is sound in the folder of a run that was cut off.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use twinbench_files::plain;
use twinbench_results::{Run, Step, Verdict};

use crate::appender::Seal;
use crate::journal::{Journal, Reached};
use crate::trace::{Trace, TraceNames};
use crate::{RunFolder, Suite};

const CUT_OFF: &str = "cut-off";

/// What [`Suite::resume`] goes on from.
#[derive(Default)]
pub struct Recovered {
    pub(crate) steps: BTreeMap<String, Begun>,
    losses: Vec<String>,
}

impl Recovered {
    /// A sentence for each trace that has lost points which the operator was told were kept.
    pub fn losses(&self) -> &[String] {
        &self.losses
    }
}

/// The sound beginning of a step.
#[derive(Default)]
pub(crate) struct Begun {
    pub parts: usize,
    pub samples: (Trace, Seal),
    pub events: (Trace, Seal),
}

fn holds(path: &Path, wanted: Seal) -> bool {
    let (mut found, mut bytes) = (Seal::default(), vec![0; 1 << 16]);
    if let Ok(mut file) = File::open(path).map(|file| file.take(wanted.bytes)) {
        while let Ok(length @ 1..) = file.read(&mut bytes) {
            found.add(&bytes[..length]);
        }
    }
    found == wanted
}

/// Cuts a trace back to its seal, after putting the whole of it aside.
fn cut_back(path: &Path, seal: Seal, aside: &Path) -> io::Result<(Trace, Seal)> {
    let kept = aside.join(path.file_name().unwrap_or_default());
    let length = fs::metadata(path).map(|file| file.len()).ok();
    if length.is_some_and(|length| length > seal.bytes) {
        fs::create_dir_all(aside)?;
        if seal.bytes == 0 {
            fs::rename(path, kept)?;
        } else {
            fs::copy(path, kept)?;
            File::options().write(true).open(path)?.set_len(seal.bytes)?;
        }
    }
    Ok((if seal.bytes == 0 { Trace::default() } else { Trace::read(path, 1)? }, seal))
}

/// A twin writes its result only now and then, so it may have left attempts that are not on record.
fn clear_later_attempts(step: &Step, retries: u32, folder: &Path, aside: &Path) -> io::Result<()> {
    for attempt in step.attempts.len() + 2..=retries as usize + 1 {
        let TraceNames { samples, events, last } = TraceNames::new(&step.name, attempt);
        for name in [samples, events, last] {
            cut_back(&folder.join(name), Seal::default(), aside)?;
        }
    }
    Ok(())
}

/// Also returns the trace's name, if the journal has later points than the trace bears out.
fn recover_step(
    step: &Step,
    folder: &Path,
    points: &[Reached],
    aside: &Path,
) -> io::Result<(Begun, Option<String>)> {
    let names = TraceNames::new(&step.name, step.attempts.len() + 1);
    let [samples, events, last] =
        [&names.samples, &names.events, &names.last].map(|name| folder.join(name));
    let own: Vec<_> = points.iter().filter(|point| point.trace == names.samples).collect();
    let sound = own.iter().rfind(|it| holds(&samples, it.samples) && holds(&events, it.events));
    let [parts, kept] = [sound, own.last()].map(|point| point.map_or(0, |point| point.parts));
    cut_back(&last, Seal::default(), aside)?;
    let begun = Begun {
        parts,
        samples: cut_back(&samples, sound.map(|point| point.samples).unwrap_or_default(), aside)?,
        events: cut_back(&events, sound.map(|point| point.events).unwrap_or_default(), aside)?,
    };
    Ok((begun, (parts < kept).then_some(names.samples)))
}

impl Suite {
    /// Makes an unfinished run of this suite ready to go on. Samples after each step's last sound
    /// point are put aside in `cut-off/`. The error is for the user.
    pub fn recover(&mut self, run: &mut Run, folder: &RunFolder) -> Result<Recovered, String> {
        let path = folder.path();
        let shown = plain(&path.display().to_string());
        self.steps.retain(|planned| run.steps.iter().any(|step| step.name == planned.name));
        if !self
            .steps
            .iter()
            .map(|planned| &planned.name)
            .eq(run.steps.iter().map(|step| &step.name))
        {
            return Err(format!(
                "the steps in {shown}/result.json are not its suite's; restore it"
            ));
        }
        // Plots are not stored, so they are drawn again where the traces were kept.
        for index in 0..run.steps.len() {
            if run.steps[index].traces_discarded {
                continue;
            }
            let drawn = self.judge_again(self, run, &run.steps[index], path)?;
            (run.steps[index].figures, run.steps[index].tables) = (drawn.figures, drawn.tables);
        }
        let trouble = |error| {
            format!("cannot recover {shown}: {error}; check its permissions and free space")
        };
        let points = Journal::points(path).map_err(trouble)?;
        let places = (1..u32::MAX).map(|number| path.join(CUT_OFF).join(number.to_string()));
        let aside: PathBuf = places.into_iter().find(|place| !place.exists()).unwrap_or_default();
        let mut recovered = Recovered::default();
        for (planned, step) in self.steps.iter().zip(&run.steps).filter(|(_, it)| it.unfinished) {
            clear_later_attempts(step, planned.retries(), path, &aside).map_err(trouble)?;
            let (begun, damaged) = recover_step(step, path, &points, &aside).map_err(trouble)?;
            recovered.losses.extend(damaged.map(|trace| {
                let (trace, aside) = (plain(&trace), plain(&aside.display().to_string()));
                format!("{trace} was damaged, so its last points are taken again. What it held is in {aside}.")
            }));
            if step.verdict != Verdict::Skipped {
                let cause = step.diagnoses.first().map(|it| format!(" by `{}`", it.code));
                run.notes.push(format!(
                    "`{}` was cut off{}, and was resumed at {:.0} {}.",
                    step.name,
                    cause.unwrap_or_default(),
                    jiff::Timestamp::now(),
                    if begun.parts > 0 { "after its last sound point" } else { "from its start" }
                ));
            }
            if begun.parts > 0 {
                recovered.steps.insert(step.name.clone(), begun);
            }
        }
        run.notes.extend_from_slice(&recovered.losses);
        Ok(recovered)
    }
}
