//! One error type: what went wrong, what to do next, and the exit code that follows.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The documented exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const DONE: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const STOPPED: Self = Self(3);
    pub const PARTIAL: Self = Self(4);
    pub const HELD: Self = Self(5);
    pub const REFUSED: Self = Self(6);
    pub const INTERRUPTED: Self = Self(130);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Failed,
    /// The queue, operation or file does not exist.
    Missing,
    /// The broker refused a permission.
    Denied,
    Usage,
    /// Someone else holds the queue.
    Held,
    /// Policy or preflight said no; nothing changed.
    Refused,
    Interrupted,
    /// Whoever was reading stdout has gone, as `head` does.
    ClosedPipe,
}

/// Neither the message nor the hint may hold a payload value or a credential.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// The next step.
    pub hint: Option<String>,
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
        }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Kind::Failed, message)
    }

    pub fn missing(message: impl Into<String>) -> Self {
        Self::new(Kind::Missing, message)
    }

    pub fn denied(message: impl Into<String>) -> Self {
        Self::new(Kind::Denied, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Kind::Refused, message)
    }

    pub fn interrupted() -> Self {
        Self::new(Kind::Interrupted, "interrupted; nothing was changed")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn exit(&self) -> Exit {
        match self.kind {
            Kind::Failed | Kind::Missing | Kind::Denied => Exit::FAILED,
            Kind::Usage => Exit::USAGE,
            Kind::Held => Exit::HELD,
            Kind::Refused => Exit::REFUSED,
            Kind::Interrupted => Exit::INTERRUPTED,
            Kind::ClosedPipe => Exit::DONE,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, as "what we were doing: its cause".
pub trait Doing<T> {
    fn doing<S: fmt::Display>(self, what: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: fmt::Display> Doing<T> for Result<T, E> {
    fn doing<S: fmt::Display>(self, what: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|cause| Error::failed(format!("{}: {cause}", what())))
    }
}
