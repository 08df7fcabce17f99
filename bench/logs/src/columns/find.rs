//! Finds columns by their usual names, where that is plain.

use crate::cells::names::{Way, has_any, words};
use crate::columns::choice::Chosen;
use crate::error::Error;
use crate::table::column::Column;
use crate::table::log::Log;

/// A column with one of these words is about a quantity, and is not the quantity.
const DERIVED: &str = "std sd stdev stddev deviation sigma error err uncertainty offset limit";

/// Two columns of readings taken at the same loads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The readings on the way up.
    pub rising: Chosen,
    /// The readings on the way down.
    pub falling: Chosen,
}

impl Log {
    /// The one column, outside `taken`, that goes by one of `names`.
    ///
    /// A header that is such a name beats one that only holds it among other words. The order of
    /// `names` breaks no tie. Errors call the quantity by the first name, and point to `flag`.
    pub fn find(&self, names: &[&str], flag: &str, taken: &[&Chosen]) -> Result<Chosen, Error> {
        self.find_optional(names, flag, taken)?.ok_or_else(|| {
            let problem = match self.header_line() {
                Some(_) => format!("has no column that is plainly {}", quantity(names)),
                None => format!("has no header to say which column is {}", quantity(names)),
            };
            self.not_found(&problem, flag)
        })
    }

    /// Like [`Log::find`], for a column that may be absent. Several matches are still an error.
    pub fn find_optional(
        &self,
        names: &[&str],
        flag: &str,
        taken: &[&Chosen],
    ) -> Result<Option<Chosen>, Error> {
        let wanted: Vec<Vec<String>> =
            names.iter().map(|name| words(name)).filter(|name| !name.is_empty()).collect();
        let mut matches = self.free_columns(taken, |column| {
            wanted.contains(&words(&column.name)) || wanted.contains(&words(&column.header))
        });
        if matches.is_empty() {
            matches = self.free_columns(taken, |column| {
                let own = words(&column.name);
                // A letter names a column only when it stands alone: "t", but not "T motor".
                let mut long = wanted.iter().filter(|name| name.len() > 1 || name[0].len() > 1);
                long.any(|name| own.windows(name.len()).any(|part| part == name))
                    && !has_any(&own, DERIVED)
            });
        }
        match matches.as_slice() {
            [] => Ok(None),
            [column] => Ok(Some(Chosen::from(*column))),
            several => Err(self.ambiguous(&quantity(names), several, flag)),
        }
    }

    /// The columns, outside `taken`, headed `up` and `down`, `loading` and `unloading`, or the like.
    ///
    /// `None` unless both directions are there. Several of either are an error that points to `flag`.
    pub fn find_pair(&self, flag: &str, taken: &[&Chosen]) -> Result<Option<Pair>, Error> {
        let going = |way| {
            self.free_columns(taken, |it| {
                it.way() == Some(way) && !has_any(&words(&it.header), DERIVED)
            })
        };
        match (going(Way::Up).as_slice(), going(Way::Down).as_slice()) {
            ([], _) | (_, []) => Ok(None),
            ([rising], [falling]) => {
                Ok(Some(Pair { rising: Chosen::from(*rising), falling: Chosen::from(*falling) }))
            }
            ([_], several) => Err(self.ambiguous("the falling reading", several, flag)),
            (several, _) => Err(self.ambiguous("the rising reading", several, flag)),
        }
    }

    fn free_columns(&self, taken: &[&Chosen], test: impl Fn(&Column) -> bool) -> Vec<&Column> {
        let is_free =
            |column: &Column| taken.iter().all(|chosen| chosen.column.number != column.number);
        self.columns().iter().filter(|column| is_free(column) && test(column)).collect()
    }
}

fn quantity(names: &[&str]) -> String {
    format!("the {}", names.first().unwrap_or(&"one wanted"))
}
