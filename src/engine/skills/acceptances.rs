//! The scanner's findings that the user has accepted for a stored skill.

use itertools::Itertools;

use super::Skill;
use crate::db::UserTx;
use crate::db::queue::Job;
use crate::domain::error::{Error, Result};
use crate::domain::gate::bundle::Bundle;
use crate::domain::gate::findings::{Acceptance, findings, obstacles};
use crate::domain::ids::SkillId;
use crate::domain::skill_document::Files;

/// Opens the message that lists the findings in the way.
pub const FOUND: &str = "the scan found";

/// The high findings that the user has looked at and accepts, by id.
#[derive(Debug, Default)]
pub struct Accepting {
    pub ids: Vec<String>,
    pub reason: String,
}

pub(in crate::engine) async fn of_skill(tx: &mut UserTx, skill: SkillId) -> Result<Vec<Acceptance>> {
    let load = "SELECT finding.id, skill.name AS skill, finding.rule, finding.file, finding.reason \
        FROM accepted_findings finding JOIN user_skills skill ON skill.id = finding.skill_id WHERE skill.id = $1";
    Ok(sqlx::query_as(load).bind(skill).fetch_all(&mut **tx).await?)
}

pub(in crate::engine) async fn add(tx: &mut UserTx, skill: SkillId, acceptance: &Acceptance) -> Result<()> {
    let Acceptance { id, rule, file, reason, .. } = acceptance;
    let save = "INSERT INTO accepted_findings (skill_id, id, rule, file, reason) VALUES ($1, $2, $3, $4, $5) \
        ON CONFLICT (user_id, skill_id, id) DO UPDATE SET reason = $5";
    sqlx::query(save).bind(skill).bind(id).bind(rule).bind(file).bind(reason).execute(&mut **tx).await?;
    tx.enqueue(Job::Project { skill }).await
}

/// Fails unless every high finding in `files` was accepted before, or is now.
pub(super) async fn settle(tx: &mut UserTx, skill: &Skill, files: &Files, accepting: &Accepting) -> Result<()> {
    let found = obstacles(&skill.name, files, &of_skill(tx, skill.id).await?);
    if !found.iter().all(|found| accepting.ids.contains(&found.id)) {
        let listed = found.iter().map(|found| format!("{} [{}]", found.summary(), found.id)).join("; ");
        return Err(Error::invalid(format!("{FOUND} {listed}")).with_hint(format!(
            "If you have read that and trust it, give `skillmill skills edit`, `skills import` or `sync` {} --reason TEXT",
            found.iter().map(|found| format!("--accept {}", found.id)).unique().join(" "),
        )));
    }
    for found in found {
        add(tx, skill.id, &found.acceptance(&accepting.reason)?).await?;
    }
    Ok(())
}

/// For `files` that hold lines of both skills. A finding's id depends on its skill's name.
pub(in crate::engine) async fn pass_on(tx: &mut UserTx, from: &Skill, to: &Skill, files: &Files) -> Result<()> {
    let accepted = of_skill(tx, from.id).await?;
    let [before, after] = [from, to].map(|skill| findings(&Bundle::with_records(&skill.name, files), &accepted));
    for (before, after) in before.iter().zip(after) {
        if let Some(reason) = &before.accepted {
            add(tx, to.id, &after.acceptance(reason)?).await?;
        }
    }
    Ok(())
}
