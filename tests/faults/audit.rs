//! The promises, checked once the faults are over.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::{Value, json};
use skillmill::domain::skill::{DRAFT_CONVERSATIONS, DRAFT_WEIGHT};
use skillmill::models::chat::MAX_CALLS;

use super::site::Site;
use super::users::Users;
use crate::support::home::git;
use crate::support::played;

/// How the planted words open.
pub const MARKER: &str = "zq";
pub const PASSWORD: &str = "jq";
/// For reading, routing, drafting and replay together, with one reply in five bad.
/// An outage asks for each retry at once, so its calls depend on the machine's speed, and are bounded for each text.
const CHAT_CALLS_PER_CONVERSATION: usize = 4;
/// A job's attempts, with one retry by the operator.
const ATTEMPTS: usize = 5;

pub fn words_after<'a>(prefix: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(|character: char| !character.is_ascii_alphanumeric())
        .filter(move |word| word.len() == 10 && word.starts_with(prefix))
}

/// Gives the figures of the run.
pub fn everything(site: &Site, users: &Users, damaged: &BTreeSet<PathBuf>) -> String {
    settle(site);
    expect_none(site, "is neither done nor visibly failed", include_str!("unaccounted.sql"));
    let failed =
        site.texts("SELECT kind || ': ' || split_part(coalesce(last_error, ''), ' /', 1) FROM operations.jobs WHERE state = 'failed'");
    site.machine.run(&["jobs", "retry", "--all"]);
    settle(site);
    each_conversation_counts_once(site, users);
    no_edit_is_lost(users);
    let stuck = include_str!("stuck.sql").replace("$1", &DRAFT_WEIGHT.to_string());
    expect_none(site, "is stuck", &stuck.replace("$2", &DRAFT_CONVERSATIONS.to_string()));
    let repositories = git_agrees(site, users, damaged);
    each_word_is_where_it_belongs(site, users);
    let calls = calls_are_bounded(site, users);
    let [versions, trials] = ["skill_versions", "skill_trials"].map(|rows| site.platform.count(rows));
    format!(
        "jobs that failed visibly, and were done at a retry: {:#?}\n\
        {repositories} repositories, {versions} versions, {trials} trials\n{calls}",
        failed.iter().counts()
    )
}

