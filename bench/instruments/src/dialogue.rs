//! One instrument's questions and answers, strictly one at a time.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use twinbench_files::instrument::{Accuracy, Flag, Model, Template};
use twinbench_files::plain;
use twinbench_link::Line;

use crate::{Error, Wait, answers};

const OPENING_PATIENCE: Duration = Duration::from_secs(10);
/// An identity, the longest answer, takes about 80 bytes.
const LONGEST_ANSWER_BYTES: usize = 4096;
/// More errors than this in a queue mean that it never empties.
const MOST_OLD_ERRORS: usize = 32;

/// A value in SI, and how far it may be off.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub struct Reading {
    pub value: f64,
    pub accuracy: Accuracy,
}

/// The conversation with one instrument. Channels count from 1.
pub struct Dialogue {
    model: Arc<Model>,
    line: Box<dyn Line>,
    /// Known while questions and answers are in step.
    identity: Option<String>,
    /// Whether an exchange has failed, so that its answer may yet come.
    is_stale: bool,
    /// The channel and the function that it is set up to read.
    selected: Option<(usize, String)>,
    quiet_until: Duration,
    /// The channels that may be on.
    live: BTreeSet<usize>,
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn pause(wait: &mut dyn Wait) -> Result<(), Error> {
    if wait.pause() { Ok(()) } else { Err(Error::Interrupted) }
}

fn unreachable(error: std::io::Error) -> Error {
    Error::Unreachable(error.to_string())
}

fn garbled(query: &str, answer: &[u8]) -> Error {
    let answer: String = answers::text(answer).chars().take(60).collect();
    Error::Garbled { query: plain(query), answer: plain(&answer) }
}

impl Dialogue {
    /// Nothing is sent until something is asked.
    pub fn new(model: Arc<Model>, line: Box<dyn Line>) -> Self {
        Self {
            model,
            line,
            identity: None,
            is_stale: false,
            selected: None,
            quiet_until: Duration::ZERO,
            live: BTreeSet::new(),
        }
    }

    /// What it calls itself.
    pub fn identify(&mut self, wait: &mut dyn Wait) -> Result<String, Error> {
        self.exchange(wait, |own, _| Ok(own.identity.clone().unwrap_or_default()))
    }

    /// One reading of a function of its model.
    pub fn read(
        &mut self,
        channel: usize,
        name: &str,
        wait: &mut dyn Wait,
    ) -> Result<Reading, Error> {
        let model = Arc::clone(&self.model);
        let function = model.read.get(name).ok_or(Error::Unable)?;
        self.exchange(wait, |own, wait| {
            let wanted = Some((channel, name.to_owned()));
            if own.selected != wanted {
                function.setup.iter().try_for_each(|it| own.set(it, channel, 0.0, wait))?;
                own.selected = wanted;
            }
            let query = function.query.with(channel, 0.0);
            let answer = own.query(&query, wait)?;
            let value = answers::number(&answer, function.characters)
                .ok_or_else(|| garbled(&query, &answer))?;
            // SCPI's 9.9E37 for an overload, and its 9.91E37 for no number, are beyond every range.
            let overload = || Error::Overload(plain(&answers::text(&answer)));
            Ok(Reading { value, accuracy: function.accuracy(value).ok_or_else(overload)? })
        })
    }

    /// Sets a supply's voltage and current limit, and switches it on.
    pub fn switch_on(
        &mut self,
        channel: usize,
        volts: f64,
        amps: f64,
        wait: &mut dyn Wait,
    ) -> Result<(), Error> {
        let model = Arc::clone(&self.model);
        let supply = model.supply.as_ref().ok_or(Error::Unable)?;
        self.exchange(wait, |own, wait| {
            // Someone may have left it on, so a setting may take effect at once.
            own.live.insert(channel);
            own.set(&supply.current, channel, amps, wait)?;
            own.set(&supply.voltage, channel, volts, wait)?;
            own.set(&supply.on, channel, 0.0, wait)?;
            own.confirm(supply.is_on.as_ref(), channel, true, wait)
        })
    }

