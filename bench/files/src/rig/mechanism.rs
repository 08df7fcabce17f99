//! The machines that a rig's motors may drive. Axes and gauges are given by their place in the rig.

mod arm;
mod chain;
mod dynamometer;
mod five_bar;
mod planar;
mod resolver;
mod roller;

pub use arm::{Arm, ArmMasses};
pub use chain::Chain;
pub use dynamometer::Dynamometer;
pub use five_bar::{FiveBar, FiveBarMasses};
pub use planar::Planar;
use resolver::Resolver;
pub use roller::{Accelerometer, Roller};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Rig;
use crate::{FileError, Spanned};

/// A machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is described by its type")]
#[expect(clippy::large_enum_variant, reason = "a rig has only one")]
pub enum Mechanism {
    ParallelogramArm(Arm),
    RedundantPlanar(Planar),
    FiveBar(FiveBar),
    SerialChain(Chain),
    BudRoller(Roller),
    Dynamometer(Dynamometer),
}

/// [`Mechanism`] as Twinbench's own crates match on it: with no wildcard, so that a forgotten kind
/// does not compile. It grows without notice.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Kind<'a> {
    ParallelogramArm(&'a Arm),
    RedundantPlanar(&'a Planar),
    FiveBar(&'a FiveBar),
    SerialChain(&'a Chain),
    BudRoller(&'a Roller),
    Dynamometer(&'a Dynamometer),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) enum Table {
    ParallelogramArm(arm::Table),
    RedundantPlanar(planar::Table),
    FiveBar(five_bar::Table),
    SerialChain(chain::Table),
    BudRoller(roller::Table),
    Dynamometer(dynamometer::Table),
}

pub(super) fn resolve(rig: &Rig, table: &Spanned<Table>) -> Result<Mechanism, FileError> {
    let mut resolver = Resolver::new(rig, table.span());
    Ok(match table.get_ref() {
        Table::ParallelogramArm(table) => Mechanism::ParallelogramArm(resolver.arm(table)?),
        Table::RedundantPlanar(table) => Mechanism::RedundantPlanar(resolver.planar(table)?),
        Table::FiveBar(table) => Mechanism::FiveBar(resolver.five_bar(table)?),
        Table::SerialChain(table) => Mechanism::SerialChain(resolver.chain(table)?),
        Table::BudRoller(table) => Mechanism::BudRoller(resolver.roller(table)?),
        Table::Dynamometer(table) => Mechanism::Dynamometer(resolver.dynamometer(table)?),
    })
}

impl Mechanism {
    #[doc(hidden)]
    pub fn as_kind(&self) -> Kind<'_> {
        match self {
            Self::ParallelogramArm(own) => Kind::ParallelogramArm(own),
            Self::RedundantPlanar(own) => Kind::RedundantPlanar(own),
            Self::FiveBar(own) => Kind::FiveBar(own),
            Self::SerialChain(own) => Kind::SerialChain(own),
            Self::BudRoller(own) => Kind::BudRoller(own),
            Self::Dynamometer(own) => Kind::Dynamometer(own),
        }
    }

    /// Its axes, in its own order.
    pub fn axes(&self) -> &[usize] {
        match self {
            Self::ParallelogramArm(arm) => &arm.axes,
            Self::RedundantPlanar(planar) => &planar.axes,
            Self::FiveBar(bars) => &bars.axes,
            Self::SerialChain(chain) => &chain.axes,
            Self::BudRoller(roller) => &roller.axes,
            Self::Dynamometer(own) => &own.axes,
        }
    }

    /// Its key in rig and twin files.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::ParallelogramArm(_) => "parallelogram-arm",
            Self::RedundantPlanar(_) => "redundant-planar",
            Self::FiveBar(_) => "five-bar",
            Self::SerialChain(_) => "serial-chain",
            Self::BudRoller(_) => "bud-roller",
            Self::Dynamometer(_) => "dynamometer",
        }
    }

    /// Whether it is of no use without a current sensor on this axis.
    pub(super) fn needs_current(&self, axis: usize) -> bool {
        match self {
            Self::BudRoller(_) | Self::Dynamometer(_) => self.axes().contains(&axis),
            Self::ParallelogramArm(_)
            | Self::RedundantPlanar(_)
            | Self::FiveBar(_)
            | Self::SerialChain(_) => false,
        }
    }

    /// Its accelerometer, if it has one.
    pub fn accelerometer(&self) -> Option<Accelerometer> {
        if let Self::BudRoller(roller) = self { roller.accelerometer } else { None }
    }
}
