//! Projected repositories, as the real `git` sees them.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use chrono::DateTime;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skillmill::domain::error::ErrorKind;
use skillmill::git::{History, Revision, project, remove};
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

fn revision(version: i32, parent: Option<i32>, files: &[(&str, &str)]) -> Revision {
    Revision {
        version,
        parent,
        files: files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect(),
        message: format!("Version {version}"),
        time: DateTime::from_timestamp(1_700_000_000 + i64::from(version), 0).unwrap(),
    }
}

fn history(revisions: Vec<Revision>, branches: &[(&str, i32)]) -> History {
    History {
        revisions,
        branches: branches.iter().map(|(name, version)| (name.to_string(), *version)).collect(),
        ..History::default()
    }
}

fn baby() -> History {
    history(vec![revision(1, None, &[("SKILL.md", "first\n")])], &[("baby", 1)])
}

fn grown() -> History {
    let mut revisions = baby().revisions;
    revisions.push(revision(2, Some(1), &[("SKILL.md", "第二\n"), ("scripts/run.sh", "true\n"), ("scripts.md", "")]));
    revisions.push(revision(3, Some(2), &[("SKILL.md", "third\n")]));
    history(revisions, &[("main", 2), ("staging", 3)])
}

fn place() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let repository = folder.path().join("skills/报告 skill.git");
    (folder, repository)
}

fn git(repository: &Path, arguments: &str) -> String {
    let output = Command::new("git")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .arg("--git-dir")
        .arg(repository)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn assert_sound(repository: &Path) {
    assert_eq!(git(repository, "fsck --strict --unreachable"), "");
}

/// Every file's bytes, and every folder.
fn contents(repository: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = WalkDir::new(repository).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.strip_prefix(repository).unwrap().to_owned(), fs::read(path).ok())).collect()
}

fn fresh_contents(history: &History) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let (_folder, repository) = place();
    project(&repository, history).unwrap();
    contents(&repository)
}

fn object_file(repository: &Path, name: &str) -> PathBuf {
    let id = git(repository, &format!("rev-parse {name}"));
    repository.join("objects").join(&id[..2]).join(id[2..].trim())
}

#[test]
fn git_reads_the_versions_branches_and_modes() {
    let (_folder, repository) = place();
    let commits = project(&repository, &grown()).unwrap();
    assert_sound(&repository);
    assert_eq!(git(&repository, "show HEAD:SKILL.md"), "第二\n");
    assert_eq!(git(&repository, "symbolic-ref HEAD"), "refs/heads/main\n");
    assert_eq!(git(&repository, "rev-parse v1 v2 v3"), format!("{}\n{}\n{}\n", commits[&1], commits[&2], commits[&3]));
    assert_eq!(
        git(&repository, "log --format=%an,%at,%s staging"),
        "skillmill,1700000003,Version 3\nskillmill,1700000002,Version 2\nskillmill,1700000001,Version 1\n"
    );
    assert_eq!(
        git(&repository, "ls-tree -r --format=%(objectmode),%(path) main"),
        "100644,SKILL.md\n100644,scripts.md\n100755,scripts/run.sh\n"
    );
    for entry in WalkDir::new(repository.parent().unwrap()) {
        let found = entry.unwrap().path().symlink_metadata().unwrap();
        assert!(found.is_file() || found.mode() & 0o777 == 0o700);
    }
}

#[test]
fn a_push_is_refused_as_it_would_be_lost() {
    let (_folder, repository) = place();
    project(&repository, &grown()).unwrap();
    let push = Command::new("git").current_dir(&repository).args(["push", ".", "main:refs/heads/mine"]).output();
    assert!(String::from_utf8_lossy(&push.unwrap().stderr).contains("remote rejected"));
}

#[test]
fn commit_ids_never_change() {
    let (_folder, repository) = place();
    assert_eq!(project(&repository, &baby()).unwrap()[&1], "02c2229233803cfd7b53d378062bf61174e464d5");
}

#[test]
fn a_repository_that_is_behind_gains_only_what_is_new() {
    let (_folder, repository) = place();
    project(&repository, &baby()).unwrap();
    assert_eq!(git(&repository, "symbolic-ref HEAD"), "refs/heads/baby\n");
    let inode = || fs::metadata(object_file(&repository, "v1")).unwrap().ino();
    let before = inode();

    project(&repository, &grown()).unwrap();
    assert_eq!(inode(), before);
    assert_eq!(git(&repository, "branch --format=%(refname:short)"), "main\nstaging\n");
    assert_sound(&repository);
}

#[test]
fn any_damage_is_mended() {
    let damages: [fn(&Path); 10] = [
        |repository| fs::remove_file(repository.join("HEAD")).unwrap(),
        |repository| fs::remove_dir_all(repository.join("objects")).unwrap(),
        |repository| fs::write(repository.join("refs/heads/main.lock"), "").unwrap(),
        |repository| fs::write(repository.join("refs/tags/v1"), "").unwrap(),
        |repository| fs::write(repository.join("config"), "[broken").unwrap(),
        |repository| fs::write(object_file(repository, "v2"), "").unwrap(),
        |repository| fs::write(object_file(repository, "v1:SKILL.md"), "noise").unwrap(),
        |repository| drop(git(repository, "gc --quiet")),
        |repository| {
            fs::remove_file(repository.join("refs/heads/main")).unwrap();
            fs::create_dir_all(repository.join("refs/heads/main/below")).unwrap();
        },
        |repository| {
            fs::remove_dir_all(repository).unwrap();
            fs::write(repository, "a file").unwrap();
        },
    ];
    let (_folder, repository) = place();
    let commits = project(&repository, &grown()).unwrap();
    let whole = contents(&repository);
    for (index, damage) in damages.iter().enumerate() {
        damage(&repository);
        assert_eq!(project(&repository, &grown()).unwrap(), commits);
        assert_eq!(contents(&repository), whole, "damage {index}");
    }
}

