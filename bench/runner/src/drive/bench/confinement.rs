//! A step moves only the axes that its outline names, since the operator is warned of those alone.

use twinbench_protocol::{Command, Set};

use super::{Bench, Halt};
use crate::machine;

impl Bench<'_, '_> {
    /// Runs a job that may drive only these axes, their fellows, and those that are held already.
    pub(crate) fn confined_to<T>(&mut self, axes: &[usize], job: impl FnOnce(&mut Self) -> T) -> T {
        let linked = axes.iter().flat_map(|axis| machine::linked_axes(self.rig, *axis));
        self.announced = Some(linked.collect());
        let outcome = job(self);
        self.announced = None;
        outcome
    }

    pub(super) fn check_announced(&self, command: &Command) -> Result<(), Halt> {
        let Some(announced) = self.announced else { return Ok(()) };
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
