//! The directive parser.

use crate::{Code, Diagnostic, Directive, DirectiveName, Form, Language, Token, TokenRange, Version};

/// Every kind of fault that this crate reports.
pub static CODES: &[&Code] = &[];

/// How to read directives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// The base language.
    pub language: Language,
    /// The version to hold directives to. Without one, whatever any version allows is accepted.
    pub version: Option<Version>,
}

impl Options {
    /// Accepts whatever any version allows in `language`.
    pub const fn new(language: Language) -> Self {
        Self { language, version: None }
    }
}

/// Parses and validates the directive in `tokens[range]`, the tokens strictly between `PragmaStart` and `PragmaEnd`.
///
/// Ranges in the result index `tokens`. Faults are added to `diagnostics`. A clause with a fault is left out, and
/// there is no directive only if its name is unknown.
pub fn parse_directive(
    _tokens: &[Token],
    _range: TokenRange,
    _options: Options,
    _diagnostics: &mut Vec<Diagnostic<TokenRange>>,
) -> Option<Directive> {
    None
}

/// The name and form of the directive in `tokens`, which start after `PragmaStart`, without parsing its clauses.
pub fn directive_name(_tokens: &[Token], _language: Language) -> Option<(DirectiveName, Form)> {
    None
}
