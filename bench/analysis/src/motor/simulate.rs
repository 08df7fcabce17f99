//! Plays a recording's input through the model, a stretch of rows at a time.

use super::Model;
use super::dynamics::{Dynamics, State, Transition};
use super::model::{
    self, BIAS, CURRENT_DELAY, DELAY, DROP, FILTER, GRAVITY_COS, GRAVITY_SIN, Layout, OFFSET,
};
use super::prepare::{Data, Log};

/// Rows simulated at once: enough for tight loops, few enough to stay in the cache.
pub(super) const CHUNK: usize = 128;

/// A step in which the current dies or turns round is taken in this many parts.
const PARTS_AT_A_REVERSAL: u8 = 4;

/// Speed, then current.
pub(super) type Chunk = [[f64; CHUNK]; 2];

/// What the sensors would log.
pub(super) struct Simulation<'a> {
    motion: Run<'a>,
    /// A lagging signal is the same motion with another dead time.
    current: Option<Box<Run<'a>>>,
    filter: Option<Filter>,
}

/// The current sensor's low-pass filter, for a current that changes evenly between two rows.
struct Filter {
    decay: f64,
    /// How far the output falls behind for each ampere that the input rises.
    lag_share: f64,
    last_input: Option<f64>,
    behind: f64,
}

impl Filter {
    fn new(rows: f64) -> Self {
        let (decay, lag_share) = (libm::exp(-1.0 / rows), -rows * libm::expm1(-1.0 / rows));
        Self { decay, lag_share, last_input: None, behind: 0.0 }
    }

    fn apply(&mut self, current: &mut f64) {
        let rise = *current - self.last_input.replace(*current).unwrap_or(*current);
        let behind = self.decay * self.behind + self.lag_share * rise;
        self.behind = flush(behind);
        *current -= behind;
    }
}

/// A decay that never ends would reach the subnormal numbers, which are slow.
fn flush(x: f64) -> f64 {
    if x.abs() < 1e-100 { 0.0 } else { x }
}

impl<'a> Simulation<'a> {
    pub fn new(data: &'a Data<'a>, recording: usize, layout: &Layout, values: &[f64]) -> Self {
        let run = |delay: usize| Run::new(data, recording, values, values[delay]);
        let current = layout.has(CURRENT_DELAY).then(|| Box::new(run(CURRENT_DELAY)));
        let filter_rows = values[FILTER] / data.logs[recording].step_s;
        let filter = (filter_rows > 0.0).then(|| Filter::new(filter_rows));
        Self { motion: run(DELAY), current, filter }
    }

    /// Writes the next `rows` rows.
    pub fn fill(&mut self, out: &mut Chunk, rows: usize) {
        self.motion.fill(out, rows);
        if let Some(current) = &mut self.current {
            let mut lagging = [[0.0; CHUNK]; 2];
            current.fill(&mut lagging, rows);
            out[1] = lagging[1];
        }
        if let Some(filter) = &mut self.filter {
            out[1][..rows].iter_mut().for_each(|current| filter.apply(current));
        }
    }

    /// The whole recording's speed and, if it has one, current.
    pub fn signals(mut self) -> [Vec<f64>; 2] {
        let log = self.motion.log;
        let mut signals = log.signals.each_ref().map(|signal| Vec::with_capacity(signal.len()));
        let mut chunk = [[0.0; CHUNK]; 2];
        for stretch in log.time_s.chunks(CHUNK) {
            self.fill(&mut chunk, stretch.len());
            for channel in 0..log.channels() {
                signals[channel].extend_from_slice(&chunk[channel][..stretch.len()]);
            }
        }
        signals
    }
}

/// One step of an evenly stamped log. The delayed input changes once within it.
#[derive(Clone, Copy, Default)]
struct EvenStep {
    whole: Transition,
    /// The response to the older and the newer of the two inputs.
    older: [f64; 3],
    newer: [f64; 3],
}

impl EvenStep {
    fn new(dynamics: &Dynamics, step_s: f64, older_s: f64) -> Self {
        let whole = dynamics.transition(step_s);
        let newer = dynamics.transition(step_s - older_s).input;
        Self { whole, older: std::array::from_fn(|k| whole.input[k] - newer[k]), newer }
    }

    /// Friction bears the load, which then moves nothing.
    fn stuck(dynamics: &Dynamics, step_s: f64, older_s: f64) -> Self {
        let mut step = Self::new(&dynamics.stuck(), step_s, older_s);
        step.whole.load = [0.0; 3];
        step
    }
}

