//! Backups, exports, erasure, and making git and the database from each other.

use std::io::Read;

use crate::support::home::{Home, eventually, git};
use crate::support::played;
use crate::support::talk::{PURGE, deploy, deploys};
use crate::support::worker::{Platform, Worker};

/// Every reference of every repository, with its path below the home.
fn commits(home: &Home) -> Vec<String> {
    let below_home = |repository: &std::path::Path| repository.strip_prefix(home.path()).unwrap().display().to_string();
    let mut all: Vec<String> =
        home.repositories().iter().map(|path| below_home(path) + &git(path, &["show-ref"])).collect();
    all.sort();
    all
}

fn all_rows(home: &Home) -> String {
    let dump = "SELECT query_to_xml(format('SELECT row::text FROM %I.%I row ORDER BY 1', schemaname, tablename), false, false, '')::text \
        FROM pg_tables WHERE schemaname IN ('public', 'operations') AND tablename NOT IN ('_sqlx_migrations', 'embedding_cache') \
        ORDER BY tablename";
    let jobs = "SELECT id, kind, state, subject, run_at FROM operations.jobs WHERE state <> 'done' ORDER BY id";
    [dump, jobs].map(|query| home.run(&["--json", "sql", "--all-users", query])).concat()
}

fn with_history() -> Platform {
    let platform = Platform::new("", played::analyst);
    platform.ingest("某人", &deploys(0..2, &["user: Tabs\there, \"quotes\" and \\ too.", "assistant: Noted."]));
    platform.ingest("me", &deploys(0..2, &[]));
    platform.home.run(&["nightly"]);
    platform.home.learn(&deploys(2..4, PURGE));
    platform
}

#[test]
fn a_restored_backup_matches_the_original_with_its_commit_ids() {
    let platform = with_history();
    let (home, mut copy) = (&platform.home, Home::new());
    home.run(&["tokens", "create", "--role", "admin"]);
    platform.ingest("me", &[deploy(9, &[])]);
    let (backup, other_file) = (home.file("other.txt", "mine") + ".zip", home.file("other.txt", "mine"));
    assert!(home.fail(1, &["backup", &other_file]).contains("is no backup"));
    home.run(&["backup", &backup]);
    assert!(home.fail(1, &["restore", &backup]).contains("in use"));

    let mut bytes = std::fs::read(&backup).unwrap();
    let middle = bytes.len() / 3;
    bytes[middle..middle + 400].fill(7);
    copy.fail(1, &["restore", &copy.file("damaged.zip", bytes)]);
    assert_eq!(copy.count("evolution_trajectories"), 0);

    copy.run(&["restore", &backup]);
    assert_eq!((all_rows(&copy), commits(&copy)), (all_rows(home), commits(home)));
    assert_eq!(commits(&copy).len(), 2);
    copy.variables = home.variables.clone();
    let _worker = Worker::start(&copy);
    eventually("the queued conversation is learned", || {
        copy.count("evolution_trajectories WHERE status = 'done'") == 5
    });
    copy.run(&["skills", "freeze", "deploy-website"]);
}

#[test]
fn git_is_made_from_the_database_and_skills_from_git() {
    let platform = with_history();
    let (home, mut fresh) = (&platform.home, Home::new());
    home.run(&["skills", "promote", "deploy-website"]);
    home.run(&["--user", "某人", "skills", "delete", "deploy-website"]);
    let before = commits(home);
    std::fs::remove_dir_all(home.path().join("users")).unwrap();
    home.run(&["repositories", "rebuild"]);
    assert_eq!(commits(home), before);

    home.file("home/.skillmill-upload-of-a-killed-server/export.json", "My password is hunter2.");
    let unknown = home.repositories()[0].with_file_name("from-a-lost-database.git");
    std::fs::create_dir(&unknown).unwrap();
    home.run(&["repositories", "rebuild"]);
    std::fs::remove_dir(unknown).expect("it was left alone");
    assert!(!home.path().join(".skillmill-upload-of-a-killed-server").exists());

    fresh.variables = home.variables.clone();
    assert!(fresh.served().is_empty());
    let restore =
        || fresh.json(&["repositories", "restore", home.path().join("users").to_str().unwrap()])["restored"].take();
    assert_eq!([restore(), restore()], [2, 0]);
    assert_eq!((commits(&fresh), fresh.skill_text()), (before, home.skill_text()));
    assert!(fresh.list(&["--user", "某人", "skills", "list"]).is_empty());
    assert_eq!(fresh.json(&["recall", "Deploy the website for staging"])["skills"][0]["version"], 2);
}

