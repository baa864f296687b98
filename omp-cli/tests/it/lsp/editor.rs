//! A client of `ompkit lsp`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Editor {
    pub files: Sandbox,
    pub server: Child,
    /// The result of `initialize`.
    pub offer: Value,
    inbox: Receiver<Value>,
    /// What came while something else was awaited.
    unread: Vec<Value>,
    documents: HashMap<String, (String, i64)>,
    requests: i64,
}

impl Editor {
    /// Starts a server, and does not initialise it.
    pub fn launch(files: &[(&str, &str)]) -> Self {
        let mut server = Command::new(env!("CARGO_BIN_EXE_ompkit"))
            .args(["lsp", "--stdio"])
            .env("OMPKIT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, inbox)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 && output.read_line(&mut header).unwrap() > 0 {
                let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        let (files, (offer, unread, documents, requests)) = (Sandbox::new(files), Default::default());
        Self { files, server, offer, inbox, unread, documents, requests }
    }

    pub fn with(files: &[(&str, &str)], capabilities: Value) -> Self {
        let mut editor = Self::launch(files);
        editor.offer = editor.result("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        editor.notify("initialized", json!({}));
        editor
    }

    /// A client of few capabilities, with the first of `files` open.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::with(files, json!({}));
        editor.open(files[0].0, files[0].1);
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.files.path(name).display()).replace(' ', "%20")
    }

    pub fn write(&mut self, bytes: &str) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request, and returns its id.
    pub fn start(&mut self, method: &str, params: Value) -> i64 {
        self.requests += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }).to_string());
        self.requests
    }

    #[track_caller]
    pub fn wait(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&is_it) {
                return self.unread.remove(index);
            }
            let Ok(message) = self.inbox.recv_timeout(Duration::from_secs(60)) else {
                panic!("the message did not come; these did: {:#}", json!(self.unread));
            };
            self.unread.push(message);
        }
    }

    pub fn finish(&mut self, id: i64) -> Value {
        self.wait(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn response(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params);
        self.finish(id)
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let response = self.response(method, params);
        response.get("result").unwrap_or_else(|| panic!("{method} failed: {response}")).clone()
    }

    /// The result of a `textDocument/` request about all of a file.
    pub fn ask(&mut self, method: &str, name: &str) -> Value {
        self.result(&format!("textDocument/{method}"), json!({ "textDocument": { "uri": self.uri(name) } }))
    }

    /// The response to a `textDocument/` request at the `|` of `place`, a piece of the file.
    pub fn ask_at(&mut self, method: &str, name: &str, place: &str, mut params: Value) -> Value {
        let offset = self.text(name).find(&place.replace('|', "")).expect(place) + place.find('|').unwrap();
        params["textDocument"] = json!({ "uri": self.uri(name) });
        params["position"] = position(&self.text(name), offset);
        params["range"] = json!({ "start": params["position"], "end": params["position"] });
        self.response(&format!("textDocument/{method}"), params)
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.documents.insert(name.into(), (text.into(), 1));
        let document = json!({ "uri": self.uri(name), "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the first `old` with `new`, as an incremental change.
    pub fn edit(&mut self, name: &str, old: &str, new: &str) {
        let (uri, (text, version)) = (self.uri(name), self.documents.get_mut(name).unwrap());
        let start = text.find(old).expect(old);
        let range = json!({ "start": position(text, start), "end": position(text, start + old.len()) });
        (*text, *version) = (text.replacen(old, new, 1), *version + 1);
        let changes = json!([{ "range": range, "text": new }]);
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    /// The next diagnostics for the present version of a file.
    #[track_caller]
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let (uri, version) = (self.uri(name), self.documents[name].1);
        let message = self.wait(|it| it["params"]["uri"] == uri && it["params"]["version"] == version);
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Those diagnostics as `code: text`, with the text of each one's range.
    #[track_caller]
    pub fn faults(&mut self, name: &str) -> Vec<String> {
        let diagnostics = self.diagnostics(name);
        diagnostics
            .iter()
            .map(|it| format!("{}: {}", it["code"].as_str().unwrap(), self.slice(name, &it["range"])))
            .collect()
    }

    pub fn text(&self, name: &str) -> String {
        self.documents.get(name).map_or_else(|| self.files.read(name), |document| document.0.clone())
    }

    pub fn slice(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].into()
    }

    /// The text of a file after a `WorkspaceEdit`.
    pub fn edited(&self, name: &str, edit: &Value) -> String {
        let (mut text, edits) = (self.text(name), &edit["changes"][self.uri(name)]);
        let edits = edits.as_array().unwrap_or_else(|| panic!("{name} has no edit in {edit}")).iter();
        let mut edits: Vec<_> =
            edits.map(|it| (offset(&text, &it["range"]["start"])..offset(&text, &it["range"]["end"]), it)).collect();
        edits.sort_by_key(|it| it.0.start);
        edits.into_iter().rev().for_each(|(range, it)| text.replace_range(range, it["newText"].as_str().unwrap()));
        text
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
}

pub fn offset(text: &str, place: &Value) -> usize {
    (0..=text.len())
        .find(|&at| text.is_char_boundary(at) && position(text, at) == *place)
        .expect("a position in the text")
}
