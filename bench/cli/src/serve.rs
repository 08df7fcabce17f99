//! `twin serve`.

#[cfg(unix)]
use std::process::ExitCode;

use crate::failure::{Failure, Outcome};
#[cfg(unix)]
use crate::signals::Signals;
#[cfg(unix)]
use crate::terminal;

#[cfg(unix)]
pub fn serve(mut twin: twinbench_twin::Twin) -> Outcome {
    use std::{sync::mpsc, time::Duration};
    const MOST_UNPRINTED_EVENTS: usize = 4096;

    let signals = Signals::catch()?;
    // A script may read the port's path and no more, and a full pipe must not stop the twin.
    let (events, unprinted) = mpsc::sync_channel(MOST_UNPRINTED_EVENTS);
    let (printing, printed) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        unprinted.iter().for_each(|line: String| terminal::say(&line));
        drop(printing);
    });
    let mut cable = twin.cable();
    let served =
        twinbench_serial::serve_through(&mut twin, &mut cable, &signals.stop, move |event| {
            let _ = events.try_send(event.to_string());
        });
    let _ = printed.recv_timeout(Duration::from_secs(2));
    served.map_err(|error| Failure::bench(format!("cannot serve the twin: {error}")))?;
    Ok(signals.exit_code().unwrap_or(ExitCode::SUCCESS))
}

#[cfg(not(unix))]
pub fn serve(_: twinbench_twin::Twin) -> Outcome {
    Err(Failure::bench("this system has no pseudo-terminals; use `--on twin`"))
}
