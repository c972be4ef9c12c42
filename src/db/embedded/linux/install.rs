//! Installs the pinned builds of PostgreSQL and pgvector, once for all homes.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use rattler::install::{Installer, InstallerError};
use rattler::package_cache::PackageCache;
use rattler_conda_types::{Channel, ChannelConfig, PackageRecord, RepoDataRecord, VersionWithSource};
use reqwest::Url;
use sha2::{Digest, Sha256};

use super::download_progress::DownloadProgress;
use super::{account, blocking, private_file};
use crate::db::embedded::{Options, USE_EXISTING_SERVER};
use crate::domain::error::{Context, Error, Result, with_causes};
use crate::domain::progress::SharedProgress;

/// One package a line: platform, name, version, build and SHA-256.
const PINNED: &str = include_str!("../../../../seeds/postgres-linux-64.lock");
/// Where root installs when the unprivileged account cannot reach the cache.
const SYSTEM_FOLDER: &str = "/var/lib/skillmill";
/// Written last. It holds the installation's own path, because one that was moved no longer works.
const RECEIPT: &str = "installed-at";
const NETWORK_PATIENCE: Duration = Duration::from_secs(60);

/// Returns the folder with `postgres` and `initdb`, after installing them if needed.
pub async fn programs(options: &Options, progress: SharedProgress) -> Result<PathBuf> {
    let version = hex::encode(&Sha256::digest(PINNED)[..6]);
    let prefix = parent_folder(&options.cache)?.join(format!("postgres-{version}"));
    if !is_installed(&prefix) {
        let lock = private_file(&prefix.with_extension("lock"))?;
        let _lock = blocking(move || lock.lock().map(|()| lock).context("waiting for another installation")).await?;
        if !is_installed(&prefix) {
            install(&prefix, options, progress).await?;
        }
    }
    Ok(prefix.join("bin"))
}

fn parent_folder(cache: &Path) -> Result<PathBuf> {
    let cache = fs::create_dir_all(cache)
        .and_then(|()| cache.canonicalize())
        .context(format!("creating the cache folder {}", cache.display()))?;
    if account::can_reach(&cache) {
        return Ok(cache);
    }
    fs::create_dir_all(SYSTEM_FOLDER)
        .and_then(|()| fs::set_permissions(SYSTEM_FOLDER, fs::Permissions::from_mode(0o755)))
        .context(format!("creating {SYSTEM_FOLDER}"))
        .map_err(|error| error.with_hint(format!("run as a user other than root, or {USE_EXISTING_SERVER}")))?;
    Ok(SYSTEM_FOLDER.into())
}

fn is_installed(prefix: &Path) -> bool {
    fs::read(prefix.join(RECEIPT)).is_ok_and(|path| path == prefix.as_os_str().as_bytes())
}

async fn install(prefix: &Path, options: &Options, progress: SharedProgress) -> Result<()> {
    let channel = channel(options)?;
    let packages = PINNED.lines().map(|line| package(line, &channel).expect("the pinned list is well formed"));
    if prefix.exists() {
        tokio::fs::remove_dir_all(prefix).await.context("removing an unfinished installation of PostgreSQL")?;
    }
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without cmake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().connect_timeout(NETWORK_PATIENCE).read_timeout(NETWORK_PATIENCE).build();
    Installer::new()
        .with_download_client(client.context("preparing to download PostgreSQL")?)
        .with_package_cache(PackageCache::new(options.cache.join("packages")))
        .with_reporter(DownloadProgress::new(progress))
        .install(prefix, packages.collect_vec())
        .await
        .map_err(|error| explain(&error))?;
    let prefix = prefix.to_owned();
    blocking(move || finish(&prefix).context("finishing the installation of PostgreSQL")).await
}

fn finish(prefix: &Path) -> io::Result<()> {
    account::open_to_all(prefix)?;
    // After a power cut, the receipt must not vouch for files that never reached the disk.
    nix::unistd::syncfs(File::open(prefix)?)?;
    fs::write(prefix.join(RECEIPT), prefix.as_os_str().as_bytes())
}

fn explain(error: &InstallerError) -> Error {
    let message = format!("installing PostgreSQL: {}", with_causes(error));
    match error {
        InstallerError::FailedToFetch(..) => Error::unavailable(message)
            .with_hint(format!("check the network and try again, set conda_mirror, or {USE_EXISTING_SERVER}")),
        _ => Error::internal(message),
    }
}

fn channel(options: &Options) -> Result<Channel> {
    let Some(mirror) = &options.mirror else {
        return Ok(Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(options.cache.clone())));
    };
    let url = Url::parse(mirror).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "file"));
    url.map(Channel::from_url).ok_or_else(|| {
        Error::usage("conda_mirror is not an http, https or file address")
            .with_hint("give the address of the mirror's conda-forge folder, which holds linux-64 and noarch")
    })
}

fn package(line: &str, channel: &Channel) -> Option<RepoDataRecord> {
    let (platform, name, version, build, sha256) = line.split_whitespace().collect_tuple()?;
    let file = format!("{name}-{version}-{build}.conda");
    let mut record =
        PackageRecord::new(name.parse().ok()?, version.parse::<VersionWithSource>().ok()?, build.parse().ok()?);
    record.subdir = platform.to_owned();
    record.sha256 = Some(rattler_digest::parse_digest_from_hex::<rattler_digest::Sha256>(sha256)?);
    Some(RepoDataRecord {
        package_record: record,
        url: channel.platform_url(platform.parse().ok()?).join(&file).ok()?,
        identifier: file.parse().ok()?,
        channel: None,
    })
}
