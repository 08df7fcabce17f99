//! An inductive switch, whose target reaches to the end of the travel.

use twinbench_protocol::config::{EndSwitchConfig, HomeConfig};

use crate::noise::Noise;
use crate::schema;

/// A motor disturbs its switch for this long after it starts, with glitches up to this far apart.
const STARTING_NS: u64 = 40_000_000;
const GLITCHES_APART_NS: f64 = 4e6;
const SHORTEST_GLITCH_NS: u64 = 10_000;

pub struct Switch {
    /// Whether the operator holds metal to it.
    pub covered: bool,
    pub stuck_at: Option<bool>,
    pub longest_glitch_ns: u64,
    chance: Noise,
    /// The newest glitch, which may be yet to come.
    glitch_ns: std::ops::Range<u64>,
    /// Where the load was last seen, and when it last stood still.
    seen: (f64, u64),
    /// How far onto its target an axis may have been left.
    depth_rad: f64,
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
    pub fn new(truth: &schema::Switch, config: &HomeConfig, scatter: Noise, chance: Noise) -> Self {
        Self {
            covered: false,
            stuck_at: None,
            longest_glitch_ns: 0,
            chance,
            glitch_ns: 0..0,
            seen: (0.0, 0),
            depth_rad: f64::from(config.max_back_off) / 5.0,
            high_when_tripped: config.sinks == config.normally_closed,
            towards: config.search_speed.signum().into(),
            position_rad: truth.position.map_or(config.position.into(), |angle| angle.si()),
            hysteresis_rad: truth.hysteresis.si(),
            scatter,
            shift_rad: 0.0,
            near: false,
        }
    }

    pub fn well_inside_rad(&self) -> f64 {
        self.position_rad + self.towards * self.depth_rad
    }

    #[cold]
    fn is_glitching(&mut self, load_rad: f64, now_ns: u64) -> bool {
        self.seen = (load_rad, if load_rad == self.seen.0 { now_ns } else { self.seen.1 });
        while self.glitch_ns.end <= now_ns {
            let from_ns = self.glitch_ns.end + (GLITCHES_APART_NS * self.chance.share()) as u64;
            let length_ns = SHORTEST_GLITCH_NS
                .max((self.longest_glitch_ns as f64 * self.chance.share()) as u64);
            self.glitch_ns = from_ns..from_ns + length_ns;
        }
        (1..STARTING_NS).contains(&(now_ns - self.seen.1)) && self.glitch_ns.contains(&now_ns)
    }

    #[inline(always)]
    pub fn is_high(&mut self, load_rad: f64, now_ns: u64) -> bool {
        let depth_rad = (load_rad - self.position_rad) * self.towards + self.shift_rad;
        let near = depth_rad > if self.near { -self.hysteresis_rad } else { 0.0 };
        if near != self.near {
            (self.near, self.shift_rad) = (near, self.scatter.draw());
        }
        let is_glitching = self.longest_glitch_ns > 0 && self.is_glitching(load_rad, now_ns);
        (self.stuck_at.unwrap_or(near || self.covered) == self.high_when_tripped) != is_glitching
    }
}

/// A switch at an end of the travel, which trips just where the rig file says.
pub struct EndSwitch {
    pub config: EndSwitchConfig,
    pub position_rad: f64,
    /// Whether the operator holds metal to it.
    pub covered: bool,
}

impl EndSwitch {
    pub fn is_high(&self, load_rad: f64) -> bool {
        let is_near = (load_rad - self.position_rad) * f64::from(self.config.end.sign()) > 0.0;
        (is_near || self.covered) == (self.config.sinks == self.config.normally_closed)
    }
}
