//! Requests to stop.

use tokio::sync::watch;

use crate::domain::error::{Context, Result};

/// Counts Ctrl-C, and the requests of a service manager to stop.
pub(super) struct StopSignals(watch::Receiver<usize>);

impl StopSignals {
    pub fn watch() -> Result<Self> {
        #[cfg(unix)]
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
            .context("watching for signals")?;
        let (sender, receiver) = watch::channel(0);
        tokio::spawn(async move {
            loop {
                #[cfg(unix)]
                let terminated = terminate.recv();
                #[cfg(not(unix))]
                let terminated = std::future::pending::<()>();
                tokio::select! {
                    _ = tokio::signal::ctrl_c() => {}
                    _ = terminated => {}
                }
                sender.send_modify(|count| *count += 1);
            }
        });
        Ok(Self(receiver))
    }

    pub fn nth(&self, count: usize) -> impl Future<Output = ()> + use<> {
        let mut receiver = self.0.clone();
        async move { drop(receiver.wait_for(|seen| *seen >= count).await) }
    }
}
