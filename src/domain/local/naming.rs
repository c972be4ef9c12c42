//! Names a skill and says when to use it, in words that recur in its requests.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::chore::Chore;
use crate::domain::atom::{Atom, LessonKind, Subject};
use crate::domain::pattern::pattern;
use crate::domain::proposal::{Naming, NewRule};
use crate::domain::skill::RuleKind;
use crate::domain::skill_document::slug;
use crate::domain::text::language::{LANGUAGE, cues, plain_verb};
use crate::domain::text::words::{Word, identifier_words, terms, words};
use crate::domain::text::{capitalised, is_han};
use crate::domain::vector::{Meanings, blend, dot};

const CANDIDATES: usize = 12;
const REQUESTS_COMPARED: usize = 20;

/// The words that tell a skill's atoms from the user's others.
pub struct Vocabulary<'a> {
    atoms: &'a [Atom],
    elsewhere: &'a HashMap<String, f32>,
    requests: Vec<(&'a str, Vec<Word>)>,
    /// Each is in at least two conversations, so none is a particular of one. Strongest first.
    candidates: Vec<(Word, f32)>,
}

/// What a skill is about.
pub struct Topic {
    title: Vec<String>,
    keywords: Vec<String>,
    /// The requests share its subject. Otherwise a command gave the title, or nothing better was found.
    pub is_asked_for: bool,
}

impl<'a> Vocabulary<'a> {
    /// `elsewhere` gives the share of the user's other atoms that have each term.
    pub fn of(atoms: &'a [Atom], elsewhere: &'a HashMap<String, f32>) -> Self {
        let requests = atoms.iter().flat_map(|atom| atom.lessons_of(LessonKind::Request));
        let requests = requests.map(|request| (request.text.as_str(), words(&request.text))).collect_vec();
        let mut forms: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let written = atoms.iter().flat_map(|atom| &atom.lessons).flat_map(|lesson| words(&lesson.text));
        // The user's own form of a word counts double.
        for word in written.chain(requests.iter().flat_map(|(_, said)| said.clone())) {
            forms.entry(word.term).or_default().push(word.form);
        }
        let rate = |(term, forms): (String, Vec<String>)| {
            let counts = forms.iter().counts();
            // The plain form, if it is at all common.
            let form = forms.iter().min_by_key(|form| (counts[form] * 5 < forms.len(), form.len(), *form))?.clone();
            let plural = format!("{form}s");
            let form =
                if counts.get(&plural) > counts.get(&form) && !LANGUAGE.verbs.has(&form) { plural } else { form };
            let having = atoms.iter().filter(|atom| atom.terms.contains_key(&term));
            let conversations = having.map(|atom| atom.trajectory_id).unique().count();
            let asked = requests.iter().filter(|(_, said)| said.iter().any(|word| word.term == term)).count();
            let share = (asked as f32 + 0.3 * conversations as f32) / atoms.len() as f32;
            let strength = share * (1.0 - elsewhere.get(&term).unwrap_or(&0.0));
            let is_word =
                form.chars().count() > if form.starts_with(is_han) || is_acronym(&requests, &form) { 1 } else { 2 };
            (conversations > 1 && is_word && !LANGUAGE.vague_words.has(&form) && !cues().frustration.marks(&form))
                .then_some((Word { form, term }, strength))
        };
        let candidates = forms.into_iter().filter_map(rate).sorted_by(|left, right| right.1.total_cmp(&left.1));
        let candidates = candidates.take(CANDIDATES).collect();
        Self { atoms, elsewhere, requests, candidates }
    }

    /// The texts whose meanings [`Self::topic`] needs.
    pub fn texts(&self) -> Vec<String> {
        let requests = self.requests.iter().take(REQUESTS_COMPARED).map(|(text, _)| (*text).to_owned());
        requests.chain(self.candidates.iter().map(|(word, _)| word.form.clone())).collect()
    }

