//! Directives that conditionals leave out of every configuration.

use omp_ir::TokenKind;
use rustc_hash::FxHashSet;

use crate::{Code, Diagnostic, Project, Severity, Span, Unit};

pub(crate) static INACTIVE_DIRECTIVE: Code = Code {
    name: "inactive-directive",
    severity: Severity::Note,
    summary: "Conditionals leave the directive out under every set of defines in `ompkit.toml`, so it is never checked.",
    wrong: "void clear(int n, int *a) {\n#ifdef OPENMP\n#pragma omp parallel for\n#endif\n  for (int i = 0; i < n; i++)\n    a[i] = 0;\n}\n",
    right: "void clear(int n, int *a) {\n#ifdef _OPENMP\n#pragma omp parallel for\n#endif\n  for (int i = 0; i < n; i++)\n    a[i] = 0;\n}\n",
};

/// The sentinels of the directives that some units read, and the directive lines that some left out.
#[derive(Default)]
pub(super) struct Activity {
    active: Vec<Span>,
    inactive: Vec<Span>,
}

impl Activity {
    pub fn of(project: &Project, unit: Unit) -> Self {
        let (db, host) = (&project.db, project.front_end(unit));
        let mut activity = Self::default();
        let skipped = host.record(db, unit.0).into_iter().flat_map(|record| &record.inactive);
        activity.inactive.extend(skipped.flat_map(|text| &text.directives));
        activity.inactive.extend(host.layout(db, unit.0).into_iter().flat_map(|it| &it.inactive_directives));
        for item in &project.items(unit).items {
            let tokens = item.tokens(db).iter().zip(&item.origins(db).spans);
            activity.active.extend(tokens.filter(|it| it.0.kind == TokenKind::PragmaStart).map(|it| it.1));
        }
        activity
    }

    pub fn extend(&mut self, other: Self) {
        self.active.extend(other.active);
        self.inactive.extend(other.inactive);
    }

    pub fn never_active(self, project: &Project) -> Vec<Diagnostic> {
        if self.inactive.is_empty() {
            return Vec::new();
        }
        let line = |span: &Span| (span.file, project.position(span.file, span.range.start().into()).line);
        let mut seen: FxHashSet<_> = self.active.iter().map(line).collect();
        let lines = self.inactive.iter().filter(|span| opens_directive(project, **span) && seen.insert(line(span)));
        let note = |&span| Diagnostic::new(&INACTIVE_DIRECTIVE, span, "this directive is active in no configuration");
        lines.map(note).collect()
    }
}

/// Whether a directive line is neither a continuation nor an `end`.
fn opens_directive(project: &Project, span: Span) -> bool {
    let text = project.text(span.file).unwrap_or_default();
    let (before, line) = text.split_at_checked(span.range.start().into()).unwrap_or_default();
    let line = line.trim_ascii_start();
    if line.starts_with(b"#") {
        return true;
    }
    let mut earlier = before.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let previous = earlier.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    let rest = line.get("!$omp".len()..).unwrap_or_default();
    !previous.is_some_and(|line| line.ends_with(b"&"))
        && matches!(rest.first(), Some(b' ' | b'\t' | b'0'))
        && !rest.trim_ascii_start().get(..3).is_some_and(|word| word.eq_ignore_ascii_case(b"end"))
}
