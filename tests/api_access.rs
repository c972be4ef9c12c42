//! Tokens, isolation and limits.

use serde_json::{Value, json};

use crate::api_library::{REQUEST, born};
use crate::support::home::Home;
use crate::support::server::{Caller, Server};
use crate::support::talk::{PURGE, deploys};

#[test]
fn no_route_shows_or_changes_anything_for_another_user_or_without_a_token() {
    let home = Home::new();
    let server = Server::start(&home);
    let owner = server.acting_for("me");
    let name = born(&owner).replace("/skills/", "");
    owner.learn(&deploys(2..4, PURGE));
    let before = home.everything_stored();
    let own_token = home.run(&["--user", "another", "tokens", "create", "--role", "user"]).trim().to_owned();
    let with = |token: Option<&str>, user: Option<&str>| {
        let mut caller: Caller = owner.clone();
        (caller.token, caller.user) = (token.map(str::to_owned), user.map(str::to_owned));
        caller
    };

    let document = with(None, None).get("/openapi.json");
    let operations: Vec<(String, &String)> = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(path, item)| item.as_object().unwrap().keys().map(move |method| (method.to_uppercase(), path)))
        .collect();
    insta::assert_snapshot!("openapi", serde_json::to_string_pretty(&document).unwrap());
    for (method, path) in operations {
        let path = path
            .replace("/app/evolution", "")
            .replace("{name}", &name)
            .replace("{version}", "1")
            .replace("{conversation_id}", "deploy-0");
        let is_owners = path.contains(&name) || path.contains("deploy-0");
        let path = format!("{path}?q=website");
        let text =
            if method == "PUT" { format!("---\nname: {name}\ndescription: Taken.\n---\n") } else { REQUEST.into() };
        let body = json!({"conversation_id": "deploy-1", "messages": [], "text": text, "base_version": 1, "into": name, "rating": 1, "to": "2000-01-01", "session_id": "deploy-1", "facets": [], "version_tag": "v0_soul", "on": false,
 "versions": {"any": 1}, "add": {"fixes": ["Taken."]}, "base": {"SKILL.md": ""}, "edited": {"SKILL.md": text}});
        for caller in [with(None, Some("me")), with(Some("skillmill_guessed"), Some("me"))] {
            let response = caller.send(&method, &path, body.to_string());
            assert_eq!(
                (response.status, response.headers["content-type"].to_str().unwrap()),
                (401, "application/problem+json"),
                "{path}"
            );
        }
        assert_eq!(with(Some(&own_token), Some("me")).status(&method, &path, body.clone()), 403, "{path}");
        for caller in [with(Some(&own_token), None), server.acting_for("../me")] {
            let response = caller.send(&method, &path, body.to_string());
            let refusal = if path.starts_with("/admin/") { Some(403) } else { is_owners.then_some(404) };
            assert!(refusal.map_or(response.status < 500, |status| response.status == status), "{path}: {response:?}");
            assert!(is_owners || !response.body.to_string().contains("website"), "{path}: {response:?}");
        }
    }
    assert_eq!(home.everything_stored(), before);
}

#[test]
fn tokens_are_stored_hashed_and_can_be_revoked() {
    let home = Home::new();
    let server = Server::start(&home);
    let mut caller = server.acting_for("某人/../ \"quoted\"");
    assert_eq!(caller.items("/skills").len(), 0);
    assert!(home.list(&["users", "list"]).iter().any(|user| user["id"] == "某人/../ \"quoted\""));
    assert!(!home.run(&["--json", "tokens", "list"]).contains(&server.service_token));
    assert!(home.fail(1, &["sql", "TABLE api_tokens"]).contains("permission denied"));

    let user = caller.user.take();
    assert_eq!(
        (caller.status("GET", "/skills", Value::Null), caller.status("GET", "/nowhere", Value::Null)),
        (400, 404)
    );
    caller.user = user;
    home.run(&["tokens", "revoke", home.list(&["tokens", "list"])[0]["id"].as_str().unwrap()]);
    assert_eq!(
        (caller.status("GET", "/skills", Value::Null), caller.status("GET", "/healthz", Value::Null)),
        (401, 200)
    );
    assert!(home.run(&["serve", "--help"]).contains("default: 127.0.0.1:"));
}

#[test]
fn bodies_and_each_users_rate_are_limited() {
    let home = Home::new();
    home.file("home/config.yaml", "server: {requests_per_minute: 4, max_body_bytes: 1000}\n");
    let server = Server::start(&home);
    let caller = server.acting_for("busy");
    let body = |bytes: usize| format!("{:bytes$}", r#"{"text": "hello"}"#);
    assert_eq!([1000, 1001].map(|bytes| caller.send("POST", "/recall", body(bytes)).status), [200, 413]);
    assert_eq!(["{", "[1]"].map(|body| caller.send("POST", "/recall", body).status), [400, 422]);
    let refused = std::iter::repeat_with(|| caller.send("GET", "/skills", ""))
        .take(5)
        .find(|response| response.status == 429)
        .unwrap();
    assert!(refused.headers.contains_key("retry-after"));
    assert_eq!(server.acting_for("calm").status("GET", "/skills", Value::Null), 200);
}
