//! The wrapper, on a bridge and sensors that are wired to the plant.

mod common;

use std::cell::{Cell, RefCell};

use common::{COUNTS_PER_RAD, Plant, SETTINGS, bud};
use twinbench_bud_roller::{Outcome, Roller, RollerError, Scales};
use twinbench_dc_motor::bridge::{Bridge, Error, Stop};
use twinbench_dc_motor::encoder::Encoder;
use twinbench_dc_motor::sense::AnalogCurrent;
use twinbench_traits::{AnalogInput, Counter};

struct Wiring {
    plant: RefCell<Plant>,
    duty: Cell<Option<f32>>,
    cut: Cell<bool>,
}

impl Bridge for &Wiring {
    fn drive(&mut self, duty: f32) -> Result<(), Error> {
        self.duty.set(Some(duty));
        self.plant.borrow_mut().run(f64::from(duty) * 24.0);
        Ok(())
    }

    fn stop(&mut self, stop: Stop) -> Result<(), Error> {
        self.duty.set(None);
        Err(Error::Unsupported(stop))
    }
}

impl Counter for &Wiring {
    type Error = ();

    fn width_bits(&self) -> u32 {
        12
    }

    fn count(&mut self) -> Result<u32, ()> {
        Ok((-self.plant.borrow().counts()).cast_unsigned() & 0xFFF)
    }
}

impl AnalogInput for &Wiring {
    type Error = &'static str;

    fn read_volts(&mut self) -> Result<f32, Self::Error> {
        if self.cut.get() {
            Err("cut")
        } else {
            Ok(1.65 + 0.4 * self.plant.borrow_mut().read_amps())
        }
    }
}

#[test]
fn the_motor_stops_after_a_pick_and_after_a_sensor_fails() {
    let wiring = Wiring {
        plant: RefCell::new(Plant::new(&[bud(8.0, 0.0178)], 0)),
        duty: Cell::new(None),
        cut: Cell::new(false),
    };
    let scales = Scales { counts_per_rad: -COUNTS_PER_RAD as f32, supply_v: 24.0 };
    let mut roller =
        Roller::new(&wiring, Encoder::new(&wiring), AnalogCurrent::new(&wiring, 1.65, 0.4), scales);
    assert_eq!(roller.poll(0), Err(RollerError::Idle));

    roller.start(SETTINGS).unwrap();
    let report = (0..9000).find_map(|tick| roller.poll(tick * 1000).unwrap()).unwrap();
    assert_eq!((report.outcome, wiring.duty.get()), (Outcome::Parted, None));
    assert!((report.partings()[0].peak_nm - 0.0178).abs() < 0.001);

    roller.start(SETTINGS).unwrap();
    assert!(roller.poll(10_000_000) == Ok(None) && wiring.duty.get().is_some());
    wiring.cut.set(true);
    assert_eq!(
        (roller.poll(10_001_000), wiring.duty.get()),
        (Err(RollerError::Current("cut")), None)
    );
}
