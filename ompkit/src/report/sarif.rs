//! A report as SARIF 2.1.0, which code-scanning services read.

use std::hash::Hasher;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::baseline::{Known, describe};
use super::{Location, Report, json};
use crate::workspace::identity;
use crate::{Code, Diagnostic, FileId, Fix, Project, Span};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const BASE: &str = "%SRCROOT%";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

impl Report {
    /// The report as a SARIF 2.1.0 log, whose paths start from the folder `base`.
    pub fn to_sarif(&self, project: &Project, base: &Path) -> String {
        let mut rules: Vec<_> = self.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
        rules.sort_by_key(|code| code.name);
        rules.dedup();
        let mut log =
            Log { project, base: identity(base), artifacts: FxHashMap::default(), repeats: Default::default() };
        let findings = self.diagnostics.iter().zip(describe(project, &self.diagnostics, base));
        let results: Value = findings.map(|(diagnostic, known)| log.result(diagnostic, known, &rules)).collect();
        let failures = self.failures.iter().map(|it| json!({ "level": "error", "message": message(&it.to_string()) }));
        let run = json!({
            "tool": { "driver": {
                "name": "ompkit",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|code| rule(code)).collect::<Value>(),
            } },
            "invocations": [{
                "executionSuccessful": self.failures.is_empty(),
                "toolExecutionNotifications": failures.collect::<Value>(),
            }],
            "originalUriBaseIds": { BASE: { "uri": format!("file://{}", encode(&log.base.join(""))) } },
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": self.summary,
        });
        json::to_text(&json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
    }
}

fn rule(code: &Code) -> Value {
    let Code { name, severity, summary, wrong, right } = code;
    json!({
        "id": name,
        "shortDescription": { "text": name.replace('-', " ") },
        "fullDescription": { "text": summary },
        "help": {
            "text": format!("{summary}\n\nWrong:\n{wrong}\nRight:\n{right}"),
            "markdown": format!("{summary}\n\nWrong:\n```\n{wrong}```\nRight:\n```\n{right}```\n"),
        },
        "defaultConfiguration": { "level": severity.to_string() },
    })
}

/// Braces would be placeholders, and brackets before a parenthesis a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") })
}

fn encode(path: &Path) -> String {
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
}

struct Log<'a> {
    project: &'a Project,
    base: PathBuf,
    artifacts: FxHashMap<FileId, Value>,
    /// How many results have had each fingerprint.
    repeats: FxHashMap<u64, u32>,
}

impl Log<'_> {
    fn result(&mut self, diagnostic: &Diagnostic, known: Known, rules: &[&Code]) -> Value {
        let related = diagnostic.labels.iter().enumerate().map(|(id, label)| {
            json!({ "id": id, "physicalLocation": self.location(label.location), "message": message(&label.message) })
        });
        let related: Value = related.collect();
        let help = diagnostic.help.iter().map(|help| format!("; {help}")).collect::<String>();
        json!({
            "ruleId": diagnostic.code.name,
            "ruleIndex": rules.partition_point(|code| code.name < diagnostic.code.name),
            "level": diagnostic.severity.to_string(),
            "message": message(&(diagnostic.message.clone() + &help)),
            "locations": [{ "physicalLocation": self.location(diagnostic.location) }],
            "relatedLocations": related,
            "partialFingerprints": { "ompkit/v1": self.fingerprint(known) },
            "fixes": diagnostic.fix.iter().filter_map(|fix| self.fix(fix)).collect::<Value>(),
        })
    }

    fn fingerprint(&mut self, Known { file, code, line, subject, .. }: Known) -> String {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write([file, code, line, subject].join("\n").as_bytes());
        let repeats = self.repeats.entry(hasher.finish()).or_default();
        *repeats += 1;
        format!("{:016x}:{repeats}", hasher.finish())
    }

    fn fix(&mut self, fix: &Fix<Span>) -> Option<Value> {
        let file = fix.edits.first()?.location.file;
        let replacements = fix.edits.iter().map(
            |edit| json!({ "deletedRegion": self.region(edit.location), "insertedContent": { "text": edit.text } }),
        );
        let replacements: Value = replacements.collect();
        let changes = json!([{ "artifactLocation": self.artifact(file), "replacements": replacements }]);
        let is_in_one_file = fix.edits.iter().all(|edit| edit.location.file == file);
        is_in_one_file.then(|| json!({ "description": message(&fix.title), "artifactChanges": changes }))
    }

    fn location(&mut self, span: Span) -> Value {
        json!({ "artifactLocation": self.artifact(span.file), "region": self.region(span) })
    }

    fn region(&self, span: Span) -> Value {
        let Location { line, column, end_line, end_column, .. } = Location::of(self.project, span);
        json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column })
    }

    fn artifact(&mut self, file: FileId) -> Value {
        let locate = || {
            let path = identity(self.project.path(file));
            match path.strip_prefix(&self.base) {
                Ok(below) => json!({ "uri": encode(below), "uriBaseId": BASE }),
                Err(_) => json!({ "uri": format!("file://{}", encode(&path)) }),
            }
        };
        self.artifacts.entry(file).or_insert_with(locate).clone()
    }
}
