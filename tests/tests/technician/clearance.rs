//! No procedure moves a rig that hands may be on. The judge is what goes down the line to the controller.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use twinbench_files::Document;
use twinbench_link::{Link, LinkError, Session};
use twinbench_protocol::{Command, Message, Request};
use twinbench_results::{Run, Verdict};
use twinbench_runner::{Host, Operator, Reply, Suite, Task, Watcher};
use twinbench_tests::Desk;
use twinbench_twin::{Truth, Twin, TwinLink};

use crate::{TWO_POSES, desk, homing, planar_calibrations};

/// How many polls of 10 ms a pause lasts, and the operator takes to stand clear.
const HESITATION_POLLS: u32 = 100;

#[derive(Default)]
struct Room {
    are_hands_on_rig: bool,
    is_told_of_motion: bool,
    pause_polls_left: u32,
    confirmations: u32,
}

type Shared = Rc<RefCell<Room>>;

struct GuardedLink(TwinLink, Shared);

impl Link for GuardedLink {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        use Command::{Excite, Follow, Home, Pick};
        let (mut room, command) = (self.1.borrow_mut(), &request.command);
        if let Excite { .. } | Follow | Home { .. } | Pick { .. } = command {
            assert!(!room.are_hands_on_rig, "{command:?} with hands on the rig");
            assert!(room.is_told_of_motion, "{command:?} while the rig is shown as still");
        }
        room.pause_polls_left = room.pause_polls_left.saturating_sub(1);
        self.0.send(request)
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        self.0.receive(deadline)
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}

/// Says nothing where a prompt can end by itself, and keeps their hands on the rig until warned.
struct Person {
    room: Shared,
    polls_left: Option<u32>,
}

impl Operator for Person {
    fn ask(&mut self, task: &Task) -> Reply {
        use twinbench_protocol::Action::{CoverSwitch, EmergencyStop};
        let mut room = self.room.borrow_mut();
        self.polls_left = None;
        room.are_hands_on_rig = true;
        match task.action {
            None => {
                assert!(task.starts_motion && task.text.contains("stand clear"), "{task:?}");
                room.confirmations += 1;
                self.polls_left = Some(HESITATION_POLLS);
                Reply::Waiting
            }
            Some(action @ (CoverSwitch { .. } | EmergencyStop { .. })) => Reply::Try(action),
            Some(action) if task.is_watched => Reply::Try(action),
            Some(_) => {
                room.are_hands_on_rig = !task.starts_motion;
                Reply::Simulate
            }
        }
    }

    fn answer(&mut self) -> Reply {
        match &mut self.polls_left {
            Some(0) => {
                self.room.borrow_mut().are_hands_on_rig = false;
                return Reply::Done;
            }
            Some(left) => *left -= 1,
            None => {}
        }
        Reply::Waiting
    }

    fn is_paused(&self) -> bool {
        self.room.borrow().pause_polls_left > 0
    }

    fn note_motion(&mut self, may_move: bool) {
        self.room.borrow_mut().is_told_of_motion = may_move;
    }
}

/// Pauses before every step, and reaches into the rig.
struct Pauser(Shared);

impl Watcher for Pauser {
    fn step_started(&mut self, _: &str, _: f64) {
        let mut room = self.0.borrow_mut();
        room.pause_polls_left = HESITATION_POLLS;
        room.are_hands_on_rig = true;
    }
}

/// Runs a suite that must pass, and returns how many confirmations it took.
fn confirmations(desk: &Desk, suite: &Suite, pauses: bool) -> u32 {
    let room = Shared::default();
    let truth =
        Truth::parse(&Document::read(&desk.path("twin.toml")).unwrap(), &suite.rig).unwrap();
    let link = GuardedLink(TwinLink::new(Twin::new(&truth, 1)), Rc::clone(&room));
    let mut session = Session::open(Box::new(link)).unwrap();
    let mut person = Person { room: Rc::clone(&room), polls_left: None };
    let watcher: &mut dyn Watcher =
        if pauses { &mut Pauser(Rc::clone(&room)) } else { &mut twinbench_runner::Unwatched };
    let (stop, mut run) = (AtomicBool::new(false), Run::new(&suite.title, ""));
    suite.run(&mut session, &mut Host::new(&mut person, watcher, &stop), &mut run).unwrap();
    for step in &run.steps {
        assert_eq!(step.verdict, Verdict::Pass, "{}: {:?}", step.name, step.diagnoses);
    }
    room.borrow().confirmations
}

fn suite_of(desk: &Desk) -> Suite {
    Suite::read(&desk.path("suite.toml")).unwrap()
}

#[test]
fn the_doctor_moves_no_motor_on_the_release_of_the_emergency_stop() {
    let desk = desk("parallelogram-arm");
    assert!(confirmations(&desk, &Suite::doctor(suite_of(&desk).rig), false) >= 1);
}

#[test]
fn the_endplate_goes_to_no_new_pose_because_the_weights_came_off() {
    let desk = desk("redundant-planar");
    let external = TWO_POSES.replace("internal", "external");
    desk.write("suite.toml", planar_calibrations(&desk) + TWO_POSES + &external);
    // Parking announces each step's first move. The others are one of the internal test's two
    // series, and three of the external test's four.
    assert_eq!(confirmations(&desk, &suite_of(&desk), false), 1 + 3);
}

#[test]
fn a_pick_takes_one_prompt_and_the_motor_waits_after_the_housing_is_plucked() {
    let desk = desk("bud-roller");
    desk.edit("suite.toml", "singles = 80", "singles = 20");
    desk.edit("suite.toml", "limits.success_rate = { min = \"65 %\" }", "");
    assert_eq!(confirmations(&desk, &suite_of(&desk), false), 1);
}

#[test]
fn every_step_that_moves_waits_after_a_pause_and_still_passes() {
    for rig in ["motor-stand", "parallelogram-arm", "teat-cup"] {
        let desk = desk(rig);
        let suite = suite_of(&desk);
        let asked = confirmations(&desk, &suite, true) as usize;
        // A first step may begin with parking instead.
        assert!((suite.steps.len() - 1..=suite.steps.len()).contains(&asked), "{rig}: {asked}");
    }
}

#[test]
fn a_rig_that_nobody_touches_needs_no_confirmation() {
    let desk = desk("parallelogram-arm");
    assert_eq!(confirmations(&desk, &suite_of(desk.suite(&homing(2))), false), 0);
}
