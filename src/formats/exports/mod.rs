//! The formats in which one JSON object is one whole conversation.

mod atif;
mod chatgpt;
mod claude_ai;
mod open_webui;
pub mod openai;
mod sharegpt;

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::agents::opencode;
use super::json::Record;
use crate::domain::conversation::Conversation;

/// The plain format is last, since some of the others also have `messages`.
const EXPORTS: [Export; 7] = [
    chatgpt::EXPORT,
    claude_ai::EXPORT,
    open_webui::EXPORT,
    opencode::EXPORT,
    atif::EXPORT,
    sharegpt::EXPORT,
    openai::EXPORT,
];

pub struct Export {
    /// The keys by which even a broken object is known.
    pub keys: &'static [&'static str],
    pub recognises: fn(&Value) -> bool,
    pub read: fn(Value, &Path) -> Result<Conversation, String>,
}

pub fn recognise(object: &Value) -> Option<&'static Export> {
    EXPORTS.iter().find(|export| (export.recognises)(object))
}

pub fn recognise_broken(record: &Record) -> Option<&'static Export> {
    EXPORTS.iter().find(|export| export.keys.iter().all(|key| record.mentions(key)))
}

/// The nodes from the root to `leaf`, and the others. Without a leaf, the branch ends at the newest node with no child.
fn branch<'a>(
    nodes: impl IntoIterator<Item = (&'a str, &'a Value)>,
    parent_key: &str,
    leaf: &'a Value,
    time: impl Fn(&Value) -> Option<chrono::DateTime<chrono::Utc>>,
) -> (Vec<&'a Value>, Vec<&'a Value>) {
    let nodes: Vec<_> = nodes.into_iter().collect();
    let parents: std::collections::HashSet<_> =
        nodes.iter().filter_map(|(_, node)| node[parent_key].as_str()).collect();
    let newest = nodes.iter().filter(|(id, _)| !parents.contains(id)).max_by_key(|(_, node)| time(node));
    let mut unvisited: HashMap<_, _> = nodes.iter().copied().collect();
    let mut next = leaf.as_str().filter(|leaf| unvisited.contains_key(leaf)).or(newest.map(|(id, _)| *id));
    let mut branch = Vec::new();
    // Each node is taken once, so a cycle ends the walk.
    while let Some(node) = next.and_then(|id| unvisited.remove(id)) {
        branch.push(node);
        next = node[parent_key].as_str();
    }
    branch.reverse();
    (branch, nodes.iter().filter_map(|(id, _)| unvisited.remove(id)).collect())
}
