//! What is learned, with no model, from the coding logs of two developers.

use itertools::Itertools;
use serde_json::Value;

use crate::support::claude_log::write_logs;
use crate::support::home::Home;

/// Every served skill, under its project.
fn learn(home: &Home, script: &str) -> String {
    let logs = write_logs(home, script);
    home.run(&["learn"].into_iter().chain(logs.iter().map(String::as_str)).collect_vec());
    let show = |skill: &Value| {
        format!("project: {}\n{}", skill["project"], home.run(&["skills", "show", skill["name"].as_str().unwrap()]))
    };
    home.served().iter().map(show).join("\n")
}

#[test]
fn a_month_of_coding_gives_one_skill_for_each_chore() {
    let home = Home::new();
    let skills = learn(&home, include_str!("developers/web.txt"));
    for noise in
        ["`ls", "`cat", "`grep", "Read `", "Grep", "/Users", "Priya", "hunter2", "sb-fix", "1.8.0", "update --latest"]
    {
        assert!(!skills.contains(noise), "{noise} is in {skills}");
    }
    insta::assert_snapshot!("web", skills);

    // Each new request, with the log whose first task is of its kind.
    let requests = [
        ("add a phone column to the suppliers table", "s00"),
        ("roll my branch out to staging", "s04"),
        ("release 2.0.0", "s11"),
        ("the CI build is failing", "s03"),
        ("upgrade our dependencies", "s06"),
        ("have a look at pull request 512 and review it", "s09"),
        ("the cart texts are not translated", "s05"),
    ];
    let answers =
        home.run(&["recall", "--each", &home.file("requests.txt", requests.map(|(text, _)| text).join("\n"))]);
    let best = answers.lines().map(|line| line.parse::<Value>().unwrap()["skills"][0]["name"].clone()).collect_vec();
    assert_eq!(best, requests.map(|(_, log)| home.atoms_of(log)[0]["skill"].clone()));
}

#[test]
fn so_does_another_stack() {
    let home = Home::new();
    insta::assert_snapshot!("platform", learn(&home, include_str!("developers/platform.txt")));

    // A description loses the request of a forgotten conversation, and keeps the rest.
    home.run(&["trajectories", "forget", "s01"]);
    let skill = home.run(&["skills", "show", "apply-terraform-changes"]);
    let description = skill.lines().find(|line| line.starts_with("description:")).unwrap();
    assert!(!skill.contains("lifecycle") && description.contains("terraform plan") && description.contains("Redis"));
}
