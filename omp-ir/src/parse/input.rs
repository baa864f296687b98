//! The parser's state and its smallest parsers.

use chumsky::extra::{Full, SimpleState};
use chumsky::input::InputRef;
use chumsky::prelude::*;

use super::words::{Word, Words};
use super::{Options, report, scan};
use crate::{Diagnostic, Identifier, Keyword, Language, Name, Role, Token, TokenKind, TokenRange, write_tokens};

pub(super) type Extra<'a> = Full<EmptyErr, SimpleState<State<'a>>, ()>;
pub(super) type Input<'a, 'parse> = InputRef<'a, 'parse, &'a [Token], Extra<'a>>;
pub(super) type Parsed<T = ()> = Result<T, EmptyErr>;
pub(super) type Report = Diagnostic<TokenRange>;

/// A parser of directive tokens that yields `O`.
pub(super) trait Rule<'a, O>: Parser<'a, &'a [Token], O, Extra<'a>> + Clone {}

impl<'a, O, P: Parser<'a, &'a [Token], O, Extra<'a>> + Clone> Rule<'a, O> for P {}

pub(super) struct State<'a> {
    /// The directive's tokens.
    pub(super) tokens: &'a [Token],
    /// The index of the first of them in the caller's vector.
    pub(super) base: u32,
    pub(super) options: Options,
    pub(super) words: &'static Words,
    pub(super) diagnostics: &'a mut Vec<Report>,
    /// Whether the clause being read has had its one report.
    pub(super) failed: bool,
    /// How many clauses enclose the one being read.
    pub(super) depth: u8,
}

impl<'a> State<'a> {
    #[inline]
    pub(super) fn new(tokens: &'a [Token], base: u32, options: Options, diagnostics: &'a mut Vec<Report>) -> Self {
        Self { tokens, base, options, words: Words::of(options.language), diagnostics, failed: false, depth: 0 }
    }

    /// The token that the caller numbers `index`.
    pub(super) fn token(&self, index: u32) -> Option<&'a Token> {
        self.tokens.get(index.checked_sub(self.base)? as usize)
    }
}

/// Looking ahead and reporting, for parsers that the table steers.
pub(super) trait Cursor<'a> {
    /// The caller's index of the next token.
    fn position(&mut self) -> u32;
    fn rest(&mut self) -> &'a [Token];
    fn advance(&mut self, count: usize) -> TokenRange;
    /// Records a fault, unless the clause has one already.
    fn fail<T>(&mut self, report: impl FnOnce(&State<'a>) -> Report) -> Parsed<T>;
    fn language(&mut self) -> Language;
    fn word(&mut self) -> Word;

    /// The kind of the token `ahead` places on.
    #[inline]
    fn kind(&mut self, ahead: usize) -> TokenKind {
        self.rest().get(ahead).map_or(TokenKind::PragmaEnd, |token| token.kind)
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.kind(0) == kind;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    fn since(&mut self, start: u32) -> TokenRange {
        TokenRange::new(start, self.position())
    }

    /// Records that `what` should come next.
    fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let at = self.position();
        self.fail(|state| report::expected(state, at, what))
    }
}

impl<'a> Cursor<'a> for Input<'a, '_> {
    #[inline]
    fn position(&mut self) -> u32 {
        *self.cursor().inner() as u32 + self.state().base
    }

    #[inline]
    fn rest(&mut self) -> &'a [Token] {
        let cursor = self.cursor();
        self.slice_from(&cursor..)
    }

    #[inline]
    fn advance(&mut self, count: usize) -> TokenRange {
        let start = self.position();
        (0..count).for_each(|_| self.skip());
        self.since(start)
    }

    #[cold]
    #[inline(never)]
    fn fail<T>(&mut self, report: impl FnOnce(&State<'a>) -> Report) -> Parsed<T> {
        let state = self.state();
        if !std::mem::replace(&mut state.failed, true) {
            let report = report(state);
            state.diagnostics.push(report);
        }
        Err(EmptyErr::default())
    }

    #[inline]
    fn language(&mut self) -> Language {
        self.state().options.language
    }

    #[inline]
    fn word(&mut self) -> Word {
        let token = self.rest().first();
        self.state().words.get(token)
    }
}

/// A token that may be absent.
#[inline]
pub(super) fn token<'a>(kind: TokenKind) -> impl Rule<'a, ()> {
    any().filter(move |token: &Token| token.kind == kind).ignored()
}

/// A token that must be there.
#[inline]
pub(super) fn expect<'a>(kind: TokenKind) -> impl Rule<'a, ()> {
    token(kind).or(custom(move |input: &mut Input<'a, '_>| missing(input, kind)))
}

#[cold]
fn missing(input: &mut Input<'_, '_>, kind: TokenKind) -> Parsed {
    input.expected(&format!("`{}`", kind.spelling()))
}

#[inline]
pub(super) fn parenthesized<'a, O>(inner: impl Rule<'a, O>) -> impl Rule<'a, O> {
    inner.delimited_by(expect(TokenKind::LeftParen), expect(TokenKind::RightParen))
}

