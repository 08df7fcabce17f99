//! Turns Ctrl-C, SIGTERM and SIGHUP into a flag, so that the rig is stopped and the record kept.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::failure::Failure;

const INTERRUPTED: usize = 130;
#[cfg(unix)]
const TERMINATED: usize = 143;

#[derive(Clone, Default)]
pub struct Signals {
    pub stop: Arc<AtomicBool>,
    status: Arc<AtomicUsize>,
}

impl Signals {
    pub fn catch() -> Result<Self, Failure> {
        let signals = Self::default();
        let refused = |error| Failure::bench(format!("cannot catch signals: {error}"));
        signals.register().map(|()| signals).map_err(refused)
    }

    #[cfg(unix)]
    fn register(&self) -> std::io::Result<()> {
        use signal_hook::{consts, flag};
        let caught = [
            (consts::SIGINT, INTERRUPTED),
            (consts::SIGTERM, TERMINATED),
            (consts::SIGHUP, TERMINATED),
        ];
        for (signal, status) in caught {
            flag::register_usize(signal, Arc::clone(&self.status), status)?;
            flag::register(signal, Arc::clone(&self.stop))?;
        }
        Ok(())
    }

    /// The console's own events, since the C library there only imitates signals.
    #[cfg(windows)]
    fn register(&self) -> Result<(), ctrlc::Error> {
        let Self { stop, status } = self.clone();
        ctrlc::set_handler(move || {
            status.store(INTERRUPTED, Ordering::Relaxed);
            stop.store(true, Ordering::Relaxed);
        })
    }

    /// The exit status, if a signal has come.
    pub fn exit_code(&self) -> Option<ExitCode> {
        let status = self.status.load(Ordering::Relaxed) as u8;
        (status != 0).then(|| status.into())
    }
}
