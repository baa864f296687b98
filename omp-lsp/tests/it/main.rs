//! The server as a library, with checks from outside.

use std::io::{BufReader, PipeReader, PipeWriter, pipe};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

use lsp_server::{Message, Notification, Request};
use omp_ast::check::{Context, Report};
use omp_lsp::{Exit, Server};
use ompkit::ir::{Diagnostic, DirectiveKind, TokenRange};
use ompkit::{Check, Code, Safety, Severity};
use serde_json::{Value, json};

static OLD_MASTER: Code =
    Code { name: "old-master", severity: Severity::Warning, summary: "`master` is used.", wrong: "", right: "" };

/// Reports `master`. In a procedure called `crash` it panics, and in `hang` it says so and never ends.
struct House(Sender<()>);

impl Check for House {
    fn codes(&self) -> &[&'static Code] {
        static CODES: &[&Code] = &[&OLD_MASTER];
        CODES
    }

    fn check(&self, context: &Context<'_>, report: &mut Report) {
        let name = context.item.name(context.db);
        assert!(name != "crash", "a bug in a check");
        if name == "hang" {
            self.0.send(()).unwrap();
            loop {
                context.analysis();
            }
        }
        for construct in context.tree.constructs.values().filter(|it| it.kind == DirectiveKind::Master) {
            let word = TokenRange::at(construct.directive.start + 1);
            let diagnostic = Diagnostic::new(&OLD_MASTER, word, "this house uses `masked`");
            report.add(context, diagnostic.with_fix(Safety::Safe, "write `masked`", word, "masked"));
        }
    }
}

struct Client {
    input: PipeWriter,
    output: BufReader<PipeReader>,
    server: JoinHandle<Exit>,
}

impl Client {
    fn new(check: House, procedure: &str) -> Self {
        let ((reader, input), (output, writer)) = (pipe().unwrap(), pipe().unwrap());
        let mut server = Server::default();
        server.checks.checks.push(Arc::new(check));
        let server = thread::spawn(move || server.serve(reader, writer).unwrap());
        let mut client = Self { input, output: BufReader::new(output), server };
        client.request(0, "initialize", json!({ "capabilities": {} }));
        client.next();
        let document = json!({ "uri": "untitled:a", "languageId": "c", "version": 1, "text": source(procedure) });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        client
    }

    fn request(&mut self, id: i32, method: &str, params: Value) {
        Message::from(Request::new(id.into(), method.into(), params)).write(&mut self.input).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    fn ask_for_fixes(&mut self, id: i32) {
        let place = json!({ "line": 1, "character": 0 });
        let params = json!({ "textDocument": { "uri": "untitled:a" }, "range": { "start": place, "end": place } });
        self.request(id, "textDocument/codeAction", params);
    }

    fn change(&mut self, version: i32, procedure: &str) {
        let document = json!({ "uri": "untitled:a", "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": source(procedure) }] }),
        );
    }

    fn next(&mut self) -> Value {
        json!(Message::read(&mut self.output).unwrap().unwrap())
    }
}

fn source(procedure: &str) -> String {
    format!("void {procedure}(void) {{\n#pragma omp master\n  ;\n}}\n")
}

#[test]
fn an_outside_check_reports_and_repairs() {
    let mut client = Client::new(House(channel().0), "f");
    assert!(client.next()["params"]["diagnostics"].as_array().unwrap().iter().any(|it| it["code"] == "old-master"));
    client.ask_for_fixes(1);
    let actions = client.next()["result"].take();
    let action = actions.as_array().unwrap().iter().find(|it| it["diagnostics"][0]["code"] == "old-master").unwrap();
    assert_eq!(action["edit"]["changes"]["untitled:a"][0]["newText"], "masked");
    drop(client.input);
    assert_eq!(client.server.join().unwrap(), Exit::Abrupt);
}

#[test]
fn a_panic_fails_only_its_request() {
    let mut client = Client::new(House(channel().0), "crash");
    assert_eq!(client.next()["method"], "window/logMessage");
    client.ask_for_fixes(1);
    assert_eq!(client.next()["error"], json!({ "code": -32603, "message": "a bug in a check" }));
    client.change(2, "f");
    assert_eq!(client.next()["params"]["version"], 2);
}

#[test]
fn an_edit_stops_checking_and_a_cancellation_stops_a_request() {
    let (sender, is_hanging) = channel();
    let mut client = Client::new(House(sender), "hang");
    is_hanging.recv().unwrap();
    client.ask_for_fixes(1);
    client.change(2, "f");
    is_hanging.recv().unwrap();
    client.notify("$/cancelRequest", json!({ "id": 1 }));
    assert_eq!(client.next()["error"]["code"], -32800);
    assert_eq!(client.next()["params"]["version"], 2);
}
