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

/// The conversation after a file has given it again. A text that is no shorter is the whole conversation.
pub fn combine(stored: Vec<Message>, submitted: Vec<Message>) -> Vec<Message> {
    if submitted.len() >= stored.len() && overlap(&stored, &submitted).is_none() {
        submitted
    } else {
        continue_with(stored, submitted, None)
    }
}

/// Puts `submitted` at `offset`, or else where it fits: over the start, over the turns that it repeats, or at the end.
/// No stored turn is dropped unless one comes in its place.
pub fn continue_with(mut stored: Vec<Message>, mut submitted: Vec<Message>, offset: Option<usize>) -> Vec<Message> {
    let turns = || stored.iter().zip(&submitted).filter(|(_, sent)| sent.role != Role::System);
    let is_whole = turns().next().is_none_or(|(kept, sent)| kept == sent)
        && (turns().count() > 0 || stored.len() <= prompt_length(&stored))
        || turns().filter(|(kept, sent)| kept == sent).count() * 2 >= turns().count().max(3);
    let start = offset.or(is_whole.then_some(0)).unwrap_or_else(|| {
        let start = overlap(&stored, &submitted).unwrap_or(stored.len());
        submitted.drain(..prompt_length(&submitted));
        start
    });
    let tail = stored.split_off((start + submitted.len()).min(stored.len()));
    stored.truncate(start);
    stored.into_iter().chain(submitted).chain(tail).collect()
}

fn prompt_length(messages: &[Message]) -> usize {
    messages.iter().take_while(|message| message.role == Role::System).count()
}

/// Where a window of the latest turns repeats stored ones. Before the very end, it takes two messages to rule out chance.
fn overlap(stored: &[Message], submitted: &[Message]) -> Option<usize> {
    let turns = &submitted[prompt_length(submitted)..];
    let repeats = |&start: &usize| {
        (turns.len() > 1 || start + 1 == stored.len())
            && stored[start..].iter().zip(turns).all(|(kept, sent)| kept == sent)
    };
    (prompt_length(stored) + 1..stored.len()).find(repeats)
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
        assert_eq!(combine(said("abcde"), said("xy")), said("abcdexy"));
        assert_eq!(combine(said("abcde"), said("xbcd")), said("xbcde"));
        assert_eq!(combine(said("abcde"), said("e")), said("abcde"));
        assert_eq!(combine(said("abcde"), said("cd")), said("abcde"));
        assert_eq!(combine(said("abcde"), said("defg")), said("abcdefg"));
    }
}
