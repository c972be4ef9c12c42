//! Later drafts: staging, replay, and the end of a trial.

use serde_json::json;

use crate::support::home::{Home, git};
use crate::support::superuser::Superuser;
use crate::support::talk::{PURGE, deploy, deploys};

fn staged() -> (Home, String) {
    let home = Home::new();
    home.learn(&deploys(0..2, &[]));
    home.learn(&deploys(2..5, PURGE));
    assert_eq!(
        json!([home.skill()["state"], home.skill()["version"], home.skill()["candidate"]]),
        json!(["staging", 1, 2])
    );
    let name = home.skill_name();
    (home, name)
}

fn pass_two_weeks(home: &Home) {
    let shift = "UPDATE skill_trials SET started_at = started_at - interval '14 days'; \
        UPDATE apalis.jobs SET run_at = run_at - interval '14 days'";
    Superuser::of(home).run("skillmill", shift).unwrap();
    home.run(&["learn"]);
}

#[test]
fn a_burst_gives_one_draft_and_holds_some_conversations_out() {
    let home = Home::new();
    home.learn(&deploys(0..24, &[]));
    assert_eq!(home.count("skill_versions"), 1);
    assert!(home.count("skill_trajectory_links WHERE drafted_in IS NULL") > 1);
    assert_eq!(home.count("skill_trials WHERE verdict = 'promoted' AND replay ->> 'wins' = '1'"), 1);
}

#[test]
fn a_candidate_adds_lines_and_is_promoted_once_replay_shows_a_gain() {
    let (home, name) = staged();
    let diff = home.run(&["skills", "diff", &name]);
    assert!(
        diff.contains("+3. Run `make purge`.") && !diff.contains("\n-1.") && !home.skill_text().contains("purge"),
        "{diff}"
    );
    assert!(git(&home.repositories()[0], &["show", "staging:SKILL.md"]).contains("make purge"));

    home.learn(&deploys(5..13, PURGE));
    assert!(home.skill()["version"] == 2 && home.skill_text().contains("make purge"));
    let history = home.list(&["skills", "history", &name]);
    assert!(history[1]["explanation"].as_str().unwrap().contains("better on 7 and worse on 0"), "{history:?}");
    assert_eq!(history[1]["commit"], git(&home.repositories()[0], &["rev-parse", "main"]).trim());
}

#[test]
fn a_gain_waits_out_the_trial_while_the_skill_is_in_use() {
    let (home, _) = staged();
    home.run(&["recall", "deploy the website to staging"]);
    assert_eq!(home.skill()["use_count"], 0);
    home.run(&["recall", "deploy the website to staging", "--conversation", "live"]);
    home.learn(&deploys(5..13, PURGE));
    assert_eq!(json!([home.skill()["version"], home.skill()["use_count"]]), json!([1, 1]));
    pass_two_weeks(&home);
    assert_eq!(home.skill()["version"], 2);
}

#[test]
fn a_candidate_that_fits_worse_is_rejected() {
    let (home, name) = staged();
    home.learn(&deploys(5..11, &[]));
    assert_eq!(home.list(&["skills", "history", &name])[1]["verdict"], "rejected");
    assert_eq!(home.skill()["version"], 1);
}

#[test]
fn an_undecided_trial_ends_on_day_14_and_nothing_is_drafted_without_new_evidence() {
    let (home, name) = staged();
    pass_two_weeks(&home);
    let history = home.list(&["skills", "history", &name]);
    assert_eq!(json!([history.len(), history[1]["verdict"], home.skill()["state"]]), json!([2, "discarded", "main"]));
}

#[test]
fn a_change_to_main_cancels_the_trial_and_returns_its_evidence() {
    let (home, name) = staged();
    home.learn(&[deploy(5, &["user: Always answer in a table.", "assistant: Understood."])]);
    let history = home.list(&["skills", "history", &name]);
    assert_eq!(
        json!([history[1]["verdict"], history[3]["parent"], history[3]["on_trial"]]),
        json!(["discarded", 3, true])
    );
    assert!(home.run(&["skills", "diff", &name]).contains("make purge"));
}

#[test]
fn a_damaged_repository_is_rebuilt_with_the_same_commits() {
    let (home, name) = staged();
    let (repository, before) = (home.repositories().remove(0), home.json(&["skills", "history", &name]));
    std::fs::remove_dir_all(repository.join("objects")).unwrap();
    assert_eq!(home.json(&["skills", "history", &name]), before);
    assert_eq!(git(&repository, &["fsck", "--strict"]), "");
}
