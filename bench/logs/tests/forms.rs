//! One table, saved in many ways, gives the same numbers.

mod common;

use common::{columns, log, read, read_with};
use twinbench_logs::{DecimalMark, Options, Want};

const PLAIN: &str = "load (N),reading (µV)\n0,-1.5\n250.5,1200\n500,2400.25\n";
const VALUES: [[f64; 3]; 2] = [[0.0, 250.5, 500.0], [-1.5, 1200.0, 2400.25]];

#[track_caller]
fn assert_is_the_table(saved: impl AsRef<[u8]>) {
    let shown = String::from_utf8_lossy(saved.as_ref()).into_owned();
    let table = read(saved, &["load", "reading"]).unwrap_or_else(|e| panic!("{shown:?}: {e}"));
    assert_eq!(columns(&table), VALUES, "{shown:?}");
    let units: Vec<_> = table.numbers.iter().map(|numbers| numbers.unit.as_deref()).collect();
    assert_eq!(units, [Some("N"), Some("µV")], "{shown:?}");
    assert!(table.warnings.is_empty(), "{shown:?}: {:?}", table.warnings);
}

#[test]
fn any_separator_decimal_mark_line_end_and_preamble() {
    let preambles =
        ["", "Gauge 7 of 12\n\n", "Operator,A. Smith\nGain,128\n", "# 1 2\n% \"x\n// y\n"];
    for separator in [",", ", ", ",\t", ";", " ; ", "\t", "|", " ", "    "] {
        for mark in [".", ","].into_iter().filter(|mark| !separator.contains(mark)) {
            for line_end in ["\n", "\r\n", "\r"] {
                for preamble in preambles {
                    let saved = format!("{preamble}{PLAIN}").replace(',', separator);
                    assert_is_the_table(saved.replace('.', mark).replace('\n', line_end));
                }
            }
        }
    }
}

