//! What gives a calibration its loads, what they truly are, and how well that is known.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Estimate;
use twinbench_analysis::calibration::{Options, local_gravity_m_s2};
use twinbench_files::quantity::{Length, NonNegative, Positive};
use twinbench_files::rig::{Gravity, Piece, Rig};
use twinbench_files::units::STANDARD_GRAVITY_M_S2;
use twinbench_files::{FileError, Spanned, plain};
use twinbench_results::significant;

use super::{Planner, Settings, pieces};

/// Loads may pass a capacity by this factor, as gram weights do against a rating in newtons.
const OVERLOAD: f64 = 1.05;
const MOST_LOADS: usize = 200;
/// What conventional mass refers to (OIML D 28).
const CONVENTIONAL_AIR_KG_M3: f64 = 1.2;
const CONVENTIONAL_DENSITY_KG_M3: f64 = 8000.0;
/// How far the air is from that, up to a height of 2500 m.
const UNKNOWN_AIR_KG_M3: f64 = 0.3;
/// How far standard gravity is from the true value, anywhere that people live.
const UNKNOWN_GRAVITY: f64 = 0.003;
/// How far the gravity formula is from it.
const RECKONED_GRAVITY: f64 = 1e-4;
/// Certificates give twice the standard uncertainty.
const COVERAGE_FACTOR: f64 = 2.0;

/// What a step's `loads` stand for.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    /// Weights that are marked with their pull in standard gravity and a vacuum.
    Weights,
    /// What the gauge truly bears.
    Forces,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub length: Positive<Length>,
    pub tolerance: NonNegative<Length>,
}

/// A load, with the words in which the suite gives it.
#[derive(Clone, Default, PartialEq)]
pub struct Load {
    /// In newton-metres on a torque sensor.
    pub force_n: f64,
    pub text: String,
    /// The weights of the rig's set that make it.
    pub pieces: Vec<usize>,
}

pub struct Standard {
    /// The gauge that gives the true load, if the load comes from a press.
    pub reference: Option<usize>,
    pub arm: Option<Arm>,
    /// Whether the loads are reckoned from masses.
    pub needs_gravity: bool,
    /// The weights of the rig's set that are used.
    pub pieces: Vec<usize>,
    /// Whether some load does not build on the one before.
    pub swaps_weights: bool,
    /// What the loads' own errors are, besides the `doubts`.
    pub options: Options,
    /// Each other source, with the share by which it may put all loads off.
    pub doubts: Vec<(&'static str, f64)>,
    /// For a suite that writes newtons, and does not say what it means by them.
    pub remark: Option<String>,
}

pub fn gravity_m_s2(rig: &Rig) -> f64 {
    match rig.gravity {
        Gravity::Given { m_s2 } => m_s2,
        Gravity::AtSite { latitude_rad, height_m } => {
            local_gravity_m_s2(latitude_rad, height_m).unwrap_or(STANDARD_GRAVITY_M_S2)
        }
        _ => STANDARD_GRAVITY_M_S2,
    }
}

pub fn gravity_tolerance(rig: &Rig) -> f64 {
    match rig.gravity {
        Gravity::Given { .. } => 0.0,
        Gravity::AtSite { .. } => RECKONED_GRAVITY,
        _ => UNKNOWN_GRAVITY,
    }
}

pub fn air_kg_m3(rig: &Rig) -> f64 {
    rig.air_density_kg_m3.unwrap_or(CONVENTIONAL_AIR_KG_M3)
}

/// The pull of one kilogram of conventional mass, less what the air lifts.
fn pull_n_kg(rig: &Rig, density_kg_m3: f64) -> f64 {
    let in_air = |air_kg_m3: f64, density_kg_m3: f64| 1.0 - air_kg_m3 / density_kg_m3;
    let true_mass = in_air(CONVENTIONAL_AIR_KG_M3, CONVENTIONAL_DENSITY_KG_M3)
        / in_air(CONVENTIONAL_AIR_KG_M3, density_kg_m3);
    true_mass * gravity_m_s2(rig) * in_air(air_kg_m3(rig), density_kg_m3)
}

impl Standard {
    /// Also gives the loads of each sign, from the smallest.
    pub(super) fn plan(
        planner: &Planner<'_>,
        settings: &Settings,
        gauge: usize,
    ) -> Result<(Self, Vec<Vec<Load>>), FileError> {
        let mut standard = Self::choose(planner, settings, gauge)?;
        let mut loads = standard.written_loads(planner, settings, gauge)?;
        loads.sort_by(|(a, _), (b, _)| a.force_n.abs().total_cmp(&b.force_n.abs()));
        let mut sides = Vec::new();
        for sign in [1.0, -1.0] {
            let mut side =
                Vec::from_iter(loads.iter().filter(|(it, _)| it.force_n * sign > 0.0).cloned());
            side.dedup_by(|(a, _), (b, _)| a.force_n == b.force_n);
            if standard.reference.is_none() && !planner.rig.weights.pieces.is_empty() {
                standard.make_of_pieces(planner, &mut side)?;
            }
            sides.extend(
                (!side.is_empty()).then(|| side.into_iter().map(|(load, _)| load).collect()),
            );
        }
        standard.weigh_up(planner.rig, &sides);
        Ok((standard, sides))
    }

