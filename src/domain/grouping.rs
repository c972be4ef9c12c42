//! Decides which atoms are the same kind of task.
//!
//! Similarity is part meaning and part shared words. No fixed threshold suits both a help desk, where every request
//! resembles every other, and a developer, whose tasks of one kind hardly do. So two groups join when they are about
//! as like each other as each is like itself. Where commands were run, [their routines](super::routine) decide.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::atom::Terms;
use super::clustering::{Cluster, agglomerate};
use super::routine::{Kinship, Routine, is_deed};
use super::vector::{add, dot};

/// The part of similarity that comes from embeddings. The rest comes from words.
const MEANING_SHARE: f32 = 0.45;
const NO_SHARED_WORD: f32 = 0.06;
/// Below this, two groups have nothing to do with each other.
const UNRELATED: f32 = 0.2;
/// How much of the user's average similarity is discounted as telling nothing.
const BACKGROUND_SHARE: f32 = 0.6;
/// How far the atoms that share an ordinary word agree in meaning, from 0 (by chance) to 1.
const USUAL_AGREEMENT: f32 = 0.2;
/// The likeness at which groups join, at which skills with text of their own merge, and below which a skill splits.
const JOIN: f32 = 0.58;
const MERGE: f32 = 0.6;
const SPLIT: f32 = 0.48;
/// A few atoms beside a group this many times their number are more likely its fringe than a kind, so they join sooner.
const FRINGE_RATIO: f32 = 12.0;
const FRINGE_BONUS: f32 = 0.1;
/// Requests this alike are one task, however uniform each wording is and however differently the tasks went.
const SAME_REQUEST: f32 = 0.72;
const SAME_REQUEST_LINK: f32 = 0.3;
/// Each half of a split needs this many atoms.
const SPLIT_SIZE: usize = 5;
/// Two skills that fit an atom within this margin are a close call.
const CLOSE_CALL: f32 = 0.03;

pub struct Point<'a> {
    pub embedding: &'a [f32],
    /// The meaning of the request alone.
    pub request: &'a [f32],
    pub terms: &'a Terms,
}

/// The mean of some atoms. The dot product of two means is the average similarity between their atoms.
#[derive(Debug, Clone)]
pub struct Profile {
    meaning: Vec<f32>,
    request: Vec<f32>,
    /// Sorted by term.
    words: Vec<(usize, f32)>,
    routine: Routine,
    size: f32,
    within: f32,
}

impl Profile {
    pub fn similarity(&self, other: &Self) -> f32 {
        let (meaning, words) = self.parts(other);
        // Embeddings find any two texts in one language somewhat alike, so it counts against a pair to share no word.
        mix(meaning, words) - NO_SHARED_WORD * (1.0 - words / 0.04).max(0.0)
    }

    fn parts(&self, other: &Self) -> (f32, f32) {
        let (mut left, mut right, mut shared) = (0, 0, 0.0);
        while let (Some(own), Some(theirs)) = (self.words.get(left), other.words.get(right)) {
            if own.0 == theirs.0 {
                shared += own.1 * theirs.1;
            }
            left += usize::from(own.0 <= theirs.0);
            right += usize::from(own.0 >= theirs.0);
        }
        (dot(&self.meaning, &other.meaning), shared)
    }
}

/// How freely a group may be joined with others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// New atoms, and skills without text.
    Loose,
    /// It takes a little more to merge it, so that two skills do not merge and split by turns.
    Drafted,
    /// The user edited, froze, deleted or parted it, so it takes atoms and never merges.
    Fixed,
}

/// What is usual for one user: how much each word tells, and how alike any two atoms are.
pub struct Background {
    weights: HashMap<String, (usize, f32)>,
    discount: f32,
}

