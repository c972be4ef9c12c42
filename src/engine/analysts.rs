//! Which model learns for a user, and on whose bill.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use super::access::random_bytes;
use super::learn::told_secrets;
use super::ledger::{Ledger, Payer};
use crate::db::UserTx;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::settings::{ModelSettings, Secret, Settings};
use crate::domain::vault::Vault;
use crate::models::chat::Chat;
use std::num::NonZeroU32;

const MAX_KEY_BYTES: usize = 1024;
const CLIENTS_KEPT: usize = 256;
/// Fewer than a worker runs at once, so that one user's hanging provider leaves room for the others.
const OWN_CONCURRENCY: NonZeroU32 = NonZeroU32::new(3).unwrap();

pub(super) struct Analysts {
    operator: Option<Arc<Chat>>,
    providers: BTreeMap<String, ModelSettings>,
    operator_pays: bool,
    vault: Option<Vault>,
    /// By sealed key. A client remembers which parameters its service takes.
    clients: Mutex<HashMap<Vec<u8>, Arc<Chat>>>,
}

/// A model that works for one user.
pub(super) struct Model<'a> {
    pub chat: Arc<Chat>,
    engine: &'a Engine,
    user: UserId,
    payer: Payer,
}

impl Model<'_> {
    /// `skill` is the one that the calls draft or test.
    pub fn meter(&self, stage: &'static str, skill: Option<SkillId>) -> Ledger<'_> {
        Ledger::new(self.engine, self.user, self.payer, stage, skill)
    }
}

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

impl Analysts {
    pub fn new(settings: &Settings) -> Result<Self> {
        for (name, provider) in &settings.providers {
            if provider.key.is_some() || Chat::new(provider)?.is_none() {
                return Err(Error::usage(format!("the provider {name} needs a url and a name, and no key")));
            }
        }
        let vault = settings.secret_key.as_ref().map(Vault::new).transpose()?;
        let (operator, providers) = (Chat::new(&settings.model)?.map(Arc::new), settings.providers.clone());
        Ok(Self { operator, providers, operator_pays: settings.operator_pays, vault, clients: Mutex::default() })
    }

    fn vault(&self) -> Result<&Vault> {
        self.vault.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Refused, "users' model keys need SKILLMILL_SECRET_KEY, which is not set")
                .with_hint("Give every process the same one.")
        })
    }

    fn client(&self, user: UserId, provider: &str, sealed: &[u8]) -> Result<Arc<Chat>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(sealed) {
            return Ok(client.clone());
        }
        let unlisted = || Error::new(ErrorKind::Refused, "the provider of a user's model key is no longer listed");
        let key = Some(self.vault()?.open(&owner(user, provider), sealed)?);
        let mut settings = ModelSettings { key, ..self.providers.get(provider).ok_or_else(unlisted)?.clone() };
        settings.limits.concurrency.get_or_insert(OWN_CONCURRENCY);
        let client = Arc::new(Chat::new(&settings)?.ok_or_else(unlisted)?);
        if clients.len() == CLIENTS_KEPT {
            clients.clear();
        }
        clients.insert(sealed.to_vec(), client.clone());
        Ok(client)
    }
}

/// A sealed key that is copied to another user, or pointed at another provider, does not open.
fn owner(user: UserId, provider: &str) -> String {
    format!("{user} {provider}")
}

impl Engine {
    /// With no model, the local analyst does the work. A model that fails is never replaced by the local analyst.
    pub(super) async fn model_for(&self, user: UserId) -> Result<Option<Model<'_>>> {
        let Analysts { operator, providers, operator_pays, .. } = &self.analysts;
        let model = |chat, payer| Model { chat, engine: self, user, payer };
        let operators = operator.clone().map(|chat| model(chat, Payer::Operator));
        let Some((_, client)) = self.own_client(user).await? else {
            return Ok(operators.filter(|_| providers.is_empty() || *operator_pays));
        };
        let stand_in = operators.filter(|_| *operator_pays);
        let has_stand_in = stand_in.is_some();
        match client {
            Ok(chat) if has_stand_in && self.refusal(&chat).await?.is_some_and(|(_, is_paused)| is_paused) => {
                Ok(stand_in)
            }
            Ok(chat) => Ok(Some(model(chat, Payer::User { has_stand_in }))),
            Err(error) => stand_in.ok_or(error).map(Some),
        }
    }

    /// The name of the model that learns for a user.
    pub async fn model_name(&self, user: UserId) -> Result<Option<String>> {
        Ok(self.model_for(user).await?.map(|model| model.chat.model().to_owned()))
    }

    /// The provider that a user has a key for, and its client unless the key cannot be opened.
    async fn own_client(&self, user: UserId) -> Result<Option<(String, Result<Arc<Chat>>)>> {
        let find = sqlx::query_as::<_, (String, Vec<u8>)>("SELECT provider, sealed_key FROM model_keys");
        let own = find.fetch_optional(&mut *self.db.begin(user).await?).await?;
        Ok(own.map(|(provider, sealed)| (provider.clone(), self.analysts.client(user, &provider, &sealed))))
    }

    /// When the service turned the key down, and whether it is too early to try again.
    async fn refusal(&self, chat: &Chat) -> Result<Option<(DateTime<Utc>, bool)>> {
        let find = "SELECT refused_at, paused_until > now() FROM operations.accounts WHERE account = $1 AND refused_at IS NOT NULL";
        Ok(sqlx::query_as(find).bind(chat.account().id).fetch_optional(&self.queue.pool).await?)
    }
}

pub async fn key_status(engine: &Engine, user: UserId) -> Result<KeyStatus> {
    let (provider, client) = engine.own_client(user).await?.unzip();
    let refused_at = match client {
        Some(Ok(chat)) => engine.refusal(&chat).await?.map(|(refused_at, _)| refused_at),
        _ => None,
    };
    Ok(KeyStatus { provider, refused_at, providers: engine.analysts.providers.keys().cloned().collect() })
}

pub async fn set_key(engine: &Engine, user: UserId, provider: &str, key: &Secret) -> Result<KeyStatus> {
    let (analysts, key) = (&engine.analysts, Secret(key.0.trim().to_owned()));
    if !analysts.providers.contains_key(provider) {
        return Err(Error::invalid(format!(
            "the provider must be one that the operator lists: [{}]",
            analysts.providers.keys().join(", ")
        )));
    }
    if key.0.is_empty() || key.0.len() > MAX_KEY_BYTES || !key.0.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid(format!("a key has 1 to {MAX_KEY_BYTES} ASCII characters, and no spaces")));
    }
    let sealed = analysts.vault()?.seal(&owner(user, provider), &key, random_bytes()?);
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
    let account = engine.own_client(user).await?.and_then(|(_, client)| Some(client.ok()?.account().id));
    engine.queue.revive(user, Some(account.as_slice())).await?;
    key_status(engine, user).await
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
