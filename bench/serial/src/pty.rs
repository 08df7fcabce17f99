//! A pseudo-terminal that behaves like a board's UART: it never waits, and outlives its hosts.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{FromRawFd, IntoRawFd};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::{FdFlags, fcntl_setfd};
use serialport::{SerialPort, TTYPort};
use twinbench_link::Cable;
use twinbench_protocol::{Message, frame};

/// About what the system buffers for a USB adapter.
const MAX_UNSENT_BYTES: usize = 64 * 1024;

pub struct Pty {
    pub path: String,
    near: File,
    /// Held open, or `near` would fail between one host and the next.
    far: File,
    unsent: Vec<u8>,
}

impl Pty {
    pub fn open() -> io::Result<Self> {
        let (near, far) = TTYPort::pair()?;
        let path = far.name().ok_or_else(|| io::Error::other("the pseudo-terminal has no name"))?;
        let (near, far) = (into_file(near)?, into_file(far)?);
        fcntl_setfl(&near, OFlags::NONBLOCK)?;
        Ok(Self { path, near, far, unsent: Vec::new() })
    }

    /// What has come, which may be nothing.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let length = without_waiting(self.near.read(buffer))?;
        Ok(&buffer[..length])
    }

    /// A message that finds no room is lost whole, and the host counts the gap.
    pub fn queue(&mut self, message: &Message, cable: &mut dyn Cable) {
        if self.unsent.len() < MAX_UNSENT_BYTES
            && let Ok(bytes) = frame::encode(message, &mut [0; frame::MAX_FRAME_BYTES])
        {
            cable.carry(bytes, &mut self.unsent);
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if !self.unsent.is_empty() {
            let written = without_waiting(self.near.write(&self.unsent))?;
            self.unsent.drain(..written);
        }
        Ok(())
    }

    /// Sends half of what is waiting, closes the port, and opens another.
    pub fn tear(&mut self) -> io::Result<()> {
        self.unsent.truncate(self.unsent.len() / 2);
        self.flush()?;
        Self::open().map(|next| *self = next)
    }

    /// A killed host leaves the port marked exclusive, which would shut out everyone but root.
    /// A living host is still guarded by its file lock.
    pub fn admit_next_host(&self) {
        let _ = rustix::termios::ioctl_tiocnxcl(&self.far);
    }

    /// Drops what was meant for a host that has gone.
    pub fn discard_unsent(&mut self) {
        self.unsent.clear();
    }
}

#[allow(unsafe_code, reason = "`serialport` gives up its descriptors only as numbers")]
fn into_file(port: TTYPort) -> io::Result<File> {
    // SAFETY: `into_raw_fd` hands over an open descriptor that nothing else owns.
    let file = unsafe { File::from_raw_fd(port.into_raw_fd()) };
    fcntl_setfd(&file, FdFlags::CLOEXEC)?;
    Ok(file)
}

fn without_waiting(moved: io::Result<usize>) -> io::Result<usize> {
    moved.or_else(|error| match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => Ok(0),
        _ => Err(error),
    })
}
