//! The parsers that we wrote, on damaged copies of `fixtures/`, and each reader on any text.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skillmill::domain::conversation::{Conversation, Role};
use skillmill::domain::evolution::{Evolution, stitch};
use skillmill::domain::loaded_skills::loaded_skills;
use skillmill::domain::merge::three_way;
use skillmill::domain::patch::Body;
use skillmill::domain::provenance::Provenance;
use skillmill::domain::redact::redact_conversation;
use skillmill::domain::scan::scan_text;
use skillmill::domain::schedule::Schedule;
use skillmill::domain::skill::RuleKind;
use skillmill::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use skillmill::domain::soul::recipe::Recipe;
use skillmill::domain::text::{Tongue, shell};
use skillmill::formats::{Item, check_id, skill_archive, to_markdown};
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

use crate::formats::{only_conversation, read};
use crate::support::archive::zipped;
use crate::support::mutation::{fuzz, fuzz_text};

const SKILL: &str = include_str!("fixtures/SKILL.md");

/// One small file of each format, in which the user says ASKED and the assistant REPLIED.
fn samples() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/input");
    let files = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let sample = |path: PathBuf| (path.strip_prefix(&folder).unwrap().to_owned(), fs::read_to_string(&path).unwrap());
    files.filter(|path| path.is_file()).map(sample).collect()
}

fn read_as(name: &Path, bytes: &[u8]) -> Vec<Item> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    read(&[path])
}

/// A named file is never passed over in silence, no error quotes it, and what it gives can be stored and shown.
fn check_items(items: Vec<Item>) {
    assert!(!items.is_empty());
    for item in items {
        match item {
            Item::Conversation(conversation) => check_conversation(conversation),
            Item::Problem(problem) => assert!(!problem.cause.contains("ASKED"), "{problem}"),
            Item::Skipped(_) => {}
        }
    }
}

fn check_conversation(mut conversation: Conversation) {
    check_id(&conversation.id).unwrap();
    let Conversation { id, project, messages, .. } = &conversation;
    let stored = serde_json::to_string(&(id, project, messages)).unwrap();
    assert!(!stored.replace(r"\\", "").contains(r"\u0000"), "{stored}");
    redact_conversation(&mut conversation);
    drop((loaded_skills(&conversation.messages), Provenance::of(&conversation.messages)));
    if !conversation.messages.is_empty() {
        let turns = |conversation: &Conversation| conversation.messages.iter().filter(|own| own.is_user_turn()).count();
        assert_eq!(turns(&only_conversation("traj_a.md", to_markdown(&conversation))), turns(&conversation));
    }
}

#[test]
fn every_reader() {
    for (name, sample) in samples() {
        fuzz(sample.as_bytes(), 200, |bytes| check_items(read_as(&name, bytes)));
    }
}

#[test]
fn archives() {
    let inner = zipped(&[("a.jsonl", include_bytes!("fixtures/input/openai.jsonl"))]);
    let export = zipped(&[("conversations.json", include_bytes!("fixtures/input/chatgpt.json")), ("part.zip", &inner)]);
    fuzz(&export, 200, |bytes| check_items(read_as(Path::new("export.zip"), bytes)));
    fuzz(&zipped(&[("a/SKILL.md", SKILL.as_bytes()), ("a/b/c.sh", b"ls")]), 500, |bytes| {
        if let Ok(files) = skill_archive::read(bytes).and_then(|bundle| bundle.into_texts()) {
            assert!(files.contains_key(SKILL_FILE) && files.keys().all(|path| !path.split('/').contains(&"..")));
        }
    });
}

#[test]
fn opencodes_database() {
    let folder = tempfile::tempdir().unwrap();
    let options =
        SqliteConnectOptions::new().filename(folder.path().join("a.db")).page_size(512).create_if_missing(true);
    let rows = r#"CREATE TABLE session (id, directory, time_created); CREATE TABLE part (id, message_id, session_id, data);
        CREATE TABLE message (id, session_id, time_created, data); INSERT INTO session VALUES ('s', '/srv/shop', 1);
        INSERT INTO message VALUES ('m', 's', 1, '{"role": "user"}');
        INSERT INTO part VALUES ('p', 'm', 's', '{"type": "text", "text": "ASKED"}')"#;
    let write = async { sqlx::raw_sql(rows).execute(&mut options.connect().await?).await };
    tokio::runtime::Runtime::new().unwrap().block_on(write).unwrap();
    let sample = fs::read(folder.path().join("a.db")).unwrap();
    assert!(matches!(read_as(Path::new("opencode.db"), &sample)[..], [Item::Conversation(_)]));
    // Nearly any shift makes it no database at all, so the damage stays within a page.
    for page in 0..sample.len() / 512 {
        let used = sample[page * 512..][..512].iter().rposition(|byte| *byte == 0).unwrap_or(0).min(400);
        let place = page * 512 + if page == 0 { 0 } else { used }..(page + 1) * 512;
        fuzz(&sample[place.clone()], 60, |damaged| {
            let mut bytes = sample.clone();
            bytes[place.clone()].iter_mut().zip(damaged).for_each(|(byte, new)| *byte = *new);
            check_items(read_as(Path::new("opencode.db"), &bytes));
        });
    }
}

