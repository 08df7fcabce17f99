//! The winding and the rotor: L·di/dt = V − R·i − K·ω and J·dω/dt = K·i − B·ω + T.

use super::changes::{Change, Changes};
use super::ends::Ends;
use super::gear::Body;
use super::pulses::Winding;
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

/// What the current, the speed and a torque each add to a step's end.
#[derive(Clone, Copy, Default)]
struct Step {
    per_amp: Ends,
    per_speed: Ends,
    per_torque: Ends,
    /// The torque that adds one unit to the speed.
    stiffness: f64,
}

impl Step {
    fn new(transition: &Matrix, stalled_decay: f64) -> Self {
        let column = |cause: usize| [CURRENT, SPEED, ANGLE].map(|place| transition[place][cause]);
        let with_stalled =
            |[current, speed, angle]: [f64; 3], it| Ends([current, speed, angle, it]);
        Self {
            per_amp: with_stalled(column(CURRENT), stalled_decay),
            per_speed: with_stalled(column(SPEED), 0.0),
            per_torque: with_stalled(column(TORQUE), 0.0),
            stiffness: transition[SPEED][TORQUE].recip(),
        }
    }
}

pub struct Motor {
    /// Current, speed and angle.
    state: [f64; 3],
    /// Where the step under way would end with no dry friction and no load. Its angle counts from the start.
    free: Ends,
    /// What each volt of the supply adds to that.
    per_volt: Ends,
    /// The share of the supply across the winding. It is zero while that is open.
    duty: f64,
    is_open: bool,
    changes: Changes,
    lead_broken: bool,
    delay_ns: u64,

    rates: Matrix,
    closed_step: Step,
    open_step: Step,
    /// Whichever of the two holds now.
    step: Step,
    step_ns: u64,
    /// What a volt adds over a whole step.
    whole_step: Ends,
    /// The inverse of that, for the current of a turning and of a stuck rotor.
    volts_per_amp: [f64; 2],
    /// Changes come at the same moment of every tick, so the last part-step is worth keeping.
    part_step: (u64, Ends),
    /// Of the cold winding, and of the bridge and the leads.
    winding_ohm: f64,
    series_ohm: f64,
    /// How many times its cold resistance the winding has.
    warmth: f64,
    henry: f64,
}

impl Motor {
    pub fn new(truth: &schema::Axis, step_ns: u64) -> Self {
        let l = truth.inductance.si();
        let (k, j) = (truth.torque_constant.si(), truth.inertia.si());
        let mut rates = [[0.0; 5]; 5];
        rates[SPEED] = [0.0, -truth.viscous_friction.si() / j, 0.0, 0.0, 1.0 / j];
        rates[ANGLE][SPEED] = 1.0;

        rates[CURRENT] = [0.0, -k / l, 0.0, 1.0 / l, 0.0];
        rates[SPEED][CURRENT] = k / j;
        let mut motor = Self {
            state: [0.0, 0.0, truth.start()],
            free: Ends::default(),
            per_volt: Ends::default(),
            // Until a controller drives it, a bridge's pull-downs brake the motor.
            duty: 0.0,
            is_open: false,
            changes: Changes::default(),
            lead_broken: false,
            delay_ns: (truth.delay.si() * 1e9) as u64,
            rates,
            closed_step: Step::default(),
            open_step: Step::default(),
            step: Step::default(),
            step_ns,
            whole_step: Ends::default(),
            volts_per_amp: [0.0; 2],
            part_step: (0, Ends::default()),
            winding_ohm: truth.resistance.si(),
            series_ohm: truth.bridge.resistance.si(),
            warmth: 1.0,
            henry: l,
        };
        motor.work_out_steps();
        motor
    }

    fn work_out_steps(&mut self) {
        self.rates[CURRENT][CURRENT] = -self.circuit_ohm() / self.henry;
        let mut open = self.rates;
        (open[CURRENT], open[SPEED][CURRENT]) = ([0.0; 5], 0.0);
        self.open_step = Step::new(&exponential(&open, self.step_ns), 0.0);
        // The bridge's diodes return the current to the supply within about a step.
        self.open_step.per_amp = Ends::default();
        let (transition, stalled_decay) = responses(&self.rates, self.step_ns);
        self.closed_step = Step::new(&transition, stalled_decay);
        self.choose_step();
        (self.whole_step, self.part_step) =
            (self.answer_to_a_volt(self.step_ns), (0, Ends::default()));
        self.volts_per_amp = [CURRENT, STALLED].map(|place| self.whole_step[place].recip());
    }

    fn choose_step(&mut self) {
        self.step = if self.is_open { self.open_step } else { self.closed_step };
    }

    #[cold]
    fn answer_to_a_volt(&self, span_ns: u64) -> Ends {
        let (step, decay) = responses(&self.rates, span_ns);
        Ends([
            step[CURRENT][VOLTS],
            step[SPEED][VOLTS],
            step[ANGLE][VOLTS],
            (1.0 - decay) / self.circuit_ohm(),
        ])
    }

