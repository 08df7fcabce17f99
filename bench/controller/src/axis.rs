//! One motor: what it senses, and what it is doing.
//!
//! ```text
//!  Off ──Excite──► Open ──waveform ends──► Off
//!   ├────Pick────► Picking ──cycle ends──► Off
//!   ├────Hold────► Holding ◄──switch latched── Homing
//!   └────Home──────────┴───────────Home─────────┘        Stop or a fault: anything ──► Off
//! ```
//!
//! Inside this file positions are the encoder's own; homing only sets the offset to the rig's.

use heapless::Vec;
use twinbench_bud_roller::{Cycle, Outcome, Report};
use twinbench_dc_motor::bridge;
use twinbench_dc_motor::encoder::SpeedEstimator;
use twinbench_dc_motor::servo::{Gains, Servo, SetPoint};
use twinbench_home_switch::{Debouncer, Homing, HomingError, Level, Plan, Progress, Switch};
use twinbench_protocol::config::{AxisConfig, CurrentConfig, End, HomeConfig};
use twinbench_protocol::{
    Answer, AxisSample, Fault, FaultKind, KnotPoint, MAX_SEGMENTS, PickOutcome, PickSettings,
    Picked, Refusal, Segment, Signal,
};

use crate::drivers::{AnyBridge, AnyCurrent, AnyEncoder, driver_stop, open_switch};
use crate::end_switch::EndSwitch;
use crate::excitation::Excitation;
use crate::protection::Protection;
use crate::watch::{AnyWatch, feedback_check};
use crate::{Board, TICK_S, validate};

const SPEED_FILTER_S: f32 = 0.002;
/// Homing takes this long to reach its search speed.
const HOMING_RAMP_S: f32 = 0.1;

#[expect(clippy::large_enum_variant, reason = "there is no heap to box it in")]
enum Mode {
    Off,
    Open,
    Holding,
    Homing(Homing),
    Picking(Cycle),
}

pub struct Axis<B: Board> {
    config: AxisConfig,
    bridge: AnyBridge<B>,
    encoder: AnyEncoder<B>,
    reference: Option<AnyEncoder<B>>,
    current: AnyCurrent<B>,
    switch: Option<(Switch<B::Input>, Debouncer)>,
    end_switches: Vec<EndSwitch<B>, 2>,

    sample: AxisSample,
    /// The count at which `position` is zero. An `f32` would lose counts after thousands of turns.
    base_counts: i32,
    /// In the last tick, which took `elapsed_s`.
    moved_counts: i32,
    elapsed_s: f32,
    position: f32,
    speed: f32,
    /// Whether this tick's reading of it came.
    has_current: bool,
    /// What the bridge gets in this tick.
    duty: f32,
    level: Option<Level>,
    estimator: SpeedEstimator,
    protection: Protection,
    watch: AnyWatch,

    mode: Mode,
    excitation: Option<Excitation>,
    servo: Servo,
    wanted: SetPoint,
    /// Where the switch tripped and released, once homed.
    home_edges: Option<[f32; 2]>,
    /// From the encoder's position to the rig's, once that is known.
    origin: Option<f32>,
    picked: Option<Report>,
    /// How far outside its travel the axis may be. It may have sagged there while off.
    allowed_overrun: f32,
}

impl<B: Board> Axis<B> {
    pub fn open(board: &mut B, config: AxisConfig) -> Result<Self, Refusal> {
        let port = |signal| move |error| Refusal::Port(signal, error);
        let mut bridge = AnyBridge::open(board, config.bridge).map_err(port(Signal::Bridge))?;
        bridge.as_bridge().stop(driver_stop(config.stop)).or(Err(Refusal::CannotStop))?;
        let reference = config.reference.map(|reference| AnyEncoder::open(board, reference));
        Ok(Self {
            config,
            bridge,
            encoder: AnyEncoder::open(board, config.encoder).map_err(port(Signal::Encoder))?,
            reference: reference.transpose().map_err(port(Signal::Reference))?,
            current: AnyCurrent::open(board, config.current).map_err(port(Signal::Current))?,
            switch: config.home.map(|home| open_home(board, &home)).transpose()?,
            end_switches: Vec::new(),
            sample: AxisSample::default(),
            base_counts: 0,
            moved_counts: 0,
            elapsed_s: TICK_S,
            position: 0.0,
            speed: 0.0,
            has_current: false,
            duty: 0.0,
            level: None,
            estimator: SpeedEstimator::new(SPEED_FILTER_S),
            protection: Protection::default(),
            watch: AnyWatch::new(&config),
            mode: Mode::Off,
            excitation: None,
            servo: Servo::default(),
            wanted: SetPoint::default(),
            home_edges: None,
            origin: None,
            picked: None,
            allowed_overrun: 0.0,
        })
    }

