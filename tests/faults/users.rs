//! What the users do, and their record of all that the server has acknowledged.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::audit::{MARKER, PASSWORD, words_after};
use super::backend::Backend;
use super::site::Site;
use crate::support::dice::Dice;
use crate::support::talk::{appended, talk};

/// A request, the command that does it, and the reply.
pub const CHORES: [[&str; 3]; 2] = [
    ["deploy the website to staging", "make upload", "The website is deployed to staging."],
    ["back up the orders database", "pg_dump orders", "The backup of the database is written."],
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Submit,
    /// Under its own id or another. One that was forgotten or erased has to stay away.
    Duplicate,
    Grow,
    Recall,
    Edit,
    /// Or unfreeze, if it is frozen.
    Freeze,
    RollBack,
    Forget,
    Erase,
}

#[derive(Clone)]
pub struct Conversation {
    /// Its own, and those of its copies.
    pub ids: Vec<String>,
    /// In its text and in no other.
    pub word: String,
    messages: Value,
}

#[derive(Default)]
pub struct Skill {
    pub own_lines: Vec<String>,
    last_edit: Option<i64>,
    pub frozen_at: Option<i64>,
}

#[derive(Default)]
pub struct User {
    pub name: String,
    /// In each of their conversations. They get a new one when they are erased.
    pub marker: String,
    pub kept: Vec<Conversation>,
    gone: Vec<Conversation>,
    pub skills: BTreeMap<String, Skill>,
}

pub struct Users<'a> {
    pub backend: Backend<'a>,
    pub all: Vec<User>,
    /// Words that may be nowhere any more.
    pub erased_words: Vec<String>,
    pub done: BTreeMap<Deed, usize>,
    dice: Dice,
}

impl<'a> Users<'a> {
    pub fn new(site: &'a Site, count: usize, mut dice: Dice) -> Self {
        let user = |number| User { name: format!("user-{number}"), marker: dice.word(MARKER), ..User::default() };
        let all = (0..count).map(user).collect();
        Self { backend: Backend::new(site), all, erased_words: Vec::new(), done: BTreeMap::new(), dice }
    }

    /// A deed that needs a conversation or a skill goes to the next user who has one.
    pub fn perform(&mut self, deed: Deed) {
        let (first, count) = (self.dice.below(self.all.len()), self.all.len());
        let is_done = (first..first + count.min(6)).map(|user| user % count).any(|user| {
            let outcome = match deed {
                Deed::Submit => self.submit_new(user),
                Deed::Duplicate => self.duplicate(user),
                Deed::Grow => self.grow(user),
                Deed::Recall => self.recall(user),
                Deed::Edit => self.some_skill(user).and_then(|name| self.edit(user, &name)),
                Deed::Freeze => self.some_skill(user).and_then(|name| self.freeze_or_thaw(user, &name)),
                Deed::RollBack => self.some_skill(user).and_then(|name| self.roll_back(user, &name)),
                Deed::Forget => self.forget(user),
                Deed::Erase => self.erase(user),
            };
            outcome.is_some()
        });
        *self.done.entry(deed).or_default() += usize::from(is_done);
    }

    /// Nothing if the thing is not there, or not in the state that the call assumes.
    pub fn call(&self, user: usize, method: &str, path: &str, body: Value) -> Option<Value> {
        let User { name, marker, .. } = &self.all[user];
        let (status, reply) = self.backend.send(name, method, path, &body);
        let text = reply.to_string();
        assert!(words_after(MARKER, &text).all(|found| found == marker), "{name} was told of another: {text}");
        assert!(!self.erased_words.iter().any(|word| text.contains(word)), "{path} tells what was erased: {text}");
        assert!(status < 300 || status == 404 || status == 409, "{method} {path}: {text}");
        (status < 300).then_some(reply)
    }

    fn submit(&self, user: usize, id: &str, messages: &Value) -> Value {
        let body = json!({"conversation_id": id, "messages": messages, "ended": true, "offset": 0});
        self.call(user, "POST", "/trajectory/submit", body).expect("a whole conversation is taken")["result"].take()
    }

    fn submit_new(&mut self, user: usize) -> Option<()> {
        let ([request, command, reply], word) = (self.dice.pick(&CHORES)?, self.dice.word("xq"));
        let mut lines = vec![format!("user: Please {request}, for {word}.")];
        let own_step = (self.dice.below(3) == 0).then(|| format!("make {word}"));
        for command in [format!("make {}", self.all[user].marker), command.to_string()].into_iter().chain(own_step) {
            lines.extend([format!("run: {command}"), "tool: ok".into()]);
        }
        lines.push(format!("assistant: {reply}"));
        if self.dice.below(5) == 0 {
            lines.extend([format!("user: My password is {}-77", self.dice.word(PASSWORD)), "assistant: Noted.".into()]);
        }
        lines.push("user: Great, thanks.".into());
        let conversation =
            Conversation { ids: vec![self.dice.word("chat-")], word, messages: talk("", &lines)["messages"].take() };
        // A retry finds it there already.
        assert_ne!(self.submit(user, &conversation.ids[0], &conversation.messages), "forgotten");
        self.all[user].kept.push(conversation);
        Some(())
    }

