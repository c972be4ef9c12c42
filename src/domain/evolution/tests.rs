use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn preferring(entry: &str) -> Evolution {
    Evolution { preferences: vec![entry.into()], ..Evolution::default() }
}

#[test]
fn merging_adds_what_is_new_and_keeps_unknown_keys() {
    let mut evolution = Evolution::parse(r#"{"fixes": ["a"], "custom_prompts": "old", "by": {"tool": 1}}"#).unwrap();
    let update =
        r#"{"fixes": [" a ", "b", ""], "contexts": "Linux", "constraints": null, "custom_instructions": "new"}"#;
    evolution.merge(Evolution::parse(&format!("\u{FEFF}{update}")).unwrap());
    evolution.merge(Evolution::default());
    let expected = serde_json::json!({"preferences": [], "constraints": [], "contexts": ["Linux"], "fixes": ["a", "b"],
        "custom_prompts": "new", "by": {"tool": 1}});
    assert_eq!(evolution.to_json(), format!("{expected:#}\n"));
    assert_eq!(Evolution::parse(&evolution.to_json()).unwrap(), evolution);
}

#[test]
fn a_corrupt_file_is_an_error_that_quotes_nothing() {
    for text in ["", "{\"fixes\": [\"private\"", "\"private\"", r#"{"fixes": [{"private": 1}]}"#] {
        assert!(!Evolution::parse(text).unwrap_err().message.contains("private"));
    }
}

#[test]
fn the_block_is_added_at_the_end() {
    let evolution = Evolution { custom_prompts: "Be brief.".into(), ..preferring("Use tables\nwith totals") };
    let expected = format!(
        "# Report\n{BEGIN_MARKER}\n\n## Learned from use\n\n### Preferences\n\n- Use tables\n  with totals\n\n\
        ### Custom instructions\n\nBe brief.\n\n{END_MARKER}\n"
    );
    assert_eq!(stitch("# Report", &evolution).unwrap(), expected);
    assert_eq!(stitch("# Report\r\n", &evolution).unwrap(), expected.replace('\n', "\r\n"));
}

#[test]
fn the_headings_follow_the_language_of_the_entries() {
    assert!(stitch("", &preferring("提交前先运行 cargo clippy --all-targets")).unwrap().contains("### 偏好"));
    assert!(stitch("", &preferring("Call the weekly report 周报")).unwrap().contains("### Preferences"));
}

#[test]
fn only_the_block_changes() {
    let (before, after) = (format!("It opens with `{BEGIN_MARKER}`.\n\n"), "\r\nTail  ");
    let text = format!("{before}{BEGIN_MARKER}\nstale\n{END_MARKER}\n{after}");
    let block = stitch("", &preferring("fresh")).unwrap();
    assert_eq!(stitch(&text, &preferring("fresh")).unwrap(), format!("{before}{block}{after}"));
    assert_eq!(stitch(&text, &preferring(" ")).unwrap(), format!("{before}{after}"));
}

#[test]
fn markers_in_a_code_block_are_an_example() {
    let example = format!("````md\n```\n{BEGIN_MARKER}\n- sample\n{END_MARKER}\n````\n");
    let evolution = Evolution { custom_prompts: "```\ncode\n```".into(), ..preferring("fresh") };
    for text in [&example[..], "```\nnever closed\n"] {
        let stitched = stitch(text, &evolution).unwrap();
        assert_eq!(stitched, format!("{text}{}", stitch("", &evolution).unwrap()));
        assert_eq!(stitch(&stitched, &evolution).unwrap(), stitched);
        assert_eq!(unstitch(&stitched).preferences, ["fresh"]);
    }
}

#[test]
fn a_block_without_its_file_is_read_back_whole() {
    let of = |text: String| Evolution::of(&Files::from([(SKILL_FILE.into(), text)])).unwrap();
    for json in [
        r#"{"preferences": ["a\n- b\n\nc"], "constraints": ["d"], "contexts": ["e"], "fixes": ["f"], "custom_prompts": "g\n\n- h"}"#,
        r#"{"preferences": ["先写结论"], "constraints": ["不要删除"], "contexts": ["内网"], "fixes": ["重试"], "custom_prompts": "先问"}"#,
    ] {
        let evolution = Evolution::parse(json).unwrap();
        assert_eq!(of(stitch("# Title\n", &evolution).unwrap()), evolution);
    }
    let theirs = "## Learned\nSome prose,\nwrapped.\n### Hard Constraints\n* No emoji\n### On Windows\n1. Quote paths";
    let read = of(format!("{BEGIN_MARKER}\n{theirs}\n{END_MARKER}"));
    assert_eq!(read.preferences, ["Some prose,\nwrapped.", "On Windows: Quote paths"]);
    assert_eq!(read.constraints, ["No emoji"]);
}

#[test]
fn an_edit_anywhere_in_the_block_is_kept_in_its_place() {
    let json = r#"{"constraints": ["Use tabs.", "One\ntwo"], "fixes": ["Gone."], "custom_prompts": "Be brief."}"#;
    let mut files = Files::from([(SKILL_FILE.into(), String::new())]);
    Evolution::parse(json).unwrap().write_to(&mut files).unwrap();
    let before = files[SKILL_FILE].clone();
    let edited =
        before.replace("tabs", "spaces").replace("two", "three").replace("brief", "kind").replace("- Gone.", "");
    files.insert(SKILL_FILE.into(), edited);
    Evolution::keep_block_edits(&before, &mut files).unwrap();
    let expected = r#"{"constraints": ["Use spaces.", "One\nthree"], "custom_prompts": "Be kind."}"#;
    assert_eq!(Evolution::of(&files).unwrap(), Evolution::parse(expected).unwrap());
}

#[test]
fn markers_that_are_not_one_pair_are_an_error() {
    let (begin, end) = (BEGIN_MARKER, END_MARKER);
    for markers in [&[begin][..], &[end], &[end, begin], &[begin, begin, end], &[begin, end, begin, end]] {
        let error = stitch(&format!("Title\n{}", markers.join("\n")), &Evolution::default()).unwrap_err();
        assert!(error.message.contains("line 2"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn stitching_is_repeatable_and_can_be_undone(
        skill in "(.{0,6}\r?\n){0,3}",
        entry in "a(<!-- skill-evolution-manager:(begin|end) -->|[\r\n ]|.){0,8}",
    ) {
        let evolution = Evolution { custom_prompts: entry.clone(), ..preferring(&entry) };
        let stitched = stitch(&skill, &evolution).unwrap();
        prop_assert_eq!(stitched.matches(END_MARKER).count(), 1);
        prop_assert_eq!(&stitch(&stitched, &evolution).unwrap(), &stitched);
        prop_assert_eq!(stitch(&stitched, &Evolution::default()).unwrap(), skill);
    }
}
