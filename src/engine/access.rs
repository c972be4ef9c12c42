//! Users, and the tokens that callers of the API present.

use chrono::{DateTime, Utc};
use ring::rand::{SecureRandom, SystemRandom};
use serde::Serialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::Engine;
use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Role {
    /// Acts as one user
    User,
    /// Acts for the user named in each request
    Service,
    /// Like a service, and also runs the queue, for operators
    Admin,
}

#[derive(Debug, Serialize)]
pub struct NewToken {
    pub id: Uuid,
    /// Only its hash is stored, so it cannot be shown again.
    pub token: String,
}

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct Token {
    pub id: Uuid,
    pub role: Role,
    pub user: Option<String>,
    pub label: String,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct User {
    pub id: String,
    /// Names the user's folder in the home.
    pub uuid: UserId,
    pub created_at: DateTime<Utc>,
}

/// Whom a valid token stands for.
pub enum Bearer {
    User { id: UserId, external_id: String },
    AnyUser { is_admin: bool },
}

pub(super) fn random_bytes<const COUNT: usize>() -> Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    SystemRandom::new().fill(&mut bytes).map_err(|_| Error::internal("the system gave no random bytes"))?;
    Ok(bytes)
}

pub(super) fn new_secret() -> Result<String> {
    random_bytes::<32>().map(hex::encode)
}

pub(super) fn digest(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

/// A user token stands for `user`. The other roles stand for nobody in particular.
pub async fn create_token(engine: &Engine, role: Role, user: &str, label: &str) -> Result<NewToken> {
    let new = NewToken { id: Uuid::now_v7(), token: format!("skillmill_{}", new_secret()?) };
    let user = if role == Role::User { Some(engine.db.user(user).await?) } else { None };
    let mut tx = engine.db.begin_for_all_users().await?;
    let store = sqlx::query("INSERT INTO api_tokens (id, digest, role, user_id, label) VALUES ($1, $2, $3, $4, $5)");
    let store = store.bind(new.id).bind(digest(&new.token)).bind(role);
    store.bind(user).bind(label).execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(new)
}

pub async fn tokens(engine: &Engine) -> Result<Vec<Token>> {
    Ok(sqlx::query_as(sql!("access/tokens")).fetch_all(&mut *engine.db.begin_for_all_users().await?).await?)
}

/// Takes a token's id, or the token itself. It stops working at once.
pub async fn revoke_token(engine: &Engine, id_or_token: &str) -> Result<Uuid> {
    let mut tx = engine.db.begin_for_all_users().await?;
    let revoke =
        "UPDATE api_tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1 OR digest = $2 RETURNING id";
    let revoke = sqlx::query_scalar(revoke).bind(id_or_token.parse::<Uuid>().ok()).bind(digest(id_or_token));
    let id = revoke.fetch_optional(&mut *tx).await?;
    tx.commit().await?;
    id.ok_or_else(|| Error::not_found("there is no such token").with_hint("`skillmill tokens list` shows the ids."))
}

/// Gives the id of the token too.
pub async fn authenticate(engine: &Engine, token: &str) -> Result<Option<(Uuid, Bearer)>> {
    let find = "SELECT id, role, user_id, external_id FROM api_tokens LEFT JOIN user_evolution_config USING (user_id) \
        WHERE digest = $1 AND revoked_at IS NULL";
    let find = sqlx::query_as::<_, (Uuid, Role, Option<UserId>, Option<String>)>(find).bind(digest(token));
    let found = find.fetch_optional(&engine.queue.pool).await?;
    Ok(found.map(|(token, role, id, name)| match id.zip(name) {
        Some((id, external_id)) => (token, Bearer::User { id, external_id }),
        None => (token, Bearer::AnyUser { is_admin: role == Role::Admin }),
    }))
}

pub async fn users(engine: &Engine) -> Result<Vec<User>> {
    let list = sqlx::query_as(
        "SELECT external_id AS id, user_id AS uuid, created_at FROM user_evolution_config ORDER BY user_id",
    );
    Ok(list.fetch_all(&mut *engine.db.begin_for_all_users().await?).await?)
}
