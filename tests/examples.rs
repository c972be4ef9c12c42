//! A newcomer's first run: the example conversations, with no settings.

use serde_json::Value;

use crate::support::home::{Home, git};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/conversations");

#[test]
fn the_examples_become_skills_that_can_be_read_found_and_cloned() {
    let home = Home::new();
    let printed = home.run(&["learn", EXAMPLES]);
    let names: Vec<String> = home.served().iter().map(|skill| skill["name"].as_str().unwrap().to_owned()).collect();
    assert_eq!(names.len(), 8, "{printed}");
    assert!(names.iter().all(|name| printed.contains(name)) && printed.contains("Next:"));
    insta::assert_snapshot!(
        "skills",
        names.iter().map(|name| home.run(&["skills", "show", name])).collect::<Vec<_>>().join("\n")
    );

    let skill_of = |conversation: &str| home.atoms_of(conversation)[0]["skill"].clone();
    assert_eq!(skill_of("everyday-03"), Value::Null, "a greeting and a farewell are no task");
    assert_eq!(home.atoms_of("coding-14").len(), 1, "nor is a last word of approval");
    let requests = "ship a new tidepool version\n帮我把这周的工作写成周报\nthis pytest case fails at random\nwho won the world cup in 1998\n\n";
    let answers = home.run(&["recall", "--each", &home.file("requests.txt", requests)]);
    let best: Vec<Value> =
        answers.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["skills"][0]["name"].clone()).collect();
    assert_eq!(best, [skill_of("coding-01"), skill_of("reports-01"), skill_of("coding-03"), Value::Null, Value::Null]);

    let found = home.list(&["atoms", "search", "公众号", "--limit", "5"]);
    assert!(found.len() == 5 && found.iter().all(|atom| atom["skill"] == skill_of("writing-01")), "{found:?}");
    assert_eq!(home.list(&["atoms", "search", "test_token_expiry"])[0]["conversation_id"], "coding-09");

    let release = skill_of("coding-01");
    let release = release.as_str().unwrap();
    let sources = home.json(&["skills", "sources", release]);
    assert!(sources["rules"].as_array().unwrap().iter().all(|rule| rule["evidence"][0]["quote"].is_string()));
    let repository = home.repositories().into_iter().find(|path| path.ends_with(format!("{release}.git"))).unwrap();
    assert_eq!(git(&repository, &["show", "main:SKILL.md"]), home.run(&["skills", "show", release]));
    assert!(git(&repository, &["ls-tree", "-r", "v1"]).contains("100755 blob"));
    assert_eq!(
        home.repositories()
            .iter()
            .map(|repository| git(repository, &["fsck", "--strict"]))
            .filter(String::is_empty)
            .count(),
        8
    );

    let jobs = home.count("apalis.jobs");
    assert_eq!(home.json(&["learn", EXAMPLES])["conversations"]["unchanged"], 45);
    assert_eq!(home.count("apalis.jobs"), jobs);

    home.run(&["trajectories", "forget", "coding-01"]);
    assert!(home.run(&["skills", "show", release]).contains("description: Cut tidepool release"), "others bear it out");
}