#[test]
fn any_encoding() {
    let marked = format!("\u{FEFF}{PLAIN}");
    for text in [PLAIN, &marked] {
        assert_is_the_table(text);
        assert_is_the_table(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_is_the_table(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    }
    assert_is_the_table(PLAIN.chars().map(|c| c as u8).collect::<Vec<_>>());
}

#[test]
fn lines_of_one_file_may_differ_in_encoding() {
    assert_is_the_table([b"# 23 \xB0C\n", PLAIN.as_bytes()].concat());
}

#[test]
fn any_style_of_header_and_cell() {
    for saved in [
        "sep=~\nload/N~reading/µV\n0~-1.5\n250.5~1200\n500~2400.25",
        "LOAD;Reading\nN;µV\n0;−1,5\n250,5;1.200\n;\n500;2.400,25\n;\n",
        "load reading\n[N] [µV]\n---- ----\n0 -1.5\n250.5 1200 # 2nd try\n500 2400.25\n",
        "load,reading\n0 N,-1.5µV\n250.5 N,\"1,200 µV\"\n500 N,\"2,400.25 µV\"\n",
        "load reading\n0 N -1.5 µV\n250.5 N 1200 µV\n500 N 2400.25 µV\n",
        "load [N]\treading [µV]\n0\t-1,5\n250,5\t1 200\n500\t2 400,25\n",
        "# from the rig\n# load (N) reading (µV)\n0 -1.5\n250.5 1200\n500 2400.25\n",
        "#,load_N,reading_µV\n1,0,-1.5\n2,250.5,1200\n3,500,2400.25\n",
        "set,got\n\"load\n(N)\",\"reading\n(µV)\"\n0,-1.5\n250.5,1200,knocked\n500,2400.25,\n",
        "| load (N) | reading (µV) |\n|--|--|\n| 0 | -1.5 |\n| 250.5 | 1200 |\n| 500 | 2400.25 |",
        "load (N),reading (µV)\n-,-\n0,-1.5\n250.5,1200\n500,2400.25\n\0\0\0",
        "load (N)  reading (µV)  who read it\n0 -1.5 Al\n250.5 1200 Al\n500 2400.25 Bo\n",
        "load (N) reading (µV) channel\n0 -1.5 A\n250.5 1200 A\n500 2400.25 A\n",
    ] {
        assert_is_the_table(saved);
    }
}

#[test]
fn columns_without_a_header_go_by_number() {
    for saved in ["0,-1.5\n250.5,1200\n500,2400.25", "Run 3\n\n0 -1,5\n250,5 1200\n500 2400,25"] {
        assert_eq!(log(saved).header_line(), None);
        assert_eq!(columns(&read(saved, &["1", "2"]).unwrap()), VALUES);
    }
}

#[test]
fn doubts_about_the_layout_are_warnings() {
    let table = read("t,x\n0,1.5,7\n1,2.5,8\n", &["x", "3"]).unwrap();
    assert_eq!(columns(&table), [[1.5, 2.5], [7.0, 8.0]]);
    assert!(table.warnings[0].contains("3 columns and the header has 2"));

    let table = read("1000,16\nt,x\n0,1\n1,2\n", &["x"]).unwrap();
    assert_eq!(table.lines, [3, 4]);
    assert!(table.warnings[0].contains("line 1 holds numbers"));

    let table = read("0,500\n1,1,000\n2,1,500\n", &["2"]).unwrap();
    assert!(table.warnings[0].contains("line 1 has fewer cells"));

    let table = read("time,1,2\n0,5,6\n1,7,8\n", &["2"]).unwrap();
    assert!(table.warnings[0].contains("if it is a header, give --skip 1"));
}

#[test]
fn series_may_be_headed_by_their_angles() {
    let table = read("load,0°,120°\n1,2,3\n4,5,6\n", &["load", "120°"]).unwrap();
    assert_eq!(columns(&table), [[1.0, 4.0], [3.0, 6.0]]);
}

#[test]
fn line_numbers_count_everything_above() {
    let saved = "9,9\r\n\r\nt,x,note\r\n0,1,\"two\r\nlines\"\r\n# rest\r\n\r\n1,2,\r\n";
    let table = read_with(saved, &["x"], &Options::default().skip(1)).unwrap();
    assert_eq!(table.lines, [4, 8]);
}

#[test]
fn empty_cells_leave_a_row_out_or_become_gaps() {
    let log = log("load,up,down,way\n0,1,,a\n1,,,b\n,5,6,c\n2,,4,d\n3,7,8,\n");
    let load = log.find(&["load"], "--load", &[]).unwrap();
    let way = log.find(&["way"], "--direction", &[]).unwrap();
    let pair = log.find_pair("--reading", &[&load]).unwrap().unwrap();
    let gaps = [Want::NumbersWithGaps(&pair.rising), Want::NumbersWithGaps(&pair.falling)];
    let table = log.read(&[Want::Numbers(&load), Want::Text(&way), gaps[0], gaps[1]]).unwrap();
    assert_eq!(format!("{:?}", columns(&table)), "[[0.0, 2.0], [1.0, NaN], [NaN, 4.0]]");
    assert_eq!(table.texts[0].iter().collect::<Vec<_>>(), ["a", "d"]);
    assert_eq!((table.texts[0].get(1), table.texts[0].get(2)), (Some("d"), None));
    assert_eq!(table.left_out, [3, 4, 6]);
    assert_eq!(table.warnings, ["log.csv: lines 3, 4, 6 have an empty cell and were left out"]);
}

#[test]
fn a_short_spaced_row_is_left_out_since_its_cells_may_have_slid() {
    let table = read("t a b\n0 1 2\n1   4\n2 5 6\n", &["t", "a"]).unwrap();
    assert_eq!((table.lines, table.left_out), (vec![2, 4], vec![3]));
}

#[test]
fn the_rest_of_the_file_decides_a_doubtful_number() {
    let first = |saved: &str| read(saved, &["a"]).unwrap().numbers[0].values[0];
    assert_eq!(first("a;b\n1,234;1\n0,5;2\n"), 1.234);
    assert_eq!(first("a;b\n1,234;1\n0.5;2\n"), 1234.0);
    assert_eq!(first("a;b\n1.234;0,5\n"), 1234.0);
    assert_eq!(first("a,b\n1.234,5\n"), 1.234);
    assert_eq!(first(&format!("a;b\n{}1;0,5\n", "1,234;1\n".repeat(3000))), 1.234);
    assert!(read("a;b\n1.234;5\n", &["a"]).unwrap().warnings[0].contains("--decimal comma"));
}

#[test]
fn the_decimal_option_decides_the_rest() {
    for (mark, value) in [(DecimalMark::Point, 1234.0), (DecimalMark::Comma, 1.234)] {
        let table = read_with("a;b\n1,234;5\n", &["a"], &Options::default().decimal(mark));
        assert_eq!(columns(&table.unwrap()), [[value]]);
    }
}

#[test]
fn time_stamps_are_seconds() {
    for saved in [
        "t,x\n23:59:59.5,1\n00:00:00.25,2\n",
        "t;x\n2024-02-29 23:59:59,5;1\n2024-03-01 00:00:00,25;2\n",
        "t,x\n2023/2/29 23:59:59.5,1\n2023/3/2 00:00:00.25,2\n",
        "t x\n2023-12-31 23:59:59.5 1\n2024-01-01 00:00:00.25 2\n",
        "t,x\n2024-06-30T23:59:59.5Z,1\n2024-07-01T02:00:00.25+02:00,2\n",
    ] {
        let table = read(saved, &["t"]).unwrap();
        assert_eq!(columns(&table), [[86_399.5, 86_400.25]], "{saved}");
        assert_eq!(table.numbers[0].unit.as_deref(), Some("s"));
    }
}
