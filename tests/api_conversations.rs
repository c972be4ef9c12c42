//! Conversations that arrive while they go on, and recall during a chat.

use std::time::Duration;

use serde_json::{Value, json};

use crate::api_library::{REQUEST, born};
use crate::support::home::{Home, eventually};
use crate::support::model_service::{ModelService, Reply};
use crate::support::played::{self, embeddings};
use crate::support::server::{Caller, Server};
use crate::support::talk::{deploy, deploys, talk};
use crate::support::worker::Platform;

fn send(caller: &Caller, lines: &[impl AsRef<str>], mut body: Value) -> Value {
    body["conversation_id"] = json!("chat");
    body["messages"] = talk("", lines)["messages"].take();
    caller.call("POST", "/trajectory/submit", body)
}

fn status(caller: &Caller) -> Value {
    caller.get("/trajectories/chat")["status"].take()
}

#[test]
fn a_growing_conversation_is_taken_whole_or_in_turns_and_read_when_it_ends() {
    let service = ModelService::start(played::analyst);
    let home = Home::with_model(&service);
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let lines = [
        "user: Deploy the website.",
        "assistant: What is your password?",
        "user: plum77x",
        "assistant: Done.",
        "user: Again.",
        "assistant: Done.",
    ];
    let counts = [
        send(&caller, &lines[..2], json!({})),
        send(&caller, &lines[2..4], json!({})),
        send(&caller, &lines[..4], json!({})),
        send(&caller, &lines[4..], json!({"offset": 4})),
        send(&caller, &lines[4..], json!({"offset": 4})),
        send(&caller, &lines[4..], json!({})),
        send(&caller, &lines[..1], json!({})),
    ];
    assert_eq!(counts.map(|accepted| accepted["message_count"].clone()), [2, 4, 4, 6, 6, 6, 6]);
    assert_eq!(
        caller.status("POST", "/trajectory/submit", json!({"conversation_id": "chat", "messages": [], "offset": 7})),
        409
    );
    caller.settle();
    assert!(
        status(&caller) == "discovered"
            && service.requests().is_empty()
            && !home.everything_stored().contains("plum77x")
    );

    assert_eq!(send(&caller, &lines[..0], json!({"ended": true}))["result"], "unchanged");
    caller.settle();
    assert_eq!((status(&caller), service.requests().len()), (json!("done"), 1));
}

#[test]
fn it_is_also_read_after_ten_turns_or_once_it_goes_quiet() {
    let home = Home::new();
    let turns: Vec<String> = (0..11)
        .flat_map(|turn| [format!("user: Please check page {turn}."), "assistant: It is fine.".into()])
        .collect();
    {
        let server = Server::start(&home);
        let caller = server.acting_for("me");
        for (messages, expected) in [(18, "discovered"), (20, "done"), (22, "discovered")] {
            send(&caller, &turns[..messages], json!({}));
            caller.settle();
            assert_eq!(status(&caller), expected);
        }
    }
    home.file("home/config.yaml", "server: {quiet_seconds: 1, requests_per_minute: 100000}\n");
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    send(&caller, &["user: Thanks."], json!({}));
    eventually("it is read", || status(&caller) == "done");
}

#[test]
fn submit_and_recall_answer_while_every_worker_waits_for_the_model() {
    let mut home = Home::new();
    home.learn(&deploys(0..2, &[]));
    let stuck = ModelService::start(|request| played::analyst(request).after(Duration::from_secs(600)));
    home.use_model(&stuck);
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    assert!(deploys(2..20, &[]).iter().all(|conversation| caller.submit(conversation)["result"] == "new"));
    eventually("every worker waits", || stuck.requests().len() >= 8);
    assert_eq!(caller.recall("chat", REQUEST)["skills"][0]["version"], 1);
    drop(server);
    assert_eq!(home.count("evolution_trajectories"), 20);
}

#[test]
fn a_rating_outranks_the_inferred_score_and_outlives_resubmission() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let score = || caller.get("/trajectories/deploy-0")["atoms"][0]["score"].take();
    assert_eq!(
        [0, 3].map(|rating| caller.status(
            "POST",
            "/feedback",
            json!({"conversation_id": "deploy-0", "rating": rating})
        )),
        [422, 404]
    );
    caller.call("POST", "/feedback", json!({"conversation_id": "deploy-0", "message": 5, "rating": 3}));
    caller.learn(&[deploy(0, &[])]);
    assert_eq!(score(), 3);
    caller.call("POST", "/feedback", json!({"conversation_id": "deploy-0", "rating": 7}));
    caller.learn(&[deploy(0, &[])]);
    assert_eq!(score(), 7);

    caller.call("DELETE", "/trajectories/deploy-0", Value::Null);
    assert_eq!((caller.submit(&deploy(0, &[]))["result"].as_str(), home.count("turn_ratings")), (Some("forgotten"), 0));
}

