//! What each fault does to the world, when its time comes.

use std::cell::{Cell, RefCell};

use super::World;
use crate::chips::Converter;
use crate::faults::{Injection, Kind};
use crate::physics::LEAST_LEFT;

/// Edges are lost above this share of the speed limit.
const FAST_SHARE: f64 = 0.6;

/// The faults that have yet to strike.
pub struct Schedule {
    waiting: RefCell<Vec<Injection>>,
    has_begun: Cell<bool>,
    next_ns: Cell<u64>,
}

impl Schedule {
    pub fn new(faults: &[Injection]) -> Self {
        Self {
            waiting: RefCell::new(faults.to_vec()),
            has_begun: Cell::new(false),
            next_ns: Cell::new(u64::MAX),
        }
    }

    /// Start times count from the first call, so that a served twin's faults wait for its host.
    pub fn begin(&self, world: &World) {
        if !self.has_begun.replace(true) {
            self.waiting
                .borrow_mut()
                .iter_mut()
                .for_each(|fault| fault.start_ns = fault.start_ns.saturating_add(world.now_ns()));
            self.next_ns.set(0);
            self.strike_due(world);
        }
    }

    /// One more fault, whose start counts from now.
    pub fn add(&self, fault: Injection, world: &World) {
        let start_ns = fault.start_ns.saturating_add(world.now_ns());
        self.waiting.borrow_mut().push(Injection { start_ns, ..fault });
        self.next_ns.set(0);
        self.strike_due(world);
    }

    /// When the next fault is due.
    pub fn next_ns(&self) -> u64 {
        self.next_ns.get()
    }

    #[inline]
    pub fn strike_due(&self, world: &World) {
        if world.now_ns() >= self.next_ns.get() {
            self.strike_now(world);
        }
    }

    #[cold]
    fn strike_now(&self, world: &World) {
        let mut waiting = self.waiting.borrow_mut();
        waiting.retain_mut(|fault| fault.start_ns > world.now_ns() || fault.strike(world));
        self.next_ns.set(waiting.iter().map(|fault| fault.start_ns).min().unwrap_or(u64::MAX));
    }
}

impl Injection {
    pub fn needs_controller(&self) -> bool {
        matches!(self.kind, Kind::LinkDrop | Kind::LinkCorrupt | Kind::ControllerReboot)
    }

    /// Returns whether it will strike again.
    fn strike(&mut self, world: &World) -> bool {
        match self.kind {
            Kind::LinkDrop => world.line.has_parted.set(true),
            Kind::LinkCorrupt => world.line.error_share.set(self.size),
            Kind::ControllerReboot => world.is_reset.set(true),
            Kind::SupplySag => world.machine().supply_ohm += self.size,
            Kind::RollerJam | Kind::RollerSlip => {
                if let Some(linkage) = &mut world.machine().linkage {
                    linkage.suffer(self.kind, self.size);
                }
            }
            _ if self.strike_axis(world) => {}
            _ => self.strike_gauge(world),
        }
        self.start_ns = self.start_ns.saturating_add((self.size * 1e9) as u64);
        self.kind == Kind::AdcReset
    }

    /// Returns whether it is a fault of an axis.
    fn strike_axis(&self, world: &World) -> bool {
        let (mut machine, size) = (world.machine(), self.size);
        let Some((axis, chips)) = machine.axes.get_mut(self.index).zip(world.axes.get(self.index))
        else {
            return false;
        };
        let (chips, angle_rad) = (&mut *chips.borrow_mut(), axis.motor.angle_rad());
        match (self.kind, &mut chips.switch) {
            (Kind::EncoderReversed, _) => chips.encoders[0].rewire(-1.0, angle_rad),
            (Kind::EncoderDead, _) => chips.encoders[0].rewire(0.0, angle_rad),
            (Kind::EncoderLostCounts, _) => chips.encoders[0].lose_edges(
                size.min(1.0),
                FAST_SHARE * chips.speed_limit,
                angle_rad,
                world.now_ns(),
            ),
            (Kind::CounterWrap, _) => chips.encoders[0].start_near_wrap(angle_rad, world.now_ns()),
            (Kind::CurrentDead, _) => chips.current.gain = 0.0,
            (Kind::MotorOpen, _) => axis.motor.break_lead(),
            (Kind::MotorJam, _) => axis.jam(),
            (Kind::HighResistance, _) => axis.wear([1.0 + size, 1.0, 1.0]),
            (Kind::WeakMagnet, _) => axis.wear([1.0, (1.0 - size).max(LEAST_LEFT), 1.0]),
            (Kind::HighFriction, _) => axis.wear([1.0, 1.0, 1.0 + size]),
            (Kind::Backlash, _) => axis.loosen(size),
            (Kind::SwitchStuck, Some(switch)) => switch.stuck_at = Some(true),
            (Kind::SwitchDead, Some(switch)) => switch.stuck_at = Some(false),
            (Kind::SwitchNoise, Some(switch)) => switch.longest_glitch_ns = (size * 1e9) as u64,
            (Kind::StartOnSwitch, Some(switch)) => axis.place(switch.well_inside_rad()),
            _ => return false,
        }
        true
    }

    fn strike_gauge(&self, world: &World) {
        let ((converter, gauge), size) = (&mut *world.gauges[self.index].borrow_mut(), self.size);
        match (self.kind, converter.chip()) {
            (Kind::GaugeAbsent | Kind::AdcAbsent, _) => *converter = Converter::Absent,
            (kind, Some(chip)) if chip.faults().contains(&kind) => chip.suffer(kind, size),
            (kind, _) => gauge.spoil(kind, size, world.now_ns()),
        }
    }
}
