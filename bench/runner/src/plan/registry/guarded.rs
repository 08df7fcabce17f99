//! Keeps a mistake in a procedure from leaving a motor running, or from passing a unit.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use twinbench_files::plain;
use twinbench_files::rig::{Rig, Wiring};
use twinbench_files::units::Unit;

use crate::drive::procedure::{
    Bench, Context, Diagnosis, Error, Findings, Halt, Measurand, Outline, Procedure, Step, Traces,
    Unseen,
};

pub struct Guarded(Box<dyn Procedure>);

impl Guarded {
    /// Refuses a procedure whose own description is unsound.
    pub fn new(procedure: Box<dyn Procedure>, rig: &Rig) -> Result<Self, String> {
        let outline = procedure.outline();
        let is_beyond = |places: &[usize], count| places.iter().any(|place| *place >= count);
        if is_beyond(&outline.axes, rig.axes.len()) || is_beyond(&outline.gauges, rig.gauges.len())
        {
            return Err("this procedure's outline names a device that the rig has not".to_owned());
        }
        if outline.duration_s.is_nan() || outline.duration_s < 0.0 {
            return Err(format!("this procedure says that it takes {} s", outline.duration_s));
        }
        let is_unknown = |(_, unit): &Measurand| unit.parse::<Unit>().is_err();
        match procedure.measurands().into_iter().find(is_unknown) {
            Some((name, unit)) => Err(format!("`{name}` is in `{unit}`, which is no known unit")),
            None => Ok(Self(procedure)),
        }
    }
}

fn panic_text(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("with no message");
    format!("the procedure panicked: {}", plain(text))
}

impl Procedure for Guarded {
    fn measurands(&self) -> Vec<Measurand> {
        self.0.measurands()
    }

    fn outline(&self) -> Outline {
        self.0.outline()
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.confined_to(self.outline(), |bench| {
            catch_unwind(AssertUnwindSafe(|| self.0.acquire(context, bench)))
                .unwrap_or_else(|panic| Err(Halt::misuse(&panic_text(&*panic))))
        })
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let mistake = match catch_unwind(AssertUnwindSafe(|| self.0.assess(context, traces, step)))
        {
            Ok(outcome) => outcome.map(|()| self.wrong_unit(step))?,
            Err(panic) => Some(panic_text(&*panic)),
        };
        let diagnosis =
            |it| Diagnosis::new("procedure-failed", format!("{it}; mend the procedure"));
        step.diagnoses.extend(mistake.map(diagnosis));
        self.name_shared_errors(context.rig, step);
        Ok(())
    }

    fn unseen(&self, rig: &Rig, wiring: &Wiring) -> Option<Unseen> {
        self.0.unseen(rig, wiring).filter(|unseen| unseen.axis < rig.axes.len())
    }

    fn cautions(&self, rig: &Rig, wiring: &Wiring) -> Vec<Diagnosis> {
        self.0.cautions(rig, wiring)
    }

    fn learn(&self, context: &Context<'_>, traces: &Traces, findings: &mut Findings<'_>) {
        self.0.learn(context, traces, findings);
    }

    fn can_be_replayed(&self) -> bool {
        self.0.can_be_replayed()
    }

    fn rows_judged_apart(&self) -> usize {
        self.0.rows_judged_apart()
    }
}

impl Guarded {
    /// Says whose error each line of a budget is, where a formula may meet the same one again.
    fn name_shared_errors(&self, rig: &Rig, step: &mut Step) {
        let Outline { axes, gauges, .. } = self.outline();
        let lines = step.measurements.iter_mut().flat_map(|measurement| &mut measurement.budget);
        for line in lines.filter(|line| line.shared.is_none()) {
            line.shared = match (line.source.as_str(), &axes[..], &gauges[..]) {
                ("voltage gain" | "time base", ..) | ("weights" | "local gravity", [], _) => {
                    Some(line.source.clone())
                }
                ("current gain", [axis], _) => {
                    Some(format!("{} current gain", rig.axes[*axis].name))
                }
                ("gain", _, [gauge]) => Some(format!("{} gain", rig.gauges[*gauge].name)),
                ("current gain" | "weights" | "local gravity", ..) => {
                    Some(format!("{}: {}", step.name, line.source))
                }
                _ => None,
            };
            line.sign.take_if(|_| line.shared.is_none());
        }
    }

    /// The limits were converted to the declared unit, so a figure in another would be misjudged.
    fn wrong_unit(&self, step: &Step) -> Option<String> {
        self.measurands().into_iter().find_map(|(name, unit)| {
            let given = &step.measurement(name).filter(|it| it.unit != unit)?.unit;
            Some(format!("`{name}` was declared in {unit} and measured in {}", plain(given)))
        })
    }
}
