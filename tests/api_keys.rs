//! Users' own model keys.

use serde_json::json;

use crate::support::home::{Home, eventually};
use crate::support::model_service::{ModelService, Reply};
use crate::support::played;
use crate::support::server::{Caller, Server};
use crate::support::talk::{deploy, deploys};

const GOOD_KEY: &str = "played-good-key";

fn secret(letter: &str) -> (&'static str, String) {
    ("SKILLMILL_SECRET_KEY", letter.split(',').map(|letter| letter.repeat(32)).collect::<Vec<_>>().join(","))
}

/// A home with the operator's model, and a provider that takes only the good key.
fn platform(operator_pays: bool) -> (Home, ModelService, ModelService) {
    let operator = ModelService::start(played::analyst);
    let provider = ModelService::start(|request| match request.header("authorization") {
        Some(key) if key.ends_with(GOOD_KEY) => played::analyst(request),
        key => Reply::error(401, "invalid_api_key", &format!("{key:?} is wrong")),
    });
    let mut home = Home::with_model(&operator);
    home.variables.push(secret("a"));
    home.file(
        "home/config.yaml",
        format!("operator_pays: {operator_pays}\nproviders:\n  listed: {{url: '{}', name: theirs}}\n", provider.url()),
    );
    (home, operator, provider)
}

fn set_key(caller: &Caller, key: &str) {
    assert_eq!(caller.call("PUT", "/model-key", json!({"provider": "listed", "key": key}))["provider"], "listed");
}

#[test]
fn a_missing_or_failing_key_never_spends_the_operators() {
    let (home, operator, provider) = platform(false);
    let server = Server::start(&home);
    let (keyless, caller) = (server.acting_for("keyless"), server.acting_for("me"));
    keyless.learn(&deploys(0..2, &[]));
    assert_eq!((keyless.items("/skills?state=main").len(), provider.requests().len()), (1, 0));

    for refused in [
        json!({"provider": "unlisted", "key": GOOD_KEY}),
        json!({"provider": "listed", "key": GOOD_KEY, "url": operator.url()}),
    ] {
        assert_eq!(caller.status("PUT", "/model-key", refused), 422);
    }
    set_key(&caller, "played-bad-key");
    caller.submit(&deploy(0, &[]));
    eventually("the key is turned down", || caller.get("/model-key")["refused_at"].is_string());
    caller.learn(&deploys(1..6, &[]));
    assert_eq!((provider.requests().len(), home.count("atoms")), (1, 0));

    set_key(&caller, GOOD_KEY);
    caller.settle();
    assert_eq!((home.count("atoms"), operator.requests().len()), (6, 0));
    let seen = [home.everything_stored(), server.log(), caller.get("/model-key").to_string()].concat();
    assert!(!seen.contains(GOOD_KEY) && !seen.contains("played-bad-key"));
    assert_eq!(home.count("model_keys WHERE position('played'::bytea IN sealed_key) = 0"), 1);
}

#[test]
fn the_operator_may_choose_to_pay() {
    let (home, operator, provider) = platform(true);
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    caller.learn(&[deploy(0, &[])]);
    set_key(&caller, "played-bad-key");
    caller.learn(&[deploy(1, &[])]);
    assert_eq!(
        (provider.requests().len(), operator.requests().iter().filter(|request| played::is_reading(request)).count()),
        (1, 2)
    );
}

#[test]
fn the_secret_can_be_rotated() {
    let (mut home, _operator, provider) = platform(false);
    set_key(&Server::start(&home).acting_for("me"), GOOD_KEY);
    home.variables.push(secret("b"));
    assert!(home.fail(1, &["secret", "rotate"]).contains("earlier secret"));
    home.variables.push(secret("b,a"));
    assert_eq!(home.json(&["secret", "rotate"])["keys"], 1);
    home.variables.push(secret("b"));
    home.learn(&[deploy(0, &[])]);
    assert_eq!(provider.requests().len(), 1);
}
