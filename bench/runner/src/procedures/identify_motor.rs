//! `identify-motor`: drives the motor, and fits its equations to the whole response.

mod allowances;
mod assess;
mod drives;
mod free;
mod learn;
mod repeats;
mod residuals;
mod sheet;
mod shuttle;
mod start;
mod sweep;
mod without_current;

use free::{Free, Waveform};
use schemars::JsonSchema;
use serde::Deserialize;
use shuttle::Shuttle;
use sweep::Sweep;
use twinbench_analysis::Error;
use twinbench_files::Spanned;
use twinbench_files::quantity::{self, NonNegative, Positive, Signed, Temperature, Time, Voltage};
use twinbench_files::rig::{Rig, Wiring};
use twinbench_protocol::config::{BridgeConfig, Stop};
use twinbench_records::recording::Traces;
use twinbench_results::{Diagnosis, Step};

use super::{Context, Planned, Planner, Procedure, Unseen};
use crate::assess::{Measurand, motor};
use crate::drive::bench::{Bench, Halt};
use crate::drive::findings::Findings;
use crate::drive::procedure::Outline;
use crate::machine;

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
    /// The same without gains.
    Shuttle(Shuttle),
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
            let message = "an axis with travel limits cannot be given a waveform";
            return planner.refuse(waveform.span(), message, "remove this line");
        }
        (Some(_), None) if !own.has_gains => {
            let repeats = planner.count(&settings.repeats, 3, 1..=100)?;
            Drive::Shuttle(Shuttle::new(
                own,
                settings.voltages.as_ref().map(|_| &voltages_v[..]),
                repeats,
            ))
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
        let mut all = motor::measurands(self.slides).to_vec();
        all.retain(|(name, _)| *name != "force_offset");
        all.extend(self.temperature_c.map(|_| motor::AT_20C));
        all.extend(matches!(self.drive, Drive::Free(_)).then_some(motor::DROP));
        if self.rated_v.is_some() {
            all.extend(sheet::MEASURANDS.into_iter().chain([start::MEASURAND]));
        }
        match &self.drive {
            Drive::Free(free) if free.has_two_voltages() && !self.slides => {
                all.extend(free::TWO_VOLTAGE)
            }
            Drive::Free(_) => {}
            Drive::Sweep(_) | Drive::Shuttle(_) if self.slides => all.push(motor::WEIGHT),
            Drive::Sweep(_) | Drive::Shuttle(_) => all.extend(motor::GRAVITY),
        }
        all
    }

    fn outline(&self) -> Outline {
        let duration_s = match &self.drive {
            Drive::Free(free) => {
                free.duration_s() + self.rated_v.map_or(0.0, |_| start::DURATION_S)
            }
            Drive::Sweep(sweep) => sweep.duration_s(),
            Drive::Shuttle(shuttle) => shuttle.duration_s(),
        };
        let needs_hands = matches!(self.drive, Drive::Shuttle(_));
        Outline { axes: self.linked.clone(), duration_s, needs_hands, ..Outline::default() }
    }

    fn unseen(&self, _: &Rig, wiring: &Wiring) -> Option<Unseen> {
        wiring.supply_range_v().is_none().then_some(Unseen {
            measurements: &["resistance", "torque_constant", "inertia", "gain", "no_load_speed", "stall_current"],
            axis: self.axis,
            reason: "no sensor reads the supply, so one that is over 5 % off would pass for a change in the motor; wire a `supply` sensor",
        })
    }

    fn cautions(&self, rig: &Rig, wiring: &Wiring) -> Vec<Diagnosis> {
        let coasts = matches!(
            wiring.axes[self.axis].bridge,
            BridgeConfig::PwmDir { zero_duty: Stop::Coast, .. }
                | BridgeConfig::PwmIn1In2 { zero_duty: Stop::Coast, .. }
        );
        let message = "the bridge coasts while its PWM is low, so the winding gets far less than the duty's share of the supply, and the fit is wrong; wire the bridge so that it brakes between pulses";
        Vec::from_iter(
            coasts.then(|| Diagnosis::new("bridge-coasts", message).of(&rig.axes[self.axis].name)),
        )
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.record_axes(&[self.axis]);
        match &self.drive {
            Drive::Free(free) => {
                free.acquire(bench, self.axis)?;
                if self.rated_v.is_some() {
                    start::acquire(bench, self.axis, free.parts())?;
                }
                // A wire that broke meanwhile would pass for a stiff shaft, or for one with no friction.
                bench.nudge(self.axis)?;
                bench.come_to_rest(self.axis)
            }
            Drive::Sweep(sweep) => sweep.acquire(bench, self.axis),
            Drive::Shuttle(shuttle) => shuttle.acquire(bench, self.axis),
        }
    }

    fn learn(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        self.find(context, &traces.samples, findings);
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        self.judge(context, &traces.samples, step)
    }
}
