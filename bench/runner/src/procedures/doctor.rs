//! The first checks of a new rig.

mod inputs;

mod lookalike;

use twinbench_analysis::calibration::plateau;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::rig::{Load, Rig};
use twinbench_protocol::config::{End, SupplyConfig};
use twinbench_protocol::{Answer, Command, Signal, TICK_US};
use twinbench_results::{Diagnosis, Step, significant};

use crate::assess::{Measurand, measure};
use crate::drive::bench::{Bench, CURRENT, Halt, READING, SUPPLY, is_other_rate, wrong_rate};
use crate::drive::diagnose;
use crate::drive::procedure::Outline;
use crate::drive::procedure::{Context, Procedure};
use crate::drive::wires::place;
use crate::machine;
use twinbench_records::recording::{TIME, Traces};

const LISTEN_S: f64 = 2.0;
/// How far the supply may be from its nominal voltage, and a current's zero from none, as shares
/// of that voltage and of the peak current.
const SUPPLY_SHARE: f64 = 0.15;
const ZERO_SHARE: f64 = 0.1;
/// The noise above which a gauge's wiring is in doubt, in % of its rated output.
const NOISY_PERCENT: f64 = 0.5;
const TICK_S: f64 = TICK_US as f64 * 1e-6;
/// A time between samples that is this many times the usual one has a lost sample in it.
const LOST_SAMPLE_FACTOR: f64 = 1.75;
/// An I2C transfer that takes this many times as long as its bits suggests a clock at half speed.
const SLOW_I2C_TIMES: f64 = 1.8;
const EVENT: &str = "value";

#[derive(Clone, Copy)]
pub enum Check {
    Link,
    Supply,
    Gauge(usize),
    EmergencyStop,
    Motor(usize),
    Switch(usize),
    EndSwitch(usize, End),
}

/// Each check with its name. Nothing moves until the emergency stop has been proved.
pub fn checks(rig: &Rig) -> Vec<(String, Check)> {
    let mut checks = vec![("link".to_owned(), Check::Link)];
    checks.extend(
        rig.gauges
            .iter()
            .enumerate()
            .map(|(k, gauge)| (format!("{} converter", gauge.name), Check::Gauge(k))),
    );
    if !rig.axes.is_empty() {
        checks.extend([
            ("supply".to_owned(), Check::Supply),
            ("emergency stop".to_owned(), Check::EmergencyStop),
        ]);
    }
    let axes = || rig.axes.iter().enumerate();
    checks.extend(axes().map(|(k, axis)| (format!("{} motor", axis.name), Check::Motor(k))));
    let switches = axes().filter(|(_, axis)| axis.home.is_some());
    checks.extend(switches.map(|(k, axis)| (format!("{} switch", axis.name), Check::Switch(k))));
    for (k, axis) in axes() {
        let check = |&(end, _): &(End, f64)| {
            (format!("{} {}", axis.name, Signal::EndSwitch(end)), Check::EndSwitch(k, end))
        };
        checks.extend(axis.end_switches.iter().map(check));
    }
    checks
}

impl Procedure for Check {
    fn measurands(&self) -> Vec<Measurand> {
        Vec::new()
    }

