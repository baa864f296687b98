//! One mistake gives one report, and valid code gives none.

use omp_ast::Config;

use crate::support::{Database, c23, faults, faults_with};

#[track_caller]
fn check_body(body: &str, expected: &[&str]) {
    let source = format!("int g(), x; void f(void) {{\n  {body}\n  x = 1;\n}}\nint after(void) {{ return g(x); }}\n");
    assert_eq!(faults(&source), expected, "{body}");
}

#[test]
fn a_faulty_statement_is_reported_once() {
    check_body("x = 1", &["2: expected `;`"]);
    check_body("int y = 1", &["2: expected `;`"]);
    check_body("x = * / 2 + (3;", &["2: expected an expression, found `/`"]);
    check_body("g(1, 2;", &["2: expected `)`"]);
    check_body("g(1 2, (3));", &["2: expected `)`"]);
    check_body("if (x { x++; } else x--;", &["2: expected `)`"]);
    check_body("for (x = 0; x < 1) { x++; }", &["2: expected `;`"]);
    check_body("int a[] = {1 2, {3}};", &["2: expected `}`"]);
    check_body("else x++;", &["2: expected a statement, found `else`"]);
    check_body("break;", &["2: `break` is outside any loop or `switch`"]);
    check_body("x = 1 + _Pragma(\"omp barrier\") 2;", &["2: expected an expression, found an OpenMP directive"]);
    check_body("x = ; x = );", &["2: expected an expression, found `;`", "2: expected an expression, found `)`"]);
}

#[test]
fn an_undeclared_name_is_reported_once() {
    check_body("y = y + 1; y++;", &["2: undeclared identifier `y`"]);
    check_body("real r = 1, *p = (real *)&r; r = *p;", &["2: unknown type name `real`"]);
    check_body("{ int y; } y = 0;", &["2: undeclared identifier `y`"]);
    check_body("after(); implicit(__builtin_whatever(1));", &[]);
    assert_eq!(faults("int f(void) { return late; }\nint late;"), ["1: undeclared identifier `late`"]);
}

#[test]
fn a_missing_header_causes_nothing_more() {
    let source = "#include <absent.h>
        API handle *open_it(const config *c, mode, size n) NOTHROW;
        REGISTER(\"name\", 1);
        static EXPORT int count;
        struct wrap { handle *h; size n : 3; };
        callback (*pointer)(handle);
        size f(handle *h, struct wrap w) {
          size n = (size)w.n + sizeof(handle *) + LIMIT;
          handle **list = (handle **)NEW(int, n);
          FOR_EACH(n, list) { if (n) break; }
          print(\"%\" FORMAT, h->field, (const size *)0, count);
          return (size){n};
        }";
    assert_eq!(faults(source), ["1: cannot find the included file `absent.h`"]);
}

fn items_and_faults(source: &str) -> (String, Vec<String>) {
    let mut db = Database::default();
    let unit = db.unit(source, Config::default());
    (db.items(unit).iter().map(|item| item.name(&db).to_string()).collect::<Vec<_>>().join(" "), db.faults(unit))
}

#[test]
fn an_unclosed_brace_spares_later_functions() {
    let rest = "static int n;\nstatic int *\ng(void) {\n  return &n;\n}\nint h(void) { return *g(); }\n";
    for (first, fault) in [
        ("void f(int x) {\n  if (x) {\n    x++;\n}\n", "4: expected `}`"),
        ("void f(int x) {\n  x++;\n", "2: expected `}`"),
        ("void f(int x) {\n  f(x,\n", "2: expected an expression"),
    ] {
        assert_eq!(items_and_faults(&format!("{first}{rest}")), ("f g h".into(), vec![fault.into()]));
    }
}

#[test]
fn a_stray_brace_is_reported_once() {
    let source = "void f(int x) {\n  if (x)\n    x++;\n  }\n  x = 2;\n  f(x + 1);\n  return;\n}\nvoid g(void) {}\n";
    let (items, faults) = items_and_faults(source);
    assert_eq!((&*items, faults.len()), ("f g", 1), "{faults:?}");
}

#[test]
fn a_faulty_declaration_spares_the_next() {
    let next = "int n;\nint f(void) { return n; }\n";
    for first in [
        "int a\n",
        "int a = ;\n",
        "int p(int a;\n",
        "struct s { int a; }\n",
        "int t[] = {1, 2;\n",
        ") ]\n",
        "void q(int a {\n}\n",
    ] {
        let (items, faults) = items_and_faults(&format!("{first}{next}"));
        assert!(items.ends_with('f') && faults.len() == 1, "{first}: {items} {faults:?}");
    }
}

#[test]
fn keywords_follow_the_dialect() {
    let old = "typedef int bool; enum { false, true }; int restrict, inline, asm, typeof; main() { return true; }";
    assert_eq!(faults_with(old, Config { standard: Some("c89".into()), ..Config::default() }), [""; 0]);
    assert_eq!(faults_with("bool b = true;", c23()), [""; 0]);
    assert_eq!(faults("bool b;"), ["1: unknown type name `bool`"]);
}

#[test]
fn a_declaration_may_start_in_a_header() {
    let mut db = Database::default();
    db.write("open.h", "int f(void) {\n");
    let unit = db.unit("#include \"open.h\"\n  return 0;\n}\n", Config::default());
    assert_eq!((db.items(unit).len(), db.faults(unit)), (1, vec![]));
}
