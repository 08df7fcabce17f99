//! `identify-motor`: drives the motor, and fits its equations to the whole response.

mod allowances;
mod free;
mod learn;
mod repeats;
mod sheet;
mod sweep;

use free::{Free, Losses, Waveform};
use schemars::JsonSchema;
use serde::Deserialize;
use sweep::Sweep;
use twinbench_analysis::Error;
use twinbench_analysis::motor::{self, Input, Motion, Recording, Tolerances};
use twinbench_analysis::tuning;
use twinbench_files::Spanned;
use twinbench_files::quantity::{self, NonNegative, Positive, Signed, Temperature, Time, Voltage};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::config::CurrentConfig;
use twinbench_results::Step;

use super::{Context, Planned, Planner, Procedure, Unseen};
use crate::assess::{self, Measurand};
use crate::drive::bench::{Bench, CURRENT, Halt, POSITION, SUPPLY, VOLTAGE};
use crate::drive::findings::Findings;
use crate::drive::procedure::Outline;
use crate::machine;
use twinbench_records::recording::{TIME, Traces};

const DEFAULT_TEMPERATURE_TOLERANCE_K: f64 = 2.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    axis: Spanned<String>,
    voltages: Option<Spanned<Vec<Spanned<Signed<Voltage>>>>>,
    rated_voltage: Option<Spanned<Positive<Voltage>>>,
    repeats: Option<Spanned<u32>>,
    duration: Option<Spanned<Positive<Time>>>,
    waveform: Option<Spanned<Waveform>>,
    temperature: Option<Spanned<Signed<Temperature>>>,
    temperature_tolerance: Option<NonNegative<Temperature>>,
}

enum Drive {
    Free(Free),
    /// An axis with travel limits.
    Sweep(Sweep),
}

struct IdentifyMotor {
    axis: usize,
    linked: Vec<usize>,
    drive: Drive,
    slides: bool,
    /// Of a shaft that turns freely, which has a data sheet's figures.
    rated_v: Option<f64>,
    temperature_c: Option<f64>,
    temperature_tolerance_k: f64,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let axis = planner.rig.find_axis(planner.document, &settings.axis)?;
    let own = &planner.rig.axes[axis];
    let most_v = own.max_voltage_v;
    let voltages_v = match &settings.voltages {
        None => vec![most_v / 2.0, most_v],
        Some(list) if !(1..=free::MOST_VOLTAGES).contains(&list.get_ref().len()) => {
            return planner.refuse(
                list.span(),
                &format!("give from 1 to {} voltages", free::MOST_VOLTAGES),
                "",
            );
        }
        Some(list) => {
            let checked = |volts: &Spanned<Signed<Voltage>>| match volts.get_ref().si() {
                si if si != 0.0 && si.abs() <= most_v => Ok(si),
                _ => planner.refuse(
                    volts.span(),
                    &format!("this must be within the axis's ±{most_v} V, and not zero"),
                    "",
                ),
            };
            list.get_ref().iter().map(checked).collect::<Result<_, _>>()?
        }
    };
    let temperature_c = match settings.temperature {
        Some(given) if !(-100.0..=300.0).contains(&given.get_ref().si()) => {
            return planner.refuse(given.span(), "this must be from -100 to 300 degC", "");
        }
        given => given.map(|given| given.get_ref().si()),
    };
    if own.travel.is_none() && machine::linked_axes(planner.rig, axis).len() > 1 {
        let help = "give it `limits.travel`, or test the motor on its own";
        return planner.refuse(
            settings.axis.span(),
            "a joint of a mechanism cannot be spun freely",
            help,
        );
    }
    let duration_s = planner.seconds(&settings.duration, 2.9, 0.05..=600.0)?;
    let drive = match (own.travel, &settings.waveform) {
        (Some(_), Some(waveform)) => {
            let message = "an axis with travel limits is swept by its servo, not by a waveform";
            return planner.refuse(waveform.span(), message, "remove this line");
        }
        (Some(travel), None) => {
            let repeats = planner.count(&settings.repeats, 3, 1..=100)?;
            let sweep = Sweep::new(planner.rig, axis, travel, &voltages_v, repeats);
            let help = "widen the travel, or test the motor on its own";
            Drive::Sweep(
                sweep.or_else(|reason| planner.refuse(settings.axis.span(), &reason, help))?,
            )
        }
        (None, waveform) => Drive::Free(Free {
            waveform: waveform.as_ref().map_or(Waveform::Step, |waveform| *waveform.get_ref()),
            voltages_v,
            ticks: (duration_s * 1e3).round() as u32,
            repeats: planner.count(&settings.repeats, 10, 1..=100)?,
        }),
    };
    let is_free_shaft = own.travel.is_none() && own.motion == quantity::Motion::Turns;
    let rated_v = match &settings.rated_voltage {
        Some(given) if !is_free_shaft => {
            let message = "no-load and stall figures need a shaft that turns freely";
            return planner.refuse(given.span(), message, "remove this line");
        }
        Some(given) => Some(given.get_ref().si()),
        None => is_free_shaft.then_some(planner.rig.supply_v),
    };
    Ok(Box::new(IdentifyMotor {
        rated_v,
        axis,
        linked: machine::linked_axes(planner.rig, axis),
        drive,
        slides: own.motion == quantity::Motion::Slides,
        temperature_c,
        temperature_tolerance_k: (settings.temperature_tolerance)
            .map_or(DEFAULT_TEMPERATURE_TOLERANCE_K, |tolerance| tolerance.si()),
    }))
}

