use embedded_hal::pwm::SetDutyCycle;
use twinbench_twin::FaultError;
use twinbench_twin::pins::{Error, Pins};

use crate::{pins, truth};

#[test]
fn a_signal_answers_to_the_rigs_name_and_the_boards_in_any_case() {
    for name in ["joint2.pwm", "JOINT2.Pwm", "PC7", " pc7 "] {
        let pins = pins("motor-stand");
        pins.pwm(name).unwrap().set_duty_cycle_fully_on().unwrap();
        assert_eq!(pins.axis("joint2").unwrap().duty.abs(), 1.0);
        assert_eq!(pins.axis("joint1").unwrap().duty, 0.0);
    }
}

#[test]
fn a_wrong_name_lists_the_right_ones() {
    let pins = pins("motor-stand");
    let Err(Error::UnknownName { known, .. }) = pins.counter("joint1.pwm") else { panic!() };
    assert_eq!(
        known,
        ["joint1.encoder", "joint2.encoder", "joint3.encoder", "TIM1", "TIM3", "TIM4"]
    );
    assert_eq!(
        pins.axis("elbow\u{1b}").unwrap_err().to_string(),
        "the rig has no axis called `elbow\\u{1b}`; choose from joint1, joint2, joint3"
    );
    assert_eq!(
        pins.hang("", 1.0).unwrap_err().to_string(),
        "the rig has no gauge called ``; it has none at all"
    );
}

#[test]
fn every_name_that_is_offered_can_be_taken() {
    type Take = fn(&Pins, &str) -> Option<Error>;
    let takers: [Take; 6] = [
        |pins, name| pins.output(name).err(),
        |pins, name| pins.pwm(name).err(),
        |pins, name| pins.input(name).err(),
        |pins, name| pins.counter(name).err(),
        |pins, name| pins.analog(name).err(),
        |pins, name| pins.spi(name).err(),
    ];
    for fixture in twinbench_fixtures::ALL {
        let pins = pins(fixture.name);
        for take in takers {
            let Some(Error::UnknownName { known, .. }) = take(&pins, "?") else { panic!() };
            known.iter().for_each(|name| assert_eq!(take(&pins, name), None));
        }
    }
}

#[test]
fn a_missing_file_is_named() {
    let error = Pins::open("no-such-rig.toml", "twin.toml").err().unwrap();
    assert!(error.to_string().contains("no-such-rig.toml"));
}

#[test]
fn what_the_rig_cannot_do_is_refused() {
    assert!(matches!(pins("gauge-stand").hang("link1", f64::NAN), Err(Error::CannotAct(_))));
    let pins = pins("motor-stand");
    assert!(matches!(pins.cover_switch("joint1", true), Err(Error::CannotAct(_))));
    assert!(matches!(pins.inject("link-drop"), Err(Error::NeedsController { .. })));
    assert_eq!(
        pins.inject("gauge-creep"),
        Err(Error::Fault(FaultError::FitsNoDevice { fault: "gauge-creep" }))
    );
}

#[test]
fn a_faults_error_has_a_type_and_the_released_text() {
    let mut truth = truth("motor-stand", &[]);
    let meant = Some("motor-jam");
    let unknown = FaultError::UnknownFault { name: "motor-jan".into(), meant };
    assert_eq!(truth.add_fault("motor-jan"), Err(unknown));
    for (fault, message) in [
        ("motor-jan", "there is no fault called `motor-jan`; did you mean `motor-jam`?"),
        ("motor-jam@x", "`motor-jam` fits only these devices: joint1, joint2, joint3"),
        ("motor-jam,size=1%", "`motor-jam` has no size"),
        ("backlash,size=1V", "the size of `backlash` needs a unit like that of 0.5 deg"),
        ("backlash,size=51deg", "the size of `backlash` must be from 0.0005 to 50 deg"),
    ] {
        assert_eq!(truth.inject(fault).unwrap_err(), message);
    }
}
