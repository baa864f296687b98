//! Each language feature, in C and in Fortran.

use serde_json::{Value, json};

use super::editor::{Editor, offset};
use super::{SUM_C, SUM_FORTRAN};

trials![
    completion_follows_the_directive,
    completion_inserts_parentheses,
    hover_explains_words_and_variables,
    navigation_reaches_into_clauses,
    a_fortran_rename_finds_every_spelling,
    an_unsafe_rename_is_refused,
    quick_fixes_repair,
    sharing_is_made_explicit,
    hints_show_what_is_implied,
    tokens_carry_sharing,
    constructs_are_symbols_and_folds,
    the_lowered_code_is_shown,
    half_typed_code_gets_answers,
];

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|it| it[field].as_str().unwrap()).collect()
}

fn completion_follows_the_directive() {
    let c = "int g;\nvoid f(int n) {\n  { int gone; }\n  double x;\nLINE\n  ;\n  int later;\n}\n";
    let fortran = "module m\n real g\nend\nsubroutine f(n)\n use m\n real x\nLINE\nend\n";
    let mut editor = Editor::with(&[], json!({}));
    for (line, offered, withheld) in [
        ("#pragma omp |", "parallel for,target enter data,begin declare target", "do,workshare,end parallel,private"),
        ("#pragma omp target |", "teams,update,enter data,map", "schedule,n"),
        ("#pragma omp parallel for sch|", "schedule,num_threads,simd", "map,n"),
        ("#pragma omp for | collapse(2) private(x)", "private,nowait", "collapse,num_threads"),
        ("#pragma omp taskloop grainsize(2) \\\n  |", "nogroup", "num_tasks,grainsize"),
        ("#pragma omp for schedule(|", "dynamic,monotonic", "n,tofrom"),
        ("#pragma omp for schedule(dynamic, |)", "n", "guided"),
        ("#pragma omp for reduction(|", "+,max,inscan", "x,.eqv."),
        ("#pragma omp for reduction(+: |", "x,n,g", "max,gone,later,f"),
        ("#pragma omp target map(always, |)", "tofrom,x", "always"),
        ("#pragma omp cancel |", "for,taskgroup", "private"),
        ("#pragma omp metadirective otherwise(parallel |", "for,num_threads", "when"),
        ("// #pragma omp |", "", "parallel"),
        ("#pragma omp parallel // |", "", "private"),
        ("x = |", "", "n"),
        ("!$OMP PARALLEL |", "do,workshare,private", "for"),
        ("!$omp end |", "parallel do,single", "barrier"),
        ("!$omp end single |", "nowait,copyprivate", "private"),
        ("!$omp parallel &\n!$omp& private(x, y|", "n,g", "y,shared"),
        ("!$omp do reduction(|", ".and.,iand", "&&"),
    ] {
        let (name, frame) = if line.starts_with('!') { ("a.f90", fortran) } else { ("a.c", c) };
        editor.open(name, &frame.replace("LINE", &line.replace('|', "")));
        let response = editor.ask_at("completion", name, line, json!({}));
        let labels = each(&response["result"], "label");
        assert!(offered.split_terminator(',').all(|it| labels.contains(&it)), "{line}: {labels:?}");
        assert!(withheld.split(',').all(|it| !labels.contains(&it)), "{line}: {labels:?}");
    }
}

fn completion_inserts_parentheses() {
    let capabilities = json!({ "textDocument": { "completion": { "completionItem": { "snippetSupport": true } } } });
    let mut editor = Editor::with(&[], capabilities);
    editor.open("a.f", "c$omp parallel\nc$omp+ num\n      end\n");
    let items = editor.ask_at("completion", "a.f", "num|", json!({}))["result"].take();
    let edit = &items.as_array().unwrap().iter().find(|it| it["label"] == "num_threads").unwrap()["textEdit"];
    assert_eq!((&*editor.slice("a.f", &edit["range"]), &edit["newText"]), ("num", &json!("num_threads($1)")));
}

fn hover_explains_words_and_variables() {
    let mut editor = Editor::new(&[("a.c", SUM_C)]);
    editor.open("a.f90", SUM_FORTRAN);
    for (name, place, expected) in [
        ("a.c", "omp para|llel", "Since OpenMP"),
        ("a.c", "|schedule", "`schedule`: "),
        ("a.c", "* |scale", "shared in `parallel for`: no clause lists it"),
        ("a.c", "|sum += t", "reduction(+) in `parallel for`: listed in `reduction`"),
        ("a.c", "private(|t", "double t"),
        ("a.c", "a[|i]", "private in `parallel for`: iteration variable"),
        ("a.f90", "omp |do", "`do`: "),
        ("a.f90", "|t = a", "private in `parallel`: listed in `private`"),
    ] {
        let response = editor.ask_at("hover", name, place, json!({}));
        assert!(response["result"]["contents"]["value"].as_str().is_some_and(|it| it.contains(expected)), "{response}");
    }
    assert_eq!(editor.ask_at("hover", "a.c", " | return", json!({}))["result"], Value::Null);
}