    /// Switches a supply off. After a failure it connects anew, and tries once more.
    pub fn switch_off(&mut self, channel: usize, wait: &mut dyn Wait) -> Result<(), Error> {
        let model = Arc::clone(&self.model);
        let supply = model.supply.as_ref().ok_or(Error::Unable)?;
        let mut attempt = |own: &mut Self| {
            // One that has stopped answering may still obey, so this does not wait for a greeting.
            if own.identity.is_none() && own.live.contains(&channel) {
                own.reach(wait)?;
                own.is_stale = true;
                own.send(&supply.off.with(channel, 0.0), model.delays.after_setting.si(), wait)?;
                own.is_stale = false;
            }
            own.exchange(wait, |own, wait| {
                own.set(&supply.off, channel, 0.0, wait)?;
                own.confirm(supply.is_on.as_ref(), channel, false, wait)
            })
        };
        attempt(self).or_else(|_| attempt(self))?;
        self.live.remove(&channel);
        Ok(())
    }

    /// Whether a channel of a supply may be on.
    pub fn is_live(&self, channel: usize) -> bool {
        self.live.contains(&channel)
    }

    /// Whether a supply is at its current limit, if its model can tell.
    pub fn is_limiting(
        &mut self,
        channel: usize,
        wait: &mut dyn Wait,
    ) -> Result<Option<bool>, Error> {
        let model = Arc::clone(&self.model);
        let flag = model.supply.as_ref().and_then(|supply| supply.is_limiting.as_ref());
        flag.map(|flag| self.exchange(wait, |own, wait| own.ask(flag, channel, wait))).transpose()
    }

    /// Ends it, with the model's closing commands. A supply is left as it is.
    pub fn close(mut self, wait: &mut dyn Wait) -> Result<(), Error> {
        self.live.clear();
        let model = Arc::clone(&self.model);
        let closing = if self.identity.is_some() { &model.closing[..] } else { &[] };
        closing
            .iter()
            .try_for_each(|it| self.send(&it.with(1, 0.0), model.delays.after_setting.si(), wait))
    }

    /// Runs a job on a conversation that is in step. After any failure, the next one starts afresh.
    fn exchange<T>(
        &mut self,
        wait: &mut dyn Wait,
        job: impl FnOnce(&mut Self, &mut dyn Wait) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let greeted = if self.identity.is_some() { Ok(()) } else { self.greet(wait) };
        let outcome = greeted.and_then(|()| job(self, wait));
        if outcome.is_err() {
            self.identity = None;
            self.selected = None;
            self.is_stale = true;
        }
        outcome
    }

    fn reach(&mut self, wait: &mut dyn Wait) -> Result<(), Error> {
        if self.is_stale {
            self.line.reopen();
        }
        let deadline = wait.now() + OPENING_PATIENCE;
        while !self.line.is_open().inspect_err(|_| self.is_stale = true).map_err(unreachable)? {
            if wait.now() > deadline {
                self.is_stale = true;
                return Err(Error::Unreachable("the connection timed out".to_owned()));
            }
            pause(wait)?;
        }
        self.is_stale = false;
        Ok(())
    }

    fn greet(&mut self, wait: &mut dyn Wait) -> Result<(), Error> {
        self.reach(wait)?;
        let (model, query) = (Arc::clone(&self.model), self.model.identify.with(1, 0.0));
        // A serial line cannot be connected anew, so a late number may still stand before the identity.
        let mut answer = self.query(&query, wait)?;
        if answers::number(&answer, None).is_some() {
            answer = self.receive(&query, wait)?;
        }
        let found = plain(&answers::text(&answer));
        if model
            .identity
            .as_ref()
            .is_some_and(|word| !found.to_lowercase().contains(&word.to_lowercase()))
        {
            return Err(Error::OtherModel { found, model: plain(&model.name) });
        }
        for _ in 0..MOST_OLD_ERRORS {
            if self.oldest_error(wait)?.is_none() {
                break;
            }
        }
        model.opening.iter().try_for_each(|it| self.set(it, 1, 0.0, wait))?;
        self.identity = Some(found);
        Ok(())
    }

    fn oldest_error(&mut self, wait: &mut dyn Wait) -> Result<Option<String>, Error> {
        let Some(query) = self.model.errors.as_ref().map(|it| it.with(1, 0.0)) else {
            return Ok(None);
        };
        let answer = self.query(&query, wait)?;
        let text = answers::text(&answer);
        let is_error = answers::is_error(&text).ok_or_else(|| garbled(&query, &answer))?;
        Ok(is_error.then(|| plain(&text)))
    }