    pub fn add_end_switch(&mut self, switch: EndSwitch<B>) -> Result<(), Refusal> {
        self.end_switches.push(switch).or(Err(Refusal::Full))
    }

    pub fn end_switch(&self, end: End) -> Result<Answer, Refusal> {
        let switch = self.end_switches.iter().find(|switch| switch.end == end);
        Ok(Answer::EndSwitch { tripped: switch.ok_or(Refusal::NoSuchDevice)?.is_tripped })
    }

    pub fn sample(&self) -> AxisSample {
        self.sample
    }

    pub fn is_driving(&self) -> bool {
        !matches!(self.mode, Mode::Off)
    }

    pub fn is_busy(&self) -> bool {
        self.excitation.is_some() || matches!(self.mode, Mode::Homing(_) | Mode::Picking(_))
    }

    pub fn is_homed(&self) -> bool {
        self.origin.is_some()
    }

    pub fn is_tripped(&self) -> bool {
        self.level.is_some_and(|level| level.tripped)
    }

    pub fn switch_glitches(&self) -> u32 {
        self.switch.as_ref().map_or(0, |(_, debouncer)| debouncer.glitches())
    }

    pub fn counter_wraps(&self) -> u32 {
        self.encoder.wraps()
    }

    pub fn last_home(&self) -> Result<Answer, Refusal> {
        let edges = self.home_edges.ok_or(Refusal::NotHomed)?;
        let [tripped_counts, released_counts] = edges.map(|edge| {
            let counts = libm::roundf(edge / self.config.position_per_count) as i32;
            counts.wrapping_add(self.base_counts)
        });
        Ok(Answer::Homed { tripped_counts, released_counts })
    }

    pub fn last_pick(&self, parting: usize) -> Result<Answer, Refusal> {
        let report = self.picked.ok_or(Refusal::Busy)?;
        Ok(Answer::Picked(Picked {
            outcome: match report.outcome {
                Outcome::Parted => PickOutcome::Parted,
                Outcome::NoContact => PickOutcome::NoContact,
                Outcome::NeverParted => PickOutcome::NeverParted,
                _ => PickOutcome::Jammed,
            },
            duration_s: report.duration_s,
            jams: report.jams,
            partings: report.partings().len() as u8,
            parting_nm: report.partings().get(parting).map(|parting| parting.peak_nm),
        }))
    }

    fn offset(&self) -> f32 {
        self.origin.unwrap_or(0.0)
    }

    pub fn place(&mut self, position: f32) -> Result<(), Refusal> {
        if self.is_driving() {
            return Err(Refusal::Busy);
        }
        self.count_from_here();
        self.origin = Some(position);
        Ok(())
    }

    /// Forgets where the axis is on the rig.
    fn count_from_here(&mut self) {
        self.base_counts = self.sample.counts;
        self.wanted.position -= self.position;
        self.position = 0.0;
        self.home_edges = None;
        self.origin = None;
    }

    pub fn pick(&mut self, settings: PickSettings) -> Result<(), Refusal> {
        validate::pick(&settings)?;
        if self.config.current == CurrentConfig::Absent {
            return Err(Refusal::NoSuchDevice);
        }
        let cycle = Cycle::new(settings).or(Err(Refusal::BadValue))?;
        if self.is_driving() {
            return Err(Refusal::Busy);
        }
        (self.mode, self.picked) = (Mode::Picking(cycle), None);
        Ok(())
    }

    /// How far a rig position is outside the travel.
    fn overrun(&self, position: f32) -> f32 {
        let travel = self.config.limits.travel.filter(|_| self.is_homed());
        match travel {
            Some([low, _]) if position < low => low - position,
            Some([_, high]) if position > high => position - high,
            _ => 0.0,
        }
    }

    /// Any overrun that there is now may stay, with room for the servo to catch the load.
    fn overrun_to_allow(&self) -> f32 {
        let overrun = self.overrun(self.position + self.offset());
        if overrun > 0.0 { overrun + self.config.limits.following_error } else { 0.0 }
    }

    pub fn stop(&mut self) -> Result<(), FaultKind> {
        self.mode = Mode::Off;
        self.excitation = None;
        self.sample.duty = 0;
        self.watch.rest();
        self.bridge.as_bridge().stop(driver_stop(self.config.stop)).map_err(bridge_failed)
    }

