//! A position servo whose output is a voltage. Positions are in any one unit, such as radians.

/// The servo's settings, each in volts per unit of what it multiplies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Gains {
    /// On the position error.
    pub kp: f32,
    /// On the integral of the position error.
    pub ki: f32,
    /// On the speed error.
    pub kd: f32,
    /// On the wanted speed: covers back-EMF and viscous friction.
    pub kv: f32,
    /// On the wanted acceleration: covers inertia.
    pub ka: f32,
    /// Added with the sign of the wanted speed: covers Coulomb friction.
    pub friction_v: f32,
}

impl Gains {
    /// Feedback alone.
    pub const fn pid(kp: f32, ki: f32, kd: f32) -> Self {
        Self { kp, ki, kd, kv: 0.0, ka: 0.0, friction_v: 0.0 }
    }

    /// The same feedback with feed-forward.
    #[must_use]
    pub const fn with_feed_forward(self, kv: f32, ka: f32, friction_v: f32) -> Self {
        Self { kv, ka, friction_v, ..self }
    }
}

/// Where the axis should be now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SetPoint {
    /// The wanted position.
    pub position: f32,
    /// The wanted speed, per second.
    pub speed: f32,
    /// The wanted acceleration, per second squared.
    pub acceleration: f32,
    /// Any further voltage that the caller knows to be needed, for instance against gravity.
    pub feed_forward_v: f32,
}

impl SetPoint {
    /// Standing still at `position`.
    pub const fn at_rest(position: f32) -> Self {
        Self::moving(position, 0.0, 0.0)
    }

    /// Passing through `position`.
    pub const fn moving(position: f32, speed: f32, acceleration: f32) -> Self {
        Self { position, speed, acceleration, feed_forward_v: 0.0 }
    }
}

/// The servo's memory. Start from `default()` each time the loop closes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Servo {
    integral_v: f32,
}

impl Servo {
    /// The voltage to apply for the next `period_s`, within ±`limit_v`.
    #[inline]
    pub fn update(
        &mut self,
        gains: &Gains,
        wanted: SetPoint,
        position: f32,
        speed: f32,
        period_s: f32,
        limit_v: f32,
    ) -> f32 {
        let limit_v = limit_v.max(0.0);
        let error = wanted.position - position;
        let friction_v =
            if wanted.speed == 0.0 { 0.0 } else { gains.friction_v.copysign(wanted.speed) };
        let planned_v = (gains.kv * wanted.speed + gains.ka * wanted.acceleration)
            + (friction_v + wanted.feed_forward_v);
        let direct_v = planned_v + gains.kp * error + gains.kd * (wanted.speed - speed);

        // Anti-windup: do not integrate further into a limit. NaN fails both tests and is left out.
        let integral_v = self.integral_v + gains.ki * error * period_s;
        let total_v = direct_v + integral_v;
        if total_v.abs() <= limit_v || total_v * error < 0.0 {
            self.integral_v = integral_v.clamp(-limit_v, limit_v);
        }
        (direct_v + self.integral_v).clamp(-limit_v, limit_v)
    }
}
