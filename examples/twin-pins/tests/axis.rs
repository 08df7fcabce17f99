//! Our own loop, against the axis's true state.

use twinbench_example_twin_pins::{Axis, Error, Wires};
use twinbench_twin::pins::{self, Counter, Delay, Input, Output, Pins, Pwm};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn table(pins: &Pins) -> Result<Axis<Pwm, Output, Counter, Input, Delay>, pins::Error> {
    Ok(Axis::new(Wires {
        pwm: pins.pwm("table.pwm")?,
        direction: pins.output("table.direction")?,
        encoder: pins.counter("table.encoder")?,
        switch: pins.input("table.switch")?,
        delay: pins.delay(),
    }))
}

#[test]
fn it_homes_and_then_moves_to_true_angles() -> Outcome {
    let pins = Pins::open("stand/rig.toml", "stand/twin.toml")?;
    let mut axis = table(&pins)?;
    assert_eq!(axis.home(), Ok(()));

    for target_deg in [90.0, 0.0, 45.0] {
        assert_eq!(axis.move_to(target_deg), Ok(()));
        let truth = pins.axis("table")?;
        let true_deg = truth.load_position.to_degrees();
        assert!((true_deg - f64::from(target_deg)).abs() < 0.15, "it is at {true_deg} degrees");
        assert!(truth.speed.abs() < 1e-3);
    }
    Ok(())
}

#[test]
fn with_a_dead_switch_it_gives_up_and_turns_the_motor_off() -> Outcome {
    let pins = Pins::open("stand/rig.toml", "stand/twin.toml")?;
    pins.inject("switch-dead@table")?;

    assert_eq!(table(&pins)?.home(), Err(Error::TimedOut));
    let truth = pins.axis("table")?;
    assert_eq!(truth.duty, 0.0);
    // It has run into the hard stop.
    assert!((truth.load_position.to_degrees() + 22.0).abs() < 0.01);
    Ok(())
}
