//! `--watch`: follows logs as they grow, until it is told to stop.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::unbounded_channel;

use super::agent_side::AgentSide;
use super::learn::Input;
use super::learn_report::{found, report_problems};
use super::signals::StopSignals;
use crate::db::queue::Scope;
use crate::domain::error::{ErrorKind, Result};
use crate::engine::agents::backend::Backend;
use crate::engine::agents::watcher::Watcher;
use crate::engine::learn::files::Sources;
use crate::engine::learn::{failure, prepare};
use crate::jobs::worker::Workers;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Reading a conversation again costs nothing without a model, so there is little reason to wait for its end.
const QUIET_WITHOUT_A_MODEL: Duration = Duration::from_secs(5);

async fn quiet(side: &AgentSide) -> Result<Duration> {
    let quiet = Duration::from_secs(side.settings.server.quiet_seconds.max(1).into());
    let may_have_model = match &side.backend {
        Backend::Local { engine, user } => engine.model_name(*user).await?.is_some(),
        // A server keeps its own time, and is only told that the conversation has not ended.
        Backend::Remote(_) => true,
    };
    Ok(if may_have_model { quiet } else { quiet.min(QUIET_WITHOUT_A_MODEL) })
}

/// Follows the logs, with workers that learn from them.
pub(super) async fn learn(side: &AgentSide, input: &Input, sources: Sources, watcher: Watcher) -> Result<()> {
    let Backend::Local { engine, user } = &side.backend else { return follow(side, input, sources, watcher).await };
    failure::resume(engine, *user).await?;
    prepare(engine, *user).await?;
    let (observer, mut runs) = unbounded_channel();
    let workers = Workers::start(engine.clone(), Scope::User(*user), Some(observer));
    let warn_of_failures = async {
        let mut last = String::new();
        while let Some((_, error)) = runs.recv().await {
            if let Some(error) = error.filter(|error| error.message != last) {
                side.output.warn(format_args!("warning: {error}"));
                last = error.message;
            }
        }
        Ok(())
    };
    let followed = tokio::select! {
        followed = follow(side, input, sources, watcher) => followed,
        ended = warn_of_failures => ended,
    };
    followed.and(workers.stop().await)
}

/// A change that could not be stored is tried again at the next look.
pub(super) async fn follow(side: &AgentSide, input: &Input, mut sources: Sources, mut watcher: Watcher) -> Result<()> {
    let (stop, mut was_away) = (StopSignals::watch()?, false);
    sources.quiet = quiet(side).await?;
    side.output.warn("Watching for new conversations. Ctrl-C stops.");
    while tokio::time::timeout(LOOK_EVERY, stop.nth(1)).await.is_err() {
        sources.paths = input.paths()?;
        let Some(changes) = tokio::task::block_in_place(|| watcher.look(&sources.paths)) else { continue };
        sources.wanted = Arc::new(changes.filter());
        match side.backend.ingest(&sources).await {
            Ok(ingested) => {
                watcher.mark_read(changes);
                // A broken line does not end the watch.
                let _ = report_problems(&side.output, &ingested, false);
                (ingested.new + ingested.updated > 0).then(|| side.output.warn(found(&ingested)));
                was_away = false;
            }
            Err(error) if error.kind == ErrorKind::Unavailable => {
                (!std::mem::replace(&mut was_away, true)).then(|| side.output.warn(format_args!("warning: {error}")));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
