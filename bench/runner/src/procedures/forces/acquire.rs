//! Moves the mechanism to each pose, and has each series of weights hung on it.

use twinbench_protocol::Action;
use twinbench_results::significant;

use super::{FREE_MOVER, Forces, PERIOD, ROWS_APART, Series, Way};
use crate::drive::bench::{Approach, Bench, Halt, Taken};
use crate::machine::array;
use crate::procedures::weighing::{MOST_TRIES, Weighing, Weight, never_right, unit_of};

const SETTLING: f64 = 0.001;
/// The guide's friction may hide this share of the largest load.
const LEAST_NOTICED: f64 = 0.05;
/// Long enough to time the gauges' samples, even if no point is left to take.
const LISTEN_S: f64 = 0.2;

impl Forces {
    /// The name and the size of the unit in which the operator is asked for loads.
    fn unit(&self, way: Way) -> (String, f64) {
        let first = self.weights.first().filter(|_| way != Way::Moment);
        first.map_or((way.unit().to_owned(), 1.0), |load| unit_of(load))
    }

    fn amount(&self, way: Way, load: f64) -> String {
        let (name, size) = self.unit(way);
        format!("{} {name}", significant(load / size, 4))
    }

    fn weight(&self, bench: &Bench<'_, '_>, way: Way, load: f64) -> Weight {
        let (size, mover) = (load as f32, self.own.axes[FREE_MOVER]);
        let (amount, name) = (self.amount(way, load), &bench.rig.axes[mover].name);
        let (action, text) = match way {
            Way::AlongX => (
                Action::LoadEndplate { force_n: [size, 0.0], moment_nm: 0.0 },
                format!("Pull the endplate along x with {amount}"),
            ),
            Way::AlongY => (
                Action::LoadEndplate { force_n: [0.0, size], moment_nm: 0.0 },
                format!("Pull the endplate along y with {amount}"),
            ),
            Way::Moment => (
                Action::LoadEndplate { force_n: [0.0; 2], moment_nm: size },
                format!("Turn the endplate anticlockwise with {amount}"),
            ),
            Way::OnMover => (
                Action::LoadAxis { axis: mover as u8, force_n: -size },
                format!("Pull {name} towards the other movers with {amount}"),
            ),
        };
        let text = if load == 0.0 { "Take all weights off the mechanism".to_owned() } else { text };
        Weight { load, action, text }
    }

    /// Moves to a series' pose, where the rods will weigh its loads.
    fn begin(&self, bench: &mut Bench<'_, '_>, series: &Series) -> Result<Weighing<'_>, Halt> {
        let (axes, movers_m, way) = (&self.own.axes, &self.movers_m[series.pose], series.way);
        bench.engage(axes[0])?;
        bench.move_to(axes, movers_m)?;
        if way == Way::OnMover {
            bench.hold_only(&axes[..FREE_MOVER])?;
        }
        let pose = self.own.planar.pose(array(movers_m)).map(|fit| fit.pose);
        let read = move |bench: &Bench<'_, '_>| {
            let forces =
                pose.and_then(|pose| self.own.planar.forces(pose, array(&bench.loads_n())));
            forces.map_or(f64::NAN, |forces| match way {
                Way::OnMover => -forces.thrusts_n[FREE_MOVER],
                _ => way.of(&forces.load),
            })
        };
        let floor = LEAST_NOTICED * series.loads[series.loads.len() - 1].abs();
        Ok(Weighing::new(Box::new(read), 1.0, &series.loads, floor, SETTLING, self.unit(way)))
    }

    pub(super) fn take_series(&self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let axes = &self.own.axes;
        // The rods may have been taken out to be calibrated.
        bench.park(axes)?;
        bench.record_every(ROWS_APART, axes, &self.gauges)?;
        let loads = self.series.iter().enumerate();
        let points: Vec<_> =
            loads.flat_map(|(index, it)| it.loads.iter().map(move |load| (index, *load))).collect();
        // The series whose weights hang now.
        let mut current: Option<(usize, Weighing<'_>)> = None;
        let unload = |bench: &mut Bench<'_, '_>, (index, weighing): &mut (usize, Weighing<'_>)| {
            weighing.change(bench, &self.weight(bench, self.series[*index].way, 0.0)).map(drop)
        };
        bench.show_loads_in(self.unit(Way::AlongX));
        // The last unloading is a part too, so that the last point can be redone.
        bench.take_parts(points.len() + 1, |bench, part, approach| {
            let Some(&(index, load)) = points.get(part) else {
                current.as_mut().map_or(Ok(()), |last| unload(bench, last))?;
                return Ok(Taken::Passing);
            };
            let series = &self.series[index];
            if let Some(ended) = current.as_mut().filter(|(own, _)| *own != index) {
                unload(bench, ended)?;
                *ended = (index, self.begin(bench, series)?);
                ended.1.begin_empty(bench)?;
            }
            let hanging = match &mut current {
                Some(hanging) => hanging,
                none => none.insert((index, self.begin(bench, series)?)),
            };
            for tried in 0..MOST_TRIES {
                // The loads rise, and the guide's friction would show if one were reached from above.
                if tried > 0 || approach != Approach::InOrder {
                    unload(bench, hanging)?;
                }
                if hanging.1.change(bench, &self.weight(bench, series.way, load))? {
                    continue;
                }
                bench.in_part(part + 1, |bench| bench.wait(self.dwell_s))?;
                if !hanging.1.is_disturbed(bench) {
                    let (way, load) = (series.way.name(), self.amount(series.way, load));
                    let what = format!("pose {}, {way}, {load}", series.pose + 1);
                    return Ok(Taken::Point(format!(
                        "point {} of {} ({what})",
                        part + 1,
                        points.len()
                    )));
                }
                bench.tally("disturbed_points");
            }
            Err(never_right(&bench.rig.name))
        })?;
        bench.wait(LISTEN_S)?;
        bench.events.begin(vec![(PERIOD.to_owned(), "s")]);
        bench
            .gauge_periods_s()
            .into_iter()
            .take(4)
            .for_each(|period_s| bench.events.push(&[period_s]));
        bench.hold_only(&[])
    }
}
