//! Both HX711 back ends against the data sheet's timing diagram and a recorded frame.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{ErrorType, InputPin, OutputPin};
use embedded_hal_mock::eh1::delay::NoopDelay;
use embedded_hal_mock::eh1::digital::{Mock, State, Transaction};
use twinbench_strain_gauge::hx711::{CrateHx711, Gain, GuardedPins, Hx711, Rate};
use twinbench_strain_gauge::{Error, Gauge};
use twinbench_traits::Clock;

/// One frame as it appears on DOUT.
#[derive(Clone)]
struct Frame {
    /// How long after the last frame DOUT falls.
    after_us: u64,
    /// The level after each rising edge. The last one stays.
    levels: Vec<bool>,
    /// The reader is held up for 130 µs in this pulse.
    pause_in_pulse: Option<usize>,
}

fn frame(code: u32) -> Frame {
    let levels = (0..24).rev().map(|bit| code >> bit & 1 == 1).chain([true]).collect();
    Frame { after_us: 12_500, levels, pause_in_pulse: None }
}

/// Plays frames on the pins. It knows nothing of gains or resets.
#[derive(Default)]
struct Tape {
    now_us: u64,
    frames: VecDeque<Frame>,
    last_frame_us: u64,
    stuck_low: bool,
    pulses: usize,
    last_edge_us: u64,
    pulses_by_frame: Vec<usize>,
}

impl Tape {
    fn pass(&mut self, us: u64) {
        self.now_us += us;
        if self.pulses > 0 && self.now_us > self.last_edge_us + 500 {
            self.pulses_by_frame.push(std::mem::take(&mut self.pulses));
            self.frames.pop_front();
            self.last_frame_us = self.last_edge_us;
        }
    }

    fn ready(&self) -> Option<&Frame> {
        self.frames.front().filter(|frame| self.now_us >= self.last_frame_us + frame.after_us)
    }
}

#[derive(Clone, Copy)]
struct Wire<'a>(&'a RefCell<Tape>);

impl ErrorType for Wire<'_> {
    type Error = Infallible;
}

impl InputPin for Wire<'_> {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        let mut tape = self.0.borrow_mut();
        tape.pass(1);
        let level = |frame: &Frame| {
            tape.pulses > 0 && frame.levels[tape.pulses.min(frame.levels.len()) - 1]
        };
        Ok(!tape.stuck_low && tape.ready().is_none_or(level))
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        self.is_high().map(|high| !high)
    }
}

impl OutputPin for Wire<'_> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        let mut tape = self.0.borrow_mut();
        if let Some(pause_in_pulse) = tape.ready().map(|frame| frame.pause_in_pulse) {
            tape.pulses += 1;
            tape.last_edge_us = tape.now_us;
            if pause_in_pulse == Some(tape.pulses) {
                tape.pass(130);
            }
        }
        Ok(())
    }
}

impl DelayNs for Wire<'_> {
    fn delay_ns(&mut self, ns: u32) {
        self.0.borrow_mut().pass(ns.div_ceil(1000).into());
    }
}

impl Clock for Wire<'_> {
    fn now_us(&mut self) -> u64 {
        self.0.borrow().now_us
    }
}

struct Played {
    /// All but `Unsettled`.
    outcomes: Vec<Result<i32, Error>>,
    first_outcome_us: u64,
    pulses_by_frame: Vec<usize>,
    longest_call_us: u64,
}

/// Plays `frames` to each back end, polling every millisecond until one says `NotResponding` or
/// `DataStuckLow`.
fn play(gain: Gain, frames: &[Frame], stuck_low: bool) -> [Played; 2] {
    [false, true].map(|through_crate| {
        let tape = RefCell::new(Tape {
            frames: frames.iter().cloned().collect(),
            stuck_low,
            ..Tape::default()
        });
        let wire = Wire(&tape);
        let pins = GuardedPins::new(wire, wire, wire, wire);
        let mut gauge: Box<dyn Gauge> = if through_crate {
            Box::new(CrateHx711::new(&pins, gain, Rate::Sps80))
        } else {
            Box::new(Hx711::new(wire, wire, wire, wire, gain, Rate::Sps80))
        };
        let (mut outcomes, mut first_outcome_us, mut longest_call_us) = (Vec::new(), None, 0);
        while !matches!(outcomes.last(), Some(Err(Error::NotResponding | Error::DataStuckLow))) {
            let began_us = tape.borrow().now_us;
            assert!(began_us < 3_000_000, "the driver waits for ever");
            let outcome = gauge.read();
            let now_us = tape.borrow().now_us;
            longest_call_us = longest_call_us.max(now_us - began_us);
            tape.borrow_mut().pass(1000);
            outcomes.push(match outcome {
                Err(nb::Error::WouldBlock | nb::Error::Other(Error::Unsettled)) => continue,
                Err(nb::Error::Other(error)) => Err(error),
                Ok(sample) => Ok(sample.counts),
            });
            first_outcome_us.get_or_insert(now_us);
        }
        let pulses_by_frame = tape.borrow().pulses_by_frame.clone();
        Played {
            outcomes,
            first_outcome_us: first_outcome_us.unwrap(),
            pulses_by_frame,
            longest_call_us,
        }
    })
}

const FILLER: i32 = 77;

fn settling() -> Vec<Frame> {
    vec![frame(FILLER as u32); 8]
}

