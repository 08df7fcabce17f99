//! Names and units that come from a suite file, and not from a procedure's code.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use twinbench_analysis::Estimate;
use twinbench_files::units::{Quantity, Unit, si_name};
use twinbench_results::{Measurement, ShownUnit};

use crate::assess::measurement_of;

/// A measurand's name lasts as long as the program. Each is kept once, however often its suite is read.
pub fn lasting(text: &str) -> &'static str {
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(text).copied().unwrap_or_else(|| {
        let new = &*String::leak(text.to_owned());
        kept.insert(new);
        new
    })
}

/// The share that a tolerance stands for, if it is one of a value in `unit`. So "1 %" of 2 mV/V is
/// 0.02 mV/V, and only of a figure that is itself in % does it mean one point.
pub fn as_share(tolerance: &Quantity, unit: &Unit) -> Option<f64> {
    let percent = Unit::si("%");
    let is_share =
        tolerance.to(unit).is_none() || (tolerance.unit() == percent && *unit != percent);
    tolerance.to(&Unit::si("1")).filter(|_| is_share)
}

/// The unit in which a suite wants a figure. It is stored in SI or in %, as all are.
#[derive(Clone, Debug)]
pub struct StatedUnit {
    pub text: String,
    pub unit: Unit,
    pub stored: &'static str,
}

impl StatedUnit {
    /// An empty text is the unit of a plain number. The error is for the user.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let unit: Unit = if text.is_empty() { "1" } else { text }.parse()?;
        let stored = if text == "%" { "%" } else { lasting(&si_name(unit.dimension())) };
        Ok(Self { text: if text == "1" { String::new() } else { text.to_owned() }, unit, stored })
    }

    /// The SI unit of the same kind as `unit`.
    pub fn si(unit: Unit) -> Self {
        let stored = lasting(&si_name(unit.dimension()));
        Self { text: stored.to_owned(), unit: Unit::si(stored), stored }
    }

    /// That of a count or a ratio.
    pub fn plain() -> Self {
        Self { text: String::new(), unit: Unit::si("1"), stored: "1" }
    }

    pub fn si_name(&self) -> &'static str {
        if self.stored == "%" { "1" } else { self.stored }
    }

    /// A quantity of this kind in SI. A bare number is of the kind of a count.
    pub fn si_of(&self, quantity: &Quantity) -> Option<f64> {
        let bare = quantity.bare().filter(|_| self.stored == "1");
        bare.or(quantity.to(&Unit::si(self.si_name())))
    }

    pub fn measurement(&self, name: &str, in_si: &Estimate) -> Measurement {
        let stored_size = Unit::si(self.stored).size();
        let mut measurement = measurement_of(name, self.stored, &in_si.scaled(stored_size.recip()));
        if self.stored != "1" || self.unit.size() != 1.0 {
            measurement.shown_in = Some(ShownUnit::new(&self.text, stored_size / self.unit.size()));
        }
        measurement
    }
}
