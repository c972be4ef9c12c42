//! The MCP server's tools. `.ci/run` also drives both transports with the official client, in `mcp_client.py`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::home::Home;
use crate::support::played;
use crate::support::server::Server;
use crate::support::talk::deploys;
use crate::support::worker::Platform;
use crate::sync::laptop;

/// Starts `mcp`, and gives a function that calls a tool and returns its text, or its error.
fn connect(home: &Home) -> impl FnMut(&str, Value) -> Result<String, String> {
    let mut process = home.command(&["mcp"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut lines) =
        (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()).lines());
    std::thread::spawn(move || process.wait());
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).unwrap();
    assert!(lines.next().unwrap().unwrap().contains("skillmill"));
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    let mut id = 0;
    move |name, arguments| {
        id += 1;
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}})).unwrap();
        let answer: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        let text = answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}")).into();
        if answer["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }
}

#[test]
fn an_agent_submits_recalls_rates_and_evolves_here_and_through_a_server() {
    let platform = Platform::new("", played::analyst);
    let mut here = connect(&platform.home);
    for conversation in deploys(0..2, &[]) {
        here(
            "submit_conversation",
            json!({"conversation_id": conversation["id"], "messages": conversation["messages"]}),
        )
        .unwrap();
    }
    platform.wait_for(1, "user_skills WHERE recall_space IS NOT NULL");
    let server = Server::start(&platform.home);
    let laptop = laptop(&server);
    let mut remote = connect(&laptop);
    for (rating, call) in [(2, &mut here as &mut dyn FnMut(&str, Value) -> _), (3, &mut remote)] {
        assert!(
            call("recall", json!({"text": "Please deploy the website to staging"})).unwrap().contains("make upload")
        );
        call("record_feedback", json!({"conversation_id": "deploy-0", "rating": rating})).unwrap();
        call("evolve", json!({"name": "deploy-website", "add": {"fixes": [format!("Fix {rating}.")]}})).unwrap();
        let text = call("read_skill", json!({"name": "deploy-website"})).unwrap();
        assert!(text.starts_with("<skillmill") && text.contains(&format!("- Fix {rating}.")));
        assert!(call("read_skill", json!({"name": "../user"})).unwrap_err().contains("no skill named"));
        assert_eq!(platform.count(&format!("turn_ratings WHERE rating = {rating}")), 1);
    }
    let mut stranger = server.acting_for("me");
    stranger.token = None;
    assert_eq!(stranger.status("POST", "/mcp", json!({})), 401);
}
