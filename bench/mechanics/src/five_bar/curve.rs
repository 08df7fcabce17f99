//! A route with its corners rounded.
//!
//! At a corner the direction changes along a quintic instead of at once, so the curve has three
//! continuous derivatives. Bends may overlap. Each starts wide and shrinks until the margins hold.

use super::route::CHECK_STEP_RAD;
use super::{Route, Side};
use crate::linear::{along, length, scale, sub};
use crate::path::{quintic, quintic_rates};

const WIDEST_BEND_RAD: f64 = 0.6;
/// A bend this narrow lies on the route, for all that the checks can tell.
const NARROWEST_BEND_RAD: f64 = CHECK_STEP_RAD / 4.0;
const SHRINK: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bend {
    /// The corner's distance along the route.
    at_rad: f64,
    /// How far the bend extends either side.
    reach_rad: f64,
    /// The change of the unit direction.
    turn: [f64; 2],
}

/// A smooth line through joint space.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    pub(super) assembly: Side,
    start_rad: [f64; 2],
    heading: [f64; 2],
    span_rad: f64,
    bends: Vec<Bend>,
}

impl Route {
    /// Rounds the corners as widely as the margins and the joint limits allow.
    pub fn smooth(&self) -> Curve {
        let corners_rad = self.corners_rad();
        let mut curve = Curve {
            assembly: self.region.assembly,
            start_rad: corners_rad[0],
            heading: [0.0; 2],
            span_rad: 0.0,
            bends: Vec::new(),
        };
        let mut last_heading = None;
        for line_rad in corners_rad
            .windows(2)
            .map(|pair| sub(pair[1], pair[0]))
            .filter(|&line| length(line) > 1e-12)
        {
            let heading = scale(line_rad, 1.0 / length(line_rad));
            match last_heading.replace(heading) {
                Some(last) => curve.bends.push(Bend {
                    at_rad: curve.span_rad,
                    reach_rad: WIDEST_BEND_RAD,
                    turn: sub(heading, last),
                }),
                None => curve.heading = heading,
            }
            curve.span_rad += length(line_rad);
        }
        for bend in &mut curve.bends {
            bend.reach_rad = bend.reach_rad.min(bend.at_rad).min(curve.span_rad - bend.at_rad);
        }
        let steps = (curve.span_rad / CHECK_STEP_RAD) as usize + 1;
        loop {
            let shares = (1..steps).map(|step| step as f64 / steps as f64);
            let faults_rad: Vec<_> = shares
                .filter(|&share| !self.region.holds(curve.at(share), 0.125))
                .map(|share| share * curve.span_rad)
                .collect();
            let mut shrunk = false;
            for bend in curve.bends.iter_mut().filter(|bend| bend.reach_rad > NARROWEST_BEND_RAD) {
                if faults_rad
                    .iter()
                    .any(|fault_rad| (fault_rad - bend.at_rad).abs() < bend.reach_rad)
                {
                    bend.reach_rad *= SHRINK;
                    shrunk = true;
                }
            }
            if !shrunk {
                return curve;
            }
        }
    }
}

impl Curve {
    /// The unwrapped joint angles at a share of the way, from 0 to 1.
    pub fn at(&self, share: f64) -> [f64; 2] {
        self.derivatives(share)[0]
    }

    /// The angles, and their first and second derivatives by the share.
    pub(super) fn derivatives(&self, share: f64) -> [[f64; 2]; 3] {
        let way_rad = share.clamp(0.0, 1.0) * self.span_rad;
        let (mut angles_rad, mut slope, mut bending) =
            (along(self.start_rad, self.heading, way_rad), self.heading, [0.0; 2]);
        for bend in &self.bends {
            let width_rad = 2.0 * bend.reach_rad;
            let t = (way_rad - bend.at_rad) / width_rad + 0.5;
            if t > 0.0 {
                // The integral of the quintic, which joins the line beyond the corner.
                let since_rad = if t < 1.0 {
                    width_rad * t * t * t * t * (2.5 + t * (t - 3.0))
                } else {
                    way_rad - bend.at_rad
                };
                angles_rad = along(angles_rad, bend.turn, since_rad);
                slope = along(slope, bend.turn, quintic(t));
                bending = along(bending, bend.turn, quintic_rates(t)[0] / width_rad);
            }
        }
        [angles_rad, scale(slope, self.span_rad), scale(bending, self.span_rad * self.span_rad)]
    }

    /// The share of the way that the tightest bend takes.
    pub(super) fn finest_share(&self) -> f64 {
        self.bends.iter().map(|bend| 2.0 * bend.reach_rad / self.span_rad).fold(1.0, f64::min)
    }
}
