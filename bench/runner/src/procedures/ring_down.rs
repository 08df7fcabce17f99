//! `ring-down`: the frequency and damping of the bud roller's housing, after it is let go.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::vibration::{self, RingDown};
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::quantity::{
    Damping, Force, Mass, NonNegative, Positive, Signed, Stiffness, Time,
};
use twinbench_files::rig::mechanism::Accelerometer;
use twinbench_mechanics::housing::{Housing, State};
use twinbench_protocol::{Action, Signal};
use twinbench_results::{Diagnosis, Figure, Step, Stroke, Table, significant};

use super::{Context, Planned, Planner, Procedure, pick};
use crate::assess::{Measurand, measure};
use crate::drive::bench::{AUXILIARY, Bench, Halt};
use crate::drive::procedure::Outline;
use crate::drive::wires::place;
use twinbench_records::recording::{TIME, Traces};

const MEASURANDS: [Measurand; 2] = [("frequency", "Hz"), ("damping_ratio", "%")];
/// An amplifier's output stops about 50 mV short of its rails.
const RAIL_MARGIN_V: f64 = 0.05;
const STUDY_S: f64 = 1.0;
const STUDY_STEP_S: f64 = 1e-4;
/// The fit is drawn for this many swings.
const SWINGS_DRAWN: f64 = 8.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    duration: Option<Spanned<Positive<Time>>>,
    study: Option<Spanned<Study>>,
}

/// The model's answer to a step of force, for some stiffnesses and dampings.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Study {
    mass: Positive<Mass>,
    force: Signed<Force>,
    stiffness: Vec<Positive<Stiffness>>,
    damping: Vec<NonNegative<Damping>>,
}

struct Ring {
    axis: usize,
    accelerometer: Accelerometer,
    duration_s: f64,
    /// Each case's name, model and response.
    cases: Vec<(String, Housing, Vec<State>)>,
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let (settings, own): (Settings, _) = (planner.settings()?, pick::roller(planner)?);
    let Some(accelerometer) = own.accelerometer else {
        return planner.refuse(
            planner.table.span(),
            "the roller has no accelerometer",
            "add `accelerometer` to its table in the rig file",
        );
    };
    let mut cases = Vec::new();
    if let Some(table) = &settings.study {
        let Study { mass, force, stiffness, damping } = table.get_ref();
        if !(1..=6).contains(&(stiffness.len() * damping.len())) {
            return planner.refuse(
                table.span(),
                "a study draws from 1 to 6 pairs of stiffness and damping",
                "",
            );
        }
        for (k, b) in stiffness.iter().flat_map(|k| damping.iter().map(|b| (k.si(), b.si()))) {
            let case = Housing::new(mass.si(), b, k).and_then(|model| {
                Ok((model, model.response(|_| force.si(), STUDY_S, STUDY_STEP_S)?))
            });
            let (model, response) =
                case.or_else(|error| planner.refuse(table.span(), &error.to_string(), ""))?;
            cases.push((format!("{k} N/m, {b} N·s/m"), model, response));
        }
    }
    let duration_s = planner.seconds(&settings.duration, 10.0, 0.5..=600.0)?;
    Ok(Box::new(Ring { axis: own.axes[0], accelerometer, duration_s, cases }))
}

impl Ring {
    fn draw_study(&self, step: &mut Step) {
        type Signal = (&'static str, &'static str, fn(&State) -> f64);
        let signals: [Signal; 3] = [
            ("displacement", "mm", |state| state.displacement_m * 1e3),
            ("speed", "m/s", |state| state.speed_m_s),
            ("acceleration", "m/s²", |state| state.acceleration_m_s2),
        ];
        for (name, unit, signal) in signals {
            let figure = Figure::new(
                &format!("The model's {name} after a step of force"),
                "time (s)",
                &format!("{name} ({unit})"),
            );
            step.figures.push(self.cases.iter().fold(figure, |figure, (case, _, response)| {
                let points = response
                    .iter()
                    .enumerate()
                    .step_by(25)
                    .map(|(row, state)| (row as f64 * STUDY_STEP_S, signal(state)));
                figure.with(case, Stroke::Line, points)
            }));
        }
        let rows = self.cases.iter().map(|(case, model, response)| {
            let peaks = signals.map(|(_, _, signal)| {
                response.iter().map(|state| signal(state).abs()).fold(0.0, f64::max)
            });
            let figures = [model.natural_frequency_hz(), 100.0 * model.damping_ratio()]
                .into_iter()
                .chain(peaks);
            [case.clone()].into_iter().chain(figures.map(|figure| significant(figure, 4))).collect()
        });
        let header = [
            "case",
            "frequency (Hz)",
            "damping ratio (%)",
            "peak (mm)",
            "peak (m/s)",
            "peak (m/s²)",
        ];
        step.tables.push(Table::new(
            "The model over the range of stiffness and damping",
            &header,
            rows,
        ));
        step.notes.push(
            "The last three plots are computed from the housing's equation, not measured."
                .to_owned(),
        );
    }
}

