//! Reading conversations from files as people save them, and from broken ones.

use std::fs;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use skillmill::domain::conversation::{Conversation, Message, Role, ToolCall};
use skillmill::formats::{
    Item, MAX_CONVERSATION_BYTES, MAX_ID_CHARS, MAX_JSON_VALUES, MAX_MESSAGES, MAX_NESTING, read_wanted, to_markdown,
};

pub fn read(paths: &[PathBuf]) -> Vec<Item> {
    let mut items = Vec::new();
    read_wanted(paths, &|_| true, &mut |item| {
        items.push(item);
        ControlFlow::Continue(())
    });
    items
}

pub fn read_file(name: &str, content: impl AsRef<[u8]>) -> Vec<Item> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    read(&[folder.path().join(name)])
}

pub fn only_conversation(name: &str, content: impl AsRef<[u8]>) -> Conversation {
    match read_file(name, content).as_slice() {
        [Item::Conversation(conversation)] => conversation.clone(),
        other => panic!("expected one conversation: {other:?}"),
    }
}

/// A conversation as its id, and anything else as its file and line.
pub fn outline(items: &[Item]) -> Vec<String> {
    let name = |path: &PathBuf| path.file_name().unwrap().display().to_string();
    let describe = |item: &Item| match item {
        Item::Conversation(conversation) => conversation.id.clone(),
        Item::Problem(problem) => format!("{}:{}", name(&problem.path), problem.line.unwrap_or(0)),
        Item::Skipped(path) => format!("skipped {}", name(path)),
    };
    items.iter().map(describe).collect()
}

pub fn cause(item: &Item) -> &str {
    let Item::Problem(problem) = item else { panic!("expected a problem") };
    &problem.cause
}

fn chat(id: &str) -> Value {
    json!({"id": id, "messages": [
        {"role": "user", "content": "Why is {\"a\": [1} invalid? 为什么 \\"},
        {"role": "assistant", "content": "A bracket\nis missing."},
    ]})
}

fn call(name: &str, arguments: &str) -> ToolCall {
    ToolCall { name: name.into(), arguments: arguments.into() }
}

fn output(tool: &str, text: &str) -> Message {
    Message { tool: Some(tool.into()), ..Message::new(Role::Tool, text) }
}

