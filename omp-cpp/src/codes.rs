//! The preprocessor's diagnostics.

use omp_ir::{Code, Severity};

/// Every kind of fault that the preprocessor reports.
pub static CODES: &[&Code] =
    &[&MISSING_INCLUDE, &PREPROCESSOR_SYNTAX, &MACRO_ARGUMENTS, &ERROR_DIRECTIVE, &WARNING_DIRECTIVE, &EXPANSION_LIMIT];

/// An included file is in none of the folders that are searched.
pub static MISSING_INCLUDE: Code = Code {
    name: "missing-include",
    severity: Severity::Error,
    summary: "An included file is in none of the folders that are searched. Name its folder with `-I`.",
    wrong: "#include \"no-such-header.h\"\n",
    right: "#if __has_include(\"no-such-header.h\")\n#include \"no-such-header.h\"\n#endif\n",
};

pub(crate) static PREPROCESSOR_SYNTAX: Code = Code {
    name: "preprocessor-syntax",
    severity: Severity::Error,
    summary: "A preprocessor line, a comment or a use of `##` is malformed.",
    wrong: "#ifdef DEBUG\nint verbose;\n",
    right: "#ifdef DEBUG\nint verbose;\n#endif\n",
};

pub(crate) static MACRO_ARGUMENTS: Code = Code {
    name: "macro-arguments",
    severity: Severity::Error,
    summary: "A macro's arguments do not match its parameters, or their list is not closed.",
    wrong: "#define ADD(a, b) a + b\nint n = ADD(1);\n",
    right: "#define ADD(a, b) a + b\nint n = ADD(1, 2);\n",
};

pub(crate) static ERROR_DIRECTIVE: Code = Code {
    name: "error-directive",
    severity: Severity::Error,
    summary: "The preprocessor reached `#error`.",
    wrong: "#ifndef N\n#error define N\n#endif\n",
    right: "#define N 4\n#ifndef N\n#error define N\n#endif\n",
};

/// The preprocessor reached `#warning`.
pub static WARNING_DIRECTIVE: Code = Code {
    name: "warning-directive",
    severity: Severity::Note,
    summary: "The preprocessor reached `#warning`.",
    wrong: "#ifndef N\n#warning N is not defined\n#endif\n",
    right: "#define N 4\n#ifndef N\n#warning N is not defined\n#endif\n",
};

pub(crate) static EXPANSION_LIMIT: Code = Code {
    name: "preprocessor-limit",
    severity: Severity::Error,
    summary: "A file, its includes or a macro expansion passed a limit of size or nesting, most often by recursion.",
    wrong: "#include __FILE__\n",
    right: "#ifndef AGAIN\n#define AGAIN\n#include __FILE__\n#endif\n",
};
