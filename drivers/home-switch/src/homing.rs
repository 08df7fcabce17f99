use crate::Level;

const SPARE_TIME_US: u64 = 1_000_000;

/// Speeds and bounds, in any one unit of position.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Plan {
    /// Per second. Its sign points towards the switch.
    pub search_speed: f32,
    /// Per second, positive. The latch is good to this speed times the sampling period.
    pub latch_speed: f32,
    /// The furthest to search: a little more than the whole travel.
    pub max_search: f32,
    /// The furthest to back off: a little more than the length of the flag.
    pub max_back_off: f32,
    /// How far past the release to go before turning round.
    pub clearance: f32,
}

/// Where the switch changed during the slow passes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Home {
    /// The home position.
    pub tripped_at: f32,
    /// Its distance from `tripped_at` is the switch's hysteresis, plus any backlash.
    pub released_at: f32,
}

/// What to do until the next update.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Progress {
    /// Keep moving.
    Move {
        /// The signed speed.
        speed: f32,
    },
    /// Stop: the home is found.
    Homed(Home),
}

/// Why homing ended. Stop the axis; later updates repeat the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum HomingError {
    /// The search reached its bound.
    #[error("the switch did not trip within the search distance")]
    NotFound,
    /// A back-off reached its bound.
    #[error("the switch did not release within the back-off distance")]
    NeverReleased,
    /// The axis did not cover its distance in time.
    #[error("the axis did not move as far as it was driven")]
    TimedOut,
    /// The input never held one level.
    #[error("the switch never held a steady level")]
    Unsteady,
    /// A speed or a bound is zero, negative or not finite.
    #[error("homing needs finite, non-zero speeds and positive bounds")]
    BadPlan,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Starting,
    Leaving,
    Searching,
    BackingOff,
    Latching { released_at: f32 },
    Ended(Result<Home, HomingError>),
}

/// The homing sequence for one axis. The crate's front page draws it.
#[derive(Clone, Copy, Debug)]
pub struct Homing {
    plan: Plan,
    state: State,
    /// When and where the present move began.
    began: Option<(u64, f32)>,
}

impl Homing {
    /// Starts at the first update.
    pub fn new(plan: Plan) -> Self {
        let sizes = [
            plan.search_speed.abs(),
            plan.latch_speed,
            plan.max_search,
            plan.max_back_off,
            plan.clearance,
        ];
        let sound = sizes.iter().all(|size| size.is_finite() && *size > 0.0);
        let state = if sound { State::Starting } else { State::Ended(Err(HomingError::BadPlan)) };
        Self { plan, state, began: None }
    }

    /// Takes the debounced switch, the time and the position.
    pub fn update(
        &mut self,
        switch: Option<Level>,
        now_us: u64,
        position: f32,
    ) -> Result<Progress, HomingError> {
        if let Some(next) = switch.and_then(|level| self.next_state(level, position)) {
            self.state = next;
            self.began = None;
        }
        let (began_us, began_at) = *self.began.get_or_insert((now_us, position));
        let Plan { search_speed, latch_speed, max_search, max_back_off, clearance } = self.plan;
        let latch_speed = latch_speed.copysign(search_speed);
        let (speed, bound, at_bound) = match self.state {
            State::Ended(outcome) => return outcome.map(Progress::Homed),
            State::Starting => (0.0, f32::INFINITY, HomingError::Unsteady),
            State::Leaving => (-search_speed, max_back_off + clearance, HomingError::NeverReleased),
            State::Searching => (search_speed, max_search, HomingError::NotFound),
            State::BackingOff => {
                (-latch_speed, max_back_off + clearance, HomingError::NeverReleased)
            }
            State::Latching { .. } => {
                (latch_speed, max_back_off + clearance, HomingError::NotFound)
            }
        };
        let (travel_us, at_deadline) = match self.state {
            State::Starting => (0, HomingError::Unsteady),
            _ => ((2e6 * bound / speed.abs()) as u64, HomingError::TimedOut),
        };
        let error = if (position - began_at).abs() > bound {
            at_bound
        } else if now_us.saturating_sub(began_us) > travel_us.saturating_add(SPARE_TIME_US) {
            at_deadline
        } else {
            return Ok(Progress::Move { speed });
        };
        self.state = State::Ended(Err(error));
        Err(error)
    }

    fn next_state(&self, level: Level, position: f32) -> Option<State> {
        let clear =
            !level.tripped && (position - level.since_position).abs() >= self.plan.clearance;
        match self.state {
            State::Starting if level.tripped => Some(State::Leaving),
            State::Starting => Some(State::Searching),
            State::Leaving if clear => Some(State::Searching),
            State::Searching if level.tripped => Some(State::BackingOff),
            State::BackingOff if clear => {
                Some(State::Latching { released_at: level.since_position })
            }
            State::Latching { released_at } if level.tripped => {
                Some(State::Ended(Ok(Home { tripped_at: level.since_position, released_at })))
            }
            _ => None,
        }
    }
}
