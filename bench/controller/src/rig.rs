//! The configured devices, and what one tick does with them.

use embedded_hal::digital::{InputPin, OutputPin};
use heapless::Vec;
use twinbench_protocol::config::BenchConfig;
use twinbench_protocol::{
    BUS_BUDGET_US, Fault, FaultKind, GaugeSample, Knot, MAX_AXES, MAX_GAUGES, MotionSample,
    Refusal, Set, Signal,
};
use twinbench_traits::{AnalogInput, Clock};

use crate::axis::Axis;
use crate::drivers::AnySupply;
use crate::gauges::{AnyGauge, LONGEST_POLL_US};
use crate::lines::Lines;
use crate::path::Path;
use crate::{Board, Pull};

/// The share of a new supply reading that enters the value from which duties are worked out.
const SUPPLY_SMOOTHING: f32 = 0.25;

pub struct Rig<B: Board> {
    pub axes: Vec<Axis<B>, MAX_AXES>,
    pub gauges: Vec<AnyGauge<B>, MAX_GAUGES>,
    pub lines: Lines<B>,
    pub path: Path,
    pub emergency_stop_open: bool,
    emergency_stop: Option<B::Input>,
    heartbeat: Option<(B::Output, bool)>,
    supply: AnySupply<B>,
    supply_v: f32,
    auxiliary: Option<(B::Analog, f32)>,
    smoothed_supply_v: Option<f32>,
    min_supply_v: f32,
    path_ticks: Option<u32>,
    next_gauge: usize,
}

impl<B: Board> Rig<B> {
    pub fn open(board: &mut B, config: &BenchConfig) -> Result<Self, Refusal> {
        let port = |signal| move |error| Refusal::Port(signal, error);
        let emergency_stop =
            config.emergency_stop.map(|pin| board.input(pin, Pull::Up)).transpose();
        let heartbeat = config.heartbeat.map(|pin| board.output(pin)).transpose();
        let auxiliary = config.auxiliary.map(|pin| board.analog(pin)).transpose();
        Ok(Self {
            axes: Vec::new(),
            gauges: Vec::new(),
            lines: Lines::new(),
            path: Path::default(),
            emergency_stop_open: false,
            emergency_stop: emergency_stop.map_err(port(Signal::EmergencyStop))?,
            heartbeat: heartbeat.map_err(port(Signal::Heartbeat))?.map(|pin| (pin, false)),
            supply: AnySupply::open(board, config.supply).map_err(port(Signal::Supply))?,
            supply_v: 0.0,
            auxiliary: auxiliary.map_err(port(Signal::Auxiliary))?.map(|input| (input, 0.0)),
            smoothed_supply_v: None,
            min_supply_v: config.min_supply_v,
            path_ticks: None,
            next_gauge: 0,
        })
    }

    pub fn axes_where(&self, holds: impl Fn(&Axis<B>) -> bool) -> Set {
        self.axes
            .iter()
            .enumerate()
            .filter(|(_, axis)| holds(axis))
            .map(|(index, _)| index)
            .collect()
    }

    pub fn is_driving(&self) -> bool {
        self.axes.iter().any(Axis::is_driving)
    }

    pub fn busy_axes(&self) -> Set {
        Set(self.axes_where(Axis::is_busy).0 | self.path.moving_axes().0)
    }

    /// An axis that can take a new job.
    pub fn idle_axis(&mut self, index: usize) -> Result<&mut Axis<B>, Refusal> {
        let queued = self.path.queued_axes().is_some_and(|axes| axes.contains(index));
        if queued || self.busy_axes().contains(index) {
            return Err(Refusal::Busy);
        }
        self.axes.get_mut(index).ok_or(Refusal::NoSuchDevice)
    }

    pub fn queue(&mut self, knot: &Knot) -> Result<(), Refusal> {
        for (index, point) in knot.axes.iter().zip(&knot.points) {
            self.axes.get(index).ok_or(Refusal::NoSuchDevice)?.check_knot(point)?;
        }
        self.path.queue(knot.clone())
    }

    pub fn follow(&mut self) -> Result<(), Refusal> {
        if self.path.moving_axes() != Set::EMPTY {
            return Err(Refusal::Busy);
        }
        let axes = self.path.queued_axes().ok_or(Refusal::BadValue)?;
        let held =
            |index| self.axes.get(index).ok_or(Refusal::NoSuchDevice).and_then(Axis::held_point);
        let from = axes.iter().map(held).collect::<Result<_, _>>()?;
        self.path.start(axes, from);
        Ok(())
    }

    /// Stops the motors, and makes the named outputs safe.
    pub fn stop(&mut self) -> Result<(), Fault> {
        self.rest().and(self.lines.make_safe())
    }

