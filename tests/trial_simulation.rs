//! Seeded trials through the real decision code. `cargo test trial_simulation -- --nocapture` prints the rates.

use std::f64::consts::TAU;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use skillmill::domain::canary::{Canary, gets_candidate};
use skillmill::domain::ids::SkillId;
use skillmill::domain::trial::{Standing, Tally, Verdict, Winner};

const TRIALS: usize = 10_000;
const DEVIATION: f64 = 2.0;

fn score(random: &mut TestRng, mean: f64) -> i16 {
    let normal = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (TAU * random.random::<f64>()).cos();
    (mean + DEVIATION * normal).round().clamp(1.0, 10.0) as i16
}

/// One trial, looked at after every comparison and every score. A side that is full takes no more scores.
fn is_promoted(random: &mut TestRng, gain: f64, scores_a_side: u32, with_replay: bool) -> bool {
    let (main, candidate) = (6.0 - gain.max(0.0) / 2.0, 6.0 - gain.max(0.0) / 2.0 + gain);
    let mut standing = Standing {
        replay: Tally::default(),
        canary: Canary::default(),
        is_first: false,
        is_over: false,
        in_use: scores_a_side > 0,
    };
    loop {
        let is_full = [standing.canary.main, standing.canary.candidate].map(|side| side.scores == scores_a_side);
        if with_replay && standing.replay.wants_more(false) {
            // The judge sees as much noise as live scores have.
            standing.replay.count(
                [Winner::Base, Winner::Neither, Winner::Candidate]
                    [(score(random, candidate).cmp(&score(random, main)) as i8 + 1) as usize],
            );
        } else if is_full == [true, true] {
            standing.is_over = true;
        } else {
            let has_candidate = is_full[0] || !is_full[1] && random.next_u32().is_multiple_of(2);
            standing.canary.count(has_candidate, score(random, if has_candidate { candidate } else { main }));
        }
        if let Some((verdict, _)) = standing.verdict() {
            return verdict == Verdict::Promoted;
        }
    }
}

fn promoted_share(gain: f64, scores_a_side: u32, with_replay: bool) -> f64 {
    let mut random = TestRng::from_seed(RngAlgorithm::XorShift, b"skillmill trials");
    let share = (0..TRIALS).filter(|_| is_promoted(&mut random, gain, scores_a_side, with_replay)).count() as f64
        / TRIALS as f64;
    println!("gain {gain:+}, {scores_a_side} scores a side, replay {with_replay}: promoted {:.2}%", share * 100.0);
    share
}

#[test]
fn an_equal_or_worse_candidate_is_rarely_promoted_by_either_route() {
    for scores_a_side in [0, 5, 30, 100] {
        assert!(promoted_share(0.0, scores_a_side, true) <= 0.05);
        assert!(promoted_share(-1.0, scores_a_side, true) <= 0.015);
    }
}

#[test]
fn a_better_candidate_is_mostly_promoted_with_or_without_replay() {
    for with_replay in [false, true] {
        assert!(promoted_share(1.0, 100, with_replay) >= 0.70);
        assert!(promoted_share(2.0, 30, with_replay) >= 0.75);
    }
}

#[test]
fn half_of_the_conversations_get_the_candidate() {
    let skill = SkillId(uuid::Uuid::nil());
    let count = (0..2000).filter(|chat| gets_candidate(skill, 2, &format!("chat-{chat}"))).count();
    assert!((900..1100).contains(&count), "{count}");
}
