//! `mcp`.

use super::agent_side::AgentSide;
use super::settings;
use crate::db::queue::Scope;
use crate::domain::error::Result;
use crate::engine::agents::backend::Backend;
use crate::jobs::worker::Workers;
use crate::mcp::serve_stdio;

pub(super) async fn run(AgentSide { backend, settings, .. }: AgentSide) -> Result<()> {
    // What is submitted is learned while the agent runs, where no server would do it.
    let workers = match &backend {
        Backend::Local { engine, user } if !settings.night.hold => {
            Some(Workers::start(engine.clone(), Scope::User(*user), None))
        }
        _ => None,
    };
    let served = serve_stdio(backend, settings::agent_homes()?.skills_roots(&settings::current_folder()?)).await;
    match workers {
        Some(workers) => served.and(workers.stop().await),
        None => served,
    }
}
