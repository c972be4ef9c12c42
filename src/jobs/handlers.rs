//! Which engine function does each job.

use crate::db::queue::{Job, UserJob};
use crate::domain::error::Result;
use crate::engine::learn::{check, draft, index, place, read, route};
use crate::engine::operations::{night, sweep};
use crate::engine::skills::{projection, tend};
use crate::engine::soul::automatic;
use crate::engine::{Engine, Outcome, gate, soul};

pub async fn run(engine: &Engine, UserJob { user, job }: UserJob) -> Result<Outcome> {
    match job {
        Job::Read { trajectory } => read::read(engine, user, trajectory).await,
        Job::Index { atom } => index::index(engine, user, atom).await,
        Job::Reembed => index::reembed(engine, user).await.map(|_| Outcome::Done),
        Job::Route => route::route(engine, user).await,
        Job::Place { atom, shortlist } => {
            place::place(engine, user, atom, &Vec::from_iter(shortlist.into_iter().flatten())).await
        }
        Job::Draft { skill } => draft::draft(engine, user, skill).await,
        Job::Check { skill } => check::check(engine, user, skill).await,
        Job::Tend { skill } => tend::tend(engine, user, skill).await,
        Job::Project { skill } => projection::project(engine, user, skill).await.map(|()| Outcome::Done),
        Job::ProjectSoul => soul::projection::project(engine, user).await.map(|()| Outcome::Done),
        Job::Evaluate { order } => gate::jobs::evaluate(engine, user, order).await,
        Job::Observe => automatic::observe(engine, user).await,
        Job::Night { night } => night::advance(engine, night).await,
        Job::Sweep { night } => sweep::sweep(engine, user, night).await,
    }
}
