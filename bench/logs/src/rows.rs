//! Turns a file's bytes into rows. Each layout has a reader of its own, and a line in [`open`].

mod frame;
mod labelled;
mod lines;
mod lvm;
mod records;
pub mod separator;
mod sysid;
mod text;
mod workbook;
mod wpilog;

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::cells::row::Row;
use crate::error::Error;
use crate::options::Options;
use crate::source::{Content, Source};
use lines::Text;
use separator::Separator;

/// Is handed each row that is not blank, until it returns false.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<bool, Error>;

pub(crate) trait Reader: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// It may leave out the rows above `first_line`.
    fn scan(&self, first_line: u32, visit: Visitor<'_>) -> Result<(), Error>;

    /// What parts the cells, if a missing or a stray one would move the others.
    fn separator(&self) -> Option<Separator> {
        None
    }

    /// Another way to cut the same lines, for when this one finds no header.
    fn second_choice(&self) -> Option<Arc<dyn Reader>> {
        None
    }

    fn sheet(&self) -> Option<&str> {
        None
    }

    fn is_from_wpilib(&self) -> bool {
        false
    }
}

pub(crate) fn open(source: Source, options: &Options) -> Result<Arc<dyn Reader>, Error> {
    let text = match source.content()? {
        Content::Workbook => return Ok(Arc::new(workbook::Sheet::open(source, options)?)),
        Content::WpiLog => return Ok(Arc::new(wpilog::read(&source.whole()?)?)),
        Content::Text(encoding) => Text { source, encoding },
    };
    if let Some(records) = sysid::read(&text)? {
        return Ok(Arc::new(records));
    }
    let head = text.head(&options.lines())?;
    if lvm::Lvm::begins(&head) {
        return Ok(Arc::new(lvm::Lvm(text)));
    }
    let frame = frame::Frame::detect(&head);
    Ok(match labelled::labels(&head, frame) {
        Some(labels) => Arc::new(labelled::Labelled { text, frame, labels }),
        None => Arc::new(text::Delimited::detect(text, frame, &head)),
    })
}
