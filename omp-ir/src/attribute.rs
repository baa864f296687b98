//! Directives written as C23 or C++ attributes.

use crate::parse::extent;
use crate::{Token, TokenKind, TokenRange};

/// The directives of the attribute at `tokens[range]`, which is one of those between `[[` and `]]`.
///
/// The attribute is `omp::directive(…)`, `omp::decl(…)` or `omp::sequence(…)`. Each range is one directive, outermost
/// first, as [`parse_directive`](crate::parse_directive) takes it. Any other attribute gives `None`, and a malformed
/// one of OpenMP's gives the range of its fault.
pub fn expand_attribute(tokens: &[Token], range: TokenRange) -> Option<Result<Vec<TokenRange>, TokenRange>> {
    let own = tokens.get(range.indices())?;
    let mut index = namespace_length(own)?;
    let at = |index: usize| range.start + index as u32;
    let kind = |index: usize| own.get(index).map(|token| token.kind);
    let (mut directives, mut open_sequences) = (Vec::new(), 0usize);
    loop {
        let is = |word: &str| own.get(index).is_some_and(|token| without_underscores(token) == word.as_bytes());
        if kind(index + 1) != Some(TokenKind::LeftParen) || !(is("sequence") || is("directive") || is("decl")) {
            return Some(Err(TokenRange::new(at(index).min(range.end), at(index + 1).min(range.end))));
        }
        let is_sequence = is("sequence");
        index += 2;
        if is_sequence {
            open_sequences += 1;
        } else {
            let end = index + extent(&own[index..], |_| false);
            directives.push(TokenRange::new(at(index), at(end)));
            let closers = own[end..].iter().take(open_sequences + 1).take_while(|it| it.kind == TokenKind::RightParen);
            let closed = closers.count();
            index = end + closed;
            match kind(index) {
                None if closed > open_sequences => return Some(Ok(directives)),
                Some(TokenKind::Comma) if (1..=open_sequences).contains(&closed) => open_sequences -= closed - 1,
                _ => return Some(Err(TokenRange::new(at(index), range.end))),
            }
            index += 1;
        }
        index += namespace_length(&own[index..]).unwrap_or(0);
    }
}

/// How many tokens spell `omp::` at the start of `tokens`.
fn namespace_length(tokens: &[Token]) -> Option<usize> {
    let (_, rest) = tokens.split_first().filter(|(first, _)| without_underscores(first) == b"omp")?;
    match rest {
        [colons, ..] if colons.kind == TokenKind::ColonColon => Some(2),
        [first, second, ..] if first.kind == TokenKind::Colon && second.kind == TokenKind::Colon => Some(3),
        _ => None,
    }
}

/// C lets an attribute's words be written `__word__`.
fn without_underscores(token: &Token) -> &'static [u8] {
    let text = token.text.as_bytes();
    text.strip_prefix(b"__").and_then(|rest| rest.strip_suffix(b"__")).unwrap_or(text)
}
