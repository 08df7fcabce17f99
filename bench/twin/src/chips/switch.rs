//! An inductive switch, whose target reaches to the end of the travel.

use twinbench_protocol::config::HomeConfig;

use crate::noise::Noise;
use crate::schema;

pub struct Switch {
    /// Whether the operator holds metal to it.
    pub covered: bool,
    stuck_at: Option<bool>,
    high_when_tripped: bool,
    /// 1 if the target lies at higher angles, else −1.
    towards: f64,
    position_rad: f64,
    hysteresis_rad: f64,
    scatter: Noise,
    /// How far the next change is moved by the scatter.
    shift_rad: f64,
    near: bool,
}

impl Switch {
    pub fn new(
        truth: &schema::Switch,
        config: &HomeConfig,
        scatter: Noise,
        stuck_at: Option<bool>,
    ) -> Self {
        Self {
            covered: false,
            stuck_at,
            high_when_tripped: config.sinks == config.normally_closed,
            towards: config.search_speed.signum().into(),
            position_rad: truth.position.map_or(config.position.into(), |angle| angle.si()),
            hysteresis_rad: truth.hysteresis.si(),
            scatter,
            shift_rad: 0.0,
            near: false,
        }
    }

    pub fn is_high(&mut self, load_rad: f64) -> bool {
        let depth_rad = (load_rad - self.position_rad) * self.towards + self.shift_rad;
        let near = depth_rad > if self.near { -self.hysteresis_rad } else { 0.0 };
        if near != self.near {
            (self.near, self.shift_rad) = (near, self.scatter.draw());
        }
        self.stuck_at.unwrap_or(near || self.covered) == self.high_when_tripped
    }
}
