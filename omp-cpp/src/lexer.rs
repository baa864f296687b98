//! Splits C text into tokens, one at a time.

use omp_ir::{Name, Token, TokenFlags, TokenKind};

/// A token and the bytes that spell it.
#[derive(Clone, Copy)]
pub(crate) struct Lexeme {
    pub token: Token,
    pub start: usize,
    pub end: usize,
}

/// The tokens of `text`, with no preprocessing.
///
/// ```
/// assert_eq!(omp_cpp::tokenize(b"a+++ /* b */ 1.e-3").len(), 4);
/// ```
pub fn tokenize(text: &[u8]) -> Vec<Token> {
    lexemes(text, 0).map(|lexeme| lexeme.token).collect()
}

/// Text that scans as `tokens` again. OpenMP directives get lines of their own.
pub fn spell(tokens: &[Token]) -> Vec<u8> {
    let (mut text, mut last) = (Vec::new(), 0);
    for token in tokens {
        match token.kind {
            TokenKind::PragmaStart => text.extend_from_slice(b"\n#pragma omp "),
            TokenKind::PragmaEnd => text.push(b'\n'),
            _ => {
                let start = text.len();
                text.extend_from_slice(token.text.as_bytes());
                let joins = || matches!(&text[last..], b".." | [b'/', b'*' | b'/', ..]) || scan(&text, last).1 != start;
                let spaced = last < start && (token.flags.contains(TokenFlags::SPACE_BEFORE) || joins());
                if spaced {
                    text.insert(start, b' ');
                }
                last = start + usize::from(spaced);
                continue;
            }
        }
        last = text.len();
    }
    text
}

pub(crate) fn lexemes(text: &[u8], mut position: usize) -> impl Iterator<Item = Lexeme> {
    std::iter::from_fn(move || next_lexeme(text, position).inspect(|lexeme| position = lexeme.end))
}

/// The first token at or after `position`.
#[inline(always)]
pub(crate) fn next_lexeme(text: &[u8], position: usize) -> Option<Lexeme> {
    let (start, spaced) = skip_blanks(text, position);
    if start >= text.len() {
        return None;
    }
    let (kind, mut end) = scan(text, start);
    let mut token = if text.get(end) == Some(&b'\\') {
        let token;
        (token, end) = scan_across_splices(text, start, kind, end);
        token
    } else {
        make_token(kind, &text[start..end])
    };
    if spaced {
        token.flags = TokenFlags::SPACE_BEFORE;
    }
    Some(Lexeme { token, start, end })
}

#[inline(always)]
fn make_token(kind: TokenKind, text: &[u8]) -> Token {
    match kind {
        TokenKind::Identifier | TokenKind::Number | TokenKind::Other => Token::new(kind, Name::new(text)),
        TokenKind::String | TokenKind::Character => Token::new(kind, literal_name(text)),
        _ => Token::fixed(kind),
    }
}

fn literal_name(text: &[u8]) -> Name {
    if memchr::memchr(b'\n', text).is_none() {
        return Name::new(text);
    }
    Name::new(unspliced(text, 0).map(|(_, byte)| byte).collect::<Vec<_>>())
}

/// The bytes from `position` on, with their offsets, without line splices.
pub(crate) fn unspliced(text: &[u8], mut position: usize) -> impl Iterator<Item = (usize, u8)> {
    std::iter::from_fn(move || {
        position = skip_splices(text, position) + 1;
        Some((position - 1, *text.get(position - 1)?))
    })
}

#[cold]
fn scan_across_splices(text: &[u8], start: usize, kind: TokenKind, end: usize) -> (Token, usize) {
    const LONGEST: usize = 512;
    if splice_length(text, end) > 0 && !matches!(kind, TokenKind::String | TokenKind::Character) {
        let (offsets, joined): (Vec<_>, Vec<_>) = unspliced(text, start).take(LONGEST).unzip();
        let (kind, length) = scan(&joined, 0);
        if let Some(last) = offsets.get(length - 1).filter(|&&last| last >= end) {
            return (make_token(kind, &joined[..length]), last + 1);
        }
    }
    (make_token(kind, &text[start..end]), end)
}