impl Procedure for IdentifyMotor {
    fn measurands(&self) -> Vec<Measurand> {
        let mut all = assess::motor::measurands(self.slides).to_vec();
        all.retain(|(name, _)| *name != "force_offset");
        all.extend(self.temperature_c.map(|_| assess::motor::AT_20C));
        all.extend(matches!(self.drive, Drive::Free(_)).then_some(assess::motor::DROP));
        all.extend(self.rated_v.iter().flat_map(|_| sheet::MEASURANDS));
        match &self.drive {
            Drive::Free(free) if free.has_two_voltages() && !self.slides => {
                all.extend(free::TWO_VOLTAGE)
            }
            Drive::Free(_) => {}
            Drive::Sweep(_) if self.slides => all.push(assess::motor::WEIGHT),
            Drive::Sweep(_) => all.extend(assess::motor::GRAVITY),
        }
        all
    }

    fn outline(&self) -> Outline {
        let duration_s = match &self.drive {
            Drive::Free(free) => free.duration_s(),
            Drive::Sweep(sweep) => sweep.duration_s(),
        };
        Outline { axes: self.linked.clone(), duration_s, ..Outline::default() }
    }

    fn unseen(&self, _: &Rig, wiring: &Wiring) -> Option<Unseen> {
        wiring.supply_range_v().is_none().then_some(Unseen {
            measurements: &["resistance", "torque_constant", "inertia", "gain", "no_load_speed", "stall_current"],
            axis: self.axis,
            reason: "no sensor reads the supply, so one that is over 5 % off would pass for a change in the motor; wire a `supply` sensor",
        })
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.record_axes(&[self.axis]);
        match &self.drive {
            Drive::Free(free) => free.acquire(bench, self.axis),
            Drive::Sweep(sweep) => sweep.acquire(bench, self.axis),
        }
    }