    pub fn excite(&mut self, segments: Vec<Segment, MAX_SEGMENTS>, max_travel: f32) {
        if !self.is_driving() {
            self.mode = Mode::Open;
            self.allowed_overrun = self.overrun_to_allow();
        }
        self.excitation = Some(Excitation::new(segments, self.position, max_travel));
    }

    pub fn hold(&mut self) {
        if !matches!(self.mode, Mode::Holding) {
            self.mode = Mode::Holding;
            self.servo = Servo::default();
            self.wanted = SetPoint::at_rest(self.position);
            self.allowed_overrun = self.overrun_to_allow();
        }
    }

    pub fn home(&mut self) -> Result<(), Refusal> {
        let HomeConfig { search_speed, latch_speed, max_search, max_back_off, clearance, .. } =
            self.config.home.ok_or(Refusal::NoSuchDevice)?;
        self.hold();
        self.count_from_here();
        self.mode = Mode::Homing(Homing::new(Plan {
            search_speed,
            latch_speed,
            max_search,
            max_back_off,
            clearance,
        }));
        Ok(())
    }

    /// The held set point, from which a path starts.
    pub fn held_point(&self) -> Result<KnotPoint, Refusal> {
        let Mode::Holding = self.mode else { return Err(Refusal::NotHolding) };
        Ok(KnotPoint {
            position: self.wanted.position + self.offset(),
            speed: 0.0,
            feed_forward_v: self.wanted.feed_forward_v,
        })
    }

    pub fn check_knot(&self, point: &KnotPoint) -> Result<(), Refusal> {
        self.held_point()?;
        if self.overrun(point.position) > self.allowed_overrun {
            Err(Refusal::BeyondTravel)
        } else {
            Ok(())
        }
    }

    pub fn follow(&mut self, wanted: SetPoint) {
        self.wanted = wanted;
        self.wanted.position -= self.offset();
    }

    /// Reads the encoders. All axes do this first, so that their positions are of one moment.
    pub fn sense_position(&mut self, elapsed_s: f32) -> Result<(), FaultKind> {
        let forget = |_: &FaultKind| (self.home_edges, self.origin) = (None, None);
        let counts = self.encoder.counts(Signal::Encoder).inspect_err(forget)?;
        self.moved_counts = (counts as i32).wrapping_sub(self.sample.counts);
        self.elapsed_s = elapsed_s;
        self.sample.counts = counts as i32;
        let from_base = self.sample.counts.wrapping_sub(self.base_counts);
        self.position = from_base as f32 * self.config.position_per_count;
        self.speed = self.estimator.update(counts, elapsed_s) * self.config.position_per_count;
        if let Some(reference) = &mut self.reference {
            self.sample.reference_counts = Some(reference.counts(Signal::Reference)? as i32);
        }
        Ok(())
    }

    pub fn sense_current_and_switch(&mut self, now_us: u64) -> Result<(), Fault> {
        self.has_current = false;
        if let Some((switch, debouncer)) = &mut self.switch {
            let tripped = switch.is_tripped().or(Err(FaultKind::DeviceFailed(Signal::Switch)))?;
            self.level = debouncer.update(tripped, now_us, self.position);
        }
        self.end_switches.iter_mut().try_for_each(|switch| switch.sense(now_us))?;
        let peak_a = self.config.limits.peak_current_a;
        self.sample.current_a =
            self.current.amps().map_err(|kind| Fault::new(kind, peak_a, peak_a))?;
        self.has_current = true;
        Ok(())
    }

    /// Judges what was sensed.
    pub fn guard(&mut self, elapsed_s: f32) -> Result<(), Fault> {
        if !self.has_current {
            return Ok(());
        }
        let current_a = self.watch.observe(self.sample.current_a, self.moved_counts);
        let protected = self.protection.check(
            &self.config.limits,
            current_a,
            self.sample.counts.into(),
            elapsed_s,
        );
        if self.is_driving() { protected } else { Ok(()) }
    }

