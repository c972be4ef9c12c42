use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::domain::error::ErrorKind;

fn with_keys(yaml: &str) -> Result<SkillDocument> {
    SkillDocument::parse(&format!("---\nname: deploy\n{yaml}\n---\nBody"))
}

#[test]
fn a_new_document_is_made_safe() {
    let metadata = BTreeMap::from([("version".into(), "3".into())]);
    let document = SkillDocument::new("Fix_Bug", "Use when:\n <b> --- fails", metadata, "\n# Steps\n");
    let expected =
        "---\nname: fix-bug\ndescription: \"Use when: ‹b› — fails\"\nmetadata:\n  version: \"3\"\n---\n\n# Steps\n";
    assert_eq!(document.render(), expected);
    assert_eq!(SkillDocument::new("a", "长".repeat(2000), BTreeMap::new(), "").description.chars().count(), 1024);
}

#[test]
fn the_body_is_kept_byte_for_byte() {
    let body = "\r\n# Title  \r\n\r\n---\r\nmore";
    let document =
        SkillDocument::parse(&format!("\u{FEFF}---\r\nname: a\r\ndescription: b\r\n--- \r\n{body}")).unwrap();
    assert_eq!((document.name.as_str(), document.description.as_str(), document.body.as_str()), ("a", "b", body));
    let bare = SkillDocument::parse(body).unwrap();
    assert_eq!((bare.body.as_str(), bare.problems().len()), (body, 2));
}

#[test]
fn a_description_is_read_as_people_write_it() {
    for (yaml, expected) in [
        ("description: Use when: it fails", "Use when: it fails"),
        ("description: First: a,\n  then b", "First: a, then b"),
        ("description:\n  Triggers: a, b", "Triggers: a, b"),
        ("description: >\n  One\n  two", "One two"),
        ("description: |\n  One\n  two", "One\ntwo"),
        ("description: \"Quoted\" and more", "\"Quoted\" and more"),
        ("description: [beta] R&D on *D files", "[beta] R&D on *D files"),
        ("description: *Bold* start", "*Bold* start"),
        ("# note\ndescription: 1.10", "1.10"),
    ] {
        assert_eq!(with_keys(yaml).unwrap().description, expected);
    }
}

#[test]
fn other_keys_survive_and_are_reported() {
    let yaml = "description: b\nversion: 1.10\nhidden: true\nallowed-tools: [Read, \"Bash(git:*)\"]\n\
        metadata:\n  note: see: docs\n  agent: {needs: [git]}";
    let document = with_keys(yaml).unwrap();
    let expected = "---\nname: deploy\ndescription: b\nversion: \"1.10\"\nhidden: true\n\
        allowed-tools:\n  - Read\n  - Bash(git:*)\nmetadata:\n  agent:\n    needs:\n      - git\n  note: \"see: docs\"\n---\nBody";
    assert_eq!(document.render(), expected);
    assert_eq!(SkillDocument::parse(expected).unwrap(), document);
    assert_eq!(document.problems().len(), 3);
    assert_eq!(with_keys("metadata:\n  version: 1.10").unwrap().metadata["version"], "1.10");
}

#[test]
fn an_odd_key_stays_a_key_of_its_own() {
    for key in [r#"a---b"#, r#""a/b""#, r#""a\"b""#] {
        let document = with_keys(&format!("description: b\n{key}: c")).unwrap();
        assert_eq!((document.other_keys.len(), SkillDocument::parse(&document.render()).unwrap()), (1, document));
    }
}

#[test]
fn lengths_count_characters() {
    let problems = |length| with_keys(&format!("description: {}", "长".repeat(length))).unwrap().problems();
    assert!(problems(1024).is_empty());
    assert_eq!(problems(1025), ["the description is longer than 1024 characters"]);
}

#[test]
fn aliases_and_oversized_or_unclosed_frontmatter_are_refused() {
    for yaml in ["a: &x [1, 2]\nb: [*x, *x]", "a: [&x [1, 2], *x]"] {
        assert!(with_keys(yaml).unwrap_err().message.contains("alias"));
    }
    let beside_broken_yaml = with_keys("description: a: b\nlist: [&x 1, *x]").unwrap();
    assert_eq!(beside_broken_yaml.other_keys["list"], "[&x 1, *x]");
    assert_eq!(with_keys(&"a: b\n".repeat(MAX_FRONTMATTER_BYTES)).unwrap_err().kind, ErrorKind::TooLarge);
    assert!(SkillDocument::parse("---\nname: a\n").unwrap_err().message.contains("never closed"));
}

#[test]
fn a_slug_is_made_of_whole_ascii_words() {
    assert_eq!(slug("Don't fix_Python  bugs!"), "dont-fix-python-bugs");
    assert_eq!(slug("写周报"), "xie-zhou-bao");
    assert_eq!(slug(&"release ".repeat(9)), ["release"; 6].join("-"));
    assert_eq!(slug("../?"), "skill");
}

const AWKWARD: &str = r#"(-{1,5}|[:#"'\\<>&*\[{|%@ \t\r\n\x00\u{85}\u{2028}\u{FEFF}]|null|1e3|[a-z]|.){0,12}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_new_document_is_valid_whatever_the_text([name, description, key, value, body] in [AWKWARD; 5]) {
        let document = SkillDocument::new(name, description, BTreeMap::from([(key, value)]), body);
        prop_assert_eq!(document.problems(), [""; 0]);
        prop_assert_eq!(SkillDocument::parse(&document.render()).unwrap(), document);
    }

    #[test]
    fn rendering_loses_nothing_and_never_ends_the_frontmatter_early(text in AWKWARD) {
        let document = SkillDocument { metadata: BTreeMap::from([("key".into(), text)]), ..SkillDocument::default() };
        prop_assert_eq!(document.render().matches("---").count(), 2);
        prop_assert_eq!(SkillDocument::parse(&document.render()).unwrap(), document);
    }

    #[test]
    fn any_text_has_a_valid_slug(text in ".{0,80}") {
        prop_assert!(is_valid_name(&slug(&text)) && slug(&text).len() <= 48);
    }
}
