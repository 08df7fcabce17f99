//! Counters against the LS7366R's instruction table and a recorded mouse sensor.

use core::convert::Infallible;

use embedded_hal_mock::eh1::spi::{Mock, Transaction};
use twinbench_dc_motor::encoder::{
    Encoder, Ls7366r, Ls7366rError, QuadratureDecoder, SpeedEstimator,
};
use twinbench_traits::Counter;

struct Timer16(std::vec::IntoIter<u32>);

impl Counter for Timer16 {
    type Error = Infallible;
    fn width_bits(&self) -> u32 {
        16
    }
    fn count(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.next().unwrap())
    }
}

#[test]
fn a_counter_that_dithers_across_its_wrap_gives_a_smooth_position() {
    let mut encoder =
        Encoder::new(Timer16(vec![65_530, 65_535, 0, 65_535, 3, 32_770, 1].into_iter()));
    let positions: Vec<_> = (0..7).map(|_| encoder.position_counts().unwrap()).collect();
    assert_eq!(positions, [0, 5, 6, 5, 9, 32_776, 65_543]);
}

fn selected(transfers: Vec<Transaction<u8>>) -> Mock<u8> {
    let frame =
        |transfer| [Transaction::transaction_start(), transfer, Transaction::transaction_end()];
    Mock::new(&transfers.into_iter().flat_map(frame).collect::<Vec<_>>())
}

fn set_up(mode_read: u8) -> Vec<Transaction<u8>> {
    vec![
        Transaction::write_vec(vec![0b10_001_000, 0b0000_0011]),
        Transaction::write_vec(vec![0b10_010_000, 0]),
        Transaction::transfer_in_place(vec![0b01_001_000, 0], vec![0, mode_read]),
    ]
}

fn count_read(count: u32) -> Transaction<u8> {
    Transaction::transfer_in_place(
        vec![0b01_100_000, 0, 0, 0, 0],
        [&[0][..], &count.to_be_bytes()].concat(),
    )
}

#[test]
fn ls7366r_is_configured_then_read_most_significant_byte_first() {
    let traffic = [set_up(0x03), vec![count_read(0x0000_0102), count_read(0xFFFF_FFFE)]].concat();
    let mut encoder = Encoder::new(Ls7366r::new(selected(traffic)));
    assert_eq!(encoder.position_counts(), Ok(0));
    assert_eq!(encoder.position_counts(), Ok(-260));
    encoder.release().release().done();
}

#[test]
fn an_absent_ls7366r_is_an_error_and_not_a_steady_count() {
    let mut chip = Ls7366r::new(selected([set_up(0x00), set_up(0xFF)].concat()));
    assert_eq!(chip.count(), Err(Ls7366rError::ModeLost { found: 0x00 }));
    assert_eq!(chip.count(), Err(Ls7366rError::ModeLost { found: 0xFF }));
    chip.release().done();
}

#[test]
fn an_ls7366r_that_loses_power_is_noticed() {
    let lost = Transaction::transfer_in_place(vec![0x48, 0], vec![0, 0]);
    let mut chip =
        Ls7366r::new(selected([set_up(0x03), vec![count_read(7); 64], vec![lost]].concat()));
    for _ in 0..64 {
        assert_eq!(chip.count(), Ok(7));
    }
    assert_eq!(chip.count(), Err(Ls7366rError::ModeLost { found: 0 }));
    chip.release().done();
}

#[test]
fn the_decoder_counts_both_ways_and_reports_a_skipped_state() {
    let mut decoder = QuadratureDecoder::default();
    for (a, b) in [(0, 0), (1, 0), (1, 1), (1, 1), (0, 1), (0, 0), (0, 1), (1, 0)] {
        decoder.update(a == 1, b == 1);
    }
    assert_eq!((decoder.count(), decoder.illegal_transitions()), (Ok(3), 1));
}

#[test]
fn speed_converges_on_a_steady_rate_with_uneven_steps() {
    let mut estimator = SpeedEstimator::new(0.002);
    let mut speed = estimator.update(0, 0.0);
    let mut counts = 0;
    for step_ms in [1, 2, 1, 3].repeat(20) {
        counts += 5 * step_ms;
        speed = estimator.update(counts, step_ms as f32 * 1e-3);
    }
    assert!((speed - 5000.0).abs() < 0.1, "{speed}");
}

#[test]
#[ignore = "needs TWINBENCH_REFERENCE_DATA"]
fn a_recorded_mouse_sensor_decodes_to_its_known_counts() {
    let folder = std::env::var("TWINBENCH_REFERENCE_DATA").unwrap();
    let capture = std::fs::read_to_string(format!("{folder}/captures/quadrature.csv")).unwrap();
    let mut encoder = Encoder::new(QuadratureDecoder::default());
    let mut positions = Vec::new();
    for row in capture.lines().skip(1) {
        let cells: Vec<_> = row.split(',').collect();
        encoder.counter_mut().update(cells[1] == "1", cells[2] == "1");
        positions.push(encoder.position_counts().unwrap());
    }
    assert_eq!(positions.windows(2).filter(|pair| pair[0] != pair[1]).count(), 1041);
    assert_eq!((positions.iter().max(), positions.last()), (Some(&210), Some(&29)));
    assert_eq!(encoder.release().illegal_transitions(), 0);
}
