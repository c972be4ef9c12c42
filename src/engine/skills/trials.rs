//! A candidate's trial, from opening to verdict. A skill has at most one open.

use super::{Change, Skill, due_for_draft, finish, versions};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, TrajectoryId, UserId};
use crate::domain::skill::{EventKind, SkillState};
use crate::domain::trial::{TRIAL_DAYS, Tally, Verdict};
use crate::engine::Engine;

#[derive(Debug, sqlx::FromRow)]
pub(in crate::engine) struct Trial {
    pub version: i32,
    pub base_version: Option<i32>,
    #[sqlx(json)]
    pub replay: Tally,
    pub started_at: chrono::DateTime<chrono::Utc>,
    pub seconds_left: f64,
    /// Whether a conversation has recalled the skill within the length of a trial.
    pub in_use: bool,
}

/// Settles the open trial as the user says.
pub async fn settle_by_hand(engine: &Engine, user: UserId, name: &str, verdict: Verdict) -> Result<Change> {
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    let trial = current(&mut tx, skill.id)
        .await?
        .ok_or_else(|| Error::new(ErrorKind::Conflict, format!("{name} has no candidate on trial")))?;
    settle(&mut tx, &skill, &trial, verdict, "the user chose so").await?;
    finish(engine, tx, skill.id).await
}

pub(in crate::engine) async fn current(tx: &mut UserTx, skill: SkillId) -> Result<Option<Trial>> {
    Ok(sqlx::query_as(sql!("trials/open")).bind(skill).bind(TRIAL_DAYS).fetch_optional(&mut **tx).await?)
}

/// Gives each use of a skill in these trajectories its score, and has the trials that gain one looked at.
pub(in crate::engine) async fn score_uses(tx: &mut UserTx, trajectories: &[TrajectoryId]) -> Result<()> {
    for skill in sqlx::query_scalar(sql!("trials/score_uses")).bind(trajectories).fetch_all(&mut **tx).await? {
        tx.enqueue(Job::Check { skill }).await?;
    }
    Ok(())
}

pub(in crate::engine) async fn open(tx: &mut UserTx, skill: &Skill, candidate: i32) -> Result<()> {
    let open = sqlx::query("INSERT INTO skill_trials (skill_id, version, base_version) VALUES ($1, $2, $3)");
    open.bind(skill.id).bind(candidate).bind(skill.version).execute(&mut **tx).await?;
    Ok(())
}

/// Shows that a candidate has passed the checks and waits for more evidence.
pub(in crate::engine) async fn stage(tx: &mut UserTx, skill: &Skill, trial: &Trial) -> Result<()> {
    if skill.state == SkillState::Main {
        sqlx::query("UPDATE user_skills SET state = 'staging' WHERE id = $1").bind(skill.id).execute(&mut **tx).await?;
        versions::record(
            tx,
            skill,
            EventKind::Staged,
            Some(trial.version),
            &format!("Version {} is on trial.", trial.version),
        )
        .await?;
    }
    Ok(())
}

/// Ends an open trial because main is about to change or be frozen. Its evidence counts as new again.
pub(in crate::engine) async fn cancel(tx: &mut UserTx, skill: &Skill) -> Result<()> {
    let Some(trial) = current(tx, skill.id).await? else { return Ok(()) };
    let refresh = "UPDATE skill_trajectory_links SET fresh = true WHERE skill_id = $1 AND drafted_in = $2";
    sqlx::query(refresh).bind(skill.id).bind(trial.version).execute(&mut **tx).await?;
    settle(tx, skill, &trial, Verdict::Discarded, "the skill changed during its trial").await
}

pub(in crate::engine) async fn settle(
    tx: &mut UserTx,
    skill: &Skill,
    trial: &Trial,
    verdict: Verdict,
    reason: &str,
) -> Result<()> {
    let (event, done) = match verdict {
        Verdict::Promoted if trial.base_version.is_none() => (EventKind::Created, "published"),
        Verdict::Promoted => (EventKind::Promoted, "promoted"),
        Verdict::Rejected => (EventKind::Rejected, "rejected"),
        Verdict::Discarded => (EventKind::Discarded, "discarded"),
    };
    let explanation = format!("Version {} was {done}: {reason}.", trial.version);
    let close = "UPDATE skill_trials SET verdict = $2, explanation = $3, decided_at = now() WHERE skill_id = $1 AND verdict IS NULL";
    sqlx::query(close).bind(skill.id).bind(verdict).bind(&explanation).execute(&mut **tx).await?;
    if verdict == Verdict::Promoted {
        versions::serve(tx, skill, trial.version, event, &explanation).await?;
    } else {
        // The atoms go back to the buffer for a later draft, but only new ones can bring that draft about.
        let give_back = "WITH main AS (UPDATE user_skills SET state = 'main' WHERE id = $1 AND state = 'staging') \
            UPDATE skill_trajectory_links SET drafted_in = NULL, spent = true WHERE skill_id = $1 AND drafted_in = $2";
        sqlx::query(give_back).bind(skill.id).bind(trial.version).execute(&mut **tx).await?;
        versions::withdraw(tx, skill, Some(trial.version)).await?;
        versions::record(tx, skill, event, skill.version, &explanation).await?;
    }
    if due_for_draft(tx, skill.id).await?.is_some() {
        tx.enqueue(Job::Draft { skill: skill.id }).await?;
    }
    Ok(())
}
