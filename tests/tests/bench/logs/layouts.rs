//! One motor's log, as different programs write it.

use super::*;

#[test]
fn a_period_stands_in_for_the_time_and_counts_rows_that_were_left_out() {
    let log = two_steps_as("voltage (V),speed (rpm)\n", |ms, volts, rpm| match ms {
        320..=350 => format!("{volts},"),
        _ => format!("{volts},{rpm}"),
    });
    assert_is_the_motor(&analyse(log, "motor --period 10ms", 0));
}

#[test]
fn a_serial_monitors_lines() {
    let stamp = |ms: u32| format!("09:41:{:02}.{:03} ->", 7 + ms / 1000, ms % 1000);
    for (log, flags) in [
        (two_steps_as("", |ms, volts, rpm| format!("ms: {ms}, volts: {volts}, rpm: {rpm}")), ""),
        (two_steps_as("", |ms, volts, rpm| format!("millis={ms} volts={volts} rpm={rpm}")), ""),
        (two_steps_as("", |ms, volts, rpm| format!("{} volts:{volts},rpm:{rpm}", stamp(ms))), ""),
        (
            two_steps_as("", |ms, volts, rpm| format!("{} {volts},{rpm}", stamp(ms))),
            "--voltage 2:V --speed 3:rpm",
        ),
        (
            two_steps_as("", |ms, volts, rpm| format!("{ms}, {volts}, {rpm};")),
            "--time 1:ms --voltage 2:V --speed 3:rpm",
        ),
    ] {
        assert_is_the_motor(&analyse(log, &format!("motor {flags}"), 0));
    }
}

#[test]
fn labviews_file_with_decimal_commas() {
    let head = "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDecimal_Separator\t,\n\
        ***End_of_Header***\t\n\t\nChannels\t2\t\t\nY_Unit_Label\tVolts\tRPM\t\nDelta_X\t0,01\t0,01\t\n\
        ***End_of_Header***\t\t\t\nX_Value\tVoltage\tSpeed\tComment\n";
    for has_x in [true, false] {
        let log = two_steps_as(head, |ms, volts, rpm| {
            let x = if has_x { format!("{:.6}", f64::from(ms) / 1e3) } else { String::new() };
            format!("{x}\t{volts:.6}\t{rpm:.6}").replace('.', ",")
        });
        assert_is_the_motor(&analyse(log, "motor", 0));
    }
}

#[test]
fn torn_lines_are_left_out_and_named() {
    let log = two_steps_as("time_ms,voltage (V),speed (rpm)\n", |ms, volts, rpm| match ms {
        500 => format!("{ms},{volts},1{ms},{volts},{rpm}"),
        900 => format!("{ms},4.\u{fffd}5,{rpm}"),
        _ => format!("{ms},{volts},{rpm}"),
    });
    let step = analyse(log + "finished\n", "motor", 0);
    assert_is_the_motor(&step);
    assert!(warned(&step, "file-doubt").contains("lines 52, 92, 222 are torn"), "{step}");
}

#[test]
fn one_of_several_stacked_tables() {
    let table = |gain: u32| {
        let rows = (0..5).map(|k| format!("{},{}\n", 50 * k, 7 + gain * 50 * k));
        format!("gain,{gain}\nload (g),reading\n{}\n", rows.collect::<String>())
    };
    for (rows, gain) in [("2-7", 3.0), ("3-7", 3.0), ("11-15", 6.0), ("10-", 6.0)] {
        let step = analyse(table(3) + &table(6), &format!("calibration --rows {rows}"), 0);
        assert_within(&step, "sensitivity", gain, 1e-9);
    }
}
