//! Small conversations to learn from.

use serde_json::{Value, json};

/// Builds a conversation from lines that start with `user:`, `assistant:`, `run:` or `tool:`.
pub fn talk(id: &str, lines: &[impl AsRef<str>]) -> Value {
    let message = |line: &str| match line.split_once(": ").unwrap() {
        ("run", command) => {
            let function = json!({"name": "bash", "arguments": json!({"command": command}).to_string()});
            json!({"role": "assistant", "content": null, "tool_calls": [{"id": "call", "function": function}]})
        }
        (role, content) => json!({"role": role, "content": content}),
    };
    json!({"id": id, "messages": lines.iter().map(|line| message(line.as_ref())).collect::<Vec<_>>()})
}

/// A deployment that goes well, with `more` before the user's thanks. Each number gives another conversation.
pub fn deploy(number: usize, more: &[&str]) -> Value {
    let requests = [
        "Please deploy the website to staging",
        "Can you deploy the latest website build to staging",
        "I need the website deployed on staging",
    ];
    let opening = [
        format!("user: {} for round {number}.", requests[number % 3]),
        "run: make build".into(),
        "tool: built".into(),
        "run: make upload".into(),
        "tool: uploaded".into(),
        "assistant: The website is deployed to staging.".into(),
    ];
    let lines = opening.into_iter().chain(more.iter().chain(&["user: Great, thanks."]).map(|line| line.to_string()));
    talk(&format!("deploy-{number}"), &lines.collect::<Vec<_>>())
}

pub fn deploys(numbers: std::ops::Range<usize>, more: &[&str]) -> Vec<Value> {
    numbers.map(|number| deploy(number, more)).collect()
}

/// One more step, at the user's demand.
pub const PURGE: &[&str] = &[
    "user: No, don't leave the old pages cached, purge the cache after the upload.",
    "run: make purge",
    "tool: purged",
    "assistant: The cache is purged.",
];

/// A task that has nothing to do with deploying.
pub const RECIPE: &[&str] = &[
    "user: Unrelated: please give me a recipe for lentil soup with carrots.",
    "assistant: Simmer lentils, carrots and an onion in stock for half an hour.",
];

pub fn appended(conversation: &Value, lines: &[&str]) -> Value {
    let mut longer = conversation.clone();
    longer["messages"].as_array_mut().unwrap().extend(talk("", lines)["messages"].as_array().unwrap().iter().cloned());
    longer
}

pub fn renamed(conversation: &Value, id: &str) -> Value {
    json!({"id": id, "messages": conversation["messages"]})
}
