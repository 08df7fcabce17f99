//! The INA226 and INA219, by their registers. They convert shunt and bus in turn, without pause:
//! averaging, triggered conversions and alerts are not modelled.

use std::collections::VecDeque;

use twinbench_protocol::config::MonitorChip;

/// The INA226's conversion times, by their code in the configuration.
const INA226_TIMES_US: [u64; 8] = [140, 204, 332, 588, 1100, 2116, 4156, 8244];
/// The INA219's at 12 bits.
const INA219_TIME_US: u64 = 532;
/// Enough for the last whole conversion at the reset settings.
const MEMORY_NS: u64 = 4_000_000;
/// Points at which the current is averaged over a conversion.
const POINTS: u64 = 4;

const CONFIG: u8 = 0;
const SHUNT: u8 = 1;
const BUS: u8 = 2;
const POWER: u8 = 3;
const CURRENT: u8 = 4;
const CALIBRATION: u8 = 5;
const MASK_ENABLE: u8 = 6;
const ALERT_LIMIT: u8 = 7;
const MAKER_ID: u8 = 0xFE;
const DIE_ID: u8 = 0xFF;

const RESET: u16 = 0x8000;
/// In the INA219's bus register.
const INA219_READY: u16 = 1 << 1;
/// In the INA226's mask register, whose other flags are read-only too.
const INA226_READY: u16 = 1 << 3;
const INA226_ENABLES: u16 = 0xFC03;

/// The monitors that the twin has a model of.
#[derive(Clone, Copy)]
pub enum InaModel {
    Ina219,
    Ina226,
}

impl InaModel {
    pub fn of(chip: MonitorChip) -> Option<Self> {
        match chip {
            MonitorChip::Ina219 => Some(Self::Ina219),
            MonitorChip::Ina226 => Some(Self::Ina226),
            _ => None,
        }
    }
}

pub struct Ina2xx {
    model: InaModel,
    shunt_ohm: f64,
    /// The register that reads and writes go to.
    pub pointer: u8,
    settings: Settings,
    configured_ns: u64,
    /// When the flag of a finished conversion was last cleared.
    cleared_ns: u64,
    /// The current at the last few steps of the physics.
    history: VecDeque<(u64, f64)>,
}

/// The registers that can be written.
struct Settings {
    config: u16,
    calibration: u16,
    enables: u16,
    alert_limit: u16,
}

impl Settings {
    fn at_reset(model: InaModel) -> Self {
        let config = match model {
            InaModel::Ina219 => 0x399F,
            InaModel::Ina226 => 0x4127,
        };
        Self { config, calibration: 0, enables: 0, alert_limit: 0 }
    }
}

impl Ina2xx {
    pub fn new(model: InaModel, shunt_ohm: f64) -> Self {
        Self {
            model,
            shunt_ohm,
            pointer: CONFIG,
            settings: Settings::at_reset(model),
            configured_ns: 0,
            cleared_ns: 0,
            history: VecDeque::from([(0, 0.0)]),
        }
    }

    pub fn feel(&mut self, time_ns: u64, current_a: f64) {
        self.history.pop_front_if(|(then_ns, _)| *then_ns + MEMORY_NS < time_ns);
        self.history.push_back((time_ns, current_a));
    }

    pub fn reset(&mut self, now_ns: u64) {
        self.pointer = CONFIG;
        self.settings = Settings::at_reset(self.model);
        self.configure(self.settings.config, now_ns);
    }

    fn configure(&mut self, config: u16, now_ns: u64) {
        self.settings.config = config;
        self.configured_ns = now_ns;
        self.cleared_ns = now_ns;
    }

    pub fn write(&mut self, value: u16, now_ns: u64) {
        match (self.pointer, self.model) {
            (CONFIG, _) if value & RESET != 0 => self.reset(now_ns),
            (CONFIG, _) => self.configure(value, now_ns),
            (CALIBRATION, InaModel::Ina219) => self.settings.calibration = value & 0xFFFE,
            (CALIBRATION, InaModel::Ina226) => self.settings.calibration = value & 0x7FFF,
            (MASK_ENABLE, InaModel::Ina226) => self.settings.enables = value & INA226_ENABLES,
            (ALERT_LIMIT, InaModel::Ina226) => self.settings.alert_limit = value,
            // The rest are read-only.
            _ => {}
        }
    }

    /// `sense_a` adds the shunt's errors to a true current, and `sense_v` gives the bus voltage. Each
    /// draws noise, so it is called only for a register that needs it.
    pub fn read(
        &mut self,
        now_ns: u64,
        sense_a: impl FnOnce(f64) -> f64,
        sense_v: impl FnOnce() -> f64,
    ) -> u16 {
        let shunt = |chip: &Self| chip.shunt_steps(sense_a(chip.converted_a()));
        match (self.pointer, self.model) {
            (CONFIG, _) => self.settings.config,
            (SHUNT, _) => shunt(self).cast_unsigned(),
            (BUS, InaModel::Ina219) => {
                let ready = if self.is_ready(now_ns) { INA219_READY } else { 0 };
                self.bus_steps(sense_v()) << 3 | ready
            }
            (BUS, InaModel::Ina226) => self.bus_steps(sense_v()),
            (CURRENT, _) => self.current_steps(shunt(self)).cast_unsigned(),
            (POWER, model) => {
                let current = u32::from(self.current_steps(shunt(self)).unsigned_abs());
                let divisor = match model {
                    InaModel::Ina219 => {
                        self.cleared_ns = now_ns;
                        5000
                    }
                    InaModel::Ina226 => 20_000,
                };
                let power = current * u32::from(self.bus_steps(sense_v())) / divisor;
                u16::try_from(power).unwrap_or(u16::MAX)
            }
            (CALIBRATION, _) => self.settings.calibration,
            (MASK_ENABLE, InaModel::Ina226) => {
                let ready = if self.is_ready(now_ns) { INA226_READY } else { 0 };
                self.cleared_ns = now_ns;
                self.settings.enables | ready
            }
            (ALERT_LIMIT, InaModel::Ina226) => self.settings.alert_limit,
            (MAKER_ID, InaModel::Ina226) => 0x5449,
            (DIE_ID, InaModel::Ina226) => 0x2260,
            // The chip has no such register.
            _ => 0,
        }
    }

