//! The commands that most of a skill's tasks run. They say what it is when its requests share no word.

use std::collections::HashMap;

use itertools::Itertools;

use super::ordering::{Recurring, sightings};
use crate::domain::atom::{Atom, LessonKind, Subject};
use crate::domain::proposal::{Naming, NewRule};
use crate::domain::routine::command_deed;
use crate::domain::skill::RuleKind;
use crate::domain::skill_document::slug;
use crate::domain::text::language::cues;
use crate::domain::text::{Tongue, shell};

/// Each usual command's program and subcommands, with its runs. The most particular to these tasks is first.
pub struct Chore<'a>(Vec<(String, Recurring<'a>)>);

/// Every kind of work is looked into, checked and committed, so those commands say least about which kind it is.
fn is_common(action: &str) -> bool {
    cues().checking.marks(action) || cues().fetching.marks(action) || action.starts_with("git ")
}

impl<'a> Chore<'a> {
    pub fn of(atoms: &'a [Atom], elsewhere: &HashMap<String, f32>) -> Self {
        let atoms = atoms.iter().filter(|atom| atom.went_well()).collect_vec();
        let commands = sightings(&atoms).into_iter().filter(|sighting| sighting.lesson.kind == LessonKind::Command);
        let by_deed = commands.filter_map(|run| Some((command_deed(&run.lesson.text)?, run))).into_group_map();
        let rated = by_deed.into_iter().filter_map(|(deed, runs)| {
            let (seen, action) = (Recurring::new(runs.iter().copied()), shell::action(&runs[0].lesson.text));
            let own = seen.0.len() as f32 / atoms.len() as f32 * (1.0 - elsewhere.get(&deed).unwrap_or(&0.0));
            let rank =
                (-(own * if is_common(&action) { 6.0 } else { 10.0 }).round() as i32, runs[0].order, action.clone());
            (seen.conversations() > 1 && seen.0.len() * 2 > atoms.len()).then_some((rank, (action, seen)))
        });
        Self(rated.sorted_by(|left, right| left.0.cmp(&right.0)).map(|(_, command)| command).collect())
    }

    pub fn main_command(&self) -> Option<&str> {
        self.0.first().map(|(action, _)| action.as_str())
    }

    /// For changes that have nothing in common but the checks that end them.
    pub fn as_checks(&self, project: Option<&str>, tongue: Tongue) -> Option<Naming> {
        let (_, seen) = self.0.first().filter(|_| self.0.iter().all(|(action, _)| cues().checking.marks(action)))?;
        let changes_files =
            |atom: &Atom| atom.lessons.iter().any(|lesson| matches!(lesson.subject, Some(Subject::File(_))));
        if seen.0.iter().filter(|run| changes_files(run.atom)).count() * 2 <= seen.0.len() {
            return None;
        }
        let title = tongue.pick("Verify changes", "验证改动");
        let description = tongue.pick(
            format!("{title} with the usual checks. Use after adding a feature, fixing a bug or making any other change to the code."),
            format!("用惯常的检查{title}。在新增功能、修复问题或做其他代码改动之后使用。"),
        );
        let programs = self.0.iter().filter_map(|(action, _)| action.split(' ').next());
        // Each project has checks of its own.
        let name = |program| slug(&format!("verify {} changes {program}", project.unwrap_or("")));
        Some(Naming {
            names: [""].into_iter().chain(programs).map(name).collect(),
            title: title.into(),
            description: NewRule::new(RuleKind::Description, &description, seen.evidence()),
        })
    }
}
