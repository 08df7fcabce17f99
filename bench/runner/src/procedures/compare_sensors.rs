//! `compare-sensor`: holds the rig's own voltage or current sensor against a meter.

use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::quantity::{NonNegative, Positive, Ratio, Time, Voltage};
use twinbench_protocol::MotionSample;
use twinbench_protocol::config::SupplyConfig;
use twinbench_results::{Correction, FORMAT, significant};

use super::{Planned, free_axis, read};
use crate::assess::contribution_of;
use crate::drive::bench::{SUPPLY_SENSOR, ramp, wiring_of_sensor};
use crate::drive::procedure::{
    Bench, Context, Contribution, Diagnosis, Error, Estimate, Halt, Measurand, Outline, Planner,
    Procedure, Spanned, Step, Traces, measure,
};

const GAIN_ERROR: Measurand = ("gain_error", "%");
const OFFSET: Measurand = ("offset", "A");
const SENSOR: &str = "sensor";
const DAY_S: f64 = 86_400.0;
/// A motor gets this long to reach its speed, and the sensor is averaged for at least as long.
const SETTLING_S: f64 = 1.0;
/// The meter must have answered within this time of a drive.
const DRIVE_S: f64 = 5.0;
/// No sensor that works is off by more, so the meter is then on something else.
const MOST_GAIN_ERROR: f64 = 0.2;
const DEFAULT_STABILITY: f64 = 0.001;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// "supply", or an axis for its current sensor.
    sensor: Spanned<String>,
    /// The meter: across the supply, or in the motor's lead.
    instrument: Spanned<String>,
    /// For an axis. By default half its limit.
    voltage: Option<Spanned<Positive<Voltage>>>,
    repeats: Option<Spanned<u32>>,
    /// How far the sensor's gain may wander until the correction is due.
    stability: Option<NonNegative<Ratio>>,
    valid_for: Option<Spanned<Positive<Time>>>,
}

struct Compare {
    /// With the voltage that it is driven at, each way. There is none for the supply.
    axis: Option<(usize, f64)>,
    sensor: String,
    meter: usize,
    function: String,
    repeats: usize,
    stability: f64,
    valid_days: i64,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let (settings, rig): (Settings, _) = (planner.settings()?, planner.rig);
    let axis = if settings.sensor.get_ref().trim().eq_ignore_ascii_case(SUPPLY_SENSOR) {
        let mut wirings = rig.homes().filter_map(|home| rig.wiring(home).ok());
        if rig.axes.is_empty()
            || wirings.any(|it| matches!(it.bench.supply, SupplyConfig::Assumed { .. }))
        {
            return planner.refuse(
                settings.sensor.span(),
                "the rig does not measure its motors' supply",
                "add a `supply` sensor to its wiring",
            );
        }
        None
    } else {
        let axis = planner.axis(&settings.sensor)?;
        planner.require_current(&[axis])?;
        free_axis(rig, axis).or_else(|reason| {
            planner.refuse(settings.sensor.span(), &reason, "compare its sensor with a loose motor")
        })?;
        let most_v = rig.axes[axis].max_voltage_v;
        if let Some(given) = settings.voltage.as_ref().filter(|it| it.get_ref().si() > most_v) {
            return planner.refuse(
                given.span(),
                &format!("this is above the axis's {most_v} V"),
                "lower it",
            );
        }
        Some((axis, settings.voltage.as_ref().map_or(most_v / 2.0, |it| it.get_ref().si())))
    };
    let wanted = if axis.is_some() { "current" } else { "voltage" };
    Ok(Box::new(Compare {
        axis,
        sensor: axis.map_or(SUPPLY_SENSOR, |(axis, _)| &rig.axes[axis].name).to_owned(),
        meter: planner.instrument(&settings.instrument)?,
        function: read::function(planner, &settings.instrument, None, wanted)?.0,
        repeats: planner.count(&settings.repeats, 4, 2..=50)?,
        stability: settings.stability.map_or(DEFAULT_STABILITY, |share| share.si()),
        valid_days: (planner.seconds(&settings.valid_for, 365.0 * DAY_S, DAY_S..=3660.0 * DAY_S)?
            / DAY_S) as i64,
    }))
}

impl Compare {
    /// Reads the meter, and the sensor over the same time.
    fn take_pair(
        &self,
        bench: &mut Bench<'_, '_>,
        unit: &str,
        signal: impl Fn(&MotionSample) -> f32,
    ) -> Result<(), Halt> {
        let from_us = bench.status().time_us;
        bench.wait(SETTLING_S / 2.0)?;
        let meter = bench.read_instrument(self.meter, &self.function, 1)?;
        bench.wait(SETTLING_S / 2.0)?;
        let own = bench.mean_in([from_us, bench.status().time_us], signal);
        bench.note_reading((&self.function, unit), &meter);
        bench.note_event(&[own.value().unwrap_or(f64::NAN)])
    }

    fn take_driven_pair(
        &self,
        bench: &mut Bench<'_, '_>,
        axis: usize,
        volts: f64,
    ) -> Result<(), Halt> {
        let bound = 2.0 * bench.rig.axes[axis].max_speed * DRIVE_S;
        let waveform = [ramp([0.0, volts], 300), ramp([volts; 2], (DRIVE_S * 1e3) as u32)];
        bench.come_to_rest(axis)?;
        bench.excite_together(&[(axis, &waveform)], 2.0 * bound, |bench| {
            bench.wait(SETTLING_S)?;
            self.take_pair(bench, "A", |sample| sample.axes[axis].current_a)?;
            if !bench.status().busy.contains(axis) {
                let message = format!("the meter took longer than the drive's {DRIVE_S} s; shorten its integration time");
                return Err(Halt::Device(Diagnosis::new("instrument-silent", message).of(&bench.rig.instruments[self.meter].name)));
            }
            bench.come_to_rest(axis)
        })
    }

