//! Compares tasks by their deeds: the commands that were run and the files that were changed.
//!
//! A developer words one chore differently each time, and words different chores alike. What gets done varies far less.

use std::collections::BTreeMap;

use super::ids::fingerprint;
use super::text::language::cues;
use super::text::shell;

/// Opens a term that is a deed and no word.
const MARK: char = '$';
const UPDATING: &str = " --update";
/// A deed belongs to a group's routine when this share of its tasks have it.
const USUAL: f32 = 0.6;
/// The shares of a routine that another group has to follow to be the same chore, and below which it is another.
const SAME: f32 = 0.65;
const OTHER: f32 = 0.3;
/// Tasks with commands of their own stay apart from a group that follows less of their routine than this.
const APART: f32 = 0.55;

/// The weight of a command that was run only once: about that of a rare word.
const NEW_COMMAND: f32 = 2.0;

/// A glance at the state of things is part of any task, and so tells nothing about this one.
pub fn command_deed(command: &str) -> Option<String> {
    // A check that is told to update what it expects is no check any more.
    let mode = if command.contains(" --update") { UPDATING } else { "" };
    (!shell::only_glances(command)).then(|| format!("{MARK}{}{mode}", shell::action(command)))
}

pub fn file_deed(path: &str) -> String {
    format!("{MARK}/{}", path.rsplit(['/', '\\']).next().unwrap_or(path))
}

pub fn is_deed(term: &str) -> bool {
    term.starts_with(MARK)
}

pub fn is_command(deed: &str) -> bool {
    deed.strip_prefix(MARK).is_some_and(|name| !name.starts_with('/'))
}

/// The deeds of a group of tasks.
#[derive(Debug, Clone, Default)]
pub struct Routine {
    tasks: f32,
    /// Tasks with any deed.
    busy: f32,
    deeds: BTreeMap<u128, Deed>,
}

#[derive(Debug, Clone, Copy)]
struct Deed {
    weight: f32,
    tasks: f32,
    /// A command beyond those with which any work is checked and committed.
    is_particular: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kinship {
    Same,
    /// Each has a routine of its own.
    Other,
    /// One has a routine, and the other did something else, as a failed attempt may.
    Astray,
    Unknown,
}

impl Routine {
    /// One task. `weight` says how much a deed tells, and is `None` for one that the user has done only once.
    pub fn of<'a>(terms: impl Iterator<Item = &'a String>, weight: impl Fn(&str) -> Option<f32>) -> Self {
        let mut routine = Self { tasks: 1.0, ..Self::default() };
        let deeds: Vec<&String> = terms.filter(|term| is_deed(term)).collect();
        for &name in &deeds {
            routine.busy = 1.0;
            // A new command may be the first sight of a chore. A new file is what any task changes, even if it is run.
            let is_program = is_command(name) && !deeds.contains(&&file_deed(&name[MARK.len_utf8()..]));
            let Some(weight) = weight(name).or(is_program.then_some(NEW_COMMAND)) else { continue };
            let is_common = (cues().checking.marks(name) || cues().committing.marks(name)) && !name.ends_with(UPDATING);
            let is_particular = is_command(name) && !is_common;
            let weight = if is_common { weight / 2.0 } else { weight };
            routine.deeds.insert(fingerprint(name.as_bytes()).as_u128(), Deed { weight, tasks: 1.0, is_particular });
        }
        routine
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.tasks += other.tasks;
        self.busy += other.busy;
        for (&name, deed) in &other.deeds {
            self.deeds.entry(name).or_insert(Deed { tasks: 0.0, ..*deed }).tasks += deed.tasks;
        }
        self
    }

    pub fn kinship(&self, other: &Self) -> Kinship {
        let is_broken = self.is_broken_by(other) || other.is_broken_by(self);
        match (self.followed_by(other), other.followed_by(self)) {
            (Some(one), Some(other)) if one.min(other) >= SAME => Kinship::Same,
            (Some(_), Some(_)) if is_broken => Kinship::Other,
            _ if is_broken => Kinship::Astray,
            _ => Kinship::Unknown,
        }
    }

    fn usual(&self) -> impl Iterator<Item = (&u128, &Deed)> {
        self.deeds.iter().filter(|(_, deed)| deed.tasks >= USUAL * self.tasks)
    }

    /// The share of the tasks with deeds that have this one.
    fn share(&self, name: &u128) -> f32 {
        self.deeds.get(name).map_or(0.0, |deed| deed.tasks / self.busy)
    }

    /// How much of the routine the other group's tasks go through. One deed is no routine, and mere talk breaks none.
    fn followed_by(&self, other: &Self) -> Option<f32> {
        let followed: f32 = self.usual().map(|(name, deed)| deed.weight * other.share(name)).sum();
        let whole: f32 = self.usual().map(|(_, deed)| deed.weight).sum();
        (self.usual().count() > 1 && other.busy > 0.0).then(|| followed / whole)
    }

    fn is_broken_by(&self, other: &Self) -> bool {
        let mut particular = self.usual().filter(|(_, deed)| deed.is_particular).peekable();
        let stands_apart = particular.peek().is_some() && particular.all(|(name, _)| other.share(name) < OTHER);
        // One task may be mostly detours, so it is not enough that the other group leaves those out.
        self.followed_by(other).is_some_and(|share| share < OTHER && self.tasks > 1.0 || share < APART && stands_apart)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(tasks: &[&str]) -> Routine {
        let task = |commands: &&str| {
            let deeds: Vec<String> = commands.split_whitespace().filter_map(command_deed).collect();
            Routine::of(deeds.iter(), |_| None)
        };
        tasks.iter().fold(Routine::default(), |group, commands| group.and(&task(commands)))
    }

    #[test]
    fn a_task_belongs_with_the_routine_that_it_goes_through() {
        let chore = group(&["pack sign upload pytest", "pack sign upload pytest notify"]);
        assert_eq!(chore.kinship(&group(&["pack sign upload"])), Kinship::Same);
        assert_eq!(chore.kinship(&group(&["dump load pytest"])), Kinship::Other);
        assert_eq!(chore.kinship(&group(&["pytest"])), Kinship::Astray);
        assert_eq!(chore.kinship(&group(&["pack sign upload a b c d e f g"])), Kinship::Unknown);
        assert_eq!(chore.kinship(&group(&[""])), Kinship::Unknown);
    }

    #[test]
    fn first_sights_of_two_chores_stay_apart_though_both_end_in_the_same_check() {
        assert_eq!(group(&["pack upload pytest"]).kinship(&group(&["dump load pytest"])), Kinship::Other);
    }
}