#[test]
fn every_openai_message_keeps_its_position() {
    let source = json!({"id": 42, "project": "/srv/shop", "extra": [1], "messages": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "rating": 9, "content": [
            {"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": "x"}}, {"text": "here"}]},
        {"role": "assistant", "content": null, "tool_calls": [
            {"id": "1", "function": {"name": "ls", "arguments": "{\"path\": \".\"}"}},
            {"id": "2", "function": {"name": "cat", "arguments": {"path": "a"}}}]},
        {"role": "tool", "tool_call_id": "2", "content": [{"rows": 3}]},
        {"role": "tool", "tool_call_id": "1", "content": "a"},
        {"role": "assistant", "tool_calls": null, "function_call": {"name": "wc", "arguments": "{}"}},
        {"role": "function", "name": "wc", "content": 7},
        {"role": "assistant", "content": null, "refusal": "No.", "rating": 11},
    ]});
    let conversation = only_conversation("a.jsonl", source.to_string());
    assert_eq!((conversation.id.as_str(), conversation.project.as_deref()), ("42", Some("/srv/shop")));
    let calling = |calls| Message { calls, ..Message::new(Role::Assistant, "") };
    let expected = [
        Message::new(Role::System, "Be brief."),
        Message { rating: Some(9), ..Message::new(Role::User, "Look\nhere") },
        calling(vec![call("ls", r#"{"path": "."}"#), call("cat", r#"{"path":"a"}"#)]),
        output("cat", r#"{"rows":3}"#),
        output("ls", "a"),
        calling(vec![call("wc", "{}")]),
        output("wc", "7"),
        Message::new(Role::Assistant, "No."),
    ];
    assert_eq!(conversation.messages, expected);
}

#[test]
fn a_time_is_read_in_any_usual_form_and_a_bad_one_is_dropped() {
    let seconds = |time: Value| {
        let conversation = only_conversation("a.jsonl", json!({"created_at": time, "messages": []}).to_string());
        conversation.started_at.map(|time| time.timestamp())
    };
    let forms =
        json!(["2024-03-01T08:00:00+08:00", "2024-03-01 00:00:00", "2024-03-01", 1709251200.5, "1709251200000"]);
    for time in forms.as_array().unwrap() {
        assert_eq!(seconds(time.clone()), Some(1_709_251_200), "{time}");
    }
    for time in [json!("01/02/2024"), json!(1e30), json!(-5), json!({})] {
        assert_eq!(seconds(time), None);
    }
}

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let (a, b) = (chat("a"), chat("b"));
    let expected = read_file("a.jsonl", format!("{a}\n{b}\n"));
    assert_eq!(outline(&expected), ["a", "b"]);
    let array = json!([a, b]);
    let unindented = format!("{array:#}").lines().map(str::trim).collect::<Vec<_>>().join("\n");
    for text in [
        format!("\u{FEFF}{a}\r\n\r\n\u{FEFF}{b}"),
        format!("\n\n{a:#}\n{b:#}\0\0"),
        format!("{a}{b}"),
        format!("{array}"),
        format!("{array:#}").replace('\n', "\r\n"),
        unindented,
    ] {
        assert_eq!(read_file("saved.txt", &text), expected, "{text}");
    }
    let utf16: Vec<u8> = format!("\u{FEFF}{a}\n{b}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_file("a.jsonl", utf16), expected);
}

#[test]
fn nuls_and_lone_surrogates_do_not_survive() {
    let line = r#"{"id":"a\u0000~","messages":[{"role":"assistant","content":"x~\u0000 \ud83d \ud83d\ude00 \\u0000",
        "function_call":{"name":"f","arguments":"{\"k\":\"\\u0000\\udc00\"}"}}]}"#;
    let conversation = only_conversation("a.jsonl", line.replace('~', "\0"));
    assert_eq!(conversation.id, "a");
    assert_eq!(conversation.messages[0].text, "x \u{FFFD} 😀 \\u0000");
    assert_eq!(conversation.messages[0].calls, [call("f", "{\"k\":\"\u{FFFD}\"}")]);
    assert_eq!(only_conversation("traj_a.md", "## User\n\nx\0y").messages[0].text, "xy");
}

#[test]
fn a_line_cut_at_any_byte_costs_only_itself() {
    let line = chat("cut").to_string();
    for length in 1..line.len() {
        let cut = &line.as_bytes()[..length];
        let file =
            [cut, format!("\n{}\n", chat("a")).as_bytes(), cut, b"\n", cut, format!("\n{}", chat("b")).as_bytes()]
                .concat();
        let expected = ["a.jsonl:1", "a", "a.jsonl:3", "a.jsonl:4", "b"];
        assert_eq!(outline(&read_file("a.jsonl", file)), expected, "cut at {length}");
    }
}

