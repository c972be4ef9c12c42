//! Learning with an embedding service that changes, fails on one text, or is away.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use skillmill::domain::text::language::LANGUAGE;

use crate::support::home::{Home, eventually};
use crate::support::model_service::{ModelService, Reply};
use crate::support::played::embeddings;
use crate::support::talk::{RECIPE, appended, deploy, deploys};
use crate::support::worker::Worker;

const REQUEST: &str = "deploy the website to staging";

fn home_with(service: &ModelService) -> Home {
    let mut home = Home::new();
    home.use_embedder(service);
    home
}

#[test]
fn no_text_of_the_users_is_embedded_twice() {
    // Slow enough for jobs to meet the same text meanwhile.
    let service = ModelService::start(|request| embeddings(request, 64).after(Duration::from_millis(50)));
    let home = home_with(&service);
    home.learn(&deploys(0..3, &[]));
    let worker = Worker::start(&home);
    // The last three are read side by side, and are too few for the user's openings to be studied again.
    for (numbers, more) in [(3..19, &[][..]), (19..22, RECIPE)] {
        home.run(&["ingest", &home.input(&deploys(numbers, more))]);
        eventually("all are done", || home.count("evolution_trajectories WHERE status <> 'done'") == 0);
    }
    drop(worker);
    let requests = service.requests();
    let sent: Vec<&str> = requests.iter().flat_map(|request| request.inputs()).collect();
    // Each command gets to know the service by these.
    let probes = &LANGUAGE.examples.opening[..10];
    let repeated = sent.iter().duplicates().filter(|text| !probes.iter().any(|probe| probe == **text)).collect_vec();
    assert!(repeated.is_empty() && sent.iter().any(|text| text.contains("round 4")), "{repeated:?}");
    assert!(
        requests.len() * 4 < sent.len() && home.count("model_calls WHERE stage = 'embed'") >= requests.len() as i64
    );
}

#[test]
fn a_change_of_dimension_or_model_re_embeds() {
    let (large, small) = (
        ModelService::start(|request| embeddings(request, 1536)),
        ModelService::start(|request| embeddings(request, 768)),
    );
    let mut home = home_with(&large);
    home.learn(&deploys(0..2, &[]));
    home.use_embedder(&small);
    home.learn(&deploys(2..3, &[]));
    assert_eq!(
        (home.count("atoms WHERE vector_dims(embedding) = 768"), &home.skill()["conversations"]),
        (3, &json!(3))
    );

    home.variables.clear();
    assert_eq!(home.json(&["recall", REQUEST])["skills"][0]["name"], home.skill()["name"]);
    assert_eq!(home.count("atoms WHERE vector_dims(embedding) = 384"), 3);
}

#[test]
fn one_atom_that_fails_is_retried_three_times_and_does_not_hold_up_its_conversation() {
    let service = ModelService::start(|request| match request.inputs().iter().any(|text| text.contains("Simmer")) {
        true => Reply::error(400, "invalid_input", "no"),
        false => embeddings(request, 64),
    });
    let mut home = home_with(&service);
    home.fail(1, &["learn", &home.input(&[appended(&deploy(0, &[]), RECIPE), deploy(1, &[])])]);
    let atoms = home.atoms_of("deploy-0");
    assert!(atoms[0]["skill"] == home.skill()["name"] && atoms[1]["error"].is_string(), "{atoms:?}");
    assert_eq!(home.count("evolution_trajectories WHERE status = 'done'"), 2);
    assert_eq!(home.count("apalis.jobs WHERE status <> 'Done' AND attempts = 4"), 1);

    let recovered = ModelService::start(|request| embeddings(request, 64));
    home.use_embedder(&recovered);
    home.run(&["learn"]);
    assert!(home.atoms_of("deploy-0")[1]["skill"].is_string());
}

#[test]
fn recall_answers_from_keywords_while_the_service_is_away() {
    let service = ModelService::start(|request| embeddings(request, 64));
    let mut home = home_with(&service);
    home.learn(&deploys(0..3, &[]));
    let away = ModelService::start(|_| Reply::error(503, "down", "down"));
    home.use_embedder(&away);
    let answer = home.json(&["recall", REQUEST]);
    assert!(answer["keywords_only"] == true && answer["skills"][0]["name"] == home.skill()["name"], "{answer}");
    assert_eq!(home.json(&["recall", "bake a cake"])["skills"], json!([]));
}
