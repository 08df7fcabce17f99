//! Writes, verifies and resets.

use std::fmt;
use std::io::Cursor;

use probe_rs::flashing::{
    DownloadOptions, ElfLoader, ElfOptions, FlashLoader, FlashProgress, ProgressEvent,
    ProgressOperation,
};
use probe_rs::{MemoryInterface, Permissions, Session};
use twinbench_protocol::board::pico;
use twinbench_protocol::{Home, nucleo};

use crate::{Firmware, FlashError, causes};

/// What tells a board's chip from others, and what to say of it.
struct Chip {
    /// As probe-rs names it.
    target: &'static str,
    name: &'static str,
    board: &'static str,
    id_register: u64,
    id_mask: u32,
    id: u32,
    connection: &'static str,
    restart: &'static str,
}

const NUCLEO: Chip = Chip {
    target: nucleo::CHIP,
    name: "STM32F446",
    board: "NUCLEO-F446RE",
    id_register: 0xE004_2000,
    id_mask: 0xFFF,
    id: 0x421,
    connection: "both jumpers on CN2",
    restart: "press its black button",
};

const PICO: Chip = Chip {
    target: pico::CHIP,
    name: "RP2040",
    board: "Raspberry Pi Pico",
    id_register: 0x4000_0000,
    id_mask: 0x0FFF_FFFF,
    id: 0x2927,
    connection: "the three wires to its DEBUG pads",
    restart: "plug it in again",
};

/// A part of the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is as it says")]
pub enum Stage {
    Erasing,
    Writing,
    Verifying,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Erasing => "erasing",
            Self::Writing => "writing",
            Self::Verifying => "verifying",
        })
    }
}

/// How far a stage has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Which.
    pub stage: Stage,
    /// So far.
    pub done_bytes: u64,
    /// In all.
    pub total_bytes: u64,
}

/// A chip that a probe is connected to.
pub struct Board(Session, &'static Chip);

impl Board {
    /// Connects to a Nucleo through a probe that is already open.
    pub fn attach(probe: probe_rs::probe::Probe) -> Result<Self, FlashError> {
        Self::attach_to(Home::Nucleo, probe, false)
    }

    pub(crate) fn attach_to(
        home: Home,
        probe: probe_rs::probe::Probe,
        under_reset: bool,
    ) -> Result<Self, FlashError> {
        let chip = if home == Home::Pico { &PICO } else { &NUCLEO };
        let session = match under_reset {
            true => probe.attach_under_reset(chip.target, Permissions::new()),
            false => probe.attach(chip.target, Permissions::new()),
        };
        session.map(|session| Self(session, chip)).map_err(|error| chip.unreachable(error))
    }

    /// Plans the write and touches nothing. Returns how many bytes it would take.
    pub fn dry_run(&mut self, firmware: &Firmware) -> Result<usize, FlashError> {
        let loader = self.load(firmware)?;
        let mut options = DownloadOptions::new();
        options.dry_run = true;
        loader.commit(&mut self.0, options).map_err(|error| self.1.does_not_fit(error))?;
        Ok(loader.data().map(|(_, bytes)| bytes.len()).sum())
    }

    /// Writes the firmware, reads it back, and starts it.
    pub fn write(
        &mut self,
        firmware: &Firmware,
        mut report: impl FnMut(Progress),
    ) -> Result<(), FlashError> {
        self.dry_run(firmware)?;
        let Chip { name, board, restart, .. } = self.1;
        let id = self.0.core(0).and_then(|mut core| core.read_word_32(self.1.id_register));
        let id = id.map_err(|error| self.1.unreachable(error))? & self.1.id_mask;
        if id != self.1.id {
            return Err(FlashError::Unreachable(format!(
                "the chip behind the probe is not an {name} (its device ID is {id:#05x}), \
                 so nothing was written; connect a {board}"
            )));
        }

        let mut tally = Tally::new();
        let mut options = DownloadOptions::new();
        options.verify = true;
        options.progress =
            FlashProgress::new(|event| tally.note(&event).into_iter().for_each(&mut report));
        self.load(firmware)?.commit(&mut self.0, options).map_err(|error| {
            FlashError::Failed(format!(
                "the firmware was not written in full ({}); keep the motors' power off, \
                 check the USB cable and flash again",
                causes(&error)
            ))
        })?;
        self.0.core(0).and_then(|mut core| core.reset()).map_err(|error| {
            FlashError::Unreachable(format!(
                "the firmware was written, but the board did not restart ({}); {restart}",
                causes(&error)
            ))
        })
    }

    fn load(&mut self, firmware: &Firmware) -> Result<FlashLoader, FlashError> {
        let mut loader = self.0.target().flash_loader();
        let format = ElfLoader(ElfOptions::default());
        loader
            .load_image(&mut self.0, &mut Cursor::new(&firmware.elf), format, None)
            .map_err(|error| self.1.does_not_fit(error))?;
        Ok(loader)
    }
}

impl Chip {
    fn unreachable(&self, error: probe_rs::Error) -> FlashError {
        FlashError::Unreachable(format!(
            "the probe cannot reach the chip ({}); check the board's power and {}",
            causes(&error),
            self.connection
        ))
    }

    fn does_not_fit(&self, error: impl std::error::Error) -> FlashError {
        FlashError::BadFirmware(format!(
            "the firmware does not fit an {} ({}); build it again with its own memory.x",
            self.target,
            causes(&error)
        ))
    }
}

/// Adds up `probe-rs`'s steps.
struct Tally([(ProgressOperation, Progress); 3]);

impl Tally {
    fn new() -> Self {
        let stages = [
            (ProgressOperation::Erase, Stage::Erasing),
            (ProgressOperation::Program, Stage::Writing),
            (ProgressOperation::Verify, Stage::Verifying),
        ];
        Self(stages.map(|(operation, stage)| {
            (operation, Progress { stage, done_bytes: 0, total_bytes: 0 })
        }))
    }

    fn of(&mut self, wanted: &ProgressOperation) -> Option<&mut Progress> {
        use std::mem::discriminant;
        let found =
            self.0.iter_mut().find(|(known, _)| discriminant(known) == discriminant(wanted));
        found.map(|(_, progress)| progress)
    }

    fn note(&mut self, event: &ProgressEvent) -> Option<Progress> {
        match event {
            ProgressEvent::AddProgressBar { operation, total } => {
                self.of(operation)?.total_bytes += total.unwrap_or(0);
                None
            }
            ProgressEvent::Progress { operation, size, .. } => {
                let progress = self.of(operation)?;
                progress.done_bytes += size;
                progress.total_bytes = progress.total_bytes.max(progress.done_bytes);
                Some(*progress)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_add_up_within_their_own_stage() {
        use ProgressOperation::{Erase, Fill, Program};
        let bar =
            |operation, total| ProgressEvent::AddProgressBar { operation, total: Some(total) };
        let step =
            |operation, size| ProgressEvent::Progress { operation, size, time: Default::default() };
        let events = [
            bar(Erase, 64),
            bar(Program, 40),
            step(Fill, 1),
            step(Erase, 64),
            step(Program, 16),
            step(Program, 16),
        ];
        let mut tally = Tally::new();
        let seen = events.iter().filter_map(|event| tally.note(event));
        let seen: Vec<_> =
            seen.map(|step| (step.stage, step.done_bytes, step.total_bytes)).collect();
        assert_eq!(
            seen,
            [(Stage::Erasing, 64, 64), (Stage::Writing, 16, 40), (Stage::Writing, 32, 40)]
        );
    }
}
