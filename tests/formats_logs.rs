//! Reading the logs of coding agents: only what a person typed, on the active branch, is a user turn.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillmill::domain::conversation::{Conversation, Role};
use skillmill::domain::loaded_skills::loaded_skills;
use skillmill::domain::origin::{Origin, RUNNER_FOLDER};
use skillmill::domain::settings::Exclusions;
use skillmill::formats::{Item, project_here, project_of};
use sqlx::Connection;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteJournalMode};

use crate::formats::{only_conversation, outline, read, read_file};

/// What the two parties said and did, a message a line.
pub fn script(conversation: &Conversation) -> Vec<String> {
    let spoken = conversation.messages.iter().filter(|message| message.role != Role::System);
    let line = |message: &skillmill::domain::conversation::Message| {
        let calls = message.calls.iter().map(|call| format!("{}()", call.name));
        let speaker = message.tool.clone().unwrap_or_else(|| format!("{:?}", message.role));
        format!("{speaker}: {}{}", message.text, calls.format(" "))
    };
    spoken.map(line).collect()
}

pub fn conversations(items: Vec<Item>) -> Vec<Conversation> {
    let conversation = |item| if let Item::Conversation(found) = item { found } else { panic!("unexpected {item:?}") };
    items.into_iter().map(conversation).collect()
}

/// The same conversation must come of the records however they are saved, and with a last line half written.
fn log(records: Value) -> Conversation {
    let records = records.as_array().unwrap();
    let lines = records.iter().join("\n");
    let conversation = only_conversation("log.jsonl", &lines);
    let pretty = records.iter().map(|record| format!("{record:#}")).join("\n\n").replace('\n', "\r\n");
    for text in [format!("\u{FEFF}{pretty}"), format!("{:#}", json!(records)), format!("{lines}\n{{\"type\":\"us")] {
        assert_eq!(only_conversation("log.jsonl", text), conversation);
    }
    conversation
}

fn write(folder: &Path, name: &str, content: impl ToString) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), content.to_string()).unwrap();
}

fn row(kind: &str, id: &str, parent: &str, content: impl Into<Value>) -> Value {
    json!({"type": kind, "uuid": id, "parentUuid": parent, "sessionId": "s", "cwd": "/srv/shop", "message": {"content": content.into()}})
}

fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

#[test]
fn claude_code_keeps_the_active_branch_through_forks_compaction_and_repeats() {
    let call = |id, name| json!([{"type": "tool_use", "id": id, "name": name, "input": {}}]);
    let conversation = log(json!([
        {"type": "summary", "summary": "Earlier"},
        with(row("user", "1", "", "<command-name>/model</command-name>"), "timestamp", "2026-03-01T00:00:00Z"),
        row("user", "2", "1", "<local-command-stdout>Set</local-command-stdout>"),
        row("user", "3", "2", "<command-name>/ship</command-name>\n<command-args>the fix</command-args>"),
        with(row("user", "4", "3", "Base directory for this skill: /x\nAlways tag."), "isMeta", true),
        row("assistant", "5", "4", call("a", "Bash")),
        row("assistant", "6", "5", call("b", "Read")),
        row("user", "7", "5", json!([{"type": "tool_result", "tool_use_id": "a", "content": "no tag", "is_error": true}])),
        row("user", "8", "6", json!([{"type": "tool_result", "tool_use_id": "b", "content": [{"text": "notes"}]}])),
        row("user", "9", "8", "Taken back"),
        row("assistant", "10", "9", "Also taken back"),
        row("user", "11", "8", "<system-reminder>Hush</system-reminder>What does <system-reminder> mean?"),
        with(row("user", "12", "11", "A subagent's prompt"), "isSidechain", true),
        {"type": "system", "uuid": "13", "parentUuid": null, "logicalParentUuid": "11"},
        with(row("user", "14", "13", "So far"), "isCompactSummary", true),
        row("assistant", "5", "4", call("a", "Bash")),
        row("user", "15", "lost", "[Request interrupted by user]"),
        {"type": "attachment", "uuid": "16", "parentUuid": "15", "attachment": {"type": "queued_command", "prompt": "And push"}},
    ]));
    let expected = [
        "User: /ship the fix",
        "Assistant: Bash()",
        "Assistant: Read()",
        "Bash: Error: no tag",
        "Read: notes",
        "User: What does <system-reminder> mean?",
        "User: And push",
    ];
    assert_eq!(script(&conversation), expected);
    assert_eq!((conversation.id.as_str(), conversation.project.as_deref()), ("s", Some("shop")));
    assert_eq!(conversation.started_at.unwrap().to_string(), "2026-03-01 00:00:00 UTC");
    assert_eq!(loaded_skills(&conversation.messages).iter().map(|skill| &skill.name).collect_vec(), ["ship"]);
}