struct Run<'a> {
    log: &'a Log<'a>,
    from_position: bool,
    dynamics: Dynamics,
    delay_s: f64,
    /// The load's constant part, and its factors of cos θ and sin θ, as accelerations.
    load: [f64; 3],
    current_offset: f64,
    drop_v: f64,
    state: State,
    row: usize,
    /// For uneven stamps: how many inputs have taken effect.
    applied: usize,
    /// For even stamps: the delay as whole rows and a remainder, and the cached steps.
    delay_rows: usize,
    older_s: f64,
    moving: EvenStep,
    stuck: EvenStep,
}

impl<'a> Run<'a> {
    fn new(data: &'a Data<'a>, recording: usize, values: &[f64], delay_s: f64) -> Self {
        let log = &data.logs[recording];
        let dynamics = model::dynamics(data.model, values);
        let inertia = model::positives(values)[3];
        let (force_offset, current_offset) = match data.model {
            Model::Electrical => (0.0, values[OFFSET]),
            Model::FirstOrder | Model::Mechanical => (values[OFFSET], 0.0),
        };
        let speed = values[model::first_speed(recording)];

        let delay_rows = (delay_s / log.step_s).min(log.rows() as f64) as usize;
        let older_s = (delay_s - delay_rows as f64 * log.step_s).min(log.step_s).max(0.0);
        Self {
            log,
            from_position: data.from_position,
            dynamics,
            delay_s,
            load: [force_offset + values[BIAS], values[GRAVITY_COS], values[GRAVITY_SIN]]
                .map(|x| x / inertia),
            current_offset,
            drop_v: values[DROP],
            state: State::new(values[model::first_current(recording)], speed),
            row: 0,
            applied: 0,
            delay_rows,
            older_s,
            moving: EvenStep::new(&dynamics, log.step_s, older_s),
            stuck: EvenStep::stuck(&dynamics, log.step_s, older_s),
        }
    }

    fn fill(&mut self, [speed, current]: &mut Chunk, rows: usize) {
        let mut done = 0;
        if self.row == 0 {
            (speed[0], current[0]) = (self.state.speed, self.state.current + self.current_offset);
            (self.row, done) = (1, 1);
        }
        while done < rows {
            if self.log.even {
                done += self.cruise(&mut speed[done..rows], &mut current[done..rows]);
            }
            if done < rows {
                let mean_speed = if self.log.even { self.step_even() } else { self.step_uneven() };
                speed[done] = if self.from_position { mean_speed } else { self.state.speed };
                current[done] = self.state.current + self.current_offset;
                self.row += 1;
                done += 1;
            }
        }
    }

    /// The input in force once `count` of them have taken effect.
    fn input(&self, count: usize) -> f64 {
        self.log.input.get(count.wrapping_sub(1)).copied().unwrap_or(self.log.earlier_input)
    }

    /// The two inputs and the load of the step that ends at `row`.
    fn causes(&self, row: usize) -> (f64, f64, f64) {
        let count = row.saturating_sub(self.delay_rows);
        (self.input(count.saturating_sub(1)), self.input(count), self.load_before(row))
    }

    fn load_before(&self, row: usize) -> f64 {
        match self.log.attitude.get(row) {
            Some([cos, sin]) => self.load[0] + self.load[1] * cos + self.load[2] * sin,
            None => self.load[0],
        }
    }

    fn heading(&self, row: usize) -> f64 {
        self.log.heading.get(row).map_or(0.0, |&heading| f64::from(heading))
    }

    /// Moves on by part of the present step, and returns the travel.
    fn advance(&mut self, input: f64, load: f64, span_s: f64) -> f64 {
        if self.drop_v == 0.0 || span_s <= 0.0 {
            return self.advance_under(input, load, span_s);
        }
        let before = self.state;
        let travel =
            self.advance_under(input - self.drop_v * before.current.signum(), load, span_s);
        if self.state.current * before.current > 0.0 && before.current.abs() > self.least_current()
        {
            return travel;
        }
        self.state = before;
        let part_s = span_s / f64::from(PARTS_AT_A_REVERSAL);
        let steps = [self.dynamics.stuck(), self.dynamics].map(|it| it.transition(part_s));
        let part = |_| {
            // Like dry friction, the drop is whatever holds the current at zero, up to its size.
            let step = &steps[usize::from(self.state.direction != 0.0)];
            let resisting = load + self.dynamics.coulomb * self.state.direction;
            let spare_v = step.apply(&self.state, input, resisting)[0] / step.input[0];
            let lost_v = self.drop_v * (spare_v / self.drop_v.abs()).clamp(-1.0, 1.0);
            self.advance_under(input - lost_v, load, part_s)
        };
        (0..PARTS_AT_A_REVERSAL).map(part).sum()
    }

    /// Less than this is what rounding leaves of a current that the drop has stopped.
    fn least_current(&self) -> f64 {
        1e-9 * self.drop_v.abs() * self.dynamics.supply / self.dynamics.decay
    }

