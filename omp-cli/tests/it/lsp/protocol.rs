//! The life of a session, synchronisation and positions.

use serde_json::{Value, json};

use super::editor::Editor;
use super::{SUM_C, SUM_FORTRAN};

trials![
    shutdown_ends_the_session,
    exit_without_shutdown_fails,
    malformed_messages_are_survived,
    a_cancelled_request_is_answered_so,
    diagnostics_follow_each_version,
    positions_count_utf16_across_crlf,
    the_encoding_is_negotiated,
    a_document_needs_no_file,
    memory_levels_off,
];

fn shutdown_ends_the_session() {
    let mut editor = Editor::launch(&[]);
    assert_eq!(editor.response("textDocument/hover", json!({}))["error"]["code"], -32002);
    assert_eq!(editor.result("initialize", json!({ "capabilities": {} }))["serverInfo"]["name"], "ompkit");
    assert_eq!(editor.result("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.response("textDocument/hover", json!({}))["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

fn exit_without_shutdown_fails() {
    let mut editor = Editor::with(&[], json!({}));
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

fn malformed_messages_are_survived() {
    let mut editor = Editor::new(&[("a.c", SUM_C)]);
    editor.send("{ not json");
    assert_eq!(editor.wait(|it| it["error"]["code"] == -32700)["id"], Value::Null);
    editor.send(r#"{ "id": 900, "method": 7 }"#);
    assert_eq!(editor.finish(900)["error"]["code"], -32600);
    editor.write("Content-Length: many\r\n\r\n{}");
    editor.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    editor.wait(|it| it["method"] == "window/logMessage");
    assert_eq!(editor.response("no/such", json!({}))["error"]["code"], -32601);
    let document = json!({ "uri": editor.uri("a.c") });
    assert_eq!(editor.response("textDocument/hover", json!({ "textDocument": document }))["error"]["code"], -32602);
    let beyond = json!({ "textDocument": document, "position": { "line": 999, "character": 999 } });
    assert_eq!(editor.result("textDocument/hover", beyond), Value::Null);
    assert_eq!(editor.ask("foldingRange", "unopened.c"), Value::Null);
    assert_eq!(editor.ask("foldingRange", "a.c").as_array().unwrap().len(), 2);
}

fn a_cancelled_request_is_answered_so() {
    let mut editor = Editor::with(&[], json!({}));
    // The server cannot answer while it waits to read this header, which is a pipe.
    editor.files.run("mkfifo slow.h");
    editor.open("a.c", &format!("#include \"slow.h\"\n{SUM_C}"));
    let id = editor.start("textDocument/foldingRange", json!({ "textDocument": { "uri": editor.uri("a.c") } }));
    editor.notify("$/cancelRequest", json!({ "id": id }));
    // This is more than a pipe holds, so once it is written the cancellation has been read.
    editor.notify("$/padding", json!([" ".repeat(1 << 20)]));
    editor.files.run("exec 3>slow.h; : >empty; mv empty slow.h");
    assert_eq!(editor.finish(id)["error"]["code"], -32800);
    assert_eq!(editor.ask("foldingRange", "a.c").as_array().unwrap().len(), 2);
}

fn diagnostics_follow_each_version() {
    for (name, text) in [("a.c", SUM_C), ("a.f90", SUM_FORTRAN)] {
        let mut editor = Editor::new(&[(name, text)]);
        assert_eq!(editor.offer["capabilities"]["textDocumentSync"]["change"], 2);
        assert_eq!(editor.faults(name), [""; 0]);
        editor.edit(name, "private", "privat");
        assert_eq!(editor.faults(name), ["unknown-clause: privat"]);
        editor.edit(name, "privat(t)", "");
        assert_eq!(editor.faults(name), ["missing-private: t"]);
        let whole =
            json!({ "textDocument": { "uri": editor.uri(name), "version": 9 }, "contentChanges": [{ "text": text }] });
        editor.notify("textDocument/didChange", whole);
        assert_eq!(editor.wait(|it| it["params"]["version"] == 9)["params"]["diagnostics"], json!([]));
        editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(name) } }));
        editor.wait(|it| it["params"]["version"].is_null() && it["params"]["diagnostics"] == json!([]));
    }
}

fn positions_count_utf16_across_crlf() {
    let text = SUM_C.replace("private", "/* é😀 */ private").replace('\n', "\r\n");
    let mut editor = Editor::new(&[("a b.c", &text)]);
    editor.edit("a b.c", "(t)", "(t, \\\r\n /* 😀 */ nothing)");
    assert_eq!(editor.faults("a b.c"), ["undeclared-identifier: nothing"]);
    let edit = &editor.ask_at("rename", "a b.c", "private(|t", json!({ "newName": "term" }))["result"];
    assert!(editor.edited("a b.c", edit).contains("😀 */ private(term, \\\r\n"));
}

fn the_encoding_is_negotiated() {
    for (encoding, character) in [("utf-8", 28), ("utf-16", 26), ("utf-32", 25)] {
        let mut editor = Editor::with(&[], json!({ "general": { "positionEncodings": ["ebcdic", encoding] } }));
        assert_eq!(editor.offer["capabilities"]["positionEncoding"], encoding);
        editor.open("a.c", "void f(void) {\n#pragma omp single /*😀*/ oops\n;\n}\n");
        assert_eq!(editor.diagnostics("a.c")[0]["range"]["start"], json!({ "line": 1, "character": character }));
    }
}

fn a_document_needs_no_file() {
    let mut editor = Editor::with(&[], json!({}));
    let document = json!({ "uri": "untitled:1", "languageId": "fortran", "version": 1, "text": "!$omp barier\nend\n" });
    editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(
        editor.wait(|it| it["params"]["uri"] == "untitled:1")["params"]["diagnostics"][0]["code"],
        "unknown-directive"
    );
}

/// `scripts/bench-editing --memory` does the same at length.
fn memory_levels_off() {
    for (name, text) in [("a.c", SUM_C), ("a.f90", SUM_FORTRAN)] {
        let mut editor = Editor::new(&[(name, &text.replace("total", "total0"))]);
        let resident = [0..200, 200..700].map(|edits| {
            for step in edits {
                editor.edit(name, &format!("total{step}("), &format!("total{}(", step + 1));
                editor.diagnostics(name);
            }
            editor
                .files
                .run(&format!("awk '/RssAnon/ {{ print $2 }}' /proc/{}/status", editor.server.id()))
                .trim()
                .parse::<u64>()
                .unwrap()
        });
        assert!(resident[1] < resident[0] + 500, "{name} grew by a kilobyte an edit: {resident:?}");
    }
}
