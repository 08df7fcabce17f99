use crate::drive::Drive;
use crate::{BadSetting, MAX_PARTINGS, Outcome, Parting, Report, Settings};

/// After this many time constants the filter has 3 % of a step left.
const SETTLING_FILTERS: f32 = 6.0;
/// A drop must last this many time constants, which noise does not.
const DROP_FILTERS: f32 = 2.0;
/// Slower than this share of the wanted speed is a stall.
const STALL_SHARE: f32 = 0.1;

/// What the rollers are doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Phase {
    /// Gaining speed, with nothing in them.
    Starting,
    /// At speed, with nothing in them.
    Seeking,
    /// Twisting a bud.
    Twisting,
    /// Letting the torque settle after a drop.
    Releasing,
    /// Backing out of a jam.
    Reversing,
    /// The cycle is over.
    Ended,
}

/// What to do until the next update.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Progress {
    /// Keep turning.
    Drive {
        /// The signed voltage across the motor.
        voltage_v: f32,
    },
    /// Stop the motor. Later updates repeat the report.
    Done(Report),
}

#[derive(Clone, Copy, Debug)]
enum State {
    Seeking { since_s: f32 },
    Twisting { parting: Parting, held_s: f32 },
    Releasing { since_s: f32 },
    Reversing { since_s: f32 },
    Ended,
}

/// One picking cycle. The crate's front page draws it.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    settings: Settings,
    state: State,
    drive: Drive,
    report: Report,
    /// The first update and the latest.
    times_us: Option<(u64, u64)>,
    /// When the rollers last started forwards.
    started_s: f32,
    stalled_s: f32,
}

impl Cycle {
    /// Starts at the first update, with the rollers at rest.
    pub fn new(settings: Settings) -> Result<Self, BadSetting> {
        settings.check()?;
        Ok(Self {
            settings,
            state: State::Seeking { since_s: 0.0 },
            drive: Drive::default(),
            report: Report {
                outcome: Outcome::NoContact,
                duration_s: 0.0,
                peak_nm: 0.0,
                jams: 0,
                partings: [Parting::default(); MAX_PARTINGS],
                parted: 0,
            },
            times_us: None,
            started_s: 0.0,
            stalled_s: 0.0,
        })
    }

    /// Takes one tick's readings, both positive when the rollers pick. Pass the speed unfiltered, as
    /// the encoder's change over the tick: a filter on it alone would show up as torque.
    pub fn update(&mut self, now_us: u64, current_a: f32, speed_rad_s: f32) -> Progress {
        if matches!(self.state, State::Ended) {
            return Progress::Done(self.report);
        }
        let (first_us, last_us) = self.times_us.unwrap_or((now_us, now_us));
        let now_us = now_us.max(last_us);
        self.times_us = Some((first_us, now_us));
        let (now_s, step_s) = ((now_us - first_us) as f32 * 1e-6, (now_us - last_us) as f32 * 1e-6);
        self.report.duration_s = now_s;

        self.drive.observe(&self.settings, step_s, current_a, speed_rad_s, self.direction());
        self.state = if self.torque_nm().is_finite() {
            self.next(now_s, step_s)
        } else {
            self.end(Outcome::BadReading)
        };
        if matches!(self.state, State::Ended) || now_s >= self.settings.timeout_s {
            self.state = State::Ended;
            return Progress::Done(self.report);
        }
        let (wanted_rad_s, direction) = (self.wanted_rad_s(now_s), self.direction());
        Progress::Drive {
            voltage_v: self.drive.voltage_v(&self.settings, step_s, wanted_rad_s, direction),
        }
    }

    /// The filtered torque on the bud at the last update.
    pub fn torque_nm(&self) -> f32 {
        self.drive.torque_nm
    }

    /// What the rollers are doing.
    pub fn phase(&self) -> Phase {
        match self.state {
            State::Seeking { .. }
                if self.report.duration_s - self.started_s < self.settings.ramp_s =>
            {
                Phase::Starting
            }
            State::Seeking { .. } => Phase::Seeking,
            State::Twisting { .. } => Phase::Twisting,
            State::Releasing { .. } => Phase::Releasing,
            State::Reversing { .. } => Phase::Reversing,
            State::Ended => Phase::Ended,
        }
    }

