//! ompkit's runtime interfaces and its C and Fortran emitters.

mod c;
mod fortran;
mod openmp;
pub mod runtime;

use omp_ast::{Config, Db, Unit};
use omp_ir::{Code, Diagnostic, Language, Severity, Span};
use omp_lower::Options;
pub use openmp::{emit_openmp, portable};

/// Every diagnostic code of this crate.
pub static CODES: &[&Code] = &[&CANNOT_EMIT];

/// Lowered code that has no spelling in the base language.
pub static CANNOT_EMIT: Code = Code {
    name: "cannot-emit",
    severity: Severity::Error,
    summary: "The construct is valid, but ompkit cannot write its lowered form in the base language.",
    wrong: "void f(int **p) {\n#pragma omp parallel reduction(+: p[1][0:4])\n  p[1][0]++;\n}\n",
    right: "void f(int **p) {\n  int *q = p[1];\n#pragma omp parallel reduction(+: q[0:4])\n  q[0]++;\n}\n",
};

/// A unit in plain C or Fortran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Emitted {
    /// The text, which must not be compiled if there is an error. It is `None` if the source needs no change.
    pub text: Option<Vec<u8>>,
    /// What could not be lowered or written.
    pub diagnostics: Vec<Diagnostic<Span>>,
}

/// Which lines of generated code get a line marker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LineMarkers {
    /// Those that hold code of the user's, which is all that compiler messages and `__LINE__` need.
    #[default]
    UserCode,
    /// All of them, so that a debugger takes none for one of the user's lines.
    Everywhere,
}

/// Where the host compiler puts the large locals of a Fortran procedure that is not `recursive`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LargeLocals {
    /// Perhaps in static storage, which threads would share, so such a procedure is made `recursive`.
    #[default]
    Static,
    /// On the stack, as under gfortran's `-frecursive`.
    Stack,
}

/// Lowers `unit` and writes it without its directives. [`omp_ast::diagnostics`] must have found no error in it.
pub fn emit(db: &dyn Db, unit: Unit, options: &Options, markers: LineMarkers, locals: LargeLocals) -> Emitted {
    // Lowering and printing recurse through nested constructs, and the deepest that are allowed take megabytes.
    let mut emitted = stacker::maybe_grow(6 << 20, 32 << 20, || match unit.language(db) {
        Language::C => c::emit(db, unit, options, markers),
        Language::Fortran => fortran::emit(db, unit, options, markers, locals),
    });
    if let Some(reason) = emitted.text.as_ref().and_then(|_| unfit_host(unit.settings(db).config(db))) {
        emitted.diagnostics.push(Diagnostic::new(&CANNOT_EMIT, Span::new(unit.file(db).id(db), 0, 0), reason));
    }
    emitted
}

/// Why the host compiler would not give lowered code the meaning that it was written for.
fn unfit_host(config: &Config) -> Option<String> {
    let narrow = config.predefined_number("__SIZEOF_POINTER__").filter(|&size| size != 8);
    let narrow = narrow.map(|size| format!("lowered code needs a 64-bit target, and pointers here have {size} bytes"));
    let option = config.fortran.unsupported_option.as_ref();
    narrow.or_else(|| option.map(|it| format!("cannot lower under `{it}`, which changes what declarations mean")))
}
