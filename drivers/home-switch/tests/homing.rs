//! Polarity, debouncing, and homing on an ideal axis.

use embedded_hal_mock::eh1::digital::{Mock, State, Transaction};
use twinbench_home_switch::{
    Contact, Debouncer, Home, Homing, HomingError, Level, Output, Plan, Progress, Switch,
};

const PLAN: Plan = Plan {
    search_speed: -1.0,
    latch_speed: 0.05,
    max_search: 3.0,
    max_back_off: 0.4,
    clearance: 0.02,
};

#[test]
fn each_wiring_trips_at_its_own_level() {
    for (output, contact, tripped_level) in [
        (Output::Npn, Contact::NormallyOpen, State::Low),
        (Output::Npn, Contact::NormallyClosed, State::High),
        (Output::Pnp, Contact::NormallyOpen, State::High),
        (Output::Pnp, Contact::NormallyClosed, State::Low),
    ] {
        let pin = Mock::new(&[Transaction::get(tripped_level), Transaction::get(tripped_level)]);
        let mut switch = Switch::new(pin, output, contact);
        assert!(switch.is_tripped().unwrap());
        let mut switch = switch.inverted();
        assert!(!switch.is_tripped().unwrap());
        switch.release().done();
    }
}

#[test]
fn a_bouncing_edge_keeps_its_first_position_and_a_lone_glitch_is_forgotten() {
    let mut debouncer = Debouncer::new(3000);
    let mut level = None;
    for (tick, raw) in "00000100000101101111".chars().enumerate() {
        assert!(level.is_none_or(|level: Level| !level.tripped), "believed early, at {tick}");
        level = debouncer.update(raw == '1', tick as u64 * 1000, tick as f32);
    }
    assert_eq!(level, Some(Level { tripped: true, since_position: 11.0 }));
    assert_eq!(debouncer.glitches(), 1);
}

/// The outcome, and the furthest that the axis got from `start`.
fn home(
    plan: Plan,
    start: f32,
    moves: bool,
    mut switch: impl FnMut(f32) -> bool,
) -> (Result<Home, HomingError>, f32) {
    let (mut homing, mut debouncer) = (Homing::new(plan), Debouncer::new(3000));
    let (mut position, mut furthest) = (start, 0.0_f32);
    for now_us in (0..60_000_000).step_by(1000) {
        let level = debouncer.update(switch(position), now_us, position);
        match homing.update(level, now_us, position) {
            Ok(Progress::Move { speed }) => position += if moves { speed * 1e-3 } else { 0.0 },
            Ok(Progress::Homed(home)) => return (Ok(home), furthest),
            Err(error) => {
                assert_eq!(homing.update(level, now_us, position), Err(error));
                return (Err(error), furthest);
            }
        }
        furthest = furthest.max((position - start).abs());
    }
    panic!("homing never ended");
}

#[test]
fn homing_finds_the_same_edge_from_either_side_of_it() {
    for start in [2.0, 0.001, -0.3] {
        let mut tripped = false;
        let (home, _) = home(PLAN, start, true, |position| {
            tripped = position < if tripped { 0.01 } else { 0.0 };
            tripped
        });
        let home = home.unwrap();
        // One tick at the latch speed is 0.00005.
        assert!(home.tripped_at.abs() < 6e-5, "{home:?}");
        assert!((home.released_at - 0.01).abs() < 6e-5, "{home:?}");
    }
}

#[test]
fn every_failure_ends_within_its_bound() {
    let (outcome, travel) = home(PLAN, 0.0, true, |_| false);
    assert_eq!(outcome, Err(HomingError::NotFound));
    assert!((3.0..3.002).contains(&travel));

    let (outcome, travel) = home(PLAN, 0.0, true, |_| true);
    assert_eq!(outcome, Err(HomingError::NeverReleased));
    assert!((0.42..0.422).contains(&travel));

    assert_eq!(home(PLAN, 0.0, false, |_| false).0, Err(HomingError::TimedOut));

    let mut flicker = false;
    let flickering = |_| {
        flicker = !flicker;
        flicker
    };
    assert_eq!(home(PLAN, 0.0, true, flickering), (Err(HomingError::Unsteady), 0.0));
    let bad = Plan { latch_speed: f32::NAN, ..PLAN };
    assert_eq!(home(bad, 0.0, true, |_| false), (Err(HomingError::BadPlan), 0.0));
}
