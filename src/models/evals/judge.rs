//! Grades an output against its case, and scores it as a note. The judge is never told which arm wrote it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::runner::Task;
use super::{one_each, prompt};
use crate::domain::error::Result;
use crate::domain::gate::results::{Graded, Level, NoteScores};
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::Meter;

#[derive(Deserialize, JsonSchema)]
struct Grading {
    requirements: Vec<Graded>,
    level: Level,
}

pub fn grading_prompt(task: &Task, output: &str) -> Prompt {
    let case = task.case;
    let material = json!({
        "system_prompt": case.system_prompt, "request": task.request(), "requirements": case.requirements,
        "criteria": case.criteria, "reference_answer": case.reference_answer, "output": output,
    });
    prompt(include_str!("prompts/grade.md"), material, 200 + 100 * case.requirements.len())
}

pub fn note_prompt(task: &Task, output: &str) -> Prompt {
    prompt(include_str!("prompts/note.md"), json!({"request": task.request(), "output": output}), 800)
}

/// A level counts only where the case has criteria for it.
pub async fn grade(
    chat: &Chat,
    meter: &dyn Meter,
    task: &Task<'_>,
    output: &str,
) -> Result<(Vec<Graded>, Option<Level>)> {
    let check = |reply: &Grading| one_each(reply.requirements.len(), task.case.requirements.len(), "requirements");
    let Grading { requirements, level } = chat.ask(&grading_prompt(task, output), meter, check).await?;
    Ok((requirements, task.case.criteria.is_some().then_some(level)))
}

pub async fn score_note(chat: &Chat, meter: &dyn Meter, task: &Task<'_>, output: &str) -> Result<NoteScores> {
    chat.ask(&note_prompt(task, output), meter, |scores: &NoteScores| scores.check(output)).await
}
