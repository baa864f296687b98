//! How a Fortran unit's text was read, for emitters and tools. All of it holds positions.

use std::path::PathBuf;

use omp_ir::{FileId, Name, Span};

use crate::SourceForm;

/// What lies between and around the tokens of a Fortran unit. Lists are in the order of reading.
///
/// Spans, here and in an item's origins, name the user's files, never the preprocessed text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The source form, which included files share.
    pub form: SourceForm,
    /// The last column that is read, if the form has one. Free form is read to the end of each line.
    pub line_length: Option<u32>,
    /// The main file after the preprocessor, if it went through it.
    pub preprocessed: Option<Preprocessed>,
    /// The two characters of each conditional sentinel (`!$`, `c$`, `*$`) whose line was read as code.
    pub conditional_sentinels: Vec<Span>,
    /// The `include` lines. A file's tokens stand in place of its line; a line whose file is missing stays as tokens.
    pub includes: Vec<IncludeLine>,
    /// The modules and submodules that the unit defines.
    pub modules: Vec<ModuleDefinition>,
    /// The modules that it uses or extends and does not define, each once.
    pub used_modules: Vec<UsedModule>,
    /// Each file that `#include` or `include` brought in, once.
    pub files: Vec<PathBuf>,
    /// Comments that look like directives with a faulty sentinel.
    pub near_misses: Vec<SentinelMiss>,
    /// The directive lines that preprocessor conditionals left out.
    pub inactive_directives: Vec<Span>,
    /// The text that preprocessor conditionals left out.
    pub inactive: Vec<Span>,
}

/// The output of the preprocessor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preprocessed {
    /// The text, without directive lines and inactive lines.
    pub text: Vec<u8>,
    /// Where it came from, in order. A segment runs to the start of the next.
    pub segments: Vec<TextSegment>,
}

/// A run of preprocessed text with one origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextSegment {
    /// Its offset in the text.
    pub start: u32,
    /// The bytes that it copies, or the outermost invocation that yielded it.
    pub source: Span,
    /// Whether it is the expansion of a macro, and so no copy.
    pub expanded: bool,
}

/// An `include` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IncludeLine {
    /// From the keyword to the closing quote.
    pub span: Span,
    /// The file that it reached.
    pub file: Option<FileId>,
    /// Whether that file lies in a system folder.
    pub system: bool,
}

/// A module or submodule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleDefinition {
    /// Its name.
    pub name: Name,
    /// The module at the root of a submodule's tree.
    pub ancestor: Option<Name>,
    /// Its first statement.
    pub header: Span,
    /// Its `contains` statement, which is also the last statement of its specification item.
    pub contains: Option<Span>,
    /// Its `end` statement, without a label. With no `contains`, that is the last statement of its specification item.
    pub end: Option<Span>,
}

/// A module from outside the unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UsedModule {
    /// Its name.
    pub name: Name,
    /// The first place that names it.
    pub span: Span,
    /// Where it was found.
    pub source: ModuleSource,
}

/// Where a module's names come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    /// The language defines it.
    Intrinsic,
    /// A source file, or a `.mod` file with any summary beside it.
    File(PathBuf),
    /// It was not found, so names that it may declare are unknown.
    Missing,
}

/// A comment such as `! $omp parallel` or `!omp do`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SentinelMiss {
    /// The whole comment.
    pub line: Span,
    /// What to replace with `!$omp`. In fixed form it starts in column one.
    pub sentinel: Span,
}
