//! The winding and the rotor: L·di/dt = V − R·i − K·ω and J·dω/dt = K·i − B·ω + T.

use std::collections::VecDeque;

use super::gear::Body;
use crate::schema;

/// Places in the state: current, speed, angle, and the two inputs, which a step holds constant.
const CURRENT: usize = 0;
const SPEED: usize = 1;
const ANGLE: usize = 2;
const VOLTS: usize = 3;
const TORQUE: usize = 4;
/// After the state, a step's end holds the current that a stuck rotor would have.
const STALLED: usize = 3;

type Matrix = [[f64; 5]; 5];

pub struct Motor {
    /// Current, speed and angle.
    state: [f64; 3],
    /// Where the step under way would end with no dry friction and no load.
    free: [f64; 4],
    /// What each volt of the supply adds to that.
    per_volt: [f64; 4],
    /// The share of the supply across the winding, or `None` while the bridge leaves it open.
    duty: Option<f64>,
    changes: VecDeque<(u64, Option<f64>)>,
    lead_broken: bool,
    delay_ns: u64,

    rates: Matrix,
    closed_step: Matrix,
    open_step: Matrix,
    stalled_decay: f64,
    step_ns: u64,
    /// What a volt adds over a whole step.
    whole_step: [f64; 4],
    /// Changes come at the same moment of every tick, so the last part-step is worth keeping.
    part_step: (u64, [f64; 4]),
    resistance_ohm: f64,
}

impl Motor {
    pub fn new(truth: &schema::Axis, step_ns: u64) -> Self {
        let (r, l) = (truth.resistance.si(), truth.inductance.si());
        let (k, j) = (truth.torque_constant.si(), truth.inertia.si());
        let mut rates = [[0.0; 5]; 5];
        rates[SPEED] = [0.0, -truth.viscous_friction.si() / j, 0.0, 0.0, 1.0 / j];
        rates[ANGLE][SPEED] = 1.0;

        rates[CURRENT] = [-r / l, -k / l, 0.0, 1.0 / l, 0.0];
        rates[SPEED][CURRENT] = k / j;
        let mut motor = Self {
            state: [0.0, 0.0, truth.start()],
            free: [0.0; 4],
            per_volt: [0.0; 4],
            // Until a controller drives it, a bridge's pull-downs brake the motor.
            duty: Some(0.0),
            changes: VecDeque::new(),
            lead_broken: false,
            delay_ns: (truth.delay.si() * 1e9) as u64,
            rates,
            closed_step: rates,
            open_step: rates,
            stalled_decay: 0.0,
            step_ns,
            whole_step: [0.0; 4],
            part_step: (0, [0.0; 4]),
            resistance_ohm: r,
        };
        motor.work_out_steps();
        motor
    }

    fn work_out_steps(&mut self) {
        let mut open = self.rates;
        (open[CURRENT], open[SPEED][CURRENT]) = ([0.0; 5], 0.0);
        self.open_step = exponential(&open, self.step_ns);
        (self.closed_step, self.stalled_decay) = responses(&self.rates, self.step_ns);
        (self.whole_step, self.part_step) = (self.answer_to_a_volt(self.step_ns), (0, [0.0; 4]));
    }

    #[cold]
    fn answer_to_a_volt(&self, span_ns: u64) -> [f64; 4] {
        let (step, decay) = responses(&self.rates, span_ns);
        [
            step[CURRENT][VOLTS],
            step[SPEED][VOLTS],
            step[ANGLE][VOLTS],
            (1.0 - decay) / self.resistance_ohm,
        ]
    }

    /// Multiplies the resistance, the torque constant and the viscous friction.
    pub fn wear(&mut self, [resistance, constant, friction]: [f64; 3]) {
        self.resistance_ohm *= resistance;
        self.rates[CURRENT][CURRENT] *= resistance;
        self.rates[CURRENT][SPEED] *= constant;
        self.rates[SPEED][CURRENT] *= constant;
        self.rates[SPEED][SPEED] *= friction;
        self.work_out_steps();
    }

    pub fn break_lead(&mut self) {
        (self.lead_broken, self.duty) = (true, None);
        self.changes.clear();
    }

    pub fn current_a(&self) -> f64 {
        self.state[CURRENT]
    }

    pub fn angle_rad(&self) -> f64 {
        self.state[ANGLE]
    }

    /// Sets the rotor down at rest, as a hand would.
    pub fn place(&mut self, angle_rad: f64) {
        self.state = [0.0, 0.0, angle_rad];
    }

    pub fn supply_current_a(&self) -> f64 {
        self.duty.unwrap_or(0.0) * self.current_a()
    }

    pub fn is_at_rest(&self) -> bool {
        self.state[SPEED] == 0.0
    }

    pub fn speed_rad_s(&self) -> f64 {
        self.state[SPEED]
    }

