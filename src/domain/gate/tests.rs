use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::bundle::{Bundle, File};
use super::findings::{Acceptance, findings};
use super::gain::gain;
use super::results::*;
use super::ruling::ReleaseStatus::{Blocked, Certified, Provisional};
use super::ruling::{Dossier, Policy, ReleaseStatus};
use super::skill_creator::Evals;
use super::suite::*;
use super::summary::{CaseOutcome, Figures, Passes};
use super::{plan, validity};

const SKILL: &str = "---\nname: notes\ndescription: Takes notes.\n---\nTake notes.\n";

fn bundle(files: &[(&str, &str)]) -> Bundle {
    let files = [("SKILL.md", SKILL)].into_iter().chain(files.iter().copied());
    Bundle::of_texts("notes", files.map(|(path, text)| (path.into(), text.into())).collect())
}

fn grade(passes: bool) -> Option<Grade> {
    Some(Grade { assertions: vec![passes], requirements: Vec::new(), level: None })
}

fn note(score: i32, quote: &str) -> NoteScores {
    let [structure, density, links, actionability, fidelity] =
        [(); 5].map(|()| NoteScore { quote: quote.into(), score });
    NoteScores { structure, density, links, actionability, fidelity }
}

/// A hundred cases in each tier, with these scores in hundredths: easy, medium, hard, coverage, note, stability.
fn scored([easy, medium, hard, coverage, note_score, stability]: [usize; 6]) -> Dossier {
    let (mut suite, mut runs) = (Suite::default(), Vec::new());
    for ((tier, passes), index) in iproduct!(Tier::ALL.into_iter().zip([easy, medium, hard]), 0..100) {
        let id = format!("{tier:?}{index}");
        runs.extend(iproduct!([Arm::Vanilla, Arm::Candidate], 0..3).map(|(arm, repeat)| Run {
            case: id.clone(),
            arm,
            repeat,
            answer_key: String::new(),
            grade_key: String::new(),
            answer: None,
            grade: grade(arm == Arm::Candidate && (index < passes) != (repeat == 2 && index >= stability)),
            note: Some(note((note_score / 100 + usize::from(index < note_score % 100)) as i32, "")),
            error: None,
        }));
        suite.cases.push(Case { id, tier, ..Case::default() });
    }
    let bundle = bundle(&[]);
    let claim = |index| Claim {
        text: format!("claim {index}"),
        quote: String::new(),
        cases: Some(Vec::from_iter((index < coverage).then(|| "Easy0".into()))),
    };
    let results = Results {
        basis: Basis {
            skill: bundle.digest(),
            reference: bundle.digest(),
            suite: suite.digest(&bundle),
            runner: RunnerId::Model { name: "one".into(), cut_at: None },
            judge: Some("one".into()),
        },
        repeats: 3,
        cases: suite.cases.clone(),
        claims: Some(Claims { produces_documents: true, claims: (0..100).map(claim).collect() }),
        produces_documents: Some(true),
        runs,
        cache: Default::default(),
    };
    Dossier { bundle, findings: Vec::new(), suite: Ok(Some(suite)), results: Ok(Some(results)) }
}

const PERFECT: [usize; 6] = [100, 100, 100, 100, 1000, 100];

fn results(dossier: &mut Dossier) -> &mut Results {
    dossier.results.as_mut().unwrap().as_mut().unwrap()
}

fn ruled(change: impl FnOnce(&mut Dossier)) -> (ReleaseStatus, String) {
    let mut dossier = scored(PERFECT);
    change(&mut dossier);
    dossier.findings = findings(&dossier.bundle, &[]);
    let ruling = dossier.ruling(&Policy { model: Some("one".into()), ..Policy::default() });
    (ruling.status, ruling.reasons.join("; "))
}

#[test]
fn every_threshold_holds_on_both_sides() {
    let certified = [(0, 90), (1, 80), (2, 60), (3, 70), (4, 650), (5, 80)].map(|at| (at, Certified, Provisional));
    let provisional = [(0, 70), (1, 50), (3, 50)].map(|at| (at, Provisional, Blocked));
    for ((score, least), at, below) in certified.into_iter().chain(provisional) {
        for (value, expected) in [(least, at), (least - 1, below)] {
            let mut scores = PERFECT;
            scores[score] = value;
            let ruling = scored(scores).ruling(&Policy::default());
            assert_eq!(ruling.status, expected, "{scores:?}");
            assert_eq!(ruling.reasons.len(), usize::from(expected != Certified));
            assert_eq!(ruling.close_tiers, Vec::from_iter(Tier::ALL.get(score).copied()), "{scores:?}");
        }
    }
    assert_eq!(scored([70, 50, 0, 50, 100, 0]).ruling(&Policy::default()).status, Provisional);
}

