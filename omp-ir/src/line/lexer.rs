//! Turns the text of one directive into tokens.

use crate::{Name, TextRange, Token, TokenFlags, TokenKind as T, TokenRange, respace_fixed_form};

/// How a directive is marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sentinel {
    Pragma,
    Attribute,
    /// Any of Fortran's.
    Comment,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lexer {
    pub(super) tokens: Vec<Token>,
    /// The bytes of each token.
    spans: Vec<(u32, u32)>,
    /// Where the tokens start.
    start: u32,
    /// Room for lowering the case of a Fortran word.
    lowered: Vec<u8>,
}

/// For each byte, whether it can go on with a name.
static IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'$' | 0x80..);
        byte += 1;
    }
    table
};

impl Lexer {
    /// Replaces the tokens with those after the sentinel of `text`.
    pub(super) fn lex(&mut self, text: &[u8]) -> Option<Sentinel> {
        self.tokens.clear();
        self.spans.clear();
        self.start = 0;
        let (sentinel, start) = sentinel(text).filter(|_| u32::try_from(text.len()).is_ok())?;
        self.start = start as u32;
        match sentinel {
            Sentinel::Comment => {
                self.tokenize::<true>(text, start);
                if matches!(text.first(), Some(b'c' | b'C' | b'*')) {
                    self.respace();
                }
            }
            _ => self.tokenize::<false>(text, start),
        }
        Some(sentinel)
    }

    /// The bytes of `range`. An empty range stands just after the token before it.
    pub(super) fn bytes(&self, range: TokenRange) -> TextRange {
        let end = range.end.checked_sub(1).and_then(|last| self.spans.get(last as usize)).map_or(self.start, |it| it.1);
        let start = self.spans.get(range.start as usize).map_or(end, |it| it.0.min(end));
        TextRange::new(start.into(), end.into())
    }

    #[cold]
    fn respace(&mut self) {
        let Some(tokens) = respace_fixed_form(&self.tokens) else { return };
        let span = |bytes: TextRange| (u32::from(bytes.start()), u32::from(bytes.end()));
        (self.tokens, self.spans) = tokens.into_iter().map(|(token, from)| (token, span(self.bytes(from)))).unzip();
    }

