//! Sources that are read as one line, and so would pass in silence.

use crate::{Code, Diagnostic, FileId, Project, Severity, Span};

pub(crate) static CARRIAGE_RETURNS: Code = Code {
    name: "carriage-return-line-ends",
    severity: Severity::Error,
    summary: "The file's lines end in carriage returns alone. It is read as one line, so its directives are not seen.",
    wrong: "// A barrier.\rvoid wait(void) {\r#pragma omp barrier\r}\r",
    right: "// A barrier.\nvoid wait(void) {\n#pragma omp barrier\n}\n",
};

pub(super) fn check(project: &Project, file: FileId) -> Option<Diagnostic> {
    let text = project.text(file)?.trim_ascii_end();
    let first = memchr::memchr(b'\n', text).is_none().then(|| memchr::memchr(b'\r', text))?? as u32;
    let diagnostic =
        Diagnostic::new(&CARRIAGE_RETURNS, Span::new(file, first, first), "lines end in carriage returns alone");
    Some(diagnostic.with_help("convert the file to LF or CRLF line ends"))
}
