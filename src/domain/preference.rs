//! Standing preferences: recognising one, and which of them still hold.

use super::pattern::pattern;
use super::text::Tongue;
use super::text::language::{LANGUAGE, cues, is_order};
use super::text::words::{overlap, terms};

/// Whether a sentence in the user's own words lays something down for good.
pub fn is_standing(sentence: &str) -> bool {
    let sentence = cues().preamble.strip(sentence);
    let Some(cue) = cues().standing.regex().find(sentence).filter(|_| !cues().idiom.marks(sentence)) else {
        return false;
    };
    // "I might fly more in the future" has the cue and asks for nothing.
    let rest = cues().preamble.strip(sentence[cue.end()..].trim_start_matches([',', ' ']));
    let is_addressed = Tongue::of(sentence) == Tongue::Chinese
        || cue.start() == 0 && !pattern!(r"(?i)^(i|we)('ll| will| might| may| hope)\b").is_match(rest)
        || cue.as_str().to_lowercase().contains("always")
            && !pattern!(r"(?i)\bi (try|used|tend) to always").is_match(sentence)
        || is_order(sentence)
        || is_order(rest)
        || cues().directive.marks(sentence)
        || pattern!(r"(?i)\b(always|i want|i'd like|i prefer)\b").is_match(rest);
    is_addressed && !cues().exception.marks(sentence) && !sentence.ends_with(['?', '？']) && !terms(rest).is_empty()
        || is_order(sentence) && !cues().exception.marks(sentence)
}

/// The indexes of the statements, given oldest first, that no later one replaces.
pub fn in_force(statements: &[&str]) -> Vec<usize> {
    let stands = |index: &usize| !statements[index + 1..].iter().any(|later| replaces(later, statements[*index]));
    (0..statements.len()).filter(stands).collect()
}

fn replaces(later: &str, earlier: &str) -> bool {
    let subject = |statement: &str| {
        let filler = pattern!(
            r"(?i)\b(always|never|stop|again|anymore|use|using|from now on|going forward)\b|以后|今后|不要|别|一律"
        );
        terms(&filler.replace_all(statement, " "))
    };
    let picks_another = LANGUAGE.choices.iter().any(|options| {
        let pick = |statement: &str| options.iter().position(|option| option.marks(statement));
        pick(later).zip(pick(earlier)).is_some_and(|(new, old)| new != old)
    });
    let dropped = pattern!(r"(?i)(instead of|rather than|, not|no more|而不是|不再)(.+)").captures(later);
    let names_it = dropped
        .is_some_and(|dropped| !subject(&dropped[2]).is_empty() && subject(&dropped[2]).is_subset(&subject(earlier)));
    // Choices on one line still differ when each is made for a subject of its own.
    let scope = |statement| Some(terms(&pattern!(r"(?i)\b(?:for|when|if)\b(.+)").captures(statement)?[1]));
    let is_scoped_apart = scope(later).zip(scope(earlier)).is_some_and(|(new, old)| new.is_disjoint(&old));
    picks_another && !is_scoped_apart || names_it || overlap(&subject(later), &subject(earlier)) > 0.6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_meant_for_good_is_standing() {
        for sentence in [
            "Always answer in a table.",
            "From now on, put risks first.",
            "Use tabs going forward.",
            "以后金额都用万元。",
        ] {
            assert!(is_standing(sentence), "{sentence}");
        }
        for sentence in [
            "Skip the tests this time.",
            "It always fails.",
            "Always the same problem with you.",
            "Never mind.",
            "I may travel more in the future.",
            "住下以后想找个餐馆。",
        ] {
            assert!(!is_standing(sentence), "{sentence}");
        }
    }

    #[test]
    fn the_newest_statement_wins_and_unrelated_ones_stay() {
        let statements = [
            "Always answer in a table.",
            "Always run the tests before a commit.",
            "Always run the linter before a commit.",
            "Always keep titles under 60 characters.",
            "From now on answer in bullet points.",
            "Always keep titles under 40 characters.",
        ];
        assert_eq!(in_force(&statements), [1, 2, 4, 5]);
        assert_eq!(in_force(&["Always use pnpm for installs.", "From now on use yarn for installs."]), [1]);
        assert_eq!(in_force(&["Always skip the lockfile.", "Never skip the lockfile."]), [1]);
    }
}
