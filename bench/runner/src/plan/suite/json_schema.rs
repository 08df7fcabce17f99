//! The suite file's JSON Schema.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::{Head, Suite};
use crate::plan::flow::Stage;
use crate::plan::limits::Bounds;
use crate::plan::registry::{Entry, Procedures};

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes")]
struct EveryStep {
    /// It also names the step's traces.
    name: String,
    /// By the name of the measurement.
    limits: Option<BTreeMap<String, Bounds>>,
    /// Each product variant's limits, which replace the general ones.
    variant: Option<BTreeMap<String, BTreeMap<String, Bounds>>>,
    stage: Option<Stage>,
    /// The earlier steps that must have passed.
    needs: Option<Vec<String>>,
    /// How often it is tried again if it does not pass.
    retries: Option<u32>,
    /// Makes a step of each value, as in `for_each.axis = ["joint1", "joint2"]`, or of each table in a list.
    for_each: Option<Value>,
}

fn keys(procedures: &Procedures, generator: &mut SchemaGenerator) -> Schema {
    let shared = EveryStep::json_schema(generator).to_value();
    let step = |Entry { name, settings, .. }: &Entry| {
        let mut step = settings(generator).to_value();
        for (key, schema) in shared["properties"].as_object().into_iter().flatten() {
            step["properties"][key] = schema.clone();
        }
        step["properties"]["procedure"] = json!({ "const": name });
        let required = step["required"].as_array().cloned().unwrap_or_default();
        step["required"] = json!(["procedure"]);
        // `for_each` may give the name, and any of the settings.
        let required = [vec!["name".into()], required].concat();
        step["anyOf"] = json!([{ "required": required }, { "required": ["for_each"] }]);
        step["title"] = (*name).into();
        step
    };
    let steps: Vec<Value> = procedures.entries().iter().map(step).collect();
    let mut file = Head::json_schema(generator);
    if let Some(properties) = file.get_mut("properties") {
        properties["step"] = json!({ "type": "array", "minItems": 1, "items": { "oneOf": steps } });
    }
    file.insert("required".to_owned(), json!(["step"]));
    file
}

impl Suite {
    /// The JSON Schema of a suite file, for editors.
    pub fn json_schema() -> String {
        Self::json_schema_with(&Procedures::built_in())
    }

    /// The same with the settings of your own procedures.
    pub fn json_schema_with(procedures: &Procedures) -> String {
        twinbench_files::json_schema("Twinbench suite file", |generator| {
            keys(procedures, generator)
        })
    }
}
