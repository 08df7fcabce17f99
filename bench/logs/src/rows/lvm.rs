//! LabVIEW's measurement files: segments of rows, each under a block of settings.

use super::lines::Text;
use super::{Reader, Visitor};
use crate::cells::number;
use crate::cells::row::{Cell, Row};
use crate::error::Error;

const X_VALUE: &str = "X_Value";

#[derive(Debug)]
pub struct Lvm(pub Text);

impl Lvm {
    pub fn begins(head: &[String]) -> bool {
        head.first().is_some_and(|line| line.starts_with("LabVIEW Measurement"))
    }
}

/// A channel's unit stands under its name. LabVIEW's x is a time unless `X_Dimension` says otherwise.
fn heads(names: &[&str], units: &[String], is_time: bool) -> Vec<String> {
    let head = |(index, name): (usize, &&str)| match units.get(index) {
        _ if *name == X_VALUE && index == 0 && is_time => "time (s)".to_owned(),
        Some(unit) if *name != X_VALUE && !unit.is_empty() => format!("{name} ({unit})"),
        _ => (*name).to_owned(),
    };
    names.iter().enumerate().map(head).collect()
}

impl Reader for Lvm {
    fn scan(&self, _: u32, visit: Visitor<'_>) -> Result<(), Error> {
        let (mut lines, mut line, mut row) = (self.0.lines_from(1)?, String::new(), Row::default());
        let (mut sign, mut units, mut is_time) = ('\t', Vec::new(), true);
        let (mut has_header, mut step, mut next_x) = (false, f64::NAN, 0.0);
        while lines.next_into(&mut line)? {
            if line.starts_with("Separator,") {
                sign = ',';
            }
            let cells = Vec::from_iter(line.split(sign).map(str::trim));
            let is_number =
                |index: usize| cells.get(index).is_some_and(|it| number::parse(it).is_some());
            match cells[..] {
                ["Y_Unit_Label", ..] => units = cells.iter().map(|it| (*it).to_owned()).collect(),
                ["X_Dimension", what, ..] => is_time = what == "Time",
                ["Delta_X", text, ..] => step = number::parse(text).map_or(f64::NAN, |it| it.value),
                [X_VALUE, ..] if !std::mem::replace(&mut has_header, true) => {
                    row.fill(
                        lines.number,
                        heads(&cells, &units, is_time).iter().map(String::as_str),
                    );
                    visit(&row)?;
                }
                // A file that was saved without its x column has only the step.
                [x, ref values @ ..]
                    if has_header && (is_number(0) || x.is_empty() && is_number(1)) =>
                {
                    row.restart(lines.number);
                    row.push(if x.is_empty() && step > 0.0 {
                        Cell::Number(next_x)
                    } else {
                        Cell::Text(x)
                    });
                    values.iter().for_each(|value| row.push(Cell::Text(value)));
                    next_x += step;
                    if !visit(&row)? {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
