//! Noise, cut frames, senseless messages and a lossy line: no panic, no motion, and recovery.

use std::collections::VecDeque;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use twinbench_controller::Device;
use twinbench_link::{Link, LinkError};
use twinbench_protocol::frame::{MAX_FRAME_BYTES, encode};
use twinbench_protocol::{Action, Command, Home, Knot, KnotPoint, Message, Request, Segment, Set};
use twinbench_twin::{Twin, TwinLink};

use crate::harness::{Rigged, edited};

fn frame(sequence: u16, command: Command) -> Vec<u8> {
    encode(&Request { sequence, command }, &mut [0; MAX_FRAME_BYTES]).unwrap().to_vec()
}

fn pulse(volts: f32, ticks: u32) -> Command {
    Command::Excite {
        axis: 0,
        segments: [Segment { ticks, ramp_v: [volts; 2], ..Segment::default() }].into(),
        max_travel: 10.0,
    }
}

/// Feeds bytes at the line's own rate. Returns the last reply's outcome, and whether anything was driven.
fn feed(twin: &mut Twin, bytes: &[u8]) -> (bool, bool) {
    let (probe, mut accepted, mut driven) = (twin.probe(), false, false);
    for chunk in bytes.chunks(100) {
        for reply in chunk.iter().filter_map(|byte| twin.receive(*byte)) {
            accepted = matches!(reply, Message::Reply(reply) if reply.outcome.is_ok());
        }
        twin.tick(&mut drop);
        driven |= probe.is_driving();
    }
    (accepted, driven)
}

/// Opens a session and configures one axis. The next request's sequence number is 3.
fn greet(twin: &mut Twin, session: u32) {
    let (rig, _) = edited("motor-stand", &[]);
    let wiring = rig.wiring(Home::Nucleo).unwrap();
    for (sequence, command) in (0..).zip([
        Command::Hello { session },
        Command::Configure(wiring.bench),
        Command::AddAxis(wiring.axes[0]),
    ]) {
        assert_eq!(feed(twin, &frame(sequence, command)), (true, false));
    }
}

fn greeted() -> Twin {
    let mut twin = Twin::new(&edited("motor-stand", &[]).1, 1);
    greet(&mut twin, 1);
    twin
}

fn rubbish() -> impl Strategy<Value = Vec<u8>> {
    let whole = || frame(3, pulse(24.0, 1000));
    let last = whole().len() - 1;
    prop_oneof![
        prop::collection::vec(any::<u8>(), 0..600),
        (0..last).prop_map(move |length| [&whole()[..length], &[0]].concat()),
        (1..last, 1..=255_u8).prop_map(move |(at, bits)| {
            let mut bytes = whole();
            bytes[at] ^= bits;
            bytes
        }),
        (4..u16::MAX).prop_map(|sequence| frame(sequence, pulse(24.0, 1000))),
    ]
}

fn senseless() -> impl Strategy<Value = Command> {
    let bad = || prop::sample::select(vec![f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX]);
    let point = |position| [KnotPoint { position, ..KnotPoint::default() }].into();
    prop_oneof![
        bad().prop_map(|volts| pulse(volts, 100)),
        prop::sample::select(vec![0, u32::MAX]).prop_map(|ticks| pulse(12.0, ticks)),
        (bad(), any::<u8>()).prop_map(|(max_travel, axis)| Command::Excite {
            axis,
            segments: [Segment::default()].into(),
            max_travel
        }),
        (2..u16::MAX).prop_map(|axes| Command::Hold { axes: Set(axes) }),
        any::<u8>().prop_map(|axis| Command::Home { axis }),
        any::<u8>().prop_map(|axis| Command::LastHome { axis }),
        any::<(u16, u16)>()
            .prop_map(|(axes, gauges)| Command::Record { axes: Set(axes), gauges: Set(gauges) }),
        (any::<(u16, u16)>(), any::<f32>()).prop_map(move |((ticks, axes), at)| Command::Queue(
            Knot { ticks, axes: Set(axes), points: point(at) }
        )),
        (any::<u8>(), bad())
            .prop_map(|(gauge, force_n)| Command::Act(Action::Load { gauge, force_n })),
        Just(Command::Follow),
        Just(Command::ClearFault),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_frames_move_nothing_and_the_next_sound_one_is_obeyed(pieces in prop::collection::vec(rubbish(), 1..20)) {
        let mut twin = greeted();
        prop_assert!(!feed(&mut twin, &pieces.concat()).1);
        prop_assert_eq!(feed(&mut twin, &frame(3, pulse(5.0, 50))), (true, true));
    }

    #[test]
    fn senseless_messages_move_nothing_and_a_new_session_works(commands in prop::collection::vec(senseless(), 1..40)) {
        let mut twin = greeted();
        for (sequence, command) in (3..).zip(commands) {
            prop_assert!(!feed(&mut twin, &frame(sequence, command)).1);
        }
        greet(&mut twin, 2);
        prop_assert_eq!(feed(&mut twin, &frame(3, pulse(5.0, 50))), (true, true));
    }
}

/// Loses messages both ways, by a pattern that repeats.
struct Lossy {
    inner: TwinLink,
    losses: VecDeque<bool>,
}

impl Lossy {
    fn loses(&mut self) -> bool {
        self.losses.rotate_left(1);
        self.losses[0]
    }
}

impl Link for Lossy {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        if self.loses() { Ok(()) } else { self.inner.send(request) }
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        loop {
            let message = self.inner.receive(deadline)?;
            if message.is_none() || !self.loses() {
                return Ok(message);
            }
        }
    }

    fn now(&self) -> Duration {
        self.inner.now()
    }
}

#[test]
fn on_a_lossy_line_no_command_runs_twice_and_every_lost_sample_is_counted() {
    let mut dice = fastrand::Rng::with_seed(1);
    let losses = (0..997).map(|_| dice.f64() < 0.1).collect();
    let mut rig = Rigged::through(edited("motor-stand", &[]), |twin| {
        Box::new(Lossy { inner: TwinLink::new(twin), losses })
    });
    rig.send(Command::Record { axes: Set(1), gauges: Set::EMPTY });
    rig.send(Command::Hold { axes: Set(1) });
    let free = rig.session.status().free_knots;
    for queued in 1..=free {
        rig.send(Command::Queue(Knot {
            ticks: 10,
            axes: Set(1),
            points: [KnotPoint::default()].into(),
        }));
        assert_eq!(rig.session.status().free_knots, free - queued);
    }
    rig.send(Command::Stop);
    rig.poll_for(1.0);
    let (counts, sent) = (rig.session.counts(), rig.session.status().next_sample);
    assert!(counts.repeated_requests > 10 && counts.lost_samples > 50);
    assert_eq!(rig.session.samples().count() as u64 + counts.lost_samples, u64::from(sent));
}