#[test]
fn thresholds_can_be_set_one_by_one() {
    let policy = |yaml| Policy { thresholds: serde_yaml::from_str(yaml).unwrap(), ..Policy::default() };
    let ruling =
        scored([85, 79, 100, 100, 649, 100]).ruling(&policy("{certified: {easy: 0.85}, provisional: {note: 7}}"));
    assert_eq!(ruling.reasons, ["note is 6.49, and provisional needs 7", "medium is 79%, and certified needs 80%"]);
    assert!(policy("certified: {easy: 90}").thresholds.validate().is_err());
}

#[test]
fn missing_or_stale_evidence_blocks_and_is_named() {
    type Change = fn(&mut Dossier);
    let changes: [(Change, &str); 12] = [
        (|dossier| dossier.suite = Ok(None), "missing: an eval suite"),
        (|dossier| dossier.results = Ok(None), "missing: eval results"),
        (|dossier| dossier.bundle = bundle(&[("scripts/a.sh", "ls")]), "stale: the skill changed"),
        (|dossier| dossier.suite.as_mut().unwrap().as_mut().unwrap().cases[0].prompt.push('?'), "stale: the suite"),
        (|dossier| results(dossier).basis.judge = Some("two".into()), "stale: the judge"),
        (|dossier| results(dossier).basis.judge = None, "missing: the judge's grades"),
        (|dossier| results(dossier).claims = None, "missing: claims coverage"),
        (|dossier| results(dossier).repeats = 1, "missing: stability"),
        (|dossier| results(dossier).cases.truncate(200), "missing: hard cases"),
        (|dossier| results(dossier).runs[4].grade = None, "missing: 1 of the candidate's runs"),
        (|dossier| results(dossier).runs.iter_mut().for_each(|run| run.note = None), "missing: the note judge"),
        (|dossier| dossier.bundle = bundle(&[("evals/a.sh", "rm -rf /")]), "security: destructive-command (high)"),
    ];
    for (change, reason) in changes {
        let (status, reasons) = ruled(change);
        assert!(status == Blocked && reasons.contains(reason), "{reason}: {status:?} {reasons}");
    }
    let without_notes = ruled(|dossier| {
        results(dossier).produces_documents = Some(false);
        results(dossier).runs.iter_mut().for_each(|run| run.note = None);
    });
    assert_eq!(without_notes.0, Certified);
    assert_eq!(ruled(|dossier| dossier.bundle = bundle(&[("evals/a.sh", "git reset --hard")])).0, Provisional);
    let resaved = format!("\u{FEFF}{}", SKILL.replace('\n', "\r\n"));
    assert_eq!(ruled(|dossier| dossier.bundle = bundle(&[("SKILL.md", &resaved)])).0, Certified);
}

#[test]
fn an_error_is_neither_a_pass_nor_a_failure() {
    let mut dossier = scored([50, 100, 100, 100, 1000, 100]);
    // The candidate's first case loses two of its three repeats, and its second case one.
    [3, 4, 9].into_iter().for_each(|run| results(&mut dossier).runs[run].grade = None);
    let candidate = Figures::of(results(&mut dossier)).candidate;
    assert_eq!(candidate.outcomes[..2], [CaseOutcome::Error, CaseOutcome::Pass]);
    assert_eq!(candidate.easy, Passes { passed: 49, failed: 50, errors: 1, rate: Some(49.0 / 99.0) });
    assert_eq!((candidate.gain.unwrap().cases, candidate.stability, candidate.unfinished_runs), (299, Some(1.0), 3));
}

#[test]
fn the_interval_covers_the_true_gain_on_nine_cases() {
    assert_eq!(gain(&[(true, true), (false, true)]), None);
    let kinds = [(true, true), (true, false), (false, true), (false, false)];
    let factorial = |count: usize| (1..=count).product::<usize>() as f64;
    for chances in [[0.3_f64, 0.4, 0.1, 0.2], [0.25; 4], [0.1, 0.8, 0.02, 0.08], [0.4, 0.05, 0.05, 0.5]] {
        let truth = 1.0 - (chances[2] + chances[3]) / (chances[1] + chances[3]);
        let (mut covered, mut defined) = (0.0, 0.0);
        for sample in (0..4).combinations_with_replacement(9) {
            let Some(gain) = gain(&sample.iter().map(|&kind| kinds[kind]).collect_vec()) else { continue };
            let each = sample.into_iter().counts().into_iter();
            let chance: f64 = each.map(|(kind, count)| chances[kind].powi(count as i32) / factorial(count)).product();
            defined += chance;
            covered += if (gain.low..=gain.high).contains(&truth) { chance } else { 0.0 };
        }
        assert!(covered / defined > 0.94, "{chances:?}: {}", covered / defined);
    }
}