    pub fn topic(&self, chore: &Chore<'_>, meanings: &Meanings) -> Option<Topic> {
        // Of the words that recur, the subject is the one that means most nearly what the requests mean.
        let gist = blend(self.requests.iter().take(REQUESTS_COMPARED).map(|(text, _)| (meanings.of(text), 1.0)));
        let rate =
            |(word, strength): &'_ (Word, f32)| (word.clone(), strength * dot(&gist, meanings.of(&word.form)).max(0.1));
        let ranked = self.candidates.iter().map(rate).sorted_by(|left, right| right.1.total_cmp(&left.1)).collect_vec();
        let (strongest, strength) = ranked.first()?;
        let verbs = self.verbs();
        let mut things = ranked.iter().filter(|(word, own)| !verbs.contains_key(&word.term) && *own >= 0.3 * strength);
        let (subject, strength) = things.next().map_or((strongest, strength), |(word, own)| (word, own));
        let runner_up = things.next().filter(|(_, own)| *own >= 0.55 * strength).map(|(word, _)| word);
        let keywords = ranked
            .iter()
            .filter(|(_, own)| *own >= 0.2 * strength)
            .take(5)
            .map(|(word, _)| word.form.clone())
            .collect_vec();
        let asking = self.asking(subject);
        let is_asked_for = asking > 1 && asking * 2 >= self.requests.len() && !cues().trouble.marks(&subject.form);
        let asked = self.request_title(subject, runner_up);
        // Two requests share a word by chance, unless they also agree on what is to be done with it.
        let is_agreed =
            |(verb, count): &(String, usize)| *verb == asked[0] && *count > 1 && !LANGUAGE.light_verbs.has(verb);
        let is_common =
            asking.max(runner_up.map_or(0, |word| self.asking(word))) > 2 && plain_verb(&asked[0]).is_some();
        let is_named = is_asked_for && (is_common || verbs.values().any(is_agreed));
        let by_deeds = || match chore.known_title() {
            Some(title) => Some(title.split(' ').map(str::to_owned).collect()),
            None if chore.only_looks() && self.is_repair() => {
                let program = chore.main_command()?.split(' ').next()?;
                Some(vec![
                    "diagnose".into(),
                    if is_asked_for { subject.form.clone() } else { format!("problems with {program}") },
                ])
            }
            None => Some(self.command_title(chore, subject, &keywords)).filter(|title| !title.is_empty()),
        };
        let title = self.tool_title().or_else(|| by_deeds().filter(|_| !is_named)).unwrap_or(asked).into_iter();
        Some(Topic {
            title: title
                .map(|word| if is_acronym(&self.requests, &word) { word.to_uppercase() } else { word })
                .collect(),
            keywords,
            is_asked_for,
        })
    }

    /// How many requests have the word.
    fn asking(&self, wanted: &Word) -> usize {
        self.requests.iter().filter(|(_, said)| said.iter().any(|word| word.term == wanted.term)).count()
    }

    /// Whether most requests report that something is wrong.
    fn is_repair(&self) -> bool {
        let reports = |text: &str| cues().trouble.marks(text) || text.starts_with("Why ");
        self.requests.iter().filter(|(text, _)| reports(text)).count() * 2 > self.requests.len()
    }

    /// A verb and what the main command works on: `helm upgrade` gives "upgrade helm".
    fn command_title(&self, chore: &Chore<'_>, subject: &Word, keywords: &[String]) -> Vec<String> {
        let Some(action) = chore.main_command() else { return Vec::new() };
        let action =
            pattern!(r"^(pnpm|npm|yarn|bun|uv|poetry|cargo|make|just|rake|git) |\.\w+\b").replace_all(action, " ");
        let mut title = words(&action).into_iter().map(|word| word.form).collect_vec();
        let own_verb =
            title.iter().rposition(|word| LANGUAGE.verbs.has(word) && word != "run").map(|verb| title.remove(verb));
        title.retain(|word| !cues().fetching.marks(&format!(" {word}")));
        let is_thing = !title.contains(&subject.form) && Some(&subject.form) != own_verb.as_ref();
        if self.is_repair() {
            return ["fix".into(), "failing".into()].into_iter().chain(title).collect();
        }
        if own_verb.is_some() && title.len() == 1 && is_thing && chore.changes_files() {
            title.push("changes".into());
        }
        title.extend((title.len() < 2 && is_thing && subject.form.is_ascii()).then(|| subject.form.clone()));
        let is_said = |form: &String| self.requests.iter().flat_map(|(_, said)| said).any(|word| word.form == *form);
        let said =
            || keywords.iter().find(|word| LANGUAGE.verbs.has(word) && is_said(word) && !title.contains(word)).cloned();
        let verb = own_verb.or_else(said).or_else(|| self.verb(&title)).unwrap_or_else(|| "run".into());
        [verb].into_iter().chain(title).collect()
    }