    pub fn commanded_duty(&self) -> f64 {
        self.changes.back().map_or(self.duty, |(_, duty)| *duty).unwrap_or(0.0)
    }

    /// The bridge's inputs changed at `now_ns`.
    pub fn drive(&mut self, now_ns: u64, duty: Option<f64>) {
        let change = (now_ns + self.delay_ns, duty.filter(|_| !self.lead_broken));
        self.changes.pop_back_if(|(at_ns, _)| *at_ns == change.0);
        self.changes.push_back(change);
    }

    /// Works out the step for any supply. Returns what it would draw at its end from `supply_v`.
    #[inline]
    pub fn begin_step(&mut self, end_ns: u64, supply_v: f64) -> f64 {
        let mut duty = self.duty.unwrap_or(0.0);
        self.per_volt = self.whole_step.map(|share| share * duty);
        // The system is linear, so a change within the step adds its own step response.
        while let Some((at_ns, next)) = self.changes.pop_front_if(|(at_ns, _)| *at_ns < end_ns) {
            let left_ns = (end_ns - at_ns).min(self.step_ns);
            if self.part_step.0 != left_ns {
                self.part_step = (left_ns, self.answer_to_a_volt(left_ns));
            }
            let jump = next.unwrap_or(0.0) - duty;
            self.per_volt
                .iter_mut()
                .zip(self.part_step.1)
                .for_each(|(sum, part)| *sum += part * jump);
            (self.duty, duty) = (next, duty + jump);
        }

        let step = self.step();
        // Nothing depends on the angle but the angle.
        let row = |place: usize| {
            step[place][CURRENT] * self.state[CURRENT] + step[place][SPEED] * self.state[SPEED]
        };
        self.free = [
            row(CURRENT),
            row(SPEED),
            row(ANGLE) + self.state[ANGLE],
            self.current_a() * self.stalled_decay,
        ];
        if self.duty.is_none() {
            // The bridge's diodes return the current to the supply within about a step.
            (self.free[CURRENT], self.free[STALLED], self.per_volt) = (0.0, 0.0, [0.0; 4]);
        }
        duty * (self.free[CURRENT] + self.per_volt[CURRENT] * supply_v)
    }

    pub fn apply_supply(&mut self, supply_v: f64) {
        self.free.iter_mut().zip(self.per_volt).for_each(|(end, share)| *end += share * supply_v);
    }

    pub fn body(&self) -> Body {
        Body { free_rad_s: self.free[SPEED], give: self.step()[SPEED][TORQUE] }
    }

    /// Ends the step with whatever constant torque gives this speed.
    pub fn finish_step(&mut self, speed_rad_s: f64) {
        if self.is_at_rest() && speed_rad_s == 0.0 {
            // Subnormal numbers are slow, and a decaying current would reach them.
            self.state[CURRENT] =
                if self.free[STALLED].abs() < 1e-12 { 0.0 } else { self.free[STALLED] };
            return;
        }
        let step = self.step();
        // The reciprocal need not wait for the speed.
        let torque_nm = (speed_rad_s - self.free[SPEED]) * step[SPEED][TORQUE].recip();
        let end = |place: usize| self.free[place] + step[place][TORQUE] * torque_nm;
        self.state = [end(CURRENT), speed_rad_s, end(ANGLE)];
    }

    fn step(&self) -> &Matrix {
        if self.duty.is_some() { &self.closed_step } else { &self.open_step }
    }
}

/// Over `span_ns`: the state's transition, and the decay of a stalled winding's current.
fn responses(rates: &Matrix, span_ns: u64) -> (Matrix, f64) {
    (exponential(rates, span_ns), libm::exp(rates[CURRENT][CURRENT] * span_ns as f64 * 1e-9))
}

/// By scaling and squaring. nalgebra has this only with `std`, whose kernels differ between CPUs.
fn exponential(rates: &Matrix, span_ns: u64) -> Matrix {
    const TERMS: u8 = 10;
    let product = |a: &Matrix, b: &Matrix| -> Matrix {
        a.map(|row| std::array::from_fn(|column| (0..5).map(|k| row[k] * b[k][column]).sum()))
    };
    let span_s = span_ns as f64 * 1e-9;
    let size: f64 = rates.as_flattened().iter().map(|rate| rate.abs() * span_s).sum();
    let halvings = (libm::frexp(size).1 + 3).max(0);
    let mut sum = [[0.0; 5]; 5];
    for term in (1..=TERMS).rev() {
        let factor = libm::ldexp(span_s, -halvings) / f64::from(term);
        sum = product(&rates.map(|row| row.map(|rate| rate * factor)), &sum);
        (0..5).for_each(|place| sum[place][place] += 1.0);
    }
    (0..halvings).fold(sum, |sum, _| product(&sum, &sum))
}
