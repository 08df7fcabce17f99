//! `check`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use twinbench_files::quantity::{Force, Signed};
use twinbench_files::rig::Wiring;
use twinbench_files::{Document, FORMAT, plain};
use twinbench_protocol::{BUS_BUDGET_US, Home};
use twinbench_runner::{PlannedStep, Suite};
use twinbench_twin::Truth;

use crate::failure::Outcome;
use crate::hardware::Target;
use crate::rehearsal::Rehearsal;
use crate::signals::Signals;
use crate::terminal::{self, shown};
use crate::twin;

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
        "  {}: {}, about {:.0} s, {limits}{hands}",
        plain(step.name()),
        step.procedure(),
        outline.duration_s
    )
}

fn describe_wiring(wiring: &Wiring) -> String {
    let load = wiring.load;
    let mut parts =
        vec![format!("{:.0} of {BUS_BUDGET_US} µs of bus time in a tick", load.tick_us)];
    parts.extend(load.line_share.map(|share| format!("{:.0} % of the serial line", share * 100.0)));
    parts.extend(
        (load.edges_per_s > 0.0).then(|| format!("{:.0} edges a second", load.edges_per_s)),
    );
    format!("The {}'s wiring takes {}.", wiring.home.name(), parts.join(", and "))
}

/// Forces from the smallest, and then moments. A weight serves for both directions.
fn weights(suite: &Suite) -> Vec<String> {
    let mut weights = Vec::new();
    for load in suite.steps.iter().flat_map(|step| step.outline().weights) {
        let weight = load.trim_start_matches(['-', '−', '+', ' ']).to_owned();
        weights.extend((!weights.contains(&weight)).then_some(weight));
    }
    let size_n = |text: &str| text.parse::<Signed<Force>>().map_or(f64::INFINITY, |it| it.si());
    weights.sort_by(|a, b| size_n(a).total_cmp(&size_n(b)));
    weights
}

impl Check {
    pub fn run(self, as_json: bool) -> Outcome {
        let suite = Suite::read(&self.suite)?;
        let rig = &suite.rig;
        let twin_path = match self.on {
            None => self.twin.or(Some(twin::default_path(rig)).filter(|path| path.exists())),
            Some(Target::Twin) => self.twin.or(Some(twin::default_path(rig))),
            Some(_) => self
                .twin
                .or(Some(twin::default_path(rig)).filter(|path| path.exists()))
                .filter(|_| !self.no_rehearsal),
        };
        let parsed = twin_path.as_ref().map(|path| Truth::parse(&Document::read(path)?, rig));
        let (truth, twin_path) = match parsed.transpose() {
            // Hardware does not need its twin.
            Err(error) if self.on.as_ref().is_some_and(|on| !matches!(on, Target::Twin)) => {
                terminal::note(&error.to_string().replacen("error", "warning", 1));
                (None, None)
            }
            truth => (truth?, twin_path),
        };
        let homes: Vec<Home> = match self.on {
            None => rig.homes().collect(),
            Some(Target::Twin) => truth.iter().map(Truth::home).collect(),
            Some(target) => vec![target.home().unwrap_or(Home::Nucleo)],
        };
        let wirings =
            homes.into_iter().map(|home| rig.wiring(home)).collect::<Result<Vec<_>, _>>()?;

        wirings.iter().try_for_each(|wiring| suite.check_homing(wiring))?;
        if let Some(truth) = &truth {
            for spot in &suite.blind_spots {
                let sites = truth.find_sites(spot.fault());
                sites.map_err(|reason| suite.refuse_blind_spot(spot, &reason))?;
            }
        }
        let blind_limit =
            |step: &PlannedStep| wirings.iter().find_map(|wiring| step.blind_limit(rig, wiring));
        let signals = Signals::catch()?;
        let played = truth
            .filter(|_| !self.no_rehearsal)
            .map(|truth| Rehearsal::play(&suite, &truth, &signals));
        let rehearsal = played.transpose()?;
        if let Some(status) = signals.exit_code() {
            return Ok(status);
        }
        let weights = weights(&suite);
        if as_json {
            let step = |step: &PlannedStep| {
                let outline = step.outline();
                json!({ "name": step.name(), "procedure": step.procedure(), "duration_s": outline.duration_s, "needs_operator": outline.needs_hands,
                    "warnings": Vec::from_iter(blind_limit(step)) })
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
                "weights": weights, "rehearsal": rehearsal.as_ref().map(Rehearsal::json) });
            terminal::say_json(&format!("{found:#}"));
            return Ok(ExitCode::SUCCESS);
        }
        let mut lines = vec![format!("{}, on {}:", plain(&suite.title), plain(&rig.name))];
        lines.extend(suite.steps.iter().map(describe_step));
        lines.extend(suite.steps.iter().filter_map(|step| {
            Some(format!("  warning: in `{}`, {}", plain(step.name()), blind_limit(step)?.message))
        }));
        lines.extend(wirings.into_iter().map(describe_wiring));
        lines.extend(rehearsal.iter().flat_map(Rehearsal::lines));
        lines.extend(
            (twin_path.is_none() && !self.no_rehearsal)
                .then(|| "There is no twin file that fits, so it was not rehearsed.".to_owned()),
        );
        lines.extend(
            (!weights.is_empty()).then(|| format!("Fetch weights for: {}.", weights.join(", "))),
        );
        let paths =
            [self.suite.as_path(), rig.document.path()].into_iter().chain(twin_path.as_deref());
        lines.push(format!("No mistakes in {}.", paths.map(shown).collect::<Vec<_>>().join(", ")));
        terminal::say(&lines.join("\n"));
        Ok(ExitCode::SUCCESS)
    }
}
