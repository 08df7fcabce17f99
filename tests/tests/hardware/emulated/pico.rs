//! The Pico's firmware in rp2040js, from the UF2 that `flash` writes, against the real host over USB.

use std::os::fd::{AsRawFd, OwnedFd};

use object::{Object, ObjectSymbol};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use twinbench_link::{LinkError, Session};
use twinbench_protocol::config::{BridgeConfig, CurrentConfig, EncoderConfig, GaugeConfig, Stop};
use twinbench_protocol::{Answer, Command, FaultKind, GaugeError, Home, Set};
use twinbench_serial::SerialLink;
use twinbench_tests::{Desk, assert_within, value};

use crate::support::{
    Process, attend, configure, configure_first, desk, fault, follow_path, last_motion,
    last_reading, read_rig, repository, spin, tool, wait_until,
};

struct Board {
    emulator: Process,
    port: String,
    desk: Desk,
    /// Keeps the line up between two hosts.
    _far_end: OwnedFd,
}

fn file(name: &str) -> std::path::PathBuf {
    repository("tests/tests/hardware/pico").join(name)
}

impl Board {
    fn boot() -> Self {
        let (desk, elf) = (desk(), tool("TWINBENCH_PICO_FIRMWARE"));
        desk.result(&["flash", elf.to_str().unwrap(), "--uf2", "image.uf2"], 0);
        let near = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&near).and_then(|()| unlockpt(&near)).unwrap();
        rustix::fs::fcntl_setfl(&near, OFlags::NONBLOCK).unwrap();
        let port = ptsname(&near, Vec::new()).unwrap().into_string().unwrap();
        let far =
            rustix::fs::open(&port, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty());
        let mut node = std::process::Command::new("node");
        node.args([file("board.mjs"), tool("TWINBENCH_RP2040JS"), desk.path("image.uf2")]);
        let emulator = Process::start(node.arg(near.as_raw_fd().to_string()));
        let mut board = Self { emulator, port, desk, _far_end: far.unwrap() };
        board.ask("now");
        board
    }

    fn connect(&self) -> Session {
        configure(SerialLink::open(&self.port).unwrap(), &read_rig(&file("rig.toml")))
    }

    /// One of the commands of board.mjs.
    fn ask(&mut self, command: &str) -> u64 {
        self.emulator.type_line(command);
        self.emulator.line_where(|line| line.starts_with("= "))[2..].trim().parse().unwrap()
    }

    fn idle(&mut self, ms: u64) {
        let until_us = self.ask("now") + 1000 * ms;
        wait_until("the board's time has passed", || (self.ask("now") >= until_us).then_some(()));
    }
}

#[test]
#[ignore = "needs rp2040js"]
fn identify_motor_finds_the_models_constants_through_pio_and_the_adc() {
    let board = Board::boot();
    let (suite, port) = (file("suite.toml"), format!("serial:{}", board.port));
    let result = board.desk.result(&["run", suite.to_str().unwrap(), "--on", &port, "--yes"], 0);
    assert!(result["simulated"] == false && result["home"] == "pico", "{result}");
    let step = &result["steps"][0];
    println!("R = {} ohm, K = {} N*m/A", value(step, "resistance"), value(step, "torque_constant"));
    assert_within(step, "resistance", 3.4, 0.05);
    assert_within(step, "torque_constant", 0.12, 0.05);
}

#[test]
#[ignore = "needs rp2040js"]
fn the_pwm_is_cut_by_silence_and_by_the_emergency_stop() {
    let mut board = Board::boot();
    let mut session = board.connect();
    assert_eq!((session.identity().home, board.ask("last-driven")), (Home::Pico, 0));
    (0..2).for_each(|axis| _ = session.command(spin(axis, 6.0)).unwrap());
    attend(&mut session, 100);
    let heard_us = session.status().time_us;
    board.idle(150);
    let cut_us = board.ask("last-driven");
    assert!((75_000..90_000).contains(&(cut_us - heard_us)), "{heard_us} {cut_us}");
    assert_eq!(fault(&mut session), Some(FaultKind::HostSilent));

    session.command(Command::ClearFault).unwrap();
    attend(&mut session, 20);
    assert_eq!(board.ask("last-driven"), cut_us);
    session.command(spin(0, -6.0)).unwrap();
    attend(&mut session, 10);
    let opened_us = board.ask("open-stop");
    attend(&mut session, 10);
    assert_eq!(fault(&mut session), Some(FaultKind::EmergencyStop));
    assert!((opened_us - 100..opened_us + 2000).contains(&board.ask("last-driven")));
}

