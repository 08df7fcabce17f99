//! What a mechanism adds to its axes' loads.

use twinbench_files::rig::{Mechanism, Rig};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_files::{Document, FileError, Spanned};
use twinbench_mechanics::{arm, chain, five_bar};
use twinbench_protocol::Action;

use super::Axis;
use super::planar::Planar;
use super::roller::Roller;
use crate::schema;

/// How often coupled joints are solved in turn. Each starts from the last step's answer.
const COUPLING_SWEEPS: usize = 2;
/// A chain's weight is worked out afresh after a joint has moved this far, in radians or metres.
const STALE_AFTER: f64 = 1e-3;

#[derive(Clone, Debug)]
pub enum Linkage {
    Arm([usize; 3], arm::Dynamics),
    FiveBar([usize; 2], five_bar::Dynamics, five_bar::Side),
    Planar(Planar),
    Chain(Chain),
    Roller(Box<Roller>),
}

/// Separate servos under gravity: the links' inertia is only what each axis's `load_inertia` says.
#[derive(Clone, Debug)]
pub struct Chain {
    axes: Vec<usize>,
    chain: chain::Chain,
    masses: Vec<chain::PointMass>,
    weighed_at: Vec<f64>,
    efforts: Vec<f64>,
}

impl Linkage {
    pub fn resolve(
        document: &Document,
        table: Option<&Spanned<schema::Mechanism>>,
        rig: &Rig,
    ) -> Result<Option<Self>, FileError> {
        let span = table.map_or(0..0, Spanned::span);
        let refuse = |message: &dyn ToString, help: &str| {
            document.error(span.clone(), &message.to_string(), help)
        };
        let Some(nominal) = &rig.mechanism else {
            return table.map_or(Ok(None), |_| {
                Err(refuse(&"the rig has no mechanism", "remove this table"))
            });
        };
        Ok(Some(match (nominal, table.map(Spanned::get_ref)) {
            (
                Mechanism::ParallelogramArm(own),
                Some(schema::Mechanism::ParallelogramArm(masses)),
            ) => Self::Arm(
                own.axes,
                arm::Dynamics::new(&own.arm, &own.linkage, &masses.si(), STANDARD_GRAVITY_M_S2),
            ),
            (Mechanism::FiveBar(own), Some(schema::Mechanism::FiveBar(masses))) => {
                let dynamics = five_bar::Dynamics::new(&own.bars, &masses.si(), own.gravity_m_s2);
                Self::FiveBar(own.axes, dynamics.map_err(|error| refuse(&error, ""))?, own.assembly)
            }
            (Mechanism::RedundantPlanar(own), Some(schema::Mechanism::RedundantPlanar(truth))) => {
                Self::Planar(Planar::new(own, truth))
            }
            (Mechanism::SerialChain(own), Some(schema::Mechanism::SerialChain { masses })) => {
                if masses.get_ref().len() != own.axes.len() {
                    return Err(document.error(
                        masses.span(),
                        &format!("the chain has {} links", own.axes.len()),
                        "give a mass for each",
                    ));
                }
                let masses = own
                    .masses
                    .iter()
                    .zip(masses.get_ref())
                    .map(|(at, mass)| chain::PointMass { mass_kg: mass.si(), ..*at });
                let weighed_at = vec![f64::INFINITY; own.axes.len()];
                Self::Chain(Chain {
                    axes: own.axes.clone(),
                    chain: own.chain.clone(),
                    masses: masses.collect(),
                    weighed_at,
                    efforts: Vec::new(),
                })
            }
            (Mechanism::BudRoller(own), Some(schema::Mechanism::BudRoller(truth))) => {
                Self::Roller(Box::new(Roller::new(own, truth).map_err(|error| refuse(&error, ""))?))
            }
            _ => {
                let help = format!("give it a [mechanism.{}] table", nominal.kind());
                return Err(refuse(&"the twin does not describe the rig's mechanism", &help));
            }
        }))
    }

    pub fn seeded(mut self, seed: u64) -> Self {
        match &mut self {
            Self::Roller(roller) => roller.seed(seed),
            Self::Arm(..) | Self::FiveBar(..) | Self::Chain(_) | Self::Planar(_) => {}
        }
        self
    }

