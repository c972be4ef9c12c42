//! Writes the plain format, which reads back as the same conversation.

use serde_json::{Value, json};

use crate::domain::conversation::Message;

pub fn to_openai(message: &Message) -> Value {
    let calls: Vec<Value> = message.calls.iter().map(|call| json!({"type": "function", "function": call})).collect();
    let calls = Some(calls).filter(|calls| !calls.is_empty());
    let mut object = json!({"role": message.role, "content": message.text, "tool_calls": calls, "name": message.tool, "rating": message.rating});
    object.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
    object
}