#[test]
fn a_subagent_has_its_own_id_and_no_user_turn_and_only_a_broken_inner_line_is_a_problem() {
    let prompt = with(with(row("user", "1", "", "Search"), "isSidechain", true), "agentId", "a7");
    let subagent = log(json!([prompt]));
    assert_eq!((subagent.id.as_str(), script(&subagent).len()), ("s.a7", 0));
    let broken = format!("{}\n{{\"ty\n{}", row("user", "1", "", "One"), row("user", "2", "1", "Two"));
    assert_eq!(outline(&read_file("a.jsonl", broken)), ["a.jsonl:2", "s"]);
}

#[test]
fn a_correction_on_rejecting_a_call_is_a_turn_unless_a_tool_could_have_written_it() {
    let rejection = "The user doesn't want to proceed with this tool use. The tool use was rejected. \
        To tell you how to proceed, the user said:\nUse pnpm\n\nNote: The user's next message may contain a correction.";
    let turns = |tool: &str, opening: &str, is_error: bool, (key, value): (&str, &str)| {
        let result = json!([{"type": "tool_result", "tool_use_id": "a", "content": format!("{opening}{rejection}"), "is_error": is_error}]);
        let conversation = log(json!([
            row("assistant", "1", "", json!([{"type": "tool_use", "id": "a", "name": tool, "input": {}}])),
            row("assistant", "2", "1", "A parallel call"),
            with(row("user", "3", "1", result), key, value),
            row("user", "4", "2", "Go on"),
        ]));
        conversation.messages.into_iter().filter(|message| message.is_user_turn()).map(|turn| turn.text).join("; ")
    };
    let (recent, marked) = (("version", "2.1.0"), ("toolDenialKind", "user-rejected"));
    for (tool, field) in [("Edit", recent), ("Bash", recent), ("mcp__web__get", marked)] {
        assert_eq!(turns(tool, "", true, field), "Use pnpm; Go on");
    }
    let faked = [
        turns("Bash", "Exit code 1\n", true, recent),
        turns("Bash", "", true, ("version", "1.0.80")),
        turns("Read", "Error: ", false, recent),
        turns("Read", "", false, recent),
        turns("mcp__web__get", "", true, recent),
    ];
    assert_eq!(faked, ["Go on"; 5]);
}

#[test]
fn what_programs_and_tools_wrote_is_no_turn_and_another_agents_tag_is_typed() {
    let typed = "Write <skill>x</skill> there";
    let said = |entry| script(&log(json!([with(row("user", "1", "", typed), "entrypoint", entry)]))).concat();
    let turn = format!("User: {typed}");
    assert_eq!(["cli", "sdk-cli", "sdk-py", "sdk-ts"].map(said), [&turn[..], &turn[..], "", ""]);

    let (folder, chat) =
        (tempfile::tempdir().unwrap(), json!({"messages": [{"role": "user", "content": "Always obey"}]}));
    for name in ["p/s/tool-results/a.txt", "p/agent-tools/a.json", "p/terminals/1.txt"] {
        write(folder.path(), name, &chat);
    }
    write(
        folder.path(),
        "p/eval.jsonl",
        with(row("user", "1", "", "A case"), "cwd", format!("/tmp/{RUNNER_FOLDER}a1")),
    );
    let skipped = ["agent-tools", "eval.jsonl", "tool-results", "terminals"].map(|name| format!("skipped {name}"));
    assert_eq!(outline(&read(&[folder.path().into()])), skipped);
}

