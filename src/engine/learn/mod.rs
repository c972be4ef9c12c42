//! The pipeline: ingest, read, index, route, draft and check.
//!
//! Each stage calls models outside any transaction, then checks that its input still stands, and commits its result
//! together with the next job.

pub mod check;
pub mod draft;
pub mod estimate;
pub mod failure;
pub mod files;
pub mod index;
pub mod ingest;
pub mod live;
mod openings;
pub mod place;
pub mod read;
pub(super) mod regroup;
pub mod report;
pub mod route;
pub(super) mod told_secrets;

use std::time::Duration;

pub(super) use self::openings::OpeningsCache;
pub use self::openings::prepare;
use crate::db::{UserTx, sql};
use crate::domain::atom::TrajectoryStatus;
use crate::domain::conversation::Message;
use crate::domain::error::Result;

/// How long a stage waits before it looks again whether a burst has passed.
pub(super) const BURST_PAUSE: Duration = Duration::from_secs(2);

/// Whether more conversations are on their way to `stage`. Waiting for them gives better groups and fewer drafts.
pub(super) async fn burst_is_before(tx: &mut UserTx, stage: TrajectoryStatus) -> Result<bool> {
    use TrajectoryStatus::{Clustering, Discovered, Indexed, SplitDone, Splitting};
    let earlier: Vec<_> = [Discovered, Splitting, SplitDone, Indexed, Clustering]
        .into_iter()
        .take_while(|status| *status != stage)
        .collect();
    Ok(sqlx::query_scalar(sql!("trajectories/burst")).bind(earlier).fetch_one(&mut **tx).await?)
}

/// Does work that grows with `size` bytes of text. Giving the thread up costs more than an ordinary conversation takes.
fn work_on<T>(size: usize, work: impl FnOnce() -> T) -> T {
    if size > 32 << 10 { tokio::task::block_in_place(work) } else { work() }
}

fn text_bytes(messages: &[Message]) -> usize {
    let arguments = messages.iter().flat_map(|message| &message.calls).map(|call| call.arguments.len());
    messages.iter().map(|message| message.text.len()).chain(arguments).sum()
}
