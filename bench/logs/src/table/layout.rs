//! Finds the header and the start of the data among the first rows.

use std::collections::HashMap;

use crate::cells::number;
use crate::cells::row::{Cell, Look, Row};
use crate::cells::unit;
use crate::error::{Error, ErrorKind};
use crate::rows::separator::Separator;
use crate::table::column::Column;
use crate::table::decimal::Evidence;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub columns: Vec<Column>,
    pub header_line: Option<u32>,
    pub first_line: u32,
    pub last_head_line: u32,
    /// The cells that a row has, empty ones at its end included.
    pub width: usize,
    /// The first value of each column, to tell nameless columns apart in messages.
    pub samples: Vec<String>,
    pub evidence: Evidence,
    pub notes: Vec<String>,
}

struct Header {
    /// Its place among the head's rows.
    place: usize,
    names: Vec<String>,
    units_place: Option<usize>,
}

/// The first rows of a file, and what most of them look like.
struct Head<'a> {
    rows: &'a [Row],
    looks: Vec<Vec<Look>>,
    number_columns: Vec<usize>,
    usual_width: usize,
    is_spaced: bool,
}

impl Layout {
    /// `separator` is `None` for a sheet.
    pub fn detect(rows: &[Row], separator: Option<Separator>) -> Result<Self, Error> {
        let head = Head::new(rows, separator).ok_or_else(no_numbers)?;
        let mut notes = Vec::new();
        let mut full_row = head.next_full_row(0).ok_or_else(no_numbers)?;
        let mut header = head.header_above(full_row);
        if let (None, Some((later_row, later))) = (&header, head.header_below(full_row)) {
            notes.push(format!(
                "line {} holds numbers, but is above the header on line {} and was passed over",
                rows[full_row].line, rows[later.place].line
            ));
            (full_row, header) = (later_row, Some(later));
        }
        let start = match &header {
            Some(header) => header.units_place.unwrap_or(header.place) + 1,
            None => head.start_without_header(full_row),
        };
        let data: Vec<usize> =
            (start..rows.len()).filter(|&place| head.is_content(place)).collect();
        let names = header.as_ref().map_or(&[][..], |header| &header.names);
        let units = header.as_ref().and_then(|header| Some(&rows[header.units_place?]));
        let (columns, samples) = head.columns(&data, names, units);
        if header.is_none() && head.count(start, Look::Word) > 0 {
            let line = rows[start].line;
            notes.push(format!(
                "line {line} was read as data; if it is a header, give --skip {line}"
            ));
        }
        let width = head.width(&data, names.len());
        if !names.is_empty() && columns.len() > names.len() && width > names.len() {
            notes.push(format!(
                "the rows have {} columns and the header has {}; names were given from the left",
                columns.len(),
                names.len()
            ));
        }
        let mut evidence = Evidence::default();
        data.iter().for_each(|&place| evidence.add_row(&rows[place]));
        Ok(Self {
            header_line: header.as_ref().map(|header| rows[header.place].line),
            first_line: rows[*data.first().ok_or_else(no_numbers)?].line,
            last_head_line: rows[rows.len() - 1].line,
            width,
            columns,
            samples,
            evidence,
            notes,
        })
    }
}

fn no_numbers() -> Error {
    let message = "has no rows of numbers at its start; check that it is the right file, and \
                   that --skip and --rows leave the table in";
    Error::new(ErrorKind::NoData, message)
}

impl<'a> Head<'a> {
    fn new(rows: &'a [Row], separator: Option<Separator>) -> Option<Self> {
        let looks: Vec<Vec<Look>> =
            rows.iter().map(|row| row.cells().map(Cell::look).collect()).collect();
        let content = || looks.iter().zip(rows).filter(|(_, row)| !row.is_comment);
        let patterns = content().map(|(looks, _)| {
            let places = (0..looks.len()).filter(|&index| looks[index] == Look::Number);
            places.collect::<Vec<_>>()
        });
        // Many "name, value" lines above a short table must not outvote it.
        let weight = |pattern: &Vec<usize>| if pattern.len() == 1 { 1 } else { 20 };
        let number_columns = commonest(patterns.filter(|pattern| !pattern.is_empty()), weight)?;
        let widths = content()
            .filter(|(looks, _)| {
                count(looks, &number_columns, Look::Number) == number_columns.len()
            })
            .map(|(looks, _)| looks.len());
        // A row that was cut in too many places must not set the width on a tie.
        let mut widths: Vec<usize> = widths.collect();
        widths.sort_unstable_by(|a, b| b.cmp(a));
        let usual_width = commonest(widths.into_iter(), |_| 1)?;
        let is_spaced = matches!(separator, Some(Separator::Spaces { .. }));
        Some(Self { rows, looks, number_columns, usual_width, is_spaced })
    }

