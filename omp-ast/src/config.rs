//! What a command line and the host compiler say about how to read a source, as plain data.

use std::path::PathBuf;

use smol_str::SmolStr;

/// How to read a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Config {
    /// The host compiler's own macros, as the `#define` lines that `-dM -E` prints.
    pub predefined: Vec<u8>,
    /// `-D` and `-U`, in order. `_OPENMP` is among them.
    pub macros: Vec<MacroFlag>,
    /// `-include` files.
    pub forced_includes: Vec<PathBuf>,
    /// `-iquote` folders.
    pub quote_folders: Vec<PathBuf>,
    /// `-I` folders, which Fortran also searches for modules.
    pub include_folders: Vec<PathBuf>,
    /// `-isystem` folders, then the host compiler's own, then `-idirafter` folders.
    pub system_folders: Vec<PathBuf>,
    /// The value of `-std=`.
    pub standard: Option<SmolStr>,
    /// Options that only Fortran has.
    pub fortran: FortranConfig,
}

/// A macro defined or removed on the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroFlag {
    /// `-DNAME`, `-DNAME=VALUE` or `-DNAME(ARGS)=VALUE`, without the `-D`.
    Define(SmolStr),
    /// `-UNAME`, without the `-U`.
    Undefine(SmolStr),
}

/// How to read Fortran. `None` leaves a choice to the file's suffix or the source form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FortranConfig {
    /// `-ffixed-form` or `-ffree-form`.
    pub form: Option<SourceForm>,
    /// `-cpp` or `-nocpp`.
    pub preprocess: Option<bool>,
    /// `-ffixed-line-length-N`; zero for no limit.
    pub fixed_line_length: Option<u32>,
    /// `-ffree-line-length-N`; zero for no limit.
    pub free_line_length: Option<u32>,
    /// `-J`: where modules are written, and also searched.
    pub module_folder: Option<PathBuf>,
    /// `-fdefault-integer-8`.
    pub default_integer_8: bool,
    /// `-fdefault-real-8`.
    pub default_real_8: bool,
    /// `-fdefault-double-8`.
    pub default_double_8: bool,
    /// `-fimplicit-none`.
    pub implicit_none: bool,
}

/// A Fortran source form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SourceForm {
    /// Free form.
    #[default]
    Free,
    /// Fixed form.
    Fixed,
}