    /// A tool that most of these tasks call, and few others, was named for the task by whoever made it.
    fn tool_title(&self) -> Option<Vec<String>> {
        let own_tools = |atom: &'a Atom| {
            let calls = atom.lessons.iter().filter(|lesson| matches!(lesson.subject, Some(Subject::Arguments(_))));
            calls.map(|lesson| lesson.text.as_str()).unique()
        };
        let acted = self.atoms.iter().filter(|atom| own_tools(atom).next().is_some()).count();
        let is_telling = |(tool, count): &(&str, usize)| {
            let is_asked_for = identifier_words(tool)
                .iter()
                .any(|word| self.candidates.iter().take(5).any(|(known, _)| known.term == word.term));
            let is_rare = self.elsewhere.get(&format!("@{tool}")).is_none_or(|share| *share < 0.15);
            *count > 1 && count * 5 >= acted * 2 && is_asked_for && is_rare && !cues().look_up.marks(tool)
        };
        let (tool, _) = self
            .atoms
            .iter()
            .flat_map(own_tools)
            .counts()
            .into_iter()
            .filter(is_telling)
            .max_by_key(|&(tool, count)| (count, tool))?;
        let mut title = identifier_words(tool).into_iter().map(|word| word.form).collect_vec();
        match title.iter().position(|word| LANGUAGE.verbs.has(word)) {
            Some(verb) => title[..=verb].rotate_right(1),
            None => drop(title.splice(0..0, self.verb(&[]))),
        }
        Some(title)
    }

    /// A verb, the subject, and a word that keeps standing beside the subject or is nearly as telling.
    fn request_title(&self, subject: &Word, runner_up: Option<&Word>) -> Vec<String> {
        if let Some((verb, thing)) = plain_verb(&subject.form).filter(|_| subject.form.ends_with("ing")).zip(runner_up)
        {
            return vec![verb, thing.form.clone()];
        }
        let verbs = self.verbs();
        let pairs = self.requests.iter().flat_map(|(text, said)| said.windows(2).map(move |pair| (*text, pair)));
        let phrases = pairs.filter(|(text, pair)| {
            let is_adjacent = [" ", "", "-"]
                .iter()
                .any(|gap| text.to_lowercase().contains(&format!("{}{gap}{}", pair[0].form, pair[1].form)));
            let is_plain = |word: &Word| {
                word.term == subject.term || !verbs.contains_key(&word.term) && !LANGUAGE.vague_words.has(&word.form)
            };
            is_adjacent && pair.iter().any(|word| word.term == subject.term) && pair.iter().all(is_plain)
        });
        let counted = phrases.map(|(_, pair)| [pair[0].form.clone(), pair[1].form.clone()]).counts();
        let usual = counted
            .into_iter()
            .filter(|(_, count)| *count > 1 && count * 4 >= self.requests.len())
            .max_by_key(|(phrase, count)| (*count, phrase.clone()));
        let phrase = match usual {
            Some((phrase, _)) if subject.form.starts_with(is_han) => vec![phrase.concat()],
            Some((phrase, _)) => phrase.to_vec(),
            None => runner_up
                .into_iter()
                .filter(|word| word.form.is_ascii() && !word.form.ends_with("ed"))
                .filter(|word| plain_verb(&word.form).is_none() || plain_verb(&subject.form).is_some())
                // "Turn this timeline into a postmortem" is about two things, and not a kind of one.
                .filter(|word| !self.requests.iter().any(|(text, _)| text.contains(&format!("{} into ", word.form))))
                .chain([subject])
                .map(|word| word.form.clone())
                .collect(),
        };
        let plain = (phrase.len() == 1 && subject.form.is_ascii() && plain_verb(&subject.form).is_none())
            .then(|| "handle".to_owned());
        let verb = self.verb(&phrase).or(plain);
        let link = verb.as_ref().and_then(|verb| self.link(verb, &phrase.join(" ")));
        verb.into_iter().chain(link).chain(phrase).collect()
    }

    /// The small word that the requests mostly put before the object: "deploy to staging", "open a PR".
    fn link(&self, verb: &str, object: &str) -> Option<String> {
        let before = |(text, _): &(&str, Vec<Word>)| {
            let text = text.to_lowercase();
            let (between, _) = text.split_once(verb)?.1.split_once(&format!(" {object}"))?;
            between.rsplit(' ').next().map(str::to_owned)
        };
        let all = self.requests.iter().filter_map(before).collect_vec();
        let is_usual = |link: &&str| all.iter().filter(|before| before == link).count() * 2 > all.len();
        ["a", "an", "to", "with", "onto", "from", "for"].into_iter().find(is_usual).map(str::to_owned)
    }

    /// The verb that the requests use most.
    fn verb(&self, beside: &[String]) -> Option<String> {
        let usual = self.verbs().into_values().filter(|(verb, count)| {
            !beside.contains(verb) && !LANGUAGE.vague_words.has(verb) && count * 6 >= self.requests.len()
        });
        usual
            .max_by_key(|(verb, count)| {
                (*count, self.candidates.iter().any(|(word, _)| word.form == *verb), std::cmp::Reverse(verb.len()))
            })
            .map(|(verb, _)| verb)
    }

    /// By term, the words that the requests use as verbs, and how often. "A release" is none.
    fn verbs(&self) -> BTreeMap<String, (String, usize)> {
        let mut verbs = BTreeMap::new();
        for (text, said) in &self.requests {
            let spoken = text.split_whitespace().map(str::to_lowercase).collect_vec();
            let leads = |before: &str| pattern!("^(to|you|me|i|please|and|let's|help|with|.*,)?$").is_match(before);
            let before = std::iter::once("").chain(spoken.iter().map(String::as_str));
            let led = spoken
                .iter()
                .zip(before)
                .filter(|(_, before)| leads(before))
                .map(|(word, _)| word.clone())
                .collect_vec();
            for word in said.iter().filter(|word| led.contains(&word.form) || word.form.starts_with(is_han)) {
                if let Some(verb) = plain_verb(&word.form) {
                    verbs.entry(word.term.clone()).or_insert((verb, 0)).1 += 1;
                }
            }
        }
        verbs
    }
}

