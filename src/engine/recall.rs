//! Finds the skills that fit a request.

use itertools::Itertools;
use pgvector::Vector;
use serde::Serialize;

use super::Engine;
use super::learn::index::reembed;
use crate::db::{UserTx, sql};
use crate::domain::atom::Terms;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::redact::redact;
use crate::domain::relevance::{Match, best};
use crate::domain::skill_document::SkillDocument;
use crate::domain::text::own_words::{INJECTED_TAG, without_injected};
use crate::domain::text::words::terms;
use crate::domain::text::{brief, head};

/// A request says what it is about well within this.
const REQUEST_CHARACTERS: usize = 1000;

/// Where the requests are made.
#[derive(Debug, Default, Clone, Copy)]
pub struct Setting<'a> {
    /// With one, each recalled skill counts as used in it.
    pub conversation: Option<&'a str>,
    /// With one, the skills of other projects are left out.
    pub project: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct Recall {
    pub skills: Vec<Recalled>,
    /// The skills, ready for a system prompt, in a tag that keeps them from being learned again.
    pub text: String,
    /// Whether only keywords could be compared, because the embedding service is away.
    pub keywords_only: bool,
}

#[derive(Debug, Serialize)]
pub struct Recalled {
    pub name: String,
    pub version: i32,
    pub description: String,
    pub project: Option<String>,
    pub fit: f32,
}

#[derive(sqlx::FromRow)]
struct Candidate {
    id: SkillId,
    name: String,
    description: String,
    version: i32,
    project: Option<String>,
    examples: i32,
    meaning: Option<f32>,
    #[sqlx(json)]
    keywords: Terms,
}

/// One answer for each request.
pub async fn recall(engine: &Engine, user: UserId, requests: &[String], setting: Setting<'_>) -> Result<Vec<Recall>> {
    let requests = requests
        .iter()
        .map(|text| brief(&redact(&without_injected(head(text, 100_000))), REQUEST_CHARACTERS))
        .collect_vec();
    let any = sqlx::query_scalar("SELECT EXISTS (SELECT FROM user_skills WHERE state <> 'baby')");
    if !any.fetch_one(&mut *engine.db.begin(user).await?).await? {
        return Ok(requests
            .iter()
            .map(|_| Recall { skills: Vec::new(), text: String::new(), keywords_only: false })
            .collect());
    }
    let embedded = async {
        let space = reembed(engine, user).await?;
        Result::<_>::Ok((engine.embed(user, &space, &requests).await?, space))
    };
    let embedded = match embedded.await {
        Err(error) if error.kind == ErrorKind::Unavailable => None,
        other => Some(other?),
    };
    let mut tx = engine.db.begin(user).await?;
    let mut answers = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let meaning =
            embedded.as_ref().map(|(vectors, space)| (Vector::from(vectors[index].clone()), space.name.as_str()));
        answers.push(answer(&mut tx, request, meaning, setting).await?);
    }
    tx.commit().await?;
    Ok(answers)
}

async fn answer(
    tx: &mut UserTx,
    request: &str,
    meaning: Option<(Vector, &str)>,
    setting: Setting<'_>,
) -> Result<Recall> {
    let mut recall = Recall { skills: Vec::new(), text: String::new(), keywords_only: meaning.is_none() };
    let (terms, (embedding, space)) = (terms(request), meaning.unzip());
    if terms.is_empty() {
        return Ok(recall);
    }
    let find = sqlx::query_as(sql!("recall/matches"))
        .bind(embedding)
        .bind(space)
        .bind(Vec::from_iter(&terms))
        .bind(setting.project);
    let candidates: Vec<Candidate> = find.fetch_all(&mut **tx).await?;
    let matches = candidates.iter().map(|skill| Match {
        meaning: skill.meaning,
        keywords: &skill.keywords,
        examples: skill.examples as usize,
    });
    for (index, fit) in best(&terms, &matches.collect_vec()) {
        let Candidate { id, name, description, version, project, .. } = &candidates[index];
        let load =
            sqlx::query_scalar("SELECT files ->> 'SKILL.md' FROM skill_versions WHERE skill_id = $1 AND version = $2");
        let text: String = load.bind(id).bind(version).fetch_one(&mut **tx).await?;
        let body =
            SkillDocument::parse(&text)?.body.replace(&format!("</{INJECTED_TAG}"), &format!("<\\/{INJECTED_TAG}"));
        recall.text +=
            &format!("<{INJECTED_TAG} skill=\"{name}\" version=\"{version}\">\n{}\n</{INJECTED_TAG}>\n", body.trim());
        recall.skills.push(Recalled {
            name: name.clone(),
            version: *version,
            description: description.clone(),
            project: project.clone(),
            fit,
        });
        if let Some(conversation) = setting.conversation {
            let record = "INSERT INTO skill_uses (skill_id, conversation_id, version) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
            sqlx::query(record).bind(id).bind(conversation).bind(version).execute(&mut **tx).await?;
        }
    }
    Ok(recall)
}
