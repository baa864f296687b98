//! In fixed form blanks mean nothing: `c$omp paralleldoshared(a)` and `c$omp par allel` are directives.

use super::name;
use super::words::Words;
use crate::{ClauseKind, Language, Name, Token, TokenFlags, TokenKind, TokenRange};

/// No run of a name and flags is longer.
const LONGEST_RUN: usize = 256;

/// Puts the boundaries between the names of a fixed-form directive and its clauses where the parser needs them.
///
/// `tokens` are those after the sentinel. Each new token comes with the old ones that hold its letters. The result is
/// `None` if nothing had to change.
pub fn respace_fixed_form(tokens: &[Token]) -> Option<Vec<(Token, TokenRange)>> {
    let (mut spaced, mut has_changed) = (Vec::with_capacity(tokens.len()), false);
    let (mut start, mut depth) = (0, 0u32);
    for run in tokens.chunk_by(|a, b| a.kind == TokenKind::Identifier && b.kind == TokenKind::Identifier) {
        match run[0].kind {
            TokenKind::LeftParen => depth += 1,
            TokenKind::RightParen => depth = depth.saturating_sub(1),
            _ => {}
        }
        let words = (depth == 0 && run[0].kind == TokenKind::Identifier).then(|| respace_run(run, start)).flatten();
        has_changed |= words.is_some();
        match words {
            Some(words) => spaced.extend(words),
            None => spaced.extend(run.iter().zip(start..).map(|(token, index)| (*token, TokenRange::at(index)))),
        }
        start += run.len() as u32;
    }
    has_changed.then_some(spaced)
}

/// The words of adjacent identifiers, if they are not right as they are but can be made so.
fn respace_run(run: &[Token], start: u32) -> Option<Vec<(Token, TokenRange)>> {
    let words = Words::of(Language::Fortran);
    let name_length = if start == 0 { name::read(run, words).map(|head| head.length) } else { Some(0) };
    let is_known = |token| words.get(Some(token)).clause.is_some();
    if name_length.is_some_and(|length| run[length..].iter().all(is_known)) {
        return None;
    }
    let owners: Vec<u32> =
        run.iter().zip(start..).flat_map(|(it, index)| it.text.as_bytes().iter().map(move |_| index)).collect();
    let letters: Vec<u8> = run.iter().flat_map(|token| token.text.as_bytes()).copied().collect();
    let ends = word_ends(Some(&letters).filter(|it| it.len() <= LONGEST_RUN)?, start == 0)?;
    let word = |from: &mut usize, end: usize| {
        let from = std::mem::replace(from, end);
        let token = Token {
            text: Name::new(&letters[from..end]),
            kind: TokenKind::Identifier,
            flags: TokenFlags::SPACE_BEFORE,
        };
        Some((token, TokenRange::new(owners[from], owners[end - 1] + 1)))
    };
    Some(ends.into_iter().scan(0, word).collect())
}

/// Where each word of `letters` ends: perhaps a directive's name, then names of clauses. Longer words win.
fn word_ends(letters: &[u8], starts_with_name: bool) -> Option<Vec<usize>> {
    let clauses = || ClauseKind::ALL.iter().map(|it| it.name()).chain(["parallel", "do", "sections", "taskgroup"]);
    // For each offset, the end of a clause's name from which the rest can be read too.
    let mut next = vec![None; letters.len() + 1];
    next[letters.len()] = Some(letters.len());
    for from in (0..letters.len()).rev() {
        let fitting = clauses().filter(|word| !word.is_empty() && letters[from..].starts_with(word.as_bytes()));
        next[from] = fitting.map(|word| from + word.len()).filter(|end| next[*end].is_some()).max();
    }
    let is_name = |end: usize| name::split_leaves(None, name::strip_form(&letters[..end]).1).is_some();
    let first = match starts_with_name {
        true => (1..=letters.len()).rev().find(|end| next[*end].is_some() && is_name(*end))?,
        false => next[0]?,
    };
    Some(std::iter::successors(Some(first), |end| next[*end].filter(|next| next > end)).collect())
}
