//! Diagnostics as data.
//!
//! A stage reports [`TokenRange`](crate::TokenRange)s, so that its result survives edits elsewhere in the file. They
//! become [`Span`](crate::Span)s on the way out, through [`Diagnostic::map`].

use std::fmt;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Information, such as what an optimisation did.
    Note,
    /// The program conforms, or may, but is likely wrong.
    Warning,
    /// The program does not conform, or cannot be lowered.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A kind of fault. Each is a `static` beside the code that reports it, and is listed in its crate's `CODES`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Code {
    /// The stable name, such as `unknown-clause`.
    pub name: &'static str,
    /// The severity unless the user chooses another.
    pub severity: Severity,
    /// What the fault is, in a sentence or two.
    pub summary: &'static str,
    /// A small C or Fortran program that has the fault.
    pub wrong: &'static str,
    /// The same program without it.
    pub right: &'static str,
}

/// A fault at a location of type `L`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic<L> {
    /// The kind of fault.
    pub code: &'static Code,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, in lower case and with no full stop.
    pub message: String,
    /// Where.
    pub location: L,
    /// Related places.
    pub labels: Vec<Label<L>>,
    /// What to do about it.
    pub help: Option<String>,
    /// A repair.
    pub fix: Option<Fix<L>>,
}

/// A place related to a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label<L> {
    /// Where.
    pub location: L,
    /// What it has to do with the fault.
    pub message: String,
}

/// Edits that repair a fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix<L> {
    /// What the edits do, as an imperative.
    pub title: String,
    /// Whether they may be applied unasked.
    pub safety: Safety,
    /// The edits, which do not overlap.
    pub edits: Vec<Edit<L>>,
}

/// Whether a repair keeps a program's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Safety {
    /// It keeps the meaning, or gives the only sensible one to a program that had none.
    Safe,
    /// It changes what the program does.
    ChangesMeaning,
}

/// Replaces a location with text. An empty location inserts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit<L> {
    /// What to replace.
    pub location: L,
    /// What to put there.
    pub text: String,
}

impl<L> Diagnostic<L> {
    /// A diagnostic with the code's own severity.
    pub fn new(code: &'static Code, location: L, message: impl Into<String>) -> Self {
        let (severity, message) = (code.severity, message.into());
        Self { code, severity, message, location, labels: Vec::new(), help: None, fix: None }
    }

    /// Adds a related place.
    pub fn with_label(mut self, location: L, message: impl Into<String>) -> Self {
        self.labels.push(Label { location, message: message.into() });
        self
    }

    /// Adds advice.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds a repair that replaces `location` with `text`.
    pub fn with_fix(mut self, safety: Safety, title: impl Into<String>, location: L, text: impl Into<String>) -> Self {
        self.fix = Some(Fix { title: title.into(), safety, edits: vec![Edit { location, text: text.into() }] });
        self
    }

    /// Whether it stops compilation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Converts every location.
    pub fn map<M>(self, mut convert: impl FnMut(L) -> M) -> Diagnostic<M> {
        let Self { code, severity, message, location, labels, help, fix } = self;
        let location = convert(location);
        let labels =
            labels.into_iter().map(|it| Label { location: convert(it.location), message: it.message }).collect();
        let fix = fix.map(|Fix { title, safety, edits }| {
            let edits = edits.into_iter().map(|it| Edit { location: convert(it.location), text: it.text }).collect();
            Fix { title, safety, edits }
        });
        Diagnostic { code, severity, message, location, labels, help, fix }
    }
}
