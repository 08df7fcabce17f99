use twinbench_dc_motor::bridge::{self, Bridge, Stop};
use twinbench_dc_motor::encoder::Encoder;
use twinbench_dc_motor::sense::AnalogCurrent;
use twinbench_traits::{AnalogInput, Counter};

use crate::settings::require;
use crate::{BadSetting, Cycle, Progress, Report, Settings};

/// What turns counts into speed, and volts into duty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Scales {
    /// Negative if the encoder counts down while the rollers pick.
    pub counts_per_rad: f32,
    /// The bridge's supply.
    pub supply_v: f32,
}

/// Why a cycle was broken off. The bridge has been told to stop.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum RollerError<C, A> {
    /// The bridge did not do as told.
    #[error(transparent)]
    Bridge(bridge::Error),
    /// The encoder could not be read.
    #[error("reading the encoder failed: {0:?}")]
    Encoder(C),
    /// The current could not be read.
    #[error("reading the current failed: {0:?}")]
    Current(A),
    /// There is no cycle to poll.
    #[error("no cycle is running; start one first")]
    Idle,
}

/// A [`Cycle`] with its bridge, encoder and current sensor.
#[derive(Debug)]
pub struct Roller<B, C, A> {
    bridge: B,
    encoder: Encoder<C>,
    current: AnalogCurrent<A>,
    scales: Scales,
    cycle: Option<Cycle>,
    /// The time and the position at the last poll.
    last: Option<(u64, i64)>,
}

impl<B: Bridge, C: Counter, A: AnalogInput> Roller<B, C, A> {
    /// Touches no hardware.
    pub fn new(bridge: B, encoder: Encoder<C>, current: AnalogCurrent<A>, scales: Scales) -> Self {
        Self { bridge, encoder, current, scales, cycle: None, last: None }
    }

    /// Begins a cycle at the next poll. The rollers should be at rest.
    pub fn start(&mut self, settings: Settings) -> Result<(), BadSetting> {
        let Scales { counts_per_rad, supply_v } = self.scales;
        require("counts_per_rad", counts_per_rad, counts_per_rad != 0.0, "other than zero")?;
        require(
            "supply_v",
            supply_v,
            supply_v >= settings.max_voltage_v,
            "at least max_voltage_v",
        )?;
        (self.cycle, self.last) = (Some(Cycle::new(settings)?), None);
        Ok(())
    }

    /// Reads the sensors and drives the bridge; call it once a tick. When the cycle is over, it
    /// stops the motor and gives the report.
    pub fn poll(&mut self, now_us: u64) -> Result<Option<Report>, RollerError<C::Error, A::Error>> {
        let result = self.tick(now_us);
        if !matches!(result, Ok(None)) {
            let stopped = self.stop();
            if result.is_ok() {
                stopped.map_err(RollerError::Bridge)?;
            }
        }
        result
    }

    /// Ends any cycle, and brakes; a bridge that cannot brake coasts.
    pub fn stop(&mut self) -> Result<(), bridge::Error> {
        self.cycle = None;
        match self.bridge.stop(Stop::Brake) {
            Err(bridge::Error::Unsupported(_)) => Ok(()),
            stopped => stopped,
        }
    }

    /// The running cycle, for its phase and its torque.
    pub fn cycle(&self) -> Option<&Cycle> {
        self.cycle.as_ref()
    }

    /// Gives back the parts as they are: call [`Roller::stop`] first.
    pub fn release(self) -> (B, Encoder<C>, AnalogCurrent<A>) {
        (self.bridge, self.encoder, self.current)
    }

    fn tick(&mut self, now_us: u64) -> Result<Option<Report>, RollerError<C::Error, A::Error>> {
        let cycle = self.cycle.as_mut().ok_or(RollerError::Idle)?;
        if self.last.is_some_and(|(last_us, _)| now_us <= last_us) {
            return Ok(None);
        }
        let counts = self.encoder.position_counts().map_err(RollerError::Encoder)?;
        let current_a = self.current.read_amps().map_err(RollerError::Current)?;
        let speed_rad_s =
            self.last.replace((now_us, counts)).map_or(0.0, |(last_us, last_counts)| {
                (counts - last_counts) as f32
                    / self.scales.counts_per_rad
                    / ((now_us - last_us) as f32 * 1e-6)
            });
        match cycle.update(now_us, current_a, speed_rad_s) {
            Progress::Drive { voltage_v } => {
                self.bridge.drive(voltage_v / self.scales.supply_v).map_err(RollerError::Bridge)?;
                Ok(None)
            }
            Progress::Done(report) => Ok(Some(report)),
        }
    }
}
