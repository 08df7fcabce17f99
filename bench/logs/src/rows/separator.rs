//! Splits a line into cells, and works out what separates them.

use crate::cells::clock;
use crate::cells::number;
use crate::cells::row::{self, Cell, Look, Row};
use crate::cells::unit;
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Sign(char),
    /// Runs of white space. With `joins_units`, `2.5 N` is one cell.
    Spaces {
        joins_units: bool,
    },
}

/// On a near tie the earlier wins, because the later ones also occur inside cells.
const CANDIDATES: [Separator; 6] = [
    Separator::Sign('\t'),
    Separator::Sign(';'),
    Separator::Sign('|'),
    Separator::Sign(','),
    Separator::Spaces { joins_units: true },
    Separator::Sign(':'),
];

impl Separator {
    /// Reads the `sep=;` line that Excel understands.
    pub fn declared_by(line: &str) -> Option<Self> {
        let (key, value) = line.trim_start_matches(['"', ' ']).split_at_checked(4)?;
        let sign = value
            .chars()
            .next()
            .filter(|sign| sign.is_ascii() && key.eq_ignore_ascii_case("sep="))?;
        Some(match sign {
            ' ' => Self::Spaces { joins_units: true },
            _ if value.starts_with("\\t") => Self::Sign('\t'),
            _ => Self::Sign(sign),
        })
    }

    /// The separator that cuts `lines` into the cleanest numbers.
    pub fn detect(lines: &[&str]) -> Self {
        // The later lines are the least likely to be titles.
        let judged = &lines[lines.len().saturating_sub((lines.len() / 2).clamp(3, 200))..];
        let mut row = Row::default();
        let (mut best, mut best_score) = (CANDIDATES[0], 0.0);
        for candidate in CANDIDATES {
            let mut splitter = Splitter::new(candidate);
            let score: f64 = judged.iter().map(|line| splitter.score(line, &mut row)).sum();
            if score > best_score * 1.2 {
                (best, best_score) = (candidate, score);
            }
        }
        best
    }
}

pub(crate) struct Splitter {
    separator: Separator,
    csv: csv_core::Reader,
    cells: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        let sign = if let Separator::Sign(sign) = separator { sign as u8 } else { b' ' };
        let mut builder = csv_core::ReaderBuilder::new();
        let csv = builder.delimiter(sign).terminator(csv_core::Terminator::Any(b'\n')).build();
        Self { separator, csv, cells: Vec::new(), ends: Vec::new() }
    }

    fn score(&mut self, line: &str, row: &mut Row) -> f64 {
        row.restart(0);
        self.split(line, row);
        if row.len() < 2
            || (self.separator == Separator::Sign(':') && line.contains([',', ';', '\t', ' ']))
        {
            return 0.0;
        }
        let (mut numbers, mut miscut) = (0.0, 0.0);
        for cell in row.cells() {
            let is_number = cell.look() == Look::Number;
            // Cutting "1,5 250,5" at its commas leaves "5 250", which passes for a number.
            let trusted = is_number && self.separator != Separator::Sign(',');
            if !trusted && looks_miscut(&cell.text()) {
                miscut += 1.0;
            } else if is_number {
                numbers += 1.0;
            }
        }
        let weight = if numbers < 2.0 { 0.3 } else { 1.0 };
        weight * numbers / f64::max(numbers + miscut, 1.0)
    }

    /// Adds the cells of `line` to `row`. False if the line ends inside quotes.
    pub fn split(&mut self, line: &str, row: &mut Row) -> bool {
        let line = self.without_remark(line);
        match self.separator {
            // A drawn table has a bar before its first cell too.
            Separator::Sign('|') if line.trim_end().ends_with('|') => {
                self.split_at_sign(line.strip_prefix('|').unwrap_or(line), '|', row)
            }
            Separator::Sign(sign) => self.split_at_sign(line, sign, row),
            Separator::Spaces { joins_units } => split_at_spaces(line, joins_units, row),
        }
    }

    fn split_at_sign(&mut self, line: &str, sign: char, row: &mut Row) -> bool {
        // To the parser, a quote after padding is a letter.
        let unpadded = line.contains(" \"").then(|| {
            let cells = line.split(sign).map(|cell| {
                Some(cell.trim_start_matches(' ')).filter(|it| it.starts_with('"')).unwrap_or(cell)
            });
            Vec::from_iter(cells).join(&sign.to_string())
        });
        let line = unpadded.as_deref().unwrap_or(line);
        self.cells.resize(line.len() + 1, 0);
        self.ends.resize(line.len() + 2, 0);
        self.csv.reset();
        let (_, _, written, ended) =
            self.csv.read_record(line.as_bytes(), &mut self.cells, &mut self.ends);
        let (outcome, _, _, last) =
            self.csv.read_record(b"\n", &mut self.cells[written..], &mut self.ends[ended..]);
        let mut start = 0;
        for &end in self.ends[..ended + last].iter().take(limits::COLUMNS + 1) {
            row.push(Cell::Text(str::from_utf8(&self.cells[start..end]).unwrap_or_default()));
            start = end;
        }
        outcome == csv_core::ReadRecordResult::Record || line.is_empty()
    }

    fn without_remark<'a>(&self, line: &'a str) -> &'a str {
        let Some(at) = line.find('#') else { return line };
        let (cells, remark) = line.split_at(at);
        let follows_number = cells.trim_end().ends_with(|c: char| c.is_ascii_digit());
        let holds_cells = matches!(self.separator, Separator::Sign(sign) if remark.contains(sign));
        let is_remark = follows_number && cells.ends_with(' ') && remark.starts_with("# ");
        if is_remark && !holds_cells && !line.contains('"') { cells } else { line }
    }
}

/// Several numbers, or pieces of them, in one cell.
fn looks_miscut(text: &str) -> bool {
    const SIGNS: [char; 4] = [';', '\t', '|', ' '];
    text.starts_with(|c: char| c.is_ascii_digit() || "+-.,;".contains(c))
        && text.ends_with(|c: char| c.is_ascii_digit() || ",;".contains(c))
        && (text.contains(SIGNS) || (text.contains(',') && number::parse(text).is_none()))
        && !text.contains([':', '/'])
}

fn split_at_spaces(line: &str, joins_units: bool, row: &mut Row) -> bool {
    let mut rest = row::trim(line);
    let (mut previous, mut is_close) = ("", false);
    while !rest.is_empty() && row.len() <= limits::COLUMNS {
        if let Some(opened) = rest.strip_prefix('"') {
            let Some((inside, after)) = opened.split_once('"') else { return false };
            row.push(Cell::Text(inside));
            (previous, is_close, rest) = ("", false, after.trim_start());
            continue;
        }
        // Not at no-break spaces, which group thousands.
        let (word, after) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
        if continues_cell(previous, word, joins_units) {
            row.extend_last(word);
        } else {
            row.close_words.extend(is_close.then_some(row.len()));
            row.push(Cell::Text(word));
        }
        is_close = rest[word.len()..].starts_with(' ') && !after.starts_with([' ', '\t']);
        (previous, rest) = (word, after.trim_start());
    }
    true
}

fn continues_cell(previous: &str, word: &str, joins_units: bool) -> bool {
    if previous.is_empty() {
        return false;
    }
    if word.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return word.contains(':') && clock::is_date(previous);
    }
    if word.starts_with(['(', '[']) {
        return previous.ends_with(char::is_alphanumeric) && number::parse(previous).is_none();
    }
    let is_bare_number = || number::parse(previous).is_some_and(|number| number.unit.is_none());
    joins_units && is_bare_number() && unit::is_known(word)
}
