//! Settles a close call between skills by asking the model.

use super::regroup;
use crate::domain::error::Result;
use crate::domain::ids::{AtomId, SkillId, UserId};
use crate::engine::{Engine, Outcome, skills};
use crate::models::analyst::place::choose;

/// `shortlist` is best first by vectors and keywords.
pub async fn place(engine: &Engine, user: UserId, atom: AtomId, shortlist: &[SkillId]) -> Result<Outcome> {
    let mut tx = engine.db.begin(user).await?;
    let task = sqlx::query_scalar(
        "SELECT intent || '. ' || summary FROM atoms WHERE id = $1 AND state IN ('deferred', 'failed')",
    );
    let Some(task): Option<String> = task.bind(atom).fetch_optional(&mut *tx).await? else { return Ok(Outcome::Done) };
    let options = "SELECT id, description FROM user_skills WHERE id = ANY($1) AND merged_into IS NULL ORDER BY array_position($1, id)";
    let options: Vec<(SkillId, String)> = sqlx::query_as(options).bind(shortlist).fetch_all(&mut *tx).await?;
    let (ids, descriptions): (Vec<_>, Vec<_>) = options.into_iter().unzip();
    drop(tx);

    let chosen = match engine.model_for(user).await? {
        Some(model) if ids.len() > 1 => choose(&model.chat, &model.meter("route", None), &task, &descriptions).await?,
        _ => Some(0),
    };

    let mut tx = engine.change_library(user).await?;
    let settle = "UPDATE atoms SET state = 'routed', error = NULL WHERE id = $1 AND state IN ('deferred', 'failed') RETURNING trajectory_id";
    let Some(trajectory) = sqlx::query_scalar(settle).bind(atom).fetch_optional(&mut *tx).await? else {
        return Ok(Outcome::Done);
    };
    let heir = sqlx::query_scalar("SELECT coalesce(merged_into, id) FROM user_skills WHERE id = $1");
    let skill = match heir.bind(chosen.and_then(|index| ids.get(index))).fetch_optional(&mut *tx).await? {
        Some(skill) => regroup::link(&mut tx, &[atom], skill).await.map(|()| skill)?,
        None => regroup::start_baby(&mut tx, &[atom]).await?,
    };
    skills::trials::score_uses(&mut tx, &[trajectory]).await?;
    skills::evidence_changed(&mut tx, skill).await?;
    tx.commit().await?;
    Ok(Outcome::Done)
}
