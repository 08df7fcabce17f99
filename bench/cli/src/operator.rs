//! The operator at the terminal.

use std::io::stdin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use twinbench_runner::{Operator, Reply, Task};

use crate::terminal;

const CONFIRMATION_PATIENCE: Duration = Duration::from_secs(3600);

pub struct TerminalOperator {
    lines: Receiver<String>,
    bar: ProgressBar,
}

impl TerminalOperator {
    pub fn new(bar: ProgressBar) -> Self {
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { lines, bar }
    }

    fn prompt(&mut self, text: &str) -> Reply {
        // An Enter that was pressed too early must not answer this question.
        self.lines.try_iter().for_each(drop);
        self.bar.suspend(|| {
            terminal::note(&format!("> {text}, then press Enter. Or type q to abort."))
        });
        Reply::Waiting
    }

    /// Returns whether the operator agreed.
    pub fn confirm(&mut self, text: &str, stop: &AtomicBool) -> bool {
        let (mut reply, asked) = (self.prompt(text), Instant::now());
        while reply == Reply::Waiting
            && !stop.load(Ordering::Relaxed)
            && asked.elapsed() < CONFIRMATION_PATIENCE
        {
            thread::sleep(Duration::from_millis(20));
            reply = self.answer();
        }
        reply == Reply::Done
    }
}

impl Operator for TerminalOperator {
    fn ask(&mut self, task: &Task) -> Reply {
        self.prompt(&task.text)
    }

    fn answer(&mut self) -> Reply {
        match self.lines.try_recv().as_ref().map(|line| line.trim().to_lowercase()).as_deref() {
            Ok("" | "y" | "yes") => Reply::Done,
            Ok("q" | "quit" | "n" | "no") => Reply::Abort,
            Ok(_) => self.prompt("That is not an answer. Do as asked"),
            Err(TryRecvError::Empty) => Reply::Waiting,
            Err(TryRecvError::Disconnected) => Reply::Nobody,
        }
    }
}