    fn learn(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        self.find(context, &traces.samples, findings);
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (axis, trace) = (&context.rig.axes[self.axis], &traces.samples);
        let [volts, amps, positions] =
            [VOLTAGE, CURRENT, POSITION].map(|signal| trace.signal(&axis.name, signal));
        let mut parts = trace.parts();
        // After the waveform the winding may be open, and then its voltage is unknown.
        for (_, rows) in &mut parts {
            rows.end =
                rows.clone().rfind(|row| volts[*row] != 0.0).map_or(rows.end, |last| last + 1);
        }
        let recordings: Vec<_> = (parts.iter())
            .map(|(_, rows)| {
                let [time_s, volts, amps, positions] = [trace.column(TIME), volts, amps, positions]
                    .map(|column| &column[rows.clone()]);
                Recording::new(time_s, Input::Voltage(volts), Motion::Position(positions))
                    .with_current(amps)
            })
            .collect();

        let mut options = motor::Options::default();
        let current_tolerance = context.wiring.current_tolerances[self.axis];
        options.tolerances = Tolerances::new(
            context.wiring.voltage_tolerance,
            current_tolerance,
            0.0,
            context.rig.clock_tolerance,
        );
        options.backlash = matches!(self.drive, Drive::Sweep(_));
        options.gravity = options.backlash && !self.slides;
        options.weight = options.backlash && self.slides;
        options.winding_temperature_c = self.temperature_c;
        options.temperature_tolerance_k = self.temperature_tolerance_k;
        options.rating = self.rated_v.map(|volts| sheet::rating(axis, volts));
        let mut found = motor::identify(&recordings, &options)?;
        allowances::for_sag(&mut found, trace.column(SUPPLY));
        if let CurrentConfig::Monitor { .. } = context.wiring.axes[self.axis].current {
            // The winding's equation of a sweep has no lag of its own for the current.
            let is_lag_fitted = found.current_lag.is_some() && !options.backlash;
            allowances::for_monitor(&mut found, is_lag_fitted);
        }
        if let Drive::Sweep(_) = self.drive {
            allowances::for_coarse_counts(&mut found, axis);
            allowances::for_play(&mut found, &recordings, self.slides);
        }
        if let Drive::Free(free) = &self.drive {
            allowances::for_weak_drive(
                &mut found,
                volts.iter().fold(0.0, |most, v| v.abs().max(most)),
            );
            if free.waveform == Waveform::Ramp {
                allowances::for_ramp(&mut found, f64::from(free.ticks) / 1e3);
            }
            let waits = parts
                .iter()
                .flat_map(|(_, rows)| rows.clone().take_while(|row| volts[*row] == 0.0));
            allowances::for_zero(
                &mut found,
                &waits.map(|row| amps[row]).collect::<Vec<_>>(),
                &free.voltages_v,
            );
        }

        let (circuit, drop_v) = (found.resistance.clone(), found.voltage_drop.clone());
        sheet::take_bridge_off(&mut found, &axis.bridge);
        assess::motor::measure_all(&found, assess::motor::measurands(self.slides), step);
        if let Drive::Free(_) = self.drive {
            assess::motor::measure_effects(&found, "V", step);
        }
        if let Some(rated_v) = self.rated_v.filter(|_| assess::motor::fits(&found)) {
            sheet::measure_all(&found, axis, rated_v, step);
        }
        // The traces and the servo have the bridge in them.
        found.resistance = circuit;
        let place = |recording: usize, rows: &[usize]| {
            let time_s = rows.first().map_or(0.0, |row| recordings[recording].time_s[*row]);
            format!("{}, from {time_s:.3} s in the trace", assess::counted(rows.len(), "sample"))
        };
        assess::motor::warn(&found, &place, step);
        let shown = match &self.drive {
            Drive::Free(free) => {
                let settling = found.time_constant.value().filter(|_| !self.slides);
                let losses = Losses { bridge: &axis.bridge, drop_v: &drop_v };
                free.assess(&parts, &recordings, (&options.tolerances, losses), settling, step)
            }
            Drive::Sweep(sweep) => sweep.describe(axis.motion, step),
        };
        let name = |recording: usize| match &self.drive {
            Drive::Free(free) => free.name_part(parts[recording].0),
            Drive::Sweep(_) => format!("sweep {}", parts[recording].0),
        };
        repeats::hold(&found, &name, step);
        step.warnings.iter_mut().for_each(|warning| warning.device = Some(axis.name.clone()));
        assess::motor::draw(
            &found,
            &shown,
            ["s", if self.slides { "m/s" } else { "rad/s" }, "A"],
            step,
        );
        let mut tuning = tuning::Options::default();
        (tuning.resolution_rad, tuning.voltage_limit_v) =
            (axis.per_count.abs(), axis.max_voltage_v);
        assess::motor::propose(&found, &tuning, axis.motion.unit(), step);
        Ok(())
    }
}