    fn duplicate(&mut self, user: usize) -> Option<()> {
        let (is_renamed, new_id) = (self.dice.below(2) == 0, self.dice.word("copy-"));
        let id_for =
            |conversation: &Conversation| if is_renamed { new_id.clone() } else { conversation.ids[0].clone() };
        if let Some(gone) = self.dice.pick(&self.all[user].gone) {
            assert_eq!(self.submit(user, &id_for(gone), &gone.messages), "forgotten", "as {}", id_for(gone));
        }
        let index = self.some_conversation(user)?;
        let kept = &self.all[user].kept[index];
        let result = self.submit(user, &id_for(kept), &kept.messages);
        assert!(is_renamed || result == "unchanged", "{result}");
        self.all[user].kept[index].ids.extend(is_renamed.then_some(new_id));
        Some(())
    }

    /// The latest conversation, which is likely to be in a worker's hands.
    fn grow(&mut self, user: usize) -> Option<()> {
        let latest = self.all[user].kept.last_mut().filter(|latest| latest.ids.len() == 1)?;
        latest.messages =
            appended(&json!({"messages": latest.messages}), &["assistant: You are welcome."])["messages"].take();
        let Conversation { ids, messages, .. } = latest.clone();
        self.submit(user, &ids[0], &messages);
        Some(())
    }

    fn recall(&mut self, user: usize) -> Option<()> {
        let ([text, ..], id) = (self.dice.pick(&CHORES)?, self.dice.word("live-"));
        self.call(user, "GET", "/atoms/search?q=make", Value::Null)?;
        self.call(user, "POST", "/recall", json!({"conversation_id": id, "text": text}))?["skills"].get(0).map(drop)
    }

    fn some_conversation(&mut self, user: usize) -> Option<usize> {
        self.dice.pick(&(0..self.all[user].kept.len()).collect_vec()).copied()
    }

    fn some_skill(&mut self, user: usize) -> Option<String> {
        let listed = self.call(user, "GET", "/skills", Value::Null)?;
        let served = listed["items"].as_array()?.iter().filter(|skill| skill["state"] != "baby").collect_vec();
        Some(self.dice.pick(&served)?["name"].as_str()?.to_owned())
    }

    fn edit(&mut self, user: usize, name: &str) -> Option<()> {
        let (path, line) = (format!("/skills/{name}"), format!("Mind the {}.", self.dice.word("own")));
        let shown = self.call(user, "GET", &path, Value::Null)?;
        let text = format!("{}\n{line}\n", shown["files"]["SKILL.md"].as_str()?);
        let changed = self.call(user, "PUT", &path, json!({"text": text, "base_version": shown["version"]}))?;
        let skill = self.all[user].skills.entry(name.into()).or_default();
        assert!(skill.frozen_at.is_none(), "{name} took an edit while it was frozen");
        skill.own_lines.push(line);
        skill.last_edit = changed["version"].as_i64();
        Some(())
    }

    fn freeze_or_thaw(&mut self, user: usize, name: &str) -> Option<()> {
        let frozen_at = self.all[user].skills.get(name).and_then(|skill| skill.frozen_at);
        let shown = self.call(user, "GET", &format!("/skills/{name}"), Value::Null)?;
        assert!(frozen_at.is_none_or(|version| shown["version"] == version), "{name} changed while it was frozen");
        let action = if frozen_at.is_some() { "unfreeze" } else { "freeze" };
        let changed = self.call(user, "POST", &format!("/skills/{name}/{action}"), Value::Null)?;
        self.all[user].skills.entry(name.into()).or_default().frozen_at =
            changed["version"].as_i64().filter(|_| frozen_at.is_none());
        Some(())
    }

    /// Undoes all that was learned since the user's last edit, so that each edit is still due on main.
    fn roll_back(&mut self, user: usize, name: &str) -> Option<()> {
        let version = self.all[user].skills.get(name).and_then(|skill| skill.last_edit).unwrap_or(1);
        self.call(user, "POST", &format!("/skills/{name}/rollback/{version}"), Value::Null).map(drop)
    }

    fn forget(&mut self, user: usize) -> Option<()> {
        let index = self.some_conversation(user)?.max(self.dice.below(2) * (self.all[user].kept.len() - 1));
        let conversation = self.all[user].kept.remove(index);
        // A retry no longer finds it.
        self.call(user, "DELETE", &format!("/trajectories/{}", conversation.ids[0]), Value::Null);
        self.erased_words.push(conversation.word.clone());
        self.all[user].gone.push(conversation);
        // A skill that the user has not edited goes with its last conversation, frozen or not.
        let mut skills = std::mem::take(&mut self.all[user].skills);
        skills.retain(|name, skill| {
            skill.last_edit.is_some() || self.call(user, "GET", &format!("/skills/{name}"), Value::Null).is_some()
        });
        self.all[user].skills = skills;
        Some(())
    }

    fn erase(&mut self, user: usize) -> Option<()> {
        self.all[user].kept.first()?;
        self.call(user, "DELETE", &format!("/admin/users/{}", self.all[user].name), Value::Null);
        let User { marker, kept, gone, skills, .. } = &mut self.all[user];
        self.erased_words.push(std::mem::replace(marker, self.dice.word(MARKER)));
        self.erased_words.extend(kept.iter().map(|conversation| conversation.word.clone()));
        gone.append(kept);
        skills.clear();
        let last = self.all[user].gone.last()?;
        assert_eq!(self.submit(user, "after-erasure", &last.messages), "forgotten");
        Some(())
    }
}
