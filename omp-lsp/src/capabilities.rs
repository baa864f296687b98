//! What the client and the server can do.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::lines::Encoding;
use crate::requests::{SHOW_LOWERED, TOKEN_MODIFIERS, TOKEN_TYPES};
use crate::uri;

/// What `initialize` says of the client.
pub(crate) struct Client {
    pub folders: Vec<PathBuf>,
    pub encoding: Encoding,
    pub watches_files: bool,
    pub has_snippets: bool,
    pub has_symbol_trees: bool,
    pub has_versioned_edits: bool,
    pub has_markdown_hover: bool,
    pub shows_documents: bool,
    /// The requests that make it ask again for what it shows.
    pub refreshes: Vec<String>,
}

impl Client {
    /// It reads only what it needs, so that a field which some client fills oddly costs nothing.
    pub fn new(params: &Value) -> Self {
        let capability = |path: &str| params["capabilities"].pointer(path).unwrap_or(&Value::Null);
        let has = |path: &str| *capability(path) == true;
        let list = |path: &str| capability(path).as_array().into_iter().flatten().filter_map(Value::as_str);
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let refreshes =
            ["inlayHint", "semanticTokens"].into_iter().filter(|it| has(&format!("/workspace/{it}/refreshSupport")));
        Self {
            folders: folders.chain([&params["rootUri"]]).filter_map(|it| uri::to_path(it.as_str()?)).collect(),
            encoding: list("/general/positionEncodings").find_map(Encoding::named).unwrap_or(Encoding::Utf16),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            has_snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            has_symbol_trees: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            has_versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            has_markdown_hover: list("/textDocument/hover/contentFormat").any(|format| format == "markdown"),
            shows_documents: has("/window/showDocument/support"),
            refreshes: refreshes.map(|feature| format!("workspace/{feature}/refresh")).collect(),
        }
    }

    pub fn initialize_result(&self) -> Value {
        const INCREMENTAL: u8 = 2;
        json!({
            "serverInfo": { "name": "ompkit", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.encoding.name(),
                "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": true },
                "completionProvider": { "triggerCharacters": [" ", "(", ",", ":"] },
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "renameProvider": { "prepareProvider": true },
                "codeActionProvider": { "codeActionKinds": ["quickfix", "refactor.rewrite", "source"] },
                "inlayHintProvider": true,
                "semanticTokensProvider": {
                    "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS.map(|it| it.to_string()) },
                    "full": true,
                    "range": true,
                },
                "documentSymbolProvider": true,
                "foldingRangeProvider": true,
                "executeCommandProvider": { "commands": [SHOW_LOWERED] },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }
}

/// The parameters that register for changes on disk. An included file may have any name.
pub(crate) fn watchers() -> Value {
    let method = "workspace/didChangeWatchedFiles";
    let options = json!({ "watchers": [{ "globPattern": "**/*" }] });
    json!({ "registrations": [{ "id": method, "method": method, "registerOptions": options }] })
}
