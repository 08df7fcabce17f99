//! Columns named by the user, and columns found by their usual names.

mod common;

use common::{log, read};
use twinbench_logs::{ColumnChoice, ErrorKind};

#[test]
fn a_choice_is_a_name_or_a_number_with_an_optional_unit() {
    let log = log("t,T,Wheel Speed [m/s],ch:1,cafe\u{301}\n1,2,3,4,5\n");
    for (choice, number, unit) in [
        ("1:ms", 1, Some("ms")),
        ("T", 2, None),
        ("wheel_speed", 3, None),
        ("WHEEL SPEED (m/s)", 3, None),
        ("Wheel Speed [m/s]:322.67rad/s", 3, Some("322.67rad/s")),
        ("ch:1", 4, None),
        ("CH:1:V", 4, Some("V")),
        ("café", 5, None),
    ] {
        let chosen = log.choose(&choice.parse().unwrap(), "--speed").unwrap();
        assert_eq!(
            (chosen.column.number, chosen.given_unit.as_deref()),
            (number, unit),
            "{choice}"
        );
    }
    assert_eq!(" ".parse::<ColumnChoice>().unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn a_given_unit_overrides_the_header() {
    let table = read("t (s),x (mm)\n1,2\n", &["t:ms", "x"]).unwrap();
    assert_eq!(table.numbers[0].unit.as_deref(), Some("ms"));
    assert_eq!(table.numbers[1].unit.as_deref(), Some("mm"));
}

#[test]
fn a_failed_choice_lists_the_columns_and_the_flag() {
    assert_eq!(
        read("a,b\n1,2\n", &["c"]).unwrap_err().to_string(),
        r#"log.csv: has no column "c"; give --column a column's name or number. The columns are 1 "a", 2 "b""#
    );
    for choice in ["0", "3", ":V"] {
        assert_eq!(read("a,b\n1,2\n", &[choice]).unwrap_err().kind(), ErrorKind::NotFound);
    }
    let twice = read("x (mm),x (in),y\n1,2,3\n", &["x"]).unwrap_err();
    assert!(twice.to_string().contains(r#"columns 1, 2 could each be "x"; choose with --column"#));
}

#[test]
fn a_column_is_found_only_where_that_is_plain() {
    let find = |header: &str| {
        let found = log(format!("{header}\n1,2,3\n")).find(&["load", "force", "f"], "--load", &[]);
        found.map(|chosen| chosen.column.number).map_err(|error| error.kind())
    };
    assert_eq!(find("load cell,FORCE (N),x"), Ok(2));
    assert_eq!(find("x,force_std,appliedForce"), Ok(3));
    assert_eq!(find("load,force,x"), Err(ErrorKind::Ambiguous));
    assert_eq!(find("unloaded,f max,x"), Err(ErrorKind::NotFound));
    assert_eq!(find("4,5,6"), Err(ErrorKind::NotFound));
}

#[test]
fn a_taken_column_is_not_found_again() {
    let log = log("applied load,load cell\n1,2\n");
    let reading = log.find(&["load cell"], "--reading", &[]).unwrap();
    assert_eq!(log.find(&["load"], "--load", &[&reading]).unwrap().column.number, 1);
    assert_eq!(log.find_optional(&["cell"], "--current", &[&reading]), Ok(None));
}

#[test]
fn a_pair_needs_one_column_for_each_direction() {
    let find = |header: &str| {
        let pair = log(format!("{header}\n1,2,3\n")).find_pair("--reading", &[]);
        pair.map(|pair| pair.map(|pair| (pair.rising.column.number, pair.falling.column.number)))
            .map_err(|error| error.kind())
    };
    assert_eq!(find("load,Unloading (mV),Loading (mV)"), Ok(Some((3, 2))));
    assert_eq!(find("load,reading (up),reading (down)"), Ok(Some((2, 3))));
    assert_eq!(find("loading,up/down,reading"), Ok(None));
    assert_eq!(find("up 1,down 1,up 2"), Err(ErrorKind::Ambiguous));
}
