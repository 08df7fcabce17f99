//! Turns bytes into text.
//!
//! `encoding_rs` reads the byte-order mark and decodes. The two rules beside it are for files that
//! the first release read and no library does: UTF-16 without a mark, and Windows-1252 wherever the
//! bytes are not UTF-8. A detector such as `chardetng` takes a Latin-1 `µV` for Chinese.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How a file is encoded: as UTF-16, or in some extension of ASCII.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    utf16: Option<&'static encoding_rs::Encoding>,
}

impl Encoding {
    /// That of the file which starts with `head`.
    pub fn of(head: &[u8]) -> Self {
        let marked = encoding_rs::Encoding::for_bom(head).map(|(encoding, _)| encoding);
        Self { utf16: marked.filter(|&it| it != UTF_8).or_else(|| unmarked_utf16(head)) }
    }

    /// False for the encodings that extend ASCII.
    pub fn is_utf16(self) -> bool {
        self.utf16.is_some()
    }

    /// Streams the file with UTF-16 turned into UTF-8, to be split and given to [`decode_line`].
    pub fn reader<R: Read>(self, bytes: R) -> impl Read + use<R> {
        DecodeReaderBytesBuilder::new().encoding(self.utf16).utf8_passthru(true).build(bytes)
    }
}

/// The text of a whole file whose syntax starts it with an ASCII character, as TOML's does.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let first_character = bytes.get(..2).unwrap_or(bytes);
    match Encoding::of(first_character).utf16 {
        Some(encoding) => encoding.decode(bytes).0,
        None => decode_line(bytes),
    }
}

/// UTF-8 or else Windows-1252, without a byte-order mark.
pub fn decode_line(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.strip_prefix('\u{feff}').unwrap_or(text).into(),
        Err(_) => WINDOWS_1252.decode(bytes).0,
    }
}

/// In UTF-16, ASCII text and the no-break space are a printable byte beside a zero.
fn unmarked_utf16(head: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || byte == 0xA0;
    let mostly_text = |low: usize, high: usize| {
        let pairs = head.chunks_exact(2).filter(|pair| pair[high] == 0 && is_text(pair[low]));
        pairs.count() > head.len() / 4
    };
    [(UTF_16LE, 0, 1), (UTF_16BE, 1, 0)]
        .into_iter()
        .find_map(|(encoding, low, high)| mostly_text(low, high).then_some(encoding))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_file_is_read_in_any_unicode_form_however_little_of_it_is_ascii() {
        let text = "# Испытательный стенд\n";
        for saved in [text.to_owned(), format!("\u{feff}{text}")] {
            assert_eq!(decode(saved.as_bytes()), text);
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                assert_eq!(decode(&Vec::from_iter(saved.encode_utf16().flat_map(order))), text);
            }
        }
    }

    #[test]
    fn what_is_not_utf8_is_windows_1252_unless_a_mark_says_otherwise() {
        assert_eq!(decode(b"t,\xB5s,\x80"), "t,µs,€");
        assert_eq!(decode(b"\xEF\xBB\xBF90\xC2\xB0 # caf\xE9"), "90° # caf\u{fffd}");
        assert_eq!(decode(b""), "");
    }

    #[test]
    fn a_stream_that_is_not_utf16_is_left_alone() {
        let saved = b"\xEF\xBB\xBFt\0\0\0,\xB5s\n";
        let mut streamed = Vec::new();
        Encoding::of(saved).reader(&saved[..]).read_to_end(&mut streamed).unwrap();
        assert_eq!(streamed, saved);
    }
}
