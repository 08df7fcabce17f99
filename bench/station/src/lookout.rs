//! Reads the rig's sensors for as long as a page asks for them. It gives way to a run.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use twinbench_job::Reading;

use crate::Workshop;
use crate::hub::{Hub, lock};

/// The controller is let go when nobody has asked for this long, so that other programs can have it.
const UNASKED_FOR: Duration = Duration::from_secs(3);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// Older readings are not given out, since the rig may no longer be as they say.
const FRESH_FOR: Duration = Duration::from_secs(2);

#[derive(Clone, Default, Serialize)]
pub struct Sight {
    simulated: bool,
    readings: Vec<Reading>,
    /// Why there are none.
    reason: Option<String>,
}

struct Watch {
    suite: String,
    asked: Instant,
    seen: Instant,
    sight: Sight,
}

#[derive(Default)]
pub struct Lookout(Mutex<Option<Watch>>);

fn unseen(reason: &str) -> Sight {
    Sight { reason: Some(reason.to_owned()), ..Sight::default() }
}

impl Lookout {
    /// The newest readings of a suite's rig. The first request starts to take them.
    pub fn look(
        self: &Arc<Self>,
        hub: &Arc<Hub>,
        workshop: Arc<dyn Workshop>,
        suite: String,
    ) -> Sight {
        if hub.view.borrow().running {
            return unseen("a run is using the rig");
        }
        let (mut watch, now) = (lock(&self.0), Instant::now());
        match watch.as_mut() {
            Some(other) if other.suite != suite => return unseen("another rig is being read"),
            Some(own) => {
                own.asked = now;
                if now < own.seen + FRESH_FOR || own.sight.reason.is_some() {
                    return own.sight.clone();
                }
            }
            None => {
                let (lookout, hub, id) = (Arc::clone(self), Arc::clone(hub), suite.clone());
                let work = move || lookout.keep_watch(&hub, workshop.as_ref(), &id);
                if let Err(error) = thread::Builder::new().spawn(work) {
                    return unseen(&error.to_string());
                }
                *watch = Some(Watch { suite, asked: now, seen: now, sight: Sight::default() });
            }
        }
        Sight::default()
    }

    fn keep_watch(&self, hub: &Hub, workshop: &dyn Workshop, suite: &str) {
        let is_wanted = || {
            let is_asked =
                lock(&self.0).as_ref().is_some_and(|it| it.asked.elapsed() < UNASKED_FOR);
            is_asked && !hub.view.borrow().running
        };
        let show = |sight| {
            if let Some(watch) = lock(&self.0).as_mut() {
                (watch.sight, watch.seen) = (sight, Instant::now());
            }
        };
        loop {
            let rig = lock(&hub.rig);
            if !is_wanted() {
                break;
            }
            let watched = workshop.watch(suite, &mut |readings, simulated| {
                show(Sight { simulated, readings, reason: None });
                is_wanted()
            });
            drop(rig);
            let Err(reason) = watched else { break };
            show(unseen(&reason));
            thread::sleep(RETRY_AFTER);
        }
        *lock(&self.0) = None;
    }
}
