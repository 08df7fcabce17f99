//! Looks for mistakes in a suite's files, without touching a rig.

use std::path::PathBuf;

use twinbench_files::quantity::{Force, Signed};
use twinbench_files::rig::Wiring;
use twinbench_files::{Document, FileError};
use twinbench_protocol::Home;
use twinbench_runner::Suite;

use crate::twin::{self, LoadedTwin};
use crate::{Error, Job, Target};

/// What a check has found, when it has found no mistake.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked<'a> {
    /// The wirings that were checked.
    pub wirings: Vec<&'a Wiring>,
    /// The twin file, if there is one and it is sound.
    pub twin_file: Option<PathBuf>,
    /// A mistake in the twin file, which a rig can do without.
    pub twin_mistake: Option<FileError>,
    /// The loads that the operator will need, as the suite words them.
    pub weights: Vec<String>,
}

impl Job {
    /// Checks what the target `on` needs, or else everything in the files. For a rig, the twin file
    /// is looked at only if it `will_rehearse`.
    pub fn check(&self, on: Option<&Target>, will_rehearse: bool) -> Result<Checked<'_>, Error> {
        let suite = &self.suite;
        let is_for_rig = on.is_some_and(|on| *on != Target::Twin);
        let beside = twin::default_path(&suite.rig);
        let read = |path| LoadedTwin::parse(Document::read(path)?, &suite.rig);
        let twin = match (&self.twin.file, &self.own_twin) {
            _ if is_for_rig && !will_rehearse => None,
            (Some(given), _) => Some(read(given)),
            (None, Some(own)) => Some(Ok(own.clone())),
            (None, None) => (on == Some(&Target::Twin) || beside.exists()).then(|| read(&beside)),
        };
        let (twin, twin_mistake) = match twin.transpose() {
            Err(mistake) if is_for_rig => (None, Some(mistake)),
            twin => (twin?, None),
        };
        let homes: Vec<Home> = match on {
            None => suite.rig.homes().collect(),
            Some(Target::Twin) => twin.iter().map(|twin| twin.truth.home()).collect(),
            Some(Target::Pi) => vec![Home::Pi],
            Some(Target::Serial(_)) => serial_homes(suite),
        };
        let wirings = homes.into_iter().map(|home| suite.rig.wiring(home));
        let wirings = wirings.collect::<Result<Vec<_>, _>>()?;
        wirings.iter().try_for_each(|wiring| suite.check_homing(wiring))?;
        if let Some(twin) = &twin {
            for spot in &suite.blind_spots {
                let sites = twin.truth.find_sites(spot.fault());
                sites.map_err(|reason| suite.refuse_blind_spot(spot, &reason))?;
            }
        }
        let twin_file = twin.and_then(|twin| twin.document).map(|file| file.path().to_owned());
        Ok(Checked { wirings, twin_file, twin_mistake, weights: weights(suite) })
    }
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

/// The boards that may be behind the port. With none wired, the first is named as missing.
fn serial_homes(suite: &Suite) -> Vec<Home> {
    let is_serial = |home: &Home| home.board().has_serial_line;
    let wired = Vec::from_iter(suite.rig.homes().filter(is_serial));
    // A board that cannot serve the rig is refused if it answers, and must not bar the other.
    let served =
        Vec::from_iter(wired.iter().copied().filter(|home| suite.rig.wiring(*home).is_ok()));
    let wired = if served.is_empty() { wired } else { served };
    if wired.is_empty() { Vec::from_iter(Home::all().find(is_serial)) } else { wired }
}
