//! Takes a gauge through its stages, reaching every point from its own side.

use twinbench_files::quantity::Motion;
use twinbench_files::rig::Rig;
use twinbench_protocol::{Action, GaugeError, Signal};
use twinbench_results::{Diagnosis, safe, significant};

use super::{CalibrateGauge, Direction, FEWEST_READINGS, Load, RESUMED_AT, Role, Stage};
use crate::drive::bench::{Approach, Bench, Halt, Taken, held_up};
use crate::drive::diagnose;
use crate::drive::wires::place;
use crate::procedures::weighing::{MOST_TRIES, Weighing, Weight, never_right, unit_of};
use twinbench_records::recording::rounded;

/// A gauge that gives less than this share of its nominal output is not measuring.
const LEAST_RESPONSE: f64 = 0.05;
/// A change of less than this share of the capacity is not held against the operator.
const LEAST_NOTICED: f64 = 0.01;
/// A press may land this share of the largest load from the one that was asked for.
const PRESS_MARGIN: f64 = 0.02;
/// A reading is carried to its nominal load over no more than this share of the largest.
const MOST_PRESS_MISS: f64 = 0.1;
/// A controller goes on sending samples for this long after its host has fallen silent.
const BRIDGED_ABSENCE_S: f64 = 2.0;

struct Hands<'a> {
    plan: &'a CalibrateGauge,
    weighing: Weighing<'a>,
    /// What was last asked for.
    asked: Option<Load>,
    /// The gauge's reading without load.
    zero: f64,
    /// The angle at which it is mounted, once that is known.
    mounted_rad: Option<f64>,
}

impl CalibrateGauge {
    pub(super) fn take_stages(&self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let gauge = &bench.rig.gauges[self.gauge];
        let loads: Vec<f64> = self.stages.iter().map(|stage| stage.load.force_n).collect();
        let (name, size) = unit_of(&self.stages[self.stages.len() / 2].largest.text);
        let unit = (name, size * self.standard.lever_m());
        bench.show_loads_in(unit.clone());
        let weighing = if let Some(index) = self.standard.reference {
            bench.record_gauge_against(self.gauge, index)?;
            let per_load = self.rated_reference(bench.rig).unwrap_or(f64::NAN);
            let read = Box::new(move |bench: &Bench<'_, '_>| bench.reference_reading() / per_load);
            Weighing::by_reference(read, PRESS_MARGIN * self.largest_load(), self.settling, unit)
        } else {
            bench.record_gauge(self.gauge)?;
            let (per_load, floor) =
                (gauge.rated_output / gauge.capacity_n, LEAST_NOTICED * gauge.capacity_n);
            Weighing::new(
                Box::new(|bench| bench.reading()),
                per_load,
                &loads,
                floor,
                self.settling,
                unit,
            )
        };
        let mut hands = Hands { plan: self, weighing, asked: None, zero: 0.0, mounted_rad: None };
        bench.take_parts(self.stages.len(), |bench, index, approach| {
            hands.take(bench, index, approach)
        })
    }

    pub(super) fn largest_load(&self) -> f64 {
        self.stages.iter().fold(0.0, |most, stage| stage.load.force_n.abs().max(most))
    }

    /// The reference's output for a unit of load, near enough to guide the operator.
    fn rated_reference(&self, rig: &Rig) -> Option<f64> {
        let points = &rig.gauges[self.standard.reference?].reference.as_ref()?.points;
        let ([low, from], [high, to]) = (points.first()?, points.last()?);
        Some((to - from) / (high - low))
    }

    /// What the operator is to do, for a machine and for a person.
    fn wording(&self, rig: &Rig, from: Option<&Load>, to: &Load) -> (Action, String) {
        let (name, load, gauge) = (&rig.gauges[self.gauge].name, &to.text, self.gauge as u8);
        let is_falling = from.is_some_and(|from| from.force_n.abs() > to.force_n.abs());
        if let Some(reference) = self.standard.reference {
            let cell = &rig.gauges[reference].name;
            let text = match is_falling {
                _ if to.force_n == 0.0 => format!("Release {name} from all load"),
                true => {
                    format!("Ease the load on {name} until {cell} shows {load}, and go no lower")
                }
                false => {
                    format!("Raise the load on {name} until {cell} shows {load}, and go no higher")
                }
            };
            return (
                Action::Press { gauge, reference: reference as u8, load: to.force_n as f32 },
                text,
            );
        }
        let (force_n, arm_m) =
            ((to.force_n / self.standard.lever_m()) as f32, self.standard.lever_m() as f32);
        let (action, name) = match self.standard.arm {
            Some(_) => (Action::Twist { gauge, force_n, arm_m }, format!("the arm of {name}")),
            None => (Action::Load { gauge, force_n }, name.clone()),
        };
        let ids = |among: &Load, but: &Load| {
            let own = among.pieces.iter().filter(|it| !but.pieces.contains(it));
            Vec::from_iter(own.map(|it| safe(&rig.weights.pieces[*it].id))).join(", ")
        };
        let empty = Load::default();
        let from = from.unwrap_or(&empty);
        let text = match [ids(to, from), ids(from, to)].each_ref().map(String::as_str) {
            _ if to.force_n == 0.0 => format!("Take all weights off {name}"),
            ["", ""] if is_falling => format!("Take weights off {name} until {load} is left"),
            ["", ""] => format!("Add weights to {name} until it carries {load}"),
            [on, ""] => format!("Add {on} to {name}, so that it carries {load}"),
            ["", off] => format!("Take {off} off {name}, so that {load} is left"),
            // The other order could overload it.
            [on, off] => format!("Take {off} off {name} and add {on}, so that it carries {load}"),
        };
        (action, text)
    }
}

