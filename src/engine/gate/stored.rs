//! One version of a stored skill, with its suite and its results in PostgreSQL.

use serde::Serialize;
use serde_json::{Value, json};
use sqlx::types::Json;

use crate::db::{UserTx, sql};
use crate::domain::error::{Context, Error, ErrorKind, Result};
use crate::domain::gate::bundle::Bundle;
use crate::domain::gate::findings::Acceptance;
use crate::domain::gate::plan::RealTask;
use crate::domain::gate::records::{EVALS_FOLDER, SUITES, read_suite};
use crate::domain::gate::results::Results;
use crate::domain::gate::ruling::ReleaseStatus;
use crate::domain::gate::suite::Suite;
use crate::domain::gate::summary::Figures;
use crate::domain::ids::{SkillId, TrajectoryId, UserId};
use crate::domain::page::{Page, Window};
use crate::domain::skill_document::{Files, is_valid_name};
use crate::domain::text::head;
use crate::domain::text::own_words::without_injected;
use crate::engine::skills::{Skill, acceptances, versions};
use crate::engine::{Engine, trajectories};
use crate::formats::storable;

const TURNS_SHOWN: usize = 8;
const TURN_CHARS: usize = 1500;

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct StoredSkill {
    #[sqlx(rename = "user_id")]
    pub(super) user: UserId,
    pub(super) id: SkillId,
    pub name: String,
    pub version: i32,
}