fn settle(site: &Site) {
    let due = "SELECT job::text FROM operations.jobs job \
        WHERE state IN ('waiting', 'running') AND run_at < now() + interval '1 day' LIMIT 5";
    let start = Instant::now();
    while let left @ [_, ..] = &site.texts(due)[..] {
        assert!(start.elapsed().as_secs() < 600, "the queue never empties: {left:#?}");
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn expect_none(site: &Site, complaint: &str, query: &str) {
    let found = site.texts(query);
    assert!(found.is_empty(), "this {complaint}: {found:#?}");
}

/// The played model finds one task in each, so a conversation and its copies have one atom, in one skill.
fn each_conversation_counts_once(site: &Site, users: &Users) {
    let stored = "SELECT concat_ws(' ', external_id, conversation_id, status, \
            (SELECT count(*) FROM atoms WHERE (user_id, trajectory_id) = (own.user_id, own.id)), \
            (SELECT count(*) FROM skill_trajectory_links WHERE (user_id, trajectory_id) = (own.user_id, own.id))) \
        FROM evolution_trajectories own JOIN user_evolution_config USING (user_id)";
    let mut acknowledged = BTreeSet::new();
    for user in &users.all {
        for (index, id) in user.kept.iter().flat_map(|conversation| conversation.ids.iter().enumerate()) {
            acknowledged.insert(format!("{} {id} {}", user.name, if index == 0 { "done 1 1" } else { "filtered 0 0" }));
        }
    }
    let stored = BTreeSet::from_iter(site.texts(stored));
    assert!(
        stored == acknowledged,
        "missing: {:#?}\nstored instead: {:#?}",
        &acknowledged - &stored,
        &stored - &acknowledged
    );
}

fn no_edit_is_lost(users: &Users) {
    for (index, user) in users.all.iter().enumerate() {
        for (name, skill) in &user.skills {
            let shown = users.call(index, "GET", &format!("/skills/{name}"), Value::Null).expect("the skill is there");
            let text = shown["files"]["SKILL.md"].as_str().unwrap();
            assert!(skill.own_lines.iter().all(|line| text.contains(line)), "{:?} is not in {text}", skill.own_lines);
            assert_eq!((shown["state"] == "frozen").then(|| shown["version"].as_i64()).flatten(), skill.frozen_at);
        }
    }
}

/// Only a repository that was damaged from outside is asked for first, which mends it.
fn git_agrees(site: &Site, users: &Users, damaged: &BTreeSet<PathBuf>) -> usize {
    let skills = "SELECT json_build_array(format('users/%s/skills/%s.git', user_id, name), external_id, name, skill.version, \
            (SELECT json_object_agg(version, files) FROM skill_versions WHERE (user_id, skill_id) = (skill.user_id, skill.id)))::text \
        FROM user_skills skill JOIN user_evolution_config USING (user_id) WHERE id IN (SELECT skill_id FROM skill_versions)";
    type Stored = (PathBuf, String, String, Option<i32>, BTreeMap<i32, BTreeMap<String, String>>);
    let skills = site.texts(skills).iter().map(|row| serde_json::from_str::<Stored>(row).unwrap()).collect_vec();
    for (path, user, name, main, versions) in &skills {
        let path = site.machine.path().join(path);
        if damaged.contains(&path)
            && users.backend.send(user, "GET", &format!("/skills/{name}/history"), &json!({})).0 != 200
        {
            site.machine.run(&["--user", user, "doctor"]);
        }
        let history = skillmill::git::read(&path).unwrap();
        assert_eq!(history.branches.get("main"), main.as_ref(), "{path:?}");
        assert_eq!(&BTreeMap::from_iter(history.revisions.into_iter().map(|own| (own.version, own.files))), versions);
        assert_eq!(git(&path, &["fsck", "--strict"]), "");
    }
    assert_eq!(site.machine.repositories().len(), skills.len(), "a repository has no skill");
    skills.len()
}

/// A marker is only with its user, and an erased word or a password is nowhere.
fn each_word_is_where_it_belongs(site: &Site, users: &Users) {
    let ids = site.texts("SELECT external_id || ' ' || user_id FROM user_evolution_config");
    let ids: HashMap<&str, &str> = ids.iter().filter_map(|row| row.split_once(' ')).collect();
    let owners: HashMap<&str, &str> =
        users.all.iter().filter_map(|user| Some((&*user.marker, *ids.get(&*user.name)?))).collect();
    let erased: HashSet<&str> = users.erased_words.iter().map(String::as_str).collect();
    let mut seen = HashSet::new();
    let mut check = |place: &str, text: &str| {
        let is_banned = |word: &&str| erased.contains(word) || word.starts_with(PASSWORD);
        assert_eq!(words_after("", text).find(is_banned), None, "in {place}: {text}");
        for marker in words_after(MARKER, text) {
            assert!(place.contains(owners[marker]), "{marker} is in {place}: {text}");
            seen.insert(marker.to_owned());
        }
    };
    for (place, row) in site.platform.superuser.every_row() {
        check(&place, &row);
    }
    site.spare_machine.run(&["users", "list"]);
    for (path, text) in [&site.machine, &site.spare_machine].into_iter().flat_map(|machine| machine.every_file()) {
        check(&path.to_string_lossy(), &text);
    }
    check("the logs", &site.logs());
    assert_eq!(seen.len(), users.all.iter().filter(|user| !user.kept.is_empty()).count());

    let texts = site.platform.embedder.requests();
    let texts = texts.iter().flat_map(|request| request.inputs()).map(str::to_owned);
    for prompt in
        site.platform.model.requests().iter().map(|request| request.body.to_string().replace("\\n", " ")).chain(texts)
    {
        assert!(
            words_after(MARKER, &prompt).all_equal() && words_after(PASSWORD, &prompt).next().is_none(),
            "{prompt}"
        );
    }
}

fn calls_are_bounded(site: &Site, users: &Users) -> String {
    let (requests, conversations) = (site.platform.model.requests(), users.done[&super::users::Deed::Submit]);
    let readings = requests.iter().filter(|request| played::is_reading(request)).counts_by(|request| request.user());
    let most = readings.into_values().max().unwrap();
    assert!(most <= ATTEMPTS * MAX_CALLS, "one text was read {most} times");
    let by_stage = site.texts(
        "SELECT stage || ' ' || sum(calls) FROM operations.spending WHERE stage <> 'embed' GROUP BY stage ORDER BY 1",
    );
    let (calls, in_outages) = (requests.len(), site.weather.calls_in_outages());
    let figures = format!(
        "{calls} chat calls for {conversations} conversations: {by_stage:?}\n\
        {in_outages} of them in outages, and at most {most} to read one"
    );
    assert!(calls - in_outages <= CHAT_CALLS_PER_CONVERSATION * conversations, "{figures}");
    figures
}
