//! What the runs of a suite gave, and what they rest on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::suite::Case;
use crate::domain::text::one_line;

/// A shorter quote is found in almost any text.
const MIN_QUOTE_BYTES: usize = 6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Results {
    pub basis: Basis,
    pub repeats: usize,
    pub cases: Vec<Case>,
    pub claims: Option<Claims>,
    /// Whether the note judge applies. Null while that is not known.
    pub produces_documents: Option<bool>,
    /// When the reference is the candidate, it has no runs of its own.
    pub runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Cache::is_empty")]
    pub cache: Cache,
}

/// What was paid for on this skill and these cases, with another runner, another judge or more repeats.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cache {
    pub runs: Vec<Run>,
    pub claims: Vec<CachedClaims>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CachedClaims {
    pub basis: Basis,
    pub claims: Claims,
}

/// Results count only while all of this still holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Basis {
    /// A hash of the candidate, with its scripts.
    pub skill: String,
    pub reference: String,
    pub suite: String,
    pub runner: RunnerId,
    /// Null when only assertions were checked.
    pub judge: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RunnerId {
    Model {
        name: String,
        cut_at: Option<usize>,
    },
    /// Arguments may hold a key, so only their hash is kept.
    Command {
        program: String,
        digest: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    Vanilla,
    Reference,
    Candidate,
}

/// One case, run once in one arm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub case: String,
    pub arm: Arm,
    pub repeat: usize,
    /// A hash of all that the answer depends on.
    pub answer_key: String,
    /// A hash of all that the grade and the note depend on.
    pub grade_key: String,
    pub answer: Option<Answer>,
    /// A run without one is neither a pass nor a failure.
    pub grade: Option<Grade>,
    pub note: Option<NoteScores>,
    /// What the runner or a judge failed with.
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    pub text: String,
    /// Prompt and output. For a command, an estimate.
    pub tokens: u64,
    pub millis: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Grade {
    /// Whether each held.
    pub assertions: Vec<bool>,
    pub requirements: Vec<Graded>,
    pub level: Option<Level>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct Graded {
    pub reason: String,
    pub met: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Excellent,
    Good,
    Fair,
    Poor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct NoteScores {
    pub structure: NoteScore,
    pub density: NoteScore,
    pub links: NoteScore,
    pub actionability: NoteScore,
    pub fidelity: NoteScore,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct NoteScore {
    pub quote: String,
    pub score: i32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Claims {
    pub produces_documents: bool,
    pub claims: Vec<Claim>,
}

/// Something that a skill says it can do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub text: String,
    /// Where the skill says so.
    pub quote: String,
    /// The ids of the cases that test it. Null until they have been matched.
    pub cases: Option<Vec<String>>,
}

impl Arm {
    pub const ALL: [Self; 3] = [Self::Vanilla, Self::Reference, Self::Candidate];
}

impl Cache {
    fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.claims.is_empty()
    }
}

impl Results {
    /// How many answers, grades and notes there are.
    pub fn steps_done(&self) -> usize {
        let steps = self.runs.iter().flat_map(|run| [run.answer.is_some(), run.grade.is_some(), run.note.is_some()]);
        steps.filter(|is_done| *is_done).count()
    }

    /// Only the first repeat is scored as a note, which holds the cost down.
    pub fn wants_note(&self, run: &Run) -> bool {
        self.produces_documents == Some(true) && self.basis.judge.is_some() && run.repeat == 0
    }

    pub fn is_finished(&self, run: &Run) -> bool {
        run.grade.is_some() && (run.note.is_some() || !self.wants_note(run))
    }

    /// The arm whose runs stand for `arm`.
    pub fn stand_in(&self, arm: Arm) -> Arm {
        if arm == Arm::Reference && self.basis.reference == self.basis.skill { Arm::Candidate } else { arm }
    }
}

impl Grade {
    pub fn passes(&self) -> bool {
        self.assertions.iter().all(|&held| held)
            && self.requirements.iter().all(|graded| graded.met)
            && !matches!(self.level, Some(Level::Fair | Level::Poor))
    }
}

impl NoteScores {
    pub const DIMENSIONS: [&str; 5] = ["structure", "density", "links", "actionability", "fidelity"];

    pub fn each(&self) -> [&NoteScore; 5] {
        [&self.structure, &self.density, &self.links, &self.actionability, &self.fidelity]
    }

    /// Refuses a score that is out of range or does not quote `output`.
    pub fn check(&self, output: &str) -> Result<(), String> {
        for (name, NoteScore { quote, score }) in Self::DIMENSIONS.iter().zip(self.each()) {
            if !(1..=10).contains(score) {
                return Err(format!("the score for {name} is not from 1 to 10"));
            }
            if !is_quote(quote, output) {
                return Err(format!("the quote for {name} is not a few words copied exactly from the output"));
            }
        }
        Ok(())
    }
}

/// Only white space may differ.
pub fn is_quote(quote: &str, text: &str) -> bool {
    let (quote, text) = (one_line(quote), one_line(text));
    quote.len() >= MIN_QUOTE_BYTES.min(text.len()).max(1) && text.contains(&quote)
}
