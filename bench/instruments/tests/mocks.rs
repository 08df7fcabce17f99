//! Each quirk of real instruments, from a mock on a loopback socket or a pseudo-terminal.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use twinbench_files::Document;
use twinbench_files::instrument::{BUILT_IN, Model};
use twinbench_files::rig::Address;
use twinbench_instruments::{Dialogue, Error, Wait, open};

struct Wall(Instant);

impl Wait for Wall {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn pause(&mut self) -> bool {
        thread::sleep(Duration::from_millis(1));
        true
    }
}

fn connect(name: &str, edits: &[(&str, &str)], address: &Address) -> (Dialogue, Wall) {
    let (_, text) = BUILT_IN.iter().find(|(own, _)| *own == name).unwrap();
    let text = edits.iter().fold((*text).to_owned(), |text, (old, new)| text.replace(old, new));
    let model = Model::parse(&Document::new(name, &text)).unwrap();
    (Dialogue::new(Arc::new(model), open(address)), Wall(Instant::now()))
}

fn loopback(port: u16) -> Address {
    Address::Tcp { host: "127.0.0.1".to_owned(), port }
}

/// Each message that a mock got, and when.
type Heard = Arc<Mutex<Vec<(Instant, String)>>>;

fn messages(heard: &Heard) -> Vec<String> {
    heard.lock().unwrap().iter().map(|(_, message)| message.clone()).collect()
}

/// Serves one connection at a time. `answer` gets each line with those before it, and gives the bytes to send.
fn mock(
    mut answer: impl FnMut(&str, &[String]) -> Option<&'static str> + Send + 'static,
) -> (Address, Heard) {
    let (listener, heard) = (TcpListener::bind("127.0.0.1:0").unwrap(), Heard::default());
    let (address, log) = (loopback(listener.local_addr().unwrap().port()), Arc::clone(&heard));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                let before = messages(&log);
                log.lock().unwrap().push((Instant::now(), line.clone()));
                let _ = answer(&line, &before).map(|bytes| (&stream).write_all(bytes.as_bytes()));
            }
        }
    });
    (address, heard)
}

/// Whether the last of these two commands was the first.
fn is_on(before: &[String], on: &str, off: &str) -> bool {
    before.iter().rfind(|it| [on, off].contains(&it.as_str())).is_some_and(|it| it == on)
}

fn dp832(line: &str, before: &[String]) -> Option<&'static str> {
    match line {
        "*IDN?" => Some("RIGOL TECHNOLOGIES,DP832,DP8C1,00.01.16\n"),
        ":SYST:ERR?" if before.last().is_some_and(|it| it.ends_with("VOLT 29.000")) => {
            Some("-222,\"Data out of range\"\n")
        }
        ":SYST:ERR?" => Some("0,\"No error\"\n"),
        ":OUTP? CH2" => {
            Some(if is_on(before, ":OUTP CH2,ON", ":OUTP CH2,OFF") { "ON\n" } else { "OFF\n" })
        }
        ":OUTP:MODE? CH2" => Some("CC\n"),
        ":MEAS:CURR? CH2" => Some("0.9990\n"),
        _ => None,
    }
}

#[test]
fn a_dp832_is_set_by_channel_reports_its_errors_and_gets_its_panel_back() {
    let (address, heard) = mock(dp832);
    let (mut supply, mut wall) = connect("rigol-dp832", &[], &address);
    supply.switch_on(2, 12.0, 1.0, &mut wall).unwrap();
    assert_eq!(supply.read(2, "current", &mut wall).unwrap().value, 0.999);
    assert_eq!(supply.is_limiting(2, &mut wall), Ok(Some(true)));
    assert!(
        matches!(supply.switch_on(2, 29.0, 1.0, &mut wall), Err(Error::Refused { error, .. }) if error.starts_with("-222"))
    );
    supply.switch_off(2, &mut wall).unwrap();
    supply.close(&mut wall).unwrap();

    // The mock takes the next connection only when it has read the last one out.
    connect("rigol-dp832", &[], &address).0.identify(&mut wall).unwrap();
    let mut settings = messages(&heard);
    settings.retain(|it| !it.contains('?') && it != "*CLS");
    assert_eq!(settings[..3], [":SOUR2:CURR 1.000", ":SOUR2:VOLT 12.000", ":OUTP CH2,ON"]);
    assert_eq!(settings[settings.len() - 2..], [":OUTP CH2,OFF", ":SYST:LOCAL"]);
}

