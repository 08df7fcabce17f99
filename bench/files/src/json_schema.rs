//! JSON Schemas, made from the very types that read the files.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::FORMAT;

/// The JSON Schema of a file. `keys` describes its table, apart from `format`.
pub fn json_schema(title: &str, keys: impl FnOnce(&mut SchemaGenerator) -> Schema) -> String {
    // Editors of TOML know draft 7 best.
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = keys(&mut settings.into_generator()).to_value();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = title.into();
    schema["properties"]["format"] =
        json!({ "const": FORMAT, "description": "The format version" });
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    schema["required"] = [vec!["format".into()], required].concat().into();
    fit_to_toml(&mut schema);
    format!("{schema:#}")
}

/// TOML has no null, and no use for the widths of numbers.
fn fit_to_toml(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            items.retain(|item| !(item.is_null() || item == "null" || item["type"] == "null"));
            items.iter_mut().for_each(fit_to_toml);
        }
        Value::Object(keys) => {
            keys.retain(|key, value| !(value.is_null() || (key == "format" && value.is_string())));
            keys.values_mut().for_each(fit_to_toml);
            if let Some(Value::Array(kinds)) = keys.get("type").cloned()
                && let [kind] = &kinds[..]
            {
                keys.insert("type".to_owned(), kind.clone());
            }
            if let Some(Value::Array(choices)) = keys.get("anyOf").cloned()
                && let [Value::Object(only)] = &choices[..]
            {
                keys.remove("anyOf");
                keys.extend(only.clone());
            }
        }
        _ => {}
    }
}
