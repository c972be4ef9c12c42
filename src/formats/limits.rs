//! How large one conversation may be. A file may hold any number of them.

use crate::domain::conversation::{Conversation, Message};

pub const MAX_CONVERSATION_BYTES: usize = 128 << 20;
pub const MAX_NESTING: usize = 100;
/// A parsed value costs far more memory than its text, so bytes alone do not bound it.
pub const MAX_JSON_VALUES: usize = 4_000_000;
pub const MAX_MESSAGES: usize = 200_000;
pub const MAX_ID_CHARS: usize = 256;
/// How many times its own size a zip may unpack to. Conversations pack to about a tenth.
pub const MAX_ARCHIVE_GROWTH: u64 = 200;
/// A small zip may unpack to this much, however well it packs.
pub const MIN_ARCHIVE_ALLOWANCE: u64 = 16 << 20;

pub fn bytes_in(message: &Message) -> usize {
    message.text.len() + message.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
}

pub fn too_many_bytes() -> String {
    format!("the conversation is larger than the limit of {} MB; split it", MAX_CONVERSATION_BYTES >> 20)
}

pub fn exceeded_by(conversation: &Conversation) -> Option<String> {
    if conversation.id.chars().count() > MAX_ID_CHARS {
        Some(format!("the id is longer than the limit of {MAX_ID_CHARS} characters"))
    } else if conversation.messages.len() > MAX_MESSAGES {
        Some(format!("the conversation has more than the limit of {MAX_MESSAGES} messages; split it"))
    } else {
        None
    }
}