fn assert_outcomes(frames: &[Vec<Frame>], expected: &[Result<i32, Error>]) {
    for mut played in play(Gain::A128, &frames.concat(), false) {
        assert_eq!(
            played.outcomes.pop(),
            Some(Err(Error::NotResponding)),
            "the tape's end is silence"
        );
        played.outcomes.retain(|outcome| *outcome != Ok(FILLER));
        assert_eq!(played.outcomes, expected);
    }
}

#[test]
fn codes_are_twos_complement_and_only_the_rails_are_errors() {
    let codes = [0x12_3456, 0, 0xFF_FFFF, 0x80_0001, 0x7F_FFFF, 0x80_0000].map(frame).to_vec();
    let saturated = Err(Error::Saturated);
    assert_outcomes(
        &[settling(), codes],
        &[Ok(0x12_3456), Ok(0), Ok(-1), Ok(-8_388_607), saturated, saturated],
    );
}

#[test]
fn the_gain_sets_the_pulse_count_and_nothing_is_given_before_it_settles() {
    // 50 ms from the reset, or from the first frame if that changes the gain.
    for (gain, pulses, settled_us) in
        [(Gain::A128, 25, 50_000), (Gain::B32, 26, 62_500), (Gain::A64, 27, 62_500)]
    {
        for played in play(gain, &settling(), false) {
            assert_eq!(played.pulses_by_frame[1..], [pulses; 7]);
            assert_eq!(played.outcomes[0], Ok(FILLER));
            assert!(played.first_outcome_us >= settled_us);
        }
    }
}

#[test]
fn an_absent_chip_is_named_in_about_a_second_and_our_loop_never_blocks() {
    let [direct, through_crate] = play(Gain::A128, &[], false);
    assert!(direct.longest_call_us < 100);
    for played in [direct, through_crate] {
        assert_eq!(played.outcomes, [Err(Error::NotResponding)]);
        assert!((1_000_000..1_050_000).contains(&played.first_outcome_us));
    }
}

#[test]
fn a_data_line_stuck_low_is_not_a_steady_zero() {
    for played in play(Gain::A128, &[], true) {
        assert_eq!(played.outcomes, [Err(Error::DataStuckLow)]);
    }
}

#[test]
fn a_long_pulse_drops_its_sample_and_the_unsettled_ones_after_it() {
    let spoiled = Frame { pause_in_pulse: Some(13), ..frame(0x00_0FFF) };
    let frames = [settling(), vec![spoiled, frame(1), frame(2)], settling(), vec![frame(3)]];
    assert_outcomes(&frames, &[Err(Error::ClockPulseTooLong), Ok(3)]);
}

#[test]
fn a_chip_that_skips_conversions_has_been_reset() {
    let late = Frame { after_us: 50_000, ..frame(1) };
    assert_outcomes(
        &[settling(), vec![late], settling(), vec![frame(2)]],
        &[Err(Error::ChipReset), Ok(2)],
    );
}

#[test]
fn one_frame_edge_by_edge() {
    struct Steps(u64);
    impl Clock for Steps {
        fn now_us(&mut self) -> u64 {
            // The reset and the settling pass between the first three calls.
            self.0 += if self.0 < 300_000 { 100_000 } else { 1 };
            self.0
        }
    }
    let bits = "0".chars().chain("101000000000000000000011".chars()).chain("1".chars());
    let data: Vec<_> = bits
        .map(|bit| Transaction::get(if bit == '1' { State::High } else { State::Low }))
        .collect();
    let edges: Vec<_> =
        [State::High, State::Low].repeat(1 + 25).into_iter().map(Transaction::set).collect();
    let mut gauge = Hx711::new(
        Mock::new(&data),
        Mock::new(&edges),
        NoopDelay,
        Steps(0),
        Gain::A128,
        Rate::Sps80,
    );
    assert_eq!([gauge.read(), gauge.read()], [Err(nb::Error::WouldBlock); 2]);
    assert_eq!(gauge.read().unwrap().counts, 0xA0_0003 - 0x100_0000);
    let (mut data, mut clock_pin, ..) = gauge.release();
    data.done();
    clock_pin.done();
}

#[test]
#[ignore = "needs TWINBENCH_REFERENCE_DATA"]
fn a_recorded_frame_reads_35417() {
    let folder = std::env::var("TWINBENCH_REFERENCE_DATA").unwrap();
    let capture = std::fs::read_to_string(format!("{folder}/captures/hx711.csv")).unwrap();
    let rows: Vec<Vec<_>> = capture.lines().skip(1).map(|row| row.split(',').collect()).collect();
    let falling_edges = rows.windows(2).filter(|pair| pair[0][2] == "1" && pair[1][2] == "0");
    let levels: Vec<_> = falling_edges.map(|pair| pair[1][1] == "1").collect();
    assert_eq!(levels.len(), 25);
    assert_outcomes(&[settling(), vec![Frame { levels, ..frame(0) }]], &[Ok(35_417)]);
}

#[test]
fn a_chip_whose_rate_pin_is_low_is_read_at_its_own_rate() {
    // By the data sheet, it then settles in 400 ms and converts every 100 ms.
    let slow = |code, after_us| Frame { after_us, ..frame(code) };
    let mut frames = vec![slow(FILLER as u32, 400_000), slow(FILLER as u32, 100_000)];
    frames.extend((1..=3).map(|code| slow(code, 100_000)));
    assert_outcomes(&[frames], &[Ok(1), Ok(2), Ok(3)]);
}