    /// The next state. The report's outcome is kept at what it would be if time ran out now.
    fn next(&mut self, now_s: f32, step_s: f32) -> State {
        let Settings { filter_s, contact_nm, linger_s, .. } = self.settings;
        let (torque_nm, settling_s) = (self.torque_nm(), SETTLING_FILTERS * filter_s);
        if self.direction() > 0.0 {
            // The filters still hold the reversal, or the jerk of breaking free.
            if now_s - self.started_s < settling_s {
                return self.state;
            }
            self.report.peak_nm = self.report.peak_nm.max(torque_nm);
            let slow = self.drive.speed_rad_s() < STALL_SHARE * self.wanted_rad_s(now_s);
            self.stalled_s = if slow { self.stalled_s + step_s } else { 0.0 };
            if torque_nm > self.settings.limit_nm || self.stalled_s >= self.settings.stall_s {
                (self.report.outcome, self.stalled_s) = (Outcome::Jammed, 0.0);
                self.report.jams += 1;
                self.drive.unload();
                return State::Reversing { since_s: now_s };
            }
        }
        match self.state {
            State::Seeking { .. } if torque_nm > contact_nm => {
                self.report.outcome = Outcome::NeverParted;
                State::Twisting {
                    parting: Parting { contact_s: now_s, parted_s: now_s, peak_nm: torque_nm },
                    held_s: now_s,
                }
            }
            State::Seeking { since_s }
                if self.report.outcome == Outcome::Parted && now_s - since_s >= linger_s =>
            {
                State::Ended
            }
            State::Twisting { parting, held_s } => self.twist(parting, held_s, now_s),
            State::Releasing { since_s } if now_s - since_s >= settling_s => {
                State::Seeking { since_s: now_s }
            }
            State::Reversing { since_s } if now_s - since_s >= self.settings.reverse_s => {
                if f32::from(self.report.jams) > self.settings.retries {
                    return State::Ended;
                }
                (self.report.outcome, self.started_s) = (Outcome::NeverParted, now_s);
                self.drive.unload();
                State::Seeking { since_s: now_s }
            }
            unchanged => unchanged,
        }
    }

    /// `held_s` is when the torque was last above the level that counts as a drop.
    fn twist(&mut self, mut parting: Parting, mut held_s: f32, now_s: f32) -> State {
        let (torque_nm, Settings { drop_share, filter_s, .. }) = (self.torque_nm(), self.settings);
        parting.peak_nm = parting.peak_nm.max(torque_nm);
        let dropped_nm = parting.peak_nm - torque_nm;
        // A bud may yield at its peak for a while, so the peak's own time is not the parting's.
        if dropped_nm < 0.25 * drop_share * parting.peak_nm {
            parting.parted_s = now_s;
        }
        if dropped_nm < drop_share * parting.peak_nm {
            held_s = now_s;
        }
        if now_s - held_s < DROP_FILTERS * filter_s {
            return State::Twisting { parting, held_s };
        }
        if parting.peak_nm >= self.settings.least_parting_nm {
            self.report.partings[self.report.parted] = parting;
            self.report.parted += 1;
            if self.report.parted == MAX_PARTINGS || self.settings.linger_s == 0.0 {
                return self.end(Outcome::Parted);
            }
        }
        if self.report.parted > 0 {
            self.report.outcome = Outcome::Parted;
        }
        State::Releasing { since_s: now_s }
    }

    fn end(&mut self, outcome: Outcome) -> State {
        self.report.outcome = outcome;
        State::Ended
    }

    fn direction(&self) -> f32 {
        if matches!(self.state, State::Reversing { .. }) { -1.0 } else { 1.0 }
    }

    fn wanted_rad_s(&self, now_s: f32) -> f32 {
        let Settings { speed_rad_s, ramp_s, reverse_s, .. } = self.settings;
        let share = match self.state {
            // Up to speed and back to rest, so that a retry starts as the first try did.
            State::Reversing { since_s } => {
                (now_s - since_s).min(since_s + reverse_s - now_s) / ramp_s.min(reverse_s / 2.0)
            }
            _ => (now_s - self.started_s) / ramp_s,
        };
        self.direction() * speed_rad_s * share.min(1.0)
    }
}
