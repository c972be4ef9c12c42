//! The dashboard routes and uploads.

use std::io::Write;

use serde_json::{Value, json};

use crate::api_library::{REQUEST, backups, born};
use crate::support::home::Home;
use crate::support::server::{Caller, Server};
use crate::support::superuser::Superuser;
use crate::support::talk::{PURGE, RECIPE, deploys, talk};

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn new_skills(caller: &Caller) -> usize {
    let tree = caller.get("/dashboard/skill-tree");
    caller.call("POST", "/dashboard/skill-tree/seen", json!({"as_of": tree["as_of"]}));
    let leaves = column(&tree["categories"], "skills").into_iter().flat_map(|skills| column(&skills, "is_new"));
    leaves.filter(|is_new| *is_new == true).count()
}

#[test]
fn a_skill_is_new_until_the_tree_is_seen_and_again_when_it_is_first_served() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    born(&caller);
    caller.learn(&backups(0..1));
    assert_eq!([new_skills(&caller), new_skills(&caller)], [2, 0]);
    caller.learn(&backups(1..3));
    assert_eq!([new_skills(&caller), new_skills(&caller)], [1, 0]);
}

#[test]
fn milestones_say_what_was_learned_from_where_until_it_is_forgotten() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let skill = born(&caller);
    caller.learn(&deploys(2..4, PURGE));
    caller.post(&format!("{skill}/reject"));
    caller.post(&format!("{skill}/freeze"));

    let all = caller.get("/dashboard/timeline")["items"].take();
    assert_eq!(column(&all, "event_type"), ["frozen", "rejected", "staged", "created"]);
    assert_eq!(column(&all, "version"), [1, 2, 2, 1]);
    assert_eq!(all[0]["learned"], json!([]));
    let (later, first) = (all[2]["learned"].to_string(), all[3]["learned"].to_string());
    assert!(later.contains("old pages") && !later.contains("make upload") && first.contains("make upload"), "{all}");
    assert_eq!(column(&all[3]["conversations"], "conversation_id"), ["deploy-0", "deploy-1"]);

    let count = |query: &str| caller.items(&format!("/dashboard/timeline?{query}")).len();
    let (time, category) = (all[1]["created_at"].as_str().unwrap(), all[0]["category"].as_str().unwrap());
    let queries =
        [&format!("since={time}"), &format!("until={time}"), &format!("category={category}"), "category=other"];
    assert_eq!(queries.map(count), [2, 2, 4, 0]);
    let cursor = caller.get("/dashboard/timeline?limit=3")["next_cursor"].take();
    assert_eq!([count("event_type=staged"), count(&format!("cursor={}", cursor.as_str().unwrap()))], [1, 1]);

    for conversation in ["deploy-2", "deploy-3"] {
        caller.call("DELETE", &format!("/trajectories/{conversation}"), Value::Null);
    }
    assert!(!caller.get("/dashboard/timeline").to_string().contains("old pages"));
}

#[test]
fn statistics_count_conversations_by_the_viewers_days() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let name = born(&caller).replace("/skills/", "");
    for conversation in ["recent", "recent", "earlier"] {
        caller.recall(conversation, REQUEST);
    }
    let change = |statement: &str| Superuser::of(&home).run("skillmill", statement).unwrap();
    let day = chrono::Utc::now().date_naive() - chrono::Days::new(10);
    change(&format!("UPDATE skill_uses SET used_at = '{day} 20:00Z' WHERE conversation_id = 'earlier'"));

    for (zone, expected) in [("UTC", day), ("Asia/Calcutta", day.succ_opt().unwrap())] {
        let figures = caller.get(&format!("/dashboard/statistics?time_zone={zone}"));
        let daily = figures["daily"].as_array().unwrap();
        let first = daily.iter().find(|point| point["uses"] != 0).unwrap();
        assert_eq!((daily.len(), first), (30, &json!({"start": expected, "uses": 1, "top_skill": name})));
        assert_eq!(column(&figures["weekly"], "uses").iter().filter_map(Value::as_i64).sum::<i64>(), 2);
        assert_eq!(["top", "categories", "most_active"].map(|list| column(&figures[list], "uses")), [[2], [2], [1]]);
        assert_eq!(figures["idle"], json!([]));
    }
    change("UPDATE skill_uses SET used_at = now() - interval '31 days'");
    let figures = caller.get("/dashboard/statistics");
    assert_eq!((&figures["uses"], column(&figures["idle"], "days_unused")), (&json!(0), vec![json!(31)]));
    for query in ["time_zone=Nowhere", "days=0", "days=367"] {
        assert_eq!(caller.status("GET", &format!("/dashboard/statistics?{query}"), Value::Null), 400);
    }
}

