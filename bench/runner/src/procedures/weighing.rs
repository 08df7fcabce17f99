//! Has weights changed by hand, and checks each change against what the sensors show.

use twinbench_files::quantity::Borne;
use twinbench_protocol::Action;
use twinbench_results::{Diagnosis, significant};

use crate::drive::bench::{Bench, Halt};
use crate::drive::host::Task;

const SETTLING_PATIENCE_S: f64 = 60.0;
/// A change may be off by this share of the smallest step between loads. Non-linearity and hysteresis
/// of a few percent bend a step by half as much.
const STEP_SHARE: f64 = 0.3;
/// A large change may be off by this share of itself, before and after the scale has been measured.
const RATED_SHARE: f64 = 0.15;
const MEASURED_SHARE: f64 = 0.08;
/// A reading must stay settled this long to end a wait, which outlasts the settling's own delay.
const STEADY_S: f64 = 0.3;
/// How often a point is approached before the bench gives up.
pub const MOST_TRIES: usize = 5;

/// A load, and how to ask for it.
#[derive(Clone)]
pub struct Weight {
    pub load: f64,
    pub action: Action,
    /// What to do.
    pub text: String,
}

/// The sensors' word on the load, in any scale.
type Read<'a> = Box<dyn Fn(&Bench<'_, '_>) -> f64 + 'a>;

pub struct Weighing<'a> {
    read: Read<'a>,
    /// The change in the reading for a unit of load.
    pub per_load: f64,
    /// The reading without load.
    pub zero: f64,
    /// The load that gave `per_load`, or zero while that is the rated one.
    measured_at: f64,
    /// How far a change may be off and still be taken without a word.
    margin: f64,
    settling: f64,
    /// The name and the size of the unit in which the operator thinks.
    pub unit: (String, f64),
    /// What hangs now and what that reads, once it is known.
    hanging: Option<(f64, f64)>,
    /// Whether the reading is the load itself, from a reference, and the load comes from a press.
    is_pressed: bool,
}

impl<'a> Weighing<'a> {
    /// `loads` are all that will be asked for. Changes under `floor` are lost in drift and noise.
    pub fn new(
        read: Read<'a>,
        per_load: f64,
        loads: &[f64],
        floor: f64,
        settling: f64,
        unit: (String, f64),
    ) -> Self {
        let mut loads = [loads, &[0.0]].concat();
        loads.sort_by(f64::total_cmp);
        loads.dedup();
        let least_step = loads.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
        let margin = (STEP_SHARE * least_step).max(floor);
        Self {
            read,
            per_load,
            zero: 0.0,
            measured_at: 0.0,
            margin,
            settling,
            unit,
            hanging: None,
            is_pressed: false,
        }
    }

    /// For a press, which may land `margin` from each load. `read` gives the load, apart from a tare.
    pub fn by_reference(read: Read<'a>, margin: f64, settling: f64, unit: (String, f64)) -> Self {
        Self { margin, is_pressed: true, ..Self::new(read, 1.0, &[], 0.0, settling, unit) }
    }

    pub fn load(&self) -> Option<f64> {
        self.hanging.map(|(load, _)| load)
    }

    /// How much more hangs than `load`.
    pub fn excess(&self, bench: &Bench<'_, '_>, load: f64) -> f64 {
        match self.hanging {
            Some(_) if self.is_pressed => (self.read)(bench) - self.zero - load,
            // An empty gauge is right, even if the last weight was not what it was said to be.
            Some(_) if load == 0.0 => {
                let both = [
                    ((self.read)(bench) - self.zero) / self.per_load,
                    self.excess_by_change(bench, load),
                ];
                both[usize::from(both[1].abs() < both[0].abs())]
            }
            _ => self.excess_by_change(bench, load),
        }
    }

    /// The same, judged by the change since the last load.
    fn excess_by_change(&self, bench: &Bench<'_, '_>, load: f64) -> f64 {
        self.hanging.map_or(0.0, |(from, reading)| {
            from + ((self.read)(bench) - reading) / self.per_load - load
        })
    }

    /// Whether the weights have been changed since they settled.
    pub fn is_disturbed(&self, bench: &Bench<'_, '_>) -> bool {
        self.load().is_some_and(|load| self.excess_by_change(bench, load).abs() > self.margin)
    }

