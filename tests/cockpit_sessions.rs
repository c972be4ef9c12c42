//! Signing in to the cockpit, and what its cookie may and may not do.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::home::Home;
use crate::support::server::{Caller, Response, Server};
use crate::support::superuser::Superuser;

fn open(browser: &Caller, link: &str) -> Response {
    let secret = link.split_once("#sign-in=").unwrap().1.trim();
    browser.send("POST", "/cockpit/session", json!({"secret": secret}).to_string())
}

fn signed_in<'a>(server: &'a Server, link: &str) -> Caller<'a> {
    let mut browser = server.browser();
    let cookie = open(&browser, link).headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    browser.headers.push(("Cookie", format!("other=1; {cookie}")));
    browser
}

fn link(caller: &Caller, query: &str) -> String {
    caller.post(&format!("/sign-in-links{query}"))["url"].as_str().unwrap().to_owned()
}

fn status(caller: &Caller, path: &str) -> u16 {
    caller.status("GET", path, Value::Null)
}

#[test]
fn a_link_works_once_and_gives_a_cookie_that_scripts_cannot_read() {
    let home = Home::new();
    let server = Server::start(&home);
    assert!(server.sign_in_url.starts_with(&format!("{}/cockpit/#", server.url)));
    let name = format!("skillmill_session_{}", reqwest::Url::parse(&server.url).unwrap().port().unwrap());
    let mut browser = server.browser();
    browser.headers.push(("Cookie", format!("{name}={}", server.sign_in_url.split_once('=').unwrap().1)));
    assert_eq!(status(&browser, "/skills"), 401, "a link is no cookie");

    let first = open(&server.browser(), &server.sign_in_url);
    assert_eq!(first.body, json!({"user": "me", "is_admin": true}));
    let cookie = first.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.starts_with(&name), "a home on another port has a cookie of its own");
    assert!(cookie.contains("; HttpOnly; SameSite=Strict; Path=/app/evolution;"), "{cookie}");
    assert_eq!(open(&server.browser(), &server.sign_in_url).status, 401);
    let secret = cookie.split(['=', ';']).nth(1).unwrap();
    assert_eq!(open(&server.browser(), &format!("#sign-in={secret}")).status, 401, "a cookie is no link");
    assert!(!home.everything_stored().contains(secret));

    let mut behind_tls = server.browser();
    behind_tls.headers.push(("Origin", "https://skills.example.com".into()));
    let secure = open(&behind_tls, &home.run(&["tokens", "link"]));
    assert!(secure.headers["set-cookie"].to_str().unwrap().contains("; Secure"));
}

#[test]
fn a_link_has_an_address_that_a_browser_can_open() {
    let home = Home::new();
    assert!(home.run(&["tokens", "link", "--listen", "0.0.0.0:81"]).starts_with("http://localhost:81/app/evolution/"));
    home.file("home/config.yaml", "cockpit: {public_url: skills.example.com}\n");
    assert!(home.fail(2, &["tokens", "link"]).contains("cockpit.public_url"));
}

#[test]
fn a_session_ends_with_time_signing_out_its_token_or_its_user() {
    let home = Home::new();
    let server = Server::start(&home);
    let platform = server.acting_for("reader");
    let session = || {
        let browser = signed_in(&server, &link(&platform, ""));
        assert_eq!(status(&browser, "/dashboard/profile"), 200);
        browser
    };
    let (leaving, staying) = (session(), session());
    assert!(
        leaving.send("DELETE", "/cockpit/session", "").headers["set-cookie"].to_str().unwrap().contains("Max-Age=0")
    );
    assert_eq!((status(&leaving, "/skills"), status(&staying, "/skills")), (401, 200));
    assert_eq!(platform.call("DELETE", "/sessions", Value::Null)["ended"], 1);
    assert_eq!(status(&staying, "/skills"), 401);

    let (old, unused) = (session(), link(&platform, ""));
    let age = |by: &str| {
        let age = format!("UPDATE cockpit_sessions SET expires_at = expires_at - interval '{by}'");
        Superuser::of(&home).run("skillmill", &age).unwrap();
    };
    age("15 minutes");
    assert_eq!((open(&server.browser(), &unused).status, status(&old, "/skills")), (401, 200));
    age("7 days");
    assert_eq!(status(&old, "/skills"), 401);

    for command in [&["--user", "reader", "tokens", "sign-out"][..], &["users", "erase", "reader"]] {
        let browser = session();
        home.run(command);
        assert_eq!(status(&browser, "/skills"), 401);
    }
    let (browser, unused) = (session(), link(&platform, ""));
    home.run(&["tokens", "revoke", &server.service_token]);
    assert_eq!((status(&browser, "/skills"), open(&server.browser(), &unused).status), (401, 401));
}

