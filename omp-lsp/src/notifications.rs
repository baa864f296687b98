//! Keeps documents and files in step with the client.

use std::path::{Path, PathBuf};

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, FileChangeType, TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri,
};
use serde_json::{Value, from_value};

use crate::lines::Lines;
use crate::state::{Document, State};
use crate::uri;

impl State {
    pub fn notice(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "textDocument/didOpen" => self.open(from_value::<DidOpenTextDocumentParams>(params)?.text_document),
            "textDocument/didChange" => self.change(from_value(params)?),
            "textDocument/didClose" => self.close(&from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri),
            "textDocument/didSave" => {
                let uri = from_value::<DidSaveTextDocumentParams>(params)?.text_document.uri;
                uri::to_path(uri.as_ref()).inspect(|path| self.refresh(path));
            }
            "workspace/didChangeWatchedFiles" => self.change_files(from_value(params)?),
            "workspace/didChangeWorkspaceFolders" => self.change_folders(&params["event"]),
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, TextDocumentItem { uri, language_id, version, text }: TextDocumentItem) {
        let path = uri::to_path(uri.as_ref()).unwrap_or_else(|| unsaved_path(&uri, &language_id.to_string()));
        let lines = Lines::new(text.into_bytes().into(), self.client.encoding);
        self.documents.retain(|document| document.uri != uri);
        self.store(Document { uri, path, version, lines, reading: None, is_stale: true, published: None });
        // Modules and procedures are found in open files before any request names them.
        self.prepare(self.documents.len() - 1);
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(index) = self.index(&params.text_document.text_document_identifier.uri) else { return };
        let mut document = self.documents.remove(index);
        for change in params.content_changes {
            match change {
                Change::TextDocumentContentChangePartial(change) => document.lines.replace(change.range, &change.text),
                Change::TextDocumentContentChangeWholeDocument(change) => {
                    document.lines = Lines::new(change.text.into_bytes().into(), self.client.encoding);
                }
            }
        }
        self.store(Document { version: params.text_document.version, published: None, ..document });
    }

    fn store(&mut self, document: Document) {
        self.project.set_text(&document.path, document.lines.text.clone());
        self.documents.push(document);
        self.invalidate();
    }

    fn close(&mut self, uri: &Uri) {
        let Some(index) = self.index(uri) else { return };
        let document = self.documents.remove(index);
        self.project.close(&document.path);
        self.closed.push(document.uri);
        self.invalidate();
    }

    fn change_files(&mut self, params: DidChangeWatchedFilesParams) {
        let paths = params.changes.iter().filter_map(|change| uri::to_path(change.uri.as_ref()));
        paths.for_each(|path| self.refresh(&path));
        // A folder that comes or goes is reported without the files in it.
        if params
            .changes
            .iter()
            .any(|it| it.kind != FileChangeType::Changed && Path::new(it.uri.as_ref()).extension().is_none())
        {
            self.poll();
        }
    }

    fn change_folders(&mut self, event: &Value) {
        let folders = |key: &str| -> Vec<_> {
            event[key].as_array().into_iter().flatten().filter_map(|it| uri::to_path(it["uri"].as_str()?)).collect()
        };
        let removed = folders("removed");
        self.client.folders.retain(|folder| !removed.contains(folder));
        self.client.folders.extend(folders("added"));
        self.reset();
    }
}

/// A path on no disk for a document that has none, with a suffix that tells its language.
fn unsaved_path(uri: &Uri, language: &str) -> PathBuf {
    let language = language.to_lowercase();
    let suffix = match language.as_str() {
        "c" => "c",
        _ if language.contains("fixed") => "f",
        _ if language.contains("fortran") => "f90",
        _ => "txt",
    };
    format!("/<unsaved>/{}.{suffix}", uri.as_ref().replace('/', "_")).into()
}