    fn outline(&self) -> Outline {
        let axes = if let Self::Motor(axis) | Self::Switch(axis) = *self {
            vec![axis]
        } else {
            Vec::new()
        };
        let needs_hands =
            matches!(self, Self::EmergencyStop | Self::Switch(_) | Self::EndSwitch(..));
        Outline { axes, needs_hands, duration_s: LISTEN_S, ..Outline::default() }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let listen = |bench: &mut Bench<'_, '_>| bench.in_part(1, |bench| bench.wait(LISTEN_S));
        let values = match *self {
            Self::Link => link(bench)?,
            Self::Supply => {
                bench.record_axes(&[0]);
                return listen(bench);
            }
            Self::Gauge(gauge) => {
                bench.record_gauge_at_any_rate(gauge)?;
                bench.note_load(Some(f64::NAN));
                return listen(bench);
            }
            Self::EmergencyStop => inputs::emergency_stop(bench)?,
            Self::Motor(axis) => {
                bench.record_axes(&[axis]);
                listen(bench)?;
                // It has sagged while it was listened to.
                if let Some(machine) = machine::of(context.rig).filter(|it| it.locks_when_let_go())
                {
                    bench.park(machine.axes())?;
                }
                bench.nudge(axis)?.to_vec()
            }
            Self::Switch(axis) => inputs::switch(bench, axis)?,
            Self::EndSwitch(axis, end) => inputs::end_switch(bench, axis, end)?,
        };
        bench.events.begin(vec![(EVENT.to_owned(), "")]);
        values.into_iter().for_each(|value| bench.events.push(&[value]));
        Ok(())
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (rig, wiring, trace) = (context.rig, context.wiring, &traces.samples);
        let event = |index: usize| {
            Estimate::new(traces.events.column(EVENT).get(index).copied().unwrap_or(f64::NAN))
        };
        let steady = |column: &[f64]| plateau(trace.column(TIME), column);
        match *self {
            Self::Link => {
                let [tick, period] =
                    [0, 1].map(|k| event(k).with(Contribution::rectangular("clock", 1e-6)));
                measure(step, [("longest_tick", "s"), ("longest_period", "s")], [&tick, &period]);
                step.notes.push(format!(
                    "The controller answers, with the {}'s wiring.",
                    wiring.home.name()
                ));
                if let Some(tick_s) = tick.value().filter(|tick_s| *tick_s > TICK_S) {
                    let message = format!(
                        "the longest tick took {:.2} ms, and each must end within 1 ms; allow the loop real-time priority, raise the I2C bus's speed, or put fewer devices on it",
                        tick_s * 1e3
                    );
                    step.diagnoses.push(Diagnosis::new("loop-late", message));
                }
                tick.value().into_iter().for_each(|tick_s| time_i2c(&wiring.load, tick_s, step));
            }
            Self::Supply => {
                let found = steady(trace.column(SUPPLY))?;
                let volts =
                    found.mean.with_relative_tolerance("voltage gain", wiring.voltage_tolerance);
                measure(
                    step,
                    [("voltage", "V"), ("noise", "V"), ("sample_rate", "Hz")],
                    [&volts, &found.noise, &rate(trace.column(TIME), rig)],
                );
                let volts = volts.value().unwrap_or(0.0);
                if let SupplyConfig::Assumed { .. } = wiring.bench.supply {
                    step.notes.push(
                        "No sensor measures the supply, so its voltage is taken from the rig file."
                            .to_owned(),
                    );
                } else if (volts / rig.supply_v - 1.0).abs() > SUPPLY_SHARE {
                    step.diagnoses.push(Diagnosis::new(
                        "supply-wrong",
                        diagnose::supply_low(wiring, volts, rig.supply_v),
                    ));
                }
            }
            Self::Gauge(index) => assess_gauge(context, index, traces, step)?,
            Self::EmergencyStop if wiring.bench.emergency_stop.is_none() => {
                measure(step, [("trips", "1")], [&event(0)]);
                let message = "the rig file names no `emergency_stop` pin; make sure that one cuts the motors' power by wire";
                step.warnings.push(Diagnosis::new("no-emergency-stop", message));
            }
            Self::EmergencyStop | Self::Switch(_) | Self::EndSwitch(..) => {
                measure(step, [("trips", "1")], [&event(0)])
            }
            Self::Motor(index) => {
                let axis = &rig.axes[index];
                let turned =
                    event(0).with(Contribution::rectangular("encoder resolution", axis.per_count));
                if !wiring.senses_current(index) {
                    measure(step, [("nudge_travel", axis.motion.unit())], [&turned]);
                    let message = "the axis has no current sensor, so nothing stops a short or an overload; give it a fuse, or a supply with a current limit";
                    step.warnings.push(Diagnosis::new("no-current-sensor", message).of(&axis.name));
                    return Ok(());
                }
                let found = steady(trace.signal(&axis.name, CURRENT))?;
                let drawn = event(1)
                    .with_relative_tolerance("current gain", wiring.current_tolerances[index]);
                let measurands = [
                    ("current_zero", "A"),
                    ("current_noise", "A"),
                    ("nudge_travel", axis.motion.unit()),
                    ("nudge_current", "A"),
                ];
                measure(step, measurands, [&found.mean, &found.noise, &turned, &drawn]);
                if let Some(zero_a) = found
                    .mean
                    .value()
                    .filter(|zero_a| zero_a.abs() > ZERO_SHARE * axis.peak_current_a)
                {
                    let sensor = place(wiring, Signal::Current, index);
                    let message = format!(
                        "the current reads {zero_a:.2} A with the motor off; check the sensor's `zero`, its power and its wire ({sensor})"
                    );
                    step.diagnoses.push(Diagnosis::new("current-offset", message).of(&axis.name));
                }
            }
        }
        Ok(())
    }
}