#[test]
fn a_session_is_one_user_and_an_admins_only_by_an_admin_token() {
    let home = Home::new();
    home.file("home/config.yaml", "cockpit: {public_url: 'https://skills.example.com/'}\n");
    let server = Server::start(&home);
    let mut platform = server.acting_for("reader");
    assert!(link(&platform, "").starts_with("https://skills.example.com/app/evolution/cockpit/#"));
    assert_eq!(platform.status("POST", "/sign-in-links?admin=true", Value::Null), 403);
    platform.token = Some(home.run(&["tokens", "create", "--role", "admin"]).trim().into());
    for (query, on_admin_routes) in [("", 403), ("?admin=true", 200)] {
        let mut browser = signed_in(&server, &link(&platform, query));
        assert_eq!(browser.get("/cockpit/session")["signed_in"]["user"], "reader");
        assert_eq!(status(&browser, "/admin/queues"), on_admin_routes);
        assert_eq!(browser.status("POST", "/sign-in-links", Value::Null), 403);
        browser.user = Some("me".into());
        assert_eq!(status(&browser, "/skills"), 403);
    }
}

#[test]
fn another_site_can_neither_use_the_cookie_nor_sign_a_browser_in() {
    let home = Home::new();
    let server = Server::start(&home);
    let own = signed_in(&server, &server.sign_in_url);
    let (mut form, mut sibling) = (own.clone(), own.clone());
    form.headers.remove(0);
    sibling.headers.push(("Sec-Fetch-Site", "same-site".into()));
    let unused = home.run(&["tokens", "link"]);
    for foreign in [&form, &sibling] {
        for (method, path) in [("GET", "/skills"), ("POST", "/admin/queues/read/pause"), ("DELETE", "/cockpit/session")]
        {
            assert_eq!(foreign.status(method, path, Value::Null), 403, "{path}");
        }
        assert_eq!(open(foreign, &unused).status, 403);
    }
    assert!(!own.send("OPTIONS", "/skills", "").headers.contains_key("access-control-allow-origin"));
    assert_eq!(status(&own, "/skills"), 200);
}

#[test]
fn the_files_come_from_the_binary_under_a_policy_and_cost_no_requests() {
    let home = Home::new();
    home.file("home/config.yaml", "server: {requests_per_minute: 1}\n");
    let server = Server::start(&home);
    let mut browser = signed_in(&server, &server.sign_in_url);
    let page = browser.send("GET", "/cockpit/", "");
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'; script-src 'self';") && policy.contains("frame-ancestors 'none'"));
    assert!(browser.get("/cockpit/plotly.js").as_str().unwrap().starts_with("/**\n* plotly.js v"));
    assert_eq!(["/cockpit/pages/home.js", "/cockpit/..%2Fmod.rs"].map(|path| status(&browser, path)), [200, 404]);
    browser.headers.push(("If-None-Match", page.headers["etag"].to_str().unwrap().into()));
    assert_eq!((status(&browser, "/cockpit/"), status(&browser, "/skills")), (304, 200));
}

#[test]
fn both_languages_have_the_same_texts_with_the_same_blanks() {
    let blanks = |json: &str| -> BTreeMap<String, BTreeSet<String>> {
        let texts: BTreeMap<String, String> = serde_json::from_str(json).unwrap();
        let names = |text: &str| text.split('{').skip(1).map(|rest| rest.split('}').next().unwrap().into()).collect();
        texts.into_iter().map(|(key, text)| (key, names(&text))).collect()
    };
    let english = blanks(include_str!("../src/http/cockpit/languages/en.json"));
    assert_eq!(english, blanks(include_str!("../src/http/cockpit/languages/zh.json")));
    for category in skillmill::domain::atom::CATEGORIES.keys() {
        assert!(["category", "scenario"].iter().all(|kind| english.contains_key(&format!("{kind}.{category}"))));
    }
}
