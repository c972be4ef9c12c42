//! Which model learns for a user, and on whose bill.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};

use chrono::{DateTime, Utc};

use super::Engine;
use super::ledger::{Ledger, Payer};
use crate::db::UserTx;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::settings::{ModelSettings, Settings};
use crate::domain::vault::Vault;
use crate::models::chat::Chat;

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

/// The key that a user has given.
pub(super) struct OwnKey {
    pub provider: String,
    /// An error if the key cannot be opened.
    pub client: Result<Arc<Chat>>,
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

    pub(super) fn vault(&self) -> Result<&Vault> {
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
pub(super) fn owner(user: UserId, provider: &str) -> String {
    format!("{user} {provider}")
}

impl Engine {
    /// With no model, the local analyst does the work. A model that fails is never replaced by the local analyst.
    pub(super) async fn model_for(&self, user: UserId) -> Result<Option<Model<'_>>> {
        let own_key = self.own_key(&mut self.db.begin(user).await?).await?;
        self.model_with(user, own_key).await
    }

    pub(super) async fn model_with(&self, user: UserId, own_key: Option<OwnKey>) -> Result<Option<Model<'_>>> {
        let Analysts { operator, providers, operator_pays, .. } = &self.analysts;
        let model = |chat, payer| Model { chat, engine: self, user, payer };
        let operators = operator.clone().map(|chat| model(chat, Payer::Operator));
        let Some(OwnKey { client, .. }) = own_key else {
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

    pub(super) async fn own_key(&self, tx: &mut UserTx) -> Result<Option<OwnKey>> {
        let find = sqlx::query_as::<_, (String, Vec<u8>)>("SELECT provider, sealed_key FROM model_keys");
        let own = find.fetch_optional(&mut **tx).await?;
        Ok(own
            .map(|(provider, sealed)| OwnKey { client: self.analysts.client(tx.user(), &provider, &sealed), provider }))
    }

    /// When the service turned the key down, and whether it is too early to try again.
    pub(super) async fn refusal(&self, chat: &Chat) -> Result<Option<(DateTime<Utc>, bool)>> {
        let find = "SELECT refused_at, paused_until > now() FROM operations.accounts WHERE account = $1 AND refused_at IS NOT NULL";
        Ok(sqlx::query_as(find).bind(chat.account().id).fetch_optional(&self.queue.pool).await?)
    }
}