    fn set(
        &mut self,
        template: &Template,
        channel: usize,
        value: f64,
        wait: &mut dyn Wait,
    ) -> Result<(), Error> {
        let (command, delays) = (template.with(channel, value), self.model.delays);
        self.send(&command, delays.after_setting.si().max(delays.gap.si()), wait)?;
        if let Some(query) = self.model.complete.as_ref().map(|it| it.with(channel, 0.0)) {
            self.query(&query, wait)?;
        }
        self.oldest_error(wait)?
            .map_or(Ok(()), |error| Err(Error::Refused { command: plain(&command), error }))
    }

    fn ask(&mut self, flag: &Flag, channel: usize, wait: &mut dyn Wait) -> Result<bool, Error> {
        let query = flag.query.with(channel, 0.0);
        let answer = self.query(&query, wait)?;
        answers::flag(flag, channel, &answer).ok_or_else(|| garbled(&query, &answer))
    }

    fn confirm(
        &mut self,
        is_on: Option<&Flag>,
        channel: usize,
        on: bool,
        wait: &mut dyn Wait,
    ) -> Result<(), Error> {
        match is_on.map(|flag| self.ask(flag, channel, wait)).transpose()? {
            Some(found) if found != on => Err(Error::NotSwitched { on }),
            _ => Ok(()),
        }
    }

    fn send(&mut self, command: &str, quiet_s: f64, wait: &mut dyn Wait) -> Result<(), Error> {
        while wait.now() < self.quiet_until {
            pause(wait)?;
        }
        // What has come unasked answers nothing.
        self.line.receive(&mut Vec::new()).map_err(unreachable)?;
        self.line
            .send(format!("{command}{}", self.model.terminator).as_bytes())
            .map_err(unreachable)?;
        self.quiet_until = wait.now() + seconds(quiet_s);
        Ok(())
    }

    fn query(&mut self, query: &str, wait: &mut dyn Wait) -> Result<Vec<u8>, Error> {
        self.send(query, self.model.delays.gap.si(), wait)?;
        self.receive(query, wait)
    }

    fn receive(&mut self, query: &str, wait: &mut dyn Wait) -> Result<Vec<u8>, Error> {
        let (delays, end) = (self.model.delays, self.model.terminator.bytes().last());
        let (mut answer, mut heard) = (Vec::new(), wait.now());
        let deadline = heard + seconds(delays.timeout.si());
        loop {
            let before = answer.len();
            self.line.receive(&mut answer).map_err(unreachable)?;
            if answer.len() > before {
                heard = wait.now();
            }
            let has_fallen_silent =
                !answer.is_empty() && wait.now() >= heard + seconds(delays.silence.si());
            let length = match end {
                Some(end) => answer.iter().position(|byte| *byte == end),
                None => has_fallen_silent.then_some(answer.len()),
            };
            if let Some(length) = length {
                // Of two answers at once, nobody can tell which is the late one.
                if !answers::text(&answer[length..]).is_empty() {
                    return Err(garbled(query, &answer));
                }
                answer.truncate(length);
                self.quiet_until = wait.now() + seconds(delays.gap.si());
                return Ok(answer);
            }
            if answer.len() > LONGEST_ANSWER_BYTES {
                return Err(garbled(query, &answer));
            }
            if wait.now() > deadline {
                return Err(Error::TimedOut(plain(query)));
            }
            pause(wait)?;
        }
    }
}

/// Goes on from where an earlier clock stood, whose owner is gone.
struct Sleeper(Duration, Instant);

impl Wait for Sleeper {
    fn now(&self) -> Duration {
        self.0 + self.1.elapsed()
    }

    fn pause(&mut self) -> bool {
        std::thread::sleep(Duration::from_millis(5));
        true
    }
}

impl Drop for Dialogue {
    /// For a host that unwinds. One that ends in order has switched its supplies off already.
    fn drop(&mut self) {
        let longest = seconds(self.model.delays.after_setting.si().max(self.model.delays.gap.si()));
        let mut wait = Sleeper(self.quiet_until.saturating_sub(longest), Instant::now());
        for channel in self.live.clone() {
            let _ = self.switch_off(channel, &mut wait);
        }
    }
}
