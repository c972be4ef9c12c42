//! What a checkout of the user's own has in common with its worktrees and other clones.

use std::path::Path;

use itertools::Itertools;

/// Where its repository lies, and the owner and name of its origin, which are the same by SSH and by HTTPS.
pub fn identities(checkout: &Path) -> Option<Vec<String>> {
    let repository = gix::open_opts(checkout, gix::open::Options::isolated()).ok()?;
    let place = repository.common_dir().canonicalize().ok()?.to_string_lossy().into_owned();
    let origin = repository.config_snapshot().string("remote.origin.url").map(|url| {
        let url = url.to_string().to_lowercase();
        url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).take(2).join(" ")
    });
    Some([place].into_iter().chain(origin).collect())
}
