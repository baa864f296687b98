//! The faults that the C front end reports.

use omp_ir::{Code, Severity};

/// Every kind of fault that this crate reports.
pub static CODES: &[&Code] = &[&SYNTAX, &UNDECLARED, &TOO_DEEP];

pub(crate) static SYNTAX: Code = Code {
    name: "c-syntax",
    severity: Severity::Error,
    summary: "The text does not follow C's grammar.",
    wrong: "int main(void) {\n  return 0\n}\n",
    right: "int main(void) {\n  return 0;\n}\n",
};

pub(crate) static UNDECLARED: Code = Code {
    name: "undeclared-identifier",
    severity: Severity::Error,
    summary: "A C identifier is used where no declaration of it is in scope.",
    wrong: "void f(void) {\n#pragma omp parallel private(x)\n  ;\n}\n",
    right: "void f(void) {\n  int x;\n#pragma omp parallel private(x)\n  x = 0;\n}\n",
};

/// Writes its argument 512 times.
macro_rules! many {
    ($text:expr) => { many!($text; + + + + + + + + +) };
    ($text:expr;) => { $text };
    ($text:expr; + $($rest:tt)*) => { many!(concat!($text, $text); $($rest)*) };
}

pub(crate) static TOO_DEEP: Code = Code {
    name: "c-nesting-limit",
    severity: Severity::Error,
    summary: "C statements, expressions, declarators or initializers are nested more than 256 deep.",
    wrong: concat!("int x = ", many!("("), "1", many!(")"), ";\n"),
    right: "int x = 1;\n",
};
