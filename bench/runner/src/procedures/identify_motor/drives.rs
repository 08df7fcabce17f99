//! The recorded drives as the fit takes them, with the voltage that the bridge really gave.

use std::borrow::Cow;
use std::ops::Range;

use twinbench_analysis::motor::{self, Identification, Input, Motion, Options, Recording};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::Axis;
use twinbench_protocol::PWM_HZ;
use twinbench_records::recording::{TIME, Trace};

use crate::assess::motor::bridge::dead_time_v;
use crate::drive::bench::{CURRENT, POSITION, SUPPLY, VOLTAGE};

/// Above this share of the supply, a bridge has stopped switching.
const FULL_DUTY: f64 = 0.999;
/// Of the supply.
const JUMP_SHARE: f64 = 0.1;
/// The true L / R may be this many times the fitted one, and is at least so long.
const MOST_RISE_TIMES: f64 = 1.3;
const LEAST_RISE_S: f64 = 0.07e-3;
/// The fit finds any L / R that is longer than this.
const LONGEST_UNSEEN_RISE_S: f64 = 0.5e-3;

pub struct Drives<'a> {
    /// Each drive's number and rows.
    pub parts: Vec<(usize, Range<usize>)>,
    pub volts: Cow<'a, [f64]>,
    /// Empty without a sensor.
    pub amps: Cow<'a, [f64]>,
    pub supply_v: &'a [f64],
    time_s: &'a [f64],
    positions: &'a [f64],
    axis: &'a Axis,
}

impl<'a> Drives<'a> {
    pub fn new(axis: &'a Axis, filter_s: f64, trace: &'a Trace, last_part: usize) -> Self {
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
        let mut drives =
            Self { parts, volts, amps: amps.into(), supply_v, time_s, positions, axis };
        if filter_s > 0.0 {
            drives.undo_filter(amps, filter_s);
        }
        drives
    }

    /// A low-pass filter's input is its output, plus its time constant times that output's slope.
    fn undo_filter(&mut self, filtered_a: &[f64], filter_s: f64) {
        let amps = self.amps.to_mut();
        for (_, rows) in &self.parts {
            for row in rows.start + 1..rows.end {
                // At a jump of the voltage, the next row belongs to another slope.
                let jumps =
                    (self.volts[row] - self.volts[row - 1]).abs() > JUMP_SHARE * self.supply_v[row];
                let last = if jumps || row + 1 == rows.end { row } else { row + 1 };
                let slope = (filtered_a[last] - filtered_a[row - 1])
                    / (self.time_s[last] - self.time_s[row - 1]);
                amps[row] += filter_s * slope;
            }
        }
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

    /// A declared dead time takes more fits, and how far they differ enters the budgets.
    pub fn fit(&mut self, options: &Options, blur_s: f64) -> Result<Identification, Error> {
        let mut plain = motor::identify(&self.recordings(), options)?;
        if self.axis.bridge.dead_share == 0.0 {
            return Ok(plain);
        }
        let [least_h, most_h] = inductances_h(&plain, blur_s);
        let [most_v, least_v] = [least_h, most_h.max(vaguest_inductance_h(&plain))]
            .map(|henry| self.less_dead_time(&plain, henry));
        let mut at_least_lost = None;
        let differing = most_v.iter().zip(&least_v).filter(|(most, least)| most != least).count();
        let between_v =
            most_v.iter().zip(&least_v).map(|(most, least)| (most + least) / 2.0).collect();
        if differing > most_v.len() / 20 {
            self.volts = Cow::Owned(most_v);
            at_least_lost = Some(motor::identify(&self.recordings(), options)?);
        }
        self.volts = Cow::Owned(between_v);
        let mut found = motor::identify(&self.recordings(), options)?;
        let tolerance = self.axis.bridge.tolerance;
        widen(&mut found, &mut plain, |apart| {
            Contribution::rectangular("dead time", tolerance * apart)
        });
        if let Some(other) = &mut at_least_lost {
            widen(&mut found, other, |apart| {
                Contribution::normal("dead time in the ripple", apart / 1.5, f64::INFINITY)
            });
        }
        Ok(found)
    }

    /// It opposes the current. While the ripple spans zero, the dead times at its two ends cancel.
    fn less_dead_time(&self, plain: &Identification, henry: f64) -> Vec<f64> {
        let (mut volts, dead_share) = (self.volts.to_vec(), self.axis.bridge.dead_share);
        let zero_a = plain.current_offset.value().unwrap_or(0.0);
        for ((_, rows), trace) in self.parts.iter().zip(&plain.traces) {
            for (place, row) in rows.clone().enumerate() {
                let (supply_v, duty) =
                    (self.supply_v[row], (volts[row] / self.supply_v[row]).abs());
                let ripple_a = supply_v * duty * (1.0 - duty) / (f64::from(PWM_HZ) * henry);
                // The next row's current has flowed in this row's tick.
                let fitted_a =
                    trace.fitted_current_a.get(place + 1).or(trace.fitted_current_a.last());
                let amps = fitted_a.map_or(volts[row], |amps| amps - zero_a);
                if duty > dead_share && duty < FULL_DUTY && amps.abs() > ripple_a / 2.0 {
                    volts[row] -= dead_time_v(&self.axis.bridge, supply_v).copysign(amps);
                }
            }
        }
        volts
    }
}

/// The least and the most that the true inductance may be, if the sensor may lengthen L / R by
/// `blur_s`. Without current there is no telling.
pub fn inductances_h(found: &Identification, blur_s: f64) -> [f64; 2] {
    let Some(ohm) = found.resistance.value() else { return [f64::INFINITY; 2] };
    let rise_s = found.inductance.value().map_or(blur_s, |henry| henry / ohm).max(LEAST_RISE_S);
    [(rise_s / MOST_RISE_TIMES - blur_s).max(LEAST_RISE_S), rise_s * MOST_RISE_TIMES]
        .map(|rise_s| rise_s * ohm)
}

/// The top of the fit's own interval, which is far up where the current rises within a sample.
fn vaguest_inductance_h(found: &Identification) -> f64 {
    match found.inductance.value().zip(found.inductance.sd()) {
        Some((henry, sd)) => henry + 2.0 * sd,
        None => LONGEST_UNSEEN_RISE_S * found.resistance.value().unwrap_or(0.0),
    }
}

/// Gives each figure a line for how far another fit's is from it.
fn widen(
    found: &mut Identification,
    other: &mut Identification,
    line: impl Fn(f64) -> Contribution,
) {
    for (own, other) in figures(found).zip(figures(other)) {
        let apart = own.value().zip(other.value()).map_or(0.0, |(own, other)| own - other);
        *own = own.clone().with(line(apart));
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
        &mut found.inductance,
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
