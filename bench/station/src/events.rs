//! Server-sent events for scripts: the state whenever it changes, and a frame for every 10 ms of the rig's time.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::channel::{Channel, Sender};
use hyper::body::Bytes;
use serde::Serialize;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, timeout};

use crate::answers::{Response, streamed};
use crate::hub::Hub;

const MOST_UNSENT_EVENTS: usize = 16;
const SEND_PATIENCE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// The state is repeated this often, so that a script can tell silence from a broken line.
const REPEAT_EVERY: Duration = Duration::from_secs(2);

pub fn stream(hub: &Arc<Hub>) -> Response {
    let (sender, body) = Channel::new(MOST_UNSENT_EVENTS);
    tokio::spawn(feed(Arc::clone(hub), sender));
    streamed("text/event-stream", body)
}

async fn send(client: &mut Sender<Bytes>, name: &str, data: &impl Serialize) -> Option<()> {
    let event = format!("event: {name}\ndata: {}\n\n", serde_json::to_string(data).ok()?);
    timeout(SEND_PATIENCE, client.send_data(event.into())).await.ok()?.ok()
}

/// Ends when the client has gone, or has stopped reading.
async fn feed(hub: Arc<Hub>, mut client: Sender<Bytes>) -> Option<()> {
    let (mut view, mut frames) = (hub.view.subscribe(), hub.frames.subscribe());
    let mut recent = Some(hub.frames_after(f64::NEG_INFINITY));
    let mut due = Instant::now();
    loop {
        if view.has_changed().ok()? || Instant::now() >= due {
            let state = view.borrow_and_update().clone();
            send(&mut client, "state", &state).await?;
            due = Instant::now() + REPEAT_EVERY;
        }
        if let Some(recent) = recent.take() {
            send(&mut client, "recent", &recent.iter().map(|frame| &frame.now).collect::<Vec<_>>())
                .await?;
        }
        match timeout(LOOK_EVERY, frames.recv()).await {
            Ok(Ok(frame)) => send(&mut client, "frame", &frame.drawn()).await?,
            // An old picture is of no use, so it goes on from the newest.
            Ok(Err(RecvError::Lagged(_))) => frames = frames.resubscribe(),
            Ok(Err(RecvError::Closed)) => return None,
            Err(_) => {}
        }
    }
}
