//! The commands that most of a skill's tasks run. They say what it is when its requests share no word.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::ordering::{Recurring, Step, in_usual_order, sightings};
use crate::domain::atom::{Atom, LessonKind, Subject};
use crate::domain::proposal::{Naming, NewRule};
use crate::domain::routine::command_deed;
use crate::domain::skill::RuleKind;
use crate::domain::skill_document::slug;
use crate::domain::text::language::{LANGUAGE, cues};
use crate::domain::text::{Tongue, shell};

const COMMANDS_DESCRIBED: usize = 4;

/// Each usual command's program and subcommands, with its runs. The most particular to these tasks is first.
pub struct Chore<'a>(Vec<(String, Recurring<'a>)>);

/// Every kind of work is looked into, checked and committed, so those commands say least about which kind it is.
fn is_common(action: &str) -> bool {
    cues().checking.marks(action) || cues().fetching.marks(action) || cues().committing.marks(action)
}

impl<'a> Chore<'a> {
    pub fn of(atoms: &'a [Atom], elsewhere: &HashMap<String, f32>) -> Self {
        let atoms = atoms.iter().filter(|atom| atom.went_well()).collect_vec();
        let commands = sightings(&atoms).into_iter().filter(|sighting| sighting.lesson.kind == LessonKind::Command);
        let by_deed = commands.filter_map(|run| Some((command_deed(&run.lesson.text)?, run))).into_group_map();
        let rated = by_deed.into_iter().filter_map(|(deed, runs)| {
            let (seen, action) = (Recurring::new(runs.iter().copied()), shell::action(&runs[0].lesson.text));
            let own = seen.0.len() as f32 / atoms.len() as f32 * (1.0 - elsewhere.get(&deed).unwrap_or(&0.0));
            let rate = (own * if is_common(&action) { 6.0 } else { 10.0 }).round() as i32;
            // Of two that are as particular, the earlier prepares for the later.
            let rank = Reverse((rate, runs[0].order, deed));
            (seen.conversations() > 1 && seen.0.len() * 2 > atoms.len()).then_some((rank, (action, seen)))
        });
        Self(rated.sorted_by(|left, right| left.0.cmp(&right.0)).map(|(_, command)| command).collect())
    }

    pub fn main_command(&self) -> Option<&str> {
        self.0.first().map(|(action, _)| action.as_str())
    }

    /// What such a chore is generally called.
    pub fn known_title(&self) -> Option<&'static str> {
        let known = |deed: String| LANGUAGE.chores.iter().find(|(_, commands)| commands.marks(&deed));
        let mut deeds =
            self.0.iter().take(COMMANDS_DESCRIBED).filter_map(|(_, seen)| command_deed(&seen.0[0].lesson.text));
        deeds.find_map(known).map(|(title, _)| title.as_str())
    }

    pub fn only_looks(&self) -> bool {
        !self.0.is_empty() && !self.changes_files() && self.0.iter().all(|(action, _)| cues().fetching.marks(action))
    }

    pub fn changes_files(&self) -> bool {
        let edits = |atom: &Atom| atom.lessons.iter().any(|lesson| matches!(lesson.subject, Some(Subject::File(_))));
        self.0.first().is_some_and(|(_, seen)| seen.0.iter().filter(|run| edits(run.atom)).count() * 2 > seen.0.len())
    }

    /// The title with the chore's main commands. It rests on the tasks that ran all of them, so it goes with the last.
    pub fn described(&self, title: &str, project: Option<&str>, tongue: Tongue) -> Option<NewRule> {
        let (mut support, mut named) = (self.0.first()?.1.clone(), Vec::new());
        for (action, seen) in self.0.iter().unique_by(|(action, _)| action).take(COMMANDS_DESCRIBED) {
            let shared = Recurring::new(support.beside(seen).into_iter().map(|(own, _)| own));
            if shared.conversations() > 1 {
                support = shared;
                named.push(Step { text: format!("`{action}`"), seen: seen.clone() });
            }
        }
        let named = in_usual_order(named).into_iter().map(|command| command.text).join(tongue.pick(", ", "、"));
        let place =
            project.map(|project| tongue.pick(format!(" in {project}"), format!("（{project}）"))).unwrap_or_default();
        let text = tongue.pick(format!("{title}{place}, with {named}."), format!("{title}{place}，用到 {named}。"));
        Some(NewRule::new(RuleKind::Description, &text, support.evidence()))
    }

    /// For changes that have nothing in common but the checks that end them.
    pub fn as_checks(&self, project: Option<&str>, tongue: Tongue) -> Option<Naming> {
        if !self.changes_files() || !self.0.iter().all(|(action, _)| cues().checking.marks(action)) {
            return None;
        }
        let title = tongue.pick("Verify changes", "验证改动");
        let mut description = self.described(title, project, tongue)?;
        description.text += tongue.pick(
            " Use after adding a feature, fixing a bug or making any other change to the code.",
            "在新增功能、修复问题或做其他代码改动之后使用。",
        );
        let programs = self.0.iter().filter_map(|(action, _)| action.split(' ').next());
        // Each project has checks of its own.
        let name = |program| slug(&format!("verify {} changes {program}", project.unwrap_or("")));
        let names = [""].into_iter().chain(programs).map(name).collect();
        Some(Naming { names, title: title.into(), description, examples: Vec::new() })
    }
}
