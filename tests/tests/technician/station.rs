//! The station's server, over plain sockets on loopback.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rustix::process::{Resource, Signal, getrlimit, setrlimit};
use serde_json::{Value, json};
use twinbench_tests::Desk;
use twinbench_tests::process::{Process, wait_until};

use crate::{ENDLESS_HOMING, SHORT, desk, homing, newest_result, newest_run, planar_calibrations};

pub struct Station {
    pub process: Process,
    pub url: String,
    host: String,
}

impl Station {
    pub fn start(desk: &Desk, flags: &[&str]) -> Self {
        let mut process =
            Process::start(&mut desk.command(&[&["station", "--port", "0"], flags].concat()));
        let url = process.line_where(|_| true);
        Self { host: url.split('/').nth(2).unwrap().to_owned(), process, url }
    }

    /// HTTP/1.0, so that a body comes whole and ends with its connection.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let own = [
            format!("Host: {}", self.host),
            format!("Content-Length: {}", body.len()),
            "Content-Type: application/json".to_owned(),
        ];
        let is_replaced = |own: &&str| {
            headers.iter().any(|given| given.split(':').next() == own.split(':').next())
        };
        let all = own
            .iter()
            .map(String::as_str)
            .filter(|own| !is_replaced(own))
            .chain(headers.iter().copied());
        // The station may answer, and hang up, before it has read too large a request.
        let _ = write!(
            stream,
            "{line} HTTP/1.0\r\n{}\r\n\r\n{body}",
            all.collect::<Vec<_>>().join("\r\n")
        );
        stream
    }

    fn ask(&self, line: &str, headers: &[&str], body: &str) -> (u16, String) {
        let mut bytes = Vec::new();
        let _ = self.send(line, headers, body).read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        (text[9..12].parse().unwrap(), text)
    }

    /// With the token, if there is one.
    #[track_caller]
    pub fn api(&self, line: &str, body: &Value) -> Value {
        let token = self.url.split_once("?token=").map_or("", |(_, token)| token);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, text) = self.ask(line, &[&format!("Authorization: Bearer {token}")], &body);
        assert_eq!(status, 200, "{text}");
        serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    pub fn state(&self) -> Value {
        self.api("GET /api/state", &Value::Null)
    }

    #[track_caller]
    pub fn await_state(&self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        wait_until(what, || Some(self.state()).filter(&is_wanted))
    }

    #[track_caller]
    fn state_where(&self, key: &str) -> Value {
        self.await_state(key, |state| !state[key].is_null())[key].take()
    }

    /// Answers a prompt, and waits until it is over.
    pub fn answer_done(&self, prompt: &Value) {
        self.api("POST /api/answer", &json!({ "prompt": prompt["id"], "answer": "done" }));
        self.await_state("the prompt is over", |state| state["prompt"]["id"] != prompt["id"]);
    }

    /// Answers every prompt before the first that holds `text`, and returns that one.
    pub fn answer_until(&self, text: &str) -> Value {
        loop {
            let is_over = |state: &Value| state["running"] == false;
            let mut state = self.await_state(text, |it| !it["prompt"].is_null() || is_over(it));
            assert!(!is_over(&state), "{state}");
            let prompt = state["prompt"].take();
            if prompt["text"].as_str().unwrap().contains(text) {
                return prompt;
            }
            self.answer_done(&prompt);
        }
    }

    /// The frames of the event stream, from now on.
    pub fn frames(&self) -> impl Iterator<Item = Value> + use<> {
        let lines = BufReader::new(self.send("GET /api/events", &[], "")).lines();
        let frames = lines.map(Result::unwrap).filter(|line| line.contains("\"scene\""));
        frames.map(|line| serde_json::from_str(&line["data: ".len()..]).unwrap())
    }

    /// Opens connections, sends the same on each, and reads nothing.
    pub fn hold_connections(&self, count: usize, sent: &str) -> Vec<TcpStream> {
        let mut descriptors = getrlimit(Resource::Nofile);
        let wanted = descriptors.maximum.unwrap_or(u64::MAX).min(8192);
        descriptors.current = descriptors.current.map(|current| current.max(wanted));
        setrlimit(Resource::Nofile, descriptors).unwrap();
        let open = |_| {
            let mut stream = TcpStream::connect(&self.host).unwrap();
            // The station may have hung up already.
            let _ = stream.write_all(sent.as_bytes());
            stream
        };
        (0..count).map(open).collect()
    }
}

/// How many of these the station has not closed.
pub fn count_open(streams: &[TcpStream]) -> usize {
    let is_open = |mut stream: &TcpStream| {
        stream.set_nonblocking(true).unwrap();
        let read = stream.read_to_end(&mut Vec::new());
        read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    };
    streams.iter().filter(|stream| is_open(stream)).count()
}

