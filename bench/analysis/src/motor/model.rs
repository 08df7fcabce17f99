//! The parameters of the fit, and what they mean.
//!
//! One set serves all three models. Without current, the input acts as the torque: a first-order
//! motor has B = 1/gain and J = τ/gain, with its Coulomb friction in volts.

use super::Model;
use super::dynamics::Dynamics;

// Places in the vector of values. Those that must be positive are logarithms.
pub(super) const LN_RESISTANCE: usize = 0;
pub(super) const LN_INDUCTANCE: usize = 1;
pub(super) const LN_TORQUE_CONSTANT: usize = 2;
pub(super) const LN_INERTIA: usize = 3;
pub(super) const VISCOUS: usize = 4;
pub(super) const COULOMB: usize = 5;
/// How far static friction exceeds Coulomb friction.
pub(super) const STICTION: usize = 6;
/// The dead time of the motion, and of the current too unless that has its own.
pub(super) const DELAY: usize = 7;
pub(super) const CURRENT_DELAY: usize = 8;
/// Of the current sensor, or of the force.
pub(super) const OFFSET: usize = 9;
pub(super) const GRAVITY_COS: usize = 10;
pub(super) const GRAVITY_SIN: usize = 11;
/// The voltage that brushes and bridge take, against the current.
pub(super) const DROP: usize = 12;
/// Half of what the dry friction is more forwards than backwards.
pub(super) const BIAS: usize = 13;
/// The time constant of the current sensor's filter.
pub(super) const FILTER: usize = 14;
/// After the values that all recordings share, each has its first speed and its first current.
pub(super) const SHARED: usize = 15;

pub(super) fn first_speed(recording: usize) -> usize {
    SHARED + 2 * recording
}

pub(super) fn first_current(recording: usize) -> usize {
    first_speed(recording) + 1
}

/// A value that the fit adjusts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Free {
    /// Its place in the vector of values.
    pub place: usize,
    /// A weak prior, which keeps the fit regular and shows what the data leaves open.
    pub centre: f64,
    pub spread: f64,
    pub lowest: f64,
    pub highest: f64,
    /// The step of its finite difference.
    pub nudge: f64,
}

impl Free {
    pub fn new(place: usize, centre: f64, spread: f64) -> Self {
        let (lowest, highest) = (centre - 10.0 * spread, centre + 10.0 * spread);
        Self { place, centre, spread, lowest, highest, nudge: 1e-7 * spread }
    }

    pub fn at_least(self, lowest: f64) -> Self {
        Self { lowest, ..self }
    }

    pub fn bound(&self, value: f64) -> f64 {
        value.min(self.highest).max(self.lowest)
    }
}

/// Which values are adjusted. Vectors and matrices of the fit are in this order.
#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    pub free: Vec<Free>,
}

impl Layout {
    pub fn find(&self, place: usize) -> Option<usize> {
        self.free.iter().position(|free| free.place == place)
    }

    pub fn has(&self, place: usize) -> bool {
        self.find(place).is_some()
    }

    /// The free values that act on one recording.
    pub fn acting_on(&self, recording: usize) -> Vec<usize> {
        let own = [first_speed(recording), first_current(recording)];
        let acts = |&k: &usize| self.free[k].place < SHARED || own.contains(&self.free[k].place);
        (0..self.free.len()).filter(acts).collect()
    }
}

/// R, L, K and J.
pub(super) fn positives(values: &[f64]) -> [f64; 4] {
    [LN_RESISTANCE, LN_INDUCTANCE, LN_TORQUE_CONSTANT, LN_INERTIA].map(|k| libm::exp(values[k]))
}

pub(super) fn dynamics(model: Model, values: &[f64]) -> Dynamics {
    let [r, l, k, j] = positives(values);
    let shaft = Dynamics {
        drag: values[VISCOUS] / j,
        coulomb: values[COULOMB] / j,
        breakaway: (values[COULOMB].max(0.0) + values[STICTION]) / j,
        ..Dynamics::default()
    };
    match model {
        Model::Electrical => {
            Dynamics { supply: 1.0 / l, decay: r / l, back_emf: k / l, torque: k / j, ..shaft }
        }
        Model::FirstOrder | Model::Mechanical => Dynamics { push: 1.0 / j, ..shaft },
    }
}