    fn advance_under(&mut self, input: f64, load: f64, span_s: f64) -> f64 {
        match self.heading(self.row) {
            0.0 => self.dynamics.advance(&mut self.state, input, load, span_s),
            heading => self.dynamics.slide(&mut self.state, input, load, span_s, heading),
        }
    }

    /// Takes cached steps until the shaft starts or stops, and returns how many.
    fn cruise(&mut self, speeds: &mut [f64], currents: &mut [f64]) -> usize {
        let State { mut current, mut speed, direction } = self.state;
        let heading = self.heading(self.row);
        let direction = if heading == 0.0 { direction } else { heading };
        let step = if direction == 0.0 { self.stuck } else { self.moving };
        let friction = self.dynamics.coulomb * direction;
        let rate_hz = 1.0 / self.log.step_s;
        let is_dead = self.drop_v != 0.0 && current.abs() <= self.least_current();
        if is_dead && direction != 0.0 {
            return 0;
        }
        let flow = if self.drop_v == 0.0 || is_dead { 0.0 } else { current.signum() };
        let lost_v = self.drop_v * flow;
        let mut done = 0;
        let is_plain =
            direction != 0.0 && self.log.heading.is_empty() && self.log.attitude.is_empty();
        // Nearly every row is of this kind, and its loop is the larger part of the fit's time.
        if let Some(first) = self.row.checked_sub(self.delay_rows + 2).filter(|_| is_plain) {
            let resisted = step.whole.load.map(|share| share * (self.load[0] + friction));
            let inputs = self.log.input[first..].array_windows();
            for ((speed_out, current_out), [older, newer]) in
                speeds.iter_mut().zip(currents.iter_mut()).zip(inputs)
            {
                let (older, newer) = (older - lost_v, newer - lost_v);
                let after = |k: usize| {
                    let driven = step.older[k] * older + step.newer[k] * newer;
                    (driven + resisted[k] + step.whole.current[k] * current)
                        + step.whole.speed[k] * speed
                };
                let (next_current, next_speed) = (after(0), after(1));
                if !(next_speed * direction > 0.0 && next_current * flow >= 0.0) {
                    break;
                }
                *speed_out = if self.from_position { after(2) * rate_hz } else { next_speed };
                *current_out = next_current + self.current_offset;
                (current, speed) = (next_current, next_speed);
                done += 1;
            }
        }
        for (speed_out, current_out) in speeds.iter_mut().zip(currents).skip(done) {
            let (older, newer, load) = self.causes(self.row + done);
            if is_dead && (older != 0.0 || newer != 0.0) {
                break;
            }
            let (older, newer) = (older - lost_v, newer - lost_v);
            let after = |k: usize| {
                let driven = step.older[k] * older + step.newer[k] * newer;
                (driven + step.whole.load[k] * (load + friction) + step.whole.current[k] * current)
                    + step.whole.speed[k] * speed
            };
            let (next_current, next_speed) = (after(0), after(1));
            let unbroken = if self.heading(self.row + done) != heading {
                false
            } else if heading != 0.0 {
                true
            } else if direction == 0.0 {
                let holds = |i, u| self.dynamics.drive(i, u, load).abs() <= self.dynamics.breakaway;
                holds(current, older) && holds(next_current, newer)
            } else {
                next_speed * direction > 0.0
            };
            if !unbroken || next_current * flow < 0.0 {
                break;
            }
            *speed_out = if self.from_position { after(2) * rate_hz } else { next_speed };
            *current_out = next_current + self.current_offset;
            (current, speed) = (next_current, next_speed);
            done += 1;
        }
        if done > 0 {
            self.state = State::new(flush(current), flush(speed));
        }
        self.row += done;
        done
    }

    /// Takes one step with its events, and returns the mean speed.
    fn step_even(&mut self) -> f64 {
        let (older, newer, load) = self.causes(self.row);
        let step_s = self.log.step_s;
        let travel = self.advance(older, load, self.older_s)
            + self.advance(newer, load, step_s - self.older_s);
        travel / step_s
    }

    fn step_uneven(&mut self) -> f64 {
        let time_s = &self.log.time_s;
        let start_s = time_s[self.row - 1];
        let step_s = time_s[self.row] - start_s;
        let load = self.load_before(self.row);
        let (mut reached_s, mut travel) = (0.0, 0.0);
        while self.applied < self.row {
            // Differences come first: a large time stamp would swallow a small change of delay.
            let change_s = (time_s[self.applied] - start_s) + self.delay_s;
            if change_s >= step_s {
                break;
            }
            let input = self.input(self.applied);
            if input != self.input(self.applied + 1) && change_s > reached_s {
                travel += self.advance(input, load, change_s - reached_s);
                reached_s = change_s;
            }
            self.applied += 1;
        }
        let input = self.input(self.applied);
        (travel + self.advance(input, load, step_s - reached_s)) / step_s
    }
}
