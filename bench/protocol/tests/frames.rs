//! The wire format, and the decoder under noise.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use twinbench_protocol::frame::{self, Decoder, FrameError};
use twinbench_protocol::{
    AxisSample, Command, Knot, KnotPoint, Message, MotionSample, Request, Segment, Set,
};

fn framed(message: &impl serde::Serialize) -> Vec<u8> {
    frame::encode(message, &mut [0; frame::MAX_FRAME_BYTES]).unwrap().to_vec()
}

fn decode_all(bytes: &[u8]) -> Vec<Result<Request, FrameError>> {
    let mut decoder = Decoder::new();
    bytes.iter().filter_map(|byte| decoder.push(*byte)).collect()
}

/// A frame made by hand, with a bitwise CRC-32C. The body must hold no zero.
fn by_hand(body: &[u8]) -> Vec<u8> {
    let shift = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0x82F6_3B78 } else { crc >> 1 };
    let crc = !body.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), shift));
    [&[0, body.len() as u8 + 5], body, &crc.to_le_bytes(), &[0]].concat()
}

#[test]
fn the_bytes_on_the_wire_are_as_documented() {
    // Version 1; sequence 300 as a varint; variant 12; axis 2.
    let request = Request { sequence: 300, command: Command::Home { axis: 2 } };
    assert_eq!(framed(&request), by_hand(&[1, 0xAC, 0x02, 12, 2]));
}

#[test]
fn other_versions_and_unknown_messages_are_told_from_damage() {
    assert_eq!(decode_all(&by_hand(&[2, 1, 1])), [Err(FrameError::OtherVersion(2))]);
    assert_eq!(decode_all(&by_hand(&[1, 1, 120])), [Err(FrameError::UnknownMessage)]);
    assert_eq!(decode_all(&[&[7; 1000][..], &[0]].concat()), [Err(FrameError::TooLong)]);
}

#[test]
fn the_largest_messages_fit_a_frame() {
    let knot =
        Knot { ticks: u16::MAX, axes: Set(u16::MAX), points: [KnotPoint::default(); 9].into() };
    let segments = [Segment { ticks: u32::MAX, ..Segment::default() }; 8].into();
    for command in [Command::Queue(knot), Command::Excite { axis: 8, segments, max_travel: 1.0 }] {
        let request = Request { sequence: u16::MAX, command };
        assert_eq!(decode_all(&framed(&request)), [Ok(request)]);
    }
    let axis = AxisSample {
        counts: i32::MIN,
        reference_counts: Some(i32::MIN),
        current_a: 1.0,
        duty: i16::MIN,
    };
    let (index, time_us, path_ticks) = (u32::MAX, u64::MAX, Some(u32::MAX));
    let sample = MotionSample {
        index,
        time_us,
        path_ticks,
        supply_v: 24.0,
        auxiliary_v: Some(1.0),
        tripped: Set(511),
        axes: [axis; 9].into(),
    };
    assert!(framed(&Message::Motion(sample)).len() <= frame::MAX_FRAME_BYTES);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_first_frame_after_noise_is_read(noise in prop::collection::vec(any::<u8>(), 0..2000), session: u32) {
        let request = Request { sequence: 1, command: Command::Hello { session } };
        let good: Vec<_> = decode_all(&[noise, framed(&request)].concat()).into_iter().flatten().collect();
        prop_assert_eq!(good, [request]);
    }

    #[test]
    fn a_cut_or_changed_frame_gives_no_message(session: u32, place: prop::sample::Index, flip in 1..=255_u8) {
        let next = Request { sequence: 2, command: Command::Poll };
        let whole = framed(&Request { sequence: 1, command: Command::Hello { session } });
        let place = 1 + place.index(whole.len() - 2);
        let mut changed = whole.clone();
        changed[place] ^= flip;
        let lost_byte = [&whole[..place], &whole[place + 1..]].concat();
        for damaged in [whole[..place].to_vec(), changed, lost_byte] {
            let good: Vec<_> = decode_all(&[damaged, framed(&next)].concat()).into_iter().flatten().collect();
            prop_assert_eq!(good, std::slice::from_ref(&next));
        }
    }
}