#[test]
fn a_supply_is_switched_off_when_it_is_dropped_and_even_when_it_has_stopped_answering() {
    let (address, heard) = mock(dp832);
    let (mut supply, mut wall) = connect("rigol-dp832", &[], &address);
    supply.switch_on(2, 12.0, 1.0, &mut wall).unwrap();
    drop(supply);
    assert!(!is_on(&messages(&heard), ":OUTP CH2,ON", ":OUTP CH2,OFF"));

    let (address, heard) = mock(|line, before| {
        dp832(line, before).filter(|_| !before.iter().any(|it| it == ":OUTP? CH2"))
    });
    let (mut supply, mut wall) =
        connect("rigol-dp832", &[("baud", "delays.timeout = '1 s'\nbaud")], &address);
    supply.switch_on(2, 12.0, 1.0, &mut wall).unwrap();
    assert!(matches!(supply.switch_off(2, &mut wall), Err(Error::TimedOut(_))));
    assert!(supply.is_live(2) && messages(&heard).iter().any(|it| it == ":OUTP CH2,OFF"));
    let _ = supply.close(&mut wall);
}

#[test]
fn an_spd3303x_gets_its_pauses_and_each_form_of_its_answers_is_read() {
    for no_error in ["0 No Error\n", "0, No Error\r\n", "\n"] {
        let (address, heard) = mock(move |line, _| match line {
            "*IDN?" => Some("Siglent Technologies,SPD3303X-E,SPD3X,1.01\n"),
            "SYST:ERR?" => Some(no_error),
            "SYST:STAT?" => Some("0x26\n"),
            _ => None,
        });
        let (mut supply, mut wall) = connect("siglent-spd3303x", &[], &address);
        supply.switch_on(2, 5.0, 0.5, &mut wall).unwrap();
        assert_eq!(
            [1, 2].map(|channel| supply.is_limiting(channel, &mut wall).unwrap()),
            [Some(false), Some(true)]
        );
        // A busy machine may bunch two messages, but cannot shorten them all.
        let count = messages(&heard).len() as u32;
        assert!(
            wall.now() >= (count - 1) * Duration::from_millis(100)
                && !messages(&heard).iter().any(|it| it.contains(';') || it == "*OPC?")
        );
        assert_eq!(supply.switch_on(1, 5.0, 0.5, &mut wall), Err(Error::NotSwitched { on: true }));
        let _ = supply.close(&mut wall);
    }
}

fn meter(
    mut reading: impl FnMut(usize) -> Option<&'static str> + Send + 'static,
) -> (Address, Heard) {
    mock(move |line, before| match line {
        "*IDN?" => Some("Keysight Technologies,34461A,MY1,A.03.03\r\n"),
        "*OPC?" => Some("1\r\n"),
        "SYST:ERR?" if before.len() == 1 => Some("-113,\"Undefined header\"\r\n"),
        "SYST:ERR?" => Some("+0,\"No error\"\r\n"),
        "READ?" => reading(before.iter().filter(|it| *it == "READ?").count()),
        _ => None,
    })
}

#[test]
fn a_34461a_is_set_up_once_and_its_overload_is_no_value() {
    let answers = [
        "+1.19999700E+01\r\n",
        "-5.0E-2\n",
        "+9.90000000E+37\n",
        "-9.9E37\n",
        "9.91E37\n",
        "NaN\n",
        "1.0\n2.0\n",
        "\u{1b}[2J\n",
    ];
    let (address, heard) = meter(move |count| Some(answers[count]));
    let (mut meter, mut wall) = connect("keysight-34461a", &[], &address);
    let mut read = || meter.read(1, "voltage", &mut wall);
    assert_eq!(read().map(|it| (it.value, it.accuracy.range)), Ok((11.99997, 100.0)));
    assert_eq!(read().map(|it| (it.value, it.accuracy.range)), Ok((-0.05, 0.1)));
    assert_eq!(
        messages(&heard)
            .iter()
            .filter(|it| it.starts_with("FUNC") || it.starts_with("MEAS") || it.starts_with("CONF"))
            .count(),
        1
    );
    assert!((0..3).all(|_| matches!(read(), Err(Error::Overload(_)))));
    assert!((0..3).all(
        |_| matches!(read(), Err(Error::Garbled { answer, .. }) if !answer.contains('\u{1b}'))
    ));
}

#[test]
fn a_late_answer_is_not_taken_for_the_next() {
    let (release, late) = std::sync::mpsc::channel();
    let (address, _) =
        meter(
            move |count| {
                if count == 0 { late.recv().ok().map(|()| "1.0\n") } else { Some("2.0\n") }
            },
        );
    let (mut meter, mut wall) = connect("keysight-34461a", &[("5 s", "1 s")], &address);
    assert_eq!(meter.read(1, "voltage", &mut wall), Err(Error::TimedOut("READ?".to_owned())));
    release.send(()).unwrap();
    assert_eq!(meter.read(1, "voltage", &mut wall).map(|it| it.value), Ok(2.0));
}

