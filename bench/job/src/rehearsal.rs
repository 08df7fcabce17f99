//! Plays a suite on the twin, and notes what it asks of the rig and of the operator.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use twinbench_files::rig::Axis;
use twinbench_link::{Link, LinkError, Surroundings};
use twinbench_protocol::{Message, Request};
use twinbench_results::Run;
use twinbench_runner::{Host, Operator, Reply, Task, Watcher};

use crate::{Error, Job, Keeping, Target};

/// What a suite asked of the twin and of its operator.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rehearsal {
    /// The steps as they ended on the twin.
    pub result: Run,
    /// Each axis that was driven.
    pub axes: Vec<AxisDemand>,
    /// How often the operator was asked for something.
    pub prompts: usize,
}

/// What a suite asked of one axis.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AxisDemand {
    /// As the rig file describes it.
    pub axis: Axis,
    /// The span of its motion, in radians or metres.
    pub travel: f64,
    /// Its largest current, or NaN without a sensor.
    pub peak_current_a: f64,
}

/// What one axis went through, in counts from where it started.
#[derive(Clone, Copy)]
struct Strain {
    at: i64,
    ends: [i64; 2],
    peak_a: f32,
}

/// Looks at every sample on its way to the run.
struct Tapped(Box<dyn Link>, Rc<RefCell<Vec<Strain>>>);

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

    fn surroundings(&self) -> Option<Rc<dyn Surroundings>> {
        self.0.surroundings()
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

impl Job {
    /// Plays the suite on the twin, whatever its target, as fast as it can and keeping nothing.
    /// Its scripts are not started.
    pub fn rehearse(
        mut self,
        watcher: &mut dyn Watcher,
        stop: &AtomicBool,
    ) -> Result<Rehearsal, Error> {
        self.speed = None;
        self.suite = self.suite.without_scripts();
        let mut plan = self.on(Target::Twin).keeping(Keeping::default()).plan()?;
        // It stands for a run on any day, so no certificate counts as expired.
        plan.result.started.clear();
        let axes = plan.suite.rig.axes.clone();
        let driven = Vec::from_iter(plan.suite.steps.iter().flat_map(|step| step.outline().axes));
        let strains = Rc::new(RefCell::new(vec![
            Strain { at: 0, ends: [0; 2], peak_a: f32::NAN };
            axes.len()
        ]));
        let ready = plan.connect_through(|link| Box::new(Tapped(link, Rc::clone(&strains))))?;
        let mut operator = Counting(0);
        let result = ready.play(Host::new(&mut operator, watcher, stop))?;

        let mut demands = Vec::new();
        for (index, (axis, strain)) in axes.into_iter().zip(strains.take()).enumerate() {
            if driven.contains(&index) {
                let [low, high] = strain.ends;
                let travel = (high - low) as f64 * axis.per_count.abs();
                demands.push(AxisDemand { axis, travel, peak_current_a: strain.peak_a.into() });
            }
        }
        Ok(Rehearsal { result, axes: demands, prompts: operator.0 })
    }
}
