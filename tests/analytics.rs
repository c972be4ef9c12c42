//! The views, the analyst's role, and the queries that ship.

use serde_json::{Value, json};

use crate::support::home::Home;
use crate::support::played;
use crate::support::talk::{PURGE, deploy, deploys};
use crate::support::worker::Platform;

/// Two users, with something in every view.
fn busy() -> Platform {
    let platform = Platform::new("prices: {played: {prompt: 1, completion: 2}}", played::analyst);
    for user in ["me", "another"] {
        platform.ingest(user, &deploys(0..2, &[]));
    }
    platform.home.run(&["nightly"]);
    let request = deploy(2, &[])["messages"][0]["content"].as_str().unwrap().to_owned();
    platform.home.run(&["recall", "--conversation", "deploy-2", &request]);
    platform.home.learn(&deploys(2..4, PURGE));
    platform.change("UPDATE skill_versions SET created_at = created_at - interval '40 days'");
    platform
}

#[test]
fn every_report_and_documented_query_gives_rows() {
    let platform = busy();
    let home = &platform.home;
    let documented: Vec<&str> = include_str!("../docs/analytics.md")
        .split("```sql\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .filter(|query| !query.contains("CREATE ROLE"))
        .collect();
    assert_eq!(documented.len(), 10);
    for query in documented {
        assert!(!home.list(&["sql", "--all-users", query]).is_empty(), "{query}");
    }
    for report in home.list(&["report"]) {
        let name = report["name"].as_str().unwrap();
        assert!(!home.list(&["report", name, "--all-users"]).is_empty(), "{name}");
        home.run(&["report", name, "--csv"]);
    }
    let scores = home.list(&["report", "scores"]);
    assert_eq!(json!([scores[0]["skill"], scores[0]["version"], scores[0]["scored"]]), json!(["deploy-website", 1, 1]));
    assert_eq!(home.count("analytics.spending WHERE stage = 'draft' AND skill = 'deploy-website' AND cost > 0"), 1);
}

#[test]
fn a_user_sees_their_own_rows_and_the_analyst_figures_without_text() {
    let platform = busy();
    let views = "SELECT oid::regclass::text AS name, obj_description(oid) AS about, reloptions::text FROM pg_class \
        WHERE relnamespace = 'analytics'::regnamespace";
    let as_analyst = |query: &str| platform.superuser.run("skillmill", &format!("SET ROLE skillmill_analyst; {query}"));
    let no_text = |rows: &str| {
        let check =
            format!("ASSERT NOT EXISTS (SELECT FROM ({rows}) row WHERE row::text ~* 'deploy|website|another|make ')");
        as_analyst(&format!("DO $$ BEGIN {check}; END $$")).unwrap_or_else(|error| panic!("{rows}: {error}"));
    };
    for view in platform.home.list(&["sql", views]) {
        let name = view["name"].as_str().unwrap();
        assert!(
            view["about"].is_string() && view["reloptions"].as_str().unwrap().contains("security_invoker"),
            "{view}"
        );
        no_text(&format!("TABLE {name}"));
        if name != "analytics.nights" {
            assert_eq!(
                platform.home.count(&format!("{name} WHERE user_id IS DISTINCT FROM acting_user()")),
                0,
                "{name}"
            );
        }
    }
    let granted = "SELECT format('SELECT %I FROM %s', attname, attrelid::regclass) AS rows FROM pg_attribute \
        WHERE attnum > 0 AND attacl::text LIKE '%skillmill_analyst%'";
    platform.home.list(&["sql", granted]).iter().for_each(|column| no_text(column["rows"].as_str().unwrap()));
    as_analyst("DO $$ BEGIN ASSERT (SELECT count(DISTINCT user_id) FROM analytics.spending) = 2; END $$").unwrap();
    for query in [
        "TABLE trajectory_messages",
        "SELECT files FROM skill_versions",
        "SELECT intent FROM atoms",
        "DELETE FROM model_calls",
    ] {
        assert!(as_analyst(query).unwrap_err().to_string().contains("permission denied"), "{query}");
    }
}

#[test]
fn sql_is_read_only_and_its_csv_cells_stay_text() {
    let home = Home::new();
    let query = r#"SELECT '=1+1' AS "@a", ' -2+3' AS b, -2 AS c, E'x;=y,"z"\n' AS d, NULL AS e"#;
    assert_eq!(
        home.run(&["sql", "--csv", query]),
        "\"'@a\",\"b\",\"c\",\"d\",\"e\"\n\"'=1+1\",\"' -2+3\",-2,\"x;=y,\"\"z\"\"\n\",\"\"\n"
    );
    assert_eq!(home.json(&["sql", query])[0]["e"], Value::Null);
    assert!(
        home.fail(1, &["sql", "--all-users", "DELETE FROM user_evolution_config RETURNING 1"]).contains("read-only")
    );
}
