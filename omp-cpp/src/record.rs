//! What the preprocessor did, for emitters and tools.

use std::path::Path;
use std::sync::Arc;

use omp_ir::{FileId, Name, Span, TokenRange};

/// An account of one unit's preprocessing. Lists are in the order of reading and leave out system headers' insides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Each directive line that was read, but for OpenMP directives, which are tokens. Lines inside inactive ranges
    /// are not listed.
    pub lines: Vec<Line>,
    /// How many of `lines` belong to the prelude, so that their `tokens` count the prelude's tokens.
    pub prelude_lines: usize,
    /// The text that conditionals left out.
    pub inactive: Vec<Inactive>,
    /// Pragmas other than OpenMP's that `_Pragma` made. Those of a prelude are only in the prelude's record.
    pub operator_pragmas: Vec<OperatorPragma>,
    /// Pragmas that look like misspelt OpenMP directives.
    pub near_misses: Vec<NearMiss>,
    /// Macros whose names survived their own expansion. Such tokens have the flag `NO_EXPAND`.
    pub self_referential: Vec<Name>,
    /// Each included file once, system headers too.
    pub files: Vec<FileRead>,
    /// Each header that could not be found, once, as it was written.
    pub missing: Vec<Arc<Path>>,
    /// Feature tests that [`Config::answers`](crate::Config::answers) lacked, with the value that was assumed.
    pub guesses: Vec<(String, i64)>,
}

impl Record {
    /// Whether `file` was included as a system header.
    pub fn is_system(&self, file: FileId) -> bool {
        self.files.iter().any(|read| read.id == file && read.system)
    }
}

/// A directive line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// From the `#` to the end of the logical line, without the line end.
    pub span: Span,
    /// What it does.
    pub kind: LineKind,
    /// The tokens that an include yielded; for other lines an empty range before the next token. In traditional mode
    /// it counts bytes of output.
    pub tokens: TokenRange,
}

/// What a directive line does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Part of a conditional.
    Conditional {
        /// Which part.
        branch: Branch,
        /// Whether the text after it is read. It is true for `#endif`.
        taken: bool,
    },
    /// `#define`.
    Define(Name),
    /// `#undef`.
    Undef(Name),
    /// `#include`, `#include_next` or `#import`. The lines of a user's header follow it in the record.
    Include {
        /// The file that it reached, even if a guard left nothing of it.
        file: Option<FileId>,
        /// Whether that is a system header.
        system: bool,
    },
    /// `#embed`.
    Embed,
    /// `#pragma push_macro`.
    PushMacro(Name),
    /// `#pragma pop_macro`.
    PopMacro(Name),
    /// `#pragma once`.
    Once,
    /// Any other pragma that is not OpenMP's, with its first word.
    Pragma(Name),
    /// `#line` or a line marker.
    Line {
        /// The number of the next line.
        number: u32,
        /// The file's new name, as a string literal with its quotes.
        file: Option<Name>,
    },
    /// `#error`, `#warning`, `#ident`, a lone `#` or an unknown directive.
    Other,
}

/// A part of a conditional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// `#if`, `#ifdef` or `#ifndef`.
    If,
    /// `#elif`, `#elifdef` or `#elifndef`.
    Elif,
    /// `#else`.
    Else,
    /// `#endif`.
    Endif,
}

/// The text between two lines of a conditional, when it is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inactive {
    /// Whole lines.
    pub span: Span,
    /// The `#pragma omp` lines in it; in traditional mode, the lines that start with a directive sentinel.
    pub directives: Vec<Span>,
}

/// A pragma, not OpenMP's, that `_Pragma` made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperatorPragma {
    /// The index of the token that follows it.
    pub before: u32,
    /// The outermost invocation that made it.
    pub call: Span,
    /// The operand of `_Pragma`: a string literal with its quotes.
    pub literal: Name,
}

/// A pragma such as `#pragma opm parallel` or `#pragma parallel for`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NearMiss {
    /// The whole line.
    pub line: Span,
    /// What to replace with `omp`. It is empty when that word is missing.
    pub word: Span,
}

/// An included file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileRead {
    /// Its number.
    pub id: FileId,
    /// The path by which it was found.
    pub path: Arc<Path>,
    /// Whether it is a system header.
    pub system: bool,
}
