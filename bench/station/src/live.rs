//! What the page asks for many times a second.
//!
//! It is answered at once, and is no stream: a browser has six connections for all its tabs, so six
//! streams would leave none for Stop. Nor can old pictures queue up on a slow network.

use hyper::http::request::Parts;
use serde::Serialize;
use twinbench_runner::Live;

use crate::answers::{Response, json, query};
use crate::hub::{Drawn, Hub, View};

#[derive(Serialize)]
struct News<'a> {
    state: View,
    /// The frames before the newest, for the plots.
    earlier: Vec<&'a Live>,
    newest: Option<Drawn<'a>>,
    stop_key: Option<&'a str>,
}

/// The state, and the frames that a page lacks if it has those of `run` up to `after_s`.
pub fn news(hub: &Hub, request: &Parts, stop_key: Option<&str>) -> Response {
    let state = hub.view.borrow().clone();
    let is_same_run = query(request, "run").and_then(|run| run.parse().ok()) == Some(state.run);
    let after_s = query(request, "after_s").and_then(|time_s| time_s.parse().ok());
    let mut frames = hub.frames_after(after_s.filter(|_| is_same_run).unwrap_or(f64::NEG_INFINITY));
    let newest = frames.pop();
    json(&News {
        state,
        earlier: frames.iter().map(|frame| &frame.now).collect(),
        newest: newest.as_ref().map(|frame| frame.drawn()),
        stop_key,
    })
}