    /// Has the weights changed, and waits until they settle. Returns whether they went beyond the
    /// load on the way, so that it was reached from the wrong side.
    pub fn change(&mut self, bench: &mut Bench<'_, '_>, to: &Weight) -> Result<bool, Halt> {
        if self.load() == Some(to.load) && !self.is_disturbed(bench) {
            return Ok(false);
        }
        let change = self.load().map_or(0.0, |from| to.load - from);
        let share = if self.measured_at == 0.0 { RATED_SHARE } else { MEASURED_SHARE };
        let plausible =
            if self.is_pressed { self.margin } else { self.margin.max(share * change.abs()) };
        let is_watched = change.abs() > 2.0 * self.margin;
        let mut task =
            Task { action: Some(to.action), text: to.text.clone(), is_watched, ..Task::default() };
        // How far beyond the load the weights have been.
        let mut furthest = 0.0_f64;
        loop {
            bench.note_load(None);
            bench.watch_settling(self.settling);
            let (is_doubt, mut since_s) = (task.is_doubt, f64::INFINITY);
            bench.set_task(task.clone(), |bench| {
                let beyond = self.excess(bench, to.load) * change.signum();
                // Too little may be a change that is half done, and too much is questioned at once.
                let is_too_much = change != 0.0 && beyond > plausible;
                let is_final = is_too_much || (is_watched && beyond.abs() <= self.margin);
                let is_steady = is_final && bench.is_settled() == Some(true);
                since_s = if is_steady { since_s.min(bench.now_s()) } else { f64::INFINITY };
                let has_lasted = bench.now_s() - since_s >= STEADY_S;
                furthest = if has_lasted { furthest.max(beyond) } else { furthest };
                has_lasted && !(is_too_much && is_doubt)
            })?;
            bench.note_load(Some(to.load));
            bench.settle(self.settling, SETTLING_PATIENCE_S)?;
            let excess = self.excess(bench, to.load);
            let is_plausible = excess.abs() <= plausible;
            let beyond = excess * change.signum();
            let came_back =
                change != 0.0 && furthest > plausible && furthest > beyond + self.margin;
            if is_doubt {
                let was_mended = is_plausible || came_back;
                bench.tally(if was_mended { "wrong_weights" } else { "doubtful_weights" });
            }
            if is_doubt || is_plausible {
                self.accept(bench, to.load);
                return Ok(came_back);
            }
            furthest = furthest.max(beyond);
            let [shown, wanted] =
                [to.load + excess, to.load].map(|load| significant(load / self.unit.1, 3));
            let unit = &self.unit.0;
            let mend = if self.is_pressed {
                "Correct the load, or confirm that it will do"
            } else {
                "Correct the weights, or confirm that they are right"
            };
            task.text = format!("That reads as {shown} {unit}, not {wanted} {unit}. {mend}");
            task.is_doubt = true;
        }
    }

    /// For when the weights are known to be off already.
    pub fn begin_empty(&mut self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.settle(self.settling, SETTLING_PATIENCE_S)?;
        self.accept(bench, 0.0);
        Ok(())
    }

    /// Takes the reading as it is now for that of `load`.
    pub fn accept(&mut self, bench: &Bench<'_, '_>, load: f64) {
        let reading = (self.read)(bench);
        self.hanging = Some((load, reading));
        if load == 0.0 {
            self.zero = reading;
        } else if !self.is_pressed
            && load.abs() >= self.measured_at.max(2.0 * self.margin)
            && reading != self.zero
        {
            (self.per_load, self.measured_at) = ((reading - self.zero) / load, load.abs());
        }
    }
}

/// The unit of a load such as "50 gf", with its size in newtons.
pub fn unit_of(load: &str) -> (String, f64) {
    let name = load.trim_start_matches(|letter: char| !letter.is_alphabetic());
    let size = format!("1 {name}").parse::<Borne>();
    size.map_or(("N".to_owned(), 1.0), |size| (name.to_owned(), size.si))
}

pub fn never_right(device: &str) -> Halt {
    let message = format!(
        "the weights were wrong or disturbed {MOST_TRIES} times at one point; check them against the suite's loads, and that they hang freely"
    );
    Halt::Device(Diagnosis::new("wrong-weight", message).of(device))
}
