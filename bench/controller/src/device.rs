use twinbench_protocol::{Message, Request, Status};

use crate::{Board, Controller};

/// A controller with its rig, real or simulated, for code that only paces it and carries its messages.
pub trait Device {
    /// See [`Controller::tick`].
    fn tick(&mut self, emit: &mut dyn FnMut(Message));
    /// See [`Controller::handle`].
    fn handle(&mut self, request: &Request) -> Message;
    /// See [`Controller::receive`].
    fn receive(&mut self, byte: u8) -> Option<Message>;
    /// See [`Controller::stop`].
    fn stop(&mut self);
    /// See [`Controller::status`].
    fn status(&mut self) -> Status;
}

impl<B: Board> Device for Controller<B> {
    fn tick(&mut self, emit: &mut dyn FnMut(Message)) {
        self.tick(emit);
    }

    fn handle(&mut self, request: &Request) -> Message {
        self.handle(request)
    }

    fn receive(&mut self, byte: u8) -> Option<Message> {
        self.receive(byte)
    }

    fn stop(&mut self) {
        self.stop();
    }

    fn status(&mut self) -> Status {
        self.status()
    }
}
