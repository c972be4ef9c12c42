//! `serve` and `worker`, which run until they are told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use clap::Args;
use serde_json::json;
use tokio::net::TcpListener;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use super::access::operator_link;
use super::signals::StopSignals;
use super::{Operator, settings};
use crate::db::queue::Scope;
use crate::domain::error::{Context as _, Error, Result};
use crate::domain::progress::Silent;
use crate::domain::redact;
use crate::engine::cockpit::sessions::LINK_MINUTES;
use crate::engine::{Engine, access};
use crate::http::{PREFIX, probe_router, router};
use crate::jobs::threads::Threads;
use crate::jobs::upkeep::keep_up;
use crate::jobs::worker::Workers;

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:8470";

#[derive(Args)]
pub struct Serve {
    /// The address and port. Port 0 picks a free one
    #[arg(long, env = "SKILLMILL_LISTEN", default_value = DEFAULT_ADDRESS, value_name = "ADDR")]
    listen: SocketAddr,
    /// Print no sign-in link, as where others can read the output
    #[arg(long)]
    no_link: bool,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct Worker {
    /// Serve /healthz, /readyz and /metrics on this address and port
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
struct Running {
    /// How long work under way may take to finish after SIGTERM. The rest is handed back
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    drain_seconds: u64,
    /// The least severe lines to log: error, warn or info
    #[arg(long, env = "SKILLMILL_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,
}

impl Serve {
    pub(super) async fn run(self, operator @ Operator { engine, output, .. }: &Operator) -> Result<()> {
        if !engine.settings.providers.is_empty() && engine.settings.secret_key.is_none() {
            return Err(Error::usage("listing providers needs SKILLMILL_SECRET_KEY, which encrypts users' keys")
                .with_hint("Make one with: openssl rand -hex 32"));
        }
        let (listener, address) = listen(self.listen).await?;
        engine.prepare_embedder().await?;
        redact::prepare();
        // With connections and embedding threads of their own, the workers never make a request queue behind them.
        let for_workers =
            Engine::open(&engine.settings, engine.home.clone(), settings::cache()?, Arc::new(Silent)).await?;
        let (stop, url) = (self.running.begin()?, format!("http://{address}{PREFIX}"));
        let link = if self.no_link { None } else { Some(operator_link(operator, true, address).await?.url) };
        output.print(&json!({"url": url, "sign_in_url": link}), |_| {
            let invitation = link.as_ref().map(|link| {
                format!(
                    "\nOpen the cockpit: {link}\nThe link works once, within {LINK_MINUTES} minutes. \
                     `skillmill tokens link --admin` makes another."
                )
            });
            format!("Listening on {url}{}", invitation.unwrap_or_default())
        })?;
        if access::tokens(engine).await?.iter().all(|token| token.revoked_at.is_some()) {
            tracing::info!("a caller of the API needs a token; make one with: skillmill tokens create --role service");
        }
        self.running
            .until(stop, Arc::new(for_workers), Some((listener, router(engine.clone(), crate::mcp::routes()))))
            .await
    }
}

impl Worker {
    pub(super) async fn run(self, Operator { engine, output, .. }: &Operator) -> Result<()> {
        let (listener, url) = match self.listen {
            Some(address) => {
                Some(listen(address).await.map(|(listener, bound)| (listener, format!("http://{bound}")))?)
            }
            None => None,
        }
        .unzip();
        engine.prepare_embedder().await?;
        let stop = self.running.begin()?;
        output.print(&json!({"url": url}), |_| {
            url.iter().fold("Working".into(), |_, url| format!("Working, with probes on {url}"))
        })?;
        self.running
            .until(stop, engine.clone(), listener.map(|listener| (listener, probe_router(engine.clone()))))
            .await
    }
}

async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(address).await.context(format!("listening on {address}"))?;
    let bound = listener.local_addr().context("finding the address")?;
    Ok((listener, bound))
}

impl Running {
    /// Only our own lines are logged, as libraries may quote queries and requests.
    fn begin(&self) -> Result<StopSignals> {
        let lines =
            tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_writer(std::io::stderr);
        tracing_subscriber::registry().with(lines).with(Targets::new().with_target("skillmill", self.log)).init();
        StopSignals::watch()
    }

    async fn until(&self, stop: StopSignals, engine: Arc<Engine>, http: Option<(TcpListener, Router)>) -> Result<()> {
        let scope = if engine.settings.night.hold { Scope::HoldingBack } else { Scope::All };
        let threads = Threads::new()?;
        let workers = threads.run(|| Workers::start(engine.clone(), scope, None));
        let serving = async {
            match http {
                Some((listener, router)) => {
                    axum::serve(listener, router).with_graceful_shutdown(stop.nth(1)).await.context("serving")
                }
                None => Ok(()),
            }
        };
        let draining = async {
            stop.nth(1).await;
            tracing::info!("draining");
            workers.drain().await;
            Ok(())
        };
        let out_of_time = async {
            stop.nth(1).await;
            drop(tokio::time::timeout(Duration::from_secs(self.drain_seconds), stop.nth(2)).await);
        };
        let result = tokio::select! {
            ended = async { tokio::try_join!(serving, draining) } => ended.map(drop),
            () = out_of_time => Ok(()),
            error = keep_up(&engine) => Err(error),
        };
        result.and(workers.stop().await)
    }
}
