//! The recorded drives as the fit takes them, with the voltage that the bridge really gave.

use std::borrow::Cow;
use std::ops::Range;

use twinbench_analysis::motor::{self, Identification, Input, Motion, Options, Recording};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::Axis;
use twinbench_protocol::PWM_HZ;
use twinbench_records::recording::{TIME, Trace};

use crate::drive::bench::{CURRENT, POSITION, SUPPLY, VOLTAGE};

/// Above this share of the supply, a bridge has stopped switching.
const FULL_DUTY: f64 = 0.999;
/// While every switch is open, two diodes carry the current.
const DIODES_V: f64 = 1.4;

pub struct Drives<'a> {
    /// Each drive's number and rows.
    pub parts: Vec<(usize, Range<usize>)>,
    pub volts: Cow<'a, [f64]>,
    /// Empty without a sensor.
    pub amps: &'a [f64],
    pub supply_v: &'a [f64],
    time_s: &'a [f64],
    positions: &'a [f64],
    axis: &'a Axis,
}

impl<'a> Drives<'a> {
    pub fn new(axis: &'a Axis, trace: &'a Trace, last_part: usize) -> Self {
        let [volts, amps, positions] =
            [VOLTAGE, CURRENT, POSITION].map(|signal| trace.signal(&axis.name, signal));
        let mut parts = trace.parts();
        parts.retain(|(part, _)| *part <= last_part);
        // After the waveform the winding may be open, and then its voltage is unknown.
        for (_, rows) in &mut parts {
            rows.end =
                rows.clone().rfind(|row| volts[*row] != 0.0).map_or(rows.end, |last| last + 1);
        }
        let (time_s, supply_v) = (trace.column(TIME), trace.column(SUPPLY));
        let volts = match axis.bridge.max_duty {
            None => Cow::Borrowed(volts),
            Some(duty) => {
                let given = |(volts, supply_v): (&f64, &f64)| {
                    volts.abs().min(duty * supply_v).copysign(*volts)
                };
                volts.iter().zip(supply_v).map(given).collect()
            }
        };
        Self { parts, volts, amps, supply_v, time_s, positions, axis }
    }

    pub fn recordings(&self) -> Vec<Recording<'_>> {
        let recording = |(_, rows): &(usize, Range<usize>)| {
            let [time_s, volts, positions] =
                [self.time_s, &self.volts, self.positions].map(|column| &column[rows.clone()]);
            let plain = Recording::new(time_s, Input::Voltage(volts), Motion::Position(positions));
            self.amps.get(rows.clone()).map_or(plain, |amps| plain.with_current(amps))
        };
        self.parts.iter().map(recording).collect()
    }

    /// With a declared dead time it fits twice, and how far the two differ enters the budgets.
    pub fn fit(&mut self, options: &Options) -> Result<Identification, Error> {
        let mut plain = motor::identify(&self.recordings(), options)?;
        if self.axis.bridge.dead_share == 0.0 {
            return Ok(plain);
        }
        self.take_dead_time_off(&plain);
        let mut found = motor::identify(&self.recordings(), options)?;
        for (own, plain) in figures(&mut found).zip(figures(&mut plain)) {
            let apart = own.value().zip(plain.value()).map_or(0.0, |(own, plain)| own - plain);
            let line = Contribution::rectangular("dead time", self.axis.bridge.tolerance * apart);
            *own = own.clone().with(line);
        }
        Ok(found)
    }

    /// It opposes the current. While the ripple spans zero, the dead times at its two ends cancel.
    fn take_dead_time_off(&mut self, plain: &Identification) {
        let volts = self.volts.to_mut();
        let zero_a = plain.current_offset.value().unwrap_or(0.0);
        let henry = plain.inductance.value().unwrap_or(f64::INFINITY);
        for ((_, rows), trace) in self.parts.iter().zip(&plain.traces) {
            for (place, row) in rows.clone().enumerate() {
                let (supply_v, duty) =
                    (self.supply_v[row], (volts[row] / self.supply_v[row]).abs());
                let ripple_a = supply_v * duty * (1.0 - duty) / (f64::from(PWM_HZ) * henry);
                // The next row's current has flowed in this row's tick.
                let fitted_a =
                    trace.fitted_current_a.get(place + 1).or(trace.fitted_current_a.last());
                let amps = fitted_a.map_or(volts[row], |amps| amps - zero_a);
                if duty > self.axis.bridge.dead_share
                    && duty < FULL_DUTY
                    && amps.abs() > ripple_a / 2.0
                {
                    volts[row] -=
                        (self.axis.bridge.dead_share * (supply_v + DIODES_V)).copysign(amps);
                }
            }
        }
    }
}

fn figures(found: &mut Identification) -> impl Iterator<Item = &mut Estimate> {
    let rated = found.sheet.iter_mut().flat_map(|sheet| {
        [
            &mut sheet.no_load_speed,
            &mut sheet.no_load_current,
            &mut sheet.stall_current,
            &mut sheet.stall_torque,
        ]
    });
    let constants = [
        &mut found.resistance,
        &mut found.resistance_at_20c,
        &mut found.torque_constant,
        &mut found.inertia,
        &mut found.viscous_friction,
        &mut found.coulomb_friction,
        &mut found.voltage_drop,
        &mut found.gain,
        &mut found.time_constant,
    ];
    constants.into_iter().chain(rated)
}