#[test]
fn the_level_and_the_suggestions_follow_the_library() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let empty = caller.get("/dashboard/profile");
    assert_eq!((&empty["growth"]["level"], column(&empty["abilities"], "score")), (&json!(1), vec![json!(0); 8]));

    let skill = born(&caller);
    caller.learn(&deploys(2..4, PURGE));
    assert_eq!(caller.get("/dashboard/overview")["on_trial"], json!([skill.replace("/skills/", "")]));
    caller.post(&format!("{skill}/promote"));
    caller.learn(&[talk("soup", RECIPE)]);
    caller.recall("live", REQUEST);
    let profile = caller.get("/dashboard/profile");
    assert_eq!(profile["growth"]["counts"], json!({"skills": 1, "babies": 1, "improvements": 1, "uses": 1}));
    assert_eq!((&profile["growth"]["points"], &profile["growth"]["level"]), (&json!(17), &json!(2)));
    assert!(column(&profile["tags"], "tag").contains(&json!("website")), "{profile}");
    let suggestions = profile["suggestions"].as_array().unwrap();
    assert!(suggestions.iter().any(|gap| gap["kind"] == "unripe" && gap["example"].to_string().contains("soup")));
    let titles = caller.get("/dashboard/titles");
    assert!(
        titles.as_object().unwrap().values().map(|title| title.to_string().contains("soup")).eq([true]),
        "{titles}"
    );
    let covered = caller.get(&format!("/dashboard{skill}"))["category"].take();
    assert!(!suggestions.iter().any(|gap| gap["kind"] == "missing" && gap["category"] == covered));

    caller.call("DELETE", &skill, Value::Null);
    assert_eq!(caller.get("/dashboard/profile")["growth"]["points"], 1);
}

#[test]
fn an_uploaded_zip_is_learned_and_leaves_no_file() {
    let home = Home::new();
    home.file("home/config.yaml", "cockpit: {max_upload_bytes: 5000}\n");
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("../chats.jsonl", zip::write::SimpleFileOptions::default()).unwrap();
    deploys(0..2, &[]).iter().for_each(|conversation| writeln!(zip, "{conversation}").unwrap());
    writeln!(zip, "{{broken").unwrap();
    let zip = zip.finish().unwrap().into_inner();

    let uploaded = caller.send("POST", "/uploads?name=export.zip", zip.clone()).body;
    assert_eq!(uploaded["new"], 2, "{uploaded}");
    assert!(uploaded["problems"][0].as_str().unwrap().starts_with("export.zip/chats.jsonl:3: "), "{uploaded}");
    caller.settle();
    let progress = caller.get(&format!("/uploads/progress?since={}", uploaded["started_at"].as_str().unwrap()));
    assert_eq!((&progress["learned"], &progress["skills"]), (&json!(2), &json!([home.skill_name()])));
    assert_eq!(caller.send("POST", "/uploads?name=export.zip", zip).body["unchanged"], 2);

    let refusals = [("notes.txt", 5000, 422), ("notes.txt", 5001, 413), ("../config.yaml", 1, 400), ("", 1, 400)];
    for (name, bytes, status) in refusals {
        let refused = caller.send("POST", &format!("/uploads?name={name}"), vec![b'x'; bytes]);
        assert!(refused.status == status && !refused.body.to_string().contains("upload-"), "{refused:?}");
    }
    let mut left = std::fs::read_dir(home.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!left.any(|name| name.to_string_lossy().contains("upload-")));
}
