//! A serial port whose reads and writes both have a deadline.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_serial::{ClearBuffer, SerialPort, SerialStream};
use twinbench_protocol::BAUD;

pub struct Port {
    // Before the runtime, with which it is registered.
    stream: SerialStream,
    runtime: Runtime,
}

impl Port {
    pub fn open(path: &str) -> serialport::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        // macOS refuses to set a speed on a pseudo-terminal.
        let baud =
            if cfg!(target_os = "macos") && path.starts_with("/dev/ttys") { 0 } else { BAUD };
        let stream = {
            let _context = runtime.enter();
            SerialStream::open(&tokio_serial::new(path, baud))?
        };
        stream.clear(ClearBuffer::Input)?;
        Ok(Self { stream, runtime })
    }

    pub fn write_all(&mut self, bytes: &[u8], patience: Duration) -> io::Result<()> {
        self.runtime.block_on(async { timeout(patience, self.stream.write_all(bytes)).await })?
    }

    /// Returns as soon as there is a byte.
    pub fn read(&mut self, bytes: &mut [u8], patience: Duration) -> io::Result<usize> {
        self.runtime.block_on(async { timeout(patience, self.stream.read(bytes)).await })?
    }
}
