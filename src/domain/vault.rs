//! Encrypts users' model keys with a secret that the database never sees.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use sha2::{Digest, Sha256};

use super::error::{Error, ErrorKind, Result};
use super::settings::Secret;

const SHORTEST_SECRET: usize = 32;

/// The first key seals. Any of them opens, so that the secret can be changed while workers run.
pub struct Vault(Vec<LessSafeKey>);

impl Vault {
    /// `secrets` are separated by commas, newest first.
    pub fn new(secrets: &Secret) -> Result<Self> {
        let key = |secret: &str| {
            if secret.trim().len() < SHORTEST_SECRET {
                return Err(Error::usage(format!(
                    "each secret in SKILLMILL_SECRET_KEY needs at least {SHORTEST_SECRET} characters"
                ))
                .with_hint("Make one with: openssl rand -hex 32"));
            }
            let key =
                UnboundKey::new(&CHACHA20_POLY1305, &Sha256::digest(secret.trim())).expect("SHA-256 gives 32 bytes");
            Ok(LessSafeKey::new(key))
        };
        secrets.0.split(',').map(key).collect::<Result<_>>().map(Self)
    }

    /// The result opens only for the same `owner`. `nonce` must be random.
    pub fn seal(&self, owner: &str, key: &Secret, nonce: [u8; NONCE_LEN]) -> Vec<u8> {
        let mut sealed = key.0.clone().into_bytes();
        self.0[0]
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(owner), &mut sealed)
            .expect("a key is short");
        [&nonce[..], &sealed].concat()
    }

    pub fn open(&self, owner: &str, sealed: &[u8]) -> Result<Secret> {
        let open = |key: &LessSafeKey| {
            let (nonce, text) = sealed.split_first_chunk::<NONCE_LEN>()?;
            let mut text = text.to_vec();
            let opened = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(owner), &mut text).ok()?;
            String::from_utf8(opened.to_vec()).ok().map(Secret)
        };
        self.0.iter().find_map(open).ok_or_else(|| {
            Error::new(
                ErrorKind::Refused,
                "a user's model key was encrypted with a secret that is not in SKILLMILL_SECRET_KEY",
            )
            .with_hint("List the earlier secret after the new one, with a comma between them.")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_opens_only_for_its_owner_and_with_a_listed_secret() {
        let vault = |letters: &str| {
            Vault::new(&Secret(
                letters.chars().map(|letter| letter.to_string().repeat(32)).collect::<Vec<_>>().join(","),
            ))
            .unwrap()
        };
        let sealed = vault("a").seal("one", &Secret("played".into()), [7; NONCE_LEN]);
        assert_eq!(vault("ba").open("one", &sealed).unwrap().0, "played");
        assert!(vault("b").open("one", &sealed).is_err() && vault("a").open("two", &sealed).is_err());
    }
}