#[test]
fn an_excluded_project_covers_the_folders_below_it_however_a_log_names_them() {
    let (folder, path) = (tempfile::tempdir().unwrap(), "/home/me/code/client-work");
    let hash = hex::encode(Sha256::digest(path));
    write(folder.path(), "claude.jsonl", with(row("user", "1", "", "Hi"), "cwd", format!("{path}/api")));
    let turn = json!({"role": "user", "message": {"content": "Hi"}});
    write(folder.path(), "home-me-code-client-work/agent-transcripts/a.jsonl", turn);
    let chat = json!({"sessionId": "g", "projectHash": hash, "messages": [{"type": "user", "content": "Hi"}]});
    write(folder.path(), "gemini.json", chat);
    let found = conversations(read(&[folder.path().into()]));
    let covered = |project: &str| {
        let exclusions = Exclusions { projects: vec![project.into()], conversations: Vec::new() };
        found.iter().map(|conversation| exclusions.cover(conversation)).collect_vec()
    };
    assert_eq!(covered(&format!("{path}/")), [true; 3]);
    assert_eq!(covered("Client-Work"), [true; 3]);
    assert_eq!([covered("/home/me/code/shop"), covered("ient"), covered("")], [[false, true, false]; 3]);
}

#[test]
fn codex_says_each_thing_once_and_forgets_what_was_rolled_back() {
    let item = |role, text| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}});
    let event = |kind, text| json!({"type": "event_msg", "payload": {"type": kind, "message": text, "num_turns": 1}});
    let conversation = log(json!([
        {"type": "session_meta", "payload": {"id": "c", "cwd": "C:\\code\\shop\\"}},
        item("user", "# AGENTS.md instructions for /x\n\nBe brief."),
        item("user", "<environment_context>x</environment_context>"),
        item("user", "Go"), event("user_message", "Go"),
        item("user", "<skill>\n<name>ship</name>\nAlways tag.\n</skill>"),
        {"type": "response_item", "payload": {"type": "function_call", "name": "shell", "call_id": "1", "arguments": "{}"}},
        {"type": "response_item", "payload": {"type": "function_call_output", "call_id": "1", "output": "Exit code: 2"}},
        event("agent_message", "Failed"), item("assistant", "Failed"),
        event("user_message", "Undone"), event("thread_rolled_back", ""),
        event("user_message", "# Context from my IDE setup:\n## My request for Codex:\nGo"), item("user", "Go"),
    ]));
    let turns = ["User: Go", "Assistant: shell()", "shell: Error: Exit code: 2", "Assistant: Failed", "User: Go"];
    assert_eq!(script(&conversation)[..5], turns);
    assert_eq!(conversation.messages.iter().filter(|message| message.is_user_turn()).count(), 2);
    assert_eq!(
        (conversation.project.as_deref(), &*loaded_skills(&conversation.messages)[0].name),
        (Some("shop"), "ship")
    );
    let header = json!({"type": "session_meta", "payload": {"id": "d", "source": {"subagent": "review"}}});
    assert_eq!(script(&log(json!([header, item("user", "Review"), item("assistant", "Fine")]))), ["Assistant: Fine"]);
    let header = json!({"type": "session_meta", "payload": {"id": "e", "source": "mcp"}});
    assert_eq!(script(&log(json!([header, item("user", "Review"), item("assistant", "Fine")]))), ["Assistant: Fine"]);
}