    fn tokenize<const FORTRAN: bool>(&mut self, text: &[u8], mut at: usize) {
        let mut flags = TokenFlags::empty();
        while let Some(&byte) = text.get(at) {
            let start = at;
            let rest = &text[at..];
            let (kind, length) = match byte {
                b' ' => {
                    (flags, at) = (TokenFlags::SPACE_BEFORE, at + 1);
                    continue;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.. => (T::Identifier, word_length(rest)),
                b'(' => (T::LeftParen, 1),
                b')' => (T::RightParen, 1),
                b',' => (T::Comma, 1),
                b'[' => (T::LeftBracket, 1),
                b']' => (T::RightBracket, 1),
                b':' if rest.get(1) != Some(&b':') => (T::Colon, 1),
                b'0'..=b'9' => (T::Number, number_length(rest, FORTRAN)),
                _ => match rare_token(rest, FORTRAN) {
                    (Some(kind), length) => (kind, length),
                    (None, length) => {
                        (flags, at) = (TokenFlags::SPACE_BEFORE, at + length);
                        continue;
                    }
                },
            };
            at += length;
            let text = match kind {
                T::Identifier | T::Number | T::DotOperator if FORTRAN => self.lower_case(&rest[..length]),
                T::Identifier | T::Number | T::String | T::Character | T::Other => Name::new(&rest[..length]),
                _ => Name::of_punctuator(kind),
            };
            self.tokens.push(Token { text, kind, flags });
            self.spans.push((start as u32, at as u32));
            flags = TokenFlags::empty();
        }
    }

    #[inline]
    fn lower_case(&mut self, word: &[u8]) -> Name {
        if !word.iter().any(u8::is_ascii_uppercase) {
            return Name::new(word);
        }
        self.lowered.clear();
        self.lowered.extend(word.iter().map(u8::to_ascii_lowercase));
        Name::new(&self.lowered)
    }
}

/// The sentinel and where the tokens start. Those of `ompx` start at that word.
#[inline]
fn sentinel(text: &[u8]) -> Option<(Sentinel, usize)> {
    let line = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
    let (sentinel, rest) = match line {
        [b'#', rest @ ..] => {
            let rest = rest.trim_ascii_start().strip_prefix(b"pragma")?;
            (
                Sentinel::Pragma,
                Some(rest.trim_ascii_start()).filter(|it| it.len() < rest.len() && it.starts_with(b"omp"))?,
            )
        }
        [b'!' | b'c' | b'C' | b'*', b'$', rest @ ..] => (Sentinel::Comment, rest),
        [b'[', b'[', ..] => return Some((Sentinel::Attribute, text.len() - line.len())),
        _ => return None,
    };
    let word = &rest[..word_length(rest)];
    let length = if word.eq_ignore_ascii_case(b"omp") { 3 } else { word.eq_ignore_ascii_case(b"ompx").then_some(0)? };
    Some((sentinel, text.len() - rest.len() + length))
}

#[inline]
fn word_length(text: &[u8]) -> usize {
    text.iter().position(|byte| !IS_WORD[usize::from(*byte)]).unwrap_or(text.len())
}

#[inline]
fn number_length(text: &[u8], is_fortran: bool) -> usize {
    let mut length = 1;
    loop {
        length += word_length(&text[length..]);
        let after_exponent = || {
            text[length - 1].to_ascii_lowercase() == b'e'
                || text[length - 1].to_ascii_lowercase() == if is_fortran { b'd' } else { b'p' }
        };
        match text.get(length) {
            Some(b'.') if !is_fortran || dot_operator_length(&text[length..]).is_none() => {}
            Some(b'+' | b'-') if after_exponent() => {}
            Some(b'\'') if !is_fortran && word_length(&text[length + 1..]) > 0 => {}
            _ => return length,
        }
        length += 1;
    }
}

fn dot_operator_length(text: &[u8]) -> Option<usize> {
    let letters = text[1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    (letters > 0 && text.get(letters + 1) == Some(&b'.')).then_some(letters + 2)
}

/// The kind and length of the token that starts `text`, or no kind for white space, a comment or a continuation.
#[inline(never)]
fn rare_token(text: &[u8], is_fortran: bool) -> (Option<T>, usize) {
    let line_length = || memchr::memchr(b'\n', text).unwrap_or(text.len());
    let (kind, length) = match text {
        [b'\n', rest @ ..] if is_fortran => return (None, 1 + continuation_length(rest)),
        [b'\t'..=b'\r', ..] | [b'\\', b'\r' | b'\n', ..] => return (None, 1),
        [b'!', ..] if is_fortran => return (None, line_length()),
        [b'&', ..] if is_fortran && text[..line_length()].len() < text.len() => return (None, 1),
        [b'/', b'/', ..] if !is_fortran => return (None, line_length()),
        [b'/', b'*', rest @ ..] if !is_fortran && let Some(end) = memchr::memmem::find(rest, b"*/") => {
            return (None, end + 4);
        }
        [quote @ (b'"' | b'\''), ..] => match string_length(text, is_fortran) {
            Some(length) => (if *quote == b'\'' && !is_fortran { T::Character } else { T::String }, length),
            None => (T::Other, text.len()),
        },
        [b'.', b'0'..=b'9', ..] => (T::Number, number_length(text, is_fortran)),
        [b'.', ..] if is_fortran && let Some(length) = dot_operator_length(text) => (T::DotOperator, length),
        _ => punctuator(text, is_fortran),
    };
    (Some(kind), length)
}

/// The length of the sentinel and continuation mark that start a further line of a Fortran directive.
fn continuation_length(line: &[u8]) -> usize {
    let start = line.len() - line.trim_ascii_start().len();
    match &line[start..] {
        [b'!' | b'c' | b'C' | b'*', b'$', o, m, p, rest @ ..] if [*o, *m, *p].eq_ignore_ascii_case(b"omp") => {
            start + 5 + usize::from(rest.first().is_some_and(|mark| !mark.is_ascii_alphabetic()))
        }
        _ => 0,
    }
}

fn string_length(text: &[u8], is_fortran: bool) -> Option<usize> {
    let mut index = 1;
    loop {
        index += match *text.get(index)? {
            b'\\' if !is_fortran => 2,
            byte if byte == text[0] && is_fortran && text.get(index + 1) == Some(&byte) => 2,
            byte if byte == text[0] => return Some(index + 1),
            _ => 1,
        };
    }
}

/// The longest punctuator of the language that starts `text`.
fn punctuator(text: &[u8], is_fortran: bool) -> (T, usize) {
    const FORTRAN_ONLY: [T; 3] = [T::FatArrow, T::StarStar, T::SlashSlash];
    const SHARED: [T; 5] = [T::ColonColon, T::EqualEqual, T::LessEqual, T::GreaterEqual, T::SlashEqual];
    let exists = |kind: T| match is_fortran {
        _ if kind.spelling().len() == 1 => true,
        true => FORTRAN_ONLY.contains(&kind) || SHARED.contains(&kind),
        false => !FORTRAN_ONLY.contains(&kind),
    };
    let run = text.iter().take(3).take_while(|byte| byte.is_ascii_punctuation()).count();
    let candidate = |length| Some((Name::new(&text[..length]).punctuator().filter(|kind| exists(*kind))?, length));
    (1..=run).rev().find_map(candidate).unwrap_or((T::Other, 1))
}
