//! What `skills` prints for people.

use itertools::Itertools;

use super::output::{date, table, word};
use crate::domain::text::brief;
use crate::engine::skills::library::{ListedSkill, SourceAtom, SourcedRule};
use crate::engine::skills::projection::Version;
use crate::engine::skills::snapshots::Undone;

const QUOTES_SHOWN: usize = 3;

pub fn list(skills: &[ListedSkill]) -> String {
    if skills.is_empty() {
        return "No skills found. To learn some: skillmill learn PATH".into();
    }
    let row = |skill: &ListedSkill| {
        let counts = [skill.version.into(), skill.conversations, skill.use_count].map(|number| number.to_string());
        let about = [skill.project.clone().unwrap_or_default(), brief(&skill.description, 60)];
        [skill.name.clone(), word(&skill.state) + if skill.idle_since.is_some() { ", idle" } else { "" }]
            .into_iter()
            .chain(counts)
            .chain(about)
    };
    table(&["NAME", "STATE", "VERSION", "CONVERSATIONS", "USES", "PROJECT", "DESCRIPTION"], skills.iter().map(row))
}

pub fn sources(rules: &[SourcedRule], atoms: &[SourceAtom]) -> String {
    let rules = rules.iter().map(|rule| {
        let quotes = rule.evidence.iter().take(QUOTES_SHOWN).map(|quote| {
            format!("    {}, message {}: {}\n", quote.conversation_id, quote.message, brief(&quote.quote, 100))
        });
        let more = (rule.evidence.len() > QUOTES_SHOWN)
            .then(|| format!("    and {} more\n", rule.evidence.len() - QUOTES_SHOWN));
        format!("{}: {}\n{}\n", word(&rule.kind), rule.text, quotes.chain(more).join(""))
    });
    let atoms = atoms.iter().map(|atom| {
        let used = if atom.held_out { "not yet" } else { "yes" };
        [
            atom.conversation_id.clone(),
            format!("{}..{}", atom.start, atom.end),
            atom.score.to_string(),
            used.into(),
            brief(&atom.intent, 80),
        ]
    });
    rules.collect::<String>() + &table(&["CONVERSATION", "MESSAGES", "SCORE", "DRAFTED FROM", "INTENT"], atoms)
}

pub fn history(versions: &[Version]) -> String {
    let row = |version: &Version| {
        let trial =
            version.explanation.clone().unwrap_or(if version.on_trial { "On trial.".into() } else { String::new() });

        [
            format!("v{}", version.version),
            version.commit[..10].to_owned(),
            date(version.created_at),
            format!("{}. {trial}", version.message),
        ]
    };
    table(&["VERSION", "COMMIT", "DATE (UTC)", "CHANGE"], versions.iter().rev().map(row))
}

pub fn undone(undone: &Undone) -> String {
    let parts = [
        ("Rolled back", &undone.rolled_back),
        ("No longer served, as they were learned since", &undone.unserved),
        ("No longer merged", &undone.unmerged),
        ("Candidate discarded", &undone.trials_discarded),
        ("Frozen, and left alone", &undone.frozen),
    ];
    let lines = parts
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(what, names)| format!("{what}: {}", names.join(", ")));
    Some({ lines }.join("\n")).filter(|text| !text.is_empty()).unwrap_or("The library is as it was then.".into())
}
