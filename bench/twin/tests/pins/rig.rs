use std::f64::consts::TAU;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::InputPin;
use embedded_hal::i2c::I2c;
use embedded_hal::pwm::SetDutyCycle;
use twinbench_traits::{AnalogInput, Counter};
use twinbench_twin::pins::{Action, Error, Pins};

use crate::{ON_THE_PI, assert_near, drive, pins, truth};

#[test]
fn a_motor_reaches_the_steady_state_of_its_constants_and_its_sensors_agree() {
    let pins = pins("motor-stand");
    drive(&pins, 50);
    pins.delay().delay_ms(1000);
    // 12 V = R·i + K·ω and K·i = B·ω + T, with the twin file's constants.
    let (r, k, b, t) = (2.24725, 3.37849, 0.18831, 0.38822);
    let speed = (12.0 - r * t / k) / (k + r * b / k);
    let axis = pins.axis("joint1").unwrap();
    assert_near(axis.speed, speed, 0.005);

    let count = pins.counter("joint1.encoder").unwrap().count().unwrap();
    assert_near(count.into(), axis.motor_position / TAU * 40_000.0, 0.5);
    let volts = |name| f64::from(pins.analog(name).unwrap().read_volts().unwrap());
    assert_near((volts("joint1.current") - 1.65) / 0.066, (b * speed + t) / k, 0.1);
    assert_near(volts("supply") * 11.0, 24.0, 0.1);
}

#[test]
fn too_much_duty_is_fully_on() {
    let pins = pins("motor-stand");
    pins.pwm("joint1.pwm").unwrap().set_duty_cycle(u16::MAX).unwrap();
    assert_eq!(pins.axis("joint1").unwrap().duty.abs(), 1.0);
}

#[test]
fn an_encoders_two_pins_can_be_decoded_by_polling() {
    let edits = [
        ON_THE_PI,
        ("encoder.ls7366r = \"GPIO22\"", "encoder.edges = [\"GPIO22\", \"GPIO27\"]"),
        // The rig file must promise a slow encoder. The test then drives it faster than that.
        ("limits.speed = \"6 rad/s\"", "limits.speed = \"0.1 rad/s\""),
        ("counts_per_turn = 40000", "counts_per_turn = 400"),
    ];
    let pins = Pins::new(&truth("motor-stand", &edits), 1);
    let mut a = pins.input("joint1.encoder.a").unwrap();
    let mut b = pins.input("GPIO27").unwrap();
    drive(&pins, 50);
    let mut count = 0_i32;
    while pins.elapsed().as_millis() < 500 {
        let phase = match (a.is_high().unwrap(), b.is_high().unwrap()) {
            (false, false) => 0,
            (true, false) => 1,
            (true, true) => 2,
            (false, true) => 3,
        };
        let step = (phase - count).rem_euclid(4);
        assert!(step <= 1, "an edge was skipped");
        count += step;
    }
    assert!(count > 50);
    assert_near(count.into(), pins.axis("joint1").unwrap().motor_position / TAU * 400.0, 1.0);
}

#[test]
fn a_slow_axis_loses_no_counts_however_often_it_is_read() {
    let pins = pins("motor-stand");
    pins.inject("encoder-lost-counts@joint1").unwrap();
    drive(&pins, 20);
    let mut counter = pins.counter("TIM1").unwrap();
    let mut count = 0;
    while pins.elapsed().as_millis() < 300 {
        count = counter.count().unwrap();
    }
    assert_near(count.into(), pins.axis("joint1").unwrap().motor_position / TAU * 40_000.0, 0.5);
}

#[test]
fn the_operator_covers_a_switch_and_presses_the_stop() {
    let pins = pins("parallelogram-arm");
    let mut switch = pins.input("joint1.switch").unwrap();
    let mut stop = pins.input("emergency_stop").unwrap();
    // Both are normally closed to ground.
    assert!(switch.is_low().unwrap() && stop.is_low().unwrap());
    pins.cover_switch("joint1", true).unwrap();
    pins.act(Action::EmergencyStop { pressed: true }).unwrap();
    assert!(switch.is_high().unwrap() && stop.is_high().unwrap());
}

#[test]
fn a_seed_repeats_its_noise() {
    let readings = |seed| {
        let mut supply = Pins::new(&truth("motor-stand", &[]), seed).analog("supply").unwrap();
        [(); 20].map(|()| supply.read_volts().unwrap())
    };
    assert_eq!(readings(7), readings(7));
    assert_ne!(readings(7), readings(8));
}

#[test]
fn no_fault_and_no_load_makes_any_rig_panic() {
    let names =
        |error| if let Some(Error::UnknownName { known, .. }) = error { known } else { panic!() };
    for fixture in twinbench_fixtures::ALL {
        let truth = truth(fixture.name, &[]);
        let pins = Pins::new(&truth, 1);
        for name in names(pins.pwm("?").err()) {
            pins.pwm(&name).unwrap().set_duty_cycle_fully_on().unwrap();
        }
        let use_everything = || {
            pins.delay().delay_us(2300);
            for name in names(pins.input("?").err()) {
                pins.input(&name).unwrap().is_high().unwrap();
            }
            for name in names(pins.counter("?").err()) {
                pins.counter(&name).unwrap().count().unwrap();
            }
            for name in names(pins.analog("?").err()) {
                pins.analog(&name).unwrap().read_volts().unwrap();
            }
            for name in names(pins.force_n("?").err()) {
                pins.force_n(&name).unwrap();
            }
            _ = pins.i2c().write_read(0x48, &[1, 0, 0, 0], &mut [0; 5]);
        };
        for site in truth.sites() {
            let outcome = pins.inject(&format!("{}@{},start=1ms", site.fault.name, site.device));
            assert!(matches!(outcome, Ok(()) | Err(Error::NeedsController { .. })));
            use_everything();
        }
        _ = pins.act(Action::Load { gauge: 0, force_n: f32::MAX });
        _ = pins.act(Action::LoadAxis { axis: 0, force_n: f32::MAX });
        _ = pins.act(Action::LoadEndplate { force_n: [1e30; 2], moment_nm: 1e30 });
        (0..20).for_each(|_| use_everything());
    }
}