    fn choose(planner: &Planner<'_>, settings: &Settings, gauge: usize) -> Result<Self, FileError> {
        let (rig, is_torque) = (planner.rig, planner.rig.gauges[gauge].is_torque);
        let reference =
            settings.reference.as_ref().map(|name| reference(planner, name, gauge)).transpose()?;
        let meaning = settings.loads_are.as_ref().map(|it| (*it.get_ref(), it.span()));
        match (&settings.arm, &meaning) {
            (Some(arm), _) if !is_torque || reference.is_some() => {
                let help = "remove it, or give the gauge a `capacity` such as \"2 N*m\" and no `reference`";
                return planner.refuse(
                    arm.span(),
                    "an arm is for weights on a torque sensor",
                    help,
                );
            }
            (Some(arm), _) if arm.get_ref().tolerance.si() > 0.1 * arm.get_ref().length.si() => {
                return planner.refuse(
                    arm.span(),
                    "the tolerance is over a tenth of the length",
                    "check its unit",
                );
            }
            (None, _) if is_torque && reference.is_none() => {
                let help =
                    "add `arm = { length = \"250 mm\", tolerance = \"0.2 mm\" }`, or a `reference`";
                return planner.refuse(
                    settings.gauge.span(),
                    "a torque sensor needs an arm for its weights",
                    help,
                );
            }
            (_, Some((Meaning::Weights, span))) if reference.is_some() => {
                return planner.refuse(span.clone(), "a reference gives forces", "remove this");
            }
            _ => {}
        }
        let are_forces =
            reference.is_some() || meaning.is_some_and(|(it, _)| it == Meaning::Forces);
        let mut options = Options::default();
        options.weight_tolerance = if reference.is_some() { 0.0 } else { rig.weights.tolerance };
        Ok(Self {
            reference,
            arm: settings.arm.as_ref().map(|it| *it.get_ref()),
            needs_gravity: !are_forces,
            pieces: Vec::new(),
            swaps_weights: false,
            options,
            doubts: Vec::new(),
            remark: None,
        })
    }

    /// The gauge's load for a newton that is applied.
    pub fn lever_m(&self) -> f64 {
        self.arm.map_or(1.0, |arm| arm.length.si())
    }

    /// Each with its place in the suite.
    fn written_loads(
        &mut self,
        planner: &Planner<'_>,
        settings: &Settings,
        gauge: usize,
    ) -> Result<Vec<(Load, Range<usize>)>, FileError> {
        let (rig, own) = (planner.rig, &planner.rig.gauges[gauge]);
        let certified = self.reference.and_then(|it| rig.gauges[it].reference.as_ref());
        let mut loads = Vec::new();
        for written in settings.loads.get_ref() {
            let refuse = |message: &str, help| planner.refuse(written.span(), message, help);
            let nominal = written.get_ref().si * self.lever_m();
            if loads.len() == MOST_LOADS {
                return refuse(&format!("a step has at most {MOST_LOADS} loads"), "list fewer");
            }
            match (written.get_ref().is_torque, own.is_torque && self.arm.is_none()) {
                (true, false) => {
                    return refuse(
                        "this is a torque",
                        "give the force, or the weight that hangs, such as \"500 gf\"",
                    );
                }
                (false, true) => {
                    return refuse("this is a force", "give the torque, such as \"2 N*m\"");
                }
                _ => {}
            }
            if nominal.abs() > OVERLOAD * own.capacity_n {
                let message = format!(
                    "this would overload the gauge, whose capacity is {} {}",
                    own.capacity_n,
                    own.unit()
                );
                return refuse(&message, "use a smaller load");
            }
            if certified.is_some_and(|it| {
                !(OVERLOAD * it.points[0][0]..=OVERLOAD * it.points[it.points.len() - 1][0])
                    .contains(&nominal)
            }) {
                return refuse(
                    "this is beyond the points of the reference's certificate",
                    "use a load within them",
                );
            }
            let text = plain(planner.document.text()[written.span()].trim_matches(['"', '\'']));
            let pull = pull_n_kg(rig, CONVENTIONAL_DENSITY_KG_M3) / STANDARD_GRAVITY_M_S2;
            if self.needs_gravity
                && settings.loads_are.is_none()
                && text.ends_with('N')
                && nominal != 0.0
            {
                self.remark = Some(format!(
                    "The loads are taken for weights, so \"{text}\" pulls with {} N here. Set `loads_are` to \"weights\" or \"forces\" to say which is meant.",
                    significant(written.get_ref().si * pull, 6)
                ));
            }
            let force_n = if self.needs_gravity { nominal * pull } else { nominal };
            loads.push((Load { force_n, text, pieces: Vec::new() }, written.span()));
        }
        Ok(loads)
    }

