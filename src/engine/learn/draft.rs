//! Has an analyst propose a skill's next version, and opens the trial for it.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use itertools::Itertools;
use tokio::task::block_in_place;

use super::{BURST_PAUSE, burst_is_before};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::atom::{Atom, LessonKind, TrajectoryStatus};
use crate::domain::error::Result;
use crate::domain::ids::{AtomId, SkillId, UserId, fingerprint};
use crate::domain::local;
use crate::domain::patch::Body;
use crate::domain::proposal::{self, Drafted, LATER_EDITS, Naming, Proposal};
use crate::domain::skill::{Rule, RuleKind, VersionSource};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use crate::domain::text::one_off::mask_addressee;
use crate::domain::text::words::terms;
use crate::domain::trial::is_held_out;
use crate::engine::skills::{self, Skill, manage, rules, tend, trials, versions};
use crate::engine::{Engine, Outcome};
use crate::models::analyst;

const ATOMS_CONSIDERED: i64 = 200;

#[derive(sqlx::FromRow)]
struct Considered {
    #[sqlx(flatten)]
    atom: Atom,
    conversation_id: String,
    drafted: bool,
    spent: bool,
}

/// All that a draft starts from.
struct Basis {
    skill: Skill,
    files: Option<Files>,
    rules: Vec<Rule>,
    /// Without those that are held out.
    seen: Vec<Considered>,
    considered: Vec<AtomId>,
    elsewhere: HashMap<String, f32>,
    project: Option<String>,
}

pub async fn draft(engine: &Engine, user: UserId, id: SkillId) -> Result<Outcome> {
    let mut tx = engine.change_library(user).await?;
    let Some(skill) = skills::due_for_draft(&mut tx, id).await? else { return Ok(Outcome::Done) };
    if burst_is_before(&mut tx, TrajectoryStatus::Done).await? {
        return Ok(Outcome::Again(BURST_PAUSE));
    }
    if skill.version.is_none() && manage::yield_if_known(&mut tx, &skill).await? {
        return tx.commit().await.map(|()| Outcome::Done);
    }
    let basis = basis(&mut tx, skill).await?;
    drop(tx);

    let proposal = propose(engine, user, &basis).await?;

    let mut tx = engine.change_library(user).await?;
    let Some(skill) = skills::due_for_draft(&mut tx, id).await? else { return Ok(Outcome::Done) };
    let mark = "UPDATE skill_trajectory_links SET fresh = false WHERE skill_id = $1 AND (atom_id = ANY($2) OR $3) RETURNING atom_id";
    let is_sample = basis.considered.len() as i64 == ATOMS_CONSIDERED;
    let present: Vec<AtomId> =
        sqlx::query_scalar(mark).bind(id).bind(&basis.considered).bind(is_sample).fetch_all(&mut *tx).await?;
    if skill.version != basis.skill.version || basis.seen.iter().any(|seen| !present.contains(&seen.atom.id)) {
        return Ok(Outcome::Again(Duration::ZERO));
    }
    let rules = rules::of_skill(&mut tx, id).await?;
    let drafted = match (&basis.files, proposal.naming) {
        (Some(files), _) => Some(proposal::apply(files, &rules, proposal.edits, LATER_EDITS)?),
        (None, Some(naming)) => first_draft(&mut tx, &skill, naming, proposal.edits).await?,
        (None, None) => None,
    };
    if let Some(drafted) = drafted {
        rules::save(&mut tx, id, &drafted.rules).await?;
        open_trial(&mut tx, &skill, &basis.seen, &drafted).await?;
    }
    tx.commit().await?;
    Ok(Outcome::Done)
}

async fn basis(tx: &mut UserTx, skill: Skill) -> Result<Basis> {
    let mut seen: Vec<Considered> =
        sqlx::query_as(sql!("skills/evidence")).bind(skill.id).bind(ATOMS_CONSIDERED).fetch_all(&mut **tx).await?;
    let considered = seen.iter().map(|considered| considered.atom.id).collect();
    let conversations = seen.iter().map(|considered| considered.atom.trajectory_id).unique().count();
    seen.retain(|Considered { atom, conversation_id, drafted, spent }| {
        // A first draft is only compared with having no skill, which is not worth going without a correction for.
        let is_needed = skill.version.is_none() && atom.lessons_of(LessonKind::Correction).next().is_some();
        *drafted
            || *spent
            || is_needed
            || !is_held_out(fingerprint(conversation_id.as_bytes()).as_u128(), conversations)
    });
    let elsewhere =
        sqlx::query_as(sql!("skills/terms_elsewhere")).bind(skill.id).fetch_all(&mut **tx).await?.into_iter().collect();
    mask_addressees(&mut seen);
    let project = sqlx::query_scalar("SELECT project FROM user_skills WHERE id = $1").bind(skill.id);
    Ok(Basis {
        project: project.fetch_one(&mut **tx).await?,
        files: versions::served(tx, &skill).await?,
        rules: rules::of_skill(tx, skill.id).await?,
        skill,
        seen,
        considered,
        elsewhere,
    })
}