fn navigation_reaches_into_clauses() {
    for (name, text, line, count) in [("a.c", SUM_C, 2, 4), ("a.f90", SUM_FORTRAN, 0, 5)] {
        let mut editor = Editor::new(&[(name, text)]);
        let definition = &editor.ask_at("definition", name, "+: |sum", json!({}))["result"][0]["range"];
        assert_eq!(editor.slice(name, definition), "sum");
        assert!((line..=2).any(|line| definition["start"]["line"] == line));
        let references =
            editor.ask_at("references", name, "+: |sum", json!({ "context": { "includeDeclaration": true } }));
        assert_eq!(references["result"].as_array().unwrap().len(), count);
        let range = &editor.ask_at("prepareRename", name, "+: s|um", json!({}))["result"];
        assert_eq!(editor.slice(name, range), "sum");
        let edit = &editor.ask_at("rename", name, "+: |sum", json!({ "newName": "acc" }))["result"];
        assert_eq!(editor.edited(name, edit), text.replace("sum", "acc").replace("SUM", "acc"));
        let edit = &editor.ask_at("rename", name, "|total", json!({ "newName": "add" }))["result"];
        assert_eq!(editor.edited(name, edit), text.replace("total", "add"));
    }
}

fn a_fortran_rename_finds_every_spelling() {
    let text = "program p\nimplicit none\ninteger, parameter :: wp = 8\ninteger k\ntype cell\nreal(wp) x\nend type cell\n\
        print *, [(k * 1.0_wp, k = 1, 2)]\nend\n";
    let mut editor = Editor::new(&[("a.f90", text)]);
    for name in ["wp", "k", "cell"] {
        let edit = &editor.ask_at("rename", "a.f90", &format!("|{name}"), json!({ "newName": "new" }))["result"];
        assert_eq!(editor.edited("a.f90", edit), text.replace(name, "new"));
    }
}

fn an_unsafe_rename_is_refused() {
    let mut editor =
        Editor::new(&[("a.c", &format!("#define STEP scale\n{}", SUM_C.replace("* scale", "* STEP * scale")))]);
    editor.open("a.f", &format!("      k = 1\n      print *, k{}\n      end\n", ", 1".repeat(18)));
    for (name, place, new, reason) in [
        ("a.c", "+: |sum", "t", "already in use"),
        ("a.c", "+: |sum", "while", "not a name"),
        ("a.c", "* |scale", "factor", "macro"),
        ("a.f", "|k = 1", "x", "another type"),
        ("a.f", "|k = 1", "kilometres", "column 72"),
    ] {
        let response = editor.ask_at("rename", name, place, json!({ "newName": new }));
        assert!(response["error"]["message"].as_str().is_some_and(|it| it.contains(reason)), "{response}");
    }
}

fn quick_fixes_repair() {
    for (name, text) in [("a.c", SUM_C), ("a.f90", SUM_FORTRAN)] {
        let mut editor = Editor::new(&[(name, &text.replace("private", "privte"))]);
        let context = json!({ "context": { "diagnostics": [], "only": ["quickfix"] } });
        let actions = editor.ask_at("codeAction", name, "|privte", context)["result"].take();
        assert_eq!(each(&actions, "kind"), ["quickfix"]);
        assert_eq!(editor.edited(name, &actions[0]["edit"]), text);
    }
}

fn sharing_is_made_explicit() {
    for (name, text, place) in [("a.c", SUM_C, "|t = a"), ("a.f90", SUM_FORTRAN, "|t = a")] {
        let mut editor = Editor::new(&[(name, text)]);
        let actions =
            editor.ask_at("codeAction", name, place, json!({ "context": { "diagnostics": [] } }))["result"].take();
        assert_eq!(each(&actions, "title"), ["Make data sharing explicit"]);
        let explicit = editor.edited(name, &actions[0]["edit"]);
        assert!(explicit.contains("default(none)") && explicit.contains("shared("), "{explicit}");
        editor.edit(name, text, &explicit);
        assert_eq!(editor.faults(name), [""; 0]);
    }
}

