//! Each stated limit from both sides, in a process whose memory is capped.

use serde_json::{Value, json};

use crate::support::archive::zipped;
use crate::support::played;
use crate::support::server::Server;
use crate::support::worker::Platform;

const MIB: usize = 1 << 20;

/// The database runs already, so the cap is on skillmill alone.
fn capped(mebibytes: usize) -> Platform {
    let mut platform = Platform::new("", played::analyst);
    platform.home.memory_cap = Some((mebibytes * MIB) as u64);
    // Each thread's stack counts, and their number would follow the machine's.
    platform.home.variables.push(("TOKIO_WORKER_THREADS", "2".into()));
    platform.home.variables.push(("RAYON_NUM_THREADS", "2".into()));
    platform
}

/// `command` takes the file made for `limit`, and refuses the one made for one more.
fn holds<T: AsRef<[u8]>>(
    platform: &Platform,
    command: &[&str],
    name: &str,
    limit: usize,
    cause: &str,
    make: impl Fn(usize) -> T,
) {
    let home = &platform.home;
    let refusal = home.fail(1, &[command, &[&home.file(name, make(limit + 1))]].concat());
    assert!(refusal.contains(cause), "{refusal}");
    home.run(&[command, &[&home.file(name, make(limit))]].concat());
}

fn padded(before: &str, after: &str, bytes: usize) -> String {
    let filling = bytes - before.len() - after.len();
    [before, &"ok. ".repeat(filling / 4), &" ".repeat(filling % 4), after].concat()
}

