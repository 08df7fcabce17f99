//! Turns what the controller and the link report into what a technician should check.

use twinbench_files::rig::{Rig, Wiring};
use twinbench_link::LinkError;
use twinbench_protocol::converter::Description;
use twinbench_protocol::{Fault, FaultKind, GaugeError, Signal};
use twinbench_results::{Diagnosis, significant};

use crate::drive::stops::Stop;
use crate::drive::wires::place;
use crate::machine;

pub fn link(error: &LinkError) -> Diagnosis {
    let code = match error {
        LinkError::Unreachable(_) => "link-unreachable",
        LinkError::Restarted => "controller-restarted",
        LinkError::Refused(_) => "command-refused",
        _ => "link-lost",
    };
    Diagnosis::new(code, error.to_string())
}

pub fn fault(rig: &Rig, wiring: &Wiring, fault: &Fault) -> Diagnosis {
    let axis = fault.axis.map(usize::from);
    let at = |signal| place(wiring, signal, axis.unwrap_or(0));
    let Fault { value, limit, .. } = *fault;
    let motion =
        axis.and_then(|axis| rig.axes.get(axis)).map(|axis| axis.motion).unwrap_or_default();
    let (value_moved, limit_moved, value_ms) =
        (motion.show(value.into()), motion.show(limit.into()), value * 1e3);
    let (code, message) = match fault.kind {
        FaultKind::HostSilent => (
            "host-silent",
            format!(
                "the controller heard nothing for {value_ms:.0} ms and stopped; check the cable, and keep this computer from sleeping or swapping"
            ),
        ),
        FaultKind::EmergencyStop => (
            "emergency-stop",
            format!(
                "the emergency stop's circuit is open; release the button, or check its wire from {} to ground",
                at(Signal::EmergencyStop)
            ),
        ),
        FaultKind::OverCurrent => (
            Stop::OverCurrent.code(),
            format!(
                "the current reached {value:.1} A, and the limit is {limit:.1} A; look for a short or a jam, check the sensor ({}), or lower the voltage",
                at(Signal::Current)
            ),
        ),
        FaultKind::Overheating => (
            Stop::Overheating.code(),
            format!(
                "the RMS current reached its limit of {limit:.1} A; let the motor cool, then lighten its load, lower the repeats, or lower `gains.kd` if the servo buzzes"
            ),
        ),
        FaultKind::Stall => (
            Stop::Stall.code(),
            format!(
                "the motor drew {value:.1} A without turning; look for a jam or a hard stop, then check the encoder ({})",
                at(Signal::Encoder)
            ),
        ),
        FaultKind::FollowingError => (
            Stop::FollowingError.code(),
            format!(
                "the axis fell {value_moved} behind its set point, and the limit is {limit_moved}; look for an obstacle, and check the gains and the encoder ({})",
                at(Signal::Encoder)
            ),
        ),
        FaultKind::NoFeedback => (
            "no-feedback",
            format!(
                "the count stood still at {value:.1} V, with too little current for a stall; check the encoder's power and wires ({}), then the motor's leads",
                at(Signal::Encoder)
            ),
        ),
        FaultKind::NoCurrent => ("no-current-signal", no_current(wiring, axis.unwrap_or(0))),
        FaultKind::NoDrive => {
            ("motor-open", no_drive(wiring, axis.unwrap_or(0), &significant(value.into(), 3)))
        }
        FaultKind::NoMotion => (
            Stop::NoMotion.code(),
            no_motion(wiring, axis.unwrap_or(0), &significant(value.into(), 3)),
        ),
        FaultKind::EndSwitch(end) => (
            "end-switch",
            format!(
                "{}; check the home position, the travel and the encoder, then the switch's wire to {}. The next run backs it off",
                fault.kind,
                at(Signal::EndSwitch(end))
            ),
        ),
        FaultKind::TravelLimit if limit > 0.0 => (
            Stop::TravelLimit.code(),
            format!(
                "the axis ran much faster than its `limits.speed`, and was stopped after {limit_moved}; raise that limit, lower the voltage, or check the size of the encoder's count"
            ),
        ),
        FaultKind::TravelLimit => (
            Stop::TravelLimit.code(),
            format!(
                "the axis went {value_moved} beyond its travel; check the home position and the gains, or move the path inwards"
            ),
        ),
        FaultKind::PathStarved => (
            "path-starved",
            "the set points did not arrive in time; check the cable, and close busy programs"
                .to_owned(),
        ),
        FaultKind::SupplyLow => ("supply-low", supply_low(wiring, value.into(), rig.supply_v)),
        FaultKind::LoopLate => (
            "loop-late",
            format!(
                "the control loop fell {value_ms:.0} ms behind its 1 kHz; allow it real-time priority, close busy programs, and see with `twinbench doctor` how long a tick takes"
            ),
        ),
        FaultKind::SwitchNotFound => (
            "switch-not-found",
            format!(
                "the home switch did not trip within {limit_moved} of search; check its power, its gap, its wire to {}, and the sign of `search_speed`",
                at(Signal::Switch)
            ),
        ),
        FaultKind::SwitchNeverReleased => (
            "switch-never-released",
            format!(
                "the home switch was still tripped after backing off {limit_moved}; check its power, its wire to {}, its `contact` setting, and for metal near it",
                at(Signal::Switch)
            ),
        ),
        FaultKind::SwitchUnsteady => (
            "switch-unsteady",
            format!(
                "the home switch never held a level; check its wire to {}, and keep it away from the motor's leads",
                at(Signal::Switch)
            ),
        ),
        FaultKind::EncoderLostEdges => (
            "encoder-lost-edges",
            format!(
                "edges of the encoder ({}) were lost; lower the speed, or count them with an LS7366R",
                at(Signal::Encoder)
            ),
        ),
        FaultKind::DeviceFailed(signal) => (
            "device-not-responding",
            format!(
                "the {signal} does not respond; check the power and the wires of {}",
                at(signal)
            ),
        ),
        kind => ("controller-fault", kind.to_string()),
    };
    let diagnosis = Diagnosis::new(code, message);
    match axis.and_then(|axis| rig.axes.get(axis)) {
        Some(axis) => diagnosis.of(&axis.name),
        None => diagnosis,
    }
}

