//! A rig between runs: what its sensors read, and what falls due.

use std::sync::atomic::AtomicBool;

use jiff::civil::Date;
use serde::Serialize;
use twinbench_files::rig::Rig;
use twinbench_link::Session;
use twinbench_records::Store;
use twinbench_results::Calibration;

use crate::drive::bench::{Bench, Halt};
use crate::drive::host::{Host, Unattended, Unwatched};
use crate::drive::live::Reading;
use crate::drive::procedure::date_of;
use crate::plan::corrections::Corrections;

/// A certificate or a calibration that a rig rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Due {
    /// What it is of.
    pub name: String,
    /// The last day on which it holds, such as `2027-06-30`.
    pub day: Option<String>,
    /// Below zero once it is overdue.
    pub days_left: Option<i32>,
    /// Why there is no day.
    pub note: Option<String>,
}

fn stored(rig: &Rig, gauge: usize, store: &Store) -> Result<Option<Calibration>, String> {
    let gauge = &rig.gauges[gauge];
    let Some(serial) = &gauge.serial else { return Ok(None) };
    store.latest_where(serial, |it| it.is_torque == gauge.is_torque)
}

/// Reads every sensor and switch ten times a second, for as long as `show` returns true. Nothing is
/// driven. The error is for the operator.
pub fn watch(
    rig: &Rig,
    session: &mut Session,
    store: Option<&Store>,
    show: &mut dyn FnMut(Vec<Reading>) -> bool,
) -> Result<(), String> {
    let wiring = rig.wiring(session.identity().home).map_err(|it| it.details().to_owned())?;
    let store = store.filter(|_| !session.identity().simulated);
    let (mut nobody, mut unwatched, never) = (Unattended, Unwatched, AtomicBool::new(false));
    let mut host = Host::new(&mut nobody, &mut unwatched, &never);
    let mut bench = Bench::new(rig, wiring, session, &mut host);
    for gauge in 0..rig.gauges.len() {
        // One that cannot be read is named among those that fall due.
        let calibration = store.and_then(|store| stored(rig, gauge, store).ok()?);
        bench.read_through(gauge, calibration.map(|it| it.coefficients));
    }
    let watched = bench.watch(show);
    bench.make_safe();
    match watched {
        Err(Halt::Device(diagnosis) | Halt::Rig(diagnosis)) => Err(diagnosis.message),
        _ => Ok(()),
    }
}

/// The weights, reference cells, gauges and corrected sensors, with the soonest first.
pub fn due(rig: &Rig, store: Option<&Store>, today: Date) -> Vec<Due> {
    const UNDATED: &str = "the rig file gives no `due`";
    let mut found: Vec<(String, Result<Date, String>)> = Vec::new();
    let dated = |day| date_of(day).ok_or(UNDATED.to_owned());
    let stored_day = |day: &str| day.parse().map_err(|_| "its file has no day".to_owned());
    let weights = &rig.weights;
    for piece in &weights.pieces {
        found.push((format!("weight {}", piece.id), dated(piece.due)));
    }
    if weights.pieces.is_empty() && (weights.due.is_some() || weights.certificate.is_some()) {
        found.push(("the weights".to_owned(), dated(weights.due)));
    }
    for (index, gauge) in rig.gauges.iter().enumerate() {
        match (&gauge.reference, gauge.serial.as_ref().zip(store)) {
            (Some(own), _) => found.push((format!("reference {}", gauge.name), dated(own.due))),
            (None, Some((serial, store))) => {
                let day = stored(rig, index, store).and_then(|calibration| {
                    stored_day(&calibration.ok_or("no calibration is stored")?.due)
                });
                found.push((format!("gauge {} ({serial})", gauge.name), day));
            }
            (None, None) => {}
        }
    }
    for wiring in rig.homes().filter_map(|home| rig.wiring(home).ok()) {
        let corrections = Corrections::new(store.cloned(), rig, wiring, &[]);
        match corrections.for_axes(rig, &Vec::from_iter(0..rig.axes.len())) {
            Ok(all) => found.extend(
                all.iter().map(|it| (format!("the {} sensor", it.sensor), stored_day(&it.due))),
            ),
            Err(unreadable) => {
                found.push(("a corrected sensor".to_owned(), Err(unreadable.message)))
            }
        }
    }
    found.sort();
    found.dedup();
    found.sort_by_key(|(_, day)| day.clone().ok());
    let listed = |(name, day): (String, Result<Date, String>)| Due {
        name,
        day: day.as_ref().ok().map(Date::to_string),
        days_left: day.as_ref().ok().map(|day| (*day - today).get_days()),
        note: day.err(),
    };
    found.into_iter().map(listed).collect()
}
