//! Adds up the installer's parallel downloads into one count of bytes.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use rattler::install::{Reporter, Transaction};
use rattler_conda_types::{PrefixRecord, RepoDataRecord};

use crate::domain::progress::{SharedProgress, Unit};

pub struct DownloadProgress {
    progress: SharedProgress,
    /// Bytes received and expected, for each package that has begun to arrive.
    packages: Mutex<HashMap<usize, (u64, Option<u64>)>>,
}

impl DownloadProgress {
    pub fn new(progress: SharedProgress) -> Self {
        Self { progress, packages: Mutex::default() }
    }
}

impl Reporter for DownloadProgress {
    fn on_download_progress(&self, package: usize, received: u64, expected: Option<u64>) {
        let mut packages = self.packages.lock().unwrap_or_else(PoisonError::into_inner);
        packages.insert(package, (received, expected));
        let done = packages.values().map(|(received, _)| received).sum();
        let total = packages.values().map(|(_, expected)| *expected).sum();
        self.progress.update("Downloading PostgreSQL", done, total, Unit::Bytes);
    }

    // The trait has no default methods. Each step keeps the number of its package.
    fn on_populate_cache_start(&self, package: usize, _: &RepoDataRecord) -> usize {
        package
    }
    fn on_validate_start(&self, package: usize) -> usize {
        package
    }
    fn on_download_start(&self, package: usize) -> usize {
        package
    }
    fn on_unlink_start(&self, package: usize, _: &PrefixRecord) -> usize {
        package
    }
    fn on_link_start(&self, package: usize, _: &RepoDataRecord) -> usize {
        package
    }
    fn on_post_link_start(&self, _: &str, _: &str) -> usize {
        0
    }
    fn on_pre_unlink_start(&self, _: &str, _: &str) -> usize {
        0
    }
    fn on_transaction_start(&self, _: &Transaction<PrefixRecord, RepoDataRecord>) {}
    fn on_transaction_operation_start(&self, _: usize) {}
    fn on_validate_complete(&self, _: usize) {}
    fn on_download_completed(&self, _: usize) {}
    fn on_populate_cache_complete(&self, _: usize) {}
    fn on_unlink_complete(&self, _: usize) {}
    fn on_link_complete(&self, _: usize) {}
    fn on_post_link_complete(&self, _: usize, _: bool) {}
    fn on_pre_unlink_complete(&self, _: usize, _: bool) {}
    fn on_transaction_operation_complete(&self, _: usize) {}
    fn on_transaction_complete(&self) {}
}
