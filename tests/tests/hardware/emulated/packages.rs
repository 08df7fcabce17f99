//! The packages that `packaging/build` has made.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{desk, tool};

fn package(ending: &str) -> PathBuf {
    let mut all =
        std::fs::read_dir(tool("TWINBENCH_PACKAGES")).unwrap().map(|it| it.unwrap().path());
    all.find(|path| path.to_str().unwrap().ends_with(ending)).expect(ending)
}

#[track_caller]
fn output(folder: &Path, command: &mut Command) -> String {
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Removes the package again, also after a failure.
struct Installed;

impl Drop for Installed {
    fn drop(&mut self) {
        let _ = Command::new("dpkg").args(["--purge", "twinbench"]).output();
    }
}

#[test]
#[ignore = "needs the packages, and installs one as root"]
fn the_deb_installs_runs_the_demo_and_finds_its_firmware() {
    let (desk, _installed) = (desk(), Installed);
    let empty = desk.path(".");
    output(&empty, Command::new("dpkg").arg("--install").arg(package("_amd64.deb")));
    let installed =
        |words: &str| output(&empty, Command::new("/usr/bin/twinbench").args(words.split(' ')));
    assert!(installed("demo").contains("PASS (simulated)"));
    installed("flash --uf2 own.uf2");
    assert_eq!(
        std::fs::read(desk.path("own.uf2")).unwrap(),
        std::fs::read(package("pico.uf2")).unwrap()
    );

    let files = output(&empty, Command::new("dpkg").args(["--listfiles", "twinbench"]));
    for part in [
        "nucleo.elf",
        "completions/twinbench",
        "_twinbench",
        "twinbench.fish",
        "man1/twinbench.1.gz",
        "rules.d/70-twinbench.rules",
        "limits.d/twinbench.conf",
        "twinbench-station.service",
    ] {
        assert!(files.lines().any(|file| file.ends_with(part)), "{part} is not in {files}");
    }
    assert!(
        !Path::new("/etc/systemd/system/multi-user.target.wants/twinbench-station.service")
            .exists()
    );
}

#[test]
#[ignore = "needs the packages, and qemu-user"]
fn the_program_in_the_pis_deb_runs_a_suite() {
    let desk = desk().with_rig("gauge-stand");
    let here = desk.path(".");
    output(&here, Command::new("dpkg-deb").arg("--extract").arg(package("_arm64.deb")).arg("root"));
    let mut qemu = Command::new("qemu-aarch64");
    qemu.arg("-L").arg(tool("TWINBENCH_AARCH64_LIBRARIES"));
    qemu.args(["root/usr/bin/twinbench", "run", "suite.toml", "--only", "link1"]);
    assert!(output(&here, &mut qemu).contains("PASS (simulated)"));
}

#[test]
#[ignore = "needs the packages, and Wine"]
fn the_windows_zip_holds_a_program_that_starts_and_the_firmware() {
    let desk = desk();
    let here = desk.path(".");
    output(&here, Command::new("unzip").arg(package("windows.zip")));
    let version = output(&here, Command::new("wine").args(["twinbench.exe", "--version"]));
    assert_eq!(version.trim(), concat!("twinbench ", env!("CARGO_PKG_VERSION")));
    assert!(
        ["nucleo.elf", "pico.elf", "pico.uf2"]
            .iter()
            .all(|it| here.join("firmware").join(it).is_file())
    );
}