    fn correction(&self, context: &Context<'_>, traces: &Traces, gain: f64, sd: f64) -> Correction {
        let mut correction = Correction::default();
        correction.format = FORMAT;
        correction.sensor = self.sensor.clone();
        correction.wiring = wiring_of_sensor(context.wiring, self.axis.map(|(axis, _)| axis));
        correction.factor = 1.0 / gain;
        // A tolerance stands for an even spread over its width.
        correction.tolerance = libm::hypot(3_f64.sqrt() * sd, self.stability);
        correction.meter = traces
            .log
            .instruments
            .get(&context.rig.instruments[self.meter].name)
            .cloned()
            .unwrap_or_default();
        correction.simulated = context.run.simulated;
        correction.made = context.run.started.clone();
        let due = context.today().and_then(|today| today.checked_add(self.valid_days.days()).ok());
        correction.due = due.map(|due| due.to_string()).unwrap_or_default();
        correction
    }
}

impl Procedure for Compare {
    fn measurands(&self) -> Vec<Measurand> {
        [GAIN_ERROR].into_iter().chain(self.axis.map(|_| OFFSET)).collect()
    }

    fn outline(&self) -> Outline {
        let pairs = self.repeats * if self.axis.is_some() { 2 } else { 1 };
        let outline = Outline::lasting(2.5 * SETTLING_S * pairs as f64);
        Outline {
            needs_power: true,
            reads_raw: true,
            ..outline.moving(self.axis.map(|(axis, _)| axis).as_slice())
        }
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.name_events(&[(SENSOR, if self.axis.is_some() { "A" } else { "V" })])?;
        // Its set-up must not count against a drive's time.
        bench.read_instrument(self.meter, &self.function, 1)?;
        (0..self.repeats).try_for_each(|_| match self.axis {
            Some((axis, volts)) => [volts, -volts]
                .into_iter()
                .try_for_each(|volts| self.take_driven_pair(bench, axis, volts)),
            None => self.take_pair(bench, "V", |sample| sample.supply_v),
        })
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (own, readings) = (traces.events.column(SENSOR), &traces.log.readings);
        let meter = Vec::from_iter(readings.iter().map(|it| it.value.unwrap_or(f64::NAN)));
        // Between the two directions, the zeros of both cancel. Either way round will do for the meter.
        let group = if self.axis.is_some() { 2 } else { 1 };
        let span = |values: &[f64]| (values[0] - values.get(1).unwrap_or(&0.0)).abs();
        let gains = Vec::from_iter(
            own.chunks(group).zip(meter.chunks(group)).map(|(own, meter)| span(own) / span(meter)),
        );
        let (Some(first), Some(meter_span)) =
            (readings.first(), meter.chunks(group).next().map(span))
        else {
            return Ok(());
        };
        let (step_size, declared) = match self.axis {
            Some((axis, _)) => {
                (context.wiring.current_step_a(axis), context.wiring.current_tolerances[axis])
            }
            None => (context.wiring.supply_step_v(), context.wiring.voltage_tolerance),
        };
        let of_meter = first.budget.iter().map(contribution_of).map(|mut line| {
            line.sd /= meter[0].abs();
            line.sign *= -(meter[0].signum() as i8);
            line
        });
        let gain = of_meter.fold(Estimate::mean_of(&gains), Estimate::with);
        let gain =
            gain.with(Contribution::rectangular("the sensor's steps", step_size / meter_span));
        measure(step, [GAIN_ERROR], [&gain.shifted(-1.0).scaled(100.0)]);
        let Some((ratio, sd)) =
            gain.value().zip(gain.sd()).filter(|(ratio, _)| (ratio - 1.0).abs() <= MOST_GAIN_ERROR)
        else {
            let message = format!(
                "the meter reads {} and the sensor {}; check that the meter is on the same wire, and the sensor's scale in the rig file",
                significant(meter[0], 4),
                significant(own.first().copied().unwrap_or(f64::NAN), 4)
            );
            step.diagnoses.push(Diagnosis::new("meter-disagrees", message).of(&self.sensor));
            return Ok(());
        };
        if self.axis.is_some() {
            let way = |own: &[f64], meter: &[f64]| {
                ((own[0] - own[own.len() - 1]) * (meter[0] - meter[meter.len() - 1])).signum()
            };
            let offset = |(own, meter): (&[f64], &[f64])| {
                (own.iter().sum::<f64>() - way(own, meter) * ratio * meter.iter().sum::<f64>())
                    / 2.0
            };
            let offsets = Vec::from_iter(own.chunks(2).zip(meter.chunks(2)).map(offset));
            measure(
                step,
                [OFFSET],
                [&Estimate::mean_of(&offsets)
                    .with(Contribution::rectangular("the sensor's steps", step_size / 2.0))],
            );
        }
        let correction = self.correction(context, traces, ratio, sd);
        let [now, before] =
            [correction.tolerance, declared].map(|share| significant(100.0 * share, 2));
        if correction.tolerance < declared.max((ratio - 1.0).abs()) {
            step.notes.push(format!(
                "With the correction, the sensor's tolerance is {now} % in place of {before} %."
            ));
            step.correction = Some(correction);
        } else {
            step.notes.push(format!("A correction would be good to {now} %, and the rig file's {before} % is no worse, so none is made."));
        }
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}
