//! A skill's states, and the rules that its learned lines stand for.

use serde::{Deserialize, Serialize};

use super::atom::{Atom, Lesson};
use super::ids::{AtomId, RuleId, TrajectoryId};

/// A draft needs this much new weight, from this many conversations.
pub const DRAFT_WEIGHT: i64 = 10;
pub const DRAFT_CONVERSATIONS: i64 = 2;
/// How long a deletion can be undone.
pub const RESTORE_DAYS: i32 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum SkillState {
    Baby,
    Main,
    Staging,
    Frozen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum RuleKind {
    Description,
    Trigger,
    Step,
    Pitfall,
    Preference,
}

/// Why a version was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum VersionSource {
    Learned,
    /// The user stated a preference, or evidence was withdrawn.
    Revised,
    Edited,
    RolledBack,
    Imported,
    /// Read back from its repository.
    Recovered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum EventKind {
    Created,
    Updated,
    Staged,
    Promoted,
    Rejected,
    Discarded,
    Edited,
    Frozen,
    Unfrozen,
    RolledBack,
    Merged,
    Split,
    Deleted,
    Restored,
}

/// A stored rule. It is part of a version when a line of that version has exactly its text, so a line that the user
/// changes stops being the engine's.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Rule {
    pub id: RuleId,
    pub kind: RuleKind,
    pub text: String,
    /// The file that came with the line, and goes with it.
    pub attachment: Option<String>,
    /// The user took it out, so it does not come back.
    pub removed: bool,
    /// What still supports it.
    #[sqlx(json)]
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub atom_id: AtomId,
    pub trajectory_id: TrajectoryId,
    pub position: usize,
    pub quote: String,
}

impl Evidence {
    pub fn of(atom: &Atom, lesson: &Lesson) -> Self {
        let (position, quote) = (lesson.position, lesson.quote.clone());
        Self { atom_id: atom.id, trajectory_id: atom.trajectory_id, position, quote }
    }
}
