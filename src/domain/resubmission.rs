//! How a conversation relates to what is already stored.

use std::collections::HashSet;

use uuid::Uuid;

use super::conversation::{Conversation, Message, Role};
use super::ids::fingerprint;
use super::origin::is_spoken;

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

/// The first position at which `submitted` says something that `stored` does not, if there is one.
pub fn first_news(stored: &[Uuid], submitted: &[Uuid]) -> Option<usize> {
    (0..submitted.len()).find(|&position| stored.get(position) != Some(&submitted[position]))
}

/// Whether `submitted` parts from `stored`, and its source holds every stored turn from there on as one that was left.
pub fn is_rewound(stored: &[Message], submitted: &Conversation) -> bool {
    let abandoned: HashSet<&str> = submitted.origin.abandoned_texts().into_iter().collect();
    let (kept, sent) = (turns(stored), turns(&submitted.messages));
    let Some(fork) = kept.iter().zip(&sent).position(|(kept, sent)| kept != sent) else { return false };
    let goes_on: HashSet<&str> = sent[fork..].iter().map(|message| message.text.as_str()).collect();
    let is_left = |message: &Message| is_spoken(message) && abandoned.contains(message.text.as_str());
    let is_known = |turn: &Message| is_left(turn) || goes_on.contains(turn.text.as_str());
    let rest = || kept[fork..].iter().copied();
    rest().any(is_left) && rest().filter(|message| message.is_user_turn()).all(is_known)
}

/// The id for a conversation whose own is taken, as when two files both number theirs from one.
pub fn id_of_its_own(conversation: &Conversation) -> String {
    format!("{}~{:08x}", conversation.id, opening(&conversation.messages).unwrap_or_default().as_fields().0)
}

/// A hash of the user's first turn.
pub fn opening(messages: &[Message]) -> Option<Uuid> {
    messages.iter().find(|message| message.is_user_turn()).map(|turn| fingerprint(turn.text.as_bytes()))
}

/// Whether `submitted` has only its id in common with `stored`: it opens in other words, and a good part of it is new.
pub fn is_another(stored: &[Message], submitted: &Conversation) -> bool {
    let known: HashSet<&str> = stored.iter().map(|message| message.text.as_str()).collect();
    let said = submitted.messages.iter().filter(|message| is_spoken(message)).map(|message| message.text.as_str());
    let (repeated, all) = said.fold((0, 0), |(repeated, all), text| {
        (repeated + if known.contains(text) { text.len() } else { 0 }, all + text.len())
    });
    opening(stored).zip(opening(&submitted.messages)).is_some_and(|(kept, sent)| kept != sent)
        && repeated * 4 < all * 3
        && overlap(stored, &submitted.messages).is_none()
        && !is_rewound(stored, submitted)
}

/// The conversation after a file has given it again. A text that is no shorter is the whole conversation.
pub fn combine(stored: Vec<Message>, submitted: Vec<Message>) -> Vec<Message> {
    let is_whole = submitted.len() >= stored.len() && overlap(&stored, &submitted).is_none();
    if is_whole { submitted } else { continue_with(stored, submitted) }
}

/// Works out whether `submitted` is the whole conversation or further turns. In doubt it appends, which loses nothing.
pub fn continue_with(mut stored: Vec<Message>, mut submitted: Vec<Message>) -> Vec<Message> {
    let (kept, sent) = (turns(&stored), turns(&submitted));
    let alike = kept.iter().zip(&sent).take_while(|(kept, sent)| kept == sent).count();
    if alike == sent.len() && !stored.is_empty() {
        return stored;
    }
    // One equal opening is no proof, since "continue" or "hi" can open a further exchange too.
    if alike == kept.len() || alike > 1 && sent.len() >= kept.len() {
        return submitted;
    }
    // A shorter text that parts from the stored one is a branch taken later, and so comes after it.
    let repeated = if alike > 1 { alike } else { 0 };
    let mut passed = 0;
    submitted.retain(|message| {
        passed += usize::from(message.role != Role::System);
        passed > repeated
    });
    let known = overlap(&stored, &submitted).map_or(0, |start| stored.len() - start);
    stored.extend(submitted.into_iter().skip(known));
    stored
}

/// Puts `submitted` at a position that the caller named. If it changes what was there, what followed is superseded.
pub fn place_at(mut stored: Vec<Message>, submitted: Vec<Message>, offset: usize) -> Vec<Message> {
    if turns(&stored[offset..]).starts_with(&turns(&submitted)) && stored.len() > offset {
        return stored;
    }
    stored.truncate(offset);
    stored.extend(submitted);
    stored
}

/// System prompts come and go between submissions, so they are not compared.
fn turns(messages: &[Message]) -> Vec<&Message> {
    messages.iter().filter(|message| message.role != Role::System).collect()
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
    fn further_turns_never_overwrite_stored_ones() {
        assert_eq!(continue_with(said("aDbD"), said("cDeD")), said("aDbDcDeD"));
        assert_eq!(continue_with(said("ca"), said("cb")), said("cacb"));
        assert_eq!(continue_with(said("ca"), said("cbd")), said("cacbd"));
        assert_eq!(continue_with(said("cacbd"), said("cbde")), said("cacbde"));
        assert_eq!(continue_with(said("abcd"), said("abxy")), said("abxy"));
    }

    #[test]
    fn a_system_prompt_that_goes_away_doubles_nothing() {
        let prompted = [vec![Message::new(Role::System, "skill")], said("ab")].concat();
        assert_eq!(continue_with(prompted.clone(), said("abcd")), said("abcd"));
        assert_eq!(place_at(prompted.clone(), said("ab"), 0), prompted);
    }

    #[test]
    fn an_offset_replaces_only_what_it_changes() {
        assert_eq!(place_at(said("abcdef"), said("cd"), 2), said("abcdef"));
        assert_eq!(place_at(said("abcdef"), said("xy"), 2), said("abxy"));
    }

    #[test]
    fn only_a_source_that_holds_the_stored_branch_has_rewound_it() {
        let rewound = |stored, active, left| {
            let origin = crate::domain::origin::Origin::abandoning(said(left));
            let (id, messages) = (String::new(), said(active));
            is_rewound(&said(stored), &Conversation { id, project: None, started_at: None, messages, origin })
        };
        assert!(rewound("abc", "ax", "bc") && rewound("abcx", "ax", "bc"));
        assert!(!rewound("abc", "ax", "") && !rewound("abc", "ax", "b") && !rewound("ayz", "ax", "bc"));
        assert!(!rewound("axb", "ax", "b"));
    }

    #[test]
    fn a_shorter_resubmission_drops_no_turn() {
        assert_eq!(combine(said("abcde"), said("abx")), said("abcdex"));
        assert_eq!(combine(said("abcde"), said("xy")), said("abcdexy"));
        assert_eq!(combine(said("abcde"), said("e")), said("abcde"));
        assert_eq!(combine(said("abcde"), said("cd")), said("abcde"));
        assert_eq!(combine(said("abcde"), said("defg")), said("abcdefg"));
    }
}
