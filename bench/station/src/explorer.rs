//! The five-bar explorer's mathematics. The page only draws what it is sent. Nothing here moves a motor.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twinbench_files::rig::mechanism;
use twinbench_mechanics::five_bar::{
    Dynamics, FiveBar, Limits, Locus, Masses, Posture, Search, Side, Singularity, Status,
};

use crate::answers::{self, Refusal, Response};

const CELLS: usize = 120;
/// One point in so many of a singularity's line is drawn.
const POINTS_APART: usize = 6;
const LENGTHS_M: std::ops::RangeInclusive<f64> = 0.001..=10.0;
const MARGINS_RAD: std::ops::RangeInclusive<f64> = 0.0..=1.4;
/// Postures are looked for at this many angles of each joint.
const SEARCH_STEPS: u32 = 72;
const SPEED_RAD_S: f64 = PI / 2.0;
const FRAME_S: f64 = 0.02;
const MOST_FRAMES: f64 = 3000.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Hand {
    Left,
    Right,
}

impl From<Hand> for Side {
    fn from(hand: Hand) -> Self {
        match hand {
            Hand::Left => Self::Left,
            Hand::Right => Self::Right,
        }
    }
}

impl From<Side> for Hand {
    fn from(side: Side) -> Self {
        if side == Side::Left { Self::Left } else { Self::Right }
    }
}

#[derive(Serialize, Deserialize)]
struct Design {
    supports_m: [[f64; 2]; 2],
    driven_m: [f64; 2],
    distal_m: [f64; 2],
    assembly: Hand,
    working: [Hand; 2],
    /// How far paths keep from forward singularities.
    margin_rad: f64,
}

#[derive(Deserialize)]
pub struct Question {
    design: Design,
    #[serde(flatten)]
    wanted: Wanted,
}

