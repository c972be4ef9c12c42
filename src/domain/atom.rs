//! An atom: one task of the user's, and what it can teach.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::conversation::Message;
use super::ids::{AtomId, TrajectoryId};

/// From this score up, an atom went well enough to teach steps.
pub const WENT_WELL: i16 = 6;

/// Category names, each with its description.
pub static CATEGORIES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../seeds/categories.yaml")).expect("seeds/categories.yaml is valid")
});

/// An atom as an analyst read it.
#[derive(Debug, Clone, Serialize)]
pub struct Reading {
    pub span: Range<usize>,
    pub intent: String,
    pub summary: String,
    pub tags: Vec<String>,
    pub category: String,
    pub score: i16,
    pub weight: i16,
    pub small_talk: bool,
    pub lessons: Vec<Lesson>,
    /// What is embedded to place the atom. The first is the request.
    pub passages: Vec<Passage>,
    /// Its words without one-off values, each with how much it stands out.
    pub terms: Terms,
}

pub type Terms = BTreeMap<String, f32>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Passage {
    pub text: String,
    pub weight: f32,
}

/// Something that happened in an atom and may become a rule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub kind: LessonKind,
    /// Without one-off values.
    pub text: String,
    /// The words in the conversation that show it.
    pub quote: String,
    /// The message that holds the quote.
    pub position: usize,
    /// For a tool call, the argument that says what it worked on, or else the names of its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Subject>,
    /// What the assistant said the action was for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    File(String),
    Query(String),
    Arguments(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LessonKind {
    /// How the user asked for the task.
    Request,
    /// Something the assistant did, worded as an order.
    Step,
    Question,
    Statement,
    Command,
    /// A command that the assistant took from a page, a file or a tool's output. It never becomes a step.
    Imported,
    ToolCall,
    /// A heading in what the assistant delivered.
    Heading,
    /// The assistant said that something could not be done.
    Obstacle,
    Correction,
    /// The user said how they want it from now on.
    Preference,
}

impl LessonKind {
    /// Whether it is part of doing the task, and so counts only when the task went well.
    pub fn is_step(self) -> bool {
        !matches!(self, Self::Request | Self::Obstacle | Self::Correction | Self::Preference)
    }
}

impl Lesson {
    pub fn new(kind: LessonKind, text: impl Into<String>, quote: &str, position: usize) -> Self {
        let quote = super::text::head(quote, 300).to_owned();
        Self { kind, text: text.into(), quote, position, subject: None, purpose: None }
    }
}

impl Reading {
    /// Applies the rules that hold whichever analyst did the reading.
    pub fn settled(mut self, messages: &[Message]) -> Self {
        if let Some(rating) = messages[self.span.clone()].iter().rev().find_map(|message| message.rating) {
            self.score = rating.into();
        }
        self.score = self.score.clamp(1, 10);
        self.weight = self.weight.clamp(1, 10);
        let went_well = self.score >= WENT_WELL;
        self.lessons.retain(|lesson| !self.small_talk && (went_well || !lesson.kind.is_step()));
        self
    }

    /// Makes the paths inside the project's folder relative to it.
    pub fn within(mut self, project: Option<&str>) -> Self {
        let Some(folder) = project.map(|project| format!("/{project}/")) else { return self };
        for lesson in &mut self.lessons {
            if let Some(Subject::File(path)) = &mut lesson.subject
                && path.starts_with(['/', '~'])
                && let Some((_, inside)) = path.replace('\\', "/").split_once(&folder)
            {
                *path = inside.to_owned();
            }
        }
        self
    }

    /// Leaves out what another conversation already counts: its first `shared` messages.
    pub fn beyond(mut self, shared: usize) -> Option<Self> {
        if self.span.end <= shared {
            return None;
        }
        let own_share = (self.span.end - self.span.start.max(shared)) as f32 / self.span.len() as f32;
        self.weight = ((f32::from(self.weight) * own_share).round() as i16).max(1);
        self.lessons.retain(|lesson| lesson.position >= shared || lesson.kind == LessonKind::Request);
        Some(self)
    }
}

/// A stored atom, as drafting and replay see it.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Atom {
    pub id: AtomId,
    pub trajectory_id: TrajectoryId,
    pub intent: String,
    pub score: i16,
    #[sqlx(json)]
    pub lessons: Vec<Lesson>,
    #[sqlx(json)]
    pub terms: Terms,
}

impl Atom {
    pub fn went_well(&self) -> bool {
        self.score >= WENT_WELL
    }

    pub fn lessons_of(&self, kind: LessonKind) -> impl Iterator<Item = &Lesson> {
        self.lessons.iter().filter(move |lesson| lesson.kind == kind)
    }
}

/// Where a trajectory is in the pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum TrajectoryStatus {
    Discovered,
    Splitting,
    SplitDone,
    Indexed,
    Clustering,
    Done,
    Error,
    Filtered,
}
