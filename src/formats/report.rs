//! What a reader finds in one file.

use std::ops::ControlFlow;
use std::path::Path;

use super::agents::Transcript;
use super::ids::DerivedIds;
use super::source::Source;
use super::{Format, Item, Problem, limits};
use crate::domain::conversation::Conversation;

/// Where a reader puts what it finds in one file. The rules that hold for every format apply here.
pub(super) struct Report<'a> {
    pub path: &'a Path,
    ids: &'a mut DerivedIds,
    pub each: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
    pub is_blank: bool,
    /// The file is an agent's log, though nothing may have been said in it yet.
    pub is_recognised: bool,
}

impl<'a> Report<'a> {
    pub fn new(path: &'a Path, ids: &'a mut DerivedIds, each: &'a mut dyn FnMut(Item) -> ControlFlow<()>) -> Self {
        Self { path, ids, each, is_blank: true, is_recognised: false }
    }

    pub fn read(&mut self, source: Source, formats: &[Format]) -> ControlFlow<()> {
        let format = formats.iter().find(|format| !source.is_empty() && (format.claims)(&source));
        format.map_or(ControlFlow::Continue(()), |format| (format.read)(source, self))
    }

    /// Reports on a file that is a part of this one.
    pub fn within(&mut self, path: &Path, read: impl FnOnce(&mut Report) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut part = Report::new(path, self.ids, self.each);
        let flow = read(&mut part);
        self.is_blank &= part.is_blank;
        flow
    }

    pub fn transcript(&mut self, transcript: Transcript) -> ControlFlow<()> {
        self.is_recognised = true;
        let conversation = transcript.into_conversation(self.path);
        if conversation.messages.is_empty() { ControlFlow::Continue(()) } else { self.conversation(None, conversation) }
    }

    /// A conversation with an empty id is given one.
    pub fn conversation(&mut self, line: Option<u64>, mut conversation: Conversation) -> ControlFlow<()> {
        if conversation.origin.is_eval_run() {
            self.is_recognised = true;
            return ControlFlow::Continue(());
        }
        if let Some(cause) = limits::exceeded_by(&conversation) {
            return self.problem(line, cause);
        }
        if conversation.id.is_empty() {
            conversation.id = self.ids.next(self.path, &conversation);
        }
        self.is_blank = false;
        (self.each)(Item::Conversation(conversation))
    }

    pub fn problem(&mut self, line: Option<u64>, cause: impl Into<String>) -> ControlFlow<()> {
        self.is_blank = false;
        (self.each)(Item::Problem(Problem { path: self.path.into(), line, cause: cause.into() }))
    }
}
