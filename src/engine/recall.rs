//! Finds the skills that fit a request, and the version of each that the conversation gets.

use std::time::Duration;

use itertools::Itertools;
use pgvector::Vector;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Engine;
use super::learn::index::reembed;
use super::soul::state::served_profile;
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::atom::Terms;
use crate::domain::canary::gets_candidate;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::relevance::{Match, best, request_digest, request_text};
use crate::domain::skill_document::SkillDocument;
use crate::domain::text::own_words::{injected, injected_profile};
use crate::domain::text::words::terms;
use crate::formats::check_id;
use crate::models::meter::estimate_tokens;

pub const DEFAULT_TOKENS: u32 = 4000;
/// How long a chat waits for an embedding service before keywords have to do.
const CHAT_PATIENCE: Duration = Duration::from_secs(1);

/// Where the requests are made.
#[derive(Debug, Clone, Copy)]
pub struct Setting<'a> {
    /// With one, each recalled skill counts as used in it, and may be a candidate on trial.
    pub conversation: Option<&'a str>,
    /// With one, the skills of other projects are left out.
    pub project: Option<&'a str>,
    /// A skill that would take the text past this is left out whole.
    pub max_tokens: u32,
    /// A reply is waiting on the answer, so nothing slow may happen.
    pub is_urgent: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Recall {
    /// At most three, best first.
    pub skills: Vec<Recalled>,
    /// The skills, ready for a system prompt, in a tag that keeps them from being learned again.
    pub text: String,
    /// How the user likes to work, for a system prompt too. Null until a profile has been made.
    pub profile: Option<String>,
    /// What to show under the reply. Null when no skill fits.
    pub badge: Option<Badge>,
    /// Whether only keywords could be compared, because the embedding service is away.
    pub keywords_only: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Recalled {
    pub name: String,
    pub version: i32,
    pub description: String,
    pub project: Option<String>,
    pub fit: f32,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Badge {
    pub en: String,
    pub zh: String,
}

#[derive(sqlx::FromRow)]
struct Served {
    id: SkillId,
    name: String,
    version: i32,
    project: Option<String>,
    examples: i32,
    meaning: Option<f32>,
    #[sqlx(json)]
    keywords: Terms,
}

#[derive(sqlx::FromRow)]
struct Offer {
    /// The version that the conversation has had, unless it has been withdrawn.
    kept: Option<i32>,
    has_used: bool,
    candidate: Option<i32>,
}

/// One answer for each request.
pub async fn recall(engine: &Engine, user: UserId, requests: &[String], setting: Setting<'_>) -> Result<Vec<Recall>> {
    setting.conversation.map(check_id).transpose()?;
    let any = sqlx::query_scalar("SELECT EXISTS (SELECT FROM user_skills WHERE state <> 'baby')");
    let mut tx = engine.db.begin(user).await?;
    let profile = served_profile(&mut tx).await?.map(|profile| injected_profile(&profile));
    if !any.fetch_one(&mut *tx).await? {
        return Ok(requests.iter().map(|_| Recall { profile: profile.clone(), ..Recall::default() }).collect());
    }
    drop(tx);
    let texts = requests.iter().map(|request| request_text(request)).collect_vec();
    let embedded = async {
        let space = if setting.is_urgent { engine.space(user).await? } else { reembed(engine, user).await? };
        Result::<_>::Ok((engine.embed(user, &space, &texts, setting.is_urgent).await?, space))
    };
    let embedded = match setting.is_urgent {
        true => tokio::time::timeout(CHAT_PATIENCE, embedded).await.ok().and_then(Result::ok),
        false => embedded.await.map(Some).or_else(|error| {
            if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Throttled | ErrorKind::Waiting) {
                Ok(None)
            } else {
                Err(error)
            }
        })?,
    };
    let mut tx = engine.db.begin(user).await?;
    let mut answers = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        let meaning =
            embedded.as_ref().map(|(vectors, space)| (Vector::from(vectors[index].clone()), space.name.as_str()));
        let keywords_only = meaning.is_none();
        let fitting = fitting(&mut tx, text, meaning, setting.project).await?;
        answers.push(Recall {
            keywords_only,
            profile: profile.clone(),
            ..hand_out(&mut tx, fitting, request_digest(&requests[index]), setting).await?
        });
    }
    tx.commit().await?;
    Ok(answers)
}

