//! The program as it is built for a Pi: under qemu-user, and on QEMU's Pi 3.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Process, desk, repository, tool};

#[test]
#[ignore = "needs qemu-user and the AArch64 build"]
fn a_twin_run_gives_the_same_figures_as_on_this_computer() {
    for (rig, step) in
        [("motor-stand", "joint1"), ("gauge-stand", "link1"), ("parallelogram-arm", "circle")]
    {
        let desk = desk().with_rig(rig);
        let arguments = ["run", "suite.toml", "--only", step, "--seed", "7"];
        let here = desk.result(&arguments, 0);

        let mut emulator = Process::start(
            Command::new("qemu-aarch64")
                .arg("-L")
                .args([tool("TWINBENCH_AARCH64_LIBRARIES"), tool("TWINBENCH_AARCH64")])
                .args(arguments)
                .args(["--json", "--out", "emulated"])
                .current_dir(desk.path("")),
        );
        assert!(emulator.finish().success());
        let there: Value = serde_json::from_str(&emulator.seen.join("\n")).unwrap();

        let figures = |result: &Value| -> Vec<Value> {
            let steps = result["steps"].as_array().unwrap();
            steps.iter().flat_map(|step| step["measurements"].as_array().unwrap().clone()).collect()
        };
        assert!(figures(&here).len() > 2);
        assert_eq!(figures(&there), figures(&here), "{rig}");
        assert_eq!(there["rig_time_s"], here["rig_time_s"], "{rig}");
    }
}

/// Packs the program, `pi/init` and the rigs into a copy of the root file system.
fn pack_initrd(folder: &Path) {
    let root = folder.join("root");
    let copied =
        Command::new("cp").arg("-a").arg(tool("TWINBENCH_PI").join("root")).arg(&root).status();
    assert!(copied.unwrap().success());
    for name in ["init", "rig.toml", "suite.toml"] {
        fs::copy(repository("tests/tests/hardware/pi").join(name), root.join(name)).unwrap();
    }
    fs::copy(repository("fixtures/gauge-stand/rig.toml"), root.join("gauges.toml")).unwrap();
    fs::copy(tool("TWINBENCH_AARCH64"), root.join("bin/twinbench")).unwrap();
    let pack = "find . | cpio --quiet --create --format=newc >../initrd";
    assert!(Command::new("sh").args(["-c", pack]).current_dir(root).status().unwrap().success());
}

/// Boots the Pi, and returns its kernel's log once `pi/init` has ended.
fn boot_pi() -> Vec<String> {
    let (pi, folder) = (tool("TWINBENCH_PI"), tempfile::tempdir().unwrap());
    pack_initrd(folder.path());
    let mut emulator = Process::start(
        Command::new("qemu-system-aarch64")
            .args([
                "-M", "raspi3b", "-display", "none", "-monitor", "none", "-serial", "stdio",
                "-nic", "none",
            ])
            // Its clock counts instructions, so a busy computer cannot make it miss a deadline.
            .args(["-icount", "shift=1,sleep=off"])
            .args([
                "-append",
                "earlycon=pl011,0x3f201000 keep_bootcon iomem=relaxed printk.devkmsg=on",
            ])
            .args(["-kernel".into(), pi.join("kernel"), "-dtb".into(), pi.join("board.dtb")])
            .args(["-initrd".into(), folder.path().join("initrd")]),
    );
    let last =
        emulator.line_where(|line| line.ends_with("] the end") || line.contains("Kernel panic"));
    assert!(last.ends_with("the end"), "{}", emulator.seen.join("\n"));
    std::mem::take(&mut emulator.seen)
}

#[test]
#[ignore = "needs QEMU, a kernel and the AArch64 build"]
fn on_a_pi_the_pins_are_left_safe_and_what_is_absent_is_named() {
    let log = boot_pi();
    let check = |scene: &str, outputs: &[u8], phrases: &[&str]| {
        let lines = log.iter().filter_map(|line| line.split_once(&format!("] {scene}| ")));
        let said = lines.map(|(_, line)| line).collect::<Vec<_>>().join(" ");
        println!("{scene}: {said}\n");
        for phrase in phrases.iter().chain(&["status 3"]) {
            assert!(said.contains(phrase), "{scene} lacks `{phrase}`");
        }
        for pin in outputs {
            // Function 1 is an output.
            assert!(
                said.contains(&format!("before: GPIO{pin} function 1 level 1")),
                "{scene}, GPIO{pin}"
            );
            assert!(
                said.contains(&format!("after: GPIO{pin} function 1 level 0")),
                "{scene}, GPIO{pin}"
            );
        }
    };
    check(
        "gauges",
        &[16, 17, 23, 25],
        &["ADS1115 on I2C bus 1 at address 0x48", "at the 99th percentile"],
    );
    check("no-pwm", &[12, 21, 26], &["hardware PWM is not enabled; put `dtoverlay=pwm-2chan"]);
    let phrases = [
        "INA226 on I2C bus 1 at address 0x40",
        "still running from an earlier program",
        "stale duty 0",
    ];
    check("motor", &[12, 20, 21, 26], &phrases);
}
