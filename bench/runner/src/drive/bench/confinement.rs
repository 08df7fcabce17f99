//! A step moves only the axes that its outline names, since the operator is warned of those alone.

use twinbench_protocol::{Command, Set};

use super::{Bench, Halt};
use crate::drive::procedure::Outline;
use crate::machine;

/// What a step said that it would drive and switch.
pub struct Announced {
    axes: Set,
    switches: Vec<String>,
}

impl Bench<'_, '_> {
    /// Runs a job that may switch only what its outline names, and drive only the axes there, their
    /// fellows, and those that are held already.
    pub(crate) fn confined_to<T>(
        &mut self,
        outline: Outline,
        job: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let linked = outline.axes.iter().flat_map(|axis| machine::linked_axes(self.rig, *axis));
        let outer = self
            .announced
            .replace(Announced { axes: linked.collect(), switches: outline.switches });
        let outcome = job(self);
        self.announced = outer;
        outcome
    }

    pub(super) fn check_may_switch(&self, name: &str) -> Result<(), Halt> {
        if self.announced.as_ref().is_none_or(|it| it.switches.iter().any(|own| own == name)) {
            return Ok(());
        }
        Err(Halt::misuse(&format!("the step would switch {name}, which its outline does not name")))
    }

    pub(super) fn check_announced(&self, command: &Command) -> Result<(), Halt> {
        let Some(Announced { axes: announced, .. }) = self.announced else { return Ok(()) };
        let (driven, excused): (Set, Set) = match command {
            Command::Excite { axis, .. } | Command::Home { axis } | Command::Pick { axis, .. } => {
                (Set::from_iter([usize::from(*axis)]), Set::EMPTY)
            }
            Command::Queue(knot) => (knot.axes, Set::EMPTY),
            // An axis of an earlier step may be held again where it stands.
            Command::Hold { axes } => (*axes, self.proved_axes()),
            _ => return Ok(()),
        };
        let is_stray = |axis: &usize| !announced.contains(*axis) && !excused.contains(*axis);
        let Some(stray) = driven.iter().find(is_stray) else { return Ok(()) };
        let name = self.rig.axes.get(stray).map_or("an axis", |axis| &axis.name);
        Err(Halt::misuse(&format!("the step would drive {name}, which its outline does not name")))
    }

    fn proved_axes(&self) -> Set {
        (0..self.windings.len()).filter(|axis| self.windings[*axis].is_some()).collect()
    }
}
