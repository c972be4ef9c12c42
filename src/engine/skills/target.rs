//! Keeps up what recall matches a skill by.

use itertools::Itertools;
use pgvector::Vector;
use sqlx::types::Json;

use super::Skill;
use crate::db::sql;
use crate::domain::atom::Terms;
use crate::domain::error::Result;
use crate::domain::ids::{SkillId, UserId};
use crate::domain::relevance::{Example, Target};
use crate::domain::text::words::terms;
use crate::engine::Engine;

/// The description counts as one more example, so a skill can be recalled even when it has no atoms.
pub async fn retarget(engine: &Engine, user: UserId, id: SkillId) -> Result<()> {
    let Some(skill) = Skill::load(&mut engine.db.begin(user).await?, id).await?.filter(Skill::is_served) else {
        return Ok(());
    };
    let space = engine.space(user).await?;
    let meanings = engine.meanings(user, &space, std::slice::from_ref(&skill.description)).await?;
    let (described, described_terms) =
        (meanings.of(&skill.description), terms(&skill.description).into_iter().map(|term| (term, 1.0)).collect());
    let mut tx = engine.change_library(user).await?;
    let atoms: Vec<(String, Vector, Vector, Json<Terms>)> =
        sqlx::query_as(sql!("skills/examples")).bind(skill.id).bind(&space.name).fetch_all(&mut *tx).await?;
    let examples = atoms.iter().map(|(request, asked, whole, terms)| Example {
        request,
        request_embedding: asked.as_slice(),
        embedding: whole.as_slice(),
        terms,
    });
    let description = Example {
        request: &skill.description,
        request_embedding: described,
        embedding: described,
        terms: &described_terms,
    };
    let target = Target::of(&examples.chain([description]).collect_vec());
    // A new description has queued this job again.
    let store = "UPDATE user_skills SET recall_space = $2, recall_embedding = $3, keywords = $4, examples = $5 WHERE id = $1 AND description = $6";
    let store = sqlx::query(store)
        .bind(skill.id)
        .bind(&space.name)
        .bind(Vector::from(target.embedding))
        .bind(Json(target.keywords));
    store.bind(atoms.len() as i32).bind(&skill.description).execute(&mut *tx).await?;
    tx.commit().await
}
