//! Plays an open-loop waveform, tick by tick.

use core::f32::consts::TAU;

use heapless::Vec;
use twinbench_protocol::{Fault, FaultKind, MAX_SEGMENTS, Segment};

use crate::TICK_S;

pub struct Excitation {
    segments: Vec<Segment, MAX_SEGMENTS>,
    segment: usize,
    tick: u32,
    phase_turns: f32,
    start_position: f32,
    max_travel: f32,
}

impl Excitation {
    pub fn new(segments: Vec<Segment, MAX_SEGMENTS>, start_position: f32, max_travel: f32) -> Self {
        Self { segments, segment: 0, tick: 0, phase_turns: 0.0, start_position, max_travel }
    }

    /// This tick's voltage, or `None` once the waveform has ended.
    pub fn next_volts(&mut self, position: f32) -> Result<Option<f32>, Fault> {
        let travel = (position - self.start_position).abs();
        if travel > self.max_travel {
            return Err(Fault::new(FaultKind::TravelLimit, travel, self.max_travel));
        }
        let Some(segment) = self.segments.get(self.segment) else { return Ok(None) };
        let progress = self.tick as f32 / segment.ticks as f32;
        let between = |[first, last]: [f32; 2]| first + (last - first) * progress;
        let mut volts = between(segment.ramp_v);
        if segment.sine_v != 0.0 {
            volts += segment.sine_v * libm::sinf(TAU * self.phase_turns);
            self.phase_turns =
                libm::fmodf(self.phase_turns + between(segment.sweep_hz) * TICK_S, 1.0);
        }
        self.tick += 1;
        if self.tick == segment.ticks {
            (self.segment, self.tick, self.phase_turns) = (self.segment + 1, 0, 0.0);
        }
        Ok(Some(volts))
    }
}
