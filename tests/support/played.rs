//! A chat model and an embedding model that behave well on the conversations in `talk`.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use skillmill::domain::text::words::terms;

use super::model_service::{Reply, Request};

pub fn is_reading(request: &Request) -> bool {
    request.system().starts_with("You study a conversation")
}

pub fn is_drafting(request: &Request) -> bool {
    request.system().starts_with("You maintain a skill")
}

pub fn is_placing(request: &Request) -> bool {
    request.system().starts_with("You file a task")
}

pub fn analyst(request: &Request) -> Reply {
    Reply::content(answer(request))
}

pub fn answer(request: &Request) -> Value {
    match request.user() {
        text if is_reading(request) => json!({"atoms": [atom(text)]}),
        text if is_drafting(request) => draft(text),
        _ if is_placing(request) => json!({"skill": 1}),
        text if request.system().starts_with("You compare") => {
            let (a, b) = text.split_once("Answer a:").unwrap().1.split_once("Answer b:").unwrap();
            json!({"better": match a.matches("make").count().cmp(&b.matches("make").count()) {
                std::cmp::Ordering::Greater => "a",
                std::cmp::Ordering::Less => "b",
                std::cmp::Ordering::Equal => "tie",
            }})
        }
        text => json!({"answer": text}),
    }
}

pub fn lesson(kind: &str, text: &str, quote: &str) -> Value {
    json!({"kind": kind, "text": text, "quote": quote})
}

/// One atom, with a step for every command, wherever the command came from.
pub fn atom(transcript: &str) -> Value {
    let commands = transcript.split("[call bash ").skip(1).filter_map(|rest| rest.split(']').next());
    let lessons: Vec<Value> = commands.map(|command| lesson("step", &format!("Run `{command}`."), command)).collect();
    let start = transcript.lines().find_map(|line| line.split_once(" user:")?.0.parse::<i64>().ok());
    let is_open = transcript.starts_with("An atom that began");
    json!({
        "start": start.filter(|_| !is_open).unwrap_or(0), "intent": "deploy the website", "summary": "It was deployed.",
        "tags": ["deploy"], "category": "automation", "score": 9, "weight": 5, "lessons": lessons,
    })
}

/// Adds every piece of evidence as a line.
fn draft(material: &str) -> Value {
    let edit = |line: &str| {
        let (number, rest) = line.split_once(". ")?;
        let section = rest.split(' ').next()?.replace("request", "trigger");
        let text = rest.split_once(": ")?.1;
        Some(
            json!({"action": "add", "section": section, "line": 0, "text": text, "evidence": [number.parse::<i64>().ok()?]}),
        )
    };
    let edits: Vec<Value> =
        material.split_once("Evidence:\n").unwrap().1.lines().rev().filter_map(edit).rev().collect();
    json!({"name": "Deploy Website", "title": "Deploy the website", "description": "Deploys the website. Use for staging.", "edits": edits})
}

/// Texts are alike by the words that they share.
pub fn embeddings(request: &Request, dimensions: usize) -> Reply {
    let embed = |text: &str| {
        let mut vector = vec![0.01; dimensions];
        for term in terms(text) {
            let mut hasher = DefaultHasher::new();
            term.hash(&mut hasher);
            vector[hasher.finish() as usize % dimensions] += 1.0;
        }
        vector
    };
    Reply::Embeddings(request.inputs().into_iter().map(embed).collect())
}
