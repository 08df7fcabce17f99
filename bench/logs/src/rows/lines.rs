//! Streams numbered lines of text, in any encoding and with any line ends.

use std::io::{BufRead, BufReader, Read};
use std::ops::RangeInclusive;

use twinbench_text::{Encoding, decode_line};

use crate::cells::row;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::source::Source;

#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub source: Source,
    pub encoding: Encoding,
}

impl Text {
    pub fn lines_from(&self, first_line: u32) -> Result<Lines, Error> {
        let decoded: Box<dyn Read> = Box::new(self.encoding.reader(self.source.bytes()?));
        let reader = BufReader::with_capacity(1 << 16, decoded);
        let mut lines = Lines { reader, bytes: Vec::new(), after_return: false, number: 0 };
        while lines.number + 1 < first_line && lines.advance()? {}
        Ok(lines)
    }

    /// The first of some lines that are neither blank nor comments.
    pub fn head(&self, within: &RangeInclusive<u32>) -> Result<Vec<String>, Error> {
        let mut lines = self.lines_from(*within.start())?;
        let (mut line, mut head, mut bytes) = (String::new(), Vec::new(), 0);
        while head.len() < limits::HEAD_ROWS
            && bytes < limits::HEAD_BYTES
            && lines.number < *within.end()
            && lines.next_into(&mut line)?
        {
            if !row::trim(&line).is_empty() && row::comment_text(&line).is_none() {
                bytes += line.len();
                head.push(line.clone());
            }
        }
        Ok(head)
    }
}

pub(crate) struct Lines {
    reader: BufReader<Box<dyn Read>>,
    bytes: Vec<u8>,
    /// A line feed straight after a carriage return ends no second line.
    after_return: bool,
    /// The number of the line last read, from 1.
    pub number: u32,
}

impl Lines {
    /// Replaces `line` with the next line. False at the end of the file.
    pub fn next_into(&mut self, line: &mut String) -> Result<bool, Error> {
        line.clear();
        if !self.advance()? {
            return Ok(false);
        }
        // Files joined end to end have byte-order marks in the middle too.
        let bytes = self.bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&self.bytes);
        // Deciding line by line needs no look ahead for the one "µ" far down a Latin-1 file.
        line.push_str(&decode_line(bytes));
        Ok(true)
    }

    fn advance(&mut self) -> Result<bool, Error> {
        self.bytes.clear();
        loop {
            let buffered = self.reader.fill_buf().map_err(Error::io)?;
            let Some(&first) = buffered.first() else {
                if self.bytes.is_empty() {
                    return Ok(false);
                }
                break;
            };
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = buffered.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffered.len());
            self.bytes.extend_from_slice(&buffered[..length]);
            self.after_return = buffered.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if self.bytes.len() > limits::LINE_BYTES {
                return Err(too_long(self.number + 1));
            }
            if end.is_some() {
                break;
            }
        }
        self.number += 1;
        if self.number > limits::LINES {
            let message = format!("is over the limit of {} lines; split it", limits::LINES);
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(true)
    }
}

pub(crate) fn too_long(line: u32) -> Error {
    let message = format!(
        "the line is over the limit of {} MiB; a log has one short line for each sample",
        limits::LINE_BYTES >> 20
    );
    Error::new(ErrorKind::TooLarge, message).at(line)
}
