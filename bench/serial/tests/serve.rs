//! The pacing of `serve`, with a device that only talks.
#![cfg(unix)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use twinbench_controller::Device;
use twinbench_protocol::{GaugeSample, Message, Request, Set, Status};

struct Chatterer<'a> {
    ticks: Vec<Instant>,
    stall_at: usize,
    stopped: bool,
    done: &'a AtomicBool,
}

const TICKS: usize = 300;
const SAMPLE: Message =
    Message::Gauge(GaugeSample { index: 1, time_us: 1, gauge: 1, counts: Ok(1) });

impl Device for Chatterer<'_> {
    fn tick(&mut self, emit: &mut dyn FnMut(Message)) {
        if self.ticks.len() == self.stall_at {
            thread::sleep(Duration::from_millis(500));
        }
        self.ticks.push(Instant::now());
        (0..100).for_each(|_| emit(SAMPLE));
        self.done.store(self.ticks.len() == TICKS, Ordering::Relaxed);
    }

    fn handle(&mut self, _: &Request) -> Message {
        SAMPLE
    }

    fn receive(&mut self, _: u8) -> Option<Message> {
        None
    }

    fn stop(&mut self) {
        self.stopped = true;
    }

    fn status(&mut self) -> Status {
        let time_us = 1000 * self.ticks.len() as u64;
        Status { time_us, driving: Set((!self.stopped).into()), ..Status::default() }
    }
}

fn play(stall_at: usize) -> (Vec<Instant>, Vec<String>) {
    let (done, mut lines) = (AtomicBool::new(false), Vec::new());
    let mut device = Chatterer { ticks: Vec::new(), stall_at, stopped: false, done: &done };
    twinbench_serial::serve(&mut device, &done, |event| lines.push(event.to_string())).unwrap();
    (device.ticks, lines)
}

#[test]
fn a_port_that_nobody_reads_does_not_hold_the_device_up() {
    let (_, lines) = play(usize::MAX);
    assert!(lines[0].starts_with("/dev/"));
    let expected = [
        "controller time 0.001 s, 1 ms after the last request",
        "outputs on",
        "controller time 0.300 s, 300 ms after the last request",
        "outputs off: the server is closing",
    ];
    assert_eq!(lines[1..], expected);
}

#[test]
fn a_stall_is_not_made_up_in_a_burst() {
    let (ticks, _) = play(10);
    // A lower bound, which a busy machine cannot break.
    assert!(ticks[110] - ticks[10] >= Duration::from_millis(95));
}