    /// Stops every axis, even after one has failed to.
    pub fn rest(&mut self) -> Result<(), Fault> {
        self.path.clear();
        self.each_axis(|axis| Ok(axis.stop()?))
    }

    /// Reads every input, even after one has failed, so that no counter is left to wrap.
    pub fn sense(&mut self, now_us: u64, elapsed_s: f32) -> Result<(), Fault> {
        self.path_ticks = None;
        let positions = self.each_axis(|axis| Ok(axis.sense_position(elapsed_s)?));
        let currents = self.each_axis(|axis| axis.sense_current_and_switch(now_us));
        let supply = self.supply.volts().map(|volts| {
            self.supply_v = volts;
            let smoothed_v = self.smoothed_supply_v.get_or_insert(volts);
            *smoothed_v += (volts - *smoothed_v) * SUPPLY_SMOOTHING;
        });
        let guards = self.each_axis(|axis| axis.guard(elapsed_s));
        if let Some((input, volts)) = &mut self.auxiliary {
            // It guards nothing, so a failed read is only a gap in the record.
            *volts = input.read_volts().unwrap_or(f32::NAN);
        }
        // An input that cannot be read counts as pressed.
        self.emergency_stop_open =
            self.emergency_stop.as_mut().is_some_and(|pin| pin.is_high().unwrap_or(true));
        if self.emergency_stop_open {
            return Err(FaultKind::EmergencyStop.into());
        }
        positions.and(currents).and(guards).and(supply.map_err(Fault::from))
    }

    pub fn drive(&mut self, now_us: u64) -> Result<(), Fault> {
        let supply_v = self.smoothed_supply_v.unwrap_or(0.0);
        if supply_v < self.min_supply_v || supply_v.is_nan() {
            return Err(Fault::new(FaultKind::SupplyLow, supply_v, self.min_supply_v));
        }
        self.path_ticks = self.path.advance(|index, wanted| {
            if let Some(axis) = self.axes.get_mut(index) {
                axis.follow(wanted);
            }
        })?;
        // No bridge changes before every axis has been found sound.
        self.each_axis(|axis| axis.choose_duty(now_us, supply_v))?;
        self.each_axis(Axis::drive)
    }

    /// It beats on through a fault: the watchdog would disable the bridges, and a braked arm must not coast.
    pub fn beat(&mut self) -> Result<(), Fault> {
        let Some((pin, high)) = &mut self.heartbeat else { return Ok(()) };
        *high = !*high;
        pin.set_state((*high).into()).or(Err(FaultKind::DeviceFailed(Signal::Heartbeat).into()))
    }

    #[inline]
    pub fn motion_sample(&self, index: u32, time_us: u64, recorded: Set) -> MotionSample {
        let mut sample = MotionSample {
            index,
            time_us,
            path_ticks: self.path_ticks,
            supply_v: self.supply_v,
            auxiliary_v: self.auxiliary.as_ref().map(|(_, volts)| *volts),
            tripped: self.axes_where(Axis::is_tripped),
            axes: Vec::new(),
        };
        // Collecting would copy the room for every axis once more.
        sample
            .axes
            .extend(recorded.iter().filter_map(|index| self.axes.get(index)).map(Axis::sample));
        sample
    }

    /// Polls gauges in turn while the tick's budget lasts, and always at least one.
    pub fn poll_gauges(
        &mut self,
        clock: &mut B::Clock,
        tick_began_us: u64,
        mut emit: impl FnMut(GaugeSample),
    ) {
        for turn in 0..self.gauges.len() {
            let now_us = clock.now_us();
            if turn > 0 && now_us + LONGEST_POLL_US > tick_began_us + u64::from(BUS_BUDGET_US) {
                break;
            }
            let index = self.next_gauge % self.gauges.len();
            self.next_gauge = index + 1;
            if let Some(outcome) = self.gauges[index].poll() {
                let time_us = outcome.map_or(now_us, |sample| sample.time_us);
                emit(GaugeSample {
                    index: 0,
                    time_us,
                    gauge: index as u8,
                    counts: outcome.map(|sample| sample.counts),
                });
            }
        }
    }

    /// Runs `job` on every axis, and returns the first fault with its axis filled in.
    fn each_axis(
        &mut self,
        mut job: impl FnMut(&mut Axis<B>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut first = None;
        for (index, axis) in self.axes.iter_mut().enumerate() {
            if let Err(fault) = job(axis) {
                first.get_or_insert(Fault { axis: Some(index as u8), ..fault });
            }
        }
        first.map_or(Ok(()), Err)
    }
}
