//! The model keys that users bring.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use super::access::random_bytes;
use super::analysts::{OwnKey, owner};
use super::learn::told_secrets;
use crate::db::UserTx;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::domain::settings::Secret;

const MAX_KEY_BYTES: usize = 1024;

/// What a user may know about their key. The key itself is never given back.
#[derive(Debug, Serialize, ToSchema)]
pub struct KeyStatus {
    /// The provider that the user has a key for.
    pub provider: Option<String>,
    /// When that provider last turned the key down.
    pub refused_at: Option<DateTime<Utc>>,
    /// The providers that the operator allows.
    pub providers: Vec<String>,
}

pub async fn key_status(engine: &Engine, user: UserId) -> Result<KeyStatus> {
    let own_key = engine.own_key(&mut engine.db.begin(user).await?).await?;
    status_of(engine, own_key).await
}

async fn status_of(engine: &Engine, own_key: Option<OwnKey>) -> Result<KeyStatus> {
    let (provider, client) = own_key.map(|key| (key.provider, key.client)).unzip();
    let refused_at = match client {
        Some(Ok(chat)) => engine.refusal(&chat).await?.map(|(refused_at, _)| refused_at),
        _ => None,
    };
    Ok(KeyStatus { provider, refused_at, providers: engine.settings.providers.keys().cloned().collect() })
}

pub async fn set_key(engine: &Engine, user: UserId, provider: &str, key: &Secret) -> Result<KeyStatus> {
    let key = Secret(key.0.trim().to_owned());
    if !engine.settings.providers.contains_key(provider) {
        return Err(Error::invalid(format!(
            "the provider must be one that the operator lists: [{}]",
            engine.settings.providers.keys().join(", ")
        )));
    }
    if key.0.is_empty() || key.0.len() > MAX_KEY_BYTES || !key.0.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid(format!("a key has 1 to {MAX_KEY_BYTES} ASCII characters, and no spaces")));
    }
    let sealed = engine.analysts.vault()?.seal(&owner(user, provider), &key, random_bytes()?);
    let mut tx = engine.db.begin(user).await?;
    let store = "INSERT INTO model_keys (provider, sealed_key) VALUES ($1, $2) ON CONFLICT (user_id) DO UPDATE \
        SET provider = $1, sealed_key = $2, updated_at = now()";
    sqlx::query(store).bind(provider).bind(sealed).execute(&mut *tx).await?;
    key_changed(engine, tx).await
}

pub async fn delete_key(engine: &Engine, user: UserId) -> Result<KeyStatus> {
    let mut tx = engine.db.begin(user).await?;
    sqlx::query("DELETE FROM model_keys").execute(&mut *tx).await?;
    key_changed(engine, tx).await
}

/// Work that waited for the old key goes on at once.
async fn key_changed(engine: &Engine, tx: UserTx) -> Result<KeyStatus> {
    let user = tx.user();
    tx.commit().await?;
    let own_key = engine.own_key(&mut engine.db.begin(user).await?).await?;
    let account = own_key.as_ref().and_then(|key| Some(key.client.as_ref().ok()?.account().id));
    engine.queue.revive(user, Some(account.as_slice())).await?;
    status_of(engine, own_key).await
}

/// Encrypts every user's key with the newest secret, all or none, and says how many there are.
pub async fn rotate_secret(engine: &Engine) -> Result<usize> {
    let vault = engine.analysts.vault()?;
    let mut tx = engine.db.begin_for_all_users().await?;
    let keys: Vec<(UserId, String, Vec<u8>)> =
        sqlx::query_as("SELECT user_id, provider, sealed_key FROM model_keys FOR UPDATE").fetch_all(&mut *tx).await?;
    let reseal = |(user, provider, sealed): &(UserId, String, Vec<u8>)| {
        let owner = owner(*user, provider);
        Ok((*user, vault.seal(&owner, &vault.open(&owner, sealed)?, random_bytes()?)))
    };
    let (users, sealed): (Vec<UserId>, Vec<Vec<u8>>) = keys.iter().map(reseal).collect::<Result<_>>()?;
    let store =
        "UPDATE model_keys SET sealed_key = new.sealed FROM unnest($1, $2) AS new (id, sealed) WHERE user_id = new.id";
    sqlx::query(store).bind(users).bind(sealed).execute(&mut *tx).await?;
    told_secrets::rotate(engine, &mut tx).await?;
    tx.commit().await?;
    Ok(keys.len())
}