#[test]
fn each_broken_line_is_named_with_its_cause_and_without_its_text() {
    let broken: [(&[u8], &str); 7] = [
        (b"[WARN] private", "expected a JSON object"),
        (br#"{"messages": private}"#, "invalid JSON: expected value"),
        (br#"{"messages": "private"}"#, "no \"messages\" array"),
        (br#"{"messages": ["private"]}"#, "message 1 has no \"role\""),
        (br#"{"messages": [{"role": "private"}]}"#, "message 1 has an unknown role"),
        (b"{\"messages\": [], \"id\": \"caf\xE9\"}", "not UTF-8"),
        (b"null", "expected a JSON object"),
    ];
    for (line, expected) in broken {
        let items = read_file("a.jsonl", [line, format!("\n\n{}\n", chat("a")).as_bytes(), line].concat());
        assert_eq!(outline(&items), ["a.jsonl:1", "a", "a.jsonl:4"]);
        assert!(cause(&items[0]).contains(expected) && !cause(&items[0]).contains("private"), "{items:?}");
    }
}

#[test]
fn a_broken_element_costs_only_itself_in_an_array() {
    let indented = format!("{:#}", json!([chat("a"), chat("b"), chat("c")]));
    assert_eq!(outline(&read_file("a.json", indented.replace(r#""b""#, "b"))), ["a", "a.json:16", "c"]);
    assert_eq!(outline(&read_file("a.json", indented.replace(r#""b""#, "\"b"))), ["a", "a.json:15", "c"]);
    assert_eq!(outline(&read_file("a.json", json!([chat("a"), null, chat("c")]).to_string())), ["a", "a.json:1", "c"]);
    assert_eq!(outline(&read_file("a.json", format!("[{},", chat("a")))), ["a", "a.json:1"]);
}

#[test]
fn a_conversation_past_a_limit_is_refused_and_the_next_is_read() {
    let nested = |depth: usize| format!(r#"{{"id":"a","messages":[],"x":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert_eq!(only_conversation("a.jsonl", nested(MAX_NESTING - 1)).id, "a");
    for (line, expected) in [
        (nested(MAX_NESTING), "nested deeper"),
        (chat(&"长".repeat(MAX_ID_CHARS + 1)).to_string(), "id is longer"),
        (format!(r#"{{"messages":[],"x":[{}0]}}"#, "0,".repeat(MAX_JSON_VALUES)), "values"),
    ] {
        let items = read_file("a.json", format!("[{line},{}]", chat("b")));
        assert_eq!(outline(&items), ["a.json:1", "b"]);
        assert!(cause(&items[0]).contains(expected), "{items:?}");
    }
    assert!(cause(&read_file("traj_a.md", "## User\n".repeat(MAX_MESSAGES + 1))[0]).contains("messages"));
}

#[test]
fn an_oversized_conversation_is_refused_and_the_next_is_read() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, r#"{{"messages":[{{"role":"user","content":""#).unwrap();
    io::copy(&mut io::repeat(b'x').take(MAX_CONVERSATION_BYTES as u64), &mut file).unwrap();
    write!(file, "\"}}]}}\n{}", chat("b")).unwrap();
    let items = read(&[file.path().into()]);
    assert!(cause(&items[0]).contains("128 MB"));
    assert_eq!(outline(&items[1..]), ["b"]);
}

#[test]
fn a_derived_id_holds_as_a_conversation_grows_and_differs_between_conversations() {
    let line = |texts: &[&str]| {
        let roles = ["user", "assistant"].into_iter().cycle();
        let messages: Vec<_> = roles.zip(texts).map(|(role, text)| json!({"role": role, "content": text})).collect();
        format!("{}\n", json!({"messages": messages}))
    };
    let before = outline(&read_file("a.jsonl", line(&["Hi", "Hello"]) + &line(&["Hi", "Hello", "Plan a trip"])));
    let after = [line(&["Hi", "Hello", "Fix it"]), line(&["Bye"]), line(&["Hi", "Hello", "Plan a trip", "Where?"])];
    let after = outline(&read_file("a.jsonl", after.concat()));
    assert_ne!(before[0], before[1]);
    assert_eq!([&before[0], &before[1]], [&after[0], &after[2]]);
    assert_ne!(only_conversation("b.jsonl", line(&["Hi", "Hello"])).id, before[0]);
}

#[test]
fn an_unrelated_file_is_skipped_in_a_folder_and_a_problem_when_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("b")).unwrap();
    for (name, content) in [
        ("traj_z.md", "## User\nHi".into()),
        ("b/chat.jsonl", chat("nested").to_string()),
        ("a.md", format!("# Notes\n\n## User\n\n{}", chat("sample"))),
        ("cut.jsonl", r#"{"id": "x", "messages": [{"ro"#.into()),
        ("empty.jsonl", "\n".into()),
        ("locale.json", json!({"messages": {"hello": "Hi"}}).to_string()),
    ] {
        fs::write(path(name), content).unwrap();
    }
    let expected = ["skipped a.md", "nested", "cut.jsonl:1", "skipped empty.jsonl", "skipped locale.json", "traj_z"];
    assert_eq!(outline(&read(&[folder.path().into()])), expected);

    let items = read(&["empty.jsonl", "locale.json", "missing"].map(path));
    assert_eq!(cause(&items[0]), "the file is empty");
    assert!(cause(&items[1]).contains("known format"));
    let Item::Problem(missing) = &items[2] else { panic!("expected a problem") };
    assert_eq!(missing.to_string(), format!("{}: no such file or folder", path("missing").display()));

    let mut seen = 0;
    read_wanted(&[folder.path().into(), path("traj_z.md")], &|_| true, &mut |_| {
        seen += 1;
        ControlFlow::Break(())
    });
    assert_eq!(seen, 1);
}

#[test]
fn a_trajectory_has_only_its_exact_headings_as_sections() {
    let text = "<!-- xskill:skill=deploy side=main sha=abc -->\n# Log\n\n**cwd**: /srv/shop\n\n\
        ## Initial Query\n\nList the tab...\n\n## User\n\nList the tables\n## Users\n```sql\n\n\
        ## Assistant\n\nLooking.\n\n## Tool Call: Bash\n```json\n{\"command\": \"psql\"}\n```\n\n\
        ## Tool Output: Bash\n```\n  users\n```\n";
    let conversation = only_conversation("traj_1.md", text);
    assert_eq!((conversation.id.as_str(), conversation.project.as_deref()), ("traj_1", Some("shop")));
    let expected = [
        Message::new(Role::User, "List the tables\n## Users\n```sql"),
        Message { calls: vec![call("Bash", r#"{"command": "psql"}"#)], ..Message::new(Role::Assistant, "Looking.") },
        output("Bash", "  users"),
    ];
    assert_eq!(conversation.messages, expected);
    assert_eq!(only_conversation("traj_1.md", format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), conversation);

    let query_alone = only_conversation("traj_2.md", "## Initial Query\nDeploy\n## Assistant\nDone\n## User\nDeploy");
    assert_eq!(query_alone.messages.iter().filter(|message| message.is_user_turn()).count(), 2);
    assert!(cause(&read_file("traj_3.md", "Only prose")[0]).contains("no section"));
}

fn awkward_text() -> impl Strategy<Value = String> {
    let structure = "## (User|Users|Assistant|Initial Query|Tool Call: x|Tool Output:|System <!-- not a turn -->)";
    let others = r"<!-- (xskill:a|rating: 3) -->|\*\*cwd\*\*: x|`{1,4}|&#(10|38);|[&\\ \t\r]|\n|\n|\n|\PC";
    proptest::string::string_regex(&format!("({structure}|{others}){{0,8}}")).unwrap()
}

fn any_message() -> impl Strategy<Value = Message> {
    let role = prop::sample::select(vec![Role::System, Role::User, Role::Assistant, Role::Tool]);
    let calls = prop::collection::vec(("[a-z_]{1,6}", awkward_text()), 0..3);
    let parts = (role, awkward_text(), calls, prop::option::of("[a-z]{1,6}"), prop::option::of(1..=10u8));
    parts.prop_map(|(role, text, calls, tool, rating)| Message {
        role,
        text,
        calls: calls.iter().filter(|_| role == Role::Assistant).map(|(name, text)| call(name, text)).collect(),
        tool: tool.filter(|_| role == Role::Tool),
        rating,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn markdown_reads_back_as_it_was_written(messages in prop::collection::vec(any_message(), 1..6)) {
        let origin = skillmill::domain::origin::Origin::at(Some("a b"));
        let written = Conversation { id: "shown".into(), project: Some("a b".into()), started_at: None, messages, origin };
        prop_assert_eq!(only_conversation("shown.md", to_markdown(&written)), written);
    }

    #[test]
    fn no_junk_loses_the_line_after_it(junk in r#"[{}\[\]",:\\ a\n]{0,24}"#) {
        let items = read_file("a.jsonl", format!("{}\n{}\n{}\n", chat("a"), junk.replace("\n ", "\n"), chat("b")));
        prop_assert!(outline(&items).contains(&"b".to_owned()), "{items:?}");
    }
}
