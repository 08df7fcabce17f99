//! Bounds the open connections. The oldest gives way to the newest, since that one may bring Stop.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::task::{self, AbortHandle};

use crate::hub::lock;

/// Of each kind. With a file open for each download, that stays below the 256 descriptors of macOS.
const MOST_CONNECTIONS: usize = 64;

/// The tasks that serve connections, oldest first. The two kinds are bounded apart, so that
/// strangers cannot push out a browser that is logged in.
#[derive(Default)]
pub struct Connections {
    /// No request on these has been let in yet.
    unproven: Mutex<VecDeque<AbortHandle>>,
    /// In the order of their last requests.
    proven: Mutex<VecDeque<AbortHandle>>,
}

impl Connections {
    pub fn add(&self, connection: AbortHandle) {
        push(&self.unproven, connection);
    }

    /// For a connection's own task to call, when a request on it has been let in.
    pub fn note_request(&self) {
        let take_own = |queue: &Mutex<VecDeque<AbortHandle>>| {
            let mut queue = lock(queue);
            let place = queue.iter().position(|open| Some(open.id()) == task::try_id())?;
            queue.remove(place)
        };
        if let Some(own) = take_own(&self.proven).or_else(|| take_own(&self.unproven)) {
            push(&self.proven, own);
        }
    }
}

fn push(queue: &Mutex<VecDeque<AbortHandle>>, connection: AbortHandle) {
    let mut queue = lock(queue);
    queue.retain(|open| !open.is_finished());
    if queue.len() >= MOST_CONNECTIONS
        && let Some(oldest) = queue.pop_front()
    {
        oldest.abort();
    }
    queue.push_back(connection);
}
