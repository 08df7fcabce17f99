//! The machines that a rig's motors may drive. Axes and gauges are given by their place in the rig.

mod resolve;
mod schema;

pub(super) use resolve::resolve;
pub(super) use schema::Table;
pub use schema::{ArmMasses, FiveBarMasses};
use twinbench_mechanics::{arm, chain, five_bar, planar};
use twinbench_protocol::PickSettings;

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
}

/// A turret, an upper arm and a forearm that is driven from the base.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Arm {
    /// Those three axes.
    pub axes: [usize; 3],
    /// The lengths that place the tool.
    pub arm: arm::Arm,
    /// The short links.
    pub linkage: arm::Linkage,
    /// The lowest and highest angle from upper arm to forearm.
    pub elbow_rad: [f64; 2],
    /// From the nominal masses, if the file gives them.
    pub dynamics: Option<arm::Dynamics>,
}

/// Four movers whose rods carry an endplate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planar {
    /// The movers, from the left.
    pub axes: [usize; 4],
    /// The gauge in each rod.
    pub gauges: [usize; 4],
    /// The gauge between the endplate's pins.
    pub endplate_gauge: Option<usize>,
    /// The drawing's dimensions.
    pub planar: planar::Planar,
}

impl Planar {
    /// Refuses movers' positions that the rods cannot join.
    pub fn check_misfit(misfit_m: f64) -> Result<(), String> {
        const MOST_MISFIT_MM: f64 = 0.2;
        let misfit_mm = misfit_m * 1e3;
        if misfit_mm <= MOST_MISFIT_MM {
            return Ok(());
        }
        Err(format!(
            "the rods cannot join these movers: they misfit by {misfit_mm:.2} mm, and {MOST_MISFIT_MM} mm is the most"
        ))
    }
}

/// Two driven bars and two distal ones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FiveBar {
    /// The driven joints.
    pub axes: [usize; 2],
    /// The dimensions and the joint limits.
    pub bars: five_bar::FiveBar,
    /// The side on which the tool is assembled.
    pub assembly: five_bar::Side,
    /// How far paths keep from singularities.
    pub search: five_bar::Search,
    /// Gravity's part in the plane.
    pub gravity_m_s2: [f64; 2],
    /// From the nominal masses, which are zero unless the file gives them.
    pub dynamics: five_bar::Dynamics,
    /// The same, with the motors' own inertia.
    pub driven_dynamics: five_bar::Dynamics,
}

/// A serial chain, with z upwards.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chain {
    /// One for each joint, from the base.
    pub axes: Vec<usize>,
    /// The table and the joint limits.
    pub chain: chain::Chain,
    /// One for each link, which may be zero.
    pub masses: Vec<chain::PointMass>,
}

/// Rollers that twist buds off.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Roller {
    /// Their motor.
    pub axes: [usize; 1],
    /// The driver's settings.
    pub settings: PickSettings,
    /// On the housing.
    pub accelerometer: Option<Accelerometer>,
}

/// An analog accelerometer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Accelerometer {
    /// Its output at rest.
    pub zero_v: f64,
    /// Its change for 1 m/s².
    pub volts_per_m_s2: f64,
}

impl Mechanism {
    /// Its axes, in its own order.
    pub fn axes(&self) -> &[usize] {
        match self {
            Self::ParallelogramArm(arm) => &arm.axes,
            Self::RedundantPlanar(planar) => &planar.axes,
            Self::FiveBar(bars) => &bars.axes,
            Self::SerialChain(chain) => &chain.axes,
            Self::BudRoller(roller) => &roller.axes,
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
        }
    }

    /// Its accelerometer, if it has one.
    pub fn accelerometer(&self) -> Option<Accelerometer> {
        if let Self::BudRoller(roller) = self { roller.accelerometer } else { None }
    }
}
