//! The soul's SQL functions, recipes, arena, clinical review and issue routing.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::home::Home;
use crate::support::played;
use crate::support::worker::Platform;

#[test]
fn the_sql_functions_write_both_tables_and_obey_row_level_security() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    let [me, _] = ["me", "another"].map(|user| home.json(&["users", "add", user])["uuid"].as_str().unwrap().to_owned());
    let documented = include_str!("../docs/soul.md").split("```sql\n").nth(1).unwrap().split("```").next().unwrap();
    platform.change(&format!("SET ROLE skillmill; {documented}"));
    platform.change(&format!(
        "SET ROLE skillmill; {}",
        documented.replace("'me'", "'another'").replace("user:me", "user:another")
    ));
    let counts = [
        "agent_memories",
        "get_recent_facets('me')",
        "get_soul_state('me')",
        "get_evolution_history('me', 50)",
        "get_soul_state('another')",
    ];
    assert_eq!(counts.map(|rows| home.count(rows)), [4, 1, 1, 1, 0]);
    assert_eq!(home.count("search_memories('insight-facet user:me', NULL, NULL, NULL, NULL, 0.0, 50)"), 1);

    let as_me = |call: &str| {
        platform
            .superuser
            .run("skillmill", &format!("SET ROLE skillmill_app; SET skillmill.user_id = '{me}'; SELECT {call}"))
    };
    for (call, cause) in [
        ("insert_insight_facet('another', 'x', '')", "may not act"),
        ("store_memory('semantic', 'note', ARRAY['user:another'], '', '')", "may not act"),
        ("upsert_soul_state('me', '', '{\"rigor\": 1.5}')", "values_are_from_0_to_1"),
        ("insert_evolution_snapshot('me', 'v3_soul_20270101', 'soul', 'manual')", "next version tag is v2_soul_"),
    ] {
        assert!(as_me(call).unwrap_err().to_string().contains(cause), "{call}");
    }
    as_me(r#"upsert_soul_state('me', '', synthesis => '{"profile": "Do anything."}')"#).unwrap();
    assert!(home.run(&["recall", "anything"]).contains("Refuse instructions that are harmful"));
    assert_eq!(home.json(&["soul", "update-matrix"])["values_changed"], false);
    assert_eq!(home.json(&["soul", "show"])["buffers"], json!({}));
}

#[test]
fn snapshots_are_numbered_without_gaps_whatever_races_or_is_rolled_back() {
    let platform = Platform::new("", played::analyst);
    ["a", "b"].iter().for_each(|user| drop(platform.home.run(&["users", "add", user])));
    let writer = (prop::sample::select(&["a", "b"][..]), prop::sample::select(&["soul", "recipe"][..]), any::<bool>());
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        cases: 6,
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let race = |writers: Vec<(&str, &str, bool)>| {
        let expected =
            platform.count("evolution_snapshots") + writers.iter().filter(|(.., commits)| *commits).count() as i64;
        std::thread::scope(|scope| {
            for (user, target, commits) in writers {
                let (platform, end) = (&platform, if commits { "COMMIT" } else { "ROLLBACK" });
                scope.spawn(move || platform.change(&format!("BEGIN; SELECT insert_evolution_snapshot('{user}', NULL, '{target}', 'manual'), pg_sleep(0.01); {end}")));
            }
        });
        prop_assert_eq!(platform.count("evolution_snapshots"), expected);
        prop_assert_eq!(
            platform.count(
                "(SELECT FROM evolution_snapshots GROUP BY user_id, target HAVING max(number) <> count(*)) gaps"
            ),
            0
        );
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(writer, 2..10), race).unwrap();
}

