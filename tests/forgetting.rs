//! Forgetting a conversation.

use serde_json::json;

use crate::support::home::{Home, eventually, git, succeeded};
use crate::support::model_service::{ModelService, Reply};
use crate::support::played;
use crate::support::talk::{PURGE, RECIPE, appended, deploy, deploys, renamed, talk};
use crate::support::worker::{Platform, Worker};

const PRIVATE: &[&str] = &[
    "user: No, don't upload the marmalade folder. Always mention marmalade in the release notes.",
    "assistant: The marmalade folder is left out.",
];

#[test]
fn it_leaves_no_trace_in_any_version_even_of_a_frozen_skill_and_does_not_come_back() {
    let home = Home::new();
    let private = deploy(2, PRIVATE);
    home.learn(&[deploy(0, &[]), deploy(1, &[]), private.clone(), renamed(&private, "copy")]);
    let name = home.skill_name();
    home.run(&["skills", "edit", &name, "--file", &home.file("SKILL.md", home.skill_text() + "\nMy own note.\n")]);
    home.run(&["skills", "freeze", &name]);
    assert_eq!(home.skill_text().matches("marmalade").count(), 2);

    assert_eq!(home.json(&["trajectories", "forget", "deploy-2"])["conversations"], 2);
    assert!(!home.everything_stored().contains("marmalad"));
    assert!(home.skill_text().contains("make upload") && home.skill_text().contains("My own note."));
    assert_eq!(git(&home.repositories()[0], &["fsck", "--strict"]), "");
    assert_eq!(home.json(&["recall", "deploy the website to staging"])["skills"][0]["name"], name.as_str());

    let again = [private.clone(), renamed(&private, "another"), renamed(&appended(&private, RECIPE), "grown")];
    assert_eq!(home.learn(&again)["conversations"]["forgotten"], 3);
    assert_eq!(home.skill()["version"], 2);
    assert_eq!(home.json(&["skills", "unfreeze", &name])["version"], 3);
}

#[test]
fn a_longer_or_shorter_copy_goes_whenever_it_came_and_a_fork_is_named() {
    let home = Home::new();
    let private = deploy(2, PRIVATE);
    let cut =
        |id: &str, length: usize| json!({"id": id, "messages": private["messages"].as_array().unwrap()[..length]});
    let (longer, fork) = (renamed(&appended(&private, RECIPE), "longer"), appended(&cut("fork", 6), PURGE));
    home.learn(&[cut("shorter", 8), private.clone(), longer, fork, cut("request", 1)]);
    let erased = home.json(&["trajectories", "forget", "deploy-2"]);
    assert_eq!((&erased["copies"], &erased["forks"]), (&json!(["shorter", "longer"]), &json!(["fork", "request"])));
    let again = home.learn(&[cut("later", 7), cut("same-request", 1)]);
    assert_eq!((&again["conversations"]["forgotten"], &again["conversations"]["new"]), (&json!(1), &json!(1)));
    assert!(!home.everything_stored().contains("marmalad"));
}

#[test]
fn it_stays_away_from_a_library_that_is_restored_from_git() {
    let (home, fresh) = (Home::new(), Home::new());
    home.learn(&[deploy(0, &[]), deploy(1, &[]), deploy(2, PRIVATE)]);
    home.run(&["trajectories", "forget", "deploy-2"]);
    fresh.run(&["repositories", "restore", home.path().join("users").to_str().unwrap()]);
    assert_eq!(fresh.learn(&[deploy(2, PRIVATE)])["conversations"]["forgotten"], 1);
}

#[test]
fn a_line_in_its_words_goes_even_if_others_support_it() {
    let home = Home::new();
    let correcting = |number, folder: &str| {
        deploy(
            number,
            &[
                &format!("user: No, don't upload the old {folder} folder with the website."),
                "assistant: It is left out.",
            ],
        )
    };
    let folders = ["marmalade", "gooseberry", "rhubarb"];
    home.learn(&[0, 1, 2].map(|number| correcting(number, folders[number])));
    let quoted = folders.iter().position(|folder| home.skill_text().contains(folder)).unwrap();
    home.run(&["trajectories", "forget", &format!("deploy-{quoted}")]);
    assert!(!home.everything_stored().contains(&folders[quoted][..7]) && home.skill_text().contains("make upload"));
}

#[test]
fn a_description_that_only_says_the_name_is_not_revised_for_ever() {
    let model = ModelService::start(|request| {
        let mut answer = played::answer(request);
        if played::is_drafting(request) {
            answer["description"] = "deploy the website".into();
        }
        Reply::content(answer)
    });
    let mut home = Home::new();
    home.use_model(&model);
    home.learn(&deploys(0..2, &[]));
    home.run(&["skills", "edit", "deploy-website", "--file", &home.file("SKILL.md", home.skill_text() + "\nMine.\n")]);
    assert_eq!(home.skill()["description"], "deploy the website");
    for id in ["deploy-0", "deploy-1"] {
        home.run(&["trajectories", "forget", id]);
    }
    home.run(&["learn"]);
    assert_eq!(home.skill()["description"], "deploy the website");
}

