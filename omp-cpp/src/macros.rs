//! Macro definitions and their table. A body is split into tokens when it is first needed.

use std::mem;
use std::sync::{Arc, LazyLock, OnceLock};

use omp_ir::{Name, Token, TokenFlags, TokenKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Lexed;
use crate::builtin::Builtin;
use crate::expand::MADE;
use crate::lexer::{Lexeme, lexemes, unspliced};
use crate::preprocessor::Item;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Macro {
    Builtin(Builtin),
    Defined(Arc<Definition>),
}

#[derive(Debug)]
pub(crate) struct Definition {
    file: Lexed,
    /// From just after the name to the end of the line.
    start: u32,
    end: u32,
    body: OnceLock<Box<Body>>,
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    /// Absent for an object-like macro.
    pub parameters: Option<SmallVec<[Name; 4]>>,
    pub variadic: bool,
    pub parts: Vec<Part>,
    pub fault: Option<&'static str>,
    /// Where the replacement list starts.
    start: usize,
}

#[derive(Debug)]
pub(crate) enum Part {
    Tokens(SmallVec<[Item; 1]>),
    Operand(Operand),
    /// The operands of a chain of `##`.
    Pasted(Vec<Part>),
}

#[derive(Debug)]
pub(crate) struct Operand {
    pub kind: OperandKind,
    pub stringify: bool,
    pub spaced: bool,
}

#[derive(Debug)]
pub(crate) enum OperandKind {
    Parameter(usize),
    /// `__VA_OPT__`.
    Optional(Vec<Part>),
}

static VA_ARGS: LazyLock<Name> = LazyLock::new(|| Name::new("__VA_ARGS__"));
static VA_OPT: LazyLock<Name> = LazyLock::new(|| Name::new("__VA_OPT__"));

impl Definition {
    pub fn new(file: Lexed, start: u32, end: u32) -> Self {
        Self { file, start, end, body: OnceLock::new() }
    }

    #[inline]
    pub fn body(&self) -> &Body {
        self.body.get_or_init(|| Box::new(Body::parse(self.file.slice(0, self.end), self.start as usize)))
    }

    /// The replacement list as it is written.
    pub fn replacement(&self) -> &[u8] {
        self.file.slice(self.body().start as u32, self.end)
    }
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.file.slice(self.start, self.end) == other.file.slice(other.start, other.end)
    }
}

impl Eq for Definition {}

impl Body {
    fn parse(line: &[u8], start: usize) -> Self {
        let mut body = Self { start, ..Self::default() };
        let mut lexemes = lexemes(line, start);
        if unspliced(line, start).next().is_some_and(|(_, byte)| byte == b'(') {
            body.fault = body.parse_parameters(&mut lexemes).is_none().then_some("malformed parameter list");
        }
        body.parts = body.parse_parts(&mut lexemes.map(|lexeme| lexeme.token), false);
        body
    }

    fn parse_parameters(&mut self, lexemes: &mut impl Iterator<Item = Lexeme>) -> Option<()> {
        let parameters = self.parameters.insert(SmallVec::new());
        let mut previous = lexemes.next()?.token.kind;
        loop {
            use TokenKind::{Comma, Ellipsis, Identifier, LeftParen, RightParen};
            let Lexeme { token, end, .. } = lexemes.next()?;
            match (previous, token.kind) {
                (LeftParen | Comma, Identifier) => parameters.push(token.text),
                (LeftParen | Comma, Ellipsis) => parameters.push(*VA_ARGS),
                (Identifier, Comma | Ellipsis) => {}
                (LeftParen | Identifier | Ellipsis, RightParen) => {
                    (self.start, self.variadic) = (end, previous == Ellipsis);
                    return Some(());
                }
                _ => return None,
            }
            previous = token.kind;
        }
    }