#[test]
#[ignore = "needs rp2040js"]
fn a_panic_and_a_hang_each_stop_the_motor_and_restart_the_board() {
    let elf = std::fs::read(tool("TWINBENCH_PICO_FIRMWARE")).unwrap();
    let elf = object::File::parse(&*elf).unwrap();
    let is_panic = |name: &str| name.contains("panic_fmt") && !name.contains("Thunk");
    let panic = elf.symbols().find(|symbol| is_panic(symbol.name().unwrap())).unwrap();
    let mut board = Board::boot();
    for (mishap, limit_us) in
        [(format!("jump {}", panic.address() & !1), 100), ("hang".into(), 51_000)]
    {
        let mut session = board.connect();
        session.command(spin(1, 6.0)).unwrap();
        attend(&mut session, 20);
        let struck_us = board.ask(&mishap);
        board.idle(120);
        let cut_us = board.ask("last-driven");
        assert!(
            (struck_us - 100..struck_us + limit_us).contains(&cut_us),
            "{mishap}: {struck_us} {cut_us}"
        );
        assert_eq!(session.command(Command::Poll), Err(LinkError::Restarted), "{mishap}");
    }
}

/// Also the benchmark of a tick: `--nocapture` shows its figures.
#[test]
#[ignore = "needs rp2040js"]
fn servos_follow_a_path_and_an_hx711_is_read_within_the_time_that_check_allows_for() {
    let mut board = Board::boot();
    board.ask("counts -1234567");
    let rig = read_rig(&file("rig.toml"));
    for (targets_rad, gauges) in
        [(&[2.0][..], 0), (&[3.0, -4.0], 0), (&[-1.0, 5.0], 1), (&[1.0, 2.0, -3.0, 4.0], 1)]
    {
        let (servos, link) = (targets_rad.len(), SerialLink::open(&board.port).unwrap());
        let mut session = configure_first([servos, gauges], link, &rig);
        // No analog input is left for the currents of the third and the fourth.
        for pwm in [12, 17].into_iter().take(servos.saturating_sub(2)) {
            let mut axis = rig.wiring(Home::Pico).unwrap().axes[0];
            axis.bridge =
                BridgeConfig::PwmIn1In2 { pwm, in1: pwm + 1, in2: pwm + 2, zero_duty: Stop::Brake };
            (axis.encoder, axis.current) =
                (EncoderConfig::Timer { timer: pwm + 3 }, CurrentConfig::Absent);
            session.command(Command::AddAxis(axis)).unwrap();
            attend(&mut session, 3);
        }
        let (axes, recorded) = (Set::from_iter(0..servos), Set::from_iter(0..gauges));
        session.command(Command::Record { axes, gauges: recorded }).unwrap();
        board.ask("busiest");
        follow_path(&mut session, targets_rad);
        attend(&mut session, 700);
        assert_eq!(fault(&mut session), None);
        let busiest_us = board.ask("busiest");
        let Ok(Answer::Health(health)) = session.command(Command::Health) else {
            panic!("no figures")
        };
        let longest_us = health.longest_tick_us;
        println!(
            "{servos} servos, {gauges} gauges: the longest tick took {longest_us} µs, the busiest millisecond {busiest_us}"
        );
        let cost = Home::Pico.board().computing.as_ref().unwrap();
        let gauge_us = cost.gauge_us + rig.wiring(Home::Pico).unwrap().gauges[0].describe().poll_us;
        let allowed_us = cost.base_us + cost.axis_us * servos as f64 + gauge_us * gauges as f64;
        assert!(f64::from(longest_us) < allowed_us && busiest_us < 1000);

        let samples = Vec::from_iter(session.samples());
        assert_eq!(session.counts().lost_samples, 0);
        for (axis, target_rad) in last_motion(&samples).axes.iter().zip(targets_rad) {
            let angle_rad = axis.counts as f32 * std::f32::consts::TAU / 2000.0;
            assert!((angle_rad - target_rad).abs() < 0.05, "{angle_rad} for {target_rad}");
        }
        assert!((last_motion(&samples).supply_v - 12.0).abs() < 0.02);
        assert_eq!(last_reading(&samples, 0), (gauges > 0).then_some(Ok(-1_234_567)));
    }
}

#[test]
#[ignore = "needs rp2040js"]
fn converters_on_i2c_and_spi_are_read_and_their_loss_is_named() {
    let mut board = Board::boot();
    board.ask("counts -765432");
    let mut session = board.connect();
    for chip in [
        GaugeConfig::Nau7802 { bus: 1, gain: 128, rate_sps: 80 },
        GaugeConfig::Ads1220 { select: 12, ready: 13, gain: 128, rate_sps: 90 },
    ] {
        session.command(Command::AddGauge(chip)).unwrap();
    }
    session.command(Command::Record { axes: Set::EMPTY, gauges: Set(0b110) }).unwrap();
    for (command, expected) in
        [("now", Ok(-765_432)), ("unplug-converters", Err(GaugeError::NotResponding))]
    {
        board.ask(command);
        attend(&mut session, 300);
        let samples = Vec::from_iter(session.samples());
        assert_eq!([1, 2].map(|gauge| last_reading(&samples, gauge)), [Some(expected); 2]);
    }
}
