//! The one error type: a kind that decides what happens next, a cause, and a hint for the user.

use std::fmt::Display;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The call or the settings are wrong.
    Usage,
    NotFound,
    /// The thing is not in the state that the call assumes.
    Conflict,
    /// The input, or a model's reply, breaks a rule.
    Invalid,
    /// The input is past a limit. A smaller one may work.
    TooLarge,
    /// A service is away or busy. The same call may work later.
    Unavailable,
    /// A service turned down the key or the account. Asking again is useless until someone acts.
    Refused,
    /// A service says that we ask too often.
    Throttled,
    /// A limit of our own holds the call back, for `retry_after`.
    Waiting,
    Internal,
}

/// Messages are stored with failed jobs and printed in logs, so they never quote a conversation or a key.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
    /// How long to stay away.
    pub retry_after: Option<Duration>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: None, retry_after: None }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn too_large(message: impl Display) -> Self {
        Self::new(ErrorKind::TooLarge, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub fn with_hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }
}

/// Says what was being done when a library call failed.
pub trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| Error::internal(format!("{doing}: {}", with_causes(&error))))
    }
}

/// Like [`Context`], for the home's own files. A disk that is full or read-only is an outage, which passes.
pub trait OnDisk<T> {
    fn on_disk(self, doing: impl Display) -> Result<T>;
}

impl<T> OnDisk<T> for std::io::Result<T> {
    fn on_disk(self, doing: impl Display) -> Result<T> {
        self.context(doing).map_err(Error::unavailable)
    }
}

/// An error and its chain of causes on one line. Libraries often keep the useful part last.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// A parser's complaint without the text that it found, which may be a key in the wrong place.
pub fn without_values(error: &impl Display) -> String {
    super::pattern::pattern!(r#"string ".*","#).replace(&error.to_string(), "text,").into_owned()
}