#[derive(Deserialize)]
#[serde(tag = "question", rename_all = "lowercase")]
enum Wanted {
    Maps,
    Forward {
        angles_rad: [f64; 2],
    },
    Inverse {
        tool_m: [f64; 2],
    },
    /// As `Inverse`, without a change of assembly.
    Reach {
        tool_m: [f64; 2],
    },
    /// A posture in the design's modes, with the end point as near to this as it gets.
    Nearest {
        tool_m: [f64; 2],
    },
    Plan {
        from_rad: [f64; 2],
        to_rad: [f64; 2],
    },
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn postures(bars: &FiveBar, assembly: Side) -> impl Iterator<Item = Posture> {
    let angles =
        || (0..SEARCH_STEPS).map(|step| TAU * f64::from(step) / f64::from(SEARCH_STEPS) - PI);
    angles().flat_map(move |a| angles().filter_map(move |b| bars.forward([a, b], assembly).ok()))
}

/// The sine of the angle to the nearest singularity.
fn clearance(at: &Posture) -> f64 {
    at.inverse_measures.into_iter().fold(at.forward_measure, f64::min)
}

/// The rig's design, in the posture that is furthest from every singularity.
pub fn first(rig: Option<mechanism::FiveBar>) -> Result<Response, Refusal> {
    let own = rig.ok_or_else(Refusal::not_found)?;
    let clearance = |at: &Posture| clearance(at) + at.tool_m[1].signum();
    let best = postures(&own.bars, own.assembly)
        .max_by(|a, b| clearance(a).total_cmp(&clearance(b)))
        .ok_or_else(Refusal::not_found)?;
    let [driven_m, distal_m] = own.bars.lengths_m();
    let design = Design {
        supports_m: own.bars.supports_m(),
        driven_m,
        distal_m,
        assembly: own.assembly.into(),
        working: best.working.map(Hand::from),
        margin_rad: own.search.forward_margin.asin(),
    };
    Ok(answers::json(&json!({ "design": design, "angles_rad": best.angles_rad })))
}

pub fn answer(Question { design, wanted }: &Question) -> Result<Value, String> {
    if !design.driven_m.iter().chain(&design.distal_m).all(|length_m| LENGTHS_M.contains(length_m))
    {
        return Err("a bar must be from 1 mm to 10 m long".to_owned());
    } else if design.supports_m.as_flattened().iter().any(|m| m.abs() > *LENGTHS_M.end()) {
        return Err("a support must be within 10 m of the origin".to_owned());
    } else if !MARGINS_RAD.contains(&design.margin_rad) {
        return Err("the margin must be from 0° to 80°".to_owned());
    }
    let bars = FiveBar::new(design.supports_m, design.driven_m, design.distal_m).map_err(text)?;
    let posture = match *wanted {
        Wanted::Maps => return Ok(design.maps(&bars)),
        Wanted::Plan { from_rad, to_rad } => return design.plan(&bars, [from_rad, to_rad]),
        Wanted::Forward { angles_rad } => bars.forward(angles_rad, design.assembly.into()),
        Wanted::Inverse { tool_m } => bars.inverse(tool_m, design.working.map(Side::from)),
        Wanted::Reach { tool_m } => Ok(design.reach(&bars, tool_m)?),
        Wanted::Nearest { tool_m } => Ok(design.nearest(&bars, tool_m)?),
    };
    Ok(design.describe(&posture.map_err(text)?))
}

/// Each run of chosen cells in a row of the grid, as its lowest and its highest corner.
fn strips<T>(
    grid: &[Vec<T>],
    [low, high]: [[f64; 2]; 2],
    chosen: impl Fn(&T) -> bool,
) -> Vec<[[f32; 2]; 2]> {
    let corner = |cell: [usize; 2]| {
        [0, 1].map(|k| (low[k] + (high[k] - low[k]) * cell[k] as f64 / CELLS as f64) as f32)
    };
    let mut strips = Vec::new();
    for (row, cells) in grid.iter().enumerate() {
        let mut column = 0;
        for run in cells.chunk_by(|a, b| chosen(a) == chosen(b)) {
            strips.extend(
                chosen(&run[0])
                    .then(|| [corner([column, row]), corner([column + run.len(), row + 1])]),
            );
            column += run.len();
        }
    }
    strips
}

fn wrapped(angles_rad: [f64; 2]) -> [f64; 2] {
    angles_rad.map(|angle_rad| (angle_rad + PI).rem_euclid(TAU) - PI)
}

impl Design {
    fn describe(&self, at: &Posture) -> Value {
        json!({
            "angles_rad": wrapped(at.angles_rad),
            "elbows_m": at.elbows_m,
            "tool_m": at.tool_m,
            "working": at.working.map(Hand::from),
            "assembly": Hand::from(at.assembly),
            "from_forward_rad": at.forward_measure.min(1.0).asin(),
            "from_inverse_rad": at.inverse_measures[0].min(at.inverse_measures[1]).min(1.0).asin(),
            "within_margin": at.forward_measure < self.margin_rad.sin(),
        })
    }

    fn reach(&self, bars: &FiveBar, tool_m: [f64; 2]) -> Result<Posture, String> {
        let found = bars.inverse(tool_m, self.working.map(Side::from)).map_err(text)?;
        let [x_mm, y_mm] = tool_m.map(|m| (1e3 * m).round() + 0.0);
        match bars.status(tool_m, self.assembly.into(), None) {
            _ if found.assembly == self.assembly.into() => Ok(found),
            Status::OtherAssembly => {
                Err(format!("({x_mm}, {y_mm}) mm is unreachable in this assembly"))
            }
            _ => Err(format!(
                "({x_mm}, {y_mm}) mm is unreachable in this assembly with these elbows; change an elbow"
            )),
        }
    }

    fn nearest(&self, bars: &FiveBar, tool_m: [f64; 2]) -> Result<Posture, String> {
        let rank = |at: &Posture| {
            let is_other_mode = at.working != self.working.map(Side::from);
            let apart_m = (at.tool_m[0] - tool_m[0]).hypot(at.tool_m[1] - tool_m[1]);
            ((is_other_mode, clearance(at) < self.margin_rad.sin()), apart_m)
        };
        let ranked = postures(bars, self.assembly.into()).map(|at| (rank(&at), at));
        let best = ranked.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        best.map(|(_, at)| at).ok_or(
            "these bars meet at no angles; lengthen them, or bring the supports together"
                .to_owned(),
        )
    }

