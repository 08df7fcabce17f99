//! The checks that mechanisms share, of a table against the rig's axes.

use std::fmt::Display;
use std::ops::Range;

use crate::FileError;
use crate::quantity::Motion;
use crate::rig::Rig;
use crate::rig::schema::Name;

pub struct Resolver<'a> {
    pub rig: &'a Rig,
    span: Range<usize>,
    taken_axes: Vec<usize>,
}

impl<'a> Resolver<'a> {
    /// `span` is the mechanism's table.
    pub fn new(rig: &'a Rig, span: Range<usize>) -> Self {
        Self { rig, span, taken_axes: Vec::new() }
    }

    pub fn checked<T>(&self, outcome: Result<T, impl Display>) -> Result<T, FileError> {
        outcome.map_err(|error| {
            self.rig.document.error(
                self.span.clone(),
                &error.to_string(),
                "check this mechanism's values",
            )
        })
    }

    pub fn axis(&mut self, name: &Name, motion: Option<Motion>) -> Result<usize, FileError> {
        let index = self.rig.find_axis(&self.rig.document, name)?;
        let refuse = |message, help| Err(self.rig.document.error(name.span(), message, help));
        if self.taken_axes.contains(&index) {
            return refuse("one axis cannot drive two joints", "name different axes");
        }
        match motion.filter(|motion| *motion != self.rig.axes[index].motion) {
            Some(Motion::Turns) => {
                return refuse("this axis must turn", "give its encoder `counts_per_turn`");
            }
            Some(Motion::Slides) => {
                return refuse("this axis must slide", "give its encoder a `resolution`");
            }
            None => self.taken_axes.push(index),
        }
        Ok(index)
    }

    /// An axis that can find its position, and hold it.
    pub fn joint(
        &mut self,
        name: &Name,
        motion: Option<Motion>,
        needs_travel: bool,
    ) -> Result<usize, FileError> {
        let index = self.axis(name, motion)?;
        let axis = &self.rig.axes[index];
        let (lack, key) = match () {
            () if axis.home.is_none() && axis.parked.is_none() => {
                ("must know its position", "`home` or `parked`")
            }
            () if needs_travel && axis.travel.is_none() => {
                ("needs travel limits", "`limits.travel`")
            }
            () if !axis.has_gains => ("needs a servo", "`gains`"),
            () => return Ok(index),
        };
        Err(self.rig.document.error(
            name.span(),
            &format!("an axis of this mechanism {lack}"),
            &format!("add {key} to it"),
        ))
    }

    pub fn joints<const N: usize>(
        &mut self,
        names: &[Name; N],
        motion: Motion,
        needs_travel: bool,
    ) -> Result<[usize; N], FileError> {
        let mut axes = [0; N];
        for (axis, name) in axes.iter_mut().zip(names) {
            *axis = self.joint(name, Some(motion), needs_travel)?;
        }
        Ok(axes)
    }

    /// The positions of a closed chain, whose joints cannot seek their switches one by one.
    pub fn parked<const N: usize>(
        &self,
        axes: [usize; N],
        names: &[Name; N],
    ) -> Result<[f64; N], FileError> {
        match axes.iter().position(|axis| self.rig.axes[*axis].parked.is_none()) {
            Some(place) => Err(self.rig.document.error(
                names[place].span(),
                "a joint of a closed chain cannot home alone",
                "give it `parked` in place of `home`",
            )),
            None => Ok(axes.map(|axis| self.rig.axes[axis].parked.unwrap_or(0.0))),
        }
    }
}