    fn is_content(&self, place: usize) -> bool {
        !self.rows[place].is_comment && !self.rows[place].is_rule()
    }

    /// Counts the cells with this look in the columns that usually hold numbers.
    fn count(&self, place: usize, look: Look) -> usize {
        count(&self.looks[place], &self.number_columns, look)
    }

    fn next_full_row(&self, from: usize) -> Option<usize> {
        (from..self.rows.len()).find(|&place| {
            self.is_content(place) && self.count(place, Look::Number) == self.number_columns.len()
        })
    }

    /// Rows between the header and the first full row count as data, so their faults are reported.
    fn header_above(&self, full_row: usize) -> Option<Header> {
        let above = || (0..full_row).rev().filter(|&place| self.is_content(place));
        let header =
            |place, units_place| Some(Header { place, names: self.names(place)?, units_place });
        let mut wordy = above()
            .filter(|&place| self.count(place, Look::Number) == 0 && !self.is_spoilt_data(place));
        let plain = wordy.find_map(|place| {
            let with_units = || {
                let upper = (0..place).rev().find(|&upper| !self.rows[upper].is_rule())?;
                let is_wordy = self.count(upper, Look::Number) == 0;
                (is_wordy && self.is_units(place)).then(|| header(upper, Some(place)))?
            };
            with_units().or_else(|| header(place, None))
        });
        let start = self.start_without_header(full_row);
        let commented = || {
            let place = start.checked_sub(1).filter(|&place| self.rows[place].is_comment)?;
            let is_wordy = self.count(place, Look::Number) == 0;
            header(place, None).filter(|found| is_wordy && found.names.len() == self.usual_width)
        };
        let partly_numbered = || {
            let place = above().next()?;
            let is_wordy = self.count(place, Look::Word) > self.count(place, Look::Number);
            (is_wordy && !self.is_spoilt_data(place)).then(|| header(place, None))?
        };
        let labelled = || {
            let place = above().next().filter(|&place| self.labels_series(place, full_row))?;
            Some(Header { place, names: self.rows[place].phrases(), units_place: None })
        };
        labelled().or(plain).or_else(commented).or_else(partly_numbered)
    }

    /// A row with `n/a`, `(5)` or `5-` in every column of numbers, which could pass for units.
    fn is_spoilt_data(&self, place: usize) -> bool {
        self.number_columns.iter().all(|&index| {
            let text = self.rows[place].cell(index).text();
            let bare = text.trim_matches(['(', ')', '-', ' ']);
            let is_figures = bare.contains(|letter: char| letter.is_ascii_digit())
                && !bare.contains(char::is_alphabetic);
            is_figures
                || self.looks[place].get(index) == Some(&Look::Placeholder)
                    && text.contains(char::is_alphabetic)
        })
    }

    /// A header like `load, 0°, 120°`, whose numbers have units that those below them lack.
    fn labels_series(&self, place: usize, full_row: usize) -> bool {
        let has_unit = |place: usize, index: usize| {
            let text = self.rows[place].cell(index).text();
            number::parse(&text).is_some_and(|number| number.unit.is_some())
        };
        let is_label = |&&index: &&usize| has_unit(place, index) && !has_unit(full_row, index);
        let labels = self.number_columns.iter().filter(is_label).count();
        let is_only_header = (0..place).all(|upper| self.names(upper).is_none());
        labels > 0
            && labels == self.count(place, Look::Number)
            && self.count(place, Look::Word) > 0
            && is_only_header
    }

    /// The header under a few lines of settings that happen to look like data.
    fn header_below(&self, full_row: usize) -> Option<(usize, Header)> {
        let place = (full_row..self.rows.len()).take(20).find(|&place| {
            self.is_content(place) && self.count(place, Look::Word) == self.number_columns.len()
        })?;
        let later_row = self.next_full_row(place)?;
        let header = self.header_above(later_row)?;
        (self.rows.len() - later_row > place - full_row).then_some((later_row, header))
    }

