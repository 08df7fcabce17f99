//! Opens a log and works out its form.

use std::path::Path;
use std::sync::Arc;

use twinbench_text::printable;

use super::column::Column;
use super::layout::Layout;
use crate::cells::row::Row;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::options::{DecimalMark, Options};
use crate::rows::separator::Separator;
use crate::rows::{self, Reader, Visitor};
use crate::source::{self, Source};

/// A measurement file whose columns are known. Its rows stay on disk until [`Log::read`].
#[derive(Clone, Debug)]
pub struct Log {
    name: String,
    reader: Arc<dyn Reader>,
    pub(crate) options: Options,
    pub(crate) layout: Layout,
}

impl Log {
    /// Opens a file of any layout that is known, whatever its extension, and reads its first rows.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let name = printable(&path.as_ref().to_string_lossy(), 4096);
        Source::at(path.as_ref())
            .and_then(|source| Self::inspect(&name, source, options))
            .map_err(|error| error.in_file(&name))
    }

    /// Like [`Log::open`], for a file that is already in memory. `name` stands for it in messages.
    pub fn from_bytes(
        name: &str,
        bytes: impl AsRef<[u8]>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (name, bytes) = (printable(name, 4096), bytes.as_ref());
        source::check_size(bytes.len() as u64, limits::FILE_BYTES, "a file")
            .and_then(|()| Self::inspect(&name, Source::Memory(bytes.into()), options))
            .map_err(|error| error.in_file(&name))
    }

    /// The file's name as messages give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The sheet that is read, if the file is a workbook.
    pub fn sheet(&self) -> Option<&str> {
        self.reader.sheet()
    }

    /// Whether it is a data log of WPILib's, or SysId's JSON.
    pub fn is_from_wpilib(&self) -> bool {
        self.reader.is_from_wpilib()
    }

    /// The same log, cut off after the rows from which its layout was worked out.
    #[must_use]
    pub fn beginning(&self) -> Self {
        let lines = *self.options.lines().start()..=self.layout.last_head_line;
        Self { options: self.options.clone().rows(lines), ..self.clone() }
    }

    /// The columns, from the left.
    pub fn columns(&self) -> &[Column] {
        &self.layout.columns
    }

    /// The line of the header, if there is one.
    pub fn header_line(&self) -> Option<u32> {
        self.layout.header_line
    }

    pub(crate) fn separator(&self) -> Option<Separator> {
        self.reader.separator()
    }

    /// Hands each row of data to `visit`, until that returns false.
    pub(crate) fn scan_data(&self, visit: Visitor<'_>) -> Result<(), Error> {
        let lines = self.options.lines();
        self.reader.scan(*lines.start(), &mut |row| {
            let is_drawn_line = row.len() == 1 && row.is_rule();
            let is_data = row.line >= self.layout.first_line && !row.is_comment && !is_drawn_line;
            Ok(row.line <= *lines.end() && (!is_data || visit(row)?))
        })
    }

    fn inspect(name: &str, source: Source, options: &Options) -> Result<Self, Error> {
        let mut reader = rows::open(source, options)?;
        let mut layout = detect(&*reader, options)?;
        if let Some(second) = reader.second_choice().filter(|_| layout.header_line.is_none()) {
            let own = detect(&*second, options)?;
            if own.header_line.is_some() {
                (reader, layout) = (second, own);
            }
        }
        let has_commas = reader.separator() == Some(Separator::Sign(','));
        if has_commas && options.decimal != Some(DecimalMark::Point) {
            refuse_halved_numbers(&layout)?;
        }
        Ok(Self { name: name.to_owned(), reader, options: options.clone(), layout })
    }
}

fn detect(reader: &dyn Reader, options: &Options) -> Result<Layout, Error> {
    let rows = head(reader, options)?;
    let layout = Layout::detect(&rows, reader.separator())?;
    if layout.header_line.is_some() || options.rows.is_none() {
        return Ok(layout);
    }
    // The header and its units are the last rows of words above the chosen ones.
    let (mut words, mut after_numbers) = (Vec::new(), false);
    reader.scan(*options.clone().rows(None).lines().start(), &mut |row| {
        let is_above = row.line < *options.lines().start();
        if is_above && !row.has_number() {
            let kept = if after_numbers { 0 } else { 1 };
            words.drain(..words.len().saturating_sub(kept));
            words.push(row.clone());
        }
        after_numbers = row.has_number();
        Ok(is_above)
    })?;
    let headed = Layout::detect(&[words, rows].concat(), reader.separator());
    Ok(headed.ok().filter(|it| it.first_line == layout.first_line).unwrap_or(layout))
}

/// Decimal commas in a comma-separated file give twice as many cells as names, all of them whole.
fn refuse_halved_numbers(layout: &Layout) -> Result<(), Error> {
    let named = layout.columns.iter().filter(|column| !column.header.is_empty()).count();
    let all_whole = layout.samples.iter().all(|sample| sample.parse::<i64>().is_ok());
    if layout.columns.len() != 2 * named || !all_whole || !layout.evidence.is_empty() {
        return Ok(());
    }
    let message = "the rows have twice as many cells as the header, so commas may be both \
                   separators and decimal marks; save the file with semicolons, or give \
                   --decimal point if the cells are whole numbers";
    Err(Error::new(ErrorKind::Ambiguous, message).at(layout.first_line))
}

/// The first rows. Of a run of comments only the last is kept, as only it can be a header.
fn head(reader: &dyn Reader, options: &Options) -> Result<Vec<Row>, Error> {
    let (mut rows, mut count, mut bytes) = (Vec::<Row>::new(), 0, 0);
    let lines = options.lines();
    reader.scan(*lines.start(), &mut |row| {
        // A reader may put its own header on the line before the first.
        if row.line > *lines.end() || (row.line < *lines.start() && row.has_number()) {
            return Ok(row.line <= *lines.end());
        }
        if let Some(dropped) = rows.pop_if(|last| last.is_comment && row.is_comment) {
            bytes -= dropped.held_bytes();
        }
        rows.push(row.clone());
        count += usize::from(!row.is_comment);
        bytes += row.held_bytes();
        Ok(count < limits::HEAD_ROWS && bytes < limits::HEAD_BYTES)
    })?;
    Ok(rows)
}
