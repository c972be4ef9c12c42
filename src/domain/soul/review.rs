//! The clinical review of a system's parts. A diagnosis alone is no progress, so pain stays mapped until it is mended.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::error::{Error, Result};
use crate::domain::pattern::pattern;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Maturity {
    Mature,
    Prototype,
    Embryonic,
    Waste,
    Retired,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Disposition {
    Keep,
    Grow,
    Merge,
    Retire,
    Archive,
    Excrete,
    Bundle,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CloseGate {
    #[default]
    PainMapped,
    Closeable,
}

/// One text, or several.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Shown {
    One(String),
    Several(Vec<String>),
}

impl Shown {
    pub fn texts(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Surface {
    pub body_part: String,
    pub technical_surface: String,
    pub tissue_class: String,
    pub maturity: Maturity,
    /// Empty, or "none", for a part that does not hurt.
    pub current_pain: String,
    pub evidence: Shown,
    pub disposition: Disposition,
    pub owner: String,
    /// What shows that each was done.
    pub containment: Option<Shown>,
    pub repair: Option<Shown>,
    pub verification: Option<Shown>,
    /// It is worked out here, whatever the caller claims.
    #[serde(skip_deserializing)]
    #[schema(read_only, required = false)]
    pub close_gate: CloseGate,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct ReviewRequest {
    pub review_scope: String,
    pub surfaces: Vec<Surface>,
    #[serde(default)]
    pub evidence_sources: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Review {
    pub status: &'static str,
    pub review_scope: String,
    pub evidence_sources: Vec<String>,
    pub rows: Vec<Surface>,
    pub closeable_rows: usize,
    pub pain_mapped_rows: usize,
}

fn is_absent(text: &str) -> bool {
    ["", "none", "no", "n/a", "-", "无"].contains(&text.trim().to_lowercase().as_str())
}

/// A promise to do it shows nothing.
fn shows_something(shown: &Shown) -> bool {
    let promise = pattern!(
        r"(?i)^\W*(?:(?:todo|tbd|pending|planned|will|to be|not (?:yet|done|started|verified|tested))\b|(?:false|none|no|n/a)\W*$|待办|待定|尚未|未完成|计划)"
    );
    let is_promise = |text: &str| promise.is_match(text);
    shown.texts().iter().any(|text| !is_absent(text) && !is_promise(text))
}

pub fn review(ReviewRequest { review_scope, surfaces: mut rows, evidence_sources }: ReviewRequest) -> Result<Review> {
    for (index, row) in rows.iter_mut().enumerate() {
        let named = [
            ("body_part", &row.body_part),
            ("technical_surface", &row.technical_surface),
            ("tissue_class", &row.tissue_class),
            ("owner", &row.owner),
        ];
        let blank = named.into_iter().find(|(_, text)| text.trim().is_empty()).map(|(field, _)| field);
        if let Some(field) = blank.or((!shows_something(&row.evidence)).then_some("evidence")) {
            return Err(Error::invalid(format!("surface {} has no {field}", index + 1)));
        }
        let is_mended = [&row.containment, &row.repair, &row.verification]
            .iter()
            .all(|step| step.as_ref().is_some_and(shows_something));
        row.close_gate =
            if is_absent(&row.current_pain) || is_mended { CloseGate::Closeable } else { CloseGate::PainMapped };
    }
    let closeable_rows = rows.iter().filter(|row| row.close_gate == CloseGate::Closeable).count();
    Ok(Review {
        status: "ok",
        review_scope,
        evidence_sources,
        pain_mapped_rows: rows.len() - closeable_rows,
        closeable_rows,
        rows,
    })
}
