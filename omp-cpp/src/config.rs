//! What the command line and the host compiler contribute.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// The operators that ask a compiler about itself. Each compiler has some of them.
pub const FEATURE_TESTS: &[&str] = &[
    "__has_attribute",
    "__has_builtin",
    "__has_c_attribute",
    "__has_cpp_attribute",
    "__has_constexpr_builtin",
    "__has_declspec_attribute",
    "__has_extension",
    "__has_feature",
    "__has_warning",
    "__is_identifier",
    "__is_target_arch",
    "__is_target_environment",
    "__is_target_os",
    "__is_target_vendor",
    "__building_module",
];

/// The preprocessor's settings, as plain data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Config {
    /// `#define` and `#undef` lines to run first: the host compiler's macros, then `-D` and `-U` in order.
    pub definitions: Vec<u8>,
    /// The files of `-imacros`, whose macros are kept and whose text is dropped.
    pub macro_includes: Vec<PathBuf>,
    /// The files of `-include`.
    pub forced_includes: Vec<PathBuf>,
    /// The folders of `-iquote`.
    pub quote_folders: Vec<PathBuf>,
    /// The other folders in search order: `-I`, `-isystem`, the host compiler's own, `-idirafter`.
    pub folders: Vec<Folder>,
    /// Whether trigraphs are replaced.
    pub trigraphs: bool,
    /// Those of [`FEATURE_TESTS`] that the host compiler has.
    pub feature_tests: Vec<String>,
    /// The host compiler's answers, keyed like `__has_builtin(__builtin_trap)`. Any other question gets a guess and
    /// is listed in [`Record::guesses`](crate::Record::guesses), so that the caller can ask and run again.
    pub answers: BTreeMap<String, i64>,
}

/// A folder that is searched for headers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Folder {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it holds system headers.
    pub system: bool,
}
