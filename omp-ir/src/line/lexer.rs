//! Turns the text of one directive into tokens.

use std::sync::OnceLock;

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
    text: Vec<u8>,
    /// The bytes of each token. Few callers ask, so the text is read again when one does.
    spans: OnceLock<Vec<TextRange>>,
    /// Room for the text in lower case.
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

/// For each byte, the token that it starts, if the byte alone tells.
static STARTS: [T; 256] = {
    let (mut table, mut byte) = ([T::Other; 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'0'..=b'9' => T::Number,
            b'(' => T::LeftParen,
            b')' => T::RightParen,
            b'[' => T::LeftBracket,
            b']' => T::RightBracket,
            b'{' => T::LeftBrace,
            b'}' => T::RightBrace,
            b',' => T::Comma,
            b':' => T::Colon,
            _ if IS_WORD[byte] => T::Identifier,
            _ => T::Other,
        };
        byte += 1;
    }
    table
};

impl Lexer {
    /// Replaces the tokens with those after the sentinel of `text`.
    #[inline]
    pub(super) fn lex(&mut self, text: &[u8]) -> Option<Sentinel> {
        self.tokens.clear();
        self.text.clear();
        self.spans.take();
        let (sentinel, start) = sentinel(text).filter(|_| u32::try_from(text.len()).is_ok())?;
        self.text.extend_from_slice(text);
        // A local vector stays in registers.
        let mut tokens = std::mem::take(&mut self.tokens);
        if sentinel != Sentinel::Comment {
            tokenize(text, text, start, false, |token, _| tokens.push(token));
            self.tokens = tokens;
            return Some(sentinel);
        }
        // Whole blocks are lowered at once.
        self.lowered.clone_from(&self.text);
        self.lowered.resize(text.len().next_multiple_of(16), 0);
        self.lowered
            .as_chunks_mut::<16>()
            .0
            .iter_mut()
            .for_each(|block| *block = block.map(|byte| byte.to_ascii_lowercase()));
        tokenize(&self.lowered[..text.len()], text, start, true, |token, _| tokens.push(token));
        self.tokens = tokens;
        if matches!(text.first(), Some(b'c' | b'C' | b'*')) {
            self.respace();
        }
        Some(sentinel)
    }

    /// The bytes of `range`. An empty range stands just after the token before it.
    pub(super) fn bytes(&self, range: TokenRange) -> TextRange {
        let spans = self.spans.get_or_init(|| {
            let mut spans = Vec::with_capacity(self.tokens.len());
            if let Some((sentinel, start)) = sentinel(&self.text) {
                tokenize(&self.text, &self.text, start, sentinel == Sentinel::Comment, |_, span| spans.push(span));
            }
            spans
        });
        let last = range.end.checked_sub(1).and_then(|last| spans.get(last as usize));
        let end = last.map_or_else(|| (sentinel(&self.text).map_or(0, |it| it.1) as u32).into(), |it| it.end());
        TextRange::new(spans.get(range.start as usize).map_or(end, |it| it.start().min(end)), end)
    }

    #[cold]
    fn respace(&mut self) {
        let Some(tokens) = respace_fixed_form(&self.tokens) else { return };
        let (tokens, spans): (_, Vec<_>) = tokens.into_iter().map(|(token, from)| (token, self.bytes(from))).unzip();
        (self.tokens, self.spans) = (tokens, spans.into());
    }
}

/// Hands the tokens of `text[start..]` to `emit`. Strings are taken from `original`, which differs at most in case.
#[inline(always)]
fn tokenize(text: &[u8], original: &[u8], start: usize, is_fortran: bool, mut emit: impl FnMut(Token, TextRange)) {
    let mut rest = &text[start..];
    let mut flags = TokenFlags::empty();
    while let [byte, after @ ..] = rest {
        if *byte == b' ' {
            (flags, rest) = (TokenFlags::SPACE_BEFORE, after);
            continue;
        }
        let at = text.len() - rest.len();
        let mut kind = STARTS[usize::from(*byte)];
        let (name, next) = if kind == T::Identifier {
            let (word, next) = rest.split_at(1 + word_length(after));
            (Name::new(word), next)
        } else if kind as u8 > T::Other as u8 && (kind != T::Colon || after.first() != Some(&b':')) {
            (Name::of_punctuator(kind), after)
        } else {
            let (token, length) = other_token(rest, &original[at..], is_fortran);
            let Some(token) = token else {
                (flags, rest) = (TokenFlags::SPACE_BEFORE, &rest[length..]);
                continue;
            };
            kind = token.kind;
            (token.text, &rest[length..])
        };
        let end = (text.len() - next.len()) as u32;
        emit(Token { text: name, kind, flags }, TextRange::new(end.min(at as u32).into(), end.into()));
        (flags, rest) = (TokenFlags::empty(), next);
    }
}

/// The token that starts `text`, or none for white space, a comment or a continuation, and its length.
#[inline(never)]
fn other_token(text: &[u8], original: &[u8], is_fortran: bool) -> (Option<Token>, usize) {
    let (kind, length) = match text {
        [b'0'..=b'9', ..] => (Some(T::Number), number_length(text, is_fortran)),
        _ => rare_token(text, is_fortran),
    };
    let token = kind.map(|kind| match kind {
        T::Number | T::DotOperator => Token::new(kind, Name::new(&text[..length])),
        T::String | T::Character | T::Other => Token::new(kind, Name::new(&original[..length])),
        _ => Token::fixed(kind),
    });
    (token, length)
}

/// The sentinel and where the tokens start. Those of `ompx` start at that word.
#[inline]
fn sentinel(text: &[u8]) -> Option<(Sentinel, usize)> {
    if text.starts_with(b"#pragma omp ") {
        return Some((Sentinel::Pragma, "#pragma omp".len()));
    } else if text.starts_with(b"!$omp ") {
        return Some((Sentinel::Comment, "!$omp".len()));
    }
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

#[inline(always)]
fn word_length(text: &[u8]) -> usize {
    let end = |bytes: &[u8]| bytes.iter().position(|byte| !IS_WORD[usize::from(*byte)]);
    // A window of known size needs no test for the end of the text.
    text.first_chunk::<12>().and_then(|window| end(window)).or_else(|| end(text)).unwrap_or(text.len())
}

#[inline]
fn number_length(text: &[u8], is_fortran: bool) -> usize {
    let mut length = 1;
    loop {
        length += word_length(&text[length..]);
        let exponents = if is_fortran { b"eEdD" } else { b"eEpP" };
        match text.get(length) {
            Some(b'.') if !is_fortran || dot_operator_length(&text[length..]).is_none() => {}
            Some(b'+' | b'-') if exponents.contains(&text[length - 1]) => {}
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

/// The kind and length of what is no name, no bracket and starts with no digit.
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
