//! The station's server, over plain sockets on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};
use twinbench_tests::Desk;
use twinbench_tests::process::{Process, wait_until};

use crate::{SHORT, desk, newest_result, newest_run};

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

    #[track_caller]
    fn api(&self, line: &str, body: &Value) -> Value {
        let (status, text) =
            self.ask(line, &[], &if body.is_null() { String::new() } else { body.to_string() });
        assert_eq!(status, 200, "{text}");
        serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn state_where(&self, key: &str) -> Value {
        wait_until(key, || {
            Some(self.api("GET /api/state", &Value::Null)[key].take())
                .filter(|value| !value.is_null())
        })
    }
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
    assert!(desk.refusal(&["station", "--token", "abc"]).contains("8 to 128"));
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
    let suite = desk.read("suite.toml").replace("series = 2", "series = 1\npreloads = 0");
    let rods = suite.split("[[step]]\nname = \"calibrate-endplate\"").next().unwrap();
    let pull = "[[step]]\nname = 'pull'\nprocedure = 'external-force'\nposes = [{ x = '0 mm', y = '70 mm' }]\nforces = ['1 N', '2 N']\n";
    desk.write("suite.toml", rods.to_owned() + pull);
    let station = Station::start(&desk, &["--speed", "60"]);
    let _never_read = station.send("GET /api/events", &[], "");
    station.api("POST /api/start", &json!({ "suite": "suite.toml" }));
    assert_eq!(station.ask("POST /api/start", &[], r#"{"suite": "suite.toml"}"#).0, 409);
    let mut answered = Value::Null;
    let mut next_prompt = || {
        let prompt = wait_until("a new prompt", || {
            Some(station.state_where("prompt")).filter(|prompt| prompt["id"] != answered)
        });
        answered = prompt["id"].clone();
        prompt
    };
    let done = |prompt: &Value| {
        station.api("POST /api/answer", &json!({ "prompt": prompt["id"], "answer": "done" }))
    };
    let mut prompt = next_prompt();
    while prompt["text"] != "Pull the endplate along x with 2 N" {
        done(&prompt);
        prompt = next_prompt();
    }
    done(&prompt);
    next_prompt();
    assert_eq!(
        station
            .ask(
                "POST /api/answer",
                &[],
                &json!({ "prompt": prompt["id"], "answer": "done" }).to_string()
            )
            .0,
        409
    );

    let lines =
        BufReader::new(station.send("GET /api/events", &[], "")).lines().map(Result::unwrap);
    let frames = lines.filter(|line| line.contains("\"scene\"")).take(50);
    let frames: Vec<Value> =
        frames.map(|line| serde_json::from_str(&line["data: ".len()..]).unwrap()).collect();
    let gaps_ms = frames.windows(2).map(|pair| {
        1e3 * (pair[1]["time_s"].as_f64().unwrap() - pair[0]["time_s"].as_f64().unwrap())
    });
    assert!(gaps_ms.filter(|gap_ms| gap_ms.round() == 10.0).count() > 40);
    let scene = &frames[49]["scene"];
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
