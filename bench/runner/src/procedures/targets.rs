//! Tests against a source of targets, such as a camera, that is late and noisy.
//!
//! The source is scripted, with its own seed, so a suite asks the same of a twin and of hardware.

pub mod attach;
pub mod follow;

use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_analysis::Error;
use twinbench_files::quantity::{Angle, Length, NonNegative, Positive, Time};
use twinbench_mechanics::chain;
use twinbench_results::Step;

use super::pose::{miss_figures, worst_of};
use crate::assess::{Measurand, measure, measure_success};
use crate::machine::Goal;

const ARRIVALS: [Measurand; 3] =
    [("success_rate", "%"), ("arrival_error", "m"), ("largest_axis_error", "m")];

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Source {
    delay: NonNegative<Time>,
    /// A standard deviation, along each of x, y and z.
    error: NonNegative<Length>,
    period: Option<Positive<Time>>,
    #[serde(default)]
    seed: u64,
}

/// What counts as an arrival.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Success {
    distance: Positive<Length>,
    angle: Positive<Angle>,
}

impl Default for Success {
    fn default() -> Self {
        Self { distance: Positive::new(5e-3), angle: Positive::new(5.0_f64.to_radians()) }
    }
}

struct Scatter(Pcg64Mcg);

impl Scatter {
    fn new(source: &Source) -> Self {
        Self(Pcg64Mcg::seed_from_u64(source.seed))
    }

    fn around(&mut self, point_m: [f64; 3], sd_m: f64, is_flat: bool) -> [f64; 3] {
        let mut moved_m = point_m
            .map(|at_m| at_m + sd_m * Distribution::<f64>::sample(&StandardNormal, &mut self.0));
        if is_flat {
            moved_m[2] = point_m[2];
        }
        moved_m
    }
}

/// Judges each arrival against where the target truly was.
fn assess_arrivals(
    arrivals: &[(Goal, chain::Pose)],
    success: Success,
    source: &Source,
    tolerance_m: f64,
    step: &mut Step,
) -> Result<(), Error> {
    let errors: Vec<_> = arrivals.iter().map(|(goal, reached)| goal.error(reached)).collect();
    let succeeded = |error: &&chain::PoseError| {
        error.distance_m <= success.distance.si() && error.angle_rad <= success.angle.si()
    };
    measure_success(step, errors.iter().filter(succeeded).count(), errors.len())?;
    let [distance, largest_axis] = [
        |error: &chain::PoseError| error.distance_m,
        |error: &chain::PoseError| error.largest_axis_m,
    ]
    .map(|figure| worst_of(&errors.iter().map(figure).collect::<Vec<_>>(), tolerance_m));
    measure(step, [ARRIVALS[1], ARRIVALS[2]], [&distance, &largest_axis]);
    step.notes.push(format!(
        "A success is an arrival within {:.1} mm and {:.1}°. The targets came from a scripted source, {} s late, with errors of {:.2} mm along each axis.",
        success.distance.si() * 1e3,
        success.angle.si().to_degrees(),
        source.delay.si(),
        source.error.si() * 1e3
    ));
    let misses_m = |wanted: bool| {
        let chosen = arrivals.iter().zip(&errors).filter(|(_, error)| succeeded(error) == wanted);
        chosen.map(|((goal, reached), _)| goal.miss_m(reached)).collect()
    };
    step.figures.extend(miss_figures(&[
        ("success".to_owned(), misses_m(true)),
        ("failure".to_owned(), misses_m(false)),
    ]));
    Ok(())
}
