//! Reads the kernel's edge events for every encoder that is wired to plain GPIO pins.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use rppal::gpio::{self, Gpio, InputPin, Pin, Trigger};
use rustix::time::{ClockId, clock_gettime};
use twinbench_controller::{EdgeQueue, EdgesLost, Pull};

use super::merge::{Edge, Merge};
use super::{LAST_PIN, pins};

/// Far more than a tick brings at any allowed speed. It bounds the time that a noisy pin can take.
const MAX_EVENTS_PER_READ: usize = 256;

/// All watched pins are polled together: `rppal` overwrites the events of any that are left out.
#[derive(Clone)]
pub struct Hub(Rc<RefCell<Watched>>);

struct Watched {
    gpio: Gpio,
    /// By the number of pin A.
    encoders: BTreeMap<u8, ([InputPin; 2], RefCell<Merge>)>,
}

/// One encoder's edges.
pub struct Edges {
    hub: Hub,
    key: u8,
    /// When the kernel's queues were emptied, until this tick's edges have all been taken.
    read_at: Option<Duration>,
}

impl Hub {
    pub fn new(gpio: Gpio) -> Self {
        Self(Rc::new(RefCell::new(Watched { gpio, encoders: BTreeMap::new() })))
    }

    pub fn watch(&self, pins: [Pin; 2]) -> gpio::Result<Edges> {
        let mut pins = pins.map(|pin| pins::input(pin, Pull::Up));
        if let Err(error) =
            pins.iter_mut().try_for_each(|pin| pin.set_interrupt(Trigger::Both, None))
        {
            unwatch(pins);
            return Err(error);
        }
        let (key, merge) = (pins[0].pin(), Merge::new(pins.each_ref().map(InputPin::is_high)));
        self.0.borrow_mut().encoders.insert(key, (pins, merge.into()));
        Ok(Edges { hub: self.clone(), key, read_at: None })
    }
}

fn unwatch(pins: [InputPin; 2]) {
    for mut pin in pins {
        let _ = pin.clear_interrupt();
    }
}

impl Watched {
    /// Empties the kernel's queues. Returns the time, on the clock that stamps the events.
    fn read(&self) -> Duration {
        let now = clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default();
        let all: heapless::Vec<_, { LAST_PIN as usize + 1 }> =
            self.encoders.values().flat_map(|(pins, _)| pins).collect();
        for _ in 0..MAX_EVENTS_PER_READ {
            let (pin, event) = match self.gpio.poll_interrupts(&all, false, Some(Duration::ZERO)) {
                Ok(Some(found)) => found,
                Ok(None) => return now,
                Err(_) => break,
            };
            let high = event.trigger == Trigger::RisingEdge;
            let edge = Edge { time: event.timestamp, number: event.seqno, high };
            for (pins, merge) in self.encoders.values() {
                if let Some(side) = pins.iter().position(|own| own.pin() == pin.pin()) {
                    merge.borrow_mut().push(side, edge);
                }
            }
        }
        self.encoders.values().for_each(|(_, merge)| merge.borrow_mut().mark_lost());
        now
    }
}

impl EdgeQueue for Edges {
    fn next_levels(&mut self) -> Result<Option<(bool, bool)>, EdgesLost> {
        let watched = self.hub.0.borrow();
        let read_at = self.read_at.take().unwrap_or_else(|| watched.read());
        let (_, merge) = watched.encoders.get(&self.key).ok_or(EdgesLost)?;
        let levels = merge.borrow_mut().next_levels(read_at)?;
        self.read_at = levels.and(Some(read_at));
        Ok(levels)
    }
}

impl Drop for Edges {
    fn drop(&mut self) {
        if let Some((pins, _)) = self.hub.0.borrow_mut().encoders.remove(&self.key) {
            unwatch(pins);
        }
    }
}