/// Skips white space, comments and splices, and tells whether there was more than splices.
#[inline(always)]
pub(crate) fn skip_blanks(text: &[u8], mut position: usize) -> (usize, bool) {
    let mut spaced = false;
    while let Some(&byte) = text.get(position) {
        if byte <= b' ' && is_space(byte) {
            position += 1;
        } else if byte == b'/' {
            let Some(end) = comment_end(text, position, true) else { break };
            position = end;
        } else if byte == b'\\' && splice_length(text, position) > 0 {
            position += splice_length(text, position);
            continue;
        } else {
            break;
        }
        spaced = true;
    }
    (position, spaced)
}

#[inline(always)]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r' | 0)
}

/// The end of the comment that starts at the `/` at `position`, if one does. An open comment ends with the text.
pub(crate) fn comment_end(text: &[u8], position: usize, line_comments: bool) -> Option<usize> {
    let second = skip_splices(text, position + 1);
    match text.get(second)? {
        b'*' => Some(block_comment_end(text, second + 1).unwrap_or(text.len())),
        b'/' if line_comments => Some(line_end(text, second)),
        _ => None,
    }
}

pub(crate) fn block_comment_end(text: &[u8], inside: usize) -> Option<usize> {
    memchr::memchr_iter(b'/', text.get(inside..)?).map(|offset| inside + offset).find_map(|slash| {
        let mut before = slash;
        while let Some(splice) = before.checked_sub(1).and_then(|newline| splice_ending_at(text, newline)) {
            before = splice;
        }
        (before > inside && text[before - 1] == b'*').then_some(slash + 1)
    })
}

/// The first line feed at or after `position` that no backslash splices, or the end of the text.
pub(crate) fn line_end(text: &[u8], position: usize) -> usize {
    let mut ends = memchr::memchr_iter(b'\n', &text[position..]).map(|offset| position + offset);
    ends.find(|&end| splice_ending_at(text, end).is_none()).unwrap_or(text.len())
}

/// The backslash of the splice whose line feed is at `newline`. Like GCC, it allows blanks after the backslash.
#[inline]
pub(crate) fn splice_ending_at(text: &[u8], newline: usize) -> Option<usize> {
    if text[newline] != b'\n' {
        return None;
    }
    text[..newline].iter().rposition(|byte| !matches!(byte, b' ' | b'\t' | b'\r')).filter(|&at| text[at] == b'\\')
}

/// The length of the splice at `position`, or zero.
#[inline]
pub(crate) fn splice_length(text: &[u8], position: usize) -> usize {
    if text.get(position) != Some(&b'\\') {
        return 0;
    }
    let blanks = text[position + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    if text.get(position + 1 + blanks) == Some(&b'\n') { blanks + 2 } else { 0 }
}

#[inline]
fn skip_splices(text: &[u8], mut position: usize) -> usize {
    while let length @ 1.. = splice_length(text, position) {
        position += length;
    }
    position
}

static NAME_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..);
        byte += 1;
    }
    table
};

#[inline(always)]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

#[inline(always)]
pub(crate) fn name_end(text: &[u8], mut position: usize) -> usize {
    while position < text.len() && is_name_byte(text[position]) {
        position += 1;
    }
    position
}

