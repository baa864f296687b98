//! Literals and token text.

use std::fmt::Write;

use omp_ir::{Token, TokenFlags, TokenKind};

/// A string literal with these bytes.
pub(super) fn quote(text: &[u8]) -> String {
    let mut escaped = Vec::with_capacity(text.len());
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'"' | b'\\' => escaped.extend([b'\\', byte]),
            // Two question marks may start a trigraph.
            b'?' if text[..index].ends_with(b"?") => escaped.extend(b"\\?"),
            ..b' ' | 0x7f => escaped.extend(format!("\\{byte:03o}").bytes()),
            _ => escaped.push(byte),
        }
    }
    let mut literal = String::from('"');
    push_bytes(&mut literal, &escaped);
    literal + "\""
}

/// Appends source text. Bytes that are not UTF-8 can only stand in a literal, where an escape means the same.
pub(super) fn push_bytes(text: &mut String, bytes: &[u8]) {
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\{byte:03o}"));
    }
}

/// Appends `piece`, which stands for `token`, with a blank before it if it had one or would join what is there.
pub(super) fn push_token(text: &mut String, token: Token, piece: &[u8]) {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'"' | b'\'' | 0x80..);
    let is_operator = |byte: u8| b"+-*/%<>=!&|^#:".contains(&byte);
    if let (Some(last), Some(&first)) = (text.bytes().next_back(), piece.first()) {
        let is_number = || {
            let word = text.rsplit(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().unwrap_or_default();
            word.starts_with(|it: char| it.is_ascii_digit())
        };
        let joins = is_word(last) && is_word(first)
            || is_operator(last) && is_operator(first) && (last, first) != (b'*', b'*')
            || matches!(first, b'.' | b'+' | b'-') && matches!(last, b'0'..=b'9' | b'e' | b'E') && is_number()
            || last == b'.' && token.kind == TokenKind::Number;
        if last != b' ' && (joins || token.flags.contains(TokenFlags::SPACE_BEFORE)) {
            text.push(' ');
        }
    }
    push_bytes(text, piece);
}

/// `tokens` on one line.
pub(super) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    tokens.iter().for_each(|&token| push_token(&mut text, token, token.text.as_bytes()));
    text
}

/// A comment that shows the directive which opens `tokens`.
pub(super) fn directive_comment(tokens: &[Token]) -> String {
    let end = tokens.iter().position(|token| token.kind == TokenKind::PragmaEnd).unwrap_or(tokens.len());
    let text = spell(tokens.get(1..end).unwrap_or_default());
    format!("/* omp {} */", text.replace("*/", "* /").replace("/*", "/ *"))
}

/// The index of the bracket that closes the one at `open`, or of the last token.
pub(super) fn closing(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0usize;
    let closes = |token: &Token| {
        match token.kind {
            TokenKind::LeftParen | TokenKind::LeftBracket | TokenKind::LeftBrace => depth += 1,
            TokenKind::RightParen | TokenKind::RightBracket | TokenKind::RightBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    };
    let rest = tokens.get(open..).unwrap_or_default();
    rest.iter().position(closes).map_or(tokens.len().saturating_sub(1), |length| open + length)
}

/// Whether `token` is one of `words`.
pub(super) fn is_any(token: &Token, words: &[&str]) -> bool {
    token.kind == TokenKind::Identifier && words.iter().any(|word| token.text == *word)
}
