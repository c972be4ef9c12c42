//! `serve`.

use std::net::SocketAddr;
use std::sync::Arc;

use clap::Args;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::mpsc::unbounded_channel;

use super::{Context, settings};
use crate::domain::error::{Context as _, Error, Result};
use crate::domain::progress::Silent;
use crate::engine::{Engine, access};
use crate::http::{PREFIX, router};
use crate::jobs::worker::Workers;

#[derive(Args)]
pub struct Serve {
    /// The address and port. Port 0 picks a free one
    #[arg(long, env = "SKILLMILL_LISTEN", default_value = "127.0.0.1:8470", value_name = "ADDR")]
    listen: SocketAddr,
}

impl Serve {
    pub(super) async fn run(self, Context { engine, output, .. }: &Context) -> Result<()> {
        let settings = settings::load(&engine.home)?;
        if !settings.providers.is_empty() && settings.secret_key.is_none() {
            return Err(Error::usage("listing providers needs SKILLMILL_SECRET_KEY, which encrypts users' keys")
                .with_hint("Make one with: openssl rand -hex 32"));
        }
        let listener = TcpListener::bind(self.listen).await.context(format!("listening on {}", self.listen))?;
        let url = format!("http://{}{PREFIX}", listener.local_addr().context("finding the address")?);
        engine.prepare_embedder().await?;
        // With connections and embedding threads of their own, the workers never make a request queue behind them.
        let for_workers = Engine::open(&settings, engine.home.clone(), settings::cache()?, Arc::new(Silent)).await?;
        let (observer, mut runs) = unbounded_channel();
        let workers = Workers::start(Arc::new(for_workers), None, observer);

        let stop = stop_signal()?;
        output.print(&json!({"url": url}), |_| format!("Listening on {url}"))?;
        if access::tokens(engine).await?.iter().all(|token| token.revoked_at.is_some()) {
            output.warn("Every request needs a token. Make one with: skillmill tokens create --role service");
        }
        let log_failures = async {
            while let Some((job, error)) = runs.recv().await {
                error.into_iter().for_each(|error| {
                    output.warn(format_args!("error: a {} job of user {} failed: {error}", job.job.kind(), job.user))
                });
            }
        };
        tokio::select! {
            served = axum::serve(listener, router(engine.clone(), &settings.server)).with_graceful_shutdown(stop) => served.context("serving")?,
            () = log_failures => {}
        }
        workers.stop().await
    }
}

/// Ends on Ctrl-C, or when a service manager asks.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).context("watching for signals")?;
    Ok(async move {
        #[cfg(unix)]
        let terminated = terminate.recv();
        #[cfg(not(unix))]
        let terminated = std::future::pending::<()>();
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = terminated => {}
        }
    })
}