impl Background {
    pub fn of(sample: &[Point<'_>]) -> Self {
        let mut users: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (index, point) in sample.iter().enumerate() {
            point.terms.keys().for_each(|term| users.entry(term).or_default().push(index));
        }
        let size = sample.len() as f32;
        let spread = Spread::of(sample);
        // Common words say little. So do the rarest, which are mostly one-off values, and those that fit any subject.
        let weight = |count: f32| ((size + 10.0) / count).ln() * count / (count + (size / 100.0).max(1.0));
        let weigh = |(index, (term, users)): (usize, (&String, Vec<usize>))| {
            let focus = if is_deed(term) { 1.0 } else { spread.focus(&users) };
            (term.clone(), (index, weight(users.len() as f32) * focus))
        };
        let weights = users.into_iter().filter(|(_, users)| users.len() > 1).enumerate().map(weigh).collect();
        let mut background = Self { weights, discount: 0.0 };
        // A handful of atoms says little about what is usual, so the average starts from zero.
        background.discount = BACKGROUND_SHARE * background.profile(sample).within / (size * (size - 1.0) / 2.0 + 25.0);
        background
    }

    pub fn profile(&self, points: &[Point<'_>]) -> Profile {
        let size = points.len() as f32;
        let (mut meaning, mut request, mut words, mut with_itself) = (Vec::new(), Vec::new(), BTreeMap::new(), 0.0);
        let mut routine = Routine::default();
        for point in points {
            routine = routine.and(&Routine::of(point.terms.keys(), |deed| Some(self.weights.get(deed)?.1)));
            add(&mut meaning, point.embedding, 1.0 / size);
            add(&mut request, point.request, 1.0 / size);
            let known = point.terms.iter().filter_map(|(term, count)| Some((self.weights.get(term)?, count.sqrt())));
            let weighted: Vec<(usize, f32)> = known.map(|(&(index, weight), count)| (index, weight * count)).collect();
            // Words that the user has never used elsewhere count a little, or one shared word would make a match.
            let unknown = 0.5 * (point.terms.len() - weighted.len()).min(8) as f32;
            let known: f32 = weighted.iter().map(|(_, value)| value * value).sum();
            let length = (known + unknown).sqrt().max(1e-6);
            for (index, value) in weighted {
                *words.entry(index).or_default() += value / length / size;
            }
            with_itself += mix(1.0, known / (length * length));
        }
        let mut profile = Profile { meaning, request, words: words.into_iter().collect(), routine, size, within: 0.0 };
        let (meaning, words) = profile.parts(&profile);
        profile.within = ((mix(meaning, words) * size * size - with_itself) / 2.0).max(0.0);
        profile
    }

    /// The similarity between two groups, as a share of the similarity within them.
    fn likeness(&self, left: &Cluster, right: &Cluster, link: f32) -> f32 {
        // A small group has shown little of its own cohesion, so its estimate leans on the link and on the other.
        let pairs = |group: &Cluster| group.size * (group.size - 1.0) / 2.0;
        let pooled = (left.within + right.within + 3.0 * link) / (pairs(left) + pairs(right) + 3.0);
        let guess = link + (pooled - link) / 2.0;
        let cohesion = |group: &Cluster| (group.within + 3.0 * guess) / (pairs(group) + 3.0);
        let above_background = |similarity: f32| (similarity - self.discount).max(1e-3);
        let is_fringe = left.size.min(right.size) * FRINGE_RATIO <= left.size.max(right.size);
        (link - self.discount) / (above_background(cohesion(left)) * above_background(cohesion(right))).sqrt()
            + if is_fringe { FRINGE_BONUS } else { 0.0 }
    }

    /// Sorts groups into kinds of task, and gives the indexes in each kind.
    pub fn kinds(&self, groups: &[(Profile, Standing)]) -> Vec<Vec<usize>> {
        self.join(groups, JOIN)
    }

    fn join(&self, groups: &[(Profile, Standing)], likeness: f32) -> Vec<Vec<usize>> {
        let standing = |cluster: &Cluster| cluster.members.iter().map(|&member| groups[member].1).max();
        let ask_the_same = |left: &Cluster, right: &Cluster, link: f32| {
            let pairs = left.members.iter().take(4).cartesian_product(right.members.iter().take(4));
            let margins =
                pairs.map(|(&left, &right)| dot(&groups[left].0.request, &groups[right].0.request) - SAME_REQUEST);
            link >= SAME_REQUEST_LINK && margins.sum::<f32>() >= 0.0
        };
        let routine = |cluster: &Cluster| {
            cluster.members.iter().take(8).fold(Routine::default(), |all, &member| all.and(&groups[member].0.routine))
        };
        let may_join = |left: &Cluster, right: &Cluster, link: f32| {
            if link < UNRELATED {
                return false;
            }
            let found = match routine(left).kinship(&routine(right)) {
                Kinship::Same => 1.0,
                Kinship::Astray if ask_the_same(left, right, link) => 1.0,
                Kinship::Other | Kinship::Astray => return false,
                Kinship::Unknown => Some(self.likeness(left, right, link))
                    .filter(|found| *found >= MERGE || !ask_the_same(left, right, link))
                    .unwrap_or(1.0),
            };
            found >= likeness
                && match (standing(left), standing(right)) {
                    (Some(Standing::Loose), _) | (_, Some(Standing::Loose)) => true,
                    (Some(Standing::Drafted), Some(Standing::Drafted)) => found >= MERGE,
                    _ => false,
                }
        };
        let start = groups.iter().enumerate().map(|(index, (profile, _))| cluster(index, profile)).collect();
        let joined = agglomerate(start, |left, right| groups[left].0.similarity(&groups[right].0), may_join);
        joined.into_iter().map(|cluster| cluster.members).collect()
    }

    /// For a skill that has become too broad, the part that stays and the part that leaves.
    pub fn split(&self, points: &[Point<'_>]) -> Option<(Profile, Profile)> {
        if points.len() < 2 * SPLIT_SIZE {
            return None;
        }
        let singles: Vec<_> = points.chunks(1).map(|point| (self.profile(point), Standing::Loose)).collect();
        let mut parts = self.join(&singles, SPLIT);
        parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
        let profile =
            |part: &[usize]| self.profile(&part.iter().map(|&index| Point { ..points[index] }).collect::<Vec<_>>());
        parts.get(1).filter(|part| part.len() >= SPLIT_SIZE).map(|leaving| (profile(&parts[0]), profile(leaving)))
    }

    /// The index of each group that an atom could join, with their similarity.
    pub fn fitting<'a>(
        &self,
        atom: &Profile,
        groups: impl Iterator<Item = &'a Profile>,
    ) -> impl Iterator<Item = (usize, f32)> {
        groups.enumerate().filter_map(|(index, group)| {
            let link = atom.similarity(group);
            let fits = || match atom.routine.kinship(&group.routine) {
                Kinship::Unknown => self.likeness(&Cluster::single(0), &cluster(0, group), link) >= JOIN,
                known => known == Kinship::Same,
            };
            (link >= UNRELATED && fits()).then_some((index, link))
        })
    }

    /// The indexes of up to three skills that fit an atom, best first, when the best is not clearly the best.
    pub fn close_call(&self, atom: &Profile, skills: &[&Profile]) -> Option<Vec<usize>> {
        let mut fitting: Vec<_> = self.fitting(atom, skills.iter().copied()).collect();
        fitting.sort_by(|left, right| right.1.total_cmp(&left.1));
        let is_close = fitting.len() > 1 && fitting[0].1 - fitting[1].1 < CLOSE_CALL;
        is_close.then(|| fitting.iter().take(3).map(|(index, _)| *index).collect())
    }
}

/// Where the meanings of some atoms lie from their mean.
struct Spread {
    /// Each with its square.
    offsets: Vec<(Vec<f32>, f32)>,
    variance: f32,
}

impl Spread {
    fn of(sample: &[Point<'_>]) -> Self {
        let (size, mut mean) = (sample.len() as f32, Vec::new());
        sample.iter().for_each(|point| add(&mut mean, point.embedding, 1.0 / size));
        let offset = |point: &Point<'_>| {
            let mut offset = point.embedding.to_vec();
            add(&mut offset, &mean, -1.0);
            let square = dot(&offset, &offset);
            (offset, square)
        };
        let offsets = sample.iter().map(offset).collect_vec();
        Self { variance: offsets.iter().map(|(_, square)| square / size).sum::<f32>().max(1e-6), offsets }
    }

    /// What a word is worth for keeping to one subject, from how alike the atoms that use it are. An ordinary one has 1.
    fn focus(&self, users: &[usize]) -> f32 {
        let (count, mut sum, mut squares) = (users.len() as f32, Vec::new(), 0.0);
        for (offset, square) in users.iter().map(|&user| &self.offsets[user]) {
            add(&mut sum, offset, 1.0);
            squares += square;
        }
        let agreement = (dot(&sum, &sum) - squares).max(0.0) / (count * (count - 1.0) * self.variance);
        // A few uses show little, so the estimate starts from the ordinary.
        ((count * agreement / USUAL_AGREEMENT + 3.0) / (count + 3.0)).min(1.5).sqrt()
    }
}

fn mix(meaning: f32, words: f32) -> f32 {
    MEANING_SHARE * meaning + (1.0 - MEANING_SHARE) * words
}

fn cluster(index: usize, profile: &Profile) -> Cluster {
    Cluster { members: vec![index], size: profile.size, within: profile.within }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::vector::unit;

    /// Six atoms for each of two subjects, with a little of their own in each.
    fn two_subjects() -> Vec<(Vec<f32>, Terms)> {
        let atom = |index: usize| {
            let mut embedding = vec![0.0; 14];
            embedding[index / 6] = 1.0;
            embedding[2 + index] = 0.5;
            (unit(embedding), Terms::from([(format!("subject{}", index / 6), 1.0), ("shared".into(), 1.0)]))
        };
        (0..12).map(atom).collect()
    }

    fn points(atoms: &[(Vec<f32>, Terms)]) -> Vec<Point<'_>> {
        atoms.iter().map(|(embedding, terms)| Point { embedding, request: embedding, terms }).collect()
    }

    #[test]
    fn twins_merge_unless_the_user_fixed_one() {
        let atoms = two_subjects();
        let points = points(&atoms);
        let background = Background::of(&points);
        let kinds = |first: Standing| {
            let standings = [first, Standing::Drafted, Standing::Drafted, Standing::Loose];
            let groups: Vec<_> = points.chunks(3).map(|part| background.profile(part)).zip(standings).collect();
            background
                .kinds(&groups)
                .into_iter()
                .map(|kind| kind.into_iter().sorted().collect_vec())
                .sorted()
                .collect_vec()
        };
        assert_eq!(kinds(Standing::Drafted), [vec![0, 1], vec![2, 3]]);
        assert_eq!(kinds(Standing::Fixed), [vec![0], vec![1], vec![2, 3]]);
    }

    #[test]
    fn of_two_words_that_are_as_rare_the_one_that_keeps_to_a_subject_weighs_more() {
        let mut atoms = two_subjects();
        atoms.iter_mut().step_by(2).for_each(|(_, terms)| terms.extend([("confirm".into(), 1.0)]));
        let weights = Background::of(&points(&atoms)).weights;
        assert!(weights["subject0"].1 > 2.0 * weights["confirm"].1, "{weights:?}");
    }

    #[test]
    fn only_a_skill_with_two_subjects_splits() {
        let atoms = two_subjects();
        let background = Background::of(&points(&atoms));
        assert!(background.split(&points(&atoms)).is_some());
        assert!(background.split(&points(&[&atoms[..6], &atoms[..6]].concat())).is_none());
    }
}
