//! Each stated limit from both sides, in a process whose memory is capped.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::archive::zipped;
use crate::support::played;
use crate::support::server::Server;
use crate::support::talk::deploy;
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
#[ignore = "it takes minutes in a debug build"]
fn the_largest_conversations_are_learned() {
    for has_model in [true, false] {
        let mut platform = capped(2048);
        platform.home.variables.retain(|(name, _)| has_model || !name.starts_with("SKILLMILL_MODEL"));
        let lines = |round| deploy(round, &[])["messages"].as_array().unwrap().clone();
        let long = json!({"id": "long", "messages": (0..).flat_map(lines).take(200_000).collect::<Vec<_>>()});
        let opening =
            r#"{"id":"large","messages":[{"role":"user","content":"Read the log."},{"role":"tool","content":""#;
        let files = [("long.jsonl", long.to_string()), ("large.jsonl", padded(opening, r#""}]}"#, 128 * MIB))];
        let [long, large] = files.map(|(name, text)| platform.home.file(name, text));
        platform.home.run(&["learn", &long, &large]);
        assert_eq!(platform.count("evolution_trajectories WHERE status = 'done'"), 2);
    }
}

#[test]
#[ignore = "it takes minutes in a debug build"]
fn the_largest_upload() {
    let platform = capped(256);
    let server = Server::start(&platform.home);
    let mut file = vec![b'\n'; 512 * MIB];
    let conversation = deploy(0, &[]).to_string();
    file[..conversation.len()].copy_from_slice(conversation.as_bytes());
    assert_eq!(status_of(&server, "/uploads?name=a.jsonl", &file), 202);
    file.push(b'\n');
    assert_eq!(status_of(&server, "/uploads?name=a.jsonl", &file), 413);
}

/// A server that refuses a body hangs up before it has all of it, which an ordinary client takes for a failure.
fn status_of(server: &Server, path: &str, body: &[u8]) -> u16 {
    let url = reqwest::Url::parse(&server.url).unwrap();
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    let (prefix, token, length) = (url.path(), &server.service_token, body.len());
    let headers = format!("Host: a\r\nAuthorization: Bearer {token}\r\nX-User-Id: me\r\nContent-Length: {length}");
    write!(stream, "POST {prefix}{path} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
    drop(stream.write_all(body));
    let mut line = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut line).unwrap();
    str::from_utf8(&line[9..]).unwrap().parse().unwrap()
}

#[test]
fn a_suite() {
    let platform = capped(128);
    platform.home.file("ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\n");
    let case =
        |id: usize| json!({"id": id.to_string(), "tier": "easy", "prompt": "Ship.", "requirements": ["It ships."]});
    let passes = [300, 301].map(|count| {
        platform.home.file("ship/evals/suite.json", json!({"cases": Vec::from_iter((0..count).map(case))}).to_string());
        platform.home.command(&["validate"]).arg(platform.home.beside("ship")).output().unwrap().status.success()
    });
    assert_eq!(passes, [true, false]);
}

#[test]
fn passwords_that_a_conversation_has_told() {
    let platform = capped(512);
    let server = Server::start(&platform.home);
    let statuses = [500, 501].map(|count| {
        let submit = |text: String| {
            let body = json!({"conversation_id": count.to_string(), "messages": [{"role": "system", "content": text}]});
            server.acting_for("me").status("POST", "/trajectory/submit", body)
        };
        submit((0..count).map(|number| format!("My password is plum{number}x7.\n")).collect());
        submit("Try plum499x7 again.".into())
    });
    assert_eq!((statuses, platform.count("trajectory_messages WHERE message::text ~ 'plum'")), ([202, 409], 0));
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
    let submit = |bytes| status_of(&server, "/trajectory/submit", body(bytes).as_bytes());
    assert_eq!([16 * MIB, 16 * MIB + 1].map(submit), [202, 413]);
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
