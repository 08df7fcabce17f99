//! `pick`: runs the bud roller's cycle on single buds and on clusters.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::{Error, Estimate};
use twinbench_files::Spanned;
use twinbench_files::rig::{Mechanism, mechanism};
use twinbench_protocol::{Action, PickOutcome};
use twinbench_results::{Diagnosis, Figure, Step, Stroke};

use super::{Context, Planned, Planner, Procedure};
use crate::assess::{Measurand, counted, measure, measure_success};
use crate::drive::bench::{Bench, CURRENT, Halt, POSITION, Taken};
use crate::drive::procedure::Outline;
use crate::drive::stops::Stop;
use twinbench_records::recording::{TIME, Trace, Traces, rounded};

const MEASURANDS: [Measurand; 4] = [
    ("parting_torque", "N*m"),
    ("parting_torque_sd", "N*m"),
    ("single_time", "s"),
    ("cluster_time", "s"),
];
/// A row for each parting, or one without a torque for a cycle with none.
const EVENTS: [(&str, &str); 5] =
    [("cycle", ""), ("buds", ""), ("success", ""), ("duration", "s"), ("parting torque", "N*m")];
const TYPICAL_BUD_S: f64 = 2.0;
/// The plotted torque is a mean over this many samples.
const BLOCK: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    singles: Option<Spanned<u32>>,
    clusters: Option<Spanned<u32>>,
}

struct Pick {
    own: mechanism::Roller,
    /// How many buds each cycle is offered.
    offers: Vec<u8>,
}

pub fn roller(planner: &Planner<'_>) -> Result<mechanism::Roller, twinbench_files::FileError> {
    match &planner.rig.mechanism {
        Some(Mechanism::BudRoller(own)) => Ok(own.clone()),
        _ => planner.refuse(
            planner.table.span(),
            "this procedure needs a bud roller",
            "add [mechanism.bud-roller] to the rig file",
        ),
    }
}

pub fn plan(planner: &Planner<'_>) -> Planned {
    let settings: Settings = planner.settings()?;
    let singles = std::iter::repeat_n(1, planner.count(&settings.singles, 30, 1..=1000)?);
    let clusters =
        [2, 3].into_iter().cycle().take(planner.count(&settings.clusters, 0, 0..=1000)?);
    Ok(Box::new(Pick { own: roller(planner)?, offers: singles.chain(clusters).collect() }))
}

impl Pick {
    /// The torque on the bud through one cycle, as the driver reckons it.
    fn torque_line(
        &self,
        trace: &Trace,
        axis: &str,
        rows: std::ops::Range<usize>,
    ) -> Vec<(f64, f64)> {
        let (time_s, current_a, angle_rad) =
            (trace.column(TIME), trace.signal(axis, CURRENT), trace.signal(axis, POSITION));
        let motor = &self.own.settings;
        let speed = |from: usize| {
            (angle_rad[from + BLOCK] - angle_rad[from]) / (time_s[from + BLOCK] - time_s[from])
        };
        let point = |row: usize| {
            let amps =
                current_a[row - BLOCK / 2..row + BLOCK / 2].iter().sum::<f64>() / BLOCK as f64;
            let (before, after) = (speed(row - BLOCK), speed(row));
            let friction_nm = f64::from(motor.viscous_nm_s) * (before + after) / 2.0
                + f64::from(motor.coulomb_nm).copysign(after);
            let inertia_nm = f64::from(motor.inertia_kg_m2) * (after - before)
                / (time_s[row] - time_s[row - BLOCK]);
            let load_nm = f64::from(motor.torque_constant_nm_a) * amps - friction_nm - inertia_nm;
            (time_s[row] - time_s[rows.start], 1e3 * f64::from(motor.torque_ratio) * load_nm)
        };
        (rows.start + 2 * BLOCK..rows.end.saturating_sub(2 * BLOCK))
            .step_by(BLOCK / 2)
            .map(point)
            .collect()
    }
}

impl Procedure for Pick {
    /// No two buds are alike.
    fn can_be_replayed(&self) -> bool {
        false
    }

    fn measurands(&self) -> Vec<Measurand> {
        let has_clusters = self.offers.iter().any(|buds| *buds > 1);
        [("success_rate", "%")]
            .into_iter()
            .chain(MEASURANDS)
            .filter(|(name, _)| has_clusters || *name != "cluster_time")
            .collect()
    }

    fn outline(&self) -> Outline {
        let duration_s = self.offers.iter().map(|buds| TYPICAL_BUD_S * f64::from(*buds)).sum();
        Outline {
            axes: self.own.axes.to_vec(),
            needs_hands: true,
            duration_s,
            ..Outline::default()
        }
    }

