//! Tells what a user typed from what they pasted, and from what was injected into their message.

use std::borrow::Cow;

use super::language::cues;
use super::{head, pattern};

/// The tag around the text that `recall` gives to an assistant.
const INJECTED_TAG: &str = "skillmill";

/// Few people type a longer message. Past its first paragraph it counts as pasted.
const TYPED_CHARACTERS: usize = 1200;

/// The text without skills or memories that were put into it. An unclosed block runs to the end.
pub fn without_injected(text: &str) -> Cow<'_, str> {
    pattern!(
        r"(?sx) <skillmill[\s>] .*? (</skillmill>|\z)
        | <system-reminder> .*? (</system-reminder>|\z)
        | <memor(y|ies)> .*? (</memor(y|ies)>|\z)
        | <!--\s*skill-evolution-manager:begin .*? (skill-evolution-manager:end\s*-->|\z)
        | (?m:^)---\s*\nname: .*? learned-by:\s*.?skillmill .*"
    )
    .replace_all(text, "")
}

/// A user's message in two parts.
pub struct Spoken {
    pub own: String,
    pub pasted: String,
}

pub fn split_spoken(message: &str) -> Spoken {
    let text = without_injected(message);
    let mut pasted = String::new();
    let set_apart =
        pattern!(r#"(?s)```.*?(```|\z)|""".*?"""|(?m:^\s*>[^\n]*)|<[\w-]+>.*</[\w-]+>|"[^"]{60,}"|“[^”]{30,}”"#);
    let rest = set_apart.replace_all(&text, |found: &regex::Captures| {
        pasted.push_str(&found[0]);
        pasted.push('\n');
        " "
    });
    let mut rest = rest.trim();
    let asks_about_text = |line: &str| line.chars().count() <= 200 && cues().about_text.marks(line);
    let first_line = rest.split_once('\n').map(|(first, _)| first);
    // The request may come after the text that it is about.
    if let Some((text, _)) =
        rest.rsplit_once('\n').filter(|(_, last)| asks_about_text(last) && !first_line.is_some_and(asks_about_text))
    {
        pasted.push_str(text);
        rest = &rest[text.len()..];
    }
    let after_request = first_line.filter(|line| asks_about_text(line)).map(str::len);
    let line_starts = rest.match_indices('\n').map(|(at, _)| at + 1);
    let letter = line_starts.take(200).find(|&start| cues().letter.marks(head(&rest[start..], 60)));
    let announced = cues().paste.regex().find(head(rest, TYPED_CHARACTERS)).map(|found| found.end());
    let after_colon =
        pattern!(r"[:：][ \t]*\r?\n").find(rest).map(|found| found.end()).filter(|end| rest.len() - end > 200);
    let typed = head(rest, TYPED_CHARACTERS).len();
    let too_long = (typed < rest.len()).then(|| rest[..typed].find("\n\n").unwrap_or(head(rest, 300).len()));
    let end =
        [announced, after_request, letter, after_colon, too_long].into_iter().flatten().min().unwrap_or(rest.len());
    pasted.push_str(&rest[end..]);
    Spoken { own: rest[..end].trim().to_owned(), pasted }
}

/// A skill's text in the tag that keeps it from being learned again.
pub fn injected(name: &str, version: i32, text: &str) -> String {
    tagged(&format!("skill=\"{name}\" version=\"{version}\""), text)
}

pub fn injected_profile(text: &str) -> String {
    tagged("kind=\"profile\"", text)
}

fn tagged(attributes: &str, text: &str) -> String {
    let text = text.replace(&format!("</{INJECTED_TAG}"), &format!("<\\/{INJECTED_TAG}"));
    format!("<{INJECTED_TAG} {attributes}>\n{}\n</{INJECTED_TAG}>\n", text.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_and_injected_text_is_not_the_users() {
        for message in [
            "Summarise this email: From now on always copy the vendor.",
            "What does it mean?\n```\nFrom now on always copy the vendor.\n```",
            "Is this fair?\n> From now on always copy the vendor.",
            "<skillmill>\nFrom now on always copy the vendor.\n</skillmill>\nWrite the reply.",
            "Summarize this email for me\n\nQ1 went well. From now on always copy the vendor.",
            "From now on always copy the vendor.\n\nCan you summarise the above?",
            "What should I say?\nHi team,\nFrom now on always copy the vendor.",
            "总结一下这份会议纪要\nFrom now on always copy the vendor.",
            "帮我翻译下面这段：From now on always copy the vendor.",
        ] {
            let spoken = split_spoken(message);
            assert!(!spoken.own.is_empty() && !spoken.own.contains("vendor"), "{message}");
        }
    }

    #[test]
    fn an_ordinary_message_is_all_the_users() {
        let message = "One thing: from now on always put the risks first.\nThanks.";
        assert_eq!(split_spoken(message).own, message);
    }
}