fn draw_fit(time_s: &[f64], felt: &[f64], found: &RingDown, step: &mut Step) {
    let at = |row: usize| time_s[row] - time_s[0];
    let figure = |title: &str| Figure::new(title, "time (s)", "acceleration (m/s²)");
    let drawn_s = SWINGS_DRAWN / found.frequency_hz.value().unwrap_or(1.0);
    let rows =
        found.first_row..time_s.partition_point(|own_s| *own_s < time_s[found.first_row] + drawn_s);
    // The fitted values may begin at the first row of the decay.
    let fitted = |row: usize| {
        found.fitted.get(row + found.fitted.len() - felt.len()).copied().unwrap_or(f64::NAN)
    };
    step.figures.push(figure("The whole ring-down").with(
        "measured",
        Stroke::Line,
        (0..felt.len()).map(|row| (at(row), felt[row])),
    ));
    let first = figure("Its first swings").with(
        "measured",
        Stroke::Line,
        rows.clone().map(|row| (at(row), felt[row])),
    );
    step.figures.push(first.with("fit", Stroke::Dashed, rows.map(|row| (at(row), fitted(row)))));
}

impl Procedure for Ring {
    fn measurands(&self) -> Vec<Measurand> {
        MEASURANDS.to_vec()
    }

    fn outline(&self) -> Outline {
        Outline { needs_hands: true, duration_s: self.duration_s, ..Outline::default() }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        if context.wiring.bench.auxiliary.is_none() {
            let message = format!(
                "the {}'s wiring names no `accelerometer` pin; add one",
                context.wiring.home.name()
            );
            return Err(Halt::Device(Diagnosis::new("cannot-configure", message)));
        }
        bench.come_to_rest(self.axis)?;
        bench.record_axes(&[self.axis]);
        bench.ask(
            Action::PluckHousing,
            "Push the housing about 2 mm aside and let it go".to_owned(),
            |_| false,
        )?;
        // Samples from before the release may still be on their way.
        bench.wait(0.02)?;
        bench.in_part(1, |bench| bench.wait(self.duration_s))
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (volts, sensor) = (traces.samples.column(AUXILIARY), self.accelerometer);
        let full_scale_v = f64::from(context.wiring.home.board().analog_full_scale_v);
        let unclipped_v = RAIL_MARGIN_V..full_scale_v - RAIL_MARGIN_V;
        // The swings only shrink, so all that follow the last clipped one are whole.
        let whole =
            volts.iter().rposition(|volts| !unclipped_v.contains(volts)).map_or(0, |row| row + 1);
        let time_s = &traces.samples.column(TIME)[whole..];
        if 2 * whole > volts.len() {
            let message = format!(
                "the accelerometer ({}) reads the end of its range for over half of the step; check its wires and its `zero`, push the housing less far, or lengthen `duration`",
                place(context.wiring, Signal::Auxiliary, self.axis)
            );
            step.diagnoses.push(Diagnosis::new("sensor-saturated", message));
            return Ok(());
        }
        if whole > 0 {
            let message = format!(
                "the accelerometer reached the end of its range, so the first {:.2} s are left out of the fit",
                time_s[0] - traces.samples.column(TIME)[0]
            );
            step.warnings.push(Diagnosis::new("clipped", message));
        }
        let felt: Vec<f64> = volts[whole..]
            .iter()
            .map(|volts| (volts - sensor.zero_v) / sensor.volts_per_m_s2)
            .collect();
        let found = vibration::ring_down(time_s, &felt)?;
        let frequency: Estimate = found
            .frequency_hz
            .clone()
            .with_relative_tolerance("time base", context.rig.clock_tolerance);
        measure(step, MEASURANDS, [&frequency, &found.damping_ratio.scaled(100.0)]);
        draw_fit(time_s, &felt, &found, step);
        if !self.cases.is_empty() {
            self.draw_study(step);
        }
        Ok(())
    }
}
