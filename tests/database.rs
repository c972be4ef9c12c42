//! Isolation between users, and running on a server that someone else manages.

use serde_json::json;

use crate::support::home::Home;
use crate::support::superuser::Superuser;
use crate::support::talk::deploys;

#[test]
fn every_table_forces_row_level_security_and_leads_its_keys_with_the_user() {
    let home = Home::new();
    let tables = "pg_class class WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace AND relname <> '_sqlx_migrations'";
    assert!(home.count(tables) >= 15);
    assert_eq!(home.count(&format!("{tables} AND NOT (relrowsecurity AND relforcerowsecurity)")), 0);
    let other_first = "SELECT FROM pg_constraint JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1]) \
        WHERE conrelid = class.oid AND relname <> 'api_tokens' AND contype IN ('p', 'u', 'f') AND attname NOT IN ('user_id', 'external_id')";
    assert_eq!(home.count(&format!("{tables} AND EXISTS ({other_first})")), 0);
    assert_eq!(home.count("pg_roles WHERE rolname LIKE 'skillmill%' AND (rolsuper OR rolbypassrls)"), 0);
}

#[test]
fn one_user_sees_nothing_of_another() {
    let mut home = Home::new();
    home.learn(&deploys(0..2, &[]));
    let name = home.skill_name();
    home.run(&["users", "add", "../某人'; --"]);
    home.variables.push(("SKILLMILL_USER", "../某人'; --".into()));
    assert_eq!(
        (home.count("atoms"), home.count("trajectory_messages"), home.count("user_evolution_config")),
        (0, 0, 1)
    );
    assert_eq!(home.json(&["recall", "deploy the website to staging"])["skills"], json!([]));
    assert!(home.fail(1, &["skills", "show", &name]).contains("no skill named"));

    assert_eq!(home.learn(&deploys(0..2, &[]))["conversations"]["new"], 2);
    assert_eq!((home.skill_name(), home.repositories().len()), (name, 2));
}

#[test]
fn an_ordinary_owner_works_after_the_set_up_that_doctor_prints() {
    let (host, mut home) = (Home::new(), Home::new());
    let superuser = Superuser::of(&host);
    superuser.run("postgres", "CREATE ROLE \"app-owner\" LOGIN NOINHERIT PASSWORD 'played'").unwrap();
    superuser.run("postgres", "CREATE DATABASE shared OWNER \"app-owner\"").unwrap();
    home.variables.push(("SKILLMILL_DATABASE_URL", superuser.url("app-owner", "played", "shared")));
    assert!(home.fail(1, &["skills", "list"]).contains("one-time set-up"));

    let advice = String::from_utf8(home.command(&["doctor"]).output().unwrap().stdout).unwrap();
    superuser.run("shared", &advice[advice.find("CREATE EXTENSION").unwrap()..]).unwrap();
    home.learn(&deploys(0..2, &[]));
    assert!(home.skill_text().contains("make upload") && !home.path().join("postgres").exists());
    assert!(home.run(&["doctor"]).contains("existing PostgreSQL"));

    superuser.run("postgres", "CREATE ROLE neighbour LOGIN PASSWORD 'played' IN ROLE skillmill_system").unwrap();
    home.variables.push(("SKILLMILL_DATABASE_URL", superuser.url("neighbour", "played", "shared")));
    assert!(home.fail(1, &["skills", "list"]).contains("permission denied for database"));
}

#[test]
fn a_superuser_needs_no_set_up_and_is_isolated_all_the_same() {
    let (host, mut home) = (Home::new(), Home::new());
    let superuser = Superuser::of(&host);
    let url = superuser.url(superuser.server.connect_options().get_username(), superuser.server.password(), "postgres");
    home.variables.push(("SKILLMILL_DATABASE_URL", url));
    home.run(&["--user", "another", "ingest", &home.input(&deploys(0..1, &[]))]);
    assert_eq!(home.count("evolution_trajectories"), 0);
}

#[test]
fn a_newer_schema_is_refused() {
    let home = Home::new();
    home.run(&["skills", "list"]);
    let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (9999, '', true, '', 0)";
    Superuser::of(&home).run("skillmill", newer).unwrap();
    assert!(home.fail(1, &["skills", "list"]).contains("Upgrade skillmill"));
}

#[test]
fn learning_takes_no_other_users_jobs() {
    let home = Home::new();
    home.run(&["--user", "another", "ingest", &home.input(&deploys(0..2, &[]))]);
    home.learn(&deploys(0..1, &[]));
    assert!(home.list(&["--user", "another", "trajectories", "list"]).iter().all(|row| row["status"] == "discovered"));
}
