//! Injects one fault, and finds how small it can be and still be caught.

use twinbench_results::coverage::{Outcome, Trial};
use twinbench_results::{Step, significant};
use twinbench_runner::Suite;
use twinbench_twin::{Expected, Site};

use crate::{Study, trial};

/// The search runs from the default size down to this share of it, or up to this many times it.
const SMALLEST_SHARE: f64 = 1.0 / 64.0;
const LARGEST_TIMES: f64 = 8.0;
/// Each halves the range of the size's logarithm, which leaves it within 14 %.
const HALVINGS: u32 = 5;

/// The sites that a suite says it cannot see, each with its reason.
pub type BlindSpots = Vec<(Site, String)>;

impl Study<'_> {
    pub(crate) fn blind_spots(&self) -> Result<BlindSpots, String> {
        let mut all = Vec::new();
        for spot in &self.suite.blind_spots {
            let sites = self.truth.find_sites(spot.fault());
            let sites = sites.map_err(|reason| {
                self.suite.refuse_blind_spot(spot, &reason).to_string().replacen("error: ", "", 1)
            })?;
            all.extend(sites.into_iter().map(|site| (site, spot.reason().to_owned())));
        }
        Ok(all)
    }

    fn trouble_with(&self, suite: &Suite, site: &Site, size: Option<f64>) -> Option<Step> {
        let size = size
            .zip(site.size)
            .map(|(size, (_, unit))| format!(",size={size} {unit}"))
            .unwrap_or_default();
        let mut truth = self.truth.clone();
        truth.inject(&format!("{}@{}{size}", site.fault.name, site.device)).ok()?;
        self.first_trouble(suite, &truth, self.seed)
    }

    pub(crate) fn try_site(&self, site: &Site, blind_spots: &BlindSpots) -> Trial {
        let trouble = self.trouble_with(self.suite, site, None);
        let is_same = |(own, _): &&(Site, String)| {
            (own.fault.name, &own.device) == (site.fault.name, &site.device)
        };
        let reason = blind_spots.iter().find(is_same).map(|(_, reason)| reason.clone());
        let mut trial = Trial::default();
        (trial.fault, trial.device) = (site.fault.name.to_owned(), site.device.clone());
        (trial.size, trial.unit) = site.size.map(|(size, unit)| (size, unit.to_owned())).unzip();
        trial.outcome = match (site.fault.expected, &trouble, &reason) {
            (Expected::Counted(_), None, _) => Outcome::RiddenThrough,
            (Expected::Counted(_), Some(_), _) => Outcome::FalseAlarm,
            (_, Some(_), _) => Outcome::Caught,
            (_, None, Some(_)) => Outcome::BlindSpot,
            (_, None, None) => Outcome::Escaped,
        };
        (trial.step, trial.step_verdict) =
            trouble.as_ref().map(|step| (step.name.clone(), step.verdict)).unzip();
        trial.why = trouble.as_ref().map(trial::why).or(reason);
        if self.finds_sizes
            && site.fault.expected == Expected::Fails
            && trial.outcome != Outcome::BlindSpot
        {
            trial.smallest_caught =
                trial.size.and_then(|size| self.smallest_caught(site, size, trouble));
        }
        trial
    }

    /// `trouble` is what came of the default size. A larger fault is taken to be no harder to catch.
    fn smallest_caught(&self, site: &Site, default: f64, trouble: Option<Step>) -> Option<f64> {
        let (least, mut caught, mut step) = match trouble {
            Some(step) => (SMALLEST_SHARE * default, default, step),
            None => {
                let largest = site.largest_size()?.min(LARGEST_TIMES * default);
                (default, largest, self.trouble_with(self.suite, site, Some(largest))?)
            }
        };
        // The step that caught it is much quicker alone, but a later one may see a smaller fault.
        for _ in 0..self.suite.steps.len() {
            let [missed, found] = self.bisect(site, &step, [least, caught])?;
            caught = found;
            match (missed > least).then(|| self.trouble_with(self.suite, site, Some(missed))) {
                Some(Some(keener)) => (caught, step) = (missed, keener),
                _ => break,
            }
        }
        Some(caught)
    }

    /// Narrows the sizes that one step misses and catches.
    fn bisect(&self, site: &Site, step: &Step, mut sizes: [f64; 2]) -> Option<[f64; 2]> {
        // A step may lean on the steps before it.
        let is_sound = |alone: &Suite| self.first_trouble(alone, self.truth, self.seed).is_none();
        let alone = self.suite.only(&step.name).filter(is_sound);
        for _ in 0..HALVINGS {
            let size = significant((sizes[0] * sizes[1]).sqrt(), 2).parse().ok()?;
            let trouble = self.trouble_with(alone.as_ref().unwrap_or(self.suite), site, Some(size));
            sizes[usize::from(trouble.is_some())] = size;
        }
        Some(sizes)
    }
}
