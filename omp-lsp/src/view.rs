//! Turns the library's spans, diagnostics and edits into the protocol's.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use gen_lsp_types as lsp;
use ompkit::{Diagnostic, Edit, FileId, Project, Severity, Span};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::lines::Lines;
use crate::state::{Document, State};
use crate::uri;

pub(crate) struct View<'a> {
    pub state: &'a State,
    pub project: &'a Project,
    /// The files that are not open, as far as they have been needed.
    stored: RefCell<FxHashMap<FileId, (lsp::Uri, Lines)>>,
}

impl<'a> View<'a> {
    pub fn new(state: &'a State) -> Self {
        Self { state, project: &state.project, stored: RefCell::default() }
    }

    pub fn findings(&self, document: &Document) -> Vec<Diagnostic> {
        let findings = document.reading.map(|it| self.project.findings_in(it.unit, it.file, self.state.checks(it)));
        findings.unwrap_or_default()
    }

    pub fn diagnostics(&self, document: &Document) -> Vec<lsp::Diagnostic> {
        self.findings(document).iter().map(|finding| self.diagnostic(document, finding)).collect()
    }

    pub fn diagnostic(&self, document: &Document, finding: &Diagnostic) -> lsp::Diagnostic {
        let related = finding.labels.iter().filter_map(|label| {
            Some(lsp::DiagnosticRelatedInformation {
                location: self.location(label.location)?,
                message: label.message.clone(),
            })
        });
        let help = finding.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
        lsp::Diagnostic {
            range: document.lines.range(finding.location.range),
            severity: Some(match finding.severity {
                Severity::Error => lsp::DiagnosticSeverity::Error,
                Severity::Warning => lsp::DiagnosticSeverity::Warning,
                Severity::Note => lsp::DiagnosticSeverity::Information,
            }),
            code: Some(lsp::Code::String(finding.code.name.into())),
            code_description: None,
            source: Some("ompkit".into()),
            message: lsp::Message::String(format!("{}{help}", finding.message)),
            tags: None,
            related_information: Some(related.collect()).filter(|related: &Vec<_>| !related.is_empty()),
            data: None,
        }
    }

    /// There is none in a file that an editor cannot open, such as a header that the library carries.
    pub fn location(&self, span: Span) -> Option<lsp::Location> {
        if let Some(document) = self.document(span.file) {
            return Some(lsp::Location { uri: document.uri.clone(), range: document.lines.range(span.range) });
        }
        let mut stored = self.stored.borrow_mut();
        if let Entry::Vacant(entry) = stored.entry(span.file) {
            let path = Some(self.project.path(span.file)).filter(|path| path.is_file())?;
            let lines = Lines::stored(self.project.text(span.file)?, self.state.client.encoding);
            entry.insert((uri::from_path(path), lines));
        }
        stored.get(&span.file).map(|(uri, lines)| lsp::Location { uri: uri.clone(), range: lines.range(span.range) })
    }

    /// A `WorkspaceEdit`, if each of `edits` has a location.
    pub fn workspace_edit(&self, edits: &[Edit<Span>]) -> Option<Value> {
        let mut files = BTreeMap::<_, (_, Vec<_>)>::new();
        for edit in edits {
            let lsp::Location { uri, range } = self.location(edit.location)?;
            let version = self.document(edit.location.file).map(|document| document.version);
            let entry = files.entry(uri.to_string()).or_insert((version, Vec::new()));
            entry.1.push(lsp::TextEdit { range, new_text: edit.text.clone() });
        }
        if !self.state.client.has_versioned_edits {
            return Some(
                json!({ "changes": files.into_iter().map(|(uri, it)| (uri, it.1)).collect::<BTreeMap<_, _>>() }),
            );
        }
        let change =
            |(uri, (version, edits))| json!({ "textDocument": { "uri": uri, "version": version }, "edits": edits });
        Some(json!({ "documentChanges": files.into_iter().map(change).collect::<Vec<_>>() }))
    }

    fn document(&self, file: FileId) -> Option<&'a Document> {
        self.state
            .documents
            .iter()
            .find(|it| it.reading.map_or_else(|| self.project.file_at(&it.path), |it| it.file) == file)
    }
}
