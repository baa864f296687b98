//! Changes to the preprocessor's output that OpenMP asks for before C is parsed.
//!
//! Rewritten text is recorded like a macro invocation that yields the new tokens, so emitters print it from those.

mod attribute;
mod elision;

use omp_ast::Config;
use omp_cpp::Output;
use omp_ir::{Expansion, Origins, Span, Token, TokenKind, TokenRange};

/// Drops the `begin declare variant` regions that can never match, and turns OpenMP attributes into pragmas.
pub(crate) fn rewrite(output: &mut Output, config: &Config) {
    let (mut has_attributes, mut has_regions) = (false, false);
    let begin = omp_ir::Name::new("begin");
    for pair in output.tokens.windows(2) {
        match pair[0].kind {
            TokenKind::LeftBracket => has_attributes |= pair[1].kind == TokenKind::LeftBracket,
            TokenKind::PragmaStart => has_regions |= pair[1].text == begin,
            _ => {}
        }
    }
    if has_attributes {
        let edits = attribute::edits(&output.tokens, &mut |range, diagnostic| {
            output.diagnostics.push(omp_ir::Diagnostic::new(
                &crate::codes::SYNTAX,
                output.origins.span(range),
                diagnostic,
            ));
        });
        apply(output, edits);
    }
    if has_regions || has_attributes {
        elision::elide(output, config);
    }
}

/// Replaces some tokens. The edits of one pass are in order and do not overlap.
struct Edit {
    range: TokenRange,
    tokens: Vec<Source>,
}

/// A token of a replacement.
#[derive(Clone, Copy)]
enum Source {
    /// The token that had this index.
    Old(u32),
    New(Token),
}

fn old(range: TokenRange) -> impl Iterator<Item = Source> {
    (range.start..range.end).map(Source::Old)
}

fn punctuator(kind: TokenKind) -> Source {
    Source::New(Token::fixed(kind))
}

fn apply(output: &mut Output, edits: Vec<Edit>) {
    let edits = over_whole_invocations(edits, &output.origins);
    if edits.is_empty() {
        return;
    }
    let (tokens, origins) = (std::mem::take(&mut output.tokens), std::mem::take(&mut output.origins));
    let (mut copied, mut rewritten) = (0, Vec::new());
    for edit in &edits {
        copy(output, &tokens, &origins, copied..edit.range.start as usize);
        let (call, start) = (text_of(edit.range, &origins), output.tokens.len() as u32);
        for source in &edit.tokens {
            let (token, span) = match *source {
                Source::Old(index) => (tokens[index as usize], Some(index).filter(|&it| origins.is_spelled(it))),
                Source::New(token) => (token, None),
            };
            output.tokens.push(token);
            output.origins.spans.push(span.map_or(call, |index| origins.spans[index as usize]));
        }
        let tokens = TokenRange::new(start, output.tokens.len() as u32);
        rewritten.push(Expansion { call, tokens, quotes_arguments: true });
        copied = edit.range.end as usize;
    }
    copy(output, &tokens, &origins, copied..tokens.len());
    renumber(output, &origins.expansions, &edits, rewritten);
}

fn copy(output: &mut Output, tokens: &[Token], origins: &Origins, range: std::ops::Range<usize>) {
    output.tokens.extend_from_slice(&tokens[range.clone()]);
    output.origins.spans.extend_from_slice(&origins.spans[range]);
}

/// The text that yields `range`, which splits no invocation.
fn text_of(range: TokenRange, origins: &Origins) -> Span {
    let extent = |index: u32| origins.expansion(index).map_or(origins.spans[index as usize], |it| it.call);
    extent(range.start).cover(extent(range.end - 1))
}

/// Widens the edits until none splits a macro invocation, and joins those that then overlap.
fn over_whole_invocations(edits: Vec<Edit>, origins: &Origins) -> Vec<Edit> {
    let mut widened = Vec::<Edit>::new();
    for edit in edits {
        let start = origins.expansion(edit.range.start).map_or(edit.range.start, |it| it.tokens.start);
        if widened.last().is_none_or(|last| last.range.end <= start) {
            widened.last_mut().into_iter().for_each(|last| finish_invocation(last, origins));
            widened.push(Edit { range: TokenRange::new(start, start), tokens: Vec::new() });
        }
        if let Some(last) = widened.last_mut() {
            last.tokens.extend(old(TokenRange::new(last.range.end, edit.range.start)).chain(edit.tokens));
            last.range.end = edit.range.end;
        }
    }
    widened.last_mut().into_iter().for_each(|last| finish_invocation(last, origins));
    widened
}

fn finish_invocation(edit: &mut Edit, origins: &Origins) {
    if let Some(expansion) = origins.expansion(edit.range.end - 1) {
        edit.tokens.extend(old(TokenRange::new(edit.range.end, expansion.tokens.end)));
        edit.range.end = expansion.tokens.end;
    }
}

/// Brings all that counts tokens up to date. `rewritten` has an entry for each edit.
fn renumber(output: &mut Output, expansions: &[Expansion], edits: &[Edit], rewritten: Vec<Expansion>) {
    let moved = |index: u32| match edits.partition_point(|edit| edit.range.start < index).checked_sub(1) {
        Some(edit) if index < edits[edit].range.end => rewritten[edit].tokens.start,
        Some(edit) => index - edits[edit].range.end + rewritten[edit].tokens.end,
        None => index,
    };
    let moved_range = |range: TokenRange| TokenRange::new(moved(range.start), moved(range.end));
    let survives = |it: &&Expansion| {
        let edit = edits.get(edits.partition_point(|edit| edit.range.end <= it.tokens.start));
        edit.is_none_or(|edit| it.tokens.end <= edit.range.start)
    };
    let kept = expansions.iter().filter(survives).map(|it| Expansion { tokens: moved_range(it.tokens), ..*it });
    output.origins.expansions = kept.chain(rewritten.iter().copied()).collect();
    output.origins.expansions.sort_by_key(|it| it.tokens);
    output.system.iter_mut().for_each(|run| *run = moved_range(*run));
    let record = &mut output.record;
    record.lines.iter_mut().skip(record.prelude_lines).for_each(|line| line.tokens = moved_range(line.tokens));
    record.operator_pragmas.iter_mut().for_each(|pragma| pragma.before = moved(pragma.before));
}
