//! Tells what a statement is from its first tokens, without parsing it.

use omp_ir::{Token, TokenKind, TokenRange};

use crate::keyword::Key;

/// The outline of one statement, as token indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub key: Key,
    /// Its first token, which may be a label.
    pub start: u32,
    /// The token after any label, which may be a construct name.
    pub first: u32,
    /// The token after its keywords. For a `function` or `subroutine` statement it is the name.
    pub rest: u32,
    /// The token that ends it.
    pub end: u32,
    /// Whether it starts with a construct name.
    pub named: bool,
}

impl Head {
    /// The same statement, `by` tokens further on.
    pub(crate) fn shifted(self, by: u32) -> Self {
        Self { start: self.start + by, first: self.first + by, rest: self.rest + by, end: self.end + by, ..self }
    }

    /// Its tokens without the label.
    pub(crate) fn range(self) -> TokenRange {
        TokenRange::new(self.first, self.end + 1)
    }
}

/// The statements of `tokens`.
pub(crate) fn heads(tokens: &[Token]) -> Vec<Head> {
    let mut heads = Vec::with_capacity(tokens.len() / 8);
    let mut start = 0;
    for (end, token) in tokens.iter().enumerate() {
        if matches!(token.kind, TokenKind::StatementEnd | TokenKind::PragmaEnd) {
            heads.push(head(&tokens[..end], start));
            start = end + 1;
        }
    }
    heads
}

/// The statement that runs from `start` to the end of `tokens`.
pub(crate) fn head(tokens: &[Token], start: usize) -> Head {
    let first = start + usize::from(kind(tokens, start) == TokenKind::Number);
    let named = kind(tokens, first) == TokenKind::Identifier && kind(tokens, first + 1) == TokenKind::Colon;
    let (key, rest) = classify(tokens, first + 2 * usize::from(named));
    Head { key, start: start as u32, first: first as u32, rest: rest as u32, end: tokens.len() as u32, named }
}

fn classify(tokens: &[Token], at: usize) -> (Key, usize) {
    match kind(tokens, at) {
        TokenKind::PragmaStart => return (Key::Directive, at),
        TokenKind::Identifier => {}
        _ => return (Key::Invalid, at),
    }
    let Some((key, rest)) = keyword(tokens, at).filter(|_| assignment_operator(tokens, at).is_none()) else {
        return (Key::Assignment, at);
    };
    if key.is_type() || key.is_prefix() { procedure_header(tokens, at).unwrap_or((key, rest)) } else { (key, rest) }
}

/// The keyword of one or more words at `at`, and the token after it.
pub(crate) fn keyword(tokens: &[Token], at: usize) -> Option<(Key, usize)> {
    let (mut key, mut next) = (Key::of(*tokens.get(at)?)?, at + 1);
    while let Some(phrase) = tokens.get(next).filter(|it| it.kind == TokenKind::Identifier).and_then(|it| key.join(*it))
    {
        (key, next) = (phrase, next + 1);
    }
    Some((key, next))
}

/// The `=` or `=>` after the designator at `at`.
pub(crate) fn assignment_operator(tokens: &[Token], at: usize) -> Option<usize> {
    let mut next = at + 1;
    loop {
        match kind(tokens, next) {
            TokenKind::LeftParen | TokenKind::LeftBracket => next = after_group(tokens, next),
            TokenKind::Percent => next += 2,
            TokenKind::Equal | TokenKind::FatArrow => return Some(next),
            _ => return None,
        }
    }
}

/// function-stmt: [prefix] `function` name `(` ...; subroutine-stmt: [prefix] `subroutine` name ...
fn procedure_header(tokens: &[Token], mut at: usize) -> Option<(Key, usize)> {
    loop {
        let (key, rest) = keyword(tokens, at)?;
        at = match key {
            Key::Function | Key::Subroutine => {
                return (kind(tokens, rest) == TokenKind::Identifier).then_some((key, rest));
            }
            _ if key.is_prefix() => rest,
            _ if key.is_type() => after_selector(tokens, rest),
            _ => return None,
        };
    }
}

/// The token after the `(...)`, `*8` or `*(...)` that may follow a type's keyword.
pub(crate) fn after_selector(tokens: &[Token], at: usize) -> usize {
    match (kind(tokens, at), kind(tokens, at + 1)) {
        (TokenKind::LeftParen, _) => after_group(tokens, at),
        (TokenKind::Star, TokenKind::LeftParen) => after_group(tokens, at + 1),
        (TokenKind::Star, _) => at + 2,
        _ => at,
    }
}

/// The token after the bracket that closes the one at `open`, or the end.
pub(crate) fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match token.kind {
            TokenKind::LeftParen | TokenKind::LeftBracket => depth += 1,
            TokenKind::RightParen | TokenKind::RightBracket if depth <= 1 => return index + 1,
            TokenKind::RightParen | TokenKind::RightBracket => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

/// The first token of kind `wanted` from `at` on that no bracket encloses, short of any unmatched closing bracket.
pub(crate) fn find_outside_groups(tokens: &[Token], mut at: usize, wanted: TokenKind) -> Option<usize> {
    loop {
        at = match tokens.get(at)?.kind {
            found if found == wanted => return Some(at),
            TokenKind::LeftParen | TokenKind::LeftBracket => after_group(tokens, at),
            TokenKind::RightParen | TokenKind::RightBracket => return None,
            _ => at + 1,
        };
    }
}

/// The kind of the token at `at`; past the end, that of a statement's end.
#[inline]
pub(crate) fn kind(tokens: &[Token], at: usize) -> TokenKind {
    tokens.get(at).map_or(TokenKind::StatementEnd, |token| token.kind)
}

/// Whether a statement that starts with `type` defines one. `rest` is the token after that word.
pub(crate) fn defines_type(tokens: &[Token], rest: usize) -> bool {
    let is_guard = tokens.get(rest).is_some_and(|it| it.text == "is") && kind(tokens, rest + 1) == TokenKind::LeftParen;
    kind(tokens, rest) != TokenKind::LeftParen && !is_guard
}
