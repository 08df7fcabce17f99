//! Which columns of a calibration's table are loads, trials and directions.

use twinbench_analysis::calibration::{Direction, Point};
use twinbench_logs::{Chosen, Column, Want, Way};

use crate::analyze::LogError;
use crate::analyze::columns::Picker;

const LOAD_NAMES: &[&str] = &["load", "force", "weight", "mass", "applied", "torque"];
const READING_NAMES: &[&str] = &[
    "reading",
    "output",
    "counts",
    "count",
    "raw",
    "signal",
    "voltage",
    "volts",
    "deflection",
    "adc",
];

const TRIAL_WORDS: [&str; 8] = ["trial", "run", "rep", "repeat", "series", "test", "try", "pass"];
/// A column with one of these words is worked out from the readings.
const DERIVED_WORDS: [&str; 8] = ["mean", "average", "avg", "sd", "std", "stdev", "error", "diff"];

/// Is given each point with its row.
type Taker<'a> = &'a mut dyn FnMut(usize, Point);

pub struct Layout {
    load: Chosen,
    readings: Vec<Chosen>,
    /// Each rising column with the falling one that undoes it. With none, every column is a trial.
    loops: Vec<(usize, Option<usize>)>,
}

fn has_word(column: &Column, list: &[&str]) -> bool {
    column.words().iter().any(|word| list.contains(&word.as_str()))
}

/// Whether the headers differ only in a number, as `reading 1` and `reading 2` do.
fn are_numbered(readings: &[Chosen]) -> bool {
    let stem = |it: &Chosen| it.column.name.replace(|c: char| c.is_ascii_digit(), "");
    readings.iter().all(|it| stem(it) == stem(&readings[0]) && stem(it) != it.column.name)
}

/// The columns that their headers show to be directions or trials.
fn runs(picker: &Picker) -> Vec<Chosen> {
    let those = |test: &dyn Fn(&Column) -> bool| {
        let read = picker.free().filter(|it| test(it) && !has_word(it, &DERIVED_WORDS));
        Vec::from_iter(read.map(Chosen::from))
    };
    let directed = those(&|it| it.way().is_some() && !has_word(it, LOAD_NAMES));
    let all = [directed, those(&|it| it.way().is_some()), those(&|it| has_word(it, &TRIAL_WORDS))];
    all.into_iter().find(|found| found.len() > 1).unwrap_or_default()
}

fn loops(readings: &[Chosen]) -> Vec<(usize, Option<usize>)> {
    let going = |way| {
        Vec::from_iter((0..readings.len()).filter(|index| readings[*index].column.way() == way))
    };
    let (rising, falling) = (going(Some(Way::Up)), going(Some(Way::Down)));
    if rising.len() == falling.len() && going(None).is_empty() {
        return rising.into_iter().zip(falling.into_iter().map(Some)).collect();
    }
    let is_trial = |it: &Chosen| has_word(&it.column, &TRIAL_WORDS);
    if falling.is_empty() || falling.len() == readings.len() {
        let is_bare_pair = readings.len() == 2
            && going(None).len() == 2
            && !are_numbered(readings)
            && !readings.iter().any(is_trial);
        return Vec::from_iter(is_bare_pair.then_some((0, Some(1))));
    }
    // As in ISO 376, where only some of the runs come down again.
    let ups = (0..readings.len()).filter(|index| !falling.contains(index));
    ups.map(|up| (up, Some(up + 1).filter(|next| falling.contains(next)))).collect()
}

impl Layout {
    pub fn find(
        picker: &mut Picker,
        load: Option<&str>,
        given: &[String],
    ) -> Result<Self, LogError> {
        let load = picker.given("--load", load)?;
        let mut readings = Vec::new();
        for choice in given {
            readings.extend(picker.given("--reading", Some(choice))?);
        }
        for run in if given.is_empty() { runs(picker) } else { Vec::new() } {
            readings.push(picker.keep("--reading", run)?);
        }
        let load = picker.or_find(load, "--load", LOAD_NAMES)?;
        if readings.is_empty() {
            // Beside the load, a table's only other column can be nothing else.
            let only =
                picker.free().next().filter(|_| picker.free().count() == 1).map(Chosen::from);
            let only = only.map(|only| picker.keep("--reading", only)).transpose()?;
            readings.push(picker.or_find(only, "--reading", READING_NAMES)?);
        }
        let loops = loops(&readings);
        let used = loops.iter().map(|(_, down)| 1 + down.iter().count()).sum::<usize>();
        if !loops.is_empty() && used < readings.len() {
            return Err(picker.error(
                "a falling column follows no rising one; give --reading each column in the order measured",
            ));
        }
        Ok(Self { load, readings, loops })
    }

