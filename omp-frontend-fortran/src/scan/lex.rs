//! Cuts one statement or directive, free of comments and continuations, into tokens.

use omp_ir::{FileId, Name, Span, Token, TokenFlags, TokenKind};
use smallvec::SmallVec;

use super::{Scan, is_blank};

/// What is being lexed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Free,
    /// A fixed-form statement, with its blanks taken out.
    Fixed,
    Directive,
}

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    file: FileId,
    mode: Mode,
    out: &'a mut Scan,
    /// The statement's first token.
    pub first: usize,
}

const NAME: u8 = 1;
const UPPER: u8 = 2;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'A'..=b'Z' => NAME | UPPER,
            b'a'..=b'z' | b'0'..=b'9' | b'_' | b'$' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// The value of a run of digits.
pub(super) fn decimal(digits: &[u8]) -> Option<usize> {
    std::str::from_utf8(digits).ok()?.parse::<u32>().ok().map(|value| value as usize)
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8], file: FileId, mode: Mode, out: &'a mut Scan) -> Self {
        Self { text, file, mode, first: out.tokens.len(), out }
    }

    /// Lexes from `at` to the end of the statement. If that is a `;`, gives the offset after it.
    pub(super) fn statement(&mut self, mut at: usize) -> Option<usize> {
        let mut flags = if self.mode == Mode::Directive { TokenFlags::SPACE_BEFORE } else { TokenFlags::empty() };
        loop {
            let byte = *self.text.get(at)?;
            let (mut token, end) = match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => self.word(at),
                _ if is_blank(byte) => {
                    flags = TokenFlags::SPACE_BEFORE;
                    at += 1;
                    continue;
                }
                b'0'..=b'9' => self.number(at),
                b'.' => self.dot(at),
                b'\'' | b'"' => self.string(at, at),
                b';' if self.mode == Mode::Free => return Some(at + 1),
                b'(' if self.is_format() => self.literal(at, self.text.len()),
                _ => self.punctuator(at),
            };
            token.flags = std::mem::take(&mut flags);
            self.out.tokens.push(token);
            self.out.spans.push(Span::new(self.file, at as u32, end as u32));
            at = end;
        }
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn skip(&self, at: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.get(at..).unwrap_or_default();
        at + rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len())
    }

    fn skip_name(&self, at: usize) -> usize {
        self.skip(at, |byte| CLASSES[byte as usize] != 0)
    }

    fn lower(&self, kind: TokenKind, start: usize, end: usize) -> (Token, usize) {
        let mut text: SmallVec<[u8; 64]> = SmallVec::from_slice(&self.text[start..end]);
        text.make_ascii_lowercase();
        (Token::new(kind, Name::new(text)), end)
    }

    fn literal(&self, start: usize, end: usize) -> (Token, usize) {
        (Token::new(TokenKind::String, Name::new(&self.text[start..end])), end)
    }

    #[inline]
    fn word(&self, start: usize) -> (Token, usize) {
        let (mut end, mut seen) = (start, 0);
        while let class @ 1.. = CLASSES[self.byte(end) as usize] {
            seen |= class;
            end += 1;
        }
        let word = &self.text[start..end];
        if matches!(self.byte(end), b'\'' | b'"') && (word.ends_with(b"_") || is_radix(word)) {
            return self.string(start, end);
        }
        if seen & UPPER != 0 {
            return self.lower(TokenKind::Identifier, start, end);
        }
        (Token::new(TokenKind::Identifier, Name::new(word)), end)
    }

    /// A character or BOZ literal. One that is not closed is [`TokenKind::Other`].
    fn string(&self, start: usize, quote: usize) -> (Token, usize) {
        let (mark, mut end) = (self.text[quote], quote);
        while self.byte(end) == mark {
            let Some(length) = memchr::memchr(mark, &self.text[end + 1..]) else {
                return (Token::new(TokenKind::Other, Name::new(&self.text[start..=quote])), self.text.len());
            };
            end += length + 2;
        }
        self.literal(start, end + usize::from(is_radix(&self.text[end..self.skip_name(end)])))
    }

    fn number(&self, start: usize) -> (Token, usize) {
        let digits = |at| self.skip(at, |byte| byte.is_ascii_digit());
        let mut end = digits(start);
        let earlier = self.out.tokens.get(self.first..).unwrap_or_default();
        // In `real*8 d1` and `character*8 h`, the digits end before the letter.
        let is_size = self.mode == Mode::Fixed
            && matches!(
                earlier,
                [_, Token { kind: TokenKind::Star, .. }]
                    | [Token { kind: TokenKind::Number, .. }, _, Token { kind: TokenKind::Star, .. }]
            );
        if is_size {
            return self.lower(TokenKind::Number, start, end);
        }
        if self.byte(end) | 0x20 == b'h'
            && !earlier.is_empty()
            && let Some(length) = decimal(&self.text[start..end])
        {
            return self.literal(start, self.text.len().min(end + 1 + length));
        }
        if self.byte(end) == b'.' && self.operator_end(end).is_none() {
            end = digits(end + 1);
        }
        let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
        if matches!(self.byte(end) | 0x20, b'e' | b'd' | b'q') && self.byte(exponent).is_ascii_digit() {
            end = digits(exponent);
        }
        end += usize::from(self.byte(end) | 0x20 == b'u' && self.mode != Mode::Directive);
        if self.byte(end) == b'_' {
            end = self.skip_name(end);
            if matches!(self.byte(end), b'\'' | b'"') {
                return self.string(start, end);
            }
        }
        self.lower(TokenKind::Number, start, end)
    }

    /// The end of the `.word.` at `dot`.
    fn operator_end(&self, dot: usize) -> Option<usize> {
        let end = self.skip(dot + 1, |byte| byte.is_ascii_alphabetic());
        (end > dot + 1 && self.byte(end) == b'.').then_some(end + 1)
    }

    fn dot(&self, at: usize) -> (Token, usize) {
        match self.operator_end(at) {
            Some(end) if self.byte(end) == b'_' => self.lower(TokenKind::DotOperator, at, self.skip_name(end)),
            Some(end) => self.lower(TokenKind::DotOperator, at, end),
            None if self.byte(at + 1).is_ascii_digit() => self.number(at),
            None => (Token::fixed(TokenKind::Dot), at + 1),
        }
    }

    /// Whether the tokens so far are a label and `format`, and the rest is no assignment to such an array.
    #[inline]
    fn is_format(&self) -> bool {
        let earlier = self.out.tokens.get(self.first..).unwrap_or_default();
        matches!(earlier, [Token { kind: TokenKind::Number, .. }, word] if word.text == "format")
            && self.text.ends_with(b")")
            && (memchr::memmem::find(self.text, b")=").is_none() || self.text.iter().any(|it| b"'\"hH".contains(it)))
    }

    #[inline]
    fn punctuator(&self, at: usize) -> (Token, usize) {
        use TokenKind::*;
        let (kind, length) = match (self.text[at], self.byte(at + 1)) {
            (b'(', _) => (LeftParen, 1),
            (b')', _) => (RightParen, 1),
            (b',', _) => (Comma, 1),
            (b'=', b'=') => (EqualEqual, 2),
            (b'=', b'>') => (FatArrow, 2),
            (b'=', _) => (Equal, 1),
            (b'+', _) => (Plus, 1),
            (b'-', _) => (Minus, 1),
            (b'*', b'*') => (StarStar, 2),
            (b'*', _) => (Star, 1),
            (b'/', b'/') => (SlashSlash, 2),
            (b'/', b'=') => (SlashEqual, 2),
            (b'/', _) => (Slash, 1),
            (b':', b':') => (ColonColon, 2),
            (b':', _) => (Colon, 1),
            (b'%', _) => (Percent, 1),
            (b'<', b'=') => (LessEqual, 2),
            (b'<', _) => (Less, 1),
            (b'>', b'=') => (GreaterEqual, 2),
            (b'>', _) => (Greater, 1),
            (b'[', _) => (LeftBracket, 1),
            (b']', _) => (RightBracket, 1),
            (b'{', _) => (LeftBrace, 1),
            (b'}', _) => (RightBrace, 1),
            (b'?', _) => (Question, 1),
            (b'&', _) => (Amp, 1),
            (b';', _) => (Semicolon, 1),
            (byte, _) => return (Token::new(Other, Name::new([byte])), at + 1),
        };
        (Token::fixed(kind), at + length)
    }
}

fn is_radix(word: &[u8]) -> bool {
    matches!(word, [letter] if b"bozx".contains(&(letter | 0x20)))
}