    /// Solves the step for the mechanism's own axes.
    pub fn solve(&mut self, axes: &mut [Axis], step_s: f64) {
        match self {
            Self::Arm(joints, dynamics) => {
                solve_coupled(axes, *joints, step_s, |angles, speeds| {
                    let terms = dynamics.terms(angles, speeds);
                    Some((terms.mass_kg_m2, terms.bias_nm))
                })
            }
            Self::FiveBar(joints, dynamics, assembly) => {
                solve_coupled(axes, *joints, step_s, |angles, speeds| {
                    dynamics
                        .terms(angles, speeds, *assembly)
                        .ok()
                        .map(|terms| (terms.mass_kg_m2, terms.bias_nm))
                })
            }
            Self::Planar(planar) => planar.solve(axes, step_s),
            Self::Roller(roller) => roller.solve(axes, step_s),
            Self::Chain(own) => {
                let positions = own.axes.iter().map(|axis| axes[*axis].load_rad());
                if positions
                    .clone()
                    .zip(&own.weighed_at)
                    .any(|(now, then)| (now - then).abs() > STALE_AFTER)
                {
                    own.weighed_at = positions.collect();
                    let efforts = own.chain.gravity_efforts(
                        &own.weighed_at,
                        &own.masses,
                        [0.0, 0.0, -STANDARD_GRAVITY_M_S2],
                    );
                    own.efforts = efforts.unwrap_or_default();
                }
                for (axis, effort) in own.axes.iter().zip(&own.efforts) {
                    axes[*axis].solve(step_s, 0.0, -effort);
                }
            }
        }
    }

    /// Whether [`Self::gauge_n`] has an answer for any gauge.
    pub fn has_gauges(&self) -> bool {
        match self {
            Self::Planar(_) => true,
            Self::Arm(..) | Self::FiveBar(..) | Self::Chain(_) | Self::Roller(_) => false,
        }
    }

    /// The force on a gauge that is part of the mechanism.
    pub fn gauge_n(&self, gauge: usize) -> Option<f64> {
        match self {
            Self::Planar(planar) => planar.gauge_n(gauge),
            Self::Arm(..) | Self::FiveBar(..) | Self::Chain(_) | Self::Roller(_) => None,
        }
    }

    pub fn accelerometer_v(&mut self) -> f64 {
        match self {
            Self::Roller(roller) => roller.accelerometer_v(),
            Self::Arm(..) | Self::FiveBar(..) | Self::Chain(_) | Self::Planar(_) => 0.0,
        }
    }

    /// Returns whether this mechanism has a use for the action. Weights are `weight` times their marking.
    pub fn act(&mut self, action: Action, weight: f64) -> bool {
        match (self, action) {
            (Self::Planar(planar), Action::LoadEndplate { force_n: [x, y], moment_nm })
                if (x + y + moment_nm).is_finite() =>
            {
                planar.hang([x, y, moment_nm].map(|load| weight * f64::from(load)));
            }
            (Self::Roller(roller), Action::OfferBuds { buds }) => roller.offer(buds),
            (Self::Roller(roller), Action::PluckHousing) => roller.pluck(),
            _ => return false,
        }
        true
    }
}

type Terms<const N: usize> = Option<([[f64; N]; N], [f64; N])>;

/// `terms` gives the mass matrix and the bias, or nothing at a singularity, where the bars bind.
fn solve_coupled<const N: usize>(
    axes: &mut [Axis],
    joints: [usize; N],
    step_s: f64,
    terms: impl Fn([f64; N], [f64; N]) -> Terms<N>,
) {
    let speeds = joints.map(|joint| axes[joint].load_rad_s);
    let midway_rad =
        joints.map(|joint| axes[joint].load_rad() + axes[joint].load_rad_s * step_s / 2.0);
    let Some((mass, bias)) = terms(midway_rad, speeds) else {
        return joints.into_iter().for_each(|joint| axes[joint].bind());
    };
    for sweep in 0..COUPLING_SWEEPS {
        for place in 0..N {
            let coupled_nm = (0..N)
                .filter(|other| *other != place && mass[place][*other] != 0.0)
                .map(|other| mass[place][other] * axes[joints[other]].load_rad_s2)
                .reduce(|sum, torque_nm| sum + torque_nm);
            if sweep == 0 || coupled_nm.is_some() {
                let torque_nm = -bias[place] - coupled_nm.unwrap_or(0.0);
                axes[joints[place]].solve(step_s, mass[place][place], torque_nm);
            }
        }
    }
}
