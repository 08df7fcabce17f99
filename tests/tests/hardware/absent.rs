//! With no hardware, each command exits 3 and says what to do.

use crate::support::desk;

#[track_caller]
fn assert_cannot(arguments: &[&str], words: &str) {
    let outcome = desk().with_rig("motor-stand").run(arguments);
    assert_eq!(outcome.status, 3, "{outcome:?}");
    assert!(outcome.stdout.contains(words) || outcome.stderr.contains(words), "{outcome:?}");
}

#[test]
fn no_port() {
    let words = "there is no serial port ./ttyACM0; plug the board in";
    assert_cannot(&["run", "suite.toml", "--on", "serial:./ttyACM0", "--yes"], words);
    assert_cannot(&["doctor", "rig.toml", "--on", "serial:./ttyACM0", "--yes"], words);
}

// Never on a computer that could be a Pi, where it would start the motors.
#[test]
#[cfg(not(all(target_os = "linux", any(target_arch = "arm", target_arch = "aarch64"))))]
fn no_pi() {
    let words = "not a Raspberry Pi; run twinbench on the Pi itself";
    assert_cannot(&["run", "suite.toml", "--on", "pi", "--yes"], words);
    assert_cannot(&["doctor", "rig.toml", "--on", "pi", "--yes"], words);
}

// The name keeps it from any probe that is plugged in.
#[test]
#[cfg(feature = "flash")]
fn no_probe() {
    let desk = desk();
    let none = desk.result(&["flash", "--list"], 0)["probes"].as_array().unwrap().is_empty();
    let words =
        if none { "no debug probe was found; plug the Nucleo" } else { "no probe is called" };
    assert_cannot(&["flash", "--probe", "no such probe"], words);
    if none {
        assert_cannot(&["flash"], words);
    }
}
