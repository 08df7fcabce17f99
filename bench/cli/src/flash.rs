//! `flash`.

#[cfg(feature = "flash")]
mod work;

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::failure::Outcome;

#[derive(Clone, Copy, ValueEnum)]
enum Board {
    Nucleo,
    Pico,
}

#[derive(Args)]
pub struct Flash {
    /// The firmware's ELF file [default: the one installed with the program, or built in this checkout]
    elf: Option<PathBuf>,
    /// Whose firmware that default is [default: nucleo, or with --uf2 pico]
    #[arg(long, conflicts_with = "elf", ignore_case = true)]
    board: Option<Board>,
    /// Use no probe, and write a Pico's UF2: as this file, or onto the drive that BOOTSEL makes of it
    #[arg(long, value_name = "FILE|DRIVE", conflicts_with_all = ["probe", "port", "dry_run"])]
    uf2: Option<PathBuf>,
    /// List the probes and the serial ports, and write nothing
    #[arg(long, conflicts_with_all = ["elf", "board", "uf2", "probe", "port", "dry_run"])]
    list: bool,
    /// A part of the probe's name or serial number [default: the only probe]
    #[arg(long, value_name = "TEXT")]
    probe: Option<String>,
    /// The board's serial port, to confirm its version [default: the probe's own]
    #[arg(long)]
    port: Option<String>,
    /// Connect and plan the write, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(from_global)]
    json: bool,
}

impl Flash {
    pub fn run(self) -> Outcome {
        #[cfg(feature = "flash")]
        return match &self.uf2 {
            _ if self.list => work::list(self.json),
            Some(place) => work::write_uf2(&self, place),
            None => work::write(&self),
        };
        #[cfg(not(feature = "flash"))]
        Err(crate::failure::Failure::bench(
            "this twinbench was built without the `flash` feature; build it again with its default features",
        ))
    }
}
