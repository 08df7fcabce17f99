//! `run-in`: runs a new gear motor in spells, each way in turn, and measures it at no load.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_runner::Procedures;
use twinbench_runner::procedure::quantity::{Motion, Positive, Time, Voltage};
use twinbench_runner::procedure::{
    Bench, CURRENT, Context, Contribution, Error, Estimate, Figure, FileError, Halt, Measurand,
    Outline, POSITION, Planner, Procedure, Spanned, Step, Stroke, TIME, Taken, Traces, hold_each,
    measure,
};

/// The built-in procedures, and ours.
pub fn procedures() -> Procedures {
    Procedures::built_in().with("run-in", plan)
}

const SPEED: Measurand = ("no_load_speed", "rad/s");
const AMPS: Measurand = ("no_load_current", "A");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    axis: Spanned<String>,
    voltage: Spanned<Positive<Voltage>>,
    /// Of each spell.
    duration: Option<Spanned<Positive<Time>>>,
    /// Each is a spell forwards and one backwards.
    cycles: Option<Spanned<u32>>,
}

struct RunIn {
    axis: usize,
    volts: f64,
    spell_s: f64,
    spells: usize,
}

fn plan(settings: Settings, planner: &Planner<'_>) -> Result<RunIn, FileError> {
    let axis = planner.axis(&settings.axis)?;
    let own = &planner.rig.axes[axis];
    if own.travel.is_some() || own.motion != Motion::Turns {
        let span = settings.axis.span();
        return planner.refuse(span, "this axis cannot turn freely", "run in a loose motor");
    }
    let volts = settings.voltage.get_ref().si();
    if volts > own.max_voltage_v {
        let message = format!("this is above the axis's {} V", own.max_voltage_v);
        return planner.refuse(settings.voltage.span(), &message, "lower it");
    }
    let spell_s = planner.seconds(&settings.duration, 2.0, 0.5..=600.0)?;
    Ok(RunIn { axis, volts, spell_s, spells: 2 * planner.count(&settings.cycles, 3, 2..=100)? })
}

/// Spells count from 1, and the odd ones go forwards.
fn direction(spell: usize) -> f64 {
    if spell % 2 == 1 { 1.0 } else { -1.0 }
}

impl Procedure for RunIn {
    fn measurands(&self) -> Vec<Measurand> {
        vec![SPEED, AMPS]
    }

    fn outline(&self) -> Outline {
        Outline::lasting(self.spells as f64 * self.spell_s).moving(&[self.axis])
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let furthest_rad = 2.0 * context.rig.axes[self.axis].max_speed * self.spell_s;
        bench.record_axes(&[self.axis]);
        // A run that is cut off resumes at the spell that it was in.
        bench.take_parts(self.spells, |bench, index, _| {
            let spell = index + 1;
            let volts = direction(spell) * self.volts;
            bench.come_to_rest(self.axis)?;
            bench.in_part(spell, |bench| {
                bench.drive(self.axis, volts, self.spell_s, furthest_rad)
            })?;
            Ok(Taken::Trial(format!("spell {spell}")))
        })
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let (name, trace) = (&context.rig.axes[self.axis].name, &traces.samples);
        let (time_s, angle, amps) =
            (trace.column(TIME), trace.signal(name, POSITION), trace.signal(name, CURRENT));
        let (mut speeds, mut currents) = (Vec::new(), Vec::new());
        for (spell, rows) in trace.parts() {
            // The motor has its speed by the middle, and still has it near the end.
            let (from, to) = (rows.start + rows.len() / 2, rows.start + rows.len() * 9 / 10);
            speeds.push(direction(spell) * (angle[to] - angle[from]) / (time_s[to] - time_s[from]));
            currents
                .push(direction(spell) * amps[from..to].iter().sum::<f64>() / (to - from) as f64);
        }
        // The sensor's zero cancels between a cycle's two directions.
        let currents: Vec<f64> =
            currents.chunks(2).map(|two| two.iter().sum::<f64>() / 2.0).collect();

        let wiring = context.wiring;
        let speed = Estimate::mean_of(&speeds)
            .with_relative_tolerance("voltage gain", wiring.voltage_tolerance);
        let current = Estimate::mean_of(&currents)
            .with_relative_tolerance("current gain", wiring.current_tolerances[self.axis]);
        measure(step, [SPEED, AMPS], [&speed, &current]);

        // A mean would hide one slow spell.
        let each = |speed: &f64| {
            let gain = Contribution::rectangular("voltage gain", wiring.voltage_tolerance * speed);
            Estimate::new(*speed).with(gain)
        };
        let spells: Vec<Estimate> = speeds.iter().map(each).collect();
        hold_each(step, SPEED.0, (1..).map(|spell| format!("spell {spell}")).zip(&spells));

        let points = speeds.iter().enumerate().map(|(index, speed)| ((index + 1) as f64, *speed));
        let figure = Figure::new("Speed in each spell", "spell", "speed (rad/s)");
        step.figures.push(figure.with(name, Stroke::Line, points));
        Ok(())
    }
}