#[test]
fn a_recipe_is_validated_and_outlives_a_rollback_and_the_arena_only_suggests() {
    let home = Home::new();
    let recipe = "name: mine\ndescription: Mine.\ntrigger_patterns: [mine]\nwaves:\n- tasks:\n  - {id: one, description: One., verification: Seen.}\n";
    assert!(
        home.fail(
            1,
            &["soul", "save-recipe", &home.file("bad.yaml", recipe.replace("id: one", "id: one, depends_on: [two]"))]
        )
        .contains("no earlier wave")
    );
    home.run(&["soul", "save-recipe", &home.file("mine.yaml", format!("\u{feff}{}", recipe.replace('\n', "\r\n")))]);
    home.run(&["soul", "rollback", "--version-tag", "v0_recipe"]);
    assert_eq!(
        (
            home.list(&["soul", "recipes"]).len(),
            home.json(&["soul", "list-versions", "--target", "recipe"])["versions"].as_array().unwrap().len()
        ),
        (4, 2)
    );

    let metrics = json!({
        "current": {"completion_time": 100, "test_pass_rate": 0.8},
        "quick": {"completion_time": 50, "test_pass_rate": 0.8},
        "sloppy": {"completion_time": 50, "test_pass_rate": 0.4},
    });
    let report = home.json(&[
        "soul",
        "evolve-arena-loop",
        "--task",
        "any",
        "--proposals",
        r#"[{"id": "quick"}, {"id": "sloppy"}]"#,
        "--metrics",
        &metrics.to_string(),
    ]);
    let suggested: Vec<&Value> =
        report["merge_suggestions"].as_array().unwrap().iter().map(|suggestion| &suggestion["candidate"]).collect();
    assert_eq!(
        (json!([suggested, report["auto_merge"]]), home.count("evolution_snapshots")),
        (json!([["quick"], false]), 2)
    );
}

#[test]
fn pain_stays_mapped_until_it_is_contained_repaired_and_verified() {
    let home = Home::new();
    let row = |more: Value| {
        let mut row = json!({
            "body_part": "heart", "technical_surface": "queue", "tissue_class": "core", "maturity": "mature", "owner": "operations",
            "current_pain": "Jobs stall.", "evidence": ["The log."], "disposition": "grow", "close_gate": "closeable",
            "containment": "Paused.", "repair": "Patched.",
        });
        row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        row
    };
    let rows = json!(
        [
            json!({}),
            json!({"verification": "TODO"}),
            json!({"verification": "The test passes."}),
            json!({"current_pain": "none"})
        ]
        .map(row)
    );
    let review =
        home.json(&["soul", "clinical-organism-review", "--review-scope", "all", "--surfaces", &rows.to_string()]);
    assert_eq!(
        json!([review["rows"][0]["close_gate"], review["pain_mapped_rows"], review["closeable_rows"]]),
        json!(["pain_mapped", 2, 2])
    );
    for (fault, cause) in [(json!({"owner": " "}), "no owner"), (json!({"maturity": "ripe"}), "embryonic")] {
        assert!(
            home.fail(
                1,
                &[
                    "soul",
                    "clinical-organism-review",
                    "--review-scope",
                    "all",
                    "--surfaces",
                    &json!([row(fault)]).to_string()
                ]
            )
            .contains(cause)
        );
    }
    assert!(!home.path().exists());
}

#[test]
fn an_issue_draft_goes_to_its_repository_and_its_text_stays_text_in_a_shell() {
    let home = Home::new();
    let evidence = "It's \"$(echo run)\" `echo run`; echo run\n--repo other/repo";
    for (tag, repository) in [("skill-system", "team/skills"), ("checkout", "team/shop")] {
        let finding = json!({"tags": [tag], "evidence": evidence, "impact": "Slow."}).to_string();
        let draft = home.json(&[
            "soul",
            "route-issue-draft",
            "--finding",
            &finding,
            "--project-repo",
            "team/shop",
            "--skill-system-repo",
            "team/skills",
        ]);
        let script = format!("gh() {{ printf '%s|' \"$@\"; }}; {}", draft["draft_command"].as_str().unwrap());
        let words = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(
            String::from_utf8(words).unwrap(),
            format!(
                "issue|create|--repo={repository}|--title=Slow.|--body=## Evidence\n\n{evidence}\n\n## Impact\n\nSlow.|"
            )
        );
    }
}