/// In a closed chain, whatever holds one joint back strains them all.
pub fn with_fellows(rig: &Rig, axis: usize, mut diagnosis: Diagnosis) -> Diagnosis {
    let is_closed = machine::of(rig).is_some_and(|machine| machine.is_closed_chain());
    let fellows = machine::linked_axes(rig, axis).into_iter().filter(|it| is_closed && *it != axis);
    diagnosis.other_suspects = fellows.map(|it| rig.axes[it].name.clone()).collect();
    if !diagnosis.other_suspects.is_empty() {
        diagnosis.message += &format!(
            ". The joints are tied together, so the cause may as well be in {}",
            diagnosis.other_suspects.join(", ")
        );
    }
    diagnosis
}

pub fn no_current(wiring: &Wiring, axis: usize) -> String {
    format!(
        "the motor follows its drive, but its current reading does not, so no current limit would hold; check the sensor ({})",
        place(wiring, Signal::Current, axis)
    )
}

pub fn no_drive(wiring: &Wiring, axis: usize, volts: &str) -> String {
    let [bridge, sensor, encoder] =
        [Signal::Bridge, Signal::Current, Signal::Encoder].map(|it| place(wiring, it, axis));
    format!(
        "at {volts} V no current showed, and the motor gave no drive; check the motor's two leads, the bridge's supply, and its inputs ({bridge}). If it did drive, check the current sensor ({sensor}) and the encoder ({encoder})"
    )
}

pub fn no_motion(wiring: &Wiring, axis: usize, volts: &str) -> String {
    let [bridge, encoder] = [Signal::Bridge, Signal::Encoder].map(|it| place(wiring, it, axis));
    format!(
        "at {volts} V the count stood still, and no current sensor says why; check the encoder ({encoder}), the motor's leads and the bridge ({bridge}), then look for a jam, or raise the axis's `nudge`"
    )
}

/// Homing that searches away from its switch fails as a broken switch does.
pub fn wrong_search_sign(rig: &Rig, wiring: &Wiring, axis: usize) -> Option<Diagnosis> {
    let (own, home) = (&rig.axes[axis], wiring.axes[axis].home?);
    let ([low, high], switch) = (own.travel?, own.home?);
    let [ahead, behind] = if home.search_speed > 0.0 {
        [high - switch, switch - low]
    } else {
        [switch - low, high - switch]
    };
    // A switch's target may reach far, if the axis can back off it from anywhere.
    if ahead <= behind || ahead <= f64::from(home.max_back_off + home.clearance) {
        return None;
    }
    let [switch, low, high] = [switch, low, high].map(|at| own.motion.show(at));
    let sign = if home.search_speed > 0.0 { "negative" } else { "positive" };
    let message = format!(
        "the sign of `home.search_speed` points away from the switch, which is at {switch} in a travel of {low} to {high}; make it {sign}, or correct `home.position`"
    );
    Some(Diagnosis::new("search-reversed", message).of(&own.name))
}

pub fn blocked_while_homing(rig: &Rig, wiring: &Wiring, axis: usize, tripped: bool) -> Diagnosis {
    let (code, change) = if tripped {
        ("switch-never-released", "released")
    } else {
        ("switch-not-found", "tripped")
    };
    let message = format!(
        "the axis was blocked before its home switch {change}; if it is at the end of its travel, check the switch's power, its gap and its wire to {}, and otherwise look for an obstacle",
        place(wiring, Signal::Switch, axis)
    );
    Diagnosis::new(code, message).of(&rig.axes[axis].name)
}

pub fn supply_low(wiring: &Wiring, volts: f64, nominal_v: f64) -> String {
    let sensor = place(wiring, Signal::Supply, 0);
    format!(
        "the motor supply reads {volts:.1} V instead of {nominal_v} V; switch it on, then check its current limit, its fuse, the emergency stop and the sensor ({sensor})"
    )
}

/// `last` is the last thing that the converter's driver reported.
pub fn silent_gauge(
    rig: &Rig,
    wiring: &Wiring,
    gauge: usize,
    last: Option<GaugeError>,
) -> Diagnosis {
    let chip = place(wiring, Signal::Gauge, gauge);
    let Description { when_silent, when_spoilt, .. } = wiring.gauges[gauge].describe();
    let (code, message) = match last {
        Some(GaugeError::Saturated) => (
            "gauge-saturated",
            format!(
                "{chip} reads the end of its range; check the bridge's four wires for a break, and the sensor for overload"
            ),
        ),
        Some(GaugeError::DataStuckLow) => (
            "gauge-not-responding",
            format!(
                "{chip} never raises DOUT, which would look like a steady zero; check DOUT for a short to ground, the SCK wire, and the chip's power"
            ),
        ),
        Some(error @ (GaugeError::ClockPulseTooLong | GaugeError::ChipReset)) => (
            "gauge-not-responding",
            format!("{chip} gives no sound sample: {error}; {when_spoilt}"),
        ),
        _ => ("gauge-not-responding", format!("{chip} {when_silent}")),
    };
    Diagnosis::new(code, message).of(&rig.gauges[gauge].name)
}
