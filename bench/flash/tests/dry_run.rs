//! The real firmware on `probe-rs`'s fake probe.

use std::path::{Path, PathBuf};

use probe_rs::integration::FakeProbe;
use twinbench_flash::{Board, Firmware, FlashError};

#[test]
fn other_files_are_refused() {
    let this_program = std::env::current_exe().unwrap();
    for (path, words) in [
        (Path::new("no-such-file"), "cannot be read"),
        (Path::new("src"), "not a file"),
        (Path::new("Cargo.toml"), "not an ELF file for a Cortex-M"),
        (&this_program, "not an ELF file for a Cortex-M"),
    ] {
        let error = Firmware::read(path).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("cargo build"), "{error}");
    }
}

/// `.ci/run` tells these from the other ignored tests by this name.
mod emulated {
    use super::*;

    fn elf() -> PathBuf {
        std::env::var_os("TWINBENCH_FIRMWARE").expect("TWINBENCH_FIRMWARE names the ELF").into()
    }

    fn fake_board() -> Board {
        Board::attach(FakeProbe::with_mocked_core().into_probe()).unwrap()
    }

    #[test]
    #[ignore = "needs the firmware's ELF"]
    fn the_firmware_completes_a_dry_run_and_is_of_this_version() {
        let firmware = Firmware::read(&elf()).unwrap();
        assert_eq!(
            firmware.version().map(|part| part.to_string()).join("."),
            env!("CARGO_PKG_VERSION")
        );
        let bytes = fake_board().dry_run(&firmware).unwrap();
        assert!((16 << 10..512 << 10).contains(&bytes), "{bytes}");
    }

    #[test]
    #[ignore = "needs the firmware's ELF"]
    fn firmware_linked_for_another_address_is_refused() {
        let mut bytes = std::fs::read(elf()).unwrap();
        let field = |at: usize| usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        let (table, entry_bytes, entries) = (field(0x1C), field(0x2A), field(0x2C));
        for entry in 0..entries {
            // The top byte of the segment's physical address.
            bytes[table + entry * entry_bytes + 15] = 0x70;
        }
        let moved = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&moved, bytes).unwrap();
        let error = fake_board().dry_run(&Firmware::read(moved.path()).unwrap()).unwrap_err();
        assert!(
            matches!(&error, FlashError::BadFirmware(text) if text.contains("does not fit")),
            "{error}"
        );
    }

    #[test]
    #[ignore = "needs the firmware's ELF"]
    fn nothing_is_written_to_a_chip_that_is_not_an_f446() {
        let firmware = Firmware::read(&elf()).unwrap();
        let error = fake_board().write(&firmware, |_| panic!("writing began")).unwrap_err();
        assert!(error.to_string().contains("not an STM32F446"), "{error}");
    }
}
