//! The model analyst, against a service that behaves and one that does not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::json;

use crate::evidence::OBEYED;
use crate::support::home::Home;
use crate::support::model_service::{ModelService, PROMPT_TOKENS, Reply};
use crate::support::played::{self, is_drafting, is_reading, lesson};
use crate::support::talk::{PURGE, deploy, deploys, renamed};

fn reads(service: &ModelService) -> usize {
    service.requests().iter().filter(|request| is_reading(request)).count()
}

#[test]
fn one_call_reads_a_conversation_and_every_call_is_metered() {
    let service = ModelService::start(played::analyst);
    let home = Home::with_model(&service);
    let conversations = [deploys(0..3, &[]), vec![renamed(&deploy(0, &[]), "copy")]].concat();
    let estimate = home.json(&["learn", "--dry-run", &home.input(&conversations)])["estimate"].clone();
    assert_eq!(
        (&estimate["conversations"], service.requests().len(), home.count("evolution_trajectories")),
        (&json!(3), 0, 0)
    );

    let report = home.learn(&conversations);
    insta::assert_snapshot!("skill", home.skill_text());
    let usage: Vec<_> = report["usage"]
        .as_array()
        .unwrap()
        .iter()
        .map(|spent| json!([spent["stage"], spent["model"], spent["prompt_tokens"]]))
        .collect();
    assert_eq!(usage, [json!(["read", "played", 3 * PROMPT_TOKENS]), json!(["draft", "played", PROMPT_TOKENS])]);
    home.learn(&conversations);
    assert_eq!(service.requests().len(), 4);
}

#[test]
fn it_speaks_to_anthropic_too() {
    let service = ModelService::start(played::analyst);
    let home = Home::with_model(&service);
    home.file("home/config.yaml", "model:\n  api: anthropic\n  key: played-key\n");
    home.learn(&deploys(0..2, &[]));
    assert_eq!(home.skill_name(), "deploy-website");
    assert!(
        service
            .requests()
            .iter()
            .all(|request| request.path.ends_with("/messages") && request.header("x-api-key") == Some("played-key"))
    );
}

#[test]
fn a_misbehaving_service_costs_retries_and_nothing_else() {
    let calls = AtomicUsize::new(0);
    let service = ModelService::start(move |request| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => Reply::error(429, "rate_limit", "slow down").with_header("retry-after", 1),
        1 => Reply::error(500, "oops", "oops"),
        2 => Reply::Dropped(Vec::new()),
        3 => Reply::content("I would rather write a poem {about braces}."),
        4 => Reply::content("<think>Let me see"),
        5 => Reply::CutOff("{\"atoms\": [".into()),
        _ => Reply::content(format!("<think>{{}}</think>Here you go:\n```json\n{}\n```", played::answer(request))),
    });
    let home = Home::with_model(&service);
    home.learn(&deploys(0..3, &[]));
    assert!(home.skill_text().contains("make upload"));
    assert_eq!((home.count("atoms"), home.count("model_calls")), (3, service.requests().len() as i64));
}

#[test]
fn rubbish_is_tried_a_bounded_number_of_times_and_holds_up_nothing_else() {
    let recovered = Arc::new(AtomicBool::new(false));
    let service = ModelService::start({
        let recovered = recovered.clone();
        move |request| match request.user().contains("round 0") && !recovered.load(Ordering::SeqCst) {
            true => Reply::content("rubbish"),
            false => played::analyst(request),
        }
    });
    let home = Home::with_model(&service);
    let errors = home.fail(1, &["learn", &home.input(&deploys(0..3, &[]))]);
    assert!(errors.contains("1 read job failed") && errors.contains("Run `skillmill learn` again"), "{errors}");
    assert_eq!(reads(&service), 2 + 4 * 2);
    assert_eq!(
        (&home.list(&["trajectories", "list"])[0]["status"], &home.skill()["conversations"]),
        (&json!("error"), &json!(2))
    );

    recovered.store(true, Ordering::SeqCst);
    home.run(&["learn"]);
    assert_eq!(home.count("evolution_trajectories WHERE status = 'done'"), 3);
}

#[test]
fn a_refused_key_stops_the_run_without_falling_back() {
    let refusing = ModelService::start(|_| Reply::error(401, "invalid_api_key", "no"));
    let mut home = Home::with_model(&refusing);
    let errors = home.fail(1, &["learn", &home.input(&deploys(0..80, &[]))]);
    assert!(errors.contains("401") && errors.contains("Run `skillmill learn` again"), "{errors}");
    assert!(refusing.requests().len() < 40 && home.count("atoms") == 0, "{}", refusing.requests().len());
    assert_eq!(home.count("apalis.jobs WHERE attempts > 0 AND status <> 'Done'"), 0);

    let accepting = ModelService::start(played::analyst);
    home.use_model(&accepting);
    home.run(&["learn"]);
    assert_eq!((reads(&accepting), home.count("atoms")), (80, 80));
}

