//! Gives an id to a conversation whose source has none.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::domain::conversation::{Conversation, Role};

/// Counts the conversations that opened alike, so that each gets an id of its own.
#[derive(Default)]
pub struct DerivedIds(HashMap<String, u64>);

impl DerivedIds {
    /// The id rests on the text up to the first reply, so it holds as the conversation and its file grow.
    pub fn next(&mut self, path: &Path, conversation: &Conversation) -> String {
        let mut user_spoke = false;
        let opening = conversation.messages.iter().take_while_inclusive(|message| {
            user_spoke |= message.is_user_turn();
            !(user_spoke && message.role == Role::Assistant)
        });
        let file = path.file_stem().unwrap_or_default().to_string_lossy();
        let project = conversation.project.as_deref().unwrap_or_default();
        let time = conversation.started_at.map(|time| time.timestamp().to_string()).unwrap_or_default();

        let mut hash = Sha256::new();
        for part in [&*file, project, &time].into_iter().chain(opening.map(|message| message.text.as_str())) {
            hash.update(part);
            hash.update([0]);
        }
        let id = hex::encode(&hash.finalize()[..10]);
        let count = self.0.entry(id.clone()).or_default();
        *count += 1;
        if *count == 1 { id } else { format!("{id}-{count}") }
    }
}
