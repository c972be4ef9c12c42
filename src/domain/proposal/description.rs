//! A skill's description: what it does, then requests that it is for. Each part is a rule with evidence of its own,
//! so that forgetting one conversation takes out only the part that it gave.

use itertools::Itertools;

use super::Naming;
use crate::domain::pattern::pattern;
use crate::domain::skill_document::MAX_DESCRIPTION_CHARS;
use crate::domain::text::{Tongue, uncapitalised};

/// What comes before the first example, and between two.
fn joints(tongue: Tongue) -> (&'static str, &'static str) {
    tongue.pick((" Use for requests like ", " or "), ("适用于类似这样的请求：", "或"))
}

impl Naming {
    pub fn full_description(&self) -> String {
        let (lead, or) = joints(Tongue::of(&self.examples.iter().map(|example| &example.text).join(" ")));
        let lead = if self.examples.is_empty() { "" } else { lead };
        format!("{}{lead}{}", self.description.text, self.examples.iter().map(|example| &example.text).join(or))
    }
}

/// The description of the skill with this `title`, without one of its parts.
pub(super) fn without(description: &str, part: &str, title: &str) -> String {
    let stand_in = Tongue::of(title)
        .pick(format!("Use when the user's request is about: {}.", uncapitalised(title)), format!("用于{title}。"));
    // Such a part says no more than the title does, and would be found in its stand-in again and again.
    if stand_in.contains(part) {
        return description.into();
    }
    let as_example = [Tongue::English, Tongue::Chinese]
        .map(joints)
        .into_iter()
        .flat_map(|(lead, or)| [format!("{or}{part}"), format!("{part}{or}"), format!("{lead}{part}")]);
    if let Some(example) = as_example.into_iter().find(|example| description.contains(example)) {
        return description.replacen(&example, "", 1);
    }
    Some(description.replacen(part, &stand_in, 1))
        .filter(|replaced| replaced.chars().count() <= MAX_DESCRIPTION_CHARS)
        .unwrap_or_else(|| description.replacen(part, "", 1).trim().into())
}

/// The part without the commands that it lists and that `is_gone`. `None` if it lists no such command.
pub(super) fn without_commands(part: &str, is_gone: impl Fn(&str) -> bool) -> Option<String> {
    let list = pattern!("(, with |，用到 )(`[^`]+`(?:(?:, |、)`[^`]+`)*)").captures(part)?;
    let listed = pattern!("`[^`]+`").find_iter(&list[2]).map(|command| command.as_str());
    let (gone, kept): (Vec<_>, Vec<_>) = listed.partition(|command| is_gone(command.trim_matches('`')));
    let lead = if kept.is_empty() { "" } else { &list[1] };
    let kept = kept.join(if list[1].is_ascii() { ", " } else { "、" });
    (!gone.is_empty()).then(|| part.replacen(&list[0], &format!("{lead}{kept}"), 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::proposal::NewRule;
    use crate::domain::skill::RuleKind;

    #[test]
    fn a_listed_command_goes_with_its_joint() {
        let part = "Ship it, with `pack`, `sign`, `upload`.";
        assert_eq!(without_commands(part, |name| name == "pack").unwrap(), "Ship it, with `sign`, `upload`.");
        assert_eq!(without_commands(part, |_| true).unwrap(), "Ship it.");
        assert_eq!(without_commands(part, |_| false), None);
        assert_eq!(
            without_commands("发布，用到 `a`、`b`、`c`。", |name| name == "b").unwrap(),
            "发布，用到 `a`、`c`。"
        );
    }

    #[test]
    fn taking_out_a_part_comes_to_an_end_within_the_limit() {
        let own_words = "x".repeat(MAX_DESCRIPTION_CHARS - 10);
        for (part, rest) in ["ship it", "request", "Ship.", ""].into_iter().cartesian_product(["", &own_words]) {
            let once = without(&format!("{part} {rest}"), part, "Ship it");
            assert!(once.chars().count() <= MAX_DESCRIPTION_CHARS && once.contains(rest), "{once}");
            assert_eq!(without(&once, part, "Ship it"), once);
        }
    }

    #[test]
    fn the_parts_go_one_by_one_in_any_order() {
        let parts = ["Ship it, with make.", "\"Ship\"", "\"Send it out\""];
        let [description, first, second] = parts.map(|part| NewRule::new(RuleKind::Description, part, Vec::new()));
        let naming = Naming { names: Vec::new(), title: String::new(), description, examples: vec![first, second] };
        let whole = naming.full_description();
        assert_eq!(without(&whole, parts[1], "ship"), "Ship it, with make. Use for requests like \"Send it out\"");
        for order in parts.into_iter().permutations(3) {
            let left = order.iter().fold(whole.clone(), |left, part| without(&left, part, "ship"));
            assert_eq!(left, "Use when the user's request is about: ship.");
        }
    }
}