/// Without a `version`, the one that is served.
pub async fn find(engine: &Engine, user: UserId, name: &str, version: Option<i32>) -> Result<StoredSkill> {
    let mut tx = engine.db.begin(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    let version = version.unwrap_or(skill.require_text()?);
    versions::files(&mut tx, &skill, version).await?;
    Ok(StoredSkill { user, id: skill.id, name: skill.name, version })
}

/// The skills that are served, by name.
pub async fn list(engine: &Engine, user: UserId, window: &Window) -> Result<Page<StoredSkill>> {
    let list = "SELECT user_id, id, name, version FROM user_skills \
        WHERE state <> 'baby' AND deleted_at IS NULL AND merged_into IS NULL AND name > coalesce($1, '') ORDER BY name LIMIT $2";
    let list =
        sqlx::query_as(list).bind(window.position::<String>()?.filter(|name| is_valid_name(name))).bind(window.rows());
    let skills = list.fetch_all(&mut *engine.db.begin(user).await?).await?;
    Ok(window.page(skills, |skill: &StoredSkill| skill.name.clone()))
}

/// Removes the cases and outputs that drew on conversations, or on rules that `skills` have lost with them.
pub(in crate::engine) async fn forget(tx: &mut UserTx, conversation_ids: &[&str], skills: &[SkillId]) -> Result<()> {
    sqlx::query(sql!("gate/forget")).bind(conversation_ids).bind(skills).execute(&mut **tx).await?;
    Ok(())
}

impl StoredSkill {
    pub(super) async fn bundle(&self, tx: &mut UserTx) -> Result<Bundle> {
        self.bundle_at(tx, self.version).await
    }

    pub(super) async fn reference(&self, tx: &mut UserTx) -> Result<Bundle> {
        let version: Option<i32> =
            sqlx::query_scalar(sql!("gate/reference")).bind(self.id).fetch_one(&mut **tx).await?;
        self.bundle_at(tx, version.unwrap_or(self.version)).await
    }

    async fn bundle_at(&self, tx: &mut UserTx, version: i32) -> Result<Bundle> {
        Ok(Bundle::of_texts(&self.name, self.files(tx, version).await?))
    }

    async fn files(&self, tx: &mut UserTx, version: i32) -> Result<Files> {
        let skill = Skill::named(tx, &self.name).await?;
        versions::files(tx, &skill, version).await
    }

    /// Until one is stored, the one that came with an imported skill.
    pub(super) async fn suite(&self, tx: &mut UserTx) -> Result<Option<Suite>> {
        let load = sqlx::query_scalar(sql!("gate/suite")).bind(self.id).bind(self.version);
        if let Some(Json(suite)) = load.fetch_optional(&mut **tx).await? {
            return Ok(Some(suite));
        }
        let files = self.files(tx, self.version).await?;
        let brought = SUITES.iter().find_map(|name| files.get_key_value(&format!("{EVALS_FOLDER}/{name}")));
        brought.map(|(path, text)| read_suite(path, text.as_bytes())).transpose()
    }

    /// Stores nothing that rests on a conversation that was forgotten while the model wrote.
    pub(super) async fn save_suite(&self, engine: &Engine, suite: &Suite, written_from: Option<&Bundle>) -> Result<()> {
        let mut tx = engine.change_library(self.user).await?;
        let now = self.bundle(&mut tx).await?;
        if written_from.is_some_and(|then| *then != now) {
            return Err(changed_meanwhile());
        }
        let save = "INSERT INTO eval_suites (skill_id, produces_documents) VALUES ($1, $2) \
            ON CONFLICT (user_id, skill_id) DO UPDATE SET produces_documents = $2";
        sqlx::query(save).bind(self.id).bind(suite.produces_documents).execute(&mut *tx).await?;
        let save = sqlx::query_scalar(sql!("gate/save_cases")).bind(self.id).bind(jsonb(&suite.cases)?);
        let strays: i64 = save.bind(written_from.is_some()).fetch_one(&mut *tx).await?;
        if strays > 0 {
            return Err(Error::new(ErrorKind::Conflict, "a case draws on a conversation that is not stored"));
        }
        tx.commit().await
    }

    /// Those of this version, or else the newest of another: they are stale, but hold runs that need not be repeated.
    pub(super) async fn results(&self, engine: &Engine) -> Result<Option<Results>> {
        let load =
            "SELECT results FROM eval_results WHERE skill_id = $1 ORDER BY version = $2 DESC, ran_at DESC LIMIT 1";
        let load = sqlx::query_scalar(load).bind(self.id).bind(self.version);
        Ok(load.fetch_optional(&mut *engine.db.begin(self.user).await?).await?.map(|Json(results)| results))
    }

    /// Forgetting changes the skill or its suite, so outputs that were under way then are not stored.
    pub(super) async fn save_results(&self, engine: &Engine, results: &Results) -> Result<()> {
        let mut tx = engine.change_library(self.user).await?;
        let (bundle, reference) = (self.bundle(&mut tx).await?, self.reference(&mut tx).await?);
        let suite = self.suite(&mut tx).await?.unwrap_or_default();
        let basis = &results.basis;
        if [&basis.skill, &basis.reference, &basis.suite]
            != [&bundle.digest(), &reference.digest(), &suite.digest(&bundle)]
        {
            return Err(changed_meanwhile());
        }
        let Figures { vanilla, reference, candidate, coverage, .. } = Figures::of(results);
        let arms = json!({"vanilla": vanilla, "reference": reference, "candidate": candidate});
        let save = sqlx::query(sql!("gate/save_results")).bind(self.id).bind(self.version).bind(jsonb(results)?);
        save.bind(arms).bind(coverage).execute(&mut *tx).await?;
        tx.commit().await
    }

    pub(super) async fn real_tasks(&self, engine: &Engine, most: usize) -> Result<Vec<RealTask>> {
        let mut tx = engine.db.begin(self.user).await?;
        let find = sqlx::query_as(sql!("gate/held_out")).bind(self.id).bind(most as i64);
        let atoms: Vec<(TrajectoryId, String, i32, i32)> = find.fetch_all(&mut *tx).await?;
        let mut tasks = Vec::new();
        for (trajectory, conversation_id, start, end) in atoms {
            let messages = trajectories::messages_in(&mut tx, trajectory, start..end).await?;
            let turns = messages.iter().filter(|message| message.is_user_turn()).take(TURNS_SHOWN);
            let user_turns = turns.map(|turn| head(&without_injected(&turn.text), TURN_CHARS).to_owned()).collect();
            tasks.push(RealTask { conversation_id, user_turns });
        }
        Ok(tasks)
    }

    pub(super) async fn accepted(&self, engine: &Engine) -> Result<Vec<Acceptance>> {
        acceptances::of_skill(&mut engine.db.begin(self.user).await?, self.id).await
    }

    pub(super) async fn accept(&self, engine: &Engine, acceptance: &Acceptance) -> Result<()> {
        let mut tx = engine.db.begin(self.user).await?;
        acceptances::add(&mut tx, self.id, acceptance).await?;
        tx.commit().await
    }

    pub(super) async fn note_ruling(&self, engine: &Engine, status: ReleaseStatus, is_released: bool) -> Result<()> {
        let mut tx = engine.db.begin(self.user).await?;
        let note = sqlx::query(sql!("gate/note_ruling")).bind(self.id).bind(self.version);
        note.bind(status).bind(is_released).execute(&mut *tx).await?;
        tx.commit().await
    }
}

/// A model can write a NUL, which jsonb refuses.
fn jsonb(value: &impl Serialize) -> Result<Value> {
    serde_json::to_vec(value).and_then(|json| serde_json::from_slice(&storable(&json))).context("writing JSON")
}

fn changed_meanwhile() -> Error {
    Error::new(ErrorKind::Conflict, "the skill or its suite changed meanwhile").with_hint("Ask again.")
}
