//! `demo`.

use clap::Args;
use twinbench_files::{Document, FileError};
use twinbench_fixtures::Fixture;
use twinbench_link::Session;
use twinbench_results::Verdict;
use twinbench_runner::{Host, Suite, VirtualOperator};
use twinbench_twin::TwinLink;

use crate::failure::{Failure, Outcome};
use crate::hardware::Target;
use crate::progress::Progress;
use crate::record::{self, Keeping};
use crate::screen::Screen;
use crate::signals::Signals;
use crate::twin::{DEFAULT_SEED, Loaded};

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench demo --seed 7 --out /tmp/demo")]
pub struct Demo {
    /// Seeds the twins' noise
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    keeping: Keeping,
}

/// A built-in rig's suite and its twin file.
pub fn built_in(files: &Fixture) -> Result<(Suite, Document), FileError> {
    let document = |name: &str, text| Document::new(format!("{}/{name}", files.name), text);
    let suite =
        Suite::parse(document("suite.toml", files.suite), |_| Ok(document("rig.toml", files.rig)))?;
    Ok((suite, document("twin.toml", files.twin)))
}

impl Demo {
    pub fn run(self, json: bool) -> Outcome {
        let mut run = self.keeping.begin("Every built-in suite");
        (run.on, run.seed) = (Some(Target::Twin.to_string()), Some(self.seed));
        let signals = Signals::catch()?;
        let folder = record::make_folder(self.keeping.out(), &mut run)?;
        let mut rigs = Vec::new();
        for files in twinbench_fixtures::ALL {
            let (suite, twin) = built_in(files)?;
            let inputs = [
                ("suite.toml", &suite.document),
                ("rig.toml", &suite.rig.document),
                ("twin.toml", &twin),
            ];
            record::keep_inputs(&folder, &format!("{}/", suite.rig.name), &inputs)?;
            rigs.push((Loaded::new(twin, &suite.rig, Some(self.seed), &[])?, suite));
        }
        record::seal(&folder, &mut run)?;
        let total_s = rigs.iter().map(|(_, suite)| suite.duration_s()).sum();
        let (screen, operator) = (Screen::open(), &mut VirtualOperator);
        let mut progress = Progress::new(&screen, total_s, false);
        let mut host = Host::new(operator, &mut progress, &signals.stop);
        host.folder = Some(&folder);
        let ran = rigs.iter().try_for_each(|(twin, suite)| {
            if run.verdict != Verdict::Aborted {
                suite.run(
                    &mut Session::open(Box::new(TwinLink::new(twin.start())))?,
                    &mut host,
                    &mut run,
                )?;
            }
            Ok::<_, Failure>(())
        });
        screen.close();
        ran?;
        // The rigs do not all have one home.
        run.home = None;
        let status = record::finish(run, Some(&folder), json)?;
        Ok(signals.exit_code().unwrap_or(status))
    }
}
