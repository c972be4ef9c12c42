//! Checks a candidate, replays it on held-out atoms, and settles its trial when the evidence allows.

use std::time::Duration;

use sqlx::types::Json;

use crate::db::{UserTx, sql};
use crate::domain::atom::Atom;
use crate::domain::canary::Canary;
use crate::domain::conversation::Message;
use crate::domain::error::Result;
use crate::domain::ids::{SkillId, UserId, fingerprint};
use crate::domain::local::fit;
use crate::domain::patch::Body;
use crate::domain::proposal::{fault, holds};
use crate::domain::skill_document::{Files, SKILL_FILE};
use crate::domain::trial::{Standing, Verdict, Winner};
use crate::engine::skills::trials::{self, Trial};
use crate::engine::skills::{Skill, acceptances, rules, versions};
use crate::engine::{Engine, Outcome, trajectories};
use crate::models::analyst::replay;

#[derive(sqlx::FromRow)]
struct HeldOut {
    #[sqlx(flatten)]
    atom: Atom,
    start_message: i32,
    end_message: i32,
}

pub async fn check(engine: &Engine, user: UserId, id: SkillId) -> Result<Outcome> {
    loop {
        let mut tx = engine.change_library(user).await?;
        let Some((skill, trial)) = Skill::load(&mut tx, id).await?.zip(trials::current(&mut tx, id).await?) else {
            return Ok(Outcome::Done);
        };
        let candidate = versions::files(&mut tx, &skill, trial.version).await?;
        let base = versions::served(&mut tx, &skill).await?;
        if let Some(objection) = objection(&mut tx, id, &candidate, base.as_ref()).await? {
            trials::settle(&mut tx, &skill, &trial, Verdict::Rejected, &objection).await?;
            return tx.commit().await.map(|()| Outcome::Done);
        }
        let next: Option<HeldOut> = sqlx::query_as(sql!("trials/held_out")).bind(id).fetch_optional(&mut *tx).await?;
        let Some(held_out) = next.filter(|_| trial.replay.wants_more(base.is_none())) else {
            let outcome = decide(&mut tx, &skill, &trial).await?;
            return tx.commit().await.map(|()| outcome);
        };
        let messages = trajectories::messages_in(
            &mut tx,
            held_out.atom.trajectory_id,
            held_out.start_message..held_out.end_message,
        )
        .await?;
        drop(tx);

        let winner = compare(
            engine,
            user,
            id,
            &held_out.atom,
            &messages,
            &candidate[SKILL_FILE],
            base.as_ref().map(|base| base[SKILL_FILE].as_str()),
        )
        .await?;

        // Each comparison commits, so a failure or a crash never pays for one twice.
        let mut tx = engine.change_library(user).await?;
        let spend = sqlx::query("UPDATE skill_trajectory_links SET spent = true WHERE atom_id = $1 AND NOT spent")
            .bind(held_out.atom.id);
        let is_first_use = spend.execute(&mut *tx).await?.rows_affected() == 1;
        if let Some(mut now) =
            trials::current(&mut tx, id).await?.filter(|now| is_first_use && now.version == trial.version)
        {
            now.replay.count(winner);
            let store = sqlx::query("UPDATE skill_trials SET replay = $2 WHERE skill_id = $1 AND verdict IS NULL");
            store.bind(id).bind(Json(now.replay)).execute(&mut *tx).await?;
            tx.commit().await?;
        }
    }
}

/// Why a candidate may not be served, whatever replay says.
async fn objection(tx: &mut UserTx, skill: SkillId, candidate: &Files, base: Option<&Files>) -> Result<Option<String>> {
    let rules = rules::of_skill(tx, skill).await?;
    let is_unfounded = rules
        .iter()
        .any(|rule| rule.evidence.is_empty() && holds(candidate, rule) && !base.is_some_and(|base| holds(base, rule)));
    let accepted = acceptances::of_skill(tx, skill).await?;
    Ok(fault(candidate, &accepted).or(is_unfounded.then(|| "the evidence for a new line was withdrawn".to_owned())))
}

async fn compare(
    engine: &Engine,
    user: UserId,
    skill: SkillId,
    atom: &Atom,
    messages: &[Message],
    candidate: &str,
    base: Option<&str>,
) -> Result<Winner> {
    if let Some(model) = engine.model_for(user).await? {
        let candidate_first = fingerprint(atom.id.0.as_bytes()).as_u128().is_multiple_of(2);
        return replay::compare(
            &model.chat,
            &model.meter("replay", Some(skill)),
            messages,
            candidate,
            base,
            candidate_first,
        )
        .await;
    }
    let [candidate, base] = [candidate, base.unwrap_or("")].map(|text| Body::new(text).sectioned_items());
    let meanings = engine
        .meanings_where_possible(user, &*engine.space(user).await?, &fit::texts(atom, [&candidate, &base]))
        .await?;
    Ok(fit::compare(atom, &candidate, &base, &meanings))
}

async fn decide(tx: &mut UserTx, skill: &Skill, trial: &Trial) -> Result<Outcome> {
    let scores = "SELECT version = $2, score FROM skill_uses WHERE skill_id = $1 AND trial = $2 AND score IS NOT NULL ORDER BY atom_id";
    let scores: Vec<(bool, i16)> =
        sqlx::query_as(scores).bind(skill.id).bind(trial.version).fetch_all(&mut **tx).await?;
    let mut canary = Canary::default();
    scores.into_iter().for_each(|(had_candidate, score)| canary.count(had_candidate, score));
    let is_first = trial.base_version.is_none();
    let store = sqlx::query("UPDATE skill_trials SET canary = $2 WHERE skill_id = $1 AND verdict IS NULL");
    store.bind(skill.id).bind((!is_first).then_some(Json(canary))).execute(&mut **tx).await?;
    match (Standing {
        replay: trial.replay,
        canary,
        is_first,
        is_over: trial.seconds_left <= 0.0,
        in_use: trial.in_use,
    })
    .verdict()
    {
        Some((verdict, reason)) => trials::settle(tx, skill, trial, verdict, &reason).await.map(|()| Outcome::Done),
        None => {
            trials::stage(tx, skill, trial).await.map(|()| Outcome::Again(Duration::from_secs_f64(trial.seconds_left)))
        }
    }
}
