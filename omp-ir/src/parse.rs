//! The directive parser.
//!
//! A clause's name selects its row of the table, and the row's shape selects one chumsky parser. The grammar never
//! backtracks over an operand, so the first fault that a parser meets is the one to report: it goes into the parser's
//! state, and chumsky's own error type is empty. Parsing resumes after the clause's closing parenthesis.

mod clause;
mod declaration;
mod directive;
mod fixed_form;
mod input;
mod modifier;
mod name;
mod report;
mod scan;
mod selector;
mod words;

use std::cell::RefCell;

use chumsky::Parser;
use chumsky::extra::SimpleState;
use chumsky::primitive::custom;

pub use fixed_form::respace_fixed_form;
pub(crate) use scan::extent;
pub(crate) use selector::trait_spelling;

use crate::{Diagnostic, Directive, DirectiveName, Form, Language, Syntax, Token, TokenRange, Version};

/// How to read directives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// The base language.
    pub language: Language,
    /// The version to hold directives to. Without one, whatever any version allows is accepted.
    pub version: Option<Version>,
    /// The shapes of an implementation's own clauses and directives. The argument of any other is one raw operand.
    pub extensions: &'static [Extension],
}

/// The shape of a clause or directive whose name starts with `ompx_`.
///
/// ```
/// use omp_ir::{Body, Extension, Language, LineParser, Role, Syntax};
/// static EXTENSIONS: &[Extension] = &[Extension { name: "ompx_pin", syntax: Syntax::of(Body::List(Role::Variable)) }];
/// let mut parser = LineParser::new().with_extensions(EXTENSIONS);
/// let line = parser.parse("#pragma omp parallel ompx_pin(a, b)");
/// assert_eq!(line.directive.unwrap().clauses[0].list().len(), 2);
/// assert!(!parser.parse("#pragma omp parallel ompx_pin(1)").is_valid());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extension {
    /// Its name, in lower case.
    pub name: &'static str,
    /// Its argument.
    pub syntax: Syntax,
}

impl Options {
    /// Accepts whatever any version allows in `language`.
    pub const fn new(language: Language) -> Self {
        Self { language, version: None, extensions: &[] }
    }

    /// Sets the version to hold directives to.
    pub const fn with_version(self, version: Option<Version>) -> Self {
        Self { version, ..self }
    }
}

/// Parses and validates the directive in `tokens[range]`, the tokens strictly between `PragmaStart` and `PragmaEnd`.
///
/// Ranges in the result index `tokens`. Faults are added to `diagnostics`. A clause that is malformed or not allowed
/// is left out, and there is no directive only if its name is wrong.
pub fn parse_directive(
    tokens: &[Token],
    range: TokenRange,
    options: Options,
    diagnostics: &mut Vec<Diagnostic<TokenRange>>,
) -> Option<Directive> {
    let mut slot = None;
    parse_into(tokens, range, options, diagnostics, &mut slot);
    slot
}

/// Like [`parse_directive`], using the memory of the directive in `slot`.
#[inline]
pub(crate) fn parse_into(
    tokens: &[Token],
    range: TokenRange,
    options: Options,
    diagnostics: &mut Vec<Diagnostic<TokenRange>>,
    slot: &mut Option<Directive>,
) {
    let own = tokens.get(range.indices()).unwrap_or_default();
    let mut state = SimpleState(input::State::new(own, range.start, options, diagnostics));
    let slot = RefCell::new(slot);
    let whole = custom(|input| directive::directive(input, directive::Extent::Line, &mut slot.borrow_mut()));
    whole.parse_with_state(own, &mut state);
}

/// The name and form of the directive in `tokens`, which start after `PragmaStart`, without parsing its clauses.
pub fn directive_name(tokens: &[Token], language: Language) -> Option<(DirectiveName, Form)> {
    name::read(tokens, words::Words::of(language)).map(|head| (head.name, head.form))
}
