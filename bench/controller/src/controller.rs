//! The session with the host, the latched fault, and the order of a tick.

use twinbench_protocol::frame::{Decoder, FrameError};
use twinbench_protocol::{
    Answer, Command, Fault, FaultKind, GaugeSample, HOST_SILENCE_US, Health, Identity, Message,
    Refusal, Reply, Request, Set, Status, TICK_US,
};
use twinbench_traits::Clock;

use crate::axis::Axis;
use crate::end_switch::EndSwitch;
use crate::gauges::AnyGauge;
use crate::pace::{MOST_BEHIND_US, Pace};
use crate::rig::Rig;
use crate::{Board, validate};

/// Samples stop when nobody has listened for this long, so the next host finds a quiet line.
const ABANDONED_US: u64 = 2_000_000;

struct Session {
    number: u32,
    last_sequence: u16,
    last_outcome: Result<Answer, Refusal>,
}

/// The control loop. Call [`tick`](Self::tick) every millisecond, and pass requests on between ticks.
pub struct Controller<B: Board> {
    // Before the board, so that the ports are dropped first.
    rig: Option<Rig<B>>,
    board: B,
    clock: B::Clock,
    decoder: Decoder,
    session: Option<Session>,
    heard_us: u64,
    last_tick_us: Option<u64>,
    pace: Pace,
    fault: Option<Fault>,
    recorded_axes: Set,
    recorded_gauges: Set,
    next_sample: u32,
    health: Health,
}

impl<B: Board> Controller<B> {
    /// Touches no port until a host has configured it.
    pub fn new(board: B) -> Self {
        Self {
            rig: None,
            clock: board.clock(),
            board,
            decoder: Decoder::new(),
            session: None,
            heard_us: 0,
            last_tick_us: None,
            pace: Pace::default(),
            fault: None,
            recorded_axes: Set::EMPTY,
            recorded_gauges: Set::EMPTY,
            next_sample: 0,
            health: Health::default(),
        }
    }

    /// Senses, checks, drives and samples. `emit` gets this tick's samples and must not wait.
    pub fn tick(&mut self, mut emit: impl FnMut(Message)) {
        let now_us = self.clock.now_us();
        let period_us = self
            .last_tick_us
            .replace(now_us)
            .map_or(TICK_US.into(), |last_us| now_us.saturating_sub(last_us));
        let silence_us = now_us.saturating_sub(self.heard_us);
        let Some(rig) = &mut self.rig else { return };

        let mut outcome = rig.sense(now_us, seconds(period_us)).and(rig.beat());
        let heard = || within(FaultKind::HostSilent, silence_us, HOST_SILENCE_US.into());
        if rig.is_driving() {
            outcome = outcome
                .and(within(FaultKind::LoopLate, self.pace.tick(period_us), MOST_BEHIND_US))
                .and(heard())
                .and_then(|()| rig.drive(now_us));
        } else {
            self.pace = Pace::default();
            if !rig.lines.are_safe() {
                outcome = outcome.and(heard());
            }
        }
        if let Err(fault) = outcome {
            // Later faults follow from the first, and a bridge that fails to stop is tried again.
            self.fault.get_or_insert(fault);
            let _ = rig.stop();
        }

        if silence_us > ABANDONED_US {
            (self.recorded_axes, self.recorded_gauges) = (Set::EMPTY, Set::EMPTY);
        }
        let mut next_index = || {
            let index = self.next_sample;
            self.next_sample = index.wrapping_add(1);
            index
        };
        if self.recorded_axes != Set::EMPTY {
            emit(Message::Motion(rig.motion_sample(next_index(), now_us, self.recorded_axes)));
        }
        rig.poll_gauges(&mut self.clock, now_us, |sample| {
            if self.recorded_gauges.contains(sample.gauge.into()) {
                emit(Message::Gauge(GaugeSample { index: next_index(), ..sample }));
            }
        });

        let narrow = |us: u64| u32::try_from(us).unwrap_or(u32::MAX);
        let took_us = self.clock.now_us().saturating_sub(now_us);
        self.health.longest_tick_us = self.health.longest_tick_us.max(narrow(took_us));
        self.health.longest_period_us = self.health.longest_period_us.max(narrow(period_us));
    }

    /// Takes one byte from a serial line. Returns the reply when it ends a sound frame.
    pub fn receive(&mut self, byte: u8) -> Option<Message> {
        match self.decoder.push(byte)? {
            Ok(request) => Some(self.handle(&request)),
            // Any reply shows the host which version this end speaks.
            Err(FrameError::OtherVersion(_) | FrameError::UnknownMessage) => {
                Some(self.reply(0, Err(Refusal::Unsupported)))
            }
            Err(_) => None,
        }
    }