    /// Each stretch of a singularity's line, and whether it belongs to the design's working mode.
    fn stretches(&self, bars: &FiveBar, locus: &Locus) -> Vec<Value> {
        let is_own = |tool_m, angles_rad: [f64; 2]| {
            bars.inverse(tool_m, self.working.map(Side::from)).is_ok_and(|at| {
                let apart_rad = wrapped([0, 1].map(|k| at.angles_rad[k] - angles_rad[k]));
                apart_rad.iter().all(|rad| rad.abs() < 1e-3)
            })
        };
        let points = locus.points_m.iter().zip(&locus.angles_rad);
        let points = Vec::from_iter(points.map(|(m, rad)| (is_own(*m, *rad), [*m, *rad])));
        let kind = if locus.kind == Singularity::Forward { "forward" } else { "inverse" };
        let stretch = |points: &[(bool, [[f64; 2]; 2])]| {
            let thinned = points.iter().step_by(POINTS_APART).chain(points.last());
            let [points_m, angles_rad] = [0, 1]
                .map(|k| Vec::from_iter(thinned.clone().map(|(_, at)| at[k].map(|x| x as f32))));
            json!({ "kind": kind, "is_own": points[0].0, "points_m": points_m, "angles_rad": angles_rad })
        };
        points.chunk_by(|a, b| a.0 == b.0).map(stretch).collect()
    }

    fn maps(&self, bars: &FiveBar) -> Value {
        let workspace =
            bars.workspace_grid(self.assembly.into(), Some(self.working.map(Side::from)), CELLS);
        let (joints, turn, bounds_m) =
            (bars.joint_grid(CELLS), [[-PI; 2], [PI; 2]], bars.bounds_m());
        let loci = bars.singularities(Some(self.assembly.into()));
        let reach_m = bars.reach_m().map(|[_, outer_m]| outer_m);
        let extent = |leg: usize| {
            self.supports_m[leg].map(f64::abs).into_iter().fold(0.0, f64::max) + reach_m[leg]
        };
        json!({
            "extent_m": extent(0).max(extent(1)),
            "reachable_m": strips(&workspace, bounds_m, |status| *status == Status::Valid),
            "other_assembly_m": strips(&workspace, bounds_m, |status| *status == Status::OtherAssembly),
            "free_rad": strips(&joints, turn, |cell| cell.is_some_and(|sine| sine >= self.margin_rad.sin())),
            "margin_rad": strips(&joints, turn, |cell| cell.is_some_and(|sine| sine < self.margin_rad.sin())),
            "singularities": Vec::from_iter(loci.iter().flat_map(|locus| self.stretches(bars, locus))),
        })
    }

    fn plan(&self, bars: &FiveBar, ends_rad: [[f64; 2]; 2]) -> Result<Value, String> {
        let ([from_rad, to_rad], assembly) = (ends_rad.map(wrapped), self.assembly.into());
        let route = bars
            .route(from_rad, to_rad, assembly, &Search::new(self.margin_rad.sin(), 0.0))
            .map_err(text)?;
        let massless = Masses {
            driven_kg: [0.0; 2],
            distal_kg: [0.0; 2],
            payload_kg: 0.0,
            motors_kg_m2: [0.0; 2],
        };
        let dynamics = Dynamics::new(bars, &massless, [0.0; 2]).map_err(text)?;
        let path = route
            .smooth()
            .timed(&dynamics, &Limits::new([SPEED_RAD_S; 2], [1.0; 2]))
            .map_err(text)?;
        let frames = (path.duration_s() / FRAME_S).ceil().clamp(1.0, MOST_FRAMES);
        let at = |frame: u32| {
            bars.forward(path.at(path.duration_s() * f64::from(frame) / frames), assembly)
        };
        let postures = (0..=frames as u32).map(at).collect::<Result<Vec<_>, _>>().map_err(text)?;
        let angles_rad: Vec<_> = postures.iter().map(|at| wrapped(at.angles_rad)).collect();
        let stretches: Vec<_> = angles_rad
            .chunk_by(|a, b| (a[0] - b[0]).abs() < PI && (a[1] - b[1]).abs() < PI)
            .collect();
        let postures: Vec<_> = postures.iter().map(|at| self.describe(at)).collect();
        Ok(
            json!({ "duration_s": path.duration_s(), "postures": postures, "stretches_rad": stretches }),
        )
    }
}
