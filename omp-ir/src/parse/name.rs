//! Directive names. They are read straight from tokens, since front ends need them without the rest.

use super::words::{self, Words};
use crate::{DirectiveKind, DirectiveName, Form, Language, Token, TokenKind};

/// The start of a directive.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) name: DirectiveName,
    pub(super) form: Form,
    /// How many tokens spell it.
    pub(super) length: usize,
}

/// `[begin | end] leaf…`: the longest legal name at the start of `tokens`.
#[inline]
pub(super) fn read(tokens: &[Token], words: &Words) -> Option<Head> {
    let head = read_spaced(tokens, words);
    let next = tokens.get(head.map_or(0, |head| head.length)).filter(|next| next.kind == TokenKind::Identifier);
    if next.is_none() || head.is_some() && words.get(next).clause.is_some() {
        return head;
    }
    let joined = if words.language == Language::Fortran { read_run_together(tokens) } else { None };
    joined.filter(|it| head.is_none_or(|head| it.length > head.length)).or(head).or_else(|| extension(tokens, words))
}

#[inline]
fn read_spaced(tokens: &[Token], words: &Words) -> Option<Head> {
    let form = words.get(tokens.first()).form;
    let mut length = usize::from(form != Form::Plain);
    let (first, first_length) = leaf(tokens.get(length..)?, words)?;
    let mut name = DirectiveName::from(first);
    length += first_length;
    while let Some(next) = tokens.get(length) {
        let plus = usize::from(next.kind == TokenKind::Plus && words.language == Language::Fortran);
        // Within a compound name a leaf is one word.
        if !words.get(tokens.get(length + plus)).leaf.is_some_and(|leaf| name.push(leaf)) {
            break;
        }
        length += plus + 1;
    }
    Some(Head { name, form, length })
}

#[inline]
fn leaf(tokens: &[Token], words: &Words) -> Option<(DirectiveKind, usize)> {
    let word = words.get(tokens.first());
    if word.starts_phrase
        && let [first, second, rest @ ..] = tokens
        && words.get(Some(second)).continues_phrase
    {
        for (leaf, phrase) in &words.phrases {
            let follows = |third: &crate::Name| rest.first().is_some_and(|token| token.text == *third);
            if phrase[1] == second.text && phrase[0] == first.text && phrase.get(2).is_none_or(follows) {
                return Some((*leaf, phrase.len()));
            }
        }
    }
    Some((word.leaf?, 1))
}

/// `[begin | end] ompx_name`, or `ompx name` for the sentinel `ompx`.
#[cold]
fn extension(tokens: &[Token], words: &Words) -> Option<Head> {
    let after_sentinel = tokens.first()?.text == "ompx";
    let form = words.get(tokens.get(usize::from(after_sentinel))).form;
    let index = usize::from(after_sentinel) + usize::from(form != Form::Plain);
    let word = tokens.get(index).filter(|word| word.kind == TokenKind::Identifier)?;
    let head = Head { name: DirectiveKind::Extension.into(), form, length: index + 1 };
    (after_sentinel || words::is_extension(word)).then_some(head)
}

/// Fortran lets the blanks within a name be left out: `endparalleldo`, `target enterdata`.
#[cold]
fn read_run_together(tokens: &[Token]) -> Option<Head> {
    let leading = tokens.iter().take(DirectiveName::MAX_LEAVES + 3).take_while(|it| it.kind == TokenKind::Identifier);
    let mut letters = Vec::new();
    let mut longest = None;
    for (index, token) in leading.enumerate() {
        letters.extend_from_slice(token.text.as_bytes());
        let (form, rest) = strip_form(&letters);
        if let Some(name) = split_leaves(None, rest) {
            longest = Some(Head { name, form, length: index + 1 });
        }
    }
    longest
}

pub(super) fn strip_form(letters: &[u8]) -> (Form, &[u8]) {
    let stripped = |prefix: &[u8], form| letters.strip_prefix(prefix).map(|rest| (form, rest));
    stripped(b"end", Form::End).or_else(|| stripped(b"begin", Form::Begin)).unwrap_or((Form::Plain, letters))
}

/// Extends `name` by leaves that spell all of `letters`.
pub(super) fn split_leaves(name: Option<DirectiveName>, letters: &[u8]) -> Option<DirectiveName> {
    let Some(initial) = letters.first() else { return name };
    let candidates = words::leaves(Language::Fortran).filter_map(|leaf| {
        let spelling = leaf.spelling(Language::Fortran);
        if spelling.as_bytes().first() != Some(initial) {
            return None;
        }
        let mut pieces = spelling.split([' ', '_']);
        let rest = pieces
            .try_fold(letters, |rest, piece| rest.strip_prefix(b"_").unwrap_or(rest).strip_prefix(piece.as_bytes()))?;
        split_leaves(Some(name.map_or(Some(leaf.into()), |name| name.extended(leaf))?), rest)
    });
    // `taskloop` is one leaf, not `task loop`.
    candidates.min_by_key(|name| name.len())
}
