//! Streams the rows of a sheet in an xlsx workbook.

use std::fmt::Display;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};
use twinbench_text::printable;
use zip::ZipArchive;

use super::{Reader, Visitor};
use crate::cells::clock::Stamp;
use crate::cells::names::match_key;
use crate::cells::row::{self, Cell, Look, Row};
use crate::error::{Error, ErrorKind, listed, quoted};
use crate::limits;
use crate::options::Options;
use crate::rows::lines;
use crate::source::{self, Bytes, Source};

#[derive(Debug)]
pub struct Sheet {
    source: Source,
    name: String,
}

impl Sheet {
    pub fn open(source: Source, options: &Options) -> Result<Self, Error> {
        Workbook::check_archive(&source)?;
        Ok(Self { name: Workbook::open(&source)?.choose_sheet(options)?, source })
    }
}

impl Reader for Sheet {
    fn scan(&self, first_line: u32, visit: Visitor<'_>) -> Result<(), Error> {
        Workbook::open(&self.source)?.scan(&self.name, first_line as usize - 1, visit)
    }

    fn sheet(&self) -> Option<&str> {
        Some(&self.name)
    }
}

struct Workbook(Xlsx<Box<dyn Bytes>>);

impl Workbook {
    /// Refuses an archive that is not a workbook or that unpacks to too much.
    pub fn check_archive(source: &Source) -> Result<(), Error> {
        let mut archive = ZipArchive::new(source.bytes()?).map_err(damaged)?;
        if archive.index_for_name("xl/workbook.bin").is_some()
            || archive.index_for_name("[Content_Types].xml").is_none()
        {
            let message = "is a zip archive but not an xlsx workbook; unpack it, or save it as \
                           .xlsx or as CSV";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let check =
            |bytes| source::check_size(bytes, limits::UNPACKED_BYTES, "an unpacked workbook");
        check(archive.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
        // The stated sizes refuse quickly, but only unpacking shows that they are true.
        let mut total = 0;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(damaged)?;
            let mut capped = part.take(limits::UNPACKED_BYTES + 1 - total);
            total += io::copy(&mut capped, &mut io::sink()).map_err(damaged)?;
            check(total)?;
        }
        Ok(())
    }

    pub fn open(source: &Source) -> Result<Self, Error> {
        let bytes = source.bytes()?;
        guarded(|| Xlsx::new(bytes)).map(Self)
    }

    pub fn choose_sheet(&mut self, options: &Options) -> Result<String, Error> {
        let sheets = self.0.sheets_metadata().to_vec();
        let list = || {
            let numbered = sheets.iter().zip(1..);
            listed(numbered.map(|(sheet, number)| format!("{number} {}", quoted(&sheet.name))))
        };
        if let Some(wanted) = &options.sheet {
            let by_name = sheets.iter().find(|sheet| match_key(&sheet.name) == match_key(wanted));
            let by_number = || sheets.get(wanted.trim().parse::<usize>().ok()?.checked_sub(1)?);
            return by_name.or_else(by_number).map(|sheet| sheet.name.clone()).ok_or_else(|| {
                let message =
                    format!("has no sheet {}; give --sheet one of {}", quoted(wanted), list());
                Error::new(ErrorKind::NotFound, message)
            });
        }
        let mut found = None;
        for sheet in &sheets {
            let shown = sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible;
            if shown
                && self.holds_table(&sheet.name, options.skip)?
                && let Some(first) = found.replace(sheet)
            {
                let message =
                    format!("has numbers on several sheets; give --sheet one of {}", list());
                return Err(
                    Error::new(ErrorKind::Ambiguous, message).mended_by("--sheet", &first.name)
                );
            }
        }
        let sheet = found.or(sheets.first()).ok_or_else(|| damaged("it has no sheets"))?;
        Ok(sheet.name.clone())
    }

    /// Asks for two numbers side by side, which a cover sheet with a date on it lacks.
    fn holds_table(&mut self, sheet: &str, skip: usize) -> Result<bool, Error> {
        let (mut found, mut rows) = (false, 0);
        self.scan(sheet, skip, &mut |row| {
            found = row.cells().filter(|cell| cell.look() == Look::Number).count() >= 2;
            rows += 1;
            Ok(!found && rows < limits::HEAD_ROWS)
        })?;
        Ok(found)
    }

    /// Hands each row that is not blank to `visit`, until that returns false.
    pub fn scan(&mut self, sheet: &str, skip: usize, visit: Visitor<'_>) -> Result<(), Error> {
        // Cell by cell, since a whole range would be allocated up to the furthest stray cell.
        let workbook = &mut self.0;
        let mut cells = guarded(move || workbook.worksheet_cells_reader(sheet))?;
        let mut row = Row::default();
        while let Some(cell) = guarded(|| cells.next_cell())? {
            let (row_index, column) = cell.get_position();
            if (row_index as usize) < skip || *cell.get_value() == DataRef::Empty {
                continue;
            }
            let line = row_index.saturating_add(1);
            if line != row.line {
                if !row.is_blank() && !visit(&row)? {
                    return Ok(());
                }
                row.restart(line);
            }
            place(cell.get_value(), column as usize, &mut row)?;
        }
        if !row.is_blank() {
            visit(&row)?;
        }
        Ok(())
    }
}

fn place(value: &DataRef<'_>, column: usize, row: &mut Row) -> Result<(), Error> {
    if column >= limits::COLUMNS {
        return Err(row::too_wide(row.line));
    }
    if column < row.len() {
        return Err(damaged("its cells are out of order").at(row.line));
    }
    while row.len() < column {
        row.push(Cell::Empty);
    }
    match value {
        DataRef::Empty => row.push(Cell::Empty),
        DataRef::Int(value) => row.push(Cell::Number(*value as f64)),
        DataRef::Float(value) if value.is_finite() => row.push(Cell::Number(*value)),
        DataRef::DateTime(time) if time.as_f64().is_finite() => {
            row.push(Cell::Time(Stamp::from_serial(time.as_f64())));
        }
        DataRef::Float(_) | DataRef::DateTime(_) => row.push(Cell::Text("#NUM!")),
        DataRef::Bool(value) => row.push(Cell::Text(if *value { "TRUE" } else { "FALSE" })),
        DataRef::Error(error) => row.push(Cell::Text(&error.to_string())),
        DataRef::SharedString(text) => push_text(text, row),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            push_text(text, row);
        }
    }
    if row.text_bytes() > limits::LINE_BYTES { Err(lines::too_long(row.line)) } else { Ok(()) }
}

fn push_text(text: &str, row: &mut Row) {
    let comment = row::comment_text(text).filter(|_| row.len() == 0);
    row.is_comment |= comment.is_some();
    row.push(Cell::Text(comment.unwrap_or(text)));
}

/// The parser does unchecked arithmetic on what the file says, so a damaged file can panic it.
fn guarded<T, E: Display>(step: impl FnOnce() -> Result<T, E>) -> Result<T, Error> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    outcome.map_err(|_| damaged("its contents make no sense"))?.map_err(damaged)
}

fn damaged(cause: impl Display) -> Error {
    let cause = printable(&cause.to_string(), 120);
    let message = format!("cannot be read as a workbook ({cause}); save it again as .xlsx or CSV");
    Error::new(ErrorKind::Unsupported, message)
}
