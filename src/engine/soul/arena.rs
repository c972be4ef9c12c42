//! Runs proposals against the current profile, on supplied metrics or by replay. It changes nothing.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::state::{self, StoredFacet};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::redact::redact;
use crate::domain::soul::arena::{ArenaRun, Candidate, Metrics};
use crate::domain::soul::matrix::{Direction, Values};
use crate::domain::soul::profile::{synthesise, with_commitments};
use crate::domain::trial::{Tally, Winner};
use crate::engine::{Engine, trajectories};
use crate::models::analyst::replay;

const CURRENT: &str = "current";
const MOST_PROPOSALS: usize = 20;

#[derive(Debug, Deserialize, ToSchema)]
pub struct ArenaRequest {
    pub task: String,
    /// Its text. By default, the one that is served.
    pub current_profile: Option<String>,
    pub proposals: Vec<Candidate>,
    /// By the id of each proposal, and `current`. With none, the proposals are replayed.
    #[serde(default)]
    pub metrics: BTreeMap<String, Metrics>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Suggestion {
    pub candidate: String,
    pub reason: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ArenaReport {
    pub arena_runs: Vec<ArenaRun>,
    pub merge_suggestions: Vec<Suggestion>,
    /// Always false.
    pub auto_merge: bool,
}

pub async fn run(engine: &Engine, user: UserId, request: ArenaRequest) -> Result<ArenaReport> {
    if request.proposals.len() > MOST_PROPOSALS {
        return Err(Error::too_large(format!("the arena takes {MOST_PROPOSALS} proposals at once")));
    }
    let (mut arena_runs, settings) = (Vec::new(), &engine.settings.soul.arena);
    for (number, proposal) in (1..).zip(&request.proposals) {
        let name = proposal
            .id
            .clone()
            .or(proposal.dimension.map(|dimension| dimension.to_string()))
            .unwrap_or(format!("proposal-{number}"));
        let metrics =
            |name: &str| request.metrics.get(name).ok_or_else(|| Error::invalid(format!("the metrics lack `{name}`")));
        arena_runs.push(match request.metrics.is_empty() {
            true => ArenaRun::by_replay(
                &request.task,
                name,
                replay(engine, user, request.current_profile.as_deref(), proposal).await?,
                settings,
            ),
            false => ArenaRun::by_metrics(&request.task, name.clone(), [metrics(CURRENT)?, metrics(&name)?], settings)?,
        });
    }
    let winners = arena_runs.iter().filter(|run| run.candidate_wins);
    let merge_suggestions =
        winners.map(|run| Suggestion { candidate: run.candidate.clone(), reason: run.reason.clone() }).collect();
    Ok(ArenaReport { arena_runs, merge_suggestions, auto_merge: false })
}

/// A model answers the latest observed conversations again under each profile. Without one, a proposal wins each
/// conversation whose user asked for what it changes.
async fn replay(engine: &Engine, user: UserId, current: Option<&str>, proposal: &Candidate) -> Result<Tally> {
    let (mut tx, settings) = (engine.db.begin(user).await?, &engine.settings.soul);
    let ((_, soul), facets) =
        (state::load(&mut tx).await?, state::facets(&mut tx, Some(settings.synthesis.facets_read)).await?);
    drop(tx);
    let profile_at =
        |values: &Values| synthesise(values, &facets.iter().map(|stored| &stored.facet).collect_vec(), settings);
    let (served, mut proposed) = (&soul.synthesis.served, soul.synthesis.served.clone());
    let change =
        proposal.dimension.zip(proposal.new_value).inspect(|&(dimension, value)| proposed.set(dimension, value));
    let model = engine.model_for(user).await?;
    if change.is_none() && (proposal.profile.is_none() || model.is_none()) {
        return Err(Error::invalid(
            "to be replayed, a proposal needs a dimension and a new_value, or with a model a profile",
        ));
    }
    let [current, candidate] = [(current, served), (proposal.profile.as_deref(), &proposed)]
        .map(|(text, values)| text.map_or_else(|| profile_at(values), |text| with_commitments(&redact(text))));
    let mut tally = Tally::default();
    for (index, StoredFacet { facet, .. }) in facets.iter().take(settings.arena.replay_conversations.into()).enumerate()
    {
        tally.count(match &model {
            Some(_) if candidate == current => Winner::Neither,
            Some(model) => {
                let shown = match trajectories::show(engine, user, &facet.session_id).await {
                    Err(error) if error.kind == ErrorKind::NotFound => continue,
                    shown => shown?,
                };
                replay::compare(
                    &model.chat,
                    &model.meter("arena", None),
                    &shown.conversation.messages,
                    &candidate,
                    Some(&current),
                    index % 2 == 0,
                )
                .await?
            }
            None => {
                let moves = |dimension| Direction::of(proposed.get(dimension) - served.get(dimension));
                let agrees = facet
                    .proposed_adjustments
                    .iter()
                    .find_map(|asked| Some(moves(asked.dimension)? == asked.direction));
                agrees.map_or(Winner::Neither, |agrees| if agrees { Winner::Candidate } else { Winner::Base })
            }
        });
    }
    Ok(tally)
}
