//! Turns Ctrl-C, SIGTERM and SIGHUP into a flag, so that the rig is stopped and the record kept.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::{consts, flag};

use crate::failure::Failure;

const INTERRUPTED: usize = 130;
const TERMINATED: usize = 143;

#[derive(Default)]
pub struct Signals {
    pub stop: Arc<AtomicBool>,
    status: Arc<AtomicUsize>,
}

impl Signals {
    pub fn catch() -> Result<Self, Failure> {
        let signals = Self::default();
        let caught = [
            (consts::SIGINT, INTERRUPTED),
            (consts::SIGTERM, TERMINATED),
            #[cfg(unix)]
            (consts::SIGHUP, TERMINATED),
            #[cfg(windows)]
            (consts::SIGBREAK, TERMINATED),
        ];
        for (signal, status) in caught {
            flag::register_usize(signal, Arc::clone(&signals.status), status)
                .and_then(|_| flag::register(signal, Arc::clone(&signals.stop)))
                .map_err(|error| Failure::bench(format!("cannot catch signals: {error}")))?;
        }
        Ok(signals)
    }

    /// The exit status, if a signal has come.
    pub fn exit_code(&self) -> Option<ExitCode> {
        let status = self.status.load(Ordering::Relaxed) as u8;
        (status != 0).then(|| status.into())
    }
}
