//! The firmware's ELF in Renode, against the real host.

use object::{Object, ObjectSection, ObjectSymbol};
use twinbench_link::LinkError;
use twinbench_protocol::config::GaugeConfig;
use twinbench_protocol::{Answer, Command, FaultKind, GaugeError, Home, Refusal, Set};
use twinbench_tests::{assert_within, value};

use super::renode::{self, Board};
use crate::support::{
    attend, desk, fault, follow_path, last_motion, last_reading, spin, tool, wait_until,
};

const ALL_AXES: Set = Set(0b1111);

/// Asks the emulator while it is paused, so that the host is not silent meanwhile.
fn driven_motors(board: &mut Board) -> u64 {
    board.number("pause; rig DrivenMotors; start")
}

fn elf() -> Vec<u8> {
    std::fs::read(tool("TWINBENCH_FIRMWARE")).unwrap()
}

#[test]
#[ignore = "needs Renode"]
fn identify_motor_finds_the_models_resistance_and_torque_constant() {
    let (resistance_ohm, torque_constant) = (2.7, 0.093);
    let mut board = Board::boot();
    board
        .tell(&format!("rig ResistanceOhm {resistance_ohm}; rig TorqueConstant {torque_constant}"));
    let (suite, port) = (renode::file("suite.toml"), format!("serial:{}", board.port));
    let result = desk().result(&["run", suite.to_str().unwrap(), "--on", &port, "--yes"], 0);
    assert_eq!(result["simulated"], false);
    let step = &result["steps"][0];
    println!("R = {} ohm, K = {} N*m/A", value(step, "resistance"), value(step, "torque_constant"));
    assert_within(step, "resistance", resistance_ohm, 0.05);
    assert_within(step, "torque_constant", torque_constant, 0.05);
    assert_eq!(driven_motors(&mut board), 0);
}

#[test]
#[ignore = "needs Renode"]
fn the_pwm_is_cut_by_silence_and_by_the_emergency_stop_and_stays_cut() {
    let mut board = Board::boot();
    let mut session = board.connect();
    assert_eq!((session.identity().home, session.identity().simulated), (Home::Nucleo, false));
    let clock = session.command(Command::FallbackClock);
    assert_eq!(clock, Ok(Answer::FallbackClock { tolerance: None }));
    assert_eq!(board.number("rig LastDrivenUs"), 0, "a motor was driven before any command");

    (0..4).for_each(|axis| _ = session.command(spin(axis, 6.0)).unwrap());
    attend(&mut session, 150);
    assert_eq!(session.status().driving, ALL_AXES);
    let heard_us = session.status().time_us;
    board.idle(200);
    // The rig's clock started with the firmware's, to within a step.
    let cut_us = board.number("rig LastDrivenUs");
    println!("the PWM was cut {} µs after the host's last reply", cut_us - heard_us);
    assert!((75_000..100_000).contains(&(cut_us - heard_us)), "{heard_us} {cut_us}");

    assert_eq!(fault(&mut session), Some(FaultKind::HostSilent));
    assert_eq!(session.command(spin(0, 6.0)), Err(LinkError::Refused(Refusal::Faulted)));
    session.command(Command::ClearFault).unwrap();
    attend(&mut session, 50);
    assert_eq!(board.number("rig LastDrivenUs"), cut_us);

    session.command(spin(0, 6.0)).unwrap();
    attend(&mut session, 10);
    let opened_us = board.number("pause; rig NowUs; gpioA OnGPIO 10 true; start");
    attend(&mut session, 20);
    assert_eq!(fault(&mut session), Some(FaultKind::EmergencyStop));
    assert!((opened_us..opened_us + 2000).contains(&board.number("rig LastDrivenUs")));
}

#[test]
#[ignore = "needs Renode"]
fn a_panic_a_hard_fault_and_a_hang_each_cut_the_pwm_and_restart_the_board() {
    let elf = elf();
    let elf = object::File::parse(&*elf).unwrap();
    let panic = elf.symbols().find(|symbol| symbol.name().unwrap().contains("panic_fmt")).unwrap();
    // In unused RAM: `cpsie i`, then either `udf` or a branch to itself.
    let run = |at: u32, code: u16| {
        format!("sysbus WriteDoubleWord {at:#x} {code:#x}B662; cpu PC {at:#x}")
    };
    let mut board = Board::boot();
    for (mishap, limit_us) in [
        (format!("cpu PC {:#x}", panic.address() & !1), 1000),
        (run(0x2000_8000, 0xDE00), 1000),
        (run(0x2000_9000, 0xE7FE), 60_000),
    ] {
        let mut session = board.connect();
        session.command(spin(3, -6.0)).unwrap();
        attend(&mut session, 20);
        assert_eq!(driven_motors(&mut board), 1);
        // The core sleeps between ticks, and takes the jump when the next one wakes it.
        let struck_us = board.number(&format!("pause; rig NowUs; {mishap}; start")) + 1000;
        board.idle(150);
        let cut_us = board.number("rig LastDrivenUs");
        println!("{mishap}: cut after {} µs", cut_us.saturating_sub(struck_us));
        assert!(cut_us <= struck_us + limit_us, "{mishap}: {struck_us} {cut_us}");
        assert_eq!(session.command(Command::Poll), Err(LinkError::Restarted), "{mishap}");
    }
}