    /// Takes in the partial rows straight above the first full one.
    fn start_without_header(&self, full_row: usize) -> usize {
        let is_data = |&place: &usize| {
            let touches = self.rows[place].line.saturating_add(1) == self.rows[place + 1].line;
            let values = self.count(place, Look::Number) + self.count(place, Look::Placeholder);
            let fits = touches && self.rows[place].len() == self.usual_width;
            self.is_content(place) && values > 0 && (fits || self.count(place, Look::Word) == 0)
        };
        (0..full_row).rev().take_while(is_data).last().unwrap_or(full_row)
    }

    /// The column names on this row, unless it is a title or a row of faults.
    fn names(&self, place: usize) -> Option<Vec<String>> {
        let mut names: Vec<String> =
            self.rows[place].cells().map(|cell| cell.text().into_owned()).collect();
        if self.is_spaced {
            // A label, as in "Data:  y  x".
            if names.len() == self.usual_width + 1 && names[0].ends_with(':') {
                names.remove(0);
            }
            if names.len() > self.usual_width {
                let phrases = self.rows[place].phrases();
                if phrases.len() == self.usual_width {
                    names = phrases;
                }
            }
            // Too many or too few words cannot be matched to the columns.
            if names.len().abs_diff(self.usual_width) > 1 || names.len() > self.widest_below(place)
            {
                return None;
            }
        }
        let words = self.looks[place].iter().filter(|&&look| look == Look::Word).count();
        let is_one_fault = names.len() > 1 && names.iter().all(|name| *name == names[0]);
        let enough = if self.number_columns.len() > 1 { 2 } else { self.usual_width.min(2) };
        (words >= enough && self.count(place, Look::Word) > 0 && !is_one_fault).then_some(names)
    }

    /// Rows may be wider than the header only if all are: otherwise the wide ones are suspect,
    /// however many they are. The last row has no say, as a recording often stops in mid-line.
    fn width(&self, data: &[usize], named: usize) -> usize {
        let fits_header = data.iter().rev().skip(1).any(|&place| self.rows[place].len() == named);
        if fits_header { named } else { self.usual_width.max(named) }
    }

    fn widest_below(&self, place: usize) -> usize {
        let below = (place + 1..self.rows.len()).filter(|&place| self.is_content(place));
        below.map(|place| self.rows[place].len()).max().unwrap_or(0)
    }

    fn is_units(&self, place: usize) -> bool {
        let (mut units, mut others) = (0, 0);
        for cell in self.rows[place].cells() {
            let text = cell.text();
            if unit::is_known(&text) || matches!(unit::split_brackets(&text), Some(("", _))) {
                units += 1;
            } else if cell.look() == Look::Word {
                others += 1;
            }
        }
        units > 0 && units >= others
    }

    fn columns(
        &self,
        data: &[usize],
        names: &[String],
        units: Option<&Row>,
    ) -> (Vec<Column>, Vec<String>) {
        let mut samples: Vec<String> = Vec::new();
        let mut leads: Vec<i32> = Vec::new();
        for &place in data {
            for (index, &look) in self.looks[place].iter().enumerate() {
                if look == Look::Empty {
                    continue;
                }
                if index >= samples.len() {
                    samples.resize(index + 1, String::new());
                    leads.resize(index + 1, 0);
                }
                if samples[index].is_empty() {
                    samples[index] = self.rows[place].cell(index).text().into_owned();
                }
                leads[index] += i32::from(look == Look::Number) - i32::from(look == Look::Word);
            }
        }
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        samples.resize(samples.len().max(named), String::new());
        // Spaces leave no trace of a column without a unit, so a short row cannot be matched up.
        let units = units.filter(|row| !self.is_spaced || row.len() == names.len());
        let column = |index: usize| {
            let name = names.get(index).map_or("", String::as_str);
            let unit = units.map_or(Cell::Empty, |row| row.cell(index)).text();
            Column::new(index, name, &unit, leads.get(index).is_some_and(|&lead| lead > 0))
        };
        ((0..samples.len()).map(column).collect(), samples)
    }
}

fn count(looks: &[Look], columns: &[usize], look: Look) -> usize {
    columns.iter().filter(|&&index| looks.get(index) == Some(&look)).count()
}

/// The item with the most weight in all; on a tie, the one seen last.
fn commonest<T: Eq + std::hash::Hash>(
    items: impl Iterator<Item = T>,
    weight: impl Fn(&T) -> usize,
) -> Option<T> {
    let mut totals = HashMap::new();
    for (place, item) in items.enumerate() {
        let added = weight(&item);
        let total = totals.entry(item).or_insert((0, 0));
        *total = (total.0 + added, place);
    }
    totals.into_iter().max_by_key(|&(_, total)| total).map(|(item, _)| item)
}
