//! Splits a line into cells, and works out what separates them.

use crate::row::{self, Cell, Look, Row};
use crate::{clock, limits, number, unit};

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
        let sign = value.chars().next().filter(|_| key.eq_ignore_ascii_case("sep="))?;
        Some(match sign {
            ' ' => Self::Spaces { joins_units: true },
            _ if value.starts_with("\\t") => Self::Sign('\t'),
            _ => Self::Sign(sign),
        })
    }

    /// The separator that cuts `lines` into the cleanest numbers.
    pub fn detect(lines: &[String]) -> Self {
        // The later lines are the least likely to be titles.
        let judged = &lines[lines.len().saturating_sub((lines.len() / 2).clamp(3, 200))..];
        let mut row = Row::default();
        let (mut best, mut best_score) = (CANDIDATES[0], 0.0);
        for candidate in CANDIDATES {
            let score: f64 = judged.iter().map(|line| candidate.score(line, &mut row)).sum();
            if score > best_score * 1.2 {
                (best, best_score) = (candidate, score);
            }
        }
        best
    }

    fn score(self, line: &str, row: &mut Row) -> f64 {
        row.restart(0);
        self.split(line, row);
        if row.len() < 2 || (self == Self::Sign(':') && line.contains([',', ';', '\t', ' '])) {
            return 0.0;
        }
        let (mut numbers, mut miscut) = (0.0, 0.0);
        for cell in row.cells() {
            let is_number = cell.look() == Look::Number;
            // Cutting "1,5 250,5" at its commas leaves "5 250", which passes for a number.
            let trusted = is_number && self != Self::Sign(',');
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
    pub fn split(self, line: &str, row: &mut Row) -> bool {
        let line = self.without_remark(line);
        match self {
            // A drawn table has a bar before its first cell too.
            Self::Sign('|') if line.trim_end().ends_with('|') => {
                split_at_sign(line.strip_prefix('|').unwrap_or(line), '|', row)
            }
            Self::Sign(sign) => split_at_sign(line, sign, row),
            Self::Spaces { joins_units } => split_at_spaces(line, joins_units, row),
        }
    }

    fn without_remark(self, line: &str) -> &str {
        let Some(at) = line.find('#') else { return line };
        let (cells, remark) = line.split_at(at);
        let follows_number = cells.trim_end().ends_with(|c: char| c.is_ascii_digit());
        let holds_cells = matches!(self, Self::Sign(sign) if remark.contains(sign));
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

fn split_at_sign(line: &str, sign: char, row: &mut Row) -> bool {
    let mut rest = line;
    while row.len() <= limits::COLUMNS {
        if let Some(opened) = rest.trim_start_matches(' ').strip_prefix('"') {
            let Some((inside, after)) = close_quote(opened) else { return false };
            let (tail, next) = cut(after, sign);
            push_quoted(inside, row);
            if !row::trim(tail).is_empty() {
                row.extend_last(row::trim(tail));
            }
            let Some(next) = next else { break };
            rest = next;
        } else {
            let (cell, next) = cut(rest, sign);
            row.push(Cell::Text(cell));
            let Some(next) = next else { break };
            rest = next;
        }
    }
    true
}

fn cut(text: &str, sign: char) -> (&str, Option<&str>) {
    text.split_once(sign).map_or((text, None), |(cell, rest)| (cell, Some(rest)))
}

fn split_at_spaces(line: &str, joins_units: bool, row: &mut Row) -> bool {
    let mut rest = row::trim(line);
    let (mut previous, mut is_close) = ("", false);
    while !rest.is_empty() && row.len() <= limits::COLUMNS {
        if let Some(opened) = rest.strip_prefix('"') {
            let Some((inside, after)) = close_quote(opened) else { return false };
            push_quoted(inside, row);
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

/// The text up to the closing quote, and the text after it. A doubled quote does not close.
fn close_quote(opened: &str) -> Option<(&str, &str)> {
    let mut from = 0;
    loop {
        let at = from + opened[from..].find('"')?;
        if !opened[at + 1..].starts_with('"') {
            return Some((&opened[..at], &opened[at + 1..]));
        }
        from = at + 2;
    }
}

fn push_quoted(inside: &str, row: &mut Row) {
    if inside.contains('"') {
        row.push(Cell::Text(&inside.replace("\"\"", "\"")));
    } else {
        row.push(Cell::Text(inside));
    }
}
