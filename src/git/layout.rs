//! Works out, without touching the disk, every byte of the repository that holds a history.

use std::collections::{BTreeMap, HashSet, btree_map};
use std::io::Write;
use std::path::PathBuf;

use gix::ObjectId;
use gix::actor::Signature;
use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Commit, Kind, Tree, WriteTo};
use gix::zlib::Compression;
use gix::zlib::stream::deflate;

use super::{History, Revision, paths};
use crate::domain::error::{Context, Error, Result};
use crate::domain::skill_document::{is_executable, to_bytes};

/// It refuses pushes, since the next projection would drop them.
const CONFIG: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[receive]\n\thideRefs = refs\n";
const ENCODING: &str = "encoding a git object";

#[derive(Default)]
pub struct Layout {
    /// Content by path within the repository.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    commits: BTreeMap<i32, ObjectId>,
}

/// A file on its way into a tree, with the part of its path that lies below that tree.
type Leaf<'a> = (&'a str, EntryKind, ObjectId);

impl Layout {
    pub fn of(history: &History) -> Result<Self> {
        let mut layout = Self::default();
        for revision in &history.revisions {
            layout.add_revision(revision, history.tags.get(&revision.version)).map_err(|error| {
                Error::new(error.kind, format!("version {} cannot be committed: {error}", revision.version))
            })?;
        }
        for (branch, version) in &history.branches {
            layout.add_branch(branch, *version)?;
        }
        let head = if history.branches.contains_key("main") { "main" } else { "baby" };
        layout.files.insert("HEAD".into(), format!("ref: refs/heads/{head}\n").into());
        layout.files.insert("config".into(), CONFIG.into());
        layout.files.insert("description".into(), history.description.clone().into());
        Ok(layout)
    }

    pub fn commits(&self) -> BTreeMap<i32, String> {
        self.commits.iter().map(|(version, id)| (*version, id.to_string())).collect()
    }

    fn add_revision(&mut self, revision: &Revision, tag: Option<&String>) -> Result<()> {
        if self.commits.last_key_value().is_some_and(|(latest, _)| *latest >= revision.version) {
            return Err(Error::invalid("versions must ascend"));
        }
        if revision.message.contains('\0') {
            return Err(Error::invalid("its message holds a NUL"));
        }
        let parent = revision.parent.map(|version| self.commit_of(version)).transpose()?;
        let author = Signature {
            name: "skillmill".into(),
            email: "skillmill@localhost".into(),
            // Git has no dates before 1970.
            time: gix::date::Time::new(revision.time.timestamp().max(0), 0),
        };
        let commit = Commit {
            tree: self.add_files(&revision.files)?,
            parents: parent.into_iter().collect(),
            committer: author.clone(),
            author,
            encoding: None,
            message: format!("{}\n", revision.message.trim_end()).into(),
            extra_headers: Vec::new(),
        };
        let id = self.add_encoded(&commit)?;
        self.commits.insert(revision.version, id);
        self.add_reference(format!("refs/tags/{}", tag.cloned().unwrap_or(format!("v{}", revision.version))), id);
        Ok(())
    }

    fn add_branch(&mut self, branch: &str, version: i32) -> Result<()> {
        let reference = format!("refs/heads/{branch}");
        if branch.contains('/') || gix::validate::reference::branch_name(reference.as_str().into()).is_err() {
            return Err(Error::invalid(format!("{branch:?} cannot name a branch")));
        }
        self.add_reference(reference, self.commit_of(version)?);
        Ok(())
    }

    fn commit_of(&self, version: i32) -> Result<ObjectId> {
        let commit = self.commits.get(&version).copied();
        commit.ok_or_else(|| Error::invalid(format!("version {version} is named before the history has it")))
    }

    fn add_reference(&mut self, name: String, commit: ObjectId) {
        self.files.insert(name.into(), format!("{commit}\n").into());
    }

    fn add_files(&mut self, files: &BTreeMap<String, String>) -> Result<ObjectId> {
        let mut leaves = Vec::with_capacity(files.len());
        for (path, text) in files {
            if let Some(fault) = paths::fault(path, text) {
                return Err(Error::invalid(fault));
            }
            let kind = if is_executable(path, text) { EntryKind::BlobExecutable } else { EntryKind::Blob };
            leaves.push((path.as_str(), kind, self.add_object(Kind::Blob, &to_bytes(text))?));
        }
        self.add_tree(leaves)
    }

    fn add_tree(&mut self, leaves: Vec<Leaf>) -> Result<ObjectId> {
        let mut entries = Vec::new();
        let mut file_names = HashSet::new();
        let mut folders = BTreeMap::<&str, Vec<Leaf>>::new();
        for (path, kind, oid) in leaves {
            if let Some((folder, below)) = path.split_once('/') {
                folders.entry(folder).or_default().push((below, kind, oid));
            } else {
                file_names.insert(path);
                entries.push(Entry { mode: kind.into(), filename: path.into(), oid });
            }
        }
        for (folder, leaves) in folders {
            if file_names.contains(folder) {
                return Err(Error::invalid("one path is both a file and a folder"));
            }
            entries.push(Entry { mode: EntryKind::Tree.into(), filename: folder.into(), oid: self.add_tree(leaves)? });
        }
        entries.sort();
        self.add_encoded(&Tree { entries })
    }

    fn add_encoded(&mut self, object: &impl WriteTo) -> Result<ObjectId> {
        let mut content = Vec::new();
        object.write_to(&mut content).context(ENCODING)?;
        self.add_object(object.kind(), &content)
    }

    fn add_object(&mut self, kind: Kind, content: &[u8]) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(gix::hash::Kind::Sha1, kind, content).context(ENCODING)?;
        let hex = id.to_string();
        let path = PathBuf::from(format!("objects/{}/{}", &hex[..2], &hex[2..]));
        if let btree_map::Entry::Vacant(file) = self.files.entry(path) {
            file.insert(loose_object(kind, content).context(ENCODING)?);
        }
        Ok(id)
    }
}

fn loose_object(kind: Kind, content: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressed = deflate::Write::new(Vec::new(), Compression::BEST_SPEED);
    compressed.write_all(&gix::objs::encode::loose_header(kind, content.len() as u64))?;
    compressed.write_all(content)?;
    compressed.flush()?;
    Ok(compressed.into_inner())
}