impl Hands<'_> {
    fn take(
        &mut self,
        bench: &mut Bench<'_, '_>,
        index: usize,
        approach: Approach,
    ) -> Result<Taken, Halt> {
        let (stages, zero) = (&self.plan.stages, Load::default());
        let stage @ Stage { role, load, largest, hold_s, angle_rad } = &stages[index];
        self.mount(bench, *angle_rad)?;
        if approach == Approach::Resumed {
            let now_s = rounded(bench.now_s(), 3);
            bench.events.begin(vec![(RESUMED_AT.to_owned(), "s")]);
            bench.events.push(&[now_s]);
            self.warm_up_again(bench, stage)?;
        }
        // Loading from zero, or unloading from the top, wipes out whatever came between.
        let turn = match role {
            Role::Point { direction: Direction::Falling, .. } => largest,
            Role::Point { .. } | Role::Creep => &zero,
            Role::WarmUp | Role::Passing => {
                self.change(bench, load, "")?;
                let spoiled = self.hold(bench, index)?;
                if spoiled.is_some() && *role == Role::WarmUp {
                    self.hold(bench, index)?.map_or(Ok(()), Err)?;
                }
                self.weighing.accept(bench, load.force_n);
                return Ok(Taken::Passing);
            }
        };
        let mut spoiled = None;
        for tried in 0..MOST_TRIES {
            if tried > 0 || approach != Approach::InOrder {
                self.change(bench, turn, ", to keep the loading direction")?;
            }
            // A gauge that has just crept would creep less.
            if *role == Role::Creep && (tried > 0 || approach == Approach::Redone) {
                bench.wait(*hold_s)?;
            }
            if self.change(bench, load, "")? {
                continue;
            }
            spoiled = self.hold(bench, index)?;
            if spoiled.is_some() {
                continue;
            }
            if !self.weighing.is_disturbed(bench) {
                return Ok(Taken::Point(self.plan.name_point(index)));
            }
            bench.tally("disturbed_points");
        }
        Err(spoiled.unwrap_or_else(|| never_right(&bench.rig.gauges[self.plan.gauge].name)))
    }

    /// Reads the gauge for a stage's time. Returns why that must be done again, if it must.
    fn hold(&self, bench: &mut Bench<'_, '_>, index: usize) -> Result<Option<Halt>, Halt> {
        let (absent_before_s, readings_before) = (bench.absent_s(), bench.readings_so_far());
        bench.in_part(index + 1, |bench| bench.wait(self.plan.stages[index].hold_s))?;
        let absent_s = bench.absent_s() - absent_before_s;
        let readings = (bench.readings_so_far() - readings_before) as f64;
        let trouble = if absent_s > BRIDGED_ABSENCE_S {
            Some(held_up(absent_s, "a point could not be read"))
        } else if readings < FEWEST_READINGS / 2.0 {
            let (rig, wiring, gauge) = (bench.rig, bench.wiring, self.plan.gauge);
            Some(diagnose::silent_gauge(rig, wiring, gauge, Some(GaugeError::ChipReset)))
        } else {
            None
        };
        Ok(trouble.map(Halt::Device))
    }

    /// The gauge may have been switched off, or have stood for hours.
    fn warm_up_again(&mut self, bench: &mut Bench<'_, '_>, next: &Stage) -> Result<(), Halt> {
        let zero = Load::default();
        self.change(bench, &zero, "")?;
        if matches!(next.role, Role::Point { .. } | Role::Creep) || next.hold_s > 0.0 {
            bench.wait(self.plan.stages[0].hold_s)?;
            self.weighing.accept(bench, 0.0);
        }
        for _ in (0..self.plan.preloads).filter(|_| next.role != Role::Passing) {
            self.change(bench, &next.largest, ", to preload it again")?;
            bench.wait(next.hold_s.min(self.plan.dwell_s))?;
            self.change(bench, &zero, "")?;
        }
        Ok(())
    }

    fn mount(&mut self, bench: &mut Bench<'_, '_>, angle_rad: f64) -> Result<(), Halt> {
        if !self.plan.is_turned() || self.mounted_rad == Some(angle_rad) {
            return Ok(());
        }
        let zero = Load::default();
        self.change(bench, &zero, "")?;
        bench.note_load(None);
        let name = &bench.rig.gauges[self.plan.gauge].name;
        let text = format!(
            "Mount {name} at {} from its mark, about the line of the load",
            Motion::Turns.show(angle_rad)
        );
        bench.ask(
            Action::TurnGauge { gauge: self.plan.gauge as u8, angle_rad: angle_rad as f32 },
            text,
            |_| false,
        )?;
        bench.note_load(Some(0.0));
        self.mounted_rad = Some(angle_rad);
        self.weighing.begin_empty(bench)
    }

    /// Returns whether the load overshot.
    fn change(&mut self, bench: &mut Bench<'_, '_>, to: &Load, reason: &str) -> Result<bool, Halt> {
        let (action, text) = self.plan.wording(bench.rig, self.asked.as_ref(), to);
        self.asked = Some(to.clone());
        let overshot = self
            .weighing
            .change(bench, &Weight { load: to.force_n, action, text: text + reason })?;
        if to.force_n == 0.0 {
            self.zero = bench.reading();
        }
        let Weighing { zero, per_load, .. } = self.weighing;
        match self.plan.standard.reference.zip(self.plan.rated_reference(bench.rig)) {
            Some((reference, rated)) => {
                self.check_reference(bench, reference, to)?;
                let own = &bench.rig.gauges[self.plan.gauge];
                bench.read_through(
                    self.plan.gauge,
                    Some(vec![self.zero, own.rated_output / own.capacity_n]),
                );
                bench.read_through(reference, Some(vec![zero * rated, rated]));
            }
            None => bench.read_through(self.plan.gauge, Some(vec![zero, per_load])),
        }
        self.check_response(bench, to)?;
        Ok(overshot)
    }

    fn check_reference(
        &self,
        bench: &Bench<'_, '_>,
        reference: usize,
        to: &Load,
    ) -> Result<(), Halt> {
        let miss = self.weighing.excess(bench, to.force_n);
        if miss.abs() <= MOST_PRESS_MISS * self.plan.largest_load() {
            return Ok(());
        }
        let (unit, size) = &self.weighing.unit;
        let message = format!(
            "it shows {} {unit} where {} was asked for; release the press, and check that this cell is in series, its certificate's points, and its wires to {}",
            significant((to.force_n + miss) / size, 3),
            to.text,
            place(bench.wiring, Signal::Gauge, reference)
        );
        Err(Halt::Device(
            Diagnosis::new("reference-off-load", message).of(&bench.rig.gauges[reference].name),
        ))
    }

    fn check_response(&self, bench: &Bench<'_, '_>, load: &Load) -> Result<(), Halt> {
        let gauge = &bench.rig.gauges[self.plan.gauge];
        let share = load.force_n / gauge.capacity_n;
        let response = ((bench.reading() - self.zero) / (share * gauge.rated_output)).abs();
        // A small load says too little beside the zero's drift.
        if share.abs() < 0.25 || response >= LEAST_RESPONSE {
            return Ok(());
        }
        let message = format!(
            "{} moved the reading by {:.1} % of what it should; check that the weights hang on this gauge, and the bridge's wires to {}",
            load.text,
            100.0 * response,
            place(bench.wiring, Signal::Gauge, self.plan.gauge)
        );
        Err(Halt::Device(Diagnosis::new("gauge-no-response", message).of(&gauge.name)))
    }
}

impl CalibrateGauge {
    /// Such as "point 3 of 40 (100 gf, rising)".
    fn name_point(&self, index: usize) -> String {
        let count = |stages: &[Stage]| {
            stages.iter().filter(|it| matches!(it.role, Role::Point { .. } | Role::Creep)).count()
        };
        let Stage { role, load, .. } = &self.stages[index];
        let way = match role {
            Role::Point { direction: Direction::Rising, .. } => "rising",
            Role::Point { .. } => "falling",
            _ => "creep",
        };
        let load = if load.force_n == 0.0 { "no load" } else { &load.text };
        format!(
            "point {} of {} ({load}, {way})",
            count(&self.stages[..=index]),
            count(&self.stages)
        )
    }
}