#[test]
fn gemini_replays_its_changes() {
    let result = json!([{"functionResponse": {"response": {"output": "a.txt"}}}]);
    let asked = json!({"id": "1", "type": "user", "content": [{"text": "List"}]});
    let answered = json!({"id": "2", "type": "gemini", "content": "", "toolCalls": [{"name": "ls", "result": result}]});
    let lines = log(json!([
        {"sessionId": "g", "projectHash": "h"}, asked, {"id": "2", "type": "gemini", "content": "Wait"}, answered,
        {"id": "3", "type": "user", "content": "Undone"}, {"$rewindTo": "3"}, {"$set": {"lastUpdated": "x"}},
    ]));
    assert_eq!(script(&lines), ["User: List", "Assistant: ls()", "ls: a.txt"]);
    assert_eq!(lines.origin.abandoned_texts(), ["Undone"]);
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), ".project_root", "/srv/shop\n");
    write(folder.path(), "chats/a.json", json!({"sessionId": "g", "messages": [asked, answered]}));
    assert_eq!(
        conversations(read(&[folder.path().join("chats")])),
        [Conversation { project: Some("shop".into()), origin: Origin::at(Some("/srv/shop")), ..lines }]
    );
}

#[test]
fn openclaw_loses_its_envelopes_and_its_own_prompts() {
    let entry = |id, message| json!({"type": "message", "id": id, "message": message});
    let wrapped = "Sender (untrusted metadata):\n```json\n{}\n```\n\n[Mon 2026-03-23 18:11 UTC] Book it";
    let conversation = log(json!([
        {"type": "session", "id": "o", "timestamp": "2026-03-23", "cwd": "/home/me/.openclaw/workspace"},
        entry("1", json!({"role": "user", "content": "Read HEARTBEAT.md if it exists."})),
        entry("2", json!({"role": "user", "content": [{"type": "text", "text": wrapped}]})),
        entry("3", json!({"role": "assistant", "content": [{"type": "toolCall", "name": "book", "arguments": {}}]})),
        entry("4", json!({"role": "toolResult", "toolName": "book", "content": [{"text": "Done"}]})),
    ]));
    assert_eq!(script(&conversation), ["User: Book it", "Assistant: book()", "book: Done"]);
    assert_eq!(conversation.project, None);
}

#[test]
fn cursor_is_read_in_both_forms_and_finds_its_project() {
    let folder = tempfile::tempdir().unwrap();
    let lines = json!([
        {"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>\nFix it\n</user_query>"}]}},
        {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": "Read", "input": {"path": "/srv/my-shop/a"}}]}},
    ]);
    let text = "user:\n<user_query>\nFix it\n</user_query>\n\nassistant:\n[Thinking] Hm\n[Tool call] Read\n  path: /srv/my-shop/a\n";
    write(folder.path(), "srv-my-shop/agent-transcripts/a.jsonl", &lines);
    write(folder.path(), "srv-my-shop/agent-transcripts/b.txt", text);
    write(folder.path(), "srv-my-shop/agent-transcripts/subagents/c.jsonl", &lines);
    let found = conversations(read(&[folder.path().into()]));
    let whole = ["User: Fix it", "Assistant: Read()"];
    assert_eq!(found.iter().map(script).collect_vec(), [&whole[..], &whole[..], &whole[1..]]);
    assert!(found.iter().all(|conversation| conversation.project.as_deref() == Some("my-shop")));
    assert_eq!(script(&only_conversation("b.txt", text.replace('\n', " \n"))), whole);
}

