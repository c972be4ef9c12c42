//! A user's whole library as it was, and going back to that.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use serde::Serialize;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::{Skill, edit, projection, summarise, trials, versions};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::page::{Page, Window};
use crate::domain::skill::{EventKind, SkillState};
use crate::domain::trial::Verdict;
use crate::engine::Engine;

type Served = BTreeMap<SkillId, i32>;

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct Snapshot {
    /// Such as `s3`.
    pub name: String,
    pub taken_at: DateTime<Utc>,
    pub skills: i64,
}

/// The names of the skills that each thing happened to.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Undone {
    /// They serve their earlier text, as a new version.
    pub rolled_back: Vec<String>,
    /// They were learned since, and are babies again. Their versions are kept.
    pub unserved: Vec<String>,
    /// They had been merged into another since.
    pub unmerged: Vec<String>,
    /// Their candidate was drafted since.
    pub trials_discarded: Vec<String>,
    /// They differ, and were left alone.
    pub frozen: Vec<String>,
}

/// Newest first.
pub async fn list(engine: &Engine, user: UserId, window: &Window) -> Result<Page<Snapshot>> {
    let list = "SELECT 's' || number AS name, taken_at, (SELECT count(*) FROM jsonb_object_keys(versions)) AS skills \
        FROM library_snapshots ORDER BY number DESC";
    window.slice(sqlx::query_as(list).fetch_all(&mut *engine.db.begin(user).await?).await?)
}

/// `target` is a snapshot's name, a time in RFC 3339, or a date, which means its end in the night's time zone.
pub async fn roll_back_all(engine: &Engine, user: UserId, target: &str) -> Result<Undone> {
    let mut tx = engine.change_library(user).await?;
    let (moment, then) = served_then(engine, &mut tx, target.trim()).await?;
    let ids = Vec::from_iter(then.keys().copied());
    let unmerge = sqlx::query_scalar(sql!("skills/unmerge")).bind(&ids).bind(moment);
    let unmerged: Vec<SkillId> = unmerge.fetch_all(&mut *tx).await?;
    let all = "SELECT id FROM user_skills \
        WHERE (version IS NOT NULL OR id = ANY($1)) AND merged_into IS NULL AND deleted_at IS NULL ORDER BY name";
    let mut undone = Undone::default();
    for id in sqlx::query_scalar(all).bind(&ids).fetch_all(&mut *tx).await? {
        let Some(skill) = Skill::load(&mut tx, id).await? else { continue };
        if unmerged.contains(&id) {
            versions::record(&mut tx, &skill, EventKind::Restored, skill.version, "Its merge was rolled back.").await?;
            summarise(&mut tx, id).await?;
            tx.enqueue(Job::Tend { skill: id }).await?;
            undone.unmerged.push(skill.name.clone());
        }
        roll_back(&mut tx, skill, then.get(&id).copied(), moment, &mut undone).await?;
    }
    tx.commit().await?;
    projection::let_lag(projection::project_all(engine, user).await);
    Ok(undone)
}

async fn roll_back(
    tx: &mut UserTx,
    skill: Skill,
    version: Option<i32>,
    moment: DateTime<Utc>,
    undone: &mut Undone,
) -> Result<()> {
    if skill.state == SkillState::Frozen {
        undone.frozen.extend((version != skill.version).then_some(skill.name));
        return Ok(());
    }
    if let Some(trial) = trials::current(tx, skill.id).await?.filter(|trial| trial.started_at >= moment) {
        trials::settle(tx, &skill, &trial, Verdict::Discarded, "the library was rolled back").await?;
        undone.trials_discarded.push(skill.name.clone());
    }
    match version {
        Some(version) if edit::serve_again(tx, &skill, version).await? => undone.rolled_back.push(skill.name),
        // What the user wrote or imported is none of the night's doing.
        None if !skill.edited => {
            sqlx::query(sql!("skills/unserve")).bind(skill.id).execute(&mut **tx).await?;
            versions::record(tx, &skill, EventKind::RolledBack, None, "Rolled back to before it was learned.").await?;
            undone.unserved.push(skill.name);
        }
        _ => {}
    }
    Ok(())
}

async fn served_then(engine: &Engine, tx: &mut UserTx, target: &str) -> Result<(DateTime<Utc>, Served)> {
    let unknown = || {
        Error::not_found(format!(
            "{target:?} is no date such as 2027-01-31, no time in RFC 3339, and none of the snapshots"
        ))
        .with_hint("`skillmill skills snapshots` lists those.")
    };
    let next_day = target
        .parse::<NaiveDate>()
        .ok()
        .filter(|_| target.len() == "2027-01-31".len())
        .and_then(|date| date.succ_opt());
    let moment = next_day.map(|day| engine.timetable.schedule.moment(day.and_time(NaiveTime::MIN)));
    let (moment, Json(served)) = match moment.or(DateTime::parse_from_rfc3339(target).ok().map(|time| time.to_utc())) {
        Some(moment) => (moment, sqlx::query_scalar(sql!("skills/served_at")).bind(moment).fetch_one(&mut **tx).await?),
        None => {
            let find = sqlx::query_as("SELECT taken_at, versions FROM library_snapshots WHERE 's' || number = $1");
            find.bind(target).fetch_optional(&mut **tx).await?.ok_or_else(unknown)?
        }
    };
    Ok((moment, served))
}
