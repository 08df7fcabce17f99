//! `check`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use twinbench_files::rig::Wiring;
use twinbench_files::{FORMAT, plain};
use twinbench_job::{Checked, Job, Procedures, Target};
use twinbench_protocol::BUS_BUDGET_US;
use twinbench_runner::PlannedStep;

use crate::failure::Outcome;
use crate::rehearsal;
use crate::signals::Signals;
use crate::terminal::{self, shown};

#[derive(Args)]
#[command(after_help = "Example:\n  twinbench check stand/suite.toml --on pi")]
pub struct Check {
    /// The suite file
    suite: PathBuf,
    /// Check only what this target needs: twin, pi or serial:PORT [default: everything in the files]
    #[arg(long, value_name = "TARGET")]
    on: Option<Target>,
    /// The twin file [default: twin.toml, beside the rig file]
    #[arg(long, value_name = "FILE")]
    twin: Option<PathBuf>,
    /// Only validate the files
    #[arg(long)]
    no_rehearsal: bool,
}

fn describe_step(step: &PlannedStep) -> String {
    let outline = step.outline();
    let limits = match step.limit_count() {
        0 => "no limits".to_owned(),
        1 => "1 limit".to_owned(),
        count => format!("{count} limits"),
    };
    let hands = if outline.needs_hands { ", needs an operator" } else { "" };
    format!(
        "  {}: {}, about {}, {limits}{hands}",
        plain(step.name()),
        step.procedure(),
        twinbench_report::duration(outline.duration_s)
    )
}

fn describe_wiring(wiring: &Wiring) -> String {
    let load = wiring.load;
    let mut parts =
        vec![format!("{:.0} of {BUS_BUDGET_US} µs of bus time in a tick", load.tick_us)];
    parts.extend(
        load.slow_tick_us
            .map(|us| format!("perhaps {us:.0} on a Pi 5, whose I2C is slower: `doctor` measures whether that is too long")),
    );
    parts.extend(load.line_share.map(|share| format!("{:.0} % of the serial line", share * 100.0)));
    parts.extend(
        (load.edges_per_s > 0.0).then(|| format!("{:.0} edges a second", load.edges_per_s)),
    );
    format!("The {}'s wiring takes {}.", wiring.home.name(), parts.join(", and "))
}

impl Check {
    pub fn run(self, procedures: &Procedures, as_json: bool) -> Outcome {
        let mut job = Job::open_with(&self.suite, procedures)?;
        if let Some(file) = self.twin {
            job = job.twin(file);
        }
        let suite = job.suite();
        let rig = &suite.rig;
        let Checked { wirings, twin_file, twin_mistake, weights, .. } =
            job.check(self.on.as_ref(), !self.no_rehearsal)?;
        if let Some(mistake) = twin_mistake {
            terminal::note(&mistake.to_string().replacen("error", "warning", 1));
        }
        let warnings = |step: &PlannedStep| {
            let mut all =
                Vec::from_iter(wirings.iter().flat_map(|wiring| step.warnings(rig, wiring)));
            all.sort_by(|a, b| a.code.cmp(&b.code));
            all.dedup_by(|a, b| a.code == b.code);
            all
        };
        let signals = Signals::catch()?;
        let is_rehearsed = twin_file.is_some() && !self.no_rehearsal;
        let rehearsal = is_rehearsed.then(|| rehearsal::play(job.clone(), &signals)).transpose()?;
        if let Some(status) = signals.exit_code() {
            return Ok(status);
        }
        if as_json {
            let step = |step: &PlannedStep| {
                let outline = step.outline();
                json!({ "name": step.name(), "procedure": step.procedure(), "duration_s": outline.duration_s, "needs_operator": outline.needs_hands,
                    "warnings": warnings(step) })
            };
            let wiring = |wiring: &&Wiring| {
                let load = wiring.load;
                json!({ "home": wiring.home.name(), "bus_time_s": load.tick_us / 1e6, "line_share": load.line_share, "edges_per_s": load.edges_per_s })
            };
            let (steps, wirings) = (
                Vec::from_iter(suite.steps.iter().map(step)),
                Vec::from_iter(wirings.iter().map(wiring)),
            );
            let found = json!({ "format": FORMAT, "title": suite.title, "rig": rig.name, "steps": steps, "wirings": wirings,
                "weights": weights, "rehearsal": rehearsal.as_ref().map(rehearsal::json) });
            terminal::say_json(&format!("{found:#}"));
            return Ok(ExitCode::SUCCESS);
        }
        let mut lines = vec![format!("{}, on {}:", plain(&suite.title), plain(&rig.name))];
        lines.extend(suite.steps.iter().map(describe_step));
        lines.extend(suite.steps.iter().flat_map(|step| {
            warnings(step)
                .into_iter()
                .map(|it| format!("  warning: in `{}`, {}", plain(step.name()), it.message))
        }));
        lines.extend(wirings.into_iter().map(describe_wiring));
        lines.extend(rehearsal.iter().flat_map(rehearsal::lines));
        lines.extend(
            (twin_file.is_none() && !self.no_rehearsal)
                .then(|| "There is no twin file that fits, so it was not rehearsed.".to_owned()),
        );
        lines.extend(
            (!weights.is_empty()).then(|| format!("Fetch weights for: {}.", weights.join(", "))),
        );
        let paths =
            [self.suite.as_path(), rig.document.path()].into_iter().chain(twin_file.as_deref());
        lines.push(format!("No mistakes in {}.", paths.map(shown).collect::<Vec<_>>().join(", ")));
        terminal::say(&lines.join("\n"));
        Ok(ExitCode::SUCCESS)
    }
}
