//! Reading the exports of chat services, as files and as the downloaded zip.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::formats::{cause, only_conversation, outline, read_file};
use crate::formats_logs::script;
use crate::support::archive::zipped;

fn said(object: &Value) -> Vec<String> {
    let conversation = only_conversation("a.json", object.to_string());
    assert_eq!(only_conversation("a.json", format!("\u{FEFF}[{object:#}]").replace('\n', "\r\n")), conversation);
    script(&conversation)
}

fn chatgpt(id: &str) -> Value {
    let node = |parent, role, recipient, text, time| {
        json!({"parent": parent, "message": {"author": {"role": role, "name": "web"}, "recipient": recipient,
            "create_time": 1_700_000_000 + time, "content": {"parts": [{"content_type": "image_asset_pointer"}, text]}}})
    };
    json!({"id": id, "current_node": "d", "mapping": {
        "root": {"parent": "d", "message": null},
        "a": node("root", "user", "all", "Kept", 1),
        "b": node("a", "assistant", "web", "search", 2),
        "c": node("b", "tool", "all", "Page", 3),
        "d": node("c", "assistant", "all", "Found\u{E200}cite\u{E202}x\u{E201}", 4),
        "e": node("root", "user", "all", "Edited", 5),
    }})
}

#[test]
fn a_tree_gives_the_branch_that_was_kept() {
    let mut tree = chatgpt("a");
    assert_eq!(said(&tree), ["User: Kept", "Assistant: web()", "web: Page", "Assistant: Found"]);
    (tree["current_node"], tree["mapping"]["root"]["parent"]) = (Value::Null, Value::Null);
    assert_eq!(said(&tree), ["User: Edited"]);

    let claude = json!({"uuid": "c", "chat_messages": [
        {"uuid": "1", "parent_message_uuid": "0", "sender": "human", "text": "Typo"},
        {"uuid": "2", "parent_message_uuid": "0", "sender": "human", "text": "Sum up", "attachments": [{"extracted_content": "Memo"}]},
        {"uuid": "3", "parent_message_uuid": "2", "sender": "assistant", "text": "Hm Short", "content": [
            {"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Short"}]},
    ]});
    assert_eq!(said(&claude), ["User: Sum up", "attachment: Memo", "Assistant: Short"]);

    let webui = json!({"id": "w", "chat": {"history": {"currentId": "2", "messages": {
        "1": {"role": "user", "content": "Hi"},
        "2": {"role": "assistant", "parentId": "1", "content": "<details type=\"reasoning\">Hm</details>\nHello"},
        "3": {"role": "assistant", "parentId": "1", "content": "Regenerated"},
    }}}});
    assert_eq!(said(&webui), ["User: Hi", "Assistant: Hello"]);
}

#[test]
fn calls_results_and_subagents_are_no_user_turns() {
    let sharegpt = json!({"conversations": [
        {"from": "human", "value": "Weather?"},
        {"from": "function_call", "value": r#"{"name": "look", "arguments": {}}"#},
        {"from": "observation", "value": "Rain"},
        {"from": "gpt", "value": "Wet"},
    ]});
    assert_eq!(said(&sharegpt), ["User: Weather?", "Assistant: look()", "Tool: Rain", "Assistant: Wet"]);
    let atif = json!({"schema_version": "ATIF-v1.7", "subagent_trajectories": [{"steps": [{"source": "user", "message": "Dig"}]}],
        "steps": [
            {"source": "user", "message": "Earlier", "is_copied_context": true},
            {"source": "user", "message": [{"type": "text", "text": "Check"}]},
            {"source": "agent", "tool_calls": [{"tool_call_id": "1", "function_name": "check"}],
                "observation": {"results": [{"source_call_id": "1", "content": "Fine"}]}},
    ]});
    assert_eq!(said(&atif), ["User: Check", "Assistant: check()", "check: Fine"]);
}

#[test]
fn a_download_is_read_whole_and_a_damaged_or_swollen_one_is_refused() {
    let [a, b, c] = ["a", "b", "c"].map(|id| json!([chatgpt(id)]).to_string().into_bytes());
    let inner = zipped(&[("conversations.json", &c), ("deeper.zip", &zipped(&[("conversations.json", &a)]))]);
    let download = zipped(&[
        ("conversations-001.json", &b),
        ("conversations-000.json", &a),
        ("user.json", br#"{"id": "me"}"#),
        ("part.zip", &inner),
        ("z.json", &a[..a.len() / 2]),
    ]);
    assert_eq!(outline(&read_file("export.zip", &download)), ["a", "b", "c", "z.json:1"]);
    assert!(cause(&read_file("export.zip", &download[..100])[0]).contains("damaged"));
    let bomb = zipped(&[("a.zip", &zipped(&[("conversations.json", &vec![b' '; 17 << 20])]))]);
    assert!(read_file("export.zip", bomb).iter().map(cause).exactly_one().ok().unwrap().contains("200 times"));
}

#[test]
fn an_export_tells_which_branch_was_left() {
    assert_eq!(only_conversation("a.json", chatgpt("a").to_string()).origin.abandoned_texts(), ["Edited"]);
}
