//! Configuration, headers, modules, and changes on disk.

use serde_json::json;

use super::editor::Editor;

trials![
    the_compilation_database_and_manifest_are_read,
    a_faulty_manifest_is_reported,
    an_open_header_hides_the_disk,
    a_watching_client_reports_changes,
    the_server_watches_for_a_client_that_does_not,
    modules_are_found_without_configuration,
    a_rename_reaches_files_that_are_not_open,
];

const USER: &str = "#include \"n.h\"\nvoid f(void) {\n#pragma omp parallel num_threads(N)\n  ;\n}\n";
const MODULE: &str = "module m\n  integer :: counter\nend module m\n";
const MODULE_USER: &str = "subroutine s\n  use m, only: counter\n  implicit none\n  !$omp parallel firstprivate(counter)\n  print *, counter\n  !$omp end parallel\nend\n";

fn the_compilation_database_and_manifest_are_read() {
    let mut editor = Editor::with(&[("src/a.c", USER), ("include/n.h", "#define N THREADS\n")], json!({}));
    let command =
        json!([{ "directory": editor.files.path(""), "file": "src/a.c", "command": "cc -Iinclude -c src/a.c" }]);
    editor.files.write("build/compile_commands.json", command.to_string());
    editor.open("src/a.c", USER);
    assert_eq!(editor.faults("src/a.c"), ["undeclared-identifier: N"]);
    editor.files.write("new", "defines = [\"THREADS=2\"]\n");
    editor.files.run("mv new ompkit.toml");
    assert_eq!(editor.faults("src/a.c"), [""; 0]);
}

fn a_faulty_manifest_is_reported() {
    let mut editor = Editor::new(&[("a.f90", "!$omp barier\nend\n"), ("ompkit.toml", "defines = 1")]);
    let message = editor.wait(|it| it["method"] == "window/showMessage");
    assert!(message["params"]["message"].as_str().unwrap().contains("ompkit.toml"));
    assert_eq!(editor.faults("a.f90"), ["unknown-directive: barier"]);
}

fn an_open_header_hides_the_disk() {
    let mut editor = Editor::new(&[("a.c", USER), ("n.h", "enum { N = 2 };\n")]);
    assert_eq!(editor.faults("a.c"), [""; 0]);
    editor.open("n.h", "enum { N = 2 };\n#pragma omp threadprivat\n");
    assert_eq!(editor.faults("n.h"), ["unknown-directive: threadprivat"]);
    assert_eq!(editor.faults("a.c"), ["unknown-directive: #include \"n.h\""]);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("n.h") } }));
    assert_eq!(editor.faults("a.c"), [""; 0]);
}

fn a_watching_client_reports_changes() {
    let workspace =
        json!({ "didChangeWatchedFiles": { "dynamicRegistration": true }, "inlayHint": { "refreshSupport": true } });
    let mut editor = Editor::with(&[], json!({ "workspace": workspace }));
    editor.wait(|it| it["method"] == "client/registerCapability");
    editor.open("a.c", USER);
    assert_eq!(editor.faults("a.c"), ["missing-include: #include \"n.h\""]);
    for (script, kind, count) in [("echo 'int N;' >n.h", 1, 0), ("echo 'int M;' >n.h", 2, 1), ("rm n.h", 3, 1)] {
        editor.files.run(script);
        editor.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": [{ "uri": editor.uri("n.h"), "type": kind }] }),
        );
        assert_eq!(editor.faults("a.c").len(), count, "{script}");
        editor.wait(|it| it["method"] == "workspace/inlayHint/refresh");
    }
}

fn the_server_watches_for_a_client_that_does_not() {
    let mut editor = Editor::new(&[("a.f90", MODULE_USER), ("later", MODULE)]);
    assert_eq!(editor.faults("a.f90"), ["missing-module: m"]);
    editor.files.run("mv later m.f90");
    assert_eq!(editor.faults("a.f90"), [""; 0]);
    editor.files.run("rm m.f90");
    assert_eq!(editor.faults("a.f90"), ["missing-module: m"]);
}

fn modules_are_found_without_configuration() {
    let mut editor = Editor::new(&[("src/a.f90", MODULE_USER), ("lib/m.f90", MODULE)]);
    assert_eq!(editor.faults("src/a.f90"), [""; 0]);
    let found = &editor.ask_at("definition", "src/a.f90", "firstprivate(|counter", json!({}))["result"][0];
    assert_eq!((&found["uri"], &found["range"]["start"]["line"]), (&json!(editor.uri("lib/m.f90")), &json!(1)));
    let edit = &editor.ask_at("rename", "src/a.f90", "firstprivate(|counter", json!({ "newName": "tally" }))["result"];
    assert_eq!(editor.edited("src/a.f90", edit), MODULE_USER.replace("counter", "tally"));
    assert_eq!(editor.edited("lib/m.f90", edit), MODULE.replace("counter", "tally"));
}

fn a_rename_reaches_files_that_are_not_open() {
    let files = [
        ("a.c", "#include \"n.h\"\nvoid f(void) {\n#pragma omp parallel copyin(seed)\n  seed++;\n}\n"),
        ("n.h", "extern int seed;\n#pragma omp threadprivate(seed)\n"),
        ("b.c", "#include \"n.h\"\nint seed = 1;\n"),
    ];
    let mut editor = Editor::new(&files);
    let edit = &editor.ask_at("rename", "a.c", "copyin(|seed", json!({ "newName": "state" }))["result"];
    files.iter().for_each(|(name, text)| assert_eq!(editor.edited(name, edit), text.replace("seed", "state")));
}
