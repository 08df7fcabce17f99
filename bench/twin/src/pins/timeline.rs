//! Moves the world's clock for code that has no tick, and bounds it.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use super::HalError;
use crate::world::World;

/// What any call takes, so that a busy wait ends. Less would make such waits slow to simulate.
pub const CALL_NS: u64 = 1000;
const FIRST_LIMIT_NS: u64 = 60_000_000_000;
/// Centuries away, and leaves room for every sum of times in the world.
const LATEST_LIMIT_NS: u64 = u64::MAX / 2;

pub struct Timeline {
    pub world: Rc<World>,
    /// The world's clock stops here, so that a huge delay costs no physics.
    limit_ns: Cell<u64>,
    /// What has passed while the world stood still. A wait on the clock needs it to end.
    overtime_ns: Cell<u64>,
}

impl Timeline {
    pub fn new(world: Rc<World>) -> Self {
        Self { world, limit_ns: Cell::new(FIRST_LIMIT_NS), overtime_ns: Cell::new(0) }
    }

    pub fn now_ns(&self) -> u64 {
        self.world.now_ns().saturating_add(self.overtime_ns.get())
    }

    pub fn set_limit(&self, from_now: Duration) {
        let span_ns = u64::try_from(from_now.as_nanos()).unwrap_or(u64::MAX);
        self.limit_ns.set(self.world.now_ns().saturating_add(span_ns).min(LATEST_LIMIT_NS));
    }

    /// Lets time pass. Each fault strikes at its own moment, even within a long delay.
    pub fn pass(&self, span_ns: u64) {
        let world = &self.world;
        let allowed_ns = span_ns.min(self.limit_ns.get().saturating_sub(world.now_ns()));
        self.overtime_ns.set(self.overtime_ns.get().saturating_add(span_ns - allowed_ns));
        let end_ns = world.now_ns() + allowed_ns;
        while world.faults.next_ns() <= end_ns {
            world.wait_until(world.faults.next_ns());
            world.finish_conversions();
            world.faults.strike_due(world);
        }
        world.wait_until(end_ns);
    }

    /// Comes before every call of a pin or a bus.
    pub fn begin_call(&self) -> Result<(), HalError> {
        self.pass(CALL_NS);
        if self.world.now_ns() < self.limit_ns.get() { Ok(()) } else { Err(HalError::TimeIsUp) }
    }
}