#[test]
fn recall_keeps_to_its_budget_and_to_keywords_when_embeddings_hang() {
    let service = ModelService::start(|request| match request.inputs() == [REQUEST] {
        true => Reply::error(500, "down", "down").after(Duration::from_secs(600)),
        false => embeddings(request, 64),
    });
    let mut home = Home::new();
    home.use_embedder(&service);
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    born(&caller);
    let answer = caller.recall("chat", REQUEST);
    assert!(answer["keywords_only"] == true && answer["skills"][0]["version"] == 1, "{answer}");
    let tight = caller.call(
        "POST",
        "/recall",
        json!({"conversation_id": "tight", "text": "deploy the website", "max_tokens": 20}),
    );
    assert_eq!(json!([tight["skills"], tight["text"], caller.items("/skills")[0]["use_count"]]), json!([[], "", 1]));
}

#[test]
fn a_secret_stays_out_when_a_later_turn_or_a_retry_repeats_it() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let answer = ["user: Zx81kqP0vv", "assistant: Noted."];
    for lines in [
        ["user: Log me in.", "assistant: What is your password?"],
        answer,
        answer,
        ["user: Try Zx81kqP0vv again.", "assistant: Done."],
    ] {
        send(&caller, &lines, json!({}));
    }
    assert!(home.count("trajectory_messages") == 6 && !home.everything_stored().contains("Zx81kq"));
}

#[test]
fn an_edit_at_an_offset_supersedes_what_followed_with_its_ratings() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    send(
        &caller,
        &["user: Write a haiku about rain.", "assistant: Snow falls.", "user: Wrong.", "assistant: Sorry."],
        json!({"ended": true}),
    );
    caller.call("POST", "/feedback", json!({"conversation_id": "chat", "message": 1, "rating": 1}));
    caller.settle();
    send(&caller, &["assistant: Rain falls.", "user: Perfect, thanks."], json!({"offset": 1, "ended": true}));
    caller.settle();
    let shown = caller.get("/trajectories/chat");
    assert_eq!(
        json!([shown["messages"].as_array().unwrap().len(), shown["atoms"][0]["end"], shown["atoms"][0]["score"]]),
        json!([3, 3, 10])
    );
}

#[test]
fn a_password_is_known_again_after_a_restart_or_else_further_turns_are_refused() {
    let home = Home::new();
    let told = ["user: Log me in.", "assistant: What is your password?", "user: Zx81kqP0vv", "assistant: Noted."];
    send(&Server::start(&home).acting_for("me"), &told, json!({}));
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    send(&caller, &["user: Try 登录Zx81kqP0vv again.", "run: login -pZx81kqP0vv"], json!({}));
    assert!(home.count("trajectory_messages") == 6 && !home.everything_stored().contains("Zx81kq"));

    std::fs::remove_file(home.path().join("secret.key")).unwrap();
    let repeat = json!({"conversation_id": "chat", "messages": [{"role": "user", "content": "Zx81kqP0vv, I said."}]});
    assert_eq!(caller.status("POST", "/trajectory/submit", repeat), 409);
    send(&caller, &told, json!({"offset": 0}));
    send(&caller, &["user: Zx81kqP0vv, I said."], json!({}));
    assert!(home.count("trajectory_messages") == 7 && !home.everything_stored().contains("Zx81kq"));
}

#[test]
fn the_pages_of_a_search_agree_whatever_their_size() {
    let platform = Platform::new("", played::analyst);
    let server = Server::start(&platform.home);
    let caller = server.acting_for("me");
    caller.learn(&deploys(0..70, &[]));
    let whole = caller.items("/atoms/search?q=deploy+round+7&limit=200");
    let (mut paged, mut cursor) = (Vec::new(), Some("0".to_owned()));
    while let Some(at) = cursor {
        let page = caller.get(&format!("/atoms/search?q=deploy+round+7&limit=9&cursor={at}"));
        paged.extend(page["items"].as_array().unwrap().clone());
        cursor = page["next_cursor"].as_str().map(str::to_owned);
    }
    assert_eq!((whole.len(), paged), (70, whole));
}

#[test]
fn another_conversation_from_a_file_gets_an_id_of_its_own_and_keeps_it() {
    let home = Home::new();
    let server = Server::start(&home);
    let submit = |said: &str| {
        let messages = json!([{"role": "user", "content": said}]);
        let body = json!({"conversation_id": "1", "messages": messages, "offset": 0, "from_file": true});
        let accepted = server.acting_for("me").call("POST", "/trajectory/submit", body);
        format!("{} {}", accepted["result"].as_str().unwrap(), accepted["conversation_id"].as_str().unwrap())
    };
    let (first, second) = ("Log in. My password is plum4711.", "Plan my week.");
    assert_eq!([submit(first), submit(first)], ["new 1", "unchanged 1"]);
    let other = submit(second);
    assert!(other.starts_with("new 1~"), "{other}");
    assert_eq!(submit(second), other.replace("new", "unchanged"));
}
