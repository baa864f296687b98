//! A report as JSON.

use serde::Serialize;
use serde_json::{Value, json};

use super::Report;
use crate::{Diagnostic, Fix, Project, Safety, Severity, Span};

const VERSION: u32 = 1;

/// A span as tools want it. Lines and columns count from one, and the end is exclusive.
#[derive(Serialize)]
pub(crate) struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// In bytes.
    pub offset: u32,
    pub length: u32,
}

impl Location {
    pub fn of(project: &Project, Span { file, range }: Span) -> Self {
        let [start, end] = [range.start(), range.end()].map(|offset| project.position(file, offset.into()));
        Self {
            file: project.path(file).display().to_string(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            offset: range.start().into(),
            length: range.len().into(),
        }
    }
}

impl Report {
    /// The report as one JSON object.
    pub fn to_json(&self, project: &Project) -> String {
        let mut summary = json!(self.summary);
        summary["errors"] = self.count(Severity::Error).into();
        summary["warnings"] = self.count(Severity::Warning).into();
        to_text(&json!({
            "version": VERSION,
            "diagnostics": self.diagnostics.iter().map(|it| diagnostic(project, it)).collect::<Value>(),
            "failures": self.failures.iter().map(ToString::to_string).collect::<Value>(),
            "summary": summary,
        }))
    }
}

fn diagnostic(project: &Project, diagnostic: &Diagnostic) -> Value {
    let at = |span, field: &str, text: &str| {
        let mut object = json!(Location::of(project, span));
        object[field] = text.into();
        object
    };
    let fix = |Fix { title, safety, edits }: &Fix<Span>| {
        let edits: Value = edits.iter().map(|edit| at(edit.location, "text", &edit.text)).collect();
        json!({ "title": title, "safe": *safety == Safety::Safe, "edits": edits })
    };
    let mut object = at(diagnostic.location, "message", &diagnostic.message);
    object["code"] = diagnostic.code.name.into();
    object["severity"] = diagnostic.severity.to_string().into();
    object["labels"] = diagnostic.labels.iter().map(|label| at(label.location, "message", &label.message)).collect();
    object["help"] = diagnostic.help.clone().into();
    object["fix"] = diagnostic.fix.as_ref().map(fix).into();
    object
}

pub(crate) fn to_text(value: &impl Serialize) -> String {
    // Only a map whose keys are no strings could fail.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
