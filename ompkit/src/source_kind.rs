//! Tells a file's language as GCC does.

use std::path::Path;

use crate::{Language, SourceForm};

/// What a file on a command line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// C, preprocessed or not.
    C,
    /// A C header, which a compiler precompiles.
    CHeader,
    /// Fortran. What is `None` follows from the suffix and the flags.
    Fortran {
        /// The source form that `-x` gave.
        form: Option<SourceForm>,
        /// Whether `-x` asked for the preprocessor.
        preprocess: Option<bool>,
    },
    /// C++ or Objective-C, which can hold OpenMP and which ompkit does not read.
    Foreign,
    /// Assembly, which only the host compiler reads.
    Assembly,
    /// An object, a library or anything else for the linker.
    Other,
}

impl SourceKind {
    /// The kind of `path`, under the `-x` option in force if there is one.
    ///
    /// ```
    /// use ompkit::{Language, SourceKind};
    /// assert_eq!(SourceKind::of("solver.F90".as_ref(), None).language(), Some(Language::Fortran));
    /// assert_eq!(SourceKind::of("solver.inc".as_ref(), Some("c")), SourceKind::C);
    /// ```
    pub fn of(path: &Path, language: Option<&str>) -> Self {
        match language {
            Some("c" | "cpp-output") => Self::C,
            Some("c-header") => Self::CHeader,
            Some(name @ ("f77" | "f77-cpp-input" | "f95" | "f95-cpp-input")) => Self::Fortran {
                form: name.starts_with("f77").then_some(SourceForm::Fixed),
                preprocess: Some(name.ends_with("input")),
            },
            Some("assembler" | "assembler-with-cpp") => Self::Assembly,
            Some(name) if name.contains("c++") || name.starts_with("objective") => Self::Foreign,
            Some(_) => Self::Other,
            None => Self::of_suffix(path.extension().and_then(|suffix| suffix.to_str()).unwrap_or_default()),
        }
    }

    fn of_suffix(suffix: &str) -> Self {
        const FORTRAN: &[&str] = &["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "f18"];
        match suffix {
            "c" | "i" => Self::C,
            "h" => Self::CHeader,
            "cc" | "cp" | "cxx" | "cpp" | "CPP" | "c++" | "C" | "ii" | "m" | "mm" | "M" => Self::Foreign,
            "s" | "S" | "sx" => Self::Assembly,
            _ if FORTRAN.iter().any(|it| it.eq_ignore_ascii_case(suffix)) => {
                Self::Fortran { form: None, preprocess: None }
            }
            _ => Self::Other,
        }
    }

    /// The front end that reads it.
    pub fn language(self) -> Option<Language> {
        match self {
            Self::C | Self::CHeader => Some(Language::C),
            Self::Fortran { .. } => Some(Language::Fortran),
            Self::Foreign | Self::Assembly | Self::Other => None,
        }
    }
}
