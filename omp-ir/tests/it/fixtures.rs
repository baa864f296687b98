//! The lines of `tests/directives`.

use omp_ir::LineParser;

fn lines(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'))
}

/// Each valid directive and how it prints.
pub fn valid() -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(include_str!("../directives/valid.txt")).map(|line| line.split_once(" ==> ").unwrap_or((line, line)))
}

#[test]
fn valid_directives_print_back() {
    let mut parser = LineParser::new();
    let mut failures = Vec::new();
    for (text, expected) in valid().flat_map(|(text, printed)| [(text, printed), (printed, printed)]) {
        let line = parser.parse(text);
        if !line.diagnostics.is_empty() || line.to_string() != expected {
            failures.push(format!("{text}\n  {line}\n  {:?}", line.diagnostics.first().map(|it| &it.message)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn invalid_directives_get_one_diagnostic_with_the_right_code() {
    let mut parser = LineParser::new();
    let (mut code, mut failures) = ("", Vec::new());
    for text in lines(include_str!("../directives/invalid.txt")) {
        if !text.starts_with("[[")
            && let Some(heading) = text.strip_prefix('[')
        {
            code = heading.trim_end_matches(']');
            continue;
        }
        let found: Vec<_> = parser.parse(text).diagnostics.iter().map(|it| (it.code.name, &it.message)).collect();
        if !matches!(found[..], [(only, _)] if only == code) {
            failures.push(format!("{text}: expected {code}, found {found:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
