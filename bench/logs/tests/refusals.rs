//! What cannot be read for certain is an error with its place and its mend.

mod common;

use common::{read, read_with};
use twinbench_logs::{DecimalMark, ErrorKind, Log, Options, limits};

#[track_caller]
fn assert_refused(saved: impl AsRef<[u8]>, kind: ErrorKind, line: Option<u32>, words: &str) {
    let error = read(saved, &["1", "2"]).unwrap_err();
    assert_eq!((error.kind(), error.line()), (kind, line), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_bad_cell_is_named_wherever_it_is() {
    for bad in ["NaN", "-inf", "#N/A", "#DIV/0!", "overload", "1.2.3", "1e999", "-"] {
        for header in ["a,b\n", ""] {
            for (row, column) in (0..3).flat_map(|row| [(row, 0), (row, 1)]) {
                let mut cells = [["1", "2"]; 3];
                cells[row][column] = bad;
                let saved = format!("{header}{}", cells.map(|row| row.join(",")).join("\n"));
                let line = row as u32 + 1 + u32::from(!header.is_empty());
                let words = format!("\"{bad}\" in column {}", column + 1);
                assert_refused(saved, ErrorKind::BadCell, Some(line), &words);
            }
        }
    }
}

#[test]
fn words_among_the_rows_are_never_passed_over() {
    assert_refused("a,b\nopen,open\n1,2\n", ErrorKind::BadCell, Some(2), "--skip 2");
    assert_refused("a,b\n1,2\nmean,2\n", ErrorKind::BadCell, Some(3), "with #");
    assert_refused("a,b\n1,2\na,b\n3,4\n5,6\n", ErrorKind::BadCell, Some(3), "header starts again");
    assert_refused("a,b\n1,2\n,oops\n", ErrorKind::BadCell, Some(3), "oops");
}

#[test]
fn a_column_is_written_in_one_way() {
    assert_refused("a,b\n1 g,2\n1 kg,3\n", ErrorKind::BadCell, Some(3), "same unit");
    assert_refused("a,b\n10,2\n2O,3\n", ErrorKind::BadCell, Some(3), "same unit");
    assert_refused("a (N),b\n1 kg,2\n", ErrorKind::BadCell, Some(2), "header's unit");
    assert_refused("a;b\n1.5;2\n2,5;3\n", ErrorKind::BadCell, Some(3), "decimal comma");
    let options = Options::default().decimal(DecimalMark::Comma);
    let error = read_with("a;b\n1.5;2\n", &["a"], &options).unwrap_err();
    assert!(error.to_string().contains("does not fit --decimal comma"));
}

#[test]
fn doubtful_numbers_are_not_guessed() {
    for saved in ["a;b\n1,234;5\n", "a,b\n\"1,234\",5\n", "a;b\n1.000;5\n500;6\n"] {
        assert_refused(saved, ErrorKind::Ambiguous, Some(2), "--decimal point or --decimal comma");
    }
    assert_refused("a,b\n0,5,1,25\n1,5,2,75\n", ErrorKind::Ambiguous, Some(2), "twice as many");
}

#[test]
fn rows_that_lost_their_shape_are_refused() {
    assert_refused("a,b\n1,500\n2,1,000\n", ErrorKind::BadRow, Some(3), "3 cells");
    assert_refused("a,b,c\n1,5,up\n2,1,000,up\n", ErrorKind::BadRow, Some(3), "4 cells");
    assert_refused("a,b,c\n1,2,\"\n3,4,\"\n5,6,\n", ErrorKind::BadRow, Some(2), "quote");
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert_refused("", ErrorKind::NoData, None, "is empty");
    assert_refused("a,b\n", ErrorKind::NoData, None, "no rows of numbers");
    assert_refused(b"\xD0\xCF\x11\xE0\xA1\xB1", ErrorKind::Unsupported, None, "old .xls");
    assert_refused((0..=255).collect::<Vec<u8>>(), ErrorKind::Unsupported, None, "binary");
    assert_refused(b"PK\x03\x04", ErrorKind::Unsupported, None, "workbook");
    let open = |path: &str| Log::open(path, &Options::default()).unwrap_err();
    assert!(open(env!("CARGO_MANIFEST_DIR")).to_string().contains("is a folder"));
    assert_eq!(open("no such file.csv").kind(), ErrorKind::Io);
}

#[test]
fn limits_hold() {
    assert_refused("1".repeat(limits::LINE_BYTES + 1), ErrorKind::TooLarge, Some(1), "1 MiB");
    assert_refused("1,".repeat(limits::COLUMNS + 1), ErrorKind::TooLarge, Some(1), "columns");
}

#[test]
fn quoted_text_is_short_and_harmless() {
    let saved = format!("a,b\x1B[2J\n1,2\n3,\x1B[31m\u{202E}{}\n", "x".repeat(5000));
    let message = read(saved, &["2"]).unwrap_err().to_string();
    assert!(message.contains(r"\u{1b}[31m\u{202e}xx"), "{message}");
    assert!(message.len() < 250 && !message.contains('\x1B'), "{message}");
}