/// The kind and end of the token that starts at `start`, which must lie within the text.
#[inline(always)]
pub(crate) fn scan(text: &[u8], start: usize) -> (TokenKind, usize) {
    use TokenKind::*;
    let at = |offset: usize| text.get(start + offset).copied().unwrap_or(0);
    let one_of = |plain, assigning| if at(1) == b'=' { (assigning, 2) } else { (plain, 1) };
    let (kind, length) = match at(0) {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.. => {
            let end = name_end(text, start + 1);
            let plain = !matches!(text.get(end), Some(b'"' | b'\'' | b'\\'));
            return if plain { (Identifier, end) } else { scan_after_name(text, start, end) };
        }
        b'\\' if matches!(at(1), b'u' | b'U') => return scan_after_name(text, start, start),
        b'0'..=b'9' => return (Number, number_end(text, start)),
        b'.' if at(1).is_ascii_digit() => return (Number, number_end(text, start)),
        b'"' | b'\'' => return scan_literal(text, start),
        b'(' => (LeftParen, 1),
        b')' => (RightParen, 1),
        b'[' => (LeftBracket, 1),
        b']' => (RightBracket, 1),
        b'{' => (LeftBrace, 1),
        b'}' => (RightBrace, 1),
        b',' => (Comma, 1),
        b';' => (Semicolon, 1),
        b'?' => (Question, 1),
        b'~' => (Tilde, 1),
        b'.' if at(1) == b'.' && at(2) == b'.' => (Ellipsis, 3),
        b'.' => (Dot, 1),
        b':' if at(1) == b':' => (ColonColon, 2),
        b':' if at(1) == b'>' => (RightBracket, 2),
        b':' => (Colon, 1),
        b'+' if at(1) == b'+' => (PlusPlus, 2),
        b'+' => one_of(Plus, PlusEqual),
        b'-' if at(1) == b'-' => (MinusMinus, 2),
        b'-' if at(1) == b'>' => (Arrow, 2),
        b'-' => one_of(Minus, MinusEqual),
        b'*' => one_of(Star, StarEqual),
        b'/' => one_of(Slash, SlashEqual),
        b'%' if at(1) == b'>' => (RightBrace, 2),
        b'%' if at(1) == b':' && at(2) == b'%' && at(3) == b':' => (HashHash, 4),
        b'%' if at(1) == b':' => (Hash, 2),
        b'%' => one_of(Percent, PercentEqual),
        b'&' if at(1) == b'&' => (AmpAmp, 2),
        b'&' => one_of(Amp, AmpEqual),
        b'|' if at(1) == b'|' => (PipePipe, 2),
        b'|' => one_of(Pipe, PipeEqual),
        b'^' => one_of(Caret, CaretEqual),
        b'!' => one_of(Bang, BangEqual),
        b'=' => one_of(Equal, EqualEqual),
        b'<' if at(1) == b'<' && at(2) == b'=' => (LessLessEqual, 3),
        b'<' if at(1) == b'<' => (LessLess, 2),
        b'<' if at(1) == b':' => (LeftBracket, 2),
        b'<' if at(1) == b'%' => (LeftBrace, 2),
        b'<' => one_of(Less, LessEqual),
        b'>' if at(1) == b'>' && at(2) == b'=' => (GreaterGreaterEqual, 3),
        b'>' if at(1) == b'>' => (GreaterGreater, 2),
        b'>' => one_of(Greater, GreaterEqual),
        b'#' if at(1) == b'#' => (HashHash, 2),
        b'#' => (Hash, 1),
        _ => (Other, 1),
    };
    (kind, start + length)
}

/// Continues a name that may be a literal's prefix or hold universal character names.
#[cold]
fn scan_after_name(text: &[u8], start: usize, mut end: usize) -> (TokenKind, usize) {
    if matches!(&text[start..end], b"L" | b"u" | b"U" | b"u8") && matches!(text.get(end), Some(b'"' | b'\'')) {
        return scan_literal(text, end);
    }
    while matches!(text[end..], [b'\\', b'u' | b'U', ..]) {
        end = name_end(text, end + 1);
    }
    (TokenKind::Identifier, end)
}

fn number_end(text: &[u8], start: usize) -> usize {
    let mut end = start + 1;
    while let Some(&byte) = text.get(end) {
        let continues = match byte {
            b'+' | b'-' => matches!(text[end - 1], b'e' | b'E' | b'p' | b'P'),
            b'\'' => text.get(end + 1).is_some_and(u8::is_ascii_alphanumeric),
            _ => byte == b'.' || is_name_byte(byte),
        };
        if !continues {
            break;
        }
        end += 1;
    }
    end
}

/// Scans from an opening quote. One that its line does not close takes the rest of the line as `Other`.
pub(crate) fn scan_literal(text: &[u8], opening: usize) -> (TokenKind, usize) {
    let (quote, mut position) = (text[opening], opening + 1);
    while let Some(offset) = text.get(position..).and_then(|rest| memchr::memchr3(quote, b'\\', b'\n', rest)) {
        position += offset;
        match text[position] {
            b'\n' => return (TokenKind::Other, position),
            b'\\' => match splice_length(text, position) {
                0 => {
                    let escaped = skip_splices(text, position + 1);
                    position = escaped + usize::from(text.get(escaped) != Some(&b'\n'));
                }
                length => position += length,
            },
            b'"' => return (TokenKind::String, position + 1),
            _ => return (TokenKind::Character, position + 1),
        }
    }
    (TokenKind::Other, text.len())
}