/// From the longest tick while nothing was driven, so it is the most that a transfer usually takes.
fn time_i2c(load: &Load, longest_tick_s: f64, step: &mut Step) {
    let Some(transfer_us) = load.i2c_transfer_us(longest_tick_s * 1e6) else { return };
    let transfer = Estimate::new(transfer_us / 1e6).with(Contribution::rectangular("clock", 1e-6));
    measure(step, [("i2c_transfer", "s")], [&transfer]);
    if transfer_us > SLOW_I2C_TIMES * Load::I2C_WIRE_US {
        let message = format!(
            "an I2C transfer took up to {transfer_us:.0} µs, and its bits need {:.0} at 400 kHz; on a Pi, set `i2c_arm_baudrate=400000`, before the Pi 5 also `core_freq_min`, and allow the loop real-time priority",
            Load::I2C_WIRE_US
        );
        step.warnings.push(Diagnosis::new("i2c-slow", message));
    }
}

/// The samples in a second, leaving out the gaps that lost samples make.
fn rate(time_s: &[f64], rig: &Rig) -> Estimate {
    let mut periods_s: Vec<f64> = time_s.windows(2).map(|pair| pair[1] - pair[0]).collect();
    periods_s.sort_by(f64::total_cmp);
    let usual_s = periods_s.get(periods_s.len() / 2).copied().unwrap_or(0.0);
    let (whole_s, broken_s) =
        periods_s.split_at(periods_s.partition_point(|it| *it <= LOST_SAMPLE_FACTOR * usual_s));
    let span_s: f64 = whole_s.iter().sum();
    // Samples are stamped by the tick, so each unbroken stretch may be a tick longer or shorter.
    let stretches = (broken_s.len() + 1) as f64;
    Estimate::new(whole_s.len() as f64 / span_s)
        .with_relative_tolerance("tick", stretches.sqrt() * TICK_S / span_s)
        .with_relative_tolerance("time base", rig.clock_tolerance)
}

fn assess_gauge(
    context: &Context<'_>,
    index: usize,
    traces: &Traces,
    step: &mut Step,
) -> Result<(), Error> {
    let (gauge, time_s) = (&context.rig.gauges[index], traces.samples.column(TIME));
    let found = plateau(time_s, traces.samples.column(READING))?;
    let (rate, noise) =
        (rate(time_s, context.rig), found.noise.scaled(100.0 / gauge.rated_output.abs()));
    measure(
        step,
        [("sample_rate", "Hz"), ("reading", "V/V"), ("noise", "%")],
        [&rate, &found.mean, &noise],
    );
    let chip = place(context.wiring, Signal::Gauge, index);
    let description = context.wiring.gauges[index].describe();
    let codes =
        traces.samples.column(READING).iter().map(|it| (it / gauge.output_per_count).round());
    if let Some(doubt) = description.lookalike.and_then(|other| lookalike::suspect(other, codes)) {
        step.warnings
            .push(Diagnosis::new("gauge-coarse", format!("{chip} {doubt}")).of(&gauge.name));
    }
    let has_rate_pin = description.rate_pin.is_some();
    if let Some(hz) = rate.value().filter(|hz| has_rate_pin && is_other_rate(*hz, gauge.rate_hz)) {
        step.diagnoses.push(wrong_rate(context.rig, context.wiring, index, hz));
    }
    if let Some(percent) = noise.value().filter(|percent| *percent > NOISY_PERCENT) {
        let percent = significant(percent, 2);
        let message = format!(
            "the noise is {percent} % of the rated output; check the bridge's wires to {chip}, and their shield"
        );
        step.warnings.push(Diagnosis::new("gauge-noisy", message).of(&gauge.name));
    }
    Ok(())
}

fn link(bench: &mut Bench<'_, '_>) -> Result<Vec<f64>, Halt> {
    bench.wait(LISTEN_S)?;
    Ok(match bench.command(Command::Health)? {
        Answer::Health(health) => [health.longest_tick_us, health.longest_period_us]
            .map(|us| f64::from(us) / 1e6)
            .to_vec(),
        _ => Vec::new(),
    })
}
