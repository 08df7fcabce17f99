//! Makes one table out of another, as `for_each` does. Every value keeps its place in the file.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Node;

impl<'a> Node<'a> {
    /// The keys of a table with their values, in the file's order.
    pub fn entries(&self) -> Vec<(String, Self)> {
        let entries = self.value.get_ref().as_table().into_iter().flatten();
        entries.map(|(key, value)| (key.get_ref().to_string(), self.with(value.clone()))).collect()
    }

    /// The items, if it is a list.
    pub fn items(&self) -> Option<Vec<Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(|item| self.with(item.clone())).collect())
    }

    /// Whether it is a table.
    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    /// A value, or a list of values, as it would stand in a sentence.
    pub fn as_text(&self) -> Option<String> {
        match self.value.get_ref() {
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Table(_) => None,
            DeValue::Array(_) => {
                let items: Option<Vec<_>> = self.items()?.iter().map(Self::as_text).collect();
                Some(items?.join(", "))
            }
            _ => self.document.text().get(self.span()).map(str::to_owned),
        }
    }

    /// A text that stands where this does.
    #[must_use]
    pub fn text_here(&self, text: &str) -> Self {
        self.with(Spanned::new(self.span(), DeValue::String(text.to_owned().into())))
    }

    /// Sets a key of a table. Where it holds a table already, the new one's keys are added to that.
    pub fn merge(&mut self, key: &str, new: Self) {
        if let DeValue::Table(table) = self.value.get_mut() {
            merge(table, Spanned::new(new.span(), key.to_owned().into()), new.value);
        }
    }

    /// Replaces `old` in every text within it, and returns whether there was any.
    pub fn replace(&mut self, old: &str, new: &str) -> bool {
        replace(self.value.get_mut(), old, new)
    }

    fn with(&self, value: Spanned<DeValue<'a>>) -> Self {
        Self { document: self.document, value }
    }
}

fn merge<'a>(
    table: &mut DeTable<'a>,
    key: Spanned<toml::de::DeString<'a>>,
    new: Spanned<DeValue<'a>>,
) {
    match (table.get_mut(key.get_ref().as_ref()).map(Spanned::get_mut), new.get_ref()) {
        (Some(DeValue::Table(old)), DeValue::Table(new)) => {
            new.iter().for_each(|(key, value)| merge(old, key.clone(), value.clone()));
        }
        _ => drop(table.insert(key, new)),
    }
}

fn replace(value: &mut DeValue<'_>, old: &str, new: &str) -> bool {
    let within =
        |found, inner: &mut Spanned<DeValue<'_>>| replace(inner.get_mut(), old, new) | found;
    match value {
        DeValue::String(text) if text.contains(old) => {
            *text = text.replace(old, new).into();
            true
        }
        DeValue::Table(table) => table.iter_mut().map(|(_, inner)| inner).fold(false, within),
        DeValue::Array(items) => items.iter_mut().fold(false, within),
        _ => false,
    }
}
