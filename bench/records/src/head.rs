//! Reads a `result.json` only as far as its steps, which are nearly all of it.

use std::fmt;
use std::io::Read;

use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use twinbench_results::Run;

/// The run as the keys before its steps describe it, if they are sound.
pub fn parse(json: impl Read) -> Option<Run> {
    let mut head = None;
    // The parser objects to an object that is left half read, so its result says nothing.
    let _ = serde_json::Deserializer::from_reader(json).deserialize_map(Head(&mut head));
    head
}

struct Head<'a>(&'a mut Option<Run>);

impl<'de> Visitor<'de> for Head<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a run")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<(), A::Error> {
        let entries = BeforeSteps { entries, has_version: false };
        *self.0 = Some(Run::deserialize(MapAccessDeserializer::new(entries))?);
        Ok(())
    }
}

/// An object's entries, ending at `steps`.
struct BeforeSteps<A> {
    entries: A,
    /// A tool that sorts keys moves `title`, `verdict` and `version` behind the steps. Such a file
    /// is read to its end.
    has_version: bool,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for BeforeSteps<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Some(key) = self.entries.next_key::<String>()? else { return Ok(None) };
        if key == "steps" && self.has_version {
            return Ok(None);
        }
        self.has_version |= key == "version";
        seed.deserialize(StringDeserializer::new(key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.entries.next_value_seed(seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_are_not_read_whatever_the_layout() {
        let run = Run::new("A suite", "2026-01-01T00:00:00Z");
        let pretty = serde_json::to_string_pretty(&run).unwrap();
        for json in [serde_json::to_string(&run).unwrap(), pretty.replace('\n', "\r\n"), pretty] {
            let (head, _) = json.split_once("\"steps\"").unwrap();
            assert_eq!(
                parse(format!("{head}\"steps\": [ cut off").as_bytes()).as_ref(),
                Some(&run)
            );
            assert_eq!(parse(head.as_bytes()), None);
        }
    }

    #[test]
    fn sorted_keys_lose_nothing() {
        let json = r#"{"format": 1, "steps": [], "title": "A suite", "version": "0.1.0"}"#;
        assert_eq!(parse(json.as_bytes()).unwrap().title, "A suite");
    }
}
