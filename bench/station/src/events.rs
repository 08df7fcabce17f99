//! Server-sent events: the state whenever it changes, and a frame for every 10 ms of the rig's time.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::channel::{Channel, Sender};
use hyper::body::Bytes;
use serde::Serialize;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, timeout};
use twinbench_runner::{Live, Scene};

use crate::answers::{Response, streamed};
use crate::hub::{Hub, lock};

const MOST_UNSENT_EVENTS: usize = 16;
const SEND_PATIENCE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// The state is repeated this often, so that a page can tell silence from a broken line.
const REPEAT_EVERY: Duration = Duration::from_secs(2);

#[derive(Serialize)]
struct Drawn<'a> {
    #[serde(flatten)]
    now: &'a Live,
    scene: Scene,
}

pub fn stream(hub: &Arc<Hub>) -> Response {
    let (sender, body) = Channel::new(MOST_UNSENT_EVENTS);
    tokio::spawn(feed(Arc::clone(hub), sender));
    streamed("text/event-stream", body)
}

async fn send(browser: &mut Sender<Bytes>, name: &str, data: &impl Serialize) -> Option<()> {
    let event = format!("event: {name}\ndata: {}\n\n", serde_json::to_string(data).ok()?);
    timeout(SEND_PATIENCE, browser.send_data(event.into())).await.ok()?.ok()
}

/// Ends when the browser has gone, or has stopped reading.
async fn feed(hub: Arc<Hub>, mut browser: Sender<Bytes>) -> Option<()> {
    let (mut view, mut frames) = (hub.view.subscribe(), hub.frames.subscribe());
    let mut recent = Some(lock(&hub.recent).clone());
    let mut due = Instant::now();
    loop {
        if view.has_changed().ok()? || Instant::now() >= due {
            let state = view.borrow_and_update().clone();
            send(&mut browser, "state", &state).await?;
            due = Instant::now() + REPEAT_EVERY;
        }
        if let Some(recent) = recent.take() {
            send(
                &mut browser,
                "recent",
                &recent.iter().map(|frame| &frame.now).collect::<Vec<_>>(),
            )
            .await?;
        }
        match timeout(LOOK_EVERY, frames.recv()).await {
            Ok(Ok(frame)) => {
                send(
                    &mut browser,
                    "frame",
                    &Drawn { now: &frame.now, scene: Scene::new(&frame.rig, &frame.now) },
                )
                .await?;
            }
            // An old picture is of no use, so it goes on from the newest.
            Ok(Err(RecvError::Lagged(_))) => frames = frames.resubscribe(),
            Ok(Err(RecvError::Closed)) => return None,
            Err(_) => {}
        }
    }
}