    /// Runs a request, unless it has run already, and returns the reply.
    pub fn handle(&mut self, request: &Request) -> Message {
        let sequence = request.sequence;
        let number = match (&request.command, &self.session) {
            (Command::Hello { session }, open)
                if open.as_ref().is_none_or(|open| open.number != *session) =>
            {
                *session
            }
            (_, None) => return self.reply(sequence, Err(Refusal::NoSession)),
            (_, Some(open)) if sequence == open.last_sequence.wrapping_add(1) => open.number,
            (_, Some(open)) if sequence == open.last_sequence => {
                let outcome = open.last_outcome;
                self.heard_us = self.clock.now_us();
                return self.reply(sequence, outcome);
            }
            _ => return self.reply(sequence, Err(Refusal::OutOfSequence)),
        };
        let outcome = self.run(&request.command);
        self.heard_us = self.clock.now_us();
        self.session = Some(Session { number, last_sequence: sequence, last_outcome: outcome });
        self.reply(sequence, outcome)
    }

    /// Turns every output off, for a home that is shutting down.
    pub fn stop(&mut self) {
        if let Some(Err(fault)) = self.rig.as_mut().map(Rig::stop) {
            self.fault.get_or_insert(fault);
        }
    }

    /// The state that every reply carries.
    pub fn status(&mut self) -> Status {
        let idle = Status {
            time_us: self.clock.now_us(),
            next_sample: self.next_sample,
            fault: self.fault,
            ..Status::default()
        };
        self.rig.as_ref().map_or(idle, |rig| Status {
            driving: rig.axes_where(Axis::is_driving),
            busy: rig.busy_axes(),
            homed: rig.axes_where(Axis::is_homed),
            tripped: rig.axes_where(Axis::is_tripped),
            emergency_stop: rig.emergency_stop_open,
            free_knots: rig.path.free_knots() as u8,
            ..idle
        })
    }

    fn reply(&mut self, sequence: u16, outcome: Result<Answer, Refusal>) -> Message {
        Message::Reply(Reply {
            sequence,
            boot_id: self.board.boot_id(),
            outcome,
            status: self.status(),
        })
    }

    fn run(&mut self, command: &Command) -> Result<Answer, Refusal> {
        match command {
            Command::Hello { .. } => {
                self.stop();
                (self.recorded_axes, self.recorded_gauges) = (Set::EMPTY, Set::EMPTY);
                let (home, simulated) = (self.board.home(), self.board.is_simulated());
                return Ok(Answer::Identity(Identity { home, simulated, version: VERSION }));
            }
            Command::Poll => {}
            Command::Stop => self.stop(),
            Command::ClearFault => self.fault = None,
            Command::Configure(config) => {
                validate::bench(config)?;
                self.stop();
                self.rig = None;
                self.board.reclaim_ports();
                self.rig = Some(Rig::open(&mut self.board, config)?);
                (self.fault, self.health, self.last_tick_us) = (None, Health::default(), None);
            }
            Command::FallbackClock => {
                return Ok(Answer::FallbackClock { tolerance: self.board.fallback_clock() });
            }
            Command::Act(action) => {
                self.board.act(*action).then_some(()).ok_or(Refusal::NeedsHands)?
            }
            _ => return self.run_on_rig(command),
        }
        Ok(Answer::Done)
    }

