//! What an edit parses again.

use omp_ast::{Config, Unit};

use crate::support::Database;

const SOURCE: &str = "#include \"h.h\"\nstruct s { struct s *next; } list;\nint a(void) { return __LINE__; }\n\
    #pragma omp threadprivate(list)\nint b(void) { return list.next != 0; }\nint c(void) { return N; }\n";

fn opened() -> (Database, Unit) {
    let mut db = Database::default();
    db.write("h.h", "enum { N = 1 };\nstatic int h(void) { return 0; }\n");
    let unit = db.unit(SOURCE, Config::default());
    assert_eq!(db.faults(unit), [""; 0]);
    assert_eq!(db.take_parsed(), ["h", "a", "", "b", "c"]);
    (db, unit)
}

fn parsed_after(path: &str, text: &str) -> Vec<String> {
    let (mut db, unit) = opened();
    db.write(path, text);
    db.faults(unit);
    db.take_parsed()
}

#[test]
fn an_edit_in_a_body_parses_that_function() {
    assert_eq!(parsed_after("main.c", &SOURCE.replace("!= 0", "== 0 && 1")), ["b"]);
    assert_eq!(parsed_after("h.h", "enum { N = 1 };\nstatic int h(void) { return 2; }\n"), ["h"]);
}

#[test]
fn comments_and_blank_lines_parse_nothing() {
    let commented = format!("/* first */\n\n{}", SOURCE.replace('\n', " // note\n\n"));
    assert_eq!(parsed_after("main.c", &commented), [""; 0]);
    assert_eq!(parsed_after("h.h", "\n\nenum { N = 1 }; /* one */\nstatic int h(void) { return 0; }"), [""; 0]);
}

#[test]
fn an_unclosed_brace_parses_only_its_function() {
    assert_eq!(parsed_after("main.c", &SOURCE.replace("return list", "{ return list")), ["b"]);
}

#[test]
fn a_changed_declaration_reaches_its_users() {
    let (mut db, unit) = opened();
    db.write("h.h", "enum { M = 1 };\n");
    assert_eq!(db.faults(unit), ["6: undeclared identifier `N`"]);
}

#[test]
fn creating_a_missing_header_is_noticed() {
    let mut db = Database::default();
    let unit = db.unit("#include \"new.h\"\nint f(void) { return x + y; }\n", Config::default());
    assert_eq!(db.faults(unit).len(), 1);
    db.write("new.h", "int x;");
    assert_eq!(db.faults(unit), ["2: undeclared identifier `y`"]);
}