    /// The load, and then the readings.
    pub fn wants(&self) -> Vec<Want<'_>> {
        let want = if self.readings.len() == 1 { Want::Numbers } else { Want::NumbersWithGaps };
        [Want::Numbers(&self.load)].into_iter().chain(self.readings.iter().map(want)).collect()
    }

    /// How several columns of readings were understood.
    pub fn note(&self) -> Option<String> {
        let number = |index: usize| self.readings[index].column.number;
        let each = self.loops.iter().map(|(up, down)| match down {
            Some(down) => format!("column {} rises and {} falls", number(*up), number(*down)),
            None => format!("column {} rises", number(*up)),
        });
        match (self.readings.len(), self.loops.len()) {
            (1, _) => None,
            (trials, 0) => Some(format!(
                "The {trials} columns of readings are taken as repeated trials; for a loop, head them `up` and `down`."
            )),
            _ => Some(format!("Of the readings, {}.", Vec::from_iter(each).join("; "))),
        }
    }

    /// Gives the points in the order in which they were measured. `columns` are those of [`Self::wants`].
    pub fn each_point(&self, columns: &[&[f64]], take: Taker<'_>) {
        let (loads, readings) = (columns[0], &columns[1..]);
        for (up, down) in &self.loops {
            loop_points(loads, readings[*up], down.map(|down| readings[down]), take);
        }
        for (trial, own) in (0..).zip(readings).filter(|_| self.loops.is_empty()) {
            for row in (0..loads.len()).filter(|row| !own[*row].is_nan()) {
                let point = Point::new(loads[row], own[row]);
                take(row, if readings.len() > 1 { point.in_series(trial) } else { point });
            }
        }
    }
}

/// The rows of a table with a column for each direction, in the order in which they were measured.
fn loop_points(loads: &[f64], rising: &[f64], falling: Option<&[f64]>, take: Taker<'_>) {
    let mut rows: Vec<usize> = (0..loads.len()).collect();
    if loads[0].abs() > loads[loads.len() - 1].abs()
        && loads.iter().all(|load| load * loads[0] >= 0.0)
    {
        rows.reverse();
    }
    // A load that comes again, or changes its sign, starts another loop.
    let same_loop =
        |a: &usize, b: &usize| loads[*a] * loads[*b] >= 0.0 && loads[*b].abs() > loads[*a].abs();
    let mut loops: Vec<Vec<usize>> = rows.chunk_by(same_loop).map(<[usize]>::to_vec).collect();
    if loops.iter().any(|rows| rows.len() == 1) {
        rows.sort_by(|a, b| loads[*a].abs().total_cmp(&loads[*b].abs()));
        let side = |sign: f64| {
            rows.iter().copied().filter(|row| loads[*row] * sign >= 0.0).collect::<Vec<_>>()
        };
        loops = [1.0, -1.0]
            .map(side)
            .into_iter()
            .filter(|rows| rows.iter().any(|row| loads[*row] != 0.0))
            .collect();
    }
    for rows in loops {
        let point = |row: usize, readings: &[f64], direction| {
            (row, Point::new(loads[row], readings[row]).with_direction(direction))
        };
        let up = rows.iter().map(|row| point(*row, rising, Direction::Rising));
        let down = falling.into_iter().flat_map(|falling| {
            // The reading at the top is often written in both columns, and is one reading.
            let top = rows.last().filter(|top| rising[**top] == falling[**top]);
            let rows = rows.iter().rev().filter(move |row| Some(*row) != top);
            rows.map(move |row| point(*row, falling, Direction::Falling))
        });
        up.chain(down)
            .filter(|it| !it.1.reading.is_nan())
            .for_each(|(row, point)| take(row, point));
    }
}
