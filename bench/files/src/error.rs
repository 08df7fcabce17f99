//! A mistake in a file, as parts for a program and as text for a person.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use twinbench_text::plain;

/// What the text of every error starts with.
const LABEL: &str = "error: ";

/// A mistake in a file. It displays the file, the line and the mend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    file: PathBuf,
    place: Option<Place>,
    message: String,
    help: String,
    details: String,
}

/// Where in its file a mistake starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

impl FileError {
    /// About a file that could not be read at all. `help` may be empty.
    pub(crate) fn unread(file: &Path, message: String, help: &str) -> Self {
        let details =
            if help.is_empty() { message.clone() } else { format!("{message}\nhelp: {help}") };
        Self(Box::new(Parts {
            file: file.into(),
            place: None,
            message,
            help: help.into(),
            details,
        }))
    }

    /// About `span` of the file's `text`. `help` may be empty.
    pub(crate) fn at(
        file: &Path,
        text: &str,
        span: Range<usize>,
        message: &str,
        help: &str,
    ) -> Self {
        let start = text.floor_char_boundary(span.start);
        // Of a table that runs over many lines, the first says enough.
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let span = start..text.floor_char_boundary(span.end.clamp(start, line_end));
        let snippet = Snippet::source(text).path(plain(&file.display().to_string()));
        let mut report = Level::ERROR
            .primary_title(message)
            .element(snippet.annotation(AnnotationKind::Primary.span(span)));
        if !help.is_empty() {
            report = report.element(Level::HELP.message(help));
        }
        let rendered = Renderer::plain().render(&[report]);
        let place = Place {
            line: text[..start].matches('\n').count() + 1,
            column: text[..start].chars().rev().take_while(|&letter| letter != '\n').count() + 1,
        };
        Self(Box::new(Parts {
            file: file.into(),
            place: Some(place),
            message: masked(message),
            help: masked(help),
            details: masked(rendered.strip_prefix(LABEL).unwrap_or(&rendered)),
        }))
    }

    /// The file at fault.
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    /// Where the mistake is, unless the file could not be read.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The mend, if one is known.
    pub fn help(&self) -> Option<&str> {
        Some(self.0.help.as_str()).filter(|help| !help.is_empty())
    }

    /// All that it displays after `error: `: the message, the quoted line and the mend.
    pub fn details(&self) -> &str {
        &self.0.details
    }
}

/// Replaces control characters one for one, since an escape would shift the marks under a quoted line.
fn masked(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{LABEL}{}", self.details())
    }
}

impl std::error::Error for FileError {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    #[test]
    fn the_parts_agree_with_the_text() {
        let error =
            Document::new("rig.toml", "a = 1\nµ = 2\n").error(11..12, "too many", "write 1");
        assert_eq!(error.file(), Path::new("rig.toml"));
        assert_eq!(error.place(), Some(Place { line: 2, column: 5 }));
        assert_eq!((error.message(), error.help()), ("too many", Some("write 1")));
        assert!(error.to_string().starts_with("error: too many\n --> rig.toml:2:5\n"), "{error}");
    }

    #[test]
    fn a_missing_file_has_no_place() {
        let error = Document::read(Path::new("absent.toml")).unwrap_err();
        assert_eq!(error.place(), None);
        assert!(error.message().starts_with("cannot read absent.toml: "));
        let text = format!("error: {}\nhelp: give the path of a .toml file", error.message());
        assert_eq!(error.to_string(), text);
    }
}
