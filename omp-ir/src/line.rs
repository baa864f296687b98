//! Directives from text, for tools that have no front end.

mod lexer;

use std::fmt;

use crate::codes::{DIRECTIVE_SYNTAX, UNKNOWN_DIRECTIVE};
use crate::parse::parse_into;
use crate::{
    Diagnostic, Directive, Extension, Language, Options, TextRange, Token, TokenKind, TokenRange, Version,
    expand_attribute, parse_directive, write_tokens,
};

/// Parses one directive at a time from text, and keeps its buffers between them.
///
/// The sentinel tells the language: `#pragma omp`, `[[omp::directive(…)]]`, `!$omp`, or fixed form's `c$omp` and
/// `*$omp`. The text may hold comments and continuation lines. Macros are not expanded.
#[derive(Clone, Debug, Default)]
pub struct LineParser {
    version: Option<Version>,
    extensions: &'static [Extension],
    lexer: lexer::Lexer,
    directive: Option<Directive>,
    inner: Vec<Directive>,
    diagnostics: Vec<Diagnostic<TextRange>>,
}

/// A parsed directive with the tokens that its operands refer to. It displays as the directive, printed back.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The language that the sentinel belongs to.
    pub language: Language,
    /// The directive, unless its name is wrong.
    pub directive: Option<&'a Directive>,
    /// The further directives of an `omp::sequence` attribute.
    pub inner: &'a [Directive],
    /// Its faults, located by bytes of the text.
    pub diagnostics: &'a [Diagnostic<TextRange>],
    lexer: &'a lexer::Lexer,
}

/// The lines of `text`, each without its `\n`.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text).or((!text.is_empty()).then_some(text.len()))?;
        let line = &text[..end];
        text = text.get(end + 1..).unwrap_or_default();
        Some(line)
    })
}

impl LineParser {
    /// A parser that accepts whatever any version allows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the version to hold directives to.
    pub fn with_version(self, version: Option<Version>) -> Self {
        Self { version, ..self }
    }

    /// Sets the shapes of an implementation's own clauses and directives.
    pub fn with_extensions(self, extensions: &'static [Extension]) -> Self {
        Self { extensions, ..self }
    }

    /// Parses and validates the directive in `text`.
    #[inline]
    pub fn parse(&mut self, text: impl AsRef<[u8]>) -> Line<'_> {
        self.parse_bytes(text.as_ref())
    }

    #[inline(never)]
    fn parse_bytes(&mut self, text: &[u8]) -> Line<'_> {
        let sentinel = self.lexer.lex(text);
        let lexer = &self.lexer;
        let language = if sentinel == Some(lexer::Sentinel::Comment) { Language::Fortran } else { Language::C };
        let options = Options { language, version: self.version, extensions: self.extensions };
        let all = TokenRange::new(0, lexer.tokens.len() as u32);
        let mut reports = Vec::new();
        self.inner.clear();
        match sentinel {
            Some(lexer::Sentinel::Attribute) => {
                self.inner = attribute(&lexer.tokens, options, &mut reports);
                self.directive = (!self.inner.is_empty()).then(|| self.inner.remove(0));
            }
            Some(_) => parse_into(&lexer.tokens, all, options, &mut reports, &mut self.directive),
            None => {
                let message = "a directive starts with `#pragma omp` or `!$omp`";
                reports.push(Diagnostic::new(&UNKNOWN_DIRECTIVE, all, message));
                self.directive = None;
            }
        }
        if !reports.is_empty() || !self.diagnostics.is_empty() {
            self.diagnostics = reports.into_iter().map(|report| report.map(|range| lexer.bytes(range))).collect();
        }
        Line { language, directive: self.directive.as_ref(), inner: &self.inner, diagnostics: &self.diagnostics, lexer }
    }
}

/// The directives of `[[ … ]]`.
#[cold]
fn attribute(tokens: &[Token], options: Options, reports: &mut Vec<Diagnostic<TokenRange>>) -> Vec<Directive> {
    let tokens = &tokens[..tokens.len() - usize::from(tokens.last().is_some_and(|it| it.kind == TokenKind::Semicolon))];
    let closers = tokens.iter().rev().take(2).filter(|token| token.kind == TokenKind::RightBracket).count();
    let inside = TokenRange::new(2, (tokens.len() - closers) as u32);
    match expand_attribute(tokens, inside).filter(|_| closers == 2).unwrap_or(Err(inside)) {
        Ok(ranges) => ranges.into_iter().filter_map(|range| parse_directive(tokens, range, options, reports)).collect(),
        Err(range) => {
            let message = "expected `[[omp::directive(…)]]` or `[[omp::sequence(…)]]`";
            reports.push(Diagnostic::new(&DIRECTIVE_SYNTAX, range, message));
            Vec::new()
        }
    }
}

impl Line<'_> {
    /// Whether it has no error.
    pub fn is_valid(&self) -> bool {
        self.directive.is_some() && !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The tokens after the sentinel, which the directive's ranges index.
    pub fn tokens(&self) -> &[Token] {
        &self.lexer.tokens
    }

    /// The bytes of the text that hold `range`.
    pub fn span(&self, range: TokenRange) -> TextRange {
        self.lexer.bytes(range)
    }

    /// The text of an operand. Fortran names are in lower case.
    pub fn text(&self, operand: TokenRange) -> String {
        let mut out = Vec::new();
        write_tokens(self.tokens(), operand, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// The directive with each operand as its text.
    pub fn to_owned_directive(&self) -> Option<Directive<String>> {
        Some(self.directive?.map(|operand, _| self.text(*operand)))
    }

    /// Appends the directive to `out`, on one line and with its sentinel.
    pub fn write(&self, out: &mut Vec<u8>) {
        let Some(directive) = self.directive else { return };
        let write = |directive: &Directive, out: &mut Vec<u8>| {
            directive.write(self.language, out, |operand, out| write_tokens(self.tokens(), *operand, out));
        };
        if self.inner.is_empty() {
            out.extend_from_slice(self.language.sentinel().as_bytes());
            // An `ompx` directive goes on with the sentinel's last letter.
            let own_sentinel = directive.extension().is_some_and(|name| !name.as_bytes().starts_with(b"ompx_"));
            if own_sentinel {
                out.truncate(out.len() - "omp".len())
            } else {
                out.push(b' ')
            }
            return write(directive, out);
        }
        for (index, directive) in [directive].into_iter().chain(self.inner).enumerate() {
            out.extend_from_slice(if index == 0 { b"[[omp::sequence(directive(" } else { b"), directive(" });
            write(directive, out);
        }
        out.extend_from_slice(b"))]]");
    }
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Vec::new();
        self.write(&mut out);
        f.pad(&String::from_utf8_lossy(&out))
    }
}
