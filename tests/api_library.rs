//! The library over HTTP.

use serde_json::{Value, json};

use crate::support::home::{Home, git};
use crate::support::server::{Caller, Server};
use crate::support::superuser::Superuser;
use crate::support::talk::{PURGE, deploy, deploys, talk};

pub const REQUEST: &str = "Please deploy the website to staging.";

/// Learns the deploying skill, and gives its path.
pub fn born(caller: &Caller) -> String {
    caller.learn(&deploys(0..2, &[]));
    format!("/skills/{}", caller.items("/skills?state=main")[0]["name"].as_str().unwrap())
}

fn text(caller: &Caller, skill: &str) -> String {
    caller.get(skill)["files"]["SKILL.md"].as_str().unwrap().to_owned()
}

pub fn backups(numbers: std::ops::Range<usize>) -> Vec<Value> {
    let backup = |number: usize| {
        let request = format!("user: Back up the customer database, copy {number}.");
        let lines = [
            &request,
            "run: pg_dump shop",
            "tool: ok",
            "user: No, don't keep the dump unencrypted.",
            "run: gpg dump",
            "tool: ok",
            "user: Perfect.",
        ];
        talk(&format!("backup-{number}"), &lines)
    };
    numbers.map(backup).collect()
}

#[test]
fn a_skill_lives_its_whole_life() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let skill = born(&caller);
    let first = text(&caller, &skill);

    let served = caller.recall("early", REQUEST);
    let name = served["skills"][0]["name"].as_str().unwrap();
    assert!(served["text"].as_str().unwrap().contains("make upload"));
    assert_eq!(
        served["badge"],
        json!({"en": format!("Used your skill: {name}"), "zh": format!("使用了你的专属技能：{name}")})
    );
    assert_eq!(caller.get("/trajectories/deploy-0")["atoms"][0]["skill"], name);
    assert_eq!(caller.items(&format!("{skill}/trajectories")).len(), 2);

    caller.learn(&deploys(2..4, PURGE));
    assert_eq!(caller.get(&skill)["state"], "staging");
    assert!(
        caller.get(&format!("{skill}/diff"))["diff"].as_str().unwrap().contains("+- Don't leave the old pages cached")
    );
    assert_eq!(caller.post(&format!("{skill}/promote"))["version"], 2);
    assert_eq!(
        [
            &caller.recall("early", REQUEST)["skills"][0]["version"],
            &caller.recall("late", REQUEST)["skills"][0]["version"]
        ],
        [1, 2]
    );
    let sources = caller.get(&format!("{skill}/sources"));
    let pitfall = sources["rules"].as_array().unwrap().iter().find(|rule| rule["kind"] == "pitfall").unwrap();
    assert_eq!(
        json!([pitfall["evidence"][0]["conversation_id"], pitfall["evidence"][0]["message"]]),
        json!(["deploy-2", 6])
    );

    let edited = text(&caller, &skill) + "- Never on a Friday.\n";
    assert_eq!(caller.status("PUT", &skill, json!({"text": edited, "base_version": 1})), 409);
    let invalid =
        caller.send("PUT", &skill, json!({"text": format!("---\nname: {name}\n---\n"), "base_version": 2}).to_string());
    assert!(invalid.status == 422 && invalid.body["detail"].as_str().unwrap().contains("description"), "{invalid:?}");
    assert_eq!(caller.call("PUT", &skill, json!({"text": edited, "base_version": 2}))["version"], 3);

    let commit = caller.items(&format!("{skill}/history"))[2]["commit"].as_str().unwrap()[..8].to_owned();
    assert_eq!(caller.post(&format!("{skill}/rollback/{commit}"))["version"], 4);
    assert_eq!(
        (text(&caller, &skill), &caller.recall("late", REQUEST)["skills"][0]["version"]),
        (first.clone(), &json!(4))
    );
    assert_eq!(git(&home.repositories()[0], &["show", "main:SKILL.md"]), first);

    assert_eq!(caller.post(&format!("{skill}/freeze"))["state"], "frozen");
    caller.learn(&[deploy(4, &["user: Always answer in a table.", "assistant: Understood."])]);
    assert_eq!(
        (text(&caller, &skill), caller.status("POST", &format!("{skill}/rollback/v2"), Value::Null)),
        (first, 409)
    );
    caller.post(&format!("{skill}/unfreeze"));
    caller.settle();
    assert!(text(&caller, &skill).contains("in a table"));

    assert_eq!(caller.call("DELETE", &skill, Value::Null)["deleted"], true);
    caller.learn(&deploys(5..9, &[]));
    assert_eq!(
        (
            caller.status("GET", &skill, Value::Null),
            caller.items("/skills").len(),
            caller.items("/skills?deleted=true").len()
        ),
        (404, 0, 1)
    );
    assert_eq!(caller.recall("last", REQUEST)["badge"], Value::Null);
    caller.post(&format!("{skill}/restore"));
    assert_eq!(caller.recall("last", REQUEST)["skills"][0]["name"], name);

    let events: Vec<Value> =
        caller.items("/events").iter().rev().take(10).map(|event| event["event_type"].clone()).collect();
    assert_eq!(
        events,
        [
            "created",
            "staged",
            "promoted",
            "edited",
            "rolled_back",
            "frozen",
            "unfrozen",
            "updated",
            "deleted",
            "restored"
        ]
    );
    assert_eq!(git(&home.repositories()[0], &["fsck", "--strict"]), "");
}