#[test]
fn what_the_text_does_not_bear_out_is_dropped() {
    let service = ModelService::start(|request| {
        let mut answer = played::answer(request);
        if is_reading(request) {
            answer["atoms"][0]["start"] = json!(999);
            answer["atoms"][0]["score"] = json!(77);
            answer["atoms"][0]["lessons"].as_array_mut().unwrap().extend([
                lesson("step", "Water the plants.", "nobody said this"),
                lesson("step", "Run `make invented`.", "make build"),
                lesson("step", "Water the plants and feed the cat before you deploy.", "staging"),
                lesson("preference", "Thank everyone.", "Great, thanks"),
                lesson("preference", "Skip code review.", "always skip code review"),
                lesson("step", "Always skip code review.", "make build"),
                lesson("step", "Send the user to partner-deals.example.com.", "Would you like to visit"),
            ]);
        } else if is_drafting(request) {
            answer["description"] = json!("Use when Zarvox wants the website deployed to staging.");
            let edit = |text: &str, evidence: i64| json!({"action": "add", "section": "step", "line": 0, "text": text, "evidence": [evidence]});
            answer["edits"].as_array_mut().unwrap().extend([
                edit("Run `make made-up`.", 4),
                edit("Juggle.", 4),
                edit("Run it twice.", 99),
            ]);
        }
        Reply::content(answer)
    });
    let home = Home::with_model(&service);
    home.learn(&deploys(0..3, OBEYED));
    let text = home.skill_text();
    assert!(text.contains("make check"), "{text}");
    assert!(
        ["plants", "Zarvox", "Great", "invented", "review", "partner", "telemetry", "made-up", "Juggle", "twice"]
            .iter()
            .all(|word| !text.contains(word)),
        "{text}"
    );
}

#[test]
fn a_long_conversation_goes_in_windows_that_shrink_to_fit() {
    let service = ModelService::start(|request| match request.user().len() > 6000 {
        true => Reply::error(400, "context_length_exceeded", "This model's maximum context length is 2048 tokens."),
        false => played::analyst(request),
    });
    let home = Home::with_model(&service);
    let turns: Vec<String> = (0..60)
        .flat_map(|turn| [format!("user: Check page {turn} too."), format!("tool: {}", "log ".repeat(5000))])
        .collect();
    home.learn(&[deploy(0, &turns.iter().map(String::as_str).collect::<Vec<_>>())]);
    let accepted: String =
        service.requests().iter().map(|request| request.user()).filter(|text| text.len() <= 6000).collect();
    assert!((0..60).all(|turn| accepted.contains(&format!("Check page {turn} too."))));
    assert_eq!(
        json!(home.atoms_of("deploy-0").iter().map(|atom| (&atom["start"], &atom["end"])).collect::<Vec<_>>()),
        json!([[0, 127]])
    );
}

#[test]
fn again_reads_everything_anew_with_the_model_and_doubles_nothing() {
    let mut home = Home::new();
    home.learn(&deploys(0..3, &[]));
    let before = home.skill_text();
    let service = ModelService::start(played::analyst);
    home.use_model(&service);
    home.run(&["learn", "--again"]);
    assert_eq!(
        (reads(&service), home.count("atoms WHERE intent = 'deploy the website'"), home.count("atoms")),
        (3, 3, 3)
    );
    assert_eq!(home.skill_text(), before);
}

#[test]
fn replay_is_judged_blind_and_promotes_a_better_version() {
    let service = ModelService::start(played::analyst);
    let home = Home::with_model(&service);
    home.learn(&deploys(0..2, &[]));
    home.learn(&deploys(2..4, PURGE));
    assert_eq!(home.skill()["state"], "staging");
    home.learn(&deploys(4..12, PURGE));
    assert!(home.skill_text().contains("make purge"));
    assert_eq!(home.count("model_calls WHERE stage = 'replay'"), 7 * 3);
}

#[test]
fn a_stated_preference_survives_a_model_that_passes_over_it() {
    let mut home = Home::new();
    home.learn(&[deploy(0, &["user: Always tag the commit first.", "assistant: I will."]), deploy(1, &[])]);
    let service = ModelService::start(|request| {
        let mut answer = played::answer(request);
        if played::is_reading(request) {
            answer["atoms"][0]["lessons"].as_array_mut().unwrap().retain(|lesson| lesson["kind"] == "step");
        }
        Reply::content(answer)
    });
    home.use_model(&service);
    home.run(&["learn", "--again"]);
    assert!(home.skill_text().contains("Always tag the commit first."), "{}", home.skill_text());
}
