//! Places a user's new atoms with skills, all at once, so that the order in which they came matters little.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;
use pgvector::Vector;
use tokio::task::block_in_place;

use super::index::reembed;
use super::{BURST_PAUSE, burst_is_before, regroup};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::atom::{Terms, TrajectoryStatus};
use crate::domain::error::Result;
use crate::domain::grouping::{Background, Point, Profile, Standing};
use crate::domain::ids::{AtomId, SkillId, TrajectoryId, UserId};
use crate::domain::skill::SkillState;
use crate::engine::skills::{self, Skill};
use crate::engine::{Engine, Outcome, trajectories};

/// Grouping is quadratic in this.
const ATOMS_AT_ONCE: i64 = 2000;
/// How many earlier atoms show what is usual for the user, and how many stand for a skill.
const BACKGROUND_ATOMS: i64 = 600;
pub(super) const ATOMS_PER_SKILL: i64 = 40;

#[derive(sqlx::FromRow)]
pub(super) struct Located {
    pub id: AtomId,
    trajectory_id: TrajectoryId,
    skill_id: Option<SkillId>,
    embedding: Vector,
    request_embedding: Vector,
    #[sqlx(json)]
    terms: Terms,
}

impl Located {
    pub fn point(&self) -> Point<'_> {
        Point { embedding: self.embedding.as_slice(), request: self.request_embedding.as_slice(), terms: &self.terms }
    }
}

pub async fn route(engine: &Engine, user: UserId) -> Result<Outcome> {
    let mut tx = engine.db.begin(user).await?;
    let count: i64 =
        sqlx::query_scalar("SELECT count(*) FROM atoms WHERE state = 'indexed'").fetch_one(&mut *tx).await?;
    if count == 0 {
        return Ok(Outcome::Done);
    }
    if count < ATOMS_AT_ONCE && burst_is_before(&mut tx, TrajectoryStatus::Indexed).await? {
        return Ok(Outcome::Again(BURST_PAUSE));
    }
    sqlx::query(
        "UPDATE evolution_trajectories SET status = 'clustering' WHERE status = 'indexed' AND processed_at IS NULL",
    )
    .execute(&mut *tx)
    .await?;
    tx.commit().await?;
    let space = reembed(engine, user).await?;
    let has_model = !matches!(engine.model_for(user).await, Ok(None));

    let mut tx = engine.change_library(user).await?;
    let waiting: Vec<Located> =
        sqlx::query_as(sql!("routing/waiting")).bind(&space.name).bind(ATOMS_AT_ONCE).fetch_all(&mut *tx).await?;
    let recent: Vec<Located> =
        sqlx::query_as(sql!("routing/recent")).bind(&space.name).bind(BACKGROUND_ATOMS).fetch_all(&mut *tx).await?;
    let background = Background::of(&waiting.iter().chain(&recent).map(Located::point).collect_vec());
    let ids = waiting.iter().map(|atom| atom.id).collect_vec();
    sqlx::query("UPDATE atoms SET state = 'routed' WHERE id = ANY($1)").bind(&ids).execute(&mut *tx).await?;

    // An atom that was read again has kept its skill.
    let mut touched: BTreeSet<SkillId> = waiting.iter().filter_map(|atom| atom.skill_id).collect();
    let loaded: Vec<(AtomId, SkillId)> =
        sqlx::query_as(sql!("routing/link_loaded")).bind(&ids).fetch_all(&mut *tx).await?;
    touched.extend(loaded.iter().map(|(_, skill)| skill));
    let new = waiting
        .iter()
        .filter(|atom| atom.skill_id.is_none() && loaded.iter().all(|(id, _)| *id != atom.id))
        .collect_vec();
    touched.extend(
        place(&mut tx, &background, &new, new.iter().map(|atom| atom.id).collect(), &space.name, has_model).await?,
    );
    let routed = waiting.iter().map(|atom| atom.trajectory_id).dedup().collect_vec();
    trajectories::advance(&mut tx, &routed, None).await?;
    skills::trials::score_uses(&mut tx, &routed).await?;
    for skill in touched {
        skills::evidence_changed(&mut tx, skill).await?;
    }
    tx.commit().await?;
    Ok(if count > ATOMS_AT_ONCE { Outcome::Again(Duration::ZERO) } else { Outcome::Done })
}