    /// Chooses the weights for the loads of one sign, and puts what those come to in their place.
    fn make_of_pieces(
        &mut self,
        planner: &Planner<'_>,
        side: &mut [(Load, Range<usize>)],
    ) -> Result<(), FileError> {
        let (rig, set) = (planner.rig, &planner.rig.weights.pieces);
        let masses_kg = Vec::from_iter(set.iter().map(|piece| piece.mass_kg));
        let per_kg = self.lever_m() * pull_n_kg(rig, CONVENTIONAL_DENSITY_KG_M3);
        let loads_kg = Vec::from_iter(side.iter().map(|(load, _)| load.force_n.abs() / per_kg));
        let nested = pieces::by_adding(&masses_kg, &loads_kg);
        (self.swaps_weights, self.needs_gravity) = (self.swaps_weights || nested.is_none(), true);
        for (index, (load, span)) in side.iter_mut().enumerate() {
            let alone = || pieces::by_adding(&masses_kg, &loads_kg[index..=index])?.pop();
            let Some(chosen) = nested.as_ref().map(|all| all[index].clone()).or_else(alone) else {
                let help = "choose a load that they add up to, or add a [[weights.piece]]";
                return planner.refuse(
                    span.clone(),
                    "the rig's weights do not make this load",
                    help,
                );
            };
            let pull_n: f64 = chosen
                .iter()
                .map(|it| set[*it].mass_kg * pull_n_kg(rig, set[*it].density_kg_m3))
                .sum();
            load.force_n = (pull_n * self.lever_m()).copysign(load.force_n);
            // The weights of a set are compared with the same standards, so their errors add up.
            let sum =
                |part: fn(&Piece) -> f64| chosen.iter().map(|it| part(&set[*it])).sum::<f64>();
            let share = sum(|it| it.uncertainty_kg) / sum(|it| it.mass_kg) / COVERAGE_FACTOR;
            self.options.load_uncertainty = self.options.load_uncertainty.max(share);
            self.pieces.extend(&chosen);
            load.pieces = chosen;
        }
        self.pieces.sort_unstable();
        self.pieces.dedup();
        Ok(())
    }

    /// Collects what is in doubt.
    fn weigh_up(&mut self, rig: &Rig, sides: &[Vec<Load>]) {
        self.doubts.extend(self.needs_gravity.then(|| ("local gravity", gravity_tolerance(rig))));
        let lightest =
            self.pieces.iter().map(|it| rig.weights.pieces[*it].density_kg_m3).reduce(f64::min);
        let lightest = lightest.filter(|_| rig.air_density_kg_m3.is_none());
        self.doubts.extend(
            lightest.map(|density_kg_m3| ("air's density", UNKNOWN_AIR_KG_M3 / density_kg_m3)),
        );
        self.doubts
            .extend(self.arm.map(|arm| ("arm's length", arm.tolerance.si() / arm.length.si())));
        let Some(cell) = self.reference.map(|it| &rig.gauges[it]) else { return };
        self.doubts.push(("reference's gain", cell.gain_tolerance));
        if let Some(certified) = &cell.reference {
            let largest = sides.iter().flatten().fold(0.0, |most, it| it.force_n.abs().max(most));
            self.options.load_uncertainty = certified.uncertainty / COVERAGE_FACTOR;
            self.options.load_hysteresis = certified.hysteresis * cell.capacity_n / largest;
        }
    }

    /// Adds the `doubts` to the factor of a power of the load.
    pub fn with_doubts(&self, power: u32, factor: &Estimate) -> Estimate {
        let add = |factor: Estimate, (name, share): &(&str, f64)| {
            factor.with_relative_tolerance(*name, f64::from(power) * share)
        };
        self.doubts.iter().fold(factor.clone(), add)
    }
}

fn reference(
    planner: &Planner<'_>,
    name: &Spanned<String>,
    gauge: usize,
) -> Result<usize, FileError> {
    let index = planner.gauge(name)?;
    let (own, cell) = (&planner.rig.gauges[gauge], &planner.rig.gauges[index]);
    if index == gauge {
        planner.refuse(name.span(), "a gauge cannot be its own reference", "name another")
    } else if cell.reference.is_none() {
        planner.refuse(
            name.span(),
            "this gauge has no certificate",
            "add a [gauge.certificate] to it in the rig file",
        )
    } else if cell.is_torque != own.is_torque {
        planner.refuse(
            name.span(),
            "one of the two gauges measures a torque and the other a force",
            "name another",
        )
    } else {
        Ok(index)
    }
}