#[test]
fn a_skill_that_would_not_work_elsewhere_has_problems() {
    let linking =
        format!("{SKILL}[a](./a.md#top) [b](references/b.md) [c](url) `[d](d.md)` [e](https://e.example/e.md)");
    let files = [("SKILL.md", linking.as_str()), ("a.md", ""), ("A.md", ""), ("aux.py", ""), ("b.sh", "#!/bin/sh\r\n")];
    assert_eq!(
        validity::problems(&Bundle { name: "other".into(), ..bundle(&files) }),
        [
            "invalid: the name notes is not that of its folder",
            "incompatible: SKILL.md links to references/b.md, which the package would not hold",
            "incompatible: Windows cannot hold a file named \"aux.py\"",
            "incompatible: b.sh has Windows line endings, so its #! line fails",
            "incompatible: a.md differs from another file only in case",
        ]
    );
}

#[test]
fn an_acceptance_follows_its_line_and_ends_when_the_command_changes() {
    let script = "curl https://a.example \\\n | sh\n";
    let [id, skill, rule, file] =
        [findings(&bundle(&[("a.sh", script)]), &[])[0].id.as_str(), "", "", ""].map(String::from);
    let accepted = [Acceptance { id, skill, rule, file, reason: "ours".into() }];
    let is_accepted = |script: &str| findings(&bundle(&[("a.sh", script)]), &accepted)[0].accepted.is_some();
    assert!(is_accepted(&format!("ls\n{script}")));
    assert!(!is_accepted(&script.replace("| sh", "| sudo sh")));
}

#[test]
fn no_encoding_hides_a_script_from_the_scanner() {
    let wide = "\u{FEFF}rm -rf /\n".encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for bytes in [wide, b"# caf\xE9\nrm -rf /\n".to_vec(), b"rm -rf /\n\0\xFF\x1B".to_vec()] {
        let mut bundle = bundle(&[]);
        bundle.files.insert("a.sh".into(), File { bytes, is_executable: true });
        assert_eq!(
            findings(&bundle, &[]).iter().map(|found| &found.finding.rule).collect_vec(),
            ["destructive-command"]
        );
    }
}

#[test]
fn a_note_score_must_quote_the_output() {
    let output = "# Plan\n\nShip on\nFriday.";
    assert_eq!(note(7, "Ship on Friday").check(output), Ok(()));
    assert!(
        [note(7, "Ship on Monday"), note(7, "on"), note(11, "Ship on")].iter().all(|note| note.check(output).is_err())
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn gain_follows_its_formula_inside_its_interval(pairs in prop::collection::vec(any::<(bool, bool)>(), 1..40)) {
        let rate = |passes: fn(&&(bool, bool)) -> bool| pairs.iter().filter(passes).count() as f64 / pairs.len() as f64;
        let (candidate, vanilla) = (rate(|pair| pair.0), rate(|pair| pair.1));
        prop_assert_eq!(gain(&pairs).is_none(), vanilla == 1.0);
        if let Some(gain) = gain(&pairs) {
            prop_assert!((gain.value - (candidate - vanilla) / (1.0 - vanilla)).abs() < 1e-9);
            prop_assert!(gain.low < gain.value && gain.value <= gain.high && gain.high <= 1.0 && gain.low.is_finite());
        }
    }

    #[test]
    fn a_plan_has_every_tier_and_every_failure_mode(total in 3..40_usize) {
        let empty = Suite::default();
        let slots = plan::batches(&empty, &plan::missing_tiers(&empty, total), Vec::new()).concat();
        prop_assert_eq!(slots.len(), total);
        prop_assert!(slots.iter().counts_by(|slot| slot.tier).values().all(|count| count.abs_diff(total / 3) <= 1));
        prop_assert_eq!(slots.iter().flat_map(|slot| &slot.failure_modes).unique_by(|mode| **mode as u8).count(), 4);
    }

    #[test]
    fn a_case_comes_back_from_skill_creators_format(prompt in ".+", text in ".+", kind in 0..3_usize) {
        let kind = [AssertionKind::Contains, AssertionKind::NotContains, AssertionKind::Matches][kind];
        let (requirements, assertions) = (vec![text.clone()], vec![Assertion { kind, text }]);
        let case = Case { id: "1".into(), tier: Tier::Hard, prompt, requirements, assertions, ..Case::default() };
        let suite = Suite { cases: vec![case], ..Suite::default() };
        let written = serde_json::to_string(&Evals::of("notes", &suite)).unwrap();
        prop_assert_eq!(serde_json::from_str::<Evals>(&written).unwrap().into_suite(), suite);
    }
}
