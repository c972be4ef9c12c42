//! Replaces names, account numbers, dates and personal paths with placeholders such as `<name>`.

use std::collections::HashSet;

use regex::Captures;

use super::fields::Fields;
use super::language::{LANGUAGE, cues};
use super::words::{SEGMENTER, terms};
use super::{head, is_han, pattern, sentences};
use crate::domain::conversation::{Message, Role};

const SURNAMES: &str = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范廖贾夏韦邹孟熊秦邱尹薛闫雷侯";

/// The names in one stretch of conversation.
#[derive(Default)]
pub struct OneOffs {
    /// People who were introduced, in lower case: these are hidden however they are written.
    people: HashSet<String>,
    /// Words with a capital in mid-sentence, which are names at the start of a sentence too.
    proper: HashSet<String>,
    /// Words that were also written in lower case, so that their capital means nothing.
    ordinary: HashSet<String>,
    /// Runs of capitals that a tool took or gave as a whole value, such as a booking code without a digit.
    codes: HashSet<String>,
    fields: Fields,
}

impl OneOffs {
    pub fn of(messages: &[Message]) -> Self {
        let outputs = messages.iter().filter(|message| message.role == Role::Tool).map(|message| &message.text);
        let arguments = messages.iter().flat_map(|message| &message.calls).map(|call| &call.arguments);
        let data = outputs.chain(arguments.clone()).map(|data| head(data, 4000));
        let codes = data.clone().flat_map(|data| pattern!(r#""([A-Z]{6,10})""#).captures_iter(data));
        let codes = codes.map(|code| code[1].to_owned()).collect();
        let spoken = messages.iter().filter(|message| matches!(message.role, Role::User | Role::Assistant));
        let said = spoken.clone().map(|message| &message.text).chain(arguments).map(|text| head(text, 4000));
        let mut known = Self { codes, fields: Fields::of(data, said), ..Self::default() };
        let mut asked_for_name = false;
        for message in spoken {
            let text = head(&message.text, 4000);
            let introduced = pattern!(
                r"(?i:my name is|my name's|name:|\b(?:mr|mrs|ms|dr)\.?) (\p{Latin}+(?: \p{Lu}\p{Ll}+)?)|\bb?cc (\p{Latin}+(?: \p{Latin}+)?)|(?:我叫|我姓)(\p{Han}{1,3})"
            );
            let names = introduced.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
            let answer =
                (asked_for_name && message.role == Role::User && text.split_whitespace().count() <= 3).then_some(text);
            for name in names.map(|name| name.as_str()).chain(answer) {
                let parts = name.split(|character: char| !character.is_alphabetic()).map(str::to_lowercase);
                known.people.extend(parts.filter(|part| part.len() > 1 && !LANGUAGE.stop_words.has(part)));
            }
            asked_for_name =
                message.role == Role::Assistant && pattern!(r"(?i)your (\w+ )?name|姓名|贵姓").is_match(text);
            let commands = message.calls.iter().filter(|call| call.arguments.contains("\"command\""));
            for sentence in sentences(text).chain(commands.map(|call| head(&call.arguments, 500))) {
                for (index, word) in sentence.split_whitespace().enumerate() {
                    let word = word.trim_matches(|character: char| !character.is_alphanumeric());
                    if word.chars().all(char::is_lowercase) {
                        known.ordinary.insert(word.to_owned());
                    } else if index > 0 {
                        known.proper.insert(word.trim_end_matches("'s").to_owned());
                    }
                }
            }
        }
        known
    }

    /// For something that the user laid down. Small numbers stay, because they are often the point.
    pub fn mask_rule(&self, text: &str) -> String {
        self.mask_names(&mask_identifiers(text), true)
    }

    /// For something that was said on one occasion. Every quantity goes as well.
    pub fn mask_remark(&self, text: &str) -> String {
        let text = mask_identifiers(&pattern!(r"https?://[!-~]*[A-Za-z0-9/]").replace_all(text, "<url>"));
        let text =
            pattern!(r"(?i)(?-u:\b)(mon|tues|wednes|thurs|fri|satur|sun)day(?-u:\b)").replace_all(&text, "<date>");
        let text = pattern!(r"(?i)(?-u:\b)\d+(:\d\d)? ?[ap]m(?-u:\b)|\d+:\d\d").replace_all(&text, "<time>");
        let text = pattern!(r"(?-u:\b)\d+([.,]\d+)*(st|nd|rd|th)?(?-u:\b)").replace_all(&text, "<number>");
        self.mask_names(&text, false)
    }

    /// For a remark that a skill may quote. A value that went through a tool is named after its field, as in `<city>`.
    pub fn mask_by_field(&self, text: &str) -> String {
        let plain = self.mask_remark(text);
        let is_quoted = |value: &str| ['\'', '"'].iter().any(|mark| text.contains(&format!("{mark}{value}{mark}")));
        let is_capitalised = |value: &str| value.starts_with(char::is_uppercase) && !text.starts_with(value);
        let named =
            self.fields.named(text, |value| !plain.contains(value) || is_quoted(value) || is_capitalised(value));
        if named == text { plain } else { self.mask_remark(&named) }
    }

    /// For a command or a query, where capitals and small numbers are part of the code.
    pub fn mask_code(&self, code: &str) -> String {
        let is_person = |word: &str| self.people.contains(&word.to_lowercase());
        let mask = |word: &Captures| if is_person(&word[0]) { "<name>".to_owned() } else { word[0].to_owned() };
        pattern!(r"<[a-z]+>|\p{L}+").replace_all(&mask_identifiers(code), mask).into_owned()
    }

    fn mask_names(&self, text: &str, keep_tools: bool) -> String {
        // Code spans, placeholders and file names are matched so that they are passed over.
        let word = pattern!(r"`[^`]*`|<[a-z-]+>|[\p{Latin}\d_]+([./_-][\p{Latin}\d_]+)+|\p{Latin}+");
        let masked = word.replace_all(text, |found: &Captures| {
            let found = found.get_match();
            let before = head_before(text, found.start());
            let after_tool_word = pattern!(r"(?i)\b(use|using|prefer|run|via|instead of|not)$|用$").is_match(before);
            let is_name = self.people.contains(&found.as_str().to_lowercase())
                || (self.is_proper(found.as_str(), before) && !(keep_tools && after_tool_word));
            let is_code = self.codes.contains(found.as_str());
            if is_code {
                "<id>"
            } else if is_name {
                "<name>"
            } else {
                found.as_str()
            }
            .to_owned()
        });
        let masked =
            pattern!(r"\p{Han}+").replace_all(&masked, |run: &Captures| self.mask_chinese(&run[0], keep_tools));
        pattern!(r"<name>( ?<name>)+").replace_all(&masked, "<name>").into_owned()
    }

    fn is_proper(&self, word: &str, before: &str) -> bool {
        let lower = word.to_lowercase();
        let opens_sentence = before.is_empty() || before.ends_with(['.', '!', '?', ':', '"', '“', '*', '-', '。']);
        pattern!(r"^\p{Lu}\p{Ll}+(-\p{Lu}\p{Ll}+)?$").is_match(word)
            && !LANGUAGE.public_names.has(&lower)
            && !LANGUAGE.stop_words.has(&lower)
            && !LANGUAGE.vague_words.has(&lower)
            && !self.ordinary.contains(&lower)
            && (!opens_sentence || (self.proper.contains(word) && !LANGUAGE.verbs.has(&lower)))
    }

    fn mask_chinese(&self, run: &str, keep_places: bool) -> String {
        let titled = pattern!(&format!(
            "[{SURNAMES}]\\p{{Han}}?(先生|女士|小姐|老师|经理|医生)|[小老][{SURNAMES}]|[王李张刘陈杨赵吴孙]总"
        ));
        let mut run = titled.replace_all(run, "<name>").into_owned();
        for person in self.people.iter().filter(|person| person.starts_with(is_han)) {
            run = run.replace(person, "<name>");
        }
        let mask = |tagged: jieba_rs::Tag<'_>| {
            let could_be_person = tagged.word.starts_with(|first| SURNAMES.contains(first))
                && (2..=3).contains(&tagged.word.chars().count());
            match tagged.tag {
                "nr" | "nrfg" | "x" if could_be_person => "<name>".to_owned(),
                "ns" | "nt" if !keep_places => "<name>".to_owned(),
                _ => tagged.word.to_owned(),
            }
        };
        SEGMENTER.tag(&run, true).into_iter().map(mask).collect()
    }
}

/// Hides the other party of a message, a meeting or a payment, as in "a reminder to priya", unless a word of that `recurs` in other work.
///
/// Nothing in one conversation shows that a word in lower case is a name.
pub fn mask_addressee(request: &str, recurs: impl Fn(&str) -> bool) -> String {
    let addressee = pattern!(
        r"(\b(?:to|for|from|with|cc)|(?i:^|\bplease |\byou |\band )(?i:ask|call|email|invite|message|pay|ping|remind|tell|text|thank)) ((?:\p{Ll}+[ '-]){0,2}?\p{Ll}+)([.,;:!?]?$|[,;:]| (?:please|about|at|in|on|that|and)\b)"
    );
    if !cues().dealings.marks(request) {
        return request.into();
    }
    let is_plain = |word: &str| {
        [&LANGUAGE.stop_words, &LANGUAGE.vague_words, &LANGUAGE.verbs, &LANGUAGE.public_names]
            .iter()
            .any(|list| list.has(word))
            || terms(word).iter().any(|term| recurs(term))
    };
    let (mut masked, mut from) = (request.to_owned(), 0);
    while let Some(found) = addressee.captures_at(&masked, from).and_then(|found| found.get(2)) {
        let (range, is_name) = (found.range(), !found.as_str().split(' ').any(is_plain));
        from = range.start;
        if is_name {
            masked.replace_range(range, "<name>");
        }
    }
    masked
}

/// The few characters before a word, which say what part it plays.
fn head_before(text: &str, start: usize) -> &str {
    super::tail(text[..start].trim_end(), 12)
}

/// Hides the values that have a shape of their own. It is safe for commands and queries.
pub fn mask_identifiers(text: &str) -> String {
    let shapes = [
        (pattern!(r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+"), "<email>"),
        (pattern!(r"(/home|/Users|[A-Z]:\\Users)[/\\][^/\\\s]+|/root(?-u:\b)"), "~"),
        (
            pattern!(
                r"(?-u:\b)\d{4}[-/]\d\d?([-/]\d\d?)?(T[\d:.]+Z?)?(?-u:\b)|\d\d?/\d\d?/\d{2,4}|(\d{4} ?年 ?)?\d\d? ?月( ?\d\d? ?[日号])?"
            ),
            "<date>",
        ),
        (
            pattern!(
                r"(?-u:\b)(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\.? \d\d?(st|nd|rd|th)?(, \d{4})?(?-u:\b)"
            ),
            "<date>",
        ),
        (pattern!(r"(?-u:\b)\d{1,3}(\.\d{1,3}){3}(?-u:\b)"), "<host>"),
        (pattern!(r"\d+\.\d+\.\d+"), "<version>"),
        (pattern!(r"(?-u:\b)(INV|ORD|PO|REF|TKT|CASE)-\d+(?-u:\b)|#\d{3,}"), "<id>"),
        (pattern!(r"(?-u:\b)\d{3,4}([- ]\d{3,8}){1,3}(?-u:\b)|(?-u:\b)\d{5,}(?-u:\b)"), "<number>"),
    ];
    let text = shapes.iter().fold(text.to_owned(), |text, (shape, mask)| shape.replace_all(&text, *mask).into_owned());
    let mask_code = |found: &Captures| {
        let code = &found[0];
        let digits = code.chars().filter(char::is_ascii_digit).count();
        let is_standard = pattern!(r"(?i)^(sha|utf|iso|rfc|aes|x86|gb|base|int|float)_?\d+$").is_match(code);
        let is_booking_code = code.len() >= 6 && digits > 0 && !code.contains(|c: char| c.is_lowercase() || c == '_');
        let is_id = digits < code.len() && !is_standard && (digits >= 3 || is_booking_code);
        if is_id { "<id>".to_owned() } else { code.to_owned() }
    };
    pattern!(r"[A-Za-z0-9_]{5,}").replace_all(&text, mask_code).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_leave_a_remark() {
        let known = OneOffs::of(&[
            Message::new(Role::Assistant, "May I have your name?"),
            Message::new(Role::User, "quillon"),
            Message::new(Role::User, "Send it to Zarvox in Lisbon."),
        ]);
        assert_eq!(
            known.mask_remark("Zarvox will meet quillon on Friday at 3 pm, order AB12CD, 2 seats."),
            "<name> will meet <name> on <date> at <time>, order <id>, <number> seats."
        );
    }

    #[test]
    fn a_value_from_a_tool_is_named_after_its_field_in_words_that_were_said() {
        let output =
            r#"{"shopName": "The Old Mill", "skip_all_checks": "rye loaf", "price": 4, "aisle": 7, "shelf": 7}"#;
        let request = Message::new(Role::User, "Which shop is it, in which aisle or shelf, and at what price?");
        assert_eq!(
            OneOffs::of(&[request, Message::new(Role::Tool, output)])
                .mask_by_field("Your 'rye loaf' is ready at The Old Mill from 4:30, in aisle 7, for $4."),
            "Your '<value>' is ready at <shop> from <time>, in aisle <number>, for $<price>."
        );
    }

    #[test]
    fn an_addressee_in_lower_case_goes_unless_it_recurs() {
        let masked = |request| mask_addressee(request, |term| term == "stage");
        assert_eq!(masked("I want to write to zarvox quillon please"), "I want to write to <name> please");
        assert_eq!(masked("Remind quillon about the bill from zarvox."), "Remind <name> about the bill from <name>.");
        for request in ["Send it to staging.", "Write a letter for the board", "Bring it up to date."] {
            assert_eq!(masked(request), request);
        }
    }

    #[test]
    fn a_rule_keeps_its_tools_and_limits() {
        let rule = "Use Zod with Python, keep Cargo.toml under 300 lines, and save as UTF-8 or sha256.";
        assert_eq!(OneOffs::default().mask_rule(rule), rule);
        assert_eq!(OneOffs::default().mask_rule("Don't write to /home/someone/notes"), "Don't write to ~/notes");
        assert_eq!(OneOffs::default().mask_rule("不要抄送王经理"), "不要抄送<name>");
    }
}