    fn run_on_rig(&mut self, command: &Command) -> Result<Answer, Refusal> {
        let rig = self.rig.as_mut().ok_or(Refusal::NotConfigured)?;
        match command {
            // Opening a port can take long on an operating system.
            Command::AddAxis(_)
            | Command::AddGauge(_)
            | Command::AddEndSwitch(_)
            | Command::AddOutput { .. }
            | Command::AddInput { .. }
            | Command::AddAnalog(_)
                if rig.is_driving() =>
            {
                return Err(Refusal::Busy);
            }
            Command::AddAxis(config) => {
                validate::axis(config)?;
                rig.axes.push(Axis::open(&mut self.board, *config)?).or(Err(Refusal::Full))?;
                self.last_tick_us = None;
            }
            Command::AddGauge(config) => {
                rig.gauges
                    .push(AnyGauge::open(&mut self.board, *config)?)
                    .or(Err(Refusal::Full))?;
                self.last_tick_us = None;
            }
            Command::AddEndSwitch(config) => {
                let axis = rig.idle_axis(config.axis.into())?;
                axis.add_end_switch(EndSwitch::open(&mut self.board, config)?)?;
                self.last_tick_us = None;
            }
            Command::AddOutput { pin } => rig.lines.add_output(&mut self.board, *pin)?,
            Command::AddInput { pin, pulls_up } => {
                rig.lines.add_input(&mut self.board, *pin, *pulls_up)?;
            }
            Command::AddAnalog(config) => {
                validate::voltage_sensor(config)?;
                rig.lines.add_analog(&mut self.board, *config)?;
            }
            Command::ReadInput { input } => return rig.lines.read_input((*input).into()),
            Command::ReadAnalog { input } => return rig.lines.read_analog((*input).into()),
            Command::SetOutput { output, high: false } => rig.lines.set((*output).into(), false)?,
            Command::Rest => {
                if let Err(fault) = rig.rest() {
                    self.fault.get_or_insert(fault);
                    let _ = rig.stop();
                }
            }
            Command::EndSwitch { axis, end } => {
                let axis = rig.axes.get(usize::from(*axis)).ok_or(Refusal::NoSuchDevice)?;
                return axis.end_switch(*end);
            }
            Command::Record { axes, gauges } => {
                if axes.iter().any(|axis| axis >= rig.axes.len())
                    || gauges.iter().any(|gauge| gauge >= rig.gauges.len())
                {
                    return Err(Refusal::NoSuchDevice);
                }
                (self.recorded_axes, self.recorded_gauges) = (*axes, *gauges);
            }
            Command::LastHome { axis } => {
                return rig.axes.get(usize::from(*axis)).ok_or(Refusal::NoSuchDevice)?.last_home();
            }
            Command::LastPick { axis, parting } => {
                let axis = rig.axes.get(usize::from(*axis)).ok_or(Refusal::NoSuchDevice)?;
                return axis.last_pick((*parting).into());
            }
            Command::Health => {
                let [switch_glitches, counter_wraps] = [Axis::switch_glitches, Axis::counter_wraps]
                    .map(|count| rig.axes.iter().map(count).fold(0, u32::saturating_add));
                return Ok(Answer::Health(Health {
                    switch_glitches,
                    counter_wraps,
                    ..self.health
                }));
            }
            _ if self.fault.is_some() => return Err(Refusal::Faulted),
            // A servo must start from a position that has been read.
            _ if self.last_tick_us.is_none() => return Err(Refusal::Busy),
            Command::SetOutput { output, high: true } => rig.lines.set((*output).into(), true)?,
            Command::Excite { axis, segments, max_travel } => {
                validate::excitation(segments, *max_travel)?;
                let index = usize::from(*axis);
                // A waveform may ride on a path.
                let axis = rig.axes.get_mut(index).ok_or(Refusal::NoSuchDevice)?;
                if axis.is_busy() {
                    return Err(Refusal::Busy);
                }
                axis.excite(segments.clone(), *max_travel);
            }
            Command::Hold { axes } => {
                axes.iter().try_for_each(|index| rig.idle_axis(index).map(drop))?;
                axes.iter().try_for_each(|index| rig.idle_axis(index).map(Axis::hold))?;
            }
            Command::Home { axis } => rig.idle_axis(usize::from(*axis))?.home()?,
            Command::Queue(knot) => validate::knot(knot).and_then(|()| rig.queue(knot))?,
            Command::Follow => rig.follow()?,
            Command::Place { axis, position } => {
                validate::position(*position)?;
                rig.idle_axis(usize::from(*axis))?.place(*position)?;
            }
            Command::Pick { axis, settings } => {
                rig.idle_axis(usize::from(*axis))?.pick(*settings)?
            }
            _ => return Err(Refusal::Unsupported),
        }
        Ok(Answer::Done)
    }
}

const VERSION: [u16; 3] = [
    version_part(env!("CARGO_PKG_VERSION_MAJOR")),
    version_part(env!("CARGO_PKG_VERSION_MINOR")),
    version_part(env!("CARGO_PKG_VERSION_PATCH")),
];

const fn version_part(digits: &str) -> u16 {
    match u16::from_str_radix(digits, 10) {
        Ok(part) => part,
        Err(_) => panic!("the crate's version has a part above 65535"),
    }
}

fn seconds(us: u64) -> f32 {
    u32::try_from(us).unwrap_or(u32::MAX) as f32 * 1e-6
}

fn within(kind: FaultKind, us: u64, limit_us: u64) -> Result<(), Fault> {
    if us > limit_us { Err(Fault::new(kind, seconds(us), seconds(limit_us))) } else { Ok(()) }
}
