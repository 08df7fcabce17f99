//! What a serial monitor or a `print` puts round each line: a time stamp, brackets, or a last sign.

use crate::cells::clock::Stamp;
use crate::cells::row;

/// The name of the column of a monitor's time stamps.
pub const RECEIVED: &str = "received";
const ENDS: [[&str; 2]; 5] = [["[", "]"], ["(", ")"], ["<", ">"], ["{", "}"], ["", ";"]];

#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub is_stamped: bool,
    ends: Option<[&'static str; 2]>,
}

/// `10:15:03.010 -> `, `10:15:03.010 > ` or `[10:15:03.010] `, and what follows.
fn stamped(line: &str) -> Option<(&str, &str)> {
    let (stamp, rest) = match line.strip_prefix('[') {
        Some(opened) => opened.split_once(']')?,
        None => line.split_once('>')?,
    };
    let stamp = stamp.trim_end_matches('-').trim();
    Stamp::parse(stamp).map(|_| (stamp, rest))
}

fn inside<'a>(line: &'a str, [open, close]: [&str; 2]) -> Option<&'a str> {
    let inside = row::trim(line).strip_prefix(open)?.strip_suffix(close)?;
    // `1,5;` may be one number with a decimal comma, in a table of semicolons.
    let may_be_one_cell = open.is_empty() && crate::cells::number::parse(inside).is_some();
    (!inside.contains(close) && !may_be_one_cell).then_some(inside)
}

impl Frame {
    pub fn detect(head: &[String]) -> Self {
        let is_usual = |test: &dyn Fn(&str) -> bool| {
            2 * head.iter().filter(|line| test(line)).count() > head.len()
        };
        let frame = Self { is_stamped: is_usual(&|line| stamped(line).is_some()), ends: None };
        let is_round = |ends: &_| is_usual(&|line| inside(frame.strip(line).1, *ends).is_some());
        Self { ends: ENDS.into_iter().find(is_round), ..frame }
    }

    /// The line's time stamp, which may be empty, and its content.
    pub fn strip(self, line: &str) -> (&str, &str) {
        let (stamp, rest) = self.is_stamped.then(|| stamped(line)).flatten().unwrap_or(("", line));
        (stamp, self.ends.and_then(|ends| inside(rest, ends)).unwrap_or(rest))
    }
}
