//! Derives a reply's JSON Schema from its type, in the small subset that strict modes accept.

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

const KEYWORDS: &[&str] =
    &["type", "description", "properties", "additionalProperties", "items", "enum", "anyOf", "$ref", "$defs"];

/// The schema of `T` as it is sent. Doc comments on fields and variants are part of it, and cost tokens.
pub fn schema_text<T: JsonSchema>() -> String {
    strict::<T>().to_string()
}

pub fn strict<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    tighten(&mut schema);
    schema.to_value()
}

fn tighten(schema: &mut Schema) {
    transform_subschemas(&mut tighten, schema);
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(value) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([value]));
    }
    if let Some(Value::Array(choices)) = schema.shift_remove("oneOf") {
        add_choices(schema, choices);
    }
    schema.retain(|keyword, _| KEYWORDS.contains(&keyword.as_str()));
    if let Some(Value::Object(properties)) = schema.get("properties") {
        let names: Vec<Value> = properties.keys().map(|name| json!(name)).collect();
        // A struct's own doc comment is written for programmers.
        schema.shift_remove("description");
        schema.insert("required".into(), names.into());
        schema.insert("additionalProperties".into(), false.into());
    }
}

/// An enum with documented variants arrives as a schema for each, where one list of names says the same.
fn add_choices(schema: &mut Map<String, Value>, choices: Vec<Value>) {
    let names: Option<Vec<Vec<Value>>> = choices.iter().map(|choice| choice["enum"].as_array().cloned()).collect();
    let Some(names) = names else {
        schema.insert("anyOf".into(), choices.into());
        return;
    };
    let own = schema.get("description").and_then(Value::as_str).map(str::to_owned);
    let meaning =
        |choice: &Value| Some(format!("{}: {}", choice["enum"][0].as_str()?, choice["description"].as_str()?));
    let description: Vec<String> = own.into_iter().chain(choices.iter().filter_map(meaning)).collect();
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), names.concat().into());
    if !description.is_empty() {
        schema.insert("description".into(), description.join(" ").into());
    }
}
