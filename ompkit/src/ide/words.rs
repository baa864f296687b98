//! What each word of a directive is. It needs only tokens, so it works where the directive or its code has faults.

use omp_ir::{
    ClauseKind, Directive, DirectiveKind, DirectiveName, Language, Options, Token, TokenKind, TokenRange, Versions,
    parse_directive,
};

/// A word of a directive that belongs to OpenMP and not to the base language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Directive(DirectiveName),
    Clause(ClauseKind),
    /// A keyword in the parentheses of a clause.
    Modifier(ClauseKind),
}

/// The tokens between each `PragmaStart` and its `PragmaEnd`.
pub(super) fn pragmas(tokens: &[Token]) -> impl Iterator<Item = TokenRange> {
    let starts = (1..).zip(tokens).filter(|it| it.1.kind == TokenKind::PragmaStart);
    starts.map(|(start, _)| {
        let inside = tokens[start as usize..].iter().take_while(|it| it.kind != TokenKind::PragmaEnd);
        TokenRange::new(start, start + inside.count() as u32)
    })
}

/// The words of the directive in `range`, in order.
pub(super) fn words(tokens: &[Token], range: TokenRange, language: Language) -> Vec<(u32, Word)> {
    let options = Options { language, version: None, extensions: &[] };
    let Some(directive) = parse_directive(tokens, range, options, &mut Vec::new()) else { return Vec::new() };
    let mut words = vec![None; range.indices().len()];
    let mut mark = |part: TokenRange, word| {
        (part.start..part.end)
            .filter(|&it| range.contains(it))
            .for_each(|it| words[(it - range.start) as usize] = word);
    };
    // The parser leaves out a clause that is half typed.
    clause_names(tokens, range).for_each(|(token, kind)| mark(TokenRange::at(token), Some(Word::Clause(kind))));
    let mut pending: Vec<&Directive> = vec![&directive];
    while let Some(directive) = pending.pop() {
        mark(directive.name_range, Some(Word::Directive(directive.name)));
        for clause in &directive.clauses {
            mark(clause.range, Some(Word::Modifier(clause.kind)));
            mark(TokenRange::at(clause.range.start), Some(Word::Clause(clause.kind)));
            pending.extend(clause.directives());
        }
    }
    directive.for_each_operand(|&operand, _| mark(operand, None));
    let names = (range.start..).zip(words).filter(|it| tokens[it.0 as usize].kind == TokenKind::Identifier);
    names.filter_map(|(token, word)| Some((token, word?))).collect()
}

/// The names of clauses that stand outside all parentheses in `range`.
pub(super) fn clause_names(tokens: &[Token], range: TokenRange) -> impl Iterator<Item = (u32, ClauseKind)> {
    let mut depth = 0u32;
    (range.start..).zip(tokens.get(range.indices()).unwrap_or_default()).filter_map(move |(index, token)| {
        match token.kind {
            TokenKind::LeftParen => depth += 1,
            TokenKind::RightParen => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((index, clause_named(*token).filter(|_| depth == 0)?))
    })
}

pub(super) fn clause_named(token: Token) -> Option<ClauseKind> {
    ClauseKind::ALL.iter().copied().find(|kind| token.kind == TokenKind::Identifier && token.text == kind.name())
}

/// What a directive does and which versions have it, in Markdown.
pub(super) fn describe_directive(name: DirectiveName, language: Language) -> String {
    let leaf = |kind: &DirectiveKind| {
        let spec = kind.spec();
        format!("`{}`: {} {}", kind.spelling(language), spec.description, describe_versions(spec.versions))
    };
    name.iter().map(leaf).collect::<Vec<_>>().join("\n\n")
}

/// What a clause does and which versions have it, in Markdown.
pub(super) fn describe_clause(kind: ClauseKind) -> String {
    let (spec, name) = (kind.spec(), if kind.name().is_empty() { String::new() } else { format!("`{kind}`: ") });
    format!("{name}{} {}", spec.description, describe_versions(spec.versions))
}

fn describe_versions(Versions { added, deprecated, removed }: Versions) -> String {
    // The table starts at its oldest version, which had most of its features from earlier ones.
    let earlier = if Some(&added) == omp_ir::Version::ALL.first() { " or earlier" } else { "" };
    let deprecated = deprecated.map(|it| format!(", deprecated in {it}")).unwrap_or_default();
    let removed = removed.map(|it| format!(", removed in {it}")).unwrap_or_default();
    format!("Since OpenMP {added}{earlier}{deprecated}{removed}.")
}
