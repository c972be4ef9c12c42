//! Sign-in links, which work once, and the browser sessions that they turn into.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::domain::settings::PREFIX;
use crate::engine::Engine;
use crate::engine::access::{digest, new_secret};

pub const LINK_MINUTES: i32 = 15;
pub const SESSION_DAYS: i32 = 7;

/// What a link lets in.
pub struct Grant {
    pub user: UserId,
    pub is_admin: bool,
    /// The token that asked for it. None stands for the local operator.
    pub token: Option<Uuid>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SignInLink {
    pub url: String,
    pub expires_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct SignedIn {
    #[serde(skip)]
    pub user_id: UserId,
    pub user: String,
    pub is_admin: bool,
}

/// The link leads to `origin`, unless the settings give a public address.
///
/// Its secret is in the fragment, so no proxy logs it and no link preview uses it up.
pub async fn create_link(engine: &Engine, grant: Grant, origin: &str) -> Result<SignInLink> {
    let origin =
        engine.settings.cockpit.public_url.as_deref().unwrap_or(origin).trim_end_matches('/').trim_end_matches(PREFIX);
    if !origin.starts_with("http://") && !origin.starts_with("https://") {
        return Err(Error::usage("set cockpit.public_url to an address such as https://skills.example.com"));
    }
    let (secret, mut tx) = (new_secret()?, engine.db.begin_for_all_users().await?);
    let add = sqlx::query_scalar(sql!("cockpit/add_link")).bind(grant.user).bind(digest(&secret));
    let expires_at = add.bind(grant.is_admin).bind(grant.token).bind(LINK_MINUTES).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(SignInLink { url: format!("{origin}{PREFIX}/cockpit/#sign-in={secret}"), expires_at })
}

/// Uses a link up, and gives the secret of its session.
pub async fn sign_in(engine: &Engine, link: &str) -> Result<Option<(String, SignedIn)>> {
    let (secret, mut tx) = (new_secret()?, engine.db.begin_for_all_users().await?);
    let open = sqlx::query(sql!("cockpit/use_link")).bind(digest(link)).bind(digest(&secret));
    open.bind(SESSION_DAYS).execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(find(engine, &secret).await?.map(|signed_in| (secret, signed_in)))
}

pub async fn find(engine: &Engine, secret: &str) -> Result<Option<SignedIn>> {
    let find = sqlx::query_as(sql!("cockpit/session")).bind(digest(secret));
    Ok(find.fetch_optional(&mut *engine.db.begin_for_all_users().await?).await?)
}

pub async fn sign_out(engine: &Engine, secret: &str) -> Result<()> {
    let mut tx = engine.db.begin_for_all_users().await?;
    sqlx::query("DELETE FROM cockpit_sessions WHERE digest = $1").bind(digest(secret)).execute(&mut *tx).await?;
    Ok(tx.commit().await?)
}

/// Ends all of a user's sessions and unused links, and says how many there were.
pub async fn sign_out_everywhere(engine: &Engine, user: UserId) -> Result<u64> {
    let mut tx = engine.db.begin(user).await?;
    let ended = sqlx::query("DELETE FROM cockpit_sessions WHERE expires_at > now()").execute(&mut *tx).await?;
    tx.commit().await.map(|()| ended.rows_affected())
}