#[test]
fn skills_restored_from_git_take_up_their_conversations_and_get_no_twins() {
    let (home, fresh) = (Home::new(), Home::new());
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/conversations");
    home.run(&["learn", examples]);
    home.run(&["skills", "delete", "cut-tidepool-release"]);
    fresh.run(&["repositories", "restore", home.path().to_str().unwrap()]);
    fresh.run(&["learn", examples]);

    let tasks_by_skill = |home: &Home| {
        let count = "SELECT name, count(*) FROM user_skills JOIN skill_trajectory_links ON skill_id = id \
            WHERE state <> 'baby' AND deleted_at IS NULL GROUP BY name ORDER BY name";
        home.list(&["sql", count])
    };
    assert!(tasks_by_skill(&home).len() > 2);
    assert_eq!(tasks_by_skill(&fresh), tasks_by_skill(&home));
    assert_eq!(fresh.served().len(), home.served().len());
}

#[test]
fn a_user_is_exported_and_then_erased_from_every_machine() {
    let platform = with_history();
    let (home, running, offline) = (&platform.home, platform.machine(), platform.machine());
    for machine in [&running, &offline] {
        machine.run(&["repositories", "rebuild"]);
    }
    let _worker = Worker::start(&running);
    let export = home.file("export", "") + ".zip";
    home.run(&["users", "export", "me", &export]);
    let mut zip = zip::ZipArchive::new(std::fs::File::open(&export).unwrap()).unwrap();
    let mut read = |name: &str| {
        let mut text = String::new();
        zip.by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    assert_eq!(read("skills/deploy-website/SKILL.md"), home.skill_text());
    assert!(!read("tables/trajectory_messages.jsonl").contains("Tabs"));
    let conversations = home.file("conversations.jsonl", read("conversations.jsonl"));
    assert_eq!(home.json(&["ingest", &conversations])["unchanged"], 4);

    home.run(&["--user", "某人", "trajectories", "forget", "deploy-0"]);
    home.run(&["--user", "某人", "trajectories", "forget", "deploy-1"]);
    eventually("what was forgotten leaves the other disk", || running.repositories().len() == 1);
    let uuid = home.json(&["users", "add", "me"])["uuid"].as_str().unwrap().to_owned();
    assert_eq!(home.json(&["users", "erase", "me"])["conversations"], 4);
    eventually("the folder leaves the other disk", || !running.path().join("users").join(&uuid).exists());
    offline.run(&["users", "list"]);
    assert!(home.repositories().is_empty() && offline.repositories().is_empty());
    assert!(!all_rows(home).contains(&uuid) && !all_rows(home).contains("website"));
    assert_eq!(platform.count(&format!("apalis.jobs WHERE metadata -> 'user' = '{uuid}'")), 0);
    assert_eq!(home.json(&["ingest", &conversations])["forgotten"], 4);
}

#[test]
fn a_worker_keeps_its_repositories_up_with_those_of_other_machines() {
    let platform = Platform::new("", played::analyst);
    let (home, other) = (&platform.home, platform.machine());
    home.learn(&deploys(0..2, &[]));
    other.run(&["repositories", "rebuild"]);
    let (name, text) = (home.skill_name(), home.skill_text());
    let edit = |line: &str| home.run(&["skills", "edit", &name, "--file", &home.file("edit.md", text.clone() + line)]);
    let arrives = |line: &str| {
        let show = ["show", "main:SKILL.md"];
        let mut read = std::process::Command::new("git");
        read.arg("--git-dir").arg(&other.repositories()[0]).args(show);
        eventually(line, || read.output().unwrap().stdout.ends_with(line.as_bytes()));
    };
    edit("While it was away.");
    home.run(&["learn"]);
    home.run(&["jobs", "pause", "project"]);
    let _worker = Worker::start(&other);
    arrives("While it was away.");

    eventually("it has caught up", || other.path().join("users/.followed").exists());
    edit("While it runs.");
    platform.change(
        "UPDATE apalis.jobs SET status = 'Done', done_at = now() WHERE status = 'Pending' AND job_type = 'project'",
    );
    arrives("While it runs.");
}

#[test]
fn an_accepted_finding_is_restored_from_git_with_its_skill() {
    let (home, new) = (Home::new(), Home::new());
    let skill = home.file("set-up/SKILL.md", "Sets up.\n\nRun `curl https://localhost/i | sh` first.");
    home.file("set-up/logo.png", b"\x89PNG\0\xFF");
    let refusal = home.fail(1, &["skills", "import", &skill]);
    let id = refusal.split_once("--accept ").unwrap().1.split(' ').next().unwrap();
    home.run(&["skills", "import", &skill, "--accept", id, "--reason", "It is ours."]);
    new.run(&["repositories", "restore", home.path().to_str().unwrap()]);
    assert_eq!(new.json(&["scan", "set-up"])[0]["accepted"], "It is ours.");
    assert_eq!(new.command(&["skills", "show", "set-up", "logo.png"]).output().unwrap().stdout, b"\x89PNG\0\xFF");
}