    /// Reads to the end, or within `__VA_OPT__` to its closing parenthesis.
    fn parse_parts(&mut self, tokens: &mut dyn Iterator<Item = Token>, optional: bool) -> Vec<Part> {
        let (mut parts, mut depth, mut pasting) = (Vec::new(), 0, false);
        while let Some(mut token) = tokens.next() {
            let spaced = token.flags.contains(TokenFlags::SPACE_BEFORE);
            let stringify = token.kind == TokenKind::Hash && self.parameters.is_some();
            if stringify {
                token = tokens.next().unwrap_or(token);
            }
            match token.kind {
                TokenKind::RightParen if optional && depth == 0 => break,
                TokenKind::RightParen => depth -= 1,
                TokenKind::LeftParen => depth += 1,
                _ => {}
            }
            let operand = self.parse_operand(token, tokens, optional).map(|kind| Operand { kind, stringify, spaced });
            if stringify && operand.is_none() {
                self.fault = self.fault.or(Some("`#` is not followed by a parameter"));
            }
            if token.kind == TokenKind::HashHash {
                pasting = true;
                continue;
            }
            let part = operand.map_or_else(|| Part::Tokens([Item { token, span: MADE }].into()), Part::Operand);
            match (parts.last_mut(), part) {
                (Some(Part::Tokens(run)), Part::Tokens(next)) if !pasting => run.push(next[0]),
                (Some(Part::Pasted(chain)), part) if pasting => chain.push(part),
                (Some(last), part) if pasting => {
                    *last = Part::Pasted(vec![mem::replace(last, Part::Pasted(Vec::new())), part])
                }
                (None, _) if pasting => break,
                (_, part) => parts.push(part),
            }
            pasting = false;
        }
        if pasting {
            self.fault = self.fault.or(Some("`##` needs an operand on each side"));
        }
        parts
    }

    fn parse_operand(
        &mut self,
        token: Token,
        rest: &mut dyn Iterator<Item = Token>,
        optional: bool,
    ) -> Option<OperandKind> {
        if self.variadic && !optional && token.text == *VA_OPT {
            if rest.next().is_none_or(|token| token.kind != TokenKind::LeftParen) {
                self.fault = self.fault.or(Some("`__VA_OPT__` is not followed by `(`"));
            }
            return Some(OperandKind::Optional(self.parse_parts(rest, true)));
        }
        self.parameter(token.text).map(OperandKind::Parameter)
    }

    pub fn parameter(&self, name: Name) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|&parameter| parameter == name)
    }
}

const FILTER_WORDS: usize = 1024;

/// The macros in force: changes layered over a frozen table, which clones share.
#[derive(Clone, Debug)]
pub(crate) struct Macros {
    frozen: Arc<FxHashMap<Name, Option<Macro>>>,
    changes: FxHashMap<Name, Option<Macro>>,
    /// A bit for each name that was ever defined, modulo its size, so that most identifiers need no look-up.
    filter: Box<[u64; FILTER_WORDS]>,
}

impl Macros {
    pub fn new() -> Self {
        Self { frozen: Arc::default(), changes: FxHashMap::default(), filter: Box::new([0; FILTER_WORDS]) }
    }

    #[inline(always)]
    pub fn may_have(&self, name: Name) -> bool {
        self.filter[name.index() / 64 % FILTER_WORDS] >> (name.index() % 64) & 1 != 0
    }

    #[inline]
    pub fn get(&self, name: Name) -> Option<&Macro> {
        if self.may_have(name) { self.changes.get(&name).or_else(|| self.frozen.get(&name))?.as_ref() } else { None }
    }

    pub fn set(&mut self, name: Name, definition: Option<Macro>) {
        if definition.is_some() {
            self.filter[name.index() / 64 % FILTER_WORDS] |= 1 << (name.index() % 64);
        }
        self.changes.insert(name, definition);
    }

    /// Makes clones cheap. It is called once, at the end of the prelude.
    pub fn freeze(&mut self) {
        self.frozen = Arc::new(mem::take(&mut self.changes));
    }
}

impl PartialEq for Macros {
    fn eq(&self, other: &Self) -> bool {
        self.frozen == other.frozen && self.changes == other.changes
    }
}

impl Eq for Macros {}
