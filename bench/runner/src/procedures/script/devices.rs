//! A script's calls on axes and gauges.

use serde_json::{Value, json};
use twinbench_analysis::calibration::load_from_reading;

use super::calls::Drive;
use super::session::{Session, reading};
use crate::drive::bench::ramp;
use crate::drive::procedure::{Bench, Contribution, Estimate, Halt};
use crate::machine;
use crate::procedures::{free_axis, move_alone, origin};

/// The controller plays one voltage for ten minutes at most.
const DRIVES_S: std::ops::RangeInclusive<f64> = 0.05..=600.0;
/// A current sensor's zero is read for this long before a drive.
const ZERO_S: f64 = 0.2;
/// A drive's figures come from its second half, and from no more than this.
const MOST_STEADY_S: f64 = 2.0;

impl Session<'_> {
    fn axis(&self, name: &str) -> Result<usize, Halt> {
        let axes = self.script.axes.iter().map(|axis| (*axis, &self.context.rig.axes[*axis].name));
        self.find("the step's `axes`", name, axes)
    }

    /// With `goes_on`, other calls are served meanwhile.
    pub fn drive(
        &mut self,
        bench: &mut Bench<'_, '_>,
        drive: &Drive,
        goes_on: bool,
    ) -> Result<Value, Halt> {
        let (axis, volts, seconds) = (self.axis(&drive.axis)?, drive.volts, drive.seconds);
        let own = &bench.rig.axes[axis];
        free_axis(bench.rig, axis)
            .or_else(|reason| self.refuse(&format!("{reason}, so `move` it instead")))?;
        if volts.abs() > own.max_voltage_v || !DRIVES_S.contains(&seconds) {
            return self.refuse(&format!(
                "{} takes up to {} V, for {} to {} s",
                own.name,
                own.max_voltage_v,
                DRIVES_S.start(),
                DRIVES_S.end()
            ));
        }
        self.check_time(bench, seconds)?;
        bench.prove(axis)?;
        bench.come_to_rest(axis)?;
        let resting_us = bench.status().time_us;
        bench.wait(ZERO_S)?;
        let zero = bench.mean_in([resting_us, u64::MAX], |sample| sample.axes[axis].current_a);

        let (waveform, mut began_us) = ([ramp([volts; 2], (seconds * 1e3).round() as u32)], 0);
        bench.excite_together(&[(axis, &waveform)], 2.0 * own.max_speed * seconds, |bench| {
            began_us = bench.status().time_us;
            if !goes_on {
                return Ok(());
            }
            self.is_driving = true;
            self.reply(&json!({}))?;
            self.serve(bench)?;
            self.is_driving = false;
            if bench.status().busy.contains(axis) {
                Ok(())
            } else {
                self.refuse("a drive ended before the calls during it did; make it longer")
            }
        })?;
        let ended_us = began_us + (seconds * 1e6) as u64;
        Ok(self.steady(
            bench,
            axis,
            [ended_us - ((seconds / 2.0).min(MOST_STEADY_S) * 1e6) as u64, ended_us],
            &zero,
        ))
    }

    fn steady(
        &self,
        bench: &Bench<'_, '_>,
        axis: usize,
        window_us: [u64; 2],
        zero: &Estimate,
    ) -> Value {
        let (rig, own, wiring) = (bench.rig, &bench.rig.axes[axis], self.context.wiring);
        let shared = |estimate: Estimate, line: &str, source: &str, share: f64| {
            let effect = share * estimate.value().unwrap_or(0.0);
            estimate.with(Contribution::rectangular(line, effect).shared_as(source, effect))
        };
        let (speed, span_s) = bench.speed_in(window_us, axis);
        let speed =
            speed.with(Contribution::rectangular("encoder resolution", own.per_count / span_s));
        let volts = bench.mean_in(window_us, |sample| {
            sample.supply_v * f32::from(sample.axes[axis].duty) / f32::from(i16::MAX)
        });
        let amps = bench
            .mean_in(window_us, |sample| sample.axes[axis].current_a)
            .shifted(-zero.value().unwrap_or(0.0));
        let amps = amps.with(Contribution::normal(
            "current zero",
            zero.sd().unwrap_or(0.0),
            f64::INFINITY,
        ));
        let amps = amps.with(Contribution::rectangular(
            "current resolution",
            wiring.current_step_a(axis) / 2.0,
        ));
        let current = shared(
            amps,
            "current gain",
            &format!("{} current gain", own.name),
            wiring.current_tolerances[axis],
        );
        json!({
            "speed": reading(&format!("{}/s", own.motion.unit()), &shared(speed, "time base", "time base", -rig.clock_tolerance)),
            "voltage": reading("V", &shared(volts, "voltage gain", "voltage gain", wiring.voltage_tolerance)),
            "current": wiring.senses_current(axis).then(|| reading("A", &current)),
        })
    }

    /// On a free shaft, positions count from where its servo took hold.
    pub fn move_axis(
        &self,
        bench: &mut Bench<'_, '_>,
        name: &str,
        position: f64,
    ) -> Result<(), Halt> {
        let (axis, rig) = (self.axis(name)?, bench.rig);
        if !rig.axes[axis].has_gains {
            return self.refuse(&format!("{} has no servo gains", rig.axes[axis].name));
        }
        machine::check_poses(
            rig,
            &machine::linked_axes(rig, axis),
            &[machine::stance(rig, axis, position)],
        )
        .or_else(|reason| self.refuse(&reason))?;
        if !bench.status().driving.contains(axis) || rig.axes[axis].home.is_some() {
            origin(bench, axis)?;
        }
        let distance = (position - bench.positions(&[axis])?[0]).abs();
        self.check_time(bench, distance / rig.axes[axis].max_speed)?;
        move_alone(bench, axis, position)
    }

    pub fn position(&self, bench: &mut Bench<'_, '_>, name: &str) -> Result<Value, Halt> {
        let axis = self.axis(name)?;
        let own = &bench.rig.axes[axis];
        let position = Estimate::new(bench.positions(&[axis])?[0])
            .with(Contribution::rectangular("encoder resolution", own.per_count / 2.0))
            .with(Contribution::rectangular("position instrument", own.encoder_tolerance));
        Ok(reading(own.motion.unit(), &position))
    }

    /// The gauge's place in the rig, and its mean reading in V/V.
    fn read_gauge(
        &self,
        bench: &mut Bench<'_, '_>,
        name: &str,
        seconds: f64,
    ) -> Result<(usize, Estimate), Halt> {
        let gauges =
            self.script.gauges.iter().map(|gauge| (*gauge, &self.context.rig.gauges[*gauge].name));
        let gauge = self.find("the step's `gauges`", name, gauges)?;
        self.check_time(bench, seconds)?;
        Ok((gauge, bench.mean_reading(gauge, seconds)?))
    }

    pub fn tare(
        &mut self,
        bench: &mut Bench<'_, '_>,
        name: &str,
        seconds: f64,
    ) -> Result<(), Halt> {
        let (gauge, zero) = self.read_gauge(bench, name, seconds)?;
        self.zeros.insert(gauge, zero);
        Ok(())
    }

    pub fn weigh(
        &self,
        bench: &mut Bench<'_, '_>,
        name: &str,
        seconds: f64,
    ) -> Result<Value, Halt> {
        let (gauge, output) = self.read_gauge(bench, name, seconds)?;
        let load = self.context.calibration(gauge).and_then(|calibration| {
            let zero = self.zeros.get(&gauge);
            let zero_reading = zero.and_then(Estimate::value);
            let coefficients = calibration.tared(zero_reading.unwrap_or(calibration.zero_reading));
            let load_of = |reading| load_from_reading(&coefficients, reading).ok();
            // A fitted curve misses its own zero a little.
            let load_n = load_of(output.value()?)? - zero_reading.and_then(load_of).unwrap_or(0.0);
            let certified = calibration
                .measure(output.value()? - zero_reading.unwrap_or(calibration.zero_reading));
            let per_newton = *coefficients.get(1)?;
            let noise =
                output.budget().iter().chain(zero.map_or(&[][..], Estimate::budget)).cloned();
            let noise = noise.fold(Estimate::new(0.0), Estimate::with).scaled(per_newton.recip());
            Some(match certified {
                Some((load_n, within_n)) => noise.shifted(load_n).with(Contribution::normal(
                    "calibration",
                    within_n / 1.96,
                    f64::INFINITY,
                )),
                None => noise
                    .shifted(load_n)
                    .with_relative_tolerance("weights", calibration.weights_tolerance),
            })
        });
        Ok(
            json!({ "output": reading("V/V", &output), "load": load.map(|load| reading(self.context.rig.gauges[gauge].unit(), &load)) }),
        )
    }
}
