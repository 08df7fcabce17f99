//! A switch at the end of the travel. It needs no encoder, so it holds when the count is wrong.

use twinbench_home_switch::{Debouncer, Switch};
use twinbench_protocol::config::{End, EndSwitchConfig};
use twinbench_protocol::{FaultKind, Refusal, Signal};

use crate::Board;
use crate::drivers::open_switch;

pub struct EndSwitch<B: Board> {
    pub end: End,
    pub is_tripped: bool,
    has_just_tripped: bool,
    switch: Switch<B::Input>,
    debouncer: Debouncer,
}

impl<B: Board> EndSwitch<B> {
    pub fn open(board: &mut B, config: &EndSwitchConfig) -> Result<Self, Refusal> {
        let switch = open_switch(board, config.pin, config.sinks, config.normally_closed)
            .map_err(|error| Refusal::Port(Signal::EndSwitch(config.end), error))?;
        Ok(Self {
            end: config.end,
            is_tripped: false,
            has_just_tripped: false,
            switch,
            debouncer: Debouncer::new(config.debounce_us),
        })
    }

    pub fn sense(&mut self, now_us: u64) -> Result<(), FaultKind> {
        let failed = FaultKind::DeviceFailed(Signal::EndSwitch(self.end));
        let raw = self.switch.is_tripped().or(Err(failed))?;
        let is_tripped = self.debouncer.update(raw, now_us, 0.0).is_some_and(|it| it.tripped);
        self.has_just_tripped = is_tripped && !self.is_tripped;
        self.is_tripped = is_tripped;
        Ok(())
    }

    /// An axis that stands on the switch may only back off. A servo that holds it there asks for a
    /// little of either sign, so up to `hunting_v` the wrong way is dropped and is no fault.
    pub fn permit(&self, volts: f32, hunting_v: f32) -> Result<f32, FaultKind> {
        let inwards_v = if self.is_tripped { volts * self.end.sign() } else { 0.0 };
        if self.has_just_tripped || inwards_v > hunting_v {
            return Err(FaultKind::EndSwitch(self.end));
        }
        Ok(if inwards_v > 0.0 { 0.0 } else { volts })
    }
}
