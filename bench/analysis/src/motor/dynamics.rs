//! The exact motion of a motor under a constant input, sticking and slipping.
//!
//! While the direction holds, the equations are linear in x = (i, ω): dx/dt = A·x + b. Then
//! x(h) = x + Ψ·(A·x + b), and the travel is h·ω plus the second row of Ξ·(A·x + b), where Ψ and Ξ
//! are the first and second integrals of exp(A·t).

/// Stops and starts within one step; further ones would be chatter.
const MOST_EVENTS: usize = 6;

/// di/dt = `supply`·u − `decay`·i − `back_emf`·ω, and
/// dω/dt = `torque`·i + `push`·u − `drag`·ω − `coulomb`·sign ω − load.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Dynamics {
    pub supply: f64,
    pub decay: f64,
    pub back_emf: f64,
    pub torque: f64,
    pub push: f64,
    pub drag: f64,
    pub coulomb: f64,
    /// The acceleration that the drive must exceed to start from rest.
    pub breakaway: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct State {
    pub current: f64,
    pub speed: f64,
    /// 1 or −1 in motion, and 0 when stuck.
    pub direction: f64,
}

impl State {
    pub fn new(current: f64, speed: f64) -> Self {
        Self { current, speed, direction: if speed == 0.0 { 0.0 } else { speed.signum() } }
    }
}

/// What each cause adds to (current, speed, travel) over one step.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Transition {
    pub current: [f64; 3],
    pub speed: [f64; 3],
    pub input: [f64; 3],
    pub load: [f64; 3],
}

impl Transition {
    pub fn apply(&self, state: &State, input: f64, load: f64) -> [f64; 3] {
        std::array::from_fn(|k| {
            self.current[k] * state.current
                + self.speed[k] * state.speed
                + (self.input[k] * input + self.load[k] * load)
        })
    }
}

impl Dynamics {
    /// The same winding with the shaft held.
    pub fn stuck(&self) -> Self {
        Self { supply: self.supply, decay: self.decay, ..Self::default() }
    }

    pub fn transition(&self, step_s: f64) -> Transition {
        let a = [[-self.decay, -self.back_emf], [self.torque, -self.drag]];
        let determinant = a[0][0] * a[1][1] - a[0][1] * a[1][0];
        let (psi, xi) = integrals(a[0][0] + a[1][1], determinant, step_s);
        let response = |b: [f64; 2]| {
            let ab = [a[0][0] * b[0] + a[0][1] * b[1], a[1][0] * b[0] + a[1][1] * b[1]];
            [psi.0 * b[0] + psi.1 * ab[0], psi.0 * b[1] + psi.1 * ab[1], xi.0 * b[1] + xi.1 * ab[1]]
        };
        let (current, speed) = (response([a[0][0], a[1][0]]), response([a[0][1], a[1][1]]));
        Transition {
            current: [1.0 + current[0], current[1], current[2]],
            speed: [speed[0], 1.0 + speed[1], step_s + speed[2]],
            input: response([self.supply, self.push]),
            load: response([0.0, -1.0]),
        }
    }

    /// The acceleration before friction.
    pub fn drive(&self, current: f64, input: f64, load: f64) -> f64 {
        self.torque * current + self.push * input - load
    }

    /// As [`Self::advance`], but friction opposes `heading` whatever the speed is.
    pub fn slide(
        &self,
        state: &mut State,
        input: f64,
        load: f64,
        step_s: f64,
        heading: f64,
    ) -> f64 {
        let [current, speed, travel] =
            self.transition(step_s).apply(state, input, load + self.coulomb * heading);
        *state = State::new(current, speed);
        travel
    }

    /// Moves `state` on by `step_s`, and returns the travel.
    pub fn advance(&self, state: &mut State, input: f64, load: f64, step_s: f64) -> f64 {
        let (mut left_s, mut travel) = (step_s, 0.0);
        for _ in 0..MOST_EVENTS {
            if state.direction == 0.0 {
                left_s -= self.stay_stuck(state, input, load, left_s);
            }
            if left_s <= 0.0 {
                break;
            }
            let resisting = load + self.coulomb * state.direction;
            let end = self.transition(left_s).apply(state, input, resisting);
            if end[1] * state.direction > 0.0 {
                (state.current, state.speed) = (end[0], end[1]);
                return travel + end[2];
            }
            let (stop_s, end) = self.stop(state, input, resisting, left_s, end);
            *state = State { current: end[0], speed: 0.0, direction: 0.0 };
            travel += end[2];
            left_s -= stop_s;
        }
        travel
    }

