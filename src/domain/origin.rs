//! What a source tells about a conversation beyond its text. It guides ingest, and is never stored.

use sha2::{Digest, Sha256};

use super::conversation::{Message, Role};

/// Opens the name of each folder in which the gate has an agent answer a case.
pub const RUNNER_FOLDER: &str = "skillmill-eval-case-";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin {
    pub place: Option<Place>,
    /// What was said on branches that the source holds and the user left.
    pub abandoned: Vec<Message>,
}

/// The folder that an agent was started in, as far as its log gives that away.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Directory(String),
    /// Its path with dashes for all but letters and digits.
    Slug(String),
    /// The SHA-256 of its path, in hex.
    Hash(String),
}

impl Origin {
    pub fn at(directory: Option<&str>) -> Self {
        Self { place: directory.map(|directory| Place::Directory(directory.trim().into())), abandoned: Vec::new() }
    }

    /// Only the words of the two parties are kept, which is enough to know a branch again.
    pub fn abandoning(messages: impl IntoIterator<Item = Message>) -> Self {
        let spoken = messages.into_iter().filter(is_spoken);
        Self { place: None, abandoned: spoken.map(|message| Message::new(message.role, message.text)).collect() }
    }

    pub fn abandoned_texts(&self) -> Vec<&str> {
        self.abandoned.iter().map(|message| message.text.as_str()).collect()
    }

    /// Whether the prompts were the cases of an eval suite.
    pub fn is_eval_run(&self) -> bool {
        matches!(&self.place, Some(Place::Directory(name) | Place::Slug(name)) if name.contains(RUNNER_FOLDER))
    }
}

pub fn is_spoken(message: &Message) -> bool {
    matches!(message.role, Role::User | Role::Assistant) && !message.text.trim().is_empty()
}

impl Place {
    pub fn is(&self, folder: &str) -> bool {
        match self {
            Self::Directory(directory) => directory == folder,
            Self::Slug(slug) => words(slug) == words(folder),
            Self::Hash(hash) => *hash == hex::encode(Sha256::digest(folder)),
        }
    }

    /// Whether it is `folder` or lies below it. `folder` is a path or a name. A hash shows only the very path.
    pub fn is_within(&self, folder: &str) -> bool {
        let holds = |whole: Vec<String>, part: Vec<String>| {
            !part.is_empty() && whole.windows(part.len()).any(|window| window == part)
        };
        match self {
            Self::Directory(directory) => holds(folders(directory), folders(folder)),
            Self::Slug(slug) => holds(words(slug), words(folder)),
            Self::Hash(_) => self.is(folder.trim_end_matches(['/', '\\'])),
        }
    }
}

fn folders(path: &str) -> Vec<String> {
    path.split(['/', '\\']).filter(|name| !matches!(*name, "" | "." | ".." | "~")).map(str::to_lowercase).collect()
}

fn words(path: &str) -> Vec<String> {
    let words = path.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
