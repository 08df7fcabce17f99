//! The rig's named outputs and inputs: relays, lamps, door switches and test points.

use embedded_hal::digital::{InputPin, OutputPin};
use heapless::Vec;
use twinbench_protocol::config::{Port, SupplyConfig};
use twinbench_protocol::{Answer, Fault, FaultKind, MAX_LINES, PortError, Refusal, Set, Signal};

use crate::drivers::AnySupply;
use crate::{Board, Pull};

pub struct Lines<B: Board> {
    outputs: Vec<B::Output, MAX_LINES>,
    inputs: Vec<B::Input, MAX_LINES>,
    analogs: Vec<AnySupply<B>, MAX_LINES>,
    /// The outputs that may be out of their safe state.
    raised: Set,
}

fn refusal(signal: Signal) -> impl Fn(PortError) -> Refusal {
    move |error| Refusal::Port(signal, error)
}

impl<B: Board> Lines<B> {
    pub fn new() -> Self {
        Self { outputs: Vec::new(), inputs: Vec::new(), analogs: Vec::new(), raised: Set::EMPTY }
    }

    pub fn add_output(&mut self, board: &mut B, pin: Port) -> Result<(), Refusal> {
        let output = board.output(pin).map_err(refusal(Signal::Output))?;
        self.outputs.push(output).or(Err(Refusal::Full))
    }

    pub fn add_input(&mut self, board: &mut B, pin: Port, pulls_up: bool) -> Result<(), Refusal> {
        let pull = if pulls_up { Pull::Up } else { Pull::Down };
        let input = board.input(pin, pull).map_err(refusal(Signal::Input))?;
        self.inputs.push(input).or(Err(Refusal::Full))
    }

    pub fn add_analog(&mut self, board: &mut B, config: SupplyConfig) -> Result<(), Refusal> {
        let analog = AnySupply::open(board, config).map_err(refusal(Signal::Analog))?;
        self.analogs.push(analog).or(Err(Refusal::Full))
    }

    pub fn are_safe(&self) -> bool {
        self.raised == Set::EMPTY
    }

    pub fn set(&mut self, index: usize, high: bool) -> Result<(), Refusal> {
        let output = self.outputs.get_mut(index).ok_or(Refusal::NoSuchDevice)?;
        // A pin whose write has failed may be at either level.
        self.raised.0 |= 1 << index;
        let written = output.set_state(high.into());
        written.or(Err(Refusal::Port(Signal::Output, PortError::Unavailable)))?;
        self.raised.0 &= !(u16::from(!high) << index);
        Ok(())
    }

    /// Lowers every output, even after one has failed to go.
    pub fn make_safe(&mut self) -> Result<(), Fault> {
        self.raised.iter().for_each(|index| _ = self.set(index, false));
        if self.are_safe() { Ok(()) } else { Err(FaultKind::DeviceFailed(Signal::Output).into()) }
    }

    pub fn read_input(&mut self, index: usize) -> Result<Answer, Refusal> {
        let input = self.inputs.get_mut(index).ok_or(Refusal::NoSuchDevice)?;
        Ok(Answer::Input { high: input.is_high().ok() })
    }

    pub fn read_analog(&mut self, index: usize) -> Result<Answer, Refusal> {
        let analog = self.analogs.get_mut(index).ok_or(Refusal::NoSuchDevice)?;
        Ok(Answer::Analog { volts: analog.volts().ok() })
    }
}