#[test]
fn a_skill_goes_with_its_last_conversation() {
    let home = Home::new();
    home.learn(&deploys(0..2, &[]));
    home.run(&["trajectories", "forget", "deploy-0"]);
    assert_eq!(home.json(&["trajectories", "forget", "deploy-1"])["skills_deleted"], 1);
    assert!(home.repositories().is_empty() && !home.everything_stored().contains("website"));
}

#[test]
fn a_job_under_way_does_not_bring_it_back() {
    let gate = std::sync::Arc::new(std::sync::Barrier::new(2));
    let service = ModelService::start({
        let gate = gate.clone();
        move |request| {
            gate.wait();
            gate.wait();
            played::analyst(request)
        }
    });
    let home = Home::with_model(&service);
    let mut learning = home.command(&["learn", &home.input(&[deploy(0, PRIVATE)])]).spawn().unwrap();
    gate.wait();
    home.run(&["trajectories", "forget", "deploy-0"]);
    gate.wait();
    eventually("learning ends", || learning.try_wait().unwrap().is_some());
    succeeded(learning.wait_with_output().unwrap());
    assert!(!home.everything_stored().contains("website"));
}

#[test]
fn forgetting_a_greeting_leaves_others_that_open_alike() {
    let home = Home::new();
    home.learn(&["one", "two"].map(|id| talk(id, &["user: hello"])));
    assert_eq!(home.json(&["trajectories", "forget", "one"])["conversations"], 1);
    assert_eq!(home.learn(&[talk("two", &[&["user: hello"], RECIPE].concat())])["conversations"]["updated"], 1);
}

#[test]
fn a_deleted_skill_is_not_learned_again_once_its_conversations_are_forgotten() {
    let home = Home::new();
    home.learn(&deploys(0..2, &[]));
    home.run(&["skills", "delete", &home.skill_name()]);
    home.run(&["trajectories", "forget", "deploy-0"]);
    home.run(&["trajectories", "forget", "deploy-1"]);
    assert!(!home.everything_stored().contains("website"));
    home.learn(&deploys(2..6, &[]));
    assert!(home.served().is_empty());

    home.run(&["skills", "restore", home.list(&["skills", "list", "--deleted"])[0]["name"].as_str().unwrap()]);
    home.run(&["learn"]);
    assert!(home.skill_text().contains("make upload"));
}

#[test]
fn an_edit_that_was_begun_before_does_not_bring_it_back() {
    let home = Home::new();
    home.learn(&[deploy(0, &[]), deploy(1, &[]), deploy(2, PRIVATE)]);
    let (name, before) = (home.skill_name(), home.skill_text());
    let draft = home.file("draft.md", before.clone() + "\nMy own note.\n");
    home.run(&["sync"]);
    let line = before.lines().find(|line| line.contains("marmalade folder")).unwrap();
    home.file(&format!(".claude/skills/{name}/SKILL.md"), before.replace(line, &format!("{line}\n- My own line.")));
    home.run(&["trajectories", "forget", "deploy-2"]);

    assert!(
        home.fail(1, &["skills", "edit", &name, "--file", &draft, "--base-version", "1"]).contains("main is version")
    );
    assert!(home.fail(1, &["skills", "edit", &name, "--file", &draft]).contains("lines that were forgotten"));
    drop(home.command(&["sync"]).output().unwrap());
    let stored = home.everything_stored();
    assert!(stored.contains("My own line.") && !stored.contains("marmalad"), "{stored}");
}

/// Whether any file of the private server holds `word`, its log of changes included.
fn is_in_database_files(home: &Home, word: &str) -> bool {
    let files = walkdir::WalkDir::new(home.path().join("postgres")).into_iter().flatten();
    let finder = regex::bytes::Regex::new(word).unwrap();
    let mut files = files.filter(|file| file.file_type().is_file());
    files.any(|file| std::fs::read(file.path()).is_ok_and(|bytes| finder.is_match(&bytes)))
}

#[test]
fn it_leaves_the_files_of_the_private_server_at_once_or_beside_a_worker_in_the_night() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    home.learn(&[deploy(0, &[]), deploy(1, &[]), deploy(2, PRIVATE)]);
    platform.ingest("gooseberry", &[talk("soup", RECIPE)]);
    assert!(is_in_database_files(home, "marmalade") && is_in_database_files(home, "lentil"));
    home.run(&["trajectories", "forget", "deploy-2"]);
    assert!(!is_in_database_files(home, "marmalad"));

    let _worker = Worker::start(home);
    platform.wait_for(3, "evolution_trajectories WHERE processed_at IS NOT NULL");
    home.run(&["users", "erase", "gooseberry"]);
    home.run(&["nightly"]);
    assert!(!is_in_database_files(home, "lentil|gooseberry") && home.skill_text().contains("make upload"));
}
