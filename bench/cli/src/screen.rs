//! Standard error during a run. A thread does the writing, so a stalled terminal does not delay the rig.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal;

const BAR_UNITS: u64 = 1000;
const CLEARING_PATIENCE: Duration = Duration::from_secs(10);

enum Update {
    Line(String),
    Share(f64),
    Status(String),
    Clear(Sender<()>),
}

#[derive(Clone)]
pub struct Screen(Sender<Update>);

impl Screen {
    pub fn open() -> Self {
        let (sender, updates) = mpsc::channel();
        thread::spawn(move || {
            let style =
                ProgressStyle::with_template("{bar:20.cyan/blue} {percent:>3} %  {wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            // It appears with the first step, after any questions.
            let mut bar = None;
            let new_bar = || ProgressBar::new(BAR_UNITS).with_style(style.clone());
            for update in updates {
                match update {
                    Update::Line(text) => match &bar {
                        Some(bar) => ProgressBar::suspend(bar, || terminal::note(&text)),
                        None => terminal::note(&text),
                    },
                    Update::Share(share) => bar
                        .get_or_insert_with(new_bar)
                        .set_position((share * BAR_UNITS as f64) as u64),
                    Update::Status(text) => bar.get_or_insert_with(new_bar).set_message(text),
                    Update::Clear(cleared) => {
                        bar.take().inspect(ProgressBar::finish_and_clear);
                        drop(cleared);
                    }
                }
            }
        });
        Self(sender)
    }

    /// A line that stays.
    pub fn line(&self, text: String) {
        let _ = self.0.send(Update::Line(text));
    }

    /// How much of the work is done, from 0 to 1.
    pub fn share(&self, share: f64) {
        let _ = self.0.send(Update::Share(share));
    }

    /// The text beside the bar.
    pub fn status(&self, text: String) {
        let _ = self.0.send(Update::Status(text));
    }

    /// Waits until everything is shown, and takes the bar away.
    pub fn clear(&self) {
        let (cleared, clearing) = mpsc::channel();
        let _ = self.0.send(Update::Clear(cleared));
        let _ = clearing.recv_timeout(CLEARING_PATIENCE);
    }
}
