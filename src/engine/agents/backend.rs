//! What an agent's side needs of skillmill, from a database here or from a `serve` elsewhere.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::types::Json;
use utoipa::ToSchema;

use super::remote::Remote;
use crate::db::sql;
use crate::domain::conversation::Conversation;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::evolution::Lessons;
use crate::domain::ids::UserId;
use crate::domain::page::Page;
use crate::domain::redact::redact;
use crate::domain::skill_document::Files;
use crate::engine::Engine;
use crate::engine::learn::files::{self, Ingested, Sources};
use crate::engine::learn::ingest::Redacted;
use crate::engine::learn::live::{self, Accepted};
use crate::engine::recall::{Recall, Setting, recall};
use crate::engine::skills::acceptances::Accepting;
use crate::engine::skills::edit::{TakenBack, take_back};
use crate::engine::skills::evolve::{Evolved, evolve_stored};
use crate::engine::skills::library::{self, ListedSkill, ShownSkill};
use crate::engine::soul::{self, state::ShownSoul};
use crate::formats::Problem;

#[derive(Clone)]
pub enum Backend {
    Local { engine: Arc<Engine>, user: UserId },
    Remote(Remote),
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Owner {
    /// Marks the folders that were synced from this user's library.
    pub uuid: String,
}

impl Backend {
    pub async fn owner(&self) -> Result<Owner> {
        match self {
            Self::Local { user, .. } => Ok(Owner { uuid: user.to_string() }),
            Self::Remote(remote) => remote.get(&["user"], &[]).await,
        }
    }

    pub async fn ingest(&self, sources: &Sources) -> Result<Ingested> {
        let remote = match self {
            Self::Local { engine, user } => return files::ingest(engine, *user, sources, false).await,
            Self::Remote(remote) => remote,
        };
        let mut reading = sources.read();
        while let Some(Redacted(conversation)) = reading.next().await? {
            match remote.submit(&conversation, sources.quiet.is_zero(), true).await {
                Ok(accepted) => reading.ingested.count(accepted.result),
                Err(error) if matches!(error.kind, ErrorKind::TooLarge | ErrorKind::Invalid | ErrorKind::Conflict) => {
                    reading.ingested.problems.push(Problem {
                        path: conversation.id.into(),
                        line: None,
                        cause: error.message,
                    })
                }
                Err(error) => return Err(error),
            }
        }
        Ok(reading.ingested)
    }

    pub async fn submit(&self, conversation: Conversation, ended: bool) -> Result<Accepted> {
        match self {
            Self::Local { engine, user } => live::submit_live(engine, *user, conversation, None, ended, false).await,
            // The server has to see a password once to know it again in further turns.
            Self::Remote(remote) => remote.submit(&conversation, ended, false).await,
        }
    }

    /// One answer for each request.
    pub async fn recall(&self, requests: &[String], setting: Setting<'_>) -> Result<Vec<Recall>> {
        let remote = match self {
            Self::Local { engine, user } => return recall(engine, *user, requests, setting).await,
            Self::Remote(remote) => remote,
        };
        let (Setting { conversation, project, max_tokens, .. }, mut answers) = (setting, Vec::new());
        for text in requests {
            let body = json!({"text": redact(text), "conversation_id": conversation, "project": project, "max_tokens": max_tokens});
            answers.push(remote.post(&["recall"], body).await?);
        }
        Ok(answers)
    }

    pub async fn rate(&self, conversation_id: &str, message: Option<u32>, rating: u8) -> Result<()> {
        match self {
            Self::Local { engine, user } => live::rate(engine, *user, conversation_id, message, rating).await.map(drop),
            Self::Remote(remote) => {
                let body = json!({"conversation_id": conversation_id, "message": message, "rating": rating});
                remote.post::<Value>(&["feedback"], body).await.map(drop)
            }
        }
    }

    pub async fn skills(&self) -> Result<Vec<ListedSkill>> {
        let remote = match self {
            Self::Local { engine, user } => {
                return Ok(library::list(engine, *user, &Default::default(), &Default::default()).await?.items);
            }
            Self::Remote(remote) => remote,
        };
        let (mut skills, mut cursor) = (Vec::new(), Some("0".to_owned()));
        while let Some(position) = cursor {
            let page: Page<ListedSkill> = remote.get(&["skills"], &[("limit", "200"), ("cursor", &position)]).await?;
            skills.extend(page.items);
            cursor = page.next_cursor;
        }
        Ok(skills)
    }

    pub async fn profile(&self) -> Result<Option<String>> {
        let soul: ShownSoul = match self {
            Self::Local { engine, user } => soul::state::show(engine, *user).await?,
            Self::Remote(remote) => remote.get(&["soul"], &[]).await?,
        };
        Ok(soul.profile)
    }

    pub async fn skill(&self, name: &str) -> Result<ShownSkill> {
        match self {
            Self::Local { engine, user } => library::show(engine, *user, name, None).await,
            Self::Remote(remote) => remote.get(&["skills", name], &[]).await,
        }
    }

    pub async fn evolve(&self, name: &str, lessons: &Lessons, dry_run: bool) -> Result<Evolved> {
        match self {
            Self::Local { engine, user } => evolve_stored(engine, *user, name, lessons, dry_run).await,
            Self::Remote(remote) => {
                remote
                    .post(
                        &["skills", name, "evolve"],
                        json!({"add": lessons.add, "remove": lessons.remove, "dry_run": dry_run}),
                    )
                    .await
            }
        }
    }

    pub async fn take_back(&self, name: &str, base: Files, edited: Files, accepting: &Accepting) -> Result<TakenBack> {
        match self {
            Self::Local { engine, user } => take_back(engine, *user, name, base, edited, accepting).await,
            Self::Remote(remote) => {
                let edit = json!({"base": base, "edited": edited, "accept": accepting.ids, "reason": accepting.reason});
                remote.post(&["skills", name, "folder-edit"], edit).await
            }
        }
    }

    /// Notes the version of each skill that is in a folder from now on.
    pub async fn note_installed(&self, versions: &BTreeMap<String, i32>) -> Result<()> {
        match self {
            Self::Local { engine, user } => {
                let mut tx = engine.db.begin(*user).await?;
                sqlx::query(sql!("skills/install")).bind(Json(versions)).execute(&mut *tx).await?;
                tx.commit().await
            }
            Self::Remote(remote) => remote.post::<Value>(&["installs"], json!({"versions": versions})).await.map(drop),
        }
    }
}
