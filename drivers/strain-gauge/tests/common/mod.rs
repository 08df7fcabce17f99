//! Reads a gauge in both ways, on a clock that only its waits advance.

use std::cell::Cell;
use std::rc::Rc;

use twinbench_strain_gauge::{Error, Gauge};
use twinbench_traits::Clock;

#[derive(Clone, Default)]
pub struct Time(pub Rc<Cell<u64>>);

impl Clock for Time {
    fn now_us(&mut self) -> u64 {
        self.0.get()
    }
}

pub type Reader<G> = fn(&mut G, &mut Time) -> Result<i32, Error>;

fn polled(gauge: &mut impl Gauge, time: &mut Time) -> Result<i32, Error> {
    loop {
        match gauge.read() {
            Err(nb::Error::WouldBlock) => time.0.set(time.0.get() + 500),
            Err(nb::Error::Other(error)) => return Err(error),
            Ok(sample) => return Ok(sample.counts),
        }
    }
}

#[cfg(not(feature = "async"))]
pub fn readers<G: Gauge>() -> [Reader<G>; 1] {
    [polled]
}

#[cfg(feature = "async")]
pub fn readers<G: Gauge + twinbench_strain_gauge::AsyncGauge>() -> [Reader<G>; 2] {
    use std::task::{Context, Poll, Waker};
    [polled, |gauge, time| {
        match std::pin::pin!(gauge.sample(time)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => outcome.map(|sample| sample.counts),
            Poll::Pending => panic!("nothing here is ever pending"),
        }
    }]
}

#[cfg(feature = "async")]
impl embedded_hal_async::delay::DelayNs for Time {
    async fn delay_ns(&mut self, ns: u32) {
        self.0.set(self.0.get() + u64::from(ns) / 1000);
    }
}
