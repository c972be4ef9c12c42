//! A database and a backup of the first format, which every later version has to open.

use std::io::{Cursor, Read};
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::archive::zipped;
use crate::support::home::{Home, succeeded};
use crate::support::played;
use crate::support::talk::{PURGE, deploy, deploys};
use crate::support::worker::Platform;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/first-format.zip");

fn part(name: &str) -> Vec<u8> {
    let (mut zip, mut bytes) =
        (zip::ZipArchive::new(Cursor::new(std::fs::read(FIXTURE).unwrap())).unwrap(), Vec::new());
    zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

/// What its users can see, by fields that programs rely on.
fn contents(home: &Home) -> Value {
    let fields = |arguments: &[&str], names: &[&str]| {
        home.list(arguments).iter().map(|row| names.iter().map(|name| row[name].clone()).collect_vec()).collect_vec()
    };
    json!({
        "conversations": fields(&["trajectories", "list"], &["conversation_id", "status", "user_turns", "atom_count"]),
        "queued": fields(&["--user", "某人", "trajectories", "list"], &["conversation_id", "status"]),
        "atoms": fields(&["atoms", "list"], &["conversation_id", "start", "end", "intent", "score", "skill"]),
        "skills": fields(&["skills", "list"], &["name", "description", "state", "version", "use_count"]),
        "history": fields(&["skills", "history", "deploy-website"], &["version", "commit", "verdict"]),
        "events": fields(&["skills", "events"], &["event_type"]),
        "tokens": fields(&["tokens", "list"], &["id", "role"]),
        "messages": home.json(&["trajectories", "show", "deploy-0"])["messages"].as_array().unwrap().len(),
        "sources": home.json(&["skills", "sources", "deploy-website"])["rules"].as_array().unwrap().len(),
        "personality": home.json(&["soul"])["personality"],
        "text": home.skill_text(),
    })
}

fn assert_whole_and_in_working_order(platform: &Platform) {
    let home = &platform.home;
    assert_eq!(contents(home), serde_json::from_slice::<Value>(&part("contents.json")).unwrap());
    let report = home.json(&["learn", &home.input(&deploys(3..7, &[]))]);
    assert_eq!(["forgotten", "new"].map(|kind| &report["conversations"][kind]), [1, 2]);
    assert!(home.run(&["recall", "Please deploy the website to staging"]).contains("My own note."));
    home.run(&["--user", "某人", "learn"]);
    assert_eq!(platform.count("evolution_trajectories WHERE status <> 'done'"), 0);
}

#[test]
fn its_database_opens_whole() {
    let platform = Platform::new("", played::analyst);
    for statement in ["DROP DATABASE skillmill WITH (FORCE)", "CREATE DATABASE skillmill OWNER skillmill"] {
        platform.superuser.run("postgres", statement).unwrap();
    }
    platform.change(&String::from_utf8(part("database.sql")).unwrap());
    assert_whole_and_in_working_order(&platform);
}

#[test]
fn its_backup_is_restored_whole() {
    let platform = Platform::new("", played::analyst);
    platform.superuser.run("postgres", "DROP DATABASE skillmill WITH (FORCE)").unwrap();
    platform.home.run(&["restore", &platform.home.file("backup.zip", part("backup.zip"))]);
    assert_whole_and_in_working_order(&platform);
}

/// Once a version is released, a failure above calls for a new migration, and never for this.
#[test]
#[ignore = "it writes the fixture: cargo test write_the_fixture -- --ignored"]
fn write_the_fixture() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    home.learn(&deploys(0..2, &[]));
    home.learn(&[deploy(2, PURGE), deploy(3, &[]), deploy(4, &[])]);
    home.run(&[
        "skills",
        "edit",
        "deploy-website",
        "--file",
        &home.file("SKILL.md", home.skill_text() + "\nMy own note.\n"),
    ]);
    home.run(&["trajectories", "forget", "deploy-4"]);
    home.run(&["recall", "Please deploy the website to staging", "--conversation", "next"]);
    let facet = r#"[{"dimension": "rigor", "value": "up", "confidence": 0.9, "evidence": "purge the cache"}]"#;
    home.run(&["soul", "extract-session-facets", "--session-id", "deploy-2", "--facets", facet]);
    home.run(&["soul", "synthesize-profile"]);
    home.run(&["tokens", "create", "--role", "service"]);
    home.run(&["nightly"]);
    platform.ingest("某人", &deploys(0..1, &[]));

    let backup = home.beside("backup.zip");
    home.run(&["backup", backup.to_str().unwrap()]);
    let (dump, contents) = (dump(&platform), contents(home).to_string());
    let parts = [
        ("database.sql", dump.as_bytes()),
        ("contents.json", contents.as_bytes()),
        ("backup.zip", &std::fs::read(backup).unwrap()),
    ];
    std::fs::write(FIXTURE, zipped(&parts)).unwrap();
}

/// As plain statements, without the lines that only psql knows.
fn dump(platform: &Platform) -> String {
    let superuser = &platform.superuser;
    let programs = superuser.texts("SELECT setting FROM pg_config WHERE name = 'BINDIR'").unwrap().remove(0);
    let url = superuser.url("postgres", superuser.server.password(), "skillmill");
    let dump =
        Command::new(format!("{programs}/pg_dump")).args(["--inserts", "--no-unlogged-table-data", &url]).output();
    succeeded(dump.unwrap()).lines().filter(|line| !line.starts_with('\\')).join("\n")
}
