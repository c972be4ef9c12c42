//! Remembers the secrets of conversations that come turn by turn, to know them when a later turn repeats one.
//!
//! Only their traces are stored, encrypted with a secret that the database never sees.

use std::io::Write;
use std::path::Path;

use crate::db::UserTx;
use crate::domain::error::{Context, OnDisk, Result};
use crate::domain::ids::UserId;
use crate::domain::redact::Trace;
use crate::domain::settings::Secret;
use crate::domain::vault::Vault;
use crate::engine::Engine;
use crate::engine::access::{new_secret, random_bytes};

/// Each costs a pass over every further turn.
const MOST_SECRETS: usize = 500;

/// Nothing if they were encrypted with a secret that this process lacks.
pub(super) async fn load(engine: &Engine, tx: &mut UserTx, conversation_id: &str) -> Result<Option<Vec<Trace>>> {
    let find = sqlx::query_scalar("SELECT sealed_traces FROM told_secrets WHERE conversation_id = $1");
    let Some(sealed): Option<Vec<u8>> = find.bind(conversation_id).fetch_optional(&mut **tx).await? else {
        return Ok(Some(Vec::new()));
    };
    let opened = vault(engine)?.open(&tx.user().to_string(), &sealed).ok();
    opened.map(|traces| serde_json::from_str(&traces.0).context("reading the traces of secrets")).transpose()
}

pub(super) async fn store(engine: &Engine, tx: &mut UserTx, conversation_id: &str, traces: &[Trace]) -> Result<()> {
    let text = Secret(serde_json::to_string(traces).expect("traces serialise"));
    // Past the limit nothing opens, so the conversation has to come whole from then on.
    let sealed = match traces.len() <= MOST_SECRETS {
        true => vault(engine)?.seal(&tx.user().to_string(), &text, random_bytes()?),
        false => Vec::new(),
    };
    let store = "INSERT INTO told_secrets (conversation_id, sealed_traces) VALUES ($1, $2) \
        ON CONFLICT (user_id, conversation_id) DO UPDATE SET sealed_traces = $2";
    sqlx::query(store).bind(conversation_id).bind(sealed).execute(&mut **tx).await?;
    Ok(())
}

/// Encrypts with the newest secret all the traces that this process can open.
pub(in crate::engine) async fn rotate(engine: &Engine, connection: &mut sqlx::PgConnection) -> Result<()> {
    let all = sqlx::query_as("SELECT user_id, conversation_id, sealed_traces FROM told_secrets FOR UPDATE");
    let (all, vault): (Vec<(UserId, String, Vec<u8>)>, _) = (all.fetch_all(&mut *connection).await?, vault(engine)?);
    for (user, conversation_id, sealed) in all {
        let Ok(traces) = vault.open(&user.to_string(), &sealed) else { continue };
        let store =
            sqlx::query("UPDATE told_secrets SET sealed_traces = $3 WHERE (user_id, conversation_id) = ($1, $2)");
        let sealed = vault.seal(&user.to_string(), &traces, random_bytes()?);
        store.bind(user).bind(conversation_id).bind(sealed).execute(&mut *connection).await?;
    }
    Ok(())
}

/// The operator's secrets, and after them one that the home makes for itself.
fn vault(engine: &Engine) -> Result<Vault> {
    let own = home_secret(&engine.home, &new_secret()?).on_disk("making the home's secret");
    Vault::new(&Secret(match (&engine.settings.secret_key, own) {
        (Some(given), Ok(own)) => format!("{},{own}", given.0),
        (Some(given), Err(_)) => given.0.clone(),
        (None, own) => own?,
    }))
}

fn home_secret(home: &Path, new: &str) -> std::io::Result<String> {
    let path = home.join("secret.key");
    if !path.try_exists()? {
        let mut file = tempfile::NamedTempFile::new_in(home)?;
        file.write_all(new.as_bytes())?;
        file.as_file().sync_all()?;
        // Another process may have been first, and then its secret stands.
        drop(file.persist_noclobber(&path));
    }
    std::fs::read_to_string(path)
}