    pub fn choose_duty(&mut self, now_us: u64, supply_v: f32) -> Result<(), Fault> {
        let position = self.position;
        let excitation_v = self
            .excitation
            .as_mut()
            .map(|excitation| excitation.next_volts(position))
            .transpose()?
            .flatten();
        if excitation_v.is_none() {
            self.excitation = None;
        }
        let limit_v = self.config.limits.voltage_v.min(supply_v);
        let servo_v = match &mut self.mode {
            Mode::Picking(cycle) => {
                let moved = self.moved_counts as f32 * self.config.position_per_count;
                let unfiltered_speed = moved / self.elapsed_s.max(TICK_S / 10.0);
                match cycle.update(now_us, self.sample.current_a, unfiltered_speed) {
                    twinbench_bud_roller::Progress::Drive { voltage_v } => voltage_v,
                    twinbench_bud_roller::Progress::Done(report) => {
                        self.picked = Some(report);
                        return Ok(self.stop()?);
                    }
                }
            }
            Mode::Off => return Ok(()),
            Mode::Open if excitation_v.is_none() => return Ok(self.stop()?),
            Mode::Open => 0.0,
            Mode::Holding => self.servo_volts(limit_v)?,
            Mode::Homing(_) => {
                self.advance_homing(now_us)?;
                self.servo_volts(limit_v)?
            }
        };
        self.check_travel()?;
        let mut volts = servo_v + excitation_v.unwrap_or(0.0);
        for switch in &self.end_switches {
            volts = switch.permit(volts, feedback_check(&self.config.limits).least_v / 2.0)?;
        }
        self.duty = self.watch.permit(volts, limit_v)? / supply_v;
        Ok(())
    }

    pub fn drive(&mut self) -> Result<(), Fault> {
        if !self.is_driving() {
            return Ok(());
        }
        let duty = self.duty;
        self.sample.duty =
            (duty * f32::from(AxisSample::FULL_DUTY) + 0.5_f32.copysign(duty)) as i16;
        self.bridge.drive(duty).map_err(bridge_failed)?;
        // Last, so that the transfer does not delay the voltage.
        Ok(self.current.check_now_and_then()?)
    }

    fn check_travel(&mut self) -> Result<(), Fault> {
        let overrun = self.overrun(self.position + self.offset());
        if overrun > self.allowed_overrun {
            return Err(Fault::new(FaultKind::TravelLimit, overrun, 0.0));
        }
        // The allowance shrinks as the axis comes back, and ends once it is well inside.
        if self.allowed_overrun > 0.0 {
            let margin = self.config.limits.following_error;
            let position = self.position + self.offset();
            let well_inside =
                self.overrun(position - margin) + self.overrun(position + margin) == 0.0;
            self.allowed_overrun =
                if well_inside { 0.0 } else { self.allowed_overrun.min(overrun + margin) };
        }
        Ok(())
    }

    fn servo_volts(&mut self, limit_v: f32) -> Result<f32, Fault> {
        let error = (self.wanted.position - self.position).abs();
        let limit = self.config.limits.following_error;
        if error > limit {
            return Err(Fault::new(FaultKind::FollowingError, error, limit));
        }
        let set = self.config.gains;
        let gains =
            Gains::pid(set.kp, set.ki, set.kd).with_feed_forward(set.kv, set.ka, set.friction_v);
        Ok(self.servo.update(&gains, self.wanted, self.position, self.speed, TICK_S, limit_v))
    }

    fn advance_homing(&mut self, now_us: u64) -> Result<(), Fault> {
        let (Mode::Homing(homing), Some(home)) = (&mut self.mode, self.config.home) else {
            return Ok(());
        };
        let progress =
            homing.update(self.level, now_us, self.position).map_err(|error| match error {
                HomingError::NeverReleased => {
                    Fault::new(FaultKind::SwitchNeverReleased, home.max_back_off, home.max_back_off)
                }
                HomingError::Unsteady => FaultKind::SwitchUnsteady.into(),
                _ => Fault::new(FaultKind::SwitchNotFound, home.max_search, home.max_search),
            })?;
        match progress {
            Progress::Move { speed } => {
                let most = home.search_speed.abs() * TICK_S / HOMING_RAMP_S;
                let change = (speed - self.wanted.speed).clamp(-most, most);
                let speed = self.wanted.speed + change;
                self.wanted =
                    SetPoint::moving(self.wanted.position + speed * TICK_S, speed, change / TICK_S);
            }
            Progress::Homed(found) => {
                self.home_edges = Some([found.tripped_at, found.released_at]);
                self.origin = Some(home.position - found.tripped_at);
                self.wanted = SetPoint::at_rest(self.wanted.position);
                self.mode = Mode::Holding;
                // A switch may stand right at the end of the travel.
                self.allowed_overrun = self.overrun(self.position + self.offset())
                    + self.config.limits.following_error;
            }
        }
        Ok(())
    }
}

fn bridge_failed(_: bridge::Error) -> FaultKind {
    FaultKind::DeviceFailed(Signal::Bridge)
}

fn open_home<B: Board>(
    board: &mut B,
    home: &HomeConfig,
) -> Result<(Switch<B::Input>, Debouncer), Refusal> {
    let switch = open_switch(board, home.pin, home.sinks, home.normally_closed)
        .map_err(|error| Refusal::Port(Signal::Switch, error))?;
    Ok((switch, Debouncer::new(home.debounce_us)))
}
