//! The firmware's ELF file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use object::read::elf::{ElfFile32, ProgramHeader};
use object::{Architecture, LittleEndian, Object, ObjectSection, ObjectSymbol};

use twinbench_protocol::Home;

use crate::{FlashError, uf2};

/// Many times the chip's flash, to leave room for debugging information.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The firmware's version, as text.
const VERSION_SYMBOL: &str = "TWINBENCH_VERSION";
const BUILD_IT: &str =
    "build it with `cargo build --release` in bench/firmware, or in bench/firmware-pico";

/// An ELF file that is Twinbench's firmware.
#[derive(Clone, Debug)]
pub struct Firmware {
    pub(crate) elf: Vec<u8>,
    version: [u16; 3],
}

impl Firmware {
    /// Reads the file, and refuses any other program.
    pub fn read(path: &Path) -> Result<Self, FlashError> {
        let refuse =
            |why: String| FlashError::BadFirmware(format!("{} {why}; {BUILD_IT}", path.display()));
        let elf = read_file(path).map_err(|error| refuse(format!("cannot be read: {error}")))?;
        let version = version(&elf).map_err(|why| refuse(why.to_owned()))?;
        Ok(Self { elf, version })
    }

    /// The major, minor and patch version that it will give in the handshake.
    pub fn version(&self) -> [u16; 3] {
        self.version
    }

    /// The board that it is for.
    pub fn home(&self) -> Home {
        let is_for_pico = self.segments().iter().any(|(address, _)| *address == uf2::FLASH.start);
        if is_for_pico { Home::Pico } else { Home::Nucleo }
    }

    /// The file that a Pico takes on its drive, when it was plugged in with BOOTSEL held.
    pub fn uf2(&self) -> Result<Vec<u8>, FlashError> {
        uf2::encode(&self.segments()).filter(|_| self.home() == Home::Pico).ok_or_else(|| {
            let message = "only a Pico takes a UF2 file, and this firmware is not for its flash; give the Pico's";
            FlashError::BadFirmware(message.to_owned())
        })
    }

    /// The bytes that go into the flash, each stretch with its address.
    fn segments(&self) -> Vec<(u32, &[u8])> {
        let Ok(elf) = ElfFile32::<LittleEndian>::parse(&*self.elf) else { return Vec::new() };
        let loaded = elf
            .elf_program_headers()
            .iter()
            .filter(|it| it.p_type(LittleEndian) == object::elf::PT_LOAD);
        let placed = loaded.filter_map(|it| {
            Some((it.p_paddr(LittleEndian), it.data(LittleEndian, &*self.elf).ok()?))
        });
        placed.filter(|(_, bytes)| !bytes.is_empty()).collect()
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // A serial port or a pipe, given by mistake, would never end.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn version(bytes: &[u8]) -> Result<[u16; 3], &'static str> {
    let elf = ElfFile32::<LittleEndian>::parse(bytes).ok();
    let elf = elf.filter(|elf| elf.architecture() == Architecture::Arm);
    let elf = elf.ok_or("is not an ELF file for a Cortex-M")?;
    let stamp = || {
        let symbol = elf.symbol_by_name(VERSION_SYMBOL)?;
        let section = elf.section_by_index(symbol.section_index()?).ok()?;
        let text =
            str::from_utf8(section.data_range(symbol.address(), symbol.size()).ok()??).ok()?;
        let mut parts = text.split(['.', '-', '+']).map(|part| part.parse().ok());
        Some([parts.next()??, parts.next()??, parts.next()??])
    };
    stamp().ok_or("is not Twinbench's firmware, or its symbols were stripped")
}
