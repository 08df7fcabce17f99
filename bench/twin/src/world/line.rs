//! The serial line between the twin and its host, which may damage bytes or part.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use twinbench_link::Cable;

use crate::noise::{Noise, Source};
use crate::world::World;

pub struct Line {
    pub error_share: Cell<f64>,
    pub has_parted: Cell<bool>,
    chance: RefCell<Noise>,
}

impl Line {
    pub fn new(seed: u64) -> Self {
        Self {
            error_share: Cell::new(0.0),
            has_parted: Cell::new(false),
            chance: Noise::new(seed, Source::Line, 0, 0.0).into(),
        }
    }
}

pub struct TwinCable(pub Rc<World>);

impl Cable for TwinCable {
    fn carry(&mut self, sent: &[u8], arrived: &mut Vec<u8>) {
        let (share, mut chance) = (self.0.line.error_share.get(), self.0.line.chance.borrow_mut());
        if share == 0.0 {
            return arrived.extend(sent);
        }
        for &byte in sent {
            // Each of the three mishaps takes a third of the share.
            match (3.0 * chance.share() / share) as u64 {
                0 => arrived.push(byte ^ 1 << (8.0 * chance.share()) as u8),
                1 => {}
                2 => arrived.extend([byte; 2]),
                _ => arrived.push(byte),
            }
        }
    }

    fn parts(&mut self) -> bool {
        self.0.line.has_parted.take()
    }
}
