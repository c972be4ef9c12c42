//! Finding and following agents' logs, and the hook.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::home::{Home, eventually, succeeded};
use crate::support::played;
use crate::support::server::Server;
use crate::support::talk::deploy;
use crate::support::worker::Platform;
use crate::sync::laptop;

const LEARNED: &str = "evolution_trajectories WHERE status = 'done'";

/// A Claude Code log in which the user and the assistant take turns. A turn that starts with `/` loads that skill.
fn log(session: &str, project: &str, turns: &[&str]) -> String {
    let record = |(index, turn): (usize, &&str)| {
        let role = if index % 2 == 0 { "user" } else { "assistant" };
        let content = turn.strip_prefix('/').map_or(
            json!(turn),
            |skill| json!([{"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": skill}}]),
        );
        let record = json!({
            "type": role, "sessionId": session, "cwd": format!("/code/{project}"), "timestamp": chrono::Utc::now(),
            "uuid": index.to_string(), "parentUuid": index.checked_sub(1).map(|parent| parent.to_string()),
            "message": {"role": role, "content": content},
        });
        format!("{record}\n")
    };
    turns.iter().enumerate().map(record).collect()
}

fn end_of_conversation(home: &Home, session: &str, request: &str) -> String {
    let path = home.file(&format!("logs/{session}.jsonl"), log(session, "shop", &[request, "It is deployed."]));
    let event = json!({"session_id": session, "transcript_path": path, "reason": "exit"});
    assert_eq!(succeeded(home.with_input(&["hook"], &event.to_string())), "");
    path
}

fn spooled(home: &Home) -> Vec<String> {
    let files = walkdir::WalkDir::new(home.path().join("spool")).into_iter().flatten();
    files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
}

#[test]
fn a_watch_finds_the_agents_and_copes_with_logs_that_are_half_written_or_rewritten() {
    let platform = Platform::new("server: {quiet_seconds: 1}\nexclude: {conversations: [private]}", played::analyst);
    let home = &platform.home;
    let write = |session: &str, text: &str| drop(home.file(&format!(".claude/projects/any/{session}.jsonl"), text));
    let turns = ["Deploy the website.", "It is deployed.", "Now purge the cache.", "It is purged."];
    let whole = log("first", "shop", &turns);
    write("first", &whole[..whole.find("purge the").unwrap()]);
    write("private", &log("private", "shop", &["Deploy my diary."]));
    let watching = home
        .command(&["--json", "learn", "--agents", "--watch", "--exclude-project", "/code/secret/"])
        .spawn()
        .unwrap();
    platform.wait_for(1, &format!("{LEARNED} AND message_count = 2"));

    write("first", &whole);
    write("hidden", &log("hidden", "secret", &["Deploy my diary."]));
    platform.wait_for(1, &format!("{LEARNED} AND message_count = 4"));
    write("first", &log("first", "shop", &[turns[0], turns[1], "Now warm the cache.", "It is warm."]));
    home.file(".gemini/tmp/a/.project_root", "/code/shop");
    home.file(".gemini/tmp/a/chats/session-1.json", json!({"sessionId": "later", "projectHash": "a", "messages": [{"id": "1", "type": "user", "content": "Deploy it again."}]}).to_string());
    platform.wait_for(1, "trajectory_messages WHERE message::text LIKE '%warm the%' AND position = 2");
    platform.wait_for(2, LEARNED);
    kill(Pid::from_raw(watching.id() as i32), Signal::SIGINT).unwrap();
    let output = watching.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("Claude Code: 2 files"), "{output:?}");
    assert_eq!(serde_json::from_str::<Value>(&succeeded(output)).unwrap()["conversations"]["excluded"], 1);
    assert!(!home.everything_stored().contains("diary"));
}

#[test]
fn a_large_history_is_read_newest_first() {
    let platform = Platform::new("budgets: {user_tokens_per_day: 1000}", played::analyst);
    let dated = |number: usize| json!({"id": number, "created_at": 1_700_000_000 + number, "messages": deploy(number, &[])["messages"]});
    platform.home.fail(1, &["learn", &platform.home.input(&Vec::from_iter((0..150).map(dated)))]);
    let is_recent = |text: &String| (130..150).any(|round| text.contains(&format!("round {round}.")));
    assert!(!platform.readings().is_empty() && platform.readings().iter().all(is_recent));
}

