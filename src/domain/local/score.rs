//! How well a task went, from how the user reacted.

use super::exchange::Exchange;
use super::feedback::{corrections, objects};
use crate::domain::atom::{Lesson, LessonKind};
use crate::domain::text::language::cues;
use crate::domain::text::words::terms;

/// From 10 (right at once, and accepted) down to 2 (given up). `next` is the turn that opens the following task.
pub fn score(task: &[&Exchange], next: Option<&Exchange>) -> i16 {
    let cues = cues();
    let reactions = || task.iter().skip(1).map(|exchange| exchange.own.as_str());
    let is_rebuke =
        |said: &str| objects(said) && terms(said).len() > 2 && !cues.acceptance.marks(said) || said.starts_with("Too ");
    let is_blame = |said: &str| {
        cues.complaint.marks(said) || corrections(said, !task[0].deeds.is_empty()).next().is_some() || is_rebuke(said)
    };
    let is_praise = |said: &str| cues.acceptance.marks(said) && !cues.complaint.marks(said);
    let count = |test: &dyn Fn(&str) -> bool| reactions().filter(|said| test(said)).count().min(4) as i16;
    let (blamed, frustrated) = (count(&is_blame), count(&|said| cues.frustration.marks(said)));
    let last_reaction = reactions().chain(next.map(|next| next.own.as_str())).rfind(|said| {
        is_praise(said) || cues.complaint.marks(said) || cues.giving_up.marks(said) || cues.frustration.marks(said)
    });
    let accepted = last_reaction.is_some_and(is_praise);
    let Some(last) = task.last() else { return 5 };
    let last_work = task.iter().rfind(|exchange| exchange.uses_tools || exchange.reply_terms.len() > 2).unwrap_or(last);
    let was_refused = cues.obstacle.marks(&last_work.ending);

    if reactions().rev().take(2).any(|said| cues.giving_up.marks(said)) {
        return 2;
    }
    if last_reaction.is_some_and(|said| !is_praise(said)) && reactions().len() > 0 {
        return if frustrated > 0 || blamed > 1 { 3 } else { 4 };
    }
    if was_refused {
        return if accepted { 5 } else { 4 };
    }
    // A proposal that nobody has answered, or a request that nobody has, is not yet a success.
    let is_unanswered = last.ending.is_empty() && !last.uses_tools && !accepted;
    if next.is_none() && !accepted && (last.awaits_answer() || is_unanswered && task.len() == 1) {
        return 5;
    }
    let clarified = task.windows(2).filter(|pair| pair[0].awaits_answer()).count();
    let detours = blamed + frustrated * 2 + i16::from(clarified > 0);
    (if accepted { 10 } else { 8 } - detours).max(if accepted { 6 } else { 5 })
}

/// How much an atom can teach. Two tasks that went well and had substance are enough for a draft.
pub fn weight(score: i16, lessons: &[Lesson]) -> i16 {
    let steps = lessons.iter().filter(|lesson| lesson.kind.is_step()).count();
    let instructed =
        lessons.iter().any(|lesson| matches!(lesson.kind, LessonKind::Correction | LessonKind::Preference));
    2 + i16::from(score >= 7) + i16::from(score >= 9) + (steps as i16).min(2) + 3 * i16::from(instructed)
}