fn hints_show_what_is_implied() {
    let c = "void f(int n) {\n  double v[9];\n#pragma omp target // here\n  v[0] = n;\n}\n";
    for (name, text, expected) in [
        ("a.c", c, &["target<firstprivate(n)>", "target<map(tofrom: v)>"][..]),
        (
            "a.f90",
            SUM_FORTRAN,
            &[
                "private(t)<shared(sum, n, a)>",
                "sum)<private(i)>",
                "do<implicit barrier>",
                "parallel<implicit barrier>",
            ],
        ),
    ] {
        let hints = Editor::new(&[(name, text)]).ask("inlayHint", name);
        let shown = hints.as_array().unwrap().iter().map(|hint| {
            let word = text[..offset(text, &hint["position"])].rsplit(' ').next().unwrap();
            format!("{word}<{}>", hint["label"].as_str().unwrap())
        });
        assert_eq!(shown.collect::<Vec<_>>(), expected);
    }
}

fn tokens_carry_sharing() {
    let mut editor = Editor::new(&[("a.c", SUM_C)]);
    let data: Vec<usize> = serde_json::from_value(editor.ask("semanticTokens/full", "a.c")["data"].take()).unwrap();
    let (legend, mut line, mut column) = (&editor.offer["capabilities"]["semanticTokensProvider"]["legend"], 0, 0);
    let tokens = data.chunks(5).map(|token| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let class = token[4]
            .checked_ilog2()
            .map_or(&legend["tokenTypes"][token[3]], |bit| &legend["tokenModifiers"][bit as usize]);
        format!("{}:{}", &SUM_C.lines().nth(line).unwrap()[column..][..token[2]], class.as_str().unwrap())
    });
    let expected = "parallel:keyword for:keyword reduction:property sum:reduction private:property t:private \
        schedule:property static:enumMember i:private n:shared i:private t:private a:shared i:private scale:shared \
        sum:reduction t:private";
    assert_eq!(tokens.collect::<Vec<_>>().join(" "), expected);
    let part = editor.ask_at("semanticTokens/range", "a.c", "sc|ale;\n    sum", json!({}));
    assert_eq!(part["result"]["data"], json!([5, 15, 5, 3, 1]));
}

fn constructs_are_symbols_and_folds() {
    let mut editor = Editor::new(&[("a.f90", SUM_FORTRAN)]);
    assert_eq!(each(&editor.ask("documentSymbol", "a.f90"), "containerName"), ["", "total", "parallel"]);
    let folds = [(0, 11), (3, 10), (4, 9)].map(|(start, end)| json!({ "startLine": start, "endLine": end }));
    assert_eq!(editor.ask("foldingRange", "a.f90"), json!(folds));
    let mut editor = Editor::with(
        &[],
        json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } }),
    );
    editor.open("a.c", SUM_C);
    assert_eq!(each(&editor.ask("documentSymbol", "a.c")[0]["children"], "name"), ["parallel for"]);
}

fn the_lowered_code_is_shown() {
    let mut editor = Editor::with(&[], json!({ "window": { "showDocument": { "support": true } } }));
    editor.open("a.c", SUM_C);
    let command = editor.ask_at("codeAction", "a.c", "|t = a", json!({ "context": { "only": ["source"] } }))["result"]
        [0]["command"]
        .take();
    let text = editor.result("workspace/executeCommand", command.clone());
    assert!(text.as_str().unwrap().contains("GOMP_parallel"));
    let shown = editor.wait(|it| it["method"] == "window/showDocument");
    assert_eq!(text, std::fs::read_to_string(&shown["params"]["uri"].as_str().unwrap()["file://".len()..]).unwrap());
    editor.edit("a.c", "private", "privat");
    assert!(
        editor.response("workspace/executeCommand", command)["error"]["message"].as_str().unwrap().contains("privat")
    );
}

fn half_typed_code_gets_answers() {
    for (name, text, last) in [("a.c", SUM_C, "}\n"), ("a.f90", SUM_FORTRAN, "end subroutine total\n")] {
        let mut editor = Editor::with(&[], json!({}));
        let rest = text.replace("total", "other").replace("int scale;", "");
        // The first procedure is typed above the second, a few characters at a time.
        for length in (0..text.len() - last.len()).step_by(7) {
            editor.open(name, &format!("{}\n{rest}", &text[..length]));
            let faults = editor.faults(name);
            assert!(faults.len() <= 5, "{}\n{faults:?}", &text[..length]);
            for method in ["inlayHint", "semanticTokens/full", "documentSymbol"] {
                editor.ask(method, name);
            }
        }
        let place = if name == "a.c" { "|sum += t" } else { "|SUM =" };
        editor.open(name, &text.replace("t = a", "t = (a +").replace(last, ""));
        let response = editor.ask_at("hover", name, place, json!({}));
        assert!(
            response["result"]["contents"]["value"].as_str().is_some_and(|it| it.contains("reduction")),
            "{response}"
        );
    }
}