fn is_acronym(requests: &[(&str, Vec<Word>)], form: &str) -> bool {
    let capitals = form.to_uppercase();
    requests
        .iter()
        .any(|(text, _)| text.split(|character: char| !character.is_alphanumeric()).any(|word| word == capitals))
}

impl Topic {
    /// How many of the title's words, or of the two main keywords, a text has.
    pub fn words_in(&self, text: &str) -> usize {
        let own = terms(&self.title.iter().chain(self.keywords.iter().take(2)).join(" "));
        terms(text).intersection(&own).count()
    }

    pub fn title(&self) -> String {
        capitalised(&self.title.join(if self.title.concat().starts_with(is_han) { "" } else { " " }))
    }

    /// `triggers` are typical requests, in quotes.
    pub fn naming(&self, description: NewRule, triggers: &[NewRule], project: Option<&str>) -> Naming {
        // Each Chinese word becomes one run of pinyin.
        let spelled = |word: &&String| if word.starts_with(is_han) { slug(word).replace('-', "") } else { slug(word) };
        let is_article = |word: &String| matches!(word.as_str(), "a" | "an");
        let name_of = |words: &[&String]| slug(&words.iter().map(spelled).filter(|word| !is_article(word)).join(" "));
        let project = project.map(str::to_owned);
        let extra =
            self.keywords.iter().filter(|word| !self.title.iter().any(|own| own.eq_ignore_ascii_case(word))).map(Some);
        let names = [None]
            .into_iter()
            .chain(project.iter().map(Some))
            .chain(extra)
            .map(|extra| name_of(&self.title.iter().chain(extra).collect_vec()))
            .collect();
        let example = |trigger: &NewRule| {
            let request = pattern!("<[a-z-]+>").replace_all(&trigger.text, "…");
            NewRule::new(RuleKind::Description, &request, trigger.evidence.clone())
        };
        let examples = triggers.iter().map(example).unique_by(|example| example.text.clone()).collect();
        Naming { names, title: self.title(), description, examples }
    }
}