/// Also the benchmark of a tick: `--nocapture` shows its figures.
#[test]
#[ignore = "needs Renode"]
fn four_axes_follow_a_path_and_an_hx711_is_read_within_the_ticks_budget() {
    let targets_rad = [1.0_f32, -2.0, 3.0, -4.0];
    let mut board = Board::boot();
    board.tell("gpioC.hx711 Counts -1234567");
    let mut session = board.connect();
    session.command(Command::Record { axes: ALL_AXES, gauges: Set(1) }).unwrap();
    board.tell("pause; rig BusiestMillisecond 0; rig Instructions 0; rig Milliseconds 0; start");

    follow_path(&mut session, &targets_rad);
    attend(&mut session, 800);
    assert_eq!(fault(&mut session), None);
    session.command(Command::Stop).unwrap();
    let Ok(Answer::Health(health)) = session.command(Command::Health) else { panic!("no figures") };
    let [busiest, instructions, ms] = ["BusiestMillisecond", "Instructions", "Milliseconds"]
        .map(|figure| board.number(&format!("pause; rig {figure}")));
    board.tell("start");

    let samples: Vec<_> = session.samples().collect();
    assert_eq!(session.counts().lost_samples, 0);
    for (axis, target_rad) in last_motion(&samples).axes.iter().zip(targets_rad) {
        let angle_rad = axis.counts as f32 * std::f32::consts::TAU / 4000.0;
        assert!((angle_rad - target_rad).abs() < 0.02, "{angle_rad} for {target_rad}");
    }
    // The model's reference is 1.5 % low, and its ripple is 0.2 V at either turning point.
    assert!((last_motion(&samples).supply_v - 23.4).abs() < 0.05);
    assert_eq!(last_reading(&samples, 0), Some(Ok(-1_234_567)));

    println!("instructions in a millisecond: {} on average, {busiest} at most", instructions / ms);
    println!("the busiest takes {:.0} µs at one cycle each", busiest as f64 / 168.0);
    println!("the longest tick, by the firmware's own clock, took {} µs", health.longest_tick_us);
    report_memory(&mut board);
    assert!(health.longest_tick_us < 250);
}

#[test]
#[ignore = "needs Renode"]
fn an_ads1115_is_read_and_its_loss_is_named() {
    let mut board = Board::boot();
    // Renode finishes an I2C write only at the end of a quantum. This is about one byte's time.
    board.tell("pause; emulation SetGlobalQuantum \"0.000025\"; i2c1.ads1115 Counts -12345; start");
    let mut session = board.connect();
    let chip = GaugeConfig::Ads1115 { bus: 1, address: 0x48, mux: 0, pga: 2, rate: 4 };
    session.command(Command::AddGauge(chip)).unwrap();
    session.command(Command::Record { axes: Set::EMPTY, gauges: Set(0b10) }).unwrap();
    let mut next_reading = || {
        attend(&mut session, 20);
        last_reading(&session.samples().collect::<Vec<_>>(), 1)
    };
    assert_eq!(wait_until("there is a reading", &mut next_reading), Ok(-12_345));
    board.tell("pause; i2c1 Unregister i2c1.ads1115; start");
    let error = wait_until("the converter is missed", || next_reading()?.err());
    assert_eq!(error, GaugeError::NotResponding);
}

fn report_memory(board: &mut Board) {
    const RAM_END: u64 = 0x2002_0000;
    let elf = elf();
    let elf = object::File::parse(&*elf).unwrap();
    let bytes =
        |names: &[&str]| names.iter().map(|name| elf.section_by_name(name).unwrap().size()).sum();
    let flash: u64 = bytes(&[".vector_table", ".text", ".rodata", ".data"]);
    let statics: u64 = bytes(&[".data", ".bss", ".uninit"]);
    // Renode's RAM starts as zeros, so the lowest other byte marks the deepest stack.
    let free = RAM_END - 0x2000_0000 - statics;
    let dump = board.tell(&format!("sysbus ReadBytes {:#x} {free}", RAM_END - free)).join(" ");
    let (_, list) = dump.split_once('[').unwrap();
    let untouched = list.split(',').take_while(|byte| byte.trim() == "0x00").count() as u64;
    println!("flash {flash} bytes, static RAM {statics}, deepest stack {}", free - untouched);
    assert!(untouched > free / 2, "the stack has taken over half of the free RAM");
}

#[test]
#[ignore = "needs Renode"]
fn a_named_output_falls_with_the_hosts_silence_and_named_inputs_are_read() {
    // PB0 and PB1. Port B's output register is at 0x40020414.
    let (output, input) = (16, 17);
    let is_high =
        |board: &mut Board| board.number("pause; sysbus ReadDoubleWord 0x40020414; start") & 1 == 1;
    let mut board = Board::boot();
    let mut session = board.connect();
    session.command(Command::AddOutput { pin: output }).unwrap();
    session.command(Command::AddInput { pin: input, pulls_up: false }).unwrap();
    for high in [true, false] {
        board.tell(&format!("pause; gpioB OnGPIO 1 {high}; start"));
        assert_eq!(
            session.command(Command::ReadInput { input: 0 }),
            Ok(Answer::Input { high: Some(high) })
        );
    }
    assert!(!is_high(&mut board));
    session.command(Command::SetOutput { output: 0, high: true }).unwrap();
    assert!(is_high(&mut board));
    board.idle(150);
    assert_eq!((is_high(&mut board), fault(&mut session)), (false, Some(FaultKind::HostSilent)));
}