#[test]
fn links_in_a_repository_are_not_followed() {
    let (folder, repository) = place();
    let outside = folder.path().join("outside");
    fs::create_dir_all(&repository).unwrap();
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("mine"), "kept").unwrap();
    let before = contents(&outside);
    symlink(&outside, repository.join("objects")).unwrap();

    project(&repository, &baby()).unwrap();
    assert_sound(&repository);
    assert_eq!(contents(&outside), before);
}

#[test]
fn a_rewritten_history_leaves_nothing_of_the_old_one_even_in_packs() {
    let mut scrubbed = grown();
    scrubbed.revisions[0].files.insert("SKILL.md".into(), "scrubbed\n".into());
    for packed in [false, true] {
        let (_folder, repository) = place();
        project(&repository, &grown()).unwrap();
        if packed {
            git(&repository, "gc --quiet");
        }
        project(&repository, &scrubbed).unwrap();
        assert!(!git(&repository, "cat-file --batch-all-objects --batch").contains("first"));
        assert_eq!(contents(&repository), fresh_contents(&scrubbed));
    }
}

#[test]
fn concurrent_projections_take_turns() {
    let (_folder, repository) = place();
    let histories = [baby(), grown()];
    std::thread::scope(|scope| {
        for history in histories.iter().cycle().take(16) {
            scope.spawn(|| project(&repository, history).unwrap());
        }
    });
    assert!(histories.iter().any(|history| fresh_contents(history) == contents(&repository)));
}

#[test]
fn a_bad_history_is_refused_before_anything_is_written() {
    let long = "x".repeat(3000);
    let paths = [
        "",
        "/etc/x",
        "../x",
        "a/../b",
        "./a",
        "a//b",
        "a/",
        "a\\b",
        "a\0b",
        ".git/config",
        "a/.GIT",
        "git~1/x",
        ".g\u{200c}it/x",
        ".git./x",
        ".gitmodules",
        ".gitattributes/x",
        "SKILL.md/x",
        &long,
    ];
    let with_file = |path, text| history(vec![revision(1, None, &[("SKILL.md", ""), (path, text)])], &[]);
    let mut bad: Vec<_> = paths.iter().map(|path| with_file(path, "")).collect();
    bad.extend([
        with_file(".gitattributes", &long),
        history(vec![revision(2, None, &[]), revision(2, None, &[])], &[]),
        history(vec![revision(1, Some(1), &[])], &[]),
        history(vec![Revision { message: "a\0b".into(), ..revision(1, None, &[]) }], &[]),
        history(baby().revisions, &[("main", 2)]),
        history(baby().revisions, &[("../../x", 1)]),
        history(baby().revisions, &[("main.lock", 1)]),
    ]);
    let (folder, repository) = place();
    for history in bad {
        assert_eq!(project(&repository, &history).map_err(|error| error.kind), Err(ErrorKind::Invalid), "{history:?}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn removing_is_safe_to_repeat_and_spares_the_neighbours() {
    let (_folder, repository) = place();
    remove(&repository).unwrap();
    let neighbour = repository.with_file_name("other.git");
    project(&repository, &grown()).unwrap();
    project(&neighbour, &History::default()).unwrap();
    remove(&repository).unwrap();
    remove(&repository).unwrap();
    assert!(!repository.exists());
    assert_sound(&neighbour);
}

fn any_history() -> impl Strategy<Value = History> {
    // Names that sort differently as a file and as a folder, which trees must get right.
    let files = prop::collection::btree_map("(a/|a-/|scripts/|文/){0,2}a[.0-]x", "\\PC{0,20}", 0..5);
    let parts = (files, "[^\\x00]{0,20}", -10..4_000_000_000_i64, any::<prop::sample::Index>());
    prop::collection::vec(parts, 1..5).prop_map(|parts| {
        let revisions = parts.into_iter().zip(1..).map(|((files, message, seconds, parent), version): (_, i32)| {
            let parent = Some(parent.index(version as usize) as i32).filter(|parent| *parent > 0);
            Revision { version, parent, files, message, time: DateTime::from_timestamp(seconds, 0).unwrap() }
        });
        history(revisions.collect(), &[("main", 1)])
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_result_is_sound_and_owes_nothing_to_what_was_there(earlier in any_history(), later in any_history()) {
        let (_folder, repository) = place();
        project(&repository, &earlier).unwrap();
        project(&repository, &later).unwrap();
        assert_sound(&repository);
        prop_assert_eq!(contents(&repository), fresh_contents(&later));
        for (path, text) in &later.revisions[0].files {
            prop_assert_eq!(&git(&repository, &format!("show v1:{path}")), text);
        }
    }
}