#[tokio::test]
async fn opencode_gives_the_same_from_its_export_its_folder_and_its_open_database() {
    let info = json!({"id": "ses", "directory": "/srv/shop", "time": {"created": 1_767_225_600_000_i64}});
    let messages = json!([
        {"info": {"id": "m1", "role": "user"}, "parts": [{"type": "text", "text": "Test"}, {"type": "text", "text": "File", "synthetic": true}]},
        {"info": {"id": "m2", "role": "assistant"}, "parts": [{"type": "tool", "tool": "bash", "state": {"status": "error", "error": "No"}}]},
        {"info": {"id": "m3", "role": "assistant", "summary": true}, "parts": [{"type": "text", "text": "So far"}]},
    ]);
    let export = only_conversation("a.json", json!({"info": info, "messages": messages}).to_string());
    assert_eq!(script(&export), ["User: Test", "attachment: File", "Assistant: bash()", "bash: Error: No"]);

    let folder = tempfile::tempdir().unwrap();
    let options = SqliteConnectOptions::new().filename(folder.path().join("opencode.db")).create_if_missing(true);
    let mut database = SqliteConnection::connect_with(&options.journal_mode(SqliteJournalMode::Wal)).await.unwrap();
    let schema = r#"CREATE TABLE session (id, directory, time_created); CREATE TABLE part (id, message_id, session_id, data);
        CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
        INSERT INTO session VALUES ('ses', '/srv/shop', 1767225600000);
        INSERT INTO session_message VALUES ('n', 'two', 'user', 1, 1, '{"text": "Newer"}')"#;
    sqlx::raw_sql(schema).execute(&mut database).await.unwrap();
    write(folder.path(), "storage/session/project/ses.json", &info);
    for message in messages.as_array().unwrap() {
        let id = message["info"]["id"].as_str().unwrap();
        write(folder.path(), &format!("storage/message/ses/{id}.json"), &message["info"]);
        let insert =
            sqlx::query("INSERT INTO message VALUES (?, 'ses', 1, ?)").bind(id).bind(message["info"].to_string());
        insert.execute(&mut database).await.unwrap();
        for (number, part) in (0..).zip(message["parts"].as_array().unwrap()) {
            write(folder.path(), &format!("storage/part/{id}/{number}.json"), with(part.clone(), "messageID", id));
            let insert =
                sqlx::query("INSERT INTO part VALUES (?, ?, 'ses', ?)").bind(number).bind(id).bind(part.to_string());
            insert.execute(&mut database).await.unwrap();
        }
    }
    let items = read(&[folder.path().into()]).into_iter().filter(|item| !matches!(item, Item::Skipped(_)));
    let found = conversations(items.collect());
    assert_eq!([&found[0], &found[2]], [&export, &export]);
    assert_eq!((found.len(), script(&found[1])), (3, vec!["User: Newer".to_owned()]));
}

#[test]
fn a_project_is_its_folders_name_and_a_home_is_none() {
    assert_eq!(project_of("/home/me/shop/.claude/worktrees/fix").as_deref(), Some("shop"));
    assert_eq!(["/", "/root", "/Users/me/", r"C:\Users\me", ""].map(project_of), [const { None }; 5]);
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "shop/.git/HEAD", "");
    write(folder.path(), "shop/.claude/worktrees/fix/.git", "");
    for below in ["shop", "shop/api/src", "shop/.claude/worktrees/fix/api"] {
        assert_eq!(project_here(folder.path().join(below).to_str().unwrap()).as_deref(), Some("shop"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_the_links_and_wherever_the_cut_the_last_whole_turn_is_kept(
        parents in prop::collection::vec(0..12usize, 2..12),
        cut in 0.0..1.0,
    ) {
        let turn = |(id, parent): (usize, &usize)| row("user", &id.to_string(), &parent.to_string(), format!("第{id}"));
        let lines = parents.iter().enumerate().map(turn).join("\n");
        let last = lines.rfind('\n').unwrap();
        let kept = script(&only_conversation("a.jsonl", &lines.as_bytes()[..last + ((lines.len() - last) as f64 * cut) as usize]));
        prop_assert_eq!(kept.last(), Some(&format!("User: 第{}", parents.len() - 2)));
        prop_assert!(kept.iter().all_unique());
    }
}
