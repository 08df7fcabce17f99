//! Turns a suite's tables into planned steps.

use std::collections::{BTreeMap, BTreeSet};

use twinbench_files::rig::Rig;
use twinbench_files::{Document, FileError, Node, Spanned};
use twinbench_records::file_name;

use super::{MOST_STEPS, PlannedStep};
use crate::drive::procedure::{Earlier, Inner, Planner};
use crate::plan::flow::Flow;
use crate::plan::for_each;
use crate::plan::limits::Limits;
use crate::plan::registry::Procedures;
use crate::procedures::endurance::{self, lifted};

/// Motion is sampled at 1 kHz and judged in memory.
const LONGEST_MOTION_S: f64 = 3600.0;
const LONGEST_STEP_S: f64 = 48.0 * 3600.0;

struct Planning<'a> {
    document: &'a Document,
    rig: &'a Rig,
    procedures: &'a Procedures,
    /// The steps that a formula may work from.
    earlier: Vec<Earlier>,
    /// The names that are taken, as their traces would have them.
    names: BTreeSet<String>,
}

/// An endurance test's steps, and their limits under the names that it gives their measurements.
#[derive(Default)]
struct Group {
    steps: Vec<Inner>,
    limits: Limits,
    variants: BTreeMap<String, Limits>,
}

pub fn plan<'a>(
    document: &'a Document,
    rig: &'a Rig,
    procedures: &'a Procedures,
    tables: Vec<Node<'a>>,
) -> Result<Vec<PlannedStep>, FileError> {
    let mut planning =
        Planning { document, rig, procedures, earlier: Vec::new(), names: BTreeSet::new() };
    let mut steps = Vec::new();
    for mut table in planning.expanded(tables)? {
        let flow = Flow::take(document, &mut table, &steps)?;
        steps.push(planning.step(table, flow)?);
    }
    Ok(steps)
}

impl<'a> Planning<'a> {
    fn expanded(&self, tables: Vec<Node<'a>>) -> Result<Vec<Node<'a>>, FileError> {
        let is_setting = |table: &Node<'_>, key: &str| {
            table
                .get("procedure")
                .and_then(|it| it.as_text())
                .is_some_and(|name| self.procedures.has_setting(&name, key))
        };
        let mut all = Vec::new();
        for table in tables {
            let span = table.span();
            all.extend(for_each::expand(
                self.document,
                Some(self.rig),
                table,
                MOST_STEPS,
                is_setting,
            )?);
            if all.len() > MOST_STEPS {
                return Err(self.document.error(
                    span,
                    &format!("this makes more than {MOST_STEPS} steps"),
                    "split the suite",
                ));
            }
        }
        Ok(all)
    }

    fn required(&self, table: &mut Node<'_>, key: &str) -> Result<Spanned<String>, FileError> {
        let Some(node) = table.take(key) else {
            let help = format!("add `{key} = \"…\"`");
            return Err(self.document.error(
                table.span(),
                &format!("this step has no `{key}`"),
                &help,
            ));
        };
        node.parse()
    }

    fn claim(&mut self, name: &Spanned<String>) -> Result<String, FileError> {
        let text = name.get_ref().trim();
        if text.is_empty() {
            return Err(self.document.error(
                name.span(),
                "this name is empty",
                "give the step a name",
            ));
        }
        if !self.names.insert(file_name(text).to_lowercase()) {
            let help = "names must differ in their letters or digits, as they also name the traces";
            return Err(self.document.error(name.span(), "an earlier step has this name", help));
        }
        Ok(text.to_owned())
    }

    fn step(&mut self, mut table: Node<'a>, mut flow: Flow) -> Result<PlannedStep, FileError> {
        let (document, span) = (self.document, table.span());
        let name = self.required(&mut table, "name")?;
        let kind = self.required(&mut table, "procedure")?;
        let name = self.claim(&name)?;
        let (own_limits, variant_table) = (table.take("limits"), table.take("variant"));
        let inner = table
            .get("step")
            .filter(|_| kind.get_ref().trim().eq_ignore_ascii_case(endurance::NAME));
        let Group { steps: inner, mut limits, mut variants } =
            inner.map(|it| self.group(it)).transpose()?.unwrap_or_default();

        let planner =
            Planner { document, rig: self.rig, table, name: &name, earlier: &self.earlier, inner };
        let (procedure_name, procedure) = self.procedures.plan(&kind, &planner)?;
        let (outline, measurands) = (procedure.outline(), procedure.measurands());
        let longest_s = if outline.axes.is_empty() { LONGEST_STEP_S } else { LONGEST_MOTION_S };
        if outline.duration_s > longest_s && !outline.is_endurance {
            let [hours, most] = [outline.duration_s, longest_s].map(|seconds| seconds / 3600.0);
            let message = format!("this step would take {hours:.1} h, and one may take {most} h");
            return Err(document.error(span, &message, "lower its repeats, or split it"));
        }
        if let Some(table) = own_limits {
            limits.replace(&Limits::parse(document, &table, &measurands)?);
        }
        if let Some(table) = variant_table {
            table.parse::<BTreeMap<String, serde::de::IgnoredAny>>()?;
            for (variant, table) in table.entries() {
                variants.entry(variant).or_default().replace(&Limits::parse(
                    document,
                    &table,
                    &measurands,
                )?);
            }
        }
        flow.uses = outline.uses;
        self.earlier.push(Earlier { name: name.clone(), measurands });
        Ok(PlannedStep { name, procedure_name, procedure, limits, variants, flow })
    }

    fn group(&mut self, tables: Node<'a>) -> Result<Group, FileError> {
        let (mut group, outside) = (Group::default(), self.earlier.len());
        for mut table in self.expanded(tables.tables("step.step")?)? {
            if let Some(key) =
                ["stage", "needs", "retries", "step"].iter().find_map(|key| table.get(key))
            {
                let help = "every step runs once in each cycle; give this key to the endurance test itself";
                return Err(self.document.error(
                    key.span(),
                    "a step within an endurance test cannot have this",
                    help,
                ));
            }
            let drift = table.take("drift");
            let step = self.step(table, Flow::default())?;
            let measurands = step.procedure.measurands();
            let lift = |limits: &Limits| {
                Limits(
                    limits
                        .0
                        .iter()
                        .map(|(name, range)| (lifted(&step.name, name)[0], *range))
                        .collect(),
                )
            };
            let as_drift = |(name, unit), is_share: bool| {
                let [_, drift, relative_drift] = lifted(&step.name, name);
                if is_share { (relative_drift, "%") } else { (drift, unit) }
            };
            let drifts =
                drift.map(|table| Limits::parse_as(self.document, &table, &measurands, as_drift));
            let drifts = drifts.transpose()?.unwrap_or_default();

            let is_limited = |(name, _): &(&'static str, _)| {
                step.variants.values().chain([&step.limits]).any(|limits| limits.holds_for(name))
                    || lifted(&step.name, name).iter().any(|name| drifts.holds_for(name))
            };
            let limited = Vec::from_iter(measurands.iter().copied().filter(is_limited));
            // A plain wait's time is of no interest.
            let trended = if limited.is_empty() && step.procedure_name != "wait" {
                measurands.clone()
            } else {
                limited
            };
            group.limits.replace(&lift(&step.limits));
            group.limits.replace(&drifts);
            for (variant, limits) in &step.variants {
                group.variants.entry(variant.clone()).or_default().replace(&lift(limits));
            }
            group.steps.push(Inner {
                name: step.name,
                procedure_name: step.procedure_name,
                procedure: step.procedure,
                trended,
            });
        }
        self.earlier.truncate(outside);
        Ok(group)
    }
}
