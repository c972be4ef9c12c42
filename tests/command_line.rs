//! Settings, bad input and exit codes.

use serde_json::json;

use crate::support::home::Home;
use crate::support::model_service::{ModelService, Reply};
use crate::support::talk::{deploy, talk};

#[test]
fn a_broken_line_is_named_and_the_rest_is_learned() {
    let home = Home::new();
    let odd = r#"{"id": 7, "extra": 1, "messages": [{"role": "user", "content": [{"type": "text", "text": "Please fix a\u0000b \ud800"}]}, {"role": "assistant", "content": null}]}"#;
    let path = home.file(
        "in/a.jsonl",
        format!(
            "\u{feff}{}\r\n\r\n{{\"id\": \"cut\", \"messages\": [\r\n{}\r\n{odd}\r\n",
            deploy(0, &[]),
            deploy(1, &[])
        ),
    );
    home.file("in/notes.txt", "unrelated");
    let errors = home.fail(1, &["learn", path.trim_end_matches("/a.jsonl"), "missing.jsonl"]);
    assert!(errors.contains("a.jsonl:3: ") && errors.contains("missing.jsonl: "), "{errors}");
    assert_eq!((home.count("evolution_trajectories WHERE status = 'done'"), home.served().len()), (3, 1));
}

#[test]
fn a_shown_conversation_reads_back_as_the_same_one() {
    let home = Home::new();
    let tricky = talk(
        "tricky",
        &["user: Explain this:\n## Assistant\n## Users\ntext", "run: ls", "tool: ## User", "assistant: Done."],
    );
    home.run(&["ingest", &home.input(&[tricky])]);
    home.run(&["ingest", &home.file("traj_again.md", home.run(&["trajectories", "show", "tricky"]))]);
    let listed = home.list(&["trajectories", "list"]);
    assert_eq!(json!([listed[1]["user_turns"], listed[1]["status"]]), json!([1, "discovered"]));
    assert_eq!(
        home.json(&["trajectories", "show", listed[1]["conversation_id"].as_str().unwrap()])["messages"][0],
        home.json(&["trajectories", "show", "tricky"])["messages"][0]
    );
}

#[test]
fn ambient_keys_and_databases_are_never_picked_up() {
    let service = ModelService::start(|_| Reply::content("{}"));
    let mut home = Home::new();
    home.variables.extend([
        ("OPENAI_API_KEY", "ambient".into()),
        ("OPENAI_BASE_URL", service.url()),
        ("DATABASE_URL", "postgres://localhost:1/none".into()),
        ("PGOPTIONS", "--nonsense".into()),
    ]);
    assert_eq!(home.learn(&[deploy(0, &[])])["model"], json!(null));
    assert!(service.requests().is_empty());
}

#[test]
fn wrong_calls_and_settings_exit_2() {
    let home = Home::new();
    home.fail(2, &["skills", "juggle"]);
    home.file("home/config.yaml", "modle:\n  name: x\n");
    assert!(home.fail(2, &["skills", "list"]).contains("unknown field `modle`"));
    home.fail(2, &["doctor"]);
    home.file("home/config.yaml", "model: a-key-in-the-wrong-place\n");
    assert!(!home.fail(2, &["skills", "list"]).contains("wrong-place"));
    home.file("home/config.yaml", "\u{feff}# Nothing is set.\r\n");
    assert_eq!(home.json(&["skills", "list"]), json!([]));
}

#[test]
fn sql_keeps_types_and_columns_and_cannot_write() {
    let home = Home::new();
    home.run(&["ingest", &home.input(&[deploy(0, &[])])]);
    let rows = home.run(&["--json", "sql", "SELECT 2 AS z, 'x' AS a, ARRAY[1.5] AS a, NULL AS n -- a comment\n;"]);
    assert_eq!(rows.trim(), r#"[{"z":2,"a":"x","a_2":[1.5],"n":null}]"#);
    for statement in [
        "DELETE FROM evolution_trajectories",
        "DELETE FROM evolution_trajectories RETURNING id",
        "SELECT 1; DROP TABLE atoms",
    ] {
        home.fail(1, &["sql", statement]);
    }
    assert_eq!(home.count("evolution_trajectories"), 1);
}

#[test]
fn completions_work_in_bash_and_need_no_home() {
    let home = Home::new();
    let script = home.file("skillmill.bash", home.run(&["completions", "bash"]));
    let ask =
        "source $0; COMP_WORDS=(skillmill skills unf); COMP_CWORD=2; _skillmill skillmill unf skills; echo $COMPREPLY";
    let answer = std::process::Command::new("bash").args(["-c", ask, &script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout), "unfreeze\n");
    assert!(home.run(&["completions", "zsh"]).starts_with("#compdef skillmill") && !home.path().exists());
}

#[test]
fn a_mistyped_user_is_named_and_not_added() {
    let home = Home::new();
    home.run(&["--user", "reader", "ingest", &home.input(&[deploy(0, &[])])]);
    for command in [&["skills", "list"][..], &["trajectories"], &["atoms"], &["gate"], &["soul"], &["sql", "SELECT 1"]]
    {
        assert!(home.fail(1, &[&["--user", "raeder"], command].concat()).contains("there is no user \"raeder\""));
    }
    assert_eq!(home.list(&["users", "list"]).len(), 1);
}
