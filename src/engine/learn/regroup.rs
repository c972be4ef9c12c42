//! Starts, merges and splits skills.

use itertools::Itertools;

use super::route::{ATOMS_PER_SKILL, Located, members, standing};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::error::Result;
use crate::domain::grouping::{Background, Standing};
use crate::domain::ids::{AtomId, SkillId};
use crate::domain::proposal::{self, Edit, NewRule};
use crate::domain::skill::{EventKind, RuleKind, VersionSource};
use crate::engine::skills::{Skill, acceptances, rules, trials, versions};

pub(super) async fn link(tx: &mut UserTx, atoms: &[AtomId], skill: SkillId) -> Result<()> {
    sqlx::query(sql!("routing/link")).bind(atoms).bind(skill).execute(&mut **tx).await?;
    Ok(())
}

/// It is named when its evidence is summarised.
pub(super) async fn start_baby(tx: &mut UserTx, atoms: &[AtomId]) -> Result<SkillId> {
    let id = SkillId::generate();
    sqlx::query("INSERT INTO user_skills (id, name) VALUES ($1, $1::text)").bind(id).execute(&mut **tx).await?;
    link(tx, atoms, id).await?;
    Ok(id)
}

/// Moves a twin's atoms to the skill that stays. Its pitfalls and the user's own lines were served already, so they
/// move without a trial.
pub(in crate::engine) async fn merge(tx: &mut UserTx, twin: &Skill, keeper: &Skill) -> Result<()> {
    let move_atoms = "UPDATE skill_trajectory_links \
        SET skill_id = $2, fresh = true, spent = spent OR drafted_in IS NOT NULL, drafted_in = NULL WHERE skill_id = $1";
    sqlx::query(move_atoms).bind(twin.id).bind(keeper.id).execute(&mut **tx).await?;
    let keeper = Skill::load(tx, keeper.id).await?.unwrap_or_else(|| keeper.clone());
    let (Some(twin_files), Some(base)) = (versions::served(tx, twin).await?, versions::served(tx, &keeper).await?)
    else {
        sqlx::query("DELETE FROM user_skills WHERE id = $1").bind(twin.id).execute(&mut **tx).await?;
        return tx.enqueue(Job::Project { skill: twin.id }).await;
    };
    let twin_rules = rules::of_skill(tx, twin.id).await?;
    let pitfalls =
        twin_rules.iter().filter(|rule| rule.kind == RuleKind::Pitfall && proposal::holds(&twin_files, rule)).cloned();
    let edits = pitfalls
        .map(|rule| Edit::Add { rule: NewRule::new(rule.kind, &rule.text, rule.evidence), before: None })
        .collect();
    let mut drafted = proposal::apply(&base, &rules::of_skill(tx, keeper.id).await?, edits, usize::MAX)?;
    proposal::adopt_own_text(&mut drafted.files, twin_files, &twin_rules)?;
    rules::save(tx, keeper.id, &drafted.rules).await?;
    acceptances::pass_on(tx, twin, &keeper, &drafted.files).await?;
    let note = format!("Took in {}.", twin.name);
    versions::publish(tx, &keeper, &drafted.files, VersionSource::Revised, EventKind::Merged, &note).await?;
    trials::cancel(tx, twin).await?;
    sqlx::query("DELETE FROM skill_subjects WHERE skill_id = $1").bind(twin.id).execute(&mut **tx).await?;
    let pass_on = "UPDATE user_skills SET edited = edited OR $2 WHERE id = $1";
    sqlx::query(pass_on).bind(keeper.id).bind(twin.edited).execute(&mut **tx).await?;
    sqlx::query("UPDATE user_skills SET merged_into = $2, updated_at = now() WHERE id = $1")
        .bind(twin.id)
        .bind(keeper.id)
        .execute(&mut **tx)
        .await?;
    tx.enqueue(Job::Project { skill: twin.id }).await
}

/// Moves the smaller of two kinds of task out of a skill, into the baby that it gives.
pub(super) async fn split_if_broad(
    tx: &mut UserTx,
    background: &Background,
    skill: &Skill,
    space: &str,
) -> Result<Option<SkillId>> {
    let sample = members(tx, &[skill.id], space, 2 * ATOMS_PER_SKILL).await?;
    let parts = background
        .split(&sample.iter().map(Located::point).collect_vec())
        .filter(|_| standing(skill) != Standing::Fixed);
    let Some((staying, leaving)) = parts else { return Ok(None) };
    let leaves = |atom: &&Located| {
        let own = background.profile(&[atom.point()]);
        own.similarity(&leaving) > own.similarity(&staying)
    };
    let atoms =
        members(tx, &[skill.id], space, i64::MAX).await?.iter().filter(leaves).map(|atom| atom.id).collect_vec();
    sqlx::query("UPDATE rule_evidence SET atom_id = NULL WHERE atom_id = ANY($1)")
        .bind(&atoms)
        .execute(&mut **tx)
        .await?;
    let note = format!("{} tasks of another kind moved to a skill of their own.", atoms.len());
    versions::record(tx, skill, EventKind::Split, skill.version, &note).await?;
    start_baby(tx, &atoms).await.map(Some)
}
