//! Opens a log and works out its form.

use std::path::Path;

use twinbench_text::printable;

use crate::column::Column;
use crate::error::{Error, ErrorKind};
use crate::layout::Layout;
use crate::limits;
use crate::options::{DecimalMark, Options};
use crate::row::Row;
use crate::separator::Separator;
use crate::source::{self, Content, Source};
use crate::text::TextFormat;
use crate::workbook::Workbook;

type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<bool, Error>;

/// A measurement file whose columns are known. Its rows stay on disk until [`Log::read`].
#[derive(Clone, Debug)]
pub struct Log {
    name: String,
    source: Source,
    format: Format,
    pub(crate) options: Options,
    pub(crate) layout: Layout,
}

#[derive(Clone, Debug)]
enum Format {
    Text(TextFormat),
    Sheet(String),
}

impl Log {
    /// Opens a text file or an xlsx workbook, whatever its extension, and reads its first rows.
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
        match &self.format {
            Format::Sheet(sheet) => Some(sheet),
            Format::Text(_) => None,
        }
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
        match self.format {
            Format::Text(text) => Some(text.separator),
            Format::Sheet(_) => None,
        }
    }

    /// Hands each row of data to `visit`, until that returns false.
    pub(crate) fn scan_data(&self, visit: Visitor<'_>) -> Result<(), Error> {
        let mut visit_data = |row: &Row| {
            let is_drawn_line = row.len() == 1 && row.is_rule();
            let is_data = row.line >= self.layout.first_line && !row.is_comment && !is_drawn_line;
            if is_data { visit(row) } else { Ok(true) }
        };
        let skip = self.options.skip;
        match &self.format {
            Format::Text(text) => text.scan(&self.source, skip, &mut visit_data),
            Format::Sheet(sheet) => {
                Workbook::open(&self.source)?.scan(sheet, skip, &mut visit_data)
            }
        }
    }

    fn inspect(name: &str, source: Source, options: &Options) -> Result<Self, Error> {
        let (format, layout) = match source.content()? {
            Content::Text(encoding) => {
                let text = TextFormat::detect(&source, encoding, options.skip)?;
                let (text, layout) = text_layout(&source, text, options)?;
                (Format::Text(text), layout)
            }
            Content::Workbook => {
                Workbook::check_archive(&source)?;
                let mut workbook = Workbook::open(&source)?;
                let sheet = workbook.choose_sheet(options)?;
                let rows = head(|visit| workbook.scan(&sheet, options.skip, visit))?;
                (Format::Sheet(sheet), Layout::detect(&rows, None)?)
            }
        };
        Ok(Self { name: name.to_owned(), source, format, options: options.clone(), layout })
    }
}

fn text_layout(
    source: &Source,
    text: TextFormat,
    options: &Options,
) -> Result<(TextFormat, Layout), Error> {
    let detect = |text: TextFormat| {
        let rows = head(|visit| text.scan(source, options.skip, visit))?;
        Layout::detect(&rows, Some(text.separator))
    };
    let layout = detect(text)?;
    match text.separator {
        Separator::Sign(',') if options.decimal != Some(DecimalMark::Point) => {
            refuse_halved_numbers(&layout)?;
        }
        // The "A" of "2.5 A" is a column of its own if that makes the header fit.
        Separator::Spaces { .. } if layout.header_line.is_none() => {
            let apart = TextFormat { separator: Separator::Spaces { joins_units: false }, ..text };
            let layout_apart = detect(apart)?;
            if layout_apart.header_line.is_some() {
                return Ok((apart, layout_apart));
            }
        }
        _ => {}
    }
    Ok((text, layout))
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
fn head(scan: impl FnOnce(Visitor<'_>) -> Result<(), Error>) -> Result<Vec<Row>, Error> {
    let (mut rows, mut count, mut bytes) = (Vec::<Row>::new(), 0, 0);
    scan(&mut |row| {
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
