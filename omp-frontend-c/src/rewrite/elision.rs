//! Drops the code between `begin declare variant` and its end where the selector rules out this compilation
//! (OpenMP 5.2, section 7.5.5). Such code is often for another compiler, and includes headers that do not exist here.

use omp_ast::{Config, fits_device};
use omp_cpp::{Line, LineKind, Output};
use omp_ir::{
    ClauseKind, DirectiveKind, Form, Language, Options, Span, Token, TokenKind, TokenRange, directive_name,
    parse_directive,
};

use super::{Edit, apply, old};

pub(super) fn elide(output: &mut Output, config: &Config) {
    let mut edits = Vec::new();
    for (begin, end) in excluded_regions(&output.tokens, config) {
        let (first, last) = (output.origins.span(begin), output.origins.span(end));
        if first.file == last.file {
            forget(output, first.cover(last), TokenRange::new(begin.end, end.start));
            edits.push(Edit { range: begin.cover(end), tokens: old(begin).chain(old(end)).collect() });
        }
    }
    apply(output, edits);
}

/// The directives that open and close each outermost region that cannot match.
fn excluded_regions(tokens: &[Token], config: &Config) -> Vec<(TokenRange, TokenRange)> {
    let (mut regions, mut open, mut start) = (Vec::new(), Vec::new(), 0);
    for (index, token) in (0..).zip(tokens) {
        if token.kind == TokenKind::PragmaStart {
            start = index;
        }
        if token.kind != TokenKind::PragmaEnd {
            continue;
        }
        let (whole, inside) = (TokenRange::new(start, index + 1), TokenRange::new(start + 1, index));
        let name = tokens.get(inside.indices()).and_then(|it| directive_name(it, Language::C));
        match name.filter(|it| it.0 == DirectiveKind::DeclareVariant) {
            Some((_, Form::Begin)) => {
                open.push((regions.len(), Some(whole).filter(|_| is_excluded(tokens, inside, config))))
            }
            Some((_, Form::End)) if let Some((outer, Some(begin))) = open.pop() => {
                regions.truncate(outer);
                regions.push((begin, whole));
            }
            _ => {}
        }
    }
    regions
}

fn is_excluded(tokens: &[Token], inside: TokenRange, config: &Config) -> bool {
    let directive = parse_directive(tokens, inside, Options::new(Language::C), &mut Vec::new());
    let selector = directive.as_ref().and_then(|it| it.clause(ClauseKind::Match));
    selector.is_some_and(|it| it.selectors().any(|selector| !fits_device(selector, config)))
}

/// Removes what the preprocessor noted in `text`, which yields `tokens`, and in the headers included there.
fn forget(output: &mut Output, text: Span, tokens: TokenRange) {
    let record = &mut output.record;
    let is_inside = |span: Span| span.file == text.file && text.range.contains_range(span.range);
    let own = &record.lines[record.prelude_lines..];
    let first = record.prelude_lines + own.partition_point(|line| line.tokens.start < tokens.start);
    let mut headers = Vec::new();
    let leads_inside = |line: &&Line| {
        let inside = is_inside(line.span) || headers.contains(&line.span.file);
        if let LineKind::Include { file: Some(file), .. } = line.kind {
            headers.extend(Some(file).filter(|_| inside));
        }
        inside
    };
    let count = record.lines[first..].iter().take_while(leads_inside).count();
    record.lines.drain(first..first + count);
    let is_outside = |span: Span| !is_inside(span) && !headers.contains(&span.file);
    record.inactive.retain(|it| is_outside(it.span));
    record.operator_pragmas.retain(|it| is_outside(it.call));
    output.diagnostics.retain(|it| is_outside(it.location));
    if !record.lines.iter().any(|line| matches!(line.kind, LineKind::Include { file: None, .. })) {
        record.missing.clear();
    }
}