    /// Waits up to `limit_s` for the drive to break the shaft free, and returns the wait.
    fn stay_stuck(&self, state: &mut State, input: f64, load: f64, limit_s: f64) -> f64 {
        let now = self.drive(state.current, input, load);
        if now.abs() > self.breakaway {
            state.direction = now.signum();
            return 0.0;
        }
        if self.decay == 0.0 {
            return limit_s;
        }
        let stall = self.supply * input / self.decay;
        let eventual = self.drive(stall, input, load);
        let mut wait_s = limit_s;
        if eventual.abs() > self.breakaway {
            let threshold = self.breakaway * eventual.signum();
            let free_s = libm::log((now - eventual) / (threshold - eventual)) / self.decay;
            if free_s < limit_s {
                (wait_s, state.direction) = (free_s, eventual.signum());
            }
        }
        state.current = stall + (state.current - stall) * libm::exp(-self.decay * wait_s);
        wait_s
    }

    /// When the speed reaches zero, and the state then: Newton's method, kept inside its bracket.
    fn stop(
        &self,
        state: &State,
        input: f64,
        resisting: f64,
        limit_s: f64,
        mut end: [f64; 3],
    ) -> (f64, [f64; 3]) {
        let (mut early_s, mut late_s, mut time_s) = (0.0, limit_s, limit_s);
        for _ in 0..40 {
            let slope = self.drive(end[0], input, resisting) - self.drag * end[1];
            let newton_s = time_s - end[1] / slope;
            if end[1] == 0.0 || (newton_s - time_s).abs() < 1e-11 * limit_s {
                break;
            }
            let inside = newton_s > early_s && newton_s < late_s;
            time_s = if inside { newton_s } else { 0.5 * (early_s + late_s) };
            end = self.transition(time_s).apply(state, input, resisting);
            if end[1] * state.direction > 0.0 { early_s = time_s } else { late_s = time_s }
        }
        (time_s, end)
    }
}

/// (p, q) stands for p·I + q·A. Every function of a 2×2 matrix has that form.
type Pair = (f64, f64);

/// Ψ and Ξ by series and doubling, which holds for real, complex, equal and zero poles alike.
fn integrals(trace: f64, determinant: f64, step_s: f64) -> (Pair, Pair) {
    const INVERSE_FACTORIALS: [f64; 9] = [
        1.0 / 3_628_800.0,
        1.0 / 362_880.0,
        1.0 / 40_320.0,
        1.0 / 5040.0,
        1.0 / 720.0,
        1.0 / 120.0,
        1.0 / 24.0,
        1.0 / 6.0,
        0.5,
    ];
    let times_a = |x: Pair| (-determinant * x.1, x.0 + trace * x.1);
    let times = |x: Pair, y: Pair| {
        let xa = times_a(x);
        (x.0 * y.0 + xa.0 * y.1, x.1 * y.0 + xa.1 * y.1)
    };
    let rate = trace.abs() + determinant.abs().sqrt();
    let (mut h, mut doublings) = (step_s, 0);
    while rate * h > 0.25 && doublings < 64 {
        h *= 0.5;
        doublings += 1;
    }
    let series = INVERSE_FACTORIALS.iter().fold((0.0, 0.0), |sum, coefficient| {
        let next = times_a(sum);
        (coefficient + h * next.0, h * next.1)
    });
    let mut xi = (h * h * series.0, h * h * series.1);
    let mut psi = (h + times_a(xi).0, times_a(xi).1);
    for _ in 0..doublings {
        let one_plus_exp = (2.0 + times_a(psi).0, times_a(psi).1);
        let grown = times(one_plus_exp, xi);
        xi = (grown.0 + h * psi.0, grown.1 + h * psi.1);
        psi = times(one_plus_exp, psi);
        h *= 2.0;
    }
    (psi, xi)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sliding_mass_stops_where_the_closed_form_says() {
        let dynamics = Dynamics { drag: 2.0, coulomb: 3.0, breakaway: 3.0, ..Dynamics::default() };
        let mut state = State { current: 0.0, speed: 5.0, direction: 1.0 };
        let travel = dynamics.advance(&mut state, 0.0, 0.0, 10.0);
        let stop_s = libm::log(1.0 + 2.0 * 5.0 / 3.0) / 2.0;
        assert!((travel - (5.0 - 3.0 * stop_s) / 2.0).abs() < 1e-10);
        assert_eq!((state.speed, state.direction), (0.0, 0.0));
    }

    #[test]
    fn complex_poles_oscillate() {
        let dynamics = Dynamics { back_emf: 3.0, torque: 3.0, ..Dynamics::default() };
        let from_current = dynamics.transition(2.0).current;
        let expected = [libm::cos(6.0), libm::sin(6.0), (1.0 - libm::cos(6.0)) / 3.0];
        for (found, expected) in from_current.iter().zip(expected) {
            assert!((found - expected).abs() < 1e-11, "{found} against {expected}");
        }
    }
}
