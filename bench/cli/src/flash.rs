//! `flash`.

#[cfg(feature = "flash")]
mod work;

use std::path::PathBuf;

use clap::Args;

use crate::failure::Outcome;

const BUILT_FIRMWARE: &str =
    "bench/firmware/target/thumbv7em-none-eabihf/release/twinbench-firmware";

#[derive(Args)]
pub struct Flash {
    /// The firmware's ELF file
    #[arg(default_value = BUILT_FIRMWARE)]
    elf: PathBuf,
    /// List the probes and the serial ports, and write nothing
    #[arg(long, conflicts_with_all = ["elf", "probe", "port", "dry_run"])]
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
        return if self.list { work::list(self.json) } else { work::write(&self) };
        #[cfg(not(feature = "flash"))]
        Err(crate::failure::Failure::bench(
            "this twinbench was built without the `flash` feature; build it again with its default features",
        ))
    }
}