    /// How long the shunt's conversion takes, and the bus's.
    fn conversions_ns(&self) -> [u64; 2] {
        let config = self.settings.config;
        match self.model {
            InaModel::Ina219 => [INA219_TIME_US; 2],
            InaModel::Ina226 => {
                [3, 6].map(|shift| INA226_TIMES_US[usize::from(config >> shift & 7)])
            }
        }
        .map(|us| us * 1000)
    }

    /// Whether a pair of conversions has ended since the flag was cleared.
    fn is_ready(&self, now_ns: u64) -> bool {
        let pair_ns: u64 = self.conversions_ns().iter().sum();
        let pairs_by = |time_ns: u64| (time_ns - self.configured_ns) / pair_ns;
        pairs_by(now_ns) > pairs_by(self.cleared_ns)
    }

    /// The mean current over the last shunt conversion that has ended.
    fn converted_a(&self) -> f64 {
        let [shunt_ns, bus_ns] = self.conversions_ns();
        let now_ns = self.history.back().map_or(0, |(time_ns, _)| *time_ns);
        let since_end_ns =
            now_ns.saturating_sub(self.configured_ns + shunt_ns) % (shunt_ns + bus_ns);
        let back_ns = |point| since_end_ns + shunt_ns * (2 * point + 1) / (2 * POINTS);
        let at = |point| self.current_at(now_ns.saturating_sub(back_ns(point)));
        (0..POINTS).map(at).sum::<f64>() / POINTS as f64
    }

    fn current_at(&self, time_ns: u64) -> f64 {
        let next = self.history.partition_point(|(then_ns, _)| *then_ns <= time_ns);
        let (from_ns, from_a) = self.history[next.saturating_sub(1)];
        match self.history.get(next).filter(|_| next > 0) {
            Some((to_ns, to_a)) => {
                from_a + (to_a - from_a) * (time_ns - from_ns) as f64 / (to_ns - from_ns) as f64
            }
            None => from_a,
        }
    }

    fn shunt_steps(&self, current_a: f64) -> i16 {
        let volts = current_a * self.shunt_ohm;
        let steps = match self.model {
            InaModel::Ina219 => {
                // The range doubles from 40 mV with each code of the gain.
                let most = f64::from(4000 << (self.settings.config >> 11 & 3));
                (volts / 10e-6).clamp(-most, most)
            }
            InaModel::Ina226 => volts / 2.5e-6,
        };
        steps.round() as i16
    }

    fn bus_steps(&self, volts: f64) -> u16 {
        match self.model {
            InaModel::Ina219 => ((volts / 4e-3).round() as u16).min(0x1FFF),
            InaModel::Ina226 => ((volts / 1.25e-3).round() as u16).min(0x7FFF),
        }
    }

    fn current_steps(&self, shunt_steps: i16) -> i16 {
        let divisor = match self.model {
            InaModel::Ina219 => 4096.0,
            InaModel::Ina226 => 2048.0,
        };
        (f64::from(shunt_steps) * f64::from(self.settings.calibration) / divisor) as i16
    }
}

#[cfg(test)]
mod tests {
    use twinbench_controller::Device;
    use twinbench_files::Document;
    use twinbench_files::rig::Rig;
    use twinbench_protocol::{Command, FaultKind, Home, Request, Set, Signal};

    use crate::{Truth, Twin};

    #[test]
    fn a_monitor_that_resets_in_silence_stops_its_axis_within_a_quarter_of_a_second() {
        let files = twinbench_fixtures::find("motor-stand").unwrap();
        let rig = Rig::parse(Document::new("rig.toml", files.rig)).unwrap();
        let on_pi = Document::new("twin.toml", &files.twin.replace("nucleo", "pi"));
        let mut twin = Twin::new(&Truth::parse(&on_pi, &rig).unwrap(), 1);
        let wiring = rig.wiring(Home::Pi).unwrap();
        let mut sequences = 0..;
        let mut send = |twin: &mut Twin, command| {
            twin.handle(&Request { sequence: sequences.next().unwrap(), command });
            twin.tick(&mut drop);
            twin.status().fault.map(|fault| (fault.kind, fault.axis))
        };
        send(&mut twin, Command::Hello { session: 1 });
        send(&mut twin, Command::Configure(wiring.bench));
        wiring.axes.iter().for_each(|axis| _ = send(&mut twin, Command::AddAxis(*axis)));
        send(&mut twin, Command::Hold { axes: Set(0b111) });
        assert_eq!((0..1000).find_map(|_| send(&mut twin, Command::Poll)), None);

        twin.world.monitors[1].borrow_mut().chip.reset(twin.world.now_ns());
        let fault = (0..250).find_map(|_| send(&mut twin, Command::Poll));
        assert_eq!(fault, Some((FaultKind::DeviceFailed(Signal::Current), Some(1))));
    }
}
