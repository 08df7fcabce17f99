//! Plays a suite on the twin, and notes what it asks of the rig and of the operator.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use twinbench_files::plain;
use twinbench_link::{Link, LinkError, Session};
use twinbench_protocol::{Message, Request};
use twinbench_results::{Run, Verdict, counted};
use twinbench_runner::{Host, Operator, Reply, Suite, Task};
use twinbench_twin::{Truth, Twin, TwinLink};

use crate::failure::Failure;
use crate::progress::Progress;
use crate::screen::Screen;
use crate::signals::Signals;
use crate::twin::DEFAULT_SEED;

/// What one axis went through, in counts from where it started.
#[derive(Clone, Copy, Default)]
struct Strain {
    at: i64,
    ends: [i64; 2],
    peak_a: f32,
}

/// Looks at every sample on its way to the run.
struct Tapped(TwinLink, Rc<RefCell<Vec<Strain>>>);

impl Link for Tapped {
    fn send(&mut self, request: &Request) -> Result<(), LinkError> {
        self.0.send(request)
    }

    fn receive(&mut self, deadline: Duration) -> Result<Option<Message>, LinkError> {
        let message = self.0.receive(deadline)?;
        if let Some(Message::Motion(sample)) = &message {
            for (strain, axis) in self.1.borrow_mut().iter_mut().zip(&sample.axes) {
                strain.at += i64::from(axis.counts.wrapping_sub(strain.at as i32));
                strain.ends = [strain.ends[0].min(strain.at), strain.ends[1].max(strain.at)];
                strain.peak_a = strain.peak_a.max(axis.current_a.abs());
            }
        }
        Ok(message)
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}

/// The twin's operator, who counts the prompts.
struct Counting(usize);

impl Operator for Counting {
    fn ask(&mut self, _: &Task) -> Reply {
        self.0 += 1;
        Reply::Simulate
    }
}

pub struct Rehearsal<'a> {
    suite: &'a Suite,
    run: Run,
    strains: Vec<Strain>,
    prompts: usize,
}

impl<'a> Rehearsal<'a> {
    pub fn play(suite: &'a Suite, truth: &Truth, signals: &Signals) -> Result<Self, Failure> {
        let strains = Rc::new(RefCell::new(vec![Strain::default(); suite.rig.axes.len()]));
        let link = Tapped(TwinLink::new(Twin::new(truth, DEFAULT_SEED)), Rc::clone(&strains));
        let (mut session, mut run, mut operator) =
            (Session::open(Box::new(link))?, Run::new(&suite.title, ""), Counting(0));
        let screen = Screen::open();
        let mut progress = Progress::new(&screen, suite.duration_s(), false).without_verdicts();
        let played = suite.run(
            &mut session,
            &mut Host::new(&mut operator, &mut progress, &signals.stop),
            &mut run,
        );
        screen.close();
        played?;
        Ok(Self { suite, run, strains: strains.take(), prompts: operator.0 })
    }

    /// Each axis that was driven, with the span of its motion and its largest current.
    fn axes(&self) -> impl Iterator<Item = (&twinbench_files::rig::Axis, f64, f64)> {
        let is_driven =
            |index: &usize| self.suite.steps.iter().any(|step| step.outline().axes.contains(index));
        (0..self.strains.len()).filter(is_driven).map(|index| {
            let (axis, Strain { ends: [low, high], peak_a, .. }) =
                (&self.suite.rig.axes[index], self.strains[index]);
            (axis, (high - low) as f64 * axis.per_count.abs(), peak_a.into())
        })
    }

    pub fn json(&self) -> Value {
        let axes = self.axes().map(|(axis, travel, peak_a)| {
            json!({ "name": axis.name, "travel": travel, "unit": axis.motion.unit(), "peak_current_a": peak_a })
        });
        let steps = self.run.steps.iter().map(|step| json!({ "name": step.name, "verdict": step.verdict, "rig_time_s": step.rig_time_s }));
        json!({ "simulated": true, "verdict": self.run.verdict, "rig_time_s": self.run.rig_time_s, "prompts": self.prompts,
            "axes": Vec::from_iter(axes), "steps": Vec::from_iter(steps) })
    }

    pub fn lines(&self) -> Vec<String> {
        let prompts = if self.prompts > 0 {
            format!(", and the operator's time for {}", counted(self.prompts, "prompt"))
        } else {
            String::new()
        };
        let mut lines = vec![format!(
            "Rehearsed on the twin (simulated), it takes {}{prompts}.",
            twinbench_report::duration(self.run.rig_time_s)
        )];
        lines.extend(self.axes().map(|(axis, travel, peak_a)| {
            let turns = travel / std::f64::consts::TAU;
            let travel = if axis.motion.unit() == "rad" && turns > 2.0 {
                format!("{turns:.1} turns")
            } else {
                axis.motion.show(travel)
            };
            format!(
                "  {}: travels {travel}, and draws up to {peak_a:.2} A of its limit of {} A",
                axis.name, axis.peak_current_a
            )
        }));
        for step in self.run.steps.iter().filter(|step| step.verdict > Verdict::Pass) {
            let causes = twinbench_report::causes(step).join("; ");
            lines.push(format!(
                "  warning: there, `{}` ends as {}: {causes}",
                plain(&step.name),
                step.verdict
            ));
        }
        lines
    }
}