/// Merges the skills that have grown alike, around those that changed since the last snapshot.
pub(in crate::engine) async fn merge_duplicates(tx: &mut UserTx) -> Result<()> {
    let around: Vec<AtomId> = sqlx::query_scalar(sql!("night/changed_skills")).fetch_all(&mut **tx).await?;
    let space =
        sqlx::query_scalar("SELECT space FROM atoms WHERE id = ANY($1) AND space IS NOT NULL ORDER BY id DESC LIMIT 1");
    let Some(space): Option<String> = space.bind(&around).fetch_optional(&mut **tx).await? else { return Ok(()) };
    let recent: Vec<Located> =
        sqlx::query_as(sql!("routing/recent")).bind(&space).bind(BACKGROUND_ATOMS).fetch_all(&mut **tx).await?;
    let background = Background::of(&recent.iter().map(Located::point).collect_vec());
    for skill in place(tx, &background, &[], around, &space, false).await? {
        skills::evidence_changed(tx, skill).await?;
    }
    Ok(())
}

/// Links the `new` atoms to skills, old or new, merges twins among the skills nearest to the atoms `around`, and gives
/// the skills whose atoms changed.
async fn place(
    tx: &mut UserTx,
    background: &Background,
    new: &[&Located],
    around: Vec<AtomId>,
    space: &str,
    has_model: bool,
) -> Result<Vec<SkillId>> {
    let shortlist = sqlx::query_as(sql!("routing/shortlist")).bind(around).bind(space);
    let mut near: Vec<Skill> = shortlist.fetch_all(&mut **tx).await?;
    let members = members(tx, &near.iter().map(|skill| skill.id).collect_vec(), space, ATOMS_PER_SKILL).await?;
    let members = members.iter().into_group_map_by(|atom| atom.skill_id);
    near.retain(|skill| members.contains_key(&Some(skill.id)));
    let profile =
        |skill: &Skill| background.profile(&members[&Some(skill.id)].iter().map(|atom| atom.point()).collect_vec());
    let mut groups: Vec<(Profile, Standing)> = near.iter().map(|skill| (profile(skill), standing(skill))).collect();

    let served = (0..near.len())
        .filter(|&index| has_model && near[index].version.is_some() && !near[index].deleted)
        .collect_vec();
    let mut clear = Vec::new();
    for atom in new {
        let own = background.profile(&[atom.point()]);
        if let Some(close) = background.close_call(&own, &served.iter().map(|&index| &groups[index].0).collect_vec()) {
            sqlx::query("UPDATE atoms SET state = 'deferred' WHERE id = $1").bind(atom.id).execute(&mut **tx).await?;
            let shortlist = std::array::from_fn(|rank| close.get(rank).map(|&index| near[served[index]].id));
            tx.enqueue(Job::Place { atom: atom.id, shortlist }).await?;
        } else {
            groups.push((own, Standing::Loose));
            clear.push(atom.id);
        }
    }

    let mut touched = Vec::new();
    for kind in
        block_in_place(|| background.kinds(&groups)).into_iter().sorted_by_key(|kind| kind.iter().copied().min())
    {
        let atoms = kind.iter().filter_map(|index| clear.get(index.checked_sub(near.len())?).copied()).collect_vec();
        let by_rank = |&index: &usize| std::cmp::Reverse((groups[index].1, members[&Some(near[index].id)].len()));
        let existing = kind
            .iter()
            .copied()
            .filter(|&index| index < near.len())
            .sorted_by_key(by_rank)
            .map(|index| &near[index])
            .collect_vec();
        let Some((keeper, twins)) = existing.split_first() else {
            touched.push(regroup::start_baby(tx, &atoms).await?);
            continue;
        };
        if !atoms.is_empty() || !twins.is_empty() {
            regroup::link(tx, &atoms, keeper.id).await?;
            for twin in twins {
                regroup::merge(tx, twin, keeper).await?;
            }
            touched.extend(regroup::split_if_broad(tx, background, keeper, space).await?);
            touched.push(keeper.id);
        }
    }
    Ok(touched)
}

pub(super) async fn members(tx: &mut UserTx, skills: &[SkillId], space: &str, each: i64) -> Result<Vec<Located>> {
    Ok(sqlx::query_as(sql!("routing/members")).bind(skills).bind(space).bind(each).fetch_all(&mut **tx).await?)
}

pub(super) fn standing(skill: &Skill) -> Standing {
    match skill.state {
        _ if skill.edited || skill.stays_apart || skill.deleted => Standing::Fixed,
        SkillState::Frozen => Standing::Fixed,
        SkillState::Baby => Standing::Loose,
        SkillState::Main | SkillState::Staging => Standing::Drafted,
    }
}
