//! Downloads a file with a known checksum, resuming where an earlier try stopped.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::RANGE;
use reqwest::{Client, StatusCode, Url};
use tokio::io::AsyncWriteExt;

use super::service::{below, client_builder};
use crate::domain::error::{Context, Error, ErrorKind, Result, with_causes};
use crate::domain::progress::{Progress, Unit};

const ATTEMPTS: usize = 4;
const PAUSE: Duration = Duration::from_millis(250);
const READ_TIMEOUT: Duration = Duration::from_secs(120);
const HINT: &str = "Run the command again to resume, or set model_mirror to a mirror of huggingface.co.";

pub struct PinnedFile<'a> {
    pub name: &'a str,
    pub bytes: u64,
    pub sha256: &'a str,
}

impl PinnedFile<'_> {
    /// Returns the file's path in `folder`, downloading it from below `base` if it is not there.
    ///
    /// Only a checked file ever gets that path, and only one process at a time writes towards it.
    pub async fn fetch(&self, base: &Url, folder: &Path, progress: &dyn Progress) -> Result<PathBuf> {
        let path = folder.join(self.name);
        if size(&path) == self.bytes {
            return Ok(path);
        }
        let partial = path.with_added_extension("part");
        let task = format!("Downloading {}", self.name);
        let report = |done| progress.update(&task, done, Some(self.bytes), Unit::Bytes);

        fs::create_dir_all(folder).context(format!("creating {}", folder.display()))?;
        let _lock = lock(&path.with_added_extension("lock"), || report(size(&partial))).await?;
        if size(&path) == self.bytes {
            return Ok(path);
        }

        let client = client_builder().read_timeout(READ_TIMEOUT).build().context("making an HTTP client")?;
        let url = below(base, &format!("/{}", self.name));
        for attempt in 1.. {
            let resumed = size(&partial) > 0;
            let outcome = match self.complete(&client, &url, &partial, report).await {
                Ok(()) => self.verify(&partial).await,
                failure => failure,
            };
            let Err(error) = outcome else { break };
            // A wrong checksum may be the fault of the bytes found on disk, so those earn a clean start.
            let may_pass = error.kind == ErrorKind::Unavailable || (error.kind == ErrorKind::Invalid && resumed);
            if !may_pass || attempt == ATTEMPTS {
                return Err(error);
            }
            tokio::time::sleep(PAUSE).await;
        }
        fs::rename(&partial, &path).context(format!("saving {}", path.display()))?;
        Ok(path)
    }

    /// Appends what `partial` lacks.
    async fn complete(&self, client: &Client, url: &Url, partial: &Path, report: impl Fn(u64)) -> Result<()> {
        let failed = |cause: String| {
            let origin = url.origin().ascii_serialization();
            Error::unavailable(format!("could not download {} from {origin}: {cause}", self.name)).with_hint(HINT)
        };
        let interrupted = |error: reqwest::Error| failed(with_causes(&error.without_url()));
        let writing = format!("writing {}", partial.display());

        let mut done = size(partial);
        if done >= self.bytes {
            return Ok(());
        }
        report(done);
        let request = client.get(url.clone());
        let request = if done > 0 { request.header(RANGE, format!("bytes={done}-")) } else { request };
        let mut response = request.send().await.map_err(interrupted)?;
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            StatusCode::OK => done = 0,
            status => return Err(failed(format!("status {status}"))),
        }

        let mut file = tokio::fs::File::options().create(true).append(true).open(partial).await.context(&writing)?;
        file.set_len(done).await.context(&writing)?;
        while done <= self.bytes
            && let Some(chunk) = response.chunk().await.map_err(interrupted)?
        {
            file.write_all(&chunk).await.context(&writing)?;
            // The next attempt resumes from the file's length, so no write may still be under way.
            file.flush().await.context(&writing)?;
            done += chunk.len() as u64;
            report(done.min(self.bytes));
        }
        file.sync_all().await.context(&writing)
    }

    /// Removes `partial` unless it is the pinned file.
    async fn verify(&self, partial: &Path) -> Result<()> {
        let path = partial.to_owned();
        let reading = format!("checking {}", partial.display());
        if tokio::task::spawn_blocking(move || sha256(&path)).await.context(&reading)?.context(&reading)? == self.sha256
        {
            return Ok(());
        }
        fs::remove_file(partial).context(format!("removing {}", partial.display()))?;
        Err(Error::invalid(format!("the downloaded {} does not have the expected checksum", self.name))
            .with_hint("Try again, or set model_mirror to another mirror of huggingface.co."))
    }
}

/// Waits for an exclusive lock, which the system releases however its holder ends.
async fn lock(path: &Path, while_waiting: impl Fn()) -> Result<File> {
    let locking = format!("locking {}", path.display());
    let file = File::create(path).context(&locking)?;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => while_waiting(),
            outcome => return outcome.context(&locking).map(|()| file),
        }
        tokio::time::sleep(PAUSE).await;
    }
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

fn sha256(path: &Path) -> std::io::Result<String> {
    rattler_digest::compute_file_digest::<rattler_digest::Sha256>(path).map(hex::encode)
}
