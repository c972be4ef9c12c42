//! Takes in skills that were written elsewhere, and later versions of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sqlx::types::Json;

use super::acceptances::{self, Accepting};
use super::source::{Source, find, read};
use super::{Skill, finish, versions};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::merge::{Merged, three_way};
use crate::domain::progress::Unit;
use crate::domain::skill::{EventKind, VersionSource};
use crate::domain::skill_document::Files;
use crate::engine::Engine;
use crate::formats::Problem;

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub skills: Vec<ImportedSkill>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub struct ImportedSkill {
    pub name: String,
    pub version: i32,
    pub result: Arrival,
    /// Files in which the new upstream text took the place of changes made here. The version before still has those.
    pub overridden: Vec<String>,
    /// Its hidden files.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrival {
    New,
    Updated,
    Unchanged,
}

/// One skill that cannot be imported does not stop the others.
pub async fn import(engine: &Engine, user: UserId, paths: &[PathBuf], accepting: &Accepting) -> Result<Imported> {
    let (mut imported, mut seen) = (Imported::default(), HashMap::new());
    for root in paths {
        let found = find(root);
        let mut problem =
            |path: &Path, cause: String| imported.problems.push(Problem { path: path.into(), line: None, cause });
        if found.is_empty() {
            problem(
                root,
                if root.exists() { "it holds no skill to import" } else { "there is no such file or folder" }.into(),
            );
        }
        for (done, path) in found.iter().enumerate() {
            engine.progress.update("Importing skills", done as u64, Some(found.len() as u64), Unit::Items);
            let stored = async {
                let source = read(path)?;
                match seen.entry(source.name.clone()).or_insert((path.clone(), source.files.clone())) {
                    (first, same) if *same != source.files => {
                        Err(Error::invalid(format!("{} has the name {} too", first.display(), source.name)))
                    }
                    _ => store(engine, user, source, accepting).await,
                }
            };
            match stored.await {
                Ok(skill) => imported.skills.push(skill),
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                Err(error) => {
                    problem(path, [error.message].into_iter().chain(error.hint).collect::<Vec<_>>().join(". "))
                }
            }
        }
    }
    Ok(imported)
}

async fn store(engine: &Engine, user: UserId, source: Source, accepting: &Accepting) -> Result<ImportedSkill> {
    let Source { name, files: upstream, left_out } = source;
    let mut tx = engine.change_library(user).await?;
    let add = sqlx::query("INSERT INTO user_skills (id, name, edited) VALUES ($1, $2, true) ON CONFLICT DO NOTHING");
    let is_new = add.bind(SkillId::generate()).bind(&name).execute(&mut *tx).await?.rows_affected() == 1;
    let skill = Skill::named(&mut tx, &name).await?;
    let swap = "UPDATE user_skills new SET upstream = $2 FROM user_skills old WHERE new.id = $1 AND old.id = $1 RETURNING old.upstream";
    let earlier: Option<Json<Files>> =
        sqlx::query_scalar(swap).bind(skill.id).bind(Json(&upstream)).fetch_one(&mut *tx).await?;
    let served = versions::served(&mut tx, &skill).await?.unwrap_or_default();
    let Merged { files, conflicts } = match earlier {
        Some(Json(earlier)) if earlier == upstream => Merged { files: served.clone(), conflicts: Vec::new() },
        Some(Json(earlier)) => three_way(&earlier, &served, &upstream)?,
        None if is_new => Merged { files: upstream, conflicts: Vec::new() },
        None => {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("a learned skill is named {name} already; give this one another name"),
            ));
        }
    };
    let (result, event) =
        if is_new { (Arrival::New, EventKind::Created) } else { (Arrival::Updated, EventKind::Updated) };
    if files != served {
        skill.require_unfrozen()?;
        // A file of acceptances is not read here, since it may have come with the skill.
        acceptances::settle(&mut tx, &skill, &files, accepting).await?;
        versions::publish(&mut tx, &skill, &files, VersionSource::Imported, event, "Imported.").await?;
    }
    let version = finish(engine, tx, skill.id).await?.version;
    Ok(ImportedSkill {
        name,
        version,
        result: if files == served { Arrival::Unchanged } else { result },
        overridden: conflicts,
        left_out,
    })
}
