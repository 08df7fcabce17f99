//! A link and a session, against a board that misbehaves on a pseudo-terminal.
#![cfg(unix)]

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serialport::{SerialPort, TTYPort};
use twinbench_link::{LinkError, Session};
use twinbench_protocol::frame::{self, Decoder};
use twinbench_protocol::{Answer, Command, Home, Identity, Message, Reply, Request, Status};
use twinbench_serial::SerialLink;

/// Answers each request with whatever bytes its script gives. Dropping it unplugs it.
struct Board {
    path: String,
    unplugged: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Board {
    fn new(mut script: impl FnMut(&Request) -> Vec<u8> + Send + 'static) -> Self {
        let (mut near, far) = TTYPort::pair().unwrap();
        let path = far.name().unwrap();
        let unplugged = Arc::new(AtomicBool::new(false));
        let stop = Arc::clone(&unplugged);
        let thread = thread::spawn(move || {
            let (_far, mut decoder, mut byte) = (far, Decoder::new(), [0]);
            while !stop.load(Ordering::Relaxed) {
                if near.read_exact(&mut byte).is_ok()
                    && let Some(Ok(request)) = decoder.push(byte[0])
                {
                    near.write_all(&script(&request)).unwrap();
                }
            }
        });
        Self { path, unplugged, thread: Some(thread) }
    }

    fn connect(&self) -> Result<Session, LinkError> {
        Session::open(Box::new(SerialLink::open(&self.path)?))
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.unplugged.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn reply(request: &Request) -> Vec<u8> {
    let identity = Identity { home: Home::Nucleo, simulated: false, version: [0, 1, 0] };
    let answer = match request.command {
        Command::Hello { .. } => Answer::Identity(identity),
        _ => Answer::Done,
    };
    let (sequence, status) = (request.sequence, Status::default());
    let reply = Message::Reply(Reply { sequence, boot_id: 7, outcome: Ok(answer), status });
    frame::encode(&reply, &mut [0; frame::MAX_FRAME_BYTES]).unwrap().to_vec()
}

#[track_caller]
fn assert_unreachable<T>(outcome: Result<T, LinkError>, words: &str) {
    let error = outcome.err();
    assert!(
        matches!(&error, Some(LinkError::Unreachable(text)) if text.contains(words)),
        "{error:?}"
    );
}

#[test]
fn a_missing_port_and_a_plain_file_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ttyACM9");
    assert_unreachable(SerialLink::open(path.to_str().unwrap()), "plug the board in");
    std::fs::write(&path, "").unwrap();
    assert_unreachable(SerialLink::open(path.to_str().unwrap()), "does not open as a serial port");
}

#[test]
fn a_port_is_busy_until_its_host_lets_go() {
    let board = Board::new(reply);
    let first = board.connect().unwrap();
    assert_unreachable(board.connect(), "is busy");
    drop(first);
    assert_eq!(board.connect().unwrap().identity().home, Home::Nucleo);
}

#[test]
fn a_board_that_restarts_noisily_on_opening_is_waited_for() {
    let mut booted = false;
    let board = Board::new(move |request| {
        if std::mem::replace(&mut booted, true) {
            return reply(request);
        }
        thread::sleep(Duration::from_millis(800));
        b"boot\0\xff\xfe loader".to_vec()
    });
    let notes = board.connect().unwrap().link().notes();
    assert!(notes[0].contains("restarts when its port is opened"), "{notes:?}");
    assert!(notes[1].starts_with("13 bytes of boot noise"), "{notes:?}");
}

#[test]
fn a_damaged_reply_is_counted_and_asked_for_again() {
    let mut spoiled = false;
    let board = Board::new(move |request| {
        let mut bytes = reply(request);
        if request.command == Command::Poll && !std::mem::replace(&mut spoiled, true) {
            bytes.remove(5);
        }
        bytes
    });
    let mut session = board.connect().unwrap();
    assert_eq!(session.command(Command::Poll), Ok(Answer::Done));
    let notes = session.link().notes();
    assert!(
        notes.iter().any(|note| note.contains("damaged") && note.contains(": 1;")),
        "{notes:?}"
    );
}

#[test]
fn unplugging_is_named() {
    let board = Board::new(reply);
    let mut session = board.connect().unwrap();
    drop(board);
    let error = session.command(Command::Poll).unwrap_err();
    assert!(matches!(&error, LinkError::Lost(text) if text.contains("unplugged")), "{error}");
}

#[test]
fn a_silent_board_is_named() {
    assert_unreachable(Board::new(|_| Vec::new()).connect(), "nothing answers");
}

#[test]
fn other_firmware_is_named() {
    assert_unreachable(Board::new(|_| b"ok\r\n".to_vec()).connect(), "runs other firmware");
}

#[test]
fn another_protocol_version_is_named() {
    let mut body = vec![9, 1, 2, 3];
    body.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISCSI).checksum(&body).to_le_bytes());
    let board = Board::new(move |_| [vec![0], cobs::encode_vec(&body), vec![0]].concat());
    assert_unreachable(board.connect(), "speaks protocol version 9");
}
