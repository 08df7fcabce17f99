//! Sockets and serial ports. Each is served by a thread, since opening or writing may block.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use twinbench_files::rig::Address;
use twinbench_link::Line;

const CONNECT_PATIENCE: Duration = Duration::from_secs(3);
const WRITE_PATIENCE: Duration = Duration::from_secs(2);
/// The thread looks for something to send this often.
const TURN: Duration = Duration::from_millis(2);
/// How many turns a line that is dropped gets to send its last words.
const PARTING_TURNS: u32 = 250;
/// An instrument that says more than this unasked is no longer listened to.
const MOST_WAITING: usize = 64;

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

/// The way to a real instrument. It connects in the background.
pub fn open(address: &Address) -> Box<dyn Line> {
    Box::new(ThreadedLine::new(address.clone(), None))
}

fn connect(address: &Address) -> io::Result<Box<dyn Stream>> {
    match address {
        Address::Tcp { host, port } => {
            let mut stream = Err(ErrorKind::NotFound.into());
            for place in (host.as_str(), *port).to_socket_addrs()? {
                stream = stream.or_else(|_| TcpStream::connect_timeout(&place, CONNECT_PATIENCE));
            }
            let stream = stream?;
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(TURN))?;
            stream.set_write_timeout(Some(WRITE_PATIENCE))?;
            Ok(Box::new(stream))
        }
        #[cfg(feature = "serial")]
        Address::Serial { port, baud } => {
            Ok(Box::new(serialport::new(port, *baud).timeout(TURN).open()?))
        }
        _ => Err(io::Error::other("a serial port needs the feature `serial` of twinbench-job")),
    }
}

/// An empty chunk says that the line is open.
type Chunk = io::Result<Vec<u8>>;

fn serve(
    address: &Address,
    outgoing: &Receiver<Vec<u8>>,
    incoming: &SyncSender<Chunk>,
) -> io::Result<()> {
    let mut stream = connect(address)?;
    let pass_on =
        |bytes: &[u8]| incoming.try_send(Ok(bytes.to_vec())).or(Err(ErrorKind::QuotaExceeded));
    pass_on(&[])?;
    let mut buffer = [0; 512];
    loop {
        match outgoing.try_recv() {
            Ok(message) => {
                stream.write_all(&message)?;
                continue;
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return stream.flush(),
        }
        match stream.read(&mut buffer) {
            Ok(0) => return Err(io::Error::other("it closed the connection")),
            Ok(length) => pass_on(&buffer[..length])?,
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) => {}
            Err(error) => return Err(error),
        }
    }
}

struct ThreadedLine {
    address: Address,
    outgoing: Option<SyncSender<Vec<u8>>>,
    incoming: Receiver<Chunk>,
    is_open: bool,
    thread: Option<JoinHandle<()>>,
}

fn await_end(thread: Option<JoinHandle<()>>) {
    let mut turns = 0..PARTING_TURNS;
    while thread.as_ref().is_some_and(|it| !it.is_finished()) && turns.next().is_some() {
        thread::sleep(TURN);
    }
}

fn lost() -> io::Error {
    io::Error::other("the connection was lost")
}

impl ThreadedLine {
    /// Most instruments take one connection at a time, so this waits for the `earlier` one to end.
    fn new(address: Address, earlier: Option<JoinHandle<()>>) -> Self {
        let (outgoing, to_send) = mpsc::sync_channel(MOST_WAITING);
        let (received, incoming) = mpsc::sync_channel(MOST_WAITING);
        let own = address.clone();
        let thread = thread::Builder::new().spawn(move || {
            await_end(earlier);
            if let Err(error) = serve(&own, &to_send, &received) {
                let _ = received.try_send(Err(error));
            }
        });
        Self { address, outgoing: Some(outgoing), incoming, is_open: false, thread: thread.ok() }
    }
}

impl Line for ThreadedLine {
    fn is_open(&mut self) -> io::Result<bool> {
        if !self.is_open {
            self.receive(&mut Vec::new())?;
        }
        Ok(self.is_open)
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.outgoing.as_ref().and_then(|it| it.try_send(bytes.to_vec()).ok()).ok_or_else(lost)
    }

    fn receive(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        for _ in 0..MOST_WAITING {
            match self.incoming.try_recv() {
                Ok(chunk) => bytes.extend(chunk?),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return Err(lost()),
            }
            self.is_open = true;
        }
        Ok(())
    }

    fn reopen(&mut self) {
        self.outgoing = None;
        *self = Self::new(self.address.clone(), self.thread.take());
    }
}

impl Drop for ThreadedLine {
    fn drop(&mut self) {
        self.outgoing = None;
        await_end(self.thread.take());
    }
}
