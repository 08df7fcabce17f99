//! The checks in which the operator works an input, and the controller must see it.

use twinbench_protocol::config::End;
use twinbench_protocol::{Action, Command, FaultKind, Signal, Status};
use twinbench_results::Diagnosis;

use crate::drive::bench::{Bench, Halt};
use crate::drive::wires::place;

/// An input has this long to follow the operator's word.
const REACTION_S: f64 = 0.5;

/// Asks for something, and returns whether the controller then saw it.
fn shows(
    bench: &mut Bench<'_, '_>,
    action: Action,
    text: String,
    seen: impl Fn(&Status) -> bool,
) -> Result<bool, Halt> {
    bench.ask(action, text, &seen)?;
    for _ in 0..(REACTION_S * 100.0) as u32 {
        if seen(bench.status()) {
            return Ok(true);
        }
        bench.poll_through_faults()?;
    }
    Ok(false)
}

pub fn emergency_stop(bench: &mut Bench<'_, '_>) -> Result<Vec<f64>, Halt> {
    if bench.wiring.bench.emergency_stop.is_none() {
        return Ok(vec![0.0]);
    }
    let pin = place(bench.wiring, Signal::EmergencyStop, 0);
    for (pressed, text, trouble) in [
        (
            true,
            "Press the emergency stop",
            "stayed closed with the button pressed; check that its normally closed contact is the only path",
        ),
        (
            false,
            "Release the emergency stop",
            "stayed open with the button released; check the contact and the wire",
        ),
    ] {
        if !shows(bench, Action::EmergencyStop { pressed }, text.to_owned(), |status| {
            status.emergency_stop == pressed
        })? {
            let message = format!("the emergency stop's circuit {trouble} from {pin} to ground");
            return Err(Halt::Rig(Diagnosis::new("emergency-stop-faulty", message)));
        }
    }
    // The contact may bounce, and the supply take a moment to come back.
    (0..(REACTION_S * 100.0) as u32).try_for_each(|_| bench.poll_through_faults())?;
    if bench.status().fault.is_some_and(|fault| fault.kind == FaultKind::EmergencyStop) {
        bench.command(Command::ClearFault)?;
    }
    Ok(vec![1.0])
}

pub fn switch(bench: &mut Bench<'_, '_>, axis: usize) -> Result<Vec<f64>, Halt> {
    // An axis that rests on its switch must back off to show that it releases, and homing bounds that.
    if bench.status().tripped.contains(axis) && !bench.rig.axes[axis].has_gains {
        bench.centre_by_hand(axis)?;
    } else if bench.status().tripped.contains(axis) {
        bench.engage(axis)?;
        bench.home(axis)?;
        bench.command(Command::Stop)?;
        return Ok(vec![1.0]);
    }
    let name = &bench.rig.axes[axis].name;
    let pin = place(bench.wiring, Signal::Switch, axis);
    for (covered, text, code, trouble) in [
        (
            true,
            format!("Hold steel to the home switch of {name}"),
            "switch-not-found",
            "did not trip; check its power, its gap, its `output` setting",
        ),
        (
            false,
            "Take the steel away".to_owned(),
            "switch-never-released",
            "did not release; check for metal near it, its pull resistor",
        ),
    ] {
        let action = Action::CoverSwitch { axis: axis as u8, covered };
        if !shows(bench, action, text, |status| status.tripped.contains(axis) == covered)? {
            let message = format!("the home switch {trouble}, and its wire to {pin}");
            return Err(Halt::Device(Diagnosis::new(code, message).of(name)));
        }
    }
    Ok(vec![1.0])
}

pub fn end_switch(bench: &mut Bench<'_, '_>, axis: usize, end: End) -> Result<Vec<f64>, Halt> {
    let (name, signal) = (&bench.rig.axes[axis].name, Signal::EndSwitch(end));
    for (covered, text, trouble) in [
        (true, format!("Trip the {signal} of {name}, and keep it so"), "did not trip"),
        (false, "Let the switch go".to_owned(), "did not release"),
    ] {
        bench.ask(Action::CoverEndSwitch { axis: axis as u8, end, covered }, text, |_| false)?;
        bench.wait(REACTION_S)?;
        if bench.is_on_end_switch(axis, end)? != covered {
            let pin = place(bench.wiring, signal, axis);
            let message = format!(
                "the {signal} {trouble}; check its power, its `output` and `contact` settings, and its wire to {pin}"
            );
            return Err(Halt::Device(Diagnosis::new("end-switch", message).of(name)));
        }
    }
    Ok(vec![1.0])
}
