//! The paths and waveforms that the host asked for, beside what the axes truly did.

use twinbench_files::rig::{Axis, Rig};
use twinbench_protocol::{Answer, Command, Knot, MotionSample, Reply, Request, Set};
use twinbench_twin::AxisState;

/// One path. Positions are the rig's, for every axis.
#[derive(Default)]
pub struct Path {
    pub began_s: f64,
    pub ended_s: f64,
    /// Since the end of the path before.
    pub waited_s: f64,
    pub knots: Vec<Knot>,
    pub ticks: Vec<Tick>,
    /// The true motion from its end until the next path.
    pub rest: Vec<Tick>,
}

pub struct Tick {
    /// Into the path, or since its end.
    pub count: u32,
    /// Where the best encoder of each axis should say that it is.
    pub positions: Vec<f64>,
    pub motor_positions: Vec<f64>,
    pub currents_a: Vec<f64>,
}

#[derive(Default)]
pub struct StepMotions {
    pub began_s: f64,
    pub ended_s: f64,
    pub paths: Vec<Path>,
    /// When each waveform that is no nudge began and ended.
    pub drives_s: Vec<[f64; 2]>,
}

pub struct Motions {
    axes: Vec<Axis>,
    pub steps: Vec<StepMotions>,
    pub homed: Set,
    /// Whether the last motion was a waveform or a pick, and no servo's.
    pub is_open_loop: bool,
    step: usize,
    last_sequence: Option<u16>,
    queued: Vec<Knot>,
    /// What turns the true angles of the motor and of the load into the rig's positions.
    offsets: Vec<[f64; 2]>,
    newest: Option<(MotionSample, Vec<AxisState>)>,
    /// The axis whose homing was asked about, and then the count at which its switch tripped.
    homing: Option<(usize, Option<i32>)>,
}

impl Path {
    /// Where an axis was to be at a knot, if the path moves it.
    pub fn wanted(&self, knot: usize, axis: usize) -> Option<f64> {
        let knot = &self.knots[knot];
        let place = knot.axes.iter().position(|own| own == axis)?;
        Some(knot.points[place].position.into())
    }

    pub fn planned_ticks(&self) -> u32 {
        self.knots.iter().map(|knot| u32::from(knot.ticks)).sum()
    }
}

impl Motions {
    pub fn new(rig: &Rig, steps: usize) -> Self {
        Self {
            axes: rig.axes.clone(),
            steps: (0..steps).map(|_| StepMotions::default()).collect(),
            homed: Set::EMPTY,
            is_open_loop: false,
            step: 0,
            last_sequence: None,
            queued: Vec::new(),
            offsets: vec![[0.0; 2]; rig.axes.len()],
            newest: None,
            homing: None,
        }
    }

    pub fn begin_step(&mut self, index: usize) {
        self.steps[index].began_s = self.steps[self.step].ended_s;
        self.step = index;
    }

    /// From now on, the newest true angles mean this position.
    fn align(&mut self, axis: usize, position: f64) {
        if let Some((_, states)) = &self.newest {
            let state = &states[axis];
            self.offsets[axis] = [position - state.motor_position, position - state.load_position];
        }
    }

    pub fn hear_request(&mut self, request: &Request, time_s: f64) {
        if self.last_sequence.replace(request.sequence) == Some(request.sequence) {
            return;
        }
        let step = &mut self.steps[self.step];
        step.ended_s = time_s;
        match request.command {
            Command::Excite { .. } | Command::Pick { .. } => self.is_open_loop = true,
            Command::Hold { .. } | Command::Follow | Command::Home { .. } => {
                self.is_open_loop = false
            }
            _ => {}
        }
        match &request.command {
            Command::Queue(knot) => match step.paths.last_mut() {
                Some(path) if time_s < path.ended_s => {
                    path.ended_s += f64::from(knot.ticks) / 1e3;
                    path.knots.push(knot.clone());
                }
                _ => self.queued.push(knot.clone()),
            },
            Command::Follow => {
                let waited_s = step.paths.last().map_or(0.0, |last| time_s - last.ended_s);
                let knots = std::mem::take(&mut self.queued);
                let mut path = Path { began_s: time_s, waited_s, knots, ..Path::default() };
                path.ended_s = time_s + f64::from(path.planned_ticks()) / 1e3;
                step.paths.push(path);
            }
            Command::Excite { segments, .. } if segments[0].ramp_v == [0.0; 2] => {
                let ticks: u32 = segments.iter().map(|segment| segment.ticks).sum();
                step.drives_s.push([time_s, time_s + f64::from(ticks) / 1e3]);
            }
            Command::Place { axis, position } => {
                self.align(usize::from(*axis), f64::from(*position))
            }
            Command::LastHome { axis } => self.homing = Some((usize::from(*axis), None)),
            Command::Poll => self.align_to_switch(),
            _ => {}
        }
    }

    /// Homing defines the zero, so its own scatter is no error of what follows.
    fn align_to_switch(&mut self) {
        if let (Some((axis, Some(tripped_counts))), Some((sample, _))) = (self.homing, &self.newest)
        {
            let (own, counts) = (&self.axes[axis], sample.axes[axis].counts - tripped_counts);
            self.align(axis, own.home.unwrap() + f64::from(counts) * own.per_count);
            self.homing = None;
        }
    }

    pub fn hear_reply(&mut self, reply: &Reply) {
        self.homed = reply.status.homed;
        if let (Ok(Answer::Homed { tripped_counts, .. }), Some((_, tripped))) =
            (reply.outcome, &mut self.homing)
        {
            *tripped = Some(tripped_counts);
        }
    }

    pub fn see(&mut self, time_s: f64, sample: &MotionSample, states: Vec<AxisState>) {
        if let Some(path) = self.steps[self.step].paths.last_mut() {
            let motor = |axis: usize| states[axis].motor_position + self.offsets[axis][0];
            let best = |axis: usize| match self.axes[axis].reference_per_count {
                Some(_) => states[axis].load_position + self.offsets[axis][1],
                None => motor(axis),
            };
            let tick = |count| Tick {
                count,
                positions: (0..states.len()).map(best).collect(),
                motor_positions: (0..states.len()).map(motor).collect(),
                currents_a: states.iter().map(|state| state.current_a).collect(),
            };
            match sample.path_ticks {
                Some(count) => path.ticks.push(tick(count)),
                None => path.rest.push(tick(((time_s - path.ended_s) * 1e3) as u32)),
            }
        }
        self.newest = Some((sample.clone(), states));
    }
}
