//! Frames: a version byte, a postcard message and a little-endian CRC-32 of both, COBS-encoded,
//! between two zeros. The leading zero cuts off any noise before the frame.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The version of the framing and the messages.
pub const VERSION: u8 = 1;
/// No frame is longer.
pub const MAX_FRAME_BYTES: usize = 256;

const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
const CRC_BYTES: usize = 4;
/// Leaves room for two zeros and the byte that COBS adds.
const MAX_BODY_BYTES: usize = MAX_FRAME_BYTES - 3;

/// Why bytes did not make a message, or the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// Longer than [`MAX_FRAME_BYTES`].
    #[error("the frame is too long")]
    TooLong,
    /// Noise, or a damaged frame.
    #[error("the frame is damaged")]
    Damaged,
    /// A sound frame of another protocol version.
    #[error("the frame is of protocol version {0}")]
    OtherVersion(u8),
    /// A sound frame whose message this version does not know.
    #[error("the frame holds an unknown message")]
    UnknownMessage,
}

/// Writes `message`'s frame into `buffer`, and returns the part to send.
pub fn encode<'a>(
    message: &impl Serialize,
    buffer: &'a mut [u8; MAX_FRAME_BYTES],
) -> Result<&'a [u8], FrameError> {
    let mut body = [VERSION; MAX_BODY_BYTES];
    let room = &mut body[1..MAX_BODY_BYTES - CRC_BYTES];
    let checked = 1 + postcard::to_slice(message, room).map_err(|_| FrameError::TooLong)?.len();
    let crc = CRC.checksum(&body[..checked]);
    body[checked..checked + CRC_BYTES].copy_from_slice(&crc.to_le_bytes());

    let room = &mut buffer[1..MAX_FRAME_BYTES - 1];
    let end = 1 + cobs::try_encode(&body[..checked + CRC_BYTES], room)
        .map_err(|_| FrameError::TooLong)?;
    buffer[0] = 0;
    buffer[end] = 0;
    Ok(&buffer[..=end])
}

/// Gathers bytes into messages, and finds the next frame after any damage.
#[derive(Clone, Debug, Default)]
pub struct Decoder {
    bytes: heapless::Vec<u8, MAX_FRAME_BYTES>,
    overflowed: bool,
}

impl Decoder {
    /// An empty decoder.
    pub const fn new() -> Self {
        Self { bytes: heapless::Vec::new(), overflowed: false }
    }

    /// Takes one byte. Returns something when it ends a frame.
    pub fn push<T: DeserializeOwned>(&mut self, byte: u8) -> Option<Result<T, FrameError>> {
        if byte != 0 {
            self.overflowed |= self.bytes.push(byte).is_err();
            return None;
        }
        if self.bytes.is_empty() {
            return None;
        }
        let outcome =
            if self.overflowed { Err(FrameError::TooLong) } else { decode(&mut self.bytes) };
        self.bytes.clear();
        self.overflowed = false;
        Some(outcome)
    }
}

fn decode<T: DeserializeOwned>(bytes: &mut [u8]) -> Result<T, FrameError> {
    let length = cobs::decode_in_place(bytes).map_err(|_| FrameError::Damaged)?;
    let (checked, crc) = bytes[..length].split_last_chunk().ok_or(FrameError::Damaged)?;
    let (&version, payload) = checked.split_first().ok_or(FrameError::Damaged)?;
    if CRC.checksum(checked) != u32::from_le_bytes(*crc) {
        return Err(FrameError::Damaged);
    }
    if version != VERSION {
        return Err(FrameError::OtherVersion(version));
    }
    match postcard::take_from_bytes(payload) {
        Ok((message, [])) => Ok(message),
        _ => Err(FrameError::UnknownMessage),
    }
}
