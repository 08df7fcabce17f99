//! The real firmware in Renode, with the rig of the `renode` folder around it.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use twinbench_link::Session;
use twinbench_serial::SerialLink;

use crate::support::{Process, configure, read_rig, repository, tool, wait_until};

pub fn file(name: &str) -> PathBuf {
    repository("tests/tests/hardware/renode").join(name)
}

pub struct Board {
    monitor: Process,
    pub port: String,
    _folder: TempDir,
}

impl Board {
    /// Switches the board on, with its emergency stop closed.
    pub fn boot() -> Self {
        let (renode, folder) = (tool("TWINBENCH_RENODE"), tempfile::tempdir().unwrap());
        let monitor = Process::start(
            Command::new(renode.join("bin/renode"))
                .args(["--disable-gui", "--console", "--plain"])
                .env("CONDA_PREFIX", &renode)
                .env("DOTNET_ROOT", renode.join("lib/dotnet"))
                .env("XDG_CONFIG_HOME", folder.path())
                .env("TMPDIR", folder.path())
                .current_dir(&folder),
        );
        let mut board = Self { monitor, port: String::new(), _folder: folder };
        board.tell(&format!("$elf=\"{}\"", tool("TWINBENCH_FIRMWARE").display()));
        board.tell(&format!("include \"{}\"", file("board.resc").display()));
        board.tell("emulation RunFor \"0.01\"");
        let answer = board.tell("wire Port; start");
        board.port = answer.into_iter().find(|line| line.starts_with("/dev/")).unwrap();
        board
    }

    pub fn connect(&self) -> Session {
        configure(SerialLink::open(&self.port).unwrap(), &read_rig(&file("rig.toml")))
    }

    /// Runs a command of Renode's monitor, and returns what it printed.
    pub fn tell(&mut self, command: &str) -> Vec<String> {
        self.monitor.seen.clear();
        self.monitor.type_line(command);
        // The monitor echoes this once the command has ended.
        self.monitor.type_line("currentTime");
        self.monitor.line_where(|line| line.contains("currentTime"));
        let lines = self.monitor.seen.clone();
        let failed =
            |line: &String| line.contains("error executing") || line.contains("No such command");
        assert!(!lines.iter().any(failed), "{}", lines.join("\n"));
        lines
    }

    pub fn number(&mut self, command: &str) -> u64 {
        let lines = self.tell(command);
        let number =
            lines.iter().find_map(|line| u64::from_str_radix(line.strip_prefix("0x")?, 16).ok());
        number.unwrap_or_else(|| panic!("no number in {lines:?}"))
    }

    /// Lets at least `ms` of the board's time pass.
    pub fn idle(&mut self, ms: u64) {
        let until_us = self.number("rig NowUs") + 1000 * ms;
        wait_until("the board's time has passed", || {
            (self.number("rig NowUs") >= until_us).then_some(())
        });
    }
}