#[test]
fn another_model_and_a_closed_port_are_named() {
    let (address, heard) = mock(dp832);
    let (mut meter, mut wall) = connect("keysight-34461a", &[], &address);
    assert!(
        matches!(meter.identify(&mut wall), Err(Error::OtherModel { found, .. }) if found.starts_with("RIGOL"))
    );
    assert_eq!(messages(&heard), ["*IDN?"]);
    let closed = loopback(TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    assert!(matches!(
        connect("scpi-meter", &[], &closed).0.identify(&mut wall),
        Err(Error::Unreachable(_))
    ));
}

#[test]
#[cfg(all(unix, feature = "serial"))]
fn a_ka3005p_has_no_line_ends_five_characters_and_a_raw_status() {
    use std::io::Read;

    use serialport::SerialPort;
    let (mut near, far) = serialport::TTYPort::pair().unwrap();
    let (address, heard) =
        (Address::Serial { port: far.name().unwrap(), baud: 9600 }, Heard::default());
    let log = Arc::clone(&heard);
    thread::spawn(move || {
        let mut buffer = [0; 64];
        loop {
            let Ok(length @ 1..) = near.read(&mut buffer) else { continue };
            let message = String::from_utf8_lossy(&buffer[..length]).into_owned();
            let answer: &[u8] = match message.as_str() {
                "*IDN?" => b"TENMA 72-2540 V2.1\0",
                // Bit 0 is constant voltage, and bit 6 the output. The others make a line feed of the rest.
                "STATUS?" if is_on(&messages(&log), "OUT1", "OUT0") => &[0b0100_1011],
                "STATUS?" => b"\n",
                "VOUT1?" => b"05.00",
                "IOUT1?" => b"0.1237",
                _ => b"",
            };
            log.lock().unwrap().push((Instant::now(), message));
            near.write_all(answer).unwrap();
        }
    });
    let (mut supply, mut wall) = connect("korad-ka3005p", &[], &address);
    assert_eq!(supply.identify(&mut wall).as_deref(), Ok("TENMA 72-2540 V2.1"));
    supply.switch_on(1, 5.0, 0.5, &mut wall).unwrap();
    assert!(wall.now() > Duration::from_millis(3 * 530 + 80));
    assert_eq!(
        ["voltage", "current"].map(|it| supply.read(1, it, &mut wall).unwrap().value),
        [5.0, 0.123]
    );
    assert_eq!(supply.is_limiting(1, &mut wall), Ok(Some(false)));
    supply.switch_off(1, &mut wall).unwrap();
    assert_eq!(messages(&heard)[1..4], ["ISET1:0.500", "VSET1:05.00", "OUT1"]);
}

/// Its package imports far more than its simulators need, so they are loaded by their paths.
const INSTRO: &str = "
import importlib.util, sys
root = importlib.util.find_spec('instro').submodule_search_locations[0]
def load(kind):
    spec = importlib.util.spec_from_file_location(kind, f'{root}/{kind}/scpi_sim_server.py')
    sys.modules[kind] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[kind])
    return sys.modules[kind]
psu, dmm = load('psu'), load('dmm')
meter = dmm.SimulatedDMM({dmm.FUNCTION_DC_VOLTAGE: 3.3})
for server in psu.SimulatedPSUServer(psu.SimulatedPSU(), '127.0.0.1', 0), dmm.SimulatedDMMServer(meter, '127.0.0.1', 0):
    server.start()
    print(server.port, flush=True)
sys.stdin.read()
";

#[test]
#[ignore = "needs Python with instro"]
fn the_generic_models_work_instros_simulated_supply_and_meter() {
    let mut python = Command::new("python3")
        .args(["-c", INSTRO])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut ports = BufReader::new(python.stdout.take().unwrap())
        .lines()
        .map(|line| loopback(line.unwrap().parse().unwrap()));
    let (mut supply, mut wall) = connect("scpi-supply", &[], &ports.next().unwrap());
    assert!(supply.identify(&mut wall).unwrap().contains("SIMULATED_PSU"));
    supply.switch_on(1, 12.0, 1.0, &mut wall).unwrap();
    // Its load is 1000 Ω, behind 10 Ω of leads, and its readings scatter by 0.5 %.
    for (function, expected) in [("voltage", 12.0), ("current", 12.0 / 1010.0)] {
        assert!(
            (supply.read(1, function, &mut wall).unwrap().value / expected - 1.0).abs() < 0.05,
            "{function}"
        );
    }
    assert!(
        matches!(supply.switch_on(1, 999.0, 1.0, &mut wall), Err(Error::Refused { error, .. }) if error.starts_with("-222"))
    );
    supply.switch_off(1, &mut wall).unwrap();
    assert!(supply.read(1, "voltage", &mut wall).unwrap().value.abs() < 0.1);

    let (mut meter, mut wall) = connect("scpi-meter", &[], &ports.next().unwrap());
    assert!((meter.read(1, "voltage", &mut wall).unwrap().value - 3.3).abs() < 0.15);
    drop(python.stdin.take());
    python.wait().unwrap();
}