    fn acquire(&self, context: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let [axis] = self.own.axes;
        bench.prove(axis)?;
        bench.record_axes(&[axis]);
        bench.events.begin(EVENTS.map(|(name, unit)| (name.to_owned(), unit)).to_vec());
        bench.take_parts(self.offers.len(), |bench, index, _| {
            let (cycle, buds) = (index + 1, self.offers[index]);
            bench.come_to_rest(axis)?;
            let text = format!(
                "Clear the rollers, put {} to them, and take your fingers away",
                counted(buds.into(), "bud")
            );
            bench.ask(Action::OfferBuds { buds }, text, |_| false)?;
            bench.in_part(cycle, |bench| bench.pick(axis, self.own.settings))?;
            let picked = bench.last_pick(axis, 0)?;
            if picked.outcome == PickOutcome::Jammed {
                bench.name_broken_wire(axis).map_or(Ok(()), |wire| Err(Halt::Rig(wire)))?;
                let message = format!(
                    "the rollers jammed {}, and reversing did not clear them; look for a twig",
                    counted(picked.jams.into(), "time")
                );
                return Err(Halt::Rig(
                    Diagnosis::new(Stop::Stall.code(), message).of(&context.rig.axes[axis].name),
                ));
            }
            let success = picked.outcome == PickOutcome::Parted && picked.partings == buds;
            for parting in 0..picked.partings.max(1) {
                let torque_nm = bench
                    .last_pick(axis, parting)?
                    .parting_nm
                    .map_or(f64::NAN, |nm| rounded(nm.into(), 7));
                bench.events.push(&[
                    cycle as f64,
                    buds.into(),
                    success.into(),
                    rounded(picked.duration_s.into(), 3),
                    torque_nm,
                ]);
            }
            Ok(Taken::Trial(format!("cycle {cycle} of {}", self.offers.len())))
        })
    }

    fn assess(&self, context: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let [cycles, buds, successes, durations_s, torques_nm] =
            EVENTS.map(|(name, _)| traces.events.column(name));
        let firsts = |single: bool| {
            (0..cycles.len()).filter(move |row| {
                (*row == 0 || cycles[*row] != cycles[row - 1]) && (buds[*row] == 1.0) == single
            })
        };
        let [singles_s, clusters_s] = [true, false].map(|single| {
            firsts(single)
                .filter(|row| successes[*row] == 1.0)
                .map(|row| durations_s[row])
                .collect::<Vec<_>>()
        });
        measure_success(step, singles_s.len(), firsts(true).count())?;

        let [axis] = self.own.axes;
        let mut parted_nm: Vec<f64> =
            torques_nm.iter().copied().filter(|torque_nm| !torque_nm.is_nan()).collect();
        let gain = |estimate: Estimate| {
            estimate
                .with_relative_tolerance("current gain", context.wiring.current_tolerances[axis])
        };
        let time = |times_s: &[f64]| {
            Estimate::mean_of(times_s)
                .with_relative_tolerance("time base", context.rig.clock_tolerance)
        };
        let (mean, sd) = (gain(Estimate::mean_of(&parted_nm)), gain(Estimate::sd_of(&parted_nm)));
        measure(step, MEASURANDS, [&mean, &sd, &time(&singles_s), &time(&clusters_s)]);
        step.notes.push(format!(
            "The success rate is of single buds. Of {}, {} came off whole. Times are of the cycles that succeeded. Torques take the rig file's motor constants as exact.",
            counted(firsts(false).count(), "cluster"),
            clusters_s.len()
        ));

        let (parts, name) = (traces.samples.parts(), &context.rig.axes[axis].name);
        let mut figure = Figure::new("Torque on the bud", "time (s)", "torque (mN·m)");
        for offered in 1..=3 {
            if let Some((_, rows)) = parts.iter().find(|(part, _)| self.offers[part - 1] == offered)
            {
                figure = figure.with(
                    &counted(offered.into(), "bud"),
                    Stroke::Line,
                    self.torque_line(&traces.samples, name, rows.clone()),
                );
            }
        }
        parted_nm.sort_by(f64::total_cmp);
        let shares = parted_nm.iter().enumerate().map(|(rank, torque_nm)| {
            (torque_nm * 1e3, 100.0 * (rank as f64 + 0.5) / parted_nm.len() as f64)
        });
        let spread = Figure::new("Parting torques", "torque (mN·m)", "share that had parted (%)")
            .with("each bud", Stroke::Marks, shares);
        step.figures
            .extend([figure, spread].into_iter().filter(|figure| !figure.series.is_empty()));
        Ok(())
    }
}
