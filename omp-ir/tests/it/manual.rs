//! Keeps the tables of `docs/directives.md` equal to the specification table.

use std::fmt::Write;
use std::path::Path;

use omp_ir::{CODES, ClauseKind, DirectiveKind, Language};

const MARKER: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test -p omp-ir manual -->\n";

fn tables() -> Result<String, std::fmt::Error> {
    let mut out = String::from("\n## Directives\n\n");
    out += "A version after a clause is the one that allowed it on that directive.\n\n";
    out += "| Directive | Since | Applies to | Clauses |\n|---|---|---|---|\n";
    for kind in DirectiveKind::ALL.iter().filter(|kind| **kind != DirectiveKind::Extension) {
        let spec = kind.spec();
        let note = match (spec.language, kind.spelling(Language::Fortran)) {
            (Some(language), _) => format!(" ({language:?})"),
            (_, fortran) if fortran != spec.name => format!(", `{fortran}`"),
            _ => String::new(),
        };
        let until = spec.versions.deprecated.map(|it| format!(", deprecated in {it}")).unwrap_or_default();
        let clause = |kind: ClauseKind| match spec.later.iter().find(|it| it.0 == kind) {
            Some((_, version)) => format!("`{kind}` {version}"),
            None => format!("`{kind}`"),
        };
        let clauses: Vec<_> = spec.allowed.iter().filter(|it| !it.name().is_empty()).map(clause).collect();
        let (added, association) = (spec.versions.added, spec.association);
        writeln!(out, "| `{kind}`{note} | {added}{until} | {association:?} | {} |", clauses.join(", "))?;
    }
    out += "\n## Clauses\n\n| Clause | Since | Repeats | Meaning |\n|---|---|---|---|\n";
    for spec in ClauseKind::ALL.iter().map(|kind| kind.spec()).filter(|spec| !spec.name.is_empty()) {
        let repeats = if spec.unique { "no" } else { "yes" };
        writeln!(out, "| `{}` | {} | {repeats} | {} |", spec.name, spec.versions.added, spec.description)?;
    }
    out += "\n## Diagnostics\n\n| Code | Severity | Fault |\n|---|---|---|\n";
    for code in CODES {
        let fault = code.summary.split(" The example").next().unwrap_or_default();
        writeln!(out, "| `{}` | {} | {fault} |", code.name, code.severity)?;
    }
    Ok(out)
}

#[test]
fn the_manual_is_fresh() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/directives.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let fresh = format!("{}{MARKER}{}", page.split_once(MARKER).unwrap().0, tables().unwrap());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(&path, fresh).unwrap();
    }
    assert!(page == fresh, "docs/directives.md is stale: run `UPDATE_DOCS=1 cargo test -p omp-ir manual`");
}
