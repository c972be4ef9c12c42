//! Names a skill and says when to use it, in words that recur in its requests.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::domain::atom::{Atom, LessonKind};
use crate::domain::pattern::pattern;
use crate::domain::proposal::{Naming, NewRule};
use crate::domain::skill::RuleKind;
use crate::domain::skill_document::slug;
use crate::domain::text::language::{LANGUAGE, plain_verb};
use crate::domain::text::words::words;
use crate::domain::text::{Tongue, capitalised, is_han};

#[derive(Default)]
struct Keyword {
    forms: Vec<String>,
    /// Where it stood in each request that had it, from 0 to 1.
    places: Vec<f32>,
    strength: f32,
}

impl Keyword {
    fn form(&self) -> &str {
        self.forms
            .iter()
            .counts()
            .into_iter()
            .max_by_key(|(form, count)| (*count, std::cmp::Reverse((form.len(), *form))))
            .map_or("", |(form, _)| form)
    }

    fn place(&self) -> f32 {
        if self.places.is_empty() { 1.0 } else { self.places.iter().sum::<f32>() / self.places.len() as f32 }
    }
}

/// `elsewhere` gives the share of the user's other atoms that have each term. `example` is the most typical request.
pub fn naming(atoms: &[&Atom], example: &NewRule, elsewhere: &HashMap<String, f32>, tongue: Tongue) -> Option<Naming> {
    let keywords = keywords(atoms, elsewhere);
    let strongest = keywords.first()?.strength;
    let leading = keywords
        .iter()
        .take(3)
        .enumerate()
        .filter(|(rank, word)| word.strength >= strongest * if *rank < 2 { 0.25 } else { 0.45 });
    let is_verb = |word: &Keyword| word.place() < 0.5 && plain_verb(word.form()).is_some();
    let mut leading: Vec<&Keyword> = leading.map(|(_, word)| word).collect();
    if !leading.iter().any(|word| is_verb(word))
        && let Some(verb) =
            keywords.iter().find(|word| is_verb(word) && word.places.len() * 5 >= atoms.len() && word.places.len() > 1)
    {
        leading.truncate(2);
        leading.push(verb);
    }
    leading.sort_by(|left, right| left.place().total_cmp(&right.place()));
    let verb = leading
        .iter()
        .position(|word| is_verb(word))
        .map(|verb| leading.remove(verb))
        .and_then(|word| plain_verb(word.form()));
    let title_words: Vec<&str> = verb.as_deref().into_iter().chain(leading.iter().map(|word| word.form())).collect();
    let title = capitalised(&title_words.join(tongue.pick(" ", "")));
    let name = slug(&title_words.join(" "));
    let longer = keywords.iter().map(Keyword::form).filter(|form| !title_words.contains(form)).take(3);
    let names = std::iter::once(name.clone()).chain(longer.map(|form| slug(&format!("{name} {form}")))).collect();

    let about = keywords
        .iter()
        .filter(|word| word.strength >= strongest * 0.2)
        .take(6)
        .map(Keyword::form)
        .join(tongue.pick(", ", "、"));
    let request = pattern!("<[a-z]+>").replace_all(&example.text, "…");
    let description = tongue.pick(
        format!("{title}. Use when the user asks something like {request} or the task is about: {about}."),
        format!("{title}。当用户提出类似{request}的请求，或任务涉及{about}时使用。"),
    );
    Some(Naming {
        names,
        title,
        description: NewRule::new(RuleKind::Description, &description, example.evidence.clone()),
    })
}

/// The words that tell this skill from the user's others, strongest first. Each is in at least two conversations.
fn keywords(atoms: &[&Atom], elsewhere: &HashMap<String, f32>) -> Vec<Keyword> {
    let mut keywords: BTreeMap<String, Keyword> = BTreeMap::new();
    for lesson in atoms.iter().flat_map(|atom| &atom.lessons) {
        let said = words(&lesson.text);
        let count = said.len() as f32;
        for (index, word) in said.into_iter().enumerate().unique_by(|(_, word)| word.term.clone()) {
            let keyword = keywords.entry(word.term).or_default();
            keyword.forms.push(word.form);
            keyword.places.extend((lesson.kind == LessonKind::Request).then_some(index as f32 / count));
        }
    }
    for (term, keyword) in &mut keywords {
        let conversations =
            atoms.iter().filter(|atom| atom.terms.contains_key(term)).map(|atom| atom.trajectory_id).unique().count();
        let form = keyword.form();
        let is_telling = conversations > 1
            && !LANGUAGE.vague_words.has(form)
            && form.chars().count() > if form.starts_with(is_han) { 1 } else { 2 };
        let share = (keyword.places.len() as f32 + 0.25 * conversations as f32) / atoms.len() as f32;
        keyword.strength = f32::from(is_telling) * share * (1.0 - elsewhere.get(term).unwrap_or(&0.0)).powi(2);
    }
    keywords
        .into_values()
        .filter(|keyword| keyword.strength > 0.0)
        .sorted_by(|left, right| right.strength.total_cmp(&left.strength))
        .collect()
}
