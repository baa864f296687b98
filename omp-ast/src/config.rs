//! What a command line and the host compiler say about how to read a source, as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;

use omp_cpp::Folder;
use omp_ir::{Language, Version};
use smol_str::SmolStr;

/// How to read a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Config {
    /// The host compiler's own macros, as the `#define` lines that `-dM -E` prints.
    pub predefined: Vec<u8>,
    /// The operators such as `__has_builtin` that the host compiler has.
    pub feature_tests: Vec<String>,
    /// Its answers to them, keyed like `__has_builtin(__builtin_trap)`.
    pub answers: BTreeMap<String, i64>,
    /// `-trigraphs`, or a `-std=` that implies it.
    pub trigraphs: bool,
    /// `-imacros` files.
    pub macro_includes: Vec<PathBuf>,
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
    /// Those of `system_folders` whose headers are read as the user's own, so that their directives take effect.
    pub openmp_folders: Vec<PathBuf>,
    /// Whether `target` regions may run on a device other than the host.
    pub has_devices: bool,
    /// `--openmp-version`. Without it, whatever any version allows is accepted.
    pub version: Option<Version>,
    /// The value of `-std=`.
    pub standard: Option<SmolStr>,
    /// `-fshort-enums`.
    pub short_enums: bool,
    /// Whether an option such as `-fpack-struct` changes where the members of C structures lie.
    pub unusual_layout: bool,
    /// Options that only Fortran has.
    pub fortran: FortranConfig,
}

impl Config {
    /// The value of one of the host compiler's macros, if it starts with a decimal number.
    pub fn predefined_number(&self, name: &str) -> Option<u32> {
        let line = format!("#define {name} ");
        let rest = &self.predefined[memchr::memmem::find(&self.predefined, line.as_bytes())? + line.len()..];
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        str::from_utf8(&rest[..digits]).ok()?.parse().ok()
    }

    /// The preprocessor's share of these settings. It copies them, so keep the result in a query.
    pub fn preprocessor(&self, language: Language) -> omp_cpp::Config {
        let mut definitions = self.predefined.clone();
        for flag in &self.macros {
            let line = match flag {
                MacroFlag::Undefine(name) => format!("#undef {name}"),
                MacroFlag::Define(text) => {
                    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                    format!("#define {name} {value}")
                }
            };
            // The empty line keeps a final backslash from joining two definitions.
            definitions.extend_from_slice(format!("\n{}\n", line.lines().next().unwrap_or_default()).as_bytes());
        }
        // As in GCC, `-I` does not move a system folder.
        let user = self.include_folders.iter().filter(|path| !self.system_folders.contains(path));
        let system = self.system_folders.iter().map(|path| (path, !self.openmp_folders.contains(path)));
        let folders = user.map(|path| (path, false)).chain(system);
        omp_cpp::Config {
            definitions,
            macro_includes: self.macro_includes.clone(),
            forced_includes: self.forced_includes.clone(),
            quote_folders: self.quote_folders.clone(),
            folders: folders.map(|(path, system)| Folder { path: path.clone(), system }).collect(),
            trigraphs: self.trigraphs && language == Language::C,
            feature_tests: self.feature_tests.clone(),
            answers: self.answers.clone(),
        }
    }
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
    /// An option such as `-freal-4-real-8` or `-fno-automatic`, under which lowered code would mean something else.
    pub unsupported_option: Option<SmolStr>,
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
