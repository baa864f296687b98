//! The faults that the front end reports.

use omp_ir::{Code, Severity};

/// Every code that this crate defines.
pub static CODES: &[&Code] = &[&SYNTAX, &UNDECLARED, &STRAY_DIRECTIVE, &MISSING_MODULE, &LIMIT];

pub(crate) static SYNTAX: Code = Code {
    name: "fortran-syntax",
    severity: Severity::Error,
    summary: "A statement is not Fortran, or a construct or program unit lacks its `end`.",
    wrong: "program p\n  x = (1 +\nend program\n",
    right: "program p\n  x = (1 + 2)\nend program\n",
};

pub(crate) static UNDECLARED: Code = Code {
    name: "fortran-undeclared",
    severity: Severity::Error,
    summary: "A directive names a common block that is not declared, or under `implicit none` a variable that is not.",
    wrong: "program p\n  implicit none\n  !$omp parallel private(t)\n  !$omp end parallel\nend program\n",
    right: "program p\n  implicit none\n  real :: t\n  !$omp parallel private(t)\n  !$omp end parallel\nend program\n",
};

pub(crate) static STRAY_DIRECTIVE: Code = Code {
    name: "stray-directive",
    severity: Severity::Warning,
    summary: "A directive line is ignored: it continues no directive, or stands among components or interface bodies.",
    wrong: "!$omp parallel\n!$omp& private(t)\n!$omp end parallel\nend\n",
    right: "!$omp parallel &\n!$omp& private(t)\n!$omp end parallel\nend\n",
};

pub(crate) static MISSING_MODULE: Code = Code {
    name: "missing-module",
    severity: Severity::Warning,
    summary: "Neither the source nor the `.mod` file of a module was found. Names that it may declare are not checked, \
              and cannot be privatised.",
    wrong: "program p\n  use grid\nend program\n",
    right: "module grid\nend module\nprogram p\n  use grid\nend program\n",
};

pub(crate) static LIMIT: Code = Code {
    name: "fortran-limit",
    severity: Severity::Error,
    summary: "Constructs or parentheses nest more than 200 deep, or `include` lines nest more than 32 deep or bring in \
              more than 50 million tokens.",
    wrong: "! In the file self.f90:\ninclude 'self.f90'\nend\n",
    right: "end\n",
};