#[test]
fn a_skill_that_an_agent_loaded_counts_as_a_use_of_the_installed_version_and_gains_what_the_user_states() {
    let mut platform = Platform::new("", played::analyst);
    platform.home.variables.retain(|(name, _)| !name.starts_with("SKILLMILL_MODEL"));
    let home = &platform.home;
    home.run(&["skills", "import", &home.file("notes/SKILL.md", "Writes meeting notes.\n")]);
    home.run(&["evolve", "notes", "--data", r#"{"fixes": ["One."]}"#]);
    home.run(&["sync"]);
    home.run(&["evolve", "notes", "--stored", "--data", r#"{"fixes": ["Two."]}"#]);
    let turns = [
        "Write the notes of the planning meeting.",
        "/notes",
        "Always put decisions first.",
        "Here they are, decisions first.",
        "Perfect, thanks.",
    ];
    home.run(&["learn", &home.file("used.jsonl", log("used", "shop", &turns))]);
    assert_eq!(home.count("analytics.scores_by_version WHERE skill = 'notes' AND version = 2 AND scored = 1"), 1);
    assert!(home.skill_text().contains("- Always put decisions first.") && home.skill()["project"].is_null());
}

#[test]
fn the_hook_never_fails_loses_nothing_while_the_database_is_away_and_learns_by_itself() {
    let platform = Platform::new("", played::analyst);
    let mut home = platform.machine();
    assert!(
        ["", "{", r#"{"transcript_path": 1}"#].iter().all(|event| home.with_input(&["hook"], event).status.success())
    );
    home.variables
        .push(("SKILLMILL_DATABASE_URL", format!("postgres://nobody@localhost/none?host={}", home.path().display())));
    let first = end_of_conversation(&home, "first", "Deploy the website. My password is Zx81kqP0vv");
    eventually("the delivery gives up", || home.read("home/hook.log").contains("cannot connect"));
    std::fs::remove_file(first).unwrap();
    assert!(matches!(&spooled(&home)[..], [copy] if copy.contains("Deploy the website") && !copy.contains("Zx81")));

    home.variables.pop();
    end_of_conversation(&home, "second", "Deploy the website again.");
    platform.wait_for(2, LEARNED);
    platform.wait_for(0, "pg_stat_activity WHERE usename = 'skillmill'");
    assert!(spooled(&home).is_empty());

    let server = Server::start(&platform.home);
    let laptop = laptop(&server);
    end_of_conversation(&laptop, "third", "Deploy the website once more.");
    platform.wait_for(3, LEARNED);

    for (machine, session) in [(&home, "here"), (&laptop, "there")] {
        let opening = format!("Build the site {session}.");
        let whole = log(session, "shop", &[&opening, "Built.", "Deploy on Fridays.", "Noted.", "Drop it.", "Dropped."]);
        let path = machine.file("rewound.jsonl", &whole);
        machine.run(&["ingest", &path]);
        let turn = json!({"type": "user", "uuid": "6", "parentUuid": "1", "message": {"content": "Wait for Monday."}});
        machine.file("rewound.jsonl", format!("{whole}{turn}"));
        succeeded(machine.with_input(&["hook"], &json!({"transcript_path": path}).to_string()));
        platform.wait_for(1, &format!("{LEARNED} AND conversation_id = '{session}' AND message_count = 3"));
    }
    assert!(
        laptop.fail(2, &["skills", "list"]).contains("SKILLMILL_SERVER") && !laptop.path().join("postgres").exists()
    );
}

#[test]
fn installing_and_uninstalling_the_hook_keeps_the_other_settings() {
    let home = Home::new();
    let theirs = json!({"model": "any", "hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "notify hook"}]}], "Stop": []}, "alpha": 1.5});
    let text = format!("{theirs:#}\n");
    home.file(".claude/settings.json", &text);
    assert_eq!([(); 2].map(|()| home.json(&["--user", "it's me", "hook", "install"])["changed"].take()), [true, false]);
    let installed: Value = serde_json::from_str(&home.read(".claude/settings.json")).unwrap();
    let words = shlex::split(installed["hooks"]["SessionEnd"][1]["hooks"][0]["command"].as_str().unwrap()).unwrap();
    assert_eq!([&words[0], &words[2], &words[3]], [env!("CARGO_BIN_EXE_skillmill"), "--user=it's me", "hook"]);
    home.run(&["hook", "uninstall"]);
    assert_eq!(home.read(".claude/settings.json"), text);

    home.file(".claude/settings.json", "{\"model\": ");
    assert!(
        home.fail(1, &["hook", "install"]).contains("left as it is")
            && home.read(".claude/settings.json") == "{\"model\": "
    );
}
