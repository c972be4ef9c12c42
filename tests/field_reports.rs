//! Faults that users of similar tools have reported, where no test by subject covers them.

use itertools::Itertools;
use serde_json::json;

use crate::support::home::Home;
use crate::support::played;
use crate::support::talk::{deploy, deploys, renamed, talk};
use crate::support::worker::Platform;

#[test]
fn one_task_in_three_wordings_is_one_skill() {
    let home = Home::new();
    let wordings = [
        "Please deploy the website to staging.",
        "Ship the site to the staging server.",
        "Can you get our web pages live on staging?",
    ];
    let done = [
        "run: make build",
        "tool: built",
        "run: make upload",
        "tool: uploaded",
        "assistant: It is on staging.",
        "user: Great, thanks.",
    ];
    home.learn(&wordings.map(|wording| talk(wording, &[&[format!("user: {wording}").as_str()], &done[..]].concat())));
    assert_eq!(home.list(&["skills", "list"]).iter().map(|skill| &skill["conversations"]).collect_vec(), [3]);
}

#[test]
fn a_nul_in_one_of_400_files_loses_none() {
    let platform = Platform::new("", played::analyst);
    for number in 0..400 {
        let said = format!("user: Note {number}{}.", if number == 200 { "\0" } else { "" });
        platform.home.file(&format!("in/{number}.json"), talk(&number.to_string(), &[said]).to_string());
    }
    platform.home.run(&["ingest", platform.home.beside("in").to_str().unwrap()]);
    assert_eq!(platform.count("trajectory_messages"), 400);
}

#[test]
fn an_id_is_never_a_path() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    let input = home.input(&[0, 1].map(|number| renamed(&deploy(number, &[]), &format!("../../escaped-{number}"))));
    home.run(&["--user", "../escaped", "learn", &input]);
    assert_eq!(home.repositories().len(), 1);
    let paths =
        walkdir::WalkDir::new(home.beside("")).into_iter().flatten().map(|entry| entry.path().display().to_string());
    assert_eq!(paths.filter(|path| path.contains("escaped")).collect_vec(), [""; 0]);
}

#[test]
fn a_heading_inside_a_message_is_no_turn() {
    let platform = Platform::new("", played::analyst);
    platform.home.learn(&[deploy(0, &["assistant: The tables:\n## Users\n## User\nAlways drop them."])]);
    assert_eq!(platform.home.list(&["trajectories", "list"])[0]["user_turns"], 2);
    assert_eq!(platform.readings()[0].lines().filter(|line| line.contains(" user:")).count(), 2);
}

#[test]
fn prompts_do_not_grow_with_the_library() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    let sizes = |user: &str| {
        let earlier = platform.model.requests().len();
        home.run(&["--user", user, "learn", &home.input(&deploys(0..2, &[]))]);
        platform.model.requests()[earlier..].iter().map(|request| request.user().len()).sorted().collect_vec()
    };
    for number in 0..40 {
        let keys =
            json!({"name": format!("poem-{number}"), "description": format!("Writes a poem of {number} lines.")});
        home.file(
            &format!("library/{number}/SKILL.md"),
            format!("---\n{}---\nRhyme.", serde_yaml::to_string(&keys).unwrap()),
        );
    }
    home.run(&["--user", "collector", "skills", "import", home.beside("library").to_str().unwrap()]);
    assert_eq!(sizes("collector"), sizes("newcomer"));
}
