//! Finds the home folder, and reads `config.yaml` and the environment.

use std::path::{Path, PathBuf};

use super::input::read_text;
use crate::domain::error::{Context, Error, Result, without_values};
use crate::domain::settings::{Secret, Settings};
use crate::engine::agents::places::AgentHomes;

pub fn home(given: Option<&Path>) -> Result<PathBuf> {
    let home = given.map(Path::to_owned).or_else(|| dirs::home_dir().map(|home| home.join(".skillmill")));
    let home =
        home.ok_or_else(|| Error::usage("there is no home directory").with_hint("Name a folder with --home."))?;
    std::path::absolute(home).context("finding the home folder")
}

/// Whether anything can have been stored. Where not, a mistyped name must not install a database.
pub fn has_library(home: &Path, settings: &Settings) -> bool {
    settings.database_url.is_some()
        || home.read_dir().into_iter().flatten().flatten().any(|entry| entry.path().is_dir())
}

/// Downloads are kept outside the home, so that a new home starts in seconds.
pub fn cache() -> Result<PathBuf> {
    let cache = dirs::cache_dir()
        .ok_or_else(|| Error::usage("there is no cache directory").with_hint("Set XDG_CACHE_HOME."))?;
    Ok(cache.join("skillmill"))
}

/// Where the person's agents keep their files, which their own variables can change.
pub fn agent_homes() -> Result<AgentHomes> {
    let person = dirs::home_dir().ok_or_else(|| Error::usage("there is no home directory").with_hint("Set HOME."))?;
    let folder = |variable: &str, usual: &str| {
        std::env::var_os(variable).filter(|path| !path.is_empty()).map_or(person.join(usual), PathBuf::from)
    };
    Ok(AgentHomes {
        claude: folder("CLAUDE_CONFIG_DIR", ".claude"),
        codex: folder("CODEX_HOME", ".codex"),
        data: folder("XDG_DATA_HOME", ".local/share"),
        config: folder("XDG_CONFIG_HOME", ".config"),
        person,
    })
}

pub fn load(home: &Path) -> Result<Settings> {
    let path = home.join("config.yaml");
    let text = if path.exists() { read_text(&path, 1 << 20)? } else { String::new() };
    let parsed: Option<Settings> = serde_yaml::from_str(&text)
        .map_err(|error| Error::usage(format!("{}: {}", path.display(), without_values(&error))))?;
    let mut settings = parsed.unwrap_or_default();
    let variable = |name: &str| {
        std::env::var(format!("SKILLMILL_{name}"))
            .ok()
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    };
    let texts = [
        ("MODEL_URL", &mut settings.model.url),
        ("MODEL", &mut settings.model.name),
        ("EMBEDDING_URL", &mut settings.embedding.url),
        ("EMBEDDING_MODEL", &mut settings.embedding.model),
        ("SERVER", &mut settings.remote.url),
        ("CONDA_MIRROR", &mut settings.conda_mirror),
        ("MODEL_MIRROR", &mut settings.model_mirror),
    ];
    for (name, setting) in texts {
        *setting = variable(name).or(setting.take());
    }
    let secrets = [
        ("DATABASE_URL", &mut settings.database_url),
        ("TOKEN", &mut settings.remote.token),
        ("SECRET_KEY", &mut settings.secret_key),
        ("MODEL_KEY", &mut settings.model.key),
        ("EMBEDDING_KEY", &mut settings.embedding.key),
    ];
    for (name, setting) in secrets {
        *setting = variable(name).map(Secret).or(setting.take());
    }
    // An agent may record only a hash of the whole path.
    for project in &mut settings.exclude.projects {
        if let Some((below, person)) = project.strip_prefix("~/").zip(dirs::home_dir()) {
            *project = person.join(below).to_string_lossy().into();
        }
    }
    Ok(settings)
}

pub fn current_folder() -> Result<PathBuf> {
    crate::domain::error::Context::context(std::env::current_dir(), "finding the current folder")
}
