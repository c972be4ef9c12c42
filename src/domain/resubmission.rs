//! How a conversation relates to what is already stored.

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::conversation::{Message, Role};

/// One hash for each message, covering it and all before it. Equal hashes mean an equal prefix.
pub fn chain(messages: &[Message]) -> Vec<Uuid> {
    let mut previous = Uuid::nil();
    let link = |message: &Message| {
        // System prompts often carry the time of day, and would make every resubmission look changed.
        let said = (message.role != Role::System).then_some(message);
        previous = fingerprint(&serde_json::to_vec(&(previous, said)).expect("messages serialise"));
        previous
    };
    messages.iter().map(link).collect()
}

pub fn fingerprint(bytes: &[u8]) -> Uuid {
    Uuid::from_slice(&Sha256::digest(bytes)[..16]).expect("16 bytes make a UUID")
}

/// The first position at which `submitted` says something that `stored` does not, if there is one.
pub fn first_news(stored: &[Uuid], submitted: &[Uuid]) -> Option<usize> {
    (0..submitted.len()).find(|&position| stored.get(position) != Some(&submitted[position]))
}

/// What to keep when a resubmission is no longer than the stored conversation. No turn is dropped.
pub fn combine(mut stored: Vec<Message>, submitted: Vec<Message>) -> Vec<Message> {
    let prompt = submitted.iter().take_while(|message| message.role == Role::System).count();
    let turns = &submitted[prompt..];
    // A client that sends only its latest turns repeats a stretch from further on. Two equal messages rule out chance.
    let window = (prompt + 1..stored.len().saturating_sub(1))
        .find(|&start| turns.len() > 1 && stored[start..].iter().zip(turns).all(|(kept, sent)| kept == sent));
    if let Some(start) = window {
        stored.extend(turns.iter().skip(stored.len() - start).cloned());
        return stored;
    }
    let tail = stored.split_off(submitted.len().min(stored.len()));
    [submitted, tail].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(texts: &str) -> Vec<Message> {
        texts.chars().map(|text| Message::new(Role::User, text)).collect()
    }

    #[test]
    fn news_start_at_the_first_difference() {
        let news = |stored, submitted| first_news(&chain(&said(stored)), &chain(&said(submitted)));
        assert_eq!(news("abc", "abc"), None);
        assert_eq!(news("abc", "ab"), None);
        assert_eq!(news("abc", "abcd"), Some(3));
        assert_eq!(news("abc", "axc"), Some(1));
    }

    #[test]
    fn a_changed_system_prompt_is_no_news() {
        let under = |prompt| chain(&[Message::new(Role::System, prompt), Message::new(Role::User, "hello")]);
        assert_eq!(under("It is Monday."), under("It is Tuesday."));
    }

    #[test]
    fn a_shorter_resubmission_drops_no_turn() {
        assert_eq!(combine(said("abcde"), said("ax")), said("axcde"));
        assert_eq!(combine(said("abcde"), said("cd")), said("abcde"));
        assert_eq!(combine(said("abcde"), said("defg")), said("abcdefg"));
    }
}
