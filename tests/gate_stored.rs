//! The release gate on stored skills: through the API, as jobs, and on the command line.

use serde_json::{Value, json};

use crate::support::examiner::{examiner, is_writing};
use crate::support::home::{Home, succeeded};
use crate::support::model_service::ModelService;
use crate::support::server::Server;
use crate::support::talk::{deploy, deploys};

#[test]
fn a_learned_skill_is_tested_on_held_out_requests_and_forgets_them() {
    let (service, mut home) = (ModelService::start(examiner), Home::new());
    home.learn(&deploys(0..2, &[]));
    let name = home.skill_name();
    home.run(&["skills", "freeze", &name]);
    home.learn(&[deploy(77, &[])]);
    home.use_model(&service);
    let server = Server::start(&home);
    let (caller, route) = (server.acting_for("me"), |rest: &str| format!("/skills/{name}/{rest}"));
    assert_eq!(caller.post(&route("gate"))["status"], "blocked");
    assert_eq!(caller.status("POST", &route("package"), Value::Null), 409);
    assert_eq!(caller.status("POST", &route("evals/run"), json!({"runner": "true"})), 422);

    assert_eq!(caller.status("POST", &route("evals/generate"), json!({"cases": 3})), 202);
    assert_eq!(caller.status("POST", &route("evals/run"), json!({"repeats": 2})), 202);
    caller.settle();
    let jobs = caller.get(&route("evals/jobs"));
    assert_eq!([&jobs[0]["state"], &jobs[1]["state"]], ["done"; 2], "{jobs}");
    let suite = caller.get(&route("evals"));
    assert_eq!(suite["cases"][0]["conversation_id"], "deploy-77");
    assert_eq!(
        service.requests().iter().filter(|call| is_writing(call) && call.user().contains("round 77")).count(),
        1
    );
    assert_eq!(caller.get(&route("evals/results"))["figures"]["candidate"]["gain"]["value"], 1.0);
    assert_eq!(caller.call("POST", &route("evals/estimate"), json!({"repeats": 2}))["calls"], 0);
    assert_eq!(caller.items("/registry")[0]["status"], "certified");
    assert_eq!(caller.get(&route("scan")), json!([]));

    let registry = home.command(&["registry"]).current_dir(home.path()).output().unwrap();
    assert!(succeeded(registry).contains("1 certified") && home.path().join("registry.json").exists());
    let dist = home.path().join("dist");
    assert_eq!(home.json(&["package", &name, "--out", dist.to_str().unwrap()])[0]["status"], "certified");
    assert_eq!(
        home.count("analytics.eval_scores WHERE arm = 'candidate' AND gain = 1 AND note = 8 AND coverage = 0.75"),
        1
    );
    assert_eq!(home.count("analytics.release_status WHERE status = 'certified' AND released_at IS NOT NULL"), 1);
    assert_eq!(home.count("eval_results WHERE arms::text ~* 'upload|round|rolls'"), 0);

    home.run(&["skills", "unfreeze", &name]);
    let edited = home.file("edited.md", home.skill_text() + "\nBe quick.\n");
    home.run(&["skills", "edit", &name, "--file", &edited]);
    assert!(caller.post(&route("gate"))["reasons"].to_string().contains("stale: the skill"));
    let rerun = home.json(&["evals", "run", &name, "--repeats", "2"]);
    assert_eq!((&rerun[0]["reference_is_candidate"], &rerun[0]["cached"]), (&json!(false), &json!(12)));

    let mut with_own = caller.get(&route("evals"));
    with_own["cases"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": "own", "tier": "easy", "prompt": "Go.", "requirements": ["It goes."]}));
    caller.call("PUT", &route("evals"), with_own);
    home.run(&["trajectories", "forget", "deploy-77"]);
    assert!(!home.everything_stored().contains("round 77"));
    assert_eq!((home.count("eval_cases"), home.count("eval_results")), (3, 0));
    home.run(&["trajectories", "forget", "deploy-0"]);
    home.run(&["trajectories", "forget", "deploy-1"]);
    assert_eq!(home.json(&["sql", "SELECT id FROM eval_cases"]), json!([{"id": "own"}]));
}
