//! A serial port on Windows. `tokio-serial` ends a read there only when the line falls silent, which
//! it never does while samples flow.

use std::io::{self, Read, Write};
use std::time::Duration;

use serialport::{ClearBuffer, SerialPort};
use twinbench_protocol::BAUD;

/// Windows counts whole milliseconds, and takes none to mean another mode.
const LEAST_PATIENCE: Duration = Duration::from_millis(1);

pub struct Port(Box<dyn SerialPort>);

impl Port {
    pub fn open(path: &str) -> serialport::Result<Self> {
        let port = serialport::new(path, BAUD).open()?;
        port.clear(ClearBuffer::Input)?;
        Ok(Self(port))
    }

    pub fn write_all(&mut self, bytes: &[u8], patience: Duration) -> io::Result<()> {
        self.0.set_timeout(patience)?;
        self.0.write_all(bytes)
    }

    /// Returns as soon as there is a byte.
    pub fn read(&mut self, bytes: &mut [u8], patience: Duration) -> io::Result<usize> {
        self.0.set_timeout(patience.max(LEAST_PATIENCE))?;
        self.0.read(bytes)
    }
}
