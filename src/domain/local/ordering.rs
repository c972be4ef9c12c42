//! Lessons that recur across atoms, and the order in which they usually come.

use itertools::Itertools;

use crate::domain::atom::{Atom, Lesson};
use crate::domain::skill::Evidence;

/// One lesson in one atom.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub atom: &'a Atom,
    pub lesson: &'a Lesson,
    /// Its place among the atom's lessons.
    pub order: usize,
}

pub fn sightings<'a>(atoms: &[&'a Atom]) -> Vec<Sighting<'a>> {
    let of_atom =
        |&atom: &&'a Atom| atom.lessons.iter().enumerate().map(move |(order, lesson)| Sighting { atom, lesson, order });
    atoms.iter().flat_map(of_atom).collect()
}

/// The same thing seen in several atoms, once in each.
#[derive(Clone)]
pub struct Recurring<'a>(pub Vec<Sighting<'a>>);

impl<'a> Recurring<'a> {
    pub fn new(sightings: impl IntoIterator<Item = Sighting<'a>>) -> Self {
        let in_order = sightings.into_iter().sorted_by_key(|sighting| (sighting.atom.id, sighting.order));
        Self(in_order.unique_by(|sighting| sighting.atom.id).collect())
    }

    pub fn conversations(&self) -> usize {
        self.0.iter().map(|sighting| sighting.atom.trajectory_id).unique().count()
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        self.0.iter().map(|sighting| Evidence::of(sighting.atom, sighting.lesson)).collect()
    }

    /// Its sightings beside those of `other` in the same atoms.
    pub fn beside(&self, other: &Self) -> Vec<(Sighting<'a>, Sighting<'a>)> {
        self.0
            .iter()
            .filter_map(|own| Some((*own, *other.0.iter().find(|theirs| theirs.atom.id == own.atom.id)?)))
            .collect()
    }

    /// How far through its atoms it comes on average, from 0 to 1.
    fn place(&self) -> f32 {
        self.0.iter().map(|sighting| sighting.order as f32 / sighting.atom.lessons.len() as f32).sum::<f32>()
            / self.0.len() as f32
    }
}

/// A line of the procedure, with what it was seen in.
pub struct Step<'a> {
    pub text: String,
    pub seen: Recurring<'a>,
}

/// Puts each step after those that usually came before it in the atoms that had both.
pub fn in_usual_order(mut steps: Vec<Step<'_>>) -> Vec<Step<'_>> {
    steps.sort_by(|left, right| left.seen.place().total_cmp(&right.seen.place()));
    let lead = |first: &Step, second: &Step| -> isize {
        first.seen.beside(&second.seen).iter().map(|(own, other)| other.order.cmp(&own.order) as isize).sum()
    };
    let mut ordered = Vec::new();
    while !steps.is_empty() {
        let overtaken = |step: &Step| steps.iter().map(|other| lead(other, step).max(0)).sum::<isize>();
        let next = steps.iter().position_min_by_key(overtaken).unwrap_or(0);
        ordered.push(steps.remove(next));
    }
    ordered
}
