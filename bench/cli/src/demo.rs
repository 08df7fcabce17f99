//! `demo`.

use clap::Args;
use twinbench_job::DEFAULT_SEED;

use crate::failure::Outcome;
use crate::progress::Progress;
use crate::record::{self, Keeping, Traces};
use crate::screen::Screen;
use crate::signals::Signals;

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench demo --seed 7 --out /tmp/demo")]
pub struct Demo {
    /// Seeds the twins' noise
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    traces: Traces,
}

impl Demo {
    pub fn run(self, json: bool) -> Outcome {
        let mut keeping = self.keeping.always_kept();
        keeping.traces = self.traces.kept();
        let signals = Signals::catch()?;
        let demo = twinbench_job::Demo::new(self.seed, keeping)?;
        let screen = Screen::open();
        let mut progress = Progress::new(&screen, demo.duration_s(), false);
        let ended = demo.run(&mut progress, &signals.stop);
        screen.clear();
        let status = record::show(ended, json)?;
        Ok(signals.exit_code().unwrap_or(status))
    }
}
