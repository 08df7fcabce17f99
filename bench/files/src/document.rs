//! A TOML file as its user saved it, and errors that point into it.

mod companion;
mod edit;

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use companion::Companion;
use companion::Origin;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use twinbench_text::plain;

use crate::FileError;
use crate::quantity::Motion;
use crate::spelling::closest;

/// The format version that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
/// A rig with nine axes and both wirings takes about 15 kB.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// A file's text, with the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Document {
    path: PathBuf,
    text: String,
    origin: Origin,
}

impl Document {
    /// Reads UTF-8, UTF-16 or Latin-1, with any line ends.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let name = plain(&path.display().to_string());
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                FileError::unread(
                    path,
                    format!("cannot read {name}: {error}"),
                    "give the path of a .toml file",
                )
            })?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let message = format!("{name} is over 1 MB, so it is no rig, twin or suite file");
            return Err(FileError::unread(path, message, ""));
        }
        Ok(Self::new(path, &twinbench_text::decode(&bytes)))
    }

    /// A document from text at hand.
    pub fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let text = text
            .trim_end_matches('\u{1a}')
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\u{a0}', " ");
        Self { path: path.into(), text, origin: Origin::Own }
    }

    /// Where it came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its text, in UTF-8 with Unix line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses the file, checks its `format` and takes that key out. Keys are put in lower case.
    pub fn root(&self) -> Result<Node<'_>, FileError> {
        let table = DeTable::parse(&self.text).map_err(|error| self.syntax_error(&error))?;
        let mut value = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        self.lower_keys(value.get_mut())?;
        let mut root = Node { document: self, value };
        let Some(format) = root.take("format") else {
            return Err(self.error(
                0..0,
                "the file does not state its format",
                &format!("start it with `format = {FORMAT}`"),
            ));
        };
        match format.parse::<u32>()? {
            FORMAT => Ok(root),
            0 => Err(self.error(
                format.span(),
                "there is no format 0",
                &format!("write `format = {FORMAT}`"),
            )),
            newer => Err(self.error(
                format.span(),
                &format!("this file has format {newer}, and this twinbench reads format {FORMAT}"),
                "install a newer twinbench",
            )),
        }
    }

    /// An error about the text at `span`. `help` may be empty.
    pub fn error(&self, span: Range<usize>, message: &str, help: &str) -> FileError {
        FileError::at(&self.path, &self.text, span, message, help)
    }

    /// The position of `name` among `names`, in any letter case.
    pub fn find_name<'a>(
        &self,
        name: &crate::Spanned<String>,
        what: &str,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<usize, FileError> {
        let names: Vec<_> = names.into_iter().collect();
        let wanted = name.get_ref().trim().to_lowercase();
        names.iter().position(|known| known.to_lowercase() == wanted).ok_or_else(|| {
            self.error(
                name.span(),
                &format!("there is no {what} called `{}`", plain(name.get_ref())),
                &choices(&wanted, &names),
            )
        })
    }

    fn syntax_error(&self, error: &toml::de::Error) -> FileError {
        let span = error.span().unwrap_or(0..0);
        let start = self.text.floor_char_boundary(span.start);
        let line_start = self.text[..start].rfind('\n').map_or(0, |index| index + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let help = if line.contains(['“', '”', '„']) {
            "use straight quotes: \""
        } else if line.contains('\\') {
            "write paths with / or in single quotes"
        } else {
            "lines look like `key = \"value\"`; a quantity goes in quotes with its unit, and a comment starts with #"
        };
        self.error(span, error.message(), help)
    }

    fn lower_keys(&self, value: &mut DeValue<'_>) -> Result<(), FileError> {
        match value {
            DeValue::Table(table) => {
                for (key, mut inner) in std::mem::take(table) {
                    self.lower_keys(inner.get_mut())?;
                    let lowered = Spanned::new(key.span(), key.get_ref().to_lowercase().into());
                    if table.insert(lowered, inner).is_some() {
                        return Err(self.error(
                            key.span(),
                            "this key is given twice",
                            "spell it one way throughout",
                        ));
                    }
                }
                Ok(())
            }
            DeValue::Array(items) => {
                items.iter_mut().try_for_each(|item| self.lower_keys(item.get_mut()))
            }
            _ => Ok(()),
        }
    }
}