fn mask_addressees(seen: &mut [Considered]) {
    let said = seen.iter().flat_map(|Considered { atom, .. }| {
        let requests = atom.lessons_of(LessonKind::Request).flat_map(|request| terms(&request.text));
        requests.map(|term| (term, atom.trajectory_id))
    });
    let conversations = said.unique().counts_by(|(term, _)| term);
    let recurs = |term: &str| conversations.get(term) > Some(&1);
    for lesson in seen.iter_mut().flat_map(|seen| &mut seen.atom.lessons) {
        if lesson.kind == LessonKind::Request {
            lesson.text = mask_addressee(&lesson.text, recurs);
        }
    }
}

async fn propose(engine: &Engine, user: UserId, basis: &Basis) -> Result<Proposal> {
    if let Some(model) = engine.model_for(user).await? {
        let lines = basis.files.as_ref().map(|files| Body::new(&files[SKILL_FILE]).sectioned_items());
        let atoms = basis.seen.iter().filter(|seen| !seen.drafted).map(|seen| &seen.atom).collect_vec();
        let material = analyst::draft::Material { atoms: &atoms, lines: lines.as_deref(), rules: &basis.rules };
        return analyst::draft::propose(&model.chat, &model.meter("draft", Some(basis.skill.id)), &material).await;
    }
    let atoms = basis.seen.iter().map(|seen| seen.atom.clone()).collect_vec();
    let lines = basis
        .rules
        .iter()
        .filter(|rule| basis.files.as_ref().is_some_and(|files| proposal::holds(files, rule)))
        .collect_vec();
    let material = local::draft::Material {
        atoms: &atoms,
        lines: &lines,
        elsewhere: &basis.elsewhere,
        project: basis.project.as_deref(),
    };
    let meanings = engine.meanings_where_possible(user, &*engine.space(user).await?, &material.texts()).await?;
    Ok(block_in_place(|| local::draft::draft(&material, &meanings)))
}

/// Gives the skill its name and its first text, unless that would say nothing but when to use it.
async fn first_draft(
    tx: &mut UserTx,
    skill: &Skill,
    naming: Naming,
    edits: Vec<proposal::Edit>,
) -> Result<Option<Drafted>> {
    let name = skills::free_name(tx, skill.id, &naming.names).await?;
    let metadata = BTreeMap::from([("learned-by".to_owned(), "skillmill".to_owned())]);
    let document = SkillDocument::new(&name, naming.full_description(), metadata, format!("\n# {}\n", naming.title));
    let mut drafted = proposal::apply(&Files::from([(SKILL_FILE.into(), document.render())]), &[], edits, usize::MAX)?;
    let stated = tend::apply_preferences(tx, skill.id, &mut drafted.files).await?;
    if stated == 0 && drafted.rules.iter().all(|rule| rule.kind == RuleKind::Trigger) {
        return Ok(None);
    }
    drafted.changes += stated;
    drafted.rules.extend([naming.description].into_iter().chain(naming.examples));
    sqlx::query("UPDATE user_skills SET name = $2 WHERE id = $1").bind(skill.id).bind(name).execute(&mut **tx).await?;
    Ok(Some(drafted))
}

async fn open_trial(tx: &mut UserTx, skill: &Skill, seen: &[Considered], drafted: &Drafted) -> Result<()> {
    let mut version = skill.version;
    if drafted.changes > 0 {
        let conversations = seen.iter().map(|seen| seen.atom.trajectory_id).unique().count();
        let verb = if skill.version.is_some() { "Change" } else { "Learn" };
        let lines = if drafted.changes == 1 { "line" } else { "lines" };
        let message = format!("{verb} {} {lines} from {conversations} conversations", drafted.changes);
        let candidate = versions::add(tx, skill, &drafted.files, VersionSource::Learned, &message).await?;
        trials::open(tx, skill, candidate).await?;
        tx.enqueue(Job::Check { skill: skill.id }).await?;
        version = Some(candidate);
    }
    let mark = "UPDATE skill_trajectory_links SET drafted_in = $2 WHERE atom_id = ANY($1) AND drafted_in IS NULL";
    sqlx::query(mark).bind(seen.iter().map(|seen| seen.atom.id).collect_vec()).bind(version).execute(&mut **tx).await?;
    Ok(())
}