#[test]
fn frontmatter() {
    fuzz_text(&SKILL[..SKILL.find("## Steps").unwrap()], 1000, |text| {
        let Ok(written) = SkillDocument::parse(text) else { return };
        let mended = SkillDocument::mended(text, "folder").unwrap();
        let document = SkillDocument::parse(&mended).unwrap();
        assert_eq!((document.faults(), &document.body), (Vec::new(), &written.body));
        assert_eq!(SkillDocument::mended(&mended, "folder").unwrap(), mended);
        let rendered = SkillDocument::parse(&document.render()).unwrap();
        assert_eq!((rendered.description, rendered.body), (document.description, document.body));
    });
}

#[test]
fn the_stitcher_and_its_file() {
    let sample = r#"{"preferences": ["Use tables.", "先写结论"], "fixes": "Retry.", "custom_prompts": "Be\nbrief.", "by": {"a": 1}}"#;
    let check = |skill: &str, evolution: &Evolution| {
        let Ok(stitched) = stitch(skill, evolution) else { return };
        assert_eq!(stitch(&stitched, evolution).unwrap(), stitched);
        let [bare, unstitched] = [skill, &stitched].map(|text| stitch(text, &Evolution::default()).unwrap());
        assert_eq!(bare.trim_end(), unstitched.trim_end());
    };
    fuzz_text(SKILL, 1000, |skill| check(skill, &Evolution::parse(sample).unwrap()));
    fuzz_text(sample, 1000, |text| {
        let Ok(evolution) = Evolution::parse(text) else { return };
        assert_eq!(Evolution::parse(&evolution.to_json()).unwrap(), evolution);
        check(SKILL, &evolution);
    });
}

#[test]
fn the_line_patcher() {
    fuzz_text(SKILL, 500, |text| {
        let items = |body: &Body| body.items().map(str::to_owned).collect_vec();
        let mut body = Body::new(text);
        let before = items(&body);
        for kind in [RuleKind::Trigger, RuleKind::Step, RuleKind::Pitfall] {
            body.add(kind, "LEARNED", None, Tongue::Chinese);
            assert!(body.has("LEARNED"));
            body.replace("LEARNED", "REVISED");
            body.remove("REVISED");
            assert_eq!(items(&body), before);
        }
        before.iter().for_each(|item| body.remove(item));
        assert_eq!(items(&body), [""; 0]);
    });
}

#[test]
fn the_scanner_and_merging() {
    let files = |text: &str| Files::from([(SKILL_FILE.into(), text.into())]);
    fuzz_text(SKILL, 300, |text| {
        assert!(scan_text(SKILL_FILE, text).iter().all(|finding| finding.line <= text.lines().count().max(1)));
        if let Ok(merged) = three_way(&files(SKILL), &files(text), &files(&SKILL.replace("the guide", "THEIRS"))) {
            assert!(merged.files[SKILL_FILE].contains("THEIRS"));
        }
    });
}

#[test]
fn schedules_recipes_and_command_lines() {
    let now = "2026-03-08T10:30:00Z".parse().unwrap();
    fuzz_text("*/15 2-4,7 1,15 * MON-FRI", 1000, |text| {
        let latest =
            Schedule::parse(text, chrono_tz::America::Los_Angeles).ok().and_then(|schedule| schedule.latest(now));
        assert!(latest <= Some(now));
    });
    fuzz_text(include_str!("../seeds/soul/recipes/fix-a-bug.yaml"), 500, |text| {
        let Ok(recipe) = Recipe::parse(text) else { return };
        Recipe::parse(&serde_yaml::to_string(&recipe).unwrap()).unwrap();
    });
    fuzz_text(r#"cd "a b" && X=1 uv run pytest -k 'a;b' 2>&1 | tail -3; git commit -m "$(cat <<E)""#, 1000, |line| {
        for command in shell::commands(line) {
            assert!(!command.trim().is_empty());
            drop((shell::shape(&command), shell::action(&command), shell::operands(&command).count()));
        }
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_reader_gives_back_what_was_said([asked, replied] in [r#"[a-z中]([ -~&&[^<]]|\n  [a-z]|[中é😀]){0,40}[a-z.?]"#; 2]) {
        for (name, sample) in samples() {
            let is_json = name.extension().is_some_and(|ending| ending != "md" && ending != "txt");
            let quoted = |text: &str| serde_json::to_string(text).unwrap();
            let written = |text: &str| if is_json { quoted(text)[1..quoted(text).len() - 1].to_owned() } else { text.into() };
            let file = sample.replace("ASKED", &written(&asked)).replace("REPLIED", &written(&replied));
            let items = read_as(&name, file.as_bytes());
            let [Item::Conversation(Conversation { messages, .. })] = &items[..] else { panic!("{name:?}: {items:?}") };
            let turns = messages.iter().filter(|message| message.is_user_turn()).map(|turn| &turn.text);
            prop_assert_eq!(turns.collect_vec(), [&asked], "{:?}", name);
            let replies = messages.iter().filter(|message| message.role == Role::Assistant && !message.text.is_empty());
            prop_assert_eq!(replies.map(|reply| &reply.text).collect_vec(), [&replied], "{:?}", name);
        }
    }
}
