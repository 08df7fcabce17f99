//! `twin fit`.

use std::path::PathBuf;

use clap::Args;
use twinbench_files::quantity::{Positive, Ratio};
use twinbench_job::{Job, Procedures};

use crate::failure::Outcome;
use crate::progress::Progress;
use crate::record::{self, DEFAULT_OUT};
use crate::screen::Screen;
use crate::signals::Signals;
use crate::terminal::{self, shown};

#[derive(Args)]
#[command(after_help = "The new twin.toml and its report go in a new run folder. Examples:
  twinbench twin fit results/v1.2/20261225T090000Z
  twinbench twin fit results/v1.2/20261225T090000Z --twin twin.toml --write fitted.toml --within 2%")]
pub struct Fit {
    /// The folder of a run that identified motors, homed axes or calibrated gauges
    run: PathBuf,
    /// A twin file for what the run did not measure [default: the run's own, or else the rig file's values]
    #[arg(long, value_name = "FILE")]
    twin: Option<PathBuf>,
    /// Also write the new twin file here; an existing file is never overwritten
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// Fail if a signal differs by more than this share of its range, such as 2%
    #[arg(long, value_name = "SHARE")]
    within: Option<Positive<Ratio>>,
    /// Where the new run is kept, as DIR/twin-fit/<run>/
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

impl Fit {
    pub fn run(self, procedures: &Procedures, as_json: bool) -> Outcome {
        let fitted = Job::fit_twin_with(&self.run, self.twin.as_deref(), procedures)?;
        if let Some(path) = &self.write {
            fitted.write(path)?;
        }
        let signals = Signals::catch()?;
        let screen = Screen::open();
        let mut progress = Progress::new(&screen, fitted.duration_s(), false).without_verdicts();
        let within = self.within.map(|share| share.si());
        let compared = fitted.compare(&self.out, within, &mut progress, &signals.stop);
        screen.clear();
        if let Some(status) = signals.exit_code() {
            return Ok(status);
        }
        let kept = compared.as_ref().ok().and_then(|run| Some(run.folder()?.join("twin.toml")));
        let status = record::show(compared, as_json)?;
        if let Some(path) = self.write.or(kept) {
            terminal::note(&format!("The fitted twin: {}", shown(&path)));
        }
        Ok(status)
    }
}
