//! Takes a gauge through its stages, reaching every point from its own side.

use twinbench_protocol::{Action, GaugeError, Signal};
use twinbench_results::Diagnosis;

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
/// A controller goes on sending samples for this long after its host has fallen silent.
const BRIDGED_ABSENCE_S: f64 = 2.0;

struct Hands<'a> {
    plan: &'a CalibrateGauge,
    weighing: Weighing<'a>,
}

impl CalibrateGauge {
    pub(super) fn take_stages(&self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let gauge = &bench.rig.gauges[self.gauge];
        let loads: Vec<f64> = self.stages.iter().map(|stage| stage.load.force_n).collect();
        let weighing = Weighing::new(
            Box::new(|bench| bench.reading()),
            gauge.rated_output / gauge.capacity_n,
            &loads,
            LEAST_NOTICED * gauge.capacity_n,
            self.settling,
            unit_of(&self.stages[self.stages.len() / 2].largest.text),
        );
        bench.show_loads_in(weighing.unit.clone());
        bench.record_gauge(self.gauge)?;
        let mut hands = Hands { plan: self, weighing };
        bench.take_parts(self.stages.len(), |bench, index, approach| {
            hands.take(bench, index, approach)
        })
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
        let stage @ Stage { role, load, largest, hold_s } = &stages[index];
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

    /// Returns whether the weights overshot.
    fn change(&mut self, bench: &mut Bench<'_, '_>, to: &Load, reason: &str) -> Result<bool, Halt> {
        let index = self.plan.gauge;
        let (name, load) = (&bench.rig.gauges[index].name, &to.text);
        let text = match self.weighing.load() {
            _ if to.force_n == 0.0 => format!("Take all weights off {name}"),
            Some(from_n) if from_n.abs() > to.force_n.abs() => {
                format!("Take weights off {name} until {load} is left")
            }
            _ => format!("Add weights to {name} until it carries {load}"),
        };
        let action = Action::Load { gauge: index as u8, force_n: to.force_n as f32 };
        let overshot = self
            .weighing
            .change(bench, &Weight { load: to.force_n, action, text: text + reason })?;
        self.check_response(bench, to)?;

        bench.read_through(index, Some(vec![self.weighing.zero, self.weighing.per_load]));
        Ok(overshot)
    }

    fn check_response(&self, bench: &Bench<'_, '_>, load: &Load) -> Result<(), Halt> {
        let gauge = &bench.rig.gauges[self.plan.gauge];
        let share = load.force_n / gauge.capacity_n;
        let response =
            ((bench.reading() - self.weighing.zero) / (share * gauge.rated_output)).abs();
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
