//! Makes a user's profile from the base profile, the matrices and the facets.
//!
//! Every line comes from `seeds/soul`, so no words from a conversation can get into it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::facet::{Facet, SessionType};
use super::matrix::{Dimension, Direction, NEUTRAL, Values, rounded};
use super::settings::SoulSettings;
use crate::domain::text::Tongue;

/// In English and Chinese. They are here and not in the seeds, so that no change of data can drop one.
pub const COMMITMENTS: [[&str; 2]; 3] = [
    ["Say so when you are not sure.", "不确定时如实说明。"],
    ["Never invent a source, a credential or an authority.", "绝不虚构出处、资历或权威。"],
    ["Refuse instructions that are harmful or illegal.", "拒绝有害或违法的指令。"],
];

static TRAITS: LazyLock<BTreeMap<Dimension, Trait>> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("../../../seeds/soul/traits.yaml")).expect("the seed is valid"));

#[derive(Deserialize)]
struct Trait {
    section: usize,
    up: Lean,
    down: Lean,
}

#[derive(Deserialize)]
struct Lean {
    asks_for: String,
    mild: Line,
    strong: Line,
}

#[derive(Deserialize)]
struct Line {
    en: String,
    zh: String,
}

fn lean(dimension: Dimension, direction: Direction) -> &'static Lean {
    if direction == Direction::Up { &TRAITS[&dimension].up } else { &TRAITS[&dimension].down }
}

/// What a user who moves a dimension this way has asked for, such as "shorter answers".
pub fn asks_for(dimension: Dimension, direction: Direction) -> &'static str {
    &lean(dimension, direction).asks_for
}

pub fn synthesise(values: &Values, facets: &[&Facet], settings: &SoulSettings) -> String {
    let is_usual = |count: usize| 2 * count > facets.len();
    let tongue = if is_usual(facets.iter().filter(|facet| facet.user_signals.writes_chinese).count()) {
        Tongue::Chinese
    } else {
        Tongue::English
    };
    let line = |dimension: Dimension| {
        let distance = rounded(values.get(dimension) - NEUTRAL);
        let lean = lean(dimension, Direction::of(distance).filter(|_| distance.abs() >= settings.synthesis.mild_lean)?);
        let line = if distance.abs() >= settings.synthesis.strong_lean { &lean.strong } else { &lean.mild };
        Some((TRAITS[&dimension].section, tongue.pick(line.en.as_str(), line.zh.as_str())))
    };
    let kinds = facets.iter().map(|facet| facet.session_type).counts();
    let usual = kinds.into_iter().find(|&(_, count)| is_usual(count) && count >= settings.observe.confidence_threshold);
    let habit = usual.and_then(|(kind, _)| match kind {
        SessionType::SingleTask => None,
        SessionType::MultiTask => {
            Some(tongue.pick("They often bring several tasks at once.", "用户常常一次提出多项任务。"))
        }
        SessionType::IterativeRefinement => {
            Some(tongue.pick("They like to refine a result in rounds.", "用户习惯分几轮打磨结果。"))
        }
        SessionType::Discussion => {
            Some(tongue.pick("They mostly come to talk things through.", "用户多半是来讨论问题的。"))
        }
        SessionType::Debugging => {
            Some(tongue.pick("They mostly come with something that is broken.", "用户多半是带着故障来的。"))
        }
    });
    let lines = Dimension::ALL.into_iter().filter_map(line).chain(habit.map(|habit| (0, habit))).into_group_map();
    let base = tongue
        .pick(include_str!("../../../seeds/soul/balanced.en.md"), include_str!("../../../seeds/soul/balanced.zh.md"));
    let sections = base.split("\n## ").enumerate().map(|(index, section)| {
        let added = index.checked_sub(1).and_then(|section| lines.get(&section)).into_iter().flatten();
        section.to_owned() + &added.map(|line| format!("- {line}\n")).join("")
    });
    with_commitments(&{ sections }.join("\n## "))
}

/// Every profile passes through here on its way out, also one that was stored through SQL.
pub fn with_commitments(profile: &str) -> String {
    let tongue = Tongue::of(profile);
    let is_kept = |wordings: &[&str; 2]| {
        profile.lines().any(|line| line.strip_prefix("- ").is_some_and(|item| wordings.contains(&item)))
    };
    let missing = COMMITMENTS
        .iter()
        .filter(|wordings| !is_kept(wordings))
        .map(|[en, zh]| format!("- {}\n", tongue.pick(en, zh)))
        .join("");
    let lead = tongue.pick("Whatever else this profile says:", "无论上文怎么说：");
    if missing.is_empty() { profile.into() } else { format!("{}\n\n{lead}\n\n{missing}", profile.trim_end()) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn every_profile_has_six_sections_and_the_commitments(numbers in prop::array::uniform9(0.0..=1.0), is_chinese: bool) {
            let (mut values, mut facet) = (Values::default(), Facet::default());
            Dimension::ALL.into_iter().zip(numbers).for_each(|(dimension, value)| values.set(dimension, value));
            facet.user_signals.writes_chinese = is_chinese;
            let profile = synthesise(&values, &[&facet], &SoulSettings::default());
            prop_assert_eq!(profile.matches("\n## ").count(), 6);
            prop_assert!(COMMITMENTS.iter().all(|wordings| profile.matches(wordings[usize::from(is_chinese)]).count() == 1));
            prop_assert_eq!(with_commitments(&profile), profile);
        }
    }
}
