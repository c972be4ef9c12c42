//! Keeping skills apart: close calls, and a skill that has become too broad.

use serde_json::json;

use crate::api_library::backups;
use crate::support::home::Home;
use crate::support::model_service::{ModelService, Reply};
use crate::support::played::{self, is_placing};
use crate::support::superuser::Superuser;
use crate::support::talk::deploys;

fn sizes(home: &Home) -> Vec<i64> {
    home.served().iter().map(|skill| skill["conversations"].as_i64().unwrap()).collect()
}

#[test]
fn the_model_settles_a_close_call_from_a_shortlist() {
    let mut home = Home::new();
    home.learn(&[deploys(0..4, &[]), backups(0..2)].concat());
    // What routing leaves behind when two skills fit an atom equally well.
    let defer = "WITH atom AS (UPDATE atoms SET state = 'deferred' WHERE intent LIKE '%round 3%' RETURNING user_id, id), \
            unlinked AS (DELETE FROM skill_trajectory_links WHERE atom_id IN (SELECT id FROM atom)) \
        INSERT INTO apalis.jobs (id, job_type, metadata, job) \
        SELECT '01J00000000000000000000000', 'place', hstore('user', user_id::text), convert_to(json_build_object( \
            'user', user_id, 'kind', 'place', 'atom', id, 'shortlist', ARRAY(SELECT id FROM user_skills ORDER BY name) || NULL::uuid \
        )::text, 'UTF8') FROM atom";
    Superuser::of(&home).run("skillmill", defer).unwrap();
    let service = ModelService::start(|request| {
        if is_placing(request) { Reply::content(json!({"skill": 1})) } else { played::analyst(request) }
    });
    home.use_model(&service);
    home.run(&["learn"]);
    assert_eq!(home.atoms_of("deploy-3")[0]["skill"], home.atoms_of("backup-0")[0]["skill"]);
    assert_eq!(home.count("model_calls WHERE stage = 'route'"), 1);
}

#[test]
fn a_skill_with_two_kinds_of_task_splits() {
    let home = Home::new();
    home.learn(&[deploys(0..9, &[]), backups(0..6)].concat());
    let [keeper, twin] = [0, 1].map(|index| home.served()[index]["name"].as_str().unwrap().to_owned());
    home.run(&["skills", "merge", &twin, &keeper]);
    home.learn(&deploys(9..10, &[]));
    assert_eq!(sizes(&home), [10, 6]);
    assert!(!home.run(&["skills", "show", &keeper]).contains("unencrypted"));
}
