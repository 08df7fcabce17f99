//! Checks a step's settings against its rig.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use twinbench_files::quantity::{Positive, Time};
use twinbench_files::rig::Rig;
use twinbench_files::{Document, FileError, Node, Spanned};

use super::Procedure;
use crate::assess::Measurand;
use crate::drive::stated::StatedUnit;
use crate::machine;

/// The keys that every step may have, whatever its procedure.
const SHARED_KEYS: [&str; 8] =
    ["name", "procedure", "limits", "variant", "stage", "needs", "retries", "for_each"];

/// A step's table, with the means to check it. Every error points at its place in the suite file.
pub struct Planner<'a> {
    pub(crate) document: &'a Document,
    /// What the rig file says.
    pub rig: &'a Rig,
    pub(crate) table: Node<'a>,
    /// The step's name.
    pub name: &'a str,
    /// The steps before it.
    pub(crate) earlier: &'a [Earlier],
    /// The steps within it.
    pub(crate) inner: Vec<Inner>,
}

/// A step whose measurements a later one may work from.
#[derive(Clone)]
pub struct Earlier {
    pub name: String,
    pub measurands: Vec<Measurand>,
}

/// A step within an endurance test.
#[derive(Clone)]
pub struct Inner {
    pub name: String,
    pub procedure_name: &'static str,
    pub procedure: Arc<dyn Procedure>,
    /// The measurements that are followed from cycle to cycle.
    pub trended: Vec<Measurand>,
}

impl Planner<'_> {
    pub(crate) fn settings<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.table.parse_beside(&SHARED_KEYS)
    }

    /// Refuses the setting at `span`. `help` says how to mend it.
    pub fn refuse<T>(&self, span: Range<usize>, message: &str, help: &str) -> Result<T, FileError> {
        Err(self.document.error(span, message, help))
    }

    /// A count within its range, or the default.
    pub fn count(
        &self,
        given: &Option<Spanned<u32>>,
        default: usize,
        range: RangeInclusive<u32>,
    ) -> Result<usize, FileError> {
        match given {
            None => Ok(default),
            Some(count) if range.contains(count.get_ref()) => Ok(*count.get_ref() as usize),
            Some(count) => self.refuse(
                count.span(),
                &format!("this must be from {} to {}", range.start(), range.end()),
                "",
            ),
        }
    }

    /// A time within its range, or the default.
    pub fn seconds(
        &self,
        given: &Option<Spanned<Positive<Time>>>,
        default_s: f64,
        range_s: RangeInclusive<f64>,
    ) -> Result<f64, FileError> {
        match given {
            None => Ok(default_s),
            Some(time) if range_s.contains(&time.get_ref().si()) => Ok(time.get_ref().si()),
            Some(time) => self.refuse(
                time.span(),
                &format!("this must be from {} s to {} s", range_s.start(), range_s.end()),
                "",
            ),
        }
    }

    pub(crate) fn unit(&self, given: &Spanned<String>) -> Result<StatedUnit, FileError> {
        StatedUnit::parse(given.get_ref()).or_else(|reason| self.refuse(given.span(), &reason, ""))
    }

    /// The place of a named output in the rig.
    pub fn output(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        self.document.find_name(name, "output", self.rig.outputs.iter().map(|it| it.name.as_str()))
    }

    /// The place of a named input in the rig.
    pub fn input(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        self.document.find_name(name, "input", self.rig.inputs.iter().map(|it| it.name.as_str()))
    }

    /// The place of an analog input in the rig.
    pub fn analog(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        self.document.find_name(
            name,
            "analog input",
            self.rig.analogs.iter().map(|it| it.name.as_str()),
        )
    }

    /// The place of an instrument in the rig.
    pub fn instrument(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        self.document.find_name(
            name,
            "instrument",
            self.rig.instruments.iter().map(|it| it.name.as_str()),
        )
    }

    /// The place of a gauge in the rig.
    pub fn gauge(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        self.rig.find_gauge(self.document, name)
    }

    /// The place of an axis in the rig. Angles are refused for one that slides, and lengths for
    /// one that turns.
    pub fn axis(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        let axis = self.rig.find_axis(self.document, name)?;
        self.table.check_motion(self.rig.axes[axis].motion)?;
        Ok(axis)
    }

    /// The same for an axis whose loop can be closed.
    pub fn servo_axis(&self, name: &Spanned<String>) -> Result<usize, FileError> {
        let axis = self.axis(name)?;
        if self.rig.axes[axis].has_gains {
            return Ok(axis);
        }
        self.refuse(
            name.span(),
            "this axis has no servo gains",
            "add `gains` to it in the rig file; `identify-motor` proposes some",
        )
    }

    /// Refuses the step unless these axes have current sensors, in each of the rig's wirings.
    pub fn require_current(&self, axes: &[usize]) -> Result<(), FileError> {
        for wiring in self.rig.homes().filter_map(|home| self.rig.wiring(home).ok()) {
            if let Some(axis) = axes.iter().find(|axis| !wiring.senses_current(**axis)) {
                let message =
                    format!("this step needs the current of `{}`", self.rig.axes[*axis].name);
                let help =
                    format!("give it a `current` sensor in the {}'s wiring", wiring.home.name());
                return self.refuse(self.table.span(), &message, &help);
            }
        }
        Ok(())
    }

    /// Checks that one axis can stand at each of these positions.
    pub fn check_positions(
        &self,
        axis: usize,
        positions: &[f64],
        span: Range<usize>,
    ) -> Result<(), FileError> {
        let poses: Vec<_> =
            positions.iter().map(|angle| machine::stance(self.rig, axis, *angle)).collect();
        machine::check_poses(self.rig, &machine::linked_axes(self.rig, axis), &poses).or_else(
            |reason| self.refuse(span, &reason, "choose positions nearer the middle of the travel"),
        )
    }
}
