//! `users`, `tokens` and `secret`.

use clap::Subcommand;
use serde_json::json;

use std::net::SocketAddr;
use std::path::PathBuf;

use super::Operator;
use super::output::{count, date, table, word};
use super::serve::DEFAULT_ADDRESS;
use crate::domain::error::Result;
use crate::engine::access::{self, Role, Token, User};
use crate::engine::care::users::{self, Belongings};
use crate::engine::cockpit::sessions::{self, Grant, SignInLink};
use crate::engine::keys::rotate_secret;

#[derive(Subcommand)]
pub enum Users {
    /// List users
    List,
    /// Add a user. One is also added at first sight
    Add { id: String },
    /// Write all of a user's data to a zip
    Export { id: String, file: PathBuf },
    /// Erase a user with all their data. This cannot be undone
    Erase { id: String },
}

#[derive(Subcommand)]
pub enum Tokens {
    /// Make a token and print it, this once. A user token is for the user given by --user
    Create {
        #[arg(long)]
        role: Role,
        /// A note on what it is for
        #[arg(long, default_value = "")]
        label: String,
    },
    /// Print a link that signs the user given by --user in to the cockpit, once
    Link {
        /// Also open the admin page
        #[arg(long)]
        admin: bool,
        /// Where `serve` listens. The setting cockpit.public_url takes its place
        #[arg(long, env = "SKILLMILL_LISTEN", default_value = DEFAULT_ADDRESS, value_name = "ADDR")]
        listen: SocketAddr,
    },
    /// Sign the user given by --user out of the cockpit, in every browser
    SignOut,
    /// List tokens, without their values
    List,
    /// Stop a token from working
    Revoke {
        /// Its id, or the token itself
        token: String,
    },
}

#[derive(Subcommand)]
pub enum Secret {
    /// Encrypt every user's model key with the first secret in SKILLMILL_SECRET_KEY
    Rotate,
}

impl Users {
    pub(super) async fn run(self, Operator { engine, output, .. }: &Operator) -> Result<()> {
        let what = |all: &Belongings| {
            format!("{} and {}", count(all.conversations, "conversation"), count(all.skills, "skill"))
        };
        match self {
            Self::Export { id, file } => output.print(&users::export(engine, &id, &file).await?, |all| {
                format!("Wrote {} to {}.", what(all), file.display())
            }),
            Self::Erase { id } => {
                let erased = users::erase(engine, &id).await?;
                super::care::shred(engine, output).await;
                output.print(&erased, |all| format!("Erased {id}, with {}.", what(all)))
            }
            Self::Add { id } => {
                output.print(&json!({"id": id, "uuid": engine.db.user(&id).await?}), |_| format!("{id} is a user."))
            }
            Self::List => {
                let row = |user: &User| [user.id.clone(), user.uuid.to_string(), date(user.created_at)];
                output.print(&access::users(engine).await?, |users| {
                    table(&["USER", "FOLDER", "SINCE (UTC)"], users.iter().map(row))
                })
            }
        }
    }
}

/// Whoever holds the database needs no token for it.
pub(super) async fn operator_link(operator: &Operator, is_admin: bool, server: SocketAddr) -> Result<SignInLink> {
    // A browser cannot open the address that stands for all interfaces.
    let host = if server.ip().is_unspecified() { format!("localhost:{}", server.port()) } else { server.to_string() };
    let user = operator.engine.db.user(operator.user_or_default()).await?;
    sessions::create_link(&operator.engine, Grant { user, is_admin, token: None }, &format!("http://{host}")).await
}

impl Tokens {
    pub(super) async fn run(self, operator @ Operator { engine, output, .. }: &Operator) -> Result<()> {
        match self {
            Self::Create { role, label } => output
                .print(&access::create_token(engine, role, operator.user_or_default(), &label).await?, |new| {
                    new.token.clone()
                }),
            Self::Link { admin, listen } => {
                output.print(&operator_link(operator, admin, listen).await?, |link| link.url.clone())
            }
            Self::SignOut => {
                let user = engine.db.known_user(operator.user_or_default()).await?;
                let ended = sessions::sign_out_everywhere(engine, user).await?;
                output.print(&json!({"ended": ended}), |_| "Signed out everywhere.".into())
            }
            Self::Revoke { token } => output
                .print(&json!({"id": access::revoke_token(engine, &token).await?}), |_| "The token is revoked.".into()),
            Self::List => {
                let row = |token: &Token| {
                    let (user, revoked) =
                        (token.user.clone().unwrap_or_default(), token.revoked_at.map(date).unwrap_or_default());
                    [
                        token.id.to_string(),
                        word(&token.role),
                        user,
                        token.label.clone(),
                        date(token.created_at),
                        revoked,
                    ]
                };
                let header = ["ID", "ROLE", "USER", "LABEL", "CREATED (UTC)", "REVOKED"];
                output.print(&access::tokens(engine).await?, |tokens| table(&header, tokens.iter().map(row)))
            }
        }
    }
}

impl Secret {
    pub(super) async fn run(self, Operator { engine, output, .. }: &Operator) -> Result<()> {
        let keys = rotate_secret(engine).await?;
        output.print(&json!({"keys": keys}), |_| {
            format!("Encrypted {} with the first secret. The others can be dropped.", count(keys, "key"))
        })
    }
}