    /// Multiplies the resistance, the torque constant and the viscous friction.
    pub fn wear(&mut self, [resistance, constant, friction]: [f64; 3]) {
        self.winding_ohm *= resistance;
        self.rates[CURRENT][SPEED] *= constant;
        self.rates[SPEED][CURRENT] *= constant;
        self.rates[SPEED][SPEED] *= friction;
        self.work_out_steps();
    }

    pub fn break_lead(&mut self) {
        (self.lead_broken, self.is_open, self.duty) = (true, true, 0.0);
        self.changes = Changes::default();
        self.choose_step();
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
        self.duty * self.current_a()
    }

    pub fn is_at_rest(&self) -> bool {
        self.state[SPEED] == 0.0
    }

    pub fn speed_rad_s(&self) -> f64 {
        self.state[SPEED]
    }

    pub fn commanded_duty(&self) -> f64 {
        self.changes.last().map_or(self.duty, |change| change.duty)
    }

    /// The bridge's inputs changed at `now_ns`.
    #[inline(always)]
    pub fn drive(&mut self, now_ns: u64, duty: Option<f64>) {
        let duty = duty.filter(|_| !self.lead_broken);
        let at_ns = now_ns + self.delay_ns;
        self.changes.push(Change { at_ns, duty: duty.unwrap_or(0.0), is_open: duty.is_none() });
    }

    /// Works out the step for any supply. Returns what it would draw at its end from `supply_v`.
    #[inline]
    pub fn begin_step(&mut self, end_ns: u64, supply_v: f64) -> f64 {
        self.per_volt = self.whole_step * self.duty;
        while let Some(change) = self.changes.take_before(end_ns) {
            self.take_change(change, end_ns);
        }

        let ([current, speed, _], step) = (self.state, &self.step);
        self.free = step.per_amp * current + step.per_speed * speed;
        self.duty * (self.free[CURRENT] + self.per_volt[CURRENT] * supply_v)
    }

    /// The system is linear, so a change within the step adds its own step response.
    #[inline(always)]
    fn take_change(&mut self, change: Change, end_ns: u64) {
        let left_ns = (end_ns - change.at_ns).min(self.step_ns);
        if self.part_step.0 != left_ns {
            self.part_step = (left_ns, self.answer_to_a_volt(left_ns));
        }
        let jump = change.duty - std::mem::replace(&mut self.duty, change.duty);
        self.per_volt += self.part_step.1 * jump;
        if change.is_open || self.is_open {
            self.is_open = change.is_open;
            self.choose_step();
            self.per_volt = if self.is_open { Ends::default() } else { self.per_volt };
        }
    }

    pub fn apply_supply(&mut self, supply_v: f64) {
        self.free += self.per_volt * supply_v;
    }

    pub fn body(&self) -> Body {
        Body { free_rad_s: self.free[SPEED], give: self.step.per_torque[SPEED] }
    }

    /// Ends the step with whatever constant torque gives this speed.
    pub fn finish_step(&mut self, speed_rad_s: f64) {
        if self.is_at_rest() && speed_rad_s == 0.0 {
            // Subnormal numbers are slow, and a decaying current would reach them.
            self.state[CURRENT] =
                if self.free[STALLED].abs() < 1e-12 { 0.0 } else { self.free[STALLED] };
            return;
        }
        let torque_nm = (speed_rad_s - self.free[SPEED]) * self.step.stiffness;
        let end = |place: usize| self.free[place] + self.step.per_torque[place] * torque_nm;
        self.state = [end(CURRENT), speed_rad_s, self.state[ANGLE] + end(ANGLE)];
    }
}

/// What the flaws of a real motor need.
impl Motor {
    pub fn warm_to(&mut self, warmth: f64) {
        self.warmth = warmth;
        self.work_out_steps();
    }

    pub fn warmth(&self) -> f64 {
        self.warmth
    }

    pub fn circuit_ohm(&self) -> f64 {
        self.warmth * self.winding_ohm + self.series_ohm
    }

    /// The winding at the end of the step under way, unless it is open.
    pub fn winding(&self) -> Option<Winding> {
        let place = if self.is_at_rest() { STALLED } else { CURRENT };
        (!self.is_open).then(|| Winding {
            duty: self.duty,
            current_a: self.free[place],
            volts_per_amp: self.volts_per_amp[usize::from(self.is_at_rest())],
            emf_v: -self.rates[CURRENT][SPEED] * self.henry * self.state[SPEED],
            ohm: self.circuit_ohm(),
            per_henry: self.rates[CURRENT][VOLTS],
        })
    }

    /// What it draws at the end of the step under way, for each volt of the supply.
    pub fn supply_amps_per_volt(&self) -> f64 {
        self.duty * self.per_volt[CURRENT]
    }

    /// Takes a voltage from the winding, for the whole step under way.
    pub fn lose_volts(&mut self, volts: f64) {
        self.free += self.whole_step * -volts;
    }

    /// Likewise puts a torque on the rotor.
    pub fn add_torque(&mut self, torque_nm: f64) {
        self.free += self.step.per_torque * torque_nm;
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
