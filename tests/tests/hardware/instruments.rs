//! Instruments on real sockets, beside a controller that keeps real time.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use twinbench_tests::process::until_undisturbed;
use twinbench_tests::{Desk, assert_near};

use crate::support::{Process, desk, serve, wait_until};

const STEPS: &str = "[[step]]\nname = 'clamp'\nprocedure = 'set'\non = ['clamp']\n\
    [[step]]\nname = 'on'\nprocedure = 'supply'\ninstrument = 'psu'\nvoltage = '5 V'\n";

/// A rig whose supply takes half a second over each reading, and whether that supply is on.
fn rig_with_a_slow_supply() -> (Desk, Arc<AtomicBool>) {
    let (listener, is_on) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicBool::new(false)));
    let desk = desk();
    desk.write("twin.toml", "format = 1").write("rig.toml", format!(
        "format = 1\nname = 'bench'\n[[output]]\nname = 'clamp'\n[[instrument]]\nname = 'psu'\nmodel = 'scpi-supply'\n\
         address = 'tcp:{}'\n[wiring.nucleo]\noutput.clamp = 'PB0'", listener.local_addr().unwrap()));
    let state = Arc::clone(&is_on);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                let answer = match line.as_str() {
                    "*IDN?" => "ACME,PS-1,42,1.0",
                    "SYST:ERR?" => "0",
                    "OUTP?" => ["0", "1"][usize::from(state.load(SeqCst))],
                    "MEAS:VOLT?" | "MEAS:CURR?" => {
                        thread::sleep(Duration::from_millis(500));
                        "4.99"
                    }
                    setting => {
                        setting
                            .strip_prefix("OUTP ")
                            .inspect(|word| state.store(*word == "ON", SeqCst));
                        continue;
                    }
                };
                let _ = writeln!(&stream, "{answer}");
            }
        }
    });
    (desk, is_on)
}

#[test]
fn a_slow_instrument_does_not_starve_the_link_and_its_identity_is_in_the_report() {
    let (desk, is_on) = rig_with_a_slow_supply();
    let (_server, port) = serve(desk.suite(STEPS), &[]);
    // With the clamp on, the controller latches a fault after 80 ms without the host.
    let run = until_undisturbed(|| {
        let outcome = desk.run(&["run", "suite.toml", "--on", &format!("serial:{port}"), "--json"]);
        (outcome.status == 0)
            .then(|| serde_json::from_str::<serde_json::Value>(&outcome.stdout).unwrap())
    });
    assert_near(&run["steps"][1], "voltage", 4.99, 0.0);
    assert!(
        desk.read(format!("{}/report.html", run["folder"].as_str().unwrap()))
            .contains("ACME,PS-1,42,1.0")
    );
    assert!(!is_on.load(SeqCst));
}

#[test]
fn the_supply_is_switched_off_after_a_signal_and_after_the_controller_has_gone() {
    for ending in [Some(Signal::INT), Some(Signal::TERM), Some(Signal::HUP), None] {
        let (desk, is_on) = rig_with_a_slow_supply();
        desk.suite(&format!(
            "{}[[step]]\nname = 'soak'\nprocedure = 'wait'\nduration = '1 h'",
            &STEPS[STEPS.rfind("[[").unwrap()..]
        ));
        let (server, port) = serve(&desk, &[]);
        let mut run = Process::start(&mut desk.command(&[
            "run",
            "suite.toml",
            "--on",
            &format!("serial:{port}"),
        ]));
        wait_until("the supply is on", || is_on.load(SeqCst).then_some(()));
        ending.map_or_else(|| server.signal(Signal::KILL), |signal| run.signal(signal));
        assert!(!run.finish().success() && !is_on.load(SeqCst), "{ending:?}");
    }
}