fn choices(word: &str, names: &[&str]) -> String {
    match closest(word, names.iter().copied()) {
        Some(name) => format!("did you mean `{}`?", plain(name)),
        None if names.is_empty() => "there are none".to_owned(),
        None => format!(
            "choose from {}",
            names.iter().map(|name| plain(name)).collect::<Vec<_>>().join(", ")
        ),
    }
}

/// A part of a parsed file.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    document: &'a Document,
    value: Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    /// Where it stands in the file.
    pub fn span(&self) -> Range<usize> {
        self.value.span()
    }

    /// Takes a key out of a table, so that the rest can be read as another type.
    pub fn take(&mut self, key: &str) -> Option<Self> {
        let DeValue::Table(table) = self.value.get_mut() else { return None };
        Some(Self { document: self.document, value: table.remove(key)? })
    }

    /// The tables of an array such as `[[step]]`.
    pub fn tables(self, key: &str) -> Result<Vec<Self>, FileError> {
        let (document, span) = (self.document, self.span());
        match self.value.into_inner() {
            DeValue::Array(items) if items.iter().all(|item| item.get_ref().is_table()) => {
                Ok(items.into_iter().map(|value| Self { document, value }).collect())
            }
            _ => Err(document.error(
                span,
                &format!("`{key}` must be a list of tables"),
                &format!("start each with [[{key}]]"),
            )),
        }
    }

    /// A key of a table.
    pub fn get(&self, key: &str) -> Option<Self> {
        Some(Self { document: self.document, value: self.value.get_ref().get(key)?.clone() })
    }

    /// Refuses any quantity within it that belongs to the other kind of axis.
    pub fn check_motion(&self, motion: Motion) -> Result<(), FileError> {
        let check = |value: &Spanned<DeValue<'a>>| {
            Self { document: self.document, value: value.clone() }.check_motion(motion)
        };
        match self.value.get_ref() {
            DeValue::Table(table) => table.values().try_for_each(check),
            DeValue::Array(items) => items.iter().try_for_each(check),
            DeValue::String(text) => {
                match text.parse().ok().and_then(|quantity| motion.misfit(&quantity)) {
                    Some(unit) => {
                        let moves = if motion == Motion::Turns { "turns" } else { "slides" };
                        let help = format!("write it in {unit} or a unit of that kind");
                        Err(self.document.error(
                            self.span(),
                            &format!("this unit does not fit an axis that {moves}"),
                            &help,
                        ))
                    }
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// Reads it as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.parse_beside(&[])
    }

    /// Reads it as a `T`, suggesting also the keys that were taken out when one is unknown.
    pub fn parse_beside<T: DeserializeOwned>(&self, taken_keys: &[&str]) -> Result<T, FileError> {
        T::deserialize(ValueDeserializer::from(self.value.clone())).map_err(|error| {
            let span = error.span().unwrap_or(self.span());
            let message = error.message();
            // The TOML crate keeps only the words of serde's typed errors, and tests hold those.
            // serde quotes the name at fault first, then the names that it would take.
            let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
            let (name, known) =
                quoted.split_first().map_or(("", &[][..]), |(name, known)| (name, known));
            let (message, help) = if message.starts_with("unknown field") {
                let taken_keys =
                    if self.value.get_ref().get(name).is_some() { taken_keys } else { &[] };
                (
                    format!("unknown key `{}`", plain(name)),
                    choices(name, &[known, taken_keys].concat()),
                )
            } else if message.starts_with("unknown variant") {
                (format!("`{}` is not a choice here", plain(name)), choices(name, known))
            } else if message.starts_with("missing field") {
                (format!("`{name}` is missing"), format!("add `{name} = …` to this table"))
            } else if message.starts_with("wanted exactly 1 element") {
                (
                    "exactly one kind must be given here".to_owned(),
                    "keep the line for the part that is fitted".to_owned(),
                )
            } else {
                (message.replace("expected u32", "expected a whole number"), String::new())
            };
            self.document.error(span, &message, &help)
        })
    }
}
