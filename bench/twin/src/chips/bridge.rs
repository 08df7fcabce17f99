//! An H-bridge, averaged over its PWM period.

use twinbench_protocol::config::{BridgeConfig, Port, Stop};

use crate::bounded::Bounded;

pub struct Bridge {
    config: BridgeConfig,
    /// The share of the time that each of [`Bridge::pins`] is high.
    levels: [f64; 3],
    max_duty: f64,
}

impl Bridge {
    pub fn new(config: BridgeConfig, max_duty: f64) -> Self {
        Self { config, levels: [0.0; 3], max_duty }
    }

    pub fn pins(&self) -> [Option<Port>; 3] {
        match self.config {
            BridgeConfig::PwmDir { pwm, direction, enable, .. } => {
                [Some(pwm), Some(direction), enable]
            }
            BridgeConfig::In1In2 { in1, in2, .. } => [Some(in1), Some(in2), None],
            BridgeConfig::HalfBridges { forward, reverse, enable } => {
                [forward, reverse, enable].map(Some)
            }
            BridgeConfig::PwmIn1In2 { pwm, in1, in2, .. } => [in1, in2, pwm].map(Some),
            // `modelled::check` refuses any other.
            _ => [None; 3],
        }
    }

    /// Sets one input, and returns whether that changed it.
    pub fn set(&mut self, input: usize, level: f64) -> bool {
        std::mem::replace(&mut self.levels[input], level) != level
    }

    /// The share of the supply across the winding, or `None` if it is left open.
    #[inline(always)]
    pub fn duty(&self) -> Option<f64> {
        let [first, second, enable] = self.levels;
        let (duty, open) = match self.config {
            BridgeConfig::PwmDir { enable: pin, zero_duty, .. } => (
                if second > 0.0 { first } else { -first },
                (pin.is_some() && enable == 0.0) || (first == 0.0 && zero_duty == Stop::Coast),
            ),
            BridgeConfig::In1In2 { zero_duty, .. } => {
                let coasting = if zero_duty == Stop::Coast { 0.0 } else { 1.0 };
                (first - second, first == coasting && second == coasting)
            }
            BridgeConfig::HalfBridges { .. } => (first - second, enable == 0.0),
            BridgeConfig::PwmIn1In2 { zero_duty, .. } => (
                (first - second) * enable,
                if zero_duty == Stop::Coast { enable == 0.0 } else { first + second == 0.0 },
            ),
            // `modelled::check` refuses any other.
            _ => return None,
        };
        (!open).then_some(duty.at_least(-self.max_duty).at_most(self.max_duty))
    }
}