#[test]
fn other_sites_and_large_requests_are_refused() {
    let desk = desk("gauge-stand");
    let station = Station::start(&desk, &[]);
    assert!(station.url.starts_with("http://127.0.0.1:"));
    let (order, own_origin) =
        (r#"{"suite": "suite.toml"}"#, format!("Origin: http://{}", station.host));
    for (header, status) in [
        ("Host: rebound.example", 403),
        ("Host: 127.0.0.1.example", 403),
        ("Origin: http://other.example", 403),
        ("Origin: http://127.0.0.1:1", 403),
        ("Origin: null", 403),
        ("Sec-Fetch-Site: cross-site", 403),
        ("Content-Type: text/plain", 415),
        ("Content-Length: 999999", 413),
    ] {
        assert_eq!(station.ask("POST /api/start", &[header], order).0, status, "{header}");
    }
    assert_eq!(station.ask("GET /", &[&format!("Cookie: {}", "x".repeat(40_000))], "").0, 431);
    assert_eq!(station.ask("GET /api/start", &[], "").0, 404);
    assert_eq!(station.ask("POST /api/start", &[], "[1").0, 400);
    assert_eq!(station.api("GET /api/state", &Value::Null)["run"], 0);

    // Only the suites that it offers can be run.
    assert_eq!(
        station.ask("POST /api/start", &[&own_origin], r#"{"suite": "./suite.toml"}"#).0,
        200
    );
    assert!(station.state_where("error").as_str().unwrap().contains("does not offer"));
}

#[test]
fn a_token_is_moved_into_a_cookie() {
    let desk = desk("gauge-stand");
    let station = Station::start(&desk, &["--token", "open-sesame"]);
    assert!(station.url.ends_with("/?token=open-sesame"));
    assert_eq!(
        ["GET /", "POST /api/stop", "GET /?token=open-sesamE"]
            .map(|line| station.ask(line, &[], "").0),
        [401; 3]
    );
    let (status, text) = station.ask("GET /?token=open-sesame", &[], "");
    assert!(
        status == 303 && text.contains("twinbench_token=open-sesame; Path=/; HttpOnly"),
        "{text}"
    );
    assert_eq!(station.ask("GET /", &["Cookie: twinbench_token=open-sesame"], "").0, 200);

    let key = station.api("GET /api/live", &Value::Null)["stop_key"].take();
    let with_key = format!("Authorization: Bearer {}", key.as_str().unwrap());
    assert_eq!(
        ["POST /api/stop", "POST /api/start", "POST /api/pause", "GET /api/live"]
            .map(|line| station.ask(line, &[&with_key], "").0),
        [200, 401, 401, 401]
    );
    assert!(desk.refusal(&["station", "--token", "abc"]).contains("8 to 128"));
}

#[test]
fn connections_are_bounded_and_stop_gets_through() {
    let desk = desk("parallelogram-arm");
    let station = Station::start(desk.suite(ENDLESS_HOMING), &[]);
    let half_a_request = "POST /api/pause HTTP/1.1\r\n";
    let events = format!("GET /api/events HTTP/1.1\r\nHost: {}\r\n\r\n", station.host);
    for (count, sent) in [(1100, ""), (200, half_a_request), (200, &events)] {
        station.api("POST /api/start", &json!({ "suite": "suite.toml" }));
        station.state_where("prompt");
        let held = station.hold_connections(count, sent);
        station.api("POST /api/stop", &Value::Null);
        station.await_state("the run ends", |state| state["running"] == false);
        assert!(count_open(&held) <= 64, "{sent}");
    }
}

#[test]
fn a_pause_holds_the_twins_own_operator_too() {
    let desk = desk("parallelogram-arm");
    let station = Station::start(desk.suite(&homing(200)), &[]);
    station.api("POST /api/start", &json!({ "suite": "suite.toml", "virtual_operator": true }));
    station.await_state("the arm moves", |state| state["may_move"] == true);
    station.api("POST /api/pause", &json!({ "paused": true }));
    let held = station.await_state("the arm holds", |state| state["may_move"] == false);
    assert!(held["running"] == true && held["paused"] == true, "{held}");
    station.api("POST /api/pause", &json!({ "paused": false }));
    station.await_state("the arm moves again", |state| state["may_move"] == true);
}

#[test]
fn a_paused_run_takes_no_answer_that_would_move_the_rig() {
    let desk = desk("five-bar");
    let station = Station::start(&desk, &[]);
    station.api("POST /api/start", &json!({ "suite": "suite.toml" }));
    let parking = station.answer_until("park it");
    assert_eq!(parking["starts_motion"], true);
    station.api("POST /api/pause", &json!({ "paused": true }));
    let done = json!({ "prompt": parking["id"], "answer": "done" }).to_string();
    let (status, text) = station.ask("POST /api/answer", &[], &done);
    assert!(status == 409 && text.contains("go on first"), "{text}");
}

#[test]
fn nothing_outside_the_results_is_served() {
    let desk = desk("gauge-stand");
    let folder =
        desk.suite(SHORT).result(&["run", "suite.toml", "--build", "größe"], 0)["folder"].take();
    std::os::unix::fs::symlink(desk.path("rig.toml"), desk.path("results/link.txt")).unwrap();
    let station = Station::start(&desk, &[]);
    let inside = folder.as_str().unwrap().replace("öß", "%C3%B6%C3%9F");
    let (status, trace) = station.ask(&format!("GET /{inside}/traces/link1.csv"), &[], "");
    assert!(
        status == 200 && trace.ends_with(&desk.read(newest_run(&desk).join("traces/link1.csv")))
    );
    let absolute = desk.path("rig.toml").display().to_string();
    for outside in
        ["../rig.toml", "%2e%2e/rig.toml", "..%2frig.toml", "link.txt", &absolute, "", "%00"]
    {
        assert_eq!(station.ask(&format!("GET /results/{outside}"), &[], "").0, 404, "{outside}");
    }
    assert_eq!(station.ask("GET /rig.toml", &[], "").0, 404);
    assert_eq!(station.ask("POST /api/resume", &[], r#"{"folder": ".."}"#).0, 404);
}

#[test]
fn the_planar_rig_is_drawn_every_10_ms_with_its_forces_while_another_browser_hangs() {
    let desk = desk("redundant-planar");
    let pull = "[[step]]\nname = 'pull'\nprocedure = 'external-force'\nposes = [{ x = '0 mm', y = '70 mm' }]\nforces = ['1 N', '2 N']\n";
    desk.write("suite.toml", planar_calibrations(&desk) + pull);
    let station = Station::start(&desk, &["--speed", "60"]);
    let _never_read = station.send("GET /api/events", &[], "");
    station.api("POST /api/start", &json!({ "suite": "suite.toml" }));
    assert_eq!(station.ask("POST /api/start", &[], r#"{"suite": "suite.toml"}"#).0, 409);
    let prompt = station.answer_until("Pull the endplate along x with 2 N");
    station.answer_done(&prompt);
    station.state_where("prompt");
    let late = json!({ "prompt": prompt["id"], "answer": "done" }).to_string();
    assert_eq!(station.ask("POST /api/answer", &[], &late).0, 409);

    // A busy machine skips frames, so this reads on until enough have come in a row.
    let (mut frames, mut last_s, mut in_a_row) = (station.frames(), f64::NAN, 0);
    let frame = wait_until("frames come 10 ms apart", || {
        frames.by_ref().take(100).find(|frame| {
            let time_s = frame["time_s"].as_f64().unwrap();
            let gap_ms = 1e3 * (time_s - std::mem::replace(&mut last_s, time_s));
            in_a_row = if gap_ms.round() == 10.0 { in_a_row + 1 } else { 0 };
            in_a_row > 40
        })
    });
    let scene = &frame["scene"];
    let pull_n =
        scene["values"].as_array().unwrap().iter().find(|value| value[0] == "force x").unwrap()[1]
            .as_f64()
            .unwrap();
    assert!(
        (pull_n - 2.0).abs() < 0.1 && scene["arrows"].as_array().unwrap().len() == 13,
        "{scene}"
    );

    let Station { mut process, .. } = station;
    process.signal(Signal::TERM);
    assert_eq!(process.finish().code(), Some(143));
    let run = newest_result(&desk);
    assert!(
        run["unfinished"] == true
            && run["steps"][3]["verdict"] == "pass"
            && !run.to_string().contains("lost_samples")
    );
}

#[test]
fn the_explorer_agrees_with_plane_geometry_and_refuses_nonsense() {
    let desk = desk("gauge-stand");
    let station = Station::start(&desk, &[]);
    let mut design = station.api("GET /api/explorer", &Value::Null)["design"].take();
    // Upright bars of 200 mm stand 200 mm apart, and carry two of 280 mm.
    let upright = json!({ "design": design, "question": "forward", "angles_rad": ([std::f64::consts::FRAC_PI_2; 2]) });
    let height_m = station.api("POST /api/explorer", &upright)["tool_m"][1].as_f64().unwrap();
    assert!((height_m - 0.2 - (0.28_f64.powi(2) - 0.01).sqrt()).abs() < 1e-9);
    let far = json!({ "design": design, "question": "inverse", "tool_m": [0.0, 0.6] });
    assert!(
        station
            .ask("POST /api/explorer", &[], &far.to_string())
            .1
            .contains("608.3 mm from support 1")
    );
    for (key, odd) in [
        ("driven_m", json!([0, 1e300])),
        ("supports_m", json!([[0, 0], [0, 0]])),
        ("margin_rad", json!(-3)),
    ] {
        let sound = std::mem::replace(&mut design[key], odd);
        for question in ["maps", "plan"] {
            let body = json!({ "design": design, "question": question, "from_rad": [2, 1], "to_rad": [1e300, 1] });
            assert!(
                matches!(station.ask("POST /api/explorer", &[], &body.to_string()).0, 200 | 400),
                "{body}"
            );
        }
        design[key] = sound;
    }
}
