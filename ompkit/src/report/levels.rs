//! How much each kind of fault matters to a user.

use rustc_hash::FxHashMap;

use crate::{Code, Diagnostic, Severity};

/// The name that stands for every warning.
pub(super) const WARNINGS: &str = "warnings";

/// What to do with a kind of fault, in place of reporting it at its own severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Do not report it.
    Allow,
    /// Report it as an error.
    Deny,
}

#[derive(Clone, Default)]
pub(super) struct Levels {
    by_name: FxHashMap<&'static str, Level>,
    warnings: Option<Level>,
}

impl Levels {
    pub fn set(&mut self, code: Option<&'static Code>, level: Level) {
        match code {
            Some(code) => _ = self.by_name.insert(code.name, level),
            None => self.warnings = Some(level),
        }
    }

    pub fn of(&self, diagnostic: &Diagnostic) -> Option<Level> {
        let general = self.warnings.filter(|_| diagnostic.severity == Severity::Warning);
        self.by_name.get(diagnostic.code.name).copied().or(general)
    }
}
