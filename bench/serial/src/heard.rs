//! Turns the line's bytes into messages, and keeps account of everything else that it carried.

use std::time::Duration;

use twinbench_protocol::frame::{self, Decoder, FrameError};
use twinbench_protocol::{BAUD, Message};

/// A running board answers within milliseconds.
const RESTART_TAKES: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Heard {
    decoder: Decoder,
    /// Bytes since the last zero.
    unfinished_bytes: u64,
    first_message_after: Option<Duration>,
    boot_noise_bytes: u64,
    damaged_frames: u64,
    unknown_messages: u64,
    other_version: Option<u8>,
}

impl Heard {
    pub fn push(&mut self, byte: u8, since_open: Duration) -> Option<Message> {
        self.unfinished_bytes += u64::from(byte != 0);
        let outcome = self.decoder.push(byte)?;
        let bytes = std::mem::take(&mut self.unfinished_bytes);
        match outcome {
            Ok(_) => _ = self.first_message_after.get_or_insert(since_open),
            Err(FrameError::OtherVersion(version)) => self.other_version = Some(version),
            Err(FrameError::UnknownMessage) => self.unknown_messages += 1,
            Err(_) if self.has_answered() => self.damaged_frames += 1,
            Err(_) => self.boot_noise_bytes += bytes,
        }
        outcome.ok()
    }

    pub fn has_answered(&self) -> bool {
        self.first_message_after.is_some()
    }

    pub fn explain_silence(&self, port: &str) -> String {
        let noise_bytes = self.boot_noise_bytes + self.unfinished_bytes;
        if let Some(version) = self.other_version {
            format!(
                "the controller on {port} speaks protocol version {version}, and this program \
                 speaks {}; write the matching firmware with `twinbench flash`",
                frame::VERSION
            )
        } else if self.has_answered() || self.unknown_messages > 0 {
            format!(
                "{port} carries sound frames but no answer to the handshake; check that its TX \
                 and RX are not joined, and reset the board"
            )
        } else if noise_bytes > 0 {
            format!(
                "{port} sent {noise_bytes} bytes of noise and no message; it runs other firmware, \
                 or not at {BAUD} baud: check the port's name, then run `twinbench flash`"
            )
        } else {
            format!(
                "nothing answers on {port}; check the port's name and the board's power, \
                 and write the firmware with `twinbench flash` if the board is new"
            )
        }
    }

    pub fn notes(&self, port: &str) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(delay) = self.first_message_after.filter(|delay| *delay > RESTART_TAKES) {
            notes.push(format!(
                "{port} first answered after {:.1} s, like a board that restarts when its port is opened",
                delay.as_secs_f64()
            ));
        }
        if self.has_answered() && self.boot_noise_bytes > 0 {
            notes.push(format!(
                "{} bytes of boot noise on {port} were passed over",
                self.boot_noise_bytes
            ));
        }
        if self.damaged_frames > 0 {
            notes.push(format!(
                "damaged frames on {port}: {}; keep its cable short and away from the motor leads",
                self.damaged_frames
            ));
        }
        if self.unknown_messages > 0 {
            notes.push(format!(
                "messages on {port} that this program does not know: {}; update it",
                self.unknown_messages
            ));
        }
        notes
    }
}