pub(super) fn braced<'a, O>(inner: impl Rule<'a, O>) -> impl Rule<'a, O> {
    inner.delimited_by(expect(TokenKind::LeftBrace), expect(TokenKind::RightBrace))
}

/// `item {, item}`
#[inline]
pub(super) fn list<'a, O, C: FromIterator<O>>(item: impl Rule<'a, O>) -> impl Rule<'a, C> {
    item.separated_by(token(TokenKind::Comma)).at_least(1).collect()
}

/// The tokens of one operand.
#[inline]
pub(super) fn operand<'a>(role: Role, whole: bool) -> impl Rule<'a, TokenRange> {
    custom(move |input: &mut Input<'a, '_>| read_operand(input, role, whole))
}

#[inline(always)]
pub(super) fn read_operand(input: &mut Input<'_, '_>, role: Role, whole: bool) -> Parsed<TokenRange> {
    match scan::operand(input.rest(), role, whole, input.language()) {
        Ok(1) => Ok(input.advance(1)),
        Ok(length) => Ok(input.advance(length)),
        Err((flaw, index)) => {
            let start = input.position();
            input.fail(|state| report::flawed_operand(state, role, flaw, start, start + index as u32))
        }
    }
}

#[inline]
pub(super) fn expression<'a>() -> impl Rule<'a, TokenRange> {
    operand(Role::Expression, false)
}

/// One of `keywords`.
#[inline]
pub(super) fn keyword<'a>(keywords: &'static [Keyword]) -> impl Rule<'a, Keyword> {
    custom(move |input: &mut Input<'a, '_>| match input.word().keyword.filter(|it| keywords.contains(it)) {
        Some(keyword) => {
            input.skip();
            Ok(keyword)
        }
        None => {
            let at = input.position();
            input.fail(|state| report::wrong_keyword(state, at, keywords))
        }
    })
}

/// A name, which in C++ may be qualified.
pub(super) fn identifier<'a>() -> impl Rule<'a, Identifier> {
    custom(|input: &mut Input<'a, '_>| {
        let rest = input.rest();
        let name = match identifier_length(rest) {
            0 => return input.expected("a name"),
            1 => rest[0].text,
            length => {
                let mut text = Vec::new();
                write_tokens(rest, TokenRange::new(0, length as u32), &mut text);
                Name::new(text)
            }
        };
        Ok(Identifier { name, range: input.advance(identifier_length(rest)) })
    })
}

/// How many tokens spell the name at the start of `tokens`, such as `sum` or C++'s `::N<T>::operator+`.
pub(super) fn identifier_length(tokens: &[Token]) -> usize {
    let is = |index: usize, kind| tokens.get(index).is_some_and(|token| token.kind == kind);
    let (mut length, mut word) = (0, usize::from(is(0, TokenKind::ColonColon)));
    while is(word, TokenKind::Identifier) {
        length = word + 1;
        if is(length + 1, TokenKind::Colon) && tokens[word].text == "operator" {
            return length + 1;
        }
        if is(length, TokenKind::Less) {
            length = scan::skip_template(tokens, length).unwrap_or(length);
        }
        if !is(length, TokenKind::ColonColon) {
            break;
        }
        word = length + 1;
    }
    length
}
