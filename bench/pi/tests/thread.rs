//! The controller's thread, around a device that records what is done to it.

use std::sync::mpsc::{self, Receiver, Sender};

use twinbench_controller::Device;
use twinbench_link::{LinkError, Session};
use twinbench_pi::PiLink;
use twinbench_protocol::{Answer, Command, Home, Identity, Message, Reply, Request, Status};

struct Recorder(Sender<&'static str>);

impl Device for Recorder {
    fn tick(&mut self, _: &mut dyn FnMut(Message)) {}

    fn handle(&mut self, request: &Request) -> Message {
        if request.command == Command::Follow {
            // Not `panic!`, whose backtrace can take longer to print than the host waits for a reply.
            std::panic::resume_unwind(Box::new("the planted bug"));
        }
        let identity = Identity { home: Home::Pi, simulated: true, version: [0; 3] };
        let (sequence, status) = (request.sequence, self.status());
        Message::Reply(Reply {
            sequence,
            boot_id: 1,
            outcome: Ok(Answer::Identity(identity)),
            status,
        })
    }

    fn receive(&mut self, _: u8) -> Option<Message> {
        None
    }

    fn stop(&mut self) {
        self.0.send("stopped").unwrap();
    }

    fn status(&mut self) -> Status {
        Status::default()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.0.send("dropped").unwrap();
    }
}

fn open() -> (Session, Receiver<&'static str>) {
    let (log, entries) = mpsc::channel();
    let link = PiLink::with_device(|| Recorder(log)).unwrap();
    (Session::open(Box::new(link)).unwrap(), entries)
}

#[test]
fn the_outputs_are_off_by_the_time_the_link_has_been_dropped() {
    let (session, entries) = open();
    let notes = session.link().notes();
    assert!(notes.last().unwrap().contains("at the 99th percentile"), "{notes:?}");
    drop(session);
    assert_eq!(entries.try_iter().collect::<Vec<_>>(), ["stopped", "dropped"]);
}

#[test]
fn a_panic_on_the_thread_turns_the_outputs_off_and_is_reported() {
    let (mut session, entries) = open();
    let error = session.command(Command::Follow).unwrap_err();
    assert!(matches!(&error, LinkError::Lost(text) if text.contains("thread failed")), "{error}");
    assert_eq!(entries.try_iter().collect::<Vec<_>>(), ["stopped", "dropped"]);
}
