//! The scanner's findings that the user has accepted for a stored skill.

use crate::db::UserTx;
use crate::db::queue::Job;
use crate::domain::error::Result;
use crate::domain::gate::findings::Acceptance;
use crate::domain::ids::SkillId;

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
