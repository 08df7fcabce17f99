//! The Windows program in Wine, against a twin that the Linux one serves.

use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::Value;
use twinbench_tests::Desk;
use twinbench_tests::process::until_undisturbed;

use crate::support::{Process, desk, serve, tool};

const SUITE: &str = r#"
[[step]]
name = "aux"
procedure = "identify-motor"
axis = "joint1"
voltages = ["12 V", "24 V"]
repeats = 2
duration = "1 s"
limits.resistance = { min = "2.0 ohm", max = "2.5 ohm" }

[[step]]
name = "turn"
procedure = "track"
axis = "joint1"
path.positions = ["0 deg", "90 deg", "0 deg"]
duration = "3 s"
limits.max_error = { max = "1 deg" }
"#;

fn windows(desk: &Desk, arguments: &str) -> Command {
    let mut wine = Command::new("wine");
    wine.arg(tool("TWINBENCH_WINDOWS")).args(arguments.split(' ')).current_dir(desk.path("."));
    // Wine's server would keep a pipe open, and fill it when a port closes.
    wine.stderr(Stdio::null());
    wine
}

/// Wine finds a port by a link, which it makes anew whenever its server starts.
fn plug_in(port: &str) {
    assert!(Command::new("wineboot").stderr(Stdio::null()).status().unwrap().success());
    let link = tool("WINEPREFIX").join("dosdevices/com77");
    let _ = std::fs::remove_file(&link);
    std::os::unix::fs::symlink(port, link).unwrap();
}

fn result(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn stand() -> Desk {
    let desk = desk().with_rig("motor-stand");
    desk.suite(SUITE);
    desk
}

#[test]
#[ignore = "needs Wine and the Windows build"]
fn a_motor_is_identified_and_follows_a_path_with_hardly_a_request_repeated() {
    let desk = stand();
    let run = until_undisturbed(|| {
        let (_server, port) = serve(&desk, &[]);
        plug_in(&port);
        let run = result(&mut windows(&desk, "run suite.toml --on serial:COM77 --yes"));
        // A computer that stands still is no fault of the link.
        (!run.to_string().contains("_pauses")).then_some(run)
    });
    assert_eq!(run["verdict"], "pass", "{run}");
    let steps = run["steps"].as_array().unwrap();
    let repeated: u64 =
        steps.iter().filter_map(|it| it["counts"]["repeated_requests"].as_u64()).sum();
    // The host polls at least every 10 ms.
    let requests = 100.0 * run["rig_time_s"].as_f64().unwrap();
    println!("{repeated} of at least {requests:.0} requests were repeated");
    assert!((repeated as f64) < 0.01 * requests);
    assert_eq!(steps[0]["traces"][0], "traces/_aux.csv");
}

#[test]
#[ignore = "needs Wine and the Windows build"]
fn ctrl_c_stops_the_motor_and_the_run_can_be_resumed() {
    let desk = stand();
    let (mut server, port) = serve(&desk, &[]);
    plug_in(&port);
    let mut host =
        Process::start(&mut windows(&desk, "run suite.toml --on serial:COM77 --yes --build b"));
    server.expect("outputs on");
    host.signal(Signal::INT);
    assert!(!server.line_where(|line| line.starts_with("outputs off")).contains("silent"));
    assert_eq!(host.finish().code(), Some(130));

    let folder = std::fs::read_dir(desk.path("results/b")).unwrap().next().unwrap().unwrap();
    let resume = format!("resume results\\b\\{} --yes", folder.file_name().display());
    until_undisturbed(|| {
        let run = result(&mut windows(&desk, &resume));
        (run["unfinished"] != true).then(|| assert_eq!(run["verdict"], "pass", "{run}"))
    });
}

#[test]
#[ignore = "needs Wine and the Windows build"]
fn the_twin_the_station_and_a_missing_port() {
    let desk = stand();
    let [own, theirs] =
        [&mut desk.command(&["run", "suite.toml"]), &mut windows(&desk, "run suite.toml")]
            .map(result);
    assert_eq!(own["steps"][0]["measurements"], theirs["steps"][0]["measurements"]);

    let missing = result(&mut windows(&desk, "run suite.toml --on serial:COM78 --yes")).to_string();
    assert!(missing.contains("there is no serial port COM78"), "{missing}");

    let mut station = Process::start(&mut windows(&desk, "station suite.toml --port 0"));
    let line = station.line_where(|line| line.contains("http://127.0.0.1"));
    let address = line.split_whitespace().find(|word| word.starts_with("http")).unwrap();
    let page = ureq::get(address).call().unwrap().body_mut().read_to_string().unwrap();
    assert!(page.contains("<title>"), "{page}");
}
