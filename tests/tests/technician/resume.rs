//! Runs that are killed, interrupted or left without a disk, and then resumed.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;
use twinbench_tests::process::{Process, until_undisturbed};
use twinbench_tests::{Desk, assert_near, assert_within, value};

use crate::{HYSTERESIS_PERCENT, SHORT, desk, newest_result, newest_run};

const POINTS: usize = 7;

fn start(desk: &Desk, speed: &str, flags: &[&str]) -> Process {
    Process::in_terminal(desk.command(&[&["run", "suite.toml", "--speed", speed], flags].concat()))
}

/// Sends a run `signal` when it shows `cue`, and repeats that if `step` ended before the signal came.
fn cut_off(
    desk: &Desk,
    speed: &str,
    flags: &[&str],
    cue: &str,
    step: &str,
    signal: Signal,
) -> Process {
    until_undisturbed(|| {
        let _ = fs::remove_dir_all(desk.path("results"));
        let mut run = start(desk, speed, flags);
        run.expect(cue).signal(signal);
        run.finish();
        let is_cut_off = |own: &Value| own["name"] == step && own["verdict"] == "aborted";
        newest_result(desk)["steps"].as_array().unwrap().iter().any(is_cut_off).then_some(run)
    })
}

fn resume(desk: &Desk, status: i32) -> Value {
    desk.result(&["resume", newest_run(desk).to_str().unwrap()], status)
}

fn acknowledged(lines: &[String]) -> usize {
    lines.iter().filter(|line| line.contains("kept ")).count()
}

/// The file up to the end of its last line that `is_wanted`.
fn up_to(path: &Path, is_wanted: impl Fn(&str) -> bool) -> String {
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    lines[..lines.iter().rposition(|line| is_wanted(line)).map_or(0, |last| last + 1)].concat()
}

/// Leaves what a power cut might: part of what came after `sound_bytes`, half a line, or zeros.
fn cut_short(path: &Path, sound_bytes: usize, random: &mut fastrand::Rng) {
    let Ok(mut bytes) = fs::read(path) else { return };
    bytes.truncate(random.usize(sound_bytes..=bytes.len()));
    bytes.extend([&b"12.5,3,0.98"[..], b"{\"time\":\"20", &[0; 64]][random.usize(..3)]);
    fs::write(path, bytes).unwrap();
}

fn kill_and_resume(seed: u64) {
    let (desk, mut random) = (desk("gauge-stand"), fastrand::Rng::with_seed(seed));
    // The second gauge's 0.9 % of hysteresis misses its limit in every other case.
    let (limit, status) = [("2 %", 0), ("0.4 %", 1)][seed as usize % 2];
    desk.suite(&(SHORT.to_owned() + &SHORT.replace("link1", "link2").replace("2 %", limit)));
    let mut first = start(&desk, "300", &[]);
    first.expect("link1");
    for _ in 0..random.usize(..2 * POINTS - 2) {
        first.expect("kept ");
    }
    std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
    twinbench_tests::process::wait_until("the run has begun", || {
        desk.path("results/local")
            .read_dir()
            .ok()?
            .next()?
            .ok()
            .filter(|run| run.path().join("result.json").exists())
    });
    first.signal(Signal::KILL);
    first.finish();
    let (folder, cut_off, kept) =
        (newest_run(&desk), newest_result(&desk), acknowledged(&first.seen));
    if cut_off["unfinished"].is_null() {
        // A busy machine let it finish, so this seed has proved nothing.
        return kill_and_resume(seed + 100);
    }
    assert_eq!(cut_off["verdict"], "aborted");

    let (mut sound, mut journal_bytes) = (Vec::new(), 0);
    for (index, name) in ["link1", "link2"].into_iter().enumerate() {
        // The warm-up is part 1.
        let part = (kept.saturating_sub(index * POINTS).min(POINTS) + 1).to_string();
        let trace = folder.join(format!("traces/{name}.csv"));
        let rows = up_to(&trace, |row| part != "1" && row.split(',').nth(1) == Some(&part));
        let entry = format!("{name}.csv\",\"parts\":{part},");
        journal_bytes = journal_bytes.max(
            up_to(&folder.join("journal.jsonl"), |line| !rows.is_empty() && line.contains(&entry))
                .len(),
        );
        if cut_off["steps"][index]["unfinished"] == true {
            cut_short(&trace, rows.len(), &mut random);
        }
        sound.push((trace, rows));
    }
    cut_short(&folder.join("journal.jsonl"), journal_bytes, &mut random);
    fs::write(folder.join("result.json.part"), "{ \"format\": 1, \"verd").unwrap();

    let second = desk.run(&["resume", folder.to_str().unwrap(), "--speed", "5000"]);
    assert_eq!(second.status, status, "seed {seed}: {second:?}");
    assert!(second.stderr.matches("kept ").count() <= 2 * POINTS - kept, "seed {seed}: {second:?}");
    assert!(
        sound.iter().all(|(trace, rows)| fs::read_to_string(trace).unwrap().starts_with(rows)),
        "seed {seed}"
    );
    let run = newest_result(&desk);
    assert_near(&run["steps"][0], "hysteresis", HYSTERESIS_PERCENT, 0.06);
    let again = desk.result(&["report", folder.to_str().unwrap()], status);
    for step in 0..2 {
        assert!(
            run["steps"][step]["notes"][0].as_str().unwrap().starts_with("7 points"),
            "seed {seed}"
        );
        assert_eq!(again["steps"][step]["measurements"], run["steps"][step]["measurements"]);
    }
}

#[test]
fn a_run_killed_at_fifty_points_keeps_every_acknowledged_one_and_its_verdict() {
    (0..50).for_each(kill_and_resume);
}