#[test]
fn conversations() {
    let platform = capped(1024);
    let holds =
        |limit, cause, make: &dyn Fn(usize) -> String| holds(&platform, &["ingest"], "a.jsonl", limit, cause, make);
    holds(256, "id is longer", &|length| json!({"id": "长".repeat(length), "messages": []}).to_string());
    holds(100, "nested deeper", &|depth| {
        format!(r#"{{"id":"deep","messages":[],"x":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
    });
    holds(4_000_000, "values", &|count| format!(r#"{{"id":"wide","messages":[],"x":[{}0]}}"#, "0,".repeat(count - 5)));
    assert_eq!(platform.count("evolution_trajectories"), 3);
}

#[test]
#[ignore = "it takes minutes in a debug build"]
fn the_largest_conversations() {
    let platform = capped(1024);
    let holds =
        |limit, cause, make: &dyn Fn(usize) -> String| holds(&platform, &["ingest"], "a.jsonl", limit, cause, make);
    holds(128 * MIB, "128 MB", &|bytes| {
        padded(r#"{"id":"large","messages":[{"role":"tool","content":""#, r#""}]}"#, bytes)
    });
    holds(200_000, "messages", &|count| {
        json!({"id": "long", "messages": vec![json!({"role": "user", "content": "Go."}); count]}).to_string()
    });
    assert_eq!(platform.count("trajectory_messages"), 200_001);
}

#[test]
fn archives_and_their_bombs() {
    let platform = capped(256);
    let export = |bytes| zipped(&[("a.jsonl", padded(r#"{"messages":[],"x":""#, "\"}", bytes).as_bytes())]);
    holds(&platform, &["ingest"], "a.zip", 16 * MIB, "200 times", export);

    // A gigabyte, as 128 copies of one small zip.
    let inner = zipped(&[("a.json", &vec![b' '; 8 * MIB])]);
    let names: Vec<String> = (0..128).map(|number| format!("{number}.zip")).collect();
    let nested = zipped(&names.iter().map(|name| (name.as_str(), &inner[..])).collect::<Vec<_>>());
    assert!(platform.home.fail(1, &["ingest", &platform.home.file("nested.zip", nested)]).contains("200 times"));

    // It claims to unpack to one byte.
    let mut lying = zipped(&[("a/zeros", &vec![0; 65 * MIB]), ("a/SKILL.md", b"Text.")]);
    let size = ((65 * MIB) as u32).to_le_bytes();
    while let Some(at) = lying.windows(4).position(|window| window == size) {
        lying[at..at + 4].copy_from_slice(&1u32.to_le_bytes());
    }
    platform.home.fail(1, &["skills", "import", &platform.home.file("lying.skill", lying)]);
    assert_eq!(platform.count("user_skills"), 0);
}

#[test]
fn skills() {
    let (platform, import) = (capped(256), &["skills", "import"]);
    holds(&platform, import, "long/SKILL.md", MIB, "1 MiB", |bytes| {
        padded("---\nname: long\ndescription: Long.\n---\n", "", bytes)
    });
    holds(&platform, import, "many.skill", 2000, "2000 files", |count| {
        let names: Vec<String> =
            (1..count).map(|number| format!("many/{number}")).chain(["many/SKILL.md".into()]).collect();
        zipped(&names.iter().map(|name| (name.as_str(), &b"Text."[..])).collect::<Vec<_>>())
    });
    holds(&platform, import, "keys/SKILL.md", 32 << 10, "32 KB", |bytes| {
        format!("---\n{}---\n", padded("name: keys\ndescription: Keys.\n#", "\n", bytes))
    });
    assert_eq!(platform.count("user_skills"), 3);
}

#[test]
#[ignore = "it takes minutes in a debug build"]
fn the_largest_skill() {
    let font = |bytes: usize| zipped(&[("font/SKILL.md", b"Text."), ("font/a.ttf", &vec![0; bytes - 5])]);
    holds(&capped(1024), &["skills", "import"], "font.skill", 64 * MIB, "64 MiB", font);
}

#[test]
fn yaml_aliases_are_never_expanded() {
    let platform = capped(128);
    let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
    let flat = format!("a: &a {}\nb: {}\n", list("1", 2500), list("*a", 5000));
    let recipe = format!("description: &a {}\ntrigger_patterns: {}\n", "x".repeat(30_000), list("*a", 10_000));
    // Where the text is no YAML as a whole, a parser has still expanded what came before the fault.
    for ending in ["", "c: d: e\n", "...\nc: d\n"] {
        let skill = platform.home.file("bomb/SKILL.md", format!("---\nname: bomb\n{flat}{ending}---\nText."));
        let imported = platform.home.command(&["skills", "import", &skill]).output().unwrap();
        assert_eq!(imported.status.code(), Some(i32::from(ending.is_empty())), "{imported:?}");
        platform.home.fail(1, &["validate", &platform.home.beside("bomb").display().to_string()]);
        platform
            .home
            .fail(1, &["soul", "save-recipe", &platform.home.file("recipe.yaml", format!("{recipe}{ending}"))]);
    }
    let recipe = include_str!("../seeds/soul/recipes/fix-a-bug.yaml");
    holds(&platform, &["soul", "save-recipe"], "recipe.yaml", 64 << 10, "64 KB", |bytes| {
        padded("#", &format!("\n{recipe}"), bytes)
    });
}

#[test]
fn requests() {
    let platform = capped(512);
    let server = Server::start(&platform.home);
    let caller = server.acting_for("me");
    let body = |bytes| padded(r#"{"conversation_id": "a", "messages": [], "x": ""#, "\"}", bytes);
    assert_eq!(caller.send("POST", "/trajectory/submit", body(16 * MIB)).status, 202);
    let values =
        |count: usize| format!(r#"{{"conversation_id": "b", "messages": [], "x": [{}0]}}"#, "0,".repeat(count - 5));
    assert_eq!(
        [1_000_000, 1_000_001].map(|count| caller.send("POST", "/trajectory/submit", values(count)).status),
        [202, 413]
    );
    assert_eq!(caller.send("POST", "/mcp", values(1_000_001)).status, 413);
    let arrays = format!(r#"{{"conversation_id": "c", "messages": [{}[]]}}"#, "[0],".repeat(499_000));
    assert_eq!(caller.send("POST", "/trajectory/submit", arrays).status, 422);
    assert_eq!(
        [1024, 1025].map(|bytes| server.acting_for(&"u".repeat(bytes)).status("GET", "/skills", Value::Null)),
        [200, 400]
    );
    assert_eq!(
        [200, 201].map(|limit| caller.status("GET", &format!("/skills?limit={limit}"), Value::Null)),
        [200, 400]
    );
}