async fn fitting(
    tx: &mut UserTx,
    request: &str,
    meaning: Option<(Vector, &str)>,
    project: Option<&str>,
) -> Result<Vec<(Served, f32)>> {
    let (terms, (embedding, space)) = (terms(request), meaning.unzip());
    if terms.is_empty() {
        return Ok(Vec::new());
    }
    let find =
        sqlx::query_as(sql!("recall/matches")).bind(embedding).bind(space).bind(Vec::from_iter(&terms)).bind(project);
    let served: Vec<Served> = find.fetch_all(&mut **tx).await?;
    if space.is_some() && served.iter().any(|skill| skill.meaning.is_none()) {
        tx.enqueue(Job::Reembed).await?;
    }
    let matches = served.iter().map(|skill| Match {
        meaning: skill.meaning,
        keywords: &skill.keywords,
        examples: skill.examples as usize,
    });
    let best = best(&terms, &matches.collect_vec());
    let mut served = served.into_iter().map(Some).collect_vec();
    Ok(best.into_iter().filter_map(|(index, fit)| Some((served[index].take()?, fit))).collect())
}

async fn hand_out(tx: &mut UserTx, fitting: Vec<(Served, f32)>, request: Uuid, setting: Setting<'_>) -> Result<Recall> {
    let mut recall = Recall::default();
    for (skill, fit) in fitting {
        let (version, trial) = version_for(tx, &skill, setting.conversation).await?;
        let load =
            sqlx::query_scalar("SELECT files ->> 'SKILL.md' FROM skill_versions WHERE skill_id = $1 AND version = $2");
        let Some(text): Option<String> = load.bind(skill.id).bind(version).fetch_optional(&mut **tx).await? else {
            continue;
        };
        let SkillDocument { description, body, .. } = SkillDocument::parse(&text)?;
        let block = injected(&skill.name, version, &body);
        if estimate_tokens(&recall.text) + estimate_tokens(&block) > setting.max_tokens as usize {
            continue;
        }
        if let Some(conversation) = setting.conversation {
            sqlx::query(sql!("recall/record"))
                .bind(skill.id)
                .bind(conversation)
                .bind(version)
                .bind(trial)
                .bind(request)
                .execute(&mut **tx)
                .await?;
        }
        recall.text += &block;
        recall.skills.push(Recalled { name: skill.name, version, description, project: skill.project, fit });
    }
    let names = |separator| recall.skills.iter().map(|skill| &skill.name).join(separator);
    let noun = if recall.skills.len() > 1 { "skills" } else { "skill" };
    recall.badge = (!recall.skills.is_empty()).then(|| Badge {
        en: format!("Used your {noun}: {}", names(", ")),
        zh: format!("使用了你的专属技能：{}", names("、")),
    });
    Ok(recall)
}

/// The version to serve, and the trial that chose it. Only a conversation new to the skill can be assigned at random.
async fn version_for(tx: &mut UserTx, skill: &Served, conversation: Option<&str>) -> Result<(i32, Option<i32>)> {
    let Some(conversation) = conversation else { return Ok((skill.version, None)) };
    let offer: Offer =
        sqlx::query_as(sql!("recall/offer")).bind(skill.id).bind(conversation).fetch_one(&mut **tx).await?;
    let trial = offer.candidate.filter(|_| !offer.has_used);
    let drawn = trial.filter(|&candidate| gets_candidate(skill.id, candidate, conversation));
    Ok((offer.kept.or(drawn).unwrap_or(skill.version), trial))
}
