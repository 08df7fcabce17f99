//! A session with a twin, for tests that speak to the controller themselves.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_link::{Link, Session};
use twinbench_protocol::{Command, Fault, Segment};
use twinbench_results::{Run, Step};
use twinbench_runner::{Host, Suite, VirtualOperator, Watcher};
use twinbench_tests::Desk;
use twinbench_twin::{Probe, Truth, Twin, TwinLink};

/// A built-in rig and its twin, after replacing every `old` by `new` in both files.
pub fn edited(name: &str, edits: &[(&str, &str)]) -> (Rig, Truth) {
    let files = twinbench_fixtures::find(name).unwrap();
    assert!(edits.iter().all(|(old, _)| files.rig.contains(old) || files.twin.contains(old)));
    let edit =
        |text: &str| edits.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    let rig = Rig::parse(Document::new("rig.toml", &edit(files.rig))).unwrap();
    let truth = Truth::parse(&Document::new("twin.toml", &edit(files.twin)), &rig).unwrap();
    (rig, truth)
}

pub struct Rigged {
    pub session: Session,
    pub probe: Probe,
}

impl Rigged {
    pub fn new((rig, truth): (Rig, Truth)) -> Self {
        Self::through((rig, truth), |twin| Box::new(TwinLink::new(twin)))
    }

    pub fn through((rig, truth): (Rig, Truth), link: impl FnOnce(Twin) -> Box<dyn Link>) -> Self {
        let twin = Twin::new(&truth, 1);
        let mut rigged = Self { probe: twin.probe(), session: Session::open(link(twin)).unwrap() };
        let wiring = rig.wiring(truth.home()).unwrap();
        rigged.send(Command::Configure(wiring.bench));
        wiring.axes.iter().for_each(|axis| rigged.send(Command::AddAxis(*axis)));
        rigged.poll_for(0.01);
        rigged
    }

    #[track_caller]
    pub fn send(&mut self, command: Command) {
        self.session.command(command).unwrap();
    }

    pub fn drive(&mut self, axis: u8, volts: f32, ticks: u32) {
        let segments = [Segment { ticks, ramp_v: [volts; 2], ..Segment::default() }].into();
        self.send(Command::Excite { axis, segments, max_travel: 1e3 });
    }

    /// Polls every millisecond until a fault latches, and returns it with the time that took.
    pub fn poll_for(&mut self, seconds: f64) -> Option<(Fault, f64)> {
        let began_s = self.probe.time_s();
        while self.probe.time_s() - began_s < seconds {
            self.session.listen(Duration::from_millis(1)).unwrap();
            self.send(Command::Poll);
            if let Some(fault) = self.session.status().fault {
                return Some((fault, self.probe.time_s() - began_s));
            }
        }
        None
    }

    pub fn fall_silent(&mut self, seconds: f64) {
        self.session.listen(Duration::from_secs_f64(seconds)).unwrap();
    }
}

/// Runs the desk's suite through the runner itself, and keeps a view of the twin's true state.
pub fn run_probed(desk: &Desk, faults: &[&str], watch: impl FnMut(&Probe, &str)) -> (Run, Probe) {
    struct Watching<F>(Probe, F);
    impl<F: FnMut(&Probe, &str)> Watcher for Watching<F> {
        fn step_ended(&mut self, step: &Step) {
            self.1(&self.0, &step.name);
        }
    }
    let suite = Suite::read(&desk.path("suite.toml")).unwrap();
    let mut truth =
        Truth::parse(&Document::read(&desk.path("twin.toml")).unwrap(), &suite.rig).unwrap();
    faults.iter().for_each(|fault| drop(truth.inject(fault).unwrap()));
    let twin = Twin::new(&truth, 1);
    let mut watcher = Watching(twin.probe(), watch);
    let mut session = Session::open(Box::new(TwinLink::new(twin))).unwrap();
    let (mut run, stop) = (Run::new("", ""), AtomicBool::new(false));
    suite
        .run(&mut session, &mut Host::new(&mut VirtualOperator, &mut watcher, &stop), &mut run)
        .unwrap();
    (run, watcher.0)
}

/// A step's table. Its keys are apart by `; `.
pub fn step(name: &str, procedure: &str, keys: &str) -> String {
    format!("[[step]]\nname = '{name}'\nprocedure = '{procedure}'\n{}\n", keys.replace("; ", "\n"))
}