#[test]
fn freezing_ends_a_trial_and_unfreezing_starts_it_again() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let skill = born(&caller);
    caller.learn(&deploys(2..4, PURGE));
    caller.post(&format!("{skill}/freeze"));
    assert!((0..8).all(|chat| caller.recall(&format!("chat-{chat}"), REQUEST)["skills"][0]["version"] == 1));
    assert_eq!(caller.status("POST", &format!("{skill}/promote"), Value::Null), 409);
    caller.post(&format!("{skill}/unfreeze"));
    caller.settle();
    assert_eq!(caller.items("/skills")[0]["candidate"], 3);
    caller.post(&format!("{skill}/reject"));
    assert_eq!(
        caller.items("/events?event_type=rejected").len() + caller.items("/events?event_type=discarded").len(),
        2
    );
}

#[test]
fn lists_page_search_filter_and_sort() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    caller.learn(&[deploys(0..3, &[]), backups(0..2)].concat());
    let sizes = |query: &str| {
        caller
            .items(&format!("/skills?{query}"))
            .iter()
            .map(|skill| skill["conversations"].as_i64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!([sizes(""), sizes("reverse=true"), sizes("sort=name")], [[3, 2], [2, 3], [2, 3]]);
    assert_eq!(
        [sizes("q=PG_DUMP"), sizes("tag=website"), sizes("q=%25"), sizes("state=frozen")],
        [vec![2], vec![3], vec![], vec![]]
    );

    for (list, count) in [("/skills?", 2), ("/trajectories?", 5), ("/events?", 2), ("/atoms/search?q=website&", 3)] {
        let (mut page, mut paged) = (caller.get(&format!("{list}limit=1")), Vec::new());
        while let Some(cursor) = page["next_cursor"].as_str().map(str::to_owned) {
            paged.push(page["items"][0].take());
            page = caller.get(&format!("{list}limit=1&cursor={cursor}"));
        }
        paged.push(page["items"][0].take());
        assert_eq!((paged.len(), paged), (count, caller.items(list)), "{list}");
        assert_eq!(caller.status("GET", &format!("{list}cursor=nonsense"), Value::Null), 400);
    }
}

#[test]
fn the_command_line_merges_edits_rolls_back_and_deletes_for_30_days() {
    let mut home = Home::new();
    home.learn(&[deploys(0..3, &[]), backups(0..2)].concat());
    let [keeper, twin] = [0, 1].map(|index| home.served()[index]["name"].as_str().unwrap().to_owned());
    home.variables.push(("VISUAL", "sed -i '$a - Keep three copies.'".into()));
    assert_eq!(home.json(&["skills", "edit", &twin])["version"], 2);

    home.run(&["skills", "merge", &twin, &keeper]);
    let merged = home.skill_text();
    assert!(
        merged.contains("unencrypted") && merged.contains("Keep three copies.") && home.skill()["conversations"] == 5,
        "{merged}"
    );
    assert!(home.fail(1, &["skills", "show", &twin]).contains(&format!("merged into {keeper}")));
    assert!(home.fail(1, &["skills", "edit", &keeper, "--base-version", "1"]).contains("Your text is in"));
    home.run(&["skills", "rollback", &keeper, "v1"]);
    assert!(!home.skill_text().contains("unencrypted"));

    home.run(&["skills", "delete", &keeper]);
    Superuser::of(&home)
        .run("skillmill", "UPDATE user_skills SET deleted_at = deleted_at - interval '30 days'")
        .unwrap();
    assert!(home.fail(1, &["skills", "restore", &keeper]).contains("30 days"));
    assert_eq!(home.list(&["skills", "events", &keeper])[2]["event_type"], "merged");
}