#[test]
fn a_damaged_trace_is_named_and_a_judged_copy_points_to_its_original() {
    let desk = desk("gauge-stand");
    cut_off(desk.suite(SHORT), "20", &[], "kept point 2", "link1", Signal::KILL);
    let folder = newest_run(&desk);
    let trace = folder.join("traces/link1.csv");
    fs::write(&trace, up_to(&trace, |row| row.split(',').nth(1) == Some("2"))).unwrap();

    let folder = folder.to_str().unwrap();
    let copy = desk.result(&["report", folder], 130);
    let refusal = desk.refusal(&["resume", copy["folder"].as_str().unwrap()]);
    assert!(refusal.contains(&format!("resume {folder}")), "{refusal}");
    let second = desk.run(&["resume", folder]);
    assert!(second.status == 0 && second.stderr.contains("link1.csv was damaged"), "{second:?}");
    desk.result(&["diff", folder, "local"], 0);
}

#[test]
fn an_interrupted_arm_is_homed_again_and_its_finished_steps_stand() {
    let (desk, only) = (desk("parallelogram-arm"), ["--only", "home-joint1", "--only", "circle"]);
    let mut first = cut_off(&desk, "10", &only, "circle", "circle", Signal::INT);
    assert_eq!(first.finish().code(), Some(130));
    let cut_off = newest_result(&desk);
    assert!(desk.run(&["history"]).stdout.contains(" unfinished "));
    let run = resume(&desk, 0);
    assert_eq!(run["steps"][0], cut_off["steps"][0]);
    assert!(run["notes"][0].as_str().unwrap().contains("`circle` was cut off"));
    assert!(desk.read(newest_run(&desk).join("report.html")).contains("Where the switch changed"));

    let finished = desk.read(newest_run(&desk).join("result.json"));
    assert!(desk.refusal(&["resume", newest_run(&desk).to_str().unwrap()]).contains("is finished"));
    assert_eq!(desk.read(newest_run(&desk).join("result.json")), finished);
    let whole = desk.result(&[&["run", "suite.toml"][..], &only].concat(), 0);
    assert_within(&run["steps"][1], "rms_error", value(&whole["steps"][1], "rms_error"), 0.2);
}

#[test]
fn picks_and_forces_go_on_from_their_last_point() {
    for (rig, flags, step, cue) in [
        ("bud-roller", &["--only", "picking"][..], "picking", "cycle 5 of"),
        ("redundant-planar", &[], "external", "point 3 of 72"),
    ] {
        let desk = desk(rig);
        cut_off(&desk, "300", flags, cue, step, Signal::KILL);
        let run = resume(&desk, 0);
        let resumed = run["steps"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|step| step["counts"]["resumed_runs"] == 1);
        assert_eq!(resumed.count(), 1, "{run}");
        assert!(
            rig != "bud-roller"
                || run["steps"][0]["measurements"][0]["note"].as_str().unwrap().contains(" of 80;")
        );
    }
}

#[test]
fn a_full_disk_ends_the_run_and_loses_no_point() {
    let desk = desk("gauge-stand");
    let program = desk.suite(SHORT).command(&[]).get_program().to_owned();
    // In blocks of 512 bytes: room for about half of the trace. A twin that is not paced stands still
    // while the disk works, so it always runs out at the same point.
    let script = "trap '' XFSZ; ulimit -f 64; exec \"$0\" run suite.toml --build local";
    let full = Command::new("sh")
        .args(["-c", script])
        .arg(program)
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    let [shown, progress] =
        [&full.stdout, &full.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(full.status.code() == Some(3) && shown.contains("cannot-write"), "{shown}{progress}");
    assert_eq!(newest_result(&desk)["unfinished"], true);
    let parts = desk.read(newest_run(&desk).join("journal.jsonl")).matches("\"point\"").count();
    let rest = desk.run(&["resume", newest_run(&desk).to_str().unwrap(), "--speed", "5000"]);
    // The first part is the warm-up.
    let kept = [parts - 1, rest.stderr.matches("kept ").count()];
    assert!(rest.status == 0 && kept[0] > 0 && kept[0] + kept[1] == POINTS, "{kept:?} {rest:?}");
}

#[test]
fn two_runs_cannot_take_one_rig_or_one_folder() {
    let desk = desk("gauge-stand");
    let mut server = Process::start(&mut desk.suite(SHORT).command(&["twin", "serve", "rig.toml"]));
    let on = format!("serial:{}", server.line_where(|_| true));
    let mut first = Process::in_terminal(desk.command(&["run", "suite.toml", "--on", &on]));
    // It stands still meanwhile, so that it cannot end before the others have been refused.
    first.expect("kept point 1").signal(Signal::STOP);
    assert!(
        desk.refusal(&["resume", newest_run(&desk).to_str().unwrap()]).contains("still going on")
    );
    let second = desk.result(&["run", "suite.toml", "--on", &on, "--out", "second"], 3);
    assert!(
        second["steps"][0]["diagnoses"][0]["message"].as_str().unwrap().contains("is busy"),
        "{second}"
    );

    // The first is undisturbed, and when its cable is pulled it can go on at another port.
    first.signal(Signal::CONT);
    first.expect("kept point 3");
    drop(server);
    assert_eq!(first.finish().code(), Some(3));
    let mut server = Process::start(&mut desk.command(&["twin", "serve", "rig.toml"]));
    let (on, folder) = (format!("serial:{}", server.line_where(|_| true)), newest_run(&desk));
    assert!(
        desk.refusal(&["resume", folder.to_str().unwrap(), "--on", "twin"])
            .contains("must go on there")
    );
    let run = desk.result(&["resume", folder.to_str().unwrap(), "--on", &on], 0);
    assert!(run["notes"].to_string().contains("by `link-lost`"), "{run}");
}
