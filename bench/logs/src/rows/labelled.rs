//! Lines that name each value, as in `ms: 10, volts: 6.0` or `t=0.5s rpm=120`.

use super::frame::{Frame, RECEIVED};
use super::lines::Text;
use super::{Reader, Visitor};
use crate::cells::row::{self, Cell, Look, Row};
use crate::cells::unit;
use crate::error::Error;
use crate::limits;

const SIGNS: [char; 4] = [',', ';', '|', '\t'];

#[derive(Debug)]
pub struct Labelled {
    pub text: Text,
    pub frame: Frame,
    pub labels: Vec<String>,
}

/// Parts what stands between two colons into a value, with any unit, and the next label.
fn value_and_label(between: &str) -> Option<(&str, &str)> {
    let between = between.trim();
    between.rsplit_once(SIGNS).or_else(|| {
        let (_, rest) = between.split_once(' ')?;
        let after_unit = rest.trim_start().split_once(' ').filter(|(word, _)| unit::is_known(word));
        let label = after_unit.map_or(rest, |(_, label)| label);
        Some((&between[..between.len() - label.len()], label))
    })
}

/// Each label with its value, if the line has two or more.
fn pairs(line: &str) -> Option<Vec<(&str, &str)>> {
    let pieces = Vec::from_iter(line.split([':', '=']).take(limits::COLUMNS));
    let [first, middle @ .., last] = &pieces[..] else { return None };
    let (mut pairs, mut label) = (Vec::new(), *first);
    for piece in middle {
        let (value, next) = value_and_label(piece)?;
        pairs.push((std::mem::replace(&mut label, next), value));
    }
    pairs.push((label, last));
    for (label, value) in &mut pairs {
        *label = row::trim(label).trim_matches(['"', '\'']);
        *value = row::trim(value).trim_end_matches(SIGNS);
    }
    let is_named = pairs.iter().all(|(label, _)| label.starts_with(char::is_alphabetic));
    (is_named && pairs.len() > 1).then_some(pairs)
}

/// The labels, if most lines have the same.
pub fn labels(head: &[String], frame: Frame) -> Option<Vec<String>> {
    let labels_of = |line: &String| {
        let pairs = pairs(frame.strip(line).1)?;
        let has_number = pairs.iter().any(|(_, value)| Cell::Text(value).look() == Look::Number);
        has_number.then(|| Vec::from_iter(pairs.iter().map(|(label, _)| (*label).to_owned())))
    };
    let mut all = Vec::from_iter(head.iter().filter_map(labels_of));
    all.sort();
    let commonest = all.chunk_by(|a, b| a == b).max_by_key(|alike| alike.len())?;
    (2 * commonest.len() > head.len()).then(|| commonest[0].clone())
}

impl Reader for Labelled {
    fn scan(&self, first_line: u32, visit: Visitor<'_>) -> Result<(), Error> {
        let mut lines = self.text.lines_from(first_line)?;
        let (mut line, mut row, mut has_begun) = (String::new(), Row::default(), false);
        while lines.next_into(&mut line)? {
            let (stamp, content) = self.frame.strip(&line);
            let mut pairs = pairs(content).unwrap_or_default();
            // A line with other labels is torn, and one of its values may be too.
            if !pairs.iter().map(|(label, _)| label).eq(&self.labels) {
                pairs.clear();
            }
            let is_remark = row::trim(content).is_empty() || row::comment_text(content).is_some();
            if is_remark || (pairs.is_empty() && !has_begun) {
                continue;
            }
            if !std::mem::replace(&mut has_begun, true) {
                let names = self.labels.iter().map(String::as_str);
                row.fill(
                    lines.number - 1,
                    self.frame.is_stamped.then_some(RECEIVED).into_iter().chain(names),
                );
                visit(&row)?;
            }
            let values = pairs.iter().map(|(_, value)| *value);
            row.fill(
                lines.number,
                self.frame.is_stamped.then_some(stamp).into_iter().chain(values),
            );
            if !visit(&row)? {
                break;
            }
        }
        Ok(())
    }
}
