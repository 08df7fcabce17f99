//! Sheets read like text files.

mod common;

use common::xlsx::{rows, workbook};
use common::{columns, log, read, read_with};
use twinbench_logs::{ErrorKind, Options};

#[test]
fn stored_numbers_are_exact_and_typed_ones_are_parsed() {
    let sheet = rows(&[
        &["Gauge 7"],
        &[],
        &["", "load", "reading"],
        &["", "N", "mV"],
        &["", "1.234", "0,5"],
        &["", "2"],
        &["", "3", "1,250"],
    ]);
    let table = read(workbook(&[("Data", &sheet)]), &["load", "3"]).unwrap();
    assert_eq!(columns(&table), [[1.234, 3.0], [0.5, 1.25]]);
    assert_eq!(table.numbers[1].unit.as_deref(), Some("mV"));
    assert_eq!((table.lines, table.left_out), (vec![5, 7], vec![6]));
}

#[test]
fn a_sheet_is_chosen_only_if_no_other_holds_numbers() {
    let (cover, first, second) =
        (rows(&[&["Run", "7"]]), rows(&[&["1", "2"]]), rows(&[&["3", "4"]]));
    assert_eq!(log(workbook(&[("Cover", &cover), ("Up", &first)])).sheet(), Some("Up"));

    let saved = workbook(&[("Up", &first), ("Down", &second)]);
    let error = read(&saved, &["1"]).unwrap_err();
    assert!(error.to_string().ends_with(r#"give --sheet one of 1 "Up", 2 "Down""#), "{error}");
    let from = |sheet: &str| read_with(&saved, &["1"], &Options::default().sheet(sheet.to_owned()));
    assert_eq!(columns(&from("down").unwrap()), [[3.0]]);
    assert_eq!(columns(&from("2").unwrap()), [[3.0]]);
    assert_eq!(from("0").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn an_error_cell_is_named_by_row() {
    let sheet = rows(&[&["a", "b"], &["1", "2"], &["#N/A", "3"]]);
    let error = read(workbook(&[("Data", &sheet)]), &["a"]).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::BadCell, Some(3)));
}

#[test]
fn times_are_seconds_and_a_far_cell_costs_nothing() {
    let sheet = r#"<row><c r="A1" s="1"><v>0.5</v></c><c r="B1"><v>1</v></c></row>
        <row><c r="XFD1048576"><v>1</v></c></row>"#;
    let table = read(workbook(&[("Data", sheet)]), &["1"]).unwrap();
    assert_eq!(columns(&table), [[43_200.0]]);
    assert_eq!(table.left_out, [1_048_576]);
}

#[test]
fn a_workbook_that_unpacks_to_too_much_is_refused() {
    let mut saved = workbook(&[("Data", &rows(&[&["1", "2"]]))]);
    let entry = saved.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let unpacked_size = entry + 24..entry + 28;
    saved[unpacked_size].copy_from_slice(&(2_u32 << 30).to_le_bytes());
    assert_eq!(read(saved, &["1"]).unwrap_err().kind(), ErrorKind::TooLarge);
}
