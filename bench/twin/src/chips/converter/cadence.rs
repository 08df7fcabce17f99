//! The timing and the code of a 24-bit converter that runs by its own oscillator.

use crate::physics::Gauge;

#[derive(Default)]
pub struct Cadence {
    /// How much longer than nominal a conversion takes, as a share.
    pub slowness: f64,
    /// When the running conversion ends, and how long each takes.
    running: Option<(u64, u64)>,
}

impl Cadence {
    pub fn start(&mut self, rate_sps: f64, now_ns: u64) {
        let period_ns = (1e9 * (1.0 + self.slowness) / rate_sps) as u64;
        self.running = Some((now_ns + period_ns, period_ns));
    }

    pub fn stop(&mut self) {
        self.running = None;
    }

    pub fn slow_down(&mut self, share: f64) {
        if let Some((_, period_ns)) = &mut self.running {
            *period_ns = (*period_ns as f64 * (1.0 + share) / (1.0 + self.slowness)) as u64;
        }
        self.slowness = share;
    }

    /// The newest conversion that has ended since the last call, with the highest byte first.
    /// `full_scales` is how many of the chip's full scale 1 V/V at the bridge makes.
    pub fn take(&mut self, now_ns: u64, gauge: &mut Gauge, full_scales: f64) -> Option<[u8; 3]> {
        let (end_ns, period_ns) = self.running.as_mut().filter(|(end_ns, _)| *end_ns <= now_ns)?;
        let ended_ns = now_ns - (now_ns - *end_ns) % *period_ns;
        *end_ns = ended_ns + *period_ns;
        let output = gauge.convert(ended_ns - *period_ns / 2, *period_ns);
        let code = (output * full_scales * f64::from(1 << 23)).round() as i32;
        let [_, bytes @ ..] = code.clamp(-0x80_0000, 0x7F_FFFF).to_be_bytes();
        Some(bytes)
    }
}
