//! The Rig page, and a controller that does not call itself simulated.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};

use serde_json::{Value, json};
use twinbench_controller::Device;
use twinbench_protocol::frame::Decoder;
use twinbench_protocol::{Action, Answer, Command, Message, Reply, Request, Status};
use twinbench_serial::Event;
use twinbench_tests::process::wait_until;
use twinbench_tests::study::built_in;
use twinbench_twin::Twin;

use crate::station::Station;
use crate::webdriver::Browser;
use crate::{desk, newest_result};

/// A twin that hides what it is. The test's hands work it in place of the next poll.
struct Disguised {
    twin: Twin,
    decoder: Decoder,
    hands: Receiver<Action>,
}

impl Device for Disguised {
    fn tick(&mut self, emit: &mut dyn FnMut(Message)) {
        self.twin.tick(emit);
    }

    fn handle(&mut self, request: &Request) -> Message {
        let mut request = request.clone();
        assert!(!matches!(request.command, Command::Act(_)), "a real rig cannot be asked to act");
        if request.command == Command::Poll {
            request.command = self.hands.try_recv().map_or(Command::Poll, Command::Act);
        }
        let mut message = self.twin.handle(&request);
        if let Message::Reply(Reply { outcome: Ok(Answer::Identity(identity)), .. }) = &mut message
        {
            identity.simulated = false;
        }
        message
    }

    fn receive(&mut self, byte: u8) -> Option<Message> {
        let request = self.decoder.push(byte)?.ok()?;
        Some(self.handle(&request))
    }

    fn stop(&mut self) {
        self.twin.stop();
    }

    fn status(&mut self) -> Status {
        self.twin.status()
    }
}

/// The gauge stand behind a port, until it is dropped.
struct Stand {
    target: String,
    hands: Sender<Action>,
    stop: Arc<AtomicBool>,
}

impl Stand {
    fn switch_on() -> Self {
        let ((hands, works), (port, named)) = (mpsc::channel(), mpsc::channel());
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        std::thread::spawn(move || {
            let (_, truth) = built_in(twinbench_fixtures::find("gauge-stand").unwrap());
            let mut device =
                Disguised { twin: Twin::new(&truth, 1), decoder: Decoder::new(), hands: works };
            twinbench_serial::serve(&mut device, &stopped, |event| {
                if let Event::Listening(path) = event {
                    port.send(path).unwrap();
                }
            })
        });
        Self { target: format!("serial:{}", named.recv().unwrap()), hands, stop }
    }

    fn hang(&self, force_n: f32) {
        self.hands.send(Action::Load { gauge: 0, force_n }).unwrap();
    }
}

impl Drop for Stand {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_real_gauge_is_calibrated_then_read_and_tared_and_falls_due() {
    let (desk, stand) = (desk("gauge-stand"), Stand::switch_on());
    desk.edit("rig.toml", "[weights]", "[weights]\ndue = 2020-01-31");
    desk.suite("[[step]]\nname = 'link1'\nprocedure = 'calibrate-gauge'\ngauge = 'link1'\nloads = ['1 N', '2 N']\nseries = 1\npreloads = 0\nwarm_up = '2 s'\nvalid_for = '20 days'\n");
    let station = Station::start(&desk, &["--on", &stand.target]);
    let page = Browser::open(&format!("{}#rig", station.url));
    page.expect("#due", "no calibration is stored").expect("#due .fail", "OVERDUE");
    page.expect("#readings", "link1 output").expect("#rig-note", "Nothing is driven");

    // The run takes the port from the Rig page.
    page.click("a[href='#run']");
    page.start("LC-1").expect("#prompt-text", "Take all weights off");
    page.expect_hidden("#simulated, #try").expect("#prompt-hint", "press Done").scan("");
    for (prompt, force_n) in
        [("carries 1 N", 1.0), ("carries 2 N", 2.0), ("1 N is left", 1.0), ("all weights off", 0.0)]
    {
        page.expect("#prompt-text", prompt).expect("#prompt-hint", "goes on by itself");
        stand.hang(force_n);
    }
    page.expect("#verdict", "PASS").expect("#day", "Today: 1 unit").click("#certificates a");
    let sheets = page.expect_framed("LINK-001").print();
    assert!(!sheets.concat().to_lowercase().contains("simulated"));
    assert_eq!(newest_result(&desk)["simulated"], false);

    page.click("a[href='#rig']");
    page.expect("#due li:has(.inconclusive)", "link1 (LINK-001)");
    let await_load = |wanted_n: f64| {
        wait_until(&format!("it reads {wanted_n} N"), || {
            let shown = page.text("#readings div:first-child dd");
            shown
                .trim_end_matches(" N")
                .parse()
                .ok()
                .filter(|load_n: &f64| (load_n - wanted_n).abs() < 0.03)
        })
    };
    stand.hang(0.5);
    await_load(0.5);
    wait_until("it is tared at rest", || {
        page.click("#tare");
        std::thread::sleep(std::time::Duration::from_secs(1));
        page.text("#readings div:first-child dd").contains("0.00").then_some(())
    });
    stand.hang(2.0);
    await_load(1.5);
    stand.hang(500.0);
    page.expect("#readings", "overload");
    stand.hang(0.0);
    await_load(-0.5);
    page.click("#doctor");
    page.expect("#outcome-title", "Doctor").assert_clean();
}

fn readings(station: &Station, is_there: impl Fn(&Value) -> bool) -> Vec<Value> {
    wait_until("the rig is read", || {
        let mut sight = station.api("POST /api/readings", &json!({ "suite": "suite.toml" }));
        let all = sight["readings"].take().as_array()?.clone();
        all.iter().any(&is_there).then_some(all)
    })
}

#[track_caller]
fn named<'a>(readings: &'a [Value], name: &str) -> &'a Value {
    readings.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("{name}: {readings:?}"))
}

#[test]
fn every_sensor_and_switch_is_read_and_a_fault_is_a_reading() {
    let line = desk("end-of-line");
    let all = readings(&Station::start(&line, &[]), |it| it["name"] == "housing");
    assert_eq!(
        [&named(&all, "clamped")["state"], &named(&all, "housing")["unit"]],
        ["off", "degC"]
    );
    assert!(named(&all, "motor current")["value"].as_f64().unwrap().abs() < 0.05);

    let arm = desk("parallelogram-arm");
    let station = Station::start(&arm, &[]);
    let all = readings(&station, |it| it["state"] == "released");
    assert_eq!(named(&all, "joint1 home switch")["state"], "clear");

    let gauges = desk("gauge-stand");
    let station = Station::start(&gauges, &["--fault", "gauge-absent@link2"]);
    let all = readings(&station, |it| it["state"] == "no signal");
    assert!(named(&all, "link2")["value"].is_null() && named(&all, "link1")["value"].is_number());
}
