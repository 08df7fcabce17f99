//! The bytes of a log, and what kind of file they are.

use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use twinbench_text::Encoding;

use crate::error::{Error, ErrorKind};
use crate::limits;

const SNIFFED_BYTES: u64 = 8192;

pub(crate) trait Bytes: Read + Seek {}
impl<T: Read + Seek> Bytes for T {}

/// Bytes that can be read again from their start.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

pub(crate) enum Content {
    Text(Encoding),
    Workbook,
    WpiLog,
}

impl Source {
    pub fn at(path: &Path) -> Result<Self, Error> {
        let metadata = fs::metadata(path).map_err(Error::io)?;
        if metadata.is_dir() {
            return Err(Error::new(ErrorKind::Unsupported, "is a folder; name a file inside it"));
        }
        if metadata.is_file() {
            check_size(metadata.len(), limits::FILE_BYTES, "a file")?;
            return Ok(Self::File(path.to_owned()));
        }
        Ok(Self::Memory(read_whole(File::open(path).map_err(Error::io)?, "a pipe")?.into()))
    }

    pub fn bytes(&self) -> Result<Box<dyn Bytes>, Error> {
        Ok(match self {
            Self::File(path) => Box::new(BufReader::new(File::open(path).map_err(Error::io)?)),
            Self::Memory(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
        })
    }

    /// For a file that cannot be streamed.
    pub fn whole(&self) -> Result<Vec<u8>, Error> {
        read_whole(self.bytes()?, "a file of this kind")
    }

    /// Goes by the first bytes, because instruments put any extension on any format.
    pub fn content(&self) -> Result<Content, Error> {
        let mut head = Vec::new();
        self.bytes()?.take(SNIFFED_BYTES).read_to_end(&mut head).map_err(Error::io)?;
        let unsupported = |message| Err(Error::new(ErrorKind::Unsupported, message));
        let encoding = Encoding::of(&head);
        match head.as_slice() {
            [] => Err(Error::new(ErrorKind::NoData, "is empty; record or export it again")),
            [b'P', b'K', 3, 4, ..] => Ok(Content::Workbook),
            [b'W', b'P', b'I', b'L', b'O', b'G', ..] => Ok(Content::WpiLog),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => unsupported(
                "is an old .xls workbook, or one with a password; save it as plain .xlsx or as CSV",
            ),
            [0x1F, 0x8B, ..] => unsupported("is packed with gzip; unpack it first"),
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                unsupported("is UTF-32 text; save it as UTF-8")
            }
            _ if !encoding.is_utf16() && is_binary(&head) => {
                unsupported("is a binary file, not text or xlsx; export it as CSV")
            }
            _ => Ok(Content::Text(encoding)),
        }
    }
}

fn read_whole(from: impl Read, what: &str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    from.take(limits::PIPE_BYTES + 1).read_to_end(&mut bytes).map_err(Error::io)?;
    check_size(bytes.len() as u64, limits::PIPE_BYTES, what).map(|()| bytes)
}

pub(crate) fn check_size(bytes: u64, limit: u64, what: &str) -> Result<(), Error> {
    if bytes <= limit {
        return Ok(());
    }
    let message = format!("is over the limit of {} MiB for {what}; split it", limit >> 20);
    Err(Error::new(ErrorKind::TooLarge, message))
}

/// Tolerates the few stray bytes of a serial capture, and the zeros that pad fixed-size records.
fn is_binary(head: &[u8]) -> bool {
    let zeros = head.iter().filter(|&&byte| byte == 0).count();
    let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=25 | 28..=31)).count();
    let unpadded = head.len() - zeros;
    unpadded == 0 || head.starts_with(b"%PDF") || (controls > 2 && controls * 25 > unpadded)
}
