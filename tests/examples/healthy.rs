//! Runs each built-in suite on 100 seeds of its healthy twin, and fails if more than one raises an alarm.
//!
//! `cargo run --release -p twinbench-tests --example healthy -- [RIG]`

use std::process::ExitCode;

use twinbench_tests::study::false_alarms;

fn main() -> ExitCode {
    let mut is_quiet = true;
    let only = std::env::args().nth(1);
    let is_chosen = |name: &str| only.as_ref().is_none_or(|only| only == name);
    for files in twinbench_fixtures::ALL.iter().filter(|files| is_chosen(files.name)) {
        let alarms = std::thread::scope(|scope| {
            let halves = [1..51, 51..101].map(|seeds| scope.spawn(|| false_alarms(files, seeds)));
            halves.map(|half| half.join().unwrap()).concat()
        });
        println!("{}: {} of 100 seeds pass with no diagnosis", files.name, 100 - alarms.len());
        alarms.iter().for_each(|alarm| println!("  {alarm}"));
        is_quiet &= alarms.len() <= 1;
    }
    ExitCode::from(u8::from(!is_quiet))
}
